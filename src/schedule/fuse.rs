//! Fuses loop nests that follow each other into tiles of rows, so that each finds in cache what the
//! one before has just touched. A consumer trails its producer by as many rows as it reads ahead.

use std::collections::BTreeMap;

use super::directions::{Depths, Edge, same_iteration};
use super::search::{Plan, Search};
use crate::dependence::Dependence;
use crate::expr::{Cond, Expr, Var, map_of};
use crate::isl::Result;
use crate::scop::{Member, Scop, StmtId, TileSize, Tree};

const ROWS: [i64; 4] = [8, 16, 32, 64];
/// A stage that reads further ahead than this gains nothing.
const MAX_LAG: i64 = 16;

impl Search<'_> {
    /// `best` is a sequence of nests that have no loop in common but the `placed` ones.
    pub(super) fn try_fusion(&mut self, placed: Depths, best: &mut Plan) -> Result<()> {
        let Tree::Sequence(parts) = best.tree.clone() else { return Ok(()) };
        if placed & (placed + 1) != 0 || !best.is_memory_bound(self.model, placed) {
            return Ok(());
        }
        let (mut done, mut run, mut member) = (Vec::new(), Vec::<Tree>::new(), None);
        for part in parts {
            let (so_far, next) = (Tree::Sequence(run.clone()).stmts(), part.stmts());
            let is_plain = !part.any(&|node| {
                matches!(node, Tree::Pack(..) | Tree::Peel { .. } | Tree::Bisect { .. })
            });
            let joined = if is_plain {
                self.rows(&[so_far.clone(), next.clone()].concat(), placed)?
            } else {
                None
            };
            let follows = |edge: &Edge| {
                so_far.contains(&edge.dependence.source)
                    && next.contains(&edge.dependence.sink)
                    && edge.open(placed).next().is_some()
            };
            // What only sets up a later nest would tie the rows of that one to its own.
            let is_setup = next.iter().all(|&stmt| {
                self.model.scop.stmts[stmt].loops.len() <= placed.count_ones() as usize + 1
            });
            if is_setup && !self.model.graph.edges.iter().any(follows) {
                done.push(part);
            } else if joined.is_some() {
                run.push(part);
                member = joined;
            } else if self.model.graph.edges.iter().any(follows) {
                done.push(self.fused(std::mem::take(&mut run), member.take(), placed));
                member = if is_plain { self.rows(&next, placed)? } else { None };
                if member.is_some() { run.push(part) } else { done.push(part) }
            } else {
                done.push(part);
            }
        }
        done.push(self.fused(run, member, placed));
        let fused = self.plan(Tree::sequence(done), placed, best.hidden);
        if fused.cost < 0.9 * best.cost {
            *best = fused;
        }
        Ok(())
    }

    /// `run` in the best tiles along `member`, or as it is.
    fn fused(&mut self, run: Vec<Tree>, member: Option<Member>, placed: Depths) -> Tree {
        let member = member.filter(|_| run.len() > 1);
        let mut best = self.plan(Tree::sequence(run), placed, 0.0);
        let body = Box::new(best.tree.clone());
        for (member, rows) in member.iter().flat_map(|member| ROWS.map(|rows| (member, rows))) {
            best.improve(self.plan(
                Tree::Tile(member.clone(), TileSize::fixed(rows, rows), body.clone()),
                placed,
                0.0,
            ));
        }
        best.tree
    }

    /// The row of its largest array at which each statement is, plus a lag, such that no dependence
    /// goes backwards.
    fn rows(&self, stmts: &[StmtId], placed: Depths) -> Result<Option<Member>> {
        let (model, scop) = (self.model, self.model.scop);
        let mut exprs = BTreeMap::new();
        for &stmt in stmts {
            let free = |expr: &Expr| {
                expr.vars()
                    .into_iter()
                    .find(|var| matches!(var, Var::Counter(depth) if placed >> depth & 1 == 0))
            };
            let largest = scop
                .places(stmt)
                .into_iter()
                .map(|(place, _)| place)
                .max_by_key(|place| place.counters().len());
            let Some(row) = largest.and_then(|place| place.subscripts.iter().find_map(free)) else {
                return Ok(None);
            };
            exprs.insert(stmt, Expr::from(row));
        }
        let mut leads = Vec::new();
        for dependence in model.graph.open(stmts, placed).map(|edge| &edge.dependence) {
            let (source, sink) = (dependence.source, dependence.sink);
            let gap = &exprs[&source] - scop.after(source, &exprs[&sink]);
            match lead(scop, dependence, placed, gap, Cond::TRUE)? {
                Some(lead) => leads.push((source, sink, lead)),
                None => return Ok(None),
            }
        }
        let Some(lags) = lags(stmts, &leads) else { return Ok(None) };
        let exprs = exprs.into_iter().map(|(stmt, row)| (stmt, row + lags[&stmt])).collect();
        Ok(Some(Member { source: None, exprs }))
    }
}

/// The greatest `gap` among the pairs that pass `cond` and that the `placed` loops leave together;
/// `None` if it is too great. Both are in the counters of source and sink.
pub(super) fn lead(
    scop: &Scop,
    dependence: &Dependence,
    placed: Depths,
    gap: Expr,
    cond: Cond,
) -> Result<Option<i64>> {
    let (source, sink) = (dependence.source, dependence.sink);
    let same = same_iteration(scop, source, placed);
    let pairs = scop.pairs(source, sink, &Cond::all([same, cond]))?;
    let pairs = dependence.relation.intersect(&pairs)?.wrap()?.flatten()?;
    if pairs.is_empty()? {
        return Ok(Some(i64::from(i32::MIN)));
    }
    let most =
        pairs.apply(&map_of(&[gap], &pairs.space()?)?)?.project_out_all_params()?.dim_max_val(0)?;
    Ok(most.to_i64().ok().filter(|&lead| lead <= MAX_LAG))
}

/// The least lags for which each sink trails its source by its lead; `None` if a cycle forbids that.
pub(super) fn lags(
    stmts: &[StmtId],
    leads: &[(StmtId, StmtId, i64)],
) -> Option<BTreeMap<StmtId, i64>> {
    let mut lags: BTreeMap<StmtId, i64> = stmts.iter().map(|&stmt| (stmt, 0)).collect();
    for _ in 0..=stmts.len() {
        let before = lags.clone();
        for (source, sink, lead) in leads {
            lags.insert(*sink, lags[sink].max(lags[source] + lead));
        }
        if lags == before {
            return Some(lags);
        }
    }
    None
}
