//! Turns a region into a function that does the same.

use std::collections::HashMap;

use polyloom::ir::{
    BinaryOp, Block, CastOp, Cfg, Edge, Function, IntCmp, Mem, Module, Op, Terminator, Type, Value,
    ValueDef,
};
use polyloom::{Region, RegionCode};

/// When the copy runs, by the first integer input. Both paths get taken in most programs.
#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    None,
    Odd,
    /// As `Odd`, but it is `run` that declines.
    OddInRun,
    Large,
}

pub fn code(function: &Function, region: &Region, gate: Gate) -> RegionCode {
    let types: Vec<Type> = region.inputs.iter().map(|&it| function.ty(it)).collect();
    let module = Module { functions: vec![run(function, region, &types, gate)] };
    let gate = matches!(gate, Gate::Odd | Gate::Large).then(|| {
        let mut function = Function::new("gate", &types, &[Type::I1]);
        let (entry, passed) = (function.entry(), test(&mut function, gate));
        function.blocks[entry].terminator = Terminator::Return(vec![passed]);
        function
    });
    RegionCode { gate, module }
}

fn compute(function: &mut Function, block: Block, op: Op, args: &[Value], ty: Type) -> Value {
    let inst = function.append(block, op, args, Some(ty));
    function.insts[inst].result.unwrap()
}

fn test(function: &mut Function, gate: Gate) -> Value {
    let is_size = |it: &Value| [Type::I32, Type::I64].contains(&function.ty(*it));
    let Some(size) = function.params().iter().copied().find(is_size).filter(|_| gate != Gate::None)
    else {
        return function.constant(Type::I1, (gate != Gate::Large).into());
    };
    let (entry, ty) = (function.entry(), function.ty(size));
    if gate != Gate::Large {
        return compute(function, entry, Op::Cast(CastOp::Trunc), &[size], Type::I1);
    }
    let (square, limit) = (Op::Binary(BinaryOp::Mul), function.constant(ty, 1_000_000));
    let square = compute(function, entry, square, &[size, size], ty);
    compute(function, entry, Op::ICmp(IntCmp::Sge), &[square, limit], Type::I1)
}

fn run(old: &Function, region: &Region, types: &[Type], gate: Gate) -> Function {
    let mut new = Function::new("run", &[types, &[Type::PTR]].concat(), &[Type::I1]);
    let (entry, out) = (new.entry(), new.params()[types.len()]);
    let entering: HashMap<Value, Value> =
        region.inputs.iter().copied().zip(new.params().to_vec()).collect();
    let (mut values, mut leaving, mut blocks) = (entering.clone(), HashMap::new(), HashMap::new());
    for &block in region.blocks.iter().chain([&region.exit]) {
        let copy = *blocks.entry(block).or_insert(new.add_block());
        // A parameter of the exit can also be an input, with its value from the last iteration.
        let map = if block == region.exit { &mut leaving } else { &mut values };
        for &param in &old.blocks[block].params {
            map.insert(param, new.add_param(copy, old.ty(param)));
        }
    }
    let map = |new: &mut Function, values: &HashMap<Value, Value>, value: Value| match old.values
        [value]
        .def
    {
        ValueDef::Const(bits) => new.constant(old.ty(value), bits),
        _ => values[&value],
    };
    for &block in Cfg::new(old).rpo().iter().filter(|it| region.blocks.contains(it)) {
        for inst in old.blocks[block].insts.iter().map(|&it| &old.insts[it]) {
            let args: Vec<Value> = inst.args.iter().map(|&it| map(&mut new, &values, it)).collect();
            let copy = new.append(
                blocks[&block],
                inst.op.clone(),
                &args,
                inst.result.map(|it| old.ty(it)),
            );
            new.insts[copy].flags = inst.flags;
            values.extend(inst.result.zip(new.insts[copy].result));
        }
        let mut terminator = old.blocks[block].terminator.clone();
        let (operands, edges) = terminator.parts_mut();
        edges.iter_mut().for_each(|edge| edge.to = blocks[&edge.to]);
        for value in operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args)) {
            *value = map(&mut new, &values, *value);
        }
        new.blocks[blocks[&block]].terminator = terminator;
    }

    let (done, declined) = (blocks[&region.exit], new.add_block());
    for (index, output) in region.outputs.iter().enumerate() {
        let offset = new.constant(Type::I64, 8 * index as u64);
        let address = compute(&mut new, done, Op::PtrAdd, &[out, offset], Type::PTR);
        let value = leaving.get(output).unwrap_or_else(|| &values[output]);
        new.append(done, Op::Store(Mem::aligned(8)), &[address, *value], None);
    }
    for (block, result) in [(done, 1), (declined, 0)] {
        new.blocks[block].terminator = Terminator::Return(vec![new.constant(Type::I1, result)]);
    }
    let args = old.blocks[region.entry].params.iter().map(|it| entering[it]).collect();
    let edges = [Edge { to: blocks[&region.entry], args }, Edge { to: declined, args: Vec::new() }];
    let accepted = test(&mut new, if gate == Gate::OddInRun { gate } else { Gate::None });
    new.blocks[entry].terminator = Terminator::Branch(accepted, edges);
    new
}
