//! DeLICM: keeps an accumulator in the array element that its result goes to, which undoes the
//! promotion to a scalar. Its loop can then be cut into tiles, and moved apart from its neighbours.

use super::simplify::remove_self_copies;
use super::zone::{can_live_in, iterations, private_depth};
use super::{attempt, body, edit, obstacle_to_rewriting, readers, scalars, writers};
use crate::isl::{Dim, Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Place, Scop, StmtId};

/// Each home that is tried takes two dataflow analyses.
const MAX_HOMES: usize = 3;

/// The `delicm` pass.
pub struct DeLicm;

impl ScopPass for DeLicm {
    fn name(&self) -> &str {
        "delicm"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        for scalar in scalars(scop) {
            map_scalar(scop, scalar, context)?;
        }
        if !context.preserved().is_all() {
            remove_self_copies(scop, context)?;
        }
        Ok(context.preserved())
    }
}

fn map_scalar(scop: &mut Scop, scalar: ArrayId, context: &mut PassContext) -> Result<()> {
    let depth = scop.common_depth(&scop.users(scalar));
    let is_inside = |&writer: &StmtId| scop.stmts[writer].loops.len() > depth;
    if !writers(scop, scalar).iter().any(is_inside) {
        return Ok(());
    }
    let (homes, name) = (homes(scop, scalar, depth), scop.arrays[scalar].name.clone());
    if homes.is_empty() || attempt(scop, || private_depth(scop, scalar)) < depth {
        return Ok(());
    }
    skip_unused_iterations(scop, scalar, depth, context)?;
    for home in homes.into_iter().take(MAX_HOMES) {
        let host = scop.arrays[home.array].name.clone();
        if attempt(scop, || can_live_in(scop, scalar, &home)) {
            context.did("mapped scalar", format!("`{name}` to `{host}`"));
            context.report(format!("accumulated in `{host}`"));
            edit::move_array(scop, scalar, &|_| home.clone());
            return Ok(());
        }
        context.remark(format!("`{name}` cannot live in `{host}`, which may be in use"));
    }
    Ok(())
}

/// The elements that the value of `scalar` goes to, directly or through other scalars, and that stay
/// the same in an iteration of the outer `depth` loops.
fn homes(scop: &Scop, scalar: ArrayId, depth: usize) -> Vec<Place> {
    let first = writers(scop, scalar)[0];
    let (ty, all_scalars) = (body(scop, first).target.ty, scalars(scop));
    let (mut carriers, mut homes) = (vec![scalar], Vec::<Place>::new());
    let mut next = 0;
    while let Some(&carrier) = carriers.get(next) {
        next += 1;
        for stmt in readers(scop, carrier) {
            let (target, counters) = (&body(scop, stmt).target, body(scop, stmt).target.counters());
            if all_scalars.contains(&target.array) && !carriers.contains(&target.array) {
                carriers.push(target.array);
            }
            // An element that iterations share would order them, unless it already does.
            let is_shared = counters.len() < depth && scop.stmts[stmt].loops.len() == depth;
            if target.ty == ty
                && body(scop, stmt).guard.is_none()
                && !all_scalars.contains(&target.array)
                && !scop.outputs.contains(&target.array)
                && scop.common_depth(&[first, stmt]) >= depth
                && counters.iter().all(|&counter| counter < depth)
                && !is_shared
                && !homes.iter().any(|home| home.same_as(target))
            {
                homes.push(target.clone());
            }
        }
    }
    homes
}

/// Makes the writes of `scalar`, which is private to `depth` loops, partial: they skip the iterations
/// in which nothing else takes its value. Its home need not be free in those, or even exist.
fn skip_unused_iterations(
    scop: &mut Scop,
    scalar: ArrayId,
    depth: usize,
    context: &mut PassContext,
) -> Result<()> {
    let (writers, mut takers) = (writers(scop, scalar), readers(scop, scalar));
    takers.retain(|reader| !writers.contains(reader));
    if writers.iter().any(|&writer| scop.sets_errno(writer)) {
        return Ok(());
    }
    let mut used = Set::empty(&crate::expr::set_space(scop.ctx(), depth)?)?;
    for taker in takers {
        used = used.union(&iterations(scop, taker, depth)?)?.coalesce()?;
    }
    for writer in writers {
        if !iterations(scop, writer, depth)?.is_subset(&used)? {
            let loops = scop.stmts[writer].loops.len();
            let wanted = used.add_dims(Dim::Set, loops - depth)?;
            context.did("made write partial", writer);
            edit::set_domain(scop, writer, &iterations(scop, writer, loops)?.intersect(&wanted)?)?;
        }
    }
    Ok(())
}
