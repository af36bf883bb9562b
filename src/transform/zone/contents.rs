//! Known contents: which write a read sees, and whether two places hold one value.

use super::{always_precedes, between, instances, may_overlap, writes};
use crate::dependence::Flow;
use crate::expr::{Expr, map_of};
use crate::isl::{Dim, Map, PwMultiAff, Result, Set, UnionMap};
use crate::scop::{ArrayId, Place, Scop, StmtId};
use crate::transform::edit::counters;
use crate::transform::{body, copy_source, typical_place, writers};

/// A value is followed back through this many copies.
const MAX_COPIES: usize = 5;

/// Some instances of a reader, and the write that they see.
pub(in crate::transform) struct Source {
    /// `None` for the contents on entering the region.
    pub writer: Option<StmtId>,
    /// `{ reader[x] }`
    pub readers: Set,
    /// The counters of the writer's instance, in terms of the reader's.
    pub counters: Vec<Expr>,
}

/// The last writes, guarded or not, before `reader` reads `place`, which must be one element.
pub(in crate::transform) fn sources(
    scop: &Scop,
    reader: StmtId,
    place: &Place,
) -> Result<Vec<Source>> {
    let domain = instances(scop, reader)?;
    if let [only] = writers(scop, place.array)[..]
        && body(scop, only).target.same_as(place)
        && always_precedes(scop, only, reader)?
    {
        let counters = counters(scop.stmts[only].loops.len());
        return Ok(vec![Source { writer: Some(only), readers: domain, counters }]);
    }
    let (seen, unwritten) =
        last_writes(scop, reader, place.array, &scop.relation(&domain, place)?)?;
    let mut found = Vec::new();
    for (writer, pairs) in seen {
        for (readers, function) in PwMultiAff::from_map(&pairs)?.coalesce()?.pieces()? {
            let counters = function.list()?.iter().map(Expr::from_aff).collect::<Result<_>>()?;
            found.push(Source { writer: Some(writer), readers, counters });
        }
    }
    for read in unwritten.maps()? {
        if !read.is_empty()? {
            found.push(Source { writer: None, readers: read.domain()?, counters: Vec::new() });
        }
    }
    Ok(found)
}

/// For `read`, which is `{ reader[x] -> array[e] }`: each writer with `{ reader[x] -> writer[y] }`,
/// and the part of `read` that no write precedes.
fn last_writes(
    scop: &Scop,
    reader: StmtId,
    array: ArrayId,
    read: &Map,
) -> Result<(Vec<(StmtId, Map)>, UnionMap)> {
    let (writers, writes) = (writers(scop, array), writes(scop, array)?);
    let flow = Flow::among(scop, &[&writers[..], &[reader]].concat())?;
    let (last, unwritten) = flow.last_writes(&writes, &UnionMap::from_map(read)?)?;
    let (maps, mut seen) = (last.maps()?, Vec::new());
    for writer in writers {
        for pairs in &maps {
            if pairs.tuple_name(Dim::Out)? == writer.to_string() && !pairs.is_empty()? {
                seen.push((writer, pairs.coalesce()?));
            }
        }
    }
    Ok((seen, unwritten))
}

/// Whether the two places are known to hold the same value whenever `reader` runs.
pub(in crate::transform) fn holds_same(
    scop: &Scop,
    reader: StmtId,
    a: &Place,
    b: &Place,
) -> Result<bool> {
    let domain = instances(scop, reader)?;
    let of = |place| origin(scop, reader, &domain, place, MAX_COPIES);
    let is_plain = |place: &Place| typical_place(scop, place.array).is_some();
    Ok(a.ty == b.ty && is_plain(a) && is_plain(b) && of(a)?.is_equal(&of(b)?)?)
}

/// `{ reader[x] -> name }`, where two equal names stand for one value: an element as the region
/// found it, an expression that reads nothing, or what an instance left in its target.
fn origin(
    scop: &Scop,
    reader: StmtId,
    domain: &Set,
    place: &Place,
    copies: usize,
) -> Result<UnionMap> {
    let (seen, mut names) = last_writes(scop, reader, place.array, &scop.relation(domain, place)?)?;
    for (writer, pairs) in seen {
        let (assignment, writing) = (body(scop, writer), pairs.range()?.coalesce()?);
        let is_followed = |source: &&Place| {
            // Copies from memory to memory can go round for ever.
            (scop.is_private(source.array) || scop.is_private(place.array))
                && typical_place(scop, source.array).is_some()
        };
        let name = match copy_source(scop, writer).filter(is_followed) {
            _ if assignment.guard.is_some() => UnionMap::from_map(&writing.identity()?)?,
            Some(source) if copies > 0 => origin(scop, writer, &writing, source, copies - 1)?,
            _ if scop.nodes.reads(&[assignment.value]).is_empty() => {
                let used = scop.nodes.counters(assignment.value).into_iter().map(Expr::counter);
                let name = map_of(&used.collect::<Vec<_>>(), &writing.space()?)?;
                UnionMap::from_map(&name.set_tuple_name(Dim::Out, &assignment.value.to_string())?)?
            }
            _ => UnionMap::from_map(&writing.identity()?)?,
        };
        names = names.union(&UnionMap::from_map(&pairs)?.apply_range(&name)?)?;
    }
    Ok(names)
}

/// Whether `place`, as the writer of `source` reads it, may change before `reader` runs.
pub(in crate::transform) fn is_overwritten(
    scop: &Scop,
    place: &Place,
    source: &Source,
    reader: StmtId,
) -> Result<bool> {
    let Some(writer) = source.writer else { return Ok(true) };
    let (loops, mut suspects) = (&scop.stmts[writer].loops, writers(scop, place.array));
    if suspects.contains(&writer) {
        return Ok(true);
    }
    if source.counters == counters(loops.len()) && scop.stmts[reader].loops.starts_with(loops) {
        // Only what comes between the two in the text, or shares an inner loop with the reader.
        let in_between = between(scop, writer, reader).unwrap_or_else(|| suspects.clone());
        suspects.retain(|&other| {
            (in_between.contains(&other) || scop.common_depth(&[other, reader]) > loops.len())
                && may_overlap(scop, place, &body(scop, other).target)
        });
    }
    for other in suspects {
        let feeds = map_of(&source.counters, &source.readers.space()?)?
            .set_tuple_name(Dim::Out, &writer.to_string())?
            .intersect_domain(&source.readers)?
            .reverse()?;
        let written = scop.relation(&scop.stmts[other].domain, &body(scop, other).target)?;
        let overwrites =
            scop.relation(&feeds.domain()?, place)?.apply_range(&written.reverse()?)?;
        let then_read = overwrites
            .intersect(&scop.before(writer, other)?)?
            .apply_range(&scop.before(other, reader)?)?;
        if !then_read.is_disjoint(&feeds)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An earlier statement of the same loops that plainly stores the same value in the same place as
/// `stmt`, with no write to the place or to an operand since. Places count as `moved` gives them.
pub(in crate::transform) fn repeats(
    scop: &Scop,
    stmt: StmtId,
    moved: &dyn Fn(&Place) -> Place,
) -> Option<StmtId> {
    let (own, stmts) = (body(scop, stmt), scop.schedule.stmts());
    let target = moved(&own.target);
    let operands: Vec<Place> = scop.nodes.reads(&own.roots()).into_iter().map(moved).collect();
    for earlier in stmts.into_iter().rev().skip_while(|&other| other != stmt).skip(1) {
        let other = body(scop, earlier);
        let written = moved(&other.target);
        if operands.iter().any(|operand| may_overlap(scop, operand, &written)) {
            return None;
        }
        if may_overlap(scop, &target, &written) {
            let is_same = scop.stmts[earlier].loops == scop.stmts[stmt].loops
                && (other.value, other.guard) == (own.value, own.guard)
                && written.same_as(&target);
            return is_same.then_some(earlier);
        }
    }
    None
}
