//! Ends the pipeline for a region from which the scheduler could gain nothing.

use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Scop, StmtId, Storage};

/// The `prune` pass. It belongs after the passes that remove or privatize scalars.
pub struct Prune;

impl ScopPass for Prune {
    fn name(&self) -> &str {
        "prune"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let (stmts, options) = (scop.schedule.stmts(), context.options);
        let depth = |stmt: &StmtId| scop.stmts[*stmt].loops.len();
        // Every instance waits for the last one, if all write one variable.
        let is_chained = |stmt: &StmtId| {
            scop.stmts[*stmt].assignment().is_some_and(|assignment| {
                let target = &assignment.target;
                matches!(scop.arrays[target.array].storage, Storage::Temporary(_))
                    && target.subscripts.is_empty()
            })
        };
        let needed = if options.threads { 1 } else { 2 };
        let nested: Vec<&StmtId> = stmts.iter().filter(|stmt| depth(stmt) >= needed).collect();
        let reason = if nested.is_empty() {
            Some("no statement has loops that could be reordered")
        } else {
            let are_chained = nested.into_iter().all(is_chained);
            are_chained.then_some("a variable ties all iterations of its inner loops together")
        };
        if let Some(reason) = reason.filter(|_| !options.force) {
            context.remark(reason);
            context.stopped = Some(reason);
        }
        Ok(Preserved::all())
    }
}
