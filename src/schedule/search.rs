//! Finds the cheapest tree for a group of statements inside the loops that are already placed.
//!
//! At each step it may put one more loop outside, split the group, or end with a register tile.
//! Results are remembered by group and set of loops, so the work is exponential only in the depth.

use std::collections::HashMap;

use super::cost::Model;
use super::directions::{Depths, each, outer};
use crate::isl::Result;
use crate::scop::{LoopId, LoopKind, StmtId, Tree};

/// Deeper nests keep their outer loops where they are.
const MAX_FREE_LOOPS: u32 = 7;
/// After costing this many statements in candidates, the remaining groups keep their order.
const MAX_EFFORT: usize = 12_000;
/// A split that costs up to this many times the best plan is still tried in tiles.
const TILED_SPLIT: f64 = 1.25;
/// More rows and vectors of a stencil save no more loads, and take long to compile.
const MAX_STENCIL_COPIES: u32 = 8;
/// A register tile may have this many operations.
const MAX_TILE_NODES: f64 = 700.0;

/// A restless search counts the cost of the source's order this many times.
const SHUNNED: f64 = 1000.0;

/// A tree, and its cost in cycles.
#[derive(Clone)]
pub(super) struct Plan {
    pub tree: Tree,
    pub cost: f64,
    /// The part of the cost that the model cannot see in the tree.
    pub hidden: f64,
}

pub(super) struct Search<'a> {
    pub model: &'a Model<'a>,
    /// Whether to try tiles along a band, which make no sense inside a tile.
    pub bands: bool,
    /// Whether to try the blocked register tile.
    pub packs: bool,
    /// Whether any legal order beats that of the source.
    pub restless: bool,
    known: HashMap<(Vec<StmtId>, Depths, bool), Plan>,
    effort: usize,
}

impl Plan {
    /// Whether misses take a good part of its time.
    pub fn is_memory_bound(&self, model: &Model, placed: Depths) -> bool {
        model.cost_in_cache(&self.tree, placed) + self.hidden < 0.8 * self.cost
    }

    /// Takes the place of `self` if it is cheaper.
    pub fn improve(&mut self, other: Plan) {
        if other.cost < self.cost * 0.999 {
            *self = other;
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(model: &'a Model<'a>) -> Search<'a> {
        Search {
            model,
            bands: true,
            packs: true,
            restless: false,
            known: HashMap::new(),
            effort: 0,
        }
    }

    pub fn plan(&mut self, tree: Tree, placed: Depths, hidden: f64) -> Plan {
        self.effort += tree.stmts().len();
        let penalty = super::directed::forbidden::penalty(self.model.scop, &tree);
        let is_shunned = self.restless && tree == self.as_written(&tree.stmts(), placed);
        let weight = if is_shunned { SHUNNED } else { 1.0 };
        Plan { cost: weight * self.model.cost(&tree, placed) + hidden + penalty, tree, hidden }
    }

    /// The loops around all of `group` that are not placed.
    pub fn free(&self, group: &[StmtId], placed: Depths) -> Depths {
        outer(self.model.scop.common_depth(group)) & !placed
    }

    pub fn loop_at(&self, group: &[StmtId], depth: usize) -> LoopId {
        self.model.scop.stmts[group[0]].loops[depth]
    }

    /// The statements in their own order, without the `placed` loops.
    pub fn as_written(&self, group: &[StmtId], placed: Depths) -> Tree {
        Tree::as_written(self.model.scop, group, &|depth| placed >> depth & 1 == 0)
    }

    /// Whether the two statements run in just the same iterations.
    pub fn share_instances(&self, one: StmtId, other: StmtId) -> bool {
        let [one, other] = [one, other].map(|stmt| &self.model.scop.stmts[stmt]);
        let are_equal = || one.domain.reset_tuple_id()?.is_equal(&other.domain.reset_tuple_id()?);
        one.loops == other.loops && are_equal().unwrap_or(false)
    }

    /// The best plan for `group`, which is in textual order.
    pub fn best(&mut self, group: &[StmtId], placed: Depths) -> Result<Plan> {
        self.remembered(group, placed, true, |search| {
            let mut best = search.together(group, placed)?;
            let mut split = Plan { cost: f64::INFINITY, ..best.clone() };
            search.try_splits(group, placed, &mut split)?;
            if search.bands && search.free(group, placed) == 0 {
                best.improve(split);
                search.try_fusion(placed, &mut best)?;
            } else {
                // In tiles, the parts find each other's data in cache again.
                if search.bands && split.cost < TILED_SPLIT * best.cost {
                    search.try_bands(group, placed, &mut split)?;
                }
                best.improve(split);
            }
            Ok(best)
        })
    }

    /// The best plan that does not start by splitting the group.
    pub fn together(&mut self, group: &[StmtId], placed: Depths) -> Result<Plan> {
        self.remembered(group, placed, false, |search| {
            let mut best = search.plan(search.as_written(group, placed), placed, 0.0);
            let (free, carried) =
                (search.free(group, placed), search.model.graph.carried(group, placed));
            let movable =
                if free.count_ones() > MAX_FREE_LOOPS { 1 << free.trailing_zeros() } else { free };
            for depth in each(movable & !carried.backwards) {
                let inner = search.best(group, placed | 1 << depth)?;
                let tree = inner.tree.in_loop(
                    search.model.scop,
                    search.loop_at(group, depth),
                    LoopKind::Plain,
                );
                best.improve(search.plan(tree, placed, inner.hidden));
            }
            search.try_register_tiles(group, placed, &mut best);
            search.try_sweeps(group, placed, &mut best);
            if search.packs
                && let Some(kernel) = search.kernel(group, placed)
            {
                best.improve(kernel);
            }
            if search.bands && movable == free {
                search.try_bands(group, placed, &mut best)?;
            }
            Ok(best)
        })
    }

    fn remembered(
        &mut self,
        group: &[StmtId],
        placed: Depths,
        may_split: bool,
        find: impl FnOnce(&mut Self) -> Result<Plan>,
    ) -> Result<Plan> {
        let key = (group.to_vec(), placed, may_split);
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let plan = if self.effort < MAX_EFFORT {
            find(self)?
        } else {
            self.plan(self.as_written(group, placed), placed, 0.0)
        };
        self.known.insert(key, plan.clone());
        Ok(plan)
    }

    /// Lanes along one parallel loop and rows along another, with the other loops inside as written.
    fn try_register_tiles(&mut self, group: &[StmtId], placed: Depths, best: &mut Plan) {
        let (model, scop) = (self.model, self.model.scop);
        let (free, carried) = (self.free(group, placed), model.graph.carried(group, placed));
        let parallel = free & !carried.any;
        let nodes: usize = group.iter().map(|&stmt| model.facts[stmt].nodes.len() + 1).sum();
        // Each lane and row needs its own copy of a privatized array.
        let is_local = |array| {
            !scop.is_scalar(array) && scop.users(array).iter().all(|user| group.contains(user))
        };
        let in_rows = if parallel == 0 { 0.0 } else { self.expansion(group, placed, is_local) };
        // Without rows, those lie side by side for one strip, and all other loops around reuse them.
        let in_strip =
            if parallel == 0 { 0.0 } else { self.expansion(group, placed | free, is_local) };
        let mut consider = |search: &mut Self,
                            rows: Option<(usize, LoopKind)>,
                            lanes: Option<(usize, LoopKind)>| {
            let levels: Vec<(usize, LoopKind)> = lanes.into_iter().chain(rows).collect();
            let copies = |(_, kind): &(usize, LoopKind)| {
                if let LoopKind::Lanes { vectors, .. } = kind {
                    f64::from(*vectors)
                } else {
                    kind.width()
                }
            };
            let copies: f64 = levels.iter().map(copies).product();
            if copies == 1.0 || copies * nodes as f64 <= MAX_TILE_NODES {
                let inner = search.as_written(
                    group,
                    levels.iter().fold(placed, |all, (depth, _)| all | 1 << depth),
                );
                let tree = levels.iter().fold(inner, |tree, &(depth, kind)| {
                    tree.in_loop(scop, search.loop_at(group, depth), kind)
                });
                let hidden = match (rows, lanes) {
                    (None, Some((_, kind))) => in_strip * kind.width(),
                    _ => in_rows,
                };
                best.improve(search.plan(tree, placed, hidden));
            }
        };
        let is_straight = |more: Depths| {
            group.iter().all(|&stmt| outer(scop.stmts[stmt].loops.len()) & !(placed | more) == 0)
        };
        for along in each(free) {
            let lanes = model.lanes(group, along);
            let in_lanes =
                |vectors: u32| lanes.map(|lanes| (along, LoopKind::Lanes { lanes, vectors }));
            // A parallel loop that is left over might as well go outside.
            if parallel == 1 << along {
                // Around an inner loop, enough accumulators to hide the latency of each.
                let most = if is_straight(1 << along) { 4 } else { 8 };
                for vectors in [1, 2, 3, 4, 8]
                    .into_iter()
                    .filter(|&vectors| lanes.is_some() && vectors <= most)
                {
                    consider(self, None, in_lanes(vectors));
                }
                for rows in [4, 8].into_iter().filter(|_| !is_straight(1 << along)) {
                    consider(self, Some((along, LoopKind::Jam(rows))), None);
                }
            }
            for across in each(free & !(1 << along)).filter(|_| lanes.is_some()) {
                let both = 1 << along | 1 << across;
                if is_straight(both) {
                    // Lanes across rows, to be transposed.
                    for vectors in [1, 2].into_iter().filter(|_| parallel == both) {
                        consider(self, None, in_lanes(vectors));
                    }
                    let is_stencil = group
                        .iter()
                        .flat_map(|&stmt| &model.facts[stmt].references)
                        .any(|it| it.shifted >> across & 1 == 1);
                    let is_parallel_inside =
                        model.graph.carried(group, placed | 1 << across).any >> along & 1 == 0;
                    for (rows, vectors) in [(2, 2), (4, 1), (4, 2), (8, 1), (4, 4), (8, 2), (8, 4)]
                        .into_iter()
                        .filter(|_| is_parallel_inside && carried.backwards & both == 0)
                        .filter(|(rows, vectors)| {
                            rows * vectors <= MAX_STENCIL_COPIES || !is_stencil
                        })
                    {
                        consider(self, Some((across, LoopKind::Unroll(rows))), in_lanes(vectors));
                    }
                } else if parallel == both {
                    for &(rows, vectors) in super::kernel::shapes(model.target) {
                        consider(self, Some((across, LoopKind::Jam(rows))), in_lanes(vectors));
                    }
                }
            }
        }
    }
}
