//! Which regions are tried, and the verdict on each nest.
//!
//! Nests that follow each other and share data are first tried as one region. That is kept only if
//! they are fused: otherwise each is better off with checks of its own. Then each is tried alone, and
//! if it cannot be modelled, so are the loops inside it.

use super::Driver;
use super::region::{Outcome, Success};
use crate::analysis::LoopId;
use crate::explain::Explanation;
use crate::scop::{Reason, Rejection};
use crate::{Nest, Verdict};

/// The loops inside one that has used up its budget get this fraction of it each, and so do several
/// nests that are tried together.
const RETRY_SHARE: u64 = 4;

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
            let mut fault = match self.together(run) {
                Ok(Some(fused)) => {
                    nests.extend(fused);
                    continue;
                }
                Ok(None) => None,
                Err(fault) => Some(fault),
            };
            for &id in run {
                if self.inlined(id).all(|speed| speed.is_some()) {
                    continue;
                }
                let mut nest = self.nest(id);
                if let Some(fault) = fault.take() {
                    nest.add_internal_error("together with its neighbours", &fault);
                }
                nests.push(nest);
            }
        }
        nests
    }

    /// The verdicts on `run`, if its nests are fused. Fails with the message of an internal error.
    fn together(&mut self, run: &[LoopId]) -> Result<Option<Vec<Nest>>, String> {
        if run.len() < 2 {
            return Ok(None);
        }
        let mut explanation = Explanation::default();
        match self.attempt(run, self.budget / RETRY_SHARE, &mut explanation) {
            Ok(Outcome::Replaced(success)) => {
                let fused = self.accept(*success, self.blank(run[0]));
                let nest = |&id: &LoopId| {
                    let Nest { header, loc, .. } = self.blank(id);
                    let reason = format!("together with its neighbours, {}", fused.reason);
                    Nest { header, loc, reason, explanation: explanation.clone(), ..fused.clone() }
                };
                Ok(Some(run.iter().map(nest).collect()))
            }
            Err(Rejection { reason: Reason::Internal(message), .. }) => Err(message),
            _ => Ok(None),
        }
    }

    /// Tries the whole of loop `id`, and if that fails, each loop inside it.
    fn nest(&mut self, id: LoopId) -> Nest {
        let children = self.detector.loops.all[id].children.clone();
        let (mut nest, budget) = (self.blank(id), self.budget);
        match self.attempt(&[id], budget, &mut nest.explanation) {
            Ok(Outcome::Replaced(success)) => return self.accept(*success, nest),
            Ok(Outcome::Unchanged(reason)) => {
                let modelled = !children.is_empty() || self.options.force;
                return Nest { reason: reason.into(), modelled, ..nest };
            }
            Ok(Outcome::Refused(reason)) => {
                self.errors.push(reason.clone());
                return Nest { reason, ..nest };
            }
            Ok(Outcome::TooCoarse(reason)) => nest.reason = reason.into(),
            Err(rejection) => {
                if rejection.reason == Reason::OverBudget {
                    self.budget /= RETRY_SHARE;
                }
                let is_futile = children.is_empty() && !self.options.threads && !self.options.force;
                nest.explanation.reject(&rejection, is_futile);
                (nest.verdict, nest.modelled, nest.reason) =
                    (Verdict::Rejected, false, rejection.to_string())
            }
        }
        self.nests(&children).into_iter().for_each(|part| nest.add_part(part));
        self.budget = budget;
        nest
    }

    /// Keeps the new code, and completes the verdict `nest`.
    fn accept(&mut self, success: Success, nest: Nest) -> Nest {
        let Success { replacement, reason, transforms, checks } = success;
        self.detector.replace(&replacement.region);
        self.replacements.push(replacement);
        Nest { verdict: Verdict::Optimized, reason, transforms, checks, ..nest }
    }

    /// The verdict on loop `id` before anything is tried.
    fn blank(&self, id: LoopId) -> Nest {
        let the_loop = &self.detector.loops.all[id];
        let insts = the_loop.blocks.iter().flat_map(|&block| &self.function.blocks[block].insts);
        let first_loc = insts.filter_map(|&inst| self.function.insts[inst].loc.clone()).next();
        Nest {
            function: self.function.name.clone(),
            header: the_loop.header,
            loc: self.function.blocks[the_loop.header].hints.loc.clone().or(first_loc),
            verdict: Verdict::Unchanged,
            modelled: true,
            reason: String::new(),
            transforms: Vec::new(),
            checks: Vec::new(),
            explanation: Explanation::default(),
        }
    }
}

impl Nest {
    /// Takes in the verdict on a loop inside.
    fn add_part(&mut self, part: Nest) {
        if let Some(message) = part.internal_error() {
            self.add_internal_error("in an inner loop", message);
        }
        self.explanation.add_part(part.explanation);
        if part.verdict != Verdict::Optimized {
            return;
        }
        if self.verdict != Verdict::Optimized {
            self.verdict = Verdict::Optimized;
            self.reason = format!("only inner loops, as {}", self.reason);
        }
        self.transforms.extend(part.transforms);
        self.checks.extend(part.checks);
    }

    /// One is enough for a warning.
    fn add_internal_error(&mut self, place: &str, message: &str) {
        if self.internal_error().is_none() {
            self.reason += &format!("; {place}, {}", Reason::Internal(message.into()));
        }
    }
}
