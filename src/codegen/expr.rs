//! Integer expressions and conditions. Those that involve the lane give vectors.

use super::emitter::Emitter;
use crate::expr::{Atom, Cond, Expr, Term, Var};
use crate::ir::{BinaryOp, CastOp, Flags, IntCmp, Op, OverflowOp, Scalar, Type, Value};

impl Emitter<'_, '_> {
    /// The value of `expr` as an `i64`, wrapping unless arithmetic is being checked.
    pub fn expr(&mut self, expr: &Expr) -> Value {
        if let Some(constant) = expr.as_const() {
            return self.int(constant);
        }
        if let Some(&known) = self.frames.iter().rev().find_map(|frame| frame.exprs.get(expr)) {
            return known;
        }
        let value = self.compute(expr);
        self.frame().exprs.insert(expr.clone(), value);
        value
    }

    /// The low bits of `expr`.
    pub fn expr_as(&mut self, expr: &Expr, ty: Type) -> Value {
        let lane = Var::Lane(self.tile.lanes);
        // Narrow lanes are cheaper to fill than to cut down from wide ones.
        if let Some((slope, start)) = expr.linear_in(lane).filter(|(slope, _)| !slope.is_zero()) {
            let (slope, start) = (self.expr_as(&slope, ty), self.expr_as(&start, ty));
            let lanes = self.pure(Op::LaneIndex, Flags::NONE, &[], ty.with_lanes(self.tile.lanes));
            let steps = self.binary(BinaryOp::Mul, lanes, slope);
            return self.binary(BinaryOp::Add, steps, start);
        }
        match expr.as_const() {
            Some(constant) => self.b.int(ty, constant),
            None if ty == Type::I64 => self.expr(expr),
            None => {
                let wide = self.expr(expr);
                self.lanewise(Op::Cast(CastOp::Trunc), Flags::NONE, &[wide], ty)
            }
        }
    }

    /// Splits off the constant, then the factor that changes most often, so that neighbouring
    /// addresses share their parts and loops can hoist them.
    fn compute(&mut self, expr: &Expr) -> Value {
        if let Some(atom) = expr.as_atom() {
            return self.atom(atom);
        }
        if expr.constant() != 0 {
            return self.arithmetic(
                OverflowOp::Add,
                &(expr - expr.constant()),
                &expr.constant().into(),
            );
        }
        let newest =
            expr.terms().iter().flat_map(|term| &term.factors).max_by_key(|atom| self.age(atom));
        let newest = newest.expect("the expression is not a constant").clone();
        let (with, without) = expr.partition(|term| term.factors.contains(&newest));
        if !without.is_zero() {
            return self.arithmetic(OverflowOp::Add, &without, &with);
        }
        let remove = |term: &Term| {
            let mut term = term.clone();
            term.factors.remove(term.factors.iter().position(|atom| *atom == newest).unwrap_or(0));
            term
        };
        self.arithmetic(
            OverflowOp::Mul,
            &newest.clone().into(),
            &Expr::from_terms(with.terms().iter().map(remove)),
        )
    }

    /// Grows with how recently the variables in `atom` were defined.
    fn age(&self, atom: &Atom) -> usize {
        let mut newest = 0;
        atom.for_each_var(&mut |var| {
            let position = self
                .frames
                .iter()
                .flat_map(|frame| &frame.vars)
                .position(|(known, _)| *known == var);
            newest = newest.max(position.unwrap_or(usize::MAX));
        });
        newest
    }

    fn arithmetic(&mut self, op: OverflowOp, x: &Expr, y: &Expr) -> Value {
        let (x, y) = (self.expr(x), self.expr(y));
        if let Some(before) = self.overflowed {
            let now = self.pure(Op::Overflows(op), Flags::NONE, &[x, y], Type::I1);
            self.overflowed = Some(self.binary(BinaryOp::Or, before, now));
        }
        self.binary(if op == OverflowOp::Mul { BinaryOp::Mul } else { BinaryOp::Add }, x, y)
    }

    fn atom(&mut self, atom: &Atom) -> Value {
        match atom {
            Atom::Var(Var::Lane(lanes)) => {
                self.pure(Op::LaneIndex, Flags::NONE, &[], Type::I64.with_lanes(*lanes))
            }
            Atom::Var(var) => {
                let mut bindings = self.frames.iter().flat_map(|frame| &frame.vars).rev();
                bindings
                    .find(|(known, _)| known == var)
                    .unwrap_or_else(|| panic!("{var} has no value"))
                    .1
            }
            Atom::Min(all) | Atom::Max(all) => {
                let op = if matches!(atom, Atom::Min(_)) { BinaryOp::SMin } else { BinaryOp::SMax };
                let first = self.expr(&all[0]);
                all[1..].iter().fold(first, |so_far, next| {
                    let next = self.expr(next);
                    self.binary(op, so_far, next)
                })
            }
            Atom::Select(choice) => {
                let (cond, then, otherwise) =
                    (self.cond(&choice.0), self.expr(&choice.1), self.expr(&choice.2));
                self.select(cond, then, otherwise)
            }
            Atom::Div(pair) => self.floor_div(&pair.0, &pair.1),
        }
    }

    fn floor_div(&mut self, dividend: &Expr, divisor: &Expr) -> Value {
        let x = self.expr(dividend);
        if let Some(power) = divisor.as_const().filter(|divisor| divisor.count_ones() == 1) {
            let bits = self.int(power.ilog2().into());
            return self.binary(BinaryOp::AShr, x, bits);
        }
        // Flipping the bits of a negative number, before and after, rounds down and cannot overflow.
        let (top, divisor) = (self.int(63), self.expr(&Expr::max_of([divisor.clone(), 1.into()])));
        let sign = self.binary(BinaryOp::AShr, x, top);
        let flipped = self.binary(BinaryOp::Xor, x, sign);
        let quotient = self.binary(BinaryOp::UDiv, flipped, divisor);
        self.binary(BinaryOp::Xor, quotient, sign)
    }

    pub fn cond(&mut self, cond: &Cond) -> Value {
        let (expr, cmp) = match cond {
            Cond::NonNeg(expr) => (expr, IntCmp::Sge),
            Cond::Zero(expr) => (expr, IntCmp::Eq),
            Cond::NonZero(expr) => (expr, IntCmp::Ne),
            Cond::All(parts) | Cond::Any(parts) => {
                let op = if matches!(cond, Cond::All(_)) { BinaryOp::And } else { BinaryOp::Or };
                let values: Vec<Value> = parts.iter().map(|part| self.cond(part)).collect();
                let joined =
                    values.into_iter().reduce(|so_far, next| self.binary(op, so_far, next));
                return joined.unwrap_or_else(|| self.b.int(Type::I1, cond.is_true().into()));
            }
        };
        let lanes = self.tile.lanes;
        if let Some(split) =
            expr.split_extreme().filter(|_| cmp == IntCmp::Sge && expr.involves(Var::is_lane))
        {
            return self.cond(&split);
        }
        let (mut value, mut ty) = (expr.clone(), Type::I64);
        // Far from the lanes, only the sign of the start counts; so the test fits narrow lanes.
        if let Some((slope, start)) = expr.linear_in(Var::Lane(lanes))
            && let Some(slope) = slope.as_const().filter(|slope| (1..=64).contains(&slope.abs()))
        {
            let reach = slope.abs() * i64::from(lanes);
            value = Expr::max_of([Expr::min_of([start, reach.into()]), (-reach).into()])
                + Expr::from(Var::Lane(lanes)) * slope;
            ty = Type::of(match self.unit.target.vector_bits / u32::from(lanes) {
                0..32 => Scalar::I16,
                32 => Scalar::I32,
                _ => Scalar::I64,
            });
        }
        let (value, zero) = (self.expr_as(&value, ty), self.b.int(ty, 0));
        self.compare(cmp, value, zero)
    }

    /// The value of `cond`, unless it plainly holds.
    pub fn test(&mut self, cond: &Cond) -> Option<Value> {
        (!cond.is_true()).then(|| self.cond(cond))
    }
}
