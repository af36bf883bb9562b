//! Minima, maxima and choices, taken apart into their cases.

use super::{Atom, Cond, Expr};
use crate::isl::{Result, Set};

impl Atom {
    /// The values that it chooses between, each with when it is that value. Empty if it makes no
    /// choice.
    pub(crate) fn cases(&self) -> Vec<(Cond, Expr)> {
        let winners = |all: &[Expr], sign: i64| {
            let beats =
                |one: &Expr| Cond::all(all.iter().map(|other| Cond::non_neg((one - other) * sign)));
            all.iter().map(|one| (beats(one), one.clone())).collect()
        };
        match self {
            Atom::Var(_) | Atom::Div(_) => Vec::new(),
            Atom::Min(all) => winners(all, -1),
            Atom::Max(all) => winners(all, 1),
            Atom::Select(choice) => {
                vec![(choice.0.clone(), choice.1.clone()), (!choice.0.clone(), choice.2.clone())]
            }
        }
    }
}

impl Expr {
    /// The first term that is a multiple of a choice: its cases, each with the rest added.
    pub(crate) fn cases(&self) -> Vec<(Cond, Expr)> {
        for term in self.terms() {
            let [atom] = term.factors.as_slice() else { continue };
            let rest = self - Expr::from_terms([term.clone()]);
            let whole = |(cond, value): (Cond, Expr)| (cond, value * term.coefficient + &rest);
            let cases: Vec<_> = atom.cases().into_iter().map(whole).collect();
            if !cases.is_empty() {
                return cases;
            }
        }
        Vec::new()
    }

    /// The same function on `domain`, without the choices that always go one way there.
    pub(crate) fn settled(&self, domain: &Set) -> Result<Expr> {
        let term = |term: &super::Term| {
            let start = Expr::from(term.coefficient);
            term.factors.iter().try_fold(start, |product, atom| Ok(product * settle(atom, domain)?))
        };
        self.terms().iter().map(term).sum()
    }
}

fn settle(atom: &Atom, domain: &Set) -> Result<Expr> {
    for (cond, value) in atom.cases().into_iter().filter(|(cond, _)| cond.is_affine()) {
        if (!cond).restrict(domain)?.is_empty()? {
            return value.settled(domain);
        }
    }
    Ok(match atom {
        Atom::Div(pair) => pair.0.settled(domain)?.div_by(&pair.1),
        Atom::Select(choice) if choice.0.is_affine() => {
            let (cond, then, otherwise) = &**choice;
            let otherwise = otherwise.settled(&(!cond.clone()).restrict(domain)?)?;
            Expr::select(cond.clone(), then.settled(&cond.restrict(domain)?)?, otherwise)
        }
        _ => atom.clone().into(),
    })
}
