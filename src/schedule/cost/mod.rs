//! The cost model: an estimate, in cycles, of running a schedule tree at nominal sizes.
//!
//! It is meant to rank schedules of one nest, on any recent out-of-order core. Arithmetic and memory
//! traffic are estimated apart, and taken to overlap in part within each inner loop.

mod compute;
mod memory;

use std::collections::{BTreeMap, HashMap};

use cranelift_entity::SecondaryMap;

use super::directions::{Depths, Graph, each, outer};
use super::sizes::{PERIOD, Sizes};
use crate::Target;
use crate::expr::{Expr, Var};
use crate::ir::Type;
use crate::isl::Result;
use crate::scop::{
    AccessKind, ArrayId, LoopId, LoopKind, Member, Node, NodeId, Place, Scop, StmtId, Storage,
    TileSize, Tree,
};

/// The cycles, for each byte, to map and clear fresh pages.
pub(super) const PAGING: f64 = 1.5;

/// How a statement goes through an array.
#[derive(Clone)]
pub(super) struct Reference {
    pub array: ArrayId,
    /// The read; `None` for the target.
    pub node: Option<NodeId>,
    pub bytes: f64,
    /// Data decide whether it happens.
    is_guarded: bool,
    /// The loops on which the address depends.
    pub varies: Depths,
    /// Those along which it steps by exactly one element, either way.
    pub contiguous: Depths,
    /// Those along which it steps by a few elements.
    pub close: Depths,
    /// Those that are inside quotients or choices, which each lane works out by itself.
    irregular: Depths,
    /// Those whose iterations come back to the same elements, at once or after a few.
    pub reused: Depths,
    /// Those along which the next iteration's element is also read by this one.
    pub shifted: Depths,
    /// The array is a temporary, which takes memory only as far as the schedule expands it.
    pub temporary: bool,
    /// For a temporary, how many outer loops have their counters as its first subscripts everywhere.
    /// Only along those can the schedule keep it from taking room.
    private_depth: usize,
    /// Equal for references that one register can address, as they lie constant distances apart.
    pointer: Expr,
    address: Expr,
    /// An index into [`Model::patterns`].
    pattern: usize,
}

/// References that step alike, and so share their cache lines.
#[derive(PartialEq)]
struct Pattern {
    array: ArrayId,
    /// The stride in bytes of each loop on which the address depends.
    strides: Vec<(LoopId, f64)>,
    /// The first subscript, if it picks one of a few buffers.
    buffer: Option<Expr>,
}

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

fn private_depth(scop: &Scop, array: ArrayId) -> usize {
    let places = scop
        .users(array)
        .into_iter()
        .flat_map(|stmt| scop.places(stmt))
        .filter(|(place, _)| place.array == array);
    let depth = |(place, _): (Place, _)| {
        (0..).zip(&place.subscripts).take_while(|(depth, it)| **it == Expr::counter(*depth)).count()
    };
    places.map(depth).min().unwrap_or(0)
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

    fn reference(&mut self, stmt: StmtId, place: &Place, node: Option<NodeId>) -> Reference {
        let (scop, bytes) = (self.scop, i64::from(place.ty.lane_bytes()));
        let (strides, temporary) = match &scop.arrays[place.array].storage {
            Storage::Memory { strides, .. } => (strides.clone(), false),
            Storage::Temporary(_) => {
                let rows = |dim: usize| {
                    Expr::from(bytes << (12 * (place.subscripts.len() - 1 - dim)).min(36))
                };
                ((0..place.subscripts.len()).map(rows).collect(), true)
            }
        };
        let address: Expr = strides
            .iter()
            .zip(&place.subscripts)
            .map(|(stride, subscript)| stride * subscript)
            .sum();
        let (varies, nominal) = (depths_of(place.counters()), self.sizes.apply(&address));
        let loops = &scop.stmts[stmt].loops;
        let at = |moved: usize, by: i64| {
            let counters: Vec<Expr> = (0..loops.len())
                .map(|depth| Expr::from(5 + if depth == moved { by } else { 0 }))
                .collect();
            nominal.at(&counters).constant() as f64
        };
        let stride = |depth: usize| {
            if at(depth, PERIOD) == at(depth, 0) {
                0.0
            } else {
                (at(depth, 6) - at(depth, 0)).abs() / 6.0
            }
        };
        let reused = depths_of((0..loops.len()).filter(|&depth| stride(depth) == 0.0));
        let pattern = Pattern {
            array: place.array,
            strides: each(varies).map(|depth| (loops[depth], stride(depth))).collect(),
            buffer: place
                .subscripts
                .first()
                .filter(|first| {
                    each(varies & reused)
                        .any(|depth| first.involves(|var| var == Var::Counter(depth)))
                })
                .cloned(),
        };
        let pattern =
            self.patterns.iter().position(|known| *known == pattern).unwrap_or_else(|| {
                let halo = |(stride, subscript): (&Expr, &Expr)| {
                    (
                        subscript.constant(),
                        subscript.constant(),
                        self.sizes.apply(stride).constant() as f64,
                    )
                };
                self.halos.push(strides.iter().zip(&place.subscripts).map(halo).collect());
                self.patterns.push(pattern);
                self.patterns.len() - 1
            });
        for (halo, subscript) in self.halos[pattern].iter_mut().zip(&place.subscripts) {
            (halo.0, halo.1) = (halo.0.min(subscript.constant()), halo.1.max(subscript.constant()));
        }
        let slope = |depth: usize| {
            address.linear_in(Var::Counter(depth)).and_then(|(slope, _)| slope.as_const())
        };
        let contiguous = depths_of(
            each(varies).filter(|&depth| slope(depth).is_some_and(|slope| slope.abs() == bytes)),
        );

        if temporary {
            self.temporaries.entry(place.array).or_default().push((stmt, varies));
        }
        let close = depths_of(each(varies).filter(|&depth| {
            slope(depth).is_some_and(|slope| slope.abs() <= LoopKind::MAX_STRIDE * bytes)
        }));
        let places = scop.places(stmt);
        let is_shifted = |&depth: &usize| {
            let next = |subscript: &Expr| {
                subscript
                    .substitute(&|var| (var == Var::Counter(depth)).then(|| Expr::from(var) + 1))
            };
            let next =
                Place { subscripts: place.subscripts.iter().map(next).collect(), ..place.clone() };
            places.iter().any(|(other, kind)| *kind == AccessKind::Read && other.same_as(&next))
        };
        let shifted = depths_of(each(varies).filter(is_shifted));
        Reference {
            array: place.array,
            node,
            bytes: bytes as f64,
            is_guarded: match node {
                Some(id) => matches!(scop.nodes[id], Node::Read(_, Some(_))),
                None => scop.stmts[stmt].assignment().is_some_and(|it| it.guard.is_some()),
            },
            varies,
            contiguous,
            close,
            irregular: depths_of(
                each(varies).filter(|&depth| address.linear_in(Var::Counter(depth)).is_none()),
            ),
            reused,
            shifted,
            temporary,
            private_depth: if temporary {
                *self
                    .private_depths
                    .entry(place.array)
                    .or_insert_with(|| private_depth(scop, place.array))
            } else {
                0
            },
            pointer: &address - address.constant(),
            address: address.clone(),
            pattern,
        }
    }

    /// The cycles for all instances of the statements of `tree`, inside the `placed` loops.
    pub fn cost(&self, tree: &Tree, placed: Depths) -> f64 {
        self.estimate(tree, placed, true)
    }

    /// Like [`Model::cost`], if no access missed the cache.
    pub fn cost_in_cache(&self, tree: &Tree, placed: Depths) -> f64 {
        self.estimate(tree, placed, false)
    }

    fn estimate(&self, tree: &Tree, placed: Depths, misses: bool) -> f64 {
        let stmts = tree.stmts();
        let Some(&first) = stmts.first() else { return 0.0 };
        let around: Vec<LoopId> =
            each(placed).map(|depth| self.scop.stmts[first].loops[depth]).collect();
        let mut start = Path {
            levels: Vec::new(),
            extents: self.sizes.trips.clone(),
            walk: Vec::new(),
            packed: Vec::new(),
            expanded: Vec::new(),
        };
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
        path.levels.push(Level { id, depth, kind, trips });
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
