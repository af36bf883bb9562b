//! Removes what building SSA form leaves behind: trivial parameters, and code that nothing needs.

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Cfg, Function, Op, Terminator, Value, ValueDef};

/// Values that stand for other values, without cycles.
#[derive(Default)]
pub(super) struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    pub(super) fn set(&mut self, alias: Value, value: Value) {
        self.0[alias] = value.into();
    }

    fn resolve(&mut self, mut value: Value) -> Value {
        let mut root = value;
        while let Some(next) = self.0[root].expand() {
            root = next;
        }
        while let Some(next) = self.0[value].expand() {
            self.set(value, root);
            value = next;
        }
        root
    }
}

/// Replaces the aliases in `function`, and removes all that this makes useless.
pub(super) fn clean_up(function: &mut Function, cfg: &Cfg, mut aliases: Aliases) {
    for (block, data) in function.blocks.iter_mut() {
        if !cfg.is_reachable(block) {
            data.params.clear();
            data.insts.clear();
            data.terminator = Terminator::Unreachable;
        }
    }
    replace_aliases(function, cfg, &mut aliases);
    let live = live_values(function);
    sweep(function, |value| live.contains(value));
}

/// Replaces each block parameter that only ever gets one value by that value.
pub(crate) fn remove_trivial_params(function: &mut Function) {
    let mut aliases = Aliases::default();
    replace_aliases(function, &Cfg::new(function), &mut aliases);
    sweep(function, |value| aliases.0[value].is_none());
}

fn replace_aliases(function: &mut Function, cfg: &Cfg, aliases: &mut Aliases) {
    alias_trivial_params(function, cfg, aliases);
    for block in cfg.rpo() {
        function.map_uses(*block, |value| aliases.resolve(value));
    }
}

/// The arguments that the edges pass to each block parameter.
fn incoming(function: &Function) -> SecondaryMap<Value, Vec<Value>> {
    let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
    for edge in function.blocks.values().flat_map(|block| block.terminator.edges()) {
        for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
            incoming[param].push(arg);
        }
    }
    incoming
}

/// A parameter is trivial if, apart from itself, it is only ever passed one value.
fn alias_trivial_params(function: &Function, cfg: &Cfg, aliases: &mut Aliases) {
    let incoming = incoming(function);
    let params = cfg.rpo()[1..].iter().flat_map(|&block| &function.blocks[block].params);
    let mut queue: VecDeque<Value> = params.copied().collect();
    // For a parameter that is not queued: two different arguments that show it is not trivial.
    let mut witnesses = SecondaryMap::<Value, Option<[Value; 2]>>::new();
    // For a value that is no alias: the parameters with a witness that resolves to it.
    let mut watchers = SecondaryMap::<Value, Vec<Value>>::new();
    while let Some(param) = queue.pop_front() {
        let mut others =
            incoming[param].iter().map(|&arg| aliases.resolve(arg)).filter(|&arg| arg != param);
        let Some(first) = others.next() else { continue };
        if let Some(second) = others.find(|&arg| arg != first) {
            witnesses[param] = Some([first, second]);
            watchers[first].push(param);
            watchers[second].push(param);
            continue;
        }
        aliases.set(param, first);
        // Only `first` itself, or a watcher of both values, can lose a witness. Going through just
        // the shorter list keeps deeply nested loops from taking quadratic time.
        let mut shorter = std::mem::take(&mut watchers[param]);
        if shorter.len() > watchers[first].len() {
            std::mem::swap(&mut shorter, &mut watchers[first]);
        }
        for &watcher in shorter.iter().chain([&first]) {
            if let Some([a, b]) = witnesses[watcher].map(|pair| pair.map(|x| aliases.resolve(x)))
                && (a == b || a == watcher || b == watcher)
            {
                witnesses[watcher] = None;
                queue.push_back(watcher);
            }
        }
        watchers[first].append(&mut shorter);
    }
}

fn only_gives_a_value(op: &Op) -> bool {
    op.is_pure() || matches!(op, Op::Load(_) | Op::MaskedLoad(_) | Op::StackSlot(_))
}

/// The values that effects and control flow depend on, and the function's parameters.
fn live_values(function: &Function) -> EntitySet<Value> {
    let incoming = incoming(function);
    let mut stack = function.params().to_vec();
    for block in function.blocks.values() {
        let insts = block.insts.iter().map(|&inst| &function.insts[inst]);
        stack
            .extend(insts.filter(|inst| !only_gives_a_value(&inst.op)).flat_map(|inst| &inst.args));
        stack.extend(block.terminator.operands());
    }
    let mut live = EntitySet::new();
    while let Some(value) = stack.pop() {
        if live.insert(value) {
            stack.extend(function.def_inst(value).map_or(&incoming[value], |inst| &inst.args));
        }
    }
    live
}

fn sweep(function: &mut Function, is_live: impl Fn(Value) -> bool) {
    let mut kept = SecondaryMap::new();
    for (block, data) in function.blocks.iter_mut() {
        kept[block] = data.params.iter().map(|&param| is_live(param)).collect::<Vec<_>>();
        data.params.retain(|&param| is_live(param));
        for (index, &param) in data.params.iter().enumerate() {
            function.values[param].def = ValueDef::Param(block, index);
        }
        data.insts.retain(|&inst| {
            let inst = &function.insts[inst];
            !only_gives_a_value(&inst.op) || inst.result.is_some_and(&is_live)
        });
    }
    for edge in function.blocks.values_mut().flat_map(|block| block.terminator.parts_mut().1) {
        let mut kept = kept[edge.to].iter();
        // Surplus arguments stay, for the verifier to report.
        edge.args.retain(|_| kept.next() != Some(&false));
    }
}
