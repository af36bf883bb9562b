//! Shares the outermost parallel loops of a tree among threads.

mod diagonals;

use super::cost::Model;
use super::directions::{Depths, Graph, each, outer};
use super::fuse::lead;
use crate::expr::{Cond, Expr, map_of};
use crate::isl::Result;
use crate::scop::{LoopId, LoopKind, Member, StmtId, Tree};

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
                let mut merged: Vec<Tree> = Vec::new();
                for part in parts.iter().map(|part| self.visit(part, placed, graph)) {
                    match merged
                        .last()
                        .and_then(|last| self.merged(last, &part, placed, graph).ok()?)
                    {
                        Some(both) => *merged.last_mut().expect("there was one") = both,
                        None => merged.push(part),
                    }
                }
                Tree::sequence(merged)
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
                self.in_diagonals(tree, placed, graph).unwrap_or_else(|| {
                    Tree::Tile(
                        member.clone(),
                        size.clone(),
                        Box::new(self.visit(body, placed, graph)),
                    )
                })
            }
            Tree::Loop(_, LoopKind::Sweep { .. }, _) => {
                self.in_diagonals(tree, placed, graph).unwrap_or_else(|| tree.clone())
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
        // Threads pass on their `errno`, which is enough only if all calls leave the same value there.
        let keeps_errno = scop.errno.is_none() && model.target.hosted
            || !stmts.iter().any(|&stmt| scop.sets_errno(stmt));
        (self.force || model.count(stmts) / runs >= MIN_WORK) && keeps_errno
    }

    /// Two shared loops as one with no barrier, if each thread needs only its own results.
    fn merged(
        &self,
        first: &Tree,
        second: &Tree,
        placed: Depths,
        graph: &Graph,
    ) -> Result<Option<Tree>> {
        let (Tree::Threads(one, multiple, before), Tree::Threads(other, next_multiple, after)) =
            (first, second)
        else {
            return Ok(None);
        };
        let (scop, stmts) = (self.model.scop, [before.stmts(), after.stmts()].concat());
        let mut is_tied = false;
        for dependence in graph.open(&stmts, placed).map(|edge| &edge.dependence) {
            let (Some(source), Some(sink)) =
                (one.exprs.get(&dependence.source), other.exprs.get(&dependence.sink))
            else {
                continue;
            };
            let apart = !Cond::equal(source, scop.after(dependence.source, sink));
            if lead(scop, dependence, placed, Expr::from(1), apart)?.is_none_or(|lead| lead > 0) {
                return Ok(None);
            }
            is_tied = true;
        }
        // Unrelated loops may differ in length, and then one split would not suit both.
        let range = |member: &Member| {
            let (stmt, expr) = member.exprs.first_key_value().expect("it has a statement");
            let domain = &scop.stmts[*stmt].domain;
            domain
                .apply(&map_of(std::slice::from_ref(expr), &domain.space()?)?)?
                .intersect_params(&scop.context)
        };
        if !is_tied && !range(one)?.is_equal(&range(other)?)? {
            return Ok(None);
        }
        let exprs = one.exprs.clone().into_iter().chain(other.exprs.clone()).collect();
        let member = Member { source: one.source.filter(|_| one.source == other.source), exprs };
        let body = Tree::sequence([(**before).clone(), (**after).clone()]);
        Ok(Some(Tree::Threads(member, *multiple.max(next_multiple), Box::new(body))))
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
    let jammed = |node: &Tree| match node {
        Tree::Loop(rows, LoopKind::Jam(_), _) => Some(rows.source),
        _ => None,
    };
    match tree {
        Tree::Loop(member, kind, _) => order.extend(member.source.map(|id| (id, kind.width()))),
        // Threads that shared the rows of a blocked register tile would each pack the same block.
        Tree::Tile(member, _, body) if body.any(&|node| jammed(node) == Some(member.source)) => {}
        Tree::Tile(member, ..) => order.extend(member.source.map(|id| (id, 1.0))),
        _ => {}
    }
    tree.children().into_iter().for_each(|child| loops_in_order(child, order));
}
