//! The structurizer: turns a reducible CFG into a tree of loops whose bodies are sequences of
//! predicated blocks.
//!
//! Invariant: each reachable block is in exactly one leaf, and running the tree, skipping each
//! block whose gate is shut, visits blocks in the same order as running the CFG. So `if`, `switch`,
//! `continue`, `break` and forward `goto` all look alike, and no block is copied. An edge to a dead
//! end counts as never taken; whoever relies on that must check it.
//!
//! The worst case is quadratic in the number of blocks. Whether a condition is affine is a question
//! for the ScopBuilder, not for us.

use std::rc::Rc;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{LoopId, Loops};
use crate::ir::{Block, Cfg, Function, Inst, Terminator, Value, ValueDef};

/// A step of a sequence.
#[derive(Clone, Debug)]
pub enum Item {
    Block(Block),
    /// The header comes first in the body.
    Loop(LoopId, Vec<Item>),
}

/// When control gets from one block to a later one, in terms of branch conditions. `And` evaluates
/// its second side only if the first holds.
#[derive(Debug)]
pub enum Gate {
    Open,
    /// The value is true, or false.
    Is(Value, bool),
    And(Rc<Gate>, Rc<Gate>),
    Or(Rc<Gate>, Rc<Gate>),
    /// It depends on the way out of an inner loop.
    Unknown,
}

/// A function as a tree.
pub struct Structure {
    pub cfg: Cfg,
    pub loops: Loops,
    pub items: Vec<Item>,
    /// The blocks, in the order of the tree.
    pub order: Vec<Block>,
    position: SecondaryMap<Block, usize>,
    homes: SecondaryMap<Inst, Option<(Block, usize)>>,
    gates: SecondaryMap<Block, Option<Rc<Gate>>>,
}

impl Structure {
    /// Fails with a block of a cycle that has several entries.
    pub fn new(function: &Function) -> Result<Structure, Block> {
        let cfg = Cfg::new(function);
        for &block in cfg.rpo() {
            let retreats = |to: &Block| cfg.rpo_index(*to) <= cfg.rpo_index(block);
            if function.successors(block).filter(retreats).any(|to| !cfg.dominates(to, block)) {
                return Err(block);
            }
        }
        let loops = Loops::new(function, &cfg);
        let mut order = Vec::new();
        let items = arrange(&loops, None, cfg.rpo(), &mut order);
        let mut position = SecondaryMap::new();
        let mut homes = SecondaryMap::new();
        for (at, &block) in order.iter().enumerate() {
            position[block] = at;
            for (index, &inst) in function.blocks[block].insts.iter().enumerate() {
                homes[inst] = Some((block, index));
            }
        }
        let gates = SecondaryMap::new();
        let mut structure = Structure { cfg, loops, items, order, position, homes, gates };
        for block in structure.order.clone() {
            structure.gates[block] = Some(structure.find_gate(function, block));
        }
        Ok(structure)
    }

    /// Where `block` stands in [`Structure::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block]
    }

    /// The nearest dominator of `block` in the same sequence. Headers and the entry have none.
    pub fn anchor(&self, block: Block) -> Option<Block> {
        let level = self.loops.of(block);
        std::iter::successors(self.cfg.idom(block), |&above| self.cfg.idom(above))
            .take_while(|&above| self.loops.contains(level, above))
            .find(|&above| self.loops.of(above) == level)
    }

    /// When control gets to `block`, given that it got to its anchor.
    pub fn gate(&self, block: Block) -> Rc<Gate> {
        self.gates[block].clone().expect("gates are found in order")
    }

    /// When control takes an edge from `pred` to `block`, given that it got to `block`'s anchor.
    pub fn edge_gate(&self, function: &Function, pred: Block, block: Block) -> Rc<Gate> {
        if self.loops.of(pred) != self.loops.of(block) {
            return Rc::new(Gate::Unknown);
        }
        let mut gate = Rc::new(match &function.blocks[pred].terminator {
            Terminator::Branch(cond, [then, otherwise])
                if then.to != otherwise.to
                    && !function.is_dead_end(then.to)
                    && !function.is_dead_end(otherwise.to) =>
            {
                Gate::Is(*cond, then.to == block)
            }
            Terminator::Branch(..) | Terminator::Jump(_) => Gate::Open,
            _ => Gate::Unknown,
        });
        let anchor = self.anchor(block);
        let path = std::iter::successors(Some(pred), |&step| self.anchor(step));
        for step in path.take_while(|&step| Some(step) != anchor) {
            gate = match (&*self.gate(step), &*gate) {
                (Gate::Open, _) => gate,
                (_, Gate::Open) => self.gate(step),
                _ => Rc::new(Gate::And(self.gate(step), gate)),
            };
        }
        gate
    }

    /// What each edge passes for the block parameter `value`, earliest source first.
    pub fn incoming(&self, function: &Function, value: Value) -> Vec<(Block, Value)> {
        let ValueDef::Param(block, position) = function.values[value].def else {
            return Vec::new();
        };
        let mut incoming = Vec::new();
        for &pred in self.cfg.preds(block) {
            let edges = function.blocks[pred].terminator.edges().iter();
            incoming.extend(
                edges.filter(|edge| edge.to == block).map(|edge| (pred, edge.args[position])),
            );
        }
        incoming.sort_by_key(|&(pred, _)| self.position(pred));
        incoming
    }

    /// The block that defines `value` and the number of its instructions that come before. A
    /// constant is defined at the entry.
    pub fn definition(&self, function: &Function, value: Value) -> (Block, usize) {
        match function.values[value].def {
            ValueDef::Param(block, _) => (block, 0),
            ValueDef::Inst(inst) => self.homes[inst].expect("the instruction is reachable"),
            ValueDef::Const(_) => (function.entry(), 0),
        }
    }

    fn find_gate(&self, function: &Function, block: Block) -> Rc<Gate> {
        match self.anchor(block) {
            Some(anchor) if self.can_bypass(function, anchor, block) => {
                let edges =
                    self.cfg.preds(block).iter().map(|&p| self.edge_gate(function, p, block));
                edges.reduce(|a, b| Rc::new(Gate::Or(a, b))).expect("the block is reachable")
            }
            _ => Rc::new(Gate::Open),
        }
    }

    /// Whether control can get from `anchor` to the end of the sequence without `block`.
    fn can_bypass(&self, function: &Function, anchor: Block, block: Block) -> bool {
        let mut seen = EntitySet::new();
        let mut pending: Vec<Block> = function.successors(anchor).collect();
        while let Some(next) = pending.pop() {
            if next == block || function.is_dead_end(next) || !seen.insert(next) {
                continue;
            }
            let between = self.position(anchor) + 1..self.position(block);
            if !between.contains(&self.position(next)) || function.successors(next).count() == 0 {
                return true;
            }
            pending.extend(function.successors(next));
        }
        function.is_dead_end(block)
    }
}

/// The sequence of `level`, whose `blocks` are in reverse postorder.
fn arrange(
    loops: &Loops,
    level: Option<LoopId>,
    blocks: &[Block],
    order: &mut Vec<Block>,
) -> Vec<Item> {
    let mut items = Vec::new();
    for &block in blocks {
        if loops.of(block) == level {
            order.push(block);
            items.push(Item::Block(block));
        } else if let Some(id) = loops.headed_by(block).filter(|&id| loops.all[id].parent == level)
        {
            items.push(Item::Loop(id, arrange(loops, Some(id), &loops.all[id].blocks, order)));
        }
    }
    items
}
