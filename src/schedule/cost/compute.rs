//! The cost of arithmetic: execution ports, loop overhead and registers.

use std::collections::BTreeMap;

use super::access::Accesses;
use super::ports::{Ports, Timing, timing};
use super::recurrence::FORWARDING;
use super::shape::{Shape, steps};
use super::{Cycles, Level, Model, Path, PlainLoops, Reference};
use crate::schedule::directions::Depths;
use crate::scop::{LoopKind, NodeId, Pack, StmtId, Tree};

/// Cycles to start and leave a loop, with one in lanes costing more for its tail.
const LOOP_ENTRY: f64 = 6.0;
const LANES_ENTRY: f64 = 20.0;
/// What each operation of generated code costs to compile, in cycles for each instance of the busiest
/// statement. Without it, statements that hardly run would be unrolled as eagerly as that one.
const CODE_SHARE: f64 = 5e-5;
/// The copies that LLVM makes of a loop that it vectorizes.
const LLVM_COPIES: f64 = 6.0;
/// The general registers that a loop has left for addresses.
const ADDRESS_REGISTERS: f64 = 12.0;
/// A register tile that gathers or scatters more elements than this is not worth its code.
const MAX_SCATTERED: f64 = 32.0;
/// The tangled boxes of a bisection take as long as a slab this many grains thick would in full boxes.
const TANGLED_GRAINS: f64 = 3.0;
/// In a tangled box, each short loop waits for the one before.
const TANGLED_STALLS: f64 = 1.25;
/// What a step costs in which bounds turn some lanes off, in steps that need no mask.
const RAGGED_STEP: f64 = 2.0;
/// LLVM unrolls a loop in full if it has a constant length of no more than this.
const LLVM_UNROLLS: f64 = 16.0;

impl Model<'_> {
    /// `whole` tells that `tree` is all of the body of the innermost loop of `path`.
    pub(super) fn compute(&self, tree: &Tree, path: &Path, whole: bool, cycles: &mut Cycles) {
        let mut inner = path.clone();
        match tree {
            Tree::Stmt(stmt) => {
                *cycles.entry(*stmt).or_default() += self.block(&[*stmt], path, whole)
            }
            Tree::Sequence(parts) => {
                let is_stmt = |part: &Tree| matches!(part, Tree::Stmt(_));
                parts.iter().for_each(|part| self.expand(&mut inner, part));
                for run in parts.chunk_by(|a, b| is_stmt(a) && is_stmt(b)) {
                    let Tree::Stmt(first) = run[0] else {
                        self.compute(&run[0], &inner, false, cycles);
                        continue;
                    };
                    let stmts: Vec<StmtId> = run.iter().flat_map(Tree::stmts).collect();
                    *cycles.entry(first).or_default() +=
                        self.block(&stmts, &inner, whole && run.len() == parts.len());
                }
            }
            Tree::Loop(member, kind, body) => {
                if let Some((id, &stmt)) = member.source.zip(member.exprs.keys().next()) {
                    self.enter(&mut inner, id, stmt, *kind);
                }
                self.compute(body, &inner, true, cycles)
            }
            Tree::Tile(member, size, body) => {
                self.enter_tile(&mut inner, member, size);
                self.compute(body, &inner, false, cycles)
            }
            Tree::Pack(pack, body) => {
                inner.packed.push(pack.operand);
                *cycles.entry(pack.stmt).or_default() += self.packing(pack, path);
                self.compute(body, &inner, false, cycles)
            }
            Tree::Bisect { grain, bulk, base, .. } => {
                self.compute(bulk, path, false, cycles);
                self.tangled_boxes(base, *grain as f64, inner, cycles)
            }
            Tree::Threads(.., body) | Tree::Peel { bulk: body, .. } => {
                self.compute(body, path, false, cycles)
            }
        }
    }

    /// The boxes of a bisection that its bulk cannot run. They lie along the diagonals, so their
    /// share grows as the sizes shrink.
    fn tangled_boxes(&self, base: &Tree, grain: f64, mut path: Path, cycles: &mut Cycles) {
        let loops = base.stmts().into_iter().flat_map(|stmt| &self.scop.stmts[stmt].loops);
        let mut side = grain;
        for &id in loops.filter(|&&id| path.levels.iter().all(|level| level.id != id)) {
            side = side.max(path.extents[id]);
            path.extents[id] = path.extents[id].min(grain / 2.0);
        }
        let mut own = Cycles::new();
        self.compute(base, &path, false, &mut own);
        for (stmt, cost) in own {
            *cycles.entry(stmt).or_default() +=
                TANGLED_STALLS * cost * (TANGLED_GRAINS * grain / side).min(1.0);
        }
    }

    fn packing(&self, pack: &Pack, path: &Path) -> f64 {
        let (facts, loops) = (&self.facts[pack.stmt], &self.scop.stmts[pack.stmt].loops);
        let varies = self.varies[&pack.operand];
        let reuse: f64 = loops
            .iter()
            .enumerate()
            .filter(|(depth, _)| varies >> depth & 1 == 0)
            .map(|(_, &id)| path.extents[id])
            .product();
        facts.count / reuse * (0.5 + 0.25 * self.scop.nodes.reachable(&[pack.operand]).len() as f64)
    }

    /// Statements with no loop between them. LLVM vectorizes an innermost loop if it can.
    fn block(&self, stmts: &[StmtId], path: &Path, whole: bool) -> f64 {
        let mut as_written = self.run(stmts, &path.levels, path, true, whole);
        if let Some(levels) = self.in_registers(stmts, path).filter(|_| whole) {
            as_written = as_written.min(self.run(stmts, &levels, path, false, whole));
        }
        let Some((last, outside)) = path.levels.split_last() else { return as_written };
        let is_scalar = path.levels.iter().all(|level| level.kind == LoopKind::Plain);
        let placed = outside.iter().fold(0, |placed, level| placed | 1 << level.depth);
        match self.lanes(stmts, last.depth).filter(|_| {
            whole
                && self.plain_loops != PlainLoops::Scalar
                && is_scalar
                && self.llvm_vectorizes(stmts, placed)
        }) {
            Some(lanes) => {
                let levels =
                    [outside, &[Level { kind: LoopKind::Lanes { lanes, vectors: 2 }, ..*last }]]
                        .concat();
                let doubt = if self.plain_loops == PlainLoops::Original { 1.05 } else { 1.3 };
                as_written.min(doubt * self.run(stmts, &levels, path, false, whole))
            }
            None => as_written,
        }
    }

    /// The loops are charged only to a block that is the `whole` body of the last.
    fn run(&self, stmts: &[StmtId], levels: &[Level], path: &Path, ours: bool, whole: bool) -> f64 {
        let (shape, packed) = (Shape::new(levels), &path.packed);
        let nodes = self.live_nodes(stmts, packed);
        let (mut ports, mut accesses) =
            (Ports::default(), Accesses::new(self, stmts, &shape, path));
        // A fused multiply-add works in place; any other chain of operations needs room.
        let operations = nodes.keys().filter(|&&id| {
            !packed.contains(&id)
                && matches!(timing(self, &self.scop.nodes[id]), Timing::Pipelined(..))
        });
        let mut registers =
            if self.target.fma && operations.count() <= stmts.len() { 0.0 } else { 1.0 };
        let innermost = levels.last().map_or(0, |level| 1 << level.depth);
        for (&id, reference) in &nodes {
            let varies = self.varies[&id];
            let times = shape.frequency(varies);
            match (reference, timing(self, &self.scop.nodes[id])) {
                _ if packed.contains(&id) => ports.access(times, 1.0, false),
                (Some(reference), _) if path.in_register(reference) => {}
                (Some(reference), _) => accesses.count(&mut ports, reference),
                (_, Timing::Free) => {}
                (_, Timing::Pipelined(throughput, _)) => ports.compute(times, throughput),
                (_, Timing::Divider(throughput, _)) => ports.divider += times * throughput,
                (_, Timing::Serial(cycles)) => {
                    let elements =
                        times * shape.along_lanes(varies).map_or(1.0, |(_, lanes, _)| lanes);
                    ports.scattered = ports.scattered.max(elements);
                    ports.divider += elements * cycles
                }
            }
            // An operand that all rows share stays in registers while they use it.
            let is_operand = packed.contains(&id) || reference.is_some();
            if is_operand
                && shape.rows.is_some()
                && varies & innermost != 0
                && levels.last().is_some_and(|level| level.kind == LoopKind::Plain)
            {
                registers += if shape.rows(varies) > 1.0 { 1.0 } else { shape.copies(varies) };
            }
        }
        for (stmt, target) in
            stmts.iter().filter_map(|&stmt| Some((stmt, self.facts[stmt].references.last()?)))
        {
            if !path.in_register(target) {
                accesses.store(&mut ports, stmt, target);
            }
            if target.varies & innermost == 0 || path.in_register(target) {
                registers += shape.copies(target.varies);
            }
        }
        // Each row of each array needs a register for its address, or else a load.
        let pointers = (accesses.pointers() - ADDRESS_REGISTERS).max(0.0);
        ports.access(pointers, 1.0, false);
        if shape.rows.is_some_and(|rows| matches!(rows.kind, LoopKind::Unroll(_))) {
            ports.conflicts += pointers * shape.lanes.map_or(1.0, |(.., vectors)| vectors) * 0.3;
        }
        let spills = (registers - f64::from(self.target.vector_registers)).max(0.0);
        ports.access(spills, 1.0, false);
        ports.access(spills, 1.0, true);
        // Each loop of a register tile sets up addresses for all its copies, and they add up.
        let setup = shape.rows.map_or(0.0, |rows| rows.kind.width())
            + shape.lanes.map_or(0.0, |(.., vectors)| vectors)
            + pointers;
        let entry = levels.iter().filter(|_| whole).fold(0.0, |outside, level| {
            let own = match level.kind {
                LoopKind::Lanes { .. } => LANES_ENTRY,
                LoopKind::Plain
                    if self.sizes.is_constant[level.id] && level.trips <= LLVM_UNROLLS =>
                {
                    0.0
                }
                _ => LOOP_ENTRY,
            };
            // The triangles at the ends of a sweep, and on average half a strip, run as scalars.
            let own = match shape
                .lanes
                .filter(|_| shape.is_sweep() && level.id == levels[levels.len() - 1].id)
            {
                Some((rows, ..)) => {
                    let width = rows.kind.width();
                    width
                        * (1.2 * width + 0.5 * width * level.trips / rows.trips)
                        * 0.25
                        * nodes.len() as f64
                }
                None => own,
            };
            (outside + own + 3.0 * setup) / steps(level)
        });
        let latency =
            self.recurrence(stmts, levels, &nodes) + if spills > 0.0 { FORWARDING } else { 0.0 };
        let runs = levels.iter().map(|level| steps(level) / level.trips).product::<f64>()
            * stmts
                .iter()
                .map(|&stmt| {
                    self.facts[stmt].count
                        / if shape.lanes.is_some() { self.sizes.filled[stmt] } else { 1.0 }
                })
                .fold(0.0, f64::max);
        let runs = runs * self.ragged_ends(&shape);
        let copies = if ours { shape.copies(Depths::MAX) } else { LLVM_COPIES };
        if ports.scattered > MAX_SCATTERED && ours
            || ports.scatters && (!ours || shape.is_sweep())
            || ports.scatters_under_guard
        {
            return f64::INFINITY;
        }
        let is_packed = shape.lanes.is_none() && self.plain_loops != PlainLoops::Generated;
        let packing =
            if is_packed { (self.side_by_side(stmts, innermost) as f64).sqrt() } else { 1.0 };
        runs * ((ports.cycles() / packing).max(latency) + ports.conflicts + entry)
            + copies * (nodes.len() as f64 + 2.0) * CODE_SHARE * self.most_instances
    }

    /// How much longer a strip takes because a triangular loop inside it ends elsewhere in each lane.
    fn ragged_ends(&self, shape: &Shape) -> f64 {
        let Some((lanes, ..)) = shape.lanes.filter(|_| !shape.is_sweep()) else { return 1.0 };
        let inside = shape.levels.iter().skip_while(|level| level.id != lanes.id).skip(1);
        // Most tiles are clear of the diagonal.
        let tied = inside.filter(|level| {
            self.sizes.ties[level.id] >> lanes.depth & 1 == 1
                && self.sizes.spread[level.id] > 1.5
                && level.trips == self.sizes.trips[level.id]
        });
        tied.map(|level| 1.0 + RAGGED_STEP * (lanes.kind.width() / level.trips).min(1.0))
            .fold(1.0, f64::max)
    }

    /// The nodes that the statements evaluate, with the reference of each that is a read.
    fn live_nodes(
        &self,
        stmts: &[StmtId],
        packed: &[NodeId],
    ) -> BTreeMap<NodeId, Option<&Reference>> {
        let mut live = BTreeMap::new();
        for &stmt in stmts {
            let mut pending = self.scop.stmts[stmt]
                .assignment()
                .map_or(Vec::new(), |assignment| assignment.roots());
            while let Some(id) = pending.pop() {
                let reference =
                    self.facts[stmt].references.iter().find(|reference| reference.node == Some(id));
                if live.insert(id, reference).is_none() && !packed.contains(&id) {
                    pending.extend(self.scop.nodes[id].operands());
                }
            }
        }
        live
    }
}
