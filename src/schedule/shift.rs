//! Fuses nests over rows and columns into one. Each trails those that feed it by some rows, so the
//! loop over columns stays parallel, and all arrays stream through it at once.
//!
//! The long, parallel loops over columns become one. Whatever else a row holds, such as its borders,
//! keeps loops of its own before or after that one.

use std::collections::BTreeMap;

use super::cost::Model;
use super::directions::outer;
use super::fuse::{lags, lead};
use super::recount::recount;
use super::unroll::constant_range;
use crate::dependence::{Dependences, check_schedule};
use crate::expr::{Cond, Expr};
use crate::isl::{Error, Result};
use crate::scop::{Scop, StmtId, Tree};

/// A loop with fewer iterations than this, at nominal sizes, is a border.
const LONG: f64 = 48.0;
/// As they come from the builder.
const MAX_STATEMENTS: usize = 32;
/// A longer body runs out of registers and of prefetchers.
const MAX_NODES: usize = 300;

/// Whether several nests are worth a search together. A product gains nothing from its neighbours.
pub(crate) fn may_fuse(scop: &Scop) -> bool {
    scop.schedule.stmts().len() <= MAX_STATEMENTS && !has_product(scop)
}

/// Whether some statement has three loops of unknown length, and reuses each operand along one.
fn has_product(scop: &Scop) -> bool {
    scop.schedule.stmts().into_iter().any(|stmt| {
        let loops = &scop.stmts[stmt].loops;
        let is_long = |&depth: &usize| {
            let range = constant_range(scop, loops[depth], &[stmt]).ok().flatten();
            range.is_none_or(|(low, high)| high as f64 - low as f64 >= LONG)
        };
        let long: Vec<usize> = (0..loops.len()).filter(is_long).collect();
        long.len() > 2
            && scop
                .places(stmt)
                .iter()
                .all(|(place, _)| !long.iter().all(|depth| place.counters().contains(depth)))
    })
}

/// `None` unless there are two such loops over columns, and lags that allow it.
pub(super) fn fused(model: &Model, dependences: &Dependences) -> Result<Option<Scop>> {
    let (scop, all) = (model.scop, model.scop.schedule.stmts());
    let loops = |stmt: StmtId| &scop.stmts[stmt].loops;
    let most = all.iter().map(|&stmt| model.facts[stmt].count).fold(0.0, f64::max);
    let heavy: Vec<StmtId> =
        all.iter().copied().filter(|&stmt| model.facts[stmt].count * 8.0 > most).collect();
    let row = scop.common_depth(&heavy);
    let is_core = |&stmt: &StmtId| {
        let own = loops(stmt);
        own.len() == row + 2 && own[row..].iter().all(|&id| model.sizes.trips[id] >= LONG) && {
            let beside: Vec<StmtId> =
                all.iter().copied().filter(|&other| loops(other).starts_with(own)).collect();
            let goes_along = |other: &StmtId| {
                model.facts[*other]
                    .references
                    .iter()
                    .all(|it| it.temporary || (it.varies & !it.close) >> (row + 1) & 1 == 0)
            };
            beside.iter().all(|other| loops(*other) == own && goes_along(other))
                && model.graph.carried(&beside, outer(row + 1)).any >> (row + 1) & 1 == 0
        }
    };
    let core: Vec<StmtId> = all
        .iter()
        .copied()
        .filter(|stmt| loops(*stmt).starts_with(&loops(heavy[0])[..row]) && is_core(stmt))
        .collect();
    let (Some(&first), Some(&last)) = (core.first(), core.last()) else { return Ok(None) };
    let nodes: usize = core.iter().map(|&stmt| model.facts[stmt].nodes.len()).sum();
    if loops(first)[row] == loops(last)[row] || nodes > MAX_NODES {
        return Ok(None);
    }
    // The nests from the first to the last that has such a loop, and the borders next to them.
    let is_sibling =
        |stmt: &StmtId| loops(*stmt).len() > row && loops(*stmt)[..row] == loops(first)[..row];
    let goes_with_rows =
        |stmt: &StmtId| is_sibling(stmt) && model.sizes.trips[loops(*stmt)[row]] < LONG;
    let nest = |of: StmtId| move |stmt: &StmtId| loops(*stmt).starts_with(&loops(of)[..=row]);
    let (mut start, mut end) = (
        all.iter().position(nest(first)).unwrap_or(0),
        all.iter().rposition(nest(last)).unwrap_or(0) + 1,
    );
    start -= all[..start].iter().rev().take_while(|stmt| goes_with_rows(stmt)).count();
    end += all[end..].iter().take_while(|stmt| goes_with_rows(stmt)).count();
    let (group, loose): (Vec<StmtId>, Vec<StmtId>) =
        all[start..end].iter().partition(|stmt| is_sibling(stmt));
    let is_tied = |stmt: &StmtId| {
        model
            .graph
            .open(&all[start..end], outer(row))
            .any(|edge| edge.dependence.sink == *stmt && group.contains(&edge.dependence.source))
    };
    if loose.iter().any(is_tied)
        || group
            .iter()
            .any(|&stmt| scop.sets_errno(stmt) || scop.stmts[stmt].assignment().is_none())
    {
        return Ok(None);
    }

    let is_early = |stmt: &StmtId| {
        core.iter().any(|&other| {
            nest(other)(stmt)
                && all.iter().position(|it| it == stmt) < all.iter().position(|it| *it == other)
        })
    };
    let (early, late): (Vec<StmtId>, Vec<StmtId>) =
        group.iter().filter(|stmt| !core.contains(stmt)).partition(|stmt| is_early(stmt));
    let order = [early, core.clone(), late].concat();
    let Some(lags) = row_lags(model, &order, &core, row)? else { return Ok(None) };

    let mut fused = scop.clone();
    for nest in group.chunk_by(|a, b| loops(*a)[row] == loops(*b)[row]) {
        let shifted = |by: i64| [Expr::counter(row) + by];
        recount(&mut fused, nest, row, &shifted(lags[&nest[0]]), &shifted(-lags[&nest[0]]))?;
    }
    for &stmt in &group {
        let shared = if core.contains(&stmt) { row + 2 } else { row + 1 };
        fused.stmts[stmt].loops[..shared].copy_from_slice(&loops(first)[..shared]);
    }
    fused.schedule =
        Tree::as_written(&fused, &[&all[..start], &loose, &order, &all[end..]].concat(), &|_| true);
    let in_source_counters = fused.schedule.recounted(&|member, stmt| {
        &member.exprs[&stmt]
            + if member.source == Some(loops(first)[row]) { lags[&stmt] } else { 0 }
    });
    match check_schedule(scop, dependences, &in_source_counters)? {
        Some(violation) => Err(Error::Failed(format!("fusion would reverse {}", violation.pairs))),
        None => Ok(Some(fused)),
    }
}

/// How many rows each statement must trail, if each row runs them in this `order`.
fn row_lags(
    model: &Model,
    order: &[StmtId],
    core: &[StmtId],
    row: usize,
) -> Result<Option<BTreeMap<StmtId, i64>>> {
    let (scop, placed) = (model.scop, outer(row));
    let position = |stmt: StmtId| order.iter().position(|&other| other == stmt);
    let mut leads = Vec::new();
    for (&one, &other) in order.iter().flat_map(|one| order.iter().map(move |other| (one, other))) {
        leads.extend(
            (scop.stmts[one].loops[row] == scop.stmts[other].loops[row]).then_some((one, other, 0)),
        );
    }
    for dependence in model.graph.open(order, placed).map(|edge| &edge.dependence) {
        let (source, sink) = (dependence.source, dependence.sink);
        let gap = |depth: usize| Expr::counter(depth) - scop.after(source, &Expr::counter(depth));
        let shared = scop.common_depth(&[source, sink]);
        // The pairs that would be in the wrong order within one row.
        let reversed = match () {
            _ if shared > row + 1 || source == sink => continue,
            _ if position(sink) < position(source) => Cond::TRUE,
            _ if core.contains(&source) && core.contains(&sink) => !Cond::zero(gap(row + 1)),
            _ => false.into(),
        };
        for (extra, cond) in
            [(0, Cond::TRUE), (1, reversed)].into_iter().filter(|(_, cond)| !cond.is_false())
        {
            let Some(lead) = lead(scop, dependence, placed, gap(row) + extra, cond)? else {
                return Ok(None);
            };
            leads.push((source, sink, lead));
        }
    }
    Ok(lags(order, &leads))
}
