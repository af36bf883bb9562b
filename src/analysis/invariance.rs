//! Which values stay the same throughout a function.
//!
//! A load from an invariant address counts as invariant unless the function plainly stores values
//! of that type to the same object. That is a guess: whoever relies on it must check at run time
//! that no store reaches the address.

use std::collections::{HashMap, HashSet};

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Structure;
use crate::ir::{Block, Function, Op, Type, Value, ValueDef};

/// The invariant values of a function, with those that compute the same thing identified.
pub struct Invariance {
    first: SecondaryMap<Value, Option<Value>>,
    unwritten: EntitySet<Value>,
}

impl Invariance {
    pub fn new(function: &Function, structure: &Structure) -> Invariance {
        let order = &structure.order;
        let hopeful = Invariance::number(function, order, &|_, _| true);
        let mut written = HashSet::new();
        for data in order.iter().flat_map(|&block| function.insts_in(block)) {
            let ty = match data.op {
                Op::Store(_) => Some(function.ty(data.args[1])),
                Op::MemSet | Op::MemMove => None,
                _ => continue,
            };
            written.insert((hopeful.object(function, structure, data.args[0]), ty));
        }
        Invariance::number(function, order, &|address, ty| {
            let object = hopeful.object(function, structure, address);
            !written.contains(&(object, Some(ty))) && !written.contains(&(object, None))
        })
    }

    /// If `value` is invariant, the first value in the function that computes the same thing.
    pub fn first(&self, value: Value) -> Option<Value> {
        self.first[value]
    }

    /// Whether `value` is loaded from memory that the function does not plainly write.
    pub fn is_unwritten(&self, value: Value) -> bool {
        self.unwritten.contains(value)
    }

    fn number(
        function: &Function,
        order: &[Block],
        stays: &dyn Fn(Value, Type) -> bool,
    ) -> Invariance {
        let mut first = SecondaryMap::new();
        for (value, data) in &function.values {
            if matches!(data.def, ValueDef::Const(_)) || function.params().contains(&value) {
                first[value] = Some(value);
            }
        }
        let (mut known, mut unwritten) = (HashMap::new(), EntitySet::new());
        for data in order.iter().flat_map(|&block| function.insts_in(block)) {
            let Some(result) = data.result else { continue };
            let ty = function.ty(result);
            let op = match data.op {
                Op::Load(_) if stays(data.args[0], ty) => {
                    unwritten.insert(result);
                    None
                }
                _ if data.op.is_pure() => Some(&data.op),
                _ => continue,
            };
            if let Some(args) = data.args.iter().map(|&arg| first[arg]).collect::<Option<Vec<_>>>()
            {
                first[result] = Some(*known.entry((op, data.flags, args, ty)).or_insert(result));
            }
        }
        Invariance { first, unwritten }
    }

    /// The pointer from which `address` is derived.
    fn object(&self, function: &Function, structure: &Structure, mut address: Value) -> Value {
        loop {
            address = function.base_of(address);
            match structure.incoming(function, address).first() {
                Some(&(_, earliest)) => address = earliest,
                None => return self.first(address).unwrap_or(address),
            }
        }
    }
}
