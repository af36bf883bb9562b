//! The cost model: an estimate, in cycles, of running a schedule tree at nominal sizes.
//!
//! It is meant to rank schedules of one nest, on any recent out-of-order core. Arithmetic and memory
//! traffic are estimated apart, and taken to overlap in part within each inner loop.

mod access;
mod compute;
mod llvm;
mod memory;
mod ports;
mod recurrence;
mod reference;
mod shape;

use std::collections::{BTreeMap, HashMap};

use cranelift_entity::SecondaryMap;

use self::reference::{Pattern, Reference};
use super::directions::{Depths, Graph, each, outer};
use super::sizes::Sizes;
use crate::Target;
use crate::expr::Var;
use crate::ir::Type;
use crate::isl::Result;
use crate::scop::{ArrayId, LoopId, LoopKind, Member, Node, NodeId, Scop, StmtId, TileSize, Tree};

/// The cycles, for each byte, to map and clear fresh pages.
pub(super) const PAGING: f64 = 1.5;

/// What the model knows about a statement.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub nodes: Vec<NodeId>,
    /// The target comes last.
    pub references: Vec<Reference>,
    pub count: f64,
}

/// What LLVM is taken to do with a plain innermost loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PlainLoops {
    /// It is in the original, and is vectorized if it can be.
    Original,
    /// It is in the original, and has subscripts that keep it scalar.
    Scalar,
    /// It is in new code, where it is better not to count on that.
    Generated,
}

pub(super) struct Model<'a> {
    pub scop: &'a Scop,
    pub target: &'a Target,
    pub graph: &'a Graph,
    pub sizes: Sizes,
    pub facts: SecondaryMap<StmtId, Facts>,
    /// The loops on which each node depends.
    pub varies: HashMap<NodeId, Depths>,
    /// The statements that use each temporary, and the loops on which their subscripts depend.
    temporaries: BTreeMap<ArrayId, Vec<(StmtId, Depths)>>,
    private_depths: BTreeMap<ArrayId, usize>,
    pub plain_loops: PlainLoops,
    /// No lane is taken to have fewer bits than this.
    pub least_bits: u32,
    /// The count of the busiest statement.
    most_instances: f64,
    patterns: Vec<Pattern>,
    /// For each pattern, the least and greatest constant in each subscript, and that dimension's stride.
    halos: Vec<Vec<(i64, i64, f64)>>,
}

/// A loop around the place being costed.
#[derive(Clone, Copy)]
struct Level {
    id: LoopId,
    depth: usize,
    kind: LoopKind,
    /// Its iterations within the tiles around it.
    trips: f64,
    /// Its bounds are constants, and no tile cuts it.
    is_exact: bool,
}

/// The nodes above the place being costed.
#[derive(Clone)]
struct Path {
    levels: Vec<Level>,
    /// The iterations of each loop that one run of the current node covers.
    extents: SecondaryMap<LoopId, f64>,
    /// The loops and tiles above: the source loop, the length of a step, and the number of steps.
    walk: Vec<(LoopId, f64, f64)>,
    packed: Vec<NodeId>,
    /// The temporaries that are in memory, each with the loops along which it takes no room.
    expanded: Vec<(ArrayId, Vec<LoopId>)>,
}

impl Path {
    fn placed(&self) -> Depths {
        depths_of(self.levels.iter().map(|level| level.depth))
    }

    /// Whether the array of `reference` is a temporary that takes no room along the loop `id`.
    fn contracts(&self, reference: &Reference, id: LoopId) -> bool {
        self.levels.iter().any(|level| level.id == id && level.depth < reference.private_depth)
            && self
                .expanded
                .iter()
                .any(|(array, loops)| *array == reference.array && loops.contains(&id))
    }

    /// Whether the array of `reference` is a temporary that lies across the lanes of `level`.
    fn is_in_strip(&self, reference: &Reference, level: &Level) -> bool {
        matches!(level.kind, LoopKind::Lanes { .. }) && self.contracts(reference, level.id)
    }

    fn in_register(&self, reference: &Reference) -> bool {
        reference.temporary
            && reference.varies >> reference.private_depth == 0
            && !self.expanded.iter().any(|(array, _)| *array == reference.array)
    }
}

/// Cycles, by the statement that they are charged to.
type Cycles = BTreeMap<StmtId, f64>;

/// The groups of statements that run so close together that the misses of one overlap with the
/// arithmetic of another.
fn phases(tree: &Tree) -> Vec<Vec<StmtId>> {
    let is_stmt = |part: &Tree| matches!(part, Tree::Stmt(_));
    match tree {
        Tree::Sequence(parts) if !parts.iter().all(is_stmt) => {
            parts.iter().flat_map(phases).collect()
        }
        Tree::Loop(_, LoopKind::Plain | LoopKind::Unroll(_), body)
        | Tree::Tile(.., body)
        | Tree::Threads(.., body) => phases(body),
        other => vec![other.stmts()],
    }
}

fn depths_of(counters: impl IntoIterator<Item = usize>) -> Depths {
    counters.into_iter().fold(0, |depths, depth| depths | 1 << depth)
}

impl LoopKind {
    /// The iterations in one step.
    pub(super) fn width(self) -> f64 {
        match self {
            LoopKind::Plain => 1.0,
            LoopKind::Jam(rows) | LoopKind::Unroll(rows) => rows.into(),
            LoopKind::Lanes { lanes, vectors } | LoopKind::Sweep { lanes, vectors } => {
                f64::from(lanes) * f64::from(vectors)
            }
        }
    }
}

impl<'a> Model<'a> {
    pub fn new(
        scop: &'a Scop,
        target: &'a Target,
        graph: &'a Graph,
        sizes: Sizes,
    ) -> Result<Model<'a>> {
        let (facts, varies) = (SecondaryMap::new(), HashMap::new());
        let mut model = Model {
            scop,
            target,
            graph,
            sizes,
            facts,
            varies,
            temporaries: BTreeMap::new(),
            private_depths: BTreeMap::new(),
            plain_loops: PlainLoops::Generated,
            least_bits: 8,
            most_instances: 0.0,
            patterns: Vec::new(),
            halos: Vec::new(),
        };
        for stmt in scop.schedule.stmts() {
            let mut facts = Facts { count: model.sizes.count(scop, stmt), ..Facts::default() };
            if let Some(assignment) = scop.stmts[stmt].assignment() {
                facts.nodes = scop.nodes.reachable(&assignment.roots());
                for &id in &facts.nodes {
                    let node = &scop.nodes[id];
                    let varies =
                        node.operands().fold(depths_of(node.counters()), |all, operand| {
                            all | model.varies[&operand]
                        });
                    model.varies.insert(id, varies);
                    if let Node::Read(place, _) = node {
                        facts.references.push(model.reference(stmt, place, Some(id)));
                    }
                }
                facts.references.push(model.reference(stmt, &assignment.target, None));
            }
            model.most_instances = model.most_instances.max(facts.count);
            model.facts[stmt] = facts;
        }
        Ok(model)
    }

    /// The cycles for all instances of the statements of `tree`, inside the `placed` loops.
    pub fn cost(&self, tree: &Tree, placed: Depths) -> f64 {
        self.estimate(tree, placed, true)
    }

    /// Like [`Model::cost`], if no access missed the cache.
    pub fn cost_in_cache(&self, tree: &Tree, placed: Depths) -> f64 {
        self.estimate(tree, placed, false)
    }

    /// The path outside all loops.
    fn start(&self) -> Path {
        Path {
            levels: Vec::new(),
            extents: self.sizes.trips.clone(),
            walk: Vec::new(),
            packed: Vec::new(),
            expanded: Vec::new(),
        }
    }

    fn estimate(&self, tree: &Tree, placed: Depths, misses: bool) -> f64 {
        let stmts = tree.stmts();
        let Some(&first) = stmts.first() else { return 0.0 };
        let around: Vec<LoopId> =
            each(placed).map(|depth| self.scop.stmts[first].loops[depth]).collect();
        let mut start = self.start();
        let mut path = start.clone();
        around.iter().for_each(|&id| self.enter(&mut path, id, first, LoopKind::Plain));
        self.expand(&mut path, tree);
        start.expanded = path.expanded.clone();
        let (mut arithmetic, mut traffic) = (Cycles::new(), Cycles::new());
        self.compute(tree, &path, true, &mut arithmetic);
        if misses {
            self.memory(tree, &around, start, &mut traffic);
        }
        let sum = |cycles: &Cycles, phase: &[StmtId]| {
            phase.iter().filter_map(|stmt| cycles.get(stmt)).sum::<f64>()
        };
        phases(tree).iter().map(|phase| sum(&arithmetic, phase).hypot(sum(&traffic, phase))).sum()
    }

    /// The bytes that `reference` moves in one iteration of the loop `id`.
    fn stride(&self, reference: &Reference, id: LoopId) -> f64 {
        let strides = &self.patterns[reference.pattern].strides;
        strides.iter().find(|(own, _)| *own == id).map_or(0.0, |&(_, stride)| stride)
    }

    /// The cycles to map and clear the pages of the `fresh` arrays, and of temporaries that no
    /// schedule can shrink.
    pub fn paging(&self, fresh: &[ArrayId]) -> f64 {
        let written = |array: ArrayId, stmt: StmtId| {
            let target = self.facts[stmt].references.last().filter(|it| it.array == array)?;
            let kept = target.varies & !target.reused & !outer(target.private_depth);
            let trips =
                each(kept).map(|depth| self.sizes.trips[self.scop.stmts[stmt].loops[depth]]);
            Some(trips.product::<f64>() * target.bytes)
        };
        let bytes = |&array: &ArrayId| {
            self.facts.keys().filter_map(|stmt| written(array, stmt)).fold(0.0, f64::max)
        };
        let others = self.temporaries.keys().filter(|array| !fresh.contains(array));
        fresh.iter().chain(others).map(bytes).sum::<f64>() * PAGING
    }

    /// Whether `stmts` use a temporary that has more than one element in each iteration. The loops
    /// around decide how much room it takes.
    pub fn has_private_array(&self, stmts: &[StmtId]) -> bool {
        let mut references = stmts.iter().flat_map(|&stmt| &self.facts[stmt].references);
        references
            .any(|it| it.temporary && it.private_depth > 0 && it.varies >> it.private_depth != 0)
    }

    /// The instances of `stmts`.
    pub fn count(&self, stmts: &[StmtId]) -> f64 {
        stmts.iter().map(|&stmt| self.facts[stmt].count).sum()
    }

    /// Goes into `part`: a temporary that it shares with others must be in memory, unless the loops
    /// around them all leave it just one element.
    fn expand(&self, path: &mut Path, part: &Tree) {
        for (&array, users) in &self.temporaries {
            let inside = users.iter().filter(|(stmt, _)| part.holds(*stmt)).count();
            let is_new = !path.expanded.iter().any(|(known, _)| *known == array);
            if is_new
                && 0 < inside
                && inside < users.len()
                && users.iter().any(|(_, varies)| varies & !path.placed() != 0)
            {
                let has_rows = path
                    .levels
                    .iter()
                    .any(|level| level.kind.vectors().is_none() && level.kind != LoopKind::Plain);
                let plain =
                    path.levels.iter().filter(|level| level.kind == LoopKind::Plain || !has_rows);
                path.expanded.push((array, plain.map(|level| level.id).collect()));
            }
        }
    }

    /// Goes inside a loop that holds `stmt`.
    fn enter(&self, path: &mut Path, id: LoopId, stmt: StmtId, kind: LoopKind) {
        let depth = self.scop.stmts[stmt].depth_of(id).unwrap_or(0);
        let is_sunk = path.levels.iter().any(|level| level.depth > depth);
        let trips =
            path.extents[id].min(if is_sunk { self.sizes.innermost_trips[id] } else { f64::MAX });
        let is_exact = self.sizes.is_constant[id] && trips == self.sizes.trips[id];
        path.levels.push(Level { id, depth, kind, trips, is_exact });
        path.walk.push((id, 1.0, trips));
        path.extents[id] = path.extents[id].min(kind.width());
    }

    /// Goes inside a tile. It shortens the innermost loop of its member in each deepest statement.
    /// Returns how much more data the tile touches for being skewed.
    fn enter_tile(&self, path: &mut Path, member: &Member, size: &TileSize) -> f64 {
        let Some(budget) = size.budget else { return 1.0 };
        let shared: f64 = size.shared_with.iter().map(|&id| path.extents[id]).product();
        let length = (budget as f64 / shared).max(size.multiple as f64);
        let deepest = member.exprs.keys().map(|&stmt| self.scop.stmts[stmt].loops.len()).max();
        let mut growth: f64 = 1.0;
        for (&stmt, expr) in member
            .exprs
            .iter()
            .filter(|(stmt, _)| Some(self.scop.stmts[**stmt].loops.len()) == deepest)
        {
            let loops = &self.scop.stmts[stmt].loops;
            let mut terms = (0..loops.len()).filter_map(|depth| {
                let slope = expr.linear_in(Var::Counter(depth))?.0.constant();
                (slope != 0).then_some((loops[depth], slope.abs() as f64))
            });
            let Some((cut, slope)) = terms.next_back() else { continue };
            growth = growth
                .max(1.0 + terms.map(|(id, skew)| skew * path.extents[id]).sum::<f64>() / length);
            let (whole, part) = (path.extents[cut], path.extents[cut].min(length / slope));
            path.walk.push((cut, part, whole / part));
            path.extents[cut] = part;
        }
        growth
    }

    /// The lanes of a vector of the widest type that `stmts` compute along the loop at `depth`;
    /// `None` if they cannot be vectorized.
    pub fn lanes(&self, stmts: &[StmtId], depth: usize) -> Option<u16> {
        let mut widest = self.least_bits;
        for &stmt in stmts {
            let target = self.scop.stmts[stmt].assignment()?.target.ty;
            let varying =
                self.facts[stmt].nodes.iter().filter(|id| self.varies[id] >> depth & 1 == 1);
            for ty in varying.map(|&id| self.scop.nodes[id].ty()).chain([target]) {
                widest = widest.max(Some(ty).filter(|&ty| ty != Type::PTR)?.bits());
            }
        }
        Some((self.target.vector_bits / widest) as u16).filter(|&lanes| lanes > 1)
    }
}
