//! Turns a sweep that gathers into one that scatters.
//!
//! In `for j { start; for i < j { update }; finish }`, each `j` waits for the finish of all earlier
//! ones, and its updates are one chain. As `for i { finish(i); for j > i { update } }`, each result
//! is applied as soon as it is known, to all later `j` side by side.

use super::directions::{Graph, outer};
use super::recount::recount;
use crate::dependence::{Dependences, check_schedule};
use crate::expr::{Cond, Expr};
use crate::isl::Result;
use crate::scop::{LoopId, Scop, StmtId, Tree};

/// The statements in the loop at `depth`: before the triangular loop inside it, in that, and after.
struct Sweep {
    depth: usize,
    starts: Vec<StmtId>,
    updates: Vec<StmtId>,
    finishes: Vec<StmtId>,
}

/// `None` unless the deepest statements are the updates of such a sweep.
pub(super) fn eager(scop: &Scop, graph: &Graph, dependences: &Dependences) -> Result<Option<Scop>> {
    let Some(Sweep { depth, starts, updates, finishes }) = find(scop, graph)? else {
        return Ok(None);
    };
    let mut form = scop.clone();
    let [gathering, gathered] = [depth, depth + 1].map(|at| scop.stmts[updates[0]].loops[at]);
    let swapped = [depth + 1, depth].map(Expr::counter);
    recount(&mut form, &updates, depth, &swapped, &swapped)?;
    let apart = form.loops.push(scop.loops[gathering].clone());
    form.loops[gathered] = scop.loops[gathering].clone();
    form.loops[gathering] = scop.loops[gathered].clone();
    starts.iter().for_each(|&stmt| form.stmts[stmt].loops[depth] = apart);

    let mut order = scop.schedule.stmts();
    let first = order.iter().position(|stmt| *stmt == updates[0]).expect("it is scheduled");
    order[first..first + updates.len() + finishes.len()].rotate_left(updates.len());
    form.schedule = Tree::as_written(&form, &order, &|_| true);
    let in_source_counters = form.schedule.recounted(&|member, stmt| match [gathering, gathered]
        .iter()
        .position(|&id| member.source == Some(id))
    {
        Some(at) if updates.contains(&stmt) => swapped[at].clone(),
        _ => member.exprs[&stmt].clone(),
    });
    Ok(check_schedule(scop, dependences, &in_source_counters)?.is_none().then_some(form))
}

fn find(scop: &Scop, graph: &Graph) -> Result<Option<Sweep>> {
    let stmts = scop.schedule.stmts();
    let deepest = stmts.iter().map(|&stmt| &scop.stmts[stmt].loops).max_by_key(|loops| loops.len());
    let Some([.., gathering, gathered]) = deepest.map(Vec::as_slice) else { return Ok(None) };
    let is_in = |stmt: &StmtId, id: &LoopId| scop.stmts[*stmt].loops.contains(id);
    let group = scop.stmts_in(*gathering);
    let parts: Vec<&[StmtId]> =
        group.chunk_by(|a, b| is_in(a, gathered) == is_in(b, gathered)).collect();
    let (starts, updates, finishes) = match parts[..] {
        [updates, finishes] if is_in(&updates[0], gathered) => (&[][..], updates, finishes),
        [starts, updates, finishes] => (starts, updates, finishes),
        _ => return Ok(None),
    };
    let depth = scop.common_depth(&group) - 1;
    let is_serial = graph.carried(&group, outer(depth)).any >> depth & 1 == 1;
    if !is_serial || group.iter().any(|&stmt| scop.stmts[stmt].assignment().is_none()) {
        return Ok(None);
    }
    let is_late = Cond::le(Expr::counter(depth), Expr::counter(depth + 1));
    if !is_late.restrict(&scop.stmts[updates[0]].domain)?.is_empty()? {
        return Ok(None);
    }
    let [starts, updates, finishes] = [starts, updates, finishes].map(<[_]>::to_vec);
    Ok(Some(Sweep { depth, starts, updates, finishes }))
}
