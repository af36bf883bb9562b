//! The least and the greatest value of a set, as expressions.

use super::{Cond, Expr, Var};
use crate::isl::{Dim, Error, Result, Set};

/// Joining pieces exactly can double an expression each time.
const MAX_BOUND_SIZE: usize = 200;
/// Past that size, an empty piece counts as the interval from this down to its negative. That widens
/// only an interval that lies wholly beyond it.
const FAR: i64 = 1 << 31;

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
