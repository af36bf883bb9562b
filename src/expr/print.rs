//! Expressions as C, given `floord`, `min` and `max`. Variables print under their isl names.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;

use super::{Atom, Cond, Expr, ParamId, Var};

impl Display for Var {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Var::Param(param) => write!(f, "{param}"),
            Var::Counter(depth) => write!(f, "i{depth}"),
            Var::Local(number) => write!(f, "c{number}"),
            Var::Lane(_) => write!(f, "lane"),
            Var::Row => write!(f, "row"),
            Var::Slot => write!(f, "slot"),
        }
    }
}

impl Var {
    /// The parameter or local variable that prints as `name`.
    pub(crate) fn named(name: &str) -> Option<Var> {
        let (kind, number) = name.split_at_checked(1)?;
        let number: u32 = number.parse().ok()?;
        match kind {
            "p" => Some(Var::Param(ParamId::new(number as usize))),
            "c" => Some(Var::Local(number)),
            _ => None,
        }
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut nested = |name: &str, all: &[Expr]| {
            let (last, rest) = all.split_last().ok_or(fmt::Error)?;
            rest.iter().try_for_each(|expr| write!(f, "{name}({expr}, "))?;
            write!(f, "{last}{}", ")".repeat(rest.len()))
        };
        match self {
            Atom::Min(all) | Atom::Max(all) if all.len() == 1 => write!(f, "({})", all[0]),
            Atom::Min(all) => nested("min", all),
            Atom::Max(all) => nested("max", all),
            Atom::Var(var) => var.fmt(f),
            Atom::Div(pair) => write!(f, "floord({}, {})", pair.0, pair.1),
            Atom::Select(choice) => write!(f, "({} ? {} : {})", choice.0, choice.1, choice.2),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return write!(f, "0");
        }
        let mut terms: Vec<_> = self.terms().iter().collect();
        terms.sort_by_key(|term| (term.factors.is_empty(), term.coefficient < 0));
        for (position, term) in terms.into_iter().enumerate() {
            let sign = match (position, term.coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            let mut factors: Vec<String> = term.factors.iter().map(Atom::to_string).collect();
            if term.coefficient.unsigned_abs() != 1 || factors.is_empty() {
                factors.insert(0, term.coefficient.unsigned_abs().to_string());
            }
            write!(f, "{sign}{}", factors.join(" * "))?;
        }
        Ok(())
    }
}

impl Display for Cond {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (expr, relation) = match self {
            Cond::NonNeg(expr) => (expr, ">="),
            Cond::Zero(expr) => (expr, "=="),
            Cond::NonZero(expr) => (expr, "!="),
            _ if self.is_true() => return write!(f, "1"),
            _ if self.is_false() => return write!(f, "0"),
            Cond::All(parts) | Cond::Any(parts) => {
                let joint = if matches!(self, Cond::All(_)) { " && " } else { " || " };
                let text = |part: &Cond| match part {
                    Cond::All(_) | Cond::Any(_) => format!("({part})"),
                    _ => part.to_string(),
                };
                return write!(f, "{}", parts.iter().map(text).collect::<Vec<_>>().join(joint));
            }
        };
        let (left, right) = expr.partition(|t| t.coefficient > 0 && !t.factors.is_empty());
        write!(f, "{left} {relation} {}", -right)
    }
}
