//! Simplify: merges scalars that are copies of each other, and removes writes with no effect.
//!
//! A statement holds only the operations that its value needs, so unused reads and instructions go
//! with the statements that used them.

use std::collections::BTreeSet;

use super::zone::{
    between, can_live_in, instances, iterations, may_overlap, repeats, same_element,
};
use super::{attempt, body, copy_source, edit, obstacle_to_rewriting, scalars};
use crate::isl::{Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Place, Scop, StmtId};

/// The `simplify` pass.
pub struct Simplify;

impl ScopPass for Simplify {
    fn name(&self) -> &str {
        "simplify"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        for stmt in scop.schedule.stmts() {
            if instances(scop, stmt)?.is_empty()? {
                context.did("removed empty statement", stmt);
                edit::remove(scop, stmt);
            }
        }
        remove_unused(scop, context);
        coalesce_scalars(scop, context)?;
        remove_self_copies(scop, context)?;
        for stmt in scop.schedule.stmts() {
            merge_with_earlier(scop, stmt, context)?;
        }
        super::branches::join_stores(scop, context)?;
        for stmt in scop.schedule.stmts() {
            remove_overwritten(scop, stmt, context)?;
        }
        remove_unused(scop, context);
        Ok(context.preserved())
    }
}

/// Gives the two sides of a copy between scalars one home, inner loops first.
fn coalesce_scalars(scop: &mut Scop, context: &mut PassContext) -> Result<()> {
    let (mut stmts, scalars) = (scop.schedule.stmts(), scalars(scop));
    stmts.sort_by_key(|&stmt| std::cmp::Reverse(scop.stmts[stmt].loops.len()));
    for stmt in stmts {
        let Some(source) = copy_source(scop, stmt).map(|place| place.array) else { continue };
        let target = body(scop, stmt).target.clone();
        if source != target.array
            && [source, target.array].iter().all(|array| scalars.contains(array))
            && attempt(scop, || can_live_in(scop, source, &target))
        {
            let [from, to] = [source, target.array].map(|array| &scop.arrays[array].name);
            context.did("merged scalar", format!("`{from}` into `{to}`"));
            edit::move_array(scop, source, &|_| target.clone());
        }
    }
    Ok(())
}

/// Removes the statements that store in a place what they read from it.
pub(super) fn remove_self_copies(scop: &mut Scop, context: &mut PassContext) -> Result<()> {
    for stmt in scop.schedule.stmts() {
        if let Some(source) = copy_source(scop, stmt)
            && !scop.sets_errno(stmt)
            && same_element(scop, stmt, source, &body(scop, stmt).target)?
        {
            context.did("removed redundant write", stmt);
            edit::remove(scop, stmt);
        }
    }
    Ok(())
}

/// Removes `stmt` if an earlier statement does the same, perhaps after giving it more instances.
fn merge_with_earlier(scop: &mut Scop, stmt: StmtId, context: &mut PassContext) -> Result<()> {
    let Some(earlier) = repeats(scop, stmt, &Place::clone).filter(|_| !scop.sets_errno(stmt))
    else {
        return Ok(());
    };
    let (own, others) = (unnamed(scop, stmt)?, unnamed(scop, earlier)?);
    if own.is_subset(&others)? {
        context.did("removed redundant write", stmt);
        edit::remove(scop, stmt);
        return Ok(());
    }
    let both = own.union(&others)?.coalesce()?;
    let is_seen = |&other: &StmtId| may_read(scop, other, &body(scop, stmt).target);
    let is_unseen = between(scop, earlier, stmt).is_some_and(|all| !all.iter().any(is_seen));
    if is_unseen && is_no_more_complex(&both, &others)? {
        context.did("coalesced write", format!("{stmt} into {earlier}"));
        edit::set_domain(scop, earlier, &both)?;
        edit::remove(scop, stmt);
    }
    Ok(())
}

/// Removes the instances of `stmt` whose target is written again, unread, in the same iteration.
fn remove_overwritten(scop: &mut Scop, stmt: StmtId, context: &mut PassContext) -> Result<()> {
    let (target, loops) = (&body(scop, stmt).target, &scop.stmts[stmt].loops);
    let later = scop.schedule.stmts().into_iter().skip_while(|&other| other != stmt).skip(1);
    let overwrites = |other: &StmtId| {
        let assignment = body(scop, *other);
        scop.stmts[*other].loops.starts_with(loops)
            && assignment.guard.is_none()
            && assignment.target.same_as(target)
    };
    let later: Vec<StmtId> = later.collect();
    let reader = later.iter().position(|&other| may_read(scop, other, target));
    let kills: Vec<StmtId> =
        later[..reader.unwrap_or(later.len())].iter().copied().filter(overwrites).collect();
    if kills.is_empty() || scop.sets_errno(stmt) {
        return Ok(());
    }
    // In an inner loop, a reader that comes later in the text may still run first.
    let runs_first =
        |kill: StmtId| reader.is_none_or(|at| scop.common_depth(&[kill, later[at]]) <= loops.len());
    let all = unnamed(scop, stmt)?;
    let mut left = all.clone();
    for kill in kills.into_iter().filter(|&kill| runs_first(kill)) {
        left = left.subtract(&iterations(scop, kill, loops.len())?)?.coalesce()?;
    }
    if left.is_empty()? {
        context.did("removed overwritten write", stmt);
        edit::remove(scop, stmt);
    } else if !all.is_subset(&left)? && is_no_more_complex(&left, &all)? {
        context.did("narrowed overwritten write", stmt);
        edit::set_domain(scop, stmt, &left)?;
    }
    Ok(())
}

/// Removes the statements that feed nothing that outlives the region.
pub(super) fn remove_unused(scop: &mut Scop, context: &mut PassContext) {
    let (mut unused, mut read) = (scop.schedule.stmts(), BTreeSet::new());
    loop {
        let is_needed = |stmt: &mut StmtId| {
            let target = body(scop, *stmt).target.array;
            !scop.is_private(target) || read.contains(&target) || scop.sets_errno(*stmt)
        };
        let needed: Vec<StmtId> = unused.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            break;
        }
        let operands = needed.iter().flat_map(|&stmt| scop.nodes.reads(&body(scop, stmt).roots()));
        read.extend(operands.map(|place| place.array));
    }
    for stmt in unused {
        context.did("removed unused statement", stmt);
        edit::remove(scop, stmt);
    }
}

fn unnamed(scop: &Scop, stmt: StmtId) -> Result<Set> {
    iterations(scop, stmt, scop.stmts[stmt].loops.len())
}

fn may_read(scop: &Scop, stmt: StmtId, place: &Place) -> bool {
    let reads = scop.nodes.reads(&body(scop, stmt).roots());
    reads.into_iter().any(|read| may_overlap(scop, read, place))
}

/// More pieces cost more in every later step than a write saves.
fn is_no_more_complex(new: &Set, old: &Set) -> Result<bool> {
    Ok(new.n_basic_set()? <= old.n_basic_set()?)
}
