//! What the printer and the parser must agree on: spellings, and which types go without saying.

use std::borrow::Cow;
use std::ops::Range;

use super::{Op, Scalar, Type};

/// Each scalar type with its name.
pub(super) const SCALARS: [(Scalar, &str); 9] = [
    (Scalar::I1, "i1"),
    (Scalar::I8, "i8"),
    (Scalar::I16, "i16"),
    (Scalar::I32, "i32"),
    (Scalar::I64, "i64"),
    (Scalar::F32, "f32"),
    (Scalar::F64, "f64"),
    (Scalar::Ptr, "ptr"),
    (Scalar::Opaque, "opaque"),
];

impl Op {
    /// One word for it, as if it were a function.
    pub(crate) fn name(&self) -> &str {
        match self {
            Op::FCmp(cmp) => cmp.name(),
            Op::Call(callee) => &callee.name,
            other => mnemonic(other),
        }
    }
}

/// The word that starts an instruction.
pub(super) fn mnemonic(op: &Op) -> &'static str {
    match op {
        Op::Unary(op) => op.name(),
        Op::Binary(op) => op.name(),
        Op::Ternary(op) => op.name(),
        Op::Cast(op) => op.name(),
        Op::ICmp(cmp) => cmp.name(),
        Op::FCmp(_) => "fcmp",
        Op::Overflows(_) => "overflows",
        Op::Select => "select",
        Op::PtrAdd => "ptradd",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::MaskedLoad(_) => "masked_load",
        Op::MaskedStore(_) => "masked_store",
        Op::Prefetch => "prefetch",
        Op::MemSet => "memset",
        Op::MemMove => "memmove",
        Op::Splat => "splat",
        Op::LaneIndex => "lane_index",
        Op::Extract(_) => "extract",
        Op::Insert(_) => "insert",
        Op::Shuffle(_) => "shuffle",
        Op::AnyLane => "any_lane",
        Op::StackSlot(_) => "stack_slot",
        Op::FuncAddr(_) => "func_addr",
        Op::Call(_) => "call",
        Op::Opaque { .. } => "opaque",
    }
}

/// Converts between the order of `args` in the IR and in the text, where a store's value is first.
pub(super) fn swap_store_operands<T>(op: &Op, args: &mut [T]) {
    if matches!(op, Op::Store(_) | Op::MaskedStore(_)) && args.len() >= 2 {
        args.swap(0, 1);
    }
}

/// Whether `c` may be part of a name that has no quotes.
pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// `name`, in quotes unless it reads as one word.
pub(super) fn quote_if_needed(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name_char);
    if plain { name.into() } else { format!("{name:?}").into() }
}

/// Whether `name` is a number, as the printer gives to values without a name.
pub(super) fn is_numbered(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The *leading* operands of `op`: they share a type, from which the other types follow.
pub(super) fn leads(op: &Op) -> Range<usize> {
    match op {
        Op::Unary(_) | Op::Cast(_) | Op::Extract(_) | Op::Insert(_) | Op::AnyLane => 0..1,
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Overflows(_) | Op::Shuffle(_) => 0..2,
        Op::Ternary(_) => 0..3,
        Op::Select => 1..3,
        Op::Store(_) | Op::MaskedStore(_) => 1..2,
        _ => 0..0,
    }
}

/// Whether the result of `op` has the type of its leading operands.
pub(super) fn keeps_type(op: &Op) -> bool {
    matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Select | Op::Insert(_))
}

/// The type of the result of `op`, if it follows from that of the leading operands.
pub(super) fn implied_result(op: &Op, lead: Option<Type>) -> Option<Type> {
    match op {
        _ if keeps_type(op) => lead,
        Op::ICmp(_) | Op::FCmp(_) | Op::Overflows(_) => Some(Type::I1.with_lanes(lead?.lanes)),
        Op::Extract(_) => Some(lead?.lane()),
        Op::Shuffle(lanes) => Some(lead?.with_lanes(lanes.len().try_into().ok()?)),
        Op::AnyLane => Some(Type::I1),
        Op::PtrAdd | Op::StackSlot(_) | Op::FuncAddr(_) => Some(Type::PTR),
        _ => None,
    }
}

/// The type of the operand of `op` at `index`, if it follows from the other types.
pub(super) fn implied_operand(
    op: &Op,
    index: usize,
    lead: Option<Type>,
    result: Option<Type>,
) -> Option<Type> {
    match (op, index) {
        _ if leads(op).contains(&index) => lead,
        (Op::Select, 0) => Some(Type::I1),
        (Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_), 0)
        | (Op::PtrAdd | Op::Prefetch | Op::MemSet, 0)
        | (Op::MemMove, 0 | 1) => Some(Type::PTR),
        (Op::PtrAdd, 1) | (Op::MemSet | Op::MemMove, 2) => Some(Type::I64),
        (Op::MemSet, 1) => Some(Type::I8),
        (Op::MaskedLoad(_), 1) => Some(Type::I1.with_lanes(result?.lanes)),
        (Op::MaskedStore(_), 2) => Some(Type::I1.with_lanes(lead?.lanes)),
        (Op::Splat, 0) => Some(result?.lane()),
        (Op::Insert(_), 1) => Some(lead?.lane()),
        _ => None,
    }
}

/// The alignment of a load or store of `ty` that states none.
pub(super) fn natural_alignment(ty: Type) -> u32 {
    ty.lane_bytes().max(1)
}

/// The bits that `nan` stands for in the floating-point type `ty`.
pub(super) fn quiet_nan(ty: Type) -> u64 {
    if ty.scalar == Scalar::F32 { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 }
}
