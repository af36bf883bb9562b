//! Errors as values.

use std::ffi::{CString, c_char};

use polyloom::poly;

/// Why a call failed.
pub struct PolyloomError {
    kind: PolyloomErrorKind,
    message: CString,
}

/// What kind of failure it was.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum PolyloomErrorKind {
    /// There was none: the error is null.
    None,
    /// An argument is malformed, or does not fit the others.
    Invalid,
    /// The schedule would break a dependence, which the message names.
    Illegal,
    /// The work is over the budget, or a number is too large.
    TooLarge,
    /// A fault of the library.
    Internal,
}

impl PolyloomError {
    pub(crate) fn new(kind: PolyloomErrorKind, message: impl ToString) -> PolyloomError {
        PolyloomError { kind, message: c_string(message) }
    }

    pub(crate) fn invalid(message: impl ToString) -> PolyloomError {
        PolyloomError::new(PolyloomErrorKind::Invalid, message)
    }
}

impl From<poly::Error> for PolyloomError {
    fn from(error: poly::Error) -> PolyloomError {
        let kind = match error {
            poly::Error::Illegal(_) => PolyloomErrorKind::Illegal,
            poly::Error::TooLarge(_) => PolyloomErrorKind::TooLarge,
            poly::Error::Internal(_) => PolyloomErrorKind::Internal,
            _ => PolyloomErrorKind::Invalid,
        };
        PolyloomError::new(kind, error)
    }
}

/// The kind of an error, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_error_kind(error: Option<&PolyloomError>) -> PolyloomErrorKind {
    error.map_or(PolyloomErrorKind::None, |error| error.kind)
}

/// The cause of an error, on one line; "" for null.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_error_message(error: Option<&PolyloomError>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_error_free(error: Option<Box<PolyloomError>>) {
    drop(error);
}

pub(crate) fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}
