//! SCoP detection: the region around a loop, and the cheap reasons to refuse it.
//!
//! Whether bounds and subscripts are affine shows only when the ScopBuilder tries.

mod extract;
mod neighbours;
mod reduce;
mod reloaded;

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Reason, Rejection};
use crate::Region;
use crate::analysis::{LoopId, Loops};
use crate::ir::{Block, Cfg, Effects, Function, InstData, Op, Scalar, Terminator, Value, ValueDef};

const MAX_BLOCKS: usize = 500;
const MAX_INSTRUCTIONS: usize = 5000;
const MAX_DEPTH: usize = 12;
const MAX_CASES: usize = 32;

/// Finds regions in one function.
pub(crate) struct Detector<'a> {
    function: &'a Function,
    pub cfg: Cfg,
    pub loops: Loops,
    /// The blocks from which control can reach neither a loop nor a return.
    dead_ends: EntitySet<Block>,
    homes: SecondaryMap<Value, Option<Block>>,
    users: SecondaryMap<Value, Vec<Block>>,
    /// The values of replaced regions that their new code does not give.
    hidden: EntitySet<Value>,
}

/// A region, and a copy of it as a function from its inputs to its outputs.
pub(crate) struct Candidate {
    pub region: Region,
    pub function: Function,
}

impl<'a> Detector<'a> {
    pub fn new(function: &'a Function) -> Detector<'a> {
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg);
        let (mut dead_ends, mut homes) = (EntitySet::new(), SecondaryMap::new());
        let mut users = SecondaryMap::<Value, Vec<Block>>::new();
        for &block in cfg.rpo().iter().rev() {
            let data = &function.blocks[block];
            let returns = matches!(data.terminator, Terminator::Return(_));
            if !returns && function.successors(block).all(|next| dead_ends.contains(next)) {
                dead_ends.insert(block);
            }
            let insts = || function.insts_in(block);
            for value in data.params.iter().copied().chain(insts().filter_map(|inst| inst.result)) {
                homes[value] = Some(block);
            }
            for value in
                insts().flat_map(|inst| inst.args.iter().copied()).chain(data.terminator.uses())
            {
                if users[value].last() != Some(&block) {
                    users[value].push(block);
                }
            }
        }
        Detector { function, cfg, loops, dead_ends, homes, users, hidden: EntitySet::new() }
    }

    /// Notes that `region` gets new code, so that later regions take no input from inside it.
    pub fn replace(&mut self, region: &Region) {
        for (value, home) in self.homes.iter() {
            if home.is_some_and(|home| region.blocks.contains(&home))
                && !region.outputs.contains(&value)
            {
                self.hidden.insert(value);
            }
        }
    }

    /// The smallest region that starts at the header of the first of these loops, and holds them all.
    /// Several must be [`Detector::neighbours`].
    pub fn candidate(&self, ids: &[LoopId]) -> Result<Candidate, Rejection> {
        let (id, the_loop) = (ids[0], &self.loops.all[ids[0]]);
        Reason::limit("blocks", the_loop.blocks.len(), MAX_BLOCKS)?;
        let depth = the_loop.blocks.iter().map(|&block| self.loops.depth(block)).max().unwrap_or(0);
        Reason::limit("nested loops", depth - the_loop.depth, MAX_DEPTH)?;
        self.check_contents(&the_loop.blocks)?;
        let (blocks, exit) = if ids.len() == 1 {
            self.enclose(id)?
        } else {
            self.enclose_all(ids).ok_or(Reason::SeveralExits)?
        };
        // What lies on the way out is no part of the nest, to its author.
        self.check_contents(&blocks[the_loop.blocks.len()..]).map_err(|_| Reason::SeveralExits)?;
        let is_opaque = |&block: &Block| {
            matches!(self.function.blocks[block].terminator, Terminator::Opaque(..))
        };
        if self.cfg.preds(the_loop.header).iter().chain(self.cfg.preds(exit)).any(is_opaque) {
            return Err(Reason::OpaqueEdge.into());
        }
        let (own, shared) = self.dead_ends_of(&blocks, exit);
        let all: BTreeSet<Block> = blocks.iter().chain(&own).copied().collect();
        let mut outputs = self.function.blocks[exit].params.clone();
        for &block in &blocks {
            let data = &self.function.blocks[block];
            let results = self.function.insts_in(block).filter_map(|inst| inst.result);
            for value in data.params.iter().copied().chain(results) {
                if self.users[value].iter().any(|user| shared.contains(user)) {
                    return Err(Reason::SeveralExits.into());
                }
                if self.users[value].iter().any(|user| !all.contains(user)) {
                    outputs.push(value);
                }
            }
        }
        let mut region =
            Region { entry: the_loop.header, exit, blocks, inputs: Vec::new(), outputs };
        let function = extract::extract(self, &mut region);
        let function = reduce::reduce(function, &mut region.inputs)?;
        region.blocks.extend(own);
        if function.values.values().any(|value| !is_plain(value.ty)) {
            return Err(Reason::Unsupported(ODD_TYPE.into()).into());
        }
        Ok(Candidate { region, function })
    }

    /// The loop's blocks, then those on the way to the block where its exits meet; and that block.
    fn enclose(&self, id: LoopId) -> Result<(Vec<Block>, Block), Reason> {
        let the_loop = &self.loops.all[id];
        let mut blocks = the_loop.blocks.clone();
        let leaving = |from: &[Block], inside: &[Block]| -> Vec<Block> {
            from.iter()
                .flat_map(|&block| self.function.successors(block))
                .filter(|to| !inside.contains(to))
                .collect()
        };
        let is_live = |block: &Block| !self.dead_ends.contains(*block);
        let by_order = |block: Block| (self.cfg.rpo_index(block), block);
        let mut exits: BTreeSet<_> =
            leaving(&blocks, &blocks).into_iter().filter(is_live).map(by_order).collect();
        if exits.is_empty() {
            // The program ends after this loop: the test at its bottom, or else at its top, is its own.
            let tests: Vec<Block> = self
                .cfg
                .preds(the_loop.header)
                .iter()
                .copied()
                .filter(|b| blocks.contains(b))
                .chain([the_loop.header])
                .collect();
            let exit = leaving(&tests, &blocks).first().copied().ok_or(Reason::Endless)?;
            return Ok((blocks, exit));
        }
        while exits.len() > 1 {
            let can_join = |&&(_, block): &&(usize, Block)| {
                self.loops.of(block) == the_loop.parent
                    && self.cfg.preds(block).iter().all(|pred| blocks.contains(pred))
                    && self.function.successors(block).next().is_some()
            };
            let next = *exits.iter().find(can_join).ok_or(Reason::SeveralExits)?;
            exits.remove(&next);
            blocks.push(next.1);
            exits.extend(leaving(&[next.1], &blocks).into_iter().filter(is_live).map(by_order));
            Reason::limit("blocks", blocks.len(), MAX_BLOCKS)?;
        }
        exits.first().map(|&(_, exit)| (blocks, exit)).ok_or(Reason::SeveralExits)
    }

    /// The dead ends behind `blocks`: those that nothing else leads to, and the others.
    fn dead_ends_of(&self, blocks: &[Block], exit: Block) -> (Vec<Block>, BTreeSet<Block>) {
        let (mut own, mut shared) = (Vec::new(), BTreeSet::new());
        let mut pending = BTreeSet::new();
        let follow = |from: Block, pending: &mut BTreeSet<(usize, Block)>| {
            let next = self
                .function
                .successors(from)
                .filter(|&to| to != exit && self.dead_ends.contains(to));
            pending.extend(next.map(|to| (self.cfg.rpo_index(to), to)));
        };
        blocks.iter().for_each(|&block| follow(block, &mut pending));
        while let Some((_, block)) = pending.pop_first() {
            if self.cfg.preds(block).iter().all(|pred| blocks.contains(pred) || own.contains(pred))
            {
                own.push(block);
            } else {
                shared.insert(block);
            }
            follow(block, &mut pending);
        }
        (own, shared)
    }

    fn insts_of(&self, blocks: &[Block]) -> impl Iterator<Item = &InstData> {
        blocks.iter().flat_map(|&block| self.function.insts_in(block))
    }

    fn check_contents(&self, blocks: &[Block]) -> Result<(), Rejection> {
        Reason::limit("instructions", self.insts_of(blocks).count(), MAX_INSTRUCTIONS)?;
        for inst in self.insts_of(blocks) {
            if let Some(what) = self.unsupported(inst) {
                return Err(Rejection { reason: Reason::Unsupported(what), at: inst.loc.clone() });
            }
        }
        for &block in blocks {
            match &self.function.blocks[block].terminator {
                Terminator::Opaque(..) => return Err(Reason::OpaqueEdge.into()),
                Terminator::Switch(_, cases, _) => {
                    Reason::limit("cases in a switch", cases.len(), MAX_CASES)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn unsupported(&self, inst: &InstData) -> Option<String> {
        Some(match &inst.op {
            Op::Opaque { what, .. } => what.clone(),
            Op::Call(callee) if callee.effects == Effects::Any || inst.result.is_none() => {
                format!("a call to `{}`", callee.deallocator().unwrap_or(&callee.name))
            }
            Op::Prefetch => "a prefetch".into(),
            Op::FuncAddr(_) | Op::Overflows(_) => "an operation that has no vector form".into(),
            _ if inst
                .args
                .iter()
                .chain(&inst.result)
                .all(|&value| is_plain(self.function.ty(value))) =>
            {
                return None;
            }
            _ => ODD_TYPE.into(),
        })
    }

    /// The block that defines `value`; none for a constant.
    fn home(&self, value: Value) -> Option<Block> {
        self.homes[value].filter(|_| !matches!(self.function.values[value].def, ValueDef::Const(_)))
    }
}

const ODD_TYPE: &str = "a vector, a structure or a number of an unusual width";

fn is_plain(ty: crate::ir::Type) -> bool {
    !ty.is_vector() && ty.scalar != Scalar::Opaque
}
