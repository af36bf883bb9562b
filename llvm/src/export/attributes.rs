//! The attributes that new functions need, and those that they make untrue.

use polyloom::Target;

use crate::graph::closure;
use crate::sys::{Attributes, Function, Position, Value};

/// Built-in attributes that concern the target or hardening, and not what a function does.
const INHERITED: &[&str] = &[
    "fn_ret_thunk_extern",
    "noredzone",
    "null_pointer_is_valid",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "ssp",
    "sspreq",
    "sspstrong",
    "uwtable",
    "vscale_range",
];

/// String attributes are inherited unless they start with one of these, which describe one function.
const NOT_INHERITED: &[&str] = &[
    "aarch64_",
    "alloc-",
    "disable-tail-calls",
    "dontcall-",
    "fentry-call",
    "function-in",
    "instrument-function",
    "interrupt",
    "kernel",
    "modular-format",
    "no_calle",
    "patchable-function",
    "xray-",
];

/// New code may allocate, start threads, and read what the original only writes.
const STALE_ON_FUNCTIONS: &[&str] = &["memory", "nofree", "nosync", "nocallback", "speculatable"];
const STALE_ON_PARAMS: &[&str] = &["captures", "writeonly", "readnone", "initializes"];

/// Sets up a generated function that `caller` will run.
pub fn inherit(new: Function, caller: Function, target: &Target) {
    let context = new.context();
    let (from, to) = (caller.attributes(Position::Function), new.attributes(Position::Function));
    for attribute in from.all() {
        let Some((key, _)) = attribute.as_strings() else { continue };
        if !NOT_INHERITED.iter().any(|prefix| key.starts_with(prefix)) {
            to.add(attribute);
        }
    }
    INHERITED.iter().filter_map(|name| from.get(name)).for_each(|attribute| to.add(attribute));
    for name in ["noinline", "nounwind", "mustprogress"] {
        to.add(context.attribute(name, 0));
    }
    // Without these, x86 splits vectors that are wider than LLVM would have chosen.
    for key in ["min-legal-vector-width", "prefer-vector-width"] {
        to.add(context.string_attribute(key, &target.vector_bits.to_string()));
    }
}

/// Gives the declaration `copy` all the attributes of `original`.
pub fn copy(copy: Function, original: Function) {
    copy.copy_calling_convention(original);
    let params = (0..original.params().len()).map(Position::Param);
    for position in params.chain([Position::Function, Position::Result]) {
        let attributes = original.attributes(position).all();
        attributes.into_iter().for_each(|attribute| copy.attributes(position).add(attribute));
    }
}

/// Drops what is no longer true of `function`, from it and from all that calls it in this module.
pub fn drop_stale(function: Function) {
    let calls = |callee: Function| -> Vec<Value> {
        callee.value().users().into_iter().filter(|user| user.callee() == Some(callee)).collect()
    };
    let callers = |callee| calls(callee).into_iter().map(|call| call.block().function()).collect();
    for function in closure([function], callers) {
        strip(function.params().len(), |position| function.attributes(position));
        for call in calls(function) {
            strip(call.arguments().len(), |position| call.call_attributes(position));
        }
    }
}

fn strip(params: usize, at: impl Fn(Position) -> Attributes) {
    STALE_ON_FUNCTIONS.iter().for_each(|name| at(Position::Function).remove(name));
    for index in 0..params {
        STALE_ON_PARAMS.iter().for_each(|name| at(Position::Param(index)).remove(name));
    }
}
