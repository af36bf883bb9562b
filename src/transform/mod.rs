//! Passes that rewrite statements and their accesses, so that scalars stop tying down the schedule.

mod borders;
mod delicm;
mod forward;
mod privatize;
mod simplify;
mod zone;

pub use borders::SplitBorders;
pub use delicm::DeLicm;
pub use forward::ForwardOpTree;
pub use privatize::Privatize;
pub use simplify::Simplify;

use crate::scop::{ArrayId, Body, Place, Scop};

/// The scalars that only the region sees, and that have no subscripts yet.
fn scalars(scop: &Scop) -> Vec<ArrayId> {
    let stmts = scop.schedule.stmts();
    let targets = stmts
        .iter()
        .filter_map(|&stmt| scop.stmts[stmt].assignment())
        .map(|assignment| &assignment.target);
    let mut found: Vec<ArrayId> = targets
        .filter(|place| place.subscripts.is_empty() && scop.is_private(place.array))
        .map(|place| place.array)
        .collect();
    found.sort();
    found.dedup();
    found
}

/// Makes every access to `scalar` one to `home`.
fn rehome(scop: &mut Scop, scalar: ArrayId, home: &Place) {
    for stmt in scop.users(scalar) {
        let Some(assignment) = scop.stmts[stmt].assignment().cloned() else { continue };
        let moved = scop
            .nodes
            .move_places(&assignment, &|place| (place.array == scalar).then(|| home.clone()));
        scop.stmts[stmt].body = Body::Assign(moved);
    }
}
