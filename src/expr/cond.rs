//! Conditions on integer expressions.

use std::collections::BTreeSet;
use std::ops::Not;

use super::{Expr, Var};

/// A condition, with negations pushed to the leaves. The constructors fold constants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cond {
    /// `expr >= 0`
    NonNeg(Expr),
    /// `expr == 0`
    Zero(Expr),
    /// `expr != 0`
    NonZero(Expr),
    /// Every one holds.
    All(Vec<Cond>),
    /// At least one holds.
    Any(Vec<Cond>),
}

impl Cond {
    /// Always holds.
    pub const TRUE: Cond = Cond::All(Vec::new());
    /// Never holds.
    pub const FALSE: Cond = Cond::Any(Vec::new());

    /// `expr >= 0`
    pub fn non_neg(expr: Expr) -> Cond {
        expr.as_const().map_or(Cond::NonNeg(expr), |value| Cond::from(value >= 0))
    }

    /// `expr == 0`
    pub fn zero(expr: Expr) -> Cond {
        expr.as_const().map_or(Cond::Zero(expr), |value| Cond::from(value == 0))
    }

    /// `a <= b`
    pub fn le(a: impl Into<Expr>, b: impl Into<Expr>) -> Cond {
        Cond::non_neg(b.into() - a)
    }

    /// `a < b`
    pub fn lt(a: impl Into<Expr>, b: impl Into<Expr>) -> Cond {
        Cond::le(a.into() + 1, b)
    }

    /// `a == b`
    pub fn equal(a: impl Into<Expr>, b: impl Into<Expr>) -> Cond {
        Cond::zero(a.into() - b)
    }

    /// The conjunction.
    pub fn all(conds: impl IntoIterator<Item = Cond>) -> Cond {
        Cond::join(conds, true)
    }

    /// The disjunction.
    pub fn any(conds: impl IntoIterator<Item = Cond>) -> Cond {
        Cond::join(conds, false)
    }

    fn join(conds: impl IntoIterator<Item = Cond>, conjunction: bool) -> Cond {
        let mut parts = Vec::new();
        for cond in conds {
            match cond {
                Cond::All(inner) if conjunction => parts.extend(inner),
                Cond::Any(inner) if !conjunction => parts.extend(inner),
                decided if decided == Cond::from(!conjunction) => return decided,
                other => parts.push(other),
            }
        }
        parts.sort();
        parts.dedup();
        match parts.len() {
            1 => parts.remove(0),
            _ if conjunction => Cond::All(parts),
            _ => Cond::Any(parts),
        }
    }

    /// Whether this is plainly [`Cond::TRUE`].
    pub fn is_true(&self) -> bool {
        *self == Cond::TRUE
    }

    /// Whether this is plainly [`Cond::FALSE`].
    pub fn is_false(&self) -> bool {
        *self == Cond::FALSE
    }

    /// The conditions that must all hold.
    pub fn conjuncts(&self) -> &[Cond] {
        match self {
            Cond::All(parts) => parts,
            other => std::slice::from_ref(other),
        }
    }

    /// The expressions that are compared with zero.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Cond::NonNeg(expr) | Cond::Zero(expr) | Cond::NonZero(expr) => vec![expr],
            Cond::All(parts) | Cond::Any(parts) => parts.iter().flat_map(Cond::exprs).collect(),
        }
    }

    /// Rewrites each expression that is compared with zero.
    pub fn map(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Cond {
        match self {
            Cond::NonNeg(expr) => Cond::non_neg(rewrite(expr)),
            Cond::Zero(expr) => Cond::zero(rewrite(expr)),
            Cond::NonZero(expr) => !Cond::zero(rewrite(expr)),
            Cond::All(parts) => Cond::all(parts.iter().map(|part| part.map(rewrite))),
            Cond::Any(parts) => Cond::any(parts.iter().map(|part| part.map(rewrite))),
        }
    }

    /// Replaces each variable for which `value` gives an expression.
    pub fn substitute(&self, value: &dyn Fn(Var) -> Option<Expr>) -> Cond {
        self.map(&mut |expr| expr.substitute(value))
    }

    /// Calls `visit` on each occurrence of a variable.
    pub fn for_each_var(&self, visit: &mut dyn FnMut(Var)) {
        self.exprs().into_iter().for_each(|expr| expr.for_each_var(visit));
    }

    /// The variables.
    pub fn vars(&self) -> BTreeSet<Var> {
        self.exprs().into_iter().flat_map(Expr::vars).collect()
    }

    /// Whether some variable passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        self.exprs().into_iter().any(|expr| expr.involves(&test))
    }

    /// Whether isl can express it.
    pub fn is_affine(&self) -> bool {
        self.exprs().into_iter().all(Expr::is_affine)
    }

    /// A measure of the work needed to walk it.
    pub fn size(&self) -> usize {
        self.exprs().into_iter().map(Expr::size).sum()
    }
}

impl From<bool> for Cond {
    fn from(holds: bool) -> Cond {
        if holds { Cond::TRUE } else { Cond::FALSE }
    }
}

impl Not for Cond {
    type Output = Cond;
    fn not(self) -> Cond {
        match self {
            Cond::NonNeg(expr) => Cond::NonNeg(-expr - 1),
            Cond::Zero(expr) => Cond::NonZero(expr),
            Cond::NonZero(expr) => Cond::Zero(expr),
            Cond::All(parts) => Cond::any(parts.into_iter().map(Not::not)),
            Cond::Any(parts) => Cond::all(parts.into_iter().map(Not::not)),
        }
    }
}
