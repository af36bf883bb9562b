//! The context: its lifetime, its errors and its budget.
//!
//! Invariant: between calls, isl's error state is clear. So an error that is set after a call
//! belongs to that call, even where isl went on and returned something.

use std::ffi::CStr;
use std::ptr::NonNull;
use std::rc::Rc;

use isl_sys as sys;

/// Where isl's counter starts. From zero, an empty budget would be a limit of zero, meaning none.
const FIRST_COUNT: u64 = 1;

/// Why an isl operation gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The operations allowed by [`Ctx::set_budget`] or [`Ctx::with_budget`] are used up.
    #[error("isl ran out of its budget of operations")]
    OverBudget,
    /// isl refused the input or failed, with this message.
    #[error("isl failed: {0}")]
    Failed(String),
    /// A number does not fit in an `i64`, or in the C type that isl takes.
    #[error("a number is too large")]
    Overflow,
}

/// The result of an isl operation.
pub type Result<T> = std::result::Result<T, Error>;

/// The version of the isl that is linked in, such as `isl-0.27-IMath-32`.
pub fn version() -> String {
    // SAFETY: isl returns a string literal.
    unsafe { CStr::from_ptr(sys::isl_version()) }.to_string_lossy().trim_end().to_owned()
}

/// An isl context. Clones share it, and every handle keeps its own alive.
///
/// Handles from different contexts cannot be combined.
#[derive(Clone, Debug)]
pub struct Ctx(Rc<Owner>);

#[derive(Debug)]
struct Owner(NonNull<sys::isl_ctx>);

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: the context is live.
        let leaked = unsafe { sys::polyloom_isl_get_references(self.0.as_ptr()) };
        debug_assert!(leaked == 0 || std::thread::panicking(), "isl leaks {leaked} objects");
        // SAFETY: no handle is left. If isl leaked an object, it declines to free the context.
        unsafe { sys::isl_ctx_free(self.0.as_ptr()) }
    }
}

impl Default for Ctx {
    fn default() -> Self {
        Self::new()
    }
}

impl Ctx {
    /// A context with isl's default options and no limit on operations.
    pub fn new() -> Self {
        // SAFETY: there are no preconditions.
        let raw = NonNull::new(unsafe { sys::isl_ctx_alloc() }).expect("out of memory");
        // SAFETY: the context is live.
        unsafe {
            sys::isl_options_set_on_error(raw.as_ptr(), sys::ISL_ON_ERROR_CONTINUE);
            sys::polyloom_isl_set_operations(raw.as_ptr(), FIRST_COUNT);
        }
        Self(Rc::new(Owner(raw)))
    }

    /// The operations used so far. An allocation counts as one, and a simplex pivot as more the
    /// larger its tableau and its numbers are.
    pub fn operations(&self) -> u64 {
        // SAFETY: the context is live.
        unsafe { sys::polyloom_isl_get_operations(self.raw()) - FIRST_COUNT }
    }

    /// Allows `operations` more from now on, in place of any earlier budget.
    pub fn set_budget(&self, operations: u64) {
        self.set_limit(self.operations().saturating_add(operations));
    }

    /// Runs `work` on at most `operations` of what is left of the budget.
    ///
    /// What it uses is charged to the enclosing budget, which applies again afterwards.
    pub fn with_budget<T>(&self, operations: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outer = RestoreLimit { ctx: self, limit: self.limit() };
        self.set_limit(outer.limit.min(self.operations().saturating_add(operations)));
        work()
    }

    /// Runs `work` on a budget of its own, and charges the enclosing one nothing.
    pub(crate) fn aside<T>(&self, operations: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.unmetered(|| self.with_budget(operations, work))
    }

    /// Runs `work` free of charge, so that cloning and printing neither fail nor change a result.
    pub(super) fn unmetered<T>(&self, work: impl FnOnce() -> T) -> T {
        let _outer = RestoreLimit { ctx: self, limit: self.limit() };
        let used = self.operations();
        self.set_limit(u64::MAX);
        let result = work();
        // SAFETY: the context is live.
        unsafe { sys::polyloom_isl_set_operations(self.raw(), used + FIRST_COUNT) };
        result
    }

    /// The count of operations at which isl stops.
    fn limit(&self) -> u64 {
        // SAFETY: the context is live.
        match unsafe { sys::isl_ctx_get_max_operations(self.raw()) } {
            0 => u64::MAX,
            limit => limit - FIRST_COUNT,
        }
    }

    fn set_limit(&self, limit: u64) {
        // SAFETY: the context is live.
        unsafe { sys::isl_ctx_set_max_operations(self.raw(), limit.saturating_add(FIRST_COUNT)) }
    }

    /// Returns and clears the error that isl has recorded, if any.
    pub(super) fn check(&self) -> Result<()> {
        // SAFETY: the context is live, and isl's messages are string literals or null.
        unsafe {
            if sys::isl_ctx_last_error(self.raw()) == sys::isl_error_none {
                return Ok(());
            }
            let message = sys::isl_ctx_last_error_msg(self.raw());
            sys::isl_ctx_reset_error(self.raw());
            let message = if message.is_null() { c"no message" } else { CStr::from_ptr(message) };
            // Not by the error's code: while unwinding, isl may record another over the first.
            Err(if self.operations() >= self.limit() {
                Error::OverBudget
            } else {
                Error::Failed(message.to_string_lossy().into_owned())
            })
        }
    }

    pub(super) fn raw(&self) -> *mut sys::isl_ctx {
        self.0.0.as_ptr()
    }

    /// Lets the macros ask a context for its context, as they ask a handle.
    pub(super) fn ctx(&self) -> &Ctx {
        self
    }
}

/// Puts a limit back, also when a panic unwinds.
struct RestoreLimit<'a> {
    ctx: &'a Ctx,
    limit: u64,
}

impl Drop for RestoreLimit<'_> {
    fn drop(&mut self) {
        self.ctx.set_limit(self.limit);
    }
}
