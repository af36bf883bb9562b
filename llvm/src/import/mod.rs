//! Translates an LLVM function to polyloom's IR, without changing it.
//!
//! Invariant: the import computes what the original does when every guard that we inserted earlier
//! takes its fallback. Blocks that only run otherwise are not imported.

mod address;
mod call;
mod describe;
mod fields;
mod instruction;
mod names;

use std::collections::HashMap;

use polyloom::ir::{self, Edge, Flags, Op, Terminator, Type};

use crate::marks;
use crate::spelling::import_type;
use crate::sys::{Block, Function, Host, Loop, Opcode, Position, Value};

/// An imported function, and the way back to the original.
pub struct Import {
    pub function: ir::Function,
    pub original: Function,
    /// The block that each of ours stands for.
    pub blocks: HashMap<ir::Block, Block>,
    /// The value that each of ours stands for. Constants and the steps of an address have none.
    pub origins: HashMap<ir::Value, Value>,
    /// Instructions that were imported as another value, which they equal.
    pub aliases: Vec<(Value, ir::Value)>,
    /// Parameters that stand for this thread's copy of a variable.
    pub thread_locals: Vec<(ir::Value, Value)>,
    /// Calls of code that we generated earlier, which were imported as `false`.
    pub guards: Vec<Value>,
    /// Where the lifetimes of local variables start and end. The import has them live throughout.
    pub lifetime_markers: Vec<Value>,
}

impl Import {
    /// Our block for the header of each of `loops` that was imported.
    pub fn headers(&self, loops: &[Loop]) -> HashMap<Block, ir::Block> {
        let mut ours: HashMap<_, _> = self.blocks.iter().map(|(new, old)| (*old, *new)).collect();
        loops.iter().filter_map(|lp| ours.remove_entry(&lp.header)).collect()
    }
}

/// Imports `original`. `is_run` recognizes the functions that our guards call.
pub fn import(
    original: Function,
    loops: &[Loop],
    host: Host,
    is_run: &dyn Fn(Function) -> bool,
) -> Import {
    let result = Some(original.return_type()).filter(|ty| !ty.is_void()).map(import_type);
    let function = ir::Function::new(original.name(), &[], result.as_slice());
    let entry = function.entry();
    let mut importer = Importer {
        out: Import {
            function,
            original,
            blocks: HashMap::from([(entry, original.entry())]),
            origins: HashMap::new(),
            aliases: Vec::new(),
            thread_locals: Vec::new(),
            guards: Vec::new(),
            lifetime_markers: Vec::new(),
        },
        host,
        is_run,
        values: HashMap::new(),
        blocks: HashMap::from([(original.entry(), entry)]),
        pending: vec![original.entry()],
        block: entry,
        loc: None,
    };
    importer.arguments();
    // A block is queued by a predecessor, so all that dominates it has been imported by then.
    while let Some(block) = importer.pending.pop() {
        importer.block(block);
    }
    importer.bypass_gates();
    for lp in loops {
        if let Some(&header) = importer.blocks.get(&lp.header) {
            importer.out.function.blocks[header].hints = marks::hints(lp);
        }
    }
    importer.name_values();
    importer.out
}

struct Importer<'a> {
    out: Import,
    host: Host,
    is_run: &'a dyn Fn(Function) -> bool,
    values: HashMap<Value, ir::Value>,
    blocks: HashMap<Block, ir::Block>,
    /// Blocks that are known to be reachable, and still empty.
    pending: Vec<Block>,
    /// Where new instructions go, and their place in the source.
    block: ir::Block,
    loc: Option<ir::SourceLoc>,
}

impl Importer<'_> {
    fn arguments(&mut self) {
        for (index, argument) in self.out.original.params().into_iter().enumerate() {
            let attributes = self.out.original.attributes(Position::Param(index));
            let param = self.add_param(argument);
            self.out.function.values[param].distinct =
                attributes.has("noalias") || attributes.has("byval");
        }
    }

    fn add_param(&mut self, original: Value) -> ir::Value {
        let entry = self.out.function.entry();
        let param = self.out.function.add_param(entry, import_type(original.ty()));
        self.define(original, param);
        param
    }

    fn define(&mut self, original: Value, value: ir::Value) {
        self.values.insert(original, value);
        self.out.origins.insert(value, original);
    }

    fn alias(&mut self, inst: Value, value: ir::Value) {
        self.values.insert(inst, value);
        self.out.aliases.push((inst, value));
    }

    fn value(&mut self, original: Value) -> ir::Value {
        if let Some(&value) = self.values.get(&original) {
            return value;
        }
        assert!(original.is_constant(), "a value is used before its definition");
        let ty = import_type(original.ty());
        if ty != Type::OPAQUE {
            if let Some(bits) = self.bits(original, ty) {
                return self.out.function.constant(ty, bits);
            }
            if let Some(address) = self.constant_address(original) {
                return address;
            }
        }
        let param = self.add_param(original);
        self.describe_global(param, original);
        param
    }

    fn bits(&self, constant: Value, ty: Type) -> Option<u64> {
        if constant.is_constant_int() {
            Some(constant.zero_extended())
        } else if constant.is_constant_float() {
            let integer = self.out.original.context().int(ty.bits());
            Some(constant.constant_bitcast(integer).zero_extended())
        } else {
            (constant.is_undefined() || constant.is_null_pointer()).then_some(0)
        }
    }

    fn describe_global(&mut self, param: ir::Value, global: Value) {
        let data = &mut self.out.function.values[param];
        data.distinct = data.ty == Type::PTR && global.is_global_variable();
        data.constant = data.distinct && global.has_known_contents();
    }

    fn values(&mut self, originals: impl IntoIterator<Item = Value>) -> Vec<ir::Value> {
        originals.into_iter().map(|original| self.value(original)).collect()
    }

    /// Appends an instruction to the current block.
    fn append(&mut self, op: Op, args: &[ir::Value], ty: Option<Type>) -> &mut ir::InstData {
        let inst = self.out.function.append(self.block, op, args, ty);
        let data = &mut self.out.function.insts[inst];
        data.loc = self.loc.clone();
        data
    }

    /// Appends an instruction that has a result.
    fn compute(&mut self, op: Op, args: &[ir::Value], ty: Type, flags: Flags) -> ir::Value {
        let data = self.append(op, args, Some(ty));
        data.flags = flags;
        data.result.expect("a type was given")
    }

    fn block(&mut self, block: Block) {
        self.block = self.blocks[&block];
        self.out.function.blocks[self.block].name = Some(block.name()).filter(|it| !it.is_empty());
        let terminator = block.terminator();
        for inst in block.instructions().skip(block.phis().count()) {
            // What was inlined is placed at its call, which is a line of the nest's own.
            let calls = std::iter::successors(inst.debug_location(), |it| it.inlined_at());
            self.loc = marks::source_loc(calls.last());
            if inst != terminator {
                self.instruction(inst);
            }
        }
        let queued = self.pending.len();
        self.out.function.blocks[self.block].terminator = self.terminator(block);
        // The first successor comes next, which keeps the values close to source order.
        self.pending[queued..].reverse();
    }

    fn terminator(&mut self, block: Block) -> Terminator {
        let inst = block.terminator();
        let successors = block.successors();
        match inst.opcode() {
            Some(Opcode::LLVMRet) => Terminator::Return(self.values(inst.operands())),
            Some(Opcode::LLVMUnreachable) => Terminator::Unreachable,
            Some(Opcode::LLVMBr) => {
                let taken = match inst.condition() {
                    None => 0,
                    Some(it) if it.is_constant_int() => usize::from(it.zero_extended() == 0),
                    Some(it) if self.out.guards.contains(&it) => 1,
                    Some(it) => {
                        let edges = [0, 1].map(|index| self.edge(block, successors[index]));
                        return Terminator::Branch(self.value(it), edges);
                    }
                };
                Terminator::Jump(self.edge(block, successors[taken]))
            }
            Some(Opcode::LLVMSwitch) if import_type(inst.operand(0).ty()) != Type::OPAQUE => {
                let cases = (1..successors.len() as u32).map(|it| inst.case_value(it));
                let mut edges = self.edges(block, &successors);
                edges.rotate_left(1);
                let cases = cases.map(Value::zero_extended).collect();
                Terminator::Switch(self.value(inst.operand(0)), cases, edges)
            }
            _ if inst.is_call() || !inst.ty().is_void() => {
                // The edges may carry the result, so it is defined by an instruction before them.
                self.opaque(inst, ir::Effects::Any);
                Terminator::Opaque(Vec::new(), self.edges(block, &successors))
            }
            _ => Terminator::Opaque(self.opaque_operands(inst), self.edges(block, &successors)),
        }
    }

    fn edges(&mut self, from: Block, to: &[Block]) -> Vec<Edge> {
        to.iter().map(|&to| self.edge(from, to)).collect()
    }

    fn edge(&mut self, from: Block, to: Block) -> Edge {
        if !self.blocks.contains_key(&to) {
            let block = self.out.function.add_block();
            for phi in to.phis() {
                let param = self.out.function.add_param(block, import_type(phi.ty()));
                self.define(phi, param);
            }
            self.blocks.insert(to, block);
            self.out.blocks.insert(block, to);
            self.pending.push(to);
        }
        Edge {
            to: self.blocks[&to],
            args: self.values(to.phis().map(|phi| phi.incoming_from(from))),
        }
    }

    /// With its call gone, both sides of a gate lead to the fallback. Skips the test, which is
    /// seldom affine and would keep the loops around it from being modelled.
    fn bypass_gates(&mut self) {
        for guard in &self.out.guards {
            let function = &mut self.out.function;
            let attempt = self.blocks[&guard.block()];
            let [gate] = guard.block().predecessors()[..] else { continue };
            let Some(&gate) = self.blocks.get(&gate) else { continue };
            let (Terminator::Branch(_, edges), Terminator::Jump(fallback)) =
                (&function.blocks[gate].terminator, &function.blocks[attempt].terminator)
            else {
                continue;
            };
            let insts = &function.blocks[attempt].insts;
            if edges.contains(fallback) && insts.iter().all(|&it| function.insts[it].op.is_pure()) {
                function.blocks[gate].terminator = Terminator::Jump(fallback.clone());
                function.blocks[attempt].insts.clear();
                function.blocks[attempt].terminator = Terminator::Unreachable;
                self.out.blocks.remove(&attempt);
            }
        }
    }
}
