//! The C functions of [isl](https://libisl.sourceforge.io), linked statically.
//!
//! The declarations are generated from isl's headers. Its ownership annotations become the types
//! [`Take`], [`Keep`] and [`Give`], so that a caller cannot confuse them.
//!
//! The build compiles the sources that the `isl-rs` package ships, unless the environment variable
//! `POLYLOOM_ISL_SOURCE` names another folder of them.

#![allow(non_camel_case_types, non_upper_case_globals)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// One of isl's reference-counted types.
pub trait Object: Sized {
    /// Its `_copy` function. A few types allocate here, and so can fail.
    const COPY: unsafe extern "C" fn(Keep<Self>) -> Give<Self>;
    /// Its `_free` function.
    const FREE: unsafe extern "C" fn(*mut Self) -> *mut Self;
}

/// `__isl_keep`: a pointer that is only lent for the call.
#[repr(transparent)]
pub struct Keep<T>(pub NonNull<T>);

/// `__isl_give`: a reference that the receiver owns, or null. Dropping it frees it.
#[repr(transparent)]
pub struct Give<T: Object>(*mut T);

/// `__isl_take`: a reference that the callee consumes. If it is null, the call fails.
#[repr(transparent)]
pub struct Take<T: Object>(pub Give<T>);

impl<T: Object> Give<T> {
    /// Makes the caller responsible for freeing the object.
    pub fn into_raw(self) -> Option<NonNull<T>> {
        NonNull::new(ManuallyDrop::new(self).0)
    }

    /// Lends the object, if there is one.
    pub fn keep(&self) -> Option<Keep<T>> {
        NonNull::new(self.0).map(Keep)
    }
}

impl<T: Object> Drop for Give<T> {
    fn drop(&mut self) {
        // SAFETY: only isl makes a `Give`, and its `_free` functions accept null.
        unsafe { T::FREE(self.0) };
    }
}

/// `__isl_give char *`: a string that the receiver owns, or null. Dropping it frees it.
#[repr(transparent)]
pub struct GiveStr(*mut c_char);

impl GiveStr {
    /// The text, if there is any.
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: only isl makes a `GiveStr`, and it terminates its strings.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl Drop for GiveStr {
    fn drop(&mut self) {
        // SAFETY: isl allocates its strings with `malloc`.
        unsafe { free(self.0.cast()) }
    }
}

/// The context that owns options, identifiers and the error state.
#[repr(C)]
pub struct isl_ctx([u8; 0]);

/// 1 for true, 0 for false, negative for an error.
#[repr(transparent)]
pub struct isl_bool(pub c_int);

/// 0 for success, negative for an error.
#[repr(transparent)]
pub struct isl_stat(pub c_int);

/// A count, or negative for an error.
#[repr(transparent)]
pub struct isl_size(pub c_int);

/// The `on_error` option under which isl neither prints nor aborts.
pub const ISL_ON_ERROR_CONTINUE: c_int = 1;

unsafe extern "C" {
    fn free(pointer: *mut c_void);
    /// The number of operations that `ctx` has counted.
    pub fn polyloom_isl_get_operations(ctx: *mut isl_ctx) -> c_ulong;
    /// Overwrites the number of operations that `ctx` has counted.
    pub fn polyloom_isl_set_operations(ctx: *mut isl_ctx, operations: c_ulong);
    /// The number of live objects that refer to `ctx`.
    pub fn polyloom_isl_get_references(ctx: *mut isl_ctx) -> c_int;
}

macro_rules! object {
    ($name:ident, $copy:ident, $free:ident) => {
        #[doc = concat!("The opaque C type `", stringify!($name), "`.")]
        #[repr(C)]
        pub struct $name([u8; 0]);

        unsafe extern "C" {
            fn $copy(object: Keep<$name>) -> Give<$name>;
            fn $free(object: *mut $name) -> *mut $name;
        }

        impl Object for $name {
            const COPY: unsafe extern "C" fn(Keep<Self>) -> Give<Self> = $copy;
            const FREE: unsafe extern "C" fn(*mut Self) -> *mut Self = $free;
        }
    };
}

// Not a Rust enum, for which an unlisted value from C would be undefined behavior.
macro_rules! c_enum {
    ($name:ident { $($enumerator:ident = $value:expr,)* }) => {
        #[doc = concat!("The C type `enum ", stringify!($name), "`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(c_int);

        $(
            #[doc = concat!("A value of [`", stringify!($name), "`].")]
            pub const $enumerator: $name = $name($value);
        )*
    };
}

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
