//! Integer expressions and conditions in counters and parameters, as plain data.
//!
//! An [`Expr`] is always a polynomial in normal form, so equal polynomials compare equal. What is
//! not a polynomial (a quotient, a minimum, a choice) is one of its factors.

mod bounds;
mod cases;
mod cond;
mod from_isl;
mod operators;
mod print;
mod range;
mod term;
mod to_isl;

use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::entity_impl;

pub(crate) use bounds::Bounds;
pub use cond::Cond;
pub(crate) use from_isl::{AstReader, params_of};
pub use term::{Atom, Term, Var};
pub(crate) use to_isl::{map_of, set_space};

/// A value that does not change while a region runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParamId(u32);
entity_impl!(ParamId, "p");

/// A sum of terms.
///
/// Arithmetic panics if a coefficient leaves `i64`. Whoever takes numbers from the user bounds them
/// first, with [`Expr::height`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr {
    terms: Vec<Term>,
}

const OVERFLOW: &str = "a coefficient overflowed";

/// The greatest common divisor, which is never negative.
pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Expr {
    /// The sum of `terms`, in any order.
    pub fn from_terms(terms: impl IntoIterator<Item = Term>) -> Expr {
        let mut sorted: Vec<Term> = terms.into_iter().collect();
        sorted.sort();
        sorted.dedup_by(|next, kept| {
            let same = next.factors == kept.factors;
            if same {
                kept.coefficient = kept.coefficient.checked_add(next.coefficient).expect(OVERFLOW);
            }
            same
        });
        sorted.retain(|term| term.coefficient != 0);
        Expr { terms: sorted }
    }

    /// The counter of the source loop at `depth`.
    pub fn counter(depth: usize) -> Expr {
        Var::Counter(depth).into()
    }

    /// The terms, the constant one first.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The constant term.
    pub fn constant(&self) -> i64 {
        self.terms.first().filter(|t| t.factors.is_empty()).map_or(0, |t| t.coefficient)
    }

    /// The value, if there are no variables.
    pub fn as_const(&self) -> Option<i64> {
        self.terms.iter().all(|t| t.factors.is_empty()).then(|| self.constant())
    }

    /// Whether this is the constant 0.
    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    /// The sum of the magnitudes of the coefficients.
    pub fn height(&self) -> u128 {
        self.terms.iter().map(|t| u128::from(t.coefficient.unsigned_abs())).sum()
    }

    /// A measure of the work needed to walk it.
    pub fn size(&self) -> usize {
        1 + self.terms.iter().flat_map(|t| &t.factors).map(Atom::size).sum::<usize>()
    }

    /// Whether isl can express it: no variable multiplies or divides another.
    pub fn is_affine(&self) -> bool {
        self.terms.iter().all(|t| t.factors.len() <= 1 && t.factors.iter().all(Atom::is_affine))
    }

    /// Calls `visit` on each occurrence of a variable.
    pub fn for_each_var(&self, visit: &mut dyn FnMut(Var)) {
        self.terms.iter().flat_map(|t| &t.factors).for_each(|atom| atom.for_each_var(visit));
    }

    /// The variables.
    pub fn vars(&self) -> BTreeSet<Var> {
        let mut vars = BTreeSet::new();
        self.for_each_var(&mut |var| _ = vars.insert(var));
        vars
    }

    /// The variables inside quotients, extremes and choices. Where arithmetic wraps, the value is
    /// still right modulo 2 to the width only if these are small.
    pub(crate) fn compared_vars(&self) -> BTreeSet<Var> {
        let mut vars = BTreeSet::new();
        let atoms = self.terms.iter().flat_map(|term| &term.factors);
        for atom in atoms.filter(|atom| !matches!(atom, Atom::Var(_))) {
            atom.for_each_var(&mut |var| _ = vars.insert(var));
        }
        vars
    }

    /// Whether some variable passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        self.terms.iter().any(|term| term.involves(&test))
    }

    /// The terms that pass `test`, and the rest.
    pub fn partition(&self, test: impl Fn(&Term) -> bool) -> (Expr, Expr) {
        let (yes, no) = self.terms.iter().cloned().partition(test);
        (Expr { terms: yes }, Expr { terms: no })
    }

    /// `(a, b)` such that this is `a * var + b`, and neither involves `var`.
    pub fn linear_in(&self, var: Var) -> Option<(Expr, Expr)> {
        let (with, without) = self.partition(|term| term.involves(|v| v == var));
        let mut slope = Vec::new();
        for mut term in with.terms {
            let at = term.factors.iter().position(|atom| *atom == Atom::Var(var))?;
            term.factors.remove(at);
            slope.push(term);
        }
        let slope = Expr::from_terms(slope);
        (!slope.involves(|v| v == var)).then_some((slope, without))
    }

    /// Replaces each variable for which `value` gives an expression.
    pub fn substitute(&self, value: &dyn Fn(Var) -> Option<Expr>) -> Expr {
        let terms = self.terms.iter().flat_map(|term| {
            let start = Expr::from(term.coefficient);
            term.factors.iter().fold(start, |product, atom| product * atom.substitute(value)).terms
        });
        Expr::from_terms(terms)
    }

    /// Replaces each counter by the expression at its depth.
    pub fn at(&self, counters: &[Expr]) -> Expr {
        self.substitute(&|var| match var {
            Var::Counter(depth) => counters.get(depth).cloned(),
            _ => None,
        })
    }

    /// The quotient by a positive constant, rounded down.
    pub fn div(&self, divisor: i64) -> Expr {
        assert!(divisor > 0, "a divisor must be positive");
        let (whole, rest) = self.partition(|t| t.coefficient % divisor == 0);
        let carried = rest.constant().div_euclid(divisor);
        let rest = rest - carried * divisor;
        let whole = whole.divide_exactly(divisor) + carried;
        if let Some((low, high)) = rest.lane_range()
            && let (Some(low), Some(high)) = (low.as_const(), high.as_const())
            && low.div_euclid(divisor) == high.div_euclid(divisor)
        {
            return whole + low.div_euclid(divisor);
        }
        let common = gcd(rest.content(), divisor);
        whole
            + Expr::from(Atom::Div(Rc::new((
                rest.divide_exactly(common),
                (divisor / common).into(),
            ))))
    }

    /// The quotient by a positive expression, rounded down.
    pub fn div_by(&self, divisor: &Expr) -> Expr {
        match divisor.as_const() {
            Some(constant) => self.div(constant),
            None => Atom::Div(Rc::new((self.clone(), divisor.clone()))).into(),
        }
    }

    /// The quotient by a positive constant, rounded up.
    pub fn ceil_div(&self, divisor: i64) -> Expr {
        (self + (divisor - 1)).div(divisor)
    }

    /// The remainder of [`Expr::div`], which is never negative.
    pub fn modulo(&self, divisor: i64) -> Expr {
        self - self.div(divisor) * divisor
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> i64 {
        self.terms.iter().fold(0, |common, term| gcd(common, term.coefficient))
    }

    /// Divides each coefficient by `divisor`, which divides them all.
    pub fn divide_exactly(&self, divisor: i64) -> Expr {
        let divide = |t: &Term| Term { coefficient: t.coefficient / divisor, ..t.clone() };
        Expr { terms: self.terms.iter().map(divide).collect() }
    }

    /// The least of one or more.
    pub fn min_of(all: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::extreme(all, -1)
    }

    /// The greatest of one or more.
    pub fn max_of(all: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::extreme(all, 1)
    }

    fn extreme(all: impl IntoIterator<Item = Expr>, sign: i64) -> Expr {
        let mut kept: Vec<Expr> = Vec::new();
        for next in all {
            let nested = match next.as_atom() {
                Some(Atom::Min(inner)) if sign < 0 => inner.to_vec(),
                Some(Atom::Max(inner)) if sign > 0 => inner.to_vec(),
                _ => vec![next],
            };
            for next in nested {
                match kept.iter().enumerate().find_map(|(i, e)| Some((i, (&next - e).as_const()?)))
                {
                    Some((rival, lead)) if lead.signum() == sign => kept[rival] = next,
                    Some(_) => {}
                    None => kept.push(next),
                }
            }
        }
        kept.sort();
        match kept.len() {
            0 => panic!("an extreme of nothing"),
            1 => kept.remove(0),
            _ if sign < 0 => Atom::Min(kept.into()).into(),
            _ => Atom::Max(kept.into()).into(),
        }
    }

    /// `then` if `cond` holds, else `otherwise`.
    pub fn select(cond: Cond, then: Expr, otherwise: Expr) -> Expr {
        if cond.is_true() || then == otherwise {
            then
        } else if cond.is_false() {
            otherwise
        } else {
            Atom::Select(Rc::new((cond, then, otherwise))).into()
        }
    }

    /// The same value as a single factor, which a product does not multiply out.
    pub fn grouped(&self) -> Expr {
        if self.terms.len() <= 1 { self.clone() } else { Atom::Max([self.clone()].into()).into() }
    }

    /// The atom, if this is just one.
    pub fn as_atom(&self) -> Option<&Atom> {
        match self.terms.as_slice() {
            [Term { factors, coefficient: 1 }] if factors.len() == 1 => factors.first(),
            _ => None,
        }
    }
}
