//! Handles to LLVM's objects: with the entry point, the only `unsafe` in the plugin.
//!
//! A handle is a non-null pointer that LLVM owns, and the layer is no safer than LLVM's own C++:
//! callers must not use a handle after erasing its object, and a method that names a kind of value
//! ("of a call") must be given one. Nothing here knows polyloom's IR.

#![allow(unsafe_code)]

mod attribute;
mod builder;
mod function;
mod host;
mod metadata;
mod module;
mod shim;
mod source;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use attribute::{Attribute, Attributes, Position};
pub use builder::Builder;
pub use function::{Block, Function, Loop};
pub use host::{CallFacts, Host};
pub use llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind,
};
pub use metadata::Metadata;
pub use module::{Context, Module};
pub use shim::{Hooks, polyloom_register};
pub use source::{Severity, SourceType, Variable};
pub use types::Type;
pub use value::{InstFlag, Value};

/// Declares a handle with the layout of the pointer, so that slices of it can be passed to C.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(super) $raw);
    };
}
use handle;

/// `Some(wrap(pointer))`, unless the pointer is null.
fn non_null<T, H>(pointer: *mut T, wrap: fn(*mut T) -> H) -> Option<H> {
    (!pointer.is_null()).then(|| wrap(pointer))
}

/// The C API takes arrays that it only reads as `*mut`.
fn array<H, T>(handles: &[H]) -> *mut T {
    handles.as_ptr().cast_mut().cast()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("NUL bytes were removed")
}

/// Copies the string that `get` returns, whose length it stores through its argument.
///
/// # Safety
/// The result of `get` must be null or point to that many bytes.
unsafe fn borrowed<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    if start.is_null() {
        return String::new();
    }
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), length.try_into().unwrap_or(0)) };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Copies and frees a string that LLVM allocated.
///
/// # Safety
/// `message` must be a C string from `malloc`.
unsafe fn owned(message: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// The source's spelling of a C++, Rust or D symbol; any other symbol as it is.
pub fn demangle(symbol: &str) -> String {
    unsafe { owned(shim::polyloom_demangle(c_string(symbol).as_ptr())) }
}

/// Like [`demangle`], without a function's parameters and result.
pub fn demangle_name(symbol: &str) -> String {
    let name = unsafe { owned(shim::polyloom_demangle_name(c_string(symbol).as_ptr())) };
    // clang numbers the lambdas of a function `$_0`, `$_1` and so on.
    name.replace("[abi:cxx11]", "").replace("::$_", "::lambda")
}
