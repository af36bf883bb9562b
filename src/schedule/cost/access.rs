//! What the loads and stores of a block ask of the ports, according to how their lanes lie.

use super::ports::Ports;
use super::shape::{Shape, steps};
use super::{Level, Model, Path, PlainLoops, Reference};
use crate::expr::Var;
use crate::ir::Op;
use crate::schedule::directions::Depths;
use crate::scop::{LoopKind, Node, NodeId, StmtId};

/// What a masked store may cost beyond a plain one, on a target that cannot mask every element.
const MASKED_STORE: f64 = 6.0;
/// The cycles from a store to a load of only a part of it.
const OVERLAP_STALL: f64 = 15.0;
/// The bytes of rows that share a page.
const SHORT_ROWS: std::ops::Range<f64> = 256.0..2048.0;
/// Elements that are gathered from more rows than this at once evict each other.
const GATHERED_ROWS: f64 = 16.0;
/// The ways of a first-level cache.
const WAYS: f64 = 8.0;

/// The accesses of one block.
pub(super) struct Accesses<'a> {
    model: &'a Model<'a>,
    stmts: &'a [StmtId],
    shape: &'a Shape<'a>,
    path: &'a Path,
    /// The patterns whose squares are paid for, and whether as stores.
    squares: Vec<(usize, bool)>,
}

impl<'a> Accesses<'a> {
    pub fn new(
        model: &'a Model,
        stmts: &'a [StmtId],
        shape: &'a Shape,
        path: &'a Path,
    ) -> Accesses<'a> {
        Accesses { model, stmts, shape, path, squares: Vec::new() }
    }

    fn references(&self) -> impl Iterator<Item = &'a Reference> + use<'a> {
        let model = self.model;
        self.stmts.iter().flat_map(move |&stmt| &model.facts[stmt].references)
    }

    fn fellows(&self, of: &Reference) -> Vec<&'a Reference> {
        self.references().filter(|other| other.array == of.array).collect()
    }

    /// Counts the store of `stmt`.
    pub fn store(&mut self, ports: &mut Ports, stmt: StmtId, target: &Reference) {
        self.count(ports, target);
        let shape = self.shape;
        let Some(last) = shape.levels.last().filter(|last| target.varies >> last.depth & 1 == 1)
        else {
            return;
        };
        if shape.lanes.is_some() && self.stores_under_mask(stmt) {
            // Of plain stores to one place, only the last row's is left.
            let kept = if target.is_guarded { Depths::MAX } else { target.varies };
            ports.stores += shape.frequency(kept) * MASKED_STORE;
            // The next row cannot load what a masked store has left until that is in the cache.
            let waits = shape.frequency(kept) - shape.frequency(target.varies);
            ports.conflicts += waits * OVERLAP_STALL / 2.0;
        }
        // A vector that overlaps one just stored, but not exactly, waits until that is in the cache.
        if let [.., around, lanes] = shape.levels
            && lanes.kind.vectors().is_some()
            && (target.close & target.varies) >> around.depth & 1 == 1
            && self.model.stride(target, around.id) == self.model.stride(target, lanes.id)
            && self.fellows(target).iter().any(|it| it.node.is_some())
        {
            ports.conflicts += OVERLAP_STALL / steps(lanes);
        }
        // Other things being equal, stores should go along their rows.
        if target.close >> last.depth & 1 == 0 {
            ports.stores += shape.frequency(target.varies) * 0.3;
        }
    }

    pub fn count(&mut self, ports: &mut Ports, reference: &Reference) {
        let (shape, writes) = (self.shape, reference.node.is_none());
        let mut times = shape.frequency(reference.varies);
        if let Some(rows) = shape.rows.filter(|rows| matches!(rows.kind, LoopKind::Unroll(_))) {
            if !writes && reference.shifted >> rows.depth & 1 == 1 {
                times /= shape.rows(reference.varies);
            }
            // Prefetchers lose track of a stream that is read in turns from several places of a page.
            if SHORT_ROWS.contains(&self.model.stride(reference, rows.id)) {
                ports.conflicts += times * 0.5;
            }
        }
        let Some((level, lanes, _)) = shape.along_lanes(reference.varies) else {
            return ports.access(times, 1.0, writes);
        };
        self.mask(ports, reference, &level, times * lanes);
        let stride = self.model.stride(reference, level.id) / reference.bytes;
        let beside = self
            .fellows(reference)
            .iter()
            .filter(|it| it.node.is_none() && it.pattern == reference.pattern)
            .count();
        if reference.contiguous >> level.depth & 1 == 1 || self.path.is_in_strip(reference, &level)
        {
            ports.access(times, 1.0, writes);
        } else if reference.close >> level.depth & 1 == 1
            && (!writes || beside as f64 >= stride && !reference.is_guarded)
        {
            // Stores must fill the gaps between each other's lanes.
            ports.access(times * if writes { 1.0 } else { stride }, 1.0, writes);
            ports.compute(times * stride, 0.6);
        } else if self.has_squares(reference, &level, lanes) {
            self.square(ports, reference, &level, (times, lanes));
        } else {
            let address = if reference.irregular >> level.depth & 1 == 1 { 3.0 } else { 0.5 };
            let test = if reference.is_guarded { 3.0 } else { 0.0 };
            ports.instructions += times * lanes * (address + test);
            ports.scattered = ports.scattered.max(times * lanes);
            let has_inner_loop = shape.levels.last().is_some_and(|last| last.id != level.id);
            if has_inner_loop && level.kind.width() > GATHERED_ROWS {
                ports.conflicts += times * lanes * 0.4;
            }
            ports.scatters |= writes;
            ports.scatters_under_guard |= writes && reference.is_guarded;
            ports.access(times, lanes, writes);
        }
    }

    /// Where the hardware has no masks, LLVM tests each lane. That is at least a lot of code.
    fn mask(&self, ports: &mut Ports, reference: &Reference, lanes: &Level, elements: f64) {
        let (model, shape) = (self.model, self.shape);
        if model.target.masks(8 * reference.bytes as u32) || shape.is_sweep() {
            return;
        }
        let shared = shape.rows.map_or(0, |rows| 1 << rows.depth) | 1 << lanes.depth;
        let mut inside = shape.levels.iter().skip_while(|other| other.id != lanes.id).skip(1);
        if reference.is_guarded {
            ports.instructions += elements * 3.0;
            ports.scattered = ports.scattered.max(elements);
        } else if inside.any(|other| model.sizes.ties[other.id] & shared != 0) {
            ports.scattered = ports.scattered.max(elements / 2.0);
        }
    }

    /// Whether code generation can transpose `reference`, whose lanes go across rows.
    fn has_squares(&self, reference: &Reference, level: &Level, lanes: f64) -> bool {
        let goes_along = |last: &Level| {
            last.kind == LoopKind::Plain
                && last.trips >= 8.0
                && reference.contiguous >> last.depth & 1 == 1
        };
        let operations: usize =
            self.stmts.iter().map(|&stmt| self.model.facts[stmt].nodes.len() + 1).sum();
        let fits = lanes <= LoopKind::MAX_SQUARE_LANES.into()
            && operations as f64 * self.shape.copies(Depths::MAX) * lanes
                <= LoopKind::MAX_SQUARE_OPERATIONS as f64;
        let fellows = self.fellows(reference);
        // A square cannot be held back while the same array is touched another way.
        let can_hold = |store: &&Reference| {
            !store.is_guarded
                && fellows.iter().all(|other| {
                    other.pattern == store.pattern
                        && (other.node.is_some() || other.address == store.address)
                })
        };
        self.shape.levels.last().is_some_and(goes_along)
            && fits
            && reference.irregular >> level.depth & 1 == 0
            && fellows.iter().any(|other| !other.is_guarded)
            && fellows.iter().filter(|other| other.node.is_none()).all(can_hold)
    }

    fn square(
        &mut self,
        ports: &mut Ports,
        reference: &Reference,
        level: &Level,
        (times, lanes): (f64, f64),
    ) {
        let writes = reference.node.is_none();
        if self.squares.contains(&(reference.pattern, writes)) {
            return ports.compute(times, 0.4);
        }
        self.squares.push((reference.pattern, writes));
        // Each row needs its address, and a square seldom fits in the registers that are left.
        ports.access(times * 2.0, 1.0, writes);
        ports.compute(times * lanes.log2(), 0.6);
        // Rows whose length is a power of two evict each other before their lines are used up.
        let rows = lanes * self.shape.copies(reference.varies) * self.squares.len() as f64;
        let stride = reference.pointer.linear_in(Var::Counter(level.depth));
        let may_collide =
            stride.and_then(|it| it.0.as_const()).is_none_or(|bytes| bytes % 512 == 0);
        let splits_lines = lanes * reference.bytes < self.model.target.cache_line_bytes.into();
        if rows > WAYS && may_collide && splits_lines && !self.shape.is_sweep() {
            ports.conflicts += times * if writes { 2.5 } else { 1.5 };
        }
    }

    /// How many addresses move with the innermost loop, and lie no constant distance from each other.
    pub fn pointers(&self) -> f64 {
        let Accesses { shape, path, .. } = *self;
        let Some(last) = shape.levels.last() else { return 0.0 };
        let mut all: Vec<(&Reference, f64)> = Vec::new();
        for reference in self.references() {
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

    /// Whether `stmt` needs a slow masked store. In the original, so does a choice of new or old.
    fn stores_under_mask(&self, stmt: StmtId) -> bool {
        let nodes = &self.model.scop.nodes;
        let Some(assignment) =
            self.model.scop.stmts[stmt].assignment().filter(|_| !self.model.target.masks(8))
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
        assignment.guard.is_some() || keeps_old && self.model.plain_loops != PlainLoops::Generated
    }
}
