//! The types that each operation takes and gives.

use super::{Check, require, require_types};
use crate::ir::{CastOp, Op, Scalar, Type, UnaryOp};

/// Checks `op` on operands of the types `args`.
pub(super) fn check(op: &Op, args: &[Type], result: Option<Type>) -> Check {
    let Some(arity) = op.arity() else { return Ok(()) };
    if args.len() != arity {
        return Err(format!("it takes {arity} operands, not {}", args.len()));
    }
    require(
        op.mem().is_none_or(|mem| mem.align.is_power_of_two()),
        "the alignment is no power of 2",
    )?;
    match (op.has_result(), result) {
        (Some(true), None) => Err("it must have a result".to_owned()),
        (Some(false), Some(_)) => Err("it cannot have a result".to_owned()),
        (_, result) => check_types(op, args, result.unwrap_or(Type::OPAQUE)),
    }
}

/// `args` has the right length. `result` means nothing if `op` has none.
fn check_types(op: &Op, args: &[Type], result: Type) -> Check {
    let takes = |expected: &[Type]| require_types("the operands", args, expected);
    let gives = |expected: Type| require_types("the result", &[result], &[expected]);
    let mask = |ty: Type| Type::I1.with_lanes(ty.lanes);
    let uniform = |float: bool| {
        numeric(args[0], float)?;
        takes(&vec![args[0]; args.len()])
    };
    match op {
        Op::Unary(UnaryOp::Freeze) => gives(args[0]),
        Op::Unary(UnaryOp::BSwap) => {
            uniform(false)?;
            require(args[0].bits() >= 16, "it needs at least two bytes")?;
            gives(args[0])
        }
        Op::Unary(op) => uniform(op.is_float()).and(gives(args[0])),
        Op::Binary(op) => uniform(op.is_float()).and(gives(args[0])),
        Op::Ternary(op) => uniform(op.is_float()).and(gives(args[0])),
        Op::Cast(op) => require(converts(*op, args[0], result), "it cannot convert these types"),
        Op::ICmp(_) if args[0].scalar == Scalar::Ptr => {
            takes(&[args[0]; 2]).and(gives(mask(args[0])))
        }
        Op::ICmp(_) | Op::Overflows(_) => uniform(false).and(gives(mask(args[0]))),
        Op::FCmp(_) => uniform(true).and(gives(mask(args[0]))),
        Op::Select => {
            let condition = if args[0].is_vector() { mask(result) } else { Type::I1 };
            takes(&[condition, result, result])
        }
        Op::PtrAdd => takes(&[Type::PTR, Type::I64]).and(gives(Type::PTR)),
        Op::Load(_) | Op::Prefetch => takes(&[Type::PTR]),
        Op::Store(_) => takes(&[Type::PTR, args[1]]),
        Op::MaskedLoad(_) => takes(&[Type::PTR, mask(result)]),
        Op::MaskedStore(_) => takes(&[Type::PTR, args[1], mask(args[1])]),
        Op::MemSet => takes(&[Type::PTR, Type::I8, Type::I64]),
        Op::MemMove => takes(&[Type::PTR, Type::PTR, Type::I64]),
        Op::Splat => takes(&[result.lane()]),
        Op::LaneIndex => require(result.is_int(), "the result must be of an integer type"),
        Op::Extract(lane) => has_lane(args[0].lanes.into(), *lane).and(gives(args[0].lane())),
        Op::Insert(lane) => {
            has_lane(result.lanes.into(), *lane).and(takes(&[result, result.lane()]))
        }
        Op::Shuffle(lanes) => {
            takes(&[args[0]; 2])?;
            lanes.iter().try_for_each(|&lane| has_lane(2 * u32::from(args[0].lanes), lane))?;
            let fits = result.scalar == args[0].scalar && usize::from(result.lanes) == lanes.len();
            require(fits, "the result must consist of the listed lanes")
        }
        Op::AnyLane => takes(&[mask(args[0])]).and(gives(Type::I1)),
        Op::StackSlot(_) | Op::FuncAddr(_) => gives(Type::PTR),
        Op::Call(_) | Op::Opaque { .. } => Ok(()),
    }
}

fn numeric(ty: Type, float: bool) -> Check {
    match float {
        true if !ty.is_float() => Err(format!("it takes floating-point numbers, not {ty}")),
        false if !ty.is_int() => Err(format!("it takes integers, not {ty}")),
        _ => Ok(()),
    }
}

fn has_lane(lanes: u32, lane: u16) -> Check {
    if u32::from(lane) < lanes { Ok(()) } else { Err(format!("there is no lane {lane}")) }
}

fn converts(op: CastOp, from: Type, to: Type) -> bool {
    let ints = from.is_int() && to.is_int();
    let floats = from.is_float() && to.is_float();
    let is_ptr = |ty: Type| ty.scalar == Scalar::Ptr;
    from.lanes == to.lanes
        && match op {
            CastOp::Trunc => ints && from.bits() > to.bits(),
            CastOp::ZExt | CastOp::SExt => ints && from.bits() < to.bits(),
            CastOp::FpTrunc => floats && from.bits() > to.bits(),
            CastOp::FpExt => floats && from.bits() < to.bits(),
            CastOp::FpToSi | CastOp::FpToUi => from.is_float() && to.is_int(),
            CastOp::SiToFp | CastOp::UiToFp => from.is_int() && to.is_float(),
            CastOp::PtrToInt => is_ptr(from) && to.is_int(),
            CastOp::IntToPtr => from.is_int() && is_ptr(to),
            CastOp::Bitcast => from.bits() == to.bits() && is_ptr(from) == is_ptr(to),
        }
}
