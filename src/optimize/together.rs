//! Nests that follow each other and share data, as one region. That is kept only if they are fused:
//! otherwise each is better off with checks of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Driver, Outcome, RETRY_SHARE};
use crate::analysis::LoopId;
use crate::explain::Explanation;
use crate::{Nest, Verdict};

impl Driver<'_> {
    /// The verdicts on `siblings`, which are all the loops directly inside one, or outside all.
    pub(super) fn nests(&mut self, mut siblings: &[LoopId]) -> Vec<Nest> {
        let mut nests = Vec::new();
        while !siblings.is_empty() {
            // A jscop file stands for one nest.
            let count =
                if self.options.jscop.is_wanted() { 1 } else { self.detector.neighbours(siblings) };
            let (run, rest) = siblings.split_at(count);
            siblings = rest;
            if let Some(fused) = self.together(run) {
                nests.extend(fused);
                continue;
            }
            for &id in run {
                nests.extend(self.is_new(id).then(|| self.nest(id)));
            }
        }
        nests
    }

    fn together(&mut self, run: &[LoopId]) -> Option<Vec<Nest>> {
        let mut explanation = Explanation::default();
        let budget = self.budget;
        self.budget /= RETRY_SHARE;
        let work = AssertUnwindSafe(|| (run.len() > 1).then(|| self.region(run, &mut explanation)));
        let outcome = catch_unwind(work);
        self.budget = budget;
        // Whatever goes wrong here, the verdicts on the single nests have the last word.
        let Outcome::Replaced { replacement, reason, transforms, checks } = outcome.ok()??.ok()?
        else {
            return None;
        };
        self.detector.replace(&replacement.region);
        self.replacements.push(*replacement);
        let nest = |&id: &LoopId| Nest {
            verdict: Verdict::Optimized,
            reason: format!("together with its neighbours, {reason}"),
            transforms: transforms.clone(),
            checks: checks.clone(),
            explanation: explanation.clone(),
            ..self.blank(id)
        };
        Some(run.iter().map(nest).collect())
    }
}
