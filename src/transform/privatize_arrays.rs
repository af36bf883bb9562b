//! Privatization of scratch arrays: those that each iteration of some loops fills before it reads.
//!
//! The accesses move to a temporary with those loops' counters as extra subscripts. At the end of
//! an iteration, a new statement copies back the elements that no later iteration writes. Code
//! generation keeps only as many copies as the final schedule has alive at once.

use super::zone::{instances, private_depth};
use super::{
    attempt, body, edit, obstacle_to_rewriting, places_in, places_of, reads, typical_place,
};
use super::{writers, written};
use crate::expr::{Expr, Var, map_of};
use crate::isl::{Dim, Map, Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Place, Scop, StmtId, Storage};

/// The `privatize-arrays` pass.
pub struct PrivatizeArrays;

/// How to privatize one array, or one of its lifetimes.
struct Plan {
    /// The statements that share the copies.
    users: Vec<StmtId>,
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
        // The nests that fill a plane have loops enough of their own, and copies of it are large.
        let most_dims = if context.options.force { usize::MAX } else { 1 };
        let mut found = Vec::new();
        for &array in &scratch {
            let lifetimes = lifetimes(scop, array);
            if is_fed_in_circles(scop, array, &scratch)
                && !uses_one_line(scop, array, &lifetimes[0])
            {
                continue;
            }
            match (
                attempt(scop, || plans(scop, array, &lifetimes, most_dims)),
                typical_place(scop, array),
            ) {
                (plans, Some(element)) if !plans.is_empty() => found.push((element, plans)),
                _ => context.remark(format!(
                    "`{}` may pass values from one iteration to another",
                    scop.arrays[array].name
                )),
            }
        }
        // An array that only outer loops reuse stays as large as it was, and adds a copy.
        let deepest = found.iter().map(|(_, plans)| plans[0].depth).max();
        for (element, plans) in
            found.into_iter().filter(|(_, plans)| Some(plans[0].depth) == deepest)
        {
            let name = format!("`{}`", scop.arrays[element.array].name);
            context.did("privatized array", &name);
            context.report(format!("privatized {name}"));
            plans.iter().try_for_each(|plan| privatize(scop, element.clone(), plan))?;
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

/// The users of `array`, nest by nest if each nest starts by writing a line of it and then reads that.
fn lifetimes(scop: &Scop, array: ArrayId) -> Vec<Vec<StmtId>> {
    let users = scop.users(array);
    let depth = scop.common_depth(&users);
    let nests = users.chunk_by(|a, b| scop.common_depth(&[*a, *b]) > depth);
    let is_whole =
        |nest: &[StmtId]| !reads(scop, nest[0], array) && uses_one_line(scop, array, nest);
    if nests.clone().all(is_whole) { nests.map(<[_]>::to_vec).collect() } else { vec![users] }
}

/// The dimensions that stay the same throughout an iteration of the outer `depth` loops.
fn fixed_dims(places: &[Place], depth: usize) -> Vec<usize> {
    let is_fixed = |&dim: &usize| {
        let subscript = &places[0].subscripts[dim];
        !subscript.involves(|var| matches!(var, Var::Counter(inner) if inner >= depth))
            && places.iter().all(|place| place.subscripts[dim] == *subscript)
    };
    (0..places[0].subscripts.len()).filter(is_fixed).collect()
}

/// Whether each iteration of the loops around `users` reads and writes a line of its own. A private
/// copy is then far smaller than the array.
fn uses_one_line(scop: &Scop, array: ArrayId, users: &[StmtId]) -> bool {
    let places = places_in(scop, array, users);
    let fixed = fixed_dims(&places, scop.common_depth(users));
    users.iter().any(|&user| reads(scop, user, array) && body(scop, user).target.array != array)
        && fixed.len() < places[0].subscripts.len()
        && fixed.iter().any(|&dim| places[0].subscripts[dim].involves(Var::is_counter))
}

/// A plan for each of the `lifetimes`; none unless all are private to equally many loops.
fn plans(
    scop: &Scop,
    array: ArrayId,
    lifetimes: &[Vec<StmtId>],
    most_dims: usize,
) -> Result<Vec<Plan>> {
    let mut depths = Vec::new();
    for users in lifetimes {
        let mut apart = scop.clone();
        let own = apart.arrays.push(scop.arrays[array].clone());
        edit::move_accesses(&mut apart, array, users, &|place| Place {
            array: own,
            ..place.clone()
        });
        depths.push(private_depth(&apart, own)?);
    }
    let (depth, shared) = (depths[0], scop.common_depth(&lifetimes.concat()).min(depths[0]));
    if reusing_loop(scop, array).is_none_or(|reusing| reusing >= depth)
        || depths.iter().any(|&own| own != depth)
        || lifetimes.len() > 1 && shared == depth
    {
        return Ok(Vec::new());
    }
    // When an element is written: in which iteration, and between its counters, by which lifetime.
    let mut written: Option<Map> = None;
    for (number, users) in (0..).zip(lifetimes) {
        let mut time = edit::counters(depth);
        time.insert(shared, Expr::from(number));
        let is_writer =
            |&&at: &&StmtId| body(scop, at).target.array == array && body(scop, at).guard.is_none();
        for &writer in users.iter().filter(is_writer) {
            let domain = instances(scop, writer)?;
            let own = scop
                .relation(&domain, &body(scop, writer).target)?
                .apply_domain(&map_of(&time, &domain.space()?)?)?;
            written =
                Some(written.map_or(Ok(own.clone()), |others| others.union(&own))?.coalesce()?);
        }
    }
    let Some(written) = written else { return Ok(Vec::new()) };
    let last_of_all = written.reverse()?.lexmax()?.reverse()?;
    let deepest = scop.schedule.stmts().into_iter().map(|stmt| scop.stmts[stmt].loops.len()).max();
    let mut plans = Vec::new();
    for (number, users) in (0..).zip(lifetimes) {
        let places = places_in(scop, array, users);
        let fixed = fixed_dims(&places, depth);
        let dims: Vec<usize> =
            (0..places[0].subscripts.len()).filter(|dim| !fixed.contains(dim)).collect();
        // A deeper copy would be taken for the heart of the nest.
        if Some(depth + dims.len()) > deepest || dims.len() > most_dims {
            return Ok(Vec::new());
        }
        let mut last = last_of_all.clone();
        for &dim in fixed.iter().rev() {
            last = last.project_out(Dim::Out, dim, 1)?;
        }
        let last = last.wrap()?.flatten()?.fix_val(Dim::Set, shared, number)?.project_out(
            Dim::Set,
            shared,
            1,
        )?;
        plans.push(Plan { users: users.clone(), depth, dims, last: last.coalesce()? });
    }
    Ok(plans)
}

fn privatize(
    scop: &mut Scop,
    mut element: Place,
    Plan { users, depth, dims, last }: &Plan,
) -> Result<()> {
    let (array, model, mut stmts) = (element.array, users[0], scop.schedule.stmts());
    element.subscripts = places_in(scop, array, users).remove(0).subscripts;
    let private = scop.add_temporary(format!("{}.private", scop.arrays[array].name), element.ty);
    let moved = |place: &Place| {
        let inner = dims.iter().map(|&dim| place.subscripts[dim].clone());
        let subscripts = edit::counters(*depth).into_iter().chain(inner).collect();
        Place { subscripts, ..Place::scalar(private, place.ty) }
    };
    edit::move_accesses(scop, array, users, &moved);
    if last.is_empty()? {
        return Ok(());
    }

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
