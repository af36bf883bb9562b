//! The cost of arithmetic: execution ports, the latency of recurrences, and registers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cycles, Level, Model, Path, PlainLoops, Reference};
use crate::expr::Var;
use crate::ir::{BinaryOp, CastOp, Flags, Op, UnaryOp};
use crate::schedule::directions::Depths;
use crate::scop::{LoopKind, Node, NodeId, Pack, StmtId, Tree};

/// Cycles to start and leave a loop, with one in lanes costing more for its tail.
const LOOP_ENTRY: f64 = 6.0;
const LANES_ENTRY: f64 = 20.0;
/// What each operation of generated code costs to compile, in cycles for each instance of the busiest
/// statement. Without it, statements that hardly run would be unrolled as eagerly as that one.
const CODE_SHARE: f64 = 5e-5;
/// The copies that LLVM makes of a loop that it vectorizes.
const LLVM_COPIES: f64 = 6.0;
/// The operations among which the core finds independent work.
const WINDOW: f64 = 150.0;
/// Cycles from a store to a load of the same address.
const FORWARDING: f64 = 7.0;
/// What a masked store may cost beyond a plain one, on a target that cannot mask every element.
const MASKED_STORE: f64 = 6.0;
/// The general registers that a loop has left for addresses.
const ADDRESS_REGISTERS: f64 = 12.0;
/// The bytes of rows that share a page.
const SHORT_ROWS: std::ops::Range<f64> = 256.0..2048.0;
/// The ways of a first-level cache.
const WAYS: f64 = 8.0;
/// Cycles to move a vector by one lane.
const SHIFT: f64 = 4.0;
/// A register tile that gathers or scatters more elements than this is not worth its code.
const MAX_SCATTERED: f64 = 32.0;
/// LLVM unrolls a loop in full if it has a constant length of no more than this.
const LLVM_UNROLLS: f64 = 16.0;

/// Cycles for which each kind of port is busy.
#[derive(Default)]
struct Ports {
    arithmetic: f64,
    divider: f64,
    loads: f64,
    stores: f64,
    instructions: f64,
    /// The most elements that one access or operation handles lane by lane.
    scattered: f64,
    /// Cycles that may be lost to lines that evict each other.
    conflicts: f64,
    /// Some store goes lane by lane, which keeps LLVM from vectorizing.
    scatters: bool,
}

/// The throughput of an operation, and its latency, in cycles.
enum Timing {
    Free,
    Pipelined(f64, f64),
    Divider(f64, f64),
    /// It runs lane by lane.
    Serial(f64),
}

fn timing(model: &Model, node: &Node) -> Timing {
    let Node::Apply { op, ty, args, .. } = node else {
        return if matches!(node, Node::Index(..)) {
            Timing::Pipelined(0.3, 0.0)
        } else {
            Timing::Free
        };
    };
    match op {
        Op::Unary(UnaryOp::FNeg | UnaryOp::Freeze) | Op::Cast(CastOp::Bitcast) => Timing::Free,
        Op::Binary(BinaryOp::FDiv) => Timing::Divider(4.5, 13.0),
        Op::Unary(UnaryOp::Sqrt) => Timing::Divider(8.0, 18.0),
        Op::Call(callee) if callee.is_sqrt() => Timing::Divider(8.0, 18.0),
        Op::Call(_) => Timing::Serial(20.0),
        Op::Load(_) => Timing::Serial(1.5),
        Op::Unary(UnaryOp::CtPop | UnaryOp::Ctlz | UnaryOp::Cttz)
            if model.target.vector_bits < 512 =>
        {
            Timing::Pipelined(2.2, 6.0)
        }
        _ if op.is_division() && matches!(model.scop.nodes[args[1]], Node::Const(..)) => {
            Timing::Pipelined(2.5, 8.0)
        }
        _ if op.is_division() => Timing::Serial(8.0),
        Op::Ternary(_) if ty.is_float() && !model.target.fma => Timing::Pipelined(1.0, 4.0),
        Op::Select | Op::FCmp(_) => Timing::Pipelined(0.4, 0.5),
        // Most cores have adders beside their multipliers.
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub) => Timing::Pipelined(0.38, 3.5),
        _ if ty.is_float() => Timing::Pipelined(0.5, 3.5),
        Op::Binary(BinaryOp::Mul) => Timing::Pipelined(0.7, 3.0),
        _ => Timing::Pipelined(0.3, 1.0),
    }
}

/// The register tile around a block of statements.
struct Shape<'a> {
    levels: &'a [Level],
    rows: Option<Level>,
    lanes: Option<(Level, f64, f64)>,
}

impl Shape<'_> {
    fn new(levels: &[Level]) -> Shape<'_> {
        let rows = levels
            .iter()
            .find(|level| matches!(level.kind, LoopKind::Jam(_) | LoopKind::Unroll(_)))
            .copied();
        let lanes = levels.iter().find_map(|level| {
            level.kind.vectors().map(|(lanes, vectors)| (*level, lanes.into(), vectors.into()))
        });
        Shape { levels, rows, lanes }
    }

    fn is_sweep(&self) -> bool {
        self.lanes.is_some_and(|(level, ..)| matches!(level.kind, LoopKind::Sweep { .. }))
    }

    fn along_lanes(&self, varies: Depths) -> Option<(Level, f64, f64)> {
        self.lanes.filter(|(level, ..)| varies >> level.depth & 1 == 1)
    }

    fn rows(&self, varies: Depths) -> f64 {
        self.rows
            .filter(|level| varies >> level.depth & 1 == 1)
            .map_or(1.0, |level| level.kind.width())
    }

    /// How many registers a value that depends on these loops fills.
    fn copies(&self, varies: Depths) -> f64 {
        self.rows(varies) * self.along_lanes(varies).map_or(1.0, |(.., vectors)| vectors)
    }

    /// How often a value is computed in each run of the block, if it is hoisted as far as it can be.
    fn frequency(&self, varies: Depths) -> f64 {
        let invariant = self.levels.iter().rev().take_while(|level| varies >> level.depth & 1 == 0);
        self.copies(varies) / invariant.map(steps).product::<f64>()
    }
}

/// The steps of a loop; the last of a register tile is on average half empty.
fn steps(level: &Level) -> f64 {
    if level.kind == LoopKind::Plain {
        level.trips
    } else {
        (level.trips / level.kind.width() + 0.4).max(1.0)
    }
}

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
            Tree::Threads(.., body)
            | Tree::Bisect { bulk: body, .. }
            | Tree::Peel { bulk: body, .. } => self.compute(body, path, false, cycles),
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
        let as_written = self.run(stmts, &path.levels, path, true, whole);
        let Some((last, outside)) = path.levels.split_last() else { return as_written };
        let is_scalar = path.levels.iter().all(|level| level.kind == LoopKind::Plain);
        let placed = outside.iter().fold(0, |placed, level| placed | 1 << level.depth);
        let reorders = |stmt: StmtId| {
            self.scop.stmts[stmt].assignment().is_some_and(|assignment| {
                match &self.scop.nodes[assignment.value] {
                    Node::Apply { op: Op::Binary(_) | Op::Ternary(_), ty, flags, .. } => {
                        ty.is_int() || flags.has(Flags::REASSOC)
                    }
                    _ => false,
                }
            })
        };
        let vectorizes = || {
            !stmts.iter().any(|&stmt| self.scop.sets_errno(stmt))
                && self.graph.open(stmts, placed).all(|edge| {
                    let (source, sink) = (edge.dependence.source, edge.dependence.sink);
                    let is_harmless = if edge.dependence.accumulates {
                        reorders(source)
                    } else {
                        source == sink && !edge.is_flow()
                    };
                    is_harmless || edge.open(placed).all(|direction| direction.forwards == 0)
                })
        };
        match self.lanes(stmts, last.depth).filter(|_| {
            whole && self.plain_loops != PlainLoops::Scalar && is_scalar && vectorizes()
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
        let (mut ports, mut seen) = (Ports::default(), Vec::new());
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
                (Some(reference), _) => {
                    self.access(&mut ports, reference, (&shape, path), stmts, &mut seen)
                }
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
                self.access(&mut ports, target, (&shape, path), stmts, &mut seen);
                let moves = |level: &Level| target.varies >> level.depth & 1 == 1;
                if shape.lanes.is_some()
                    && levels.last().is_some_and(moves)
                    && self.stores_under_mask(stmt)
                {
                    // Of plain stores to one place, only the last row's is left.

                    ports.stores += shape.frequency(if target.is_guarded {
                        Depths::MAX
                    } else {
                        target.varies
                    }) * MASKED_STORE;
                }
                // Other things being equal, stores should go along their rows.
                if levels
                    .last()
                    .is_some_and(|last| moves(last) && target.close >> last.depth & 1 == 0)
                {
                    ports.stores += shape.frequency(target.varies) * 0.3;
                }
            }
            if target.varies & innermost == 0 || path.in_register(target) {
                registers += shape.copies(target.varies);
            }
        }
        // Each row of each array needs a register for its address, or else a load.
        let pointers = (self.pointers(stmts, &shape, path) - ADDRESS_REGISTERS).max(0.0);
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
        let copies = if ours { shape.copies(Depths::MAX) } else { LLVM_COPIES };
        if ports.scattered > MAX_SCATTERED && ours || ports.scatters && (!ours || shape.is_sweep())
        {
            return f64::INFINITY;
        }
        // LLVM packs scalar statements that store side by side into short vectors.
        let targets = || {
            stmts
                .iter()
                .filter_map(|&stmt| self.facts[stmt].references.last())
                .filter(|it| !it.temporary)
        };
        let side_by_side = targets()
            .map(|one| targets().filter(|other| other.pattern == one.pattern).count())
            .max();
        let packing = side_by_side
            .filter(|_| shape.lanes.is_none() && self.plain_loops != PlainLoops::Generated)
            .map_or(1.0, |count| (count as f64).sqrt());
        runs * ((ports.cycles() / packing).max(latency) + ports.conflicts + entry)
            + copies * (nodes.len() as f64 + 2.0) * CODE_SHARE * self.most_instances
    }

    /// How many addresses move with the innermost loop, and lie no constant distance from each other.
    fn pointers(&self, stmts: &[StmtId], shape: &Shape, path: &Path) -> f64 {
        let Some(last) = shape.levels.last() else { return 0.0 };
        let mut all: Vec<(&Reference, f64)> = Vec::new();
        for reference in stmts.iter().flat_map(|&stmt| &self.facts[stmt].references) {
            let is_packed = reference.node.is_some_and(|node| path.packed.contains(&node));
            let is_new = !all.iter().any(|(known, _)| {
                (known.array, &known.pointer) == (reference.array, &reference.pointer)
            });
            if reference.varies >> last.depth & 1 == 1
                && !path.in_register(reference)
                && !is_packed
                && is_new
            {
                let is_own = |rows: &Level| {
                    let stride = reference.pointer.linear_in(Var::Counter(rows.depth));
                    reference.shifted >> rows.depth & 1 == 0
                        && stride.is_none_or(|(stride, _)| stride.as_const().is_none())
                };
                all.push((
                    reference,
                    shape.rows.filter(is_own).map_or(1.0, |rows| rows.kind.width()),
                ));
            }
        }
        all.iter().map(|(_, rows)| rows).sum()
    }

    /// Whether `stmt` needs a slow masked store. LLVM makes one of a choice between new and old, too.
    fn stores_under_mask(&self, stmt: StmtId) -> bool {
        let nodes = &self.scop.nodes;
        let Some(assignment) = self.scop.stmts[stmt].assignment().filter(|_| !self.target.masks(8))
        else {
            return false;
        };
        let is_old = |id: &NodeId| matches!(&nodes[*id], Node::Read(place, _) if place.same_as(&assignment.target));
        let keeps_old = match &nodes[assignment.value] {
            // A choice by the old value's own comparison is a minimum or a maximum.
            Node::Apply { op: Op::Select, args, .. } => {
                args[1..].iter().any(is_old) && !nodes[args[0]].operands().any(|id| is_old(&id))
            }
            _ => false,
        };
        assignment.guard.is_some() || keeps_old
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

    /// Counts an access. `seen` has the patterns whose squares are paid for, and whether as stores.
    fn access(
        &self,
        ports: &mut Ports,
        reference: &Reference,
        (shape, path): (&Shape, &Path),
        stmts: &[StmtId],
        seen: &mut Vec<(usize, bool)>,
    ) {
        let (mut times, writes) = (shape.frequency(reference.varies), reference.node.is_none());
        let is_shared = |rows: Level| {
            matches!(rows.kind, LoopKind::Unroll(_)) && reference.shifted >> rows.depth & 1 == 1
        };
        if !writes && shape.rows.is_some_and(is_shared) {
            times /= shape.rows(reference.varies);
        }
        // Where the hardware has no masks, LLVM tests each lane. That is at least a lot of code.
        if let Some((level, lanes, _)) = shape
            .along_lanes(reference.varies)
            .filter(|_| !self.target.masks(8 * reference.bytes as u32))
        {
            let shared = shape.rows.map_or(0, |rows| 1 << rows.depth) | 1 << level.depth;
            let mut inside = shape.levels.iter().skip_while(|other| other.id != level.id).skip(1);
            if reference.is_guarded && !shape.is_sweep() {
                ports.instructions += times * lanes * 3.0;
                ports.scattered = ports.scattered.max(times * lanes);
            } else if !shape.is_sweep()
                && inside.any(|other| self.sizes.ties[other.id] & shared != 0)
            {
                ports.scattered = ports.scattered.max(times * lanes / 2.0);
            }
        }
        // Prefetchers lose track of a stream that is read in turns from several places of one page.
        if shape.rows.is_some_and(|rows| {
            matches!(rows.kind, LoopKind::Unroll(_))
                && SHORT_ROWS.contains(&self.stride(reference, rows.id))
        }) {
            ports.conflicts += times * 0.5;
        }
        let Some((level, lanes, _)) = shape.along_lanes(reference.varies).filter(|(level, ..)| {
            reference.contiguous >> level.depth & 1 == 0 && !path.is_in_strip(reference, level)
        }) else {
            return ports.access(times, 1.0, writes);
        };
        let fellows = || {
            stmts
                .iter()
                .flat_map(|&stmt| &self.facts[stmt].references)
                .filter(|other| other.array == reference.array)
        };
        let stores = || fellows().filter(|other| other.node.is_none());
        if reference.close >> level.depth & 1 == 1 {
            let stride = self.stride(reference, level.id) / reference.bytes;
            // Stores must fill the gaps between each other's lanes.
            if !writes
                || stores().filter(|other| other.pattern == reference.pattern).count() as f64
                    >= stride
            {
                ports.access(times * if writes { 1.0 } else { stride }, 1.0, writes);
                return ports.compute(times * stride, 0.6);
            }
        }
        let is_irregular = reference.irregular >> level.depth & 1 == 1;
        let operations: usize = stmts.iter().map(|&stmt| self.facts[stmt].nodes.len() + 1).sum();
        let has_squares = shape.levels.last().is_some_and(|last| last.kind == LoopKind::Plain && last.trips >= 8.0 && reference.contiguous >> last.depth & 1 == 1)
            && !is_irregular
            && lanes <= LoopKind::MAX_SQUARE_LANES.into()
            && operations as f64 * shape.copies(Depths::MAX) * lanes <= LoopKind::MAX_SQUARE_OPERATIONS as f64
            && fellows().any(|other| !other.is_guarded)
            && stores().all(|one| !one.is_guarded && stores().all(|other| one.address == other.address))
            // A square cannot be held back while the same array is read another way.
            && (stores().next().is_none() || fellows().all(|other| other.pattern == reference.pattern));
        if !has_squares {
            ports.scatters |= writes;
            // A lane that may be off needs a test.
            ports.instructions += times * lanes * if reference.is_guarded { 3.0 } else { 0.0 };
            ports.scattered = ports.scattered.max(times * lanes);
            ports.instructions += times * lanes * if is_irregular { 3.0 } else { 0.5 };
            ports.access(times, lanes, writes);
        } else if seen.contains(&(reference.pattern, writes)) {
            ports.compute(times, 0.4);
        } else {
            seen.push((reference.pattern, writes));
            // Each row needs its address, and a square seldom fits in the registers that are left.
            ports.access(times * 2.0, 1.0, writes);
            ports.compute(times * lanes.log2(), 0.6);
            // Rows of a length that is a power of two evict each other before their lines are used up.
            let rows = lanes * shape.copies(reference.varies) * seen.len() as f64;
            let may_collide = reference
                .pointer
                .linear_in(Var::Counter(level.depth))
                .and_then(|(stride, _)| stride.as_const())
                .is_none_or(|stride| stride % 512 == 0);
            if rows > WAYS
                && may_collide
                && lanes * reference.bytes < self.target.cache_line_bytes.into()
                && !shape.is_sweep()
            {
                ports.conflicts += times * if writes { 2.5 } else { 1.5 };
            }
        }
    }

    /// The cycles from one iteration of the innermost loop to the next, along the values it carries.
    fn recurrence(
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
        growth * steps
    }
}

impl Ports {
    fn compute(&mut self, times: f64, throughput: f64) {
        self.arithmetic += times * throughput;
        self.instructions += times;
    }

    /// A vector in several `parts` is put together, or taken apart, one lane at a time.
    fn access(&mut self, times: f64, parts: f64, writes: bool) {
        *(if writes { &mut self.stores } else { &mut self.loads }) +=
            times * parts * if writes { 1.0 } else { 0.5 };
        self.instructions += times * parts;
        self.compute(times * (parts - 1.0), 0.4);
    }

    fn cycles(&self) -> f64 {
        let ports = [
            self.arithmetic,
            self.divider,
            self.loads,
            self.stores,
            (self.instructions + 1.5) / 4.5,
        ];
        // No port is ever kept perfectly busy while others have work too.
        ports.into_iter().fold(0.0, f64::max) + 0.05 * ports.into_iter().sum::<f64>()
    }
}
