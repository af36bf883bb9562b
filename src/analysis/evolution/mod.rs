//! The evolution of values: integers and addresses as polynomials in loop counters and parameters.
//!
//! A [`Form`] equals its value modulo 2 to the width. Where an operation looks at the value as a
//! number (an extension, a comparison, a division), the two must be equal outright; unless `nsw`
//! promises that, the form records a [`Need`] for the user of the form to check.
//!
//! Each loop must have one entering and one repeating edge. Its counter goes up by one each time
//! round; it equals the source's own counter, or its negative, where that steps by one.

mod exit;
mod induction;
mod lookup;
mod pointer;
mod test;
mod wrap;

use std::collections::HashMap;

use cranelift_entity::{EntitySet, PrimaryMap};

pub use lookup::Lookup;
pub use pointer::Origin;
pub use test::Test;

use super::{Invariance, LoopId, Structure};
use crate::expr::{Cond, Expr, ParamId, Var};
use crate::ir::{
    BinaryOp, Block, CastOp, Flags, Function, InstData, IntCmp, Op, Type, UnaryOp, Value, ValueDef,
};

/// Keeps the product of any two forms, and all later arithmetic on them, far inside `i64`.
const MAX_HEIGHT: u128 = 1 << 44;
const MAX_SIZE: usize = 200;
const MAX_ATTEMPTS: usize = 100;

/// Something that must be true wherever a form is used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Holds(Cond),
    /// The expression fits a signed integer of this many bits.
    Fits(Expr, u32),
}

/// A value as a polynomial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    pub expr: Expr,
    /// The polynomial is the value read as a signed number, not just congruent to it.
    pub exact: bool,
    pub needs: Vec<Need>,
}

/// What a parameter stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An invariant value, read as a signed number.
    Value(Value),
    /// A polynomial in other parameters that is not affine.
    Formula(Expr),
    /// The pointer that is stored at this address, which depends on counters. It is no parameter
    /// of the region, and means something only as the base of an address.
    Row(Expr),
}

/// On failure, the value that is not a polynomial.
type Found<T> = Result<T, Value>;

/// Finds forms on demand, and remembers them.
pub struct Evolution<'a> {
    function: &'a Function,
    structure: &'a Structure,
    pub invariance: Invariance,
    pub symbols: PrimaryMap<ParamId, Symbol>,
    numbers: HashMap<Symbol, ParamId>,
    pinned: EntitySet<Block>,
    forms: HashMap<Value, Found<Form>>,
    tests: HashMap<Value, Test>,
    starts: HashMap<LoopId, Form>,
    /// How many more steps may be sought through inner loops.
    attempts: usize,
}

impl Form {
    fn exactly(expr: impl Into<Expr>) -> Form {
        Form { expr: expr.into(), exact: true, needs: Vec::new() }
    }

    /// A form that needs all that `parts` need.
    fn from_parts(expr: Expr, exact: bool, parts: &[&Form]) -> Form {
        let mut needs: Vec<Need> = parts.iter().flat_map(|part| &part.needs).cloned().collect();
        needs.sort();
        needs.dedup();
        Form { expr, exact, needs }
    }

    fn signed(mut self, ty: Type) -> Form {
        if !self.exact {
            self.needs.push(Need::Fits(self.expr.clone(), ty.bits()));
        }
        Form { exact: true, ..self }
    }

    fn non_negative(mut self) -> Form {
        let cond = Cond::non_neg(self.expr.clone());
        if !cond.is_true() {
            self.needs.push(Need::Holds(cond));
        }
        self
    }

    fn times(&self, other: &Form, no_wrap: bool) -> Option<Form> {
        let exact = no_wrap && self.exact && other.exact;
        (self.expr.height() * other.expr.height() <= MAX_HEIGHT)
            .then(|| Form::from_parts(&self.expr * &other.expr, exact, &[self, other]))
    }
}

impl Need {
    /// The need, only where `cond` holds.
    fn when(&self, cond: &Cond) -> Need {
        match self {
            Need::Holds(inner) if inner.is_affine() && cond.is_affine() => {
                Need::Holds(Cond::any([!cond.clone(), inner.clone()]))
            }
            other => other.clone(),
        }
    }
}

impl<'a> Evolution<'a> {
    pub fn new(function: &'a Function, structure: &'a Structure) -> Evolution<'a> {
        Evolution {
            function,
            structure,
            invariance: Invariance::new(function, structure),
            symbols: PrimaryMap::new(),
            numbers: HashMap::new(),
            pinned: EntitySet::new(),
            forms: HashMap::new(),
            tests: HashMap::new(),
            starts: HashMap::new(),
            attempts: MAX_ATTEMPTS,
        }
    }

    /// Says that `block` runs under a condition on data, so that nothing in it that may trap can be
    /// computed ahead of the region.
    pub fn pin(&mut self, block: Block) {
        self.pinned.insert(block);
    }

    /// The parameter that stands for `symbol`.
    pub fn param(&mut self, symbol: Symbol) -> ParamId {
        *self.numbers.entry(symbol.clone()).or_insert_with(|| self.symbols.push(symbol))
    }

    /// The parameter that stands for the invariant `value`, if there is one yet.
    pub fn known_param(&self, value: Value) -> Option<ParamId> {
        self.numbers.get(&Symbol::Value(self.invariance.first(value)?)).copied()
    }

    /// Whether `var` is a parameter that holds an address.
    pub fn is_pointer(&self, var: Var) -> bool {
        let Var::Param(param) = var else { return false };
        match self.symbols[param] {
            Symbol::Value(value) => self.function.ty(value) == Type::PTR,
            Symbol::Formula(_) => false,
            Symbol::Row(_) => true,
        }
    }

    /// The form of `value` as `block` sees it.
    pub fn form(&mut self, value: Value, block: Block) -> Found<Form> {
        let form = match self.forms.get(&value) {
            Some(known) => known.clone()?,
            None => {
                // A value that depends on itself, other than by a plain step, has no form.
                self.forms.insert(value, Err(value));
                let found = self.derive(value).and_then(|form| {
                    let small = form.expr.height() <= MAX_HEIGHT && form.expr.size() <= MAX_SIZE;
                    if small { Ok(form) } else { Err(value) }
                });
                let found = found.or_else(|culprit| self.symbolize(value).ok_or(culprit));
                self.forms.insert(value, found.clone());
                found?
            }
        };
        if self.is_visible(value, block) {
            Ok(form)
        } else {
            self.after_loops(form, value, block).ok_or(value)
        }
    }

    /// `expr` with new parameters for those terms in parameters alone that isl cannot take.
    pub fn linearize(&mut self, expr: &Expr) -> Expr {
        let (awkward, rest) = expr.partition(|term| {
            let has =
                |test: &dyn Fn(Var) -> bool| term.factors.iter().any(|atom| atom.involves(test));
            !has(&Var::is_counter) && (term.factors.len() > 1 || has(&|var| self.is_pointer(var)))
        });
        let Some(leading) = awkward.terms().first() else { return rest };
        let scale = awkward.content() * leading.coefficient.signum();
        rest + Expr::from(self.param(Symbol::Formula(awkward.divide_exactly(scale)))) * scale
    }

    /// Whether the counters on which `value` may depend are still running at `block`.
    fn is_visible(&self, value: Value, block: Block) -> bool {
        let loops = &self.structure.loops;
        self.invariance.first(value).is_some() || loops.contains(loops.of(self.home(value)), block)
    }

    fn home(&self, value: Value) -> Block {
        self.structure.definition(self.function, value).0
    }

    /// `value` as a parameter, if it can be computed ahead of the region.
    fn symbolize(&mut self, value: Value) -> Option<Form> {
        let first = self.invariance.first(value)?;
        let (mut pending, mut seen) = (vec![first], EntitySet::new());
        while let Some(next) = pending.pop() {
            let Some(inst) = self.function.def_inst(next).filter(|_| seen.insert(next)) else {
                continue;
            };
            if !inst.op.is_speculatable() && self.pinned.contains(self.home(next)) {
                return None;
            }
            pending.extend(inst.args.iter().filter_map(|&arg| self.invariance.first(arg)));
        }
        Some(Form::exactly(self.param(Symbol::Value(first))))
    }

    fn derive(&mut self, value: Value) -> Found<Form> {
        let function = self.function;
        let ty = function.ty(value);
        if !(ty.is_int() || ty == Type::PTR) || ty == Type::I1 {
            return Err(value);
        }
        match function.values[value].def {
            ValueDef::Const(_) if ty == Type::PTR => Err(value),
            ValueDef::Const(bits) => Ok(Form::exactly(ty.signed(bits))),
            ValueDef::Param(block, _) if block == function.entry() => Err(value),
            ValueDef::Param(block, _) => match self.structure.loops.headed_by(block) {
                Some(id) => self.induction(value, id),
                None => self.merge(value, block),
            },
            ValueDef::Inst(inst) => self.operation(value, &function.insts[inst]),
        }
    }

    fn operation(&mut self, value: Value, inst: &InstData) -> Found<Form> {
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
                Ok(Form { exact: form.exact && inst.flags.has(Flags::NSW), ..form })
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
        let x = &form.expr;
        let towards_zero = |n: i64| Expr::select(Cond::non_neg(x.clone()), x.div(n), -(-x).div(n));
        let (expr, exact) = match op {
            // Sign-extended constants of a narrower type reach here as a mask of its low bits.
            BinaryOp::And if is_power(by + 1) && by >= (1 << 31) - 1 && ty == Type::I64 => {
                let width = (by + 1).ilog2();
                let mut form = form.non_negative();
                form.needs.push(Need::Fits(form.expr.clone(), width + 1));
                return Ok(Some(Form { exact: true, ..form }));
            }
            BinaryOp::And if is_power(by + 1) => (x.modulo(by + 1), true),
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

    /// A block parameter that is not a loop's.
    fn merge(&mut self, value: Value, block: Block) -> Found<Form> {
        let mut incoming = self.structure.incoming(self.function, value);
        let (_, last) = incoming.pop().ok_or(value)?;
        let mut merged = self.form(last, block)?;
        for (pred, arg) in incoming {
            let form = self.form(arg, block)?;
            merged = if form.expr == merged.expr {
                Form::from_parts(form.expr.clone(), form.exact && merged.exact, &[&form, &merged])
            } else {
                let gate = self.structure.edge_gate(self.function, pred, block);
                self.gate(&gate, block).choose(&form, &merged).ok_or(value)?
            };
        }
        Ok(merged)
    }

    /// The form of `value`, read as a signed number.
    pub fn signed(&mut self, value: Value, block: Block) -> Found<Form> {
        Ok(self.form(value, block)?.signed(self.function.ty(value)))
    }

    fn unsigned(&mut self, value: Value, block: Block) -> Found<Form> {
        let form = self.signed(value, block)?;
        if form.expr.as_const().is_some_and(|constant| constant < 0) {
            return Err(value);
        }
        Ok(form.non_negative())
    }
}
