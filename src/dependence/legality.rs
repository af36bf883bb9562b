//! Checks a schedule tree against the dependences. It shares no code with the search.
//!
//! Going down the tree, each node must not reverse any pair of instances that the nodes above have
//! left together, and passes on those that it leaves together itself.

use super::{Dependence, DependenceKind, Dependences};
use crate::expr::{Cond, Expr};
use crate::isl::{Map, Result, Set};
use crate::scop::{LoopKind, Member, Scop, StmtId, Tree};

/// Instances whose order a schedule might not keep.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The statement that must come first.
    pub source: StmtId,
    /// The statement that must come second.
    pub sink: StmtId,
    /// `{ source[x] -> sink[y] }`
    pub pairs: Map,
}

impl Violation {
    /// One of the pairs, with values of the parameters for which it exists.
    pub fn example(&self) -> Result<Map> {
        Set::from_point(&self.pairs.wrap()?.sample_point()?)?.unwrap()
    }
}

enum Failure {
    Violated(Violation),
    Isl(crate::isl::Error),
}

impl From<crate::isl::Error> for Failure {
    fn from(error: crate::isl::Error) -> Failure {
        Failure::Isl(error)
    }
}

type Checked<T> = std::result::Result<T, Failure>;

/// A violation, unless `tree` keeps every source before its sink. The updates of one statement's
/// reduction need only be kept apart.
pub fn check_schedule(
    scop: &Scop,
    dependences: &Dependences,
    tree: &Tree,
) -> Result<Option<Violation>> {
    match check(scop, tree, dependences.by_statement()?) {
        Ok(()) => Ok(None),
        Err(Failure::Violated(violation)) => Ok(Some(violation)),
        Err(Failure::Isl(error)) => Err(error),
    }
}

fn violated<T>(dependence: &Dependence, pairs: &Map) -> Checked<T> {
    Err(Failure::Violated(Violation {
        source: dependence.source,
        sink: dependence.sink,
        pairs: pairs.clone(),
    }))
}

/// How far the sink lies after the source along `member`, in the counters of both.
pub(super) fn distance(scop: &Scop, dependence: &Dependence, member: &Member) -> Expr {
    scop.after(dependence.source, &member.exprs[&dependence.sink])
        - &member.exprs[&dependence.source]
}

/// The pairs whose distance along `member` passes `test`.
pub(super) fn filter(
    scop: &Scop,
    open: &[Dependence],
    member: &Member,
    test: fn(Expr) -> Cond,
) -> Result<Vec<Dependence>> {
    let mut found = Vec::new();
    for dependence in open {
        let (source, sink) = (dependence.source, dependence.sink);
        let passing = scop.pairs(source, sink, &test(distance(scop, dependence, member)))?;
        let relation = dependence.relation.intersect(&passing)?;
        if !relation.is_empty()? {
            found.push(Dependence { relation, ..dependence.clone() });
        }
    }
    Ok(found)
}

fn forbid(
    scop: &Scop,
    open: &[Dependence],
    member: &Member,
    test: fn(Expr) -> Cond,
) -> Checked<()> {
    filter(scop, open, member, test)?
        .first()
        .map_or(Ok(()), |found| violated(found, &found.relation))
}

fn forbid_reversal(scop: &Scop, open: &[Dependence], member: &Member) -> Checked<()> {
    let ordered: Vec<Dependence> =
        open.iter().filter(|dependence| !dependence.commutes()).cloned().collect();
    forbid(scop, &ordered, member, |distance| Cond::lt(distance, 0))
}

fn apart(distance: Expr) -> Cond {
    !Cond::zero(distance)
}

fn check(scop: &Scop, tree: &Tree, open: Vec<Dependence>) -> Checked<()> {
    match tree {
        _ if open.is_empty() => Ok(()),
        Tree::Stmt(_) => violated(&open[0], &open[0].relation),
        Tree::Sequence(parts) => {
            let mut inside = vec![Vec::new(); parts.len()];
            for dependence in open {
                let position = |stmt| parts.iter().position(|part| part.holds(stmt));
                match (position(dependence.source), position(dependence.sink)) {
                    (Some(first), Some(second)) if first < second => {}
                    (Some(first), Some(second)) if first == second => {
                        inside[first].push(dependence)
                    }
                    _ => return violated(&dependence, &dependence.relation),
                }
            }
            parts.iter().zip(inside).try_for_each(|(part, open)| check(scop, part, open))
        }
        Tree::Loop(member, LoopKind::Jam(_) | LoopKind::Lanes { .. }, body)
        | Tree::Threads(member, _, body) => {
            forbid(scop, &open, member, apart)?;
            check(scop, body, open)
        }
        Tree::Loop(member, kind, body) => {
            forbid_reversal(scop, &open, member)?;
            if let (LoopKind::Unroll(_) | LoopKind::Sweep { .. }, Tree::Loop(inner, ..)) =
                (kind, &**body)
            {
                forbid_reversal(scop, &open, inner)?;
                if kind.vectors().is_some() {
                    forbid(scop, &filter(scop, &open, inner, Cond::zero)?, member, apart)?;
                }
            }
            check(scop, body, filter(scop, &open, member, Cond::zero)?)
        }
        Tree::Tile(member, size, body) => {
            if size.budget.is_some() {
                forbid_reversal(scop, &open, member)?;
            }
            check(scop, body, open)
        }
        Tree::Pack(_, body) => {
            match open.iter().find(|d| !d.accumulates && d.kind == DependenceKind::Flow) {
                Some(feeding) => violated(feeding, &feeding.relation),
                None => check(scop, body, open),
            }
        }
        Tree::Peel { bulk, rest, .. } => {
            let own =
                |dependence: &&Dependence| dependence.accumulates && bulk.holds(dependence.source);
            check(scop, bulk, open.iter().filter(own).cloned().collect())?;
            check(scop, rest, open)
        }
        Tree::Bisect { members, bulk, base, .. } => {
            members.iter().try_for_each(|member| forbid_reversal(scop, &open, member))?;
            check(
                scop,
                bulk,
                open.iter().filter(|dependence| dependence.accumulates).cloned().collect(),
            )?;
            check(scop, base, open)
        }
    }
}
