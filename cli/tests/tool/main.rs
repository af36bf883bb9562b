//! The program as a user meets it: explanations, directives, bisection and build systems.

mod advice;
mod builds;
mod control;
mod explain;
mod report;
#[path = "../support/mod.rs"]
mod support;
