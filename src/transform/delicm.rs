//! DeLICM: keeps an accumulator in the array element that its result goes to, which undoes the
//! promotion to a scalar. Its loop can then be cut into tiles, and moved apart from its neighbours.

use super::zone::{can_live_in, private_depth};
use super::{rehome, scalars};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Place, Scop, Storage};

/// The `delicm` pass.
pub struct DeLicm;

impl ScopPass for DeLicm {
    fn name(&self) -> &str {
        "delicm"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let mut changed = false;
        for scalar in scalars(scop) {
            if let Some(home) = find_home(scop, scalar)? {
                context.report(format!("accumulated in `{}`", scop.arrays[home.array].name));
                rehome(scop, scalar, &home);
                changed = true;
            }
        }
        Ok(Preserved::unless(changed))
    }
}

/// An element that is free while `scalar` lives, and differs for each iteration around it.
fn find_home(scop: &Scop, scalar: ArrayId) -> Result<Option<Place>> {
    let users = scop.users(scalar);
    let depth = scop.common_depth(&users);
    let targets = || users.iter().filter_map(|&stmt| Some((stmt, scop.stmts[stmt].assignment()?)));
    let accumulates =
        targets().any(|(stmt, a)| a.target.array == scalar && scop.stmts[stmt].loops.len() > depth);
    let fits = |place: &Place| {
        matches!(scop.arrays[scalar].storage, Storage::Temporary(ty) if ty == place.ty)
            && matches!(scop.arrays[place.array].storage, Storage::Memory { .. })
            && place.counters().into_iter().eq(0..depth)
    };
    let mut homes = targets()
        .filter(|(_, a)| a.guard.is_none() && fits(&a.target))
        .map(|(_, a)| &a.target)
        .peekable();
    if !accumulates || homes.peek().is_none() || private_depth(scop, scalar)? < depth {
        return Ok(None);
    }
    for home in homes {
        if can_live_in(scop, scalar, home)? {
            return Ok(Some(home.clone()));
        }
    }
    Ok(None)
}
