//! Which functions we must leave alone.

use crate::sys::{Function, Position};

const SANITIZED: &str = "the function is compiled with a sanitizer";
const SMALL: &str = "the function is optimized for size";

/// How the triples start that new code suits. A GPU's loops are spread over its threads already,
/// and BPF cannot pass enough arguments.
const PROCESSORS: &[&str] = &[
    "x86_64",
    "aarch64",
    "arm64",
    "riscv64",
    "powerpc64",
    "ppc64",
    "s390x",
    "loongarch64",
    "mips64",
    "sparc",
    "wasm64",
];

/// Attributes that rule a function out, each with the reason to give.
const OBSTACLES: &[(&str, &str)] = &[
    ("optnone", "the function is marked `optnone`, as all that clang compiles at -O0 are"),
    ("optsize", SMALL),
    ("minsize", SMALL),
    ("strictfp", "the function depends on the floating-point environment"),
    ("noimplicitfloat", "the function must not use vector registers"),
    ("sanitize_address", SANITIZED),
    ("sanitize_hwaddress", SANITIZED),
    ("sanitize_memory", SANITIZED),
    ("sanitize_memtag", SANITIZED),
    ("sanitize_numerical_stability", SANITIZED),
    ("sanitize_realtime", SANITIZED),
    ("sanitize_thread", SANITIZED),
    ("sanitize_type", SANITIZED),
];

/// Why the loops of `function` must stay as they are, if they must. Size is no reason if they are
/// marked `polyloom on`.
pub fn obstacle(function: Function, is_asked_for: bool) -> Option<&'static str> {
    if function.module().pointer_bytes() != 8 {
        return Some("the target's pointers are not 64 bits wide");
    }
    let triple = function.module().triple();
    if !triple.is_empty() && !PROCESSORS.iter().any(|name| triple.starts_with(name)) {
        return Some("the target is not a general-purpose processor");
    }
    if function.has_section() {
        return Some("the function is placed in a section of its own, and new code would not be");
    }
    let attributes = function.attributes(Position::Function);
    let mut obstacles = OBSTACLES.iter().filter(|(_, reason)| !is_asked_for || *reason != SMALL);
    if let Some(&(_, reason)) = obstacles.find(|(name, _)| attributes.has(name)) {
        return Some(reason);
    }
    // A call inside a funclet needs an operand bundle that our guard would not have.
    let has_funclets = function.blocks().flat_map(|block| block.instructions()).any(|inst| {
        use crate::sys::Opcode::{LLVMCatchPad, LLVMCleanupPad};
        matches!(inst.opcode(), Some(LLVMCatchPad | LLVMCleanupPad))
    });
    has_funclets.then_some("the function handles exceptions with funclets")
}

/// What the user can do about an [`obstacle`].
pub fn advice(reason: &str) -> Option<&'static str> {
    (reason == SMALL).then_some("mark it `__attribute__((annotate(\"polyloom on\")))`")
}
