//! Operations on one lane, as C expressions. Operands are names or parenthesized, and may repeat.
//!
//! Integers are stored signed, and computed unsigned wherever C would not let them wrap.

use crate::ir::{BinaryOp, CastOp, FloatCmp, IntCmp, Op, Scalar, TernaryOp, Type, UnaryOp};

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty.scalar {
        Scalar::I1 => "uint8_t",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Ptr | Scalar::Opaque => "void *",
    }
}

pub(super) fn constant(ty: Type, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty.scalar {
        Scalar::F32 if single.is_finite() => format!("({single:?}f)"),
        Scalar::F64 if double.is_finite() => format!("({double:?})"),
        Scalar::F32 => format!("PL_BITS(float, uint32_t, {bits:#x}u)"),
        Scalar::F64 => format!("PL_BITS(double, uint64_t, {bits:#x}u)"),
        Scalar::Ptr => format!("((void *)(uintptr_t){bits}u)"),
        Scalar::I1 => bits.to_string(),
        _ if ty.signed(bits) == i64::MIN => "INT64_MIN".into(),
        _ if ty.signed(bits) < 0 => format!("({})", ty.signed(bits)),
        _ => bits.to_string(),
    }
}

/// The bits of `x`, in a type that arithmetic does not promote to `int`.
pub(super) fn unsigned(ty: Type, x: &str) -> String {
    match ty.bits() {
        _ if ty.scalar == Scalar::Ptr => format!("(uintptr_t){x}"),
        1 | 32 => format!("(uint32_t){x}"),
        64 => format!("(uint64_t){x}"),
        bits => format!("(uint32_t)(uint{bits}_t){x}"),
    }
}

fn signed(ty: Type, x: &str) -> String {
    match ty.scalar {
        Scalar::I1 => format!("(-(int){x})"),
        Scalar::Ptr => format!("(intptr_t){x}"),
        _ => format!("({}){x}", type_name(ty)),
    }
}

/// The low bits of `value`, as a `ty`.
fn wrap(ty: Type, value: &str) -> String {
    match ty.scalar {
        Scalar::I1 => format!("(uint8_t)(({value}) & 1)"),
        _ => format!("({})({value})", type_name(ty)),
    }
}

fn signed_max(ty: Type) -> i64 {
    i64::MAX >> (64 - ty.bits())
}

fn math(name: &str, ty: Type, args: &[String]) -> String {
    format!("{name}{}({})", if ty.scalar == Scalar::F32 { "f" } else { "" }, args.join(", "))
}

/// `op` on operands of type `from`, giving a `to`; `None` if it does not work lane by lane.
pub(super) fn apply(op: &Op, from: Type, to: Type, args: &[String]) -> Option<String> {
    Some(match (op, args) {
        (Op::Unary(op), [x]) => unary(*op, to, x),
        (Op::Binary(op), [x, y]) => binary(*op, to, x, y),
        (Op::Ternary(TernaryOp::Fma), _) => math("fma", to, args),
        (Op::Ternary(TernaryOp::MulAdd), [x, y, z]) => format!("{x} * {y} + {z}"),
        (Op::Ternary(op), [x, y, z]) => {
            let ([x, y, z], bits) = ([x, y, z].map(|it| unsigned(to, it)), to.bits());
            let by = format!("({z} % {bits})");
            let shifted = match op {
                TernaryOp::FShl => format!("{by} ? {x} << {by} | {y} >> ({bits} - {by}) : {x}"),
                _ => format!("{by} ? {x} << ({bits} - {by}) | {y} >> {by} : {y}"),
            };
            wrap(to, &shifted)
        }
        (Op::Cast(op), [x]) => cast(*op, from, to, x),
        (Op::ICmp(cmp), [x, y]) => {
            let (symbol, is_signed) = int_comparison(*cmp);
            let view = if is_signed { signed } else { unsigned };
            format!("{} {symbol} {}", view(from, x), view(from, y))
        }
        (Op::FCmp(cmp), [x, y]) => float_comparison(*cmp, x, y, "!"),
        (Op::Overflows(op), [x, y]) => {
            let (x, y, most) = (signed(from, x), signed(from, y), signed_max(from));
            format!("pl_overflows_{}({x}, {y}, {most})", op.name())
        }
        (Op::Select, [condition, x, y]) => format!("{condition} ? {x} : {y}"),
        _ => return None,
    })
}

fn unary(op: UnaryOp, ty: Type, x: &str) -> String {
    let (u, bits) = (unsigned(ty, x), ty.bits());
    let call = |name: &str| math(name, ty, &[x.into()]);
    match op {
        UnaryOp::FNeg => format!("-{x}"),
        UnaryOp::FAbs | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Round => call(op.name()),
        // The library's would set `errno`.
        UnaryOp::Sqrt => format!("{x} < 0 ? NAN : {}", call("sqrt")),
        UnaryOp::FTrunc => call("trunc"),
        UnaryOp::RoundEven => call("nearbyint"),
        UnaryOp::Abs => wrap(ty, &format!("{} < 0 ? 0 - {u} : {u}", signed(ty, x))),
        UnaryOp::CtPop => wrap(ty, &format!("pl_ctpop({u})")),
        UnaryOp::Ctlz => wrap(ty, &format!("{bits} - pl_length({u})")),
        UnaryOp::Cttz => wrap(ty, &format!("{u} ? pl_ctpop(~{u} & ({u} - 1)) : {bits}")),
        UnaryOp::BSwap => wrap(ty, &format!("pl_bswap({u}, {})", ty.lane_bytes())),
        UnaryOp::Freeze => x.into(),
    }
}

/// The operator that C, and GNU C on vectors, has for `op`.
pub(super) fn operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add | BinaryOp::FAdd => "+",
        BinaryOp::Sub | BinaryOp::FSub => "-",
        BinaryOp::Mul | BinaryOp::FMul => "*",
        BinaryOp::UDiv | BinaryOp::FDiv => "/",
        BinaryOp::URem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        _ => return None,
    })
}

fn binary(op: BinaryOp, ty: Type, x: &str, y: &str) -> String {
    use BinaryOp::*;
    let (ux, uy, sx, sy) = (unsigned(ty, x), unsigned(ty, y), signed(ty, x), signed(ty, y));
    let (by, most) = (format!("({uy} % {})", ty.bits()), signed_max(ty));
    let saturating = |name: &str, symbol: &str| {
        let end = format!("({sx} < 0 ? -{most} - 1 : {most})");
        let exact = wrap(ty, &format!("{ux} {symbol} {uy}"));
        format!("pl_overflows_{name}({sx}, {sy}, {most}) ? {end} : {exact}")
    };
    let extreme = |beats: &str, sign: &str| {
        let wins = format!("{x} {beats} {y} || ({x} == {y} && {sign}signbit({x}))");
        format!("{x} != {x} || {y} != {y} ? {x} + {y} : {wins} ? {x} : {y}")
    };
    let symbol = operator(op).unwrap_or_default();
    let value = match op {
        FAdd | FSub | FMul | FDiv => return format!("{x} {symbol} {y}"),
        MinNum => return math("fmin", ty, &[x.into(), y.into()]),
        MaxNum => return math("fmax", ty, &[x.into(), y.into()]),
        CopySign => return math("copysign", ty, &[x.into(), y.into()]),
        Minimum => return extreme("<", ""),
        Maximum => return extreme(">", "!"),
        Add | Sub | Mul | UDiv | URem | And | Or | Xor => format!("{ux} {symbol} {uy}"),
        SDiv => format!("{sx} / {sy}"),
        SRem => format!("{sx} % {sy}"),
        Shl => format!("{ux} << {by}"),
        LShr => format!("{ux} >> {by}"),
        AShr => format!("{sx} >> {by}"),
        SMin => format!("{sx} < {sy} ? {x} : {y}"),
        SMax => format!("{sx} > {sy} ? {x} : {y}"),
        UMin => format!("{ux} < {uy} ? {x} : {y}"),
        UMax => format!("{ux} > {uy} ? {x} : {y}"),
        SAddSat => saturating("add", "+"),
        SSubSat => saturating("sub", "-"),
        UAddSat => format!("{ux} > {}u - {uy} ? UINT64_MAX : {ux} + {uy}", ty.truncate(u64::MAX)),
        USubSat => format!("{ux} < {uy} ? 0 : {ux} - {uy}"),
    };
    wrap(ty, &value)
}

fn cast(op: CastOp, from: Type, to: Type, x: &str) -> String {
    match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::UiToFp | CastOp::PtrToInt => {
            wrap(to, &unsigned(from, x))
        }
        CastOp::SExt | CastOp::SiToFp => wrap(to, &signed(from, x)),
        CastOp::FpTrunc | CastOp::FpExt => wrap(to, x),
        CastOp::FpToSi => wrap(to, &format!("(int64_t){x}")),
        CastOp::FpToUi => wrap(to, &format!("(uint64_t){x}")),
        CastOp::IntToPtr => format!("(void *)(uintptr_t){}", unsigned(from, x)),
        CastOp::Bitcast => format!("PL_BITS({}, {}, {x})", type_name(to), type_name(from)),
    }
}

/// The operator, and whether it takes its operands as signed.
pub(super) fn int_comparison(cmp: IntCmp) -> (&'static str, bool) {
    let symbol = match cmp {
        IntCmp::Eq => "==",
        IntCmp::Ne => "!=",
        IntCmp::Slt | IntCmp::Ult => "<",
        IntCmp::Sle | IntCmp::Ule => "<=",
        IntCmp::Sgt | IntCmp::Ugt => ">",
        IntCmp::Sge | IntCmp::Uge => ">=",
    };
    (symbol, !cmp.name().starts_with('u'))
}

/// `not` is `!` for scalars, and `~` for GNU C's vectors.
pub(super) fn float_comparison(cmp: FloatCmp, x: &str, y: &str, not: &str) -> String {
    use FloatCmp::*;
    let ordered = match cmp {
        Oeq | Une => format!("{x} == {y}"),
        Olt | Uge => format!("{x} < {y}"),
        Ole | Ugt => format!("{x} <= {y}"),
        Ogt | Ule => format!("{x} > {y}"),
        Oge | Ult => format!("{x} >= {y}"),
        One | Ueq => format!("({x} < {y}) | ({x} > {y})"),
        Ord | Uno => format!("({x} == {x}) & ({y} == {y})"),
    };
    if cmp.name().starts_with('u') { format!("{not}({ordered})") } else { ordered }
}
