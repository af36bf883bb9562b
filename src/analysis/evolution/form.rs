//! A value as a polynomial, and what must hold for the two to agree.

use super::MAX_HEIGHT;
use crate::expr::{Cond, Expr, Term, Var};
use crate::ir::Type;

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

impl Form {
    pub(super) fn exactly(expr: impl Into<Expr>) -> Form {
        Form { expr: expr.into(), exact: true, needs: Vec::new() }
    }

    /// A form that needs all that `parts` need.
    pub(super) fn from_parts(expr: Expr, exact: bool, parts: &[&Form]) -> Form {
        let mut needs: Vec<Need> = parts.iter().flat_map(|part| &part.needs).cloned().collect();
        needs.sort();
        needs.dedup();
        Form { expr, exact, needs }
    }

    pub(super) fn signed(mut self, ty: Type) -> Form {
        if !self.exact {
            self.needs.push(Need::Fits(self.expr.clone(), ty.bits()));
        }
        Form { exact: true, ..self }
    }

    /// A form that is congruent modulo 2 to the `bits`, with the smallest coefficients. LLVM writes
    /// `x - 1` as `x + 4294967295` where only 32 bits of it matter.
    pub(super) fn low_bits(self, bits: u32) -> Form {
        let wrap = |term: &Term| {
            let coefficient = term.coefficient << (64 - bits) >> (64 - bits);
            Term { coefficient, ..term.clone() }
        };
        Form { expr: Expr::from_terms(self.expr.terms().iter().map(wrap)), exact: false, ..self }
    }

    pub(super) fn non_negative(mut self) -> Form {
        let cond = Cond::non_neg(self.expr.clone());
        if !cond.is_true() {
            self.needs.push(Need::Holds(cond));
        }
        self
    }

    pub(super) fn times(&self, other: &Form, no_wrap: bool) -> Option<Form> {
        let exact = no_wrap && self.exact && other.exact;
        (self.expr.height() * other.expr.height() <= MAX_HEIGHT)
            .then(|| Form::from_parts(&self.expr * &other.expr, exact, &[self, other]))
    }
}

impl Need {
    /// The need, only where `cond` holds.
    pub(super) fn when(&self, cond: &Cond) -> Need {
        match self {
            Need::Holds(inner) if inner.is_affine() && cond.is_affine() => {
                Need::Holds(Cond::any([!cond.clone(), inner.clone()]))
            }
            other => other.clone(),
        }
    }

    pub(super) fn substitute(&self, value: &dyn Fn(Var) -> Option<Expr>) -> Need {
        match self {
            Need::Holds(cond) => Need::Holds(cond.substitute(value)),
            Need::Fits(expr, bits) => Need::Fits(expr.substitute(value), *bits),
        }
    }

    pub(super) fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        match self {
            Need::Holds(cond) => cond.involves(test),
            Need::Fits(expr, _) => expr.involves(test),
        }
    }
}
