//! Constants as they are written, whose bits depend on a type that is known only later.

use std::fmt;

use super::lexer::Token;
use crate::ir::syntax::quiet_nan;
use crate::ir::{Scalar, Type};

/// The text of a constant, with its sign.
#[derive(Clone, Debug)]
pub(super) struct Literal(String);

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<u32> for Literal {
    fn from(number: u32) -> Literal {
        Literal(number.to_string())
    }
}

impl Literal {
    pub(super) fn new(negative: bool, token: &Token) -> Option<Literal> {
        const WORDS: [&str; 5] = ["true", "false", "null", "inf", "nan"];
        let text = match token {
            Token::Number(text) => text,
            Token::Word(text) if WORDS.contains(&text.as_str()) => text,
            _ => return None,
        };
        Some(Literal(format!("{}{text}", if negative { "-" } else { "" })))
    }

    /// Its type if nothing else gives it one.
    pub(super) fn default_type(&self) -> Type {
        match self.0.as_str() {
            "true" | "false" => Type::I1,
            "null" => Type::PTR,
            text if text.starts_with("0x") || text.parse::<i128>().is_ok() => Type::I64,
            _ => Type::F64,
        }
    }

    /// Its bits, if it is a value of `ty`. Integers may be written signed or unsigned.
    pub(super) fn bits(&self, ty: Type) -> Option<u64> {
        let text = self.0.as_str();
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().filter(|&bits| ty.truncate(bits) == bits);
        }
        match (ty.scalar, text) {
            (Scalar::I1, "true") => Some(1),
            (Scalar::I1, "false") | (Scalar::Ptr, "null") => Some(0),
            (Scalar::F32 | Scalar::F64, "nan") => Some(quiet_nan(ty)),
            (Scalar::F32, _) => Some(text.parse::<f32>().ok()?.to_bits().into()),
            (Scalar::F64, _) => Some(text.parse::<f64>().ok()?.to_bits()),
            _ => {
                let number: i128 = text.parse().ok()?;
                let bits = ty.truncate(number as u64);
                (number == bits.into() || number == ty.signed(bits).into()).then_some(bits)
            }
        }
    }
}
