//! What LLVM makes of plain loops. The original is priced with that.

use std::collections::BTreeSet;

use super::{Level, Model, Path, PlainLoops, Reference, depths_of};
use crate::ir::{BinaryOp, Flags, Op};
use crate::schedule::directions::Depths;
use crate::scop::{LoopKind, Node, StmtId};

/// The longest side of a block of accumulators that LLVM keeps in registers.
const HAND_BLOCK: f64 = 64.0;

impl Model<'_> {
    /// Whether it can vectorize the one loop around `stmts` that is not `placed`.
    pub(super) fn llvm_vectorizes(&self, stmts: &[StmtId], placed: Depths) -> bool {
        !stmts.iter().any(|&stmt| self.scop.sets_errno(stmt))
            && self.graph.open(stmts, placed).all(|edge| {
                let (source, sink) = (edge.dependence.source, edge.dependence.sink);
                let is_harmless = if edge.dependence.accumulates {
                    self.llvm_reorders(source)
                } else {
                    source == sink && !edge.is_flow()
                };
                is_harmless || edge.open(placed).all(|direction| direction.forwards == 0)
            })
    }

    /// Whether it takes `stmt` for a reduction.
    fn llvm_reorders(&self, stmt: StmtId) -> bool {
        let nodes = &self.scop.nodes;
        let Some(assignment) = self.scop.stmts[stmt].assignment() else { return false };
        let Node::Apply { op, ty, flags, args, .. } = &nodes[assignment.value] else {
            return false;
        };
        match op {
            Op::Binary(_) | Op::Ternary(_) => ty.is_int() || flags.has(Flags::REASSOC),
            // A count under a condition.
            Op::Select => {
                let tested = nodes.reads(&args[..1]);
                let steps = |arm| {
                    matches!(
                        nodes[arm],
                        Node::Apply { op: Op::Binary(BinaryOp::Add | BinaryOp::Sub), .. }
                    )
                };
                args[1..].iter().copied().any(steps)
                    && tested.iter().all(|it| it.array != assignment.target.array)
            }
            _ => false,
        }
    }

    /// The loops of `path` as LLVM leaves them, if the original is blocked by hand: its innermost
    /// loops are short, and sweep a small array of accumulators that ends up in registers.
    pub(super) fn in_registers(&self, stmts: &[StmtId], path: &Path) -> Option<Vec<Level>> {
        let is_short = |level: &&Level| level.is_exact && level.trips <= HAND_BLOCK;
        let count = path.levels.iter().rev().take_while(is_short).count().min(2);
        let (outside, short) = path.levels.split_at(path.levels.len() - count);
        let ((sum, outside), (along, across)) = (outside.split_last()?, short.split_last()?);
        let swept = depths_of(short.iter().map(|level| level.depth));
        let is_block = |&stmt: &StmtId| {
            self.facts[stmt].references.last().is_some_and(|target| target.varies == swept)
        };
        if self.plain_loops != PlainLoops::Original || !stmts.iter().all(is_block) {
            return None;
        }
        let lanes = self.lanes(stmts, along.depth)?;
        let vectors = (along.trips / f64::from(lanes)).ceil() as u32;
        let rows =
            across.iter().map(|rows| Level { kind: LoopKind::Jam(rows.trips as u32), ..*rows });
        let inside = [Level { kind: LoopKind::Lanes { lanes, vectors }, ..*along }, *sum];
        Some(outside.iter().copied().chain(rows).chain(inside).collect())
    }

    /// How many of these scalar statements LLVM may pack into one short vector: those that store side
    /// by side, or that add up neighbouring elements along the `innermost` loop.
    pub(super) fn side_by_side(&self, stmts: &[StmtId], innermost: Depths) -> usize {
        let way = |&stmt: &StmtId| {
            let (target, reads) = self.facts[stmt].references.split_last()?;
            let is_sum = target.varies & innermost == 0;
            let moves = |it: &&Reference| it.varies & innermost != 0;
            if is_sum { reads.iter().find(moves) } else { Some(target).filter(|it| !it.temporary) }
        };
        let all: Vec<&Reference> = stmts.iter().filter_map(way).collect();
        let beside = |one: &Reference| {
            let alike = all
                .iter()
                .filter(|it| it.pattern == one.pattern && it.node.is_some() == one.node.is_some());
            alike.map(|it| &it.address).collect::<BTreeSet<_>>().len()
        };
        all.iter().map(|one| beside(one)).max().unwrap_or(1)
    }
}
