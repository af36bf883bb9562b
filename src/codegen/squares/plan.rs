//! Sorts the accesses of a loop into families, each of which shares one set of squares.

use std::collections::HashMap;

use super::{Family, Offset, Squares, key};
use crate::ast::Loop;
use crate::codegen::emitter::Emitter;
use crate::codegen::statement::assignments;
use crate::expr::{Expr, Var};
use crate::ir::Type;
use crate::scop::{LoopKind, Node, Place};

/// The members of a family are at most this many rows, and this many steps, from its anchor.
const REACH: Offset = Offset { rows: 2, steps: 8 };

struct Access {
    /// In terms of the variables of the loops.
    place: Place,
    /// The subscripts in the first copy.
    subscripts: Vec<Expr>,
    /// How they move from lane to lane and from step to step, if the access goes along rows.
    moves: Option<Vec<(i64, i64)>>,
    ascends: bool,
    is_guarded: bool,
    writes: bool,
}

impl Access {
    /// Whether different lanes and steps have different elements.
    fn is_planar(&self) -> bool {
        let moves = self.moves.as_deref().unwrap_or_default();
        moves.iter().any(|a| moves.iter().any(|b| a.0 * b.1 != a.1 * b.0))
    }

    /// How far the subscripts of `other` are from these, if that is constant.
    fn gaps(&self, other: &Access) -> Option<Vec<i64>> {
        let is_alike = (other.place.array, other.place.ty) == (self.place.array, self.place.ty);
        let gaps = other
            .subscripts
            .iter()
            .zip(&self.subscripts)
            .map(|(other, own)| (other - own).as_const());
        is_alike.then(|| gaps.collect())?
    }

    fn offset_of(&self, other: &Access, most_rows: i64) -> Option<Offset> {
        let (gaps, moves) = (self.gaps(other)?, self.moves.as_ref()?);
        let rows = if self.is_planar() { most_rows } else { 0 };
        (-rows..=rows)
            .flat_map(|rows| (-REACH.steps..=REACH.steps).map(move |steps| Offset { rows, steps }))
            .find(|offset| {
                gaps.iter()
                    .zip(moves)
                    .all(|(gap, by)| *gap == offset.rows * by.0 + offset.steps * by.1)
            })
    }

    /// Whether the two never meet, as they differ in a subscript that does not move.
    fn is_apart_from(&self, other: &Access) -> bool {
        let differs = |(gap, by): (&i64, &(i64, i64))| *gap != 0 && *by == (0, 0);
        self.gaps(other)
            .zip(self.moves.as_ref())
            .is_some_and(|(gaps, moves)| gaps.iter().zip(moves).any(differs))
    }
}

impl Emitter<'_, '_> {
    /// The squares for the innermost loop `each`; `None` if no array suits them. In a `sweep`, the
    /// lanes depend on each other.
    pub fn plan_squares(&self, each: &Loop, sweep: bool) -> Option<Squares> {
        let (lanes, nodes) = (self.tile.lanes, &self.unit.ast.scop.nodes);
        if !(2..=LoopKind::MAX_SQUARE_LANES).contains(&lanes)
            || !self.tile.copies[0].guards.is_empty()
        {
            return None;
        }
        let (mut accesses, mut operations) = (Vec::new(), 0);
        for (counters, assignment) in assignments(&each.body)? {
            let reachable = nodes.reachable(&assignment.roots());
            operations += reachable.len() + 1;
            let reads = reachable.into_iter().filter_map(|id| match &nodes[id] {
                Node::Read(place, guard) => Some((place, *guard, false)),
                _ => None,
            });
            for (place, guard, writes) in
                reads.chain([(&assignment.target, assignment.guard, true)])
            {
                let place = Place { subscripts: key(place, counters).1, ..place.clone() };
                accesses.push(self.access(place, each.counter, guard.is_some(), writes));
            }
        }

        let mut squares = families(&accesses, REACH.rows.min(i64::from(lanes) - 1), sweep);
        // Only a sweep has code that can run the steps before the first square.
        if !sweep && squares.trail() > 0 {
            squares = families(&accesses, 0, sweep);
        }
        let goes_lane_by_lane = |access: &&Access| {
            access.moves.is_some() && !squares.members.contains_key(&key(&access.place, &[]))
        };
        operations += accesses.iter().filter(goes_lane_by_lane).count() * usize::from(lanes);
        let fits = operations * self.tile.copies.len() * usize::from(lanes)
            <= LoopKind::MAX_SQUARE_OPERATIONS;
        (fits && !squares.families.is_empty() && (sweep || squares.trail() == 0)).then_some(squares)
    }

    fn access(&self, place: Place, step: Var, is_guarded: bool, writes: bool) -> Access {
        let (copy, lane) = (&self.tile.copies[0], Var::Lane(self.tile.lanes));
        let slope =
            |expr: &Expr, var: Var| expr.linear_in(var).and_then(|(slope, _)| slope.as_const());
        let subscripts: Vec<Expr> = place.subscripts.iter().map(|it| copy.resolve(it)).collect();
        let size = i64::from(place.ty.lane_bytes());
        let offset = self.unit.ast.layouts[&place.array].offset(&place).map(|it| copy.resolve(&it));
        let along = offset.as_ref().and_then(|offset| slope(offset, step));
        let goes_across = offset.is_some_and(|offset| {
            slope(&offset, lane).is_none_or(|slope| slope.abs() > size * i64::from(self.tile.lanes))
        });
        let moves = subscripts
            .iter()
            .map(|it| slope(it, lane).zip(slope(it, step)))
            .collect::<Option<Vec<_>>>();
        let suits =
            goes_across && along.is_some_and(|along| along.abs() == size) && place.ty != Type::I1;
        Access {
            place,
            subscripts,
            moves: moves.filter(|_| suits),
            ascends: along == Some(size),
            is_guarded,
            writes,
        }
    }
}

fn families(accesses: &[Access], most_rows: i64, sweep: bool) -> Squares {
    // Stores can be held back only if every access to their array can tell whether it meets one.
    let can_hold = |write: &Access| {
        let is_clear = |other: &Access| match write.offset_of(other, most_rows) {
            Some(offset) => !other.writes || offset == Offset { rows: 0, steps: 0 },
            None => write.is_apart_from(other),
        };
        !write.is_guarded
            && write.moves.is_some()
            && (write.is_planar() || !sweep)
            && accesses.iter().filter(|other| other.place.array == write.place.array).all(is_clear)
    };
    let is_stuck = |access: &&Access| {
        accesses.iter().any(|write| {
            write.writes && write.place.array == access.place.array && !can_hold(write)
        })
    };
    let mut left: Vec<&Access> =
        accesses.iter().filter(|it| it.moves.is_some() && !is_stuck(it)).collect();
    let (mut families, mut members) = (Vec::new(), HashMap::new());
    loop {
        let merit = |anchor: &&&Access| {
            let offsets = left.iter().filter_map(|other| anchor.offset_of(other, most_rows));
            (anchor.writes, offsets.map(|offset| 2 * REACH.rows - offset.rows.abs()).sum::<i64>())
        };
        let Some(&anchor) = left.iter().filter(|it| !it.is_guarded).max_by_key(merit) else {
            return Squares { families, members, ..Squares::default() };
        };
        let (mut steps, mut safe) = ((0, 0), (0, 0));
        left.retain(|other| {
            let Some(offset) = anchor.offset_of(other, most_rows) else { return true };
            let widen = |range: &mut (i64, i64)| {
                *range = (range.0.min(offset.steps), range.1.max(offset.steps))
            };
            widen(&mut steps);
            if offset.rows == 0 && !other.is_guarded {
                widen(&mut safe);
            }
            members.insert(key(&other.place, &[]), (families.len(), offset));
            false
        });
        families.push(Family {
            anchor: anchor.place.clone(),
            is_written: anchor.writes,
            ascends: anchor.ascends,
            carried: steps.0..steps.1,
            margins: (safe.0 - steps.0, steps.1 - safe.1),
        });
    }
}
