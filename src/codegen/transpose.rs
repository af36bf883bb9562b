//! Transposes in registers, for lanes that go across rows while the loop inside goes along them.
//!
//! As many iterations as there are lanes then touch a square of memory. They are emitted together:
//! the square is loaded row by row and transposed, and what they store is held back, transposed and
//! stored row by row.

use std::collections::HashMap;

use super::emitter::Emitter;
use super::memory::Address;
use crate::ast::{Ast, Loop};
use crate::expr::{Expr, Var};
use crate::ir::{Flags, Op, Type, Value};
use crate::scop::{ArrayId, Assignment, Node, Place};

/// The iterations of a square may have this many operations together.
const MAX_OPERATIONS: usize = 700;

/// The arrays that go through squares, while the iterations of one are emitted.
#[derive(Clone, Default)]
pub(super) struct Squares {
    /// For each array, the bytes from one iteration's element to the next.
    steps: HashMap<ArrayId, i64>,
    /// The reads of what an earlier iteration has written.
    lagging: Vec<Place>,
    /// The iteration being emitted.
    iteration: i64,
    /// The vector at each offset, as memory holds it or is about to.
    known: HashMap<(ArrayId, Expr), Value>,
    /// The addresses of the stores that are held back, for each array, row and vector.
    held: Vec<Held>,
}

type Held = ((ArrayId, u32, u32), Vec<Address>);

/// Collects the statements of `ast`; `None` if it has any control flow.
pub(super) fn assignments<'a>(
    ast: &'a Ast,
    found: &mut Vec<(&'a [Expr], &'a Assignment)>,
) -> Option<()> {
    match ast {
        Ast::Block(parts) => parts.iter().try_for_each(|part| assignments(part, found)),
        Ast::Stmt(_, counters, assignment) => {
            assignment.as_ref().map(|assignment| found.push((counters, assignment)))
        }
        _ => None,
    }
}

impl Emitter<'_, '_> {
    /// The arrays that the innermost loop `each` can handle in squares; `None` if there are none.
    pub fn plan_squares(&self, each: &Loop) -> Option<Squares> {
        let (ast, lanes, copy) = (self.unit.ast, self.tile.lanes, &self.tile.copies[0]);
        let mut body = Vec::new();
        assignments(&each.body, &mut body)
            .filter(|()| (2..=16).contains(&lanes) && copy.guards.is_empty())?;
        let (mut accesses, mut operations) = (Vec::new(), 0);
        for (counters, assignment) in body {
            let nodes = ast.scop.nodes.reachable(&assignment.roots());
            operations += nodes.len() + 1;
            let reads = nodes.into_iter().filter_map(|id| match &ast.scop.nodes[id] {
                Node::Read(place, guard) => Some((place, guard.is_some(), false)),
                _ => None,
            });
            for (place, guarded, writes) in
                reads.chain([(&assignment.target, assignment.guard.is_some(), true)])
            {
                let offset = ast.layouts[&place.array]
                    .offset(place)
                    .map(|offset| copy.resolve(&offset.at(counters)));
                accesses.extend(offset.map(|offset| (place, offset, guarded, writes)));
            }
        }
        let mut squares = Squares::default();
        for (place, offset, ..) in &accesses {
            let size = i64::from(place.ty.lane_bytes());
            let slope = |offset: &Expr, var: Var| {
                offset.linear_in(var).and_then(|(slope, _)| slope.as_const())
            };
            let Some(step) = slope(offset, each.counter)
                .filter(|step| step.abs() == size && place.ty != Type::I1)
            else {
                continue;
            };
            let fellows = || accesses.iter().filter(|other| other.0.array == place.array);
            let goes_across = |offset: &Expr| {
                slope(offset, Var::Lane(lanes))
                    .is_none_or(|slope| slope.abs() > size * i64::from(lanes))
            };
            let are_alike = fellows().all(|(other, at, guarded, _)| {
                !guarded
                    && other.ty == place.ty
                    && slope(at, each.counter) == Some(step)
                    && goes_across(at)
            });
            // Held-back stores are safe only if every read can tell whether it wants one.
            let writes: Vec<&Expr> =
                fellows().filter(|other| other.3).map(|other| &other.1).collect();
            let lag = |at: &Expr| {
                writes.first().map(|write| (*write - at).as_const().filter(|lag| lag % size == 0))
            };
            if are_alike && writes.len() <= 1 && fellows().all(|(_, at, ..)| lag(at) != Some(None))
            {
                squares.steps.insert(place.array, step);
                squares.lagging.extend(
                    lag(offset).flatten().filter(|lag| lag / step > 0).map(|_| (*place).clone()),
                );
            }
        }
        let fits = operations * self.tile.copies.len() * usize::from(lanes) <= MAX_OPERATIONS;
        (fits && !squares.steps.is_empty()).then_some(squares)
    }

    /// Emits as many iterations as there are lanes, from `first` on.
    pub fn square(&mut self, each: &Loop, first: &Expr, squares: Squares) {
        self.squares = Some(squares);
        for iteration in 0..i64::from(self.tile.lanes) {
            self.squares.iter_mut().for_each(|squares| squares.iteration = iteration);
            self.with_copies(
                |copy| _ = copy.bound.insert(each.counter, first + iteration),
                |this| {
                    this.prefetch_columns(each);
                    this.node(&each.body)
                },
            );
        }
        let squares = self.squares.take().unwrap_or_default();
        for ((array, ..), mut addresses) in squares.held {
            if squares.steps[&array] < 0 {
                addresses.reverse();
            }
            let columns =
                addresses.iter().map(|at| squares.known[&(array, at.offset.clone())]).collect();
            for (lane, row) in (0..).zip(self.transpose(columns)) {
                let pointer = self.pointer(&addresses[0], lane);
                self.b.store(pointer, row, addresses[0].mem);
            }
        }
        self.loaded.clear();
    }

    /// The vector at `at`, if it is part of a square.
    pub fn read_square(&mut self, place: &Place, at: &Address) -> Option<Value> {
        let (squares, offset) = (self.squares.as_ref()?, &at.offset);
        let (step, key) = (*squares.steps.get(&place.array)?, (place.array, offset.clone()));
        // A read that trails the store wants memory only in the first few iterations.
        if squares.known.contains_key(&key) || squares.lagging.contains(place) {
            return squares.known.get(&key).copied();
        }
        let lanes = self.tile.lanes;
        let first = offset - step * squares.iteration;
        let mut lowest = at.clone();
        lowest.offset = first + (step * i64::from(lanes - 1)).min(0);
        let load = |lane: u16| {
            let pointer = self.pointer(&lowest, lane);
            self.b.load(place.ty.with_lanes(lanes), pointer, at.mem)
        };
        let rows = (0..lanes).map(load).collect();
        let columns = self.transpose(rows);
        let known = &mut self.squares.as_mut()?.known;
        for (position, column) in (0..).zip(columns) {
            known.entry((place.array, &lowest.offset + position * step.abs())).or_insert(column);
        }
        known.get(&key).copied()
    }

    /// Holds back a store that is part of a square. Returns whether it is.
    pub fn write_square(
        &mut self,
        place: &Place,
        at: &Address,
        copy: (u32, u32),
        value: Value,
    ) -> bool {
        let value = self.widen(value, self.tile.lanes);
        let Some(squares) =
            self.squares.as_mut().filter(|squares| squares.steps.contains_key(&place.array))
        else {
            return false;
        };
        squares.known.insert((place.array, at.offset.clone()), value);
        let key = (place.array, copy.0, copy.1);
        match squares.held.iter_mut().find(|held| held.0 == key) {
            Some(held) => held.1.push(at.clone()),
            None => squares.held.push((key, vec![at.clone()])),
        }
        true
    }

    /// Swaps the off-diagonal halves of the square, then of each quarter, and so on.
    fn transpose(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let (lanes, ty) = (self.tile.lanes, self.b.ty(vectors[0]));
        for half in (0..lanes.ilog2()).rev().map(|bit| 1 << bit) {
            for upper in (0..lanes).filter(|row| row & half == 0) {
                let rows = [upper, upper + half].map(usize::from);
                let pair = rows.map(|row| vectors[row]);
                for (row, skip) in rows.into_iter().zip([0, half]) {
                    let pick = |lane: u16| {
                        skip + if lane & half == 0 { lane } else { lanes + lane - half }
                    };
                    vectors[row] = self.pure(
                        Op::Shuffle((0..lanes).map(pick).collect()),
                        Flags::NONE,
                        &pair,
                        ty,
                    );
                }
            }
        }
        vectors
    }
}
