//! Privatization: gives each iteration its own copy of a scalar that no iteration passes to another.
//!
//! The scalar becomes an array with those loops' counters as subscripts, so it no longer orders
//! them. It takes memory only if the schedule really keeps several copies alive at once.

use super::zone::private_depth;
use super::{attempt, edit, obstacle_to_rewriting, scalars};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Place, Scop};

/// The `privatize` pass.
pub struct Privatize;

impl ScopPass for Privatize {
    fn name(&self) -> &str {
        "privatize"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        for scalar in scalars(scop) {
            let subscripts = edit::counters(attempt(scop, || private_depth(scop, scalar)));
            if !subscripts.is_empty() {
                context.did("privatized scalar", format!("`{}`", scop.arrays[scalar].name));
                let own = |place: &Place| Place { subscripts: subscripts.clone(), ..place.clone() };
                edit::move_array(scop, scalar, &own);
            }
        }
        Ok(context.preserved())
    }
}
