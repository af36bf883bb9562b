//! What each operation does to one lane. A lane is held zero-extended in a `u64`.

use std::cmp::Ordering;

use crate::ir::{BinaryOp, CastOp, FloatCmp, IntCmp, OverflowOp, Scalar, TernaryOp, Type, UnaryOp};

/// A Rust number that one lane can hold. Addresses are `u64`.
pub trait Lane: Copy {
    /// Its bits, zero-extended.
    fn to_lane(self) -> u64;
    /// The number with the low bits of `bits`.
    fn from_lane(bits: u64) -> Self;
}

macro_rules! impl_lane {
    ($($number:ty as $unsigned:ty),*) => {$(
        impl Lane for $number {
            #[inline]
            fn to_lane(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()).into()
            }

            #[inline]
            fn from_lane(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }
        }
    )*};
}

impl_lane!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, f32 as u32, f64 as u64);
impl_lane!(u8 as u8, u16 as u16, u32 as u32, u64 as u64);

/// Evaluates `$body` with the lanes `$x...` as numbers of the floating-point type `$ty`.
macro_rules! float {
    ($ty:expr, |$($x:ident),*| $body:expr) => {
        if matches!($ty.scalar, Scalar::F32) {
            $(let $x = f32::from_lane($x);)*
            $body.to_lane()
        } else {
            $(let $x = f64::from_lane($x);)*
            $body.to_lane()
        }
    };
}

/// The value of a floating-point lane, which a double holds exactly.
#[inline]
pub(super) fn widen(ty: Type, x: u64) -> f64 {
    if matches!(ty.scalar, Scalar::F32) { f32::from_lane(x).into() } else { f64::from_lane(x) }
}

#[inline]
pub(super) fn unary(op: UnaryOp, ty: Type, x: u64) -> u64 {
    let unused = 64 - ty.bits();
    match op {
        UnaryOp::FNeg => float!(ty, |x| -x),
        UnaryOp::FAbs => float!(ty, |x| x.abs()),
        UnaryOp::Sqrt => float!(ty, |x| x.sqrt()),
        UnaryOp::Floor => float!(ty, |x| x.floor()),
        UnaryOp::Ceil => float!(ty, |x| x.ceil()),
        UnaryOp::FTrunc => float!(ty, |x| x.trunc()),
        UnaryOp::Round => float!(ty, |x| x.round()),
        UnaryOp::RoundEven => float!(ty, |x| x.round_ties_even()),
        UnaryOp::Abs => ty.signed(x).unsigned_abs(),
        UnaryOp::CtPop => x.count_ones().into(),
        UnaryOp::Ctlz => (x.leading_zeros() - unused).into(),
        UnaryOp::Cttz => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::BSwap => x.swap_bytes() >> unused,
        UnaryOp::Freeze => x,
    }
}

/// `None` if a division traps.
#[inline]
pub(super) fn binary(op: BinaryOp, ty: Type, x: u64, y: u64) -> Option<u64> {
    use BinaryOp::*;
    let (sx, sy) = (|| ty.signed(x), || ty.signed(y));
    let greatest = || (ty.truncate(u64::MAX) >> 1) as i64;
    let saturate = |number: i64| number.clamp(!greatest(), greatest()) as u64;
    let bits = match op {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        SDiv | SRem if sx() == !greatest() && sy() == -1 => return None,
        SDiv => sx().checked_div(sy())? as u64,
        SRem => sx().checked_rem(sy())? as u64,
        UDiv => x.checked_div(y)?,
        URem => x.checked_rem(y)?,
        Shl => x.wrapping_shl(y as u32),
        LShr => x.wrapping_shr(y as u32),
        AShr => sx().wrapping_shr(y as u32) as u64,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        SMin => sx().min(sy()) as u64,
        SMax => sx().max(sy()) as u64,
        UMin => x.min(y),
        UMax => x.max(y),
        SAddSat => saturate(sx().saturating_add(sy())),
        SSubSat => saturate(sx().saturating_sub(sy())),
        UAddSat => x.saturating_add(y).min(ty.truncate(u64::MAX)),
        USubSat => x.saturating_sub(y),
        FAdd => float!(ty, |x, y| x + y),
        FSub => float!(ty, |x, y| x - y),
        FMul => float!(ty, |x, y| x * y),
        FDiv => float!(ty, |x, y| x / y),
        CopySign => float!(ty, |x, y| x.copysign(y)),
        MinNum => extreme(ty, x, y, Ordering::Less, false),
        MaxNum => extreme(ty, x, y, Ordering::Greater, false),
        Minimum => extreme(ty, x, y, Ordering::Less, true),
        Maximum => extreme(ty, x, y, Ordering::Greater, true),
    };
    Some(ty.truncate(bits))
}

/// The one of `x` and `y` that lies to the `side` of the other, with -0 below +0.
fn extreme(ty: Type, x: u64, y: u64, side: Ordering, nan_wins: bool) -> u64 {
    let (a, b) = (widen(ty, x), widen(ty, y));
    let first = match (a.is_nan(), b.is_nan()) {
        (true, _) => nan_wins,
        (_, true) => !nan_wins,
        _ => a.total_cmp(&b) == side,
    };
    if first { x } else { y }
}

#[inline]
pub(super) fn ternary(op: TernaryOp, ty: Type, [x, y, z]: [u64; 3], fma: bool) -> u64 {
    let joined = || u128::from(x) << ty.bits() | u128::from(y);
    let shift = || z % u64::from(ty.bits());
    match op {
        TernaryOp::MulAdd if !fma => float!(ty, |x, y, z| x * y + z),
        TernaryOp::MulAdd | TernaryOp::Fma => float!(ty, |x, y, z| x.mul_add(y, z)),
        TernaryOp::FShl => ty.truncate((joined() << shift() >> ty.bits()) as u64),
        TernaryOp::FShr => ty.truncate((joined() >> shift()) as u64),
    }
}

#[inline]
pub(super) fn cast(op: CastOp, from: Type, to: Type, x: u64) -> u64 {
    use CastOp::*;
    // An integer goes straight to `f32`: by way of `f64` it would be rounded twice.
    let single = matches!(to.scalar, Scalar::F32);
    to.truncate(match op {
        Trunc | ZExt | PtrToInt | IntToPtr | Bitcast => x,
        SExt => from.signed(x) as u64,
        FpTrunc => (widen(from, x) as f32).to_lane(),
        FpExt => widen(from, x).to_lane(),
        FpToSi => widen(from, x) as i64 as u64,
        FpToUi => widen(from, x) as u64,
        SiToFp if single => (from.signed(x) as f32).to_lane(),
        SiToFp => (from.signed(x) as f64).to_lane(),
        UiToFp if single => (x as f32).to_lane(),
        UiToFp => (x as f64).to_lane(),
    })
}

#[inline]
pub(super) fn icmp(cmp: IntCmp, ty: Type, x: u64, y: u64) -> bool {
    match cmp {
        IntCmp::Eq => x == y,
        IntCmp::Ne => x != y,
        IntCmp::Slt => ty.signed(x) < ty.signed(y),
        IntCmp::Sle => ty.signed(x) <= ty.signed(y),
        IntCmp::Sgt => ty.signed(x) > ty.signed(y),
        IntCmp::Sge => ty.signed(x) >= ty.signed(y),
        IntCmp::Ult => x < y,
        IntCmp::Ule => x <= y,
        IntCmp::Ugt => x > y,
        IntCmp::Uge => x >= y,
    }
}

#[inline]
pub(super) fn fcmp(cmp: FloatCmp, ty: Type, x: u64, y: u64) -> bool {
    use FloatCmp::*;
    match widen(ty, x).partial_cmp(&widen(ty, y)) {
        Some(Ordering::Less) => matches!(cmp, One | Olt | Ole | Ord | Une | Ult | Ule),
        Some(Ordering::Equal) => matches!(cmp, Oeq | Ole | Oge | Ord | Ueq | Ule | Uge),
        Some(Ordering::Greater) => matches!(cmp, One | Ogt | Oge | Ord | Une | Ugt | Uge),
        None => matches!(cmp, Ueq | Une | Ult | Ule | Ugt | Uge | Uno),
    }
}

pub(super) fn overflows(op: OverflowOp, ty: Type, x: u64, y: u64) -> bool {
    let (x, y) = (i128::from(ty.signed(x)), i128::from(ty.signed(y)));
    let exact = match op {
        OverflowOp::Add => x + y,
        OverflowOp::Sub => x - y,
        OverflowOp::Mul => x * y,
    };
    exact != ty.signed(exact as u64).into()
}
