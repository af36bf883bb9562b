//! A region in terms of the original function, checked to be one that a guard can go around.

use std::collections::HashSet;

use polyloom::Replacement;
use polyloom::ir::{self, Op, Type, ValueDef};

use crate::import::Import;
use crate::sys::{Block, Opcode, Value};

pub struct Site<'a> {
    pub replacement: &'a Replacement,
    pub entry: Block,
    pub exit: Block,
    pub blocks: HashSet<Block>,
    /// The values of the original that the inputs are, or are computed from.
    pub sources: Vec<Value>,
    /// The values of the original that the outputs are, in order.
    pub outputs: Vec<Value>,
    /// Instructions outside that use a value of the region unseen by the optimizer, as import
    /// dropped them, each with the block where the use happens.
    pub unseen_uses: Vec<(Value, Block)>,
}

impl<'a> Site<'a> {
    pub fn find(import: &Import, replacement: &'a Replacement) -> Result<Site<'a>, String> {
        let region = &replacement.region;
        let block = |it| import.blocks.get(it).copied().ok_or("its region holds a dead block");
        let origin = |it| import.origins.get(it).copied().ok_or("an output has no counterpart");
        let mut site = Site {
            replacement,
            entry: block(&region.entry)?,
            exit: block(&region.exit)?,
            blocks: region.blocks.iter().map(block).collect::<Result<_, _>>()?,
            sources: Vec::new(),
            outputs: region.outputs.iter().map(origin).collect::<Result<_, _>>()?,
            unseen_uses: Vec::new(),
        };
        for &input in &region.inputs {
            find_sources(import, input, &mut site.sources)?;
        }
        site.check_signature(&import.function)?;
        site.check_edges()?;
        site.find_unseen_uses(import)?;
        Ok(site)
    }

    fn check_signature(&self, function: &ir::Function) -> Result<(), &'static str> {
        let Replacement { region, code, .. } = self.replacement;
        let types = |function: &ir::Function, values: &[ir::Value]| -> Vec<Type> {
            values.iter().map(|&value| function.ty(value)).collect()
        };
        let inputs = types(function, &region.inputs);
        let takes = |it: &ir::Function, params: &[Type]| {
            types(it, it.params()) == params && it.results == [Type::I1]
        };
        let run_params = [&inputs[..], &[Type::PTR]].concat();
        if inputs.iter().chain(&types(function, &region.outputs)).any(|&ty| ty == Type::OPAQUE) {
            return Err("a value of an unsupported type flows into or out of it");
        }
        if !code.module.functions.first().is_some_and(|run| takes(run, &run_params)) {
            return Err("its first function does not take the region's inputs");
        }
        if !code.gate.iter().all(|gate| takes(gate, &inputs) && gate.blocks.len() == 1) {
            return Err("its gate is not one block that takes the region's inputs");
        }
        if !self.exit.phis().all(|phi| self.outputs.contains(&phi)) {
            return Err("a value passed to the region's exit is not among its outputs");
        }
        Ok(())
    }

    fn check_edges(&self) -> Result<(), &'static str> {
        let inside = |block: &Block| self.blocks.contains(block);
        let entering = self.entry.predecessors().into_iter().filter(|it| !inside(it));
        let leaving = self.exit.predecessors().into_iter().filter(inside);
        let is_computed = |block: Block| {
            matches!(block.terminator().opcode(), Some(Opcode::LLVMIndirectBr | Opcode::LLVMCallBr))
        };
        if entering.chain(leaving).any(is_computed) {
            return Err("a computed jump enters or leaves it");
        }
        Ok(())
    }

    fn find_unseen_uses(&mut self, import: &Import) -> Result<(), &'static str> {
        let imported: HashSet<Block> = import.blocks.values().copied().collect();
        let guards: HashSet<Block> = import.guards.iter().map(|call| call.block()).collect();
        let insts = self.blocks.iter().flat_map(|block| block.instructions());
        for inst in insts.filter(|inst| !self.outputs.contains(inst)) {
            for user in inst.users() {
                for block in places_of_use(inst, user).filter(|it| !self.blocks.contains(it)) {
                    if imported.contains(&block) && !guards.contains(&block) && !is_hint(user) {
                        return Err("a value used after the region is not among its outputs");
                    }
                    self.unseen_uses.push((user, block));
                }
            }
        }
        Ok(())
    }
}

/// Whether `inst` can be deleted for free.
pub fn is_hint(inst: Value) -> bool {
    matches!(inst.intrinsic().as_deref(), Some("assume" | "prefetch"))
}

/// A phi uses its operand at the end of a predecessor.
fn places_of_use(value: Value, user: Value) -> impl Iterator<Item = Block> {
    let places: Vec<Block> = match user.opcode() {
        Some(Opcode::LLVMPHI) => {
            user.incoming().filter(|it| it.0 == value).map(|it| it.1).collect()
        }
        _ => vec![user.block()],
    };
    places.into_iter()
}

/// A step of an address has no counterpart in the original, so the guard computes it again.
fn find_sources(
    import: &Import,
    value: ir::Value,
    sources: &mut Vec<Value>,
) -> Result<(), &'static str> {
    if let Some(&origin) = import.origins.get(&value) {
        sources.push(origin);
        return Ok(());
    }
    match import.function.def_inst(value) {
        Some(inst) if matches!(inst.op, Op::PtrAdd | Op::Binary(_) | Op::Cast(_)) => {
            inst.args.iter().try_for_each(|&arg| find_sources(import, arg, sources))
        }
        _ if matches!(import.function.values[value].def, ValueDef::Const(_)) => Ok(()),
        _ => Err("an input has no counterpart"),
    }
}
