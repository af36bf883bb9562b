//! Simplify: merges scalars that are copies of each other, and removes statements with no effect.

use std::collections::BTreeSet;

use super::zone::{can_live_in, copy_source, same_element};
use super::{rehome, scalars};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Scop, StmtId};

/// The `simplify` pass.
pub struct Simplify;

impl ScopPass for Simplify {
    fn name(&self) -> &str {
        "simplify"
    }

    fn run(&self, scop: &mut Scop, _: &mut PassContext) -> Result<Preserved> {
        let before = scop.schedule.stmts().len();
        remove_idle(scop)?;
        coalesce(scop)?;
        remove_idle(scop)?;
        Ok(Preserved::unless(scop.schedule.stmts().len() != before))
    }
}

/// Gives the two sides of a copy between scalars one home, inner loops first.
fn coalesce(scop: &mut Scop) -> Result<()> {
    let mut stmts = scop.schedule.stmts();
    stmts.sort_by_key(|&stmt| std::cmp::Reverse(scop.stmts[stmt].loops.len()));
    for stmt in stmts {
        let Some((source, assignment)) = copy_source(scop, stmt).zip(scop.stmts[stmt].assignment())
        else {
            continue;
        };
        let (source, target, scalars) = (source.clone(), assignment.target.clone(), scalars(scop));
        let both_scalars = scalars.contains(&source.array) && scalars.contains(&target.array);
        if both_scalars && source.array != target.array && can_live_in(scop, source.array, &target)?
        {
            rehome(scop, source.array, &target);
        }
    }
    Ok(())
}

/// Removes statements that never run, that copy a place to itself, or that feed nothing.
fn remove_idle(scop: &mut Scop) -> Result<()> {
    let mut candidates = Vec::new();
    for stmt in scop.schedule.stmts() {
        let domain = scop.stmts[stmt].domain.intersect_params(&scop.context)?;
        let is_identity = match copy_source(scop, stmt).zip(scop.stmts[stmt].assignment()) {
            Some((source, assignment)) => same_element(&domain, source, &assignment.target)?,
            None => false,
        };
        if !is_identity && !domain.is_empty()? {
            candidates.push(stmt);
        }
    }
    let mut needed = BTreeSet::<StmtId>::new();
    let mut read = BTreeSet::new();
    loop {
        let is_needed = |stmt: &&StmtId| {
            let target = scop.stmts[**stmt].assignment().map(|assignment| assignment.target.array);
            scop.sets_errno(**stmt)
                || target.is_none_or(|array| !scop.is_private(array) || read.contains(&array))
        };
        let more: Vec<StmtId> = candidates
            .iter()
            .filter(|stmt| !needed.contains(stmt))
            .filter(is_needed)
            .copied()
            .collect();
        if more.is_empty() {
            break;
        }
        read.extend(more.iter().flat_map(|&stmt| scop.places(stmt)).map(|(place, _)| place.array));
        needed.extend(more);
    }
    scop.schedule = scop.schedule.retain(&|stmt| needed.contains(&stmt));
    Ok(())
}
