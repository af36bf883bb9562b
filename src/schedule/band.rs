//! Cuts a group into boxes along a band: members along which no dependence goes backwards.

use super::cost::Model;
use super::directions::{Depths, each, outer, same_iteration};
use super::search::{Plan, Search};
use crate::expr::{Cond, Expr, Var};
use crate::isl::{NodeKind, Result, ScheduleConstraints, Set, UnionMap, UnionSet};
use crate::scop::{LoopKind, Member, StmtId, TileSize, Tree};

/// isl's scheduler may use this many operations on one group.
const SCHEDULER_BUDGET: u64 = 250_000;
/// Its linear programs grow with the square of the statements, and their steps get slower too.
const MAX_SCHEDULED: usize = 8;

impl Search<'_> {
    pub(super) fn try_bands(
        &mut self,
        group: &[StmtId],
        placed: Depths,
        best: &mut Plan,
    ) -> Result<()> {
        let model = self.model;
        let depth = |stmt: &StmtId| model.scop.stmts[*stmt].loops.len();
        let deepest = group.iter().map(depth).max().unwrap_or(0);
        let loops = outer(deepest) & !placed;
        // Tiles inside a permuted nest would only repeat what is tried around it.
        if loops.count_ones() < 2 || placed & (placed + 1) != 0 || best.tree.has_pack() {
            return Ok(());
        }
        let heavy: Vec<StmtId> =
            group.iter().copied().filter(|stmt| depth(stmt) == deepest).collect();
        let is_one_cycle = self.components(group, placed).len() == 1;
        let accumulates = |stmt: &StmtId| {
            model.facts[*stmt].references.last().is_some_and(|target| loops & !target.varies != 0)
        };
        let is_fed = model.graph.open(group, placed).any(|edge| !edge.dependence.accumulates);
        let has_blocks = is_one_cycle && is_fed && heavy.iter().all(accumulates);
        let is_memory_bound = best.is_memory_bound(model, placed);
        let own = self.free(group, placed) & !model.graph.carried(group, placed).backwards;
        if !has_blocks && !is_memory_bound {
            return Ok(());
        }
        let own_members: Vec<Member> = each(own)
            .map(|depth| Member::of_loop(model.scop, self.loop_at(group, depth), group))
            .collect();
        let has_reuse = |stmt: &StmtId| {
            model.facts[*stmt].references.iter().any(|reference| loops & reference.reused != 0)
        };
        let mut members = own_members.clone();
        if own != loops
            && is_one_cycle
            && heavy.iter().any(has_reuse)
            && group.len() <= MAX_SCHEDULED
        {
            match model
                .scop
                .ctx()
                .with_budget(SCHEDULER_BUDGET, || scheduled_band(model, group, placed))
            {
                Ok(found) if found.len() > members.len() => members = found,
                // With its coefficients bounded, isl may find no schedule at all, and calls that an error.
                Ok(_) | Err(_) => {}
            }
        }
        if is_memory_bound && (placed != 0 || !model.has_private_array(group)) {
            self.try_tiles(best.clone(), &members, placed, best);
        }
        let is_plain = |stmt: &StmtId| {
            members.iter().all(|member| {
                member.exprs[stmt].vars().iter().filter(|var| var.is_counter()).count() == 1
            })
        };
        if has_blocks
            && members.len() == loops.count_ones() as usize
            && members.len() > 2
            && heavy.iter().all(is_plain)
        {
            best.improve(self.bisection(group, &heavy, placed, &members)?);
        } else if has_blocks && own != 0 && own != loops {
            self.try_peeling(group, &heavy, placed, &own_members, best)?;
        }
        Ok(())
    }

    /// The rows of a strip, if `tree` sweeps the innermost loop that `member` involves.
    fn swept_rows(&self, tree: &Tree, member: &Member) -> Option<i64> {
        let innermost = |stmt: &StmtId| {
            member.exprs[stmt].vars().into_iter().rfind(|var| var.is_counter()).map(Expr::from)
        };
        match tree {
            Tree::Loop(rows, kind @ LoopKind::Sweep { .. }, _) => rows
                .exprs
                .iter()
                .all(|(stmt, row)| innermost(stmt).as_ref() == Some(row))
                .then(|| kind.width() as i64),
            other => other.children().into_iter().find_map(|child| self.swept_rows(child, member)),
        }
    }

    fn try_tiles(&mut self, untiled: Plan, members: &[Member], placed: Depths, best: &mut Plan) {
        for sizes in tile_sizes(members.len()) {
            let cuts =
                members.iter().zip(sizes).rev().filter_map(|(member, size)| Some((member, size?)));
            let tile = |tree, (member, size): (&Member, i64)| {
                let (size, multiple) = match self.swept_rows(&untiled.tree, member) {
                    // The rows that a sweep leaves over run as scalars.
                    Some(rows) => ((size / rows).max(1) * rows, rows),
                    None => (size, size.min(32)),
                };
                Tree::Tile(member.clone(), TileSize::fixed(size, multiple), Box::new(tree))
            };
            let tiled =
                self.plan(cuts.fold(without_tiles(&untiled.tree), tile), placed, untiled.hidden);
            // Tiles cost loop overhead and short vectors that the model does not see in full.
            if tiled.cost < 0.9 * untiled.cost {
                best.improve(tiled);
            }
        }
    }
}

/// `tree` without the tiles that smaller ones around it would make pointless.
fn without_tiles(tree: &Tree) -> Tree {
    match tree {
        Tree::Tile(.., body) if !body.any(&|node| matches!(node, Tree::Peel { .. })) => {
            without_tiles(body)
        }
        Tree::Loop(member, kind, body) => {
            Tree::Loop(member.clone(), *kind, Box::new(without_tiles(body)))
        }
        Tree::Sequence(parts) => Tree::Sequence(parts.iter().map(without_tiles).collect()),
        other => other.clone(),
    }
}

/// Sizes to try for a band of this many members, outermost first. `None` leaves a member whole.
fn tile_sizes(members: usize) -> Vec<Vec<Option<i64>>> {
    let mut all = Vec::new();
    for (outer, middle) in [(16, 16), (32, 32), (64, 64), (16, 32), (8, 16), (8, 8), (256, 256)] {
        for inner in [None, Some(middle), Some(256), Some(1024)].into_iter().filter(|_| members > 1)
        {
            let size = |position: usize| {
                if position == 0 {
                    Some(outer)
                } else if position + 1 < members {
                    Some(middle)
                } else {
                    inner
                }
            };
            all.push((0..members).map(size).collect());
        }
    }
    for (position, size) in
        (0..members).flat_map(|position| [8, 16, 32, 64, 256, 1024].map(|size| (position, size)))
    {
        all.push((0..members).map(|other| (other == position).then_some(size)).collect());
    }
    all
}

/// `cond` without the constraints that mention a size. They hardly ever help a band to exist, and
/// they make the scheduler's linear programs far larger, with numbers past a machine word.
fn without_sizes(cond: &Cond) -> Cond {
    match cond {
        Cond::All(parts) => Cond::all(parts.iter().map(without_sizes)),
        Cond::Any(parts) => Cond::any(parts.iter().map(without_sizes)),
        leaf if leaf.involves(|var| !var.is_counter()) || leaf.exprs()[0].height() > 16 => {
            Cond::TRUE
        }
        leaf => leaf.clone(),
    }
}

/// The outermost band that isl's scheduler finds for the loops that are not placed.
fn scheduled_band(model: &Model, group: &[StmtId], placed: Depths) -> Result<Vec<Member>> {
    let (scop, ctx) = (model.scop, model.scop.ctx());
    let (mut domain, mut validity) = (UnionSet::empty_ctx(ctx)?, UnionMap::empty_ctx(ctx)?);
    for &stmt in group {
        let everywhere =
            Set::universe(&scop.stmts[stmt].domain.project_out_all_params()?.space()?)?;
        domain = domain.union(&UnionSet::from_set(&everywhere)?)?;
    }
    for edge in model.graph.open(group, placed) {
        let (source, sink) = (edge.dependence.source, edge.dependence.sink);
        let same = same_iteration(scop, source, placed);
        let pairs = edge.dependence.relation.intersect(&scop.pairs(source, sink, &same)?)?;
        let shape = without_sizes(&Cond::from_set(&pairs.wrap()?.flatten()?.remove_divs()?)?);
        validity = validity.add_map(&scop.pairs(source, sink, &shape)?.coalesce()?)?;
    }
    ctx.set_schedule_max_coefficient(4)?;
    ctx.set_schedule_max_constant_term(16)?;
    ctx.set_schedule_whole_component(1)?;
    ctx.set_schedule_treat_coalescing(0)?;
    let constraints = ScheduleConstraints::on_domain(&domain)?.set_validity(&validity)?;
    let band = constraints.compute_schedule()?.root()?.child(0)?;
    if band.kind()? != NodeKind::Band || !band.band_permutable()? {
        return Ok(Vec::new());
    }
    let mut members = Vec::new();
    for function in band.band_partial_schedule()?.list()? {
        let mut member = Member {
            source: None,
            exprs: group.iter().map(|&stmt| (stmt, Expr::from(0))).collect(),
        };
        for part in function.pw_affs()? {
            let name = part.domain_space()?.tuple_name(crate::isl::Dim::Set)?;
            member.exprs.extend(
                group
                    .iter()
                    .find(|stmt| stmt.to_string() == name)
                    .map(|&stmt| Expr::from_pw_aff(&part).map(|expr| (stmt, expr)))
                    .transpose()?,
            );
        }
        let loops = &scop.stmts[group[0]].loops[..scop.common_depth(group)];
        let source = loops
            .iter()
            .map(|&id| Member::of_loop(scop, id, group))
            .find(|own| own.exprs == member.exprs);
        if member.exprs.values().any(|expr| {
            expr.involves(|var| matches!(var, Var::Counter(depth) if placed >> depth & 1 == 0))
        }) {
            members.push(source.unwrap_or(member));
        }
    }
    Ok(members)
}
