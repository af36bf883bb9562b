//! Dead-code elimination of single statement instances.
//!
//! The instances whose writes outlive the region are live, and so is all that feeds a live one.
//! Following a chain back one instance at a time need not end, so after every few precise steps the
//! live instances of each statement are widened to their affine hull. That can happen only once for
//! each dimension.

use super::zone::instances;
use super::{attempt, edit, obstacle_to_rewriting};
use crate::dependence::Flow;
use crate::isl::{Result, UnionMap, UnionSet};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{AccessKind, Scop};

const PRECISE_STEPS: usize = 6;

/// The `dead-code` pass.
pub struct DeadCode;

impl ScopPass for DeadCode {
    fn name(&self) -> &str {
        "dead-code"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let Some(live) = attempt(scop, || live_instances(scop).map(Some)) else {
            context.remark("isl cannot find the live instances within its budget");
            return Ok(Preserved::all());
        };
        for stmt in scop.schedule.stmts() {
            let all = instances(scop, stmt)?;
            let kept = live.extract_set(&all.space()?)?;
            if kept.is_empty()? {
                context.did("removed dead statement", stmt);
                edit::remove(scop, stmt);
            } else if !all.is_subset(&kept)? {
                context.did("removed dead instances", stmt);
                edit::set_domain(scop, stmt, &kept)?;
            }
        }
        Ok(context.preserved())
    }
}

fn live_instances(scop: &Scop) -> Result<UnionSet> {
    let stmts = scop.schedule.stmts();
    let none = UnionMap::empty_ctx(scop.ctx())?;
    let [mut reads, mut writes, mut kills, mut lasting] = std::array::from_fn(|_| none.clone());
    let (mut all, mut live) = (none.domain()?, none.domain()?);
    for &stmt in &stmts {
        let domain = UnionSet::from_set(&instances(scop, stmt)?)?;
        all = all.union(&domain)?;
        if scop.sets_errno(stmt) {
            live = live.union(&domain)?;
        }
        for access in scop.accesses(stmt)? {
            let relation = access.relation.intersect_params(&scop.context)?;
            for (set, belongs) in [
                (&mut reads, access.kind == AccessKind::Read),
                (&mut writes, access.kind.writes()),
                (&mut kills, access.kind == AccessKind::Write),
                (&mut lasting, access.kind.writes() && !scop.is_private(access.array)),
            ] {
                if belongs {
                    *set = set.add_map(&relation)?;
                }
            }
        }
    }
    let mut flow = Flow::among(scop, &stmts)?;
    let at_exit = flow.read_at_exit(&lasting)?;
    live = live.union(&flow.reaching(&writes, &kills, &at_exit)?.domain()?)?.coalesce()?;
    let feeders = flow.reaching(&writes, &kills, &reads)?.reverse()?.coalesce()?;
    loop {
        for _ in 0..PRECISE_STEPS {
            let more = live.apply(&feeders)?;
            if more.is_subset(&live)? {
                return Ok(live);
            }
            live = live.union(&more)?.coalesce()?;
        }
        live = live.affine_hull()?.intersect(&all)?;
    }
}
