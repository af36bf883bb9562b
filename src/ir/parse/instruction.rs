//! The syntax of one instruction: `%result = operation flags type operands attributes`.

use super::cursor::Cursor;
use super::tree::{Inst, Marks, Step};
use super::{Result, error};
use crate::ir::syntax::{mnemonic, swap_store_operands};
use crate::ir::{
    BinaryOp, Callee, CastOp, Effects, Errno, Flags, FloatCmp, IntCmp, Mem, Op, OverflowOp,
    TernaryOp, UnaryOp,
};

/// Bounds the recursion on parentheses in a subscript.
const MAX_NESTING: usize = 32;

pub(super) fn instruction(cursor: &mut Cursor) -> Result<Inst> {
    let line = cursor.line();
    let result = cursor.try_local();
    if result.is_some() {
        cursor.expect("=")?;
    }
    let mut inst = Inst {
        line,
        result,
        op: operation(cursor)?,
        align: None,
        flags: flags(cursor),
        ty: cursor.try_type(),
        args: Vec::new(),
        subscript: Vec::new(),
        marks: Marks::default(),
        loc: None,
    };
    operands(cursor, &mut inst)?;
    while attribute(cursor, &mut inst)? {}
    if inst.op.has_result() == Some(false) && (inst.result.is_some() || inst.ty.is_some()) {
        let cause = "has no result to name or to give a type; a constant is typed as in `0:i32`";
        return error(line, format!("`{}` {cause}", mnemonic(&inst.op)));
    }
    Ok(inst)
}

/// The operation, with blanks for what comes later in the line.
fn operation(cursor: &mut Cursor) -> Result<Op> {
    let mem = Mem::aligned(1);
    let others = [
        Op::FCmp(FloatCmp::Oeq),
        Op::Overflows(OverflowOp::Add),
        Op::Select,
        Op::PtrAdd,
        Op::Load(mem),
        Op::Store(mem),
        Op::MaskedLoad(mem),
        Op::MaskedStore(mem),
        Op::Prefetch,
        Op::MemSet,
        Op::MemMove,
        Op::Splat,
        Op::LaneIndex,
        Op::Extract(0),
        Op::Insert(0),
        Op::Shuffle(Box::default()),
        Op::AnyLane,
        Op::StackSlot(0),
        Op::FuncAddr(String::new()),
        Op::Call(Callee { name: String::new(), effects: Effects::Any }),
        Op::Opaque { what: String::new(), effects: Effects::Any },
    ];
    let found = (cursor.choice(BinaryOp::ALL, BinaryOp::name).map(Op::Binary))
        .or_else(|| cursor.choice(UnaryOp::ALL, UnaryOp::name).map(Op::Unary))
        .or_else(|| cursor.choice(TernaryOp::ALL, TernaryOp::name).map(Op::Ternary))
        .or_else(|| cursor.choice(CastOp::ALL, CastOp::name).map(Op::Cast))
        .or_else(|| cursor.choice(IntCmp::ALL, IntCmp::name).map(Op::ICmp))
        .or_else(|| others.into_iter().find(|op| cursor.eat(mnemonic(op))));
    let Some(mut op) = found else { return cursor.expected("an instruction") };
    match &mut op {
        Op::FCmp(cmp) => match cursor.choice(FloatCmp::ALL, FloatCmp::name) {
            Some(found) => *cmp = found,
            None => return cursor.expected("a comparison such as `olt`"),
        },
        Op::Overflows(op) => match cursor.choice(OverflowOp::ALL, OverflowOp::name) {
            Some(found) => *op = found,
            None => return cursor.expected("`add`, `sub` or `mul`"),
        },
        Op::Extract(lane) | Op::Insert(lane) => {
            cursor.expect("[")?;
            *lane = cursor.number("a lane")?;
            cursor.expect("]")?;
        }
        Op::Shuffle(lanes) => {
            *lanes = cursor.enclosed(["[", "]"], |cursor| cursor.number("a lane"))?.into();
            if lanes.is_empty() {
                return error(cursor.line(), "`shuffle` needs at least one lane");
            }
        }
        _ => {}
    }
    Ok(op)
}

fn flags(cursor: &mut Cursor) -> Flags {
    let known = || Flags::NAMED.iter().chain(&[(Flags::FAST, "fast")]);
    let mut flags = Flags::NONE;
    while let Some(&(flag, _)) = known().find(|(_, name)| cursor.eat(name)) {
        flags = flags | flag;
    }
    flags
}

fn operands(cursor: &mut Cursor, inst: &mut Inst) -> Result<()> {
    match &mut inst.op {
        Op::StackSlot(bytes) => *bytes = cursor.number("a size in bytes")?,
        Op::FuncAddr(name) => *name = cursor.global()?,
        Op::Call(callee) => callee.name = cursor.global()?,
        Op::Opaque { what, .. } => *what = cursor.text("a description in quotes")?,
        _ => {}
    }
    let Some(arity) = inst.op.arity() else {
        inst.args = cursor.arguments()?;
        return Ok(());
    };
    let mut order: Vec<usize> = (0..arity).collect();
    swap_store_operands(&inst.op, &mut order);
    for index in order {
        if !inst.args.is_empty() && !cursor.eat_comma() {
            return cursor.expected(&format!("{arity} operands for `{}`", mnemonic(&inst.op)));
        }
        inst.args.push(cursor.operand()?);
        if index == 0 && inst.op.mem().is_some() && cursor.eat("[") {
            sum(cursor, &mut inst.subscript, 0)?;
            cursor.expect("]")?;
        }
    }
    swap_store_operands(&inst.op, &mut inst.args);
    Ok(())
}

fn sum(cursor: &mut Cursor, steps: &mut Vec<Step>, nesting: usize) -> Result<()> {
    product(cursor, steps, nesting)?;
    let signs = [(BinaryOp::Add, "+"), (BinaryOp::Sub, "-")];
    while let Some((op, _)) = cursor.choice(&signs, |(_, sign)| sign) {
        product(cursor, steps, nesting)?;
        steps.push(Step::Apply(op));
    }
    Ok(())
}

fn product(cursor: &mut Cursor, steps: &mut Vec<Step>, nesting: usize) -> Result<()> {
    factor(cursor, steps, nesting)?;
    while cursor.eat("*") {
        factor(cursor, steps, nesting)?;
        steps.push(Step::Apply(BinaryOp::Mul));
    }
    Ok(())
}

fn factor(cursor: &mut Cursor, steps: &mut Vec<Step>, nesting: usize) -> Result<()> {
    if !cursor.eat("(") {
        steps.push(Step::Push(cursor.operand()?));
        return Ok(());
    }
    if nesting == MAX_NESTING {
        return error(cursor.line(), "the subscript is nested too deeply");
    }
    sum(cursor, steps, nesting + 1)?;
    cursor.expect(")")
}

/// Reads one attribute if one comes that suits the operation.
fn attribute(cursor: &mut Cursor, inst: &mut Inst) -> Result<bool> {
    if cursor.eat("at") {
        inst.loc = Some(cursor.location()?);
    } else if inst.op.mem().is_some() && cursor.eat("align") {
        inst.align = Some(cursor.number("an alignment")?);
    } else if let Some(mem) = inst.op.mem_mut()
        && cursor.eat("class")
    {
        mem.class = Some(cursor.number("a class")?);
    } else if let Op::Call(Callee { effects, .. }) | Op::Opaque { effects, .. } = &mut inst.op
        && let Some(stated) = stated_effects(cursor)?
    {
        *effects = stated;
    } else {
        return Ok(inst.result.is_some() && cursor.eat_mark(&mut inst.marks));
    }
    Ok(true)
}

fn stated_effects(cursor: &mut Cursor) -> Result<Option<Effects>> {
    if !cursor.eat("errno") {
        return Ok(cursor.eat("pure").then_some(Effects::None));
    }
    match cursor.choice(Errno::ALL, Errno::name) {
        Some(errno) => Ok(Some(Effects::Errno(errno))),
        None => cursor.expected("`edom`, `erange` or `either`"),
    }
}
