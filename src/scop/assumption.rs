//! What the model takes for granted, and generated code checks.

use super::Extent;
use crate::expr::Cond;

/// Parameters in bounds and subscripts are checked to fit this many bits, apart from the sign.
/// That leaves room for the arithmetic of generated loops.
pub const MAX_PARAM_BITS: u32 = 40;

/// Why something is assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssumptionKind {
    /// Sizes are within [`MAX_PARAM_BITS`], and the deepest loop runs.
    Size,
    /// No counter, bound or subscript wraps around.
    NoWrap,
    /// Every loop ends.
    Finite,
    /// No assertion fails.
    NoAbort,
    /// Different subscripts give different addresses.
    InBounds,
    /// What is written through one array is not touched through another.
    NoOverlap,
}

/// A condition on parameters. If evaluating it overflows, it counts as false.
#[derive(Clone, Debug)]
pub struct Assumption {
    /// Why.
    pub kind: AssumptionKind,
    /// What, for a report.
    pub description: String,
    /// What must hold.
    pub cond: Cond,
    /// No two of these intervals may overlap either, unless both are only read. This is checked
    /// last, since it reads row tables.
    pub apart: Vec<Extent>,
}
