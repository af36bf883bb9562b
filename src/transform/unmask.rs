//! Takes the conditions off accesses to memory that the region is sure to touch anyway.
//!
//! Such a read cannot fault, and its value is used only where the condition holds. A store becomes one
//! of a choice between the new value and the old, if the element is sure to be written: no other
//! thread can then be using it.

use super::zone::instances;
use super::{attempt, body, obstacle_to_rewriting};
use crate::ir::Op;
use crate::isl::{Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Assignment, Body, Node, NodeId, Place, Scop, StmtId, Storage};

/// The `unmask` pass.
pub struct Unmask;

impl ScopPass for Unmask {
    fn name(&self) -> &str {
        "unmask"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        for stmt in scop.schedule.stmts() {
            let old = body(scop, stmt).clone();
            let mut freed = reads(scop, &old);
            freed.retain(|(_, place, guard)| {
                guard.is_some() && attempt(scop, || is_sure(scop, stmt, place, false))
            });
            let mut new = scop.nodes.rewrite_operands(&old, &mut |id, node| match node {
                Node::Read(place, _) if freed.iter().any(|read| read.0 == id) => {
                    Node::Read(place, None)
                }
                other => other,
            });
            let mut places: Vec<&Place> = freed.iter().map(|read| &read.1).collect();
            if let Some(guard) =
                new.guard.filter(|_| attempt(scop, || is_sure(scop, stmt, &old.target, true)))
            {
                let kept = scop.nodes.add(Node::Read(old.target.clone(), None));
                (new.value, new.guard) =
                    (scop.nodes.apply(Op::Select, &[guard, new.value, kept], old.target.ty), None);
                places.push(&old.target);
            }
            for place in places {
                context.did(
                    "unmasked access",
                    format!("`{}` in {stmt}", scop.arrays[place.array].name),
                );
                context.was_irregular |= !context.target.masks(place.ty.bits());
            }
            scop.stmts[stmt].body = Body::Assign(new);
        }
        Ok(context.preserved())
    }
}

/// Each read, with its place and its guard.
fn reads(scop: &Scop, assignment: &Assignment) -> Vec<(NodeId, Place, Option<NodeId>)> {
    let read = |id: NodeId| match &scop.nodes[id] {
        Node::Read(place, guard) => Some((id, place.clone(), *guard)),
        _ => None,
    };
    scop.nodes.reachable(&assignment.roots()).into_iter().filter_map(read).collect()
}

/// Whether every element that `stmt` may reach at `place` is certainly touched, or even `written`.
fn is_sure(scop: &Scop, stmt: StmtId, place: &Place, written: bool) -> Result<bool> {
    if !matches!(scop.arrays[place.array].storage, Storage::Memory { .. }) {
        return Ok(false);
    }
    let elements = |stmt: StmtId, place: &Place| -> Result<Set> {
        scop.relation(&instances(scop, stmt)?, place)?.range()
    };
    let mut left = elements(stmt, place)?;
    for user in scop.users(place.array) {
        let assignment = body(scop, user);
        let mut sure: Vec<Place> =
            assignment.guard.is_none().then(|| assignment.target.clone()).into_iter().collect();
        // What only a guarded store needs is not evaluated unless its guard holds.
        let always = Assignment {
            value: assignment.guard.unwrap_or(assignment.value),
            guard: None,
            ..assignment.clone()
        };
        sure.extend(
            reads(scop, &always)
                .into_iter()
                .filter(|read| read.2.is_none() && !written)
                .map(|read| read.1),
        );
        for other in sure.iter().filter(|other| other.array == place.array) {
            left = left.subtract(&elements(user, other)?)?;
            if left.is_empty()? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
