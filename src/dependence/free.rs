//! The instances of a statement that can be taken out of a tile, to run before or after all else.

use std::collections::BTreeMap;

use super::Dependence;
use crate::isl::{Map, Result, Set};
use crate::scop::StmtId;

/// The instances of `stmt` that depend on no instance in `domains` but each other, through their
/// accumulators; the updates of a reduction may go in any order. Unless `first`, it is those on which
/// no other instance depends.
pub(crate) fn free_instances<'a>(
    dependences: impl Iterator<Item = &'a Dependence>,
    domains: &BTreeMap<StmtId, Set>,
    stmt: StmtId,
    first: bool,
) -> Result<Set> {
    let mut tied = Set::empty(&domains[&stmt].space()?)?;
    let mut chains: Vec<Map> = Vec::new();
    for dependence in dependences.filter(|dependence| dependence.reduction.is_none()) {
        let (other, own) = if first {
            (dependence.source, dependence.sink)
        } else {
            (dependence.sink, dependence.source)
        };
        let Some(others) = domains.get(&other).filter(|_| own == stmt) else { continue };
        let towards =
            if first { dependence.relation.clone() } else { dependence.relation.reverse()? };
        if dependence.accumulates {
            // An accumulator that is tied until late in the tile would leave only a ragged end.
            chains.push(if first { towards } else { towards.union(&dependence.relation)? });
        } else {
            tied = tied.union(&others.apply(&towards)?.intersect(&domains[&stmt])?)?.coalesce()?;
        }
    }
    // Memory-based dependences link every pair of updates, so one step is enough.
    for chain in chains {
        tied = tied.union(&tied.apply(&chain)?)?.coalesce()?;
    }
    domains[&stmt].subtract(&tied)?.coalesce()
}
