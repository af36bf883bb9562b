//! The schedule tree in words.

use super::{Branch, text};
use crate::scop::{LoopKind, Scop, StmtId, TileSize, Tree};

pub(super) fn branch(scop: &Scop, tree: &Tree, name: &dyn Fn(StmtId) -> String) -> Branch {
    let (kind, text) = match tree {
        Tree::Stmt(stmt) => ("statement", name(*stmt)),
        Tree::Sequence(_) => ("sequence", String::new()),
        Tree::Loop(member, kind, _) => {
            let word = if kind.vectors().is_some() { "vectors" } else { "loop" };
            let how = how_it_runs(*kind).map(|how| format!(": {how}"));
            (word, text::member(scop, member) + &how.unwrap_or_default())
        }
        Tree::Tile(member, size, _) => {
            let size = tiles(size).unwrap_or("whole".into());
            ("tile", format!("{}: {size}", text::member(scop, member)))
        }
        Tree::Threads(member, ..) => ("threads", text::member(scop, member)),
        Tree::Pack(pack, _) => {
            let expr = |expr: &_| text::in_counters(scop, pack.stmt, expr);
            ("pack", text::Printer { scop, expr: &expr }.operand(pack.operand))
        }
        Tree::Bisect { members, .. } => {
            let members: Vec<String> = members.iter().map(|it| text::member(scop, it)).collect();
            ("bisect", format!("{}: boxes free of dependences, and the rest", members.join(", ")))
        }
        Tree::Peel { .. } => ("peel", "instances free of dependences, and the rest".into()),
    };
    let children = tree.children().into_iter().map(|child| branch(scop, child, name)).collect();
    Branch { kind: kind.into(), text, children }
}

pub(super) fn how_it_runs(kind: LoopKind) -> Option<String> {
    match kind {
        LoopKind::Plain => None,
        LoopKind::Jam(rows) | LoopKind::Unroll(rows) => {
            Some(format!("unrolled and jammed, {rows} iterations at once"))
        }
        LoopKind::Sweep { lanes, vectors } => {
            Some(format!("in wavefronts of {vectors} x {lanes} lanes"))
        }
        LoopKind::Lanes { lanes, vectors: 1 } => Some(format!("in vectors of {lanes}")),
        LoopKind::Lanes { lanes, vectors } => Some(format!("in {vectors} vectors of {lanes}")),
    }
}

/// `None` for one tile over the whole range.
pub(super) fn tiles(size: &TileSize) -> Option<String> {
    Some(match size.budget? {
        _ if !size.shared_with.is_empty() => "in tiles that fit the cache".into(),
        most if most <= size.multiple => format!("in tiles of {}", size.multiple),
        most => format!("in tiles of up to {most}"),
    })
}
