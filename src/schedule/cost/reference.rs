//! How statements go through arrays.

use super::{Model, depths_of};
use crate::expr::{Expr, Var};
use crate::schedule::directions::{Depths, each};
use crate::schedule::guess::PERIOD;
use crate::scop::{
    AccessKind, ArrayId, LoopId, LoopKind, Node, NodeId, Place, Scop, StmtId, Storage,
};

/// How a statement goes through an array.
#[derive(Clone)]
pub(in crate::schedule) struct Reference {
    pub array: ArrayId,
    /// The read; `None` for the target.
    pub node: Option<NodeId>,
    pub bytes: f64,
    /// Data decide whether it happens.
    pub is_guarded: bool,
    /// The loops on which the address depends.
    pub varies: Depths,
    /// Those along which it steps by exactly one element, either way.
    pub contiguous: Depths,
    /// Those along which it steps by a few elements.
    pub close: Depths,
    /// Those that are inside quotients or choices, which each lane works out by itself.
    pub irregular: Depths,
    /// Those whose iterations come back to the same elements, at once or after a few.
    pub reused: Depths,
    /// Those along which the next iteration's element is also read by this one.
    pub shifted: Depths,
    /// The array is a temporary, which takes memory only as far as the schedule expands it.
    pub temporary: bool,
    /// For a temporary, how many outer loops have their counters as its first subscripts everywhere.
    /// Only along those can the schedule keep it from taking room.
    pub private_depth: usize,
    /// Equal for references that one register can address, as they lie constant distances apart.
    pub pointer: Expr,
    pub address: Expr,
    /// An index into [`Model::patterns`].
    pub pattern: usize,
}

/// References that step alike, and so share their cache lines.
#[derive(PartialEq)]
pub(super) struct Pattern {
    pub array: ArrayId,
    /// The stride in bytes of each loop on which the address depends.
    pub strides: Vec<(LoopId, f64)>,
    /// The first subscript, if it picks one of a few buffers.
    pub buffer: Option<Expr>,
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

impl Model<'_> {
    pub(super) fn reference(
        &mut self,
        stmt: StmtId,
        place: &Place,
        node: Option<NodeId>,
    ) -> Reference {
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
}
