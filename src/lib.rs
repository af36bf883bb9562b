//! A polyhedral loop optimizer that keeps every bit of the result.

pub mod ir;
pub mod isl;
mod optimize;
mod options;
mod report;
mod splice;
mod target;

pub use optimize::{Optimized, Region, RegionCode, Replacement, optimize};
pub use options::Options;
pub use report::{Nest, Verdict};
pub use target::Target;
