//! Puts new code beside the regions that it replaces.
//!
//! ```text
//! guard(entry's params): branch gate(inputs), try, entry(...)
//! try:                   branch run(inputs, out), take, entry(...)
//! take:                  jump join(the outputs, loaded from out)
//! entry ... :            the original, whose edges to exit now go to join
//! join(outputs):         jump exit(...)
//! ```
//!
//! All edges are moved before any use is renamed, so adjacent regions need no special care: a guard
//! is just another user of the earlier region's outputs.

mod rename;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;

use crate::ir::{
    Block, Callee, Edge, Effects, Function, Mem, Module, Op, Terminator, Type, Value, ValueDef,
};
use crate::{Optimized, Region, RegionCode};

/// The room for one output in the memory that `run` fills.
const OUTPUT_BYTES: u32 = 8;

impl Optimized {
    /// A module whose first function is `function` with each replacement's guard in front of its
    /// region. The replacements' own functions follow.
    ///
    /// # Panics
    ///
    /// If the replacements were not made for `function`, or break the rules of [`Region`] or
    /// [`RegionCode`].
    pub fn apply(&self, function: &Function) -> Module {
        let mut function = function.clone();
        let mut regions: Vec<Region> = self.replacements.iter().map(|r| r.region.clone()).collect();
        if let Some(first) = regions.iter_mut().find(|region| region.entry == function.entry()) {
            move_off_entry(&mut function, first);
        }
        let joins: Vec<Block> =
            regions.iter().map(|region| add_join(&mut function, region)).collect();
        let guards = redirect_entries(&mut function, &regions);
        for (index, replacement) in self.replacements.iter().enumerate() {
            let (region, code) = (&regions[index], &replacement.code);
            fill_guard(&mut function, region, code, guards[index], joins[index]);
        }
        rename::outputs(&mut function, &regions, &joins);

        let helpers = self.replacements.iter().flat_map(|r| &r.code.module.functions).cloned();
        Module { functions: std::iter::once(function).chain(helpers).collect() }
    }
}

/// Makes room for a guard in front of a region that starts the function.
fn move_off_entry(function: &mut Function, region: &mut Region) {
    let (entry, body) = (function.entry(), function.add_block());
    let is_slot = |&inst: &_| matches!(function.insts[inst].op, Op::StackSlot(_));
    let (slots, rest) = function.blocks[entry].insts.iter().copied().partition(is_slot);
    function.blocks[entry].insts = slots;
    function.blocks[body].insts = rest;
    let jump = Terminator::Jump(Edge { to: body, args: Vec::new() });
    function.blocks[body].terminator =
        std::mem::replace(&mut function.blocks[entry].terminator, jump);
    region.entry = body;
    region.blocks.retain(|&block| block != entry);
    region.blocks.push(body);
}

/// A new block whose parameters have the types and names of `values`.
fn add_block_like(function: &mut Function, name: &str, values: &[Value]) -> Block {
    let block = function.add_block();
    function.blocks[block].name = Some(name.to_owned());
    for &value in values {
        let param = function.add_param(block, function.ty(value));
        function.values[param].name = function.values[value].name.clone();
    }
    block
}

/// The position of `value` among the parameters of `block`, if it is one.
fn param_index(function: &Function, block: Block, value: Value) -> Option<usize> {
    match function.values[value].def {
        ValueDef::Param(owner, index) if owner == block => Some(index),
        _ => None,
    }
}

/// Sends the region's edges to its exit through a new block that takes the outputs.
fn add_join(function: &mut Function, region: &Region) -> Block {
    let join = add_block_like(function, "polyloom.join", &region.outputs);
    let positions: Vec<_> =
        region.outputs.iter().map(|&output| param_index(function, region.exit, output)).collect();
    for &block in &region.blocks {
        let edges = function.blocks[block].terminator.parts_mut().1;
        for edge in edges.iter_mut().filter(|edge| edge.to == region.exit) {
            let leaving = |(&output, position): (&Value, &Option<usize>)| {
                position.map_or(output, |index| edge.args[index])
            };
            let args = region.outputs.iter().zip(&positions).map(leaving).collect();
            *edge = Edge { to: join, args };
        }
    }
    let joined = |param: &Value| {
        let index = region.outputs.iter().position(|output| output == param);
        function.blocks[join].params[index.expect("every parameter of the exit is an output")]
    };
    let args = function.blocks[region.exit].params.iter().map(joined).collect();
    function.blocks[join].terminator = Terminator::Jump(Edge { to: region.exit, args });
    join
}

/// Sends the edges that enter each region from outside to a new, empty block.
fn redirect_entries(function: &mut Function, regions: &[Region]) -> Vec<Block> {
    let mut guard_at = SecondaryMap::new();
    let mut guard_of = SecondaryMap::new();
    let mut guards = Vec::new();
    for region in regions {
        let params = function.blocks[region.entry].params.clone();
        let guard = add_block_like(function, "polyloom.guard", &params);
        guard_at[region.entry] = Some(guard);
        for &block in &region.blocks {
            guard_of[block] = Some(guard);
        }
        guards.push(guard);
    }
    for (block, data) in function.blocks.iter_mut() {
        for edge in data.terminator.parts_mut().1 {
            if let Some(guard) = guard_at[edge.to].filter(|&guard| guard_of[block] != Some(guard)) {
                edge.to = guard;
            }
        }
    }
    guards
}

fn fill_guard(
    function: &mut Function,
    region: &Region,
    code: &RegionCode,
    guard: Block,
    join: Block,
) {
    let entering = function.blocks[guard].params.clone();
    let on_entering = |&input: &Value| {
        param_index(function, region.entry, input).map_or(input, |index| entering[index])
    };
    let mut args: Vec<Value> = region.inputs.iter().map(on_entering).collect();
    // Ends `block`, and gives the one that runs if `condition` holds.
    let go_on_if = |function: &mut Function, block: Block, condition: Value, name: &str| {
        let next = add_block_like(function, name, &[]);
        let fallback = Edge { to: region.entry, args: entering.clone() };
        let edges = [Edge { to: next, args: Vec::new() }, fallback];
        function.blocks[block].terminator = Terminator::Branch(condition, edges);
        next
    };

    let mut block = guard;
    if let Some(gate) = &code.gate {
        let open = inline(function, block, gate, &args);
        block = go_on_if(function, block, open, "polyloom.try");
    }
    let slot = Op::StackSlot(OUTPUT_BYTES * region.outputs.len() as u32);
    let out = emit(function, function.entry(), slot, &[], Type::PTR);
    args.push(out);
    let run = Callee { name: code.module.functions[0].name.clone(), effects: Effects::Any };
    let done = emit(function, block, Op::Call(run), &args, Type::I1);
    let take = go_on_if(function, block, done, "polyloom.take");

    let load = |(&output, index): (&Value, u64)| {
        let offset = function.constant(Type::I64, index * u64::from(OUTPUT_BYTES));
        let address = emit(function, take, Op::PtrAdd, &[out, offset], Type::PTR);
        emit(function, take, Op::Load(Mem::aligned(OUTPUT_BYTES)), &[address], function.ty(output))
    };
    let args = region.outputs.iter().zip(0..).map(load).collect();
    function.blocks[take].terminator = Terminator::Jump(Edge { to: join, args });
}

fn emit(function: &mut Function, block: Block, op: Op, args: &[Value], ty: Type) -> Value {
    let inst = function.append(block, op, args, Some(ty));
    function.insts[inst].result.expect("an instruction with a type has a result")
}

/// Copies the one block of `gate` to the end of `block`, and gives what it returns.
fn inline(function: &mut Function, block: Block, gate: &Function, args: &[Value]) -> Value {
    let mut copies: HashMap<Value, Value> =
        gate.params().iter().copied().zip(args.iter().copied()).collect();
    for (value, data) in &gate.values {
        if let ValueDef::Const(bits) = data.def {
            copies.insert(value, function.constant(data.ty, bits));
        }
    }
    let body = &gate.blocks[gate.entry()];
    for inst in body.insts.iter().map(|&inst| &gate.insts[inst]) {
        let args: Vec<Value> = inst.args.iter().map(|arg| copies[arg]).collect();
        let ty = inst.result.map(|result| gate.ty(result));
        let copy = function.append(block, inst.op.clone(), &args, ty);
        function.insts[copy].flags = inst.flags;
        copies.extend(inst.result.zip(function.insts[copy].result));
    }
    let Terminator::Return(results) = &body.terminator else {
        panic!("the gate @{} has more than one block", gate.name);
    };
    copies[&results[0]]
}
