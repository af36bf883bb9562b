//! Truth values as conditions on counters and parameters.

use super::{Evolution, Form, Found, MAX_SIZE, Need};
use crate::analysis::{Gate, LoopId};
use crate::expr::{Cond, Expr, Var};
use crate::ir::{BinaryOp, Block, CastOp, IntCmp, Op, Type, Value};

/// What counters and parameters tell about a truth value.
#[derive(Clone, Debug)]
pub struct Test {
    /// Holds wherever the value is true.
    pub if_true: Cond,
    /// Holds wherever the value is false.
    pub if_false: Cond,
    /// The two are opposites: the value does not depend on data.
    pub exact: bool,
    pub needs: Vec<Need>,
}

impl Test {
    const UNKNOWN: Test =
        Test { if_true: Cond::TRUE, if_false: Cond::TRUE, exact: false, needs: Vec::new() };

    fn of(cond: Cond, needs: Vec<Need>) -> Test {
        Test { if_false: !cond.clone(), if_true: cond, exact: true, needs }
    }

    /// The test itself if `wanted`, else its negation.
    pub fn is(self, wanted: bool) -> Test {
        if wanted { self } else { Test { if_true: self.if_false, if_false: self.if_true, ..self } }
    }

    /// Forgets the parts that isl cannot express.
    pub fn affine(self) -> Test {
        fn widen(cond: &Cond) -> Cond {
            match cond {
                Cond::All(parts) => Cond::all(parts.iter().map(widen)),
                Cond::Any(parts) => Cond::any(parts.iter().map(widen)),
                leaf if leaf.is_affine() => leaf.clone(),
                _ => Cond::TRUE,
            }
        }
        let (if_true, if_false) = (widen(&self.if_true), widen(&self.if_false));
        // What is left of such a test is not worth a check that may be impossible to make.
        let is_costly = !self.if_true.is_affine()
            && self.needs.iter().any(|need| matches!(need, Need::Holds(cond) if !cond.is_affine()));
        if is_costly || if_true.is_true() && if_false.is_true() {
            return Test::UNKNOWN;
        }
        Test { exact: self.exact && self.if_true.is_affine(), if_true, if_false, needs: self.needs }
    }

    /// `other` is looked at only where this test is true.
    fn and(mut self, other: Test) -> Test {
        self.needs.extend(other.needs.iter().map(|need| need.when(&self.if_true)));
        let test = Test {
            if_true: Cond::all([self.if_true, other.if_true]),
            if_false: Cond::any([self.if_false, other.if_false]),
            exact: self.exact && other.exact,
            needs: self.needs,
        };
        let size = test.if_true.size() + test.if_false.size() + test.needs.len();
        if size > 2 * MAX_SIZE { Test::UNKNOWN } else { test }
    }

    fn or(self, other: Test) -> Test {
        self.is(false).and(other.is(false)).is(false)
    }

    /// The form of a choice by this test.
    pub(super) fn choose(&self, then: &Form, otherwise: &Form) -> Option<Form> {
        let mut needs = self.needs.clone();
        needs.extend(then.needs.iter().map(|need| need.when(&self.if_true)));
        needs.extend(otherwise.needs.iter().map(|need| need.when(&self.if_false)));
        let (shared, rest) = then.expr.partition(|term| otherwise.expr.terms().contains(term));
        let choice = Expr::select(self.if_true.clone(), rest, &otherwise.expr - &shared);
        self.exact.then(|| Form {
            expr: shared + choice,
            exact: then.exact && otherwise.exact,
            needs,
        })
    }
}

impl Evolution<'_> {
    /// What is known about the truth value `value` at `block`.
    pub fn test(&mut self, value: Value, block: Block) -> Test {
        if !self.is_visible(value, block) {
            return Test::UNKNOWN;
        }
        if let Some(known) = self.tests.get(&value) {
            return known.clone();
        }
        self.tests.insert(value, Test::UNKNOWN);
        let mut test = self.derive_test(value).unwrap_or(Test::UNKNOWN);
        if !test.exact
            && let Some(form) = self.symbolize(value)
        {
            test = Test::of(!Cond::zero(form.expr), Vec::new());
        }
        self.tests.insert(value, test.clone());
        test
    }

    /// The value that keeps the truth value `value` from being a polynomial condition.
    pub fn culprit(&mut self, value: Value, block: Block) -> Value {
        let args = self.function.def_inst(value).map_or(&[][..], |inst| &inst.args);
        for &arg in args {
            if self.function.ty(arg) != Type::I1 {
                if let Err(culprit) = self.form(arg, block) {
                    return culprit;
                }
            } else if !self.test(arg, block).exact {
                return self.culprit(arg, block);
            }
        }
        value
    }

    pub(super) fn gate(&mut self, gate: &Gate, block: Block) -> Test {
        let mut fuel = MAX_SIZE;
        self.gate_within(gate, block, &mut fuel)
    }

    /// Gates share their parts, so one may be exponentially large as a tree.
    fn gate_within(&mut self, gate: &Gate, block: Block, fuel: &mut usize) -> Test {
        *fuel = fuel.saturating_sub(1);
        match gate {
            _ if *fuel == 0 => Test::UNKNOWN,
            Gate::Open => Test::of(Cond::TRUE, Vec::new()),
            Gate::Is(value, wanted) => self.test(*value, block).is(*wanted),
            Gate::And(a, b) => {
                self.gate_within(a, block, fuel).and(self.gate_within(b, block, fuel))
            }
            Gate::Or(a, b) => self.gate_within(a, block, fuel).or(self.gate_within(b, block, fuel)),
            Gate::Unknown => Test::UNKNOWN,
        }
    }

    fn derive_test(&mut self, value: Value) -> Found<Test> {
        if let Some(constant) = self.function.as_int(value) {
            return Ok(Test::of(Cond::from(constant != 0), Vec::new()));
        }
        let (function, block) = (self.function, self.home(value));
        let Some(inst) = function.def_inst(value) else { return self.merged_test(value, block) };
        let mut operand = |position: usize| self.test(inst.args[position], block);
        Ok(match inst.op {
            Op::Binary(BinaryOp::And) => operand(0).and(operand(1)),
            Op::Binary(BinaryOp::Or) => operand(0).or(operand(1)),
            Op::Binary(BinaryOp::Xor) if function.as_int(inst.args[1]) == Some(-1) => {
                operand(0).is(false)
            }
            Op::Select if function.as_int(inst.args[2]) == Some(0) => operand(0).and(operand(1)),
            Op::Select if function.as_int(inst.args[1]) == Some(-1) => operand(0).or(operand(2)),
            Op::Select => operand(0).and(operand(1)).or(operand(0).is(false).and(operand(2))),
            Op::Cast(CastOp::Trunc) if self.invariance.first(value).is_none() => {
                let form = self.form(inst.args[0], block)?;
                Test::of(!Cond::zero(form.expr.modulo(2)), form.needs)
            }
            Op::ICmp(cmp) => self.comparison(cmp, inst.args[0], inst.args[1], block)?,
            _ => return Err(value),
        })
    }

    /// A truth value that a short-circuit operator left in a block parameter.
    fn merged_test(&mut self, value: Value, block: Block) -> Found<Test> {
        if let Some(id) = self.structure.loops.headed_by(block) {
            return self.alternating(value, id).ok_or(value);
        }
        if self.structure.anchor(block).is_none() {
            return Err(value);
        }
        let mut any = Test::of(Cond::FALSE, Vec::new());
        for (pred, arg) in self.structure.incoming(self.function, value) {
            let gate = self.structure.edge_gate(self.function, pred, block);
            any = any.or(self.gate(&gate, block).and(self.test(arg, block)));
        }
        Ok(any)
    }

    /// A truth value that starts as a constant, and that each iteration of loop `id` negates.
    fn alternating(&mut self, value: Value, id: LoopId) -> Option<Test> {
        let function = self.function;
        let [(_, first), (_, next)] = self.structure.incoming(function, value)[..] else {
            return None;
        };
        let (first, next) = (function.as_int(first)?, function.def_inst(next)?);
        if next.op != Op::Binary(BinaryOp::Xor)
            || next.args[0] != value
            || function.as_int(next.args[1])? == 0
        {
            return None;
        }
        let round = Expr::counter(self.structure.loops.all[id].depth) - self.counter_start(id).expr;
        Some(Test::of(Cond::zero(round.modulo(2)), Vec::new()).is(first != 0))
    }

    fn comparison(&mut self, cmp: IntCmp, left: Value, right: Value, block: Block) -> Found<Test> {
        use IntCmp::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        // Everything is `a == b` or `a < b`, perhaps negated.
        let (a, b) =
            if matches!(cmp, Sgt | Sle | Ugt | Ule) { (right, left) } else { (left, right) };
        let wanted = matches!(cmp, Eq | Slt | Sgt | Ult | Ugt);
        let ty = self.function.ty(a);
        if ty == Type::PTR {
            return Ok(self.compare_addresses(matches!(cmp, Eq | Ne), a, b, block)?.is(wanted));
        }
        let (a, b) = (self.signed(a, block)?, self.signed(b, block)?);
        let mut needs = [a.needs, b.needs].concat();
        let (a, b) = (a.expr, b.expr);
        let negative = |expr: &Expr| Cond::lt(expr, 0);
        let cond = match cmp {
            Eq | Ne => Cond::equal(a, b),
            Slt | Sgt | Sle | Sge => Cond::lt(a, b),
            // `(unsigned)x < n` is how compilers write a range test, so the side that varies may
            // well be negative. The other is assumed not to be, unless it is a constant.
            Ult | Ugt | Ule | Uge => {
                let steady_left = !a.involves(Var::is_counter) && b.involves(Var::is_counter);
                let steady = if steady_left { &a } else { &b };
                let below = Cond::lt(&a, &b);
                if steady.as_const().is_none() {
                    needs.push(Need::Holds(!negative(steady)));
                }
                match (steady_left, steady.as_const().is_some_and(|constant| constant < 0)) {
                    (true, false) => Cond::any([below, negative(&b)]),
                    (true, true) => Cond::all([below, negative(&b)]),
                    (false, false) => Cond::all([below, !negative(&a)]),
                    (false, true) => Cond::any([below, !negative(&a)]),
                }
            }
        };
        Ok(Test::of(cond.map(&mut |expr| self.linearize(expr)), needs).is(wanted))
    }

    /// Addresses that a loop walks between lie in one object, so their difference decides.
    fn compare_addresses(
        &mut self,
        equality: bool,
        a: Value,
        b: Value,
        block: Block,
    ) -> Found<Test> {
        if self.invariance.first(a).is_some() && self.invariance.first(b).is_some() {
            return Err(a);
        }
        let mut gap = self.distance(a, b, block)?.signed(Type::I64);
        let cond = if equality {
            Cond::zero(gap.expr)
        } else {
            Cond::lt(0, std::mem::take(&mut gap.expr))
        };
        Ok(Test::of(cond, gap.needs))
    }
}
