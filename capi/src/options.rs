//! The settings that both levels share.

use std::ffi::c_char;

use polyloom::{Options, Target};

use crate::boundary::{Result, text};
use crate::error::PolyloomError;

/// What to optimize for. All zeros, or a null pointer to it, give the defaults.
#[repr(C)]
pub struct PolyloomOptions {
    /// "host" (or null), "sse2", "avx2", "avx512" or "neon".
    pub target: *const c_char,
    /// Run loops on several threads, through OpenMP.
    pub threads: bool,
    /// For tests: no profit test and no size threshold. Safety checks stay.
    pub force: bool,
    /// How many isl operations one nest may use; 0 for the default.
    pub budget: u64,
}

/// The name of the target must be null or a string.
pub(crate) unsafe fn read(given: Option<&PolyloomOptions>) -> Result<(Target, Options)> {
    let mut options = Options::default();
    let Some(given) = given else { return Ok((Target::host(), options)) };
    (options.threads, options.force) = (given.threads, given.force);
    if given.budget > 0 {
        options.budget = given.budget;
    }
    // SAFETY: as the caller promises.
    let name =
        if given.target.is_null() { "host" } else { unsafe { text(given.target, "target")? } };
    Ok((name.parse().map_err(PolyloomError::invalid)?, options))
}
