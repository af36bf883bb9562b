//! What addresses start from: one pointer, a choice among several, or an entry of a table.

use super::{Evolution, Form, Found, Symbol};
use crate::expr::{Atom, Cond, Expr, ParamId, Var};
use crate::ir::{Block, CastOp, InstData, Op, Value};

/// The pointer to which an address adds an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An invariant pointer.
    Pointer(ParamId),
    /// One of these invariant pointers. [`Evolution::chosen`] tells which.
    Choice(Vec<ParamId>),
    /// The pointer that is stored at an offset from an invariant one.
    Row(ParamId, Expr),
}

impl Evolution<'_> {
    /// The one invariant pointer to which the address `expr` adds an offset, and that offset.
    pub fn split_address(&self, expr: &Expr) -> Option<(ParamId, Expr)> {
        match self.origin(expr)? {
            (Origin::Pointer(base), offset) => Some((base, offset)),
            _ => None,
        }
    }

    /// What the address `expr` starts from, and the offset from there.
    pub fn origin(&self, expr: &Expr) -> Option<(Origin, Expr)> {
        let pointer = |var: Var| var.as_param().filter(|_| self.is_pointer(var));
        let pointers: Vec<ParamId> = expr.vars().into_iter().filter_map(pointer).collect();
        self.chosen(expr, &pointers)?;
        let origin = match pointers[..] {
            [only] => match &self.symbols[only] {
                Symbol::Row(entry) => {
                    self.split_address(entry).map(|(table, at)| Origin::Row(table, at))?
                }
                _ => Origin::Pointer(only),
            },
            _ if self.has_row(expr) => return None,
            _ => Origin::Choice(pointers),
        };
        Some((origin, expr.substitute(&|var| pointer(var).map(|_| 0.into()))))
    }

    /// The position in `pointers` of the one that the address `expr` starts from.
    pub fn chosen(&self, expr: &Expr, pointers: &[ParamId]) -> Option<Expr> {
        let is_pointer = |var| self.is_pointer(var);
        let (base, _) = expr.partition(|term| term.involves(is_pointer));
        match base.as_atom()? {
            Atom::Var(Var::Param(base)) => {
                Some(Expr::from(pointers.iter().position(|pointer| pointer == base)? as i64))
            }
            Atom::Select(choice) if choice.0.is_affine() && !choice.0.involves(is_pointer) => {
                let arms = [&choice.1, &choice.2].map(|arm| self.chosen(arm, pointers));
                let [Some(then), Some(otherwise)] = arms else { return None };
                Some(by_parity(&choice.0, then, otherwise))
            }
            _ => None,
        }
    }

    /// The form of the pointer `value`, which is loaded from `address`.
    pub(super) fn row(&mut self, value: Value, address: Value) -> Option<Form> {
        let entry = self.form(address, self.home(value)).ok()?;
        let (_, at) = self.split_address(&entry.expr)?;
        let (varying, _) = at.partition(|term| term.involves(Var::is_counter));
        (self.invariance.is_unwritten(value) && !varying.is_zero() && varying.is_affine()).then(
            || Form { expr: self.param(Symbol::Row(entry.expr)).into(), exact: true, ..entry },
        )
    }

    /// The two pointers behind the operands of `inst`, if both were converted to numbers.
    pub(super) fn converted_pointers(&self, inst: &InstData) -> Option<[Value; 2]> {
        let source = |position: usize| {
            let cast = self.function.def_inst(inst.args[position])?;
            (cast.op == Op::Cast(CastOp::PtrToInt) && self.function.ty(inst.result?).bits() == 64)
                .then(|| cast.args[0])
        };
        Some([source(0)?, source(1)?])
    }

    /// The number of bytes from one address to another.
    pub(super) fn distance(&mut self, start: Value, end: Value, block: Block) -> Found<Form> {
        let (from, to) = (self.form(start, block)?, self.form(end, block)?);
        let gap = &to.expr - &from.expr;
        if self.has_row(&gap) {
            return Err(end);
        }
        let gap = self.linearize(&gap);
        if gap.involves(|var| self.is_pointer(var)) {
            return Err(end);
        }
        Ok(Form::from_parts(gap, false, &[&from, &to]))
    }

    pub(super) fn has_row(&self, expr: &Expr) -> bool {
        expr.involves(
            |var| matches!(var, Var::Param(p) if matches!(self.symbols[p], Symbol::Row(_))),
        )
    }
}

/// A choice; without cases, if it goes by a parity between values a constant apart.
pub(super) fn by_parity(cond: &Cond, then: Expr, otherwise: Expr) -> Expr {
    let is_parity = |expr: &Expr| expr.div(2).is_zero();
    match (cond, (&otherwise - &then).as_const()) {
        (Cond::Zero(bit), Some(gap)) if is_parity(bit) => then + bit * gap,
        (Cond::NonZero(bit), Some(gap)) if is_parity(bit) => otherwise - bit * gap,
        (Cond::Zero(bit), Some(gap)) if is_parity(&-bit) => then - bit * gap,
        (Cond::NonZero(bit), Some(gap)) if is_parity(&-bit) => otherwise + bit * gap,
        _ => Expr::select(cond.clone(), then, otherwise),
    }
}
