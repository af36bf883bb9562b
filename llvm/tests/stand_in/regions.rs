//! Finds regions by brute force.

use std::collections::BTreeSet;

use polyloom::Region;
use polyloom::ir::{Block, Cfg, Function, Op, Terminator, Type, Value, ValueDef};

/// The outermost loops that can be copied, and that hold a loop with no verdict yet.
pub fn nests(function: &Function) -> Vec<Region> {
    let cfg = Cfg::new(function);
    let is_header = |block| cfg.preds(block).iter().any(|&it| cfg.dominates(block, it));
    let is_new =
        |&block: &Block| is_header(block) && function.blocks[block].hints.visited.is_none();
    let smallest = |&entry: &Block| {
        let all = cfg.rpo().iter().filter_map(|&exit| region(function, &cfg, entry, exit));
        let closed = |it: &Region| {
            cfg.preds(entry)
                .iter()
                .all(|&from| it.blocks.contains(&from) == cfg.dominates(entry, from))
        };
        all.filter(closed).min_by_key(|it| it.blocks.len())
    };
    let loops = cfg.rpo().iter().filter(|&&it| is_header(it)).filter_map(smallest);
    disjoint(loops.filter(|it| it.blocks.iter().any(is_new)))
}

/// Any regions, with loops or without.
pub fn random(function: &Function, seed: u64) -> Vec<Region> {
    let cfg = Cfg::new(function);
    let mut random = fastrand::Rng::with_seed(seed);
    let blocks = cfg.rpo();
    let mut candidates = Vec::new();
    for _ in 0..blocks.len().min(40) {
        let entry = blocks[random.usize(..blocks.len())];
        let mut all: Vec<Region> =
            blocks.iter().filter_map(|&exit| region(function, &cfg, entry, exit)).collect();
        if !all.is_empty() {
            candidates.push(all.swap_remove(random.usize(..all.len())));
        }
    }
    disjoint(candidates.into_iter())
}

fn disjoint(candidates: impl Iterator<Item = Region>) -> Vec<Region> {
    let mut chosen: Vec<Region> = Vec::new();
    for candidate in candidates {
        if !chosen.iter().flat_map(|it| &it.blocks).any(|it| candidate.blocks.contains(it)) {
            chosen.push(candidate);
        }
    }
    chosen
}

fn region(function: &Function, cfg: &Cfg, entry: Block, exit: Block) -> Option<Region> {
    let (mut inside, mut pending) = (BTreeSet::from([entry]), vec![entry]);
    while let Some(block) = pending.pop() {
        if !cfg.dominates(entry, block) || !can_copy(function, block) {
            return None;
        }
        pending.extend(function.successors(block).filter(|&it| it != exit && inside.insert(it)));
    }
    let has_one_entry = (inside.iter().filter(|&&it| it != entry))
        .all(|&block| cfg.preds(block).iter().all(|it| inside.contains(it)));
    if entry == exit || !has_one_entry || !cfg.preds(exit).iter().any(|it| inside.contains(it)) {
        return None;
    }

    let is_inside = |value: &Value| match function.values[*value].def {
        ValueDef::Param(block, _) => block != function.entry() && inside.contains(&block),
        ValueDef::Inst(inst) => inside.iter().any(|&it| function.blocks[it].insts.contains(&inst)),
        ValueDef::Const(_) => false,
    };
    let is_variable = |value: &Value| !matches!(function.values[*value].def, ValueDef::Const(_));
    let used_inside = inside.iter().flat_map(|&block| uses(function, block));
    let mut inputs: BTreeSet<Value> =
        used_inside.filter(|it| is_variable(it) && !is_inside(it)).collect();
    inputs.extend(&function.blocks[entry].params);
    let outside = cfg.rpo().iter().filter(|it| !inside.contains(it));
    let mut outputs: BTreeSet<Value> =
        outside.flat_map(|&block| uses(function, block)).filter(is_inside).collect();
    outputs.extend(&function.blocks[exit].params);
    inputs.iter().chain(&outputs).all(|&it| function.ty(it) != Type::OPAQUE).then(|| Region {
        entry,
        exit,
        blocks: inside.iter().copied().collect(),
        inputs: inputs.into_iter().collect(),
        outputs: outputs.into_iter().collect(),
    })
}

fn can_copy(function: &Function, block: Block) -> bool {
    use Terminator::{Branch, Jump, Switch};
    let block = &function.blocks[block];
    matches!(block.terminator, Jump(_) | Branch(..) | Switch(..))
        && block.insts.iter().all(|&it| !matches!(function.insts[it].op, Op::Opaque { .. }))
        && block.params.iter().all(|&it| function.ty(it) != Type::OPAQUE)
}

fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> + '_ {
    let block = &function.blocks[block];
    let args = block.insts.iter().flat_map(|&inst| function.insts[inst].args.iter().copied());
    args.chain(block.terminator.uses())
}
