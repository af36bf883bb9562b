//! A function as it is written: names are not resolved, and types may be missing.

use super::literal::Literal;
use crate::ir::{BinaryOp, Flags, LoopHints, Op, SourceLoc, Type};

pub(super) struct Function {
    pub line: usize,
    pub name: String,
    pub results: Vec<Type>,
    /// Never empty. The first has the function's parameters.
    pub blocks: Vec<Block>,
}

pub(super) struct Block {
    pub line: usize,
    pub label: Option<String>,
    pub params: Vec<Param>,
    pub hints: LoopHints,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    pub terminator_line: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Marks {
    pub distinct: bool,
    pub constant: bool,
}

pub(super) struct Param {
    pub line: usize,
    pub name: String,
    pub ty: Type,
    pub marks: Marks,
}

pub(super) struct Inst {
    pub line: usize,
    pub result: Option<String>,
    /// Its alignment is not set yet, since the default depends on a type.
    pub op: Op,
    pub align: Option<u32>,
    pub flags: Flags,
    pub ty: Option<Type>,
    /// In the order of the IR.
    pub args: Vec<Operand>,
    /// The subscript of the address, in postfix order; empty if there is none.
    pub subscript: Vec<Step>,
    pub marks: Marks,
    pub loc: Option<SourceLoc>,
}

pub(super) enum Operand {
    Named(String),
    Constant(Literal, Option<Type>),
}

pub(super) enum Step {
    Push(Operand),
    Apply(BinaryOp),
}

pub(super) struct Edge {
    pub to: String,
    pub args: Vec<Operand>,
}

pub(super) enum Terminator {
    Jump(Edge),
    Branch(Operand, [Edge; 2]),
    Switch(Operand, Vec<Literal>, Vec<Edge>),
    Return(Vec<Operand>),
    Unreachable,
    Opaque(Vec<Operand>, Vec<Edge>),
}
