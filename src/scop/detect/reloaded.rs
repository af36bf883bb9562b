//! Block parameters that only pass on the contents of one address.
//!
//! Where a store might change a size in memory, LLVM loads it again after the store and merges the
//! copies. As one load in place of the merge, the size is seen to be invariant again.

use std::collections::BTreeSet;

use super::Detector;
use crate::ir::{Block, InstData, IntCmp, Op, Terminator, Value, ValueDef};

/// Bounds the work for one parameter.
const MAX_STEPS: usize = 200;

struct Search<'a> {
    detector: &'a Detector<'a>,
    /// The parameters that are taken to hold the contents, until that is refuted.
    params: BTreeSet<Value>,
    /// The least aligned of the loads so far.
    load: Option<&'a InstData>,
    steps: usize,
}

/// A load that gives the value of `param` at the start of its block.
pub(super) fn load_for<'a>(detector: &'a Detector, param: Value) -> Option<&'a InstData> {
    let mut search = Search { detector, params: BTreeSet::new(), load: None, steps: 0 };
    let is_address_or_size = !detector.function.ty(param).is_float();
    (is_address_or_size && search.merges_contents(param)).then_some(search.load)?
}

impl<'a> Search<'a> {
    fn merges_contents(&mut self, param: Value) -> bool {
        let (function, cfg) = (self.detector.function, &self.detector.cfg);
        let ValueDef::Param(block, position) = function.values[param].def else { return false };
        if block == function.entry() || self.params.len() > MAX_STEPS {
            return false;
        }
        !self.params.insert(param)
            || cfg.preds(block).iter().all(|&pred| {
                let terminator = &function.blocks[pred].terminator;
                let edges = terminator.edges().iter().enumerate();
                edges.filter(|(_, edge)| edge.to == block).all(|(side, edge)| {
                    let arg = edge.args[position];
                    self.holds_contents(self.equal_on(terminator, side, arg).unwrap_or(arg), pred)
                })
            })
    }

    /// The value that has just been found equal to the constant `arg`, on that side of a branch.
    fn equal_on(&self, terminator: &Terminator, side: usize, arg: Value) -> Option<Value> {
        let function = self.detector.function;
        let Terminator::Branch(cond, _) = terminator else { return None };
        let test = function.def_inst(*cond)?;
        let is_equal = test.op == Op::ICmp([IntCmp::Eq, IntCmp::Ne][side])
            && function.ty(test.args[1]) == function.ty(arg)
            && function.as_int(test.args[1]) == Some(function.as_int(arg)?);
        is_equal.then(|| test.args[0])
    }

    /// Whether `value` is the contents at the end of `block`.
    fn holds_contents(&mut self, value: Value, block: Block) -> bool {
        let function = self.detector.function;
        let is_contents = match function.def_inst(value) {
            Some(inst) => self.is_same_load(inst),
            None => self.merges_contents(value),
        };
        is_contents && self.is_unwritten_since(value, block)
    }

    fn is_same_load(&mut self, inst: &'a InstData) -> bool {
        let known = *self.load.get_or_insert(inst);
        let (Op::Load(own), Op::Load(other)) = (&inst.op, &known.op) else { return false };
        if own.align < other.align {
            self.load = Some(inst);
        }
        inst.args == known.args && own.class == other.class
    }

    /// Whether nothing may write to memory between the definition of `value` and the end of `block`.
    fn is_unwritten_since(&mut self, value: Value, block: Block) -> bool {
        let (function, home) = (self.detector.function, self.detector.home(value));
        let (mut pending, mut seen) = (vec![block], BTreeSet::from([block]));
        while let Some(block) = pending.pop() {
            let data = &function.blocks[block];
            let insts = function.insts_in(block).rev();
            let mut since = insts.take_while(|inst| inst.result != Some(value));
            self.steps += 1;
            if self.steps > MAX_STEPS
                || matches!(data.terminator, Terminator::Opaque(..))
                || since.any(|inst| !inst.op.is_pure() && !matches!(inst.op, Op::Load(_)))
            {
                return false;
            }
            if Some(block) != home {
                let preds = self.detector.cfg.preds(block).iter().copied();
                pending.extend(preds.filter(|&pred| seen.insert(pred)));
            }
        }
        true
    }
}
