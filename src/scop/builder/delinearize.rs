//! Recovers subscripts from byte offsets.
//!
//! Whatever comes out, `offset + sum(strides * subscripts)` is the given polynomial. Which strides
//! are the true ones is a guess; a run-time check confirms that no two elements share an address.

use std::collections::BTreeMap;

use crate::expr::{Atom, Expr, Term, Var, gcd};

/// A counter's coefficient that is a greater multiple of every known stride starts a dimension.
const MAX_STEP: i64 = 12;

/// A byte offset, as the coefficient of each counter (or quotient of counters, and so on) and a rest.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    coefficients: BTreeMap<Atom, Expr>,
    rest: Expr,
}

/// An offset in terms of given strides.
#[derive(Clone, Debug)]
pub(super) struct Subscripts {
    pub subscripts: Vec<Expr>,
    /// Terms in parameters that fit no dimension.
    pub offset: Expr,
}

impl Linear {
    /// `None` if counters multiply each other, or hide inside something that is not affine.
    pub fn new(offset: &Expr) -> Option<Linear> {
        let mut linear = Linear { coefficients: BTreeMap::new(), rest: Expr::from(0) };
        for term in with_remainders(offset).terms() {
            let (varying, fixed): (Vec<Atom>, _) =
                term.factors.iter().cloned().partition(|atom| atom.involves(Var::is_counter));
            let fixed = Expr::from_terms([Term { factors: fixed, coefficient: term.coefficient }]);
            let sum = match varying.as_slice() {
                [] => &mut linear.rest,
                [atom] if Expr::from(atom.clone()).is_affine() => {
                    linear.coefficients.entry(atom.clone()).or_default()
                }
                _ => return None,
            };
            *sum = &*sum + fixed;
        }
        Some(linear)
    }

    /// The greatest number that divides the offset, as far as its coefficients show.
    pub fn content(&self) -> i64 {
        self.coefficients.values().fold(self.rest.content(), |common, c| gcd(common, c.content()))
    }

    /// How far the offset moves with `atom`, if it does.
    pub fn coefficient(&self, atom: &Atom) -> Option<&Expr> {
        self.coefficients.get(atom).filter(|coefficient| !coefficient.is_zero())
    }

    /// Expresses the offset in `strides`, which came from [`strides`].
    pub fn subscripts(&self, strides: &[Expr]) -> Subscripts {
        let (mut subscripts, offset) = divide(&self.rest, strides, 1);
        for (atom, coefficient) in &self.coefficients {
            let (steps, rest) = divide(coefficient, strides, 0);
            assert!(rest.is_zero(), "the strides span every coefficient");
            for (subscript, step) in subscripts.iter_mut().zip(steps) {
                *subscript = &*subscript + step * Expr::from(atom.clone()).substitute(&|_| None);
            }
        }
        Subscripts { subscripts, offset }
    }
}

/// `offset` with each remainder `x - d * (x / d)` as one factor, so that its `x` is not taken for a
/// part of a stride.
fn with_remainders(offset: &Expr) -> Expr {
    let regroup = |term: &Term| {
        let [Atom::Div(pair)] = &term.factors[..] else { return None };
        let divisor =
            pair.1.as_const().filter(|it| term.coefficient < 0 && term.coefficient % it == 0)?;
        let remainder = pair.0.modulo(divisor);
        Some((remainder.grouped() - remainder) * (-term.coefficient / divisor))
    };
    offset + offset.terms().iter().filter_map(regroup).sum::<Expr>()
}

/// A term of the highest degree; a positive one if there is any, so that `w - k + 1` keeps its sign.
fn leading(stride: &Expr) -> &Term {
    let rank = |term: &&Term| (term.factors.len(), term.coefficient > 0);
    stride.terms().iter().max_by_key(rank).expect("a stride is not zero")
}

fn rank(stride: &Expr) -> (usize, usize, u128) {
    (leading(stride).factors.len(), stride.terms().len(), stride.height())
}

/// Strides, outermost first and `unit` last, of which each coefficient is an integer combination.
/// If `flat`, only `unit` is a constant.
pub(super) fn strides(offsets: &[&Linear], unit: i64, flat: bool) -> Vec<Expr> {
    let all =
        offsets.iter().flat_map(|offset| offset.coefficients.values()).filter(|c| !c.is_zero());
    let mut coefficients: Vec<Expr> = all.map(|c| c * leading(c).coefficient.signum()).collect();
    coefficients.sort_by_key(rank);
    let mut strides = vec![Expr::from(unit)];
    let mut pending: Vec<Expr> = coefficients.iter().rev().cloned().collect();
    while let Some(coefficient) = pending.pop() {
        let (steps, rest) = divide(&coefficient, &strides, 0);
        let stride = match coefficient.as_const() {
            Some(_) if flat || steps.iter().all(|step| step.constant().abs() <= MAX_STEP) => {
                continue;
            }
            // Diagonals step by a little more or less than a row; the row itself is the commonest.
            Some(constant) => {
                let near = |other: &&Expr| {
                    other.as_const().is_some_and(|c| (constant..=constant + 2 * unit).contains(&c))
                };
                let votes = |one: &&Expr| coefficients.iter().filter(|other| other == one).count();
                coefficients
                    .iter()
                    .filter(near)
                    .rev()
                    .max_by_key(votes)
                    .unwrap_or(&coefficient)
                    .clone()
            }
            None if rest.is_zero() => continue,
            None => {
                let clashes =
                    strides.iter().any(|known| leading(known).factors == leading(&rest).factors);
                if clashes {
                    return monomial_strides(&coefficients, unit);
                }
                let whole = if leading(&rest).factors == leading(&coefficient).factors {
                    &coefficient
                } else {
                    &rest
                };
                whole.divide_exactly(whole.content() / unit * leading(whole).coefficient.signum())
            }
        };
        strides.push(stride);
        strides.sort_by_key(|stride| std::cmp::Reverse(rank(stride)));
    }
    let spans = |coefficient: &Expr| divide(coefficient, &strides, 0).1.is_zero();
    if coefficients.iter().all(spans) { strides } else { monomial_strides(&coefficients, unit) }
}

/// One stride for each product of parameters: these span anything.
fn monomial_strides(coefficients: &[Expr], unit: i64) -> Vec<Expr> {
    let terms = coefficients.iter().flat_map(Expr::terms);
    let scaled = terms.map(|term| Expr::from_terms([Term { coefficient: unit, ..term.clone() }]));
    let mut strides: Vec<Expr> = scaled.chain([Expr::from(unit)]).collect();
    strides.sort_by_key(|stride| std::cmp::Reverse((rank(stride), stride.clone())));
    strides.dedup();
    strides
}

/// The length of a row: `outer / inner`, if that is affine and leaves nothing over.
pub(super) fn row_length(outer: &Expr, inner: &Expr) -> Option<Expr> {
    let (mut quotients, rest) = divide(outer, std::slice::from_ref(inner), 1);
    quotients.pop().filter(|_| rest.is_zero())
}

/// `dividend / divisor`, if that is a polynomial.
pub(super) fn quotient(dividend: &Expr, divisor: &Expr) -> Option<Expr> {
    let degree = dividend.terms().iter().map(|term| term.factors.len()).max()?;
    let (mut quotients, rest) = divide(dividend, std::slice::from_ref(divisor), degree);
    quotients.pop().filter(|_| rest.is_zero())
}

/// Long division by each stride in turn, with quotients of at most `degree`; and the remainder.
fn divide(dividend: &Expr, strides: &[Expr], degree: usize) -> (Vec<Expr>, Expr) {
    let mut rest = dividend.clone();
    let mut quotients = Vec::new();
    for (position, stride) in strides.iter().enumerate() {
        let (lead, last) = (leading(stride), position + 1 == strides.len());
        let mut quotient = Expr::from(0);
        for wanted in (0..=degree).rev() {
            let part = |term: &Term| {
                let mut factors = term.factors.clone();
                for factor in &lead.factors {
                    factors.remove(factors.iter().position(|own| own == factor)?);
                }
                // Constants go to the nearest multiple, and leave the difference to inner dimensions.
                let nearest = (term.coefficient
                    + term.coefficient.signum() * (lead.coefficient / 2))
                    / lead.coefficient;
                let divides =
                    term.coefficient % lead.coefficient == 0 || (lead.factors.is_empty() && !last);
                (factors.len() == wanted && divides)
                    .then_some(Term { factors, coefficient: nearest })
            };
            let part = Expr::from_terms(rest.terms().iter().filter_map(part));
            rest = rest - &part * stride;
            quotient = quotient + part;
        }
        quotients.push(quotient);
    }
    (quotients, rest)
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::expr::ParamId;

    fn recover(offsets: &[Expr]) -> Vec<String> {
        let linear: Vec<Linear> =
            offsets.iter().map(|offset| Linear::new(&(offset * 8)).unwrap()).collect();
        let strides = strides(&linear.iter().collect::<Vec<_>>(), 8, false);
        let text = |linear: &Linear| {
            linear.subscripts(&strides).subscripts.iter().map(|s| format!("[{s}]")).collect()
        };
        linear.iter().map(text).collect()
    }

    #[test]
    fn rows_columns_and_diagonals_share_their_strides() {
        let (i, j, n) = (Expr::counter(0), Expr::counter(1), Expr::from(ParamId::new(0)));
        for row in [n.clone(), &n + 2, &n - ParamId::new(1) + 1, Expr::from(100)] {
            let offsets = [&i * &row + &j, &i * &row + &i, (&j - 1) * &row + &i + 1];
            assert_eq!(recover(&offsets), ["[i0][i1]", "[i0][i0]", "[i1 - 1][i0 + 1]"]);
        }
    }

    #[test]
    fn planes_come_before_rows() {
        let [i, j, k] = [0, 1, 2].map(Expr::counter);
        let [h, w] = [0, 1].map(|number| Expr::from(ParamId::new(number)));
        assert_eq!(recover(&[((&i + 1) * &h + &h - 1 - j) * &w + k]), ["[i0 + 2][-i1 - 1][i2]"]);
    }

    #[test]
    fn counters_that_multiply_are_not_linear() {
        assert!(Linear::new(&(Expr::counter(0) * Expr::counter(1))).is_none());
    }
}
