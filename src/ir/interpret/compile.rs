//! Flattens verified functions into scalar steps on registers.
//!
//! A value has one register per lane, side by side. In SSA form a result never shares a register
//! with an operand, so a vector instruction can run one lane at a time.

use std::collections::{HashMap, HashSet};

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::Fault;
use super::external::{External, function_address};
use crate::ir::{
    BinaryOp, Block, Callee, CastOp, Edge, FloatCmp, Function, Inst, InstData, IntCmp, Module, Op,
    OverflowOp, TernaryOp, Type, UnaryOp, Value, ValueDef,
};

pub(super) type Register = usize;

pub(super) struct Program<'m> {
    pub function: &'m Function,
    /// The registers on entry: the constants, and zeros.
    pub registers: Vec<u64>,
    /// The lanes of the parameters.
    pub params: Vec<Register>,
    pub blocks: PrimaryMap<Block, Code<'m>>,
}

/// One block.
pub(super) struct Code<'m> {
    pub steps: Vec<Step<'m>>,
    /// The lanes of the terminator's operands.
    pub operands: Vec<Register>,
    /// For each edge, the copies `(to, from)` that pass its arguments when made in order.
    pub copies: Vec<Vec<(Register, Register)>>,
}

pub(super) struct Step<'m> {
    pub action: Action<'m>,
    /// One that nothing reads, if there is no result.
    pub result: Register,
    /// As the instruction's operands; the surplus ones mean nothing.
    pub args: [Register; 3],
    pub origin: Inst,
}

/// The type in an action is that of its operands.
pub(super) enum Action<'m> {
    Copy,
    Constant(u64),
    Unary(UnaryOp, Type),
    Binary(BinaryOp, Type),
    Ternary(TernaryOp, Type),
    Cast(CastOp, Type, Type),
    ICmp(IntCmp, Type),
    FCmp(FloatCmp, Type),
    Overflows(OverflowOp, Type),
    Select,
    /// `address, mask`
    Load(Access),
    /// `address, value, mask`
    Store(Access),
    MemSet,
    MemMove,
    StackSlot(u32),
    Call(Box<Call<'m>>),
    Fail(Box<Fault>),
}

/// One lane of a load or store.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub ty: Type,
    pub masked: bool,
    /// Of the address operand, which is that of lane 0.
    pub align: u32,
    pub offset: u32,
}

pub(super) struct Call<'m> {
    pub target: Target<'m>,
    pub args: Vec<Register>,
    pub results: Vec<Register>,
}

pub(super) enum Target<'m> {
    /// The function at this index of the module.
    Module(usize),
    External(&'m str, External),
}

pub(super) fn module(module: &Module) -> Vec<Program<'_>> {
    let names = module.functions.iter().map(|function| function.name.as_str());
    let indices = names.zip(0..).collect();
    module.functions.iter().map(|function| Compiler::new(function, &indices).program()).collect()
}

/// The register that takes the result of a step without one.
const UNUSED: Register = 0;

struct Compiler<'m, 'a> {
    function: &'m Function,
    indices: &'a HashMap<&'m str, usize>,
    registers: Vec<u64>,
    /// The register of lane 0, for the values met so far.
    homes: SecondaryMap<Value, Register>,
}

impl<'m, 'a> Compiler<'m, 'a> {
    fn new(function: &'m Function, indices: &'a HashMap<&'m str, usize>) -> Self {
        Compiler {
            function,
            indices,
            registers: vec![0],
            homes: SecondaryMap::with_default(UNUSED),
        }
    }

    fn program(mut self) -> Program<'m> {
        let function = self.function;
        let mut blocks = PrimaryMap::new();
        for block in function.blocks.values() {
            blocks.push(Code {
                steps: block.insts.iter().flat_map(|&inst| self.steps(inst)).collect(),
                operands: self.lanes(block.terminator.operands()),
                copies: block.terminator.edges().iter().map(|edge| self.copies(edge)).collect(),
            });
        }
        let params = self.lanes(function.params());
        Program { function, registers: self.registers, params, blocks }
    }

    /// The register of `value` in `lane`. A scalar has the same one in every lane.
    fn register(&mut self, value: Value, lane: usize) -> Register {
        let data = &self.function.values[value];
        if self.homes[value] == UNUSED {
            self.homes[value] = self.registers.len();
            let bits = if let ValueDef::Const(bits) = data.def { bits } else { 0 };
            self.registers.extend(std::iter::repeat_n(bits, data.ty.lanes.into()));
        }
        self.homes[value] + if data.ty.is_vector() { lane } else { 0 }
    }

    /// The registers of all lanes of `values`, end to end.
    fn lanes(&mut self, values: &[Value]) -> Vec<Register> {
        let lanes = |&value: &Value| {
            let first = self.register(value, 0);
            first..first + usize::from(self.function.ty(value).lanes)
        };
        values.iter().flat_map(lanes).collect()
    }

    fn copies(&mut self, edge: &Edge) -> Vec<(Register, Register)> {
        let params = self.lanes(&self.function.blocks[edge.to].params);
        let overwritten: HashSet<Register> = params.iter().copied().collect();
        let (mut saves, mut copies) = (Vec::new(), Vec::new());
        for (to, mut from) in params.into_iter().zip(self.lanes(&edge.args)) {
            // The arguments are passed all at once, so one that is itself a parameter is saved.
            if to != from && overwritten.contains(&from) {
                saves.push((self.registers.len(), from));
                from = self.registers.len();
                self.registers.push(0);
            }
            copies.push((to, from));
        }
        [saves, copies].concat()
    }

    fn steps(&mut self, origin: Inst) -> Vec<Step<'m>> {
        let function = self.function;
        let inst = &function.insts[origin];
        // The value whose lanes the steps go through; without one, there is a single step.
        let shape = match inst.op {
            Op::Call(_) | Op::Opaque { .. } => None,
            Op::Store(_) | Op::MaskedStore(_) => Some(inst.args[1]),
            Op::AnyLane => Some(inst.args[0]),
            _ => inst.result,
        };
        let ty = shape.map_or(Type::OPAQUE, |value| function.ty(value));
        let step = |lane| {
            let result = inst.result.map_or(UNUSED, |value| self.register(value, lane));
            let (action, args) = self.action(inst, ty, lane);
            Step { action, result, args, origin }
        };
        (0..ty.lanes.into()).map(step).collect()
    }

    /// What `inst` does in `lane` of the type `ty`, and on which registers.
    fn action(&mut self, inst: &'m InstData, ty: Type, lane: usize) -> (Action<'m>, [Register; 3]) {
        let from = inst.args.first().map_or(ty, |&arg| self.function.ty(arg));
        let mut args = [UNUSED; 3];
        for (register, &arg) in args.iter_mut().zip(&inst.args) {
            *register = self.register(arg, lane);
        }
        let copy = |from: Register| (Action::Copy, [from; 3]);
        let offset = lane as u32 * ty.lane_bytes();
        let access = |align, masked| Access { ty, masked, align, offset };
        let action = match &inst.op {
            Op::Unary(op) => Action::Unary(*op, from),
            Op::Binary(op) => Action::Binary(*op, from),
            Op::Ternary(op) => Action::Ternary(*op, from),
            Op::Cast(op) => Action::Cast(*op, from, ty),
            Op::ICmp(cmp) => Action::ICmp(*cmp, from),
            Op::FCmp(cmp) => Action::FCmp(*cmp, from),
            Op::Overflows(op) => Action::Overflows(*op, from),
            Op::Select => Action::Select,
            Op::PtrAdd => Action::Binary(BinaryOp::Add, Type::I64),
            Op::Load(mem) => Action::Load(access(mem.align, false)),
            Op::Store(mem) => Action::Store(access(mem.align, false)),
            Op::MaskedLoad(mem) => Action::Load(access(mem.align, true)),
            Op::MaskedStore(mem) => Action::Store(access(mem.align, true)),
            Op::MemSet => Action::MemSet,
            Op::MemMove => Action::MemMove,
            Op::Prefetch => Action::Constant(0),
            Op::Splat => Action::Copy,
            Op::LaneIndex => Action::Constant(ty.truncate(lane as u64)),
            Op::Extract(at) => return copy(self.register(inst.args[0], (*at).into())),
            Op::Insert(at) => return copy(args[usize::from(lane == usize::from(*at))]),
            Op::Shuffle(picks) => return copy(self.lanes(&inst.args)[usize::from(picks[lane])]),
            Op::AnyLane if lane == 0 => Action::Copy,
            Op::AnyLane => {
                args[1] = self.lanes(inst.result.as_slice())[0];
                Action::Binary(BinaryOp::Or, Type::I1)
            }
            Op::StackSlot(bytes) => Action::StackSlot(*bytes),
            Op::FuncAddr(name) => Action::Constant(function_address(self.indices[name.as_str()])),
            Op::Call(callee) => self.call(callee, inst),
            Op::Opaque { .. } => Action::Fail(Box::new(Fault::Opaque)),
        };
        (action, args)
    }

    fn call(&mut self, callee: &'m Callee, inst: &InstData) -> Action<'m> {
        let ty = |&value: &Value| self.function.ty(value);
        let target = if let Some(&index) = self.indices.get(callee.name.as_str()) {
            Target::Module(index)
        } else {
            let args: Vec<Type> = inst.args.iter().map(ty).collect();
            match External::find(callee, &args, inst.result.as_ref().map(ty)) {
                Ok(external) => Target::External(&callee.name, external),
                // It may be in a dead end that never runs.
                Err(fault) => return Action::Fail(Box::new(fault)),
            }
        };
        let (args, results) = (self.lanes(&inst.args), self.lanes(inst.result.as_slice()));
        Action::Call(Box::new(Call { target, args, results }))
    }
}
