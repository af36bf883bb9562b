//! Why a loop cannot be modelled.

use std::fmt::{self, Display, Formatter};

use crate::ir::{BinaryOp, Function, Op, SourceLoc, Type, Value};
use crate::isl;

/// The words of [`describe`] that advice tells apart.
pub(crate) mod culprit {
    pub const LOADED: &str = "a value read from memory in the loop";
    pub const DATA: &str = "a condition on data";
    pub const STEP: &str = "a step that is not a constant";
    pub const POINTERS: &str = "a choice between pointers";
    /// It comes before a variable's name.
    pub const FLOAT: &str = "the floating-point value";
    /// It comes after a variable's name.
    pub const IRREGULAR: &str = "which does not change by a fixed step";
}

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

/// The source's name for `value`, without the number that makes it unique.
pub(crate) fn source_name(function: &Function, value: Value) -> Option<String> {
    let name = function.values[value].name.as_deref()?;
    let is_number = |suffix: &str| suffix.bytes().all(|byte| byte.is_ascii_digit());
    let name = name.rsplit_once('.').filter(|it| is_number(it.1)).map_or(name, |it| it.0);
    (!name.is_empty() && !name.starts_with(|first: char| first.is_ascii_digit()))
        .then(|| name.to_owned())
}

/// `value`, in words that fit "depends on ...".
pub(crate) fn describe(function: &Function, value: Value) -> String {
    let Some(inst) = function.def_inst(value) else {
        let name = source_name(function, value).map(|name| format!("`{name}`"));
        return match function.ty(value).is_float() {
            true => format!("{} of {}", culprit::FLOAT, name.as_deref().unwrap_or("a variable")),
            false => format!("{}, {}", name.as_deref().unwrap_or("a variable"), culprit::IRREGULAR),
        };
    };
    let is_loaded =
        |&arg: &Value| function.def_inst(arg).is_some_and(|it| matches!(it.op, Op::Load(_)));
    let is_pointer = |arg: Value| function.ty(arg) == Type::PTR;
    let words = match &inst.op {
        Op::Call(callee) => return format!("the result of `{}`", callee.name),
        Op::Load(_) => culprit::LOADED,
        Op::FCmp(_) | Op::Cast(_) if inst.args.iter().any(is_loaded) => culprit::LOADED,
        Op::FCmp(_) | Op::Cast(_) => "a floating-point or converted value",
        Op::Select if is_pointer(value) => culprit::POINTERS,
        // Each side is a polynomial, but not a linear one.
        Op::ICmp(_) if has_product(function, value, MAX_OPERAND_DEPTH) => {
            "a product of values that are not constants"
        }
        Op::ICmp(_) if is_pointer(inst.args[0]) && inst.args.iter().any(is_loaded) => {
            culprit::LOADED
        }
        Op::ICmp(_) => culprit::STEP,
        _ => "arithmetic that is not linear",
    };
    words.into()
}

/// Operands are shared, so a search of them is exponential in its depth.
const MAX_OPERAND_DEPTH: usize = 8;

fn has_product(function: &Function, value: Value, depth: usize) -> bool {
    let Some(inst) = function.def_inst(value).filter(|_| depth > 0) else { return false };
    match inst.op {
        Op::Binary(BinaryOp::Mul) if inst.args.iter().all(|&it| function.as_int(it).is_none()) => {
            true
        }
        Op::Load(_) => false,
        _ => inst.args.iter().any(|&arg| has_product(function, arg, depth - 1)),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Real nests reach most of these in `tests/differential/verdicts.rs` and in the program's tests.
    #[test]
    fn each_reason_is_a_sentence() {
        let load = || String::from("a load");
        let cases = [
            (Reason::Irreducible, "it can be entered in the middle"),
            (Reason::SeveralExits, "it has exits that do not meet again"),
            (Reason::Endless, "a loop never ends"),
            (
                Reason::OpaqueEdge,
                "it is entered or left by an exception, a computed goto or assembly",
            ),
            (Reason::Unsupported(load()), "it contains a load"),
            (Reason::NonAffineBound(load()), "the number of iterations depends on a load"),
            (Reason::NonAffineAddress(load()), "an address depends on a load"),
            (Reason::NonAffineAssertion(load()), "an assertion depends on a load"),
            (Reason::TangledExit, "a condition on data decides whether an early exit matters"),
            (
                Reason::NotHoistable(load()),
                "a load is needed ahead of the loops, but only computed under a condition",
            ),
            (
                Reason::HopelessCheck("it ends".into()),
                "its run-time check that it ends could never pass",
            ),
            (
                Reason::FoldableProduct,
                "a product of constants could be rounded differently once LLVM folds it",
            ),
            (Reason::TooLarge { what: "arrays", limit: 64 }, "it has more than 64 arrays"),
            (Reason::OverBudget, "analysing it takes more than the budget of operations"),
            (Reason::NoCode("there is no `malloc`".into()), "there is no `malloc`"),
            (Reason::Internal("a panic".into()), "internal error: a panic"),
        ];
        for (reason, message) in cases {
            let at = Some(SourceLoc { file: "a.c".into(), line: 7, column: 3 });
            assert_eq!(Rejection { reason, at }.to_string(), format!("{message} (line 7)"));
        }
    }
}
