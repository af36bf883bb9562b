//! Wires calls of new code around the original regions:
//!
//! ```text
//! gate ---> try ---> done ---> join ---> exit
//!   |        |                  ^
//!   '--------'-> fallback -> region
//! ```
//!
//! Regions may be adjacent, and one's outputs another's inputs. So all the joins are made first,
//! then all the gates, and the uses of the outputs are rewritten last.

use std::collections::HashSet;

use polyloom::ir::{self, Op, Type};

use super::lower::Lowering;
use super::site::Site;
use crate::graph::closure;
use crate::import::Import;
use crate::marks::LOOP_ID;
use crate::sys::{Block, Builder, Function, Position, Value};

/// The weights that `__builtin_expect` gives. A call of `run` is long enough not to mind being
/// laid out as cold, and the fallback keeps its registers.
const UNLIKELY: [u64; 2] = [1, 2000];
const LIKELY: [u64; 2] = [2000, 1];

/// The path that a successful call takes.
struct Success {
    block: Block,
    slot: Value,
    /// The value of each output.
    outputs: Vec<Value>,
}

/// Guards each site with a call of the function beside it.
pub fn insert(import: &Import, sites: &[(Site, Function)]) {
    // The original may have more blocks in a region than the import: what is left of a gate.
    let insides: Vec<HashSet<Block>> = sites.iter().map(|(site, _)| inside(site)).collect();
    let successes: Vec<Success> =
        sites.iter().zip(&insides).map(|((site, _), inside)| add_success(site, inside)).collect();
    for (((site, run), inside), success) in sites.iter().zip(&insides).zip(&successes) {
        add_gate(import, site, inside, *run, success);
    }
    for ((site, _), success) in sites.iter().zip(&successes) {
        for (&original, &loaded) in site.outputs.iter().zip(&success.outputs) {
            if original.is_instruction() && site.blocks.contains(&original.block()) {
                original.add_definition(loaded);
            }
        }
    }
}

fn inside(site: &Site) -> HashSet<Block> {
    closure([site.entry], |block| {
        block.successors().into_iter().filter(|&it| it != site.exit).collect()
    })
}

fn add_success(site: &Site, inside: &HashSet<Block>) -> Success {
    let function = site.entry.function();
    let (context, start) = (function.context(), function.entry().instructions().next());
    let word = context.int(64);
    let slot = match site.outputs.len() {
        0 => context.pointer().zero(),
        count => Builder::before(start.expect("a finished block"))
            .alloca(word.array(count as u64))
            .aligned(8),
    };
    let block = site.exit.insert_before("polyloom.done");
    let builder = Builder::at_end(block);
    // Keeps LLVM from merging this block's branch with the fallback's first, after which a caller
    // could no longer see through the guard. It costs no instruction.
    builder.intrinsic("sideeffect", &[], context.void());
    let load = |(index, output): (usize, &Value)| {
        let address = builder.element_address(word, slot, word.constant(index as u64));
        builder.load(output.ty(), address).aligned(8)
    };
    let outputs: Vec<Value> = site.outputs.iter().enumerate().map(load).collect();
    builder.jump(site.exit);
    for phi in site.exit.phis() {
        let index = site.outputs.iter().position(|&it| it == phi);
        phi.add_incoming(outputs[index.expect("`Site` checked it")], block);
    }

    let mut leaving = site.exit.predecessors();
    leaving.retain(|it| *it == block || inside.contains(it));
    // If the exit heads an enclosing loop, the join becomes that loop's latch.
    let only_leaves =
        |it: &&Block| it.successors().iter().all(|to| !closes_loop(**it, *to, inside));
    let latches: Vec<Value> =
        leaving.iter().filter(only_leaves).map(|it| it.terminator()).collect();
    let join = site.exit.split_predecessors(&leaving, ".polyloom.join");
    for latch in latches {
        if let Some(id) = latch.metadata(LOOP_ID) {
            latch.set_metadata(LOOP_ID, None);
            join.terminator().set_metadata(LOOP_ID, Some(id));
        }
    }
    Success { block, slot, outputs }
}

/// Whether the edge leads to a block from which `from` can be reached without leaving the region.
fn closes_loop(from: Block, to: Block, inside: &HashSet<Block>) -> bool {
    let next = |it: Block| if inside.contains(&it) { it.successors() } else { Vec::new() };
    closure([to], next).contains(&from)
}

fn add_gate(import: &Import, site: &Site, inside: &HashSet<Block>, run: Function, done: &Success) {
    let mut entering = site.entry.predecessors();
    entering.retain(|it| !inside.contains(it));
    let gate = site.entry.split_predecessors(&entering, ".polyloom.gate");
    let fallback = site.entry.split_predecessors(&[gate], ".polyloom.fallback");
    let location = site.entry.instructions().find_map(Value::debug_location);
    gate.terminator().erase();

    let builder = Builder::at_end(gate).located(location);
    let mut original = Lowering::new(&import.function, run.module(), &|name| name.to_owned());
    let region = &site.replacement.region;
    let mut args: Vec<Value> = region
        .inputs
        .iter()
        .map(|&input| on_entering(import, input, site.entry, fallback, &mut original, &builder))
        .collect();
    let attempt = fallback.insert_before("polyloom.try");
    match &site.replacement.code.gate {
        Some(test) => {
            let passed =
                Lowering::new(test, run.module(), &|name| name.to_owned()).inline(&builder, &args);
            // A size that the original never looks at may be poison.
            weigh(builder.branch(builder.freeze(passed), attempt, fallback), UNLIKELY);
        }
        None => _ = builder.jump(attempt),
    }

    let (builder, context) = (Builder::at_end(attempt).located(location), run.context());
    args.push(done.slot);
    let call = builder.call(run, &args, context.int(1));
    // The guard should not change what gets inlined where.
    call.call_attributes(Position::Function).add(context.string_attribute("call-inline-cost", "0"));
    if !leaks_pointers(&import.function, region) {
        for index in (0..args.len()).filter(|&index| args[index].ty() == context.pointer()) {
            // `captures(address)`: LLVM can still tell the fallback's arrays apart.
            call.call_attributes(Position::Param(index)).add(context.attribute("captures", 0x33));
        }
    }
    weigh(builder.branch(call, done.block, fallback), LIKELY);
}

/// The value that `input` has when control comes from `fallback` to `entry`.
fn on_entering(
    import: &Import,
    input: ir::Value,
    entry: Block,
    fallback: Block,
    lowering: &mut Lowering,
    builder: &Builder,
) -> Value {
    if let Some(&origin) = import.origins.get(&input) {
        let is_param = entry.phis().any(|phi| phi == origin);
        return if is_param { origin.incoming_from(fallback) } else { origin };
    }
    if let Some(inst) = import.function.def_inst(input) {
        for &arg in &inst.args {
            let value = on_entering(import, arg, entry, fallback, lowering, builder);
            lowering.bind(arg, value);
        }
        lowering.instruction(builder, inst);
    }
    lowering.value(input)
}

/// Whether a pointer that flows into the region may be found somewhere else afterwards.
fn leaks_pointers(function: &ir::Function, region: &polyloom::Region) -> bool {
    let is_pointer = |&value: &ir::Value| function.ty(value) == Type::PTR;
    let insts = region.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    region.outputs.iter().any(is_pointer)
        || insts.map(|&inst| &function.insts[inst]).any(|inst| match inst.op {
            Op::Store(_) => is_pointer(&inst.args[1]),
            Op::Cast(ir::CastOp::PtrToInt) => true,
            _ => false,
        })
}

fn weigh(branch: Value, weights: [u64; 2]) {
    let context = branch.block().function().context();
    let [first, second] = weights.map(|it| context.int(32).constant(it).as_metadata());
    branch
        .set_metadata("prof", Some(context.node(&[context.text("branch_weights"), first, second])));
}
