//! Shares the outermost parallel loops of a tree among threads.

use super::cost::Model;
use super::directions::{Depths, Graph, each, outer};
use crate::scop::{LoopId, LoopKind, Member, StmtId, TileSize, Tree};

/// Fewer instances than this, at nominal sizes, are never worth the code for threads.
const MIN_WORK: f64 = 100_000.0;
/// A loop with this many steps balances as well as any longer one.
const ENOUGH_STEPS: f64 = 64.0;
/// The tiles of a loop that is cut only to make a wavefront.
const SECOND_TILE: i64 = 256;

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
                self.wavefront(tree, placed, graph).unwrap_or_else(|| {
                    Tree::Tile(
                        member.clone(),
                        size.clone(),
                        Box::new(self.visit(body, placed, graph)),
                    )
                })
            }
            Tree::Bisect { .. } => {
                let mut threaded = tree.clone();
                if let Tree::Bisect { threads, .. } = &mut threaded {
                    *threads = self.may_share(&tree.stmts(), placed);
                }
                threaded
            }
            Tree::Peel { first, bulk, rest } => Tree::Peel {
                first: *first,
                bulk: Box::new(self.visit(bulk, placed, &graph.accumulators())),
                rest: rest.clone(),
            },
            other => other.clone(),
        }
    }

    fn may_share(&self, stmts: &[StmtId], placed: Depths) -> bool {
        let (model, scop) = (self.model, self.model.scop);
        let runs: f64 = each(placed)
            .map(|depth| model.sizes.trips[scop.stmts[stmts[0]].loops[depth]])
            .product();
        // Each thread has an `errno` of its own.
        (self.force || model.count(stmts) / runs >= MIN_WORK)
            && !stmts.iter().any(|&stmt| scop.sets_errno(stmt))
    }

    /// Runs the tiles of two members in diagonals, on each of which no tile depends on another.
    fn wavefront(&self, tree: &Tree, placed: Depths, graph: &Graph) -> Option<Tree> {
        let (scop, stmts) = (self.model.scop, tree.stmts());
        let size_of = |size: &TileSize| size.budget.filter(|_| size.shared_with.is_empty());
        let Tree::Tile(first, first_size, inner) = tree else { return None };
        let mut body = &**inner;
        let (second, second_size) = if let Tree::Tile(second, size, rest) = body {
            body = rest;
            (second.clone(), size_of(size)?)
        } else {
            let loops = &scop.stmts[stmts[0]].loops;
            let free = outer(scop.common_depth(&stmts))
                & !placed
                & !graph.carried(&stmts, placed).backwards;
            let is_other = |id: &LoopId| {
                first.source.is_some_and(|own| own != *id)
                    && self.model.sizes.trips[*id] >= 4.0 * SECOND_TILE as f64
            };
            (
                Member::of_loop(scop, each(free).map(|depth| loops[depth]).find(is_other)?, &stmts),
                SECOND_TILE,
            )
        };
        // A temporary that holds one tile would have to hold them all.
        let uses_temporary = |&stmt: &StmtId| {
            self.model.facts[stmt].references.iter().any(|reference| reference.temporary)
        };
        let is_kernel = matches!(body, Tree::Pack(..) | Tree::Tile(..))
            && body.any(&|node| matches!(node, Tree::Pack(..)));
        if !self.may_share(&stmts, placed)
            || stmts.iter().any(uses_temporary)
            || is_kernel
            || graph.open(&stmts, placed).any(|edge| edge.is_reordered)
        {
            return None;
        }
        let first_size = size_of(first_size)?;
        let member = |second_weight: i64| {
            let value = |stmt: &StmtId| {
                first.exprs[stmt].div(first_size)
                    + second.exprs[stmt].div(second_size) * second_weight
            };
            Member { source: None, exprs: stmts.iter().map(|stmt| (*stmt, value(stmt))).collect() }
        };
        let across = Tree::Loop(
            member(0),
            LoopKind::Plain,
            Box::new(Tree::Tile(
                first.clone(),
                TileSize::WHOLE,
                Box::new(Tree::Tile(second.clone(), TileSize::WHOLE, Box::new(body.clone()))),
            )),
        );
        Some(Tree::Loop(
            member(1),
            LoopKind::Plain,
            Box::new(Tree::Threads(member(0), 1, Box::new(across))),
        ))
    }

    /// A parallel loop around all of `tree`, and the iterations that should stay together.
    fn best_loop(&self, tree: &Tree, placed: Depths, graph: &Graph) -> Option<(LoopId, i64)> {
        let (model, scop, stmts) = (self.model, self.model.scop, tree.stmts());
        let loops = &scop.stmts[*stmts.first()?].loops;
        if !self.may_share(&stmts, placed) {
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
