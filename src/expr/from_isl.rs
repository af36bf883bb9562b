//! isl objects as expressions: the reverse of `to_isl`.

use super::{Cond, Expr, Var};
use crate::isl::{Aff, AstExpr, AstOp, BasicSet, Dim, Error, ExprView, PwAff, Result, Set};

fn var_named(name: &str) -> Result<Var> {
    Var::named(name).ok_or_else(|| Error::Failed(format!("`{name}` is not a known variable")))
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

/// An interval that holds a one-dimensional set, in terms of the set's parameters.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub low: Expr,
    pub high: Expr,
    /// If this does not hold, the set is empty, and the bounds mean nothing.
    pub occupied: Cond,
    /// The interval as constraints on counter 0, or `TRUE` if it is not convex in the parameters.
    pub within: Cond,
}

impl Bounds {
    /// Bounds on `set`, valid in `context`; `None` if it is empty there.
    pub fn of(set: &Set, context: &Set) -> Result<Option<Bounds>> {
        let set = set.intersect_params(context)?.remove_divs()?.coalesce()?;
        let mut pieces = Vec::new();
        for piece in set.basic_sets()? {
            if !piece.is_empty()? {
                let piece = Set::from_basic_set(&piece)?.remove_redundancies()?;
                pieces.push(Bounds::of_convex(&piece.gist_params(context)?)?);
            }
        }
        if pieces.len() <= 1 {
            return Ok(pieces.pop());
        }
        Ok(Some(Bounds::around(&pieces)))
    }

    /// The interval around several. One that is empty must not widen it.
    fn around(pieces: &[Bounds]) -> Bounds {
        let ends = |end: fn(&Bounds) -> &Expr, extreme: fn(Vec<Expr>) -> Expr, idle: i64| {
            let (mut all, mut occupied) = (end(&pieces[0]).clone(), pieces[0].occupied.clone());
            for next in &pieces[1..] {
                let both = extreme(vec![all.clone(), end(next).clone()]);
                let first_is_in = Expr::select(next.occupied.clone(), both, all);
                all = Expr::select(occupied.clone(), first_is_in, end(next).clone());
                occupied = Cond::any([occupied, next.occupied.clone()]);
                if all.size() > MAX_BOUND_SIZE {
                    let own = |it: &Bounds| {
                        Expr::select(it.occupied.clone(), end(it).clone(), idle.into())
                    };
                    return extreme(pieces.iter().map(own).collect());
                }
            }
            all
        };
        Bounds {
            low: ends(|it| &it.low, Expr::min_of, FAR),
            high: ends(|it| &it.high, Expr::max_of, -FAR),
            occupied: Cond::any(pieces.iter().map(|it| it.occupied.clone())),
            within: Cond::TRUE,
        }
    }

    /// Like [`Bounds::of`], but simpler and perhaps wider where the set has several pieces.
    pub fn of_hull(set: &Set, context: &Set) -> Result<Option<Bounds>> {
        let set = set.intersect_params(context)?.remove_divs()?.coalesce()?;
        if set.n_basic_set()? > 1 {
            let hull = Set::from_basic_set(&set.simple_hull()?)?;
            if hull.dim_has_lower_bound(Dim::Set, 0)? && hull.dim_has_upper_bound(Dim::Set, 0)? {
                return Bounds::of(&hull, context);
            }
        }
        Bounds::of(&set, context)
    }

    fn of_convex(set: &Set) -> Result<Bounds> {
        let (mut lows, mut highs) = (Vec::new(), Vec::new());
        let (mut occupied, mut within) = (Vec::new(), Vec::new());
        for cond in Cond::from_set(set)?.conjuncts() {
            let sides = match cond {
                _ if !cond.involves(Var::is_counter) => {
                    occupied.push(cond.clone());
                    continue;
                }
                Cond::NonNeg(expr) => vec![expr.clone()],
                Cond::Zero(expr) => vec![expr.clone(), -expr],
                _ => continue,
            };
            for side in sides {
                let Some((slope, rest)) = side.linear_in(Var::Counter(0)) else { continue };
                match slope.constant() {
                    slope if slope > 0 => lows.push((-rest).ceil_div(slope)),
                    slope => highs.push(rest.div(-slope)),
                }
                within.push(Cond::non_neg(side));
            }
        }
        if lows.is_empty() || highs.is_empty() {
            return Err(Error::Failed("a range has no bound".into()));
        }
        Ok(Bounds {
            low: Expr::max_of(lows),
            high: Expr::min_of(highs),
            occupied: Cond::all(occupied),
            within: Cond::all(within),
        })
    }

    /// The number of values in the interval; not positive if it is empty.
    pub fn extent(&self) -> Expr {
        &self.high - &self.low + 1
    }
}

/// Joining pieces exactly can double an expression each time.
const MAX_BOUND_SIZE: usize = 200;
/// Past that size, an empty piece counts as the interval from this down to its negative. That widens
/// only an interval that lies wholly beyond it.
const FAR: i64 = 1 << 31;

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
