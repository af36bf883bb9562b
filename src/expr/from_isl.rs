//! isl objects as expressions: the reverse of `to_isl`.

use super::{Cond, Expr, Var};
use crate::isl::{Aff, AstExpr, AstOp, BasicSet, Dim, Error, ExprView, PwAff, Result, Set};

fn var_named(name: &str) -> Result<Var> {
    Var::named(name).ok_or_else(|| Error::Failed(format!("`{name}` is not a known variable")))
}

/// The variables that the parameters of `set` stand for, in their order.
pub(crate) fn params_of(set: &Set) -> Result<Vec<Var>> {
    (0..set.dim(Dim::Param)?)
        .map(|position| var_named(&set.dim_name(Dim::Param, position)?))
        .collect()
}

impl Expr {
    /// The value of `aff`, rounded down.
    pub(crate) fn from_aff(aff: &Aff) -> Result<Expr> {
        let denominator = aff.denominator_val()?.to_i64()?;
        let aff = aff.scale_val(denominator)?;
        let space = aff.domain_space()?;
        let mut sum = Expr::from(aff.constant_val()?.to_i64()?);
        for dim in [Dim::Param, Dim::In, Dim::Div] {
            for position in 0..aff.dim(dim)? {
                let coefficient = aff.coefficient_val(dim, position)?.to_i64()?;
                if coefficient == 0 {
                    continue;
                }
                let factor = match dim {
                    Dim::Param => var_named(&space.dim_id(dim, position)?.name()?)?.into(),
                    Dim::Div => Expr::from_aff(&aff.div(position)?)?,
                    _ => Expr::counter(position),
                };
                sum = sum + factor * coefficient;
            }
        }
        Ok(sum.div(denominator))
    }

    /// The value of `function` wherever it is defined.
    pub(crate) fn from_pw_aff(function: &PwAff) -> Result<Expr> {
        let mut value = None;
        for (set, aff) in function.coalesce()?.pieces()? {
            let piece = Expr::from_aff(&aff)?;
            value = Some(match value {
                Some(otherwise) => Expr::select(Cond::from_set(&set)?, piece, otherwise),
                None => piece,
            });
        }
        Ok(value.unwrap_or_default())
    }
}

impl Cond {
    /// Membership of `set`.
    pub(crate) fn from_set(set: &Set) -> Result<Cond> {
        let pieces = set.compute_divs()?.basic_sets()?;
        pieces.iter().map(Cond::from_basic_set).collect::<Result<Vec<_>>>().map(Cond::any)
    }

    fn from_basic_set(set: &BasicSet) -> Result<Cond> {
        let mut parts = Vec::new();
        for constraint in set.constraints()? {
            let expr = Expr::from_aff(&constraint.aff()?)?;
            parts.push(if constraint.is_equality()? {
                Cond::zero(expr)
            } else {
                Cond::non_neg(expr)
            });
        }
        Ok(Cond::all(parts))
    }
}

/// Reads the expressions of isl's loop generator.
pub(crate) struct AstReader;

impl AstReader {
    pub fn expr(expr: &AstExpr) -> Result<Expr> {
        let (op, args) = match expr.view()? {
            ExprView::Id(name) => return Ok(var_named(&name)?.into()),
            ExprView::Int(value) => return Ok(value.into()),
            ExprView::Op(op, args) => (op, args),
        };
        let arg = |position: usize| AstReader::expr(&args[position]);
        let all = || args.iter().map(AstReader::expr).collect::<Result<Vec<_>>>();
        Ok(match op {
            AstOp::Max => Expr::max_of(all()?),
            AstOp::Min => Expr::min_of(all()?),
            AstOp::Minus => -arg(0)?,
            AstOp::Add => arg(0)? + arg(1)?,
            AstOp::Sub => arg(0)? - arg(1)?,
            AstOp::Mul => arg(0)? * arg(1)?,
            AstOp::Div | AstOp::FDivQ | AstOp::PDivQ => arg(0)?.div_by(&arg(1)?),
            // isl only ever compares the second kind with zero.
            AstOp::PDivR | AstOp::ZDivR => arg(0)? - arg(0)?.div_by(&arg(1)?) * arg(1)?,
            AstOp::Cond | AstOp::Select => {
                Expr::select(AstReader::cond(&args[0])?, arg(1)?, arg(2)?)
            }
            AstOp::Call | AstOp::Access | AstOp::Member | AstOp::AddressOf => {
                return Err(Error::Failed(format!("`{expr}` is not an integer")));
            }
            _ => Expr::select(AstReader::cond(expr)?, 1.into(), 0.into()),
        })
    }

    pub fn cond(cond: &AstExpr) -> Result<Cond> {
        if let ExprView::Op(op, args) = cond.view()? {
            let arg = |position: usize| AstReader::expr(&args[position]);
            let all = || args.iter().map(AstReader::cond).collect::<Result<Vec<_>>>();
            match op {
                AstOp::And | AstOp::AndThen => return Ok(Cond::all(all()?)),
                AstOp::Or | AstOp::OrElse => return Ok(Cond::any(all()?)),
                AstOp::Eq => return Ok(Cond::equal(arg(0)?, arg(1)?)),
                AstOp::Le => return Ok(Cond::le(arg(0)?, arg(1)?)),
                AstOp::Lt => return Ok(Cond::lt(arg(0)?, arg(1)?)),
                AstOp::Ge => return Ok(Cond::le(arg(1)?, arg(0)?)),
                AstOp::Gt => return Ok(Cond::lt(arg(1)?, arg(0)?)),
                _ => {}
            }
        }
        Ok(!Cond::zero(AstReader::expr(cond)?))
    }
}
