//! The values that memory is known to hold in straight-line code, so that copies share their loads.
//!
//! Elements are told apart by subscripts, which the run-time checks have tied to addresses.

use crate::expr::Var;
use crate::ir::Value;
use crate::scop::Place;

/// Places, in terms of variables that have values and of the lane, each with a mask and a value.
#[derive(Clone, Default)]
pub(super) struct Known {
    entries: Vec<(Place, Option<Value>, Value)>,
}

/// How two places in one array lie to each other.
enum Overlap {
    None,
    /// Each lane of the one is the lane this many further on of the other.
    Shifted(i64),
    Unknown,
}

fn overlap(one: &Place, other: &Place, lanes: u16) -> Overlap {
    let (mut shift, mut is_exact) = (None, one.ty == other.ty);
    for (a, b) in one.subscripts.iter().zip(&other.subscripts) {
        let slope = b.linear_in(Var::Lane(lanes)).and_then(|(slope, _)| slope.as_const());
        match ((a - b).as_const(), slope) {
            (Some(0), Some(0)) => {}
            (Some(gap), Some(slope)) => {
                let by = gap
                    .checked_div(slope)
                    .filter(|by| by * slope == gap && by.abs() < lanes.into());
                if by.is_none() || shift.is_some_and(|shift| Some(shift) != by) {
                    return Overlap::None;
                }
                shift = by;
            }
            _ => is_exact = false,
        }
    }
    shift.filter(|_| is_exact).map_or(Overlap::Unknown, Overlap::Shifted)
}

/// Whether no lanes of the two share memory. Subscripts tell that only of accesses that cover one
/// element each, of `element_bytes`.
pub(super) fn are_apart(one: &Place, other: &Place, lanes: u16, element_bytes: u32) -> bool {
    one.array != other.array
        || [one, other].iter().all(|at| at.ty.lane_bytes() == element_bytes)
            && matches!(overlap(one, other, lanes), Overlap::None)
}

impl Known {
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn get(&self, place: &Place, mask: Option<Value>) -> Option<Value> {
        self.entries
            .iter()
            .find(|known| known.1 == mask && known.0.same_as(place))
            .map(|known| known.2)
    }

    /// For each lane of `place`, a vector and a lane of it that hold the same element, if any do.
    pub fn lanes_of(&self, place: &Place, lanes: u16) -> Vec<Option<(Value, u16)>> {
        let mut found = vec![None; lanes.into()];
        for (other, _, value) in self
            .entries
            .iter()
            .rev()
            .filter(|known| known.0.array == place.array && known.1.is_none())
        {
            let Overlap::Shifted(shift) = overlap(place, other, lanes) else { continue };
            for (lane, source) in (0..).zip(&mut found) {
                *source = source.or(u16::try_from(lane + shift)
                    .ok()
                    .filter(|&lane| lane < lanes)
                    .map(|lane| (*value, lane)));
            }
        }
        found
    }

    pub fn add(&mut self, place: Place, mask: Option<Value>, value: Value) {
        self.entries.push((place, mask, value));
    }

    /// Forgets what a store to `place` may change.
    pub fn overwrite(&mut self, place: &Place, lanes: u16, element_bytes: u32) {
        self.entries.retain(|(other, ..)| are_apart(place, other, lanes, element_bytes));
    }
}
