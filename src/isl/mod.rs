//! Safe handles on [isl](https://libisl.sourceforge.io), the integer set library.
//!
//! This module holds the library's only `unsafe` code. It knows nothing of loops or IR.
//!
//! - It wraps what the optimizer uses, and the basic algebra of [`Set`], [`Map`], [`UnionSet`] and
//!   [`UnionMap`]. One more function takes one more line in this module's tables.
//! - A method has isl's name without the type prefix and without `get_`: `isl_set_get_space` is
//!   [`Set::space`]. isl's manual says what each one computes.
//! - Arguments are borrowed, and no method changes them.
//! - Positions and counts are `usize`, and numbers are `i64`. Results that may be rational,
//!   infinite or large are a [`Val`].
//! - A failure is an [`Error`], never `false` or an empty set. isl neither prints nor aborts.
//!
//! ```
//! use polyloom::isl::{Ctx, Map, Set};
//!
//! let ctx = Ctx::new();
//! let domain = Set::parse(&ctx, "{ S[i] : 0 <= i < 10 }")?;
//! let access = Map::parse(&ctx, "{ S[i] -> A[2i + 1] }")?;
//! assert_eq!(domain.apply(&access)?.dim_max_val(0)?.to_i64()?, 19);
//! # Ok::<(), polyloom::isl::Error>(())
//! ```

mod affine;
mod ast;
mod callback;
mod context;
mod convert;
mod flow;
mod handle;
mod map;
mod schedule;
mod set;
mod space;
#[cfg(test)]
mod tests;
mod value;

pub use affine::{Aff, MultiAff, MultiUnionPwAff, PwAff, PwMultiAff, UnionPwAff};
pub use ast::{AstBuild, AstExpr, AstNode, AstOp, ExprView, NodeView};
pub use context::{Ctx, Error, Result, version};
pub use flow::{UnionAccessInfo, UnionFlow};
pub use map::{Map, UnionMap};
pub use schedule::{LoopType, NodeKind, Schedule, ScheduleConstraints, ScheduleNode};
pub use set::{BasicSet, Constraint, Point, Set, UnionSet};
pub use space::{Dim, Id, LocalSpace, Space};
pub use value::Val;
