//! Questions about one loop, which is given as its member after those of the loops around it.

use std::collections::BTreeSet;

use super::legality::{distance, filter};
use super::{Dependence, Dependences, Reduction};
use crate::expr::{Cond, map_of};
use crate::isl::Result;
use crate::scop::{ArrayId, Member, Scop};

/// Whether the iterations of a loop may run at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parallelism {
    /// They may.
    Parallel,
    /// They may, if each has private copies of these accumulators, which are combined afterwards.
    Reductions(BTreeSet<(ArrayId, Reduction)>),
    /// They may not.
    Sequential,
}

impl Dependences {
    /// The pairs that are in one iteration of the `outer` loops, and in two of `member`.
    pub fn carried(
        &self,
        scop: &Scop,
        outer: &[Member],
        member: &Member,
    ) -> Result<Vec<Dependence>> {
        let is_inside = |dependence: &&Dependence| {
            [dependence.source, dependence.sink].iter().all(|stmt| member.exprs.contains_key(stmt))
        };
        let mut open: Vec<Dependence> = self.all.iter().filter(is_inside).cloned().collect();
        for around in outer {
            open = filter(scop, &open, around, Cond::zero)?;
        }
        filter(scop, &open, member, |distance| !Cond::zero(distance))
    }

    /// Whether the loop over `member`, inside the `outer` loops, is parallel.
    pub fn parallelism(
        &self,
        scop: &Scop,
        outer: &[Member],
        member: &Member,
    ) -> Result<Parallelism> {
        let carried = self.carried(scop, outer, member)?;
        let accumulators = carried.iter().map(|found| Some((found.array, found.reduction?)));
        Ok(match accumulators.collect::<Option<BTreeSet<_>>>() {
            Some(none) if none.is_empty() => Parallelism::Parallel,
            Some(accumulators) => Parallelism::Reductions(accumulators),
            None => Parallelism::Sequential,
        })
    }

    /// The least distance, for any parameters, of the dependences that the loop carries: that many
    /// iterations in a row are independent. `None` if it carries none.
    pub fn least_distance(
        &self,
        scop: &Scop,
        outer: &[Member],
        member: &Member,
    ) -> Result<Option<i64>> {
        let mut distances = Vec::new();
        for dependence in self.carried(scop, outer, member)? {
            let pairs = dependence.relation.wrap()?.flatten()?;
            let along = map_of(&[distance(scop, &dependence, member)], &pairs.space()?)?;
            let values = pairs.apply(&along)?.project_out_all_params()?;
            distances.push(values.dim_min_val(0)?.to_i64()?);
        }
        Ok(distances.into_iter().min())
    }
}
