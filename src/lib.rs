//! A polyhedral loop optimizer that keeps every bit of the result.
//!
//! It needs no LLVM and has no global state. There are three ways in:
//!
//! | You have | Start at | You get |
//! |---|---|---|
//! | loops and arrays, or SSA | [`ir::FunctionBuilder`], then [`optimize()`] | IR with vectors and threads, or [C](ir::emit_c), and a verdict on each nest |
//! | domains, accesses and a schedule | [`poly::Model`] | dependences, checked edits, and loops to lower yourself |
//! | one of Polly's files | [`jscop::Jscop`] | the same model, and the file back |
//!
//! ```
//! use polyloom::ir::{FunctionBuilder, Type, emit_c};
//! use polyloom::{Options, Target, Verdict, optimize};
//!
//! // for j, i: b[i][j] = 2 * a[i][j]
//! let mut f = FunctionBuilder::new("twice", &[]);
//! let n = f.scalar_param("n", Type::I64);
//! let [a, b] = ["a", "b"].map(|name| f.array_param(name, Type::F32, [n, n]));
//! f.for_loop("j", 0, n, |f, j| {
//!     f.for_loop("i", 0, n, |f, i| {
//!         let x = f.read(&a, [i, j]);
//!         let y = f.mul(x, 2.0);
//!         f.write(&b, [i, j], y);
//!     });
//! });
//! let function = f.finish(&[])?;
//!
//! let optimized = optimize(&function, &Target::AVX2, &Options::default());
//! assert_eq!(optimized.nests[0].verdict, Verdict::Optimized);
//! println!("{}", emit_c(&optimized.apply(&function), &Target::AVX2)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules [`pass`], [`scop`], [`dependence`], [`expr`] and [`isl`] are only for writing a pass
//! of your own, to run with [`optimize_with`]. They show the optimizer's own data, and change with it.

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod analysis;
mod ast;
mod codegen;
pub mod dependence;
pub mod explain;
pub mod expr;
pub mod ir;
#[allow(unsafe_code, reason = "it wraps a C library")]
pub mod isl;
pub mod jscop;
mod optimize;
mod options;
pub mod pass;
pub mod poly;
mod region;
mod report;
mod schedule;
pub mod scop;
mod splice;
mod target;
mod transform;

pub use analysis::deduce_attributes;
pub use codegen::{COUNTER_BYTES, COUNTERS};
pub use optimize::{
    DEFAULT_PASSES, Optimized, TURNED_OFF, optimize, optimize_with, passes, pipeline,
};
pub use options::Options;
pub use region::{Region, RegionCode, Replacement};
pub use report::{Nest, Verdict};
pub use target::{Target, UnknownTarget};

/// The manual's examples are tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/library.md"), include_str!("../docs/polyhedral.md"), include_str!("../docs/adding-a-pass.md"))]
struct Manual;
