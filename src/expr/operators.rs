//! Conversions to expressions, and arithmetic on them.

use std::ops::{Add, Mul, Neg, Sub};

use super::{Atom, Expr, OVERFLOW, ParamId, Term, Var};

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
