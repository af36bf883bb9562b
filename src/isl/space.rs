//! Spaces and names.

use super::convert::{Argument, Call};
use super::handle::{constructors, enumeration, handle, methods};
use super::{Ctx, Result};

enumeration! {
    /// A kind of variable.
    Dim(isl_dim_type) {
        /// A parameter.
        Param = isl_dim_param,
        /// A variable of the domain of a map or function.
        In = isl_dim_in,
        /// A variable of the range of a map or function.
        Out = isl_dim_out,
        /// A variable of a set.
        Set = isl_dim_set,
        /// An integer division.
        Div = isl_dim_div,
    }
}

handle! {
    /// The parameters and the tuples of a set, map or function, without constraints.
    Space(isl_space), print: isl_space_to_str, parse: isl_space_read_from_str
}

constructors!(Space {
    fn params_alloc(ctx: &Ctx, nparam: usize) = isl_space_params_alloc;
});

methods!(Space {
    fn dim(&self, dim: Dim) -> usize = isl_space_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_space_get_tuple_name;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_space_get_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_space_get_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_space_find_dim_by_name;
    fn add_dims(&self, dim: Dim, n: usize) -> Space = isl_space_add_dims;
    fn domain(&self) -> Space = isl_space_domain;
    fn range(&self) -> Space = isl_space_range;
    fn is_map(&self) -> bool = isl_space_is_map;
    fn add_param_id(&self, id: &Id) -> Space = isl_space_add_param_id;
    fn set_from_params(&self) -> Space = isl_space_set_from_params;
    fn map_from_set(&self) -> Space = isl_space_map_from_set;
});

handle! {
    /// A space with integer divisions of its variables.
    LocalSpace(isl_local_space), text: |this| Ok(this.space()?.to_string())
}

constructors!(LocalSpace {
    fn from_space(space: &Space) = isl_local_space_from_space;
});

methods!(LocalSpace {
    fn space(&self) -> Space = isl_local_space_get_space;
});

handle! {
    /// The name of a parameter, a tuple or a mark.
    Id(isl_id), print: isl_id_to_str, parse: isl_id_read_from_str
}

methods!(Id {
    fn name(&self) -> String = isl_id_get_name;
});

impl Id {
    /// The identifier called `name`. In one context, equal names give the same identifier.
    pub fn new(ctx: &Ctx, name: &str) -> Result<Self> {
        Call::run(ctx, |call| {
            // SAFETY: the context is live, and isl copies the name.
            Ok(unsafe { isl_sys::isl_id_alloc(ctx.raw(), name.pass(call)?, std::ptr::null_mut()) })
        })
    }
}
