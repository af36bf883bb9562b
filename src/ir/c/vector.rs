//! Operations on vectors. Each is an inline function with a loop over the lanes, which any compiler
//! takes, and where there is one, a faster form for GNU C.

use std::collections::{BTreeMap, BTreeSet};

use super::scalar;
use crate::ir::{BinaryOp, CastOp, Op, Scalar, TernaryOp, Type, UnaryOp};

/// The types and functions that a translation unit needs.
#[derive(Default)]
pub(super) struct Vectors {
    types: BTreeSet<String>,
    helpers: BTreeMap<String, String>,
}

/// A preprocessor condition, and the statement to use under it.
type Shortcut = Option<(&'static str, String)>;

const GNU: &str = "PL_GNU";
const AVX512: &str = "PL_GNU && defined(__AVX512F__)";
const PARAMS: [&str; 4] = ["a", "b", "c", "d"];

fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.scalar == Scalar::I1
}

fn all_lanes(ty: Type) -> String {
    format!("{:#x}u", u64::MAX >> (64 - ty.lanes))
}

/// Lane `i` of `x`. A scalar stands for each of its lanes.
pub(super) fn lane(ty: Type, x: &str, i: &str) -> String {
    match ty {
        _ if is_mask(ty) => format!("(uint8_t)((uint64_t){x} >> {i} & 1)"),
        _ if ty.is_vector() => format!("PL_LANE({x}, {i})"),
        _ => x.into(),
    }
}

impl Vectors {
    pub fn definitions(&self) -> String {
        self.types.iter().chain(self.helpers.values()).cloned().collect()
    }

    pub fn type_name(&mut self, ty: Type) -> String {
        match ty {
            _ if is_mask(ty) => "uint64_t".into(),
            _ if ty.is_vector() => self.declare(format!("pl_{ty}"), scalar::type_name(ty), ty),
            _ => scalar::type_name(ty).into(),
        }
    }

    /// The vector of unsigned integers that has the shape of `ty`.
    fn bits_name(&mut self, ty: Type) -> String {
        let bits = ty.bits();
        self.declare(format!("pl_u{bits}x{}", ty.lanes), &format!("uint{bits}_t"), ty)
    }

    fn declare(&mut self, name: String, lane: &str, ty: Type) -> String {
        self.types.insert(format!("PL_VECTOR({name}, {lane}, {});\n", ty.lanes));
        name
    }

    /// The vector that has these lanes.
    pub fn make(&mut self, ty: Type, lanes: impl Fn(u16) -> String) -> String {
        if is_mask(ty) {
            let bits = (0..ty.lanes).map(|i| format!("(uint64_t)({}) << {i}", lanes(i)));
            return format!("({})", bits.collect::<Vec<_>>().join(" | "));
        }
        let lanes: Vec<String> = (0..ty.lanes).map(lanes).collect();
        format!("PL_MAKE({}, {})", self.type_name(ty), lanes.join(", "))
    }

    pub fn splat(&mut self, ty: Type, x: &str) -> String {
        if is_mask(ty) {
            return format!("({x} ? {} : 0u)", all_lanes(ty));
        }
        let body = format!("return {};", self.make(ty, |_| "a".into()));
        format!("{}({x})", self.helper("splat", &[ty.lane()], Some(ty), None, &body))
    }

    /// The function for `op`; `None` if it does not work lane by lane.
    pub fn lanewise(&mut self, op: &Op, args: &[Type], ty: Type) -> Option<String> {
        let name = match op {
            Op::Unary(op) => op.name().into(),
            Op::Binary(op) => op.name().into(),
            Op::Ternary(op) => op.name().into(),
            Op::Cast(op) => op.name().into(),
            Op::ICmp(op) => op.name().into(),
            Op::FCmp(op) => op.name().into(),
            Op::Overflows(op) => format!("overflows_{}", op.name()),
            _ => "select".to_owned(),
        };
        let value = scalar::apply(op, args.first()?.lane(), ty.lane(), &lanes_of(args))?;
        let (shortcut, body) = (self.shortcut(op, args, ty), self.each_lane(ty, &value));
        Some(self.helper(&name, args, Some(ty), shortcut, &body))
    }

    /// The function for `compare(a, b) ? c : d`, which needs no bit mask in between.
    pub fn choose(&mut self, compare: &Op, compared: Type, ty: Type) -> Option<String> {
        if is_mask(ty) || (compared.bits(), compared.lanes) != (ty.bits(), ty.lanes) {
            return None;
        }
        let (bits, vector) = (self.bits_name(ty), self.type_name(ty));
        let (name, test) = match compare {
            Op::FCmp(cmp) => (cmp.name(), scalar::float_comparison(*cmp, "a", "b", "~")),
            Op::ICmp(cmp) => match scalar::int_comparison(*cmp) {
                (symbol, true) => (cmp.name(), format!("a {symbol} b")),
                (symbol, false) => (cmp.name(), format!("({bits})a {symbol} ({bits})b")),
            },
            _ => return None,
        };
        let fast = format!("return {};", blend(&bits, &vector, &test, "c", "d"));
        let args = [compared, compared, ty, ty];
        let lanes = lanes_of(&args);
        let test = scalar::apply(compare, compared.lane(), Type::I1, &lanes[..2])?;
        let body = self.each_lane(ty, &format!("({test}) ? {} : {}", lanes[2], lanes[3]));
        Some(self.helper(&format!("choose_{name}"), &args, Some(ty), Some((GNU, fast)), &body))
    }

    /// The function for `address, mask`.
    pub fn masked_load(&mut self, ty: Type) -> String {
        let (vector, element) = (self.type_name(ty), scalar::type_name(ty));
        let fast = format!("return ({vector})_mm512_maskz_loadu_epi{}(b, a);", ty.bits());
        let body = format!(
            "{vector} r;\n  {element} x[{lanes}] = {{0}};\n  {}\n  memcpy(&r, x, sizeof r);\n  return r;",
            copy_lanes(ty, "b", "x + i", "(char *)a + i * sizeof *x"),
            lanes = ty.lanes,
        );
        let args = [Type::PTR, Type::I1.with_lanes(ty.lanes)];
        self.helper("load", &args, Some(ty), has_masks(ty).then_some((AVX512, fast)), &body)
    }

    /// The function for `address, value, mask`.
    pub fn masked_store(&mut self, ty: Type) -> String {
        let fast = format!("_mm512_mask_storeu_epi{}(a, c, (__m512i)b);", ty.bits());
        let body = format!(
            "{} x[{}];\n  memcpy(x, &b, sizeof x);\n  {}",
            scalar::type_name(ty),
            ty.lanes,
            copy_lanes(ty, "c", "(char *)a + i * sizeof *x", "x + i"),
        );
        let args = [Type::PTR, ty, Type::I1.with_lanes(ty.lanes)];
        self.helper("store", &args, None, has_masks(ty).then_some((AVX512, fast)), &body)
    }

    fn each_lane(&mut self, ty: Type, value: &str) -> String {
        let (start, set) = match is_mask(ty) {
            true => ("0".into(), format!("r |= (uint64_t)({value}) << i")),
            false => (self.make(ty, |_| "0".into()), format!("PL_LANE(r, i) = {value}")),
        };
        let (name, lanes) = (self.type_name(ty), ty.lanes);
        format!("{name} r = {start};\n  for (int i = 0; i < {lanes}; i++) {set};\n  return r;")
    }

    fn shortcut(&mut self, op: &Op, args: &[Type], ty: Type) -> Shortcut {
        let vector = self.type_name(ty);
        let value = match op {
            Op::Select if !args[0].is_vector() => return Some(("1", "return a ? b : c;".into())),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) if is_mask(ty) => {
                return Some(("1", format!("return a {} b;", scalar::operator(*op)?)));
            }
            _ if is_mask(ty) || is_mask(args[0]) => return None,
            Op::Ternary(TernaryOp::Fma) => return fused(ty, &vector),
            Op::Ternary(TernaryOp::MulAdd) => "a * b + c".into(),
            Op::Unary(UnaryOp::FNeg) => "-a".into(),
            Op::Binary(op) if op.is_float() => format!("a {} b", scalar::operator(*op)?),
            Op::Binary(BinaryOp::SMin) => blend(&self.bits_name(ty), &vector, "a < b", "a", "b"),
            Op::Binary(BinaryOp::SMax) => blend(&self.bits_name(ty), &vector, "a > b", "a", "b"),
            Op::Binary(op) => {
                let (symbol, bits) = (scalar::operator(*op)?, self.bits_name(ty));
                format!("({vector})(({bits})a {symbol} ({bits})b)")
            }
            Op::Cast(CastOp::Bitcast) => format!("({vector})a"),
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => {
                format!("__builtin_convertvector(({})a, {vector})", self.bits_name(args[0]))
            }
            Op::Cast(
                CastOp::Trunc | CastOp::SExt | CastOp::FpTrunc | CastOp::FpExt | CastOp::SiToFp,
            ) => format!("__builtin_convertvector(a, {vector})"),
            _ => return None,
        };
        Some((GNU, format!("return {value};")))
    }

    /// Defines a function of `a, b, ...`, and returns its name.
    fn helper(
        &mut self,
        what: &str,
        args: &[Type],
        result: Option<Type>,
        shortcut: Shortcut,
        body: &str,
    ) -> String {
        let mut types: Vec<String> = args.iter().chain(&result).map(Type::to_string).collect();
        types.dedup();
        let name = format!("pl_{what}_{}", types.join("_"));
        let param = |(&ty, name)| format!("{} {name}", self.type_name(ty));
        let params = args.iter().zip(PARAMS).map(param).collect::<Vec<_>>().join(", ");
        let result = result.map_or("void".into(), |ty| self.type_name(ty));
        let body = match shortcut {
            Some(("1", always)) => format!("  {always}"),
            Some((test, fast)) => format!("#if {test}\n  {fast}\n#else\n  {body}\n#endif"),
            None => format!("  {body}"),
        };
        let text = format!("\nPL_INLINE {result} {name}({params}) {{\n{body}\n}}\n");
        self.helpers.insert(name.clone(), text);
        name
    }
}

fn lanes_of(args: &[Type]) -> Vec<String> {
    args.iter().zip(PARAMS).map(|(&ty, name)| lane(ty, name, "i")).collect()
}

fn blend(bits: &str, vector: &str, test: &str, then: &str, otherwise: &str) -> String {
    let mask = format!("({bits})({test})");
    format!("({vector})(({mask} & ({bits}){then}) | (~{mask} & ({bits}){otherwise}))")
}

/// Whether AVX-512F has masked moves for it.
fn has_masks(ty: Type) -> bool {
    ty.bits() >= 32 && ty.bits() * u32::from(ty.lanes) == 512
}

fn copy_lanes(ty: Type, mask: &str, to: &str, from: &str) -> String {
    format!(
        "if ({mask} == {}) {{ int i = 0; memcpy({to}, {from}, sizeof x); }}\n  \
         else for (int i = 0; i < {}; i++) if ({mask} >> i & 1) memcpy({to}, {from}, sizeof *x);",
        all_lanes(ty),
        ty.lanes
    )
}

/// GNU C has no operator for a fused multiply-add.
fn fused(ty: Type, vector: &str) -> Shortcut {
    const FMA: &str = "PL_GNU && defined(__FMA__)";
    let (bits, suffix) = (ty.bits(), if ty.scalar == Scalar::F32 { "ps" } else { "pd" });
    let x86 = |width: &str| format!("return _mm{width}_fmadd_{suffix}(a, b, c);");
    Some(match bits * u32::from(ty.lanes) {
        512 => (AVX512, x86("512")),
        256 => (FMA, x86("256")),
        128 => {
            let neon = format!("float{bits}x{}_t", ty.lanes);
            let arm = format!("return ({vector})vfmaq_f{bits}(({neon})c, ({neon})a, ({neon})b);");
            (FMA, format!("{}\n#elif PL_GNU && defined(__aarch64__)\n  {arm}", x86("")))
        }
        _ => return None,
    })
}
