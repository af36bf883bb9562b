//! Skews a recurrence that runs along both of its innermost loops, so that its wavefronts become the
//! iterations of one of them. The points of a wavefront are independent, and can overlap.

use super::directions::{Depths, Edge, Graph, each, outer, same_iteration};
use super::recount::recount;
use super::search::{Plan, Search};
use crate::expr::{Cond, Expr};
use crate::isl::Result;
use crate::scop::{LoopId, LoopKind, Member, Scop, StmtId, TileSize, Tree};

const MAX_SKEW: i64 = 3;
/// The rows of a scalar wavefront: enough to hide latency, and few enough for the cache.
const SCALAR_ROWS: i64 = 8;
/// More vectors hide a longer recurrence, and leave larger triangles at the ends.
const SWEEP_VECTORS: [u32; 5] = [1, 2, 3, 4, 6];

/// The same instances in the same order, under new counters; `None` if no loop gains.
pub(super) fn skewed(scop: &Scop, graph: &Graph) -> Result<Option<Scop>> {
    let mut result = None;
    for id in scop.loops.keys() {
        let group = scop.stmts_in(id);
        let is_innermost = |&stmt: &StmtId| {
            scop.stmts[stmt].loops.last() == Some(&id) && scop.stmts[stmt].assignment().is_some()
        };
        let Some(inner) = group
            .first()
            .and_then(|&stmt| scop.stmts[stmt].depth_of(id))
            .filter(|&depth| depth > 0)
        else {
            continue;
        };
        // Otherwise distribution is simpler, and gives each part a parallel loop.
        let is_one_recurrence = || {
            let carries = |stmt: &StmtId, depth: usize| {
                graph.carried(&[*stmt], outer(inner - 1)).any >> depth & 1 == 1
            };
            let feeds_back = |edge: &Edge| {
                group.iter().position(|it| *it == edge.dependence.sink)
                    < group.iter().position(|it| *it == edge.dependence.source)
            };
            group.iter().any(|stmt| carries(stmt, inner) && carries(stmt, inner - 1))
                || graph.open(&group, outer(inner - 1)).any(feeds_back)
        };
        let carries = |depth: usize| graph.carried(&group, outer(depth)).any >> depth & 1 == 1;
        if group.iter().all(is_innermost)
            && carries(inner)
            && is_one_recurrence()
            && carries(inner - 1)
            && let Some(factor) = least_skew(scop, graph, &group, inner)?
        {
            skew(result.get_or_insert_with(|| scop.clone()), &group, id, inner, factor)?;
        }
    }
    Ok(result)
}

/// The least factor for which every dependence from one row to a later one goes to a later wavefront.
fn least_skew(scop: &Scop, graph: &Graph, group: &[StmtId], inner: usize) -> Result<Option<i64>> {
    'factors: for factor in 1..=MAX_SKEW {
        for dependence in graph.open(group, outer(inner - 1)).map(|edge| &edge.dependence) {
            let distance = |depth: usize| {
                scop.after(dependence.source, &Expr::counter(depth)) - Expr::counter(depth)
            };
            let not_later = [
                Cond::lt(0, distance(inner - 1)),
                Cond::le(distance(inner) + distance(inner - 1) * factor, 0),
            ];
            let cond = Cond::all([
                same_iteration(scop, dependence.source, outer(inner - 1)),
                Cond::all(not_later),
            ]);
            if !dependence.relation.is_disjoint(&scop.pairs(
                dependence.source,
                dependence.sink,
                &cond,
            )?)? {
                continue 'factors;
            }
        }
        return Ok(Some(factor));
    }
    Ok(None)
}

fn skew(scop: &mut Scop, group: &[StmtId], id: LoopId, inner: usize, factor: i64) -> Result<()> {
    let [row, step] = [inner - 1, inner].map(Expr::counter);
    let shifted = |by: i64| [row.clone(), &step + &row * by];
    recount(scop, group, inner - 1, &shifted(factor), &shifted(-factor))?;
    let outer_name = &scop.loops[scop.stmts[group[0]].loops[inner - 1]].name;
    let times = if factor == 1 { String::new() } else { format!("{factor} * ") };
    scop.loops[id].name = format!("{} + {times}{outer_name}", scop.loops[id].name);
    Ok(())
}

impl Search<'_> {
    /// Lanes across the rows of a recurrence whose innermost loop counts its wavefronts.
    pub(super) fn try_sweeps(&mut self, group: &[StmtId], placed: Depths, best: &mut Plan) {
        let (model, free) = (self.model, self.free(group, placed));
        let [row, step] = each(free).collect::<Vec<_>>()[..] else { return };
        let carried = model.graph.carried(group, placed);
        if step + 1 != model.scop.stmts[group[0]].loops.len()
            || carried.any >> row & 1 == 0
            || carried.backwards != 0
            || model.graph.carried(group, placed | 1 << step).any >> row & 1 == 1
            || !group[1..].iter().all(|&other| self.share_instances(group[0], other))
        {
            return;
        }
        // As scalars, the rows of a wavefront still overlap.
        let rows = Member::of_loop(model.scop, self.loop_at(group, row), group);
        let wavefronts =
            [row, step].iter().fold(self.as_written(group, placed | free), |tree, &depth| {
                tree.in_loop(model.scop, self.loop_at(group, depth), LoopKind::Plain)
            });
        best.improve(self.plan(
            Tree::Tile(rows, TileSize::fixed(SCALAR_ROWS, SCALAR_ROWS), Box::new(wavefronts)),
            placed,
            0.0,
        ));
        // Only squares pass values from lane to lane in registers.
        let mut targets = group.iter().filter_map(|&stmt| model.facts[stmt].references.last());
        let has_squares = targets
            .any(|it| it.contiguous >> step & 1 == 1 && (it.varies & !it.close) >> row & 1 == 1);
        let Some(lanes) = model.lanes(group, row).filter(|_| has_squares) else { return };
        let steps = self.as_written(group, placed | 1 << row);
        for vectors in SWEEP_VECTORS {
            let kind = LoopKind::Sweep { lanes: lanes.min(LoopKind::MAX_SQUARE_LANES), vectors };
            let tree = steps.clone().in_loop(model.scop, self.loop_at(group, row), kind);
            best.improve(self.plan(tree, placed, 0.0));
        }
    }
}
