//! Dependences between statement instances, and what follows from them.

mod flow;
mod free;
mod legality;

pub(crate) use flow::Flow;
pub(crate) use free::free_instances;
pub use legality::{Violation, check_schedule};

use crate::isl::{Map, Result};
use crate::scop::{Access, ArrayId, Scop, StmtId};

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
    /// `{ source[x] -> sink[y] }`, never empty.
    pub relation: Map,
}

/// The exact memory-based dependences of a Scop. Every legal schedule has the same ones.
#[derive(Clone, Debug)]
pub struct Dependences {
    /// At most one for each combination of the other fields.
    pub all: Vec<Dependence>,
}

/// What one statement does to one array, with its accesses merged.
struct Touch {
    stmt: StmtId,
    array: ArrayId,
    writes: bool,
    is_target: bool,
    relation: Map,
}

impl Dependences {
    /// Finds the dependences under the Scop's schedule and context.
    pub fn new(scop: &Scop) -> Result<Dependences> {
        let mut touches = Vec::new();
        for stmt in scop.schedule.stmts() {
            touches.extend(merge(stmt, scop.accesses(stmt)?)?);
        }
        let mut all: Vec<Dependence> = Vec::new();
        let mut orders = std::collections::HashMap::new();
        for first in &touches {
            for second in touches.iter().filter(|second| second.array == first.array) {
                let kind = match (first.writes, second.writes) {
                    (true, false) => DependenceKind::Flow,
                    (false, true) => DependenceKind::Anti,
                    (true, true) => DependenceKind::Output,
                    (false, false) => continue,
                };
                let (source, sink, array) = (first.stmt, second.stmt, first.array);
                let before = match orders.entry((source, sink)) {
                    std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                    std::collections::hash_map::Entry::Vacant(slot) => {
                        slot.insert(scop.before(source, sink)?.intersect_params(&scop.context)?)
                    }
                };
                if before.plain_is_empty()? {
                    continue;
                }
                let accumulates = source == sink && first.is_target && second.is_target;
                // An accumulator's reads and writes all pair up alike.
                let twin = all.iter().rfind(|d| {
                    accumulates && d.accumulates && (d.source, d.array) == (source, array)
                });
                let relation = match twin {
                    Some(twin) => twin.relation.clone(),
                    None => first
                        .relation
                        .apply_range(&second.relation.reverse()?)?
                        .intersect(before)?
                        .coalesce()?,
                };
                if twin.is_some() || !relation.is_empty()? {
                    all.push(Dependence { source, sink, array, kind, accumulates, relation });
                }
            }
        }
        Ok(Dependences { all })
    }

    /// One dependence for each pair of statements and value of `accumulates`, with the relations of
    /// all arrays and kinds united. Its kind is `Flow` if any of theirs is.
    pub fn by_statement(&self) -> Result<Vec<Dependence>> {
        let mut merged = std::collections::BTreeMap::<_, Dependence>::new();
        for next in &self.all {
            let key = (next.source, next.sink, next.accumulates);
            let Some(known) = merged.get_mut(&key) else {
                merged.insert(key, next.clone());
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

fn merge(stmt: StmtId, accesses: Vec<Access>) -> Result<Vec<Touch>> {
    let mut touches: Vec<Touch> = Vec::new();
    for access in &accesses {
        let mut writes_to_array =
            accesses.iter().filter(|other| other.array == access.array && other.kind.writes());
        let is_target = match (writes_to_array.next(), writes_to_array.next()) {
            (Some(only), None) => only.relation.plain_is_equal(&access.relation)?,
            _ => false,
        };
        let key = (access.array, access.kind.writes(), is_target);
        match touches.iter_mut().find(|touch| (touch.array, touch.writes, touch.is_target) == key) {
            Some(touch) => touch.relation = touch.relation.union(&access.relation)?,
            None => touches.push(Touch {
                stmt,
                array: key.0,
                writes: key.1,
                is_target,
                relation: access.relation.clone(),
            }),
        }
    }
    Ok(touches)
}
