//! Lifetimes: the zone from a write to the last read that sees it.
//!
//! Two variables can share storage if neither is written inside a zone of the other. Writes that are
//! known to store what the other holds do not count.

use super::{always_precedes, instances, repeats, same_element, same_iteration};
use crate::dependence::Flow;
use crate::isl::{Result, UnionMap};
use crate::scop::{AccessKind, ArrayId, Place, Scop, StmtId};
use crate::transform::{body, copy_source, writers};

/// The accesses to one variable.
struct Uses {
    reads: UnionMap,
    kills: UnionMap,
    /// The writes, certain or not, that may change what the shared storage holds.
    changes: UnionMap,
}

/// Whether `scalar` can live in `home`, whose subscripts must not change while a value of it lives.
pub(in crate::transform) fn can_live_in(
    scop: &Scop,
    scalar: ArrayId,
    home: &Place,
) -> Result<bool> {
    let stmts = [scop.users(scalar), scop.users(home.array)].concat();
    let guest = uses(scop, scalar, scalar, home)?;
    let host = uses(scop, home.array, scalar, home)?;
    let mut flow = Flow::among(scop, &stmts)?;
    if !flow.reaching(&host.changes, &guest.kills, &guest.reads)?.is_empty()? {
        return Ok(false);
    }
    let mut wanted = host.reads;
    if !scop.is_private(home.array) {
        // Memory that the original does not write may not even exist.
        let touched = guest.reads.union(&guest.kills)?.union(&guest.changes)?;
        if !touched.range()?.is_subset(&host.kills.range()?)? {
            return Ok(false);
        }
        wanted = wanted.union(&flow.read_at_exit(&guest.changes)?)?;
    }
    flow.reaching(&guest.changes, &host.kills, &wanted)?.is_empty()
}

/// The accesses to `array`, with those to `scalar` already at `home`.
fn uses(scop: &Scop, array: ArrayId, scalar: ArrayId, home: &Place) -> Result<Uses> {
    let none = UnionMap::empty_ctx(scop.ctx())?;
    let mut uses = Uses { reads: none.clone(), kills: none.clone(), changes: none };
    let moved = |place: &Place| if place.array == scalar { home.clone() } else { place.clone() };
    for stmt in scop.users(array) {
        let domain = instances(scop, stmt)?;
        for (place, kind) in scop.places(stmt).into_iter().filter(|(place, _)| place.array == array)
        {
            let relation = scop.relation(&domain, &moved(&place))?;
            if kind == AccessKind::Read {
                uses.reads = uses.reads.add_map(&relation)?;
                continue;
            }
            if kind == AccessKind::Write {
                uses.kills = uses.kills.add_map(&relation)?;
            }
            let is_copy = match copy_source(scop, stmt) {
                Some(source) => same_element(scop, stmt, &moved(source), &moved(&place))?,
                None => false,
            };
            let is_known = is_copy
                || repeats(scop, stmt, &moved)
                    .map_or(Ok(false), |earlier| always_precedes(scop, earlier, stmt))?;
            if !is_known {
                uses.changes = uses.changes.add_map(&relation)?;
            }
        }
    }
    Ok(uses)
}

/// The number of outer loops whose iterations pass no value to each other through `array`, and take
/// none from before the region.
pub(in crate::transform) fn private_depth(scop: &Scop, array: ArrayId) -> Result<usize> {
    let users = scop.users(array);
    let mut depth = scop.common_depth(&users);
    for &user in &users {
        // A write that may not happen lets the old value through.
        for (place, kind) in scop.places(user) {
            if place.array == array && kind != AccessKind::Write {
                depth = fed_within(scop, user, &place, depth)?;
            }
        }
    }
    Ok(depth)
}

/// The most loops, up to `depth`, in each iteration of which `place` is certainly written before
/// `reader` gets to it.
fn fed_within(scop: &Scop, reader: StmtId, place: &Place, depth: usize) -> Result<usize> {
    let mut writers = writers(scop, place.array);
    writers.retain(|&writer| body(scop, writer).guard.is_none());
    for &writer in writers.iter().filter(|&&writer| body(scop, writer).target.same_as(place)) {
        if depth == 0 || always_precedes(scop, writer, reader)? {
            return Ok(depth);
        }
    }
    let read = scop.relation(&instances(scop, reader)?, place)?;
    for depth in (1..=depth).rev() {
        let mut unfed = read.clone();
        for &writer in &writers {
            let earlier = same_iteration(scop, writer, reader, depth)?
                .intersect(&scop.before(writer, reader)?)?;
            let written = scop.relation(&scop.stmts[writer].domain, &body(scop, writer).target)?;
            unfed = unfed.subtract(&written.apply_domain(&earlier)?)?;
        }
        if unfed.is_empty()? {
            return Ok(depth);
        }
    }
    Ok(0)
}
