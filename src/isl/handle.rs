//! The macros that define handle types and wrap isl's functions, one line each.
//!
//! A line gives the Rust signature and names the C function. The C declaration then selects the
//! conversions in `convert`, so a line with the wrong types does not compile, and no line says
//! who owns what.

use std::fmt;
use std::ptr::NonNull;

use isl_sys::{Give, Keep, Object};

use super::{Ctx, Result};

/// One reference to an isl object, and the context that must outlive it.
pub(super) struct Owned<T: Object> {
    raw: NonNull<T>,
    ctx: Ctx,
}

impl<T: Object> Owned<T> {
    /// Adopts `object`, which was made in `ctx`, unless it is null.
    pub(super) fn new(object: Give<T>, ctx: &Ctx) -> Option<Self> {
        object.into_raw().map(|raw| Self { raw, ctx: ctx.clone() })
    }

    pub(super) fn ctx(&self) -> &Ctx {
        &self.ctx
    }

    pub(super) fn keep(&self) -> Keep<T> {
        Keep(self.raw)
    }

    pub(super) fn copy(&self) -> Give<T> {
        // SAFETY: we hold a reference to the object.
        unsafe { T::COPY(self.keep()) }
    }
}

impl<T: Object> Clone for Owned<T> {
    fn clone(&self) -> Self {
        Self::new(self.ctx.unmetered(|| self.copy()), &self.ctx).expect("out of memory")
    }
}

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: we hold a reference to the object, and `self.ctx` is dropped later.
        unsafe { T::FREE(self.raw.as_ptr()) };
    }
}

/// Writes `text`, or why there is none: a `fmt::Error` would make `to_string` panic.
pub(super) fn display(
    ctx: &Ctx,
    f: &mut fmt::Formatter<'_>,
    text: impl FnOnce() -> Result<String>,
) -> fmt::Result {
    f.pad(&ctx.unmetered(text).unwrap_or_else(|error| format!("<{error}>")))
}

/// Calls an isl function in a context, converting its arguments and its result.
macro_rules! call {
    ($ctx:expr, $function:ident($($argument:expr),*)) => {
        $crate::isl::convert::Call::run($ctx, |call| {
            // SAFETY: each conversion yields a live value of this context, owned or borrowed as
            // the declaration asks. isl checks positions and spaces itself.
            Ok(unsafe {
                isl_sys::$function($($crate::isl::convert::Argument::pass($argument, call)?),*)
            })
        })
    };
}

/// Defines a handle type. It prints through an isl function, or as the result of a method.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($c_type:ident), print: $print:ident $(, parse: $parse:ident)?) => {
        handle!($(#[$doc])* $name($c_type), text: |this| $crate::isl::handle::call!(this.ctx(), $print(this)));

        $($crate::isl::handle::constructors!($name {
            fn parse(ctx: &$crate::isl::Ctx, text: &str) = $parse;
        });)?
    };
    ($(#[$doc:meta])* $name:ident($c_type:ident), text: |$this:ident| $text:expr) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name($crate::isl::handle::Owned<isl_sys::$c_type>);

        const _: () = {
            use std::fmt;

            use isl_sys::{Give, Keep, Take, $c_type};
            use $crate::isl::convert::{Argument, Call, Returned, no_result};
            use $crate::isl::handle::{Owned, display};
            use $crate::isl::{Ctx, Result};

            impl $name {
                /// The context that this object lives in.
                pub fn ctx(&self) -> &Ctx {
                    self.0.ctx()
                }
            }

            impl Argument<Keep<$c_type>> for &$name {
                fn pass(self, call: &mut Call) -> Result<Keep<$c_type>> {
                    call.admit(self.ctx()).map(|()| self.0.keep())
                }
            }

            impl Argument<Take<$c_type>> for &$name {
                fn pass(self, call: &mut Call) -> Result<Take<$c_type>> {
                    call.admit(self.ctx())?;
                    call.hand_over(self.0.copy())
                }
            }

            impl Returned<Give<$c_type>> for $name {
                fn receive(object: Give<$c_type>, ctx: &Ctx) -> Result<Self> {
                    Owned::new(object, ctx).map(Self).ok_or_else(no_result)
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    let $this = self;
                    display(self.ctx(), f, || $text)
                }
            }

            impl fmt::Debug for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    fmt::Display::fmt(self, f)
                }
            }
        };
    };
}

/// Wraps functions whose first argument is the handle.
macro_rules! methods {
    ($type:ident {$(
        $(#[$doc:meta])*
        fn $name:ident(&self $(, $argument:ident: $argument_type:ty)*) -> $result:ty = $function:ident;
    )*}) => {
        impl $type {$(
            $(#[$doc])*
            #[doc = concat!("Calls `", stringify!($function), "`.")]
            #[inline]
            pub fn $name(&self $(, $argument: $argument_type)*) -> $crate::isl::Result<$result> {
                $crate::isl::handle::call!(self.ctx(), $function(self $(, $argument)*))
            }
        )*}
    };
}

/// Wraps functions that make the handle from something else, whose context it shares.
macro_rules! constructors {
    ($type:ident {$(
        fn $name:ident($first:ident: $first_type:ty $(, $argument:ident: $argument_type:ty)*) = $function:ident;
    )*}) => {
        impl $type {$(
            #[doc = concat!("Calls `", stringify!($function), "`.")]
            #[inline]
            pub fn $name($first: $first_type $(, $argument: $argument_type)*) -> $crate::isl::Result<Self> {
                $crate::isl::handle::call!($first.ctx(), $function($first $(, $argument)*))
            }
        )*}
    };
}

/// Defines a Rust enum that converts to and from one of isl's.
macro_rules! enumeration {
    ($(#[$doc:meta])* $name:ident($c_type:ident) {
        $($(#[$variant_doc:meta])* $variant:ident = $value:ident,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $crate::isl::convert::Argument<isl_sys::$c_type> for $name {
            fn pass(self, _: &mut $crate::isl::convert::Call) -> $crate::isl::Result<isl_sys::$c_type> {
                Ok(match self { $(Self::$variant => isl_sys::$value,)* })
            }
        }

        impl $crate::isl::convert::Returned<isl_sys::$c_type> for $name {
            fn receive(value: isl_sys::$c_type, _: &$crate::isl::Ctx) -> $crate::isl::Result<Self> {
                $(if value == isl_sys::$value {
                    return Ok(Self::$variant);
                })*
                Err($crate::isl::convert::no_result())
            }
        }
    };
}

pub(super) use {call, constructors, enumeration, handle, methods};
