//! The pass manager: runs passes on a Scop, and keeps the analyses that they preserve.
//!
//! ```
//! use polyloom::pass::{PassContext, Pipeline, Preserved, ScopPass};
//! use polyloom::{isl, scop::Scop};
//! use std::rc::Rc;
//!
//! struct Census;
//!
//! impl ScopPass for Census {
//!     fn name(&self) -> &str {
//!         "census"
//!     }
//!
//!     fn run(&self, scop: &mut Scop, context: &mut PassContext) -> isl::Result<Preserved> {
//!         context.remark(format!("{} statements", scop.schedule.stmts().len()));
//!         Ok(Preserved::all())
//!     }
//! }
//!
//! let mut known = polyloom::passes();
//! known.push(Rc::new(Census));
//! let pipeline = Pipeline::parse("simplify, census, schedule", &known)?;
//! assert_eq!(pipeline.to_string(), "simplify,census,schedule");
//! # Ok::<(), polyloom::pass::UnknownPass>(())
//! ```

mod analysis;
mod pipeline;
mod record;
mod verify;

use std::collections::BTreeMap;

pub use analysis::{Analyses, Analysis, Preserved};
pub use pipeline::{Observer, Pipeline, UnknownPass};
pub use record::PassRecord;
pub use verify::verify;

use crate::explain::Label;
use crate::expr::Var;
use crate::isl::Result;
use crate::scop::{ArrayId, Scop};
use crate::{Options, Target};

/// A transformation of a Scop.
pub trait ScopPass {
    /// Its name in a pipeline.
    fn name(&self) -> &str;

    /// Why it cannot run on `scop`. A pipeline then skips it, with this as its remark.
    fn obstacle(&self, _scop: &Scop) -> Option<&'static str> {
        None
    }

    /// Transforms `scop`. After an error the Scop is thrown away.
    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved>;
}

/// The estimated cost of a region as it was written.
#[derive(Clone, Debug)]
pub struct Baseline {
    /// The values that the parameters were taken to have.
    pub params: BTreeMap<Var, i64>,
    /// The value for any other.
    pub size: i64,
    /// The cycles at those values.
    pub cycles: f64,
}

/// What passes share.
#[derive(Clone)]
pub struct PassContext<'a> {
    /// The machine.
    pub target: &'a Target,
    /// What the user asked for.
    pub options: &'a Options,
    /// The cached analyses.
    pub analyses: Analyses,
    /// What has been done, for the report.
    pub transforms: Vec<String>,
    /// How many times as fast as the original the Scop is now expected to run.
    pub speed: f64,
    /// A pass has removed something that kept the original from being vectorized.
    pub was_irregular: bool,
    /// The statements stand in for others, so only their order may change.
    pub keeps_statements: bool,
    /// The cost of the original, once a pass has estimated it. `speed` is relative to this, so that
    /// two versions of one Scop can be compared.
    pub baseline: Option<Baseline>,
    /// The original computes in 32 bits what a pass has narrowed.
    pub was_wider: bool,
    /// Arrays in memory that was allocated for the region, and that nothing reads after it.
    pub scratch: Vec<ArrayId>,
    /// Why the region is not worth more work. Setting it ends the pipeline.
    pub stopped: Option<&'static str>,
    /// The order is the one that the user's directives ask for, whether it pays or not.
    pub is_directed: bool,
    /// The directives that could not be followed.
    pub refusals: Vec<Label>,
    /// The passes that have run, in order.
    pub records: Vec<PassRecord>,
    /// The record of the pass that is running.
    current: PassRecord,
}

impl<'a> PassContext<'a> {
    /// A context for a Scop that no pass has seen.
    pub fn new(target: &'a Target, options: &'a Options) -> PassContext<'a> {
        PassContext {
            target,
            options,
            analyses: Analyses::default(),
            transforms: Vec::new(),
            was_irregular: false,
            keeps_statements: false,
            speed: 1.0,
            baseline: None,
            was_wider: false,
            scratch: Vec::new(),
            stopped: None,
            is_directed: false,
            refusals: Vec::new(),
            records: Vec::new(),
            current: PassRecord::default(),
        }
    }

    /// Adds to what the user's report says has been done, unless it is there already.
    pub fn report(&mut self, transform: impl Into<String>) {
        let transform = transform.into();
        if !self.transforms.contains(&transform) {
            self.transforms.push(transform);
        }
    }

    /// Notes something about the running pass, such as why it left an array alone.
    pub fn remark(&mut self, text: impl Into<String>) {
        self.current.remarks.push(text.into());
    }

    /// Notes that the running pass did `action` to `subject`, and counts it.
    pub fn did(&mut self, action: &'static str, subject: impl std::fmt::Display) {
        *self.current.counts.entry(action).or_default() += 1;
        self.remark(format!("{action}: {subject}"));
    }

    /// What the running pass preserves, if each of its changes went through [`PassContext::did`].
    pub fn preserved(&self) -> Preserved {
        Preserved::unless(!self.current.counts.is_empty())
    }
}
