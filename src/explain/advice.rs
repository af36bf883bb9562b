//! What a user can do about a verdict. The program's tests follow each piece of advice.

use crate::dependence::Reduction;
use crate::ir::{BinaryOp, Op, TernaryOp};
use crate::scop::{Node, Reason, Scop, StmtId, culprit};

const CALL: &str = "a call ";

/// How what a nest contains starts, and the advice.
const CONTENTS: &[(&str, &str)] = &[
    ("a call to `malloc", ALLOCATION),
    ("a call to `calloc", ALLOCATION),
    ("a call to `free", ALLOCATION),
    ("a call to `operator new", ALLOCATION),
    ("a call to `operator delete", ALLOCATION),
    ("a call to `__muldc3", COMPLEX),
    ("a call to `__mulsc3", COMPLEX),
    ("a call to `__divdc3", COMPLEX),
    ("a call to `__divsc3", COMPLEX),
    (
        "a call to `",
        "move the call out of the nest; or, if the function is yours, define it in this file and \
         mark it `__attribute__((always_inline))`",
    ),
    (
        "a call through a pointer",
        "call the function by its name, or pass it as a template argument, so that it can be inlined",
    ),
    ("a volatile", "work on a plain copy, and use the volatile one before or after the nest"),
    ("an atomic", "work on a plain copy, and use the atomic one before or after the nest"),
    ("a variable-length array", "declare the array before the nest"),
    ("an overflow check", "compile this file without `-ftrapv` and `-fsanitize=undefined`"),
    ("an operation on `long double`", "use `double`, if that is precise enough"),
    ("a vector operation", "write the nest with scalars: the new loops get vectors of their own"),
];

const ALLOCATION: &str = "allocate the memory once, before the nest, and free it after";
const COMPLEX: &str = "the call makes complex arithmetic safe from infinities and overflow; if you \
    have neither, compile with `-fcx-limited-range`";

/// Whether removing the obstacle could bring more loops into the nest.
pub(super) fn may_hide_loops(reason: &Reason) -> bool {
    matches!(reason, Reason::Unsupported(what) if what.starts_with(CALL))
}

pub(super) fn about(reason: &Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::Unsupported(what) => CONTENTS.iter().find(|(start, _)| what.starts_with(start))?.1,
        Reason::NonAffineBound(what) | Reason::NonAffineAddress(what)
            if what.ends_with(culprit::IRREGULAR) =>
        {
            return None;
        }
        Reason::NonAffineBound(what) | Reason::NonAffineAddress(what)
            if what.starts_with(culprit::FLOAT) =>
        {
            "if it counts the iterations, count them with an integer, and compute it from that"
        }
        Reason::NonAffineBound(what) => match what.as_str() {
            culprit::LOADED | culprit::DATA => {
                "if the value never changes, copy it to a variable before the nest; if it only ends \
                 the loop early, test it in an `if` around the innermost statements instead"
            }
            culprit::STEP => "count in steps of 1, and multiply the counter by the step",
            _ => {
                "if a bound is known beforehand, loop up to it instead, and put the test in an `if` \
                 around the innermost statements"
            }
        },
        Reason::SeveralExits | Reason::TangledExit => {
            "in place of `return` or `goto`, put the test in the loop's own condition, and test it \
             again after the loop"
        }
        Reason::NonAffineAddress(what) => match what.as_str() {
            culprit::LOADED => {
                "if the value never changes, copy it to a variable before the nest; otherwise only \
                 reads can go through it, and the nest's pointers must be `restrict`"
            }
            culprit::POINTERS => "use each pointer in its own branch of an `if`",
            _ => {
                "write subscripts as sums of counters times sizes, such as `i * n + j`, and compute \
                 the sizes before the nest"
            }
        },
        Reason::NonAffineAssertion(_) => {
            "check the data before the nest; or, if it is an `assert`, compile with `-DNDEBUG`"
        }
        Reason::NotHoistable(_) => {
            "if it is safe to, do without the `if`: write `x = test ? new : x`"
        }
        Reason::FoldableProduct => "compile with `-ffp-contract=off`",
        Reason::TooLarge { .. } | Reason::OverBudget => "split the nest into smaller ones",
        Reason::Internal(_) => "this is a bug in polyloom: please report it, with this file",
        _ => return None,
    })
}

/// For a nest that has no better order.
pub(super) fn about_order(scop: &Scop) -> Option<String> {
    let stmt = scop.schedule.stmts().into_iter().find(|&stmt| is_ordered_sum(scop, stmt))?;
    let sum = scop.variable(scop.stmts[stmt].assignment()?.target.array);
    Some(format!(
        "the floating-point sum `{sum}` ties the loops to their order; if other rounding will do, \
         start the function's body with `#pragma clang fp reassociate(on)`"
    ))
}

/// Whether `stmt` adds to one floating-point number all through its two innermost loops.
fn is_ordered_sum(scop: &Scop, stmt: StmtId) -> bool {
    let (loops, Some(assignment)) = (&scop.stmts[stmt].loops, scop.stmts[stmt].assignment()) else {
        return false;
    };
    let (target, Some(outer)) = (&assignment.target, loops.len().checked_sub(2)) else {
        return false;
    };
    let adds = matches!(
        &scop.nodes[assignment.value],
        Node::Apply { op: Op::Binary(BinaryOp::FAdd | BinaryOp::FSub) | Op::Ternary(TernaryOp::MulAdd), args, .. }
            if args.iter().any(|&arg| scop.nodes[arg].is_read_of(target))
    );
    let restarts = |other: StmtId| {
        let data = &scop.stmts[other];
        other != stmt
            && data.loops.contains(&loops[outer])
            && data.assignment().is_some_and(|it| it.target.array == target.array)
    };
    adds && target.counters().iter().all(|&depth| depth < outer)
        && Reduction::of(scop, stmt).is_none()
        && !scop.users(target.array).into_iter().any(restarts)
}
