//! What a user can do about a rejection. The program's tests follow each piece of advice.

use crate::scop::{LOADED, Reason};

/// How what a nest contains starts, and the advice.
const CONTENTS: &[(&str, &str)] = &[
    ("a call to `malloc", ALLOCATION),
    ("a call to `calloc", ALLOCATION),
    ("a call to `free", ALLOCATION),
    ("a call to `operator new", ALLOCATION),
    ("a call to `operator delete", ALLOCATION),
    (
        "a call to `",
        "move the call out of the nest, or let it be inlined: define the function `static inline` \
         in this file",
    ),
    ("a call through a pointer", "call the function by its name, so that it can be inlined"),
    ("a volatile", "work on a plain copy, and use the volatile one before or after the nest"),
    ("an atomic", "work on a plain copy, and use the atomic one before or after the nest"),
    ("a local variable that is kept in memory", "declare the variable before the nest"),
    ("a variable-length array", "declare the array before the nest"),
    ("an overflow check", "compile this file without `-ftrapv` and `-fsanitize=undefined`"),
    ("an operation on `long double`", "use `double`, if that is precise enough"),
    ("a vector operation", "write the nest with scalars: the new loops get vectors of their own"),
];

const ALLOCATION: &str = "allocate the memory once, before the nest, and free it after";
const KNOWN_RANGE: &str = "if a bound is known beforehand, loop up to it, and put the test in an \
    `if` around the body";

pub(super) fn about(reason: &Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::Unsupported(what) => CONTENTS.iter().find(|(start, _)| what.starts_with(start))?.1,
        Reason::NonAffineBound(what) if what == LOADED || what == "a condition on data" => {
            "if the value never changes, copy it to a variable before the nest; if it only ends the \
             loop early, test it in an `if` around the body instead"
        }
        Reason::NonAffineBound(what) | Reason::NonAffineAddress(what)
            if what.ends_with("fixed step") =>
        {
            return None;
        }
        Reason::NonAffineBound(_) | Reason::SeveralExits | Reason::TangledExit => KNOWN_RANGE,
        Reason::NonAffineAddress(what) if what == LOADED => {
            "if the value never changes, copy it to a variable before the nest; otherwise only reads \
             can go through it, and the nest's pointers must be `restrict`"
        }
        Reason::NonAffineAddress(_) => {
            "write subscripts as sums of counters times sizes, such as `i * n + j`, and compute the \
             sizes before the nest"
        }
        Reason::NonAffineAssertion(_) => {
            "check the data before the nest, or turn assertions off with `-DNDEBUG`"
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
