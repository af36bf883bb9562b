//! Turns a convolution that scatters into one that gathers.
//!
//! In `out[y + u] += in[y] * w[u]`, each step stores to what the last has just stored, a little
//! further on. Counted by `y + u` and `-u`, each element gets the same updates in the same order, but
//! one after another, so that it can stay in a register.

use super::guess::scattering;
use super::recount::recount;
use crate::dependence::{Dependences, check_schedule};
use crate::expr::Expr;
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Scop, StmtId, Tree};

/// The `gather` pass. It goes before `unroll`, which would take the window's loops away.
pub struct Gather;

impl ScopPass for Gather {
    fn name(&self) -> &str {
        "gather"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let stmts = scop.schedule.stmts();
        if stmts.iter().all(|&stmt| scattering(scop, stmt).is_empty())
            || stmts.iter().any(|&stmt| scop.stmts[stmt].assignment().is_none())
            || scop.loops.values().any(|it| !it.hints.directives.is_empty())
            || scop.schedule != Tree::as_written(scop, &stmts, &|_| true)
        {
            return Ok(Preserved::all());
        }
        for stmt in stmts {
            if gather(scop, stmt)? {
                let target = &scop.stmts[stmt].assignment().expect("checked").target;
                let name = format!("`{}`", scop.arrays[target.array].name);
                context.did("gathered array", &name);
                context.report(format!("gathered the updates of {name}"));
            }
        }
        Ok(context.preserved())
    }
}

/// Recounts the loops around `stmt`, if it scatters and all in them can follow.
fn gather(scop: &mut Scop, stmt: StmtId) -> Result<bool> {
    let (pairs, loops) = (scattering(scop, stmt), scop.stmts[stmt].loops.clone());
    let Some(depth) = pairs.iter().map(|pair| pair[0]).min() else { return Ok(false) };
    let group = scop.stmts_in(loops[depth]);
    if group.iter().any(|&other| scop.stmts[other].loops != loops) {
        return Ok(false);
    }
    // The change is its own inverse.
    let mut counters: Vec<Expr> = (0..loops.len()).map(Expr::counter).collect();
    for &[outer, window] in &pairs {
        counters[outer] = Expr::counter(outer) + Expr::counter(window);
        counters[window] = -Expr::counter(window);
    }
    let order = scop.schedule.recounted(&|member, stmt| match group.contains(&stmt) {
        true => member.exprs[&stmt].at(&counters),
        false => member.exprs[&stmt].clone(),
    });
    if check_schedule(scop, &Dependences::new(scop)?, &order)?.is_some() {
        return Ok(false);
    }
    recount(scop, &group, depth, &counters[depth..], &counters[depth..])?;
    for [outer, window] in pairs.iter().map(|pair| pair.map(|depth| loops[depth])) {
        scop.loops[outer].name =
            format!("{} + {}", scop.loops[outer].name, scop.loops[window].name);
    }
    Ok(true)
}
