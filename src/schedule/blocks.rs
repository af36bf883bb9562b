//! Finds the blocks of a factorization or a recurrence in which the statements no longer feed each
//! other, and gives those to a register tile.
//!
//! If a band spans all loops, bisection finds them at run time. Otherwise the band is tiled, and
//! isl finds the part of each tile that can be peeled off.

use std::collections::BTreeMap;

use super::cost::Model;
use super::directions::{Depths, each, outer};
use super::search::{Plan, Search};
use super::sizes::{Sizes, trips, volume};
use crate::dependence::free_instances;
use crate::expr::{Cond, Expr};
use crate::isl::{Result, Set};
use crate::scop::{Member, StmtId, TileSize, Tree};

/// A multiple of the rows, and of most widths, of the register tiles.
const GRAIN: i64 = 24;
/// What the bulk of a bisection loses by running on small boxes too.
const BULK_OVERHEAD: f64 = 1.3;
/// The sides of the tiles from which the bulk is peeled.
const PEELED_SIDES: [i64; 2] = [16, 2 * GRAIN];

/// The isl operations for finding what can be peeled off one tile.
const PEELING_BUDGET: u64 = 200_000;

impl Search<'_> {
    /// The plans for `stmts` one by one, at `sizes`, if only their accumulators had dependences.
    fn bulk_plans(
        &self,
        stmts: &[StmtId],
        placed: Depths,
        sizes: Sizes,
    ) -> Result<(Vec<Plan>, f64)> {
        let graph = self.model.graph.accumulators();
        let model = Model::new(self.model.scop, self.model.target, &graph, sizes)?;
        let mut search = Search::new(&model);
        search.bands = false;
        let plans =
            stmts.iter().map(|&stmt| search.best(&[stmt], placed)).collect::<Result<_>>()?;
        Ok((plans, model.count(stmts)))
    }

    /// The best plan for `group` inside a box with this side, and its instances there.
    pub(super) fn plan_for_box(
        &self,
        group: &[StmtId],
        placed: Depths,
        side: i64,
    ) -> Result<(Plan, f64)> {
        let model = self.model;
        let small = Model::new(
            model.scop,
            model.target,
            model.graph,
            model.sizes.in_box(side as f64, |_| true),
        )?;
        let mut inside = Search::new(&small);
        (inside.bands, inside.packs) = (false, false);
        Ok((inside.best(group, placed)?, small.count(group)))
    }

    /// `heavy` are the deepest statements of `group`. Each member is one of their loops.
    pub(super) fn bisection(
        &mut self,
        group: &[StmtId],
        heavy: &[StmtId],
        placed: Depths,
        members: &[Member],
    ) -> Result<Plan> {
        let model = self.model;
        let (kernels, _) = self.bulk_plans(heavy, placed, model.sizes.clone())?;
        let (base, base_count) = self.plan_for_box(group, placed, GRAIN)?;
        let loops = &model.scop.stmts[heavy[0]].loops;
        let side = each(outer(loops.len()) & !placed)
            .map(|depth| model.sizes.trips[loops[depth]])
            .fold(0.0, f64::max);
        let base_cost =
            base.cost / base_count * model.count(group) * (GRAIN as f64 / side).min(1.0);
        let cost =
            BULK_OVERHEAD * kernels.iter().map(|kernel| kernel.cost).sum::<f64>() + base_cost;
        let light = group
            .iter()
            .filter(|stmt| !heavy.contains(stmt))
            .map(|&stmt| self.as_written(&[stmt], placed));
        let bulk =
            Box::new(Tree::sequence(kernels.into_iter().map(|kernel| kernel.tree).chain(light)));
        Ok(self.priced(
            Tree::Bisect {
                members: members.to_vec(),
                grain: GRAIN,
                threads: false,
                bulk,
                base: Box::new(base.tree),
            },
            placed,
            cost,
        ))
    }

    /// `members` are source loops around all of `group`.
    pub(super) fn try_peeling(
        &mut self,
        group: &[StmtId],
        heavy: &[StmtId],
        placed: Depths,
        members: &[Member],
        best: &mut Plan,
    ) -> Result<()> {
        let model = self.model;
        let rest = self.plan(self.as_written(group, placed), placed, 0.0);
        for side in PEELED_SIDES {
            let sizes = model
                .sizes
                .in_box(side as f64, |id| members.iter().any(|member| member.source == Some(id)));
            let (plans, count) = self.bulk_plans(heavy, placed, sizes)?;
            let bulk_cost =
                plans.iter().map(|plan| plan.cost).sum::<f64>() / count * model.count(heavy);
            // Data that one tile finds in cache, the next has to fetch.
            let bulk_cost =
                bulk_cost + model.cost_of_streaming(heavy, placed, members, side as f64);
            if bulk_cost > 0.8 * best.cost {
                continue;
            }
            for first in [true, false] {
                let share = || self.free_share(group, heavy, placed, members, side, first);
                let share = model.scop.ctx().with_budget(PEELING_BUDGET, share).unwrap_or(0.0);
                let cost = share * bulk_cost
                    + (1.0 - share) * model.cost_in_cache(&rest.tree, placed)
                    + model.cost(&rest.tree.retain(&|stmt| !heavy.contains(&stmt)), placed);
                if share > 0.5 {
                    let bulk = Box::new(Tree::sequence(plans.iter().map(|plan| plan.tree.clone())));
                    let peel = Tree::Peel { first, bulk, rest: Box::new(rest.tree.clone()) };
                    let tile = |tree, member: &Member| {
                        Tree::Tile(member.clone(), TileSize::fixed(side, side), Box::new(tree))
                    };
                    best.improve(self.priced(members.iter().rev().fold(peel, tile), placed, cost));
                    break;
                }
            }
        }
        Ok(())
    }

    /// A plan whose cost the model cannot work out from the tree.
    fn priced(&self, tree: Tree, placed: Depths, cost: f64) -> Plan {
        Plan { hidden: cost - self.model.cost(&tree, placed), tree, cost }
    }

    /// The share of the heavy instances that can be peeled off a tile in the middle of the domain.
    fn free_share(
        &self,
        group: &[StmtId],
        heavy: &[StmtId],
        placed: Depths,
        members: &[Member],
        side: i64,
        first: bool,
    ) -> Result<f64> {
        let (model, scop) = (self.model, self.model.scop);
        let mut sizes = model.sizes.clone();
        let middle = trips(&sizes.fix_params(&scop.stmts[heavy[0]].domain)?)?;
        let at = |depth: usize, length: i64| {
            Cond::all([
                Cond::le(middle[depth].1, Expr::counter(depth)),
                Cond::lt(Expr::counter(depth), middle[depth].1 + length),
            ])
        };
        let tiled =
            members.iter().filter_map(|member| scop.stmts[heavy[0]].depth_of(member.source?));
        let tile = Cond::all(
            each(placed).map(|depth| at(depth, 1)).chain(tiled.map(|depth| at(depth, side))),
        );
        let mut domains = BTreeMap::new();
        for &stmt in group {
            domains.insert(stmt, tile.restrict(&sizes.fix_params(&scop.stmts[stmt].domain)?)?);
        }
        let volume = |set: &Set| volume(&set.project_out_all_params()?.make_disjoint()?);
        let (mut free, mut all) = (0.0, 0.0);
        for &stmt in heavy {
            let dependences = model.graph.open(group, placed).map(|edge| &edge.dependence);
            free += volume(&free_instances(dependences, &domains, stmt, first)?)?;
            all += volume(&domains[&stmt])?;
        }
        Ok((free / all.max(1.0)).min(0.99))
    }
}
