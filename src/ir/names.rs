//! Unique names for the values and blocks of a function, as its text form shows them.

use std::collections::{HashMap, HashSet};

use cranelift_entity::SecondaryMap;

use super::syntax::{is_numbered, quote_if_needed};
use super::{Block, Cfg, Function, Value};

pub(super) struct Names {
    /// The blocks in the order of the text: reverse postorder, then the unreachable ones.
    pub(super) order: Vec<Block>,
    values: SecondaryMap<Value, Option<String>>,
    blocks: SecondaryMap<Block, Option<String>>,
}

impl Names {
    /// Works on invalid functions too, so that they can be shown.
    pub(super) fn new(function: &Function) -> Names {
        let mut order: Vec<Block> = function.blocks.keys().collect();
        let mut targets = order.iter().flat_map(|&block| function.successors(block));
        if !order.is_empty() && targets.all(|to| function.blocks.is_valid(to)) {
            let cfg = Cfg::new(function);
            order.sort_by_key(|&block| cfg.rpo_index(block));
        }
        let mut names = Names { order, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        let (mut labels, mut taken) = (Namespace::default(), Namespace::default());
        let mut unnamed = 0;
        for &block in &names.order {
            let data = &function.blocks[block];
            let wish = data.name.clone().unwrap_or_else(|| block.to_string());
            names.blocks[block] = Some(labels.claim(&wish));
            let results = data.insts.iter().filter_map(|&inst| function.insts.get(inst)?.result);
            for value in data.params.iter().copied().chain(results) {
                let name = match function.values.get(value).and_then(|data| data.name.as_deref()) {
                    Some(name) if !is_numbered(name) => taken.claim(name),
                    _ => {
                        unnamed += 1;
                        (unnamed - 1).to_string()
                    }
                };
                names.values[value] = Some(format!("%{name}"));
            }
        }
        names
    }

    /// The name of `value`, with its `%`.
    pub(super) fn value(&self, value: Value) -> String {
        self.values[value].clone().unwrap_or_else(|| format!("%undefined.{value}"))
    }

    /// The label of `block`.
    pub(super) fn block(&self, block: Block) -> String {
        self.blocks[block].clone().unwrap_or_else(|| format!("undefined.{block}"))
    }
}

#[derive(Default)]
struct Namespace {
    taken: HashSet<String>,
    /// The last suffix tried for each name, so that many equal names take linear time.
    suffixes: HashMap<String, usize>,
}

impl Namespace {
    /// `wish`, with a suffix if it is taken, ready to print.
    fn claim(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(wish.to_owned()).or_default();
            *suffix += 1;
            name = format!("{wish}.{suffix}");
        }
        quote_if_needed(&name).into_owned()
    }
}
