//! The library as a compiler uses it: the IR level with emitted C, the polyhedral level, and jscop.

mod edits;
mod emit;
mod exchange;
mod files;
mod mutants;
mod programs;
mod replay;
mod stored;
mod verdicts;
