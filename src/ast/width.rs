//! A run-time test of the shape of a nest. One that is large in all may be too narrow for its lanes.

use super::worth::volume;
use crate::expr::{Bounds, Cond, Expr, Var};
use crate::isl::{Dim, Result};
use crate::scop::{LoopKind, Place, Scop, StmtId, Tree};

/// The vectors of work that make up for starting a loop in lanes that has loops inside.
const STRIP_VECTORS: i64 = 8;
/// More lanes than this need not all be used.
const FEW_LANES: i64 = 8;
/// Where unrolled rows have bounds of their own, a loop must be this many times as long as the part
/// at its ends that runs under masks.
const RAGGED_ENDS: i64 = 6;

/// Whether the loop in lanes around `stmt`, if there is one, has enough to do each time it starts.
/// `extents` are the sides of the box around its instances.
pub(super) fn is_wide_enough(scop: &Scop, stmt: StmtId, extents: &[Expr]) -> Result<Cond> {
    let loops = scop.schedule.path_to(stmt).filter_map(|node| match node {
        Tree::Loop(member, kind, _) => Some((scop.stmts[stmt].depth_of(member.source?)?, *kind)),
        _ => None,
    });
    let loops: Vec<(usize, LoopKind)> = loops.collect();
    let vectors = loops.iter().enumerate().find_map(|(at, (_, kind))| Some((at, kind.vectors()?)));
    let Some((position, (lanes, vectors))) = vectors else { return Ok(Cond::TRUE) };
    let (along, inside) = (loops[position].0, &loops[position + 1..]);
    let (width, lanes) = (i64::from(lanes) * i64::from(vectors), i64::from(lanes).min(FEW_LANES));

    let ties = ties(scop, stmt, along)?;
    let length =
        if ties.is_empty() { extents[along].clone() } else { longest_run(scop, stmt, along)? };
    let mut needs = Vec::new();
    if let [.., (rows, LoopKind::Unroll(count))] = loops[..position]
        && ties.contains(&Var::Counter(rows))
    {
        needs.push((RAGGED_ENDS * (width + i64::from(count)), length.clone()));
    }
    // Only a vector that lies side by side in memory can run partly empty.
    if inside.is_empty() || !scop.schedule.has_pack() && has_gaps(scop, stmt, along) {
        needs.push((lanes, length.clone()));
    }
    if !inside.is_empty() {
        let lengths = inside.iter().map(|&(depth, _)| &extents[depth]).chain([&length]);
        needs.push((STRIP_VECTORS * lanes, volume(lengths)));
    }
    // The search has seen constant sizes for itself.
    needs.retain(|(_, size)| size.as_const().is_none());
    Ok(Cond::all(needs.into_iter().map(|(least, size)| Cond::le(least, size))))
}

/// The other counters that share a bound with the one at `depth`.
fn ties(scop: &Scop, stmt: StmtId, depth: usize) -> Result<Vec<Var>> {
    let (bounds, own) =
        (Cond::from_set(&scop.stmts[stmt].domain.remove_divs()?)?, Var::Counter(depth));
    let shared = bounds.exprs().into_iter().map(Expr::vars).filter(|vars| vars.contains(&own));
    Ok(shared.flatten().filter(|&var| var.is_counter() && var != own).collect())
}

/// The most values that the counter at `depth` takes while all others stay. In a band or a skewed
/// nest, that is far fewer than it takes in all.
fn longest_run(scop: &Scop, stmt: StmtId, depth: usize) -> Result<Expr> {
    let domain = scop.stmts[stmt].domain.remove_divs()?;
    let dims = domain.dim(Dim::Set)?;
    let others = (0..dims).filter(|&other| other != depth).map(Expr::counter);
    let same = Cond::all(others.map(|other| Cond::equal(scop.after(stmt, &other), other)));
    let pairs =
        scop.pairs(stmt, stmt, &same)?.intersect_domain(&domain)?.intersect_range(&domain)?;
    let distances = pairs.deltas()?.remove_divs()?;
    let distances = distances.remove_dims(Dim::Set, depth + 1, dims - depth - 1)?.remove_dims(
        Dim::Set,
        0,
        depth,
    )?;
    Ok(Bounds::of_hull(&distances, &scop.context)?.map_or(0.into(), |bounds| bounds.high + 1))
}

/// Whether `stmt` goes across the rows of an array along the loop at `depth`.
fn has_gaps(scop: &Scop, stmt: StmtId, depth: usize) -> bool {
    let goes_across = |place: &Place| {
        let mut rows = place.subscripts.iter().rev().skip(1);
        !scop.is_private(place.array)
            && rows.any(|row| row.involves(|var| var == Var::Counter(depth)))
    };
    scop.places(stmt).iter().any(|(place, _)| goes_across(place))
}
