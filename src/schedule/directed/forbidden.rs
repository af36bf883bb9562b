//! What the user's directives rule out of the search.

use crate::ir::Directives;
use crate::scop::{LoopId, LoopKind, Scop, StmtId, Tree};

/// What to add to the cost of `tree`: infinity if a directive forbids it, and else nothing.
pub(in crate::schedule) fn penalty(scop: &Scop, tree: &Tree) -> f64 {
    let is_directed = scop.loops.values().any(|source| !source.hints.directives.is_empty());
    if is_directed && tree.any(&|node| is_forbidden(scop, node)) { f64::INFINITY } else { 0.0 }
}

/// Whether the loop must stay a loop, for its directives to be followed.
pub(in crate::schedule) fn must_stay(directives: &Directives) -> bool {
    directives.reorders() || directives.scalar || directives.unroll > Some(Directives::ALL)
}

fn is_forbidden(scop: &Scop, node: &Tree) -> bool {
    let asked = |id: LoopId| &scop.loops[id].hints.directives;
    let around = |stmt: StmtId| scop.stmts[stmt].loops.iter().copied();
    match node {
        Tree::Loop(member, LoopKind::Lanes { .. } | LoopKind::Sweep { .. }, _) => {
            member.exprs.keys().flat_map(|&stmt| around(stmt)).any(|id| asked(id).scalar)
        }
        Tree::Loop(member, LoopKind::Jam(_) | LoopKind::Unroll(_), _) => {
            member.source.is_some_and(|id| asked(id).jam == Some(1))
        }
        Tree::Sequence(_) => {
            scop.loops.keys().any(|id| asked(id).distribute == Some(false) && node.distributes(id))
        }
        _ => false,
    }
}
