//! Changes to the statements of a Scop whose loops are those of the source.

use super::body;
use crate::expr::Expr;
use crate::isl::{Result, Set};
use crate::scop::{
    ArrayId, Assignment, Body, LoopId, Node, NodeId, Place, Scop, SourceLoop, Stmt, StmtId, Tree,
};

/// The schedule that runs `stmts` in this textual order, inside their source loops.
pub(super) fn source_tree(scop: &Scop, stmts: &[StmtId]) -> Tree {
    Tree::as_written(scop, stmts, &|_| true)
}

/// Takes `stmt` out of the schedule.
pub(super) fn remove(scop: &mut Scop, stmt: StmtId) {
    scop.schedule = scop.schedule.retain(&|other| other != stmt);
}

/// Makes `instances` the domain of `stmt`, or removes it if there are none.
pub(super) fn set_domain(scop: &mut Scop, stmt: StmtId, instances: &Set) -> Result<()> {
    if instances.intersect_params(&scop.context)?.is_empty()? {
        remove(scop, stmt);
    } else {
        scop.stmts[stmt].domain = tidy(scop, stmt, instances)?;
    }
    Ok(())
}

fn tidy(scop: &Scop, stmt: StmtId, instances: &Set) -> Result<Set> {
    instances.coalesce()?.gist_params(&scop.context)?.set_tuple_name(&stmt.to_string())
}

/// A new statement with the source position of `model`. The caller must schedule it.
pub(super) fn add_stmt(
    scop: &mut Scop,
    model: StmtId,
    loops: Vec<LoopId>,
    instances: &Set,
    assignment: Assignment,
) -> Result<StmtId> {
    let domain = tidy(scop, scop.stmts.next_key(), instances)?;
    let loc = scop.stmts[model].loc.clone();
    Ok(scop.stmts.push(Stmt { loops, domain, body: Body::Assign(assignment), loc }))
}

/// `count` new loops, for a statement that writes the last values of `array` back.
pub(super) fn add_loops(scop: &mut Scop, array: ArrayId, count: usize) -> Vec<LoopId> {
    let name = scop.arrays[array].name.clone();
    let new = |dim: usize| SourceLoop {
        name: format!("{name}.{dim}"),
        conditional: false,
        break_even: 0,
        hints: Default::default(),
    };
    (0..count).map(|dim| scop.loops.push(new(dim))).collect()
}

/// `target = source`
pub(super) fn copy(scop: &mut Scop, target: Place, source: Place) -> Assignment {
    Assignment { target, value: scop.nodes.add(Node::Read(source, None)), guard: None }
}

/// Sends each access to `array` where `moved` says.
pub(super) fn move_array(scop: &mut Scop, array: ArrayId, moved: &dyn Fn(&Place) -> Place) {
    move_accesses(scop, array, &scop.users(array), moved);
}

/// Sends the accesses of `stmts` to `array` where `moved` says.
pub(super) fn move_accesses(
    scop: &mut Scop,
    array: ArrayId,
    stmts: &[StmtId],
    moved: &dyn Fn(&Place) -> Place,
) {
    for &stmt in stmts {
        let old = body(scop, stmt).clone();
        let new = scop.nodes.move_places(&old, &|at| (at.array == array).then(|| moved(at)));
        scop.stmts[stmt].body = Body::Assign(new);
    }
}

/// Makes `stmt` use `value` where it read `scalar`.
pub(super) fn replace_read(scop: &mut Scop, stmt: StmtId, scalar: ArrayId, value: &Node) {
    let old = body(scop, stmt).clone();
    let new = scop.nodes.rewrite_operands(&old, &mut |_, node| match node {
        Node::Read(place, _) if place.array == scalar => value.clone(),
        other => other,
    });
    scop.stmts[stmt].body = Body::Assign(new);
}

/// `value`, with each counter replaced by the expression at its depth.
pub(super) fn value_at(scop: &mut Scop, value: NodeId, counters: &[Expr]) -> NodeId {
    scop.nodes.rewrite(value, &mut |_, node| match node {
        Node::Index(ty, expr) => Node::Index(ty, expr.at(counters)),
        Node::Read(place, guard) => Node::Read(place.at(counters), guard),
        other => other,
    })
}

/// The counters of the outermost `count` loops.
pub(super) fn counters(count: usize) -> Vec<Expr> {
    (0..count).map(Expr::counter).collect()
}
