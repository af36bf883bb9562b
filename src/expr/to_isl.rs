//! Affine expressions as isl objects. Counters are set dimensions; other variables are parameters.

use super::{Atom, Cond, Expr, Var};
use crate::isl::{Aff, Ctx, Dim, Error, Id, LocalSpace, Map, PwAff, Result, Set, Space};

/// The space of `dims` counters, with no name and no parameters.
pub(crate) fn set_space(ctx: &Ctx, dims: usize) -> Result<Space> {
    Space::params_alloc(ctx, 0)?.set_from_params()?.add_dims(Dim::Set, dims)
}

/// `space`, with a parameter for each of `vars` that is not a counter.
fn with_vars(space: &Space, vars: impl IntoIterator<Item = Var>) -> Result<Space> {
    let mut space = space.clone();
    for var in vars.into_iter().filter(|var| !var.is_counter()) {
        space = space.add_param_id(&Id::new(space.ctx(), &var.to_string())?)?;
    }
    Ok(space)
}

/// `{ x -> [exprs(x)] }` on all of `space`.
pub(crate) fn map_of(exprs: &[Expr], space: &Space) -> Result<Map> {
    let space = with_vars(space, exprs.iter().flat_map(Expr::vars))?;
    let mut map = Map::from_domain(&Set::universe(&space)?)?;
    for expr in exprs {
        map = map.flat_range_product(&Map::from_pw_aff(&expr.convert(&space)?)?)?;
    }
    Ok(map)
}

fn not_affine(expr: &Expr) -> Error {
    Error::Failed(format!("`{expr}` is not affine"))
}

impl Expr {
    /// The function on `space`.
    pub(crate) fn to_pw_aff(&self, space: &Space) -> Result<PwAff> {
        self.convert(&with_vars(space, self.vars())?)
    }

    fn convert(&self, space: &Space) -> Result<PwAff> {
        let mut linear = Aff::val_on_domain(&LocalSpace::from_space(space)?, self.constant())?;
        let mut others = Vec::new();
        for term in self.terms() {
            let (dim, position) = match term.factors.as_slice() {
                [] => continue,
                [Atom::Var(Var::Counter(depth))] => (Dim::In, *depth),
                [Atom::Var(var)] => {
                    let position = space.find_dim_by_name(Dim::Param, &var.to_string())?;
                    (Dim::Param, position.ok_or_else(|| not_affine(self))?)
                }
                [atom] => {
                    others.push(atom.convert(space)?.scale_val(term.coefficient)?);
                    continue;
                }
                _ => return Err(not_affine(self)),
            };
            linear = linear.set_coefficient_val(dim, position, term.coefficient)?;
        }
        others.iter().try_fold(PwAff::from_aff(&linear)?, |sum, other| sum.add(other))
    }
}

impl Atom {
    fn convert(&self, space: &Space) -> Result<PwAff> {
        let fold = |all: &[Expr], join: fn(&PwAff, &PwAff) -> Result<PwAff>| {
            all[1..].iter().try_fold(all[0].convert(space)?, |a, b| join(&a, &b.convert(space)?))
        };
        match self {
            Atom::Var(var) => Expr::from(*var).convert(space),
            Atom::Div(pair) => {
                let divisor = pair.1.as_const().ok_or_else(|| not_affine(&pair.1))?;
                pair.0.convert(space)?.scale_down_val(divisor)?.floor()
            }
            Atom::Min(all) => fold(all, PwAff::min),
            Atom::Max(all) => fold(all, PwAff::max),
            Atom::Select(choice) => {
                let then = choice.1.convert(space)?.intersect_domain(&choice.0.convert(space)?)?;
                let rest = (!choice.0.clone()).convert(space)?;
                then.union_add(&choice.2.convert(space)?.intersect_domain(&rest)?)
            }
        }
    }
}

impl Cond {
    /// The part of `set` in which this holds.
    pub(crate) fn restrict(&self, set: &Set) -> Result<Set> {
        let mut set = set.clone();
        for part in self.conjuncts() {
            set = set.intersect(&part.convert(&with_vars(&set.space()?, part.vars())?)?)?;
        }
        Ok(set)
    }

    fn convert(&self, space: &Space) -> Result<Set> {
        match self {
            // A bound on a minimum is a conjunction, which isl would first split into cases.
            Cond::NonNeg(expr) => match expr.split_extreme() {
                Some(cond) => cond.convert(space),
                None => expr.convert(space)?.nonneg_set(),
            },
            Cond::Zero(expr) => expr.convert(space)?.zero_set(),
            Cond::NonZero(expr) => expr.convert(space)?.non_zero_set(),
            Cond::All(parts) => parts
                .iter()
                .try_fold(Set::universe(space)?, |all, part| all.intersect(&part.convert(space)?)),
            Cond::Any(parts) => parts
                .iter()
                .try_fold(Set::empty(space)?, |any, part| any.union(&part.convert(space)?)),
        }
    }
}

impl Expr {
    /// `self >= 0` with one minimum or maximum spelled out as several conditions.
    pub(crate) fn split_extreme(&self) -> Option<Cond> {
        self.terms().iter().find_map(|term| {
            let (all, least) = match term.factors.as_slice() {
                [Atom::Min(all)] => (all, true),
                [Atom::Max(all)] => (all, false),
                _ => return None,
            };
            let rest = self - Expr::from_terms([term.clone()]);
            let parts = all.iter().map(|one| Cond::non_neg(one * term.coefficient + &rest));
            Some(if least == (term.coefficient > 0) { Cond::all(parts) } else { Cond::any(parts) })
        })
    }
}
