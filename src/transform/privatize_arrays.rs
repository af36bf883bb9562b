//! Privatization of scratch arrays: those that each iteration of some loops fills before it reads.
//!
//! The accesses move to a temporary with those loops' counters as extra subscripts. At the end of
//! an iteration, a new statement copies back the elements that no later iteration writes. Code
//! generation keeps only as many copies as the final schedule has alive at once.

use super::zone::{instances, private_depth};
use super::{attempt, body, edit, obstacle_to_rewriting, places_of, reads, typical_place};
use super::{writers, written};
use crate::expr::{Expr, Var, map_of};
use crate::isl::{Dim, Map, Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Place, Scop, StmtId, Storage};

/// The `privatize-arrays` pass.
pub struct PrivatizeArrays;

/// How to privatize one array.
struct Plan {
    /// The number of loops whose iterations get their own copies.
    depth: usize,
    /// The dimensions that do not stay the same throughout such an iteration.
    dims: Vec<usize>,
    /// `{ [counters, subscripts in dims] }`: the elements that each iteration is the last to write.
    last: Set,
}

impl ScopPass for PrivatizeArrays {
    fn name(&self) -> &str {
        "privatize-arrays"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let mut scratch = written(scop);
        scratch.retain(|&array| context.target.hosted && looks_like_scratch(scop, array));
        let mut plans = Vec::new();
        for &array in &scratch {
            if is_fed_in_circles(scop, array, &scratch) {
                continue;
            }
            match attempt(scop, || plan(scop, array)) {
                Some(plan) => plans.push((array, plan)),
                None => context.remark(format!(
                    "`{}` may pass values from one iteration to another",
                    scop.arrays[array].name
                )),
            }
        }
        for (array, plan) in plans {
            let name = format!("`{}`", scop.arrays[array].name);
            context.did("privatized array", &name);
            context.report(format!("privatized {name}"));
            privatize(scop, array, &plan)?;
        }
        Ok(context.preserved())
    }
}

/// The outermost loop around all accesses to `array` that none of their subscripts follows.
fn reusing_loop(scop: &Scop, array: ArrayId) -> Option<usize> {
    let places = places_of(scop, array);
    let is_ignored = |depth: &usize| places.iter().all(|place| !place.counters().contains(depth));
    (0..scop.common_depth(&scop.users(array))).find(is_ignored)
}

/// Whether some loop reuses `array`, and starts by writing it, and goes on to read it.
fn looks_like_scratch(scop: &Scop, array: ArrayId) -> bool {
    let users = scop.users(array);
    matches!(scop.arrays[array].storage, Storage::Memory { .. })
        && !reads(scop, users[0], array)
        && body(scop, users[0]).guard.is_none()
        && users
            .iter()
            .any(|&user| reads(scop, user, array) && body(scop, user).target.array != array)
        && reusing_loop(scop, array).is_some()
        && typical_place(scop, array).is_some()
}

/// Whether the users of `array` read other memory that its reusing loop keeps rewriting, as in the
/// time loop of a stencil. Its iterations would stay in order all the same.
fn is_fed_in_circles(scop: &Scop, array: ArrayId, scratch: &[ArrayId]) -> bool {
    let Some(depth) = reusing_loop(scop, array) else { return true };
    scop.users(array).into_iter().any(|user| {
        let assignment = body(scop, user);
        scop.nodes.reads(&assignment.roots()).into_iter().any(|read| {
            let rewrites = |&writer: &StmtId| {
                scop.common_depth(&[writer, user]) > depth
                    && !body(scop, writer).target.counters().contains(&depth)
            };
            !scop.is_private(read.array)
                && !scratch.contains(&read.array)
                && !read.same_as(&assignment.target)
                && writers(scop, read.array).iter().any(rewrites)
        })
    })
}

fn plan(scop: &Scop, array: ArrayId) -> Result<Option<Plan>> {
    let (depth, places) = (private_depth(scop, array)?, places_of(scop, array));
    let is_fixed = |&dim: &usize| {
        let subscript = &places[0].subscripts[dim];
        !subscript.involves(|var| matches!(var, Var::Counter(inner) if inner >= depth))
            && places.iter().all(|place| place.subscripts[dim] == *subscript)
    };
    let (fixed, dims): (Vec<usize>, Vec<usize>) =
        (0..places[0].subscripts.len()).partition(is_fixed);
    let deepest = scop.schedule.stmts().into_iter().map(|stmt| scop.stmts[stmt].loops.len()).max();
    // A deeper copy would be taken for the heart of the nest.
    if reusing_loop(scop, array).is_none_or(|reusing| reusing >= depth)
        || Some(depth + dims.len()) > deepest
    {
        return Ok(None);
    }
    let mut written: Option<Map> = None;
    for writer in writers(scop, array).into_iter().filter(|&at| body(scop, at).guard.is_none()) {
        let domain = instances(scop, writer)?;
        let iteration = map_of(&edit::counters(depth), &domain.space()?)?;
        let own = scop.relation(&domain, &body(scop, writer).target)?.apply_domain(&iteration)?;
        written = Some(written.map_or(Ok(own.clone()), |others| others.union(&own))?.coalesce()?);
    }
    let Some(written) = written else { return Ok(None) };
    let mut last = written.reverse()?.lexmax()?.reverse()?;
    for &dim in fixed.iter().rev() {
        last = last.project_out(Dim::Out, dim, 1)?;
    }
    Ok(Some(Plan { depth, dims, last: last.wrap()?.flatten()? }))
}

fn privatize(scop: &mut Scop, array: ArrayId, Plan { depth, dims, last }: &Plan) -> Result<()> {
    let (model, mut stmts) = (scop.users(array)[0], scop.schedule.stmts());
    let Some(mut element) = typical_place(scop, array) else { return Ok(()) };
    let private = scop.add_temporary(format!("{}.private", scop.arrays[array].name), element.ty);
    let moved = |place: &Place| {
        let inner = dims.iter().map(|&dim| place.subscripts[dim].clone());
        let subscripts = edit::counters(*depth).into_iter().chain(inner).collect();
        Place { subscripts, ..Place::scalar(private, place.ty) }
    };
    edit::move_array(scop, array, &moved);

    for (position, &dim) in dims.iter().enumerate() {
        element.subscripts[dim] = Expr::counter(depth + position);
    }
    let around = scop.stmts[model].loops[..*depth].to_vec();
    let end = stmts.iter().rposition(|&stmt| scop.stmts[stmt].loops.starts_with(&around));
    let loops = [around, edit::add_loops(scop, array, dims.len())].concat();
    let write_back = edit::copy(scop, element.clone(), moved(&element));
    let write_back = edit::add_stmt(scop, model, loops, last, write_back)?;
    stmts.insert(end.map_or(0, |end| end + 1), write_back);
    scop.schedule = edit::source_tree(scop, &stmts);
    Ok(())
}
