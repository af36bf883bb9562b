//! Lanes that lie a few elements apart, as the channels of pixels or the parts of complex numbers do.
//!
//! A load takes the gaps too, but nothing before the first lane or after the last. A store must leave
//! the gaps alone, so it is held back until its neighbours fill them.

use super::emitter::{Copy, Emitter};
use super::known::are_apart;
use super::memory::Address;
use crate::ir::Value;
use crate::scop::Place;

/// A store that has not been emitted yet.
pub(super) struct Held {
    /// Its row and vector. Other copies run other iterations, which do not depend on it.
    copy: (u32, u32),
    place: Place,
    at: Address,
    value: Value,
}

impl Emitter<'_, '_> {
    pub fn load_strided(&mut self, at: &Address, stride: i64) -> Value {
        let lanes = i64::from(self.tile.lanes);
        let lowest = (stride * (lanes - 1)).min(0);
        let last_start = (stride.abs() - 1) * (lanes - 1);
        let mut gathered = None;
        for start in (0..stride.abs()).map(|part| (part * lanes).min(last_start)) {
            let pointer = self.pointer_past(at, lowest + start);
            let part = self.b.load(at.ty.with_lanes(lanes as u16), pointer, at.mem);
            let pick = |lane: i64| match lane * stride - lowest - start {
                position if (0..lanes).contains(&position) => (lanes + position) as u16,
                _ => lane as u16,
            };
            gathered = Some(self.shuffle([gathered.unwrap_or(part), part], (0..lanes).map(pick)));
        }
        gathered.expect("a stride is not zero")
    }

    /// Stores `value` at `place`, now or at the end of this run of statements.
    pub fn hold(&mut self, copy: &Copy, place: Place, at: Address, stride: i64, value: Value) {
        let (lanes, size) = (self.tile.lanes, i64::from(at.ty.lane_bytes()));
        let gap = |other: &Held| {
            let same_row = other.place.subscripts.iter().rev().skip(1).eq(place
                .subscripts
                .iter()
                .rev()
                .skip(1));
            let is_alike = (other.copy, other.place.array, other.at.ty)
                == ((copy.row, copy.vector), place.array, at.ty)
                && same_row;
            (&other.at.offset - &at.offset).as_const().filter(|_| is_alike)
        };
        let value = self.widen(value, lanes);
        self.held.push(Held {
            copy: (copy.row, copy.vector),
            place: place.clone(),
            at: at.clone(),
            value,
        });
        let group = |first: i64| -> Option<Vec<usize>> {
            (first..first + stride)
                .map(|field| self.held.iter().position(|held| gap(held) == Some(field * size)))
                .collect()
        };
        let Some(group) = (1 - stride..=0).find_map(group) else { return };
        let fields: Vec<Value> = group.iter().map(|&position| self.held[position].value).collect();
        let first = self.held[group[0]].at.clone();
        let mut positions = 0..;
        self.held.retain(|_| positions.next().is_some_and(|position| !group.contains(&position)));
        let stride = stride as u16;
        for start in (0..stride).map(|part| part * lanes) {
            let part = (0..).zip(&fields).fold(fields[0], |so_far, (field, &value)| {
                let pick = |lane: u16| {
                    if (start + lane) % stride == field {
                        lanes + (start + lane) / stride
                    } else {
                        lane
                    }
                };
                self.shuffle([so_far, value], (0..lanes).map(pick))
            });
            let pointer = self.pointer_past(&first, start.into());
            self.b.store(pointer, part, first.mem);
        }
    }

    /// Emits, lane by lane, the held stores that pass `test`.
    pub fn release(&mut self, test: impl Fn(&Held) -> bool) {
        for held in self.held.extract_if(.., |held| test(held)).collect::<Vec<_>>() {
            self.scatter(&held.at, held.value);
        }
    }

    /// Makes memory right at `place`, for one copy.
    pub fn release_overlapping(&mut self, copy: &Copy, place: &Place) {
        let (lanes, bytes) =
            (self.tile.lanes, self.unit.ast.scop.arrays[place.array].element_bytes);
        self.release(|held| {
            held.copy == (copy.row, copy.vector) && !are_apart(&held.place, place, lanes, bytes)
        });
    }

    /// The address this many elements after that of the first lane.
    fn pointer_past(&mut self, at: &Address, elements: i64) -> Value {
        let mut moved = at.clone();
        moved.offset = &at.offset + elements * i64::from(at.ty.lane_bytes());
        self.pointer(&moved, 0)
    }
}
