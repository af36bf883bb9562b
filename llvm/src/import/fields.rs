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

/// What the source calls a value.
#[derive(Clone)]
pub struct Known {
    pub name: String,
    pub ty: Option<SourceType>,
    /// The value is the variable's address, and not its contents.
    pub is_address: bool,
}

/// The field that `load` reads, if its address is at a fixed distance from a `known` value.
pub fn field(
    function: &ir::Function,
    load: ir::Value,
    known: &HashMap<ir::Value, Known>,
    context: Context,
) -> Option<Known> {
    let inst = function.def_inst(load).filter(|inst| matches!(inst.op, Op::Load(_)))?;
    let (mut address, mut offset) = (inst.args[0], 0u64);
    while !known.contains_key(&address) {
        let step = function.def_inst(address).filter(|inst| inst.op == Op::PtrAdd)?;
        let ValueDef::Const(bytes) = function.values[step.args[1]].def else { return None };
        (address, offset) = (step.args[0], offset.wrapping_add(bytes));
    }
    let owner = &known[&address];
    let ty = plain(owner.ty?)?;
    let (record, joint) = match ty.tag() {
        _ if owner.is_address => (ty, "."),
        POINTER => (ty.base()?, "->"),
        tag if REFERENCES.contains(&tag) => (ty.base()?, "."),
        _ => return None,
    };
    let (path, ty) = member_at(record, offset.checked_mul(8)?, context)?;
    // A library's own members mean nothing to the user: the start of a vector `v` is just `v`.
    let mut shown: Vec<&str> =
        path.iter().map(String::as_str).filter(|it| !it.starts_with('_')).collect();
    if shown.is_empty() && offset > 0 {
        shown.extend(path.last().map(String::as_str));
    }
    let name = match (owner.name.as_str(), shown.join(".")) {
        _ if path.is_empty() => format!("*{}", owner.name),
        (owner, fields) if fields.is_empty() => owner.to_owned(),
        ("this", fields) => fields,
        (owner, fields) => format!("{owner}{joint}{fields}"),
    };
    Some(Known { name, ty: Some(ty), is_address: false })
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
