//! Flattens the schedule: nested loops and sequences become one loop that keeps their order.
//!
//! Each iteration of a loop takes up a fixed number of steps, so the loops inside it need constant
//! bounds. Where they have none, it stays, and what is inside it is flattened.

use std::collections::BTreeMap;

use super::zone::instances;
use crate::expr::{Expr, map_of};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{LoopKind, Member, Scop, StmtId, Tree};

/// Leaves room for the outermost counter in 64 bits.
const MAX_STEPS: i64 = 1 << 18;

/// The `flatten` pass.
pub struct Flatten;

/// A subtree in one dimension.
struct Line {
    /// When each statement runs, from 0 up to `steps`.
    times: BTreeMap<StmtId, Expr>,
    steps: i64,
}

impl ScopPass for Flatten {
    fn name(&self) -> &str {
        "flatten"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        scop.schedule = flatten(scop, &scop.schedule, context)?;
        Ok(context.preserved())
    }
}

fn flatten(scop: &Scop, tree: &Tree, context: &mut PassContext) -> Result<Tree> {
    Ok(match tree {
        Tree::Sequence(parts) => Tree::sequence(
            parts.iter().map(|part| flatten(scop, part, context)).collect::<Result<Vec<_>>>()?,
        ),
        Tree::Loop(member, LoopKind::Plain, body) => {
            let has_loop = body.any(&|node| matches!(node, Tree::Loop(..)));
            let (member, body) = match line(scop, body)?.filter(|_| has_loop) {
                Some(inner) => {
                    context.did("flattened loop", scop.member_text(member));
                    let flat = Tree::sequence(body.stmts().into_iter().map(Tree::Stmt));
                    (Member { source: None, exprs: repeat(&inner, member, 0) }, flat)
                }
                None => (member.clone(), flatten(scop, body, context)?),
            };
            Tree::Loop(member, LoopKind::Plain, Box::new(body))
        }
        other => other.clone(),
    })
}

/// The times of `inner` when it runs for each value of `member`, from `first` on.
fn repeat(inner: &Line, member: &Member, first: i64) -> BTreeMap<StmtId, Expr> {
    let time = |(stmt, time): (&StmtId, &Expr)| {
        (*stmt, (&member.exprs[stmt] - first) * inner.steps + time)
    };
    inner.times.iter().map(time).collect()
}

fn line(scop: &Scop, tree: &Tree) -> Result<Option<Line>> {
    let mut all = Line { times: BTreeMap::new(), steps: 0 };
    match tree {
        Tree::Stmt(stmt) => all = Line { times: [(*stmt, 0.into())].into(), steps: 1 },
        Tree::Sequence(parts) => {
            for part in parts {
                let Some(next) = line(scop, part)? else { return Ok(None) };
                let start = all.steps;
                all.times.extend(next.times.into_iter().map(|(stmt, time)| (stmt, time + start)));
                all.steps += next.steps;
            }
        }
        Tree::Loop(member, LoopKind::Plain, body) => {
            let Some((inner, (first, last))) = line(scop, body)?.zip(bounds(scop, member)?) else {
                return Ok(None);
            };
            let steps = inner.steps * (last - first + 1);
            all = Line { times: repeat(&inner, member, first), steps };
        }
        _ => return Ok(None),
    }
    Ok((all.steps <= MAX_STEPS).then_some(all))
}

/// Small constants between which `member` stays, whatever the parameters.
fn bounds(scop: &Scop, member: &Member) -> Result<Option<(i64, i64)>> {
    let mut ends = Vec::new();
    for (&stmt, expr) in &member.exprs {
        let domain = instances(scop, stmt)?;
        let values = domain.apply(&map_of(std::slice::from_ref(expr), &domain.space()?)?)?;
        let values = values.project_out_all_params()?;
        for end in [values.dim_min_val(0)?, values.dim_max_val(0)?] {
            match end.to_i64() {
                Ok(end) if (-MAX_STEPS..=MAX_STEPS).contains(&end) => ends.push(end),
                _ => return Ok(None),
            }
        }
    }
    Ok(ends.iter().copied().min().zip(ends.iter().copied().max()))
}
