//! The forest of natural loops. A cycle with several entries is not a loop here.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::ir::{Block, Cfg, Function};

/// A loop of the source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "L");

/// A header, and the blocks that it dominates and that can get back to it.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// In reverse postorder.
    pub children: Vec<LoopId>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
    /// The number of loops around it.
    pub depth: usize,
}

/// The loops of a function, numbered in the reverse postorder of their headers.
#[derive(Clone, Debug)]
pub struct Loops {
    pub all: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Loops {
        let latches = |h: Block| cfg.preds(h).iter().copied().filter(move |&p| cfg.dominates(h, p));
        let mut all = PrimaryMap::<LoopId, Loop>::new();
        for &header in cfg.rpo().iter().filter(|&&block| latches(block).next().is_some()) {
            all.push(Loop { header, parent: None, children: vec![], blocks: vec![], depth: 0 });
        }
        let mut innermost = SecondaryMap::with_capacity(function.blocks.len());
        // Inner loops first, so that a walk steps over each of them at once.
        for id in all.keys().rev() {
            innermost[all[id].header] = Some(id);
            let mut pending: Vec<Block> = latches(all[id].header).collect();
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(id);
                    pending.extend(cfg.preds(block));
                    continue;
                };
                while let Some(parent) = all[inner].parent {
                    inner = parent;
                }
                if inner != id {
                    all[inner].parent = Some(id);
                    pending.extend(cfg.preds(all[inner].header));
                }
            }
        }
        for id in all.keys() {
            if let Some(parent) = all[id].parent {
                all[id].depth = all[parent].depth + 1;
                all[parent].children.push(id);
            }
        }
        let mut loops = Loops { all, innermost };
        for &block in cfg.rpo() {
            for id in loops.around(block) {
                loops.all[id].blocks.push(block);
            }
        }
        loops
    }

    /// The innermost loop that holds `block`.
    pub fn of(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loop that `block` heads.
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.of(block).filter(|&id| self.all[id].header == block)
    }

    /// The loops that hold `block`, outermost first.
    pub fn around(&self, block: Block) -> Vec<LoopId> {
        let mut chain: Vec<_> = self.outwards(block).collect();
        chain.reverse();
        chain
    }

    /// The number of loops that hold `block`.
    pub fn depth(&self, block: Block) -> usize {
        self.of(block).map_or(0, |id| self.all[id].depth + 1)
    }

    /// Whether `outer` holds `block`. `None` is the whole function.
    pub fn contains(&self, outer: Option<LoopId>, block: Block) -> bool {
        outer.is_none_or(|outer| self.outwards(block).any(|id| id == outer))
    }

    /// `id` and all the loops inside it, each before those that it holds.
    pub fn nest(&self, id: LoopId) -> Vec<LoopId> {
        self.all[id].blocks.iter().filter_map(|&block| self.headed_by(block)).collect()
    }

    fn outwards(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.of(block), |&id| self.all[id].parent)
    }
}
