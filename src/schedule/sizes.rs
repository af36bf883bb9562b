//! Nominal sizes, at which the cost model compares schedules.
//!
//! Sizes known at compile time are taken as they are. The others are all taken to be equal, and
//! large enough for about a second of work: small sizes run the original anyway.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::expr::{Cond, Expr, Var};
use crate::isl::{Dim, Result, Set};
use crate::scop::{LoopId, Scop, StmtId};

const NOMINAL_WORK: f64 = 1e9;

#[derive(Clone)]
pub(super) struct Sizes {
    nominal: i64,
    params: BTreeMap<Var, i64>,
    /// The typical number of iterations of each loop.
    pub trips: SecondaryMap<LoopId, f64>,
    /// The same, if all other loops are outside it. In a narrow band that is far fewer.
    pub innermost_trips: SecondaryMap<LoopId, f64>,
    /// The share of the iterations of its loops in which each statement runs.
    density: SecondaryMap<StmtId, f64>,
}

impl Sizes {
    pub fn new(scop: &Scop) -> Result<Sizes> {
        let mut stmts = scop.schedule.stmts();
        stmts.sort_by_key(|&stmt| std::cmp::Reverse(scop.stmts[stmt].loops.len()));
        let depth = stmts.first().map_or(1, |&stmt| scop.stmts[stmt].loops.len().max(1));
        let nominal = (NOMINAL_WORK.powf(1.0 / depth as f64).round() as i64).clamp(12, 2000);
        let mut sizes = Sizes {
            nominal,
            params: BTreeMap::new(),
            trips: SecondaryMap::new(),
            innermost_trips: SecondaryMap::new(),
            density: SecondaryMap::new(),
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
            sizes.density[stmt] = density;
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

fn hull(domain: &Set) -> Result<Set> {
    Set::from_basic_set(&domain.project_out_all_params()?.remove_divs()?.simple_hull()?)
}

/// The length and the middle of `set` along one dimension, unless it is empty or unbounded.
fn ends(set: &Set, depth: usize) -> Result<Option<(f64, i64)>> {
    let ends = set.dim_min_val(depth)?.to_i64().ok().zip(set.dim_max_val(depth)?.to_i64().ok());
    Ok(ends.map(|(low, high)| (high as f64 - low as f64 + 1.0, low.midpoint(high))))
}
