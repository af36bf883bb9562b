//! A part of a function, and new code to put beside it.

use crate::ir::{Block, Function, Module, Value};

/// A part of a function with one entry block and one exit block.
#[derive(Clone, Debug)]
pub struct Region {
    /// The first block. It may have several predecessors outside, and may head a loop.
    pub entry: Block,
    /// The block after the region, not part of it. It may have other predecessors too.
    pub exit: Block,
    /// The blocks inside, with those dead ends (failed assertions) that only they lead to. In a
    /// region of several nests, edges from outside may lead to them; those run the original.
    pub blocks: Vec<Block>,
    /// The values that flow in. A parameter of `entry` stands for its value on entering.
    pub inputs: Vec<Value>,
    /// The values that flow out: those defined inside and used after `exit`, and every parameter
    /// of `exit`, which stands for the value passed to it on leaving.
    pub outputs: Vec<Value>,
}

/// New code for a region. To use it: `if gate(inputs) && run(inputs, out) { take outputs from out }
/// else { the original }`.
#[derive(Clone, Debug)]
pub struct RegionCode {
    /// A cheap test of the sizes, to be inlined: one block of pure instructions that takes the
    /// region's inputs and returns an `i1`.
    pub gate: Option<Function>,
    /// The first function is `run`. It takes the inputs, then the address of 8 bytes for each
    /// output. If it returns false, it has changed nothing. The others are its helpers.
    pub module: Module,
}

/// A region, and the code to put beside it.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// The original, which stays as the fallback.
    pub region: Region,
    /// The new code.
    pub code: RegionCode,
    /// The expected speed, as a percentage of the original's.
    pub speed: u32,
}
