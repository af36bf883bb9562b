//! Interval arithmetic on expressions.

use super::{Atom, Expr, Var};

impl Expr {
    /// Bounds that hold in every lane, if the lane is never multiplied by a variable.
    pub(crate) fn lane_range(&self) -> Option<(Expr, Expr)> {
        let (varying, fixed) = self.partition(|term| term.involves(Var::is_lane));
        let (mut low, mut high) = (fixed.clone(), fixed);
        for term in varying.terms() {
            let [atom] = term.factors.as_slice() else { return None };
            let (least, most) = atom.lane_range()?;
            let (least, most) = if term.coefficient > 0 { (least, most) } else { (most, least) };
            low = low + least * term.coefficient;
            high = high + most * term.coefficient;
        }
        Some((low, high))
    }

    /// A bound on the magnitude of the value, or `None` if any step towards it may reach `limit`.
    pub(crate) fn magnitude(&self, of: &dyn Fn(Var) -> f64, limit: f64) -> Option<f64> {
        let greatest = |all: &[&Expr]| {
            all.iter().try_fold(1.0, |most: f64, expr| Some(most.max(expr.magnitude(of, limit)?)))
        };
        let atom = |atom: &Atom| match atom {
            Atom::Var(var) => Some(of(*var).max(1.0)),
            Atom::Div(pair) => {
                let most = greatest(&[&pair.0, &pair.1])?;
                Some(pair.1.as_const().map_or(most, |divisor| (most / divisor as f64).ceil()))
            }
            Atom::Min(all) | Atom::Max(all) => greatest(&all.iter().collect::<Vec<_>>()),
            Atom::Select(c) => {
                greatest(&c.0.exprs().into_iter().chain([&c.1, &c.2]).collect::<Vec<_>>())
            }
        };
        let terms = self.terms().iter().map(|term| {
            let factors: Option<f64> = term.factors.iter().map(atom).product();
            Some(factors? * (term.coefficient as f64).abs())
        });
        terms.sum::<Option<f64>>().filter(|&sum| sum < limit)
    }
}

impl Atom {
    fn lane_range(&self) -> Option<(Expr, Expr)> {
        let ranges = |all: &[Expr]| -> Option<(Vec<Expr>, Vec<Expr>)> {
            all.iter().map(Expr::lane_range).collect()
        };
        Some(match self {
            Atom::Var(Var::Lane(lanes)) => (Expr::from(0), Expr::from(i64::from(*lanes) - 1)),
            Atom::Var(var) => (Expr::from(*var), Expr::from(*var)),
            Atom::Div(pair) => {
                let ((low, high), divisor) = (pair.0.lane_range()?, pair.1.as_const()?);
                (low.div(divisor), high.div(divisor))
            }
            Atom::Min(all) => ranges(all).map(|(l, h)| (Expr::min_of(l), Expr::min_of(h)))?,
            Atom::Max(all) => ranges(all).map(|(l, h)| (Expr::max_of(l), Expr::max_of(h)))?,
            Atom::Select(choice) => {
                let (low, high) = ranges(&[choice.1.clone(), choice.2.clone()])?;
                (Expr::min_of(low), Expr::max_of(high))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotient_is_smaller_but_its_dividend_must_fit() {
        let of = |_| 1024.0;
        let x = Expr::from(Var::Lane(1024));
        assert_eq!((x.div(16) * 16).magnitude(&of, 2048.0), Some(1024.0));
        assert_eq!((x * 3).div(16).magnitude(&of, 2048.0), None);
    }
}
