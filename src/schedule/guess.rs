//! Guesses, from how they are used, how long loops of unknown length are.

use std::collections::{BTreeMap, BTreeSet};

use crate::expr::{Cond, Expr, Var};
use crate::scop::{LoopId, Place, Scop, StmtId, Storage};

/// The size or radius of a window along one loop, and of one along several.
const WINDOWS: [i64; 2] = [12, 5];
/// The images, channels or problems of a batch.
const BATCH: i64 = 6;
/// So many steps bring a counter that picks one of a few buffers back to the same one.
pub(super) const PERIOD: i64 = 192;
/// A loop of no more iterations than this does not count towards the depth of a nest.
const SHORT: f64 = 32.0;

pub(super) fn counters(expr: &Expr) -> impl Iterator<Item = usize> + use<> {
    expr.vars()
        .into_iter()
        .filter_map(|var| if let Var::Counter(depth) = var { Some(depth) } else { None })
}

/// The depths of the counters that move `place` along, as opposed to picking one of a few buffers.
pub(super) fn moving(place: &Place) -> BTreeSet<usize> {
    let picks = |subscript: &Expr, depth: usize| {
        let at = |value: i64| {
            subscript.substitute(&|var| (var == Var::Counter(depth)).then(|| value.into()))
        };
        at(0) == at(PERIOD)
    };
    place
        .subscripts
        .iter()
        .flat_map(|subscript| counters(subscript).filter(move |&depth| !picks(subscript, depth)))
        .collect()
}

/// For each subscript of an accumulator that is the sum of two counters, their depths: that of the
/// window comes second.
pub(super) fn scattering(scop: &Scop, stmt: StmtId) -> Vec<[usize; 2]> {
    let Some(assignment) = scop.stmts[stmt].assignment() else { return Vec::new() };
    let (target, reads) = (&assignment.target, scop.nodes.reads(&assignment.roots()));
    let uses = |depth: usize| {
        target.subscripts.iter().flat_map(counters).filter(|&it| it == depth).count()
    };
    let pair = |subscript: &Expr| {
        let pair: [usize; 2] = counters(subscript).collect::<Vec<_>>().try_into().ok()?;
        let rest = subscript - Expr::counter(pair[0]) - Expr::counter(pair[1]);
        (!rest.involves(Var::is_counter) && pair.map(uses) == [1, 1]).then_some(pair)
    };
    let accumulates = reads.iter().any(|read| read.same_as(target));
    target.subscripts.iter().filter(|_| accumulates).filter_map(pair).collect()
}

/// The outermost loop, if it only picks one of several arrays of two or more long dimensions.
fn batch(scop: &Scop, bounds: &[(StmtId, Cond)]) -> Option<LoopId> {
    let (deepest, own) = bounds.first()?;
    let (id, depth) = (*scop.stmts[*deepest].loops.first()?, scop.stmts[*deepest].loops.len());
    let inside = bounds.iter().filter(|(stmt, _)| scop.stmts[*stmt].loops.first() == Some(&id));
    let mut places = inside.flat_map(|(stmt, _)| scop.places(*stmt)).map(|(place, _)| place);
    let picking: Vec<_> = places
        .by_ref()
        .filter(|place| !scop.is_private(place.array) && place.counters().contains(&0))
        .collect();
    let picks = |place: &Place| {
        place.subscripts.len() > 2
            && place.subscripts[0] == Expr::counter(0)
            && !place.subscripts[1..].iter().flat_map(counters).any(|depth| depth == 0)
    };
    let long =
        (1..depth).filter(|&depth| short_length(own, depth, &BTreeMap::new()).is_none()).count();
    (!picking.is_empty() && picking.iter().all(picks) && long >= 2).then_some(id)
}

/// Values for the parameters that lengthen only a batch, or windows: loops that add to another in a
/// subscript, while the target stays in place or is what they add in.
pub(super) fn small_sizes(scop: &Scop, bounds: &[(StmtId, Cond)]) -> BTreeMap<Var, i64> {
    let mut short: BTreeMap<LoopId, i64> =
        batch(scop, bounds).map(|id| (id, BATCH)).into_iter().collect();
    let mut steps = Vec::new();
    for (stmt, _) in bounds {
        let places = scop.places(*stmt);
        let Some(own) = scop.stmts[*stmt].assignment().map(|it| it.target.counters()) else {
            continue;
        };
        let subscripts = places.iter().flat_map(|(place, _)| &place.subscripts);
        let sums =
            subscripts.filter(|subscript| counters(subscript).any(|depth| own.contains(&depth)));
        let mut depths: BTreeSet<usize> = sums
            .flat_map(counters)
            .filter(|depth| !own.contains(depth) && own.first() < Some(depth))
            .collect();
        // A loop that also goes through the same array by itself is as long as that array.
        let slides_in = |place: &Place, depth: usize| {
            place.counters().contains(&depth) && place.counters().iter().any(|it| own.contains(it))
        };
        depths.retain(|&depth| {
            !places.iter().any(|(one, _)| {
                one.counters() == BTreeSet::from([depth])
                    && places
                        .iter()
                        .any(|(other, _)| other.array == one.array && slides_in(other, depth))
            })
        });
        // With a stride that is not a constant, the window has subscripts of its own.
        let all = 0..scop.stmts[*stmt].loops.len();
        if own.len() >= 2
            && own.len() + 2 <= all.len()
            && places.iter().any(|(place, _)| place.counters().len() + 1 >= all.len().max(6))
        {
            depths.extend(all.filter(|depth| {
                !own.contains(depth)
                    && places.iter().all(|(place, _)| {
                        !place
                            .subscripts
                            .last()
                            .is_some_and(|last| counters(last).any(|it| it == *depth))
                    })
            }));
        }
        steps.extend(places.iter().flat_map(|(place, _)| window_steps(scop, place, &depths)));
        depths.extend(scattering(scop, *stmt).iter().map(|pair| pair[1]));
        let size = WINDOWS[usize::from(depths.len() > 1)];
        short.extend(depths.into_iter().map(|depth| (scop.stmts[*stmt].loops[depth], size)));
    }
    let mut sizes: BTreeMap<Var, Option<i64>> = BTreeMap::new();
    for (stmt, depth, var) in lengths(bounds) {
        let size = short.get(&scop.stmts[stmt].loops[depth]).copied();
        sizes.entry(var).and_modify(|known| *known = size.min(*known)).or_insert(size);
    }
    sizes.extend(
        steps
            .into_iter()
            .filter(|step| !bounds.iter().any(|(_, own)| own.involves(|var| var == *step)))
            .map(|step| (step, Some(1))),
    );
    sizes.into_iter().filter_map(|(var, size)| Some((var, size?))).collect()
}

/// Each parameter that lengthens a loop, with a statement in that loop and the loop's depth.
fn lengths(bounds: &[(StmtId, Cond)]) -> Vec<(StmtId, usize, Var)> {
    let mut found = Vec::new();
    for (stmt, all) in bounds {
        for bound in all.exprs() {
            let [depth] = counters(bound).collect::<Vec<_>>()[..] else { continue };
            let lengthens = |var: &Var| {
                !var.is_counter()
                    && bound.linear_in(*var).is_some_and(|(slope, _)| slope.constant() > 0)
            };
            found.extend(bound.vars().into_iter().filter(lengthens).map(|var| (*stmt, depth, var)));
        }
    }
    found
}

/// For each parameter that says how much of a row of constant length is used, the shortest such row.
pub(super) fn row_lengths(scop: &Scop, bounds: &[(StmtId, Cond)]) -> BTreeMap<Var, i64> {
    let mut rows = BTreeMap::new();
    for (stmt, depth, var) in lengths(bounds) {
        for (place, _) in scop.places(stmt) {
            let Storage::Memory { strides, .. } = &scop.arrays[place.array].storage else {
                continue;
            };
            for (pair, subscript) in strides.windows(2).zip(place.subscripts.iter().skip(1)) {
                if let [Some(row @ 1..), Some(step @ 1..)] =
                    [&pair[0], &pair[1]].map(Expr::as_const)
                    && subscript - subscript.constant() == Expr::counter(depth)
                {
                    let known = rows.entry(var).or_insert(row / step);
                    *known = (row / step).min(*known);
                }
            }
        }
    }
    rows
}

/// The parameters that say how far a window, whose loops are at `depths`, moves in each direction.
fn window_steps(scop: &Scop, place: &Place, depths: &BTreeSet<usize>) -> Vec<Var> {
    let Storage::Memory { strides, .. } = &scop.arrays[place.array].storage else {
        return Vec::new();
    };
    let is_window =
        |dim: usize| counters(&place.subscripts[dim]).any(|depth| depths.contains(&depth));
    let pairs = (0..strides.len()).filter(|&dim| !is_window(dim)).flat_map(|dim| {
        (0..strides.len()).filter(|&other| is_window(other)).map(move |other| (dim, other))
    });
    let factors: Vec<Var> = pairs
        .flat_map(|(dim, window)| {
            strides[dim]
                .vars()
                .into_iter()
                .filter(move |&var| &strides[window] * var == strides[dim])
        })
        .collect();
    // A size ties just one pair of strides together.
    let uses = |var: &Var| factors.iter().filter(|other| *other == var).count();
    factors.iter().copied().filter(|var| uses(var) > 1 && place.subscripts.len() > 4).collect()
}

/// The iterations of the loop at `depth`, if constants and `windows` alone make it short.
pub(super) fn short_length(
    bounds: &Cond,
    depth: usize,
    windows: &BTreeMap<Var, i64>,
) -> Option<f64> {
    let (mut low, mut high) = (None, None);
    for bound in bounds.exprs() {
        let bound = bound.substitute(&|var| windows.get(&var).map(|&size| size.into()));
        let Some((slope, rest)) = bound.linear_in(Var::Counter(depth)) else { continue };
        match (slope.as_const(), rest.as_const()) {
            (Some(1), Some(rest)) => low = Some(-rest as f64),
            (Some(-1), Some(rest)) => high = Some(rest as f64),
            _ => {}
        }
    }
    Some(high? - low? + 1.0).filter(|length| (1.0..=SHORT).contains(length))
}
