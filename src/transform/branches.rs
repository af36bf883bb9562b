//! Joins the stores that different branches make to one element into a store of a choice. If every
//! branch has one, it needs no mask.

use super::zone::{iterations, may_overlap};
use super::{body, edit};
use crate::ir::{BinaryOp, Op, Type};
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::{Assignment, Body, Node, NodeId, Nodes, Scop, StmtId};

/// A guard is tried on every combination of up to this many conditions.
const MAX_CONDITIONS: usize = 6;

pub(super) fn join_stores(scop: &mut Scop, context: &mut PassContext) -> Result<()> {
    for pair in scop.schedule.stmts().windows(2) {
        if let Some(both) = joined(scop, pair[0], pair[1])? {
            context.did("joined branches", format!("{} into {}", pair[0], pair[1]));
            scop.stmts[pair[1]].body = Body::Assign(both);
            edit::remove(scop, pair[0]);
        }
    }
    Ok(())
}

fn joined(scop: &mut Scop, first: StmtId, second: StmtId) -> Result<Option<Assignment>> {
    let (earlier, later) = (body(scop, first).clone(), body(scop, second).clone());
    let (Some(one), Some(other)) = (earlier.guard, later.guard) else { return Ok(None) };
    let loops = &scop.stmts[first].loops;
    if !earlier.target.same_as(&later.target)
        || *loops != scop.stmts[second].loops
        || scop
            .nodes
            .reads(&later.roots())
            .iter()
            .any(|read| may_overlap(scop, read, &earlier.target))
        || [first, second].iter().any(|&stmt| scop.sets_errno(stmt))
        || !iterations(scop, first, loops.len())?.is_equal(&iterations(
            scop,
            second,
            loops.len(),
        )?)?
    {
        return Ok(None);
    }
    let nodes = &mut scop.nodes;
    let value = nodes.apply(Op::Select, &[other, later.value, earlier.value], later.target.ty);
    let yes = nodes.add(Node::Const(Type::I1, 1));
    let either = nodes.apply(Op::Select, &[other, yes, one], Type::I1);
    Ok(Some(Assignment {
        value,
        guard: Some(either).filter(|&guard| !always_holds(nodes, guard)),
        ..later
    }))
}

/// The value of `id`, where the bits of `truth` are those of the `conditions`. Adds missing ones.
fn evaluate(
    nodes: &Nodes,
    id: NodeId,
    conditions: &mut Vec<NodeId>,
    truth: u32,
    fuel: &mut u32,
) -> Option<bool> {
    *fuel = fuel.checked_sub(1)?;
    let mut operands = |args: &[NodeId]| -> Option<Vec<bool>> {
        args.iter().map(|&arg| evaluate(nodes, arg, conditions, truth, fuel)).collect()
    };
    Some(match &nodes[id] {
        Node::Const(_, bits) => bits & 1 == 1,
        Node::Apply { op: Op::Select, args, .. } => {
            operands(args).map(|it| if it[0] { it[1] } else { it[2] })?
        }
        Node::Apply { op: Op::Binary(BinaryOp::And), args, .. } => {
            operands(args).map(|it| it[0] & it[1])?
        }
        Node::Apply { op: Op::Binary(BinaryOp::Or), args, .. } => {
            operands(args).map(|it| it[0] | it[1])?
        }
        Node::Apply { op: Op::Binary(BinaryOp::Xor), args, .. } => {
            operands(args).map(|it| it[0] ^ it[1])?
        }
        _ => {
            conditions.extend((!conditions.contains(&id)).then_some(id));
            let position = conditions.iter().position(|&known| known == id)?;
            (position < MAX_CONDITIONS).then(|| truth >> position & 1 == 1)?
        }
    })
}

fn always_holds(nodes: &Nodes, guard: NodeId) -> bool {
    let mut conditions = Vec::new();
    (0..1 << MAX_CONDITIONS)
        .all(|truth| evaluate(nodes, guard, &mut conditions, truth, &mut 200) == Some(true))
}
