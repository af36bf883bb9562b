//! Splits a loop that runs through whole arrays, `i < h * w`, into loops over rows and columns, if
//! the rest of the region addresses those arrays by rows and columns.
//!
//! Otherwise its subscript would run past the end of a row, and the run-time check would fail.

use super::Built;
use super::delinearize;
use super::rewrite::{Demand, Rewritten, structure_of, survey};
use crate::analysis::{Evolution, LoopId, Structure, Symbol};
use crate::expr::{Atom, Expr, Term, Var, gcd};
use crate::ir::{BinaryOp, Block, CastOp, Function, InstData, IntCmp, Op, Terminator, Type, Value};

const MAX_SPLITS: usize = 12;

/// A sum of products, each of a coefficient and of invariant values.
type Recipe = Vec<(i64, Vec<Value>)>;

/// A loop `for (counter = 0; counter < limit; counter += step)`, with its test in the header.
struct Flat {
    header: Block,
    preheader: Block,
    latch: Block,
    position: usize,
    step: i64,
    limit: Value,
}

pub(super) fn split_flat_loops(rewritten: &mut Rewritten) -> Built<()> {
    for _ in 0..MAX_SPLITS {
        let function = &rewritten.function;
        let structure = structure_of(function)?;
        let mut evolution = Evolution::new(function, &structure);
        let mut inner_loops = structure.loops.all.keys().skip(1);
        let Some((flat, sizes)) = inner_loops.find_map(|id| {
            let flat = recognize(function, &structure, &mut evolution, id)?;
            let sizes = factor(function, &structure, &mut evolution, id, &flat)?;
            Some((flat, sizes))
        }) else {
            break;
        };
        split(rewritten, &flat, &sizes);
    }
    Ok(())
}

fn recognize(
    function: &Function,
    structure: &Structure,
    evolution: &mut Evolution,
    id: LoopId,
) -> Option<Flat> {
    let (the_loop, loops) = (&structure.loops.all[id], &structure.loops);
    let header = &function.blocks[the_loop.header];
    let Terminator::Branch(cond, [stay, leave]) = &header.terminator else { return None };
    let test = function.def_inst(*cond)?;
    let stays_inside = |&block: &Block| {
        function
            .successors(block)
            .all(|to| loops.contains(Some(id), to) || function.is_dead_end(to))
    };
    // The header will run once more for each row.
    let may_repeat = |inst: &InstData| {
        inst.op.is_speculatable()
            || inst.result.is_some_and(|it| evolution.invariance.first(it).is_some())
    };
    if !matches!(test.op, Op::ICmp(IntCmp::Slt | IntCmp::Ult | IntCmp::Ne))
        || !loops.contains(Some(id), stay.to)
        || loops.contains(Some(id), leave.to)
        || !the_loop.children.is_empty()
        || !the_loop.blocks[1..].iter().all(stays_inside)
        || !function.insts_in(the_loop.header).all(may_repeat)
    {
        return None;
    }
    let position = header.params.iter().position(|&param| param == test.args[0])?;
    let [(preheader, _), (latch, _)] = structure.incoming(function, test.args[0])[..] else {
        return None;
    };
    let counter = evolution.form(test.args[0], the_loop.header).ok()?;
    let (step, rest) = counter.expr.linear_in(Var::Counter(the_loop.depth))?;
    let start = evolution.counter_start(id).expr;
    let step = step.as_const().filter(|&step| step > 0 && rest.is_zero() && start.is_zero())?;
    let is_alone = header
        .params
        .iter()
        .all(|&param| param == test.args[0] || evolution.form(param, the_loop.header).is_err());
    (is_alone && counter.needs.is_empty()).then_some(Flat {
        header: the_loop.header,
        preheader,
        latch,
        position,
        step,
        limit: test.args[1],
    })
}

/// The numbers of rows and of columns.
fn factor(
    function: &Function,
    structure: &Structure,
    evolution: &mut Evolution,
    id: LoopId,
    flat: &Flat,
) -> Option<[Recipe; 2]> {
    let limit = evolution.form(flat.limit, flat.header).ok()?.expr;
    let trips = delinearize::quotient(&limit, &flat.step.into())?;
    if trips.involves(Var::is_counter) {
        return None;
    }
    let counter = Atom::Var(Var::Counter(structure.loops.all[id].depth));
    let mut best: Option<[Expr; 2]> = None;
    for sightings in survey(function, structure, evolution).values() {
        let (inside, outside): (Vec<_>, Vec<_>) =
            sightings.iter().partition(|seen| structure.loops.contains(Some(id), seen.block));
        let Some(step) = inside.iter().find_map(|seen| seen.offset.coefficient(&counter)) else {
            continue;
        };
        let offsets: Vec<_> = outside.iter().map(|seen| &seen.offset).collect();
        // The loop's own step counts too, or a row of small elements would be cut into 8-byte words.
        let unit = offsets.iter().fold(gcd(8, step.content()), |unit, it| gcd(unit, it.content()));
        let strides = delinearize::strides(&offsets, unit, false);
        let found: Vec<_> = offsets.iter().map(|it| it.subscripts(&strides).subscripts).collect();
        // The outermost stride goes first; the columns can then be split again.
        best = best.or(strides.iter().enumerate().find_map(|(dim, stride)| {
            let factor = found.iter().fold(0, |factor, it| gcd(factor, it[dim].content()));
            let columns = delinearize::quotient(&(stride * factor.max(1)), step)?;
            let rows = delinearize::quotient(&trips, &columns)?;
            let is_many = |count: &Expr| {
                count
                    .as_const()
                    .map_or(count.terms().iter().any(|term| term.coefficient > 0), |count| {
                        count > 1
                    })
            };
            (is_many(&rows) && is_many(&columns)).then_some([rows, columns])
        }));
    }
    let [rows, columns] = best?;
    Some([recipe(evolution, &rows)?, recipe(evolution, &columns)?])
}

fn recipe(evolution: &Evolution, count: &Expr) -> Option<Recipe> {
    let value = |atom: &Atom| match atom {
        Atom::Var(var @ Var::Param(param)) if !evolution.is_pointer(*var) => {
            match evolution.symbols[*param] {
                Symbol::Value(value) => Some(value),
                _ => None,
            }
        }
        _ => None,
    };
    let product = |term: &Term| {
        Some((term.coefficient, term.factors.iter().map(value).collect::<Option<_>>()?))
    };
    count.terms().iter().map(product).collect()
}

/// The old loop becomes the inner one. The outer one has its test at the bottom, so that the header
/// still dominates the exit, and runs last with the values that it had.
fn split(rewritten: &mut Rewritten, flat: &Flat, sizes: &[Recipe; 2]) {
    let &Flat { header, preheader, latch, position, step, limit } = flat;
    let (add, mul, less) =
        (Op::Binary(BinaryOp::Add), Op::Binary(BinaryOp::Mul), Op::ICmp(IntCmp::Slt));
    let function = &mut rewritten.function;
    let [outer, bottom, again] = [(); 3].map(|()| function.add_block());
    let params = function.blocks[header].params.clone();
    let (old, ty) = (params[position], function.ty(params[position]));
    let mut carried: Vec<Value> =
        params.iter().map(|&param| function.add_param(outer, function.ty(param))).collect();
    let row = carried[position];
    function.values[row].name = function.values[old].name.clone();
    function.blocks[preheader].terminator.parts_mut().1[0].to = outer;
    carried[position] = function.constant(ty, 0);
    let Terminator::Branch(_, [stay, leave]) = function.blocks[header].terminator.clone() else {
        unreachable!("the header has the test")
    };
    rewritten.jump(outer, header, carried);

    // The values that the sizes are made of may be loaded in the header; those that depend on the
    // counter come after it has been put together again.
    let (mut varying, mut late) = (vec![old], Vec::new());
    for inst in std::mem::take(&mut rewritten.function.blocks[header].insts) {
        let data = &rewritten.function.insts[inst];
        if data.args.iter().any(|arg| varying.contains(arg)) {
            varying.extend(data.result);
            late.push(inst);
        } else {
            rewritten.function.blocks[header].insts.push(inst);
        }
    }
    let first_new = rewritten.function.blocks[header].insts.len();
    let [rows, columns] = sizes.each_ref().map(|recipe| cook(rewritten, header, recipe));
    let [wide_row, column] = [row, old].map(|value| widen(rewritten, header, value));
    let (scale, one) = (rewritten.int(step), rewritten.function.constant(ty, 1));
    let width = rewritten.emit(header, mul.clone(), &[columns, scale], Type::I64);
    let skipped = rewritten.emit(header, mul, &[wide_row, width], Type::I64);
    let counter = rewritten.emit(header, add.clone(), &[skipped, column], Type::I64);
    let [counter, width] = [counter, width].map(|value| match ty {
        Type::I64 => value,
        _ => rewritten.emit(header, Op::Cast(CastOp::Trunc), &[value], ty),
    });
    let more = rewritten.emit(header, less.clone(), &[old, width], Type::I1);
    let new = rewritten.function.blocks[header].insts.split_off(first_new);
    rewritten.function.blocks[header].insts.extend(&late);
    for block in rewritten.function.blocks.keys() {
        rewritten.function.map_uses(block, |value| if value == old { counter } else { value });
    }
    rewritten.function.blocks[header].insts.splice(first_new..first_new, new);
    rewritten.branch(header, more, [stay.to, bottom]);

    let step = rewritten.function.constant(ty, step as u64);
    let next = rewritten.emit(latch, add.clone(), &[old, step], ty);
    rewritten.function.blocks[latch].terminator.parts_mut().1[0].args[position] = next;
    let mut carried = params;
    carried[position] = rewritten.emit(bottom, add, &[row, one], ty);
    let next_row = widen(rewritten, bottom, carried[position]);
    let more_rows = rewritten.emit(bottom, less, &[next_row, rows], Type::I1);
    rewritten.branch(bottom, more_rows, [again, leave.to]);
    rewritten.jump(again, outer, carried);
    for value in [limit, rows, columns] {
        rewritten.demands.push(Demand::Count { block: header, value, least: 1, multiple: 1 });
    }
}

fn cook(rewritten: &mut Rewritten, block: Block, recipe: &Recipe) -> Value {
    let mut sum = rewritten.int(0);
    for (coefficient, factors) in recipe {
        let mut product = rewritten.int(*coefficient);
        for &factor in factors {
            let factor = widen(rewritten, block, factor);
            product =
                rewritten.emit(block, Op::Binary(BinaryOp::Mul), &[product, factor], Type::I64);
        }
        sum = rewritten.emit(block, Op::Binary(BinaryOp::Add), &[sum, product], Type::I64);
    }
    sum
}

fn widen(rewritten: &mut Rewritten, block: Block, value: Value) -> Value {
    match rewritten.function.ty(value) {
        Type::I64 => value,
        _ => rewritten.emit(block, Op::Cast(CastOp::SExt), &[value], Type::I64),
    }
}
