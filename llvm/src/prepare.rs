//! Dissolves the tiny loops that `std::min({a, b, c})` and its like leave inside a nest.
//!
//! Their list lives in a stack variable, which makes the nest around them impossible to model.
//! So does a loop over a small local array, or over the offsets of a cell's neighbours.
//! LLVM would unroll them and put the list in registers a few passes later; we only do so sooner.

use crate::graph::closure;
use crate::marks;
use crate::sys::{Function, Host, Loop, Opcode, Value};

const MAX_TRIPS: u32 = 10;
/// The same with the loops inside. LLVM treats a larger nest from the inside out, and better so.
const MAX_INSTANCES: u32 = 32;
/// The most instructions in a loop that does more than read its list.
const MAX_BODY: usize = 80;

/// What turns the unrolled loads into values.
const PASSES: &str = "instcombine<no-verify-fixpoint>,sroa,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg";

/// Returns whether there were any, in which case `loops` is out of date.
pub fn dissolve_list_loops(function: Function, loops: &[Loop], host: Host) -> bool {
    let instances = |lp: &Loop| {
        let nest = loops.iter().filter(|inner| lp.blocks.contains(&inner.header));
        nest.map(|inner| host.constant_trip_count(inner.header)).fold(1, u32::saturating_mul)
    };
    let is_list_loop = |lp: &&Loop| {
        lp.depth > 1
            && (lp.blocks.len() == 1 && only_reads_the_stack(lp) || walks_a_list(lp))
            && !marks::has_unroll_pragma(lp)
            && (1..=MAX_TRIPS).contains(&host.constant_trip_count(lp.header))
            && (1..=MAX_INSTANCES).contains(&instances(lp))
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

/// Whether the loop is small, and steps through a local array, or through a constant list that goes
/// into its addresses.
fn walks_a_list(lp: &Loop) -> bool {
    let insts = || lp.blocks.iter().flat_map(|block| block.instructions());
    let is = |value: &Value, opcode| value.opcode() == Some(opcode);
    let is_arithmetic = |value: &Value| {
        use Opcode::{LLVMAlloca, LLVMCall, LLVMLoad, LLVMPHI};
        value.opcode().is_some_and(|it| !matches!(it, LLVMPHI | LLVMLoad | LLVMCall | LLVMAlloca))
    };
    let sources = |value: Value| {
        closure([value], |it| if is_arithmetic(&it) { it.operands().collect() } else { Vec::new() })
    };
    let steps_through = |address: Value, is_list: &dyn Fn(&Value) -> bool| {
        let is_counter = |it: &Value| is(it, Opcode::LLVMPHI) && it.block() == lp.header;
        let is_known =
            |it: &Value| is_list(it) || is_counter(it) || is_arithmetic(it) || it.is_constant();
        let parts = sources(address);
        parts.iter().any(is_counter) && parts.iter().any(is_list) && parts.iter().all(is_known)
    };
    let is_table = |it: &Value| it.is_global_variable() && it.has_known_contents();
    let is_offset =
        |load: &Value| is(load, Opcode::LLVMLoad) && steps_through(load.operand(0), &is_table);
    let mut addresses = insts().filter(|it| is(it, Opcode::LLVMGetElementPtr));
    insts().count() <= MAX_BODY
        && addresses.any(|address| {
            steps_through(address, &|it| is(it, Opcode::LLVMAlloca))
                || sources(address).iter().any(is_offset)
        })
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
