//! Branches on data, as guards and selects.

use std::rc::Rc;

use super::{Built, Former, Site};
use crate::analysis::Gate;
use crate::ir::{BinaryOp, Block, Op, Type, Value};
use crate::scop::{Node, NodeId, Reason};

impl Former<'_, '_> {
    /// The block parameter `param`, as a select between its arguments.
    pub(super) fn choice(&mut self, param: Value, block: Block, site: Site) -> Built<NodeId> {
        let (function, structure) = (self.builder.function, self.builder.structure);
        let mut chosen = None;
        for (pred, arg) in structure.incoming(function, param).into_iter().rev() {
            let value = self.node(arg, site)?;
            let gate = if chosen.is_some() {
                self.gate(structure.edge_gate(function, pred, block), site)?
            } else {
                None
            };
            chosen = Some(match (gate, chosen) {
                (Some(gate), Some(otherwise)) => self.builder.scop.nodes.apply(
                    Op::Select,
                    &[gate, value, otherwise],
                    function.ty(param),
                ),
                _ => value,
            });
        }
        Ok(chosen.expect("a block with parameters has predecessors"))
    }

    /// Whether the data let `block` run, as a statement at `site` sees it; `None` if they always do.
    pub(super) fn guard(&mut self, block: Block, site: Site) -> Built<Option<NodeId>> {
        let builder = &*self.builder;
        let path: Vec<Block> = std::iter::successors(Some(block), |&step| builder.parent(step))
            .filter(|&step| builder.uncertain[step])
            .collect();
        let mut guard = None;
        for step in path.into_iter().rev() {
            let gate = self.gate(self.builder.structure.gate(step), site)?;
            guard = self.both(guard, gate);
        }
        Ok(guard)
    }

    fn gate(&mut self, gate: Rc<Gate>, site: Site) -> Built<Option<NodeId>> {
        if let Some((_, known)) = self.gates.get(&(Rc::as_ptr(&gate), site)) {
            return Ok(*known);
        }
        let yes = self.builder.scop.nodes.add(Node::Const(Type::I1, 1));
        let node = match &*gate {
            Gate::Open => None,
            Gate::Is(value, true) => Some(self.node(*value, site)?),
            Gate::Is(value, false) => {
                let value = self.node(*value, site)?;
                Some(self.builder.scop.nodes.apply(
                    Op::Binary(BinaryOp::Xor),
                    &[value, yes],
                    Type::I1,
                ))
            }
            Gate::And(a, b) => {
                let (a, b) = (self.gate(a.clone(), site)?, self.gate(b.clone(), site)?);
                self.both(a, b)
            }
            Gate::Or(a, b) => {
                let sides = self.gate(a.clone(), site)?.zip(self.gate(b.clone(), site)?);
                sides
                    .map(|(a, b)| self.builder.scop.nodes.apply(Op::Select, &[a, yes, b], Type::I1))
            }
            Gate::Unknown => return Err(Reason::TangledExit.into()),
        };
        self.gates.insert((Rc::as_ptr(&gate), site), (gate, node));
        Ok(node)
    }

    /// A select rather than an `and`: where the first is false, the second may be poison.
    fn both(&mut self, first: Option<NodeId>, second: Option<NodeId>) -> Option<NodeId> {
        let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
        let no = self.builder.scop.nodes.add(Node::Const(Type::I1, 0));
        Some(self.builder.scop.nodes.apply(Op::Select, &[first, second, no], Type::I1))
    }
}
