//! Retires the guards of inlined callees that stand in the way of new ones.
//!
//! The optimizer saw such a guard as always taking its fallback. Where a new region relies on that
//! view, the guard is made to do just that, which it is always allowed to.

use std::collections::HashSet;

use super::site::{Site, is_hint};
use crate::graph::closure;
use crate::import::Import;
use crate::sys::{Block, Builder, Function, Opcode, Value};

/// Leaves the original with no use or edge that contradicts the import around `sites`.
pub fn retire<'a>(import: &Import, sites: impl Iterator<Item = &'a Site<'a>> + Clone) {
    let imported: HashSet<Block> = import.blocks.values().copied().collect();
    let is_in_the_way = |&call: &Value| {
        let guard = Guard::new(call, &imported);
        sites.clone().any(|site| guard.meets(site))
    };
    let retired: Vec<Value> = import.guards.iter().copied().filter(is_in_the_way).collect();
    let users = sites.flat_map(|site| &site.unseen_uses).map(|&(user, _)| user);
    for hint in users.filter(|&user| is_hint(user)).collect::<HashSet<_>>() {
        hint.erase();
    }
    retired.into_iter().for_each(take_fallback);
    fold_constant_branches(import.original);
}

/// Removes a guard's call, as if it always failed.
pub fn take_fallback(call: Value) {
    call.replace_uses_with(call.ty().zero());
    call.erase();
}

struct Guard {
    call: Value,
    /// The blocks that test its gate or depend on its result.
    deciding: HashSet<Block>,
    /// The block of the call, and those that only run if it succeeds.
    unseen: HashSet<Block>,
}

impl Guard {
    fn new(call: Value, imported: &HashSet<Block>) -> Guard {
        let dependents = closure([call], |inst| inst.users());
        let deciding = dependents.into_iter().map(Value::block).chain(call.block().predecessors());
        let unseen = closure([call.block()], |block| {
            block.successors().into_iter().filter(|it| !imported.contains(it)).collect()
        });
        Guard { call, deciding: deciding.collect(), unseen }
    }

    fn meets(&self, site: &Site) -> bool {
        let fallback = self.call.block().successors().pop();
        let enters =
            |to: Block| site.blocks.contains(&to) && (to != site.entry || Some(to) == fallback);
        !self.deciding.is_disjoint(&site.blocks)
            || self.unseen.iter().flat_map(|block| block.successors()).any(enters)
            || site.unseen_uses.iter().any(|(_, block)| self.unseen.contains(block))
            || site.sources.iter().any(|&source| self.skips(source, site.entry))
    }

    /// Whether success leads to `block` without `value` having been computed.
    fn skips(&self, value: Value, block: Block) -> bool {
        if !value.is_instruction() || value.block() == block {
            return false;
        }
        let avoiding = |from: Block| {
            closure([from], |it| if it == value.block() { Vec::new() } else { it.successors() })
        };
        avoiding(block.function().entry()).contains(&self.call.block())
            && avoiding(self.call.block()).contains(&block)
    }
}

/// Cuts the edges that import did not follow. No phi goes, as the import refers to them.
fn fold_constant_branches(function: Function) {
    for block in function.blocks() {
        let branch = block.terminator();
        let condition = (branch.opcode() == Some(Opcode::LLVMBr)).then(|| branch.condition());
        let Some(condition) = condition.flatten().filter(|it| it.is_constant_int()) else {
            continue;
        };
        let (successors, taken) = (block.successors(), usize::from(condition.zero_extended() == 0));
        successors[1 - taken].remove_predecessor(block);
        Builder::before(branch).jump(successors[taken]);
        branch.erase();
    }
    function.remove_unreachable_blocks();
}
