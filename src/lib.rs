//! A polyhedral loop optimizer that keeps every bit of the result.

mod analysis;
pub mod ast;
pub mod codegen;
pub mod dependence;
pub mod expr;
pub mod ir;
pub mod isl;
pub mod jscop;
mod optimize;
mod options;
pub mod pass;
pub mod poly;
mod report;
pub mod schedule;
pub mod scop;
mod splice;
mod target;
pub mod transform;

pub use analysis::deduce_attributes;
pub use optimize::{
    DEFAULT_PASSES, Optimized, Region, RegionCode, Replacement, optimize, optimize_with, passes,
    pipeline,
};
pub use options::Options;
pub use report::{Nest, Verdict};
pub use target::{Target, UnknownTarget};

/// The manual's examples are tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/library.md"), include_str!("../docs/polyhedral.md"))]
struct Manual;
