//! Threads for a band with no parallel loop: the tiles of two members run in diagonals, on each of
//! which no tile depends on another.
//!
//! A stencil that is skewed one way can mostly be skewed the other way too. The two cut it into
//! diamonds, of which every diagonal is full.

use std::collections::BTreeMap;

use super::Threader;
use crate::expr::{Cond, Expr, Var};
use crate::schedule::directions::{Depths, Graph, each, outer};
use crate::schedule::fuse::{lags, lead};
use crate::scop::{LoopId, LoopKind, Member, StmtId, Tree};

/// The tiles of a loop that is cut only to make diagonals.
const SECOND_TILE: i64 = 256;
/// The most time steps in a tile.
const TIME_STEPS: i64 = 4;
/// The strips of a sweep in one tile.
const STRIPS: i64 = 4;

/// A member, and the size of its tiles.
type Cut = (Member, i64);

/// The cut that `tree` starts with, and what is inside it.
fn cut(tree: &Tree) -> Option<(Cut, &Tree)> {
    let Tree::Tile(member, size, body) = tree else { return None };
    Some(((member.clone(), size.budget.filter(|_| size.shared_with.is_empty())?), body))
}

impl Threader<'_> {
    pub(super) fn in_diagonals(&self, tree: &Tree, placed: Depths, graph: &Graph) -> Option<Tree> {
        let stmts = tree.stmts();
        // A temporary that holds one tile would have to hold them all.
        let in_tiles = |&stmt: &StmtId| {
            self.model.facts[stmt].references.iter().any(|it| {
                it.temporary && it.varies != outer(self.model.scop.stmts[stmt].loops.len())
            })
        };
        let is_sweep = matches!(tree, Tree::Loop(..));
        if !self.may_share(&stmts, placed)
            || !is_sweep && stmts.iter().any(in_tiles)
            || tree.has_pack() && !tree.any(&|node| matches!(node, Tree::Peel { .. }))
            || graph.open(&stmts, placed).any(|edge| edge.is_reordered)
        {
            return None;
        }
        let (first, second, body) = match tree {
            Tree::Loop(rows, kind, inner) => {
                let Tree::Loop(steps, ..) = &**inner else { return None };
                ((rows.clone(), STRIPS * kind.width() as i64), (steps.clone(), SECOND_TILE), tree)
            }
            _ => self
                .diamonds(tree, placed, graph)
                .or_else(|| self.rectangles(tree, placed, graph))?,
        };
        let tiles = |cuts: &[&Cut]| {
            let value =
                |stmt| cuts.iter().map(|(member, size)| member.exprs[stmt].div(*size)).sum();
            Member { source: None, exprs: stmts.iter().map(|stmt| (*stmt, value(stmt))).collect() }
        };
        let around =
            |body: Tree, member: Member| Tree::Loop(member, LoopKind::Plain, Box::new(body));
        // The loop over the second cut runs once. It gives the loops inside exact bounds.
        let tile = around(body.clone(), tiles(&[&second]));
        let diagonal = Tree::Threads(tiles(&[&first]), 1, Box::new(around(tile, tiles(&[&first]))));
        Some(around(diagonal, tiles(&[&first, &second])))
    }

    /// The first two cuts of `tree`, or its only one and a long loop of the source.
    fn rectangles<'t>(
        &self,
        tree: &'t Tree,
        placed: Depths,
        graph: &Graph,
    ) -> Option<(Cut, Cut, &'t Tree)> {
        let (scop, stmts, (first, inner)) = (self.model.scop, tree.stmts(), cut(tree)?);
        if let Some((second, body)) = cut(inner) {
            // A skewed second cut means that the first is one in time, of which there may be little.
            let size = if second.0.source.is_none() { first.1.min(TIME_STEPS) } else { first.1 };
            return Some(((first.0, size), second, body));
        }
        let free =
            outer(scop.common_depth(&stmts)) & !placed & !graph.carried(&stmts, placed).backwards;
        let is_other = |id: &LoopId| {
            first.0.source.is_some_and(|own| own != *id)
                && self.model.sizes.trips[*id] >= 4.0 * SECOND_TILE as f64
        };
        let other = each(free).map(|depth| scop.stmts[stmts[0]].loops[depth]).find(is_other)?;
        Some((first, (Member::of_loop(scop, other, &stmts), SECOND_TILE), inner))
    }

    /// The first skewed cut of `tree`, and its mirror image. They take the place of a cut in time.
    fn diamonds<'t>(
        &self,
        tree: &'t Tree,
        placed: Depths,
        graph: &Graph,
    ) -> Option<(Cut, Cut, &'t Tree)> {
        let (scop, stmts, (first, inner)) = (self.model.scop, tree.stmts(), cut(tree)?);
        let ((skewed, size), body) =
            if first.0.source.is_some() { cut(inner)? } else { (first, inner) };
        let time = Var::Counter(placed.count_ones() as usize);
        let mut mirror = BTreeMap::new();
        for (&stmt, expr) in &skewed.exprs {
            let (slope, space) = expr.linear_in(time).filter(|(slope, _)| slope.constant() > 0)?;
            mirror.insert(stmt, slope * time - (&space - space.constant()));
        }
        let mut leads = Vec::new();
        for dependence in graph.open(&stmts, placed).map(|edge| &edge.dependence) {
            let (source, sink) = (dependence.source, dependence.sink);
            let gap: Expr = &mirror[&source] - scop.after(source, &mirror[&sink]);
            leads.push((source, sink, lead(scop, dependence, placed, gap, Cond::TRUE).ok()??));
        }
        let lags = lags(&stmts, &leads)?;
        // Statements that share their lanes would need masks on every row at the edge of a diamond.
        let is_ragged = |node: &Tree| {
            matches!(node, Tree::Loop(_, LoopKind::Lanes { .. }, _))
                && node.stmts().windows(2).any(|pair| lags[&pair[0]] != lags[&pair[1]])
        };
        if tree.any(&is_ragged) {
            return None;
        }
        let exprs = mirror.into_iter().map(|(stmt, expr)| (stmt, expr + lags[&stmt])).collect();
        // A diamond is on average half as wide as its tiles; but there must be enough for all threads.
        let longest = stmts
            .iter()
            .flat_map(|&stmt| scop.stmts[stmt].loops.get(placed.count_ones() as usize + 1));
        let is_roomy =
            longest.map(|&id| self.model.sizes.trips[id]).any(|trips| trips >= 16.0 * size as f64);
        let size = if is_roomy { 2 * size } else { size.max(16) };
        Some(((skewed, size), (Member { source: None, exprs }, size), body))
    }
}
