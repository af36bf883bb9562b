//! The latency of values that one iteration passes to the next.

use std::collections::{BTreeMap, BTreeSet};

use super::ports::{Timing, timing};
use super::shape::Shape;
use super::{Level, Model, PlainLoops, Reference};
use crate::schedule::directions::Depths;
use crate::scop::{LoopKind, NodeId, StmtId};

/// The operations among which the core finds independent work.
const WINDOW: f64 = 150.0;
/// Cycles from a store to a load of the same address.
pub(super) const FORWARDING: f64 = 7.0;
/// Cycles to move a vector by one lane.
const SHIFT: f64 = 4.0;

impl Model<'_> {
    /// The cycles from one iteration of the innermost loop to the next, along the values it carries.
    pub(super) fn recurrence(
        &self,
        stmts: &[StmtId],
        levels: &[Level],
        nodes: &BTreeMap<NodeId, Option<&Reference>>,
    ) -> f64 {
        // Unrolled rows wait for each other; only a few short strips overlap.
        let (outside, steps) = match levels {
            [outside @ .., Level { kind: LoopKind::Plain, .. }] => (outside, 1.0),
            [outside @ .., Level { kind: LoopKind::Unroll(rows), .. }, _] => {
                (outside, f64::from(*rows))
            }
            _ => return 0.0,
        };
        let size = Shape::new(levels).copies(Depths::MAX) * nodes.len() as f64;
        let steps = if steps > 1.0 { steps * (size / WINDOW).min(1.0) } else { 1.0 };
        let is_sweep = Shape::new(levels).is_sweep();
        let outside = &outside[..outside.len() - usize::from(is_sweep)];
        let placed = outside.iter().fold(0, |placed, level| placed | 1 << level.depth);
        let flows: BTreeSet<_> = self
            .graph
            .open(stmts, placed)
            .filter(|edge| edge.is_flow())
            .map(|edge| (edge.dependence.source, edge.dependence.sink))
            .collect();
        if flows.is_empty() {
            return 0.0;
        }
        let mut written: BTreeMap<StmtId, f64> = BTreeMap::new();
        let mut growth: f64 = 0.0;
        for _ in 0..3 {
            growth = 0.0;
            for &stmt in stmts {
                let Some(assignment) = self.scop.stmts[stmt].assignment() else { continue };
                let mut ready: BTreeMap<NodeId, f64> = BTreeMap::new();
                for &id in self.facts[stmt].nodes.iter().filter(|id| nodes.contains_key(id)) {
                    let node = &self.scop.nodes[id];
                    let sources = stmts
                        .iter()
                        .filter(|&&source| flows.contains(&(source, stmt)))
                        .filter_map(|source| {
                            let (read, write) =
                                (nodes[&id]?, self.facts[*source].references.last()?);
                            let stays = write.temporary
                                || levels
                                    .last()
                                    .is_some_and(|last| write.varies >> last.depth & 1 == 0);
                            (read.pattern == write.pattern).then(|| {
                                // LLVM keeps an integer in a register, unless another store may alias.
                                let forwarding = if is_sweep {
                                    SHIFT
                                } else if stays || node.ty().is_int() && stmts.len() == 1 {
                                    0.0
                                } else {
                                    FORWARDING / 2.0
                                };
                                written.get(source).unwrap_or(&0.0) + forwarding
                            })
                        });
                    let start = sources
                        .chain(node.operands().filter_map(|operand| ready.get(&operand).copied()))
                        .reduce(f64::max);
                    let latency = match timing(self, node) {
                        Timing::Free => 0.0,
                        Timing::Pipelined(_, latency)
                        | Timing::Divider(_, latency)
                        | Timing::Serial(latency) => latency,
                    };
                    ready.extend(start.map(|start| (id, start + latency)));
                }
                let done = ready.get(&assignment.value).copied().unwrap_or(0.0);
                growth = growth.max(done - written.insert(stmt, done).unwrap_or(0.0));
            }
        }
        // The core starts the next short chain of the original before this one ends.
        let overlap = match levels.last() {
            Some(last) if self.plain_loops != PlainLoops::Generated => {
                (last.trips * size / (2.0 * WINDOW)).clamp(0.5, 1.0)
            }
            _ => 1.0,
        };
        growth * steps * overlap
    }
}
