//! The rules that every pass must leave true.
//!
//! - The schedule holds each statement once, and each member has an expression for just the
//!   statements below it.
//! - A domain is named after its statement, and has a dimension for each loop around it.
//! - A statement uses only the counters that it has.
//! - The value that it stores has the type of its target, and a guard is an `i1`.
//! - All accesses to an array have the same number of subscripts.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::Type;
use crate::isl::{Dim, Error, Result};
use crate::scop::{Scop, StmtId, Tree};

/// Fails, saying which rule is broken, unless `scop` is well formed.
pub fn verify(scop: &Scop) -> Result<()> {
    let stmts = scop.schedule.stmts();
    let mut ranks = BTreeMap::new();
    for (position, &stmt) in stmts.iter().enumerate() {
        require(!stmts[..position].contains(&stmt), stmt, "is scheduled twice")?;
        verify_stmt(scop, stmt)?;
        for access in scop.accesses(stmt)? {
            let rank = access.relation.dim(Dim::Out)?;
            let agrees = *ranks.entry(access.array).or_insert(rank) == rank;
            require(agrees, stmt, "gives an array another number of subscripts")?;
        }
    }
    verify_members(&scop.schedule)
}

fn require(holds: bool, stmt: StmtId, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Failed(format!("statement {stmt} {fault}"))) }
}

fn verify_stmt(scop: &Scop, stmt: StmtId) -> Result<()> {
    let data = &scop.stmts[stmt];
    let depth = data.loops.len();
    require(data.domain.tuple_name()? == stmt.to_string(), stmt, "has another's domain")?;
    require(data.domain.dim(Dim::Set)? == depth, stmt, "has not one dimension for each loop")?;
    let Some(assignment) = data.assignment() else { return Ok(()) };
    let operands = assignment.roots().into_iter().flat_map(|root| scop.nodes.counters(root));
    let in_reach = operands.chain(assignment.target.counters()).all(|counter| counter < depth);
    require(in_reach, stmt, "uses a counter that it does not have")?;
    let fits = scop.nodes[assignment.value].ty() == assignment.target.ty;
    require(fits, stmt, "stores a value of the wrong type")?;
    let is_test = assignment.guard.is_none_or(|guard| scop.nodes[guard].ty() == Type::I1);
    require(is_test, stmt, "has a guard that is not an `i1`")
}

fn verify_members(tree: &Tree) -> Result<()> {
    if let Tree::Loop(member, ..) | Tree::Tile(member, ..) | Tree::Threads(member, ..) = tree {
        let below: BTreeSet<StmtId> = tree.stmts().into_iter().collect();
        let listed: BTreeSet<StmtId> = member.exprs.keys().copied().collect();
        for &stmt in below.union(&listed) {
            let agrees = below.contains(&stmt) == listed.contains(&stmt);
            require(agrees, stmt, "is in only one of a loop's body and its member")?;
        }
    }
    tree.children().into_iter().try_for_each(verify_members)
}
