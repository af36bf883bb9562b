//! Addresses that depend on data, as in `table[pixel[i]]`: a polynomial, plus multiples of numbers
//! of which only the range is known.

use std::ops::RangeInclusive;

use super::{Evolution, Form};
use crate::expr::{Expr, ParamId};
use crate::ir::{BinaryOp, Block, CastOp, Flags, Function, Op, Value};

/// How many operations back an address is followed.
const MAX_DEPTH: usize = 8;
const MAX_SCALE: i64 = 1 << 24;

/// The address `base + offset + sum(scale * number)`.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub base: ParamId,
    pub offset: Form,
    /// Each is read as a signed number.
    pub numbers: Vec<(i64, Value)>,
    /// The values that the sum may take.
    pub spread: RangeInclusive<i128>,
}

impl Evolution<'_> {
    /// The address `value` as `block` sees it, if it starts from an invariant pointer.
    pub fn lookup(&mut self, value: Value, block: Block) -> Option<Lookup> {
        let (mut known, mut numbers) = (Form::exactly(0), Vec::new());
        let mut pending = vec![(1, value, 0)];
        while let Some((scale, value, depth)) = pending.pop() {
            let is_wide = self.function.ty(value).bits() == 64;
            let form = if is_wide { self.form(value, block) } else { self.signed(value, block) };
            if let Some(form) = form.ok().and_then(|it| it.times(&Form::exactly(scale), false)) {
                known = Form::from_parts(&known.expr + &form.expr, false, &[&known, &form]);
                continue;
            }
            match summands(self.function, value, scale).filter(|_| depth < MAX_DEPTH) {
                Some(parts) => pending.extend(parts.into_iter().map(|it| (it.0, it.1, depth + 1))),
                None if self.function.ty(value).is_int() => numbers.push((scale, value)),
                None => return None,
            }
        }
        let (base, offset): (_, Expr) = self.split_address(&known.expr)?;
        let (mut low, mut high) = (0, 0);
        for &(scale, number) in &numbers {
            let ends = range(self.function, number, MAX_DEPTH).map(|end| end * i128::from(scale));
            (low, high) = (low + ends[0].min(ends[1]), high + ends[0].max(ends[1]));
        }
        Some(Lookup { base, offset: Form { expr: offset, ..known }, numbers, spread: low..=high })
    }
}

/// `scale * value` as a sum of multiples of its operands.
fn summands(function: &Function, value: Value, scale: i64) -> Option<Vec<(i64, Value)>> {
    let inst = function.def_inst(value)?;
    let is_exact = function.ty(value).bits() == 64 || inst.flags.has(Flags::NSW);
    let constant = || function.as_int(inst.args[1]);
    let times = |factor: i64| {
        let scale = scale.checked_mul(factor).filter(|it| (-MAX_SCALE..MAX_SCALE).contains(it))?;
        Some(vec![(scale, inst.args[0])])
    };
    let both = || Some(vec![(scale, inst.args[0]), (scale, inst.args[1])]);
    match inst.op {
        Op::PtrAdd | Op::Binary(BinaryOp::Add) if is_exact => both(),
        Op::Binary(BinaryOp::Or) if inst.flags.has(Flags::DISJOINT) => both(),
        Op::Binary(BinaryOp::Mul) if is_exact => times(constant()?),
        Op::Binary(BinaryOp::Shl) if is_exact => {
            times(1 << constant().filter(|it| (0..24).contains(it))?)
        }
        Op::Cast(CastOp::SExt) => times(1),
        Op::Cast(CastOp::ZExt) if inst.flags.has(Flags::NNEG) => times(1),
        _ => None,
    }
}

/// The least and the greatest signed number that `value` may be.
fn range(function: &Function, value: Value, depth: usize) -> [i128; 2] {
    let half = 1i128 << (function.ty(value).bits() - 1);
    let any = [-half, half - 1];
    if let Some(constant) = function.as_int(value) {
        return [constant.into(); 2];
    }
    let Some(inst) = function.def_inst(value).filter(|_| depth > 0) else { return any };
    let of = |position: usize| range(function, inst.args[position], depth - 1);
    let unsigned = |position: usize| match of(position) {
        [low, high] if low >= 0 => [low, high],
        _ => [0, (1 << function.ty(inst.args[position]).bits()) - 1],
    };
    let found = match inst.op {
        Op::Cast(CastOp::ZExt) => unsigned(0),
        Op::Cast(CastOp::SExt) => of(0),
        Op::Binary(BinaryOp::And | BinaryOp::UMin) => [0, unsigned(0)[1].min(unsigned(1)[1])],
        Op::Binary(BinaryOp::URem) => [0, unsigned(1)[1]],
        Op::Binary(BinaryOp::LShr) => [0, unsigned(0)[1] >> unsigned(1)[0].min(64)],
        Op::Binary(BinaryOp::SMin) => [0, 1].map(|end| of(0)[end].min(of(1)[end])),
        Op::Binary(BinaryOp::SMax) => [0, 1].map(|end| of(0)[end].max(of(1)[end])),
        _ => any,
    };
    if found[1] < half { found } else { any }
}
