//! Nominal sizes, at which the cost model compares schedules.
//!
//! Sizes known at compile time are taken as they are. A batch, and the side of a filter's window, are
//! taken to be small. The others are all taken to be equal, and large enough for about a second of
//! work: small sizes run the original anyway.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::directions::Depths;
use super::guess::{counters, moving, row_lengths, short_length, small_sizes};
use crate::expr::{Atom, Cond, Expr, Var};
use crate::isl::{Dim, Result, Set};
use crate::pass::Baseline;
use crate::scop::{LoopId, Scop, StmtId};

const NOMINAL_WORK: f64 = 1e9;
/// The most elements that an array is taken to have.
const NOMINAL_DATA: f64 = 4e6;
/// A row of constant length is taken to be full if it is at most this many nominal sizes long.
const FULL_ROWS: i64 = 4;
/// A statement that runs in no more iterations of a loop than this is on its border.
const BORDER: f64 = 4.0;
/// A product of nominal sizes has no more bits than this.
const PRODUCT_BITS: usize = 44;

#[derive(Clone)]
pub(super) struct Sizes {
    nominal: i64,
    params: BTreeMap<Var, i64>,
    /// The typical number of iterations of each loop.
    pub trips: SecondaryMap<LoopId, f64>,
    /// The same, if all other loops are outside it. In a narrow band that is far fewer.
    pub innermost_trips: SecondaryMap<LoopId, f64>,
    /// How many values its counter takes in all, over its `trips`: 2 for the side of a triangle.
    pub spread: SecondaryMap<LoopId, f64>,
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
    /// All versions of a Scop take their parameters from its `baseline`, to be compared with that.
    pub fn new(scop: &Scop, baseline: Option<&Baseline>) -> Result<Sizes> {
        let mut stmts = scop.schedule.stmts();
        stmts.sort_by_key(|&stmt| Reverse(scop.stmts[stmt].loops.len()));
        let bounds =
            |&stmt: &StmtId| Ok((stmt, Cond::from_set(&scop.stmts[stmt].domain.remove_divs()?)?));
        let bounds: Vec<(StmtId, Cond)> = stmts.iter().map(bounds).collect::<Result<_>>()?;
        let mut params = small_sizes(scop, &bounds);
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
        let nominal = baseline.map_or(nominal.clamp(12, NOMINAL_DATA as i64), |it| it.size);
        // No size is past the end of its row, and a small gap there would look like a lost stream.
        for (var, row) in row_lengths(scop, &bounds) {
            if row <= FULL_ROWS * nominal {
                params.entry(var).or_insert(row);
            }
        }
        let mut sizes = Sizes {
            nominal,
            params: baseline.map_or(params, |it| it.params.clone()),
            is_constant,
            ties,
            trips: SecondaryMap::new(),
            innermost_trips: SecondaryMap::new(),
            spread: SecondaryMap::with_default(1.0),
            density: SecondaryMap::new(),
            filled: SecondaryMap::with_default(1.0),
        };
        let mut measured = Vec::new();
        for stmt in stmts {
            let domain =
                sizes.fix_params(&scop.stmts[stmt].domain.intersect_params(&scop.context)?)?;
            let middle = trips(&domain)?;
            measured.push((stmt, domain, middle));
        }
        // A loop's length is that of its first statement, which must not be one for a border.
        let long = |middle: &[(f64, i64)]| middle.iter().filter(|it| it.0 > BORDER).count();
        measured.sort_by_key(|(.., middle)| Reverse((middle.len(), long(middle))));
        for (stmt, domain, middle) in measured {
            let data = &scop.stmts[stmt];
            let mut density = 1.0;
            for (depth, (&id, &(length, _))) in data.loops.iter().zip(&middle).enumerate() {
                if sizes.trips[id] == 0.0 {
                    sizes.trips[id] = length;
                    let mut line = hull(&domain)?;
                    if sizes.ties[id] != 0 {
                        let all = ends(&line, depth)?.map_or(length, |ends| ends.0);
                        sizes.spread[id] = (all / length).min(2.0);
                    }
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

    /// The record of a region that takes this many `cycles` at these sizes.
    pub fn baseline(&self, cycles: f64) -> Baseline {
        Baseline { params: self.params.clone(), size: self.nominal, cycles }
    }

    /// The sizes inside a full box that has this side along the loops that it `cuts`.
    pub fn in_box(&self, side: f64, cuts: impl Fn(LoopId) -> bool) -> Sizes {
        Sizes { spread: SecondaryMap::with_default(1.0), ..self.within(side, cuts) }
    }

    /// The sizes of a smaller problem of the same shape.
    pub fn smaller(&self, side: f64) -> Sizes {
        self.within(side, |_| true)
    }

    fn within(&self, side: f64, cuts: impl Fn(LoopId) -> bool) -> Sizes {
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

    /// `expr` with nominal parameters, or with smaller ones if their products could overflow.
    pub fn apply(&self, expr: &Expr) -> Expr {
        let is_param = |atom: &&Atom| !atom.involves(Var::is_counter);
        let degrees = expr.terms().iter().map(|term| term.factors.iter().filter(is_param).count());
        let degree = degrees.max().unwrap_or(0);
        let most = 1 << (PRODUCT_BITS / degree.max(1));
        expr.substitute(&|var| {
            let value = self.params.get(&var).copied().unwrap_or(self.nominal);
            (!var.is_counter()).then(|| value.min(most).into())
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
