//! The functions through which isl calls back into Rust.
//!
//! Invariant: no panic unwinds through C. A callback that panics or fails tells isl to stop, and
//! the panic or the error continues once isl has returned.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use isl_sys::{self as sys, Give, Object, Take, isl_stat};

use super::convert::{Argument, Call, Returned};
use super::{Aff, Ctx, MultiAff, Point, PwAff, PwMultiAff, Result, Set};

/// What a callback finds behind its `user` pointer.
struct Visitor<'a, T> {
    ctx: &'a Ctx,
    visit: &'a mut dyn FnMut(T) -> Result<()>,
    outcome: thread::Result<Result<()>>,
}

impl<T> Visitor<'_, T> {
    /// Runs `foreach`, which must give its pointer to isl along with a callback for items `T`.
    fn run(
        ctx: &Ctx,
        mut visit: impl FnMut(T) -> Result<()>,
        foreach: impl FnOnce(&mut Call, *mut c_void) -> Result<isl_stat>,
    ) -> Result<()> {
        let mut visitor = Visitor { ctx, visit: &mut visit, outcome: Ok(Ok(())) };
        let status = Call::run(ctx, |call| foreach(call, (&raw mut visitor).cast()));
        visitor.outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)).and(status)
    }

    /// Visits one item. `user` must be the pointer from a [`Visitor::run`] for the same `T`.
    unsafe fn step(user: *mut c_void, item: impl FnOnce(&Ctx) -> Result<T>) -> isl_stat {
        // SAFETY: `run` keeps the visitor alive, and does not touch it until isl returns.
        let visitor = unsafe { &mut *user.cast::<Visitor<T>>() };
        if matches!(visitor.outcome, Ok(Ok(()))) {
            visitor.outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                visitor.ctx.check()?;
                (visitor.visit)(item(visitor.ctx)?)
            }));
        }
        isl_stat(if matches!(visitor.outcome, Ok(Ok(()))) { 0 } else { -1 })
    }
}

unsafe extern "C" fn visit_point(point: Take<sys::isl_point>, user: *mut c_void) -> isl_stat {
    // SAFETY: this callback is only used with visitors of points.
    unsafe { Visitor::step(user, |ctx| Point::receive(point.0, ctx)) }
}

unsafe extern "C" fn visit_piece<C: Object, T: Returned<Give<C>>>(
    domain: Take<sys::isl_set>,
    value: Take<C>,
    user: *mut c_void,
) -> isl_stat {
    let piece = |ctx: &Ctx| Ok((Set::receive(domain.0, ctx)?, T::receive(value.0, ctx)?));
    // SAFETY: this callback is only used with visitors of `(Set, T)`.
    unsafe { Visitor::step(user, piece) }
}

/// The items that `foreach` visits.
fn collect<T>(
    foreach: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    foreach(&mut |item| {
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}

impl Set {
    /// Visits every point, until `visit` fails. The set must be bounded.
    pub fn foreach_point(&self, visit: impl FnMut(Point) -> Result<()>) -> Result<()> {
        Visitor::run(self.ctx(), visit, |call, user| {
            // SAFETY: the set is live, and the callback matches the visitor.
            Ok(unsafe { sys::isl_set_foreach_point(self.pass(call)?, visit_point, user) })
        })
    }

    /// Every point, in no particular order. The set must be bounded.
    pub fn points(&self) -> Result<Vec<Point>> {
        collect(|visit| self.foreach_point(visit))
    }
}

macro_rules! pieces {
    ($type:ident, $value:ident, $foreach:ident) => {
        impl $type {
            /// The disjoint parts of the domain, each with the expression that holds on it.
            pub fn pieces(&self) -> Result<Vec<(Set, $value)>> {
                collect(|visit| {
                    Visitor::<(Set, $value)>::run(self.ctx(), visit, |call, user| {
                        // SAFETY: the function is live, and the callback matches the visitor.
                        Ok(unsafe {
                            sys::$foreach(self.pass(call)?, visit_piece::<_, $value>, user)
                        })
                    })
                })
            }
        }
    };
}

pieces!(PwAff, Aff, isl_pw_aff_foreach_piece);
pieces!(PwMultiAff, MultiAff, isl_pw_multi_aff_foreach_piece);
