//! Describes the machine that a function is compiled for.

use polyloom::Target;

use crate::sys::{Function, Host, Position};

/// The CPUs whose caches differ from the presets, with the KiB of L1 and L2 for one core. LLVM
/// itself reports 32 and 256 for every x86.
const CACHES: &[(&[&str], u64, u64)] = &[
    (&["znver1", "znver2", "znver3"], 32, 512),
    (&["znver4"], 32, 1024),
    (&["znver5"], 48, 1024),
    (&["skylake-avx512", "skx", "cascadelake", "cooperlake"], 32, 1024),
    (&["icelake-client", "rocketlake"], 48, 512),
    (&["icelake-server", "tigerlake"], 48, 1280),
    (&["sapphirerapids", "emeraldrapids", "graniterapids", "graniterapids-d"], 48, 2048),
    (&["sierraforest", "grandridge", "clearwaterforest"], 32, 1024),
];

/// An instruction costs a few units at most, and a call of the library's `fma` 10.
const MAX_INSTRUCTION_COST: i64 = 4;

pub fn describe(function: Function, host: Host) -> Target {
    let attributes = function.attributes(Position::Function);
    let triple = function.module().triple();
    let vector_registers = host.vector_registers(function);
    // LLVM prefers 256 bits on most CPUs with AVX-512, which is what gives x86 32 registers.
    let has_avx512 = triple.starts_with("x86_64") && vector_registers == 32;
    let vector_bits = match attributes.string("prefer-vector-width") {
        None if has_avx512 => 512,
        // With no vector registers, a "vector" is the widest scalar.
        _ => host.vector_bits(function).max(64),
    };
    let preset = match () {
        () if triple.starts_with("aarch64") || triple.starts_with("arm64") => Target::NEON,
        () if has_avx512 => Target::AVX512,
        () => Target::SSE2,
    };
    let (l1_bytes, l2_bytes) = ["tune-cpu", "target-cpu"]
        .into_iter()
        .find_map(|key| cache_bytes(&attributes.string(key)?))
        .unwrap_or((preset.l1_bytes, preset.l2_bytes));
    let context = function.context();
    let is_masked = |&bits: &u32| {
        vector_bits > bits
            && host.has_masked_access(function, context.int(bits).vector(vector_bits / bits))
    };
    Target {
        vector_bits,
        vector_registers: vector_registers.max(8),
        masked_element_bits: [8, 16, 32, 64].into_iter().find(is_masked),
        fma: host.fma_cost(function, context.double()) <= MAX_INSTRUCTION_COST,
        cache_line_bytes: host.cache_line_bytes(function).max(preset.cache_line_bytes),
        l1_bytes,
        l2_bytes,
        hosted: host.has_allocator(function)
            && has_errno_location(&triple)
            && !implements_allocator(function),
        ..preset
    }
}

fn cache_bytes(cpu: &str) -> Option<(u64, u64)> {
    CACHES.iter().find(|(cpus, ..)| cpus.contains(&cpu)).map(|(_, l1, l2)| (l1 << 10, l2 << 10))
}

/// glibc and musl have `__errno_location`; other C libraries call it something else.
fn has_errno_location(triple: &str) -> bool {
    triple.contains("-linux") && !triple.contains("android")
}

/// Scratch memory for a loop inside `malloc` would recurse without end.
fn implements_allocator(function: Function) -> bool {
    let module = function.module();
    ["malloc", "free"]
        .iter()
        .filter_map(|name| module.function(name))
        .any(|it| !it.is_declaration())
}
