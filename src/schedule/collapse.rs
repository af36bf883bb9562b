//! Joins a loop over pixels and the short loop over their channels into one that fills vectors.

use std::collections::BTreeSet;

use super::unroll::constant_range;
use crate::expr::{Cond, Expr, Var, map_of};
use crate::isl::{Dim, Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Body, LoopId, LoopKind, Node, Place, Scop, StmtId, Tree};

/// A longer loop fills vectors well enough by itself.
const MAX_CHANNELS: i64 = 15;

/// The `collapse` pass. It goes after `split-borders`, which takes clamps out of the subscripts.
pub struct Collapse;

impl ScopPass for Collapse {
    fn name(&self) -> &str {
        "collapse"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let before = scop.schedule.clone();
        scop.schedule = visit(scop, &before, context)?;
        Ok(Preserved::unless(scop.schedule != before))
    }
}

fn visit(scop: &mut Scop, tree: &Tree, context: &mut PassContext) -> Result<Tree> {
    let (outer, body) = match tree {
        Tree::Sequence(parts) => {
            return Ok(Tree::sequence(
                parts.iter().map(|part| visit(scop, part, context)).collect::<Result<Vec<_>>>()?,
            ));
        }
        Tree::Loop(member, LoopKind::Plain, body) if member.source.is_some() => {
            (member.source, visit(scop, body, context)?)
        }
        _ => return Ok(tree.clone()),
    };
    let outer = outer.expect("it is a loop of the source");
    if let Tree::Loop(member, LoopKind::Plain, _) = &body
        && let Some(inner) = member.source
        && !body.any(&|node| {
            !matches!(node, Tree::Stmt(_) | Tree::Sequence(_))
                && !matches!(node, Tree::Loop(it, LoopKind::Plain, _) if it.source.is_some())
        })
        && let Some(pair) = Pair::new(scop, inner, &body.stmts())?
        && pair.collapse(scop, &body.stmts())?
    {
        let names = [outer, inner].map(|id| scop.loops[id].name.clone());
        context.report(format!("collapsed `{}` and `{}`", names[0], names[1]));
        scop.loops[outer].name = format!("{} * {} + {}", pair.channels, names[0], names[1]);
        return Ok(Tree::as_written(scop, &body.stmts(), &|depth| depth >= pair.depth));
    }
    Ok(body.in_loop(scop, outer, LoopKind::Plain))
}

/// Whether loop `id` around `stmts` is likely to be collapsed, at least away from the borders.
pub(super) fn is_channel_loop(scop: &Scop, id: LoopId, stmts: &[StmtId]) -> Result<bool> {
    let Some(pair) = Pair::new(scop, id, stmts)? else { return Ok(false) };
    let pixels = scop.stmts[stmts[0]].loops[pair.depth];
    let is_alone = scop.schedule.stmts().iter().all(|&stmt| {
        scop.stmts[stmt].depth_of(pixels).is_none() || scop.stmts[stmt].depth_of(id).is_some()
    });
    let at = |expr: &Expr, pixel: i64, channel: i64| {
        expr.substitute(&|var| {
            Some(Expr::from(match var {
                Var::Counter(depth) if depth == pair.depth => 1000 + pixel,
                Var::Counter(depth) if depth == pair.depth + 1 => channel,
                Var::Counter(_) => 1,
                _ => 1 << 16,
            }))
        })
    };
    Ok(is_alone
        && stmts
            .iter()
            .flat_map(|&stmt| exprs(scop, stmt, &BTreeSet::new()))
            .all(|expr| at(&expr, 1, 0) == at(&expr, 0, pair.channels)))
}

/// The subscripts and indices of `stmt`, but for those of the `private` arrays.
fn exprs(scop: &Scop, stmt: StmtId, private: &BTreeSet<ArrayId>) -> Vec<Expr> {
    let roots = scop.stmts[stmt].assignment().map_or(Vec::new(), |assignment| assignment.roots());
    let indices = scop.nodes.reachable(&roots).into_iter().filter_map(|id| match &scop.nodes[id] {
        Node::Index(_, expr) => Some(expr.clone()),
        _ => None,
    });
    let places = scop.places(stmt).into_iter().filter(|(place, _)| !private.contains(&place.array));
    places.flat_map(|(place, _)| place.subscripts).chain(indices).collect()
}

/// The loop at `depth`, and the one inside it that counts from 0 to below `channels`.
struct Pair {
    depth: usize,
    channels: i64,
}

impl Pair {
    fn new(scop: &Scop, inner: LoopId, stmts: &[StmtId]) -> Result<Option<Pair>> {
        let depth =
            stmts.first().and_then(|&stmt| scop.stmts[stmt].depth_of(inner)?.checked_sub(1));
        let has_bodies = stmts.iter().all(|&stmt| scop.stmts[stmt].assignment().is_some());
        if !scop.loops[inner].hints.directives.is_empty() {
            return Ok(None);
        }
        Ok(match (depth, constant_range(scop, inner, stmts)?) {
            (Some(depth), Some((0, last))) if has_bodies && (1..MAX_CHANNELS).contains(&last) => {
                Some(Pair { depth, channels: last + 1 })
            }
            _ => None,
        })
    }

    /// Changes nothing, and returns false, unless only the joint counter matters.
    fn collapse(&self, scop: &mut Scop, stmts: &[StmtId]) -> Result<bool> {
        let (depth, own) = (self.depth, [self.depth, self.depth + 1].map(Expr::counter));
        let is_private = |&array: &ArrayId| {
            let mut places = scop
                .users(array)
                .into_iter()
                .flat_map(|user| scop.places(user).into_iter().map(move |it| (user, it.0)));
            scop.is_private(array)
                && places.all(|(user, place)| {
                    place.array != array
                        || stmts.contains(&user)
                            && place.subscripts.get(depth..depth + 2) == Some(&own)
                            && place
                                .subscripts
                                .iter()
                                .filter(|it| it.involves(|var| own.contains(&var.into())))
                                .count()
                                == 2
                })
        };
        let private: BTreeSet<ArrayId> = scop.arrays.keys().filter(is_private).collect();
        let is_joint = |expr: Expr| {
            let [pixel, channel] = [depth, depth + 1].map(|at| expr.linear_in(Var::Counter(at)));
            pixel.zip(channel).is_some_and(|(pixel, channel)| pixel.0 == channel.0 * self.channels)
        };
        if !stmts.iter().flat_map(|&stmt| exprs(scop, stmt, &private)).all(is_joint) {
            return Ok(false);
        }
        let mut domains = Vec::new();
        for &stmt in stmts {
            let Some(domain) = self.joined(&scop.stmts[stmt].domain)? else { return Ok(false) };
            domains.push(domain.set_tuple_name(&stmt.to_string())?);
        }
        for (&stmt, domain) in stmts.iter().zip(domains) {
            let mut counters: Vec<Expr> =
                (0..scop.stmts[stmt].loops.len() - 1).map(Expr::counter).collect();
            counters.insert(depth, 0.into());
            let assignment = scop.stmts[stmt].assignment().expect("checked").clone();
            let assignment = scop.nodes.substitute(&assignment, &counters, &|_| true);
            let assignment = scop.nodes.move_places(&assignment, &|place| {
                let subscripts = private.contains(&place.array).then(|| {
                    [&place.subscripts[..depth], &place.subscripts[depth + 1..]].concat()
                })?;
                Some(Place { subscripts, ..place.clone() })
            });
            let data = &mut scop.stmts[stmt];
            data.loops.remove(depth + 1);
            (data.domain, data.body) = (domain, Body::Assign(assignment));
        }
        Ok(true)
    }

    /// `domain` in terms of the joint counter, unless that needs a quotient.
    fn joined(&self, domain: &Set) -> Result<Option<Set>> {
        let mut counters: Vec<Expr> = (0..domain.dim(Dim::Set)?).map(Expr::counter).collect();
        let channel = counters.remove(self.depth + 1);
        counters[self.depth] = &counters[self.depth] * self.channels + &channel;
        let join = map_of(&counters, &domain.space()?)?;
        let joined = domain.apply(&join)?.remove_divs()?.coalesce()?;
        let channels = Cond::all([Cond::le(0, &channel), Cond::lt(&channel, self.channels)]);
        Ok(channels.restrict(&joined.apply(&join.reverse()?)?)?.is_equal(domain)?.then_some(joined))
    }
}
