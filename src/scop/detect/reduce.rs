//! Makes a region's cycles reducible by cloning: a side entry gets its own copy of the blocks from
//! there to the cycle's header. That is exponential at worst, so the copies are bounded.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::{Detector, MAX_BLOCKS, extract};
use crate::Region;
use crate::analysis::Structure;
use crate::ir::{Block, Builder, Cfg, Edge, Function, Terminator, Value, ValueDef, Variable};
use crate::scop::Reason;

/// A block of the new function: which old one it copies, and where its edges go.
#[derive(Clone)]
struct Copy {
    of: Block,
    successors: Vec<usize>,
}

/// `function`, as extraction gives it, with only natural loops. Rearranges `inputs` to match.
pub(super) fn reduce(function: Function, inputs: &mut Vec<Value>) -> Result<Function, Reason> {
    if Structure::new(&function).is_ok() {
        return Ok(function);
    }
    let mut rebuilt = rebuild(&function, &unfold(&function)?);
    let exit = rebuilt.add_block();
    let outputs: Vec<Value> =
        function.results.iter().map(|&ty| rebuilt.add_param(exit, ty)).collect();
    for block in rebuilt.blocks.values_mut() {
        if let Terminator::Return(args) = block.terminator.clone() {
            block.terminator = Terminator::Jump(Edge { to: exit, args });
        }
    }
    rebuilt.blocks[exit].terminator = Terminator::Return(outputs.clone());
    let detector = Detector::new(&rebuilt);
    let is_inside = |&block: &Block| block != exit && !detector.dead_ends.contains(block);
    let blocks: Vec<Block> = detector.cfg.rpo()[1..].iter().copied().filter(is_inside).collect();
    let mut region = Region { entry: blocks[0], exit, blocks, inputs: Vec::new(), outputs };
    let reduced = extract::extract(&detector, &mut region);
    let position = |input| rebuilt.params().iter().position(|param| param == input);
    let outer = |input| inputs[position(input).expect("the entry block is empty")];
    *inputs = region.inputs.iter().map(outer).collect();
    Ok(reduced)
}

/// The copies; the first is the entry.
fn unfold(function: &Function) -> Result<Vec<Copy>, Reason> {
    let cfg = Cfg::new(function);
    let copy = |&of: &Block| {
        let successors =
            function.successors(of).map(|to| cfg.rpo_index(to) - cfg.rpo_index(function.entry()));
        Copy { of, successors: successors.collect() }
    };
    let mut copies: Vec<Copy> = cfg.rpo().iter().map(copy).collect();
    let mut pending: Vec<BTreeSet<usize>> = vec![(0..copies.len()).collect()];
    while let Some(nodes) = pending.pop() {
        let edges = nodes
            .iter()
            .flat_map(|&from| copies[from].successors.iter().map(move |&to| (from, to)));
        let graph =
            DiGraph::<(), (), usize>::from_edges(edges.filter(|(_, to)| nodes.contains(to)));
        for cycle in tarjan_scc(&graph).into_iter().filter(|cycle| cycle.len() > 1) {
            let mut rest: BTreeSet<usize> = cycle.iter().map(|node| node.index()).collect();
            let outside: Vec<usize> =
                (0..copies.len()).filter(|node| !rest.contains(node)).collect();
            let entries = outside.iter().flat_map(|&from| &copies[from].successors);
            let entries: BTreeSet<usize> =
                entries.copied().filter(|to| rest.contains(to)).collect();
            let Some(header) = entries.first() else { continue };
            rest.remove(header);
            if entries.len() > 1 {
                let (first, originals) = (copies.len(), Vec::from_iter(rest.iter().copied()));
                copies.extend(originals.iter().map(|&it| copies[it].clone()).collect::<Vec<_>>());
                let clones = first..copies.len();
                for from in outside.into_iter().chain(clones.clone()) {
                    for to in &mut copies[from].successors {
                        *to = originals.binary_search(to).map_or(*to, |at| first + at);
                    }
                }
                if copies.len() > 2 * MAX_BLOCKS {
                    return Err(Reason::Irreducible);
                }
                pending.push(clones.collect());
            }
            pending.push(rest);
        }
    }
    Ok(copies)
}

/// The function that `copies` describe, behind an empty entry block. Each old value becomes a
/// variable, so that the builder joins its several definitions.
fn rebuild(old: &Function, copies: &[Copy]) -> Function {
    let types: Vec<_> = old.params().iter().map(|&param| old.ty(param)).collect();
    let mut b = Builder::new(old.name.clone(), &types, &old.results);
    let mut variables = SecondaryMap::<Value, Option<Variable>>::new();
    old.values.iter().for_each(|(value, data)| variables[value] = Some(b.variable(data.ty)));
    let variable = |value: Value| variables[value].expect("each value has one");
    let get = |b: &mut Builder, value: Value| match old.values[value].def {
        ValueDef::Const(bits) => b.function_mut().constant(old.ty(value), bits),
        _ => b.get(variable(value)),
    };
    for (position, &param) in old.params().iter().enumerate() {
        let new = b.param(position);
        let def = b.function().values[new].def;
        b.function_mut().values[new] = crate::ir::ValueData { def, ..old.values[param].clone() };
        b.set(variable(param), new);
    }
    let blocks: Vec<Block> = copies.iter().map(|_| b.new_block()).collect();
    b.jump(blocks[0]);
    for (copy, &block) in copies.iter().zip(&blocks) {
        b.switch_to(block);
        for inst in old.insts_in(copy.of) {
            let args: Vec<Value> = inst.args.iter().map(|&arg| get(&mut b, arg)).collect();
            let function = b.function_mut();
            let new =
                function.append(block, inst.op.clone(), &args, inst.result.map(|it| old.ty(it)));
            (function.insts[new].flags, function.insts[new].loc) = (inst.flags, inst.loc.clone());
            if let Some((result, new)) = inst.result.zip(function.insts[new].result) {
                b.set(variable(result), new);
            }
        }
        let terminator = &old.blocks[copy.of].terminator;
        let uses: Vec<Value> = terminator.uses().map(|value| get(&mut b, value)).collect();
        let target = |position: usize| blocks[copy.successors[position]];
        match terminator {
            Terminator::Jump(edge) => {
                let params = old.blocks[edge.to].params.iter();
                params.zip(uses).for_each(|(&param, arg)| b.set(variable(param), arg));
                b.jump(target(0));
            }
            Terminator::Branch(..) => b.branch(uses[0], target(0), target(1)),
            Terminator::Return(_) => b.ret(&uses),
            _ => {}
        }
    }
    b.finish()
}
