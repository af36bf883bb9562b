//! Subscripts that wrap around a border: a remainder by a size known only at run time.
//!
//! The dividend is assumed to be less than three sizes, which makes the remainder a choice.

use super::{Evolution, Form, Found, Need};
use crate::expr::{Atom, Cond, Expr, Var};
use crate::ir::{BinaryOp, Block, InstData};

impl Evolution<'_> {
    /// The remainder `inst`, if its dividend plausibly stays within a few divisors.
    pub(super) fn wrapped(
        &mut self,
        op: BinaryOp,
        inst: &InstData,
        block: Block,
    ) -> Found<Option<Form>> {
        let (dividend, size) =
            (self.signed(inst.args[0], block)?, self.signed(inst.args[1], block)?);
        let (x, n) = (&dividend.expr, &size.expr);
        if !x.is_affine()
            || !n.is_affine()
            || n.involves(Var::is_counter)
            || !self.spans(x, n, block)
        {
            return Ok(None);
        }
        let beyond = Expr::select(Cond::lt(x, n * 2), x - n, x - n * 2);
        let expr = Expr::select(Cond::lt(x, n), x.clone(), beyond);
        let mut form = Form::from_parts(expr, true, &[&dividend, &size]);
        let lowest = if op == BinaryOp::URem { Expr::from(0) } else { -n + 1 };
        form.needs.push(Need::Holds(Cond::all([Cond::le(lowest, x), Cond::lt(x, n * 3)])));
        Ok(Some(form))
    }

    /// Whether `x` moves in single steps, and with a loop that `size` bounds.
    fn spans(&mut self, x: &Expr, size: &Expr, block: Block) -> bool {
        let is_step = |term: &crate::expr::Term| {
            term.coefficient.abs() == 1 || !matches!(term.factors[..], [Atom::Var(Var::Counter(_))])
        };
        let (around, sizes) = (self.structure.loops.around(block), size.vars());
        let mut is_bounded = |var| {
            let Var::Counter(depth) = var else { return false };
            let (id, start) = (around[depth], self.counter_start(around[depth]).expr);
            let tests = self.exit_tests(id).into_iter().filter_map(|it| self.function.def_inst(it));
            let mut limits = vec![start];
            for &operand in tests.flat_map(|test| &test.args) {
                if self.invariance.first(operand).is_some() {
                    limits.extend(self.form(operand, block).map(|form| form.expr));
                }
            }
            limits.iter().any(|limit| limit.involves(|var| sizes.contains(&var)))
        };
        x.terms().iter().all(is_step) && x.vars().into_iter().any(&mut is_bounded)
    }
}
