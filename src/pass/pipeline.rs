//! Passes in order, as text and as something to run.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Instant;

use super::{PassContext, PassRecord, Preserved, ScopPass};
use crate::isl::Result;
use crate::scop::Scop;

/// The work of a pass on trial is kept if the result is expected to be this much faster with it.
const TRIAL_GAIN: f64 = 1.1;
/// A trial may use this fraction of a region's budget.
const TRIAL_SHARE: u64 = 4;

/// A pipeline names a pass that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no pass `{name}`; the passes are {known}")]
pub struct UnknownPass {
    name: String,
    known: String,
}

/// Hooks around each pass. The passes after one on trial may be seen twice.
pub trait Observer {
    /// The pass `name` is about to run.
    fn before(&self, _name: &str, _scop: &Scop) {}

    /// A pass has run.
    fn after(&self, _record: &PassRecord, _scop: &Scop) {}
}

#[derive(Clone)]
struct Step {
    pass: Rc<dyn ScopPass>,
    on_trial: bool,
}

/// Passes in order. It prints as the text that it was parsed from.
#[derive(Clone)]
pub struct Pipeline {
    steps: Vec<Step>,
    observers: Vec<Rc<dyn Observer>>,
}

impl Pipeline {
    /// The passes among `known` that `text` names, separated by commas.
    ///
    /// A name that ends in `?` puts the pass on trial. If it changes the Scop, the later passes run
    /// both with and without the change, and the version that is expected to be faster is kept.
    pub fn parse(
        text: &str,
        known: &[Rc<dyn ScopPass>],
    ) -> std::result::Result<Pipeline, UnknownPass> {
        let step = |word: &str| {
            let name = word.strip_suffix('?').unwrap_or(word);
            let pass =
                known.iter().find(|pass| pass.name() == name).ok_or_else(|| UnknownPass {
                    name: name.into(),
                    known: known.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", "),
                })?;
            Ok(Step { pass: pass.clone(), on_trial: name != word })
        };
        let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
        let steps = words.map(step).collect::<std::result::Result<_, _>>()?;
        Ok(Pipeline { steps, observers: Vec::new() })
    }

    /// Calls `observer` around each pass from now on.
    pub fn observe(&mut self, observer: Rc<dyn Observer>) {
        self.observers.push(observer);
    }

    /// The passes before the first whose name passes `test`, and the rest. If there is such a pass,
    /// those on trial before it are left out, since nothing would show whether they pay.
    pub fn split_before(&self, test: impl Fn(&str) -> bool) -> (Pipeline, Pipeline) {
        let (mut early, mut late) = (self.clone(), self.clone());
        let cut = self.steps.iter().position(|step| test(step.pass.name()));
        late.steps = early.steps.split_off(cut.unwrap_or(self.steps.len()));
        early.steps.retain(|step| cut.is_none() || !step.on_trial);
        (early, late)
    }

    /// Runs each pass, and drops the analyses that it does not preserve.
    pub fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<()> {
        self.run_steps(&self.steps, scop, context)
    }

    fn run_steps(&self, steps: &[Step], scop: &mut Scop, context: &mut PassContext) -> Result<()> {
        for (position, step) in steps.iter().enumerate() {
            if context.stopped.is_some() {
                break;
            }
            let is_tried = step.on_trial && !context.options.force;
            let without = is_tried.then(|| (scop.clone(), context.clone()));
            if self.run_pass(&*step.pass, scop, context)?
                && let Some(without) = without
            {
                return self.keep_faster(&steps[position + 1..], without, scop, context);
            }
        }
        Ok(())
    }

    /// Runs `rest` on a Scop that a pass on trial has just changed, and on the version without it.
    fn keep_faster<'a>(
        &self,
        rest: &[Step],
        (mut plain, mut plain_context): (Scop, PassContext<'a>),
        scop: &mut Scop,
        context: &mut PassContext<'a>,
    ) -> Result<()> {
        let (position, ctx) = (plain_context.records.len(), scop.ctx().clone());
        self.run_steps(rest, &mut plain, &mut plain_context)?;
        context.baseline = plain_context.baseline.clone();
        let budget = context.options.budget / TRIAL_SHARE;
        let outcome = ctx.with_budget(budget, || self.run_steps(rest, scop, context));
        let gain = context.speed / plain_context.speed;
        let is_kept = outcome.is_ok() && gain >= TRIAL_GAIN;
        let loser = if is_kept { &plain_context } else { &*context };
        let spent = &loser.records[position + usize::from(!is_kept)..];
        let mut record = context.records[position].clone();
        record.time += spent.iter().map(|other| other.time).sum();
        record.operations += spent.iter().map(|other| other.operations).sum::<u64>();
        record.remarks.push(match outcome {
            Ok(()) if is_kept => format!("kept: the result is {gain:.2} times as fast with it"),
            Ok(()) => format!("undone: the result is {gain:.2} times as fast with it"),
            Err(error) => format!("undone: {error}"),
        });
        if is_kept {
            context.records[position] = record;
        } else {
            plain_context.records.insert(position, PassRecord { changed: false, ..record });
            (*scop, *context) = (plain, plain_context);
        }
        Ok(())
    }

    /// Returns whether the pass changed the Scop.
    fn run_pass(
        &self,
        pass: &dyn ScopPass,
        scop: &mut Scop,
        context: &mut PassContext,
    ) -> Result<bool> {
        self.observers.iter().for_each(|observer| observer.before(pass.name(), scop));
        let (start, operations) = (Instant::now(), scop.ctx().operations());
        let preserved = match pass.obstacle(scop) {
            Some(obstacle) => {
                context.remark(format!("skipped: {obstacle}"));
                Preserved::all()
            }
            None => pass.run(scop, context)?,
        };
        context.analyses.keep(&preserved);
        let record = PassRecord {
            name: pass.name().into(),
            changed: !preserved.is_all(),
            time: start.elapsed(),
            operations: scop.ctx().operations() - operations,
            ..std::mem::take(&mut context.current)
        };
        self.observers.iter().for_each(|observer| observer.after(&record, scop));
        context.records.push(record);
        Ok(!preserved.is_all())
    }
}

impl Display for Pipeline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let word =
            |step: &Step| format!("{}{}", step.pass.name(), if step.on_trial { "?" } else { "" });
        f.write_str(&self.steps.iter().map(word).collect::<Vec<_>>().join(","))
    }
}
