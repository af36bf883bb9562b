//! The parts of an expression: variables, the factors made of them, and terms.

use std::rc::Rc;

use super::{Cond, Expr, ParamId};

/// A variable of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Var {
    /// A parameter of the region.
    Param(ParamId),
    /// The counter of the source loop at this depth, 0 being the outermost.
    Counter(usize),
    /// A variable of the generated code, such as a new loop's counter or a tile's bound.
    Local(u32),
    /// The position in a vector of this many lanes.
    Lane(u16),
    /// The position among the rows of a register tile.
    Row,
    /// The position of an iteration in its strip of lanes.
    Slot,
}

/// A factor of a term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// A variable.
    Var(Var),
    /// A quotient, rounded down. The divisor is positive.
    Div(Rc<(Expr, Expr)>),
    /// The least of several.
    Min(Rc<[Expr]>),
    /// The greatest of several.
    Max(Rc<[Expr]>),
    /// The first if the condition holds, else the second.
    Select(Rc<(Cond, Expr, Expr)>),
}

/// A multiple of a product of atoms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// Sorted; empty for the constant term.
    pub factors: Vec<Atom>,
    /// Never zero.
    pub coefficient: i64,
}

impl Var {
    /// The parameter, if it is one.
    pub fn as_param(self) -> Option<ParamId> {
        if let Var::Param(param) = self { Some(param) } else { None }
    }

    /// Whether this is the counter of a source loop.
    pub fn is_counter(self) -> bool {
        matches!(self, Var::Counter(_))
    }

    /// Whether this is the position in a vector.
    pub fn is_lane(self) -> bool {
        matches!(self, Var::Lane(_))
    }
}

impl Atom {
    /// Calls `visit` on each variable inside.
    pub fn for_each_var(&self, visit: &mut dyn FnMut(Var)) {
        match self {
            Atom::Var(var) => visit(*var),
            Atom::Div(pair) => [&pair.0, &pair.1].iter().for_each(|e| e.for_each_var(visit)),
            Atom::Min(all) | Atom::Max(all) => all.iter().for_each(|e| e.for_each_var(visit)),
            Atom::Select(choice) => {
                choice.0.for_each_var(visit);
                choice.1.for_each_var(visit);
                choice.2.for_each_var(visit);
            }
        }
    }

    /// Whether a variable inside passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        let mut found = false;
        self.for_each_var(&mut |var| found |= test(var));
        found
    }

    pub(super) fn substitute(&self, value: &dyn Fn(Var) -> Option<Expr>) -> Expr {
        match self {
            Atom::Var(var) => value(*var).unwrap_or_else(|| Expr::from(*var)),
            Atom::Div(pair) => pair.0.substitute(value).div_by(&pair.1.substitute(value)),
            Atom::Min(all) => Expr::min_of(all.iter().map(|e| e.substitute(value))),
            Atom::Max(all) => Expr::max_of(all.iter().map(|e| e.substitute(value))),
            Atom::Select(choice) => Expr::select(
                choice.0.substitute(value),
                choice.1.substitute(value),
                choice.2.substitute(value),
            ),
        }
    }

    pub(super) fn is_affine(&self) -> bool {
        match self {
            Atom::Var(_) => true,
            Atom::Div(pair) => pair.0.is_affine() && pair.1.as_const().is_some(),
            Atom::Min(all) | Atom::Max(all) => all.iter().all(Expr::is_affine),
            Atom::Select(c) => c.0.is_affine() && c.1.is_affine() && c.2.is_affine(),
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Atom::Var(_) => 1,
            Atom::Div(pair) => pair.0.size() + pair.1.size(),
            Atom::Min(all) | Atom::Max(all) => all.iter().map(Expr::size).sum(),
            Atom::Select(c) => c.0.size() + c.1.size() + c.2.size(),
        }
    }
}

impl Term {
    /// Whether some variable passes `test`.
    pub fn involves(&self, test: impl Fn(Var) -> bool) -> bool {
        self.factors.iter().any(|atom| atom.involves(&test))
    }
}
