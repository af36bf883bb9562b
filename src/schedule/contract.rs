//! Shrinks an array that only passes values between fused nests, to the rows that are alive at once.

use crate::expr::{Expr, Var, map_of};
use crate::isl::{Dim, Map, Result};
use crate::scop::{AccessKind, ArrayId, Body, Place, Scop, StmtId, Storage};

/// A longer window is not likely to stay in cache.
const MAX_ROWS: i64 = 64;

/// `fused`, a form of `source`, with the `scratch` arrays shrunk; `None` if none can be.
pub(super) fn contracted(source: &Scop, fused: &Scop, scratch: &[ArrayId]) -> Result<Option<Scop>> {
    let mut result = None;
    for &array in scratch {
        let users = source.users(array);
        let row = source.common_depth(&users);
        if fused.common_depth(&users) > row
            && reads_own_writes(source, array, &users, row)?
            && let Some(window) = window(fused, array, &users, row)?
        {
            shrink(result.get_or_insert_with(|| fused.clone()), array, &users, row, window);
        }
    }
    Ok(result)
}

fn places(scop: &Scop, array: ArrayId, users: &[StmtId]) -> Vec<(StmtId, Place)> {
    let all = users
        .iter()
        .flat_map(|&stmt| scop.places(stmt).into_iter().map(move |(place, _)| (stmt, place)));
    all.filter(|(_, place)| place.array == array).collect()
}

/// Whether each element that is read has been written by an earlier nest, in the same iteration of
/// the `depth` loops around them.
fn reads_own_writes(scop: &Scop, array: ArrayId, users: &[StmtId], depth: usize) -> Result<bool> {
    let mut written: Option<Map> = None;
    for nest in users.chunk_by(|a, b| scop.common_depth(&[*a, *b]) > depth) {
        let before = written.clone();
        for &stmt in nest {
            let inner = scop.stmts[stmt].loops.len() - depth;
            for access in scop.accesses(stmt)?.into_iter().filter(|access| access.array == array) {
                let touched = access
                    .relation
                    .project_out(Dim::In, depth, inner)?
                    .reset_tuple_id(Dim::In)?
                    .intersect_params(&scop.context)?;
                match (access.kind, &before) {
                    (AccessKind::Write, _) => {
                        written = Some(
                            written
                                .map_or(Ok(touched.clone()), |all| all.union(&touched))?
                                .coalesce()?,
                        )
                    }
                    (AccessKind::Read, Some(before)) if touched.is_subset(before)? => {}
                    _ => return Ok(false),
                }
            }
        }
    }
    Ok(true)
}

/// How many rows of `array` one iteration of the loop at depth `row` reaches.
fn window(scop: &Scop, array: ArrayId, users: &[StmtId], row: usize) -> Result<Option<i64>> {
    let places = places(scop, array, users);
    let (mut least, mut most) = (i64::MAX, i64::MIN);
    for (stmt, place) in &places {
        if place.subscripts.len() < 2
            || place.ty != places[0].1.ty
            || place.ty.lane_bytes() != scop.arrays[array].element_bytes
        {
            return Ok(None);
        }
        let domain = scop.stmts[*stmt].domain.intersect_params(&scop.context)?;
        let gaps = domain
            .apply(&map_of(&[Expr::counter(row) - &place.subscripts[0]], &domain.space()?)?)?
            .project_out_all_params()?;
        let (Ok(low), Ok(high)) = (gaps.dim_min_val(0)?.to_i64(), gaps.dim_max_val(0)?.to_i64())
        else {
            return Ok(None);
        };
        (least, most) = (least.min(low), most.max(high));
    }
    Ok(most.checked_sub(least).filter(|&span| span < MAX_ROWS).map(|span| span + 1))
}

fn shrink(scop: &mut Scop, array: ArrayId, users: &[StmtId], row: usize, window: i64) {
    let places = places(scop, array, users);
    let sample = &places[0].1;
    // What one iteration of the joint loop writes and reads needs no memory at all.
    let is_private = scop.common_depth(users) == row + 2
        && sample.counters().contains(&(row + 1))
        && places.iter().all(|(_, place)| {
            place.same_as(sample)
                && place.subscripts.iter().all(|it| it.linear_in(Var::Counter(row + 1)).is_some())
        })
        && window == 1;
    // A power of two makes the remainder one instruction.
    let rows = window.unsigned_abs().next_power_of_two() as i64;
    let moved = |place: &Place| {
        let subscripts = match is_private {
            true => (0..row + 2).map(Expr::counter).collect(),
            false => [&[place.subscripts[0].modulo(rows)], &place.subscripts[1..]].concat(),
        };
        (place.array == array).then(|| Place { subscripts, ..Place::scalar(array, place.ty) })
    };
    for &stmt in users {
        let Some(assignment) = scop.stmts[stmt].assignment().cloned() else { continue };
        scop.stmts[stmt].body = Body::Assign(scop.nodes.move_places(&assignment, &moved));
    }
    scop.arrays[array].storage = Storage::Temporary(sample.ty);
}
