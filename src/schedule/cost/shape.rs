//! The rows and lanes around a block of statements.

use super::Level;
use crate::schedule::directions::Depths;
use crate::scop::LoopKind;

/// The register tile around a block of statements.
pub(super) struct Shape<'a> {
    pub levels: &'a [Level],
    pub rows: Option<Level>,
    pub lanes: Option<(Level, f64, f64)>,
}

impl Shape<'_> {
    pub fn new(levels: &[Level]) -> Shape<'_> {
        let rows = levels
            .iter()
            .find(|level| matches!(level.kind, LoopKind::Jam(_) | LoopKind::Unroll(_)))
            .copied();
        let lanes = levels.iter().find_map(|level| {
            level.kind.vectors().map(|(lanes, vectors)| (*level, lanes.into(), vectors.into()))
        });
        Shape { levels, rows, lanes }
    }

    pub fn is_sweep(&self) -> bool {
        self.lanes.is_some_and(|(level, ..)| matches!(level.kind, LoopKind::Sweep { .. }))
    }

    pub fn along_lanes(&self, varies: Depths) -> Option<(Level, f64, f64)> {
        self.lanes.filter(|(level, ..)| varies >> level.depth & 1 == 1)
    }

    pub fn rows(&self, varies: Depths) -> f64 {
        self.rows
            .filter(|level| varies >> level.depth & 1 == 1)
            .map_or(1.0, |level| level.kind.width())
    }

    /// How many registers a value that depends on these loops fills.
    pub fn copies(&self, varies: Depths) -> f64 {
        self.rows(varies) * self.along_lanes(varies).map_or(1.0, |(.., vectors)| vectors)
    }

    /// How often a value is computed in each run of the block, if it is hoisted as far as it can be.
    pub fn frequency(&self, varies: Depths) -> f64 {
        let invariant = self.levels.iter().rev().take_while(|level| varies >> level.depth & 1 == 0);
        self.copies(varies) / invariant.map(steps).product::<f64>()
    }
}

/// The steps of a loop; the last of a register tile is on average half empty.
pub(super) fn steps(level: &Level) -> f64 {
    if level.kind == LoopKind::Plain {
        level.trips
    } else if level.is_exact {
        (level.trips / level.kind.width()).ceil()
    } else {
        (level.trips / level.kind.width() + 0.4).max(1.0)
    }
}
