//! Skips costly work in lanes if data turn all of them off. A test that seldom holds would otherwise
//! make the original faster than its vectors.

use super::emitter::Emitter;
use super::statement::Instance;
use crate::ast::Layout;
use crate::expr::Expr;
use crate::ir::{BinaryOp, Op, UnaryOp};
use crate::scop::{Assignment, Node, NodeId};

/// Guarded work of this many simple operations is worth a branch.
const COSTLY: usize = 16;

impl Emitter<'_, '_> {
    /// The condition on data without which `assignment` has no effect that matters.
    pub fn deciding(&self, assignment: &Assignment) -> Option<NodeId> {
        let ast = self.unit.ast;
        let is_kept = matches!(ast.layouts[&assignment.target.array], Layout::Register { .. });
        match ast.scop.nodes[assignment.value] {
            Node::Apply { guard, .. } if is_kept => assignment.guard.or(guard),
            _ => assignment.guard,
        }
    }

    /// Whether these statements do much beyond working out their `guard`.
    pub fn is_worth_skipping(&self, stmts: &[(&[Expr], &Assignment)], guard: NodeId) -> bool {
        let nodes = &self.unit.ast.scop.nodes;
        let weight = |id: NodeId| match &nodes[id] {
            Node::Apply {
                op: Op::Call(_) | Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt),
                ..
            } => COSTLY,
            Node::Apply { op, .. } if op.is_division() => COSTLY / 2,
            Node::Apply { .. } | Node::Read(..) => 1,
            _ => 0,
        };
        let roots: Vec<NodeId> = stmts.iter().flat_map(|(_, own)| own.roots()).collect();
        let [all, test] = [&roots[..], &[guard]]
            .map(|roots| nodes.reachable(roots).into_iter().map(weight).sum::<usize>());
        // Squares are loaded on first use, which must not be under a branch.
        self.tile.lanes > 1 && self.squares.is_none() && all - test >= COSTLY
    }

    /// Emits `work`, to run if `guard` holds in some lane of some copy.
    pub fn unless_all_off(
        &mut self,
        counters: &[Expr],
        guard: NodeId,
        work: impl FnOnce(&mut Self),
    ) {
        self.release(|_| true);
        let mut any = None;
        for copy in self.tile.copies.clone() {
            let mut instance = [Instance::new(&copy, counters)];
            self.evaluate(&mut instance, &[guard]);
            let mask = self.mask(&copy, 0);
            let on = self.both(mask, Some(instance[0].values[&guard])).expect("there is a guard");
            any = Some(any.map_or(on, |any| self.binary(BinaryOp::Or, any, on)));
        }
        let any = any.map(|any| self.any_lane(any));
        let known = self.loaded.clone();
        self.only_if(any, |this| {
            this.loaded = known;
            work(this);
            this.release(|_| true);
        });
    }
}
