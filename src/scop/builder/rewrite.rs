//! Rewrites a region so that its loops follow the shape of its arrays, and records what must hold
//! for the result to do what the original does.

use std::collections::BTreeMap;

use super::delinearize::Linear;
use super::{Builder, Built, bulk, unflatten};
use crate::analysis::{Evolution, Need, Origin, Structure};
use crate::expr::{Cond, Expr, ParamId};
use crate::ir::{Block, Edge, Flags, Function, Inst, Op, Terminator, Type, Value};
use crate::scop::rejection::describe;
use crate::scop::{AssumptionKind, Reason, Storage};

/// A region's function, and what its rewriting took for granted.
pub(super) struct Rewritten {
    pub function: Function,
    pub demands: Vec<Demand>,
}

/// Something that must hold each time a block runs.
pub(super) enum Demand {
    /// `value` is at least `least`, and a multiple of `multiple`.
    Count { block: Block, value: Value, least: i64, multiple: i64 },
    /// The loop that copies `length` bytes by `load` and `store` reads each before overwriting it.
    Copy { block: Block, load: Inst, store: Inst, length: Value, descending: bool },
}

/// A load or store, as far as it tells the shape of its array.
pub(super) struct Sighting {
    pub block: Block,
    pub ty: Type,
    pub offset: Linear,
}

pub(super) fn rewrite(function: &Function) -> Built<Rewritten> {
    let mut rewritten = Rewritten { function: function.clone(), demands: Vec::new() };
    bulk::expand(&mut rewritten)?;
    unflatten::split_flat_loops(&mut rewritten)?;
    Ok(rewritten)
}

pub(super) fn structure_of(function: &Function) -> Built<Structure> {
    Ok(Structure::new(function).map_err(|_| Reason::Irreducible)?)
}

/// A pointer that stands for the array that `address` points into, and the offset there.
pub(super) fn locate(
    evolution: &mut Evolution,
    address: Value,
    block: Block,
) -> Option<(ParamId, Expr)> {
    let form = evolution.form(address, block).ok()?;
    let (origin, offset) = evolution.origin(&form.expr)?;
    match origin {
        Origin::Pointer(base) | Origin::Row(base, _) => Some((base, offset)),
        Origin::Choice(pointers) => Some((pointers[0], offset)),
    }
}

/// The loads and stores of numbers, by the pointer that [`locate`] gives.
pub(super) fn survey(
    function: &Function,
    structure: &Structure,
    evolution: &mut Evolution,
) -> BTreeMap<ParamId, Vec<Sighting>> {
    let mut sightings = BTreeMap::<ParamId, Vec<Sighting>>::new();
    for &block in &structure.order {
        for inst in function.insts_in(block) {
            let (Op::Load(_) | Op::Store(_)) = inst.op else { continue };
            let ty = function.ty(inst.result.unwrap_or_else(|| inst.args[1]));
            if let Some((base, offset)) = locate(evolution, inst.args[0], block)
                && let Some(offset) = Linear::new(&offset).filter(|_| ty != Type::PTR)
            {
                sightings.entry(base).or_default().push(Sighting { block, ty, offset });
            }
        }
    }
    sightings
}

impl Rewritten {
    /// Appends an operation that does not wrap.
    pub fn emit(&mut self, block: Block, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = self.function.append(block, op, args, Some(ty));
        self.function.insts[inst].flags = Flags::NSW;
        self.function.insts[inst].result.expect("a type was given")
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.function.constant(Type::I64, value as u64)
    }

    pub fn jump(&mut self, from: Block, to: Block, args: Vec<Value>) {
        self.function.blocks[from].terminator = Terminator::Jump(Edge { to, args });
    }

    pub fn branch(&mut self, from: Block, cond: Value, targets: [Block; 2]) {
        let edges = targets.map(|to| Edge { to, args: Vec::new() });
        self.function.blocks[from].terminator = Terminator::Branch(cond, edges);
    }
}

impl Builder<'_> {
    /// Turns `demand` into needs. The places must be known.
    pub(super) fn meet(&mut self, demand: Demand) -> Built<()> {
        match demand {
            Demand::Count { block, value, least, multiple } => {
                let count = self.number(value, block)?;
                let cond = Cond::all([Cond::le(least, &count), Cond::zero(count.modulo(multiple))]);
                self.require(block, AssumptionKind::Size, vec![Need::Holds(cond)]);
            }
            Demand::Copy { block, load, store, length, descending } => {
                let length = self.number(length, block)?;
                let (from, to) = (&self.places[&load], &self.places[&store]);
                let array = &self.scop.arrays[to.array];
                // Different arrays are checked to be apart anyway.
                let Storage::Memory { strides, .. } = &array.storage else { return Ok(()) };
                if from.array != to.array {
                    return Ok(());
                }
                let steps = to.subscripts.iter().zip(&from.subscripts).map(|(to, from)| to - from);
                let mut steps = steps.zip(strides);
                let rows = array.rows.as_ref().and_then(|_| steps.next());
                let other_row = rows.map_or(Cond::FALSE, |(step, _)| !Cond::zero(step));
                let gap: Expr = steps.map(|(step, stride)| step * stride).sum();
                let lead = if descending { -gap } else { gap };
                let cond = Cond::any([other_row, Cond::le(&lead, 0), Cond::le(length, lead)]);
                self.require(block, AssumptionKind::NoOverlap, vec![Need::Holds(cond)]);
            }
        }
        Ok(())
    }

    fn number(&mut self, value: Value, block: Block) -> Built<Expr> {
        let form = self
            .evolution
            .signed(value, block)
            .map_err(|culprit| Reason::NonAffineBound(describe(self.function, culprit)))?;
        self.require(block, AssumptionKind::NoWrap, form.needs);
        Ok(form.expr)
    }
}
