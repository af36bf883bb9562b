//! Passes that rewrite statements and their accesses, mostly so that scalars and scratch arrays stop
//! tying down the schedule.

mod borders;
mod branches;
mod dead_code;
mod delicm;
mod edit;
mod expand;
mod flatten;
mod forward;
mod inspect;
mod narrow;
mod privatize;
mod privatize_arrays;
mod prune;
mod reload;
mod simplify;
mod unmask;
mod zone;

pub use borders::SplitBorders;
pub use dead_code::DeadCode;
pub use delicm::DeLicm;
pub use expand::Expand;
pub use flatten::Flatten;
pub use forward::ForwardOpTree;
pub use inspect::{Print, PrintDependences, Verify};
pub use narrow::Narrow;
pub use privatize::Privatize;
pub use privatize_arrays::PrivatizeArrays;
pub use prune::Prune;
pub use simplify::Simplify;
pub use unmask::Unmask;

use crate::isl::Result;
use crate::scop::{ArrayId, Assignment, LoopId, Node, Place, Scop, StmtId};

/// The isl operations that one scalar or array may use in one pass.
const ATTEMPT_BUDGET: u64 = 400_000;

/// Why the statements of `scop` cannot be rewritten. New accesses could make the lanes and tiles of
/// an optimized schedule illegal.
fn obstacle_to_rewriting(scop: &Scop) -> Option<&'static str> {
    let stmts = scop.schedule.stmts();
    if stmts.iter().any(|&stmt| scop.stmts[stmt].assignment().is_none()) {
        return Some("a statement has no body");
    }
    let runs_in = |id| stmts.chunk_by(move |a, b| in_loop(scop, *a, id) == in_loop(scop, *b, id));
    let is_whole = |id| runs_in(id).filter(|run| in_loop(scop, run[0], id)).count() <= 1;
    let is_as_written =
        scop.loops.keys().all(is_whole) && scop.schedule == edit::source_tree(scop, &stmts);
    (!is_as_written).then_some("the loops are no longer those of the source")
}

fn in_loop(scop: &Scop, stmt: StmtId, id: LoopId) -> bool {
    scop.stmts[stmt].loops.contains(&id)
}

/// The answer to `question`, or the default answer if isl fails or finds it too costly.
fn attempt<T: Default>(scop: &Scop, question: impl FnOnce() -> Result<T>) -> T {
    scop.ctx().with_budget(ATTEMPT_BUDGET, question).unwrap_or_default()
}

/// The body of a statement of a Scop that has no [`obstacle_to_rewriting`].
fn body(scop: &Scop, stmt: StmtId) -> &Assignment {
    scop.stmts[stmt].assignment().expect("every statement has a body")
}

/// The place that `stmt` copies to its target, if it does nothing else.
fn copy_source(scop: &Scop, stmt: StmtId) -> Option<&Place> {
    match &scop.nodes[body(scop, stmt).value] {
        Node::Read(place, None) => Some(place),
        _ => None,
    }
}

/// The arrays and scalars that are written, in the order of their first writes.
fn written(scop: &Scop) -> Vec<ArrayId> {
    let mut found = Vec::new();
    for stmt in scop.schedule.stmts() {
        let array = body(scop, stmt).target.array;
        if !found.contains(&array) {
            found.push(array);
        }
    }
    found
}

/// The scalars that only the region sees, and that have no subscripts yet.
fn scalars(scop: &Scop) -> Vec<ArrayId> {
    let is_bare = |array| body(scop, writers(scop, array)[0]).target.subscripts.is_empty();
    written(scop).into_iter().filter(|&array| scop.is_private(array) && is_bare(array)).collect()
}

/// The statements whose target is in `array`, in textual order.
fn writers(scop: &Scop, array: ArrayId) -> Vec<StmtId> {
    let stmts = scop.schedule.stmts().into_iter();
    stmts.filter(|&stmt| body(scop, stmt).target.array == array).collect()
}

/// The statements that read `array`, in textual order.
fn readers(scop: &Scop, array: ArrayId) -> Vec<StmtId> {
    scop.schedule.stmts().into_iter().filter(|&stmt| reads(scop, stmt, array)).collect()
}

fn reads(scop: &Scop, stmt: StmtId, array: ArrayId) -> bool {
    scop.nodes.reads(&body(scop, stmt).roots()).iter().any(|place| place.array == array)
}

/// Every access to `array`.
fn places_of(scop: &Scop, array: ArrayId) -> Vec<Place> {
    places_in(scop, array, &scop.schedule.stmts())
}

/// The accesses of `stmts` to `array`.
fn places_in(scop: &Scop, array: ArrayId, stmts: &[StmtId]) -> Vec<Place> {
    let all = stmts.iter().flat_map(|&stmt| scop.places(stmt)).map(|(place, _)| place);
    all.filter(|place| place.array == array).collect()
}

/// If all accesses to `array` are to single elements, as one type: one with the least alignment.
fn typical_place(scop: &Scop, array: ArrayId) -> Option<Place> {
    let places = places_of(scop, array);
    let least = places.iter().min_by_key(|place| place.align)?;
    let bytes = least.ty.lane_bytes();
    (bytes == scop.arrays[array].element_bytes && places.iter().all(|place| place.ty == least.ty))
        .then(|| Place { align: least.align.min(bytes), ..least.clone() })
}
