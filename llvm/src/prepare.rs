//! Dissolves the tiny loops that `std::min({a, b, c})` and its like leave inside a nest.
//!
//! Their list lives in a stack variable, which makes the nest around them impossible to model.
//! LLVM would unroll them and put the list in registers a few passes later; we only do so sooner.

use crate::graph::closure;
use crate::marks;
use crate::sys::{Function, Host, Loop, Opcode, Value};

const MAX_TRIPS: u32 = 8;

/// What turns the unrolled loads into values.
const PASSES: &str = "instcombine<no-verify-fixpoint>,sroa,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg";

/// Returns whether there were any, in which case `loops` is out of date.
pub fn dissolve_list_loops(function: Function, loops: &[Loop], host: Host) -> bool {
    let is_list_loop = |lp: &&Loop| {
        lp.depth > 1
            && lp.blocks.len() == 1
            && only_reads_the_stack(lp)
            && !marks::has_unroll_pragma(lp)
            && (1..=MAX_TRIPS).contains(&host.constant_trip_count(lp.header))
    };
    let found: Vec<&Loop> = loops.iter().filter(is_list_loop).collect();
    if found.is_empty() {
        return false;
    }
    found.into_iter().for_each(marks::request_full_unroll);
    host.unroll_requested_loops(function);
    host.run_passes(function, PASSES).expect("the passes exist");
    true
}

fn only_reads_the_stack(lp: &Loop) -> bool {
    let is_load = |inst: &Value| inst.opcode() == Some(Opcode::LLVMLoad);
    let may_write = |inst: Value| {
        inst.opcode() == Some(Opcode::LLVMStore) || inst.is_call() && inst.intrinsic().is_none()
    };
    let loads: Vec<Value> = lp.header.instructions().filter(is_load).collect();
    !loads.is_empty()
        && !lp.header.instructions().any(may_write)
        && loads.iter().all(|load| is_on_the_stack(load.operand(0)))
}

fn is_on_the_stack(address: Value) -> bool {
    let bases = |value: Value| match value.opcode() {
        Some(Opcode::LLVMGetElementPtr) => vec![value.operand(0)],
        Some(Opcode::LLVMSelect) => vec![value.operand(1), value.operand(2)],
        Some(Opcode::LLVMPHI) => value.operands().collect(),
        _ => Vec::new(),
    };
    let mut roots = closure([address], bases).into_iter().filter(|&it| bases(it).is_empty());
    roots.all(|root| root.opcode() == Some(Opcode::LLVMAlloca))
}
