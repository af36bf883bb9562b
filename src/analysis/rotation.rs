//! Rotated loops, whose first test stands in front of them and whose others are at the bottom.

use super::{LoopId, Structure};
use crate::ir::{Block, Function, Terminator};

impl Structure {
    /// Whether the branch to `block` is the first test of a rotated loop, and not a choice between
    /// two loops.
    pub fn is_behind_loop_guard(&self, function: &Function, block: Block) -> bool {
        let [guard] = self.cfg.preds(block)[..] else { return false };
        let entered = |from| self.onward(function, from).find_map(|at| self.loops.headed_by(at));
        function.successors(guard).all(|to| to == block || entered(to).is_none())
            && entered(block).is_some_and(|id| self.tests_at_the_bottom(function, id))
    }

    /// Whether some exit test of the loop is followed by nothing but its next iteration.
    fn tests_at_the_bottom(&self, function: &Function, id: LoopId) -> bool {
        let the_loop = &self.loops.all[id];
        let is_inside = |to: Block| self.loops.contains(Some(id), to);
        let tests = the_loop.blocks.iter().filter(|&&at| !function.successors(at).all(is_inside));
        tests.flat_map(|&at| function.successors(at)).any(|to| {
            let is_busy =
                |&at: &Block| at == the_loop.header || !function.blocks[at].insts.is_empty();
            self.onward(function, to).find(is_busy) == Some(the_loop.header)
        })
    }

    /// `from`, and the blocks that it jumps on to, up to the first that joins or branches.
    fn onward(&self, function: &Function, from: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(from), move |&at| match &function.blocks[at].terminator {
            Terminator::Jump(edge) if self.cfg.preds(at).len() == 1 => Some(edge.to),
            _ => None,
        })
    }
}
