//! ForwardOpTree: recomputes or reloads a scalar's value where it is used, which undoes hoisting and
//! the elimination of redundant loads.

use super::simplify::remove_unused;
use super::zone::{Source, is_overwritten, sources};
use super::{attempt, body, edit, obstacle_to_rewriting, readers, reload, scalars, writers};
use crate::expr::Expr;
use crate::ir::{BinaryOp, Op, UnaryOp};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Assignment, Node, Place, Scop, StmtId};

/// Larger trees cost more to repeat than their scalar does to keep.
const MAX_NODES: usize = 24;

/// The `forward-op-tree` pass.
pub struct ForwardOpTree;

/// How a reader can do without a scalar.
enum Substitute {
    /// It evaluates the definition itself, with these values for the writer's counters.
    Tree(Vec<Expr>),
    Reload(Place),
}

impl ScopPass for ForwardOpTree {
    fn name(&self) -> &str {
        "forward-op-tree"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        // Phis go first: forwarding a value into its store would hide that memory holds it.
        for scalar in scalars(scop) {
            reload::reload_phi(scop, scalar, context)?;
        }
        for scalar in scalars(scop) {
            forward(scop, scalar, context)?;
        }
        if !context.preserved().is_all() {
            remove_unused(scop, context);
            context.report("forwarded operands");
        }
        Ok(context.preserved())
    }
}

/// Frees all readers of a scalar with one writer, or else none: it would stay, and the work double.
fn forward(scop: &mut Scop, scalar: ArrayId, context: &mut PassContext) -> Result<()> {
    let [writer] = writers(scop, scalar)[..] else { return Ok(()) };
    let (definition, name) = (body(scop, writer).clone(), scop.arrays[scalar].name.clone());
    let is_cheap = is_cheap(scop, &definition);
    let store = reload::store_of(scop, writer);
    if definition.guard.is_some() || !is_cheap && store.is_none() {
        return Ok(());
    }
    let mut plan = Vec::new();
    for reader in
        readers(scop, scalar).into_iter().filter(|&reader| is_cheap || Some(reader) != store)
    {
        let Some(substitute) = attempt(scop, || substitute(scop, writer, reader, is_cheap)) else {
            context.remark(format!("`{name}` stays: {reader} cannot get its value elsewhere"));
            return Ok(());
        };
        plan.push((reader, substitute));
    }
    for (reader, substitute) in plan {
        let (action, value) = match substitute {
            Substitute::Tree(counters) => {
                let value = edit::value_at(scop, definition.value, &counters);
                ("forwarded tree", scop.nodes[value].clone())
            }
            Substitute::Reload(place) => ("reloaded value", Node::Read(place, None)),
        };
        context.did(action, format!("`{name}` in {reader}"));
        edit::replace_read(scop, reader, scalar, &value);
    }
    if is_cheap && readers(scop, scalar).is_empty() {
        context.did("removed unused statement", writer);
        edit::remove(scop, writer);
    }
    Ok(())
}

fn substitute(
    scop: &Scop,
    writer: StmtId,
    reader: StmtId,
    is_cheap: bool,
) -> Result<Option<Substitute>> {
    let scalar = &body(scop, writer).target;
    let found = sources(scop, reader, scalar)?;
    if let [source] = &found[..]
        && is_cheap
        && stays_valid(scop, source, reader)?
    {
        return Ok(Some(Substitute::Tree(source.counters.clone())));
    }
    // Within one iteration, a scalar ties nothing down once it is privatized, and memory might.
    if scop.stmts[reader].loops == scop.stmts[writer].loops {
        return Ok(None);
    }
    Ok(reload::holder(scop, reader, scalar, &found)?.map(Substitute::Reload))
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
    nodes.len() <= MAX_NODES && !nodes.iter().any(|&id| is_slow(&scop.nodes[id]))
}

/// Whether `reader` would get what the writer of `source` gave it by evaluating the definition.
fn stays_valid(scop: &Scop, source: &Source, reader: StmtId) -> Result<bool> {
    let Some(writer) = source.writer else { return Ok(false) };
    for place in scop.nodes.reads(&[body(scop, writer).value]) {
        if is_overwritten(scop, place, source, reader)? {
            return Ok(false);
        }
    }
    Ok(true)
}
