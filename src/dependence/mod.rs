//! Dependences between statement instances, and what follows from them.

mod cause;
mod describe;
mod find;
mod flow;
mod free;
mod legality;
mod query;
mod reduction;

use std::collections::BTreeMap;

pub(crate) use cause::Example;
pub(crate) use flow::Flow;
pub(crate) use free::free_instances;
pub use legality::{Violation, check_schedule};
pub use query::Parallelism;
pub use reduction::Reduction;

use crate::isl::{Map, Result};
use crate::scop::{ArrayId, Scop, StmtId};

/// Which of the two accesses write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependenceKind {
    /// A read after a write.
    Flow,
    /// A write after a read.
    Anti,
    /// A write after a write.
    Output,
}

/// Which pairs of accesses to one element count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// All of them.
    Memory,
    /// Those between which no other instance certainly overwrites the element.
    Value,
}

/// What one [`Dependence`] stands for. [`Dependences::by_statement`] gives a coarser view still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granularity {
    /// What two statements do to one array.
    Array,
    /// Two accesses.
    Access,
}

/// Pairs of instances that touch one element, and must keep their order.
#[derive(Clone, Debug)]
pub struct Dependence {
    /// The statement that comes first.
    pub source: StmtId,
    /// The statement that comes second.
    pub sink: StmtId,
    /// The array of the element.
    pub array: ArrayId,
    /// Which of them write.
    pub kind: DependenceKind,
    /// Both accesses are to the target of one statement: the dependence only orders the updates of
    /// an accumulator.
    pub accumulates: bool,
    /// Both instances update the element by this reduction. They may run in either order, but not
    /// at once.
    pub reduction: Option<Reduction>,
    /// At [`Granularity::Access`], the positions in [`Scop::accesses`] of the source and the sink.
    pub accesses: Option<(usize, usize)>,
    /// `{ source[x] -> sink[y] }`, never empty.
    pub relation: Map,
}

/// The exact dependences of a Scop. Every schedule that keeps them has the same ones.
#[derive(Clone, Debug)]
pub struct Dependences {
    /// In the textual order of their sources.
    pub all: Vec<Dependence>,
}

impl Dependence {
    /// Whether it is between the updates of one statement's reduction.
    pub fn commutes(&self) -> bool {
        self.accumulates && self.reduction.is_some()
    }
}

impl Dependences {
    /// The memory-based dependences of each array, under the Scop's schedule and context.
    pub fn new(scop: &Scop) -> Result<Dependences> {
        Dependences::with(scop, Basis::Memory, Granularity::Array)
    }

    /// The dependences under the Scop's schedule and context.
    pub fn with(scop: &Scop, basis: Basis, granularity: Granularity) -> Result<Dependences> {
        Ok(Dependences { all: find::dependences(scop, basis, granularity)? })
    }

    /// Memory-based dependences, less those that only order the updates of a reduction.
    ///
    /// What is left still ties every update to the accesses before and after the reduction, so each
    /// thread or lane may accumulate into a private copy that starts as [`Reduction::identity`].
    /// Value-based dependences tie only the first and last, and must not be relaxed like this.
    pub fn without_reductions(&self) -> Dependences {
        let others = self.all.iter().filter(|dependence| dependence.reduction.is_none());
        Dependences { all: others.cloned().collect() }
    }

    /// One dependence for each pair of statements and value of `accumulates` and `reduction`, with
    /// the relations of all arrays and kinds united. Its kind is `Flow` if any of theirs is.
    pub fn by_statement(&self) -> Result<Vec<Dependence>> {
        let mut merged = BTreeMap::<_, Dependence>::new();
        for next in &self.all {
            let key = (next.source, next.sink, next.accumulates, next.reduction);
            let Some(known) = merged.get_mut(&key) else {
                merged.insert(key, Dependence { accesses: None, ..next.clone() });
                continue;
            };
            known.kind = known.kind.min(next.kind);
            if !known.relation.plain_is_equal(&next.relation)? {
                known.relation = known.relation.union(&next.relation)?;
            }
        }
        Ok(merged.into_values().collect())
    }
}
