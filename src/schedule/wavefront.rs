//! Skews a recurrence that runs along both of its innermost loops, so that its wavefronts become the
//! iterations of one of them. The points of a wavefront are independent, and can overlap.

use super::directions::{Edge, Graph, outer};
use crate::expr::{Cond, Expr, Var, map_of};
use crate::isl::{Dim, Result};
use crate::scop::{Body, LoopId, Place, Scop, StmtId};

const MAX_SKEW: i64 = 3;

/// The same instances in the same order, under new counters; `None` if no loop gains.
pub(super) fn skewed(scop: &Scop, graph: &Graph) -> Result<Option<Scop>> {
    let stmts = scop.schedule.stmts();
    let mut result = None;
    for id in scop.loops.keys() {
        let group: Vec<StmtId> =
            stmts.iter().copied().filter(|&stmt| scop.stmts[stmt].loops.contains(&id)).collect();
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
            let cond =
                Cond::all((0..inner - 1).map(|depth| Cond::zero(distance(depth))).chain(not_later));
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
    let shifted = |by: i64| -> Vec<Expr> {
        (0..inner)
            .map(Expr::counter)
            .chain([Expr::counter(inner) + Expr::from(Var::Counter(inner - 1)) * by])
            .collect()
    };
    let (new, old) = (shifted(factor), shifted(-factor));
    for &stmt in group {
        let Some(assignment) = scop.stmts[stmt].assignment().cloned() else { continue };
        // A scalar that is private to each iteration needs only a subscript that tells them apart.
        let is_private =
            |place: &Place| scop.is_private(place.array) && place.subscripts == shifted(0);
        let private: Vec<_> =
            scop.places(stmt)
                .into_iter()
                .filter(|(place, _)| {
                    is_private(place)
                        && scop.users(place.array).iter().all(|user| {
                            group.contains(user)
                                && scop.places(*user).iter().all(|(other, _)| {
                                    other.array != place.array || is_private(other)
                                })
                        })
                })
                .map(|(place, _)| place.array)
                .collect();
        let assignment =
            scop.nodes.substitute(&assignment, &old, &|array| !private.contains(&array));
        let data = &mut scop.stmts[stmt];
        data.domain = data.domain.apply(
            &map_of(&new, &data.domain.space()?)?.set_tuple_name(Dim::Out, &stmt.to_string())?,
        )?;
        data.body = Body::Assign(assignment);
    }
    let outer_name = &scop.loops[scop.stmts[group[0]].loops[inner - 1]].name;
    scop.loops[id].name = format!("{} + {factor} * {outer_name}", scop.loops[id].name);
    Ok(())
}
