//! Nominal sizes, at which the cost model compares schedules.
//!
//! Sizes known at compile time are taken as they are. A batch, and the side of a filter's window, are taken to be
//! small. The others are all taken to be equal, and large enough for about a second of work: small
//! sizes run the original anyway.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::directions::Depths;
use crate::expr::{Cond, Expr, Var};
use crate::isl::{Dim, Result, Set};
use crate::scop::{LoopId, Place, Scop, StmtId, Storage};

const NOMINAL_WORK: f64 = 1e9;
/// The most elements that an array is taken to have.
const NOMINAL_DATA: f64 = 4e6;
/// The size or radius of a window along one loop, and of one along several.
const WINDOWS: [i64; 2] = [12, 5];
/// The images, channels or problems of a batch.
const BATCH: i64 = 6;
/// So many steps bring a counter that picks one of a few buffers back to the same one.
pub(super) const PERIOD: i64 = 192;
/// A loop of no more iterations than this does not count towards the depth of a nest.
const SHORT: f64 = 32.0;

#[derive(Clone)]
pub(super) struct Sizes {
    nominal: i64,
    params: BTreeMap<Var, i64>,
    /// The typical number of iterations of each loop.
    pub trips: SecondaryMap<LoopId, f64>,
    /// The same, if all other loops are outside it. In a narrow band that is far fewer.
    pub innermost_trips: SecondaryMap<LoopId, f64>,
    /// Whether each loop has constant bounds.
    pub is_constant: SecondaryMap<LoopId, bool>,
    /// For each loop, the depths of the counters that share a bound with its own.
    pub ties: SecondaryMap<LoopId, Depths>,
    /// The share of the iterations of its loops in which each statement runs.
    density: SecondaryMap<StmtId, f64>,
    /// The share of the hull of its domain in which it runs. Lanes go over all of the hull.
    pub filled: SecondaryMap<StmtId, f64>,
}

impl Sizes {
    /// Another form of a Scop takes its parameters from the sizes of that, to be compared with it.
    pub fn new(scop: &Scop, source: Option<&Sizes>) -> Result<Sizes> {
        let mut stmts = scop.schedule.stmts();
        stmts.sort_by_key(|&stmt| std::cmp::Reverse(scop.stmts[stmt].loops.len()));
        let bounds =
            |&stmt: &StmtId| Ok((stmt, Cond::from_set(&scop.stmts[stmt].domain.remove_divs()?)?));
        let bounds: Vec<(StmtId, Cond)> = stmts.iter().map(bounds).collect::<Result<_>>()?;
        let params = small_sizes(scop, &bounds);
        let (mut nominal, mut is_constant) = (i64::MAX, SecondaryMap::with_default(true));
        let mut ties = SecondaryMap::<LoopId, Depths>::new();
        for (stmt, bounds) in &bounds {
            let loops = &scop.stmts[*stmt].loops;
            let lengths: Vec<Option<f64>> =
                (0..loops.len()).map(|depth| short_length(bounds, depth, &params)).collect();
            let long = |depths: BTreeSet<usize>| {
                depths.into_iter().filter(|&depth| lengths[depth].is_none()).count()
            };
            let dims = scop
                .places(*stmt)
                .iter()
                .map(|(place, _)| long(moving(place)).min(place.subscripts.len()))
                .max();
            let root = |of: f64, degree: usize| of.powf(1.0 / degree.max(1) as f64).round() as i64;
            let work = NOMINAL_WORK / lengths.iter().flatten().product::<f64>();
            nominal = nominal
                .min(root(work, long((0..loops.len()).collect())))
                .min(root(NOMINAL_DATA, dims.unwrap_or(1)));
            for bound in bounds.exprs().into_iter().filter(|bound| bound.vars().len() > 1) {
                let all = counters(bound).fold(0, |all, depth| all | 1 << depth);
                for depth in counters(bound) {
                    is_constant[loops[depth]] = false;
                    ties[loops[depth]] |= all & !(1 << depth);
                }
            }
        }
        let mut sizes = Sizes {
            nominal: source.map_or(nominal.clamp(12, NOMINAL_DATA as i64), |source| source.nominal),
            params: source.map_or(params, |source| source.params.clone()),
            is_constant,
            ties,
            trips: SecondaryMap::new(),
            innermost_trips: SecondaryMap::new(),
            density: SecondaryMap::new(),
            filled: SecondaryMap::with_default(1.0),
        };
        for stmt in stmts {
            let data = &scop.stmts[stmt];
            let domain = sizes.fix_params(&data.domain.intersect_params(&scop.context)?)?;
            let middle = trips(&domain)?;
            let mut density = 1.0;
            for (depth, (&id, &(length, _))) in data.loops.iter().zip(&middle).enumerate() {
                if sizes.trips[id] == 0.0 {
                    sizes.trips[id] = length;
                    let mut line = hull(&domain)?;
                    for other in (0..middle.len()).filter(|&other| other != depth) {
                        line = line.fix_val(Dim::Set, other, middle[other].1)?;
                    }
                    sizes.innermost_trips[id] = ends(&line, depth)?.map_or(length, |ends| ends.0);
                }
                density *= length / sizes.trips[id];
            }
            // The borders of a table have all of it as their hull.
            let in_hull: f64 = middle.iter().map(|(length, _)| length).product();
            let share = if domain.n_basic_set()? > 1 {
                (volume(&domain)?.max(1.0) / in_hull).min(1.0)
            } else {
                1.0
            };
            (sizes.density[stmt], sizes.filled[stmt]) = (density * share, share);
        }
        Ok(sizes)
    }

    /// The sizes inside a box that has this side along the loops that it `cuts`.
    pub fn within(&self, side: f64, cuts: impl Fn(LoopId) -> bool) -> Sizes {
        let mut sizes = self.clone();
        sizes
            .trips
            .iter_mut()
            .filter(|(id, _)| cuts(*id))
            .for_each(|(_, trips)| *trips = trips.min(side));
        sizes
    }

    /// The number of instances of `stmt`.
    pub fn count(&self, scop: &Scop, stmt: StmtId) -> f64 {
        self.density[stmt]
            * scop.stmts[stmt].loops.iter().map(|&id| self.trips[id]).product::<f64>()
    }

    /// `expr` with nominal parameters.
    pub fn apply(&self, expr: &Expr) -> Expr {
        expr.substitute(&|var| {
            (!var.is_counter())
                .then(|| self.params.get(&var).copied().unwrap_or(self.nominal).into())
        })
    }

    /// Gives values to the parameters of `domain` that have none yet, such that it is not empty.
    pub fn fix_params(&mut self, domain: &Set) -> Result<Set> {
        let mut domain = domain.drop_unused_params()?;
        let bounds = Cond::from_set(&domain.remove_divs()?)?;
        for position in 0..domain.dim(Dim::Param)? {
            let Some(var) = Var::named(&domain.dim_name(Dim::Param, position)?) else { continue };
            // A parameter that only ever shortens loops is an offset, not a size.
            let slopes = bounds
                .exprs()
                .into_iter()
                .filter(|bound| bound.involves(Var::is_counter))
                .filter_map(|bound| bound.linear_in(var));
            let slopes: Vec<i64> = slopes.map(|(slope, _)| slope.constant()).collect();
            let is_offset = slopes.iter().any(|&slope| slope < 0);
            let guess = if is_offset { 1 } else { self.nominal };
            let candidates = self.params.get(&var).copied().into_iter().chain([
                guess,
                8 * self.nominal,
                1,
                0,
                -1,
            ]);
            let mut fixed = None;
            for value in candidates {
                let attempt = domain.fix_val(Dim::Param, position, value)?;
                if !attempt.is_empty()? {
                    fixed = Some((attempt, value));
                    break;
                }
            }
            let (next, value) = fixed.map_or_else(
                || domain.fix_val(Dim::Param, position, guess).map(|set| (set, guess)),
                Ok,
            )?;
            self.params.entry(var).or_insert(value);
            domain = next;
        }
        Ok(domain)
    }
}

fn counters(expr: &Expr) -> impl Iterator<Item = usize> + use<> {
    expr.vars()
        .into_iter()
        .filter_map(|var| if let Var::Counter(depth) = var { Some(depth) } else { None })
}

/// The depths of the counters that move `place` along, as opposed to picking one of a few buffers.
fn moving(place: &Place) -> BTreeSet<usize> {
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
/// subscript, while the target stays in place.
fn small_sizes(scop: &Scop, bounds: &[(StmtId, Cond)]) -> BTreeMap<Var, i64> {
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
        let size = WINDOWS[usize::from(depths.len() > 1)];
        short.extend(depths.into_iter().map(|depth| (scop.stmts[*stmt].loops[depth], size)));
    }
    let mut sizes: BTreeMap<Var, Option<i64>> = BTreeMap::new();
    for (stmt, bound) in
        bounds.iter().flat_map(|(stmt, all)| all.exprs().into_iter().map(move |it| (stmt, it)))
    {
        let [depth] = counters(bound).collect::<Vec<_>>()[..] else { continue };
        let lengthens = |var: &Var| {
            !var.is_counter()
                && bound.linear_in(*var).is_some_and(|(slope, _)| slope.constant() > 0)
        };
        for var in bound.vars().into_iter().filter(lengthens) {
            let size = short.get(&scop.stmts[*stmt].loops[depth]).copied();
            sizes.entry(var).and_modify(|known| *known = size.min(*known)).or_insert(size);
        }
    }
    sizes.extend(
        steps
            .into_iter()
            .filter(|step| !bounds.iter().any(|(_, own)| own.involves(|var| var == *step)))
            .map(|step| (step, Some(1))),
    );
    sizes.into_iter().filter_map(|(var, size)| Some((var, size?))).collect()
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
fn short_length(bounds: &Cond, depth: usize, windows: &BTreeMap<Var, i64>) -> Option<f64> {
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

/// The length and the middle of each loop, when the loops around it are half way.
pub(super) fn trips(domain: &Set) -> Result<Vec<(f64, i64)>> {
    let (mut rest, mut trips) = (hull(domain)?, Vec::new());
    for depth in 0..rest.dim(Dim::Set)? {
        let (length, middle) = ends(&rest, depth)?.unwrap_or((1.0, 0));
        trips.push((length, middle));
        rest = rest.fix_val(Dim::Set, depth, middle)?;
    }
    Ok(trips)
}

/// About how many points the pieces of `set` have.
pub(super) fn volume(set: &Set) -> Result<f64> {
    let pieces = set.project_out_all_params()?.basic_sets()?;
    let each = |piece| {
        Ok(trips(&Set::from_basic_set(piece)?)?.iter().map(|trips| trips.0).product::<f64>())
    };
    pieces.iter().map(each).sum()
}

fn hull(domain: &Set) -> Result<Set> {
    Set::from_basic_set(&domain.project_out_all_params()?.remove_divs()?.simple_hull()?)
}

/// The length and the middle of `set` along one dimension, unless it is empty or unbounded.
fn ends(set: &Set, depth: usize) -> Result<Option<(f64, i64)>> {
    let ends = set.dim_min_val(depth)?.to_i64().ok().zip(set.dim_max_val(depth)?.to_i64().ok());
    Ok(ends.map(|(low, high)| (high as f64 - low as f64 + 1.0, low.midpoint(high))))
}
