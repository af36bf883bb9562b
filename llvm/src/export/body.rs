//! Translates the IR's functions to LLVM's: signatures and control flow.

use std::collections::{HashMap, HashSet};

use polyloom::ir::{self, Edge, Terminator};

use super::lower::Lowering;
use crate::marks;
use crate::spelling::export_type;
use crate::sys::{Block, Builder, Context, Function, Type, Value};

pub fn signature(context: Context, function: &ir::Function) -> Type {
    let params: Vec<Type> =
        function.params().iter().map(|&it| export_type(context, function.ty(it))).collect();
    let results: Vec<Type> = function.results.iter().map(|&ty| export_type(context, ty)).collect();
    match results[..] {
        [] => context.void().function(&params),
        [result] => result.function(&params),
        _ => context.structure(&results).function(&params),
    }
}

/// Gives the declaration `new` the body of `function`. `symbol` maps the names of callees.
pub fn define(new: Function, function: &ir::Function, symbol: &dyn Fn(&str) -> String) {
    let mut body = Body {
        function,
        new,
        lowering: Lowering::new(function, new.module(), symbol).with_alias_scopes(),
        blocks: HashMap::new(),
        pending: Vec::new(),
    };
    body.block(function.entry());
    // A block is queued by a predecessor, so all that dominates it has been translated by then.
    while let Some(block) = body.pending.pop() {
        let builder = Builder::at_end(body.blocks[&block]);
        for &inst in &function.blocks[block].insts {
            body.lowering.instruction(&builder, &function.insts[inst]);
        }
        let queued = body.pending.len();
        body.terminator(&builder, block);
        body.pending[queued..].reverse();
    }
    let unrolls: HashMap<Block, u32> = (body.blocks.iter())
        .filter_map(|(&block, &new)| Some((new, function.blocks[block].hints.unroll?)))
        .collect();
    let loops = new.loops();
    for (index, lp) in loops.iter().enumerate() {
        let Some(&times) = unrolls.get(&lp.header) else { continue };
        marks::fix_shape(lp, times);
        let mut inner = loops[index + 1..].iter().take_while(|it| it.depth > lp.depth);
        if times <= 1 && inner.any(|it| unrolls.get(&it.header).is_some_and(|&times| times > 1)) {
            hide_counters(lp.header);
        }
    }
}

/// Makes the counters of a loop around an unrolled one plain numbers to LLVM's scalar evolution.
/// Otherwise each of the many addresses is a recurrence in all the loops, and strength reduction
/// takes a third of the compile time to try its regroupings. `llvm.expect` costs no instruction.
fn hide_counters(header: Block) {
    let phis: Vec<Value> = header.phis().collect();
    let builder = Builder::before(header.instructions().nth(phis.len()).expect("a finished block"));
    let word = header.function().context().int(64);
    for phi in phis.into_iter().filter(|phi| phi.ty() == word) {
        let hidden = builder.intrinsic("expect", &[word.zero(), word.zero()], word);
        phi.replace_uses_with(hidden);
        hidden.set_operand(0, phi);
    }
}

struct Body<'a> {
    function: &'a ir::Function,
    new: Function,
    lowering: Lowering<'a>,
    blocks: HashMap<ir::Block, Block>,
    /// Blocks that have their phis, and nothing else yet.
    pending: Vec<ir::Block>,
}

impl Body<'_> {
    fn block(&mut self, block: ir::Block) -> Block {
        if let Some(&new) = self.blocks.get(&block) {
            return new;
        }
        let (function, context) = (self.function, self.new.context());
        let data = &function.blocks[block];
        let new = self.new.append_block(data.name.as_deref().unwrap_or_default());
        let builder = Builder::at_end(new);
        let phi = |&param: &ir::Value| builder.phi(export_type(context, function.ty(param)));
        let values = match block == function.entry() {
            true => self.new.params(),
            false => data.params.iter().map(phi).collect(),
        };
        for (&param, value) in data.params.iter().zip(values) {
            value.set_name(function.values[param].name.as_deref().unwrap_or_default());
            self.lowering.bind(param, value);
        }
        self.blocks.insert(block, new);
        self.pending.push(block);
        new
    }

    fn terminator(&mut self, builder: &Builder, block: ir::Block) {
        let terminator = &self.function.blocks[block].terminator;
        let operands: Vec<Value> =
            terminator.operands().iter().map(|&it| self.lowering.value(it)).collect();
        let targets = self.targets(self.blocks[&block], terminator.edges());
        match terminator {
            Terminator::Jump(_) => _ = builder.jump(targets[0]),
            Terminator::Branch(..) => _ = builder.branch(operands[0], targets[0], targets[1]),
            Terminator::Switch(_, cases, _) => {
                let values = cases.iter().map(|&case| operands[0].ty().constant(case));
                let cases: Vec<(Value, Block)> = values.zip(targets.iter().copied()).collect();
                builder.switch(operands[0], &cases, targets[cases.len()]);
            }
            Terminator::Return(_) if operands.len() < 2 => builder.ret(operands.first().copied()),
            Terminator::Return(_) => {
                let empty = self.new.return_type().poison();
                let fields = operands.into_iter().zip(0..);
                let all =
                    fields.fold(empty, |all, (it, index)| builder.insert_field(all, it, index));
                builder.ret(Some(all));
            }
            Terminator::Unreachable => builder.unreachable(),
            Terminator::Opaque(..) => panic!("generated code contains an opaque jump"),
        }
    }

    /// Passes each edge's arguments, and returns where it must jump.
    fn targets(&mut self, from: Block, edges: &[Edge]) -> Vec<Block> {
        let mut seen = HashSet::new();
        let mut target = |edge: &Edge| {
            let to = self.block(edge.to);
            // A phi cannot tell two edges from one block apart.
            let detour = (!seen.insert(to)).then(|| self.new.append_block(""));
            if let Some(detour) = detour {
                Builder::at_end(detour).jump(to);
            }
            for (phi, &arg) in to.phis().zip(&edge.args) {
                phi.add_incoming(self.lowering.value(arg), detour.unwrap_or(from));
            }
            detour.unwrap_or(to)
        };
        edges.iter().map(&mut target).collect()
    }
}
