//! Run-time estimates of how much work there is.

use super::lower::Scope;
use crate::expr::{Bounds, Cond, Expr, Var, map_of, set_space};
use crate::isl::{Dim, Result, Set};
use crate::scop::{LoopKind, Member, Pack, Scop, StmtId, Tree};

/// Instances that make up for the checks and the call.
const PLAIN_WORK: i64 = 2_000;
/// Instances that make up for allocating and packing too.
const PACKED_WORK: i64 = 8_000;
/// How often a packed operand must be used.
const PACKED_REUSE: i64 = 4;
/// Instances that make up for waking the threads and waiting for them.
const THREADED_WORK: i64 = 250_000;
/// Instances that make up for a barrier among threads that are running already.
const TEAM_WORK: i64 = 120_000;
/// Instances of a whole region below which the runtime is left asleep. Its start takes a millisecond
/// or two, which a second thread must win back.
const RUNTIME_WORK: i64 = 4_000_000;
/// How many instances in a register tile count as one.
const JAMMED_SPEED: i64 = 4;

/// The least value of some expressions on their domains, and a positive bound on how many lie
/// between that and the greatest.
pub(super) fn span<'a>(
    values: impl Iterator<Item = (&'a Set, &'a Expr)>,
    context: &Set,
) -> Result<(Expr, Expr)> {
    let mut all = Set::empty(&set_space(context.ctx(), 1)?)?;
    for (domain, expr) in values {
        all = all.union(&domain.apply(&map_of(std::slice::from_ref(expr), &domain.space()?)?)?)?;
    }
    let bounds = Bounds::of_hull(&all, context)?;
    Ok(bounds.map_or((0.into(), 1.into()), |bounds| {
        (bounds.low.clone(), Expr::max_of([bounds.extent(), 1.into()]))
    }))
}

/// The sides of a box around the instances of `stmt`.
fn extents(stmt: StmtId, scope: &Scope) -> Result<Vec<Expr>> {
    let domain = &scope.parts[&stmt].domain;
    let dims = domain.dim(Dim::Set)?;
    let extent = |depth: usize| {
        let values = domain
            .remove_divs()?
            .remove_dims(Dim::Set, depth + 1, dims - depth - 1)?
            .remove_dims(Dim::Set, 0, depth)?;
        Ok(Bounds::of_hull(&values, &scope.context)?.map_or(0.into(), |bounds| bounds.extent()))
    };
    (0..dims).map(extent).collect()
}

/// The deepest statements, one for each innermost loop, with their boxes.
fn heaviest(scop: &Scop, scope: &Scope) -> Result<Vec<(StmtId, Vec<Expr>)>> {
    let loops = |stmt: &StmtId| &scop.stmts[*stmt].loops;
    let depth = scope.parts.keys().map(|stmt| loops(stmt).len()).max();
    let mut deepest: Vec<StmtId> =
        scope.parts.keys().copied().filter(|stmt| Some(loops(stmt).len()) == depth).collect();
    deepest.sort_by_key(|stmt| loops(stmt));
    deepest.dedup_by_key(|stmt| loops(stmt));
    deepest.into_iter().map(|stmt| Ok((stmt, extents(stmt, scope)?))).collect()
}

/// A product that is not multiplied out, since its factors may be sums.
pub(super) fn volume<'a>(extents: impl IntoIterator<Item = &'a Expr>) -> Expr {
    extents.into_iter().map(Expr::grouped).product()
}

pub(super) fn of_region(scop: &Scop, scope: &Scope) -> Result<Cond> {
    let mut enough = Vec::new();
    for (stmt, extents) in heaviest(scop, scope)? {
        // Gains from caches depend on the data, not on how often the nest goes over them.
        let widest = scop
            .places(stmt)
            .into_iter()
            .map(|(place, _)| place.counters())
            .max_by_key(|counters| counters.len())
            .unwrap_or_default();
        let least = widest
            .iter()
            .map(|&depth| scop.loops[scop.stmts[stmt].loops[depth]].break_even)
            .fold(1, i64::saturating_mul);
        let has_data = Cond::any([
            Cond::from(least <= 16),
            Cond::le(least, volume(widest.iter().map(|&depth| &extents[depth]))),
        ]);
        let has_data = Cond::all([has_data, super::width::is_wide_enough(scop, stmt, &extents)?]);
        let Some(pack) = first_pack(&scop.schedule, stmt) else {
            enough.push(Cond::all([Cond::le(PLAIN_WORK, volume(&extents)), has_data]));
            continue;
        };
        let varying = scop.nodes.counters(pack.operand);
        let reuse = volume(
            extents
                .iter()
                .enumerate()
                .filter(|(depth, _)| !varying.contains(depth))
                .map(|(_, extent)| extent),
        );
        enough.push(Cond::all([
            Cond::le(PACKED_WORK, volume(&extents)),
            Cond::le(PACKED_REUSE, reuse),
            has_data,
        ]));
    }
    Ok(Cond::any(enough))
}

pub(super) fn of_threads(scop: &Scop, scope: &Scope) -> Result<Cond> {
    has_work(scop, scope, if scope.in_team { TEAM_WORK } else { THREADED_WORK })
}

/// Whether a region is worth asking the runtime about threads, which may have to start it.
pub(super) fn of_runtime(scop: &Scop, scope: &Scope) -> Result<Cond> {
    has_work(scop, scope, RUNTIME_WORK)
}

fn has_work(scop: &Scop, scope: &Scope, least: i64) -> Result<Cond> {
    let is_jammed = |stmt: StmtId| {
        scop.schedule
            .any(&|node| matches!(node, Tree::Loop(_, LoopKind::Jam(_), _)) && node.holds(stmt))
    };
    let work = |(stmt, extents): &(StmtId, Vec<Expr>)| {
        volume(extents).div(if is_jammed(*stmt) { JAMMED_SPEED } else { 1 })
    };
    Ok(Cond::le(least, heaviest(scop, scope)?.iter().map(work).sum::<Expr>()))
}

fn first_pack(tree: &Tree, stmt: StmtId) -> Option<&Pack> {
    tree.path_to(stmt).find_map(|node| match node {
        Tree::Pack(pack, _) if pack.stmt == stmt => Some(pack),
        _ => None,
    })
}

/// Whether no bound ties `member` to another counter, so that all its values have equal work.
pub(super) fn is_even(scop: &Scop, member: &Member) -> Result<bool> {
    for (stmt, expr) in &member.exprs {
        let own = expr.vars();
        let ties = |bound: &&Expr| {
            bound.involves(|var| own.contains(&var))
                && bound.involves(|var: Var| var.is_counter() && !own.contains(&var))
        };
        if Cond::from_set(&scop.stmts[*stmt].domain)?.exprs().iter().any(ties) {
            return Ok(false);
        }
    }
    Ok(true)
}
