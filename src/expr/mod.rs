//! Integer expressions and conditions in counters and parameters, as plain data.
//!
//! An [`Expr`] is always a polynomial in normal form, so equal polynomials compare equal. What is
//! not a polynomial (a quotient, a minimum, a choice) is one of its factors.

mod cases;
mod cond;
mod from_isl;
mod print;
mod range;
mod to_isl;

use std::collections::BTreeSet;
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use cranelift_entity::entity_impl;

pub use cond::Cond;
pub(crate) use from_isl::{AstReader, Bounds};
pub(crate) use to_isl::{map_of, set_space};

/// A value that does not change while a region runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParamId(u32);
entity_impl!(ParamId, "p");

/// A variable of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Var {
    /// A parameter of the region.
    Param(ParamId),
    /// The counter of the source loop at this depth, 0 being the outermost.
    Counter(usize),
    /// A variable of the generated code, such as a new loop's counter or a tile's bound.
    Local(u32),
    /// The position in a vector of this many lanes.
    Lane(u16),
    /// The position among the rows of a register tile.
    Row,
    /// The position of an iteration in its strip of lanes.
    Slot,
}

/// A factor of a term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// A variable.
    Var(Var),
    /// A quotient, rounded down. The divisor is positive.
    Div(Rc<(Expr, Expr)>),
    /// The least of several.
    Min(Rc<[Expr]>),
    /// The greatest of several.
    Max(Rc<[Expr]>),
    /// The first if the condition holds, else the second.
    Select(Rc<(Cond, Expr, Expr)>),
}

/// A multiple of a product of atoms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// Sorted; empty for the constant term.
    pub factors: Vec<Atom>,
    /// Never zero.
    pub coefficient: i64,
}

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

impl Atom {
    /// Calls `visit` on each variable inside.
    pub fn for_each_var(&self, visit: &mut dyn FnMut(Var)) {
        match self {
            Atom::Var(var) => visit(*var),
            Atom::Div(pair) => [&pair.0, &pair.1].iter().for_each(|e| e.for_each_var(visit)),
            Atom::Min(all) | Atom::Max(all) => all.iter().for_each(|e| e.for_each_var(visit)),
            Atom::Select(choice) => {
                choice.0.for_each_var(visit);
                choice.1.for_each_var(visit);
                choice.2.for_each_var(visit);
            }
        }
    }

    /// Whether a variable inside passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        let mut found = false;
        self.for_each_var(&mut |var| found |= test(var));
        found
    }

    fn substitute(&self, value: &dyn Fn(Var) -> Option<Expr>) -> Expr {
        match self {
            Atom::Var(var) => value(*var).unwrap_or_else(|| Expr::from(*var)),
            Atom::Div(pair) => pair.0.substitute(value).div_by(&pair.1.substitute(value)),
            Atom::Min(all) => Expr::min_of(all.iter().map(|e| e.substitute(value))),
            Atom::Max(all) => Expr::max_of(all.iter().map(|e| e.substitute(value))),
            Atom::Select(choice) => Expr::select(
                choice.0.substitute(value),
                choice.1.substitute(value),
                choice.2.substitute(value),
            ),
        }
    }

    fn is_affine(&self) -> bool {
        match self {
            Atom::Var(_) => true,
            Atom::Div(pair) => pair.0.is_affine() && pair.1.as_const().is_some(),
            Atom::Min(all) | Atom::Max(all) => all.iter().all(Expr::is_affine),
            Atom::Select(c) => c.0.is_affine() && c.1.is_affine() && c.2.is_affine(),
        }
    }

    fn size(&self) -> usize {
        match self {
            Atom::Var(_) => 1,
            Atom::Div(pair) => pair.0.size() + pair.1.size(),
            Atom::Min(all) | Atom::Max(all) => all.iter().map(Expr::size).sum(),
            Atom::Select(c) => c.0.size() + c.1.size() + c.2.size(),
        }
    }
}

impl Var {
    /// Whether this is the counter of a source loop.
    pub fn is_counter(self) -> bool {
        matches!(self, Var::Counter(_))
    }

    /// Whether this is the position in a vector.
    pub fn is_lane(self) -> bool {
        matches!(self, Var::Lane(_))
    }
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

    /// Whether some variable passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        self.terms.iter().flat_map(|t| &t.factors).any(|atom| atom.involves(&test))
    }

    /// The terms that pass `test`, and the rest.
    pub fn partition(&self, test: impl Fn(&Term) -> bool) -> (Expr, Expr) {
        let (yes, no) = self.terms.iter().cloned().partition(test);
        (Expr { terms: yes }, Expr { terms: no })
    }

    /// `(a, b)` such that this is `a * var + b`, and neither involves `var`.
    pub fn linear_in(&self, var: Var) -> Option<(Expr, Expr)> {
        let (with, without) =
            self.partition(|t| t.factors.iter().any(|a| a.involves(|v| v == var)));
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

impl From<i64> for Expr {
    fn from(coefficient: i64) -> Expr {
        Expr::from_terms([Term { factors: Vec::new(), coefficient }])
    }
}

impl From<Atom> for Expr {
    fn from(atom: Atom) -> Expr {
        Expr { terms: vec![Term { factors: vec![atom], coefficient: 1 }] }
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Expr {
        Atom::Var(var).into()
    }
}

impl From<ParamId> for Expr {
    fn from(param: ParamId) -> Expr {
        Var::Param(param).into()
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Expr {
        expr.clone()
    }
}

impl<R: Into<Expr>> Add<R> for Expr {
    type Output = Expr;
    fn add(self, other: R) -> Expr {
        Expr::from_terms(self.terms.into_iter().chain(other.into().terms))
    }
}

impl<R: Into<Expr>> Sub<R> for Expr {
    type Output = Expr;
    fn sub(self, other: R) -> Expr {
        self.add(other.into().neg())
    }
}

impl<R: Into<Expr>> Mul<R> for Expr {
    type Output = Expr;
    fn mul(self, other: R) -> Expr {
        let other = other.into();
        let product = |a: &Term, b: &Term| {
            let mut factors = [&a.factors[..], &b.factors[..]].concat();
            factors.sort();
            Term { factors, coefficient: a.coefficient.checked_mul(b.coefficient).expect(OVERFLOW) }
        };
        Expr::from_terms(
            self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| product(a, b))),
        )
    }
}

impl Neg for Expr {
    type Output = Expr;
    fn neg(mut self) -> Expr {
        for term in &mut self.terms {
            term.coefficient = term.coefficient.checked_neg().expect(OVERFLOW);
        }
        self
    }
}

impl Neg for &Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        -self.clone()
    }
}

macro_rules! by_reference {
    ($($operator:ident $method:ident),*) => {$(
        impl<R: Into<Expr>> $operator<R> for &Expr {
            type Output = Expr;
            fn $method(self, other: R) -> Expr {
                self.clone().$method(other)
            }
        }
    )*};
}
by_reference!(Add add, Sub sub, Mul mul);

impl std::iter::Sum for Expr {
    fn sum<I: Iterator<Item = Expr>>(all: I) -> Expr {
        Expr::from_terms(all.flat_map(|expr| expr.terms))
    }
}

impl std::iter::Product for Expr {
    fn product<I: Iterator<Item = Expr>>(all: I) -> Expr {
        all.fold(Expr::from(1), Mul::mul)
    }
}
