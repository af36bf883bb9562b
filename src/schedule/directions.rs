//! Dependences as direction vectors, on which the search decides legality without isl.

use crate::dependence::{Dependence, DependenceKind, Dependences};
use crate::expr::{Cond, Expr};
use crate::isl::{Dim, Result, Set};
use crate::scop::{Scop, StmtId};

/// A set of the source loops around some statements: bit `d` is the loop at depth `d`.
pub(super) type Depths = u32;

/// The members of `depths`, outermost first.
pub(super) fn each(depths: Depths) -> impl DoubleEndedIterator<Item = usize> {
    (0..(Depths::BITS - depths.leading_zeros()) as usize)
        .filter(move |depth| depths >> depth & 1 == 1)
}

/// The outermost `count` loops.
pub(super) fn outer(count: usize) -> Depths {
    (1 << count) - 1
}

/// That an instance of `source` and a later one share an iteration of the loops at `depths`.
pub(super) fn same_iteration(scop: &Scop, source: StmtId, depths: Depths) -> Cond {
    let counters = each(depths).map(Expr::counter);
    Cond::all(counters.map(|counter| Cond::equal(scop.after(source, &counter), counter)))
}

/// The loops, among those around both statements, along which a sink lies after or before its source.
#[derive(Clone, Copy, Default)]
pub(super) struct Direction {
    pub forwards: Depths,
    pub backwards: Depths,
}

#[derive(Clone)]
pub(super) struct Edge {
    pub dependence: Dependence,
    pub directions: Vec<Direction>,
    /// It belongs to a reduction, so directions that went backwards are taken to go forwards.
    pub is_reordered: bool,
}

#[derive(Clone)]
pub(super) struct Graph {
    pub edges: Vec<Edge>,
}

/// What the dependences inside a group allow, once some loops are outside it.
#[derive(Clone, Copy, Default)]
pub(super) struct Carried {
    /// The loops that are not parallel.
    pub any: Depths,
    /// The loops that cannot go outermost.
    pub backwards: Depths,
}

impl Edge {
    /// The directions that the `placed` loops do not carry.
    pub fn open(&self, placed: Depths) -> impl Iterator<Item = &Direction> {
        self.directions
            .iter()
            .filter(move |direction| (direction.forwards | direction.backwards) & placed == 0)
    }

    pub fn is_flow(&self) -> bool {
        self.dependence.kind == DependenceKind::Flow
    }
}

impl Graph {
    pub fn new(scop: &Scop, dependences: &Dependences) -> Result<Graph> {
        let mut edges = Vec::new();
        for dependence in dependences.by_statement()? {
            let common = scop.common_depth(&[dependence.source, dependence.sink]);
            let mut shared = dependence.relation.clone();
            for dim in [Dim::In, Dim::Out] {
                shared = shared
                    .project_out(dim, common, shared.dim(dim)? - common)?
                    .reset_tuple_id(dim)?;
            }
            let mut directions = Vec::new();
            signs(&shared.deltas()?, 0, Direction::default(), &mut directions)?;
            let is_reordered = dependence.commutes()
                && directions.iter().any(|direction| direction.backwards != 0);
            for direction in directions.iter_mut().filter(|_| is_reordered) {
                *direction =
                    Direction { forwards: direction.forwards | direction.backwards, backwards: 0 };
            }
            edges.push(Edge { dependence, directions, is_reordered });
        }
        Ok(Graph { edges })
    }

    /// The graph of a block in which statements depend only on their own accumulators.
    pub fn accumulators(&self) -> Graph {
        Graph {
            edges: self.edges.iter().filter(|edge| edge.dependence.accumulates).cloned().collect(),
        }
    }

    /// The edges between statements of `group` that the `placed` loops do not wholly carry.
    pub fn open<'a>(
        &'a self,
        group: &'a [StmtId],
        placed: Depths,
    ) -> impl Iterator<Item = &'a Edge> {
        self.edges.iter().filter(move |edge| {
            group.contains(&edge.dependence.source)
                && group.contains(&edge.dependence.sink)
                && edge.open(placed).next().is_some()
        })
    }

    pub fn carried(&self, group: &[StmtId], placed: Depths) -> Carried {
        self.open(group, placed).flat_map(|edge| edge.open(placed)).fold(
            Carried::default(),
            |all, direction| Carried {
                any: all.any | direction.forwards | direction.backwards,
                backwards: all.backwards | direction.backwards,
            },
        )
    }
}

/// Adds each combination of signs that `distances` has from dimension `depth` on.
fn signs(
    distances: &Set,
    depth: usize,
    so_far: Direction,
    found: &mut Vec<Direction>,
) -> Result<()> {
    if depth == distances.dim(Dim::Set)? {
        found.push(so_far);
        return Ok(());
    }
    let cases = [
        (distances.fix_val(Dim::Set, depth, 0)?, so_far),
        (
            distances.lower_bound_val(Dim::Set, depth, 1)?,
            Direction { forwards: so_far.forwards | 1 << depth, ..so_far },
        ),
        (
            distances.upper_bound_val(Dim::Set, depth, -1)?,
            Direction { backwards: so_far.backwards | 1 << depth, ..so_far },
        ),
    ];
    for (part, direction) in cases {
        if !part.is_empty()? {
            signs(&part, depth + 1, direction, found)?;
        }
    }
    Ok(())
}
