//! Affine expressions, alone, in pieces and in tuples.

use super::handle::{constructors, handle, methods};
use super::{Ctx, Dim, Id, LocalSpace, Map, Point, Set, Space, UnionMap, UnionSet, Val};

handle! {
    /// An affine expression, which may contain integer divisions.
    Aff(isl_aff), print: isl_aff_to_str, parse: isl_aff_read_from_str
}

constructors!(Aff {
    fn zero_on_domain(ls: &LocalSpace) = isl_aff_zero_on_domain;
    fn val_on_domain(ls: &LocalSpace, value: i64) = isl_aff_val_on_domain;
    fn var_on_domain(ls: &LocalSpace, dim: Dim, pos: usize) = isl_aff_var_on_domain;
    fn param_on_domain_space_id(space: &Space, id: &Id) = isl_aff_param_on_domain_space_id;
});

methods!(Aff {
    fn space(&self) -> Space = isl_aff_get_space;
    fn domain_space(&self) -> Space = isl_aff_get_domain_space;
    fn local_space(&self) -> LocalSpace = isl_aff_get_local_space;
    fn dim(&self, dim: Dim) -> usize = isl_aff_dim;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> Aff = isl_aff_set_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_aff_get_dim_name;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> Aff = isl_aff_set_dim_name;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> Aff = isl_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_aff_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_aff_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> Aff = isl_aff_add_dims;
    fn insert_dims(&self, dim: Dim, first: usize, n: usize) -> Aff = isl_aff_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> Aff = isl_aff_move_dims;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> Aff = isl_aff_drop_dims;
    fn align_params(&self, model: &Space) -> Aff = isl_aff_align_params;
    fn plain_is_equal(&self, other: &Aff) -> bool = isl_aff_plain_is_equal;
    fn gist(&self, context: &Set) -> Aff = isl_aff_gist;
    fn gist_params(&self, context: &Set) -> Aff = isl_aff_gist_params;
    fn from_range(&self) -> Aff = isl_aff_from_range;
    fn add(&self, other: &Aff) -> Aff = isl_aff_add;
    fn sub(&self, other: &Aff) -> Aff = isl_aff_sub;
    fn mul(&self, other: &Aff) -> Aff = isl_aff_mul;
    fn neg(&self) -> Aff = isl_aff_neg;
    fn floor(&self) -> Aff = isl_aff_floor;
    fn ceil(&self) -> Aff = isl_aff_ceil;
    fn scale_val(&self, value: i64) -> Aff = isl_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> Aff = isl_aff_scale_down_val;
    fn mod_val(&self, modulus: i64) -> Aff = isl_aff_mod_val;
    fn add_constant_val(&self, value: i64) -> Aff = isl_aff_add_constant_val;
    fn add_constant_si(&self, value: i64) -> Aff = isl_aff_add_constant_si;
    fn set_constant_val(&self, value: i64) -> Aff = isl_aff_set_constant_val;
    fn set_constant_si(&self, value: i64) -> Aff = isl_aff_set_constant_si;
    fn set_coefficient_val(&self, dim: Dim, pos: usize, value: i64) -> Aff = isl_aff_set_coefficient_val;
    fn set_coefficient_si(&self, dim: Dim, pos: usize, value: i64) -> Aff = isl_aff_set_coefficient_si;
    fn add_coefficient_val(&self, dim: Dim, pos: usize, value: i64) -> Aff = isl_aff_add_coefficient_val;
    fn eq_set(&self, other: &Aff) -> Set = isl_aff_eq_set;
    fn ne_set(&self, other: &Aff) -> Set = isl_aff_ne_set;
    fn lt_set(&self, other: &Aff) -> Set = isl_aff_lt_set;
    fn le_set(&self, other: &Aff) -> Set = isl_aff_le_set;
    fn gt_set(&self, other: &Aff) -> Set = isl_aff_gt_set;
    fn ge_set(&self, other: &Aff) -> Set = isl_aff_ge_set;
    fn pullback_multi_aff(&self, ma: &MultiAff) -> Aff = isl_aff_pullback_multi_aff;
    fn coefficient_val(&self, dim: Dim, pos: usize) -> Val = isl_aff_get_coefficient_val;
    fn constant_val(&self) -> Val = isl_aff_get_constant_val;
    fn denominator_val(&self) -> Val = isl_aff_get_denominator_val;
    fn div(&self, pos: usize) -> Aff = isl_aff_get_div;
    fn domain_local_space(&self) -> LocalSpace = isl_aff_get_domain_local_space;
    fn is_cst(&self) -> bool = isl_aff_is_cst;
    fn plain_is_zero(&self) -> bool = isl_aff_plain_is_zero;
    fn involves_locals(&self) -> bool = isl_aff_involves_locals;
    fn project_domain_on_params(&self) -> Aff = isl_aff_project_domain_on_params;
    fn eval(&self, pnt: &Point) -> Val = isl_aff_eval;
});

handle! {
    /// A piecewise affine expression.
    PwAff(isl_pw_aff), print: isl_pw_aff_to_str, parse: isl_pw_aff_read_from_str
}

constructors!(PwAff {
    fn zero_on_domain(ls: &LocalSpace) = isl_pw_aff_zero_on_domain;
    fn val_on_domain(domain: &Set, value: i64) = isl_pw_aff_val_on_domain;
    fn var_on_domain(ls: &LocalSpace, dim: Dim, pos: usize) = isl_pw_aff_var_on_domain;
    fn empty(space: &Space) = isl_pw_aff_empty;
    fn alloc(set: &Set, aff: &Aff) = isl_pw_aff_alloc;
    fn from_aff(aff: &Aff) = isl_pw_aff_from_aff;
});

methods!(PwAff {
    fn space(&self) -> Space = isl_pw_aff_get_space;
    fn domain_space(&self) -> Space = isl_pw_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_pw_aff_dim;
    fn tuple_id(&self, dim: Dim) -> Id = isl_pw_aff_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_pw_aff_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> PwAff = isl_pw_aff_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> PwAff = isl_pw_aff_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_pw_aff_get_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_pw_aff_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> PwAff = isl_pw_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_pw_aff_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_pw_aff_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> PwAff = isl_pw_aff_add_dims;
    fn insert_dims(&self, dim: Dim, first: usize, n: usize) -> PwAff = isl_pw_aff_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> PwAff = isl_pw_aff_move_dims;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> PwAff = isl_pw_aff_drop_dims;
    fn align_params(&self, model: &Space) -> PwAff = isl_pw_aff_align_params;
    fn drop_unused_params(&self) -> PwAff = isl_pw_aff_drop_unused_params;
    fn is_equal(&self, other: &PwAff) -> bool = isl_pw_aff_is_equal;
    fn plain_is_equal(&self, other: &PwAff) -> bool = isl_pw_aff_plain_is_equal;
    fn params(&self) -> Set = isl_pw_aff_params;
    fn domain(&self) -> Set = isl_pw_aff_domain;
    fn coalesce(&self) -> PwAff = isl_pw_aff_coalesce;
    fn gist(&self, context: &Set) -> PwAff = isl_pw_aff_gist;
    fn gist_params(&self, context: &Set) -> PwAff = isl_pw_aff_gist_params;
    fn intersect_params(&self, set: &Set) -> PwAff = isl_pw_aff_intersect_params;
    fn intersect_domain(&self, set: &Set) -> PwAff = isl_pw_aff_intersect_domain;
    fn subtract_domain(&self, set: &Set) -> PwAff = isl_pw_aff_subtract_domain;
    fn from_range(&self) -> PwAff = isl_pw_aff_from_range;
    fn add(&self, other: &PwAff) -> PwAff = isl_pw_aff_add;
    fn sub(&self, other: &PwAff) -> PwAff = isl_pw_aff_sub;
    fn mul(&self, other: &PwAff) -> PwAff = isl_pw_aff_mul;
    fn neg(&self) -> PwAff = isl_pw_aff_neg;
    fn floor(&self) -> PwAff = isl_pw_aff_floor;
    fn ceil(&self) -> PwAff = isl_pw_aff_ceil;
    fn scale_val(&self, value: i64) -> PwAff = isl_pw_aff_scale_val;
    fn scale_down_val(&self, factor: i64) -> PwAff = isl_pw_aff_scale_down_val;
    fn mod_val(&self, modulus: i64) -> PwAff = isl_pw_aff_mod_val;
    fn add_constant_val(&self, value: i64) -> PwAff = isl_pw_aff_add_constant_val;
    fn tdiv_q(&self, other: &PwAff) -> PwAff = isl_pw_aff_tdiv_q;
    fn tdiv_r(&self, other: &PwAff) -> PwAff = isl_pw_aff_tdiv_r;
    fn min(&self, other: &PwAff) -> PwAff = isl_pw_aff_min;
    fn max(&self, other: &PwAff) -> PwAff = isl_pw_aff_max;
    fn cond(&self, pwaff_true: &PwAff, pwaff_false: &PwAff) -> PwAff = isl_pw_aff_cond;
    fn union_add(&self, other: &PwAff) -> PwAff = isl_pw_aff_union_add;
    fn union_min(&self, other: &PwAff) -> PwAff = isl_pw_aff_union_min;
    fn union_max(&self, other: &PwAff) -> PwAff = isl_pw_aff_union_max;
    fn eq_set(&self, other: &PwAff) -> Set = isl_pw_aff_eq_set;
    fn ne_set(&self, other: &PwAff) -> Set = isl_pw_aff_ne_set;
    fn lt_set(&self, other: &PwAff) -> Set = isl_pw_aff_lt_set;
    fn le_set(&self, other: &PwAff) -> Set = isl_pw_aff_le_set;
    fn gt_set(&self, other: &PwAff) -> Set = isl_pw_aff_gt_set;
    fn ge_set(&self, other: &PwAff) -> Set = isl_pw_aff_ge_set;
    fn nonneg_set(&self) -> Set = isl_pw_aff_nonneg_set;
    fn pos_set(&self) -> Set = isl_pw_aff_pos_set;
    fn zero_set(&self) -> Set = isl_pw_aff_zero_set;
    fn non_zero_set(&self) -> Set = isl_pw_aff_non_zero_set;
    fn eq_map(&self, other: &PwAff) -> Map = isl_pw_aff_eq_map;
    fn lt_map(&self, other: &PwAff) -> Map = isl_pw_aff_lt_map;
    fn le_map(&self, other: &PwAff) -> Map = isl_pw_aff_le_map;
    fn gt_map(&self, other: &PwAff) -> Map = isl_pw_aff_gt_map;
    fn ge_map(&self, other: &PwAff) -> Map = isl_pw_aff_ge_map;
    fn pullback_multi_aff(&self, ma: &MultiAff) -> PwAff = isl_pw_aff_pullback_multi_aff;
    fn pullback_pw_multi_aff(&self, pma: &PwMultiAff) -> PwAff = isl_pw_aff_pullback_pw_multi_aff;
    fn pullback_multi_pw_aff(&self, mpa: &MultiPwAff) -> PwAff = isl_pw_aff_pullback_multi_pw_aff;
    fn div(&self, other: &PwAff) -> PwAff = isl_pw_aff_div;
    fn is_cst(&self) -> bool = isl_pw_aff_is_cst;
    fn is_empty(&self) -> bool = isl_pw_aff_is_empty;
    fn involves_nan(&self) -> bool = isl_pw_aff_involves_nan;
    fn n_piece(&self) -> usize = isl_pw_aff_n_piece;
    fn isa_aff(&self) -> bool = isl_pw_aff_isa_aff;
    fn as_aff(&self) -> Aff = isl_pw_aff_as_aff;
    fn project_domain_on_params(&self) -> PwAff = isl_pw_aff_project_domain_on_params;
    fn insert_domain(&self, domain: &Space) -> PwAff = isl_pw_aff_insert_domain;
    fn min_val(&self) -> Val = isl_pw_aff_min_val;
    fn max_val(&self) -> Val = isl_pw_aff_max_val;
    fn eval(&self, pnt: &Point) -> Val = isl_pw_aff_eval;
});

handle! {
    /// A tuple of affine expressions.
    MultiAff(isl_multi_aff), print: isl_multi_aff_to_str, parse: isl_multi_aff_read_from_str
}

constructors!(MultiAff {
    fn zero(space: &Space) = isl_multi_aff_zero;
    fn identity(space: &Space) = isl_multi_aff_identity;
    fn domain_map(space: &Space) = isl_multi_aff_domain_map;
    fn range_map(space: &Space) = isl_multi_aff_range_map;
    fn project_out_map(space: &Space, dim: Dim, first: usize, n: usize) = isl_multi_aff_project_out_map;
    fn from_aff(aff: &Aff) = isl_multi_aff_from_aff;
    fn from_aff_list(space: &Space, list: &[Aff]) = isl_multi_aff_from_aff_list;
});

methods!(MultiAff {
    fn space(&self) -> Space = isl_multi_aff_get_space;
    fn domain_space(&self) -> Space = isl_multi_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_multi_aff_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_multi_aff_get_tuple_name;
    fn set_tuple_name(&self, dim: Dim, name: &str) -> MultiAff = isl_multi_aff_set_tuple_name;
    fn tuple_id(&self, dim: Dim) -> Id = isl_multi_aff_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_multi_aff_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> MultiAff = isl_multi_aff_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> MultiAff = isl_multi_aff_reset_tuple_id;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> MultiAff = isl_multi_aff_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_multi_aff_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> MultiAff = isl_multi_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_multi_aff_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_multi_aff_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> MultiAff = isl_multi_aff_add_dims;
    fn insert_dims(&self, dim: Dim, first: usize, n: usize) -> MultiAff = isl_multi_aff_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> MultiAff = isl_multi_aff_move_dims;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> MultiAff = isl_multi_aff_drop_dims;
    fn align_params(&self, model: &Space) -> MultiAff = isl_multi_aff_align_params;
    fn plain_is_equal(&self, other: &MultiAff) -> bool = isl_multi_aff_plain_is_equal;
    fn gist(&self, context: &Set) -> MultiAff = isl_multi_aff_gist;
    fn gist_params(&self, context: &Set) -> MultiAff = isl_multi_aff_gist_params;
    fn flat_range_product(&self, other: &MultiAff) -> MultiAff = isl_multi_aff_flat_range_product;
    fn range_product(&self, other: &MultiAff) -> MultiAff = isl_multi_aff_range_product;
    fn range_factor_domain(&self) -> MultiAff = isl_multi_aff_range_factor_domain;
    fn range_factor_range(&self) -> MultiAff = isl_multi_aff_range_factor_range;
    fn flatten_range(&self) -> MultiAff = isl_multi_aff_flatten_range;
    fn from_range(&self) -> MultiAff = isl_multi_aff_from_range;
    fn add(&self, other: &MultiAff) -> MultiAff = isl_multi_aff_add;
    fn sub(&self, other: &MultiAff) -> MultiAff = isl_multi_aff_sub;
    fn neg(&self) -> MultiAff = isl_multi_aff_neg;
    fn floor(&self) -> MultiAff = isl_multi_aff_floor;
    fn scale_val(&self, value: i64) -> MultiAff = isl_multi_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> MultiAff = isl_multi_aff_scale_down_val;
    fn add_constant_val(&self, value: i64) -> MultiAff = isl_multi_aff_add_constant_val;
    fn pullback_multi_aff(&self, other: &MultiAff) -> MultiAff = isl_multi_aff_pullback_multi_aff;
    fn involves_nan(&self) -> bool = isl_multi_aff_involves_nan;
    fn involves_locals(&self) -> bool = isl_multi_aff_involves_locals;
    fn project_domain_on_params(&self) -> MultiAff = isl_multi_aff_project_domain_on_params;
    fn insert_domain(&self, domain: &Space) -> MultiAff = isl_multi_aff_insert_domain;
    fn size(&self) -> usize = isl_multi_aff_size;
    fn at(&self, pos: usize) -> Aff = isl_multi_aff_get_at;
    fn set_at(&self, pos: usize, el: &Aff) -> MultiAff = isl_multi_aff_set_at;
    fn aff(&self, pos: usize) -> Aff = isl_multi_aff_get_aff;
    fn set_aff(&self, pos: usize, el: &Aff) -> MultiAff = isl_multi_aff_set_aff;
    fn list(&self) -> Vec<Aff> = isl_multi_aff_get_list;
});

handle! {
    /// A piecewise tuple of affine expressions.
    PwMultiAff(isl_pw_multi_aff),
    print: isl_pw_multi_aff_to_str,
    parse: isl_pw_multi_aff_read_from_str
}

constructors!(PwMultiAff {
    fn from_domain(set: &Set) = isl_pw_multi_aff_from_domain;
    fn zero(space: &Space) = isl_pw_multi_aff_zero;
    fn empty(space: &Space) = isl_pw_multi_aff_empty;
    fn alloc(set: &Set, maff: &MultiAff) = isl_pw_multi_aff_alloc;
    fn identity(space: &Space) = isl_pw_multi_aff_identity;
    fn domain_map(space: &Space) = isl_pw_multi_aff_domain_map;
    fn range_map(space: &Space) = isl_pw_multi_aff_range_map;
    fn project_out_map(space: &Space, dim: Dim, first: usize, n: usize) = isl_pw_multi_aff_project_out_map;
    fn from_pw_aff(pa: &PwAff) = isl_pw_multi_aff_from_pw_aff;
    fn from_multi_aff(ma: &MultiAff) = isl_pw_multi_aff_from_multi_aff;
    fn from_multi_pw_aff(mpa: &MultiPwAff) = isl_pw_multi_aff_from_multi_pw_aff;
    fn from_map(map: &Map) = isl_pw_multi_aff_from_map;
    fn from_set(set: &Set) = isl_pw_multi_aff_from_set;
});

methods!(PwMultiAff {
    fn space(&self) -> Space = isl_pw_multi_aff_get_space;
    fn domain_space(&self) -> Space = isl_pw_multi_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_pw_multi_aff_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_pw_multi_aff_get_tuple_name;
    fn has_tuple_name(&self, dim: Dim) -> bool = isl_pw_multi_aff_has_tuple_name;
    fn tuple_id(&self, dim: Dim) -> Id = isl_pw_multi_aff_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_pw_multi_aff_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> PwMultiAff = isl_pw_multi_aff_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> PwMultiAff = isl_pw_multi_aff_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_pw_multi_aff_get_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_pw_multi_aff_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> PwMultiAff = isl_pw_multi_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_pw_multi_aff_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_pw_multi_aff_involves_dims;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> PwMultiAff = isl_pw_multi_aff_drop_dims;
    fn align_params(&self, model: &Space) -> PwMultiAff = isl_pw_multi_aff_align_params;
    fn drop_unused_params(&self) -> PwMultiAff = isl_pw_multi_aff_drop_unused_params;
    fn is_equal(&self, other: &PwMultiAff) -> bool = isl_pw_multi_aff_is_equal;
    fn plain_is_equal(&self, other: &PwMultiAff) -> bool = isl_pw_multi_aff_plain_is_equal;
    fn domain(&self) -> Set = isl_pw_multi_aff_domain;
    fn coalesce(&self) -> PwMultiAff = isl_pw_multi_aff_coalesce;
    fn gist(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_gist;
    fn gist_params(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_gist_params;
    fn intersect_params(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_intersect_params;
    fn intersect_domain(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_intersect_domain;
    fn subtract_domain(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_subtract_domain;
    fn flat_range_product(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_flat_range_product;
    fn range_product(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_range_product;
    fn range_factor_domain(&self) -> PwMultiAff = isl_pw_multi_aff_range_factor_domain;
    fn range_factor_range(&self) -> PwMultiAff = isl_pw_multi_aff_range_factor_range;
    fn add(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_add;
    fn sub(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_sub;
    fn neg(&self) -> PwMultiAff = isl_pw_multi_aff_neg;
    fn scale_val(&self, value: i64) -> PwMultiAff = isl_pw_multi_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> PwMultiAff = isl_pw_multi_aff_scale_down_val;
    fn add_constant_val(&self, value: i64) -> PwMultiAff = isl_pw_multi_aff_add_constant_val;
    fn union_add(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_union_add;
    fn pullback_multi_aff(&self, ma: &MultiAff) -> PwMultiAff = isl_pw_multi_aff_pullback_multi_aff;
    fn pullback_pw_multi_aff(&self, other: &PwMultiAff) -> PwMultiAff = isl_pw_multi_aff_pullback_pw_multi_aff;
    fn involves_nan(&self) -> bool = isl_pw_multi_aff_involves_nan;
    fn involves_locals(&self) -> bool = isl_pw_multi_aff_involves_locals;
    fn n_piece(&self) -> usize = isl_pw_multi_aff_n_piece;
    fn isa_multi_aff(&self) -> bool = isl_pw_multi_aff_isa_multi_aff;
    fn as_multi_aff(&self) -> MultiAff = isl_pw_multi_aff_as_multi_aff;
    fn project_domain_on_params(&self) -> PwMultiAff = isl_pw_multi_aff_project_domain_on_params;
    fn insert_domain(&self, domain: &Space) -> PwMultiAff = isl_pw_multi_aff_insert_domain;
    fn at(&self, pos: usize) -> PwAff = isl_pw_multi_aff_get_at;
    fn pw_aff(&self, pos: usize) -> PwAff = isl_pw_multi_aff_get_pw_aff;
    fn set_pw_aff(&self, pos: usize, pa: &PwAff) -> PwMultiAff = isl_pw_multi_aff_set_pw_aff;
});

handle! {
    /// A tuple of piecewise affine expressions.
    MultiPwAff(isl_multi_pw_aff),
    print: isl_multi_pw_aff_to_str,
    parse: isl_multi_pw_aff_read_from_str
}

constructors!(MultiPwAff {
    fn zero(space: &Space) = isl_multi_pw_aff_zero;
    fn identity(space: &Space) = isl_multi_pw_aff_identity;
    fn from_aff(aff: &Aff) = isl_multi_pw_aff_from_aff;
    fn from_pw_aff(pa: &PwAff) = isl_multi_pw_aff_from_pw_aff;
    fn from_multi_aff(ma: &MultiAff) = isl_multi_pw_aff_from_multi_aff;
    fn from_pw_multi_aff(pma: &PwMultiAff) = isl_multi_pw_aff_from_pw_multi_aff;
    fn from_pw_aff_list(space: &Space, list: &[PwAff]) = isl_multi_pw_aff_from_pw_aff_list;
});

methods!(MultiPwAff {
    fn space(&self) -> Space = isl_multi_pw_aff_get_space;
    fn domain_space(&self) -> Space = isl_multi_pw_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_multi_pw_aff_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_multi_pw_aff_get_tuple_name;
    fn set_tuple_name(&self, dim: Dim, name: &str) -> MultiPwAff = isl_multi_pw_aff_set_tuple_name;
    fn tuple_id(&self, dim: Dim) -> Id = isl_multi_pw_aff_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_multi_pw_aff_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> MultiPwAff = isl_multi_pw_aff_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> MultiPwAff = isl_multi_pw_aff_reset_tuple_id;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> MultiPwAff = isl_multi_pw_aff_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_multi_pw_aff_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> MultiPwAff = isl_multi_pw_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_multi_pw_aff_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_multi_pw_aff_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> MultiPwAff = isl_multi_pw_aff_add_dims;
    fn insert_dims(&self, dim: Dim, first: usize, n: usize) -> MultiPwAff = isl_multi_pw_aff_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> MultiPwAff = isl_multi_pw_aff_move_dims;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> MultiPwAff = isl_multi_pw_aff_drop_dims;
    fn align_params(&self, model: &Space) -> MultiPwAff = isl_multi_pw_aff_align_params;
    fn is_equal(&self, other: &MultiPwAff) -> bool = isl_multi_pw_aff_is_equal;
    fn plain_is_equal(&self, other: &MultiPwAff) -> bool = isl_multi_pw_aff_plain_is_equal;
    fn domain(&self) -> Set = isl_multi_pw_aff_domain;
    fn coalesce(&self) -> MultiPwAff = isl_multi_pw_aff_coalesce;
    fn gist(&self, set: &Set) -> MultiPwAff = isl_multi_pw_aff_gist;
    fn gist_params(&self, set: &Set) -> MultiPwAff = isl_multi_pw_aff_gist_params;
    fn intersect_params(&self, set: &Set) -> MultiPwAff = isl_multi_pw_aff_intersect_params;
    fn intersect_domain(&self, domain: &Set) -> MultiPwAff = isl_multi_pw_aff_intersect_domain;
    fn flat_range_product(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_flat_range_product;
    fn range_product(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_range_product;
    fn range_factor_domain(&self) -> MultiPwAff = isl_multi_pw_aff_range_factor_domain;
    fn range_factor_range(&self) -> MultiPwAff = isl_multi_pw_aff_range_factor_range;
    fn flatten_range(&self) -> MultiPwAff = isl_multi_pw_aff_flatten_range;
    fn from_range(&self) -> MultiPwAff = isl_multi_pw_aff_from_range;
    fn add(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_add;
    fn sub(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_sub;
    fn neg(&self) -> MultiPwAff = isl_multi_pw_aff_neg;
    fn scale_val(&self, value: i64) -> MultiPwAff = isl_multi_pw_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> MultiPwAff = isl_multi_pw_aff_scale_down_val;
    fn add_constant_val(&self, value: i64) -> MultiPwAff = isl_multi_pw_aff_add_constant_val;
    fn min(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_min;
    fn max(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_max;
    fn union_add(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_union_add;
    fn eq_map(&self, other: &MultiPwAff) -> Map = isl_multi_pw_aff_eq_map;
    fn pullback_multi_aff(&self, ma: &MultiAff) -> MultiPwAff = isl_multi_pw_aff_pullback_multi_aff;
    fn pullback_pw_multi_aff(&self, pma: &PwMultiAff) -> MultiPwAff = isl_multi_pw_aff_pullback_pw_multi_aff;
    fn pullback_multi_pw_aff(&self, other: &MultiPwAff) -> MultiPwAff = isl_multi_pw_aff_pullback_multi_pw_aff;
    fn is_cst(&self) -> bool = isl_multi_pw_aff_is_cst;
    fn involves_nan(&self) -> bool = isl_multi_pw_aff_involves_nan;
    fn isa_multi_aff(&self) -> bool = isl_multi_pw_aff_isa_multi_aff;
    fn as_multi_aff(&self) -> MultiAff = isl_multi_pw_aff_as_multi_aff;
    fn project_domain_on_params(&self) -> MultiPwAff = isl_multi_pw_aff_project_domain_on_params;
    fn insert_domain(&self, domain: &Space) -> MultiPwAff = isl_multi_pw_aff_insert_domain;
    fn size(&self) -> usize = isl_multi_pw_aff_size;
    fn at(&self, pos: usize) -> PwAff = isl_multi_pw_aff_get_at;
    fn set_at(&self, pos: usize, el: &PwAff) -> MultiPwAff = isl_multi_pw_aff_set_at;
    fn pw_aff(&self, pos: usize) -> PwAff = isl_multi_pw_aff_get_pw_aff;
    fn set_pw_aff(&self, pos: usize, el: &PwAff) -> MultiPwAff = isl_multi_pw_aff_set_pw_aff;
    fn list(&self) -> Vec<PwAff> = isl_multi_pw_aff_get_list;
});

handle! {
    /// Piecewise affine expressions on any number of spaces.
    UnionPwAff(isl_union_pw_aff),
    print: isl_union_pw_aff_to_str,
    parse: isl_union_pw_aff_read_from_str
}

constructors!(UnionPwAff {
    fn val_on_domain(domain: &UnionSet, value: i64) = isl_union_pw_aff_val_on_domain;
    fn empty(space: &Space) = isl_union_pw_aff_empty;
    fn empty_ctx(ctx: &Ctx) = isl_union_pw_aff_empty_ctx;
    fn aff_on_domain(domain: &UnionSet, aff: &Aff) = isl_union_pw_aff_aff_on_domain;
    fn from_aff(aff: &Aff) = isl_union_pw_aff_from_aff;
    fn from_pw_aff(pa: &PwAff) = isl_union_pw_aff_from_pw_aff;
});

methods!(UnionPwAff {
    fn space(&self) -> Space = isl_union_pw_aff_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_union_pw_aff_dim;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> UnionPwAff = isl_union_pw_aff_set_dim_name;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_union_pw_aff_find_dim_by_name;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> UnionPwAff = isl_union_pw_aff_drop_dims;
    fn align_params(&self, model: &Space) -> UnionPwAff = isl_union_pw_aff_align_params;
    fn drop_unused_params(&self) -> UnionPwAff = isl_union_pw_aff_drop_unused_params;
    fn plain_is_equal(&self, other: &UnionPwAff) -> bool = isl_union_pw_aff_plain_is_equal;
    fn domain(&self) -> UnionSet = isl_union_pw_aff_domain;
    fn coalesce(&self) -> UnionPwAff = isl_union_pw_aff_coalesce;
    fn gist(&self, context: &UnionSet) -> UnionPwAff = isl_union_pw_aff_gist;
    fn gist_params(&self, context: &Set) -> UnionPwAff = isl_union_pw_aff_gist_params;
    fn intersect_params(&self, set: &Set) -> UnionPwAff = isl_union_pw_aff_intersect_params;
    fn intersect_domain(&self, uset: &UnionSet) -> UnionPwAff = isl_union_pw_aff_intersect_domain;
    fn subtract_domain(&self, uset: &UnionSet) -> UnionPwAff = isl_union_pw_aff_subtract_domain;
    fn add(&self, other: &UnionPwAff) -> UnionPwAff = isl_union_pw_aff_add;
    fn sub(&self, other: &UnionPwAff) -> UnionPwAff = isl_union_pw_aff_sub;
    fn neg(&self) -> UnionPwAff = isl_union_pw_aff_neg;
    fn floor(&self) -> UnionPwAff = isl_union_pw_aff_floor;
    fn scale_val(&self, value: i64) -> UnionPwAff = isl_union_pw_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> UnionPwAff = isl_union_pw_aff_scale_down_val;
    fn mod_val(&self, factor: i64) -> UnionPwAff = isl_union_pw_aff_mod_val;
    fn union_add(&self, other: &UnionPwAff) -> UnionPwAff = isl_union_pw_aff_union_add;
    fn zero_union_set(&self) -> UnionSet = isl_union_pw_aff_zero_union_set;
    fn pullback_union_pw_multi_aff(&self, upma: &UnionPwMultiAff) -> UnionPwAff = isl_union_pw_aff_pullback_union_pw_multi_aff;
    fn involves_nan(&self) -> bool = isl_union_pw_aff_involves_nan;
    fn min_val(&self) -> Val = isl_union_pw_aff_min_val;
    fn max_val(&self) -> Val = isl_union_pw_aff_max_val;
    fn pw_affs(&self) -> Vec<PwAff> = isl_union_pw_aff_get_pw_aff_list;
    fn extract_pw_aff(&self, space: &Space) -> PwAff = isl_union_pw_aff_extract_pw_aff;
});

handle! {
    /// A tuple of [`UnionPwAff`], such as the schedule of a band.
    MultiUnionPwAff(isl_multi_union_pw_aff),
    print: isl_multi_union_pw_aff_to_str,
    parse: isl_multi_union_pw_aff_read_from_str
}

constructors!(MultiUnionPwAff {
    fn zero(space: &Space) = isl_multi_union_pw_aff_zero;
    fn from_multi_aff(ma: &MultiAff) = isl_multi_union_pw_aff_from_multi_aff;
    fn from_multi_pw_aff(mpa: &MultiPwAff) = isl_multi_union_pw_aff_from_multi_pw_aff;
    fn from_union_pw_aff(upa: &UnionPwAff) = isl_multi_union_pw_aff_from_union_pw_aff;
    fn from_union_pw_multi_aff(upma: &UnionPwMultiAff) = isl_multi_union_pw_aff_from_union_pw_multi_aff;
    fn from_union_map(umap: &UnionMap) = isl_multi_union_pw_aff_from_union_map;
    fn from_union_pw_aff_list(space: &Space, list: &[UnionPwAff]) = isl_multi_union_pw_aff_from_union_pw_aff_list;
});

methods!(MultiUnionPwAff {
    fn space(&self) -> Space = isl_multi_union_pw_aff_get_space;
    fn domain_space(&self) -> Space = isl_multi_union_pw_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_multi_union_pw_aff_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_multi_union_pw_aff_get_tuple_name;
    fn set_tuple_name(&self, dim: Dim, name: &str) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_tuple_name;
    fn tuple_id(&self, dim: Dim) -> Id = isl_multi_union_pw_aff_get_tuple_id;
    fn has_tuple_id(&self, dim: Dim) -> bool = isl_multi_union_pw_aff_has_tuple_id;
    fn set_tuple_id(&self, dim: Dim, id: &Id) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_tuple_id;
    fn reset_tuple_id(&self, dim: Dim) -> MultiUnionPwAff = isl_multi_union_pw_aff_reset_tuple_id;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_multi_union_pw_aff_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_multi_union_pw_aff_find_dim_by_name;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> MultiUnionPwAff = isl_multi_union_pw_aff_drop_dims;
    fn align_params(&self, model: &Space) -> MultiUnionPwAff = isl_multi_union_pw_aff_align_params;
    fn plain_is_equal(&self, other: &MultiUnionPwAff) -> bool = isl_multi_union_pw_aff_plain_is_equal;
    fn domain(&self) -> UnionSet = isl_multi_union_pw_aff_domain;
    fn coalesce(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_coalesce;
    fn gist(&self, context: &UnionSet) -> MultiUnionPwAff = isl_multi_union_pw_aff_gist;
    fn gist_params(&self, context: &Set) -> MultiUnionPwAff = isl_multi_union_pw_aff_gist_params;
    fn intersect_params(&self, params: &Set) -> MultiUnionPwAff = isl_multi_union_pw_aff_intersect_params;
    fn intersect_domain(&self, uset: &UnionSet) -> MultiUnionPwAff = isl_multi_union_pw_aff_intersect_domain;
    fn flat_range_product(&self, other: &MultiUnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_flat_range_product;
    fn range_product(&self, other: &MultiUnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_range_product;
    fn range_factor_domain(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_range_factor_domain;
    fn range_factor_range(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_range_factor_range;
    fn flatten_range(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_flatten_range;
    fn from_range(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_from_range;
    fn add(&self, other: &MultiUnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_add;
    fn sub(&self, other: &MultiUnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_sub;
    fn neg(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_neg;
    fn floor(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_floor;
    fn scale_val(&self, value: i64) -> MultiUnionPwAff = isl_multi_union_pw_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> MultiUnionPwAff = isl_multi_union_pw_aff_scale_down_val;
    fn union_add(&self, other: &MultiUnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_union_add;
    fn zero_union_set(&self) -> UnionSet = isl_multi_union_pw_aff_zero_union_set;
    fn pullback_union_pw_multi_aff(&self, upma: &UnionPwMultiAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_pullback_union_pw_multi_aff;
    fn involves_nan(&self) -> bool = isl_multi_union_pw_aff_involves_nan;
    fn size(&self) -> usize = isl_multi_union_pw_aff_size;
    fn at(&self, pos: usize) -> UnionPwAff = isl_multi_union_pw_aff_get_at;
    fn set_at(&self, pos: usize, el: &UnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_at;
    fn union_pw_aff(&self, pos: usize) -> UnionPwAff = isl_multi_union_pw_aff_get_union_pw_aff;
    fn set_union_pw_aff(&self, pos: usize, el: &UnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_union_pw_aff;
    fn list(&self) -> Vec<UnionPwAff> = isl_multi_union_pw_aff_get_list;
    fn extract_multi_pw_aff(&self, space: &Space) -> MultiPwAff = isl_multi_union_pw_aff_extract_multi_pw_aff;
    fn apply_multi_aff(&self, ma: &MultiAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_apply_multi_aff;
    fn apply_aff(&self, aff: &Aff) -> UnionPwAff = isl_multi_union_pw_aff_apply_aff;
});

handle! {
    /// Piecewise tuples of affine expressions on any number of spaces.
    UnionPwMultiAff(isl_union_pw_multi_aff),
    print: isl_union_pw_multi_aff_to_str,
    parse: isl_union_pw_multi_aff_read_from_str
}

constructors!(UnionPwMultiAff {
    fn from_domain(uset: &UnionSet) = isl_union_pw_multi_aff_from_domain;
    fn empty(space: &Space) = isl_union_pw_multi_aff_empty;
    fn empty_ctx(ctx: &Ctx) = isl_union_pw_multi_aff_empty_ctx;
    fn from_aff(aff: &Aff) = isl_union_pw_multi_aff_from_aff;
    fn from_multi_aff(ma: &MultiAff) = isl_union_pw_multi_aff_from_multi_aff;
    fn from_pw_multi_aff(pma: &PwMultiAff) = isl_union_pw_multi_aff_from_pw_multi_aff;
    fn from_union_pw_aff(upa: &UnionPwAff) = isl_union_pw_multi_aff_from_union_pw_aff;
    fn from_multi_union_pw_aff(mupa: &MultiUnionPwAff) = isl_union_pw_multi_aff_from_multi_union_pw_aff;
    fn from_union_map(umap: &UnionMap) = isl_union_pw_multi_aff_from_union_map;
});

methods!(UnionPwMultiAff {
    fn space(&self) -> Space = isl_union_pw_multi_aff_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_union_pw_multi_aff_dim;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> UnionPwMultiAff = isl_union_pw_multi_aff_set_dim_name;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_union_pw_multi_aff_find_dim_by_name;
    fn drop_dims(&self, dim: Dim, first: usize, n: usize) -> UnionPwMultiAff = isl_union_pw_multi_aff_drop_dims;
    fn align_params(&self, model: &Space) -> UnionPwMultiAff = isl_union_pw_multi_aff_align_params;
    fn drop_unused_params(&self) -> UnionPwMultiAff = isl_union_pw_multi_aff_drop_unused_params;
    fn plain_is_equal(&self, other: &UnionPwMultiAff) -> bool = isl_union_pw_multi_aff_plain_is_equal;
    fn domain(&self) -> UnionSet = isl_union_pw_multi_aff_domain;
    fn coalesce(&self) -> UnionPwMultiAff = isl_union_pw_multi_aff_coalesce;
    fn gist(&self, context: &UnionSet) -> UnionPwMultiAff = isl_union_pw_multi_aff_gist;
    fn gist_params(&self, context: &Set) -> UnionPwMultiAff = isl_union_pw_multi_aff_gist_params;
    fn intersect_params(&self, set: &Set) -> UnionPwMultiAff = isl_union_pw_multi_aff_intersect_params;
    fn intersect_domain(&self, uset: &UnionSet) -> UnionPwMultiAff = isl_union_pw_multi_aff_intersect_domain;
    fn subtract_domain(&self, uset: &UnionSet) -> UnionPwMultiAff = isl_union_pw_multi_aff_subtract_domain;
    fn flat_range_product(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_flat_range_product;
    fn range_product(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_range_product;
    fn range_factor_domain(&self) -> UnionPwMultiAff = isl_union_pw_multi_aff_range_factor_domain;
    fn range_factor_range(&self) -> UnionPwMultiAff = isl_union_pw_multi_aff_range_factor_range;
    fn add(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_add;
    fn sub(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_sub;
    fn neg(&self) -> UnionPwMultiAff = isl_union_pw_multi_aff_neg;
    fn scale_val(&self, value: i64) -> UnionPwMultiAff = isl_union_pw_multi_aff_scale_val;
    fn scale_down_val(&self, value: i64) -> UnionPwMultiAff = isl_union_pw_multi_aff_scale_down_val;
    fn union_add(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_union_add;
    fn pullback_union_pw_multi_aff(&self, other: &UnionPwMultiAff) -> UnionPwMultiAff = isl_union_pw_multi_aff_pullback_union_pw_multi_aff;
    fn involves_nan(&self) -> bool = isl_union_pw_multi_aff_involves_nan;
    fn involves_locals(&self) -> bool = isl_union_pw_multi_aff_involves_locals;
    fn union_pw_aff(&self, pos: usize) -> UnionPwAff = isl_union_pw_multi_aff_get_union_pw_aff;
    fn pw_multi_affs(&self) -> Vec<PwMultiAff> = isl_union_pw_multi_aff_get_pw_multi_aff_list;
    fn extract_pw_multi_aff(&self, space: &Space) -> PwMultiAff = isl_union_pw_multi_aff_extract_pw_multi_aff;
});
