//! Spaces and names.

use super::convert::{Argument, Call};
use super::handle::{constructors, enumeration, handle, methods};
use super::{Aff, Ctx, Result};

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
    fn alloc(ctx: &Ctx, nparam: usize, n_in: usize, n_out: usize) = isl_space_alloc;
    fn set_alloc(ctx: &Ctx, nparam: usize, dim: usize) = isl_space_set_alloc;
    fn params_alloc(ctx: &Ctx, nparam: usize) = isl_space_params_alloc;
    fn unit(ctx: &Ctx) = isl_space_unit;
});

methods!(Space {
    fn dim(&self, dim: Dim) -> usize = isl_space_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_space_get_tuple_name;
    fn has_tuple_name(&self, dim: Dim) -> bool = isl_space_has_tuple_name;
    fn set_tuple_name(&self, dim: Dim, name: &str) -> Space = isl_space_set_tuple_name;
    fn tuple_id(&self, dim: Dim) -> Id = isl_space_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_space_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> Space = isl_space_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> Space = isl_space_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_space_get_dim_name;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> Space = isl_space_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_space_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> Space = isl_space_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_space_find_dim_by_name;
    fn add_dims(&self, dim: Dim, n: usize) -> Space = isl_space_add_dims;
    fn insert_dims(&self, dim: Dim, pos: usize, n: usize) -> Space = isl_space_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> Space = isl_space_move_dims;
    fn drop_dims(&self, dim: Dim, first: usize, num: usize) -> Space = isl_space_drop_dims;
    fn align_params(&self, other: &Space) -> Space = isl_space_align_params;
    fn is_equal(&self, other: &Space) -> bool = isl_space_is_equal;
    fn params(&self) -> Space = isl_space_params;
    fn domain(&self) -> Space = isl_space_domain;
    fn range(&self) -> Space = isl_space_range;
    fn range_product(&self, right: &Space) -> Space = isl_space_range_product;
    fn range_factor_domain(&self) -> Space = isl_space_range_factor_domain;
    fn range_factor_range(&self) -> Space = isl_space_range_factor_range;
    fn flatten_range(&self) -> Space = isl_space_flatten_range;
    fn from_range(&self) -> Space = isl_space_from_range;
    fn from_domain(&self) -> Space = isl_space_from_domain;
    fn is_params(&self) -> bool = isl_space_is_params;
    fn is_set(&self) -> bool = isl_space_is_set;
    fn is_map(&self) -> bool = isl_space_is_map;
    fn is_wrapping(&self) -> bool = isl_space_is_wrapping;
    fn has_equal_params(&self, other: &Space) -> bool = isl_space_has_equal_params;
    fn has_equal_tuples(&self, other: &Space) -> bool = isl_space_has_equal_tuples;
    fn tuple_is_equal(&self, dim1: Dim, space2: &Space, dim2: Dim) -> bool = isl_space_tuple_is_equal;
    fn has_dim_name(&self, dim: Dim, pos: usize) -> bool = isl_space_has_dim_name;
    fn add_param_id(&self, id: &Id) -> Space = isl_space_add_param_id;
    fn set_from_params(&self) -> Space = isl_space_set_from_params;
    fn map_from_set(&self) -> Space = isl_space_map_from_set;
    fn map_from_domain_and_range(&self, range: &Space) -> Space = isl_space_map_from_domain_and_range;
    fn reverse(&self) -> Space = isl_space_reverse;
    fn wrap(&self) -> Space = isl_space_wrap;
    fn unwrap(&self) -> Space = isl_space_unwrap;
    fn curry(&self) -> Space = isl_space_curry;
    fn uncurry(&self) -> Space = isl_space_uncurry;
    fn product(&self, right: &Space) -> Space = isl_space_product;
    fn factor_domain(&self) -> Space = isl_space_factor_domain;
    fn factor_range(&self) -> Space = isl_space_factor_range;
    fn domain_map(&self) -> Space = isl_space_domain_map;
    fn range_map(&self) -> Space = isl_space_range_map;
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
    fn dim(&self, dim: Dim) -> usize = isl_local_space_dim;
    fn div(&self, pos: usize) -> Aff = isl_local_space_get_div;
    fn domain(&self) -> LocalSpace = isl_local_space_domain;
    fn range(&self) -> LocalSpace = isl_local_space_range;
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
