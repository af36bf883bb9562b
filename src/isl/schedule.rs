//! Schedule trees and isl's scheduler.

use super::handle::{constructors, enumeration, handle, methods};
use super::{Ctx, Id, MultiUnionPwAff, MultiVal, Set, Space, UnionMap, UnionPwMultiAff, UnionSet};

enumeration! {
    /// What a node of a schedule tree does.
    NodeKind(isl_schedule_node_type) {
        /// Orders instances by a tuple of affine expressions.
        Band = isl_schedule_node_band,
        /// States what is known of the parameters and the outer bands.
        Context = isl_schedule_node_context,
        /// The root, which holds all instances.
        Domain = isl_schedule_node_domain,
        /// Replaces each instance by several.
        Expansion = isl_schedule_node_expansion,
        /// Adds instances.
        Extension = isl_schedule_node_extension,
        /// Keeps some of the instances.
        Filter = isl_schedule_node_filter,
        /// Has no children.
        Leaf = isl_schedule_node_leaf,
        /// A condition that the generated code must test.
        Guard = isl_schedule_node_guard,
        /// Names its subtree.
        Mark = isl_schedule_node_mark,
        /// Runs its children in order.
        Sequence = isl_schedule_node_sequence,
        /// Runs its children in any order.
        Set = isl_schedule_node_set,
    }
}

enumeration! {
    /// How a member of a band becomes loops.
    LoopType(isl_ast_loop_type) {
        /// As isl sees fit.
        Default = isl_ast_loop_default,
        /// Each statement appears once, under guards if need be.
        Atomic = isl_ast_loop_atomic,
        /// One copy for each iteration.
        Unroll = isl_ast_loop_unroll,
        /// The range is split, so that the bodies need no guards.
        Separate = isl_ast_loop_separate,
    }
}

methods!(Ctx {
    fn set_schedule_algorithm(&self, value: i64) -> () = isl_options_set_schedule_algorithm;
    fn set_schedule_carry_self_first(&self, value: i64) -> () = isl_options_set_schedule_carry_self_first;
    fn set_schedule_max_coefficient(&self, value: i64) -> () = isl_options_set_schedule_max_coefficient;
    fn set_schedule_max_constant_term(&self, value: i64) -> () = isl_options_set_schedule_max_constant_term;
    fn set_schedule_maximize_band_depth(&self, value: i64) -> () = isl_options_set_schedule_maximize_band_depth;
    fn set_schedule_maximize_coincidence(&self, value: i64) -> () = isl_options_set_schedule_maximize_coincidence;
    fn set_schedule_outer_coincidence(&self, value: i64) -> () = isl_options_set_schedule_outer_coincidence;
    fn set_schedule_separate_components(&self, value: i64) -> () = isl_options_set_schedule_separate_components;
    fn set_schedule_serialize_sccs(&self, value: i64) -> () = isl_options_set_schedule_serialize_sccs;
    fn set_schedule_split_scaled(&self, value: i64) -> () = isl_options_set_schedule_split_scaled;
    fn set_schedule_treat_coalescing(&self, value: i64) -> () = isl_options_set_schedule_treat_coalescing;
    fn set_schedule_whole_component(&self, value: i64) -> () = isl_options_set_schedule_whole_component;
    fn set_tile_scale_tile_loops(&self, value: i64) -> () = isl_options_set_tile_scale_tile_loops;
    fn set_tile_shift_point_loops(&self, value: i64) -> () = isl_options_set_tile_shift_point_loops;
});

handle! {
    /// A schedule tree.
    Schedule(isl_schedule), print: isl_schedule_to_str, parse: isl_schedule_read_from_str
}

constructors!(Schedule {
    fn empty(space: &Space) = isl_schedule_empty;
    fn from_domain(domain: &UnionSet) = isl_schedule_from_domain;
});

methods!(Schedule {
    fn domain(&self) -> UnionSet = isl_schedule_get_domain;
    fn map(&self) -> UnionMap = isl_schedule_get_map;
    fn root(&self) -> ScheduleNode = isl_schedule_get_root;
    fn sequence(&self, other: &Schedule) -> Schedule = isl_schedule_sequence;
    fn set(&self, other: &Schedule) -> Schedule = isl_schedule_set;
    fn insert_partial_schedule(&self, partial: &MultiUnionPwAff) -> Schedule = isl_schedule_insert_partial_schedule;
    fn insert_context(&self, context: &Set) -> Schedule = isl_schedule_insert_context;
    fn intersect_domain(&self, domain: &UnionSet) -> Schedule = isl_schedule_intersect_domain;
    fn gist_domain_params(&self, context: &Set) -> Schedule = isl_schedule_gist_domain_params;
    fn align_params(&self, space: &Space) -> Schedule = isl_schedule_align_params;
    fn pullback_union_pw_multi_aff(&self, upma: &UnionPwMultiAff) -> Schedule = isl_schedule_pullback_union_pw_multi_aff;
    fn plain_is_equal(&self, other: &Schedule) -> bool = isl_schedule_plain_is_equal;
});

handle! {
    /// A position in a schedule tree. An edit returns a position in a new tree.
    ScheduleNode(isl_schedule_node), print: isl_schedule_node_to_str
}

constructors!(ScheduleNode {
    fn from_domain(domain: &UnionSet) = isl_schedule_node_from_domain;
    fn from_extension(extension: &UnionMap) = isl_schedule_node_from_extension;
});

methods!(ScheduleNode {
    fn schedule(&self) -> Schedule = isl_schedule_node_get_schedule;
    fn kind(&self) -> NodeKind = isl_schedule_node_get_type;
    fn parent_kind(&self) -> NodeKind = isl_schedule_node_get_parent_type;
    fn is_equal(&self, other: &ScheduleNode) -> bool = isl_schedule_node_is_equal;
    fn root(&self) -> ScheduleNode = isl_schedule_node_root;
    fn parent(&self) -> ScheduleNode = isl_schedule_node_parent;
    fn ancestor(&self, generation: usize) -> ScheduleNode = isl_schedule_node_ancestor;
    fn child(&self, pos: usize) -> ScheduleNode = isl_schedule_node_child;
    fn first_child(&self) -> ScheduleNode = isl_schedule_node_first_child;
    fn next_sibling(&self) -> ScheduleNode = isl_schedule_node_next_sibling;
    fn previous_sibling(&self) -> ScheduleNode = isl_schedule_node_previous_sibling;
    fn has_parent(&self) -> bool = isl_schedule_node_has_parent;
    fn has_children(&self) -> bool = isl_schedule_node_has_children;
    fn has_next_sibling(&self) -> bool = isl_schedule_node_has_next_sibling;
    fn has_previous_sibling(&self) -> bool = isl_schedule_node_has_previous_sibling;
    fn n_children(&self) -> usize = isl_schedule_node_n_children;
    fn child_position(&self) -> usize = isl_schedule_node_get_child_position;
    fn tree_depth(&self) -> usize = isl_schedule_node_get_tree_depth;
    fn schedule_depth(&self) -> usize = isl_schedule_node_get_schedule_depth;
    fn domain(&self) -> UnionSet = isl_schedule_node_get_domain;
    fn universe_domain(&self) -> UnionSet = isl_schedule_node_get_universe_domain;
    fn prefix_schedule_multi_union_pw_aff(&self) -> MultiUnionPwAff = isl_schedule_node_get_prefix_schedule_multi_union_pw_aff;
    fn prefix_schedule_union_pw_multi_aff(&self) -> UnionPwMultiAff = isl_schedule_node_get_prefix_schedule_union_pw_multi_aff;
    fn prefix_schedule_union_map(&self) -> UnionMap = isl_schedule_node_get_prefix_schedule_union_map;
    fn prefix_schedule_relation(&self) -> UnionMap = isl_schedule_node_get_prefix_schedule_relation;
    fn subtree_schedule_union_map(&self) -> UnionMap = isl_schedule_node_get_subtree_schedule_union_map;
    fn band_space(&self) -> Space = isl_schedule_node_band_get_space;
    fn band_n_member(&self) -> usize = isl_schedule_node_band_n_member;
    fn band_partial_schedule(&self) -> MultiUnionPwAff = isl_schedule_node_band_get_partial_schedule;
    fn band_partial_schedule_union_map(&self) -> UnionMap = isl_schedule_node_band_get_partial_schedule_union_map;
    fn band_permutable(&self) -> bool = isl_schedule_node_band_get_permutable;
    fn band_set_permutable(&self, permutable: i64) -> ScheduleNode = isl_schedule_node_band_set_permutable;
    fn band_member_coincident(&self, pos: usize) -> bool = isl_schedule_node_band_member_get_coincident;
    fn band_member_set_coincident(&self, pos: usize, coincident: i64) -> ScheduleNode = isl_schedule_node_band_member_set_coincident;
    fn band_member_ast_loop_type(&self, pos: usize) -> LoopType = isl_schedule_node_band_member_get_ast_loop_type;
    fn band_member_set_ast_loop_type(&self, pos: usize, loop_type: LoopType) -> ScheduleNode = isl_schedule_node_band_member_set_ast_loop_type;
    fn band_member_set_isolate_ast_loop_type(&self, pos: usize, loop_type: LoopType) -> ScheduleNode = isl_schedule_node_band_member_set_isolate_ast_loop_type;
    fn band_ast_build_options(&self) -> UnionSet = isl_schedule_node_band_get_ast_build_options;
    fn band_set_ast_build_options(&self, options: &UnionSet) -> ScheduleNode = isl_schedule_node_band_set_ast_build_options;
    fn band_tile(&self, sizes: &MultiVal) -> ScheduleNode = isl_schedule_node_band_tile;
    fn band_split(&self, pos: usize) -> ScheduleNode = isl_schedule_node_band_split;
    fn band_sink(&self) -> ScheduleNode = isl_schedule_node_band_sink;
    fn band_shift(&self, shift: &MultiUnionPwAff) -> ScheduleNode = isl_schedule_node_band_shift;
    fn band_scale(&self, mv: &MultiVal) -> ScheduleNode = isl_schedule_node_band_scale;
    fn band_scale_down(&self, mv: &MultiVal) -> ScheduleNode = isl_schedule_node_band_scale_down;
    fn context_context(&self) -> Set = isl_schedule_node_context_get_context;
    fn domain_domain(&self) -> UnionSet = isl_schedule_node_domain_get_domain;
    fn extension_extension(&self) -> UnionMap = isl_schedule_node_extension_get_extension;
    fn filter_filter(&self) -> UnionSet = isl_schedule_node_filter_get_filter;
    fn guard_guard(&self) -> Set = isl_schedule_node_guard_get_guard;
    fn mark_id(&self) -> Id = isl_schedule_node_mark_get_id;
    fn insert_context(&self, context: &Set) -> ScheduleNode = isl_schedule_node_insert_context;
    fn insert_filter(&self, filter: &UnionSet) -> ScheduleNode = isl_schedule_node_insert_filter;
    fn insert_guard(&self, context: &Set) -> ScheduleNode = isl_schedule_node_insert_guard;
    fn insert_mark(&self, mark: &Id) -> ScheduleNode = isl_schedule_node_insert_mark;
    fn insert_partial_schedule(&self, schedule: &MultiUnionPwAff) -> ScheduleNode = isl_schedule_node_insert_partial_schedule;
    fn insert_sequence(&self, filters: &[UnionSet]) -> ScheduleNode = isl_schedule_node_insert_sequence;
    fn insert_set(&self, filters: &[UnionSet]) -> ScheduleNode = isl_schedule_node_insert_set;
    fn cut(&self) -> ScheduleNode = isl_schedule_node_cut;
    fn delete(&self) -> ScheduleNode = isl_schedule_node_delete;
    fn order_before(&self, filter: &UnionSet) -> ScheduleNode = isl_schedule_node_order_before;
    fn order_after(&self, filter: &UnionSet) -> ScheduleNode = isl_schedule_node_order_after;
    fn graft_before(&self, graft: &ScheduleNode) -> ScheduleNode = isl_schedule_node_graft_before;
    fn graft_after(&self, graft: &ScheduleNode) -> ScheduleNode = isl_schedule_node_graft_after;
});

handle! {
    /// The input of isl's scheduler.
    ScheduleConstraints(isl_schedule_constraints),
    print: isl_schedule_constraints_to_str,
    parse: isl_schedule_constraints_read_from_str
}

constructors!(ScheduleConstraints {
    fn on_domain(domain: &UnionSet) = isl_schedule_constraints_on_domain;
});

methods!(ScheduleConstraints {
    fn set_context(&self, context: &Set) -> ScheduleConstraints = isl_schedule_constraints_set_context;
    fn set_validity(&self, validity: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_validity;
    fn set_proximity(&self, proximity: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_proximity;
    fn set_coincidence(&self, coincidence: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_coincidence;
    fn set_conditional_validity(&self, condition: &UnionMap, validity: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_conditional_validity;
    fn domain(&self) -> UnionSet = isl_schedule_constraints_get_domain;
    fn context(&self) -> Set = isl_schedule_constraints_get_context;
    fn validity(&self) -> UnionMap = isl_schedule_constraints_get_validity;
    fn proximity(&self) -> UnionMap = isl_schedule_constraints_get_proximity;
    fn coincidence(&self) -> UnionMap = isl_schedule_constraints_get_coincidence;
    fn compute_schedule(&self) -> Schedule = isl_schedule_constraints_compute_schedule;
});
