//! Unrolls short innermost loops whose bounds are constants, such as the taps of a filter.
//!
//! LLVM would do so too and then vectorize the loop around them, so this is the program to beat. It
//! also lets the rows of a register tile share the loads of neighbouring taps.

use crate::expr::{Cond, Expr, Var};
use crate::isl::{Dim, Result};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Assignment, Body, LoopId, Node, Place, Scop, Stmt, StmtId, Tree};

/// A loop that accumulates may be this long.
const MAX_TAPS: i64 = 9;
/// Any other loop might do better in lanes of its own, unless it is this short.
const MAX_COMPONENTS: i64 = 4;
/// The most operations that the copies of a loop's body may have.
const MAX_NODES: usize = 200;

/// The `unroll` pass. It goes before `privatize`, so that the copies share their scalars.
pub struct Unroll;

impl ScopPass for Unroll {
    fn name(&self) -> &str {
        "unroll"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let is_moved = !context.keeps_statements && super::recount::centre_windows(scop)?;
        let (tree, before) = (scop.schedule.clone(), scop.stmts.len());
        let unrolled = visit(scop, &tree, 0)?;
        if scop.stmts.len() > before {
            scop.schedule = unrolled;
        }
        Ok(Preserved::unless(is_moved || scop.stmts.len() > before))
    }
}

fn visit(scop: &mut Scop, tree: &Tree, depth: usize) -> Result<Tree> {
    match tree {
        Tree::Sequence(parts) => {
            let before = scop.stmts.len();
            let whole = Tree::sequence(
                parts.iter().map(|part| visit(scop, part, depth)).collect::<Result<Vec<_>>>()?,
            );
            if scop.stmts.len() > before { merge(scop, whole) } else { Ok(whole) }
        }
        Tree::Loop(member, kind, body) => {
            let Some(id) = member.source else { return Ok(tree.clone()) };
            let body = visit(scop, body, depth + 1)?;
            let is_innermost = depth > 0 && body.is_straight();
            match if is_innermost { values(scop, id, &body.stmts())? } else { None } {
                Some(values) => {
                    let copies = values
                        .flat_map(|value| body.stmts().into_iter().map(move |stmt| (stmt, value)));
                    let copies = copies
                        .map(|(stmt, value)| instance(scop, stmt, value))
                        .collect::<Result<Vec<_>>>()?;
                    merge(scop, Tree::sequence(copies))
                }
                None => Ok(body.in_loop(scop, id, *kind)),
            }
        }
        other => Ok(other.clone()),
    }
}

/// The first and last value of loop `id`, if its bounds are constants wherever `stmts` run.
pub(super) fn constant_range(
    scop: &Scop,
    id: LoopId,
    stmts: &[StmtId],
) -> Result<Option<(i64, i64)>> {
    let mut range = None;
    for &stmt in stmts {
        let data = &scop.stmts[stmt];
        let Some(depth) = data.depth_of(id) else { return Ok(None) };
        let own = data.domain.drop_constraints_not_involving_dims(Dim::Set, depth, 1)?;
        let bounds = Cond::from_set(&own)?;
        if bounds.involves(|var| var != Var::Counter(depth)) {
            return Ok(None);
        }
        let ends = own.dim_min_val(depth)?.to_i64().ok().zip(own.dim_max_val(depth)?.to_i64().ok());
        let Some((low, high)) = ends else { return Ok(None) };
        range = Some(range.map_or((low, high), |(least, most)| (low.min(least), high.max(most))));
    }
    Ok(range)
}

/// The values of the innermost loop `id` around `stmts`, if it should be unrolled.
fn values(
    scop: &Scop,
    id: LoopId,
    stmts: &[StmtId],
) -> Result<Option<std::ops::RangeInclusive<i64>>> {
    if super::directed::forbidden::must_stay(&scop.loops[id].hints.directives) {
        return Ok(None);
    }
    let Some((low, high)) = constant_range(scop, id, stmts)? else { return Ok(None) };
    let (mut nodes, mut limit) = (0, MAX_TAPS);
    for &stmt in stmts {
        let Some(assignment) = scop.stmts[stmt].assignment() else { return Ok(None) };
        let (loops, varying) = (&scop.stmts[stmt].loops, assignment.target.counters());
        nodes += scop.nodes.reachable(&assignment.roots()).len();
        if varying.contains(&(loops.len() - 1)) {
            limit = MAX_COMPONENTS;
        } else if let Some(&last) = varying.last() {
            // Part of a long reduction is better off in the blocked register tile.
            for &around in &loops[last + 1..] {
                if constant_range(scop, around, &[stmt])?
                    .is_none_or(|(low, high)| high - low >= MAX_TAPS)
                {
                    return Ok(None);
                }
            }
        }
    }
    if limit == MAX_COMPONENTS && super::collapse::is_channel_loop(scop, id, stmts)? {
        return Ok(None);
    }
    let length = high.saturating_sub(low).saturating_add(1);
    Ok((length <= limit && nodes * length as usize <= MAX_NODES).then_some(low..=high))
}

/// A statement for the instances of `stmt` in which its innermost counter is `value`.
fn instance(scop: &mut Scop, stmt: StmtId, value: i64) -> Result<Tree> {
    let Stmt { mut loops, domain, body, loc } = scop.stmts[stmt].clone();
    loops.pop();
    let domain =
        domain.fix_val(Dim::Set, loops.len(), value)?.project_out(Dim::Set, loops.len(), 1)?;
    let (Body::Assign(assignment), false) = (body, domain.is_empty()?) else {
        return Ok(Tree::EMPTY);
    };
    let counters: Vec<Expr> = (0..loops.len()).map(Expr::counter).chain([value.into()]).collect();
    let body = Body::Assign(scop.nodes.substitute(&assignment, &counters, &|_| true));
    let domain = domain.set_tuple_name(&scop.stmts.next_key().to_string())?;
    Ok(Tree::Stmt(scop.stmts.push(Stmt { loops, domain, body, loc })))
}

/// Joins neighbouring statements of which the second overwrites what the first wrote.
fn merge(scop: &mut Scop, tree: Tree) -> Result<Tree> {
    let Tree::Sequence(parts) = tree else { return Ok(tree) };
    let mut merged: Vec<Tree> = Vec::new();
    for part in parts {
        if let (Some(&Tree::Stmt(first)), &Tree::Stmt(second)) = (merged.last(), &part)
            && let Some(both) = joined(scop, first, second)?
        {
            scop.stmts[second].body = Body::Assign(both);
            merged.pop();
        }
        merged.push(part);
    }
    Ok(Tree::sequence(merged))
}

fn joined(scop: &mut Scop, first: StmtId, second: StmtId) -> Result<Option<Assignment>> {
    let (a, b) = (&scop.stmts[first], &scop.stmts[second]);
    let (Some(earlier), Some(later)) = (a.assignment().cloned(), b.assignment().cloned()) else {
        return Ok(None);
    };
    let may_be_target = |place: &&Place| {
        let same = place
            .subscripts
            .iter()
            .zip(&later.target.subscripts)
            .map(|(one, other)| Cond::equal(one, other));
        let is_apart = || Cond::all(same).restrict(&b.domain)?.is_empty();
        let bytes = scop.arrays[place.array].element_bytes;
        let are_elements = [place.ty, later.target.ty].iter().all(|ty| ty.lane_bytes() == bytes);
        place.array == later.target.array
            && !place.same_as(&later.target)
            && !(are_elements && is_apart().unwrap_or(false))
    };
    if earlier.guard.or(later.guard).is_some()
        || !earlier.target.same_as(&later.target)
        || scop.nodes.reads(&later.roots()).iter().any(may_be_target)
        || scop.sets_errno(first)
        || !a.domain.reset_tuple_id()?.is_equal(&b.domain.reset_tuple_id()?)?
    {
        return Ok(None);
    }
    let value = scop.nodes[earlier.value].clone();
    Ok(Some(scop.nodes.rewrite_operands(&later, &mut |_, node| match node {
        Node::Read(place, _) if place.same_as(&earlier.target) => value.clone(),
        other => other,
    })))
}
