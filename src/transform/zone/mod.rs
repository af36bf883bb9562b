//! Zone analysis: for how long the contents of an element are wanted, and what they are.
//!
//! The loops must be those of the source. Each question is first put to the text of the statements,
//! and goes to isl only if that leaves it open.

mod contents;
mod lifetime;

pub(super) use contents::{Source, holds_same, is_overwritten, repeats, sources};
pub(super) use lifetime::{can_live_in, private_depth};

use super::{body, writers};
use crate::expr::{Cond, Expr};
use crate::isl::{Dim, Map, Result, Set, UnionMap};
use crate::scop::{ArrayId, Place, Scop, StmtId};

/// The instances of `stmt`, within the context.
pub(super) fn instances(scop: &Scop, stmt: StmtId) -> Result<Set> {
    scop.stmts[stmt].domain.intersect_params(&scop.context)
}

/// `{ [counters] }`: the iterations of the outermost `depth` loops in which `stmt` runs.
pub(super) fn iterations(scop: &Scop, stmt: StmtId, depth: usize) -> Result<Set> {
    let inner = scop.stmts[stmt].loops.len() - depth;
    instances(scop, stmt)?.project_out(Dim::Set, depth, inner)?.reset_tuple_id()
}

/// `{ writer[x] -> array[e] }`: all writes to `array`, guarded or not.
pub(super) fn writes(scop: &Scop, array: ArrayId) -> Result<UnionMap> {
    writers(scop, array).into_iter().try_fold(UnionMap::empty_ctx(scop.ctx())?, |all, writer| {
        all.add_map(&scop.relation(&instances(scop, writer)?, &body(scop, writer).target)?)
    })
}

/// The statements that come after `first` and before `second` in the text; `None` if `first` does
/// not come first.
pub(super) fn between(scop: &Scop, first: StmtId, second: StmtId) -> Option<Vec<StmtId>> {
    let stmts = scop.schedule.stmts();
    let position = |stmt| stmts.iter().position(|&other| other == stmt);
    stmts.get(position(first)? + 1..position(second)?).map(<[_]>::to_vec)
}

/// Whether each instance of `second` follows an unguarded one of `first`, in one iteration of all
/// the loops around `first`.
pub(super) fn always_precedes(scop: &Scop, first: StmtId, second: StmtId) -> Result<bool> {
    Ok(body(scop, first).guard.is_none()
        && between(scop, first, second).is_some()
        && runs_whenever(scop, first, second)?)
}

/// Whether `outer` runs in each iteration of the loops around it in which `inner` does.
fn runs_whenever(scop: &Scop, outer: StmtId, inner: StmtId) -> Result<bool> {
    let loops = &scop.stmts[outer].loops;
    Ok(scop.stmts[inner].loops.starts_with(loops)
        && iterations(scop, inner, loops.len())?.is_subset(&iterations(
            scop,
            outer,
            loops.len(),
        )?)?)
}

/// Whether the two places are one in every instance of `stmt`.
pub(super) fn same_element(scop: &Scop, stmt: StmtId, a: &Place, b: &Place) -> Result<bool> {
    if a.same_as(b) || a.ty != b.ty || !may_overlap(scop, a, b) {
        return Ok(a.same_as(b));
    }
    let equal = Cond::all(a.subscripts.iter().zip(&b.subscripts).map(|(a, b)| Cond::equal(a, b)));
    (!equal).restrict(&instances(scop, stmt)?)?.is_empty()
}

/// False if the two places plainly differ, given equal counters.
pub(super) fn may_overlap(scop: &Scop, a: &Place, b: &Place) -> bool {
    let width = a.ty.lane_bytes().max(b.ty.lane_bytes()) / scop.arrays[a.array].element_bytes;
    let differs =
        |(a, b): (&Expr, &Expr)| (a - b).as_const().is_some_and(|gap| gap.abs() >= width.into());
    a.array == b.array && !a.subscripts.iter().zip(&b.subscripts).any(differs)
}

/// `{ a[x] -> b[y] }`: the instances that agree on the outermost `depth` loops.
fn same_iteration(scop: &Scop, a: StmtId, b: StmtId, depth: usize) -> Result<Map> {
    let agree = |counter: Expr| Cond::equal(scop.after(a, &counter), counter);
    scop.pairs(a, b, &Cond::all((0..depth).map(Expr::counter).map(agree)))
}
