//! Gives a reduction that ties all iterations of a nest together one accumulator for each row, each
//! column or each block, and combines them in order afterwards. Rows can then go to lanes or
//! threads, and the result does not depend on how many there are.

use super::directions::{Graph, outer};
use crate::dependence::Reduction;
use crate::expr::{Cond, Expr, map_of};
use crate::ir::{BinaryOp, Flags, FloatCmp, Op, UnaryOp};
use crate::isl::{Dim, Result, Set};
use crate::scop::{
    ArrayId, Assignment, Body, LoopId, Node, NodeId, Place, Scop, SourceLoop, Stmt, StmtId, Tree,
};

/// The iterations of a single loop that share an accumulator.
const BLOCK: i64 = 8192;

/// What gets an accumulator of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    /// Each iteration of the nest's outermost loop.
    Rows,
    /// Each iteration of its innermost loop.
    Columns,
    /// Each block of a nest that has just one loop.
    Blocks,
}

pub(super) fn splits(threads: bool) -> impl Iterator<Item = Split> {
    [Split::Rows, Split::Columns].into_iter().chain(threads.then_some(Split::Blocks))
}

/// How partial results start, and how one joins the accumulator.
enum Fold {
    Plain(Reduction, Flags),
    /// The update itself, with a partial result in place of this operand. They start as copies.
    Again(NodeId),
}

/// `None` if no reduction suits `split`.
pub(super) fn with_partials(scop: &Scop, graph: &Graph, split: Split) -> Result<Option<Scop>> {
    let mut found = Vec::new();
    for stmt in scop.schedule.stmts() {
        let Some((fold, depth)) = fold_of(scop, stmt).zip(nest_of(scop, graph, stmt)) else {
            continue;
        };
        let loops = &scop.stmts[stmt].loops[depth..];
        let is_alone = scop.stmts_in(loops[0]).len() == 1;
        // On its own, LLVM vectorizes a reduction that may be reordered.
        let suits = match split {
            Split::Rows => loops.len() > 1,
            Split::Columns => loops.len() > 1 && (!is_alone || matches!(fold, Fold::Again(_))),
            Split::Blocks => loops.len() == 1 && depth == 0,
        };
        found.extend(suits.then_some((stmt, fold, depth)));
    }
    if found.is_empty() {
        return Ok(None);
    }
    let mut scop = scop.clone();
    for (stmt, fold, depth) in found {
        if split == Split::Blocks && scop.stmts[stmt].loops.len() == 1 {
            cut_into_blocks(&mut scop, stmt)?;
        }
        let along = if split == Split::Columns { scop.stmts[stmt].loops.len() - 1 } else { depth };
        expand(&mut scop, stmt, &fold, depth, along)?;
    }
    Ok(Some(scop))
}

fn fold_of(scop: &Scop, stmt: StmtId) -> Option<Fold> {
    let assignment = scop.stmts[stmt].assignment()?;
    let Node::Apply { op, flags, args, .. } = &scop.nodes[assignment.value] else {
        return Reduction::of(scop, stmt).map(|reduction| Fold::Plain(reduction, Flags::NONE));
    };
    if let Some(reduction) = Reduction::of(scop, stmt) {
        return Some(Fold::Plain(
            reduction,
            if reduction.op.is_float() { *flags } else { Flags::NONE },
        ));
    }
    // Magnitudes that are equal have equal bits, so the greatest is the same in any order.
    let is_old = |id: NodeId| scop.nodes[id].is_read_of(&assignment.target);
    let is_magnitude = |id: NodeId| {
        matches!(scop.nodes[id], Node::Apply { op: Op::Unary(UnaryOp::FAbs), .. })
            && scop.nodes.reads(&[id]).iter().all(|place| place.array != assignment.target.array)
    };
    let (new, old) = match (op, &args[..]) {
        (Op::Binary(BinaryOp::MaxNum), &[a, b]) => {
            if is_old(a) {
                (b, a)
            } else {
                (a, b)
            }
        }
        (Op::Select, &[test, new, old]) => match &scop.nodes[test] {
            Node::Apply { op: Op::FCmp(FloatCmp::Ogt), args, .. } if args[..] == [new, old] => {
                (new, old)
            }
            Node::Apply { op: Op::FCmp(FloatCmp::Olt), args, .. } if args[..] == [old, new] => {
                (new, old)
            }
            _ => return None,
        },
        _ => return None,
    };
    (is_old(old) && is_magnitude(new) && assignment.guard.is_none()).then_some(Fold::Again(new))
}

/// The depth of the outermost loop around `stmt` in which nothing else touches its target, which
/// stays in place; `None` if there is none, or if a loop further out is parallel already.
fn nest_of(scop: &Scop, graph: &Graph, stmt: StmtId) -> Option<usize> {
    let (loops, assignment) = (&scop.stmts[stmt].loops, scop.stmts[stmt].assignment()?);
    let target = &assignment.target;
    let others = scop.users(target.array).into_iter().filter(|&other| other != stmt);
    let depth = others
        .map(|other| scop.common_depth(&[stmt, other]))
        .chain(target.counters().last().map(|last| last + 1))
        .max()
        .unwrap_or(0);
    let is_serial = |level: usize| {
        graph.carried(&scop.stmts_in(loops[level]), outer(level)).any >> level & 1 == 1
    };
    let reads_only_itself = scop
        .places(stmt)
        .iter()
        .all(|(place, _)| place.array != target.array || place.same_as(target));
    // The accumulator is read before and after the nest, so the original must be sure to touch it.
    let is_sure = assignment.guard.is_none()
        && scop.nodes.reachable(&[assignment.value]).into_iter().all(
            |id| !matches!(&scop.nodes[id], Node::Read(place, Some(_)) if place.same_as(target)),
        );
    (depth < loops.len()
        && (0..depth).all(is_serial)
        && reads_only_itself
        && is_sure
        && !scop.sets_errno(stmt))
    .then_some(depth)
}

/// Puts a loop over blocks around the outermost loop of `stmt`.
fn cut_into_blocks(scop: &mut Scop, stmt: StmtId) -> Result<()> {
    let (id, order) = (scop.stmts[stmt].loops[0], scop.schedule.stmts());
    let group = scop.stmts_in(id);
    let blocks = new_loop(scop, format!("block of {}", scop.loops[id].name));
    let is_private = |&array: &ArrayId| {
        scop.is_private(array)
            && scop.is_scalar(array)
            && scop.users(array).iter().all(|user| group.contains(user))
    };
    let private: Vec<ArrayId> = scop.arrays.keys().filter(is_private).collect();
    for stmt in group {
        let Some(assignment) = scop.stmts[stmt].assignment().cloned() else { continue };
        let counters: Vec<Expr> = (1..=scop.stmts[stmt].loops.len()).map(Expr::counter).collect();
        let assignment = scop.nodes.substitute(&assignment, &counters, &|_| true);
        let assignment = scop.nodes.move_places(&assignment, &|place| {
            let is_own = private.contains(&place.array) && !place.subscripts.is_empty();
            is_own.then(|| Place {
                subscripts: (0..=place.subscripts.len()).map(Expr::counter).collect(),
                ..place.clone()
            })
        });
        let start = Expr::counter(0) * BLOCK;
        let within =
            Cond::all([Cond::le(&start, &counters[0]), Cond::lt(&counters[0], start + BLOCK)]);
        let data = &mut scop.stmts[stmt];
        data.loops.insert(0, blocks);
        data.domain = within
            .restrict(&data.domain.insert_dims(Dim::Set, 0, 1)?)?
            .set_tuple_name(&stmt.to_string())?;
        data.body = Body::Assign(assignment);
    }
    scop.schedule = Tree::as_written(scop, &order, &|_| true);
    Ok(())
}

fn new_loop(scop: &mut Scop, name: String) -> LoopId {
    scop.loops.push(SourceLoop {
        name,
        conditional: false,
        break_even: 0,
        hints: Default::default(),
    })
}

/// Gives `stmt` a partial result for each value of its counter at `along`, within its loop at `depth`.
fn expand(scop: &mut Scop, stmt: StmtId, fold: &Fold, depth: usize, along: usize) -> Result<()> {
    let data = scop.stmts[stmt].clone();
    let assignment = data.assignment().expect("it is a reduction");
    let (target, group) = (&assignment.target, scop.stmts_in(data.loops[depth]));
    let array =
        scop.add_temporary(format!("partial {}", scop.arrays[target.array].name), target.ty);
    let counters =
        |last: usize| -> Vec<Expr> { (0..depth).chain([last]).map(Expr::counter).collect() };
    let partial =
        |last: usize| Place { subscripts: counters(last), ..Place::scalar(array, target.ty) };
    let update =
        scop.nodes.move_places(assignment, &|place| place.same_as(target).then(|| partial(along)));
    scop.stmts[stmt].body = Body::Assign(update);

    let [old, part] =
        [target.clone(), partial(depth)].map(|place| scop.nodes.add(Node::Read(place, None)));
    let (start, joined) = match *fold {
        Fold::Plain(reduction, flags) => {
            use BinaryOp::{Add, FAdd, FMul, Mul, Xor};
            // Under fast-math flags, the identity of a minimum would be poison.
            let counts_twice = matches!(reduction.op, Add | FAdd | FMul | Mul | Xor);
            let start = if counts_twice {
                scop.nodes.add(Node::Const(target.ty, reduction.identity()))
            } else {
                old
            };
            (
                start,
                scop.nodes.add(Node::Apply {
                    op: Op::Binary(reduction.op),
                    flags,
                    args: vec![old, part],
                    ty: target.ty,
                    guard: None,
                }),
            )
        }
        Fold::Again(operand) => {
            let part = scop.nodes[part].clone();
            (
                old,
                scop.nodes.rewrite(assignment.value, &mut |id, node| {
                    if id == operand { part.clone() } else { node }
                }),
            )
        }
    };
    let used = data.domain.apply(&map_of(&counters(along), &data.domain.space()?)?)?.coalesce()?;
    let mut add = |target: Place, value: NodeId| -> Result<StmtId> {
        let own = new_loop(scop, scop.loops[data.loops[along]].name.clone());
        let domain: Set = used.set_tuple_name(&scop.stmts.next_key().to_string())?;
        let body = Body::Assign(Assignment { target, value, guard: None });
        Ok(scop.stmts.push(Stmt {
            loops: [&data.loops[..depth], &[own]].concat(),
            domain,
            body,
            loc: data.loc.clone(),
        }))
    };
    let (before, after) = (add(partial(depth), start)?, add(target.clone(), joined)?);
    let mut order = scop.schedule.stmts();
    let first = order.iter().position(|other| *other == group[0]).expect("it is scheduled");
    order.insert(first + group.len(), after);
    order.insert(first, before);
    scop.schedule = Tree::as_written(scop, &order, &|_| true);
    Ok(())
}
