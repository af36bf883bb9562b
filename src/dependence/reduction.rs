//! Reductions: statements that fold values into their target, in an order that does not matter.

use crate::ir::{BinaryOp, Flags, FloatCmp, IntCmp, Op, TernaryOp, Type};
use crate::scop::{Node, NodeId, Nodes, Place, Scop, StmtId};

/// An associative and commutative way to update an accumulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reduction {
    /// What combines two partial results. Subtracting from the accumulator counts as a sum.
    pub op: BinaryOp,
    /// The type of the accumulator.
    pub ty: Type,
}

impl Reduction {
    /// The reduction that `stmt` does, if it uses its target's old value for nothing else.
    /// Floating-point operations must have the flag `reassoc`.
    pub fn of(scop: &Scop, stmt: StmtId) -> Option<Reduction> {
        let assignment = scop.stmts[stmt].assignment()?;
        let update = Update { nodes: &scop.nodes, target: &assignment.target };
        let op = match assignment.guard.filter(|&guard| update.involves(guard)) {
            Some(guard) => update.guarded_extreme(guard, assignment.value)?,
            None => update.operator(assignment.value, MAX_CHAIN)??,
        };
        Some(Reduction { op, ty: assignment.target.ty })
    }

    /// The bits that a private copy of the accumulator starts with.
    pub fn identity(self) -> u64 {
        use BinaryOp::*;
        let ones = u64::MAX >> (64 - self.ty.bits());
        let float = |value: f64| match self.ty {
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        match self.op {
            Mul => 1,
            And | UMin => ones,
            SMin => ones >> 1,
            SMax => (ones >> 1) + 1,
            FAdd => float(-0.0),
            FMul => float(1.0),
            MinNum | MaxNum => float(f64::NAN),
            Minimum => float(f64::INFINITY),
            Maximum => float(f64::NEG_INFINITY),
            _ => 0,
        }
    }
}

/// Both sides of a select are followed, so the work is exponential in this.
const MAX_CHAIN: usize = 10;

struct Update<'a> {
    nodes: &'a Nodes,
    target: &'a Place,
}

impl Update<'_> {
    fn involves(&self, id: NodeId) -> bool {
        self.nodes.reads(&[id]).iter().any(|place| place.same_as(self.target))
    }

    /// The one operator on the way from the accumulator to `id`; `Some(None)` if it is the
    /// accumulator itself.
    fn operator(&self, id: NodeId, fuel: usize) -> Option<Option<BinaryOp>> {
        let (op, flags, args) = match &self.nodes[id] {
            Node::Read(place, guard) if place.same_as(self.target) => {
                return guard.is_none_or(|guard| !self.involves(guard)).then_some(None);
            }
            Node::Apply { op, flags, args, guard: None, .. } if fuel > 0 => (op, *flags, args),
            _ => return None,
        };
        let involved: Vec<usize> = (0..args.len()).filter(|&at| self.involves(args[at])).collect();
        let (own, inner) = match (op, &involved[..]) {
            (Op::Select, [1, 2]) => (self.operator(args[2], fuel - 1)?, args[1]),
            (Op::Select, &[0, at]) => (Some(self.extreme(args, flags)?), args[at]),
            (_, &[at]) => (Some(combiner(op, at, flags)?), args[at]),
            _ => return None,
        };
        match (own, self.operator(inner, fuel - 1)?) {
            (Some(own), Some(inner)) if own != inner => None,
            (own, inner) => Some(own.or(inner)),
        }
    }

    /// The minimum or maximum that `if (value < target) target = value` and its like compute.
    fn guarded_extreme(&self, guard: NodeId, value: NodeId) -> Option<BinaryOp> {
        let is_old = |id: &NodeId| self.nodes[*id].is_read_of(self.target);
        let old = self.nodes[guard].operands().find(is_old).filter(|_| !self.involves(value))?;
        self.extreme(&[guard, value, old], Flags::NONE)
    }

    /// The minimum or maximum that `select(a < b, a, b)` and its like compute.
    fn extreme(&self, select: &[NodeId], select_flags: Flags) -> Option<BinaryOp> {
        use BinaryOp::{MaxNum, MinNum, SMax, SMin, UMax, UMin};
        let Node::Apply { op, flags, args, .. } = &self.nodes[select[0]] else { return None };
        // With a NaN or zeros of both signs, which operand comes first decides.
        let is_loose = (*flags | select_flags).has(Flags::REASSOC | Flags::NNAN | Flags::NSZ);
        let (straight, crossed) = match op {
            Op::ICmp(IntCmp::Slt | IntCmp::Sle) => (SMin, SMax),
            Op::ICmp(IntCmp::Sgt | IntCmp::Sge) => (SMax, SMin),
            Op::ICmp(IntCmp::Ult | IntCmp::Ule) => (UMin, UMax),
            Op::ICmp(IntCmp::Ugt | IntCmp::Uge) => (UMax, UMin),
            Op::FCmp(FloatCmp::Olt | FloatCmp::Ole) if is_loose => (MinNum, MaxNum),
            Op::FCmp(FloatCmp::Ogt | FloatCmp::Oge) if is_loose => (MaxNum, MinNum),
            _ => return None,
        };
        match (args[0], args[1]) {
            pair if pair == (select[1], select[2]) => Some(straight),
            pair if pair == (select[2], select[1]) => Some(crossed),
            _ => None,
        }
    }
}

/// The reduction that `op` is, when the accumulator is its operand at `position`.
fn combiner(op: &Op, position: usize, flags: Flags) -> Option<BinaryOp> {
    use BinaryOp::*;
    let combiner = match (op, position) {
        (Op::Binary(Sub), 0) => Add,
        (Op::Binary(FSub), 0) | (Op::Ternary(TernaryOp::Fma | TernaryOp::MulAdd), 2) => FAdd,
        (Op::Binary(op @ (Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)), _) => *op,
        (Op::Binary(op @ (FAdd | FMul | MinNum | MaxNum | Minimum | Maximum)), _) => *op,
        _ => return None,
    };
    (!combiner.is_float() || flags.has(Flags::REASSOC)).then_some(combiner)
}
