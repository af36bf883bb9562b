//! The operands that need more than a copy of their instruction: counters, addresses that depend on
//! data, and products that LLVM might fold.

use super::{Built, Former, Site};
use crate::analysis::{Lookup, Origin};
use crate::ir::{
    BinaryOp, Block, CastOp, Flags, InstData, IntCmp, Op, TernaryOp, Type, Value, ValueDef,
};
use crate::scop::{AssumptionKind, Node, NodeId, Reason};

impl Former<'_, '_> {
    /// LLVM folds `fmuladd` of two constant factors without fusing. Whether they become constants,
    /// by inlining or unrolling, is not known yet, so neither way of rounding is safe to pick.
    pub(super) fn may_fold(&self, inst: &InstData) -> bool {
        let function = self.builder.function;
        let is_exact = |&factor: &Value| {
            let fraction = if function.ty(factor) == Type::F32 { 23 } else { 52 };
            matches!(function.values[factor].def, ValueDef::Const(bits) if bits.trailing_zeros() >= fraction)
        };
        inst.op == Op::Ternary(TernaryOp::MulAdd)
            && !inst.flags.has(Flags::CONTRACT)
            && !inst.args[..2].iter().any(is_exact)
            && inst.args[..2].iter().all(|&factor| self.may_be_constant(factor, 8))
    }

    fn may_be_constant(&self, value: Value, depth: usize) -> bool {
        let function = self.builder.function;
        self.synthesizable.contains(value)
            || function.def_inst(value).is_some_and(|inst| match inst.op {
                Op::Load(_) => function.values[function.base_of(inst.args[0])].constant,
                _ => depth > 0 && inst.args.iter().all(|&arg| self.may_be_constant(arg, depth - 1)),
            })
    }

    /// The value of a block parameter that has a form.
    pub(super) fn counter(&mut self, param: Value, block: Block) -> Built<NodeId> {
        let builder = &mut *self.builder;
        let form = builder.evolution.form(param, block).expect("it was found to have a form");
        builder.use_vars(form.expr.vars());
        builder.require(block, AssumptionKind::NoWrap, form.needs);
        let ty = builder.function.ty(param);
        if ty != Type::PTR {
            return Ok(builder.scop.nodes.add(Node::Index(ty, form.expr)));
        }
        let (pointers, offset) = match builder.evolution.origin(&form.expr) {
            Some((Origin::Pointer(base), offset)) => (vec![base], offset),
            Some((Origin::Choice(pointers), offset)) => (pointers, offset),
            _ => return Err(Reason::NonAffineAddress(crate::scop::culprit::POINTERS.into()).into()),
        };
        let chosen = builder.evolution.chosen(&form.expr, &pointers).expect("it is among them");
        let nodes = &mut builder.scop.nodes;
        let mut base = nodes.add(Node::Param(ty, pointers[0]));
        for (position, &pointer) in pointers.iter().enumerate().skip(1) {
            let sides =
                [Node::Index(Type::I64, chosen.clone()), Node::Const(Type::I64, position as u64)];
            let sides = sides.map(|side| nodes.add(side));
            let is_it = nodes.apply(Op::ICmp(IntCmp::Eq), &sides, Type::I1);
            let other = nodes.add(Node::Param(ty, pointer));
            base = nodes.apply(Op::Select, &[is_it, other, base], ty);
        }
        let offset = nodes.add(Node::Index(Type::I64, offset));
        Ok(nodes.apply(Op::PtrAdd, &[base, offset], ty))
    }

    /// The pointer and the offset in bytes of an address that depends on data.
    pub(super) fn lookup(&mut self, lookup: Lookup, site: Site) -> Built<Vec<NodeId>> {
        let mut offset = self.builder.scop.nodes.add(Node::Index(Type::I64, lookup.offset.expr));
        for (scale, number) in lookup.numbers {
            let mut number = self.node(number, site)?;
            let nodes = &mut self.builder.scop.nodes;
            if nodes[number].ty() != Type::I64 {
                number = nodes.apply(Op::Cast(CastOp::SExt), &[number], Type::I64);
            }
            let scale = nodes.add(Node::Const(Type::I64, scale as u64));
            let bytes = nodes.apply(Op::Binary(BinaryOp::Mul), &[number, scale], Type::I64);
            offset = nodes.apply(Op::Binary(BinaryOp::Add), &[offset, bytes], Type::I64);
        }
        Ok(vec![self.builder.scop.nodes.add(Node::Param(Type::PTR, lookup.base)), offset])
    }
}
