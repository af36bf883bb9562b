//! Loads whose addresses depend on data. The model takes the memory that they may reach to be
//! constant, which is checked like any other overlap; such a load is then a mere operation.

use crate::analysis::{Evolution, Lookup, Structure};
use crate::expr::Var;
use crate::ir::{Block, Function, InstData, Op};

/// A wider range would take in other arrays, and the check would never pass.
const MAX_SPREAD: i128 = 1 << 20;

/// The address of the load `inst`, if the range of the data is narrow or does not matter.
pub(super) fn find(
    function: &Function,
    structure: &Structure,
    evolution: &mut Evolution,
    inst: &InstData,
    block: Block,
) -> Option<Lookup> {
    if !matches!(inst.op, Op::Load(_)) || !evolution.invariance.is_unwritten(inst.result?) {
        return None;
    }
    let lookup = evolution.lookup(inst.args[0], block)?;
    // LLVM makes whole vectors of a walk along a row that data pick; we would gather each lane.
    let innermost = Var::Counter(structure.loops.depth(block).checked_sub(1)?);
    if lookup.offset.expr.involves(|var| var == innermost) {
        return None;
    }
    if lookup.spread.start().abs().max(lookup.spread.end().abs()) <= MAX_SPREAD {
        return Some(lookup);
    }
    for &block in &structure.order {
        for store in function.insts_in(block).filter(|inst| matches!(inst.op, Op::Store(_))) {
            let address = evolution.form(store.args[0], block).ok()?;
            let (base, _) = evolution.split_address(&address.expr)?;
            if base == lookup.base || !evolution.is_distinct(base) {
                return None;
            }
        }
    }
    evolution.is_distinct(lookup.base).then_some(Lookup { spread: 0..=0, ..lookup })
}
