//! One verdict for each loop nest.

use crate::explain::Explanation;
use crate::ir::{Block, SourceLoc};

/// What became of a loop nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// New code replaces all or part of it.
    Optimized,
    /// It was modelled, and its own order was the best found.
    Unchanged,
    /// It could not be modelled.
    Rejected,
}

impl Verdict {
    /// The word that reports use.
    pub const fn name(self) -> &'static str {
        match self {
            Verdict::Optimized => "optimized",
            Verdict::Unchanged => "unchanged",
            Verdict::Rejected => "rejected",
        }
    }
}

/// The verdict on one outermost loop.
#[derive(Clone, Debug)]
pub struct Nest {
    /// The function that holds it.
    pub function: String,
    /// The header of the outermost loop.
    pub header: Block,
    /// Where it starts.
    pub loc: Option<SourceLoc>,
    /// What became of it.
    pub verdict: Verdict,
    /// Whether the whole nest was modelled, not just loops inside it.
    pub modelled: bool,
    /// Why, in a sentence.
    pub reason: String,
    /// What was done to it.
    pub transforms: Vec<String>,
    /// What is checked at run time before the new code runs.
    pub checks: Vec<String>,
    /// The details, on the lines of the source.
    pub explanation: Explanation,
}

impl Nest {
    /// The fault of polyloom's own that kept a part of the nest as it was, if there was one.
    pub fn internal_error(&self) -> Option<&str> {
        self.reason.split_once("internal error: ").and_then(|(_, message)| message.lines().next())
    }
}
