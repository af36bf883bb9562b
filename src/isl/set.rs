//! Sets of integer tuples, their points and their constraints.

use super::handle::{constructors, handle, methods};
use super::{
    Aff, BasicMap, Ctx, Dim, Id, LocalSpace, Map, MultiAff, MultiPwAff, PwAff, PwMultiAff, Space,
    UnionMap, UnionPwMultiAff, Val,
};

handle! {
    /// A conjunction of affine constraints on one tuple.
    BasicSet(isl_basic_set), print: isl_basic_set_to_str, parse: isl_basic_set_read_from_str
}

constructors!(BasicSet {
    fn empty(space: &Space) = isl_basic_set_empty;
    fn universe(space: &Space) = isl_basic_set_universe;
    fn from_multi_aff(ma: &MultiAff) = isl_basic_set_from_multi_aff;
    fn from_point(pnt: &Point) = isl_basic_set_from_point;
    fn from_constraint(constraint: &Constraint) = isl_basic_set_from_constraint;
});

methods!(BasicSet {
    fn space(&self) -> Space = isl_basic_set_get_space;
    fn local_space(&self) -> LocalSpace = isl_basic_set_get_local_space;
    fn dim(&self, dim: Dim) -> usize = isl_basic_set_dim;
    fn tuple_name(&self) -> String = isl_basic_set_get_tuple_name;
    fn set_tuple_name(&self, name: &str) -> BasicSet = isl_basic_set_set_tuple_name;
    fn set_tuple_id(&self, id: &Id) -> BasicSet = isl_basic_set_set_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_basic_set_get_dim_name;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> BasicSet = isl_basic_set_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_basic_set_get_dim_id;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_basic_set_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> BasicSet = isl_basic_set_add_dims;
    fn insert_dims(&self, dim: Dim, pos: usize, n: usize) -> BasicSet = isl_basic_set_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> BasicSet = isl_basic_set_move_dims;
    fn align_params(&self, model: &Space) -> BasicSet = isl_basic_set_align_params;
    fn drop_unused_params(&self) -> BasicSet = isl_basic_set_drop_unused_params;
    fn is_equal(&self, other: &BasicSet) -> bool = isl_basic_set_is_equal;
    fn plain_is_equal(&self, other: &BasicSet) -> bool = isl_basic_set_plain_is_equal;
    fn params(&self) -> BasicSet = isl_basic_set_params;
    fn gist(&self, context: &BasicSet) -> BasicSet = isl_basic_set_gist;
    fn intersect_params(&self, other: &BasicSet) -> BasicSet = isl_basic_set_intersect_params;
    fn is_empty(&self) -> bool = isl_basic_set_is_empty;
    fn plain_is_empty(&self) -> bool = isl_basic_set_plain_is_empty;
    fn plain_is_universe(&self) -> bool = isl_basic_set_plain_is_universe;
    fn is_universe(&self) -> bool = isl_basic_set_is_universe;
    fn is_subset(&self, other: &BasicSet) -> bool = isl_basic_set_is_subset;
    fn is_disjoint(&self, other: &BasicSet) -> bool = isl_basic_set_is_disjoint;
    fn is_wrapping(&self) -> bool = isl_basic_set_is_wrapping;
    fn union(&self, other: &BasicSet) -> Set = isl_basic_set_union;
    fn intersect(&self, other: &BasicSet) -> BasicSet = isl_basic_set_intersect;
    fn apply(&self, bmap: &BasicMap) -> BasicSet = isl_basic_set_apply;
    fn detect_equalities(&self) -> BasicSet = isl_basic_set_detect_equalities;
    fn remove_redundancies(&self) -> BasicSet = isl_basic_set_remove_redundancies;
    fn remove_divs(&self) -> BasicSet = isl_basic_set_remove_divs;
    fn remove_unknown_divs(&self) -> BasicSet = isl_basic_set_remove_unknown_divs;
    fn compute_divs(&self) -> Set = isl_basic_set_compute_divs;
    fn remove_dims(&self, dim: Dim, first: usize, n: usize) -> BasicSet = isl_basic_set_remove_dims;
    fn eliminate(&self, dim: Dim, first: usize, n: usize) -> BasicSet = isl_basic_set_eliminate;
    fn project_out(&self, dim: Dim, first: usize, n: usize) -> BasicSet = isl_basic_set_project_out;
    fn drop_constraints_involving_dims(&self, dim: Dim, first: usize, n: usize) -> BasicSet = isl_basic_set_drop_constraints_involving_dims;
    fn drop_constraints_not_involving_dims(&self, dim: Dim, first: usize, n: usize) -> BasicSet = isl_basic_set_drop_constraints_not_involving_dims;
    fn n_constraint(&self) -> usize = isl_basic_set_n_constraint;
    fn affine_hull(&self) -> BasicSet = isl_basic_set_affine_hull;
    fn lexmin(&self) -> Set = isl_basic_set_lexmin;
    fn lexmax(&self) -> Set = isl_basic_set_lexmax;
    fn dim_max_val(&self, pos: usize) -> Val = isl_basic_set_dim_max_val;
    fn max_val(&self, obj: &Aff) -> Val = isl_basic_set_max_val;
    fn is_bounded(&self) -> bool = isl_basic_set_is_bounded;
    fn fix_val(&self, dim: Dim, pos: usize, value: i64) -> BasicSet = isl_basic_set_fix_val;
    fn fix_si(&self, dim: Dim, pos: usize, value: i64) -> BasicSet = isl_basic_set_fix_si;
    fn lower_bound_val(&self, dim: Dim, pos: usize, value: i64) -> BasicSet = isl_basic_set_lower_bound_val;
    fn upper_bound_val(&self, dim: Dim, pos: usize, value: i64) -> BasicSet = isl_basic_set_upper_bound_val;
    fn from_params(&self) -> BasicSet = isl_basic_set_from_params;
    fn add_constraint(&self, constraint: &Constraint) -> BasicSet = isl_basic_set_add_constraint;
    fn unwrap(&self) -> BasicMap = isl_basic_set_unwrap;
    fn flatten(&self) -> BasicSet = isl_basic_set_flatten;
    fn flat_product(&self, other: &BasicSet) -> BasicSet = isl_basic_set_flat_product;
    fn sample_point(&self) -> Point = isl_basic_set_sample_point;
    fn neg(&self) -> BasicSet = isl_basic_set_neg;
    fn preimage_multi_aff(&self, ma: &MultiAff) -> BasicSet = isl_basic_set_preimage_multi_aff;
    fn constraints(&self) -> Vec<Constraint> = isl_basic_set_get_constraint_list;
    fn div(&self, pos: usize) -> Aff = isl_basic_set_get_div;
});

handle! {
    /// A union of basic sets in one space.
    Set(isl_set), print: isl_set_to_str, parse: isl_set_read_from_str
}

constructors!(Set {
    fn empty(space: &Space) = isl_set_empty;
    fn universe(space: &Space) = isl_set_universe;
    fn from_pw_aff(pwaff: &PwAff) = isl_set_from_pw_aff;
    fn from_multi_aff(ma: &MultiAff) = isl_set_from_multi_aff;
    fn from_pw_multi_aff(pma: &PwMultiAff) = isl_set_from_pw_multi_aff;
    fn from_multi_pw_aff(mpa: &MultiPwAff) = isl_set_from_multi_pw_aff;
    fn from_basic_set(bset: &BasicSet) = isl_set_from_basic_set;
    fn from_union_set(uset: &UnionSet) = isl_set_from_union_set;
    fn from_point(pnt: &Point) = isl_set_from_point;
});

methods!(Set {
    fn space(&self) -> Space = isl_set_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_set_dim;
    fn tuple_name(&self) -> String = isl_set_get_tuple_name;
    fn has_tuple_name(&self) -> bool = isl_set_has_tuple_name;
    fn set_tuple_name(&self, name: &str) -> Set = isl_set_set_tuple_name;
    fn tuple_id(&self) -> Id = isl_set_get_tuple_id;
    fn has_tuple_id(&self) -> bool = isl_set_has_tuple_id;
    fn set_tuple_id(&self, id: &Id) -> Set = isl_set_set_tuple_id;
    fn reset_tuple_id(&self) -> Set = isl_set_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_set_get_dim_name;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> Set = isl_set_set_dim_name;
    fn dim_id(&self, dim: Dim, pos: usize) -> Id = isl_set_get_dim_id;
    fn set_dim_id(&self, dim: Dim, pos: usize, id: &Id) -> Set = isl_set_set_dim_id;
    fn find_dim_by_name(&self, dim: Dim, name: &str) -> Option<usize> = isl_set_find_dim_by_name;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_set_involves_dims;
    fn add_dims(&self, dim: Dim, n: usize) -> Set = isl_set_add_dims;
    fn insert_dims(&self, dim: Dim, pos: usize, n: usize) -> Set = isl_set_insert_dims;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> Set = isl_set_move_dims;
    fn align_params(&self, model: &Space) -> Set = isl_set_align_params;
    fn drop_unused_params(&self) -> Set = isl_set_drop_unused_params;
    fn is_equal(&self, other: &Set) -> bool = isl_set_is_equal;
    fn plain_is_equal(&self, other: &Set) -> bool = isl_set_plain_is_equal;
    fn params(&self) -> Set = isl_set_params;
    fn coalesce(&self) -> Set = isl_set_coalesce;
    fn gist(&self, context: &Set) -> Set = isl_set_gist;
    fn gist_params(&self, context: &Set) -> Set = isl_set_gist_params;
    fn intersect_params(&self, params: &Set) -> Set = isl_set_intersect_params;
    fn is_empty(&self) -> bool = isl_set_is_empty;
    fn plain_is_empty(&self) -> bool = isl_set_plain_is_empty;
    fn plain_is_universe(&self) -> bool = isl_set_plain_is_universe;
    fn is_subset(&self, other: &Set) -> bool = isl_set_is_subset;
    fn is_strict_subset(&self, other: &Set) -> bool = isl_set_is_strict_subset;
    fn is_disjoint(&self, other: &Set) -> bool = isl_set_is_disjoint;
    fn is_params(&self) -> bool = isl_set_is_params;
    fn is_wrapping(&self) -> bool = isl_set_is_wrapping;
    fn union(&self, other: &Set) -> Set = isl_set_union;
    fn intersect(&self, other: &Set) -> Set = isl_set_intersect;
    fn subtract(&self, other: &Set) -> Set = isl_set_subtract;
    fn complement(&self) -> Set = isl_set_complement;
    fn apply(&self, map: &Map) -> Set = isl_set_apply;
    fn detect_equalities(&self) -> Set = isl_set_detect_equalities;
    fn remove_redundancies(&self) -> Set = isl_set_remove_redundancies;
    fn remove_divs(&self) -> Set = isl_set_remove_divs;
    fn remove_unknown_divs(&self) -> Set = isl_set_remove_unknown_divs;
    fn compute_divs(&self) -> Set = isl_set_compute_divs;
    fn make_disjoint(&self) -> Set = isl_set_make_disjoint;
    fn remove_dims(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_remove_dims;
    fn eliminate(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_eliminate;
    fn project_out(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_project_out;
    fn project_out_all_params(&self) -> Set = isl_set_project_out_all_params;
    fn drop_constraints_involving_dims(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_drop_constraints_involving_dims;
    fn drop_constraints_not_involving_dims(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_drop_constraints_not_involving_dims;
    fn n_basic_set(&self) -> usize = isl_set_n_basic_set;
    fn simple_hull(&self) -> BasicSet = isl_set_simple_hull;
    fn unshifted_simple_hull(&self) -> BasicSet = isl_set_unshifted_simple_hull;
    fn affine_hull(&self) -> BasicSet = isl_set_affine_hull;
    fn convex_hull(&self) -> BasicSet = isl_set_convex_hull;
    fn polyhedral_hull(&self) -> BasicSet = isl_set_polyhedral_hull;
    fn lexmin(&self) -> Set = isl_set_lexmin;
    fn lexmax(&self) -> Set = isl_set_lexmax;
    fn lexmin_pw_multi_aff(&self) -> PwMultiAff = isl_set_lexmin_pw_multi_aff;
    fn lexmax_pw_multi_aff(&self) -> PwMultiAff = isl_set_lexmax_pw_multi_aff;
    fn dim_min(&self, pos: usize) -> PwAff = isl_set_dim_min;
    fn dim_max(&self, pos: usize) -> PwAff = isl_set_dim_max;
    fn dim_min_val(&self, pos: usize) -> Val = isl_set_dim_min_val;
    fn dim_max_val(&self, pos: usize) -> Val = isl_set_dim_max_val;
    fn min_val(&self, obj: &Aff) -> Val = isl_set_min_val;
    fn max_val(&self, obj: &Aff) -> Val = isl_set_max_val;
    fn count_val(&self) -> Val = isl_set_count_val;
    fn dim_has_upper_bound(&self, dim: Dim, pos: usize) -> bool = isl_set_dim_has_upper_bound;
    fn dim_has_lower_bound(&self, dim: Dim, pos: usize) -> bool = isl_set_dim_has_lower_bound;
    fn dim_is_bounded(&self, dim: Dim, pos: usize) -> bool = isl_set_dim_is_bounded;
    fn is_bounded(&self) -> bool = isl_set_is_bounded;
    fn is_singleton(&self) -> bool = isl_set_is_singleton;
    fn fix_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_fix_val;
    fn fix_si(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_fix_si;
    fn lower_bound_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_lower_bound_val;
    fn upper_bound_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_upper_bound_val;
    fn lower_bound_si(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_lower_bound_si;
    fn upper_bound_si(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_upper_bound_si;
    fn plain_val_if_fixed(&self, dim: Dim, pos: usize) -> Val = isl_set_plain_get_val_if_fixed;
    fn equate(&self, dim1: Dim, pos1: usize, dim2: Dim, pos2: usize) -> Set = isl_set_equate;
    fn identity(&self) -> Map = isl_set_identity;
    fn from_params(&self) -> Set = isl_set_from_params;
    fn add_constraint(&self, constraint: &Constraint) -> Set = isl_set_add_constraint;
    fn unwrap(&self) -> Map = isl_set_unwrap;
    fn flatten(&self) -> Set = isl_set_flatten;
    fn product(&self, other: &Set) -> Set = isl_set_product;
    fn flat_product(&self, other: &Set) -> Set = isl_set_flat_product;
    fn lex_lt_set(&self, other: &Set) -> Map = isl_set_lex_lt_set;
    fn lex_le_set(&self, other: &Set) -> Map = isl_set_lex_le_set;
    fn lex_gt_set(&self, other: &Set) -> Map = isl_set_lex_gt_set;
    fn lex_ge_set(&self, other: &Set) -> Map = isl_set_lex_ge_set;
    fn sample_point(&self) -> Point = isl_set_sample_point;
    fn sum(&self, other: &Set) -> Set = isl_set_sum;
    fn neg(&self) -> Set = isl_set_neg;
    fn stride(&self, pos: usize) -> Val = isl_set_get_stride;
    fn indicator_function(&self) -> PwAff = isl_set_indicator_function;
    fn preimage_multi_aff(&self, ma: &MultiAff) -> Set = isl_set_preimage_multi_aff;
    fn preimage_pw_multi_aff(&self, pma: &PwMultiAff) -> Set = isl_set_preimage_pw_multi_aff;
    fn basic_sets(&self) -> Vec<BasicSet> = isl_set_get_basic_set_list;
});

handle! {
    /// Sets in any number of spaces.
    UnionSet(isl_union_set), print: isl_union_set_to_str, parse: isl_union_set_read_from_str
}

constructors!(UnionSet {
    fn empty(space: &Space) = isl_union_set_empty;
    fn empty_ctx(ctx: &Ctx) = isl_union_set_empty_ctx;
    fn from_basic_set(bset: &BasicSet) = isl_union_set_from_basic_set;
    fn from_set(set: &Set) = isl_union_set_from_set;
    fn from_point(pnt: &Point) = isl_union_set_from_point;
});

methods!(UnionSet {
    fn space(&self) -> Space = isl_union_set_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_union_set_dim;
    fn align_params(&self, model: &Space) -> UnionSet = isl_union_set_align_params;
    fn drop_unused_params(&self) -> UnionSet = isl_union_set_drop_unused_params;
    fn is_equal(&self, other: &UnionSet) -> bool = isl_union_set_is_equal;
    fn params(&self) -> Set = isl_union_set_params;
    fn coalesce(&self) -> UnionSet = isl_union_set_coalesce;
    fn gist(&self, context: &UnionSet) -> UnionSet = isl_union_set_gist;
    fn gist_params(&self, set: &Set) -> UnionSet = isl_union_set_gist_params;
    fn intersect_params(&self, set: &Set) -> UnionSet = isl_union_set_intersect_params;
    fn universe(&self) -> UnionSet = isl_union_set_universe;
    fn is_empty(&self) -> bool = isl_union_set_is_empty;
    fn is_subset(&self, other: &UnionSet) -> bool = isl_union_set_is_subset;
    fn is_strict_subset(&self, other: &UnionSet) -> bool = isl_union_set_is_strict_subset;
    fn is_disjoint(&self, other: &UnionSet) -> bool = isl_union_set_is_disjoint;
    fn is_params(&self) -> bool = isl_union_set_is_params;
    fn union(&self, other: &UnionSet) -> UnionSet = isl_union_set_union;
    fn intersect(&self, other: &UnionSet) -> UnionSet = isl_union_set_intersect;
    fn subtract(&self, other: &UnionSet) -> UnionSet = isl_union_set_subtract;
    fn apply(&self, umap: &UnionMap) -> UnionSet = isl_union_set_apply;
    fn detect_equalities(&self) -> UnionSet = isl_union_set_detect_equalities;
    fn remove_redundancies(&self) -> UnionSet = isl_union_set_remove_redundancies;
    fn remove_divs(&self) -> UnionSet = isl_union_set_remove_divs;
    fn compute_divs(&self) -> UnionSet = isl_union_set_compute_divs;
    fn project_out(&self, dim: Dim, first: usize, n: usize) -> UnionSet = isl_union_set_project_out;
    fn project_out_all_params(&self) -> UnionSet = isl_union_set_project_out_all_params;
    fn n_set(&self) -> usize = isl_union_set_n_set;
    fn simple_hull(&self) -> UnionSet = isl_union_set_simple_hull;
    fn affine_hull(&self) -> UnionSet = isl_union_set_affine_hull;
    fn polyhedral_hull(&self) -> UnionSet = isl_union_set_polyhedral_hull;
    fn lexmin(&self) -> UnionSet = isl_union_set_lexmin;
    fn lexmax(&self) -> UnionSet = isl_union_set_lexmax;
    fn identity(&self) -> UnionMap = isl_union_set_identity;
    fn unwrap(&self) -> UnionMap = isl_union_set_unwrap;
    fn product(&self, other: &UnionSet) -> UnionSet = isl_union_set_product;
    fn lex_lt_union_set(&self, other: &UnionSet) -> UnionMap = isl_union_set_lex_lt_union_set;
    fn lex_le_union_set(&self, other: &UnionSet) -> UnionMap = isl_union_set_lex_le_union_set;
    fn lex_gt_union_set(&self, other: &UnionSet) -> UnionMap = isl_union_set_lex_gt_union_set;
    fn lex_ge_union_set(&self, other: &UnionSet) -> UnionMap = isl_union_set_lex_ge_union_set;
    fn extract_set(&self, space: &Space) -> Set = isl_union_set_extract_set;
    fn sample_point(&self) -> Point = isl_union_set_sample_point;
    fn preimage_multi_aff(&self, ma: &MultiAff) -> UnionSet = isl_union_set_preimage_multi_aff;
    fn preimage_pw_multi_aff(&self, pma: &PwMultiAff) -> UnionSet = isl_union_set_preimage_pw_multi_aff;
    fn preimage_union_pw_multi_aff(&self, upma: &UnionPwMultiAff) -> UnionSet = isl_union_set_preimage_union_pw_multi_aff;
    fn basic_sets(&self) -> Vec<BasicSet> = isl_union_set_get_basic_set_list;
    fn sets(&self) -> Vec<Set> = isl_union_set_get_set_list;
});

handle! {
    /// One element of a set, with values for the parameters.
    Point(isl_point), print: isl_point_to_str
}

constructors!(Point {
    fn zero(space: &Space) = isl_point_zero;
});

methods!(Point {
    fn space(&self) -> Space = isl_point_get_space;
    fn is_void(&self) -> bool = isl_point_is_void;
    fn coordinate_val(&self, dim: Dim, pos: usize) -> Val = isl_point_get_coordinate_val;
    fn set_coordinate_val(&self, dim: Dim, pos: usize, value: i64) -> Point = isl_point_set_coordinate_val;
});

handle! {
    /// An affine equality or inequality.
    Constraint(isl_constraint), text: |this| Ok(BasicMap::from_constraint(this)?.to_string())
}

constructors!(Constraint {
    fn alloc_equality(ls: &LocalSpace) = isl_constraint_alloc_equality;
    fn alloc_inequality(ls: &LocalSpace) = isl_constraint_alloc_inequality;
    fn equality_from_aff(aff: &Aff) = isl_equality_from_aff;
    fn inequality_from_aff(aff: &Aff) = isl_inequality_from_aff;
});

methods!(Constraint {
    fn space(&self) -> Space = isl_constraint_get_space;
    fn local_space(&self) -> LocalSpace = isl_constraint_get_local_space;
    fn dim(&self, dim: Dim) -> usize = isl_constraint_dim;
    fn is_equality(&self) -> bool = isl_constraint_is_equality;
    fn is_lower_bound(&self, dim: Dim, pos: usize) -> bool = isl_constraint_is_lower_bound;
    fn is_upper_bound(&self, dim: Dim, pos: usize) -> bool = isl_constraint_is_upper_bound;
    fn involves_dims(&self, dim: Dim, first: usize, n: usize) -> bool = isl_constraint_involves_dims;
    fn coefficient_val(&self, dim: Dim, pos: usize) -> Val = isl_constraint_get_coefficient_val;
    fn constant_val(&self) -> Val = isl_constraint_get_constant_val;
    fn set_coefficient_val(&self, dim: Dim, pos: usize, value: i64) -> Constraint = isl_constraint_set_coefficient_val;
    fn set_constant_val(&self, value: i64) -> Constraint = isl_constraint_set_constant_val;
    fn set_coefficient_si(&self, dim: Dim, pos: usize, value: i64) -> Constraint = isl_constraint_set_coefficient_si;
    fn set_constant_si(&self, value: i64) -> Constraint = isl_constraint_set_constant_si;
    fn aff(&self) -> Aff = isl_constraint_get_aff;
    fn bound(&self, dim: Dim, pos: usize) -> Aff = isl_constraint_get_bound;
    fn div(&self, pos: usize) -> Aff = isl_constraint_get_div;
});
