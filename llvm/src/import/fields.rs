//! Names for what is loaded from structures, such as `image->pixels`, from debug information.

use std::collections::HashMap;

use polyloom::ir::{self, Op, ValueDef};

use crate::sys::{Context, SourceType};

const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const INHERITANCE: u16 = 0x1c;
const REFERENCES: [u16; 2] = [0x10, 0x42];
/// `typedef`, `const`, `volatile` and `restrict`.
const ALIASES: [u16; 4] = [0x16, 0x26, 0x35, 0x37];
/// A class, a structure and a union.
const RECORDS: [u16; 3] = [0x02, 0x13, 0x17];

/// Parts of the names under which the standard libraries keep a number of elements.
const SIZES: [&str; 3] = ["length", "size", "extent"];

/// What the source calls a value.
#[derive(Clone)]
pub struct Known {
    pub name: String,
    pub ty: Option<SourceType>,
    /// The value is the variable's address, and not its contents.
    pub is_address: bool,
}

impl Known {
    /// The number or pointer that starts at `bits` in this value, which may be all of it.
    pub fn part(&self, bits: u64, context: Context) -> Option<Known> {
        self.member(self.ty?, ".", bits, context)
    }

    /// What is in memory at `bytes` from this address.
    pub fn pointee(&self, bytes: u64, context: Context) -> Option<Known> {
        let (ty, bits) = (plain(self.ty?)?, bytes.checked_mul(8)?);
        match ty.tag() {
            _ if self.is_address => self.part(bits, context),
            POINTER if RECORDS.contains(&plain(ty.base()?)?.tag()) => {
                self.member(ty.base()?, "->", bits, context)
            }
            POINTER => {
                let name = format!("*{}", self.name);
                (bits == 0).then_some(Known { name, ty: ty.base(), is_address: false })
            }
            tag if REFERENCES.contains(&tag) => self.member(ty.base()?, ".", bits, context),
            _ => None,
        }
    }

    fn member(
        &self,
        record: SourceType,
        joint: &str,
        bits: u64,
        context: Context,
    ) -> Option<Known> {
        let (path, ty) = member_at(record, bits, context)?;
        // A library's own members mean nothing to the user: the start of a vector `v` is just `v`.
        let mut shown: Vec<&str> =
            path.iter().map(String::as_str).filter(|it| !it.starts_with('_')).collect();
        match path.last().filter(|last| last.starts_with('_')) {
            Some(last) if SIZES.iter().any(|word| last.contains(word)) => shown.push("size()"),
            Some(last) if shown.is_empty() && bits > 0 => shown.push(last),
            _ => {}
        }
        let name = match (self.name.as_str(), shown.join(".")) {
            (owner, fields) if fields.is_empty() => owner.to_owned(),
            ("this", fields) => fields,
            (owner, fields) => format!("{owner}{joint}{fields}"),
        };
        Some(Known { name, ty: Some(ty), is_address: false })
    }
}

/// The field at `address`, if that is at a fixed distance from a `known` value.
pub fn field(
    function: &ir::Function,
    mut address: ir::Value,
    known: &HashMap<ir::Value, Known>,
    context: Context,
) -> Option<Known> {
    let mut offset = 0u64;
    while !known.contains_key(&address) {
        let step = function.def_inst(address).filter(|inst| inst.op == Op::PtrAdd)?;
        let ValueDef::Const(bytes) = function.values[step.args[1]].def else { return None };
        (address, offset) = (step.args[0], offset.wrapping_add(bytes));
    }
    known[&address].pointee(offset, context)
}

fn plain(mut ty: SourceType) -> Option<SourceType> {
    while ALIASES.contains(&ty.tag()) {
        ty = ty.base()?;
    }
    Some(ty)
}

/// The names of the members that lead to the number or pointer at `bits`, and its type.
fn member_at(ty: SourceType, bits: u64, context: Context) -> Option<(Vec<String>, SourceType)> {
    let ty = plain(ty)?;
    if !RECORDS.contains(&ty.tag()) {
        return (bits == 0).then_some((Vec::new(), ty));
    }
    let members = ty.members(context).into_iter();
    members.filter(|it| [MEMBER, INHERITANCE].contains(&it.tag()) && !it.is_static()).find_map(
        |member| {
            let within = bits.checked_sub(member.offset_bits())?;
            let (mut path, leaf) = member_at(member.base()?, within, context)?;
            path.splice(..0, Some(member.name()).filter(|name| !name.is_empty()));
            Some((path, leaf))
        },
    )
}
