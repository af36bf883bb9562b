//! Loop distribution: runs parts of a group one after another, each with loops of its own.

use std::collections::BTreeMap;

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::directions::{Depths, each};
use super::search::{Plan, Search};
use crate::isl::Result;
use crate::scop::{ArrayId, StmtId, Tree};

/// An expanded scalar may take this much memory at nominal sizes.
const MAX_EXPANSION_BYTES: f64 = (64 << 20) as f64;

impl Search<'_> {
    pub(super) fn try_splits(
        &mut self,
        group: &[StmtId],
        placed: Depths,
        best: &mut Plan,
    ) -> Result<()> {
        let scop = self.model.scop;
        if group.len() == 1 {
            return Ok(());
        }
        if self.free(group, placed) == 0 {
            let depth = scop.common_depth(group);
            let inner_loop = |stmt: &StmtId| scop.stmts[*stmt].loops.get(depth);
            let written: Vec<Vec<StmtId>> =
                group.chunk_by(|a, b| inner_loop(a) == inner_loop(b)).map(<[_]>::to_vec).collect();
            if written.len() > 1 {
                best.improve(self.in_sequence(group, &written, placed, Search::best)?);
            }
            return Ok(());
        }
        let components = self.components(group, placed);
        if components.len() == 1 {
            return Ok(());
        }
        best.improve(self.in_sequence(group, &components, placed, Search::together)?);
        // Neighbours go back together wherever that pays.
        let mut parts: Vec<Vec<StmtId>> = Vec::new();
        for next in components {
            if let Some(last) = parts.last_mut() {
                let joined: Vec<StmtId> = group
                    .iter()
                    .copied()
                    .filter(|stmt| last.contains(stmt) || next.contains(stmt))
                    .collect();
                let pair = [last.clone(), next.clone()];
                if joined.len() < group.len()
                    && self.together(&joined, placed)?.cost
                        < self.in_sequence(&joined, &pair, placed, Search::together)?.cost
                {
                    *last = joined;
                    continue;
                }
            }
            parts.push(next);
        }
        best.improve(self.in_sequence(group, &parts, placed, Search::together)?);
        Ok(())
    }

    fn in_sequence(
        &mut self,
        group: &[StmtId],
        parts: &[Vec<StmtId>],
        placed: Depths,
        plan: fn(&mut Self, &[StmtId], Depths) -> Result<Plan>,
    ) -> Result<Plan> {
        let plans =
            parts.iter().map(|part| plan(self, part, placed)).collect::<Result<Vec<_>>>()?;
        let is_shared = |array: ArrayId| {
            let uses = |stmt: &StmtId| {
                self.model.facts[*stmt].references.iter().any(|it| it.array == array)
            };
            parts.iter().filter(|part| part.iter().any(uses)).count() > 1
        };
        let hidden = plans.iter().map(|plan| plan.hidden).sum::<f64>()
            + self.expansion(group, placed, is_shared);
        Ok(self.plan(Tree::sequence(plans.into_iter().map(|plan| plan.tree)), placed, hidden))
    }

    /// The cost of getting memory for the temporaries of `group` that are `expanded` along all loops
    /// but the `placed` ones.
    pub(super) fn expansion(
        &self,
        group: &[StmtId],
        placed: Depths,
        expanded: impl Fn(ArrayId) -> bool,
    ) -> f64 {
        let model = self.model;
        let mut sizes: BTreeMap<ArrayId, f64> = BTreeMap::new();
        for &stmt in group {
            let target = model.facts[stmt].references.last();
            let Some(written) =
                target.filter(|it| it.temporary && it.varies & !placed != 0 && expanded(it.array))
            else {
                continue;
            };
            let trips = each(written.varies & !written.reused & !placed)
                .map(|depth| model.sizes.trips[model.scop.stmts[stmt].loops[depth]]);
            sizes.insert(written.array, trips.product::<f64>() * written.bytes);
        }
        let is_possible = |bytes: f64| bytes <= MAX_EXPANSION_BYTES && model.target.hosted;
        sizes
            .into_values()
            .map(|bytes| {
                if is_possible(bytes) { bytes * super::cost::PAGING + 200.0 } else { f64::INFINITY }
            })
            .sum()
    }

    /// Whether `stmt` stores to the element after the one that `other` does.
    fn stores_after(&self, stmt: StmtId, other: StmtId) -> bool {
        let [own, other] = [stmt, other].map(|stmt| self.model.facts[stmt].references.last());
        own.zip(other).is_some_and(|(own, other)| {
            own.array == other.array
                && (&own.address - &other.address).as_const() == Some(own.bytes as i64)
        })
    }

    /// The strongly connected components, in a legal order that is close to the textual one.
    pub(super) fn components(&self, group: &[StmtId], placed: Depths) -> Vec<Vec<StmtId>> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = group.iter().map(|_| graph.add_node(())).collect();
        let node = |stmt: StmtId| {
            nodes[group
                .iter()
                .position(|&other| other == stmt)
                .expect("the edge is inside the group")]
        };
        for edge in self.model.graph.open(group, placed) {
            graph.update_edge(node(edge.dependence.source), node(edge.dependence.sink), ());
        }
        let mut waiting = tarjan_scc(&graph);
        waiting.iter_mut().for_each(|component| component.sort());
        waiting.sort();
        let mut ordered: Vec<Vec<StmtId>> = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |position: &usize| {
                let others = waiting
                    .iter()
                    .enumerate()
                    .filter(|(other, _)| other != position)
                    .flat_map(|(_, nodes)| nodes);
                !others
                    .flat_map(|&other| graph.neighbors(other))
                    .any(|next| waiting[*position].contains(&next))
            };
            // Stores that fill each other's gaps can be joined again only if they are neighbours.
            let is_beside = |position: &usize| {
                let last = ordered.last().and_then(|last| last.last());
                last.is_some_and(|&last| {
                    self.stores_after(group[waiting[*position][0].index()], last)
                })
            };
            let mut ready = (0..waiting.len()).filter(is_ready);
            let next =
                ready.clone().find(is_beside).or(ready.next()).expect("components form no cycle");
            ordered
                .push(waiting.remove(next).into_iter().map(|node| group[node.index()]).collect());
        }
        ordered
    }
}
