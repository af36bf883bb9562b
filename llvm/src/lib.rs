//! The polyloom pass plugin for LLVM 22.
//!
//! Two passes do the work. `polyloom-guard` imports a function, optimizes it, and puts a guarded
//! call beside each region that has new code. `polyloom-define` later gives those callees their
//! bodies: the inliner's call graph would not survive a function defined under its feet. The pass
//! `polyloom` is one after the other, behind `polyloom-annotations`.

#![deny(unsafe_code)]

mod annotations;
mod contain;
mod eligibility;
mod entry;
mod export;
mod graph;
mod import;
mod marks;
mod pass;
mod pragmas;
mod prepare;
mod spelling;
mod suffixes;
mod sys;
mod target;
mod verdict;

pub use pass::substitute_optimizer;
