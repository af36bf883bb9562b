//! The functions of `shim.cpp`.

use std::ffi::{c_char, c_uint, c_void};

use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::*;

use super::{Block, CallFacts, Host, Metadata, Severity, Value};

/// The bodies of the passes. Each returns whether it invalidated analyses.
#[repr(C)]
pub struct Hooks {
    pub guard: extern "C" fn(super::Function, Host) -> bool,
    pub define: extern "C" fn(super::Module, Host) -> bool,
    pub annotations: extern "C" fn(super::Module) -> bool,
}

/// Receives the state, a loop's depth and its blocks, header first.
pub type LoopVisitor = unsafe extern "C" fn(*mut c_void, c_uint, *const Block, usize);

unsafe extern "C" {
    pub fn polyloom_register(pass_builder: *mut c_void, hooks: Hooks);
    pub fn polyloom_run_passes(host: Host, f: LLVMValueRef, passes: *const c_char) -> LLVMErrorRef;
    pub fn polyloom_unroll_requested_loops(host: Host, f: LLVMValueRef);
    pub fn polyloom_constant_trip_count(host: Host, header: LLVMBasicBlockRef) -> c_uint;
    pub fn polyloom_vector_bits(host: Host, f: LLVMValueRef) -> c_uint;
    pub fn polyloom_vector_registers(host: Host, f: LLVMValueRef) -> c_uint;
    pub fn polyloom_cache_line_bytes(host: Host, f: LLVMValueRef) -> c_uint;
    pub fn polyloom_has_masked_access(host: Host, f: LLVMValueRef, ty: LLVMTypeRef) -> bool;
    pub fn polyloom_fma_cost(host: Host, f: LLVMValueRef, ty: LLVMTypeRef) -> i64;
    pub fn polyloom_has_allocator(host: Host, f: LLVMValueRef) -> bool;
    pub fn polyloom_call_facts(host: Host, call: LLVMValueRef, facts: &mut CallFacts);
    pub fn polyloom_returns_noalias(call: LLVMValueRef) -> bool;
    pub fn polyloom_has_known_contents(global: LLVMValueRef) -> bool;
    pub fn polyloom_has_cycle(f: LLVMValueRef) -> bool;
    pub fn polyloom_for_each_loop(f: LLVMValueRef, state: *mut c_void, visit: LoopVisitor);
    pub fn polyloom_loop_id(
        context: LLVMContextRef,
        old: LLVMMetadataRef,
        remove_prefix: *const c_char,
        add: *const Metadata,
        count: usize,
    ) -> LLVMMetadataRef;
    pub fn polyloom_split_predecessors(
        block: LLVMBasicBlockRef,
        predecessors: *const Block,
        count: usize,
        suffix: *const c_char,
    ) -> LLVMBasicBlockRef;
    pub fn polyloom_remove_predecessor(block: LLVMBasicBlockRef, predecessor: LLVMBasicBlockRef);
    pub fn polyloom_remove_unreachable_blocks(f: LLVMValueRef);
    pub fn polyloom_add_definition(original: LLVMValueRef, other: LLVMValueRef);
    pub fn polyloom_build_intrinsic(
        builder: LLVMBuilderRef,
        id: c_uint,
        result: LLVMTypeRef,
        args: *const Value,
        count: usize,
    ) -> LLVMValueRef;
    pub fn polyloom_error(context: LLVMContextRef, message: *const c_char);
    pub fn polyloom_keep_alive(global: LLVMValueRef);
    pub fn polyloom_remark(
        block: LLVMBasicBlockRef,
        severity: Severity,
        at: LLVMMetadataRef,
        message: *const c_char,
    );
    pub fn polyloom_variable_type(variable: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn polyloom_is_dereference(expression: LLVMMetadataRef) -> bool;
    pub fn polyloom_fragment_offset(expression: LLVMMetadataRef, bits: &mut u64) -> bool;
    pub fn polyloom_base_type(ty: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn polyloom_type_elements(ty: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn polyloom_demangle_name(symbol: *const c_char) -> *mut c_char;
    pub fn polyloom_demangle(symbol: *const c_char) -> *mut c_char;
}
