//! Saves the pivot row and column of an elimination before each step uses them.
//!
//! In `a[i][j] = f(a[i][j], a[i][k], a[k][j])`, later steps overwrite what earlier ones read, so the
//! steps cannot be blocked. Once the updates read copies, only the few that feed a copy are tied to
//! their step. If a step changes its own pivot half way, the loop is first split at the pivot.

use std::collections::BTreeMap;

use super::directions::{outer, same_iteration};
use crate::expr::{Cond, Expr, Var, map_of};
use crate::isl::{Dim, Result, Set};
use crate::scop::{Assignment, Body, LoopId, LoopKind, Node, Place, Scop, Stmt, StmtId, Tree};

/// Splitting doubles a loop's statements.
const MAX_STATEMENTS: usize = 6;

/// A read that stays the same along a loop, and the counter of the step where the target has that
/// loop's.
struct Pivot {
    place: Place,
    along: usize,
    step: Expr,
}

/// A Scop that computes the same; `None` if no statement has a pivot.
pub(super) fn with_saved_pivots(scop: &Scop) -> Result<Option<Scop>> {
    let mut scop = scop.clone();
    let mut changed = false;
    if scop.schedule.stmts().len() > MAX_STATEMENTS {
        return Ok(None);
    }
    // Each round saves one pivot, or splits one loop.
    for _ in 0..16 {
        let pivots = scop
            .schedule
            .stmts()
            .into_iter()
            .filter_map(|stmt| Some((stmt, pivot_of(&scop, stmt)?)));
        let Some((stmt, pivot)) = pivots.min_by_key(|(_, pivot)| pivot.along) else {
            return Ok(changed.then_some(scop));
        };
        if is_steady(&scop, stmt, &pivot)? {
            save(&mut scop, stmt, &pivot)?;
        } else if !split(&mut scop, stmt, &pivot)? {
            break;
        }
        changed = true;
    }
    Ok(None)
}

fn pivot_of(scop: &Scop, stmt: StmtId) -> Option<Pivot> {
    let assignment = scop.stmts[stmt].assignment()?;
    let (target, varying) = (&assignment.target, assignment.target.counters());
    let is_step = |expr: &Expr| {
        expr.vars().into_iter().all(|var| matches!(var, Var::Counter(depth) if !varying.contains(&depth) && Some(&depth) < varying.first()))
    };
    let pivot = |id| {
        let Node::Read(place, None) = &scop.nodes[id] else { return None };
        let mut differing =
            place.subscripts.iter().zip(&target.subscripts).filter(|(own, other)| own != other);
        let (step, replaced) = differing
            .next()
            .filter(|_| place.array == target.array && differing.next().is_none())?;
        let along = varying.iter().copied().find(|&depth| *replaced == Expr::counter(depth))?;
        (step.involves(Var::is_counter) && is_step(step)).then(|| Pivot {
            place: place.clone(),
            along,
            step: step.clone(),
        })
    };
    scop.nodes
        .reachable(&assignment.roots())
        .into_iter()
        .filter_map(pivot)
        .min_by_key(|pivot| pivot.along)
        .filter(|_| varying.len() >= 2)
}

/// The statements in the loop along which the pivot is read.
fn loop_body(scop: &Scop, stmt: StmtId, pivot: &Pivot) -> (LoopId, Vec<StmtId>) {
    let id = scop.stmts[stmt].loops[pivot.along];
    (id, scop.stmts_in(id))
}

/// Whether each read sees what the pivot held before its loop began.
fn is_steady(scop: &Scop, stmt: StmtId, pivot: &Pivot) -> Result<bool> {
    let reads = scop.relation(&scop.stmts[stmt].domain, &pivot.place)?.reverse()?;
    for writer in loop_body(scop, stmt, pivot).1 {
        let same_run = same_iteration(scop, writer, outer(pivot.along));
        let earlier =
            scop.before(writer, stmt)?.intersect(&scop.pairs(writer, stmt, &same_run)?)?;
        for write in scop
            .accesses(writer)?
            .iter()
            .filter(|access| access.kind.writes() && access.array == pivot.place.array)
        {
            if !write.relation.apply_range(&reads)?.is_disjoint(&earlier)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// `tree` with the source loop `id` replaced.
fn replace_loop(scop: &Scop, tree: &Tree, id: LoopId, new: &dyn Fn(&Tree) -> Tree) -> Tree {
    match tree {
        Tree::Loop(member, ..) if member.source == Some(id) => new(tree),
        Tree::Loop(member, kind, body) => match member.source {
            Some(own) => replace_loop(scop, body, id, new).in_loop(scop, own, *kind),
            None => tree.clone(),
        },
        Tree::Sequence(parts) => {
            Tree::sequence(parts.iter().map(|part| replace_loop(scop, part, id, new)))
        }
        other => other.clone(),
    }
}

fn add_stmt(
    scop: &mut Scop,
    like: StmtId,
    loops: Vec<LoopId>,
    domain: &Set,
    body: Body,
) -> Result<StmtId> {
    let domain = domain.coalesce()?.set_tuple_name(&scop.stmts.next_key().to_string())?;
    Ok(scop.stmts.push(Stmt { loops, domain, body, ..scop.stmts[like].clone() }))
}

/// Copies the pivot just before its loop, and makes `stmt` read the copy.
fn save(scop: &mut Scop, stmt: StmtId, pivot: &Pivot) -> Result<()> {
    let data = scop.stmts[stmt].clone();
    let kept: Vec<usize> = (0..pivot.along)
        .chain(pivot.place.counters().into_iter().filter(|&depth| depth > pivot.along))
        .collect();
    let subscripts: Vec<Expr> = kept.iter().map(|&depth| Expr::counter(depth)).collect();
    let renumbered: Vec<Expr> = (0..data.loops.len())
        .map(|depth| Expr::counter(kept.iter().position(|&own| own == depth).unwrap_or(0)))
        .collect();
    let mut loops = data.loops[..pivot.along].to_vec();
    loops.extend(
        kept[pivot.along..]
            .iter()
            .map(|&depth| scop.loops.push(scop.loops[data.loops[depth]].clone())),
    );

    let name = format!("copy of {}", scop.arrays[pivot.place.array].name);
    let copy = Place {
        subscripts: subscripts.clone(),
        ..Place::scalar(scop.add_temporary(name, pivot.place.ty), pivot.place.ty)
    };
    let moved = |place: &Place| Place {
        subscripts: place.subscripts.iter().map(|subscript| subscript.at(&renumbered)).collect(),
        ..place.clone()
    };
    let saving = Assignment {
        target: moved(&copy),
        value: scop.nodes.add(Node::Read(moved(&pivot.place), None)),
        guard: None,
    };
    let domain = data.domain.apply(&map_of(&subscripts, &data.domain.space()?)?)?;
    let saver = add_stmt(scop, stmt, loops.clone(), &domain, Body::Assign(saving))?;
    if let Some(assignment) = data.assignment() {
        scop.stmts[stmt].body =
            Body::Assign(scop.nodes.move_places(assignment, &|place| {
                place.same_as(&pivot.place).then(|| copy.clone())
            }));
    }
    let nest = loops[pivot.along..]
        .iter()
        .rev()
        .fold(Tree::Stmt(saver), |tree, &id| tree.in_loop(scop, id, LoopKind::Plain));
    scop.schedule = replace_loop(scop, &scop.schedule, data.loops[pivot.along], &|old| {
        Tree::sequence([nest.clone(), old.clone()])
    });
    Ok(())
}

/// Makes the iterations after the pivot a loop of their own. Returns whether there are any on both sides.
fn split(scop: &mut Scop, stmt: StmtId, pivot: &Pivot) -> Result<bool> {
    let (id, body) = loop_body(scop, stmt, pivot);
    let after = Cond::lt(&pivot.step, Expr::counter(pivot.along));
    for side in [after.clone(), !after.clone()] {
        if side.restrict(&scop.stmts[stmt].domain)?.is_empty()? {
            return Ok(false);
        }
    }
    let (mut new_loops, mut twins) = (BTreeMap::new(), BTreeMap::new());
    for old in body {
        let data = scop.stmts[old].clone();
        let mut loops = data.loops.clone();
        for id in &mut loops[pivot.along..] {
            *id = *new_loops.entry(*id).or_insert_with(|| scop.loops.push(scop.loops[*id].clone()));
        }
        debug_assert_eq!(data.domain.dim(Dim::Set)?, loops.len());
        twins.insert(old, add_stmt(scop, old, loops, &after.restrict(&data.domain)?, data.body)?);
        scop.stmts[old].domain = (!after.clone()).restrict(&data.domain)?.coalesce()?;
    }
    fn twin(
        scop: &Scop,
        tree: &Tree,
        loops: &BTreeMap<LoopId, LoopId>,
        stmts: &BTreeMap<StmtId, StmtId>,
    ) -> Tree {
        let inside = Tree::sequence(
            tree.children().into_iter().map(|child| twin(scop, child, loops, stmts)),
        );
        match tree {
            Tree::Stmt(stmt) => Tree::Stmt(stmts[stmt]),
            Tree::Loop(member, kind, _) => member
                .source
                .iter()
                .fold(inside, |inside, id| inside.in_loop(scop, loops[id], *kind)),
            _ => inside,
        }
    }
    scop.schedule = replace_loop(scop, &scop.schedule, id, &|old| {
        Tree::sequence([old.clone(), twin(scop, old, &new_loops, &twins)])
    });
    Ok(true)
}
