//! Restores SSA form once a region's outputs have a second definition, in its join block.
//!
//! A block that the join dominates uses the join's parameter. One that the original definition
//! still dominates keeps it. That leaves dead ends that are reached both from inside the region and
//! from after it: they get a parameter of their own.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;

use crate::Region;
use crate::ir::{Block, Cfg, Function, Value};

/// The two definitions of a value that flows out of a region.
#[derive(Clone, Copy)]
struct Output {
    home: Block,
    join: Block,
    joined: Value,
}

struct Renaming {
    cfg: Cfg,
    outputs: HashMap<Value, Output>,
    /// The parameters added for values in blocks that neither definition dominates.
    merged: HashMap<(Block, Value), Value>,
}

pub(super) fn outputs(function: &mut Function, regions: &[Region], joins: &[Block]) {
    let mut outputs = HashMap::new();
    for (region, &join) in regions.iter().zip(joins) {
        let params: HashMap<_, _> =
            region.outputs.iter().zip(&function.blocks[join].params).collect();
        for &home in &region.blocks {
            let data = &function.blocks[home];
            let results = data.insts.iter().filter_map(|&inst| function.insts[inst].result);
            for value in data.params.iter().copied().chain(results) {
                if let Some(&&joined) = params.get(&value) {
                    outputs.insert(value, Output { home, join, joined });
                }
            }
        }
    }
    let mut renaming = Renaming { cfg: Cfg::new(function), outputs, merged: HashMap::new() };
    renaming.add_params(function);
    for &block in renaming.cfg.rpo() {
        function.map_uses(block, |value| renaming.name_in(block, value).unwrap_or(value));
    }
}

impl Renaming {
    /// What stands for `value` in `block`, if anything does yet.
    fn name_in(&self, block: Block, value: Value) -> Option<Value> {
        match self.outputs.get(&value) {
            None => Some(value),
            Some(output) if self.cfg.dominates(output.join, block) => Some(output.joined),
            Some(output) if self.cfg.dominates(output.home, block) => Some(value),
            Some(_) => self.merged.get(&(block, value)).copied(),
        }
    }

    /// Gives every use a name. The new edge arguments are the old values, to be renamed in turn.
    fn add_params(&mut self, function: &mut Function) {
        let mut uses = Vec::new();
        for &block in self.cfg.rpo() {
            let data = &function.blocks[block];
            let args = data.insts.iter().flat_map(|&inst| &function.insts[inst].args).copied();
            uses.extend(args.chain(data.terminator.uses()).map(|value| (block, value)));
        }
        let mut passed = SecondaryMap::<Block, Vec<Value>>::new();
        while let Some((block, value)) = uses.pop() {
            if self.name_in(block, value).is_none() {
                assert_ne!(block, function.entry(), "{value} is not defined on every way out");
                self.merged.insert((block, value), function.add_param(block, function.ty(value)));
                passed[block].push(value);
                uses.extend(self.cfg.preds(block).iter().map(|&pred| (pred, value)));
            }
        }
        for edge in function.blocks.values_mut().flat_map(|block| block.terminator.parts_mut().1) {
            edge.args.extend(&passed[edge.to]);
        }
    }
}
