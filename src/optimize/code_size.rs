//! Limits on new code, which bound the time that a compiler's back end takes for it.

use crate::ir::{Module, Op};
use crate::scop::Reason;

const MAX_INSTRUCTIONS: usize = 20_000;
/// LLVM's schedulers compare each pair of accesses in a block: a thousand take seconds.
const MAX_ACCESSES_IN_BLOCK: usize = 800;

/// Fails if `module` would be slow to compile.
pub(super) fn check(module: &Module) -> Result<(), Reason> {
    let (mut instructions, mut accesses) = (0, 0);
    for function in &module.functions {
        for block in function.blocks.values() {
            let ops = block.insts.iter().map(|&inst| &function.insts[inst].op);
            instructions += block.insts.len();
            accesses = accesses.max(ops.filter(|op| is_access(op)).count());
        }
    }
    Reason::limit("instructions in its new code", instructions, MAX_INSTRUCTIONS)?;
    Reason::limit("loads and stores in one block of its new code", accesses, MAX_ACCESSES_IN_BLOCK)
}

fn is_access(op: &Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_))
}
