//! The form of an instruction's result, from those of its operands.

use super::{Evolution, Form, Found, MAX_HEIGHT, Need};
use crate::expr::{Cond, Expr};
use crate::ir::{BinaryOp, Block, CastOp, Flags, InstData, IntCmp, Op, Type, UnaryOp, Value};

/// How many sums a shifted value is followed back through.
const MAX_SUMS: usize = 4;

impl Evolution<'_> {
    pub(super) fn operation(&mut self, value: Value, inst: &InstData) -> Found<Form> {
        let (block, ty) = (self.home(value), self.function.ty(value));
        let no_wrap = inst.flags.has(Flags::NSW);
        let invariant = self.invariance.first(value).is_some();
        let constant = inst.args.get(1).and_then(|&arg| self.function.as_int(arg));
        let power = constant.filter(|bits| (0..40).contains(bits)).map(|bits| 1i64 << bits);
        let sum = |this: &mut Self, sign: i64, no_wrap: bool| {
            let (a, b) = (this.form(inst.args[0], block)?, this.form(inst.args[1], block)?);
            Ok(Form::from_parts(&a.expr + &b.expr * sign, no_wrap && a.exact && b.exact, &[&a, &b]))
        };
        match inst.op {
            Op::Binary(BinaryOp::Add) => sum(self, 1, no_wrap),
            Op::Binary(BinaryOp::Sub) => match self.converted_pointers(inst) {
                Some([end, start]) => self.distance(start, end, block),
                None => sum(self, -1, no_wrap),
            },
            Op::Binary(BinaryOp::Or) if inst.flags.has(Flags::DISJOINT) => sum(self, 1, true),
            Op::PtrAdd => sum(self, 1, false),
            Op::Binary(BinaryOp::Mul) => {
                let (a, b) = (self.form(inst.args[0], block)?, self.form(inst.args[1], block)?);
                a.times(&b, no_wrap).ok_or(value)
            }
            Op::Binary(BinaryOp::Shl) => {
                let factor = Form::exactly(power.ok_or(value)?);
                self.form(inst.args[0], block)?.times(&factor, no_wrap).ok_or(value)
            }
            Op::Binary(BinaryOp::Xor) if constant == Some(-1) => {
                let form = self.form(inst.args[0], block)?;
                Ok(Form { expr: -form.expr - 1, ..form })
            }
            Op::Cast(cast) => self.cast(value, cast, inst),
            // One parameter is kinder to isl than a quotient or a choice among parameters.
            _ if invariant => Err(value),
            Op::Binary(BinaryOp::Xor) if constant == Some(1) => {
                let form = self.form(inst.args[0], block)?;
                Ok(Form { expr: &form.expr + 1 - form.expr.modulo(2) * 2, ..form })
            }
            Op::Load(_) if ty == Type::PTR => self.row(value, inst.args[0]).ok_or(value),
            Op::Binary(op @ (BinaryOp::URem | BinaryOp::SRem)) if constant.is_none() => {
                self.wrapped(op, inst, block)?.ok_or(value)
            }
            Op::Unary(UnaryOp::Freeze) => {
                Ok(Form { exact: false, ..self.form(inst.args[0], block)? })
            }
            Op::Unary(UnaryOp::Abs) => {
                let form = self.signed(inst.args[0], block)?;
                Ok(Form { expr: Expr::max_of([-&form.expr, form.expr]), exact: false, ..form })
            }
            Op::Binary(
                op @ (BinaryOp::SMin
                | BinaryOp::SMax
                | BinaryOp::UMin
                | BinaryOp::UMax
                | BinaryOp::USubSat),
            ) => {
                let read = if matches!(op, BinaryOp::SMin | BinaryOp::SMax) {
                    Self::signed
                } else {
                    Self::unsigned
                };
                let (a, b) = (read(self, inst.args[0], block)?, read(self, inst.args[1], block)?);
                let both = [a.expr.clone(), b.expr.clone()];
                let expr = match op {
                    BinaryOp::SMin | BinaryOp::UMin => Expr::min_of(both),
                    BinaryOp::USubSat => Expr::max_of([&a.expr - &b.expr, 0.into()]),
                    _ => Expr::max_of(both),
                };
                Ok(Form::from_parts(expr, true, &[&a, &b]))
            }
            Op::Binary(BinaryOp::AShr)
                if let Some(power) = power.filter(|_| ty == Type::I64)
                    && let Some(half) = self.upper_half(inst.args[0], block, MAX_SUMS) =>
            {
                let half = half.low_bits(32).signed(Type::I32);
                match (1 << 32) / power {
                    0 => Ok(Form { expr: half.expr.div(power >> 32), ..half }),
                    scale => half.times(&Form::exactly(scale), true).ok_or(value),
                }
            }
            Op::Binary(op) => {
                let divisor =
                    if matches!(op, BinaryOp::LShr | BinaryOp::AShr) { power } else { constant };
                let divisor = divisor.filter(|d| u128::from(d.unsigned_abs()) < MAX_HEIGHT);
                self.division(op, inst, divisor.ok_or(value)?, ty, block)?.ok_or(value)
            }
            Op::Select => {
                let test = self.test(inst.args[0], block);
                let arms = (self.form(inst.args[1], block)?, self.form(inst.args[2], block)?);
                if self.is_sentinel_test(inst.args[0]) && test.exact && !arms.0.expr.is_affine() {
                    let mut form = arms.1;
                    form.needs.extend(test.needs.into_iter().chain([Need::Holds(test.if_false)]));
                    return Ok(form);
                }
                test.choose(&arms.0, &arms.1).ok_or(value)
            }
            _ => Err(value),
        }
    }

    /// The upper 32 bits of `value`, if the lower 32 are plainly zero. To extend the sign of an
    /// `int` that it holds in 64 bits, LLVM shifts it up and down again.
    fn upper_half(&mut self, value: Value, block: Block, sums: usize) -> Option<Form> {
        if let Some(constant) = self.function.as_int(value) {
            return (constant.trailing_zeros() >= 32).then(|| Form::exactly(constant >> 32));
        }
        let function = self.function;
        let inst = function.def_inst(value)?;
        let (Op::Binary(op), &[a, b]) = (&inst.op, &inst.args[..]) else { return None };
        let factor = match op {
            BinaryOp::Shl => {
                let bits = function.as_int(b).filter(|bits| (32..64).contains(bits))?;
                Form::exactly(1 << (bits - 32))
            }
            BinaryOp::Mul => self.upper_half(b, block, sums.checked_sub(1)?)?,
            BinaryOp::Add | BinaryOp::Sub => {
                let (sign, sums) =
                    (if *op == BinaryOp::Add { 1 } else { -1 }, sums.checked_sub(1)?);
                let (a, b) = (self.upper_half(a, block, sums)?, self.upper_half(b, block, sums)?);
                return Some(Form::from_parts(&a.expr + &b.expr * sign, false, &[&a, &b]));
            }
            _ => return None,
        };
        self.form(a, block).ok()?.low_bits(32).times(&factor, false)
    }

    /// Whether `cond` asks if a size is -1, which libraries take for "all the rest".
    fn is_sentinel_test(&self, cond: Value) -> bool {
        self.invariance.first(cond).is_some()
            && self.function.def_inst(cond).is_some_and(|test| {
                test.op == Op::ICmp(IntCmp::Eq) && self.function.as_int(test.args[1]) == Some(-1)
            })
    }

    fn cast(&mut self, value: Value, cast: CastOp, inst: &InstData) -> Found<Form> {
        let (source, block) = (inst.args[0], self.home(value));
        let (from, to) = (self.function.ty(source), self.function.ty(value));
        // Narrow parameters often do wrap, so they are taken as they come.
        let narrow = from.bits().min(to.bits()) < 32;
        if narrow && cast != CastOp::SExt && self.invariance.first(value).is_some() {
            return Err(value);
        }
        match cast {
            CastOp::ZExt | CastOp::SExt if from == Type::I1 => {
                let set = Form::exactly(if cast == CastOp::ZExt { 1 } else { -1 });
                self.test(source, block).choose(&set, &Form::exactly(0)).ok_or(value)
            }
            CastOp::ZExt if !inst.flags.has(Flags::NNEG) => self.unsigned(source, block),
            CastOp::ZExt | CastOp::SExt => self.signed(source, block),
            CastOp::Trunc => {
                let form = self.form(source, block)?;
                Ok(match form.exact && inst.flags.has(Flags::NSW) {
                    true => form,
                    false => form.low_bits(to.bits().max(32)),
                })
            }
            _ => Err(value),
        }
    }

    /// A quotient, remainder or mask by a constant.
    fn division(
        &mut self,
        op: BinaryOp,
        inst: &InstData,
        by: i64,
        ty: Type,
        block: Block,
    ) -> Found<Option<Form>> {
        let dividend = inst.args[0];
        let is_power = |n: i64| n > 0 && n.count_ones() == 1;
        let form = match op {
            BinaryOp::And => self.form(dividend, block)?,
            BinaryOp::UDiv | BinaryOp::URem | BinaryOp::LShr => self.unsigned(dividend, block)?,
            BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr => self.signed(dividend, block)?,
            _ => return Ok(None),
        };
        let (x, lowest_bit) = (&form.expr, by & -by);
        let towards_zero = |n: i64| Expr::select(Cond::non_neg(x.clone()), x.div(n), -(-x).div(n));
        let (expr, exact) = match op {
            // Sign-extended constants of a narrower type reach here as a mask of its low bits.
            BinaryOp::And if is_power(by + 1) && by >= (1 << 31) - 1 && ty == Type::I64 => {
                let width = (by + 1).ilog2();
                let mut form = form.low_bits(width.max(32)).non_negative();
                form.needs.push(Need::Fits(form.expr.clone(), width + 1));
                return Ok(Some(Form { exact: true, ..form }));
            }
            BinaryOp::And if is_power(by + 1) => (x.modulo(by + 1), true),
            // One run of ones: LLVM drops from a mask the low bits that it knows to be zero.
            BinaryOp::And if by > 0 && is_power(by + lowest_bit) && x.is_affine() => {
                (x.modulo(by + lowest_bit) - x.modulo(lowest_bit), true)
            }
            BinaryOp::And if is_power(-by) => (x.div(-by) * -by, form.exact),
            BinaryOp::UDiv | BinaryOp::LShr | BinaryOp::AShr if by > 0 => (x.div(by), true),
            BinaryOp::URem if by > 0 => (x.modulo(by), true),
            BinaryOp::SDiv if by > 0 && inst.flags.has(Flags::EXACT) => (x.div(by), true),
            BinaryOp::SDiv if by != 0 => (towards_zero(by.abs()) * by.signum(), true),
            BinaryOp::SRem if by != 0 => (x - towards_zero(by.abs()) * by.abs(), true),
            _ => return Ok(None),
        };
        Ok(Some(Form { expr, exact, ..form }))
    }
}
