//! The C math functions. The host computes the values; `errno` follows glibc.

use super::lanes::{Lane, widen};
use crate::ir::{Scalar, Type};

const EDOM: i32 = 33;
const ERANGE: i32 = 34;

/// Each function takes two arguments here; most ignore the second.
#[derive(Clone, Copy)]
struct Definition {
    name: &'static str,
    arity: usize,
    double: fn(f64, f64) -> f64,
    single: fn(f32, f32) -> f32,
    /// Whether a result that is too small to represent is a range error.
    underflows: bool,
}

macro_rules! define {
    ($name:literal, $arity:literal, $body:expr, underflows: $underflows:literal) => {
        Definition {
            name: $name,
            arity: $arity,
            double: $body,
            single: $body,
            underflows: $underflows,
        }
    };
}

const DEFINITIONS: [Definition; 7] = [
    define!("sqrt", 1, |x, _| x.sqrt(), underflows: false),
    define!("exp", 1, |x, _| x.exp(), underflows: true),
    define!("log", 1, |x, _| x.ln(), underflows: false),
    define!("pow", 2, |x, y| x.powf(y), underflows: true),
    define!("sin", 1, |x, _| x.sin(), underflows: false),
    define!("cos", 1, |x, _| x.cos(), underflows: false),
    define!("tanh", 1, |x, _| x.tanh(), underflows: false),
];

/// A math function in one precision.
#[derive(Clone, Copy)]
pub(super) struct Math {
    definition: Definition,
    ty: Type,
}

impl Math {
    pub(super) fn named(name: &str) -> Option<Math> {
        let (stem, ty) = name.strip_suffix('f').map_or((name, Type::F64), |stem| (stem, Type::F32));
        let definition = DEFINITIONS.into_iter().find(|definition| definition.name == stem)?;
        Some(Math { definition, ty })
    }

    /// The types of the parameters and of the result.
    pub(super) fn signature(self) -> (Vec<Type>, Option<Type>) {
        (vec![self.ty; self.definition.arity], Some(self.ty))
    }

    /// The result, and the value for `errno` if there is an error.
    pub(super) fn apply(self, args: &[u64]) -> (u64, Option<i32>) {
        let Definition { arity, double, single, underflows, .. } = self.definition;
        let (first, last) = (args[0], args[arity - 1]);
        let (x, y) = (widen(self.ty, first), widen(self.ty, last));
        let bits = match self.ty.scalar {
            Scalar::F32 => single(f32::from_lane(first), f32::from_lane(last)).to_lane(),
            _ => double(x, y).to_lane(),
        };
        let result = widen(self.ty, bits);
        // The `float` forms also report a result that was rounded up to the least subnormal.
        let least = widen(self.ty, 1);
        let vanishes = || underflows && x != 0.0 && double(x, y).abs() < least;
        let errno = if result.is_nan() && !x.is_nan() && !y.is_nan() {
            Some(EDOM)
        } else if x.is_finite() && y.is_finite() && (result.is_infinite() || vanishes()) {
            Some(ERANGE)
        } else {
            None
        };
        (bits, errno)
    }
}
