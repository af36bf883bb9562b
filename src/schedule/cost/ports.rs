//! The execution ports of a core, and what each operation asks of them.

use super::Model;
use crate::ir::{BinaryOp, CastOp, Op, UnaryOp};
use crate::scop::Node;

/// Cycles for which each kind of port is busy.
#[derive(Default)]
pub(super) struct Ports {
    pub arithmetic: f64,
    pub divider: f64,
    pub loads: f64,
    pub stores: f64,
    pub instructions: f64,
    /// The most elements that one access or operation handles lane by lane.
    pub scattered: f64,
    /// Cycles that may be lost to lines that evict each other.
    pub conflicts: f64,
    /// Some store goes lane by lane, which keeps LLVM from vectorizing.
    pub scatters: bool,
    /// Data decide in each lane whether such a store happens. A branch does that faster.
    pub scatters_under_guard: bool,
}

/// The throughput of an operation, and its latency, in cycles.
pub(super) enum Timing {
    Free,
    Pipelined(f64, f64),
    Divider(f64, f64),
    /// It runs lane by lane.
    Serial(f64),
}

pub(super) fn timing(model: &Model, node: &Node) -> Timing {
    let Node::Apply { op, ty, args, .. } = node else {
        return if matches!(node, Node::Index(..)) {
            Timing::Pipelined(0.3, 0.0)
        } else {
            Timing::Free
        };
    };
    match op {
        Op::Unary(UnaryOp::FNeg | UnaryOp::Freeze) | Op::Cast(CastOp::Bitcast) => Timing::Free,
        Op::Binary(BinaryOp::FDiv) => Timing::Divider(4.5, 13.0),
        Op::Unary(UnaryOp::Sqrt) => Timing::Divider(8.0, 18.0),
        Op::Call(callee) if callee.is_sqrt() => Timing::Divider(8.0, 18.0),
        Op::Call(_) => Timing::Serial(20.0),
        Op::Load(_) => Timing::Serial(1.5),
        Op::Unary(UnaryOp::CtPop | UnaryOp::Ctlz | UnaryOp::Cttz)
            if model.target.vector_bits < 512 =>
        {
            Timing::Pipelined(2.2, 6.0)
        }
        _ if op.is_division() && matches!(model.scop.nodes[args[1]], Node::Const(..)) => {
            Timing::Pipelined(2.5, 8.0)
        }
        _ if op.is_division() => Timing::Serial(8.0),
        Op::Ternary(_) if ty.is_float() && !model.target.fma => Timing::Pipelined(1.0, 4.0),
        Op::Select | Op::FCmp(_) => Timing::Pipelined(0.4, 0.5),
        // Most cores have adders beside their multipliers.
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub) => Timing::Pipelined(0.38, 3.5),
        _ if ty.is_float() => Timing::Pipelined(0.5, 3.5),
        Op::Binary(BinaryOp::Mul) => Timing::Pipelined(0.7, 3.0),
        _ => Timing::Pipelined(0.3, 1.0),
    }
}

impl Ports {
    pub fn compute(&mut self, times: f64, throughput: f64) {
        self.arithmetic += times * throughput;
        self.instructions += times;
    }

    /// A vector in several `parts` is put together, or taken apart, one lane at a time.
    pub fn access(&mut self, times: f64, parts: f64, writes: bool) {
        *(if writes { &mut self.stores } else { &mut self.loads }) +=
            times * parts * if writes { 1.0 } else { 0.5 };
        self.instructions += times * parts;
        self.compute(times * (parts - 1.0), 0.4);
    }

    pub fn cycles(&self) -> f64 {
        let ports = [
            self.arithmetic,
            self.divider,
            self.loads,
            self.stores,
            (self.instructions + 1.5) / 4.5,
        ];
        // No port is ever kept perfectly busy while others have work too.
        ports.into_iter().fold(0.0, f64::max) + 0.05 * ports.into_iter().sum::<f64>()
    }
}
