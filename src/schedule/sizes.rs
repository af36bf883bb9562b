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
            density: SecondaryMap::new(),
        };
        for stmt in stmts {
            let data = &scop.stmts[stmt];
            let trips = trips(&sizes.fix_params(&data.domain.intersect_params(&scop.context)?)?)?;
            let mut density = 1.0;
            for (&id, (trips, _)) in data.loops.iter().zip(trips) {
                if sizes.trips[id] == 0.0 {
                    sizes.trips[id] = trips;
                }
                density *= trips / sizes.trips[id];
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
    let mut rest =
        Set::from_basic_set(&domain.project_out_all_params()?.remove_divs()?.simple_hull()?)?;
    let mut trips = Vec::new();
    for depth in 0..rest.dim(Dim::Set)? {
        let (Ok(low), Ok(high)) =
            (rest.dim_min_val(depth)?.to_i64(), rest.dim_max_val(depth)?.to_i64())
        else {
            trips.push((1.0, 0));
            continue;
        };
        trips.push((high as f64 - low as f64 + 1.0, low.midpoint(high)));
        rest = rest.fix_val(Dim::Set, depth, low.midpoint(high))?;
    }
    Ok(trips)
}
