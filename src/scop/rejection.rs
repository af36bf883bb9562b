//! Why a loop cannot be modelled.

use std::fmt::{self, Display, Formatter};

use crate::ir::{Function, Op, SourceLoc, Value};
use crate::isl;

/// A reason, and the place in the source that it points to.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    pub reason: Reason,
    pub at: Option<SourceLoc>,
}

/// Each variant names the culprit, in the source's terms.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reason {
    #[error("it can be entered in the middle")]
    Irreducible,
    #[error("it has exits that do not meet again")]
    SeveralExits,
    #[error("a loop never ends")]
    Endless,
    #[error("it is entered or left by an exception, a computed goto or assembly")]
    OpaqueEdge,
    #[error("it contains {0}")]
    Unsupported(String),
    #[error("the number of iterations depends on {0}")]
    NonAffineBound(String),
    #[error("an address depends on {0}")]
    NonAffineAddress(String),
    #[error("an assertion depends on {0}")]
    NonAffineAssertion(String),
    #[error("a condition on data decides whether an early exit matters")]
    TangledExit,
    #[error("{0} is needed ahead of the loops, but only computed under a condition")]
    NotHoistable(String),
    #[error("its run-time check that {0} could never pass")]
    HopelessCheck(String),
    #[error("a product of constants could be rounded differently once LLVM folds it")]
    FoldableProduct,
    #[error("it has more than {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("analysing it takes more than the budget of operations")]
    OverBudget,
    #[error("{0}")]
    NoCode(String),
    #[error("internal error: {0}")]
    Internal(String),
}

impl Reason {
    /// The rejection at `value` of `function`.
    pub fn at(self, function: &Function, value: Value) -> Rejection {
        Rejection { reason: self, at: function.def_inst(value).and_then(|inst| inst.loc.clone()) }
    }

    /// Fails if there are more than `limit` of `what`.
    pub fn limit(what: &'static str, count: usize, limit: usize) -> Result<(), Reason> {
        if count > limit { Err(Reason::TooLarge { what, limit }) } else { Ok(()) }
    }
}

/// The source's name for `value`, without the suffixes that compilers add.
pub(crate) fn source_name(function: &Function, value: Value) -> Option<String> {
    let name = function.values[value].name.as_deref()?.split('.').next()?;
    (!name.is_empty() && !name.starts_with(|first: char| first.is_ascii_digit()))
        .then(|| name.to_owned())
}

/// `value`, in words that fit "depends on ...".
pub(crate) fn describe(function: &Function, value: Value) -> String {
    match function.def_inst(value).map(|inst| &inst.op) {
        Some(Op::Load(_)) => "a value read from memory in the loop".into(),
        Some(Op::Call(callee)) => format!("the result of `{}`", callee.name),
        Some(Op::FCmp(_) | Op::Cast(_)) => "a floating-point or converted value".into(),
        Some(Op::ICmp(_)) => "a product of values that are not constants".into(),
        Some(_) => "arithmetic that is not linear".into(),
        None => {
            let name = source_name(function, value)
                .map_or("a variable".into(), |name| format!("`{name}`"));
            format!("{name}, which does not change by a fixed step")
        }
    }
}

impl From<Reason> for Rejection {
    fn from(reason: Reason) -> Rejection {
        Rejection { reason, at: None }
    }
}

impl From<isl::Error> for Rejection {
    fn from(error: isl::Error) -> Rejection {
        Rejection::from(match error {
            isl::Error::OverBudget => Reason::OverBudget,
            isl::Error::Overflow => {
                Reason::Unsupported("a constant too large to reason about".into())
            }
            isl::Error::Failed(message) => Reason::Internal(message),
        })
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        self.at.iter().try_for_each(|at| write!(f, " (line {})", at.line))
    }
}
