//! Tries other forms of a Scop: rewrites of its statements that open up orders it does not have.
//!
//! Each takes a search of its own, so they are only for nests that are still slow.

use std::rc::Rc;

use super::choice::Choice;
use super::partial::{self, Split};
use super::{SOME_GAIN, contract, eager, pivot, recount, shift, wavefront};
use crate::dependence::Dependences;
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::Scop;

/// The isl operations for making and searching one form.
const FORM_BUDGET: u64 = 1_000_000;

pub(super) const FUSED_INTO_ONE: &str = "fused nests into one";

struct Contest<'a> {
    best: Choice,
    /// The cost of the region as it was written.
    original: f64,
    context: &'a PassContext<'a>,
}

/// The best of `source` and its rewrites.
pub(super) fn best(source: &Choice, original: f64, context: &PassContext) -> Choice {
    let (scop, mut contest) = (&source.scop, Contest { best: source.clone(), original, context });
    contest.enter(&["saved pivots"], || pivot::with_saved_pivots(scop));
    contest.enter(&["counted along the written subscripts"], || {
        recount::by_subscripts(scop, &source.dependences)
    });
    contest.enter(&["applied each result as soon as it is known"], || {
        eager::eager(scop, &source.graph, &source.dependences)
    });
    if source.outgrows_l2 || !context.scratch.is_empty() {
        let fused =
            contest.optional(|| shift::fused(&source.model(context.target)?, &source.dependences));
        let small = contest.optional(|| {
            fused.as_ref().map_or(Ok(None), |it| contract::contracted(scop, it, &context.scratch))
        });
        let rewrites = [FUSED_INTO_ONE, "shrank temporaries"];
        contest.enter(&rewrites[..1 + usize::from(small.is_some())], || Ok(small.or(fused)));
    }
    let mut by_rows = None;
    for split in partial::splits(context.options.threads) {
        let tried = contest.enter(&["kept partial results"], || {
            partial::with_partials(scop, &source.graph, split)
        });
        by_rows = by_rows.or(tried.filter(|_| split == Split::Rows));
    }
    if contest.best.cost * 2.0 >= original {
        let form = by_rows.as_ref().unwrap_or(source);
        let rewrites = [&form.rewrites[..], &["skewed into wavefronts"]].concat();
        contest.enter(&rewrites, || wavefront::skewed(&form.scop, &form.graph));
    }
    contest.best
}

impl Contest<'_> {
    /// The result of `work`, unless the contest is over, or the work fails or takes too long.
    fn optional<T>(&self, work: impl FnOnce() -> Result<Option<T>>) -> Option<T> {
        let is_settled = self.context.keeps_statements || self.best.tree.has_pack();
        if is_settled { None } else { self.best.scop.ctx().with_budget(FORM_BUDGET, work).ok()? }
    }

    /// Searches the form that `rewrite` gives, if any, and keeps it if it is clearly the best so far.
    fn enter(
        &mut self,
        rewrites: &[&'static str],
        rewrite: impl FnOnce() -> Result<Option<Scop>>,
    ) -> Option<Choice> {
        let rival = self.optional(|| {
            let Some(form) = rewrite()? else { return Ok(None) };
            let dependences = Rc::new(Dependences::new(&form)?);
            Ok(Some(Choice {
                rewrites: rewrites.to_vec(),
                ..Choice::new(form, dependences, self.context)?
            }))
        })?;
        if rival.elapsed * SOME_GAIN < self.best.elapsed.min(self.original) {
            self.best = rival.clone();
        }
        Some(rival)
    }
}
