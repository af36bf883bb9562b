//! Dataflow analysis: which source does each sink see?

use super::UnionMap;
use super::handle::{constructors, handle, methods};

handle! {
    /// The input of dataflow analysis: sinks, sources, kills and their order.
    UnionAccessInfo(isl_union_access_info), print: isl_union_access_info_to_str
}

constructors!(UnionAccessInfo {
    fn from_sink(sink: &UnionMap) = isl_union_access_info_from_sink;
});

methods!(UnionAccessInfo {
    fn set_must_source(&self, must_source: &UnionMap) -> UnionAccessInfo = isl_union_access_info_set_must_source;
    fn set_may_source(&self, may_source: &UnionMap) -> UnionAccessInfo = isl_union_access_info_set_may_source;
    fn set_kill(&self, kill: &UnionMap) -> UnionAccessInfo = isl_union_access_info_set_kill;
    fn set_schedule_map(&self, schedule_map: &UnionMap) -> UnionAccessInfo = isl_union_access_info_set_schedule_map;
    fn compute_flow(&self) -> UnionFlow = isl_union_access_info_compute_flow;
});

handle! {
    /// The result of dataflow analysis.
    UnionFlow(isl_union_flow), print: isl_union_flow_to_str
}

methods!(UnionFlow {
    fn must_dependence(&self) -> UnionMap = isl_union_flow_get_must_dependence;
    fn may_dependence(&self) -> UnionMap = isl_union_flow_get_may_dependence;
    fn must_no_source(&self) -> UnionMap = isl_union_flow_get_must_no_source;
});
