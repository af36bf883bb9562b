//! Turns `memset`, `memcpy` and `memmove` into loops, over elements of the type that the rest of
//! the region uses on the same arrays.

use super::Built;
use super::rewrite::{Demand, Rewritten, locate, structure_of, survey};
use crate::analysis::Evolution;
use crate::expr::gcd;
use crate::ir::{BinaryOp, Block, Inst, IntCmp, Mem, Op, Terminator, Type, Value};

/// How to expand one instruction.
struct Plan {
    block: Block,
    inst: Inst,
    ty: Type,
    descending: bool,
}

pub(super) fn expand(rewritten: &mut Rewritten) -> Built<()> {
    // Later ones first, so that the earlier ones stay in their blocks.
    for plan in plans(rewritten)?.into_iter().rev() {
        add_loop(rewritten, &plan);
    }
    Ok(())
}

fn plans(rewritten: &Rewritten) -> Built<Vec<Plan>> {
    let function = &rewritten.function;
    let is_bulk = |op: &Op| matches!(op, Op::MemSet | Op::MemMove);
    if !function.insts.values().any(|inst| is_bulk(&inst.op)) {
        return Ok(Vec::new());
    }
    let structure = structure_of(function)?;
    let mut evolution = Evolution::new(function, &structure);
    let sightings = survey(function, &structure, &mut evolution);
    let mut plans = Vec::new();
    for &block in &structure.order {
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            if !is_bulk(&data.op) {
                continue;
            }
            let ends = &data.args[..if data.op == Op::MemSet { 1 } else { 2 }];
            let ends: Vec<_> =
                ends.iter().filter_map(|&end| locate(&mut evolution, end, block)).collect();
            let length = evolution.form(data.args[2], block).map(|form| form.expr).ok();
            // A length that is a parameter alone shows nothing; it is checked at run time.
            let length = length.filter(|length| length.as_atom().is_none());
            let evident = length.iter().chain(ends.iter().map(|(_, offset)| offset));
            let evident = evident.fold(8, |unit, expr| gcd(unit, expr.content()));
            let seen = ends.iter().filter_map(|(base, _)| sightings.get(base)).flatten();
            let seen = seen.map(|sighting| sighting.ty).filter(|&ty| ty != Type::I1);
            let fitting = seen
                .chain([Type::I64, Type::I32, Type::I16].into_iter().filter(|_| length.is_some()));
            let is_pattern = data.op == Op::MemMove || function.as_int(data.args[1]).is_some();
            let ty =
                fitting.filter(|_| is_pattern).find(|ty| evident % i64::from(ty.lane_bytes()) == 0);
            let descending = matches!(&ends[..], [(a, to), (b, from)]
                if a == b && (to - from).as_const().is_some_and(|gap| gap > 0));
            plans.push(Plan { block, inst, ty: ty.unwrap_or(Type::I8), descending });
        }
    }
    Ok(plans)
}

fn add_loop(rewritten: &mut Rewritten, &Plan { block, inst, ty, descending }: &Plan) {
    let function = &mut rewritten.function;
    let data = function.insts[inst].clone();
    let (size, length) = (i64::from(ty.lane_bytes()), data.args[2]);
    let [header, body, exit, after] = [(); 4].map(|()| function.add_block());
    let at = function.blocks[block].insts.iter().position(|&other| other == inst);
    let rest = function.blocks[block].insts.split_off(at.expect("it is still in its block"));
    function.blocks[after].insts = rest[1..].to_vec();
    function.blocks[after].terminator =
        std::mem::replace(&mut function.blocks[block].terminator, Terminator::Unreachable);
    let done = function.add_param(header, Type::I64);
    let name = if data.op == Op::MemSet { "memset" } else { "memcpy" };
    function.values[done].name = Some(name.into());

    let (zero, step) = (rewritten.int(0), rewritten.int(size));
    rewritten.jump(block, header, vec![zero]);
    let more = rewritten.emit(header, Op::ICmp(IntCmp::Slt), &[done, length], Type::I1);
    rewritten.branch(header, more, [body, exit]);
    rewritten.jump(exit, after, Vec::new());
    let next = rewritten.emit(body, Op::Binary(BinaryOp::Add), &[done, step], Type::I64);
    rewritten.jump(body, header, vec![next]);
    rewritten.demands.push(Demand::Count { block, value: length, least: 0, multiple: size });

    let offset = match descending {
        true => rewritten.emit(body, Op::Binary(BinaryOp::Sub), &[length, next], Type::I64),
        false => done,
    };
    let mut access = |op: Op, start: Value, stored: Option<Value>| {
        let address = rewritten.emit(body, Op::PtrAdd, &[start, offset], Type::PTR);
        let args: Vec<Value> = [address].into_iter().chain(stored).collect();
        let new = rewritten.function.append(body, op, &args, stored.is_none().then_some(ty));
        rewritten.function.insts[new].loc = data.loc.clone();
        (new, rewritten.function.insts[new].result)
    };
    let mem = Mem::aligned(1);
    if data.op == Op::MemMove {
        let (load, value) = access(Op::Load(mem), data.args[1], None);
        let (store, _) = access(Op::Store(mem), data.args[0], value);
        rewritten.demands.push(Demand::Copy { block: body, load, store, length, descending });
    } else {
        let (store, _) = access(Op::Store(mem), data.args[0], Some(data.args[1]));
        if let Some(byte) = rewritten.function.as_int(data.args[1]) {
            let pattern = rewritten.function.constant(ty, u64::from_ne_bytes([byte as u8; 8]));
            rewritten.function.insts[store].args[1] = pattern;
        }
    }
}
