//! Privatization: gives each iteration its own copy of a scalar that no iteration passes to another.
//!
//! The scalar becomes an array with those loops' counters as subscripts, so it no longer orders
//! them. It takes memory only if the schedule really keeps several copies alive at once.

use super::zone::private_depth;
use super::{rehome, scalars};
use crate::expr::Expr;
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Place, Scop, Storage};

/// The `privatize` pass.
pub struct Privatize;

impl ScopPass for Privatize {
    fn name(&self) -> &str {
        "privatize"
    }

    fn run(&self, scop: &mut Scop, _: &mut PassContext) -> Result<Preserved> {
        let mut changed = false;
        for scalar in scalars(scop) {
            let Storage::Temporary(ty) = scop.arrays[scalar].storage else { continue };
            let subscripts: Vec<Expr> =
                (0..private_depth(scop, scalar)?).map(Expr::counter).collect();
            changed |= !subscripts.is_empty();
            rehome(scop, scalar, &Place { subscripts, ..Place::scalar(scalar, ty) });
        }
        Ok(Preserved::unless(changed))
    }
}
