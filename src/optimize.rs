//! The whole path, from a function to new code for its loop nests.

mod together;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use crate::analysis::LoopId;
use crate::ast::IslAst;
use crate::directed::{TURNED_OFF, Wishes};
use crate::explain::{Drawing, Explanation};
use crate::ir::{self, Block, Function};
use crate::isl::Ctx;
use crate::pass::{PassContext, Pipeline, ScopPass, UnknownPass};
use crate::scop::detect::{Candidate, Detector};
use crate::scop::{Reason, Rejection, builder};
use crate::{Nest, Options, Replacement, Target, Verdict, codegen, schedule, transform};

/// The passes that run unless [`Options::passes`] names others.
pub const DEFAULT_PASSES: &str = "simplify,forward-op-tree,privatize-arrays?,delicm,simplify,unroll,\
    privatize,split-borders,collapse,unmask,narrow,schedule";

/// New code around loops that already have some must be expected to be this much faster still.
const GAIN_OVER_INLINED: f64 = 1.5;
/// The loops inside one that has used up its budget get this fraction of it each, and so do several
/// nests that are tried together.
const RETRY_SHARE: u64 = 4;

/// The result of [`optimize`].
#[derive(Clone, Debug, Default)]
pub struct Optimized {
    /// New code for regions that share no block.
    pub replacements: Vec<Replacement>,
    /// The verdicts.
    pub nests: Vec<Nest>,
    /// Why jscop files could not be written, or were refused. Their regions stay as they were.
    pub errors: Vec<String>,
}

/// The passes that come with the library.
pub fn passes() -> Vec<Rc<dyn ScopPass>> {
    vec![
        Rc::new(transform::Simplify),
        Rc::new(transform::ForwardOpTree),
        Rc::new(transform::DeLicm),
        Rc::new(transform::Privatize),
        Rc::new(transform::PrivatizeArrays),
        Rc::new(transform::SplitBorders),
        Rc::new(transform::Unmask),
        Rc::new(transform::Narrow),
        Rc::new(transform::DeadCode),
        Rc::new(transform::Expand),
        Rc::new(transform::Flatten),
        Rc::new(transform::Prune),
        Rc::new(schedule::Unroll),
        Rc::new(schedule::Collapse),
        Rc::new(schedule::Schedule),
        Rc::new(transform::Print),
        Rc::new(transform::PrintDependences),
        Rc::new(transform::Verify),
    ]
}

/// The pipeline that `options` ask for.
pub fn pipeline(options: &Options) -> Result<Pipeline, UnknownPass> {
    Pipeline::parse(options.passes.as_deref().unwrap_or(DEFAULT_PASSES), &passes())
}

/// Optimizes the loop nests of `function`, which it does not change.
///
/// A nest that cannot be modelled, that runs out of budget or that meets an internal error stays as
/// it was, and its verdict says why.
pub fn optimize(function: &Function, target: &Target, options: &Options) -> Optimized {
    drive(function, target, options, pipeline(options).as_ref())
}

/// Like [`optimize`], with a pipeline that may hold passes and observers of your own. It takes the
/// place of [`Options::passes`].
pub fn optimize_with(
    function: &Function,
    target: &Target,
    options: &Options,
    pipeline: &Pipeline,
) -> Optimized {
    drive(function, target, options, Ok(pipeline))
}

fn drive(
    function: &Function,
    target: &Target,
    options: &Options,
    pipeline: Result<&Pipeline, &UnknownPass>,
) -> Optimized {
    let mut driver = Driver {
        function,
        target,
        options,
        pipeline,
        budget: options.budget,
        detector: Detector::new(function),
        replacements: Vec::new(),
        errors: Vec::new(),
    };
    let loops = &driver.detector.loops.all;
    let outermost: Vec<LoopId> = loops.keys().filter(|&id| loops[id].parent.is_none()).collect();
    let nests = driver.nests(&outermost);
    Optimized { replacements: driver.replacements, nests, errors: driver.errors }
}

struct Driver<'a> {
    function: &'a Function,
    target: &'a Target,
    options: &'a Options,
    pipeline: Result<&'a Pipeline, &'a UnknownPass>,
    /// The isl operations that the next region may use.
    budget: u64,
    detector: Detector<'a>,
    replacements: Vec<Replacement>,
    errors: Vec<String>,
}

/// What became of a region that was modelled.
enum Outcome {
    Replaced {
        replacement: Box<Replacement>,
        reason: String,
        transforms: Vec<String>,
        checks: Vec<String>,
    },
    Unchanged(&'static str),
    /// Its inner loops are better taken one by one.
    TooCoarse(&'static str),
    /// Its jscop file could not be written, or was refused.
    Refused(String),
}

impl Driver<'_> {
    /// The speeds of the loops in the nest that came in by inlining and have had their verdict.
    fn inlined(&self, id: LoopId) -> impl Iterator<Item = Option<u32>> {
        let loops = &self.detector.loops;
        loops
            .nest(id)
            .into_iter()
            .map(|inner| self.function.blocks[loops.all[inner].header].hints.visited)
    }

    fn is_new(&self, id: LoopId) -> bool {
        self.inlined(id).any(|speed| speed.is_none())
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

    /// Tries the whole of loop `id`, and if that fails, each loop inside it.
    fn nest(&mut self, id: LoopId) -> Nest {
        let the_loop = self.detector.loops.all[id].clone();
        let mut nest = self.blank(id);
        let work = AssertUnwindSafe(|| self.region(&[id], &mut nest.explanation));
        let attempt = catch_unwind(work).unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Reason::Internal(message.unwrap_or("a panic").into()).into())
        });
        let budget = self.budget;
        match attempt {
            Ok(Outcome::Replaced { replacement, reason, transforms, checks }) => {
                self.detector.replace(&replacement.region);
                self.replacements.push(*replacement);
                return Nest { verdict: Verdict::Optimized, reason, transforms, checks, ..nest };
            }
            Ok(Outcome::Unchanged(reason)) => {
                return Nest {
                    reason: reason.into(),
                    modelled: !the_loop.children.is_empty() || self.options.force,
                    ..nest
                };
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
                nest.explanation.reject(&rejection);
                (nest.verdict, nest.modelled, nest.reason) =
                    (Verdict::Rejected, false, rejection.to_string())
            }
        }
        for part in self.nests(&the_loop.children) {
            if let (None, Some(message)) = (nest.internal_error(), part.internal_error()) {
                nest.reason += &format!("; in an inner loop, internal error: {message}");
            }
            nest.explanation.add_part(part.explanation);
            if part.verdict != Verdict::Optimized {
                continue;
            }
            if nest.verdict != Verdict::Optimized {
                (nest.verdict, nest.reason) =
                    (Verdict::Optimized, format!("only inner loops, as {}", nest.reason));
            }
            nest.transforms.extend(part.transforms);
            nest.checks.extend(part.checks);
        }
        self.budget = budget;
        nest
    }

    fn region(&self, ids: &[LoopId], explanation: &mut Explanation) -> Result<Outcome, Rejection> {
        let id = ids[0];
        let is_off =
            |&block: &Block| self.function.blocks[block].hints.directives.enabled == Some(false);
        if self.detector.loops.all[id].blocks.iter().any(is_off) {
            return Ok(Outcome::TooCoarse(TURNED_OFF));
        }
        let Candidate { region, function } = self.detector.candidate(ids)?;
        let wishes = Wishes::of(&function);
        let (options, force) = (&*wishes.adjust(self.options), self.options.force);
        if self.detector.loops.all[id].children.is_empty()
            && !force
            && !wishes.reorder()
            && !options.threads
            && !options.jscop.is_wanted()
        {
            return Ok(Outcome::Unchanged("a single loop has no other order"));
        }
        let ctx = Ctx::new();
        ctx.set_budget(self.budget);
        let mut scop = builder::build(&ctx, &function)?;
        if scop.loops.values().any(|inner| inner.conditional) && !force && !wishes.reorder() {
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
        let force = force || imported.is_some() || context.is_directed;
        if options.dump {
            eprintln!(
                "// {}: expected speed {:.2}, {} isl operations\n{scop}",
                self.function.name,
                context.speed,
                ctx.operations()
            );
            eprintln!("// passes {pipeline}");
            context.records.iter().for_each(|record| eprintln!("{record}"));
        }
        explanation.refusals = context.refusals;
        explanation.drawings.extend(options.draw.then(|| Drawing::of(&scop)));
        if let Some(reason) = context.stopped {
            return Ok(Outcome::Unchanged(reason));
        }
        if ids.len() > 1 && !context.transforms.iter().any(|it| it.starts_with(schedule::FUSED)) {
            return Ok(Outcome::TooCoarse("fusing the nests gains nothing"));
        }
        let inlined =
            f64::from(ids.iter().flat_map(|&id| self.inlined(id)).flatten().max().unwrap_or(100))
                / 100.0;
        if !force && context.speed <= 1.0 {
            return Ok(Outcome::Unchanged("no other order is expected to be faster"));
        }
        if !force && inlined > 1.0 && context.speed < inlined * GAIN_OVER_INLINED {
            return Ok(Outcome::Unchanged("the loops inlined into it are optimized already"));
        }
        let ast = IslAst::new(&scop)?;
        if options.dump {
            eprintln!("// {} isl operations\n{ast}", ctx.operations());
        }
        if ast.worthwhile.is_false() && !force {
            return Ok(Outcome::Unchanged("it is too small to gain"));
        }
        let name = format!("{}.region{}", self.function.name, self.replacements.len());
        let mut code = codegen::generate(&ast, self.target, &name, force)
            .map_err(|error| Reason::NoCode(error.to_string()))?;
        crate::code_size::check(&code.module)?;
        if options.count && self.target.hosted {
            let loc = self.function.blocks[region.entry].hints.loc.as_ref();
            let place = loc.map(|loc| format!(" at {}:{}", loc.file, loc.line));
            code = codegen::counted(code, &(name + &place.unwrap_or_default()));
        }
        ir::verify_module(&code.module).map_err(|error| Reason::Internal(error.to_string()))?;
        explanation.describe(&scop, &ast, &context.transforms, force);
        let mut checks: Vec<String> = Vec::new();
        for assumption in scop.assumptions {
            if !checks.contains(&assumption.description) {
                checks.push(assumption.description);
            }
        }
        let replacement =
            Box::new(Replacement { region, code, speed: (context.speed * 100.0) as u32 });
        let reason = match imported {
            Some(_) => "its jscop file asks for it".into(),
            None if context.is_directed => "its directives ask for it".into(),
            None => format!(
                "it is expected to run {:.1} times as fast",
                f64::from(replacement.speed) / 100.0
            ),
        };
        Ok(Outcome::Replaced { replacement, reason, transforms: context.transforms, checks })
    }
}
