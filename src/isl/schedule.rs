//! Schedule trees and isl's scheduler.

use super::handle::{constructors, enumeration, handle, methods};
use super::{Ctx, MultiUnionPwAff, UnionMap, UnionSet};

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
        /// One copy for each iteration.
        Unroll = isl_ast_loop_unroll,
    }
}

methods!(Ctx {
    fn set_schedule_max_coefficient(&self, value: i64) -> () = isl_options_set_schedule_max_coefficient;
    fn set_schedule_max_constant_term(&self, value: i64) -> () = isl_options_set_schedule_max_constant_term;
    fn set_schedule_treat_coalescing(&self, value: i64) -> () = isl_options_set_schedule_treat_coalescing;
    fn set_schedule_whole_component(&self, value: i64) -> () = isl_options_set_schedule_whole_component;
});

handle! {
    /// A schedule tree.
    Schedule(isl_schedule), print: isl_schedule_to_str, parse: isl_schedule_read_from_str
}

constructors!(Schedule {
    fn from_domain(domain: &UnionSet) = isl_schedule_from_domain;
});

methods!(Schedule {
    fn root(&self) -> ScheduleNode = isl_schedule_get_root;
    fn sequence(&self, other: &Schedule) -> Schedule = isl_schedule_sequence;
    fn insert_partial_schedule(&self, partial: &MultiUnionPwAff) -> Schedule = isl_schedule_insert_partial_schedule;
});

handle! {
    /// A position in a schedule tree. An edit returns a position in a new tree.
    ScheduleNode(isl_schedule_node), print: isl_schedule_node_to_str
}

methods!(ScheduleNode {
    fn schedule(&self) -> Schedule = isl_schedule_node_get_schedule;
    fn kind(&self) -> NodeKind = isl_schedule_node_get_type;
    fn child(&self, pos: usize) -> ScheduleNode = isl_schedule_node_child;
    fn band_partial_schedule(&self) -> MultiUnionPwAff = isl_schedule_node_band_get_partial_schedule;
    fn band_permutable(&self) -> bool = isl_schedule_node_band_get_permutable;
    fn band_member_set_ast_loop_type(&self, pos: usize, loop_type: LoopType) -> ScheduleNode = isl_schedule_node_band_member_set_ast_loop_type;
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
    fn set_validity(&self, validity: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_validity;
    fn compute_schedule(&self) -> Schedule = isl_schedule_constraints_compute_schedule;
});
