//! How Rust values become isl's arguments, and isl's results become Rust values.

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_uint};

use isl_sys::{self as sys, Give, GiveStr, Object, Take};

use super::{
    Aff, AstNode, BasicSet, Constraint, Ctx, Error, Id, Map, PwAff, Result, Set, UnionPwAff,
};

/// One call into isl, and the temporaries that must outlive it.
pub(super) struct Call<'a> {
    ctx: &'a Ctx,
    strings: Vec<CString>,
}

impl<'a> Call<'a> {
    /// Runs `body`, which passes arguments and calls isl, and converts its result.
    pub(super) fn run<C, T: Returned<C>>(
        ctx: &'a Ctx,
        body: impl FnOnce(&mut Self) -> Result<C>,
    ) -> Result<T> {
        let result = body(&mut Self { ctx, strings: Vec::new() });
        ctx.check()?;
        T::receive(result?, ctx)
    }

    /// Refuses an argument from another context.
    pub(super) fn admit(&self, ctx: &Ctx) -> Result<()> {
        if ctx.raw() == self.ctx.raw() {
            Ok(())
        } else {
            Err(Error::Failed("the arguments belong to different contexts".into()))
        }
    }

    /// Refuses an argument that could not be made: not every isl function checks for null.
    pub(super) fn hand_over<T: Object>(&self, object: Give<T>) -> Result<Take<T>> {
        if object.keep().is_some() { Ok(Take(object)) } else { Err(no_result()) }
    }
}

/// The error for a failure about which isl recorded nothing.
pub(super) fn no_result() -> Error {
    Error::Failed("no result".into())
}

/// A value that can be passed where isl declares a `C`.
pub(super) trait Argument<C> {
    fn pass(self, call: &mut Call) -> Result<C>;
}

/// A value that can be made from a `C` that isl has just returned.
pub(super) trait Returned<C>: Sized {
    fn receive(value: C, ctx: &Ctx) -> Result<Self>;
}

impl Argument<*mut sys::isl_ctx> for &Ctx {
    fn pass(self, call: &mut Call) -> Result<*mut sys::isl_ctx> {
        call.admit(self).map(|()| self.raw())
    }
}

impl Argument<*const c_char> for &str {
    fn pass(self, call: &mut Call) -> Result<*const c_char> {
        let string = CString::new(self).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(call.strings.push_mut(string).as_ptr())
    }
}

impl Argument<c_int> for usize {
    fn pass(self, _: &mut Call) -> Result<c_int> {
        self.try_into().map_err(|_| Error::Overflow)
    }
}

impl Argument<c_uint> for usize {
    fn pass(self, call: &mut Call) -> Result<c_uint> {
        // isl mixes `unsigned` with `int`, so only their common range is safe.
        Argument::<c_int>::pass(self, call).map(c_int::cast_unsigned)
    }
}

impl Argument<c_int> for i64 {
    fn pass(self, _: &mut Call) -> Result<c_int> {
        self.try_into().map_err(|_| Error::Overflow)
    }
}

impl Argument<c_long> for i64 {
    fn pass(self, _: &mut Call) -> Result<c_long> {
        Ok(self)
    }
}

impl Argument<Take<sys::isl_val>> for i64 {
    fn pass(self, call: &mut Call) -> Result<Take<sys::isl_val>> {
        // SAFETY: the context is live.
        call.hand_over(unsafe { sys::isl_val_int_from_si(call.ctx.raw(), self) })
    }
}

impl Returned<sys::isl_stat> for () {
    fn receive(status: sys::isl_stat, _: &Ctx) -> Result<()> {
        if status.0 < 0 { Err(no_result()) } else { Ok(()) }
    }
}

impl Returned<sys::isl_bool> for bool {
    fn receive(value: sys::isl_bool, _: &Ctx) -> Result<bool> {
        if value.0 < 0 { Err(no_result()) } else { Ok(value.0 > 0) }
    }
}

impl Returned<sys::isl_size> for usize {
    fn receive(size: sys::isl_size, _: &Ctx) -> Result<usize> {
        size.0.try_into().map_err(|_| no_result())
    }
}

/// A position, which is negative if nothing was found.
impl Returned<c_int> for Option<usize> {
    fn receive(position: c_int, _: &Ctx) -> Result<Self> {
        Ok(position.try_into().ok())
    }
}

impl Returned<c_long> for i64 {
    fn receive(value: c_long, _: &Ctx) -> Result<i64> {
        Ok(value)
    }
}

impl Returned<*const c_char> for String {
    fn receive(name: *const c_char, _: &Ctx) -> Result<String> {
        if name.is_null() {
            return Err(Error::Failed("there is no name".into()));
        }
        // SAFETY: the string belongs to an argument of the call, which is still borrowed.
        Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }
}

impl Returned<GiveStr> for String {
    fn receive(text: GiveStr, _: &Ctx) -> Result<String> {
        Ok(text.as_c_str().ok_or_else(no_result)?.to_string_lossy().into_owned())
    }
}

impl Argument<Take<sys::isl_id_list>> for &[Id] {
    fn pass(self, call: &mut Call) -> Result<Take<sys::isl_id_list>> {
        // SAFETY: the context is live.
        let mut list = unsafe { sys::isl_id_list_alloc(call.ctx.raw(), self.len().pass(call)?) };
        for id in self {
            // SAFETY: both arguments are live, and ours to give away.
            list = unsafe { sys::isl_id_list_add(call.hand_over(list)?, id.pass(call)?) };
        }
        call.hand_over(list)
    }
}

/// Receives vectors where isl gives a list.
macro_rules! list_results {
    ($($element:ty: $list:ident, $size:ident, $at:ident;)*) => {$(
        impl Returned<Give<sys::$list>> for Vec<$element> {
            fn receive(list: Give<sys::$list>, ctx: &Ctx) -> Result<Self> {
                let list = || list.keep().ok_or_else(no_result);
                // SAFETY: the list is live.
                let size = unsafe { sys::$size(list()?) }.0;
                // SAFETY: the list is live, and the position is inside it.
                (0..size).map(|at| Call::run(ctx, |_| Ok(unsafe { sys::$at(list()?, at) }))).collect()
            }
        }
    )*};
}

list_results! {
    Aff: isl_aff_list, isl_aff_list_size, isl_aff_list_get_at;
    AstNode: isl_ast_node_list, isl_ast_node_list_size, isl_ast_node_list_get_at;
    BasicSet: isl_basic_set_list, isl_basic_set_list_size, isl_basic_set_list_get_at;
    Constraint: isl_constraint_list, isl_constraint_list_size, isl_constraint_list_get_at;
    Map: isl_map_list, isl_map_list_size, isl_map_list_get_at;
    PwAff: isl_pw_aff_list, isl_pw_aff_list_size, isl_pw_aff_list_get_at;
    Set: isl_set_list, isl_set_list_size, isl_set_list_get_at;
    UnionPwAff: isl_union_pw_aff_list, isl_union_pw_aff_list_size, isl_union_pw_aff_list_get_at;
}
