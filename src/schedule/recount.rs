//! Gives neighbouring loops new counters, which take the same instances in another order.

use crate::dependence::{Dependences, check_schedule};
use crate::expr::{Cond, Expr, Var, map_of};
use crate::isl::{Dim, Result};
use crate::scop::{ArrayId, Body, LoopKind, Member, Scop, StmtId, Tree};

/// Replaces some counters of `group`, from `depth` on. `new` are the new ones in terms of the
/// old, and `old` the old ones in terms of the new.
pub(super) fn recount(
    scop: &mut Scop,
    group: &[StmtId],
    depth: usize,
    new: &[Expr],
    old: &[Expr],
) -> Result<()> {
    // A scalar that is private to each iteration needs only subscripts that tell them apart.
    let is_private = |&array: &ArrayId| {
        let is_own = |user: &StmtId| {
            group.contains(user)
                && scop.places(*user).iter().all(|(place, _)| {
                    place.array != array || place.subscripts.len() >= depth + new.len()
                })
        };
        scop.is_private(array) && scop.is_scalar(array) && scop.users(array).iter().all(is_own)
    };
    let private: Vec<ArrayId> = scop.arrays.keys().filter(is_private).collect();
    for &stmt in group {
        let Some(assignment) = scop.stmts[stmt].assignment().cloned() else { continue };
        let with = |own: &[Expr]| {
            let mut counters: Vec<Expr> =
                (0..scop.stmts[stmt].loops.len()).map(Expr::counter).collect();
            counters[depth..depth + own.len()].clone_from_slice(own);
            counters
        };
        let (new, old) = (with(new), with(old));
        let assignment =
            scop.nodes.substitute(&assignment, &old, &|array| !private.contains(&array));
        let data = &mut scop.stmts[stmt];
        let moved =
            map_of(&new, &data.domain.space()?)?.set_tuple_name(Dim::Out, &stmt.to_string())?;
        (data.domain, data.body) = (data.domain.apply(&moved)?, Body::Assign(assignment));
    }
    Ok(())
}

/// A table that is filled diagonal by diagonal, counted by its rows and columns instead, so that
/// blocks of it can be found; `None` if the nest is not like that.
pub(super) fn by_subscripts(scop: &Scop, dependences: &Dependences) -> Result<Option<Scop>> {
    let stmts = scop.schedule.stmts();
    let Some(&deepest) = stmts.iter().max_by_key(|&&stmt| scop.stmts[stmt].loops.len()) else {
        return Ok(None);
    };
    let loops = &scop.stmts[deepest].loops;
    let group: Vec<StmtId> = stmts
        .iter()
        .copied()
        .filter(|&stmt| scop.stmts[stmt].loops.first() == loops.first())
        .collect();
    let is_table = |stmt: &StmtId| {
        scop.stmts[*stmt]
            .assignment()
            .filter(|it| !scop.is_private(it.target.array))
            .map(|it| &it.target)
    };
    let Some(target) =
        group.iter().rev().find_map(is_table).filter(|_| scop.common_depth(&group) >= 2)
    else {
        return Ok(None);
    };
    let slopes = |subscript: &Expr| {
        let [a, b] = [0, 1].map(|depth| subscript.linear_in(Var::Counter(depth))?.0.as_const());
        a.zip(b).filter(|_| !subscript.involves(|var| matches!(var, Var::Counter(2..))))
    };
    let Some([row, column]) = target
        .subscripts
        .iter()
        .map(slopes)
        .collect::<Option<Vec<_>>>()
        .and_then(|all| <[_; 2]>::try_from(all).ok())
    else {
        return Ok(None);
    };
    let is_diagonal = [row, column].iter().any(|(a, b)| a * b != 0);
    if !is_diagonal || (row.0 * column.1 - row.1 * column.0).abs() != 1 {
        return Ok(None);
    }
    for (down, across) in [(1, 1), (-1, 1), (1, -1), (-1, -1)] {
        let [a, b, c, d] = [row.0 * down, row.1 * down, column.0 * across, column.1 * across];
        let line = |x: i64, y: i64| Expr::counter(0) * x + Expr::counter(1) * y;
        let (new, sign) = ([line(a, b), line(c, d)], a * d - b * c);
        let order = new.iter().rev().fold(
            Tree::as_written(scop, &group, &|depth| depth >= 2),
            |body, expr| {
                let exprs = group.iter().map(|&stmt| (stmt, expr.clone())).collect();
                Tree::Loop(Member { source: None, exprs }, LoopKind::Plain, Box::new(body))
            },
        );
        let place = |part: &Tree| if part.holds(deepest) { order.clone() } else { part.clone() };
        let whole = match &scop.schedule {
            Tree::Sequence(parts) => Tree::sequence(parts.iter().map(place)),
            only => place(only),
        };
        if check_schedule(scop, dependences, &whole)?.is_none() {
            let mut recounted = scop.clone();
            recount(
                &mut recounted,
                &group,
                0,
                &new,
                &[line(d * sign, -b * sign), line(-c * sign, a * sign)],
            )?;
            for (id, what) in loops.iter().zip(["row", "column"]) {
                recounted.loops[*id].name = format!("{what} of {}", scop.arrays[target.array].name);
            }
            return Ok(Some(recounted));
        }
    }
    Ok(None)
}

/// Counts each loop that goes from a little before an outer counter to a little after it from that
/// counter, so that its bounds are the same all over the image. Returns whether there was one.
pub(super) fn centre_windows(scop: &mut Scop) -> Result<bool> {
    let (stmts, mut is_moved) = (scop.schedule.stmts(), false);
    if scop.schedule != Tree::as_written(scop, &stmts, &|_| true)
        || stmts.iter().any(|&stmt| scop.stmts[stmt].assignment().is_none())
    {
        return Ok(false);
    }
    for id in scop.loops.keys() {
        let group = scop.stmts_in(id);
        let Some((first, depth)) =
            group.first().and_then(|&stmt| Some((stmt, scop.stmts[stmt].depth_of(id)?)))
        else {
            continue;
        };
        let is_reduction = |&stmt: &StmtId| {
            scop.stmts[stmt].assignment().is_some_and(|it| !it.target.counters().contains(&depth))
        };
        if depth == 0 || !group.iter().all(is_reduction) {
            continue;
        }
        let bounds = Cond::from_set(&scop.stmts[first].domain.remove_divs()?)?;
        let own = Expr::counter(depth);
        let follows = |outer: usize, sign: i64| {
            bounds.exprs().into_iter().any(|bound| {
                !(bound - (&own - Expr::counter(outer)) * sign).involves(Var::is_counter)
            })
        };
        if let Some(outer) = (0..depth).find(|&outer| follows(outer, 1) && follows(outer, -1)) {
            recount(
                scop,
                &group,
                depth,
                &[&own - Expr::counter(outer)],
                &[&own + Expr::counter(outer)],
            )?;
            is_moved = true;
        }
    }
    Ok(is_moved)
}
