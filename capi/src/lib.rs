//! The C interface. The comments on public items become those of `include/polyloom.h`.
//!
//! Invariant: no panic unwinds into C, and a null pointer is an error value.

#![allow(clippy::missing_safety_doc, reason = "the header states one contract for all functions")]

mod boundary;
mod error;
mod function;
mod model;
mod options;

use std::ffi::{CString, c_char};

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Frees a string that the library gave out as a `char *`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_string_free(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: it came from `CString::into_raw`.
        drop(unsafe { CString::from_raw(string) });
    }
}
