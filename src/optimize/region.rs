//! The path of one region: detection, the model, its passes, loops and code.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::wishes::{TURNED_OFF, Wishes};
use super::{Driver, code_size};
use crate::analysis::LoopId;
use crate::ast::IslAst;
use crate::explain::{self, Drawing, Explanation};
use crate::ir::{self, Block};
use crate::isl::Ctx;
use crate::pass::{PassContext, Pipeline};
use crate::scop::detect::Candidate;
use crate::scop::{Reason, Rejection, Scop, builder};
use crate::{Region, RegionCode, Replacement, codegen, schedule};

/// New code around loops that already have some must be expected to be this much faster still.
const GAIN_OVER_INLINED: f64 = 1.5;

/// What became of a region that was modelled.
pub(super) enum Outcome {
    Replaced(Box<Success>),
    Unchanged(&'static str),
    /// Its inner loops are better taken one by one.
    TooCoarse(&'static str),
    /// Its jscop file could not be written, or was refused.
    Refused(String),
}

/// New code, and the words for its verdict.
pub(super) struct Success {
    pub replacement: Replacement,
    pub reason: String,
    pub transforms: Vec<String>,
    pub checks: Vec<String>,
}

impl Driver<'_> {
    /// Tries the loops `ids` as one region, within `budget`. A panic becomes a rejection.
    pub(super) fn attempt(
        &self,
        ids: &[LoopId],
        budget: u64,
        explanation: &mut Explanation,
    ) -> Result<Outcome, Rejection> {
        let work = AssertUnwindSafe(|| self.region(ids, budget, explanation));
        catch_unwind(work).unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Reason::Internal(message.unwrap_or("a panic").into()).into())
        })
    }

    fn region(
        &self,
        ids: &[LoopId],
        budget: u64,
        explanation: &mut Explanation,
    ) -> Result<Outcome, Rejection> {
        let first = &self.detector.loops.all[ids[0]];
        let is_off =
            |&block: &Block| self.function.blocks[block].hints.directives.enabled == Some(false);
        if first.blocks.iter().any(is_off) {
            return Ok(Outcome::TooCoarse(TURNED_OFF));
        }
        let Candidate { region, function } = self.detector.candidate(ids)?;
        let wishes = Wishes::of(&function);
        let options = &*wishes.adjust(self.options);
        let is_asked_for = options.force || wishes.reorder();
        if first.children.is_empty()
            && !(is_asked_for || options.threads || options.jscop.is_wanted())
        {
            return Ok(Outcome::Unchanged("a single loop has no other order"));
        }

        let ctx = Ctx::new();
        ctx.set_budget(budget);
        let mut scop = builder::build(&ctx, &function)?;
        if scop.loops.values().any(|inner| inner.conditional) && !is_asked_for {
            return Ok(Outcome::TooCoarse(
                "data decide whether an inner loop runs, and skipping it may be what makes the nest fast",
            ));
        }
        if ids.len() > 1 && !schedule::may_fuse(&scop) {
            return Ok(Outcome::TooCoarse("the nests do not look like a pipeline"));
        }

        let mut context = PassContext::new(self.target, options);
        context.scratch = self.detector.scratch_arrays(&region, &scop);
        let pipeline = self.pipeline.map_err(|error| Reason::Internal(error.to_string()))?;
        let (early, late) = options.jscop.split(pipeline);
        early.run(&mut scop, &mut context)?;
        let imported = match options.jscop.run(&mut scop, self.function, &region) {
            Ok(imported) => imported,
            Err(error) => return Ok(Outcome::Refused(error)),
        };
        if let Some(imported) = &imported {
            context.analyses = Default::default();
            context.report(&imported.summary);
        }
        if !imported.as_ref().is_some_and(|imported| imported.has_schedule) {
            late.run(&mut scop, &mut context)?;
        }
        if options.dump {
            self.dump(&scop, &context, pipeline);
        }
        explanation.refusals = std::mem::take(&mut context.refusals);
        explanation.drawings.extend(options.draw.then(|| Drawing::of(&scop)));
        let force = options.force || imported.is_some() || context.is_directed;
        if let Some(outcome) = self.without_gain(ids, &context, force) {
            explanation.keep_order(&scop);
            return Ok(outcome);
        }

        let ast = IslAst::new(&scop)?;
        if options.dump {
            eprintln!("// {} isl operations\n{ast}", ctx.operations());
        }
        if ast.worthwhile.is_false() && !force {
            return Ok(Outcome::Unchanged("it is too small to gain"));
        }
        let code = self.code(&ast, &region, force)?;
        explanation.describe(&scop, &ast, &context.transforms, force);
        let replacement = Replacement { region, code, speed: (context.speed * 100.0) as u32 };
        let reason = match imported {
            Some(_) => "its jscop file asks for it".into(),
            None if context.is_directed => "its directives ask for it".into(),
            None => explain::expected_gain(context.speed),
        };
        let (transforms, checks) = (context.transforms, checks(&scop));
        Ok(Outcome::Replaced(Box::new(Success { replacement, reason, transforms, checks })))
    }

    /// The outcome, if what the passes have made of the region is not worth new code.
    fn without_gain(&self, ids: &[LoopId], context: &PassContext, force: bool) -> Option<Outcome> {
        let is_fused = context.transforms.iter().any(|it| it.starts_with(explain::FUSED));
        let inlined = ids.iter().flat_map(|&id| self.inlined(id)).flatten().max();
        let inlined = inlined.map_or(1.0, |percent| f64::from(percent) / 100.0);
        if let Some(reason) = context.stopped {
            Some(Outcome::Unchanged(reason))
        } else if ids.len() > 1 && !is_fused {
            Some(Outcome::TooCoarse("fusing the nests gains nothing"))
        } else if force {
            None
        } else if context.speed <= 1.0 {
            Some(Outcome::Unchanged("no other order is expected to be faster"))
        } else if inlined > 1.0 && context.speed < inlined * GAIN_OVER_INLINED {
            Some(Outcome::Unchanged("the loops inlined into it are optimized already"))
        } else {
            None
        }
    }

    fn code(&self, ast: &IslAst, region: &Region, force: bool) -> Result<RegionCode, Reason> {
        let name = format!("{}.region{}", self.function.name, self.replacements.len());
        let mut code = codegen::generate(ast, self.target, &name, force)
            .map_err(|error| Reason::NoCode(error.to_string()))?;
        code_size::check(&code.module)?;
        if self.options.count && self.target.hosted {
            let loc = self.function.blocks[region.entry].hints.loc.as_ref();
            let place = loc.map(|loc| format!(" at {}:{}", loc.file, loc.line));
            code = codegen::counted(code, &(name + &place.unwrap_or_default()));
        }
        ir::verify_module(&code.module).map_err(|error| Reason::Internal(error.to_string()))?;
        Ok(code)
    }

    fn dump(&self, scop: &Scop, context: &PassContext, pipeline: &Pipeline) {
        let (name, speed, used) = (&self.function.name, context.speed, scop.ctx().operations());
        eprintln!("// {name}: expected speed {speed:.2}, {used} isl operations\n{scop}");
        eprintln!("// passes {pipeline}");
        context.records.iter().for_each(|record| eprintln!("{record}"));
    }
}

/// What is checked at run time, without repeats.
fn checks(scop: &Scop) -> Vec<String> {
    let mut checks: Vec<String> = Vec::new();
    for assumption in &scop.assumptions {
        if !checks.contains(&assumption.description) {
            checks.push(assumption.description.clone());
        }
    }
    checks
}
