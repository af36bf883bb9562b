//! Regions of several nests, and the memory that only passes values between them.

use std::collections::BTreeSet;

use super::{Detector, MAX_BLOCKS};
use crate::Region;
use crate::analysis::LoopId;
use crate::expr::ParamId;
use crate::ir::{Block, Op, Value};
use crate::scop::{ArrayId, Node, ParamSource, Scop, Storage};

const MAX_NESTS: usize = 8;
/// The stages of a pipeline have no more loops than rows, columns, channels and a window.
const MAX_DEPTH: usize = 5;

impl Detector<'_> {
    /// How many of `siblings`, from the first, may gain from being one region; at least one.
    pub fn neighbours(&self, siblings: &[LoopId]) -> usize {
        let is_nest = |id: LoopId| !self.loops.all[id].children.is_empty();
        let may_join =
            |id: LoopId| {
                self.loops.nest(id).iter().all(|&inner| {
                    self.loops.all[inner].depth < self.loops.all[id].depth + MAX_DEPTH
                }) && self.loops.all[id]
                    .blocks
                    .iter()
                    .all(|&block| self.function.blocks[block].hints.directives.is_empty())
            };
        if siblings.len() == 1 || !is_nest(siblings[0]) || !may_join(siblings[0]) {
            return 1;
        }
        let (mut count, mut touched) = (1, self.roots(siblings[0]));
        for (position, &id) in siblings.iter().enumerate().take(MAX_NESTS).skip(1) {
            let (own, region) = (self.roots(id), self.enclose_all(&siblings[..=position]));
            if own.is_disjoint(&touched)
                || !may_join(id)
                || region.is_none_or(|(blocks, _)| self.check_contents(&blocks).is_err())
            {
                break;
            }
            touched.extend(own);
            count = if is_nest(id) { position + 1 } else { count };
        }
        count
    }

    /// The pointers from which the addresses in loop `id` are reached.
    fn roots(&self, id: LoopId) -> BTreeSet<Value> {
        let step = |value: &Value| {
            self.function
                .def_inst(*value)
                .filter(|inst| matches!(inst.op, Op::PtrAdd | Op::Load(_)))
                .map(|inst| inst.args[0])
        };
        let accesses =
            self.insts_of(&self.loops.all[id].blocks).filter(|inst| inst.op.mem().is_some());
        accesses.filter_map(|inst| std::iter::successors(Some(inst.args[0]), step).last()).collect()
    }

    /// The blocks from the first header to where all ways past the last loop meet, and that block.
    ///
    /// Other edges may join them, such as that of a guard around the first loop. Those lead into the
    /// original, which stays.
    pub(super) fn enclose_all(&self, ids: &[LoopId]) -> Option<(Vec<Block>, Block)> {
        let (first, mut waiting) = (&self.loops.all[ids[0]], ids.iter().peekable());
        let (mut blocks, mut pending) =
            (Vec::new(), BTreeSet::from([(self.cfg.rpo_index(first.header), first.header)]));
        while waiting.peek().is_some() || pending.len() > 1 {
            let (order, block) = pending.pop_first()?;
            let own = match waiting.next_if(|&&id| self.loops.all[id].header == block) {
                Some(&id) => self.loops.all[id].blocks.clone(),
                None if self.loops.of(block) == first.parent
                    && self.loops.headed_by(block).is_none() =>
                {
                    vec![block]
                }
                None => return None,
            };
            self.function.successors(block).next()?;
            for next in own.iter().flat_map(|&block| self.function.successors(block)) {
                if !own.contains(&next) && !self.dead_ends.contains(next) {
                    // Only the way to the next iteration of the loop around may lead back.
                    let rank = if self.cfg.rpo_index(next) > order {
                        self.cfg.rpo_index(next)
                    } else {
                        usize::MAX
                    };
                    pending.insert((rank, next));
                }
            }
            blocks.extend(own);
            if blocks.len() > MAX_BLOCKS || order == usize::MAX {
                return None;
            }
        }
        let (_, exit) = pending.pop_first()?;
        let is_inside = |pred: &Block| blocks.contains(pred);
        let is_reentered = self
            .cfg
            .preds(first.header)
            .iter()
            .any(|pred| is_inside(pred) && !first.blocks.contains(pred));
        (!is_inside(&exit) && !is_reentered).then_some((blocks, exit))
    }

    /// The arrays of `scop`, the model of `region`, whose memory is allocated and freed around it,
    /// and read nowhere else.
    pub fn scratch_arrays(&self, region: &Region, scop: &Scop) -> Vec<ArrayId> {
        let operands: Vec<ParamId> = scop
            .params
            .values()
            .flat_map(|param| match &param.source {
                ParamSource::Apply { args, .. } => args.clone(),
                _ => Vec::new(),
            })
            .collect();
        let roots = scop
            .schedule
            .stmts()
            .into_iter()
            .filter_map(|stmt| scop.stmts[stmt].assignment())
            .flat_map(|it| it.roots());
        let nodes = scop.nodes.reachable(&roots.collect::<Vec<_>>());
        let base_of = |array: ArrayId| match scop.arrays[array].storage {
            Storage::Memory { base, .. } if scop.arrays[array].rows.is_none() => Some(base),
            _ => None,
        };
        let is_scratch = |&array: &ArrayId| {
            let Some(base) = base_of(array) else { return false };
            let ParamSource::Input(position) = scop.params[base].source else { return false };
            scop.arrays.keys().filter(|&other| base_of(other) == Some(base)).count() == 1
                && !operands.contains(&base)
                && !nodes
                    .iter()
                    .any(|&id| matches!(scop.nodes[id], Node::Param(_, param) if param == base))
                && self.is_read_only_in(region, region.inputs[position])
                && self.is_new_on_each_entry(region, region.inputs[position])
        };
        scop.arrays.keys().filter(is_scratch).collect()
    }

    /// Whether every way back into `region` allocates `memory` anew. Otherwise a later round that
    /// runs the original could read what the new code never stored.
    fn is_new_on_each_entry(&self, region: &Region, memory: Value) -> bool {
        let (mut pending, mut seen) = (vec![region.exit], BTreeSet::new());
        while let Some(block) = pending.pop() {
            if region.blocks.contains(&block) {
                return false;
            }
            let allocates = self.function.insts_in(block).any(|inst| inst.result == Some(memory));
            if !allocates && seen.insert(block) {
                pending.extend(self.function.successors(block));
            }
        }
        true
    }

    /// Whether `memory` is a fresh allocation that is freed, does not escape, and is read by nothing
    /// outside `region`.
    fn is_read_only_in(&self, region: &Region, memory: Value) -> bool {
        let (mut pending, mut is_freed) = (vec![memory], false);
        if !self.function.values[memory].distinct || self.function.def_inst(memory).is_none() {
            return false;
        }
        while let Some(pointer) = pending.pop() {
            if pointer != memory && region.inputs.contains(&pointer) {
                return false;
            }
            for &block in &self.users[pointer] {
                if self.function.blocks[block].terminator.uses().any(|used| used == pointer) {
                    return false;
                }
                for inst in
                    self.function.insts_in(block).filter(|inst| inst.args.contains(&pointer))
                {
                    match &inst.op {
                        Op::ICmp(_) => {}
                        _ if inst.args[1..].contains(&pointer) => return false,
                        Op::PtrAdd => pending.extend(inst.result),
                        Op::Store(_) | Op::MemSet => {}
                        Op::Load(_) if region.blocks.contains(&block) => {}
                        Op::Call(callee) if callee.deallocator().is_some() => is_freed = true,
                        _ => return false,
                    }
                }
            }
        }
        is_freed
    }
}
