//! Relations between integer tuples.

use super::handle::{constructors, handle, methods};
use super::{Ctx, Dim, PwAff, Set, Space, UnionSet};

handle! {
    /// A union of basic maps in one space.
    Map(isl_map), print: isl_map_to_str, parse: isl_map_read_from_str
}

constructors!(Map {
    fn from_range(set: &Set) = isl_map_from_range;
    fn from_domain(set: &Set) = isl_map_from_domain;
    fn universe(space: &Space) = isl_map_universe;
    fn from_pw_aff(pwaff: &PwAff) = isl_map_from_pw_aff;
});

methods!(Map {
    fn space(&self) -> Space = isl_map_get_space;
    fn dim(&self, dim: Dim) -> usize = isl_map_dim;
    fn tuple_name(&self, dim: Dim) -> String = isl_map_get_tuple_name;
    fn set_tuple_name(&self, dim: Dim, name: &str) -> Map = isl_map_set_tuple_name;
    fn reset_tuple_id(&self, dim: Dim) -> Map = isl_map_reset_tuple_id;
    fn dim_name(&self, dim: Dim, pos: usize) -> String = isl_map_get_dim_name;
    fn set_dim_name(&self, dim: Dim, pos: usize, name: &str) -> Map = isl_map_set_dim_name;
    fn move_dims(&self, dst_dim: Dim, dst_pos: usize, src_dim: Dim, src_pos: usize, n: usize) -> Map = isl_map_move_dims;
    fn align_params(&self, model: &Space) -> Map = isl_map_align_params;
    fn drop_unused_params(&self) -> Map = isl_map_drop_unused_params;
    fn is_equal(&self, other: &Map) -> bool = isl_map_is_equal;
    fn plain_is_equal(&self, other: &Map) -> bool = isl_map_plain_is_equal;
    fn params(&self) -> Set = isl_map_params;
    fn domain(&self) -> Set = isl_map_domain;
    fn range(&self) -> Set = isl_map_range;
    fn coalesce(&self) -> Map = isl_map_coalesce;
    fn gist(&self, context: &Map) -> Map = isl_map_gist;
    fn gist_params(&self, context: &Set) -> Map = isl_map_gist_params;
    fn intersect_params(&self, params: &Set) -> Map = isl_map_intersect_params;
    fn intersect_domain(&self, set: &Set) -> Map = isl_map_intersect_domain;
    fn flat_range_product(&self, other: &Map) -> Map = isl_map_flat_range_product;
    fn flatten_range(&self) -> Map = isl_map_flatten_range;
    fn is_empty(&self) -> bool = isl_map_is_empty;
    fn plain_is_empty(&self) -> bool = isl_map_plain_is_empty;
    fn is_subset(&self, other: &Map) -> bool = isl_map_is_subset;
    fn is_disjoint(&self, other: &Map) -> bool = isl_map_is_disjoint;
    fn union(&self, other: &Map) -> Map = isl_map_union;
    fn intersect(&self, other: &Map) -> Map = isl_map_intersect;
    fn subtract(&self, other: &Map) -> Map = isl_map_subtract;
    fn intersect_range(&self, set: &Set) -> Map = isl_map_intersect_range;
    fn apply_domain(&self, other: &Map) -> Map = isl_map_apply_domain;
    fn apply_range(&self, other: &Map) -> Map = isl_map_apply_range;
    fn reverse(&self) -> Map = isl_map_reverse;
    fn deltas(&self) -> Set = isl_map_deltas;
    fn project_out(&self, dim: Dim, first: usize, n: usize) -> Map = isl_map_project_out;
    fn project_out_all_params(&self) -> Map = isl_map_project_out_all_params;
    fn n_basic_map(&self) -> usize = isl_map_n_basic_map;
    fn lexmin(&self) -> Map = isl_map_lexmin;
    fn lexmax(&self) -> Map = isl_map_lexmax;
    fn equate(&self, dim1: Dim, pos1: usize, dim2: Dim, pos2: usize) -> Map = isl_map_equate;
    fn order_lt(&self, dim1: Dim, pos1: usize, dim2: Dim, pos2: usize) -> Map = isl_map_order_lt;
    fn wrap(&self) -> Set = isl_map_wrap;
    fn flatten_domain(&self) -> Map = isl_map_flatten_domain;
    fn domain_factor_domain(&self) -> Map = isl_map_domain_factor_domain;
    fn domain_map(&self) -> Map = isl_map_domain_map;
    fn range_map(&self) -> Map = isl_map_range_map;
    fn is_single_valued(&self) -> bool = isl_map_is_single_valued;
    fn is_injective(&self) -> bool = isl_map_is_injective;
});

handle! {
    /// Maps in any number of spaces.
    UnionMap(isl_union_map), print: isl_union_map_to_str, parse: isl_union_map_read_from_str
}

constructors!(UnionMap {
    fn empty_ctx(ctx: &Ctx) = isl_union_map_empty_ctx;
    fn from_map(map: &Map) = isl_union_map_from_map;
});

methods!(UnionMap {
    fn space(&self) -> Space = isl_union_map_get_space;
    fn is_equal(&self, other: &UnionMap) -> bool = isl_union_map_is_equal;
    fn domain(&self) -> UnionSet = isl_union_map_domain;
    fn range(&self) -> UnionSet = isl_union_map_range;
    fn coalesce(&self) -> UnionMap = isl_union_map_coalesce;
    fn gist(&self, context: &UnionMap) -> UnionMap = isl_union_map_gist;
    fn intersect_params(&self, set: &Set) -> UnionMap = isl_union_map_intersect_params;
    fn intersect_domain(&self, uset: &UnionSet) -> UnionMap = isl_union_map_intersect_domain;
    fn is_empty(&self) -> bool = isl_union_map_is_empty;
    fn is_subset(&self, other: &UnionMap) -> bool = isl_union_map_is_subset;
    fn is_disjoint(&self, other: &UnionMap) -> bool = isl_union_map_is_disjoint;
    fn union(&self, other: &UnionMap) -> UnionMap = isl_union_map_union;
    fn add_map(&self, map: &Map) -> UnionMap = isl_union_map_add_map;
    fn intersect(&self, other: &UnionMap) -> UnionMap = isl_union_map_intersect;
    fn subtract(&self, other: &UnionMap) -> UnionMap = isl_union_map_subtract;
    fn intersect_range(&self, uset: &UnionSet) -> UnionMap = isl_union_map_intersect_range;
    fn apply_domain(&self, other: &UnionMap) -> UnionMap = isl_union_map_apply_domain;
    fn apply_range(&self, other: &UnionMap) -> UnionMap = isl_union_map_apply_range;
    fn reverse(&self) -> UnionMap = isl_union_map_reverse;
    fn deltas(&self) -> UnionSet = isl_union_map_deltas;
    fn lexmin(&self) -> UnionMap = isl_union_map_lexmin;
    fn lexmax(&self) -> UnionMap = isl_union_map_lexmax;
    fn is_injective(&self) -> bool = isl_union_map_is_injective;
    fn maps(&self) -> Vec<Map> = isl_union_map_get_map_list;
});
