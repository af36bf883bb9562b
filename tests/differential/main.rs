//! Runs optimized functions in the interpreter, against their originals.

mod assumptions;
mod c;
mod harness;
mod kernels;
mod random;
mod verdicts;
