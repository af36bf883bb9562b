//! Lifetimes: the zone from a write to the last read that sees it.
//!
//! Two variables can share storage if neither is written inside a zone of the other. Writes that are
//! known to store what the other holds do not count.

use super::{
    always_precedes, between, instances, repeats, runs_whenever, same_element, same_iteration,
};
use crate::dependence::Flow;
use crate::isl::{Result, UnionMap};
use crate::scop::{AccessKind, ArrayId, Place, Scop, StmtId};
use crate::transform::{body, copy_source, readers, writers};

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
    if home.subscripts.is_empty()
        && scop.is_private(home.array)
        && plainly_share(scop, scalar, home)?
    {
        return Ok(true);
    }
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

/// Whether `stmt` may store anything but what its target holds. Places count as `moved` gives them.
fn is_change(scop: &Scop, stmt: StmtId, moved: &dyn Fn(&Place) -> Place) -> Result<bool> {
    let target = moved(&body(scop, stmt).target);
    if let Some(source) = copy_source(scop, stmt)
        && same_element(scop, stmt, &moved(source), &target)?
    {
        return Ok(false);
    }
    repeats(scop, stmt, moved)
        .map_or(Ok(true), |earlier| Ok(!always_precedes(scop, earlier, stmt)?))
}

/// Whether the text shows that two scalars can share, as it does for the phis of one variable.
fn plainly_share(scop: &Scop, scalar: ArrayId, home: &Place) -> Result<bool> {
    let moved = |place: &Place| if place.array == scalar { home.clone() } else { place.clone() };
    for (changed, other) in [(scalar, home.array), (home.array, scalar)] {
        for change in writers(scop, changed) {
            if is_change(scop, change, &moved)? && !is_plainly_dead(scop, other, change)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether a write of `scalar` comes between `stmt` and each later read of it.
fn is_plainly_dead(scop: &Scop, scalar: ArrayId, stmt: StmtId) -> Result<bool> {
    let mut kills = writers(scop, scalar);
    kills.retain(|&kill| body(scop, kill).guard.is_none());
    let is_shielded = |reader: StmtId, kill: StmtId| -> Result<bool> {
        let depth = scop.stmts[kill].loops.len();
        let lies_between =
            |first, it, last| between(scop, first, last).is_some_and(|all| all.contains(&it));
        if scop.common_depth(&[stmt, reader]) > depth {
            return Ok(false);
        }
        let prepares_reader = !lies_between(kill, stmt, reader);
        let follows_stmt = reader != kill
            && !lies_between(stmt, reader, kill)
            && between(scop, stmt, kill).is_some();
        Ok(prepares_reader && always_precedes(scop, kill, reader)?
            || follows_stmt && runs_whenever(scop, kill, stmt)?)
    };
    'readers: for reader in readers(scop, scalar) {
        for &kill in &kills {
            if is_shielded(reader, kill)? {
                continue 'readers;
            }
        }
        return Ok(false);
    }
    Ok(true)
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
            if is_change(scop, stmt, &moved)? {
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
