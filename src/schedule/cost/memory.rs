//! The cost of cache misses.
//!
//! For each cache, find the outermost loop of which one iteration fits. Within one run of that loop,
//! each line that is touched misses once.

use std::collections::BTreeMap;

use super::{Cycles, Model, Path, PlainLoops, Reference};
use crate::schedule::directions::Depths;
use crate::scop::{ArrayId, LoopId, LoopKind, Member, StmtId, Tree};

/// The cycles, beyond those of the levels before, to bring in a line that misses each cache.
const MISS: [f64; 3] = [1.3, 1.5, 8.0];
/// How much dearer a miss is if no prefetcher sees it coming, and it needs another page.
const UNFORESEEN: f64 = 4.0;
/// A run of lines shorter than this is over before a prefetcher helps.
const STREAM_BYTES: f64 = 512.0;
const PAGE_BYTES: f64 = 4096.0;
/// The prefetchers follow this many runs at once.
const STREAMS: f64 = 20.0;
/// With more runs than this for each array, they start to fall behind.
const EASY_STREAMS: f64 = 8.0;
/// The share of a cache that data can fill before it starts to evict itself.
const USABLE: f64 = 0.7;

/// How far the descent has come.
#[derive(Clone)]
struct Descent {
    path: Path,
    /// The caches whose misses are counted already.
    counted: [bool; 3],
    /// How much more data is touched than the extents suggest.
    growth: f64,
}

impl Model<'_> {
    pub(super) fn memory(&self, tree: &Tree, around: &[LoopId], path: Path, cycles: &mut Cycles) {
        let stmts = tree.stmts();
        let order = self.orders(tree, around, &path);
        let everything = self.footprint(&stmts, &path, &order);
        let mut descent = Descent {
            path,
            counted: self.capacities().map(|capacity| everything <= capacity),
            growth: 1.0,
        };
        for &id in around {
            self.step(&stmts, &mut descent, &order, cycles, |path| {
                self.enter(path, id, stmts[0], LoopKind::Plain);
                1.0
            });
        }
        self.descend(tree, descent, &order, cycles)
    }

    /// The cycles to fetch, once for each tile, all that `stmts` touch in tiles along `members`.
    pub fn cost_of_streaming(
        &self,
        stmts: &[StmtId],
        placed: Depths,
        members: &[Member],
        side: f64,
    ) -> f64 {
        let mut lines = 0.0;
        for &stmt in stmts {
            let (facts, loops) = (&self.facts[stmt], &self.scop.stmts[stmt].loops);
            let extent = |id: LoopId| {
                if members.iter().any(|member| member.source == Some(id)) {
                    side
                } else {
                    self.sizes.trips[id]
                }
            };
            for reference in &facts.references {
                let reuse: f64 = (0..loops.len())
                    .filter(|depth| (reference.varies | placed) >> depth & 1 == 0)
                    .map(|depth| extent(loops[depth]))
                    .product();
                lines +=
                    facts.count / reuse * reference.bytes / f64::from(self.target.cache_line_bytes);
            }
        }
        lines * (MISS[0] + MISS[1])
    }

    /// Whether all that the Scop touches fits in the second-level cache.
    pub fn fits_in_l2(&self) -> bool {
        let (tree, path) = (&self.scop.schedule, self.start());
        self.footprint(&tree.stmts(), &path, &self.orders(tree, &[], &path)) <= self.capacities()[1]
    }

    fn capacities(&self) -> [f64; 3] {
        [self.target.l1_bytes, self.target.l2_bytes, self.target.l3_bytes]
            .map(|bytes| bytes as f64 * USABLE)
    }

    /// The path to each statement.
    fn orders(&self, tree: &Tree, around: &[LoopId], start: &Path) -> BTreeMap<StmtId, Path> {
        fn walk(model: &Model, tree: &Tree, mut path: Path, found: &mut BTreeMap<StmtId, Path>) {
            match tree {
                Tree::Stmt(stmt) => _ = found.entry(*stmt).or_insert(path.clone()),
                Tree::Loop(member, kind, _) => {
                    if let Some((id, &stmt)) = member.source.zip(member.exprs.keys().next()) {
                        model.enter(&mut path, id, stmt, *kind);
                    }
                }
                Tree::Tile(member, size, _) => _ = model.enter_tile(&mut path, member, size),
                Tree::Sequence(parts) => {
                    parts.iter().for_each(|part| model.expand(&mut path, part))
                }
                Tree::Pack(pack, _) => {
                    path.packed.extend(model.scop.nodes.reachable(&[pack.operand]))
                }
                _ => {}
            }
            tree.children().into_iter().for_each(|child| walk(model, child, path.clone(), found));
        }
        let (mut path, mut found) = (start.clone(), BTreeMap::new());
        around.iter().for_each(|&id| self.enter(&mut path, id, tree.stmts()[0], LoopKind::Plain));
        walk(self, tree, path, &mut found);
        found
    }

    fn descend(
        &self,
        tree: &Tree,
        mut descent: Descent,
        order: &BTreeMap<StmtId, Path>,
        cycles: &mut Cycles,
    ) {
        if descent.counted == [true; 3] {
            return;
        }
        let stmts = tree.stmts();
        match tree {
            Tree::Loop(member, kind, _) => self.step(&stmts, &mut descent, order, cycles, |path| {
                member.source.into_iter().for_each(|id| self.enter(path, id, stmts[0], *kind));
                1.0
            }),
            Tree::Tile(member, size, _) => self.step(&stmts, &mut descent, order, cycles, |path| {
                self.enter_tile(path, member, size)
            }),
            Tree::Stmt(_) => self.step(&stmts, &mut descent, order, cycles, |_| 1.0),
            _ => {}
        }
        // What is not bulk runs in cache.
        let count =
            if matches!(tree, Tree::Bisect { .. } | Tree::Peel { .. }) { 1 } else { usize::MAX };
        for child in tree.children().into_iter().take(count) {
            self.descend(child, descent.clone(), order, cycles);
        }
    }

    /// Goes one level down, and counts the misses of each cache in which an iteration now fits.
    fn step(
        &self,
        stmts: &[StmtId],
        descent: &mut Descent,
        order: &BTreeMap<StmtId, Path>,
        cycles: &mut Cycles,
        enter: impl FnOnce(&mut Path) -> f64,
    ) {
        let (whole, growth) = (descent.path.clone(), descent.growth);
        let levels = descent.path.levels.len();
        descent.growth += enter(&mut descent.path) - 1.0;
        // A skewed tile moves as its outermost loop goes round; one iteration stays in place.
        if descent.path.levels.len() > levels {
            descent.growth = 1.0;
        }
        let iteration = self.footprint(stmts, &descent.path, order);
        let mut miss = 0.0;
        for (cache, capacity) in self.capacities().into_iter().enumerate() {
            if iteration <= capacity && !std::mem::replace(&mut descent.counted[cache], true) {
                // The tile next door has just brought the overlap into the last cache.
                miss += MISS[cache] * if cache < 2 { growth } else { 1.0 };
            }
        }
        if miss == 0.0 {
            return;
        }
        let traffic = self.total(stmts, order, |stmt, reference| {
            let per_run: f64 =
                self.scop.stmts[stmt].loops.iter().map(|&id| whole.extents[id]).product();
            let dirty = if reference.node.is_none() { 1.5 } else { 1.0 };
            let surprise = self.surprise(reference, &order[&stmt]);
            self.lines(reference, &whole, &order[&stmt]) * self.facts[stmt].count / per_run
                * dirty
                * surprise
        });
        for (stmt, lines) in traffic {
            *cycles.entry(stmt).or_default() += lines * miss;
        }
    }

    /// The `measure` of what `stmts` touch. Statements go through the same elements of an array, so
    /// each gets only what it adds to those before, and only its own different ways add up.
    fn total(
        &self,
        stmts: &[StmtId],
        order: &BTreeMap<StmtId, Path>,
        measure: impl Fn(StmtId, &Reference) -> f64,
    ) -> Vec<(StmtId, f64)> {
        let (mut by_array, mut added) = (BTreeMap::<ArrayId, f64>::new(), Vec::new());
        for &stmt in stmts {
            let mut by_pattern: BTreeMap<(ArrayId, usize), f64> = BTreeMap::new();
            for reference in self.facts[stmt]
                .references
                .iter()
                .filter(|reference| !order[&stmt].in_register(reference))
            {
                let known = by_pattern.entry((reference.array, reference.pattern)).or_default();
                *known = known.max(measure(stmt, reference));
            }
            for ways in Vec::from_iter(by_pattern).chunk_by(|a, b| a.0.0 == b.0.0) {
                let known = by_array.entry(ways[0].0.0).or_default();
                let more = (ways.iter().map(|way| way.1).sum::<f64>() - *known).max(0.0);
                *known += more;
                added.push((stmt, more));
            }
        }
        added
    }

    /// The bytes of cache that one run of the node at `path` needs.
    fn footprint(&self, stmts: &[StmtId], path: &Path, order: &BTreeMap<StmtId, Path>) -> f64 {
        let lines =
            self.total(stmts, order, |stmt, reference| self.lines(reference, path, &order[&stmt]));
        lines.iter().map(|part| part.1).sum::<f64>() * f64::from(self.target.cache_line_bytes)
    }

    fn is_packed(reference: &Reference, order: &Path) -> bool {
        reference.node.is_some_and(|node| order.packed.contains(&node))
    }

    /// The cache lines that `reference` touches in one run of the node at `path`.
    fn lines(&self, reference: &Reference, path: &Path, order: &Path) -> f64 {
        let line = f64::from(self.target.cache_line_bytes);

        let strides = self.patterns[reference.pattern]
            .strides
            .iter()
            .filter(|(id, _)| !order.contracts(reference, *id));
        let loops = strides.map(|&(id, stride)| (stride, path.extents[id]));
        if Model::is_packed(reference, order) {
            return loops.map(|(_, extent)| extent).product::<f64>() * reference.bytes / line;
        }
        let halo = self.halos[reference.pattern]
            .iter()
            .map(|&(low, high, stride)| (stride.abs(), ((high - low) as f64).min(8.0) + 1.0));
        let mut steps: Vec<(f64, f64)> =
            loops.chain(halo).filter(|&(stride, extent)| stride > 0.0 && extent > 1.0).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        steps.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 - 1.0 } else { 0.0 };
            next.0 == kept.0
        });
        let (mut run, mut runs) = (reference.bytes, 1.0);
        for (stride, extent) in steps {
            if stride <= run + line {
                run += stride * (extent - 1.0);
            } else {
                runs *= extent;
            }
        }
        runs * ((run - reference.bytes) / line + 1.0)
    }

    /// How much dearer the misses of `reference` are than those of a stream. Prefetchers follow a
    /// few long runs of memory at a time, each in a page of its own.
    fn surprise(&self, reference: &Reference, order: &Path) -> f64 {
        let strides = &self.patterns[reference.pattern].strides;
        let shares_pages = order.levels.iter().any(|level| {
            matches!(level.kind, LoopKind::Unroll(_))
                && strides.iter().any(|&(id, stride)| {
                    id == level.id && (STREAM_BYTES..PAGE_BYTES).contains(&stride)
                })
        });
        let (mut run, mut streams) = (reference.bytes, 1.0);
        for &(id, step, steps) in
            order.walk.iter().rev().filter(|(id, ..)| !order.contracts(reference, *id))
        {
            let Some(&(_, stride)) = strides.iter().find(|(own, _)| *own == id) else { continue };
            if stride * step <= run + f64::from(self.target.cache_line_bytes) {
                run += stride * step * (steps - 1.0);
            } else {
                streams *= steps;
            }
            if run >= PAGE_BYTES || streams > STREAMS {
                break;
            }
        }
        // Code generation prefetches for a strip of lanes that goes down columns. That gains nothing
        // over an original which has such strips already.
        let is_prefetched = order.levels.iter().any(|level| {
            let is_by_hand = level.is_exact && self.plain_loops == PlainLoops::Original;
            (level.kind.vectors().is_some() || is_by_hand)
                && reference.contiguous >> level.depth & 1 == 1
        });
        match () {
            _ if Model::is_packed(reference, order) => 1.0,
            _ if streams > STREAMS => {
                let worst = if is_prefetched && run < STREAM_BYTES {
                    UNFORESEEN.sqrt()
                } else {
                    UNFORESEEN
                };
                1.0 + (worst - 1.0) * (STREAM_BYTES / run).min(1.0)
            }
            _ if shares_pages => UNFORESEEN,
            _ => (streams / EASY_STREAMS).sqrt().max(1.0),
        }
    }
}
