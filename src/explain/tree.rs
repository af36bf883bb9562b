//! The schedule tree in words.

use super::steps::{how_it_runs, tiles};
use super::{Branch, text};
use crate::scop::{Scop, StmtId, Tree};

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
