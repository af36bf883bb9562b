//! Maximal static expansion: gives every write an element of its own, so that only the flow of values
//! orders the instances.
//!
//! Each writer gets a temporary with its counters as subscripts. A reader is split into one statement
//! for each combination of writes that it sees. The array itself stays as the region found it, until
//! its last values are written back after all loops.

use std::collections::BTreeMap;

use super::zone::{instances, sources, writes};
use super::{attempt, body, edit, obstacle_to_rewriting, places_of, typical_place};
use super::{writers, written};
use crate::dependence::Flow;
use crate::expr::Expr;
use crate::ir::{CastOp, Op, Type};
use crate::isl::{Result, Set, UnionSet};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Body, Node, Place, Scop, StmtId};

/// A reader may be split into this many statements.
const MAX_PARTS: usize = 12;

/// The `expand` pass.
pub struct Expand;

/// Some instances of a statement, and for each place that they read, the write that they see.
#[derive(Clone)]
struct Part {
    instances: Set,
    reads: Vec<(Place, StmtId, Vec<Expr>)>,
}

struct Plan {
    parts: BTreeMap<StmtId, Vec<Part>>,
    /// The instances whose writes outlive the region.
    last: UnionSet,
}

impl ScopPass for Expand {
    fn name(&self) -> &str {
        "expand"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        for array in written(scop) {
            if scop.outputs.contains(&array) || writes(scop, array)?.is_injective()? {
                continue;
            }
            let name = format!("`{}`", scop.arrays[array].name);
            let is_guarded = |&writer: &StmtId| body(scop, writer).guard.is_some();
            if !context.target.hosted {
                context.remark(format!("{name} stays: there is no allocator"));
            } else if writers(scop, array).iter().any(is_guarded) {
                context.remark(format!("{name} stays: data decide whether it is written"));
            } else if !has_one_width(scop, array) {
                context.remark(format!("{name} stays: its accesses differ in width"));
            } else if let Some(plan) = attempt(scop, || plan(scop, array)) {
                context.did("expanded array", &name);
                context.report(format!("expanded {name}"));
                expand(scop, array, plan)?;
            } else {
                context.remark(format!("{name} stays: its values flow in too many ways"));
            }
        }
        Ok(context.preserved())
    }
}

/// Whether each access is to one element, and a cast can take any type of them to any other.
fn has_one_width(scop: &Scop, array: ArrayId) -> bool {
    let bits = 8 * scop.arrays[array].element_bytes;
    let is_number = |place: &Place| place.ty != Type::PTR && place.ty.bits() == bits;
    typical_place(scop, array).is_some() || places_of(scop, array).iter().all(is_number)
}

fn plan(scop: &Scop, array: ArrayId) -> Result<Option<Plan>> {
    let mut parts = BTreeMap::new();
    for user in scop.users(array) {
        let Some(own) = split(scop, user, array)? else { return Ok(None) };
        parts.insert(user, own);
    }
    let mut last = UnionSet::empty_ctx(scop.ctx())?;
    if !scop.is_private(array) {
        let (writes, mut flow) = (writes(scop, array)?, Flow::among(scop, &writers(scop, array))?);
        let at_exit = flow.read_at_exit(&writes)?;
        last = flow.last_writes(&writes, &at_exit)?.0.range()?;
    }
    Ok(Some(Plan { parts, last }))
}

fn split(scop: &Scop, user: StmtId, array: ArrayId) -> Result<Option<Vec<Part>>> {
    let mut parts = vec![Part { instances: instances(scop, user)?, reads: Vec::new() }];
    for (place, kind) in scop.places(user) {
        if place.array != array || kind.writes() {
            continue;
        }
        let found = sources(scop, user, &place)?;
        for part in std::mem::take(&mut parts) {
            for source in &found {
                let instances = part.instances.intersect(&source.readers)?;
                let read = source.writer.map(|at| (place.clone(), at, source.counters.clone()));
                if !instances.is_empty()? {
                    let reads = part.reads.iter().cloned().chain(read).collect();
                    parts.push(Part { instances, reads });
                }
            }
        }
        if parts.len() > MAX_PARTS {
            return Ok(None);
        }
    }
    Ok(Some(parts))
}

fn expand(scop: &mut Scop, array: ArrayId, mut plan: Plan) -> Result<()> {
    let (mut homes, mut write_backs) = (BTreeMap::new(), Vec::new());
    for writer in writers(scop, array) {
        let (target, depth) = (body(scop, writer).target.clone(), scop.stmts[writer].loops.len());
        let own = scop.add_temporary(format!("{}.{writer}", scop.arrays[array].name), target.ty);
        let home = Place { subscripts: edit::counters(depth), ..Place::scalar(own, target.ty) };
        let last = plan.last.extract_set(&scop.stmts[writer].domain.space()?)?;
        if !last.is_empty()? {
            let copy = edit::copy(scop, target, home.clone());
            let loops = edit::add_loops(scop, array, depth);
            write_backs.push(edit::add_stmt(scop, writer, loops, &last, copy)?);
        }
        homes.insert(writer, home);
    }
    let mut stmts = Vec::new();
    for stmt in scop.schedule.stmts() {
        let Some(parts) = plan.parts.remove(&stmt) else {
            stmts.push(stmt);
            continue;
        };
        let (old, is_whole) = (body(scop, stmt).clone(), parts.len() == 1);
        for Part { instances, reads } in parts {
            let mut values = Vec::new();
            for (place, writer, counters) in reads {
                let home = homes[&writer].at(&counters);
                let mut value = scop.nodes.add(Node::Read(home, None));
                if scop.nodes[value].ty() != place.ty {
                    value = scop.nodes.apply(Op::Cast(CastOp::Bitcast), &[value], place.ty);
                }
                values.push((place, scop.nodes[value].clone()));
            }
            let mut new = scop.nodes.rewrite_operands(&old, &mut |_, node| {
                let Node::Read(place, _) = &node else { return node };
                let known = values.iter().find(|(read, _)| read.same_as(place));
                known.map_or(node, |(_, value)| value.clone())
            });
            new.target = homes.get(&stmt).cloned().unwrap_or(new.target);
            if is_whole {
                scop.stmts[stmt].body = Body::Assign(new);
                stmts.push(stmt);
            } else {
                let loops = scop.stmts[stmt].loops.clone();
                stmts.push(edit::add_stmt(scop, stmt, loops, &instances, new)?);
            }
        }
    }
    scop.schedule = edit::source_tree(scop, &[stmts, write_backs].concat());
    Ok(())
}
