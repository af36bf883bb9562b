//! ForwardOpTree: recomputes a scalar's value where it is used, which undoes hoisting.

use super::scalars;
use super::zone::same_iteration;
use crate::ir::{BinaryOp, Op, UnaryOp};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Assignment, Body, Node, Scop, StmtId};

/// Larger trees cost more to repeat than their scalar does to keep.
const MAX_NODES: usize = 24;

/// The `forward-op-tree` pass.
pub struct ForwardOpTree;

impl ScopPass for ForwardOpTree {
    fn name(&self) -> &str {
        "forward-op-tree"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let mut changed = false;
        let mut order = scalars(scop);
        let stmts = scop.schedule.stmts();
        order.sort_by_cached_key(|&scalar| {
            stmts.iter().position(|stmt| scop.users(scalar).first() == Some(stmt))
        });
        for scalar in order {
            changed |= forward(scop, scalar)?;
        }
        if changed {
            context.report("forwarded operands");
        }
        Ok(Preserved::unless(changed))
    }
}

fn forward(scop: &mut Scop, scalar: ArrayId) -> Result<bool> {
    let users = scop.users(scalar);
    let defines = |stmt: &StmtId| {
        scop.stmts[*stmt].assignment().filter(|a| a.target.array == scalar).cloned()
    };
    let Some((writer, readers)) = users.split_first() else { return Ok(false) };
    let Some(definition) = defines(writer).filter(|definition| is_cheap(scop, definition)) else {
        return Ok(false);
    };
    if readers.is_empty() || readers.iter().any(|reader| defines(reader).is_some()) {
        return Ok(false);
    }
    for &reader in readers {
        if !stays_valid(scop, *writer, &definition, reader)? {
            return Ok(false);
        }
    }
    let value = scop.nodes[definition.value].clone();
    for &reader in readers {
        let Some(assignment) = scop.stmts[reader].assignment().cloned() else { continue };
        scop.stmts[reader].body =
            Body::Assign(scop.nodes.rewrite_operands(&assignment, &mut |_, node| match node {
                Node::Read(place, _) if place.array == scalar => value.clone(),
                other => other,
            }));
    }
    scop.schedule = scop.schedule.retain(&|stmt| stmt != *writer);
    Ok(true)
}

fn is_cheap(scop: &Scop, definition: &Assignment) -> bool {
    let nodes = scop.nodes.reachable(&[definition.value]);
    let is_slow = |node: &Node| match node {
        Node::Apply { op, .. } => {
            !op.is_speculatable()
                || matches!(op, Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt))
        }
        _ => false,
    };
    definition.guard.is_none()
        && nodes.len() <= MAX_NODES
        && !nodes.iter().any(|&id| is_slow(&scop.nodes[id]))
}

/// Whether each instance of `reader` would get the value that `writer` gave it by evaluating
/// `definition` itself.
fn stays_valid(
    scop: &Scop,
    writer: StmtId,
    definition: &Assignment,
    reader: StmtId,
) -> Result<bool> {
    let depth = scop.stmts[writer].loops.len();
    if scop.common_depth(&[writer, reader]) < depth {
        return Ok(false);
    }
    let written = scop.stmts[writer].domain.intersect_params(&scop.context)?;
    let read = scop.stmts[reader].domain.intersect_params(&scop.context)?;
    let feeds = scop.pairs(writer, reader, &same_iteration(scop, writer, depth))?;
    let feeds = feeds.intersect_domain(&written)?.intersect_range(&read)?;
    if !read.is_subset(&feeds.range()?)? {
        return Ok(false);
    }
    for place in scop.nodes.reads(&[definition.value]) {
        if place.array == definition.target.array {
            return Ok(false);
        }
        for other in scop.users(place.array) {
            let target = scop.stmts[other].assignment().map(|assignment| &assignment.target);
            let Some(target) = target.filter(|target| target.array == place.array) else {
                continue;
            };
            let overwrites = scop
                .relation(&written, place)?
                .apply_range(&scop.relation(&scop.stmts[other].domain, target)?.reverse()?)?;
            let then_read = overwrites
                .intersect(&scop.before(writer, other)?)?
                .apply_range(&scop.before(other, reader)?)?;
            if !then_read.is_disjoint(&feeds)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
