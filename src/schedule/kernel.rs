//! The blocked register tile, for any statements that accumulate along some loops and are parallel
//! along two others.
//!
//! Its lanes go along one parallel loop and its rows along another. The parts of its body that all
//! rows share are packed, a block at a time that fits the second-level cache; those that all lanes
//! share stay in the first. Each accumulator still sees its updates in their own order.

use super::directions::{Depths, each, outer};
use super::search::{Plan, Search};
use crate::Target;
use crate::ir::{Op, UnaryOp};
use crate::scop::{LoopId, LoopKind, Member, Node, NodeId, Pack, StmtId, TileSize, Tree};

/// The rows that use one packed block. More would outgrow the last cache and the TLB.
const PANEL_ROWS: i64 = 1200;

/// The rows and vectors of the register tiles worth trying.
pub(super) fn shapes(target: &Target) -> &'static [(u32, u32)] {
    if target.vector_registers >= 32 {
        &[(8, 3), (6, 4), (8, 2), (4, 4), (6, 2), (8, 1), (2, 2)]
    } else {
        &[(6, 2), (4, 3), (4, 2), (3, 2), (8, 1), (4, 1), (2, 2)]
    }
}

/// The role of each loop that is not placed.
struct Roles<'a> {
    group: &'a [StmtId],
    reduction: Depths,
    parallel: Depths,
    along: usize,
    across: usize,
}

impl Search<'_> {
    /// The best such tree.
    pub(super) fn kernel(&mut self, group: &[StmtId], placed: Depths) -> Option<Plan> {
        let (model, stmt) = (self.model, group[0]);
        let target = model.facts[stmt].references.last()?;
        let free = outer(model.scop.stmts[stmt].loops.len()) & !placed;
        let (reduction, parallel) = (free & !target.varies, free & target.varies);
        let is_tangled = model.graph.open(group, placed).any(|edge| !edge.dependence.accumulates);
        let is_alike = |&other: &StmtId| {
            model.facts[other].references.last().is_some_and(|own| own.varies == target.varies)
                && self.share_instances(stmt, other)
        };
        if reduction == 0
            || is_tangled
            || model.graph.carried(group, placed).any & parallel != 0
            || !model.target.hosted
            || group.iter().any(|&stmt| model.scop.sets_errno(stmt))
            || !group[1..].iter().all(is_alike)
        {
            return None;
        }
        let mut best: Option<Plan> = None;
        for (along, across) in each(parallel)
            .flat_map(|along| each(parallel & !(1 << along)).map(move |across| (along, across)))
        {
            let roles = Roles { group, reduction, parallel, along, across };
            let (Some(lanes), columns) =
                (model.lanes(group, along), self.operands(&roles, along, across))
            else {
                continue;
            };
            for &(rows, vectors) in shapes(model.target).iter().filter(|_| !columns.is_empty()) {
                let plan = self.plan(
                    self.blocked(&roles, &columns, rows, LoopKind::Lanes { lanes, vectors }),
                    placed,
                    0.0,
                );
                // Accumulators that lie apart also miss more than the model sees.
                let apart =
                    if target.contiguous >> along & 1 == 1 { 0.0 } else { 0.05 * plan.cost };
                let plan = Plan { cost: plan.cost + apart, hidden: apart, ..plan };
                best.get_or_insert_with(|| plan.clone()).improve(plan);
            }
        }
        best
    }

    /// The largest parts of the body that read memory and change along the loop at depth `with` and
    /// along the reduction, but not along `without`. Larger ones come first.
    fn operands(&self, roles: &Roles, with: usize, without: usize) -> Vec<NodeId> {
        let (model, nodes) = (self.model, &self.model.scop.nodes);
        let assignments =
            roles.group.iter().filter_map(|&stmt| model.scop.stmts[stmt].assignment());
        let mut pending: Vec<NodeId> =
            assignments.flat_map(|assignment| assignment.roots()).collect();
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let varies = model.varies[&id];
            if varies >> with & 1 == 0 || varies & roles.reduction == 0 || seen.contains(&id) {
                continue;
            }
            seen.push(id);
            // A negation folds into the multiply-add that uses it.
            let is_free = matches!(nodes[id], Node::Apply { op: Op::Unary(UnaryOp::FNeg), .. });
            if varies >> without & 1 == 0 && !is_free && !nodes.reads(&[id]).is_empty() {
                found.push(id);
            } else {
                pending.extend(nodes[id].operands());
            }
        }
        found.sort_by(|a, b| b.cmp(a));
        found
    }

    fn blocked(
        &self,
        roles: &Roles,
        column_operands: &[NodeId],
        rows: u32,
        lanes: LoopKind,
    ) -> Tree {
        let (model, scop, stmt) = (self.model, self.model.scop, roles.group[0]);
        let id = |depth: usize| scop.stmts[stmt].loops[depth];
        let others = roles.parallel & !(1 << roles.along | 1 << roles.across);
        let columns =
            others & column_operands.iter().fold(0, |all, operand| all | model.varies[operand]);
        let inside: Vec<usize> =
            each(columns).chain([roles.along]).chain(each(roles.reduction)).collect();
        let pack = |tree: Tree, &operand: &NodeId| {
            let loops = inside
                .iter()
                .filter(|&&depth| model.varies[&operand] >> depth & 1 == 1)
                .map(|&depth| id(depth))
                .collect();
            Tree::Pack(Pack { stmt, operand, loops }, Box::new(tree))
        };
        let plain = |tree: Tree, depth: usize| tree.in_loop(scop, id(depth), LoopKind::Plain);

        let mut tree = each(roles.reduction)
            .rev()
            .fold(Tree::sequence(roles.group.iter().copied().map(Tree::Stmt)), plain)
            .in_loop(scop, id(roles.along), lanes);
        tree = each(columns).rev().fold(tree, plain);
        let innermost = each(roles.reduction).next_back().unwrap_or(0);
        let is_ready =
            |operand: &NodeId| {
                roles.group.iter().flat_map(|&stmt| &model.facts[stmt].references).any(|read| {
                    read.node == Some(*operand) && read.contiguous >> innermost & 1 == 1
                })
            };
        let row_operands = self.operands(roles, roles.across, roles.along);
        tree = row_operands.iter().rev().filter(|operand| !is_ready(operand)).fold(tree, pack);
        tree = tree.in_loop(scop, id(roles.across), LoopKind::Jam(rows));
        tree = each(others & !columns).rev().fold(tree, plain);
        tree = column_operands.iter().rev().fold(tree, pack);

        // Only the outermost loop of a reduction can be cut without reordering its updates.
        let bytes = |operands: &[NodeId]| {
            operands
                .iter()
                .map(|&operand| u64::from(scop.nodes[operand].ty().lane_bytes()))
                .sum::<u64>()
        };
        let depth_budget = (model.target.l1_bytes / 16 / bytes(column_operands)).max(1) as i64;
        let block_budget = (model.target.l2_bytes / 2 / bytes(column_operands)) as i64;
        let mut tiles: Vec<(LoopId, TileSize)> = Vec::new();
        let outermost = roles.reduction.trailing_zeros() as usize;
        for depth in each(roles.reduction).rev().chain([roles.along]).chain(each(columns).rev()) {
            let (budget, multiple) = match depth {
                _ if depth == outermost => (Some(depth_budget), 1),
                _ if roles.reduction >> depth & 1 == 1 => (None, 1),
                _ => (
                    Some(block_budget),
                    if depth == roles.along { lanes.width() as i64 } else { 1 },
                ),
            };
            tiles.push((
                id(depth),
                TileSize {
                    budget,
                    shared_with: tiles.iter().map(|tile| tile.0).collect(),
                    multiple,
                },
            ));
        }
        let across = id(roles.across);
        if !model.sizes.is_constant[across] || model.sizes.trips[across] > PANEL_ROWS as f64 {
            tiles.insert(0, (across, TileSize::fixed(PANEL_ROWS, rows.into())));
        }
        tiles.into_iter().rev().fold(tree, |tree, (id, size)| {
            Tree::Tile(Member::of_loop(scop, id, roles.group), size, Box::new(tree))
        })
    }
}
