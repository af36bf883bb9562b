//! Lifetimes of scalars and array elements: the zone from a write to the last read that sees it.
//!
//! Two variables can share storage if neither is written inside a zone of the other. Copies from
//! one to the other do not count, since they write what is already there.

use crate::dependence::Flow;
use crate::expr::{Cond, Expr};
use crate::isl::{Result, Set, UnionMap};
use crate::scop::{AccessKind, ArrayId, Node, Place, Scop, StmtId};

/// The accesses to one variable.
struct Uses {
    reads: UnionMap,
    kills: UnionMap,
    /// The writes, certain or not, that are not copies from the other variable.
    changes: UnionMap,
}

/// The place that `stmt` copies to its target, if it does nothing else.
pub(super) fn copy_source(scop: &Scop, stmt: StmtId) -> Option<&Place> {
    match &scop.nodes[scop.stmts[stmt].assignment()?.value] {
        Node::Read(place, None) => Some(place),
        _ => None,
    }
}

/// Whether `scalar` can live in `home`, whose subscripts must not change while a value of it lives.
pub(super) fn can_live_in(scop: &Scop, scalar: ArrayId, home: &Place) -> Result<bool> {
    let stmts = [scop.users(scalar), scop.users(home.array)].concat();
    let guest = uses(scop, scalar, scalar, home)?;
    let host = uses(scop, home.array, scalar, home)?;
    let mut flow = Flow::among(scop, &stmts)?;
    if !flow.reaching(&host.changes, &guest.kills, &guest.reads)?.is_empty()? {
        return Ok(false);
    }
    let mut wanted = host.reads;
    if !scop.is_private(home.array) {
        // Memory that the original does not touch may not even exist.
        if !guest.reads.range()?.is_subset(&host.kills.range()?)? && !home.subscripts.is_empty() {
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
        let domain = scop.stmts[stmt].domain.intersect_params(&scop.context)?;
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
            let source = copy_source(scop, stmt).map(moved);
            if !source.map_or(Ok(false), |source| same_element(&domain, &source, &moved(&place)))? {
                uses.changes = uses.changes.add_map(&relation)?;
            }
        }
    }
    Ok(uses)
}

/// Whether the two places are one in every instance of `domain`.
pub(super) fn same_element(domain: &Set, a: &Place, b: &Place) -> Result<bool> {
    if (a.array, a.ty) != (b.array, b.ty) || a.same_as(b) {
        return Ok(a.same_as(b));
    }
    let equal = Cond::all(a.subscripts.iter().zip(&b.subscripts).map(|(a, b)| Cond::equal(a, b)));
    (!equal).restrict(domain)?.is_empty()
}

/// The number of outer loops whose iterations pass no value to each other through `scalar`.
pub(super) fn private_depth(scop: &Scop, scalar: ArrayId) -> Result<usize> {
    let users = scop.users(scalar);
    let does = |stmt: StmtId, wanted| {
        scop.places(stmt).iter().any(|(place, kind)| place.array == scalar && *kind == wanted)
    };
    let mut depth = scop.common_depth(&users);
    for &reader in users.iter().filter(|&&stmt| does(stmt, AccessKind::Read)) {
        while depth > 0 {
            let mut unfed = scop.stmts[reader].domain.intersect_params(&scop.context)?;
            for &writer in users.iter().filter(|&&stmt| does(stmt, AccessKind::Write)) {
                let pairs = scop.pairs(writer, reader, &same_iteration(scop, writer, depth))?;
                let fed = scop.stmts[writer]
                    .domain
                    .apply(&pairs.intersect(&scop.before(writer, reader)?)?)?;
                unfed = unfed.subtract(&fed)?;
            }
            if unfed.is_empty()? {
                break;
            }
            depth -= 1;
        }
    }
    Ok(depth)
}

/// For [`Scop::pairs`]: an instance of `first` and one of another statement agree on `depth` loops.
pub(super) fn same_iteration(scop: &Scop, first: StmtId, depth: usize) -> Cond {
    Cond::all(
        (0..depth)
            .map(Expr::counter)
            .map(|counter| Cond::equal(scop.after(first, &counter), counter)),
    )
}
