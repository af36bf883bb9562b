//! What a new schedule does, in words.

use crate::scop::{LoopId, LoopKind, Member, Scop, Tree};

/// The transformations that lead from the Scop's schedule to `tree`, perhaps with repeats.
pub(super) fn transforms(scop: &Scop, tree: &Tree) -> Vec<String> {
    let mut words = Vec::new();
    let mut seen = Vec::new();
    visit(scop, tree, &[], &mut seen, &mut words);
    words
}

fn visit(
    scop: &Scop,
    tree: &Tree,
    around: &[LoopId],
    seen: &mut Vec<LoopId>,
    words: &mut Vec<String>,
) {
    let name = |member: &Member| {
        member.source.map_or("a new loop".into(), |id| format!("`{}`", scop.loops[id].name))
    };
    let mut around = around.to_vec();
    match tree {
        Tree::Stmt(stmt) if around != scop.stmts[*stmt].loops => {
            let names: Vec<&str> = around.iter().map(|&id| scop.loops[id].name.as_str()).collect();
            words.push(format!("interchanged to {}", names.join(", ")));
        }
        Tree::Stmt(_) | Tree::Sequence(_) => {}
        Tree::Loop(member, kind, body) => {
            if member.source.is_none() && matches!(**body, Tree::Threads(..)) {
                words.push("tiled in diagonals".into());
            }
            if member.source.is_some_and(|id| seen.contains(&id)) {
                words.push(format!("distributed {}", name(member)));
            }
            seen.extend(member.source);
            around.extend(member.source);
            match kind {
                LoopKind::Plain => {}
                LoopKind::Jam(rows) | LoopKind::Unroll(rows) => {
                    words.push(format!("jammed {rows} iterations of {}", name(member)))
                }
                LoopKind::Sweep { lanes, vectors } => {
                    words.push(format!("swept {} in {vectors} x {lanes} lanes", name(member)))
                }
                LoopKind::Lanes { lanes, vectors } => {
                    words.push(format!("vectorized {} in {vectors} x {lanes} lanes", name(member)))
                }
            }
        }
        Tree::Tile(member, size, body) => {
            if member.source.is_none() && scop.common_depth(&body.stmts()) == around.len() {
                words.push(format!("{} nests into tiles", super::FUSED));
            }
            words.extend(size.budget.map(|_| format!("tiled {}", name(member))))
        }
        Tree::Threads(member, ..) => words.push(format!("threaded {}", name(member))),
        Tree::Pack(pack, _) => {
            words.extend(
                scop.nodes
                    .reads(&[pack.operand])
                    .iter()
                    .map(|place| format!("packed `{}`", scop.arrays[place.array].name)),
            );
        }
        Tree::Peel { bulk, .. } => {
            words.push("peeled off blocks free of dependences".into());
            return visit(scop, bulk, &around, seen, words);
        }
        Tree::Bisect { bulk, threads, .. } => {
            words.extend(threads.then(|| "threaded the blocks".into()));
            words.push("bisected into blocks free of dependences".into());
            return visit(scop, bulk, &around, seen, words);
        }
    }
    tree.children().into_iter().for_each(|child| visit(scop, child, &around, seen, words));
}
