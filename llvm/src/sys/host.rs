//! What the running pass manager can tell us.

use std::ffi::{CStr, c_void};

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};

use super::shim::*;
use super::{Block, Function, Type, Value, c_string, handle};

handle! {
    /// The pass manager, valid during one run of a pass.
    Host(*mut c_void)
}

/// What the attributes of a call and of its callee say.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct CallFacts {
    /// It touches no memory.
    pub no_memory: bool,
    /// It touches no memory but `errno`.
    pub only_errno: bool,
    /// It neither unwinds nor runs forever.
    pub returns: bool,
    /// It must stay under the same control flow.
    pub convergent: bool,
    /// It calls a function of the C library, and `-fno-builtin` does not forbid knowing so.
    pub library: bool,
}

impl Host {
    /// The width of the vectors that LLVM prefers in `function`.
    pub fn vector_bits(self, function: Function) -> u32 {
        unsafe { polyloom_vector_bits(self, function.0) }
    }

    pub fn vector_registers(self, function: Function) -> u32 {
        unsafe { polyloom_vector_registers(self, function.0) }
    }

    /// 0 if unknown.
    pub fn cache_line_bytes(self, function: Function) -> u32 {
        unsafe { polyloom_cache_line_bytes(self, function.0) }
    }

    /// Whether the hardware has masked loads and stores of `vector`.
    pub fn has_masked_access(self, function: Function, vector: Type) -> bool {
        unsafe { polyloom_has_masked_access(self, function.0, vector.0) }
    }

    /// The reciprocal throughput of `llvm.fma`.
    pub fn fma_cost(self, function: Function, ty: Type) -> i64 {
        unsafe { polyloom_fma_cost(self, function.0, ty.0) }
    }

    /// Whether `malloc` and `free` are the C library's.
    pub fn has_allocator(self, function: Function) -> bool {
        unsafe { polyloom_has_allocator(self, function.0) }
    }

    pub fn call_facts(self, call: Value) -> CallFacts {
        let mut facts = CallFacts::default();
        unsafe { polyloom_call_facts(self, call.0, &mut facts) };
        facts
    }

    /// How often the loop with this header runs; 0 if that is not a known constant.
    pub fn constant_trip_count(self, header: Block) -> u32 {
        unsafe { polyloom_constant_trip_count(self, header.0) }
    }

    /// Unrolls completely the loops whose metadata asks for that, and no others.
    pub fn unroll_requested_loops(self, function: Function) {
        unsafe { polyloom_unroll_requested_loops(self, function.0) }
    }

    /// Runs function passes, written as for `opt -passes`.
    pub fn run_passes(self, function: Function, passes: &str) -> Result<(), String> {
        unsafe {
            let error = polyloom_run_passes(self, function.0, c_string(passes).as_ptr());
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(text)
        }
    }
}
