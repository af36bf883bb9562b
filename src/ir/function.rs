//! Functions, and the arenas that hold their blocks, instructions and values.

use std::collections::HashMap;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Flags, Op, Type};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// An instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// An SSA value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A place in the user's source.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct SourceLoc {
    /// The path, as the compiler was given it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1; 0 if unknown.
    pub column: u32,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    /// The parameter of a block at this position.
    Param(Block, usize),
    /// The result of an instruction.
    Inst(Inst),
    /// These bits, zero-extended, in every lane.
    Const(u64),
}

/// All about one value.
#[derive(Clone, Debug)]
pub struct ValueData {
    /// Its type.
    pub ty: Type,
    /// Its definition.
    pub def: ValueDef,
    /// Its name in the source, if known. Need not be unique.
    pub name: Option<String>,
    /// It points into an object that no other value with this mark reaches: a variable, a fresh
    /// allocation or a `restrict` parameter.
    pub distinct: bool,
    /// It points to memory whose contents the compiler knows, such as a `const` table.
    pub constant: bool,
}

/// All about one instruction.
#[derive(Clone, Debug)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// Its promises.
    pub flags: Flags,
    /// Its operands.
    pub args: Vec<Value>,
    /// The value that it defines.
    pub result: Option<Value>,
    /// Where it was written.
    pub loc: Option<SourceLoc>,
}

/// A jump, with a value for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The target.
    pub to: Block,
    /// The target's arguments.
    pub args: Vec<Value>,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// Goes on to one block.
    Jump(Edge),
    /// Takes the first edge if the condition holds, and else the second.
    Branch(Value, [Edge; 2]),
    /// Takes the edge at the position of the matching case, and else the extra last edge.
    Switch(Value, Vec<u64>, Vec<Edge>),
    /// Leaves the function.
    Return(Vec<Value>),
    /// Is never reached, as after a call that does not return.
    Unreachable,
    /// Uses these values and takes one of the edges, in a way that the IR cannot express. No code
    /// can be put on such an edge. With no edges, it leaves the function.
    Opaque(Vec<Value>, Vec<Edge>),
}

impl Terminator {
    /// The outgoing edges.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, _, edges) | Terminator::Opaque(_, edges) => edges,
            Terminator::Return(_) | Terminator::Unreachable => &[],
        }
    }

    /// The values used, apart from the arguments on the edges, and the edges.
    pub fn parts_mut(&mut self) -> (&mut [Value], &mut [Edge]) {
        match self {
            Terminator::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Terminator::Branch(value, edges) => (std::slice::from_mut(value), edges),
            Terminator::Switch(value, _, edges) => (std::slice::from_mut(value), edges),
            Terminator::Opaque(values, edges) => (values, edges),
            Terminator::Return(values) => (values, &mut []),
            Terminator::Unreachable => (&mut [], &mut []),
        }
    }

    /// The values used, apart from the arguments on the edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch(value, ..) => {
                std::slice::from_ref(value)
            }
            Terminator::Return(values) | Terminator::Opaque(values, _) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }

    /// Every value used.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }
}

/// What is known or wished about the loop that a block heads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    /// The loop has its final shape: later passes should not vectorize it, and should unroll it
    /// exactly this many times (1: not at all).
    pub unroll: Option<u32>,
    /// The loop came in by inlining, and has had its verdict: it is expected to run at this
    /// percentage of its original speed (100 if it was left alone).
    pub visited: Option<u32>,
    /// What the user asks of it.
    pub directives: super::Directives,
    /// Where the loop starts.
    pub loc: Option<SourceLoc>,
}

/// All about one block.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// The front end's name for it.
    pub name: Option<String>,
    /// The values that edges into it define.
    pub params: Vec<Value>,
    /// Its instructions, in order.
    pub insts: Vec<Inst>,
    /// How it ends.
    pub terminator: Terminator,
    /// Meaningful if it heads a loop.
    pub hints: LoopHints,
}

/// A function in SSA form. Its first block is the entry, which no edge targets.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol.
    pub name: String,
    /// The types that it returns.
    pub results: Vec<Type>,
    /// Its blocks.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Its instructions. Only those that a block lists are part of the function.
    pub insts: PrimaryMap<Inst, InstData>,
    /// Its values.
    pub values: PrimaryMap<Value, ValueData>,
    constants: HashMap<(Type, u64), Value>,
}

/// Functions that may call each other by name.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The functions; no two share a name.
    pub functions: Vec<Function>,
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Function {
        let mut function = Function {
            name: name.into(),
            results: results.to_vec(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            constants: HashMap::new(),
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    /// The block that runs first.
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry()].params
    }

    /// Adds an empty block that ends in `Unreachable`.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            name: None,
            params: Vec::new(),
            insts: Vec::new(),
            terminator: Terminator::Unreachable,
            hints: LoopHints::default(),
        })
    }

    /// Adds a last parameter to `block`.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_value(ty, ValueDef::Param(block, self.blocks[block].params.len()));
        self.blocks[block].params.push(value);
        value
    }

    /// Adds a last instruction to `block`, with a result if `ty` is given.
    pub fn append(&mut self, block: Block, op: Op, args: &[Value], ty: Option<Type>) -> Inst {
        let result = ty.map(|ty| self.add_value(ty, ValueDef::Inst(self.insts.next_key())));
        let data = InstData { op, flags: Flags::NONE, args: args.to_vec(), result, loc: None };
        let inst = self.insts.push(data);
        self.blocks[block].insts.push(inst);
        inst
    }

    /// The constant with the low bits of `bits` in every lane. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = ty.truncate(bits);
        if let Some(&value) = self.constants.get(&(ty, bits)) {
            return value;
        }
        let value = self.add_value(ty, ValueDef::Const(bits));
        self.constants.insert((ty, bits), value);
        value
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The instruction that defines `value`, if one does.
    pub fn def_inst(&self, value: Value) -> Option<&InstData> {
        match self.values[value].def {
            ValueDef::Inst(inst) => Some(&self.insts[inst]),
            ValueDef::Param(..) | ValueDef::Const(_) => None,
        }
    }

    /// The signed value of an integer constant.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        match self.values[value] {
            ValueData { ty, def: ValueDef::Const(bits), .. } if !ty.is_float() => {
                Some(ty.signed(bits))
            }
            _ => None,
        }
    }

    /// The targets of the edges out of `block`, in order, with repeats.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.to)
    }

    /// The instructions of `block`, in order.
    pub fn insts_in(&self, block: Block) -> impl DoubleEndedIterator<Item = &InstData> + '_ {
        self.blocks[block].insts.iter().map(|&inst| &self.insts[inst])
    }

    /// Whether control goes nowhere from `block`, as after a failed assertion.
    pub fn is_dead_end(&self, block: Block) -> bool {
        self.blocks[block].terminator == Terminator::Unreachable
    }

    /// The pointer to which `address` adds offsets, or else `address` itself.
    pub fn base_of(&self, mut address: Value) -> Value {
        while let Some(step) = self.def_inst(address).filter(|inst| inst.op == Op::PtrAdd) {
            address = step.args[0];
        }
        address
    }

    /// Replaces each value that `block` uses, in its instructions and its terminator.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        let mut replace = |values: &mut [Value]| {
            for value in values {
                *value = map(*value);
            }
        };
        for &inst in &data.insts {
            replace(&mut self.insts[inst].args);
        }
        let (operands, edges) = data.terminator.parts_mut();
        replace(operands);
        for edge in edges {
            replace(&mut edge.args);
        }
    }

    fn add_value(&mut self, ty: Type, def: ValueDef) -> Value {
        self.values.push(ValueData { ty, def, name: None, distinct: false, constant: false })
    }
}
