//! Arguments from C, and results for it.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{PolyloomError, PolyloomErrorKind};

pub(crate) type Result<T> = std::result::Result<T, PolyloomError>;

/// Runs the body of an entry point.
pub(crate) fn run(body: impl FnOnce() -> Result<()>) -> Option<Box<PolyloomError>> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(PolyloomError::new(PolyloomErrorKind::Internal, format!("internal error: {text}")))
    });
    result.err().map(Box::new)
}

pub(crate) fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| PolyloomError::invalid(format!("`{name}` is null")))
}

/// Stores what `make` gives in `out`, which may hold anything until then.
pub(crate) unsafe fn give<T>(
    out: *mut T,
    make: impl FnOnce() -> Result<T>,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the caller passes null or room for a `T`.
    let out = unsafe { out.cast::<MaybeUninit<T>>().as_mut() };
    run(|| {
        given(out, "out")?.write(make()?);
        Ok(())
    })
}

/// `string` must be null, or end in NUL and outlive the call.
pub(crate) unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    given((!string.is_null()).then_some(()), name)?;
    // SAFETY: as the caller promises.
    let string = unsafe { CStr::from_ptr(string) };
    string.to_str().map_err(|_| PolyloomError::invalid(format!("`{name}` is not UTF-8")))
}

/// `items` must be null, or point to `count` items that outlive the call.
pub(crate) unsafe fn slice<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    given((!items.is_null()).then_some(()), name)?;
    // SAFETY: as the caller promises.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}
