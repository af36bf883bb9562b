//! The evolution of values: integers and addresses as polynomials in loop counters and parameters.
//!
//! A [`Form`] equals its value modulo 2 to the width. Where an operation looks at the value as a
//! number (an extension, a comparison, a division), the two must be equal outright; unless `nsw`
//! promises that, the form records a [`Need`] for the user of the form to check.
//!
//! Each loop must have one entering and one repeating edge. Its counter goes up by one each time
//! round; it equals the source's own counter, or its negative, where that steps by one.

mod exit;
mod form;
mod induction;
mod lookup;
mod operation;
mod pointer;
mod test;
mod wrap;

use std::collections::HashMap;

use cranelift_entity::{EntitySet, PrimaryMap};

pub use form::{Form, Need};
pub use lookup::Lookup;
pub use pointer::Origin;
pub use test::Test;

use super::{Invariance, LoopId, Structure};
use crate::expr::{Expr, ParamId, Var};
use crate::ir::{Block, Function, Type, Value, ValueDef};

/// Keeps the product of any two forms, and all later arithmetic on them, far inside `i64`.
const MAX_HEIGHT: u128 = 1 << 44;
const MAX_SIZE: usize = 200;
const MAX_ATTEMPTS: usize = 100;

/// What a parameter stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An invariant value, read as a signed number.
    Value(Value),
    /// A polynomial in other parameters that is not affine.
    Formula(Expr),
    /// The pointer that is stored at this address, which depends on counters. It is no parameter
    /// of the region, and means something only as the base of an address.
    Row(Expr),
}

/// On failure, the value that is not a polynomial.
type Found<T> = Result<T, Value>;

/// Finds forms on demand, and remembers them.
pub struct Evolution<'a> {
    function: &'a Function,
    structure: &'a Structure,
    pub invariance: Invariance,
    pub symbols: PrimaryMap<ParamId, Symbol>,
    numbers: HashMap<Symbol, ParamId>,
    pinned: EntitySet<Block>,
    forms: HashMap<Value, Found<Form>>,
    tests: HashMap<Value, Test>,
    starts: HashMap<LoopId, Form>,
    /// How many more steps may be sought through inner loops.
    attempts: usize,
}

impl<'a> Evolution<'a> {
    pub fn new(function: &'a Function, structure: &'a Structure) -> Evolution<'a> {
        Evolution {
            function,
            structure,
            invariance: Invariance::new(function, structure),
            symbols: PrimaryMap::new(),
            numbers: HashMap::new(),
            pinned: EntitySet::new(),
            forms: HashMap::new(),
            tests: HashMap::new(),
            starts: HashMap::new(),
            attempts: MAX_ATTEMPTS,
        }
    }

    /// Says that `block` runs under a condition on data, so that nothing in it that may trap can be
    /// computed ahead of the region.
    pub fn pin(&mut self, block: Block) {
        self.pinned.insert(block);
    }

    /// The parameter that stands for `symbol`.
    pub fn param(&mut self, symbol: Symbol) -> ParamId {
        *self.numbers.entry(symbol.clone()).or_insert_with(|| self.symbols.push(symbol))
    }

    /// The parameter that stands for the invariant `value`, if there is one yet.
    pub fn known_param(&self, value: Value) -> Option<ParamId> {
        self.numbers.get(&Symbol::Value(self.invariance.first(value)?)).copied()
    }

    /// Whether `var` is a parameter that holds an address.
    pub fn is_pointer(&self, var: Var) -> bool {
        let Var::Param(param) = var else { return false };
        match self.symbols[param] {
            Symbol::Value(value) => self.function.ty(value) == Type::PTR,
            Symbol::Formula(_) => false,
            Symbol::Row(_) => true,
        }
    }

    /// Whether the pointer `param` is into an object that no other such pointer is into.
    pub fn is_distinct(&self, param: ParamId) -> bool {
        matches!(self.symbols[param], Symbol::Value(value) if self.function.values[value].distinct)
    }

    /// The form of `value` as `block` sees it.
    pub fn form(&mut self, value: Value, block: Block) -> Found<Form> {
        let form = match self.forms.get(&value) {
            Some(known) => known.clone()?,
            None => {
                // A value that depends on itself, other than by a plain step, has no form.
                self.forms.insert(value, Err(value));
                let found = self.derive(value).and_then(|form| {
                    let small = form.expr.height() <= MAX_HEIGHT && form.expr.size() <= MAX_SIZE;
                    if small { Ok(form) } else { Err(value) }
                });
                let found = found.or_else(|culprit| self.symbolize(value).ok_or(culprit));
                self.forms.insert(value, found.clone());
                found?
            }
        };
        if self.is_visible(value, block) {
            Ok(form)
        } else {
            self.after_loops(form, value, block).ok_or(value)
        }
    }

    /// `expr` with new parameters for those terms in parameters alone that isl cannot take.
    pub fn linearize(&mut self, expr: &Expr) -> Expr {
        let (awkward, rest) = expr.partition(|term| {
            !term.involves(Var::is_counter)
                && (term.factors.len() > 1 || term.involves(|var| self.is_pointer(var)))
        });
        let Some(leading) = awkward.terms().first() else { return rest };
        let scale = awkward.content() * leading.coefficient.signum();
        rest + Expr::from(self.param(Symbol::Formula(awkward.divide_exactly(scale)))) * scale
    }

    /// Whether the counters on which `value` may depend are still running at `block`.
    fn is_visible(&self, value: Value, block: Block) -> bool {
        let loops = &self.structure.loops;
        self.invariance.first(value).is_some() || loops.contains(loops.of(self.home(value)), block)
    }

    fn home(&self, value: Value) -> Block {
        self.structure.definition(self.function, value).0
    }

    /// `value` as a parameter, if it can be computed ahead of the region.
    fn symbolize(&mut self, value: Value) -> Option<Form> {
        let first = self.invariance.first(value)?;
        let (mut pending, mut seen) = (vec![first], EntitySet::new());
        while let Some(next) = pending.pop() {
            let Some(inst) = self.function.def_inst(next).filter(|_| seen.insert(next)) else {
                continue;
            };
            if !inst.op.is_speculatable() && self.pinned.contains(self.home(next)) {
                return None;
            }
            pending.extend(inst.args.iter().filter_map(|&arg| self.invariance.first(arg)));
        }
        Some(Form::exactly(self.param(Symbol::Value(first))))
    }

    fn derive(&mut self, value: Value) -> Found<Form> {
        let function = self.function;
        let ty = function.ty(value);
        if !(ty.is_int() || ty == Type::PTR) || ty == Type::I1 {
            return Err(value);
        }
        match function.values[value].def {
            ValueDef::Const(_) if ty == Type::PTR => Err(value),
            ValueDef::Const(bits) => Ok(Form::exactly(ty.signed(bits))),
            ValueDef::Param(block, _) if block == function.entry() => Err(value),
            ValueDef::Param(block, _) => match self.structure.loops.headed_by(block) {
                Some(id) => self.induction(value, id),
                None => self.merge(value, block),
            },
            ValueDef::Inst(inst) => self.operation(value, &function.insts[inst]),
        }
    }

    /// A block parameter that is not a loop's.
    fn merge(&mut self, value: Value, block: Block) -> Found<Form> {
        let mut incoming = self.structure.incoming(self.function, value);
        let (_, last) = incoming.pop().ok_or(value)?;
        let mut merged = self.form(last, block)?;
        for (pred, arg) in incoming {
            let form = self.form(arg, block)?;
            merged = if form.expr == merged.expr {
                Form::from_parts(form.expr.clone(), form.exact && merged.exact, &[&form, &merged])
            } else {
                let gate = self.structure.edge_gate(self.function, pred, block);
                self.gate(&gate, block).choose(&form, &merged).ok_or(value)?
            };
        }
        Ok(merged)
    }

    /// The form of `value`, read as a signed number.
    pub fn signed(&mut self, value: Value, block: Block) -> Found<Form> {
        Ok(self.form(value, block)?.signed(self.function.ty(value)))
    }

    fn unsigned(&mut self, value: Value, block: Block) -> Found<Form> {
        let form = self.signed(value, block)?;
        if form.expr.as_const().is_some_and(|constant| constant < 0) {
            return Err(value);
        }
        Ok(form.non_negative())
    }
}
