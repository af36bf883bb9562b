//! The polyhedral level: for compilers that know their own domains and accesses, and lower loops
//! themselves.
//!
//! Describe the statements in isl's notation, and get a [`Model`]. It gives the dependences, takes
//! edits of the schedule, which it checks, searches for a faster one, and generates an [`Ast`].
//!
//! ```
//! use polyloom::poly::{Description, Error, Model, Statement};
//!
//! let blur = Statement::new("[n] -> { S[i, j] : 0 < i, j < n }", "{ S[i, j] -> [i, j] }")
//!     .reads("{ S[i, j] -> A[i - 1, j + 1] }")
//!     .writes("{ S[i, j] -> A[i, j] }");
//! let mut model = Model::new(&Description::new("[n] -> { : n > 2 }", [blur]))?;
//!
//! assert!(matches!(model.tile("S", 0, &[32, 32]), Err(Error::Illegal(_))));
//! model.skew("S", 1, 0, 1)?;
//! model.tile("S", 0, &[32, 32])?;
//! assert!(model.ast()?.to_string().contains("S(c2, -c2 + c3);"));
//! # Ok::<(), Error>(())
//! ```

mod ast;
mod build;
mod description;
mod edit;
mod error;
mod flatten;
pub(crate) mod notation;
pub(crate) mod order;
mod print;
mod search;
pub(crate) mod subscripts;

pub use crate::dependence::DependenceKind;
pub use ast::{Ast, BinaryOp, Expr, Loop, Node};
pub use description::{Access, Array, Description, Statement};
pub use error::{Error, Violation};

use crate::dependence::{self, Dependences, check_schedule};
use crate::explain::Drawing;
use crate::expr::{Cond, Var};
use crate::isl;
use crate::scop::{Scop, StmtId, Tree};
use notation::Names;
use order::{Head, Item};

/// How many isl operations one call may use.
const BUDGET: u64 = 10_000_000;

/// Opaque statements, their dependences and a schedule that keeps them.
///
/// A method that fails leaves the model as it was. Models share nothing with each other, and each
/// stays on the thread that made it.
pub struct Model {
    /// Its schedule is the one that was described.
    scop: Scop,
    names: Names,
    dependences: Dependences,
    order: Vec<Item>,
}

/// Pairs of instances that touch one element, at least one of them writing, and so keep their order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependence {
    /// Which of them write.
    pub kind: DependenceKind,
    /// The array of the element.
    pub array: String,
    /// The statement that comes first.
    pub source: String,
    /// The statement that comes second.
    pub sink: String,
    /// `{ source[x] -> sink[y] }`, in isl's notation.
    pub relation: String,
}

impl Model {
    /// The exact memory-based dependences.
    pub fn dependences(&self) -> Result<Vec<Dependence>, Error> {
        self.refill_budget();
        let mut merged = std::collections::BTreeMap::<_, isl::Map>::new();
        for next in &self.dependences.all {
            let key = (next.source, next.sink, next.array, next.kind);
            let known = merged.get(&key).unwrap_or(&next.relation);
            merged.insert(key, known.union(&next.relation)?);
        }
        let mut all = Vec::new();
        for ((source, sink, array, kind), relation) in merged {
            let relation = relation.coalesce()?.gist_params(&self.scop.context)?;
            let (source, sink) = (self.names.stmts[source].clone(), self.names.stmts[sink].clone());
            let relation = self.names.print(&relation, &source, Some(&sink))?;
            let array = self.names.arrays[array].clone();
            all.push(Dependence { kind, array, source, sink, relation });
        }
        Ok(all)
    }

    /// The schedule of each statement, in the order of the description, as `{ S[x] -> [time] }`.
    /// All times have the same length.
    pub fn schedules(&self) -> Result<Vec<String>, Error> {
        self.refill_budget();
        let stmts: Vec<StmtId> = self.scop.stmts.keys().collect();
        Ok(order::print(&self.scop, &self.names, &order::tree(&self.scop, &self.order), &stmts)?)
    }

    /// Replaces the schedules, given as [`Model::schedules`] gives them.
    pub fn set_schedules(&mut self, schedules: &[impl AsRef<str>]) -> Result<(), Error> {
        self.refill_budget();
        let count = self.scop.stmts.len();
        if schedules.len() != count {
            let cause = format!("there are {}, but the model has {count}", schedules.len());
            return Err(Error::invalid("statements", cause));
        }
        let texts = self.scop.stmts.keys().zip(schedules.iter().map(AsRef::as_ref));
        self.commit(order::parse(&self.scop, &self.names, texts)?)
    }

    /// What to show of the current schedule.
    pub fn draw(&self) -> Result<Drawing, Error> {
        let loops = Some(self.ast()?.to_string());
        let mut scop = Scop { schedule: order::tree(&self.scop, &self.order), ..self.scop.clone() };
        for stmt in self.scop.stmts.values() {
            for (depth, &id) in stmt.loops.iter().enumerate() {
                let name = stmt.domain.dim_name(isl::Dim::Set, depth);
                scop.loops[id].name = name.unwrap_or_else(|_| Var::Counter(depth).to_string());
            }
        }
        Ok(Drawing { loops, ..Drawing::with_names(&scop, &|stmt| self.names.stmts[stmt].clone()) })
    }

    fn refill_budget(&self) {
        self.scop.ctx().set_budget(BUDGET);
    }

    /// The dependences that the innermost of `loops` carries, each with the pairs that it carries.
    fn carried(&self, loops: &[&Head]) -> isl::Result<Vec<(&dependence::Dependence, isl::Map)>> {
        let (scop, mut carried) = (&self.scop, Vec::new());
        let Some((own, outside)) = loops.split_last() else { return Ok(carried) };
        for dependence in flow_first(&self.dependences) {
            let (source, sink) = (dependence.source, dependence.sink);
            if !own.exprs.contains_key(&source) || !own.exprs.contains_key(&sink) {
                continue;
            }
            let same = |head: &&Head| {
                Cond::equal(scop.after(source, &head.exprs[&sink]), &head.exprs[&source])
            };
            let apart = Cond::all(outside.iter().map(same).chain([!same(own)]));
            let pairs = dependence.relation.intersect(&scop.pairs(source, sink, &apart)?)?;
            if !pairs.is_empty()? {
                carried.push((dependence, pairs));
            }
        }
        Ok(carried)
    }
}

/// A flow of values explains a refusal best.
fn flow_first(dependences: &Dependences) -> Vec<&dependence::Dependence> {
    let mut all: Vec<_> = dependences.all.iter().collect();
    all.sort_by_key(|dependence| dependence.kind);
    all
}

/// Fails, naming a dependence, unless `tree` keeps them all.
pub(crate) fn check(
    scop: &Scop,
    names: &Names,
    dependences: &Dependences,
    tree: &Tree,
) -> Result<(), Error> {
    let Some(broken) = check_schedule(scop, dependences, tree)? else { return Ok(()) };
    let cause = dependences.cause(&broken)?;
    Err(Error::Illegal(Box::new(Violation::new(names, &cause, &cause.relation)?)))
}
