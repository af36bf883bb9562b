//! Copies a region into a function of its own, in the form that the ScopBuilder expects:
//!
//! - Each loop has one entering and one repeating edge, and a block of its own on each exit edge.
//! - Only jumps pass arguments, and a block with one predecessor has no parameters.
//! - There are no switches.
//! - Each edge to a dead end goes to a block of its own that ends in `Unreachable`, with a call in
//!   it if the program can notice getting there.
//! - Integer arithmetic that feeds the region is copied in too, so that `n - 1` stays tied to `n`.

use std::collections::HashMap;

use super::Detector;
use crate::Region;
use crate::ir::{
    BinaryOp, Block, Callee, CastOp, Edge, Effects, Flags, Function, InstData, IntCmp, Op,
    Terminator, Type, Value, ValueData, ValueDef, remove_trivial_params,
};

/// How many operations back from the region its inputs are followed.
const PULL_DEPTH: usize = 6;

struct Copier<'a> {
    detector: &'a Detector<'a>,
    source: &'a Function,
    region: &'a Region,
    copy: Function,
    inputs: Vec<Value>,
    values: HashMap<Value, Value>,
    /// The values on entering of the entry's parameters.
    entering: Vec<Value>,
    blocks: HashMap<Block, Block>,
    /// For each header, the blocks that gather its entering and its repeating edges.
    gathering: HashMap<(Block, bool), Block>,
}

/// Also sets the region's inputs.
pub(super) fn extract(detector: &Detector, region: &mut Region) -> Function {
    let source = detector.function;
    let results: Vec<Type> = region.outputs.iter().map(|&output| source.ty(output)).collect();
    let mut copier = Copier {
        detector,
        source,
        region,
        copy: Function::new(source.name.clone(), &[], &results),
        inputs: Vec::new(),
        values: HashMap::new(),
        entering: Vec::new(),
        blocks: HashMap::new(),
        gathering: HashMap::new(),
    };
    copier.copy_blocks();
    let Copier { mut copy, inputs, .. } = copier;
    region.inputs = inputs;
    remove_trivial_params(&mut copy);
    copy
}

impl Copier<'_> {
    fn copy_blocks(&mut self) {
        let (source, region) = (self.source, self.region);
        self.entering =
            source.blocks[region.entry].params.iter().map(|&param| self.input(param)).collect();
        let mut order = region.blocks.clone();
        order.sort_by_key(|&block| self.detector.cfg.rpo_index(block));
        for &block in &order {
            let new = self.block_like(block);
            self.copy.blocks[new].hints = source.blocks[block].hints.clone();
            self.copy.blocks[new].name = source.blocks[block].name.clone();
            self.values.extend(
                source.blocks[block]
                    .params
                    .iter()
                    .copied()
                    .zip(self.copy.blocks[new].params.clone()),
            );
            self.blocks.insert(block, new);
        }
        let last = self.block_like(region.exit);
        self.blocks.insert(region.exit, last);
        for &block in &order {
            self.reload_params(block);
            for &inst in &source.blocks[block].insts {
                self.copy_inst(&source.insts[inst], self.blocks[&block], PULL_DEPTH);
            }
            self.copy_terminator(block);
        }
        let passed = self.copy.blocks[last].params.clone();
        let defined = region.outputs[passed.len()..].iter().map(|output| self.values[output]);
        self.copy.blocks[last].terminator =
            Terminator::Return(passed.iter().copied().chain(defined).collect());
        let (entry, to) = (self.copy.entry(), self.gather(region.entry, false));
        self.copy.blocks[entry].terminator =
            Terminator::Jump(Edge { to, args: self.entering.clone() });
    }

    /// Loads in place of the parameters of `block` that merge the contents of an outside address.
    fn reload_params(&mut self, block: Block) {
        let (detector, region) = (self.detector, self.region);
        let is_outside =
            |value| detector.home(value).is_none_or(|home| !region.blocks.contains(&home));
        for &param in &self.source.blocks[block].params {
            if let Some(load) = super::reloaded::load_for(detector, param)
                && is_outside(load.args[0])
                && !detector.hidden.contains(load.args[0])
            {
                let load = InstData { result: Some(param), ..load.clone() };
                self.copy_inst(&load, self.blocks[&block], PULL_DEPTH);
            }
        }
    }

    /// An empty block with the parameters of `block`.
    fn block_like(&mut self, block: Block) -> Block {
        let new = self.copy.add_block();
        for &param in &self.source.blocks[block].params {
            let copy = self.copy.add_param(new, self.source.ty(param));
            self.copy.values[copy].name = self.source.values[param].name.clone();
        }
        new
    }

    fn input(&mut self, value: Value) -> Value {
        let (data, entry) = (&self.source.values[value], self.copy.entry());
        if let Some(constant) = self.entering_constant(value) {
            return self.value(constant, PULL_DEPTH);
        }
        let param = self.copy.add_param(entry, data.ty);
        self.copy.values[param] = ValueData { def: self.copy.values[param].def, ..data.clone() };
        self.inputs.push(value);
        param
    }

    /// What every edge into the region passes for the entry's parameter `value`, if they agree.
    fn entering_constant(&self, value: Value) -> Option<Value> {
        let ValueDef::Param(block, position) = self.source.values[value].def else { return None };
        let outside =
            self.detector.cfg.preds(block).iter().filter(|pred| !self.region.blocks.contains(pred));
        let edges = outside.flat_map(|&pred| self.source.blocks[pred].terminator.edges());
        let mut args = edges.filter(|edge| edge.to == block).map(|edge| edge.args[position]);
        let first = args.next().filter(|&first| !self.detector.hidden.contains(first));
        first.filter(|&first| block == self.region.entry && args.all(|arg| arg == first))
    }

    fn value(&mut self, value: Value, depth: usize) -> Value {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let data = &self.source.values[value];
        if let ValueDef::Const(bits) = data.def {
            return self.copy.constant(data.ty, bits);
        }
        debug_assert!(
            self.detector.home(value).is_none_or(|home| !self.region.blocks.contains(&home))
        );
        match self.source.def_inst(value).filter(|inst| depth > 0 && self.is_worth_pulling(inst)) {
            Some(inst) => self.copy_inst(inst, self.copy.entry(), depth - 1),
            None => {
                let input = self.input(value);
                self.values.insert(value, input);
            }
        }
        self.values[&value]
    }

    fn is_worth_pulling(&self, inst: &InstData) -> bool {
        use BinaryOp::{Add, Mul, Or, Shl, Sub, Xor};
        let constant = inst.args.get(1).and_then(|&arg| self.source.as_int(arg));
        let wide = inst
            .args
            .iter()
            .all(|&arg| super::is_plain(self.source.ty(arg)) && self.source.ty(arg).bits() >= 32);
        if inst.args.iter().any(|&arg| self.detector.hidden.contains(arg)) {
            return false;
        }
        wide && match inst.op {
            Op::Binary(Add | Sub | Mul) | Op::PtrAdd | Op::ICmp(_) => true,
            Op::Cast(CastOp::SExt | CastOp::ZExt) => self.source.ty(inst.args[0]) == Type::I32,
            Op::Binary(Shl) => constant.is_some(),
            Op::Binary(Xor) => constant == Some(-1),
            Op::Binary(Or) => inst.flags.has(Flags::DISJOINT),
            _ => false,
        }
    }

    fn copy_inst(&mut self, inst: &InstData, block: Block, depth: usize) {
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.value(arg, depth)).collect();
        let new = self.copy.append(
            block,
            inst.op.clone(),
            &args,
            inst.result.map(|result| self.source.ty(result)),
        );
        self.copy.insts[new].flags = inst.flags;
        self.copy.insts[new].loc = inst.loc.clone();
        if let (Some(old), Some(new)) = (inst.result, self.copy.insts[new].result) {
            self.copy.values[new].name = self.source.values[old].name.clone();
            self.values.insert(old, new);
        }
    }

    fn copy_terminator(&mut self, block: Block) {
        let terminator = &self.source.blocks[block].terminator;
        let mut edges: Vec<Edge> =
            terminator.edges().iter().map(|edge| self.copy_edge(block, edge)).collect();
        let mut current = self.blocks[&block];
        let otherwise = edges.pop().expect("a block of a region has a successor");
        match terminator {
            Terminator::Branch(cond, _) => {
                let cond = self.value(*cond, PULL_DEPTH);
                self.copy.blocks[current].terminator =
                    Terminator::Branch(cond, [edges.remove(0), otherwise]);
                return;
            }
            Terminator::Switch(value, cases, _) => {
                let value = self.value(*value, PULL_DEPTH);
                for (&case, edge) in cases.iter().zip(edges) {
                    let case = self.copy.constant(self.copy.ty(value), case);
                    let test = self.copy.append(
                        current,
                        Op::ICmp(IntCmp::Eq),
                        &[value, case],
                        Some(Type::I1),
                    );
                    let test = self.copy.insts[test].result.expect("a comparison has a result");
                    let next = self.copy.add_block();
                    self.copy.blocks[current].terminator =
                        Terminator::Branch(test, [edge, Edge { to: next, args: Vec::new() }]);
                    current = next;
                }
            }
            _ => {}
        }
        self.copy.blocks[current].terminator = Terminator::Jump(otherwise);
    }

    /// An edge without arguments that has the effect of `edge`.
    fn copy_edge(&mut self, from: Block, edge: &Edge) -> Edge {
        let loops = &self.detector.loops;
        let step = self.copy.add_block();
        let Some(&target) = self.blocks.get(&edge.to) else {
            let data = &self.source.blocks[edge.to];
            if !data.insts.is_empty() || data.terminator != Terminator::Unreachable {
                self.copy.append(
                    step,
                    Op::Call(Callee { name: "abort".into(), effects: Effects::Any }),
                    &[],
                    None,
                );
            }
            return Edge { to: step, args: Vec::new() };
        };
        let to = match loops.headed_by(edge.to).filter(|_| edge.to != self.region.exit) {
            Some(id) => self.gather(edge.to, loops.contains(Some(id), from)),
            None => target,
        };
        let args = edge.args.iter().map(|&arg| self.value(arg, PULL_DEPTH)).collect();
        self.copy.blocks[step].terminator = Terminator::Jump(Edge { to, args });
        Edge { to: step, args: Vec::new() }
    }

    /// The latch of the loop that `header` heads if `repeating`, else its preheader.
    fn gather(&mut self, header: Block, repeating: bool) -> Block {
        if let Some(&known) = self.gathering.get(&(header, repeating)) {
            return known;
        }
        let block = self.block_like(header);
        let args = self.copy.blocks[block].params.clone();
        self.copy.blocks[block].terminator =
            Terminator::Jump(Edge { to: self.blocks[&header], args });
        self.gathering.insert((header, repeating), block);
        block
    }
}
