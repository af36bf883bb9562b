//! Shares the outermost parallel loops of a tree among threads.

use super::cost::Model;
use super::directions::{Depths, Graph, each, outer};
use crate::scop::{LoopId, LoopKind, Member, Tree};

/// Fewer instances than this, at nominal sizes, are never worth the code for threads.
const MIN_WORK: f64 = 100_000.0;
/// A loop with this many steps balances as well as any longer one.
const ENOUGH_STEPS: f64 = 64.0;

pub(super) fn add_threads(model: &Model, tree: &Tree, force: bool) -> Tree {
    Threader { model, force }.visit(tree, 0, model.graph)
}

struct Threader<'a> {
    model: &'a Model<'a>,
    force: bool,
}

impl Threader<'_> {
    fn visit(&self, tree: &Tree, placed: Depths, graph: &Graph) -> Tree {
        if let Some((id, multiple)) = self.best_loop(tree, placed, graph) {
            return Tree::Threads(
                Member::of_loop(self.model.scop, id, &tree.stmts()),
                multiple,
                Box::new(tree.clone()),
            );
        }
        match tree {
            Tree::Sequence(parts) => {
                Tree::Sequence(parts.iter().map(|part| self.visit(part, placed, graph)).collect())
            }
            Tree::Loop(member, LoopKind::Plain, body) => {
                let depth = member
                    .source
                    .zip(member.exprs.keys().next())
                    .and_then(|(id, &stmt)| self.model.scop.stmts[stmt].depth_of(id));
                let placed = depth.map_or(placed, |depth| placed | 1 << depth);
                Tree::Loop(
                    member.clone(),
                    LoopKind::Plain,
                    Box::new(self.visit(body, placed, graph)),
                )
            }
            Tree::Tile(member, size, body) => {
                Tree::Tile(member.clone(), size.clone(), Box::new(self.visit(body, placed, graph)))
            }
            Tree::Bisect { members, grain, bulk, base } => Tree::Bisect {
                members: members.clone(),
                grain: *grain,
                bulk: Box::new(self.visit(bulk, placed, &graph.accumulators())),
                base: base.clone(),
            },
            Tree::Peel { first, bulk, rest } => Tree::Peel {
                first: *first,
                bulk: Box::new(self.visit(bulk, placed, &graph.accumulators())),
                rest: rest.clone(),
            },
            other => other.clone(),
        }
    }

    /// A parallel loop around all of `tree`, and the iterations that should stay together.
    fn best_loop(&self, tree: &Tree, placed: Depths, graph: &Graph) -> Option<(LoopId, i64)> {
        let (model, scop, stmts) = (self.model, self.model.scop, tree.stmts());
        let loops = &scop.stmts[*stmts.first()?].loops;
        let runs: f64 = each(placed).map(|depth| model.sizes.trips[loops[depth]]).product();
        let work = stmts.iter().map(|&stmt| model.facts[stmt].count).sum::<f64>() / runs;
        // Each thread has an `errno` of its own.
        if (work < MIN_WORK && !self.force) || stmts.iter().any(|&stmt| scop.sets_errno(stmt)) {
            return None;
        }
        let parallel =
            outer(scop.common_depth(&stmts)) & !placed & !graph.carried(&stmts, placed).any;
        let mut order = Vec::new();
        loops_in_order(tree, &mut order);
        let width = |id: LoopId| {
            order
                .iter()
                .filter(|(other, _)| *other == id)
                .map(|(_, width)| *width)
                .fold(1.0, f64::max)
        };
        let steps = |id: LoopId| (model.sizes.trips[id] / width(id)).min(ENOUGH_STEPS);
        let candidates = order
            .iter()
            .map(|(id, _)| *id)
            .filter(|id| each(parallel).any(|depth| loops[depth] == *id));
        let best = candidates.rev().max_by(|a, b| steps(*a).total_cmp(&steps(*b)))?;
        (steps(best) >= 2.0 || self.force).then(|| (best, width(best) as i64))
    }
}

/// The source loops that the nodes of `tree` step through, outermost first, with their widths.
fn loops_in_order(tree: &Tree, order: &mut Vec<(LoopId, f64)>) {
    match tree {
        Tree::Loop(member, kind, _) => order.extend(member.source.map(|id| (id, kind.width()))),
        Tree::Tile(member, ..) => order.extend(member.source.map(|id| (id, 1.0))),
        _ => {}
    }
    tree.children().into_iter().for_each(|child| loops_in_order(child, order));
}
