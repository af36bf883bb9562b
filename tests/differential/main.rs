//! Runs optimized functions in the interpreter, against their originals.

mod assumptions;
mod c;
mod faults;
mod harness;
mod kernels;
mod legality;
mod profit;
mod random;
mod shapes;
mod verdicts;
