//! Does in 16 bits the arithmetic on bytes that C does in 32, so that twice as many fit in a vector.
//!
//! The low bits of a sum or a product need only those of its operands. Anything else is narrowed
//! only where the ranges of the values show that nothing is lost.

use std::collections::HashMap;

use super::{body, obstacle_to_rewriting, writers};
use crate::ir::{BinaryOp, CastOp, Op, Type, UnaryOp};
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Assignment, Body, Node, NodeId, Nodes, Place, Scop, StmtId, Storage};

/// The `narrow` pass.
pub struct Narrow;

/// The least and the greatest value.
type Range = (i64, i64);

const ANY: Range = (i32::MIN as i64, i32::MAX as i64);
const SIGNED: Range = (i16::MIN as i64, i16::MAX as i64);
const UNSIGNED: Range = (0, u16::MAX as i64);

fn fits(range: Range, within: Range) -> bool {
    within.0 <= range.0 && range.1 <= within.1
}

/// What is known about a 32-bit value.
#[derive(Clone, Copy)]
struct Half {
    /// A 16-bit node that has its low bits.
    low: NodeId,
    range: Range,
}

impl ScopPass for Narrow {
    fn name(&self) -> &str {
        "narrow"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        obstacle_to_rewriting(scop)
    }

    /// Changes nothing unless that leaves no wide value in the deepest statements that have one.
    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let stmts = scop.schedule.stmts();
        let depth = stmts.iter().map(|&stmt| scop.stmts[stmt].loops.len()).max();
        let deepest = |scop: &Scop| {
            stmts
                .iter()
                .any(|&stmt| Some(scop.stmts[stmt].loops.len()) == depth && is_wide(scop, stmt))
        };
        let has_bytes =
            |&stmt: &StmtId| scop.places(stmt).iter().any(|(place, _)| place.ty == Type::I8);
        if !stmts.iter().any(has_bytes) || !deepest(scop) {
            return Ok(Preserved::all());
        }
        let mut narrower =
            Narrower { scop: scop.clone(), scalars: HashMap::new(), needs_ranges: false };
        stmts.iter().for_each(|&stmt| narrower.statement(stmt));
        if deepest(&narrower.scop) {
            return Ok(Preserved::all());
        }
        context.report("narrowed to 16 bits");
        context.was_wider = narrower.needs_ranges;
        *scop = narrower.scop;
        Ok(Preserved::none())
    }
}

/// Whether `stmt` has a value of more than 16 bits that changes from one iteration to the next.
fn is_wide(scop: &Scop, stmt: StmtId) -> bool {
    let (assignment, nodes) = (body(scop, stmt), &scop.nodes);
    let is_wide = |&id: &NodeId| {
        nodes[id].ty().bits() > 16
            && nodes.counters(id).contains(&(scop.stmts[stmt].loops.len().max(1) - 1))
    };
    assignment.target.ty.bits() > 16 || nodes.reachable(&assignment.roots()).iter().any(is_wide)
}

struct Narrower {
    scop: Scop,
    /// The scalars that now have 16 bits, with their ranges.
    scalars: HashMap<ArrayId, Range>,
    /// Whether something was narrowed that LLVM would not narrow.
    needs_ranges: bool,
}

fn narrowed(place: &Place) -> Place {
    Place { ty: Type::I16, align: 2, ..place.clone() }
}

impl Narrower {
    fn statement(&mut self, stmt: StmtId) {
        let old = body(&self.scop, stmt).clone();
        let (mut new, mut halves) =
            (HashMap::<NodeId, NodeId>::new(), HashMap::<NodeId, Half>::new());
        for id in self.scop.nodes.reachable(&old.roots()) {
            let node = &self.scop.nodes[id];
            let operands: Vec<Option<Half>> =
                node.operands().map(|operand| halves.get(&operand).copied()).collect();
            let (same, half) = self.node(node.with_operands(&new), &operands);
            new.insert(id, same);
            halves.extend(half.map(|half| (id, half)));
        }
        let mut assignment = Assignment {
            target: old.target.clone(),
            value: new[&old.value],
            guard: old.guard.map(|guard| new[&guard]),
        };
        let array = old.target.array;
        let is_first = self.scop.users(array)[0] == stmt
            && self.scop.nodes.reads(&old.roots()).iter().all(|read| read.array != array);
        if let Some(half) = halves.get(&old.value).filter(|half| fits(half.range, SIGNED))
            && self.scop.is_private(array)
            && is_first
            && writers(&self.scop, array) == [stmt]
        {
            self.scalars.insert(array, half.range);
            let data = &mut self.scop.arrays[array];
            (data.storage, data.element_bytes) = (Storage::Temporary(Type::I16), 2);
            (assignment.target, assignment.value) = (narrowed(&old.target), half.low);
        }
        self.scop.stmts[stmt].body = Body::Assign(assignment);
    }

    /// A node with the value of `node`, and its low half if it has 32 bits.
    fn node(&mut self, node: Node, operands: &[Option<Half>]) -> (NodeId, Option<Half>) {
        let nodes = &mut self.scop.nodes;
        match (&node, operands) {
            (Node::Read(place, guard), _) if self.scalars.contains_key(&place.array) => {
                let low = nodes.add(Node::Read(narrowed(place), *guard));
                return (
                    nodes.apply(Op::Cast(CastOp::SExt), &[low], Type::I32),
                    Some(Half { low, range: self.scalars[&place.array] }),
                );
            }
            (Node::Apply { op: op @ Op::ICmp(_), .. }, &[Some(a), Some(b)])
                if fits(a.range, SIGNED) && fits(b.range, SIGNED) =>
            {
                self.needs_ranges = true;
                return (nodes.apply(op.clone(), &[a.low, b.low], Type::I1), None);
            }
            (Node::Apply { op: op @ Op::Cast(CastOp::Trunc), ty, .. }, &[Some(a)]) => {
                return (
                    if *ty == Type::I16 { a.low } else { nodes.apply(op.clone(), &[a.low], *ty) },
                    None,
                );
            }
            _ => {}
        }
        let same = nodes.add(node.clone());
        if node.ty() != Type::I32 {
            return (same, None);
        }
        let cut = |nodes: &mut Nodes| Half {
            low: nodes.apply(Op::Cast(CastOp::Trunc), &[same], Type::I16),
            range: ANY,
        };
        let half = self.half(&node, operands).unwrap_or_else(|| cut(&mut self.scop.nodes));
        (same, Some(Half { range: if fits(half.range, ANY) { half.range } else { ANY }, ..half }))
    }

    fn half(&mut self, node: &Node, operands: &[Option<Half>]) -> Option<Half> {
        let nodes = &mut self.scop.nodes;
        let (op, args) = match node {
            Node::Const(_, bits) => {
                let value = i64::from(*bits as i32);
                return Some(Half {
                    low: nodes.add(Node::Const(Type::I16, bits & 0xffff)),
                    range: (value, value),
                });
            }
            Node::Apply { op, args, .. } => (op, args),
            _ => return None,
        };
        let (op, lows, range) = match (op, &operands[..args.len()]) {
            (Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)), _) => {
                let bits = nodes[args[0]].ty().bits();
                let range = if *cast == CastOp::ZExt {
                    (0, (1 << bits) - 1)
                } else {
                    (-1 << (bits - 1), (1 << (bits - 1)) - 1)
                };
                if bits == 16 {
                    return Some(Half { low: args[0], range });
                }
                (op.clone(), args.clone(), range)
            }
            (Op::Select, &[_, Some(a), Some(b)]) => (
                Op::Select,
                vec![args[0], a.low, b.low],
                (a.range.0.min(b.range.0), a.range.1.max(b.range.1)),
            ),
            (Op::Unary(UnaryOp::Abs), &[Some(a)]) if fits(a.range, (-SIGNED.1, SIGNED.1)) => {
                self.needs_ranges = true;
                (op.clone(), vec![a.low], (0, a.range.1.max(-a.range.0)))
            }
            (Op::Binary(op), &[Some(a), Some(b)]) => {
                let (op, range) = modular(*op, a.range, b.range).or_else(|| {
                    exact(*op, a.range, b.range).inspect(|_| self.needs_ranges = true)
                })?;
                (Op::Binary(op), vec![a.low, b.low], range)
            }
            _ => return None,
        };
        Some(Half { low: nodes.apply(op, &lows, Type::I16), range })
    }
}

/// The range of `apply` on two ranges, over each of which it only rises or only falls.
fn corners(a: Range, b: Range, apply: fn(i64, i64) -> i64) -> Range {
    let values = [apply(a.0, b.0), apply(a.0, b.1), apply(a.1, b.0), apply(a.1, b.1)];
    values
        .into_iter()
        .fold((i64::MAX, i64::MIN), |range, value| (range.0.min(value), range.1.max(value)))
}

/// `op` and its range, if its low bits need only those of its operands.
fn modular(op: BinaryOp, a: Range, b: Range) -> Option<(BinaryOp, Range)> {
    let range = match op {
        BinaryOp::Add => corners(a, b, |a, b| a + b),
        BinaryOp::Sub => corners(a, b, |a, b| a - b),
        BinaryOp::Mul => corners(a, b, |a, b| a * b),
        BinaryOp::Shl if fits(b, (0, 15)) => corners(a, b, |a, b| a << b),
        BinaryOp::And if b.0 >= 0 => (0, b.1),
        BinaryOp::Or | BinaryOp::Xor if a.0.min(b.0) >= 0 => (0, 2 * a.1.max(b.1)),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => ANY,
        _ => return None,
    };
    Some((op, range))
}

/// The 16-bit operation that equals `op` on these ranges, and its range.
fn exact(op: BinaryOp, a: Range, b: Range) -> Option<(BinaryOp, Range)> {
    use BinaryOp::{AShr, LShr, SDiv, SMax, SMin, UDiv, UMax, UMin};
    let both = |within: Range| fits(a, within) && fits(b, within);
    let (is_shift, is_divisor) = (fits(b, (0, 15)), b.0 == b.1 && fits(b, (1, SIGNED.1)));
    Some(match op {
        AShr | LShr if is_shift && both(UNSIGNED) => (LShr, corners(a, b, |a, b| a >> b)),
        AShr if is_shift && both(SIGNED) => (AShr, corners(a, b, |a, b| a >> b)),
        SDiv | UDiv if is_divisor && both(UNSIGNED) => (UDiv, corners(a, b, |a, b| a / b)),
        SDiv if is_divisor && both(SIGNED) => (SDiv, corners(a, b, |a, b| a / b)),
        SMin if both(SIGNED) => (SMin, corners(a, b, i64::min)),
        SMax if both(SIGNED) => (SMax, corners(a, b, i64::max)),
        SMin | UMin if both(UNSIGNED) => (UMin, corners(a, b, i64::min)),
        SMax | UMax if both(UNSIGNED) => (UMax, corners(a, b, i64::max)),
        _ => return None,
    })
}
