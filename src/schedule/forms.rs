//! Tries other forms of a Scop: rewrites of its statements that open up orders it does not have.
//!
//! Each takes a search of its own, so they are only for nests that are still slow.

use std::rc::Rc;

use super::choice::Choice;
use super::partial::{self, Split};
use super::{SOME_GAIN, contract, pivot, recount, shift, wavefront};
use crate::dependence::Dependences;
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::{Scop, Tree};

struct Contest<'a> {
    best: Choice,
    /// The cost of the region as it was written.
    original: f64,
    context: &'a PassContext<'a>,
}

/// The best of `source` and its rewrites.
pub(super) fn best(source: &Choice, original: f64, context: &PassContext) -> Result<Choice> {
    let (scop, mut contest) = (&source.scop, Contest { best: source.clone(), original, context });
    if contest.is_settled() {
        return Ok(contest.best);
    }
    contest.enter(&["saved pivots"], pivot::with_saved_pivots(scop)?)?;
    if !contest.is_settled() {
        contest.enter(
            &["counted along the written subscripts"],
            recount::by_subscripts(scop, &source.dependences)?,
        )?;
    }
    if contest.is_settled() {
        return Ok(contest.best);
    }
    if (source.is_memory_bound || !context.scratch.is_empty())
        && let Some(fused) = shift::fused(&source.model(context.target)?, &source.dependences)?
    {
        match contract::contracted(scop, &fused, &context.scratch)? {
            Some(small) => {
                contest.enter(&["fused nests into one", "shrank temporaries"], Some(small))?
            }
            None => contest.enter(&["fused nests into one"], Some(fused))?,
        };
    }
    let mut by_rows = None;
    for split in partial::splits(context.options.threads) {
        let tried = contest.enter(
            &["kept partial results"],
            partial::with_partials(scop, &source.graph, split)?,
        )?;
        by_rows = by_rows.or(tried.filter(|_| split == Split::Rows));
    }
    if contest.best.cost * 2.0 >= original {
        let form = by_rows.as_ref().unwrap_or(source);
        let rewrites = [&form.rewrites[..], &["skewed into wavefronts"]].concat();
        contest.enter(&rewrites, wavefront::skewed(&form.scop, &form.graph)?)?;
    }
    Ok(contest.best)
}

impl Contest<'_> {
    fn is_settled(&self) -> bool {
        self.context.keeps_statements || self.best.tree.any(&|node| matches!(node, Tree::Pack(..)))
    }

    /// Searches `form`, if there is one, and keeps it if it is clearly the best so far.
    fn enter(&mut self, rewrites: &[&'static str], form: Option<Scop>) -> Result<Option<Choice>> {
        let Some(form) = form else { return Ok(None) };
        let dependences = Rc::new(Dependences::new(&form)?);
        let rival =
            Choice { rewrites: rewrites.to_vec(), ..Choice::new(form, dependences, self.context)? };
        if rival.elapsed * SOME_GAIN < self.best.elapsed.min(self.original) {
            self.best = rival.clone();
        }
        Ok(Some(rival))
    }
}
