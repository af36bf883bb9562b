//! Sets of integer tuples, their points and their constraints.

use super::handle::{constructors, handle, methods};
use super::{Aff, Ctx, Dim, Map, PwAff, Space, UnionMap, Val};

handle! {
    /// A conjunction of affine constraints on one tuple.
    BasicSet(isl_basic_set), print: isl_basic_set_to_str, parse: isl_basic_set_read_from_str
}

methods!(BasicSet {
    fn is_empty(&self) -> bool = isl_basic_set_is_empty;
    fn constraints(&self) -> Vec<Constraint> = isl_basic_set_get_constraint_list;
});

handle! {
    /// A union of basic sets in one space.
    Set(isl_set), print: isl_set_to_str, parse: isl_set_read_from_str
}

constructors!(Set {
    fn empty(space: &Space) = isl_set_empty;
    fn universe(space: &Space) = isl_set_universe;
    fn from_basic_set(bset: &BasicSet) = isl_set_from_basic_set;
    fn from_point(pnt: &Point) = isl_set_from_point;
});

methods!(Set {
    fn space(&self) -> Space = isl_set_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_set_dim;
    fn tuple_name(&self) -> String = isl_set_get_tuple_name;
    fn set_tuple_name(&self, name: &str) -> Set = isl_set_set_tuple_name;
    fn reset_tuple_id(&self) -> Set = isl_set_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_set_get_dim_name;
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
    fn is_subset(&self, other: &Set) -> bool = isl_set_is_subset;
    fn is_disjoint(&self, other: &Set) -> bool = isl_set_is_disjoint;
    fn is_params(&self) -> bool = isl_set_is_params;
    fn union(&self, other: &Set) -> Set = isl_set_union;
    fn intersect(&self, other: &Set) -> Set = isl_set_intersect;
    fn subtract(&self, other: &Set) -> Set = isl_set_subtract;
    fn apply(&self, map: &Map) -> Set = isl_set_apply;
    fn remove_redundancies(&self) -> Set = isl_set_remove_redundancies;
    fn remove_divs(&self) -> Set = isl_set_remove_divs;
    fn compute_divs(&self) -> Set = isl_set_compute_divs;
    fn make_disjoint(&self) -> Set = isl_set_make_disjoint;
    fn remove_dims(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_remove_dims;
    fn eliminate(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_eliminate;
    fn project_out(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_project_out;
    fn project_out_all_params(&self) -> Set = isl_set_project_out_all_params;
    fn drop_constraints_not_involving_dims(&self, dim: Dim, first: usize, n: usize) -> Set = isl_set_drop_constraints_not_involving_dims;
    fn n_basic_set(&self) -> usize = isl_set_n_basic_set;
    fn simple_hull(&self) -> BasicSet = isl_set_simple_hull;
    fn affine_hull(&self) -> BasicSet = isl_set_affine_hull;
    fn lexmin(&self) -> Set = isl_set_lexmin;
    fn lexmax(&self) -> Set = isl_set_lexmax;
    fn dim_min(&self, pos: usize) -> PwAff = isl_set_dim_min;
    fn dim_max(&self, pos: usize) -> PwAff = isl_set_dim_max;
    fn dim_min_val(&self, pos: usize) -> Val = isl_set_dim_min_val;
    fn dim_max_val(&self, pos: usize) -> Val = isl_set_dim_max_val;
    fn dim_has_upper_bound(&self, dim: Dim, pos: usize) -> bool = isl_set_dim_has_upper_bound;
    fn dim_has_lower_bound(&self, dim: Dim, pos: usize) -> bool = isl_set_dim_has_lower_bound;
    fn is_bounded(&self) -> bool = isl_set_is_bounded;
    fn fix_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_fix_val;
    fn lower_bound_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_lower_bound_val;
    fn upper_bound_val(&self, dim: Dim, pos: usize, value: i64) -> Set = isl_set_upper_bound_val;
    fn identity(&self) -> Map = isl_set_identity;
    fn from_params(&self) -> Set = isl_set_from_params;
    fn unwrap(&self) -> Map = isl_set_unwrap;
    fn flatten(&self) -> Set = isl_set_flatten;
    fn sample_point(&self) -> Point = isl_set_sample_point;
    fn basic_sets(&self) -> Vec<BasicSet> = isl_set_get_basic_set_list;
});

handle! {
    /// Sets in any number of spaces.
    UnionSet(isl_union_set), print: isl_union_set_to_str, parse: isl_union_set_read_from_str
}

constructors!(UnionSet {
    fn empty_ctx(ctx: &Ctx) = isl_union_set_empty_ctx;
    fn from_set(set: &Set) = isl_union_set_from_set;
});

methods!(UnionSet {
    fn space(&self) -> Space = isl_union_set_get_space;
    fn is_equal(&self, other: &UnionSet) -> bool = isl_union_set_is_equal;
    fn coalesce(&self) -> UnionSet = isl_union_set_coalesce;
    fn gist(&self, context: &UnionSet) -> UnionSet = isl_union_set_gist;
    fn intersect_params(&self, set: &Set) -> UnionSet = isl_union_set_intersect_params;
    fn is_empty(&self) -> bool = isl_union_set_is_empty;
    fn is_subset(&self, other: &UnionSet) -> bool = isl_union_set_is_subset;
    fn is_disjoint(&self, other: &UnionSet) -> bool = isl_union_set_is_disjoint;
    fn union(&self, other: &UnionSet) -> UnionSet = isl_union_set_union;
    fn intersect(&self, other: &UnionSet) -> UnionSet = isl_union_set_intersect;
    fn subtract(&self, other: &UnionSet) -> UnionSet = isl_union_set_subtract;
    fn apply(&self, umap: &UnionMap) -> UnionSet = isl_union_set_apply;
    fn affine_hull(&self) -> UnionSet = isl_union_set_affine_hull;
    fn lexmin(&self) -> UnionSet = isl_union_set_lexmin;
    fn lexmax(&self) -> UnionSet = isl_union_set_lexmax;
    fn extract_set(&self, space: &Space) -> Set = isl_union_set_extract_set;
    fn sets(&self) -> Vec<Set> = isl_union_set_get_set_list;
});

handle! {
    /// One element of a set, with values for the parameters.
    Point(isl_point), print: isl_point_to_str
}

methods!(Point {
    fn coordinate_val(&self, dim: Dim, pos: usize) -> Val = isl_point_get_coordinate_val;
});

handle! {
    /// An affine equality or inequality.
    Constraint(isl_constraint), text: |this| {
        Ok(format!("{} {} 0", this.aff()?, if this.is_equality()? { "=" } else { ">=" }))
    }
}

methods!(Constraint {
    fn is_equality(&self) -> bool = isl_constraint_is_equality;
    fn aff(&self) -> Aff = isl_constraint_get_aff;
});
