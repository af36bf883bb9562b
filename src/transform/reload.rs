//! Finds an array element that holds a scalar's value, for [`ForwardOpTree`](super::ForwardOpTree).
//!
//! It guesses from the loads and stores around the scalar's writes, and zone analysis then checks.

use super::zone::{Source, holds_same, sources};
use super::{attempt, body, copy_source, edit, readers, typical_place, writers};
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::{ArrayId, Node, Place, Scop, StmtId};

/// Guesses follow this many copies between scalars.
const MAX_COPIES: usize = 3;
const MAX_GUESSES: usize = 3;

/// Reloads a scalar with several writers, as a loop carries `a[i - 1]` over from its last iteration.
pub(super) fn reload_phi(
    scop: &mut Scop,
    scalar: ArrayId,
    context: &mut PassContext,
) -> Result<()> {
    let writers = writers(scop, scalar);
    if writers.len() < 2 || !writers.iter().all(|&writer| may_have_twin(scop, writer)) {
        return Ok(());
    }
    let (place, name) = (body(scop, writers[0]).target.clone(), scop.arrays[scalar].name.clone());
    let (mut feeding, mut changed) = (Vec::new(), false);
    for reader in readers(scop, scalar) {
        let search = attempt(scop, || {
            let found = sources(scop, reader, &place)?;
            let held = if found.len() > 1 { holder(scop, reader, &place, &found)? } else { None };
            Ok(Some((found, held)))
        });
        match search {
            Some((_, Some(element))) => {
                context.did("reloaded phi", format!("`{name}` in {reader}"));
                edit::replace_read(scop, reader, scalar, &Node::Read(element, None));
                changed = true;
            }
            Some((found, None)) => feeding.extend(found.iter().filter_map(|source| source.writer)),
            None => feeding.extend(&writers),
        }
    }
    for writer in writers.into_iter().filter(|writer| changed && !feeding.contains(writer)) {
        if !scop.sets_errno(writer) {
            context.did("removed unused statement", writer);
            edit::remove(scop, writer);
        }
    }
    Ok(())
}

/// Whether `writer` plainly has a value that memory may hold too.
fn may_have_twin(scop: &Scop, writer: StmtId) -> bool {
    body(scop, writer).guard.is_none()
        && (copy_source(scop, writer).is_some() || store_of(scop, writer).is_some())
}

/// A statement of the same loops that puts the value of `writer` in memory, in another element
/// each time round. An accumulator that is stored again and again is left to DeLICM.
pub(super) fn store_of(scop: &Scop, writer: StmtId) -> Option<StmtId> {
    let (definition, loops) = (body(scop, writer), &scop.stmts[writer].loops);
    scop.schedule.stmts().into_iter().find(|&other| {
        let store = body(scop, other);
        let is_same = store.value == definition.value
            || copy_source(scop, other).is_some_and(|source| source.same_as(&definition.target));
        let moves = |depth: usize| store.target.counters().contains(&depth);
        is_same
            && scop.stmts[other].loops == *loops
            && store.guard.is_none()
            && !scop.is_private(store.target.array)
            && !scop.outputs.contains(&store.target.array)
            && (loops.len().checked_sub(1).is_none_or(moves)
                || scop.nodes.reads(&[definition.value]).is_empty())
    })
}

/// An element that holds the value of `scalar` whenever `reader`, which has these sources, runs.
pub(super) fn holder(
    scop: &Scop,
    reader: StmtId,
    scalar: &Place,
    found: &[Source],
) -> Result<Option<Place>> {
    let mut guesses = guesses(scop, found, MAX_COPIES)?;
    guesses.sort_by_cached_key(|guess| (std::cmp::Reverse(guess.counters().len()), guess.clone()));
    guesses.dedup_by(|a, b| a.same_as(b));
    for guess in guesses.into_iter().take(MAX_GUESSES) {
        if holds_same(scop, reader, scalar, &guess)? {
            let typical = typical_place(scop, guess.array);
            return Ok(typical.map(|typical| Place { align: typical.align, ..guess }));
        }
    }
    Ok(None)
}

/// The elements that the writers load or store, in terms of the reader's counters.
fn guesses(scop: &Scop, found: &[Source], copies: usize) -> Result<Vec<Place>> {
    let mut all = Vec::new();
    for source in found {
        let Some(writer) = source.writer else { return Ok(Vec::new()) };
        let mut own: Vec<Place> = match copy_source(scop, writer) {
            Some(loaded) if !scop.is_private(loaded.array) => vec![loaded.clone()],
            Some(copied) if copies > 0 && copied.subscripts.is_empty() => {
                guesses(scop, &sources(scop, writer, copied)?, copies - 1)?
            }
            _ => Vec::new(),
        };
        own.extend(store_of(scop, writer).map(|store| body(scop, store).target.clone()));
        all.extend(own.iter().map(|place| place.at(&source.counters)));
    }
    Ok(all)
}
