//! The whole path, from a function to new code for its loop nests.

mod code_size;
mod nests;
mod region;
mod wishes;

use std::rc::Rc;

pub use wishes::TURNED_OFF;

use crate::analysis::LoopId;
use crate::ir::Function;
use crate::pass::{Pipeline, ScopPass, UnknownPass};
use crate::scop::detect::Detector;
use crate::{Nest, Options, Replacement, Target, schedule, transform};

/// The passes that run unless [`Options::passes`] names others.
pub const DEFAULT_PASSES: &str = "simplify,forward-op-tree,privatize-arrays?,delicm,simplify,\
    gather?,unroll,privatize,split-borders,collapse,unmask,narrow,schedule";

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
        Rc::new(schedule::Gather),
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

impl Driver<'_> {
    /// The speeds of the loops in the nest that came in by inlining and have had their verdict.
    fn inlined(&self, id: LoopId) -> impl Iterator<Item = Option<u32>> {
        let loops = &self.detector.loops;
        loops
            .nest(id)
            .into_iter()
            .map(|inner| self.function.blocks[loops.all[inner].header].hints.visited)
    }
}
