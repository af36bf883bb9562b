//! Interval arithmetic on expressions.

use super::{Atom, Expr, Var};

impl Expr {
    /// Bounds that hold in every lane, if the lane is never multiplied by a variable.
    pub(crate) fn lane_range(&self) -> Option<(Expr, Expr)> {
        let (varying, fixed) =
            self.partition(|t| t.factors.iter().any(|a| a.involves(Var::is_lane)));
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

    /// A bound on the magnitude of the value and of every step towards it.
    pub(crate) fn magnitude(&self, of: &dyn Fn(Var) -> f64) -> f64 {
        let greatest = |all: &mut dyn Iterator<Item = &Expr>| {
            all.map(|expr| expr.magnitude(of)).fold(1.0, f64::max)
        };
        let atom = |atom: &Atom| match atom {
            Atom::Var(var) => of(*var).max(1.0),
            Atom::Div(pair) => greatest(&mut [&pair.0, &pair.1].into_iter()),
            Atom::Min(all) | Atom::Max(all) => greatest(&mut all.iter()),
            Atom::Select(c) => greatest(&mut c.0.exprs().into_iter().chain([&c.1, &c.2])),
        };
        self.terms()
            .iter()
            .map(|t| t.factors.iter().map(atom).product::<f64>() * (t.coefficient as f64).abs())
            .sum()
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
