//! Reads and writes of places, in registers and in memory.

use cranelift_entity::EntityRef;

use super::emitter::{Cut, Emitter};
use super::rows::Row;
use super::statement::Instance;
use crate::ast::{Base, Layout};
use crate::expr::{Expr, Var};
use crate::ir::{CastOp, Flags, Mem, Op, Type, UnaryOp, Value, Variable};
use crate::scop::{LoopKind, Place};

/// How the addresses of the lanes lie.
#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    Same,
    Ascending,
    Descending,
    /// This many elements apart, which is a few.
    Strided(i64),
    Scattered,
}

/// What an offset is added to.
#[derive(Clone)]
enum Start {
    Pointer(Value),
    Row(Row),
}

/// A place of one instance.
#[derive(Clone)]
pub(super) struct Address {
    base: Start,
    /// In bytes; it may involve the lane.
    pub offset: Expr,
    pattern: Pattern,
    /// The type in memory.
    pub ty: Type,
    pub mem: Mem,
    pub mask: Option<Value>,
}

impl Emitter<'_, '_> {
    pub fn read(&mut self, instance: &Instance, place: &Place, guard: Option<Value>) -> Value {
        let Some(at) = self.address(instance, place, guard, false) else {
            let register = self.register(instance, place);
            return self.b.get(register);
        };
        if let Some(column) = self.read_square(instance, place, &at) {
            return column;
        }
        let (element, lanes) = (instance.resolve_place(place), self.tile.lanes);
        if let Some(known) = self.loaded.get(&element, at.mask) {
            return known;
        }
        self.release_overlapping(&instance.copy, &element);
        let shared = if at.pattern == Pattern::Scattered && at.ty == place.ty {
            self.loaded.lanes_of(&element, lanes)
        } else {
            Vec::new()
        };
        let stored = match at.pattern {
            Pattern::Same => {
                let any = at.mask.map(|mask| self.any_lane(mask));
                let (pointer, mem) = self.guarded_pointer(&at, 0, any);
                self.b.load(at.ty, pointer, mem)
            }
            Pattern::Strided(stride) if at.mask.is_none() => self.load_strided(&at, stride),
            Pattern::Strided(_) | Pattern::Scattered => self.gather(at.ty, lanes, |this, lane| {
                if let Some(&Some((vector, lane))) = shared.get(usize::from(lane)) {
                    return this.lane_of(vector, lane);
                }
                this.load_lane(&at, lane)
            }),
            Pattern::Ascending | Pattern::Descending => {
                let (pointer, mask) = self.vector_operands(&at);
                let value = match mask {
                    Some(mask) => self.b.emit(
                        Op::MaskedLoad(at.mem),
                        Flags::NONE,
                        &[pointer, mask],
                        at.ty.with_lanes(lanes),
                    ),
                    None => self.b.load(at.ty.with_lanes(lanes), pointer, at.mem),
                };
                self.in_memory_order(&at, value)
            }
        };
        let value = self.convert(CastOp::Trunc, stored, place.ty);
        self.loaded.add(element, at.mask, value);
        value
    }

    pub fn write(
        &mut self,
        instance: &Instance,
        place: &Place,
        value: Value,
        guard: Option<Value>,
    ) {
        let Some(at) = self.address(instance, place, guard, true) else {
            return self.write_register(instance, place, value, guard);
        };
        if self.write_square(instance, place, value) {
            return;
        }
        let (lanes, stored) = (self.tile.lanes, self.convert(CastOp::ZExt, value, at.ty));
        let element = instance.resolve_place(place);
        self.release_overlapping(&instance.copy, &element);
        let may_store_back =
            guard.is_none() && instance.copy.guards.iter().all(|guard| guard.kind == Cut::Repeated);
        match at.pattern {
            Pattern::Strided(stride) if at.mask.is_none() && stride > 0 => {
                self.hold(&instance.copy, element.clone(), at.clone(), stride, stored)
            }
            Pattern::Same | Pattern::Strided(_) | Pattern::Scattered => self.scatter(&at, stored),
            Pattern::Ascending | Pattern::Descending => {
                let ((pointer, mask), stored) =
                    (self.vector_operands(&at), self.widen(stored, lanes));
                let stored = self.without_masking(stored, &element);
                let stored = self.in_memory_order(&at, stored);
                match mask {
                    Some(mask) if may_store_back && !self.has_fast_masks() => {
                        let old = self.b.load(at.ty.with_lanes(lanes), pointer, at.mem);
                        let old = self.disguised(old);
                        let blended = self.select(mask, stored, old);
                        self.b.store(pointer, blended, at.mem)
                    }
                    Some(mask) => self.b.effect(Op::MaskedStore(at.mem), &[pointer, stored, mask]),
                    None => self.b.store(pointer, stored, at.mem),
                }
            }
        }
        self.loaded.overwrite(
            &element,
            lanes,
            self.unit.ast.scop.arrays[place.array].element_bytes,
        );
        if at.pattern != Pattern::Same || lanes == 1 {
            self.loaded.add(element, at.mask, value);
        }
    }

    /// `value`, such that LLVM makes no slow masked store of it if it may be what `element` holds.
    fn without_masking(&mut self, value: Value, element: &Place) -> Value {
        let choice = self.b.function().def_inst(value).filter(|inst| inst.op == Op::Select);
        let (Some(choice), Some(old)) = (choice.cloned(), self.loaded.get(element, None)) else {
            return value;
        };
        if self.has_fast_masks() || !choice.args.contains(&old) {
            return value;
        }
        let [then, otherwise] = [1, 2]
            .map(|at| if choice.args[at] == old { self.disguised(old) } else { choice.args[at] });
        self.select(choice.args[0], then, otherwise)
    }

    /// `old`, which LLVM's back end no longer sees to be a load.
    fn disguised(&mut self, old: Value) -> Value {
        self.pure(Op::Unary(UnaryOp::Freeze), Flags::NONE, &[old], self.b.ty(old))
    }

    /// Stores lane by lane.
    pub fn scatter(&mut self, at: &Address, value: Value) {
        for lane in 0..self.tile.lanes {
            let (on, part) =
                (at.mask.map(|mask| self.lane_of(mask, lane)), self.lane_of(value, lane));
            let (pointer, mem) = self.guarded_pointer(at, lane, on);
            self.b.store(pointer, part, mem);
        }
    }

    /// Loads one lane.
    pub fn load_lane(&mut self, at: &Address, lane: u16) -> Value {
        let on = at.mask.map(|mask| self.lane_of(mask, lane));
        let (pointer, mem) = self.guarded_pointer(at, lane, on);
        self.b.load(at.ty, pointer, mem)
    }

    fn register(&mut self, instance: &Instance, place: &Place) -> Variable {
        let Layout::Register { per_row, per_lane } = self.unit.ast.layouts[&place.array] else {
            unreachable!("it is in memory")
        };
        let (vector, lanes) =
            if per_lane { (instance.copy.vector, self.tile.lanes) } else { (0, 1) };
        let key = (place.array, if per_row { instance.copy.row } else { 0 }, vector, lanes);
        *self.registers.entry(key).or_insert_with(|| self.b.variable(place.ty.with_lanes(lanes)))
    }

    fn write_register(
        &mut self,
        instance: &Instance,
        place: &Place,
        value: Value,
        guard: Option<Value>,
    ) {
        let register = self.register(instance, place);
        // A lane that was off on entering the strip never shows what its registers hold.
        let mask = self.mask(&instance.copy, self.tile.strip_guards.unwrap_or(0));
        let old = self.b.get(register);
        let value = self.both(mask, guard).map_or(value, |mask| self.select(mask, value, old));
        let value = self.widen(value, self.b.ty(old).lanes);
        self.b.set(register, value);
    }

    /// `None` for a register.
    pub fn address(
        &mut self,
        instance: &Instance,
        place: &Place,
        guard: Option<Value>,
        writes: bool,
    ) -> Option<Address> {
        let layout = &self.unit.ast.layouts[&place.array];
        let (Layout::Memory { base, strides, .. }, Some(offset)) = (layout, layout.offset(place))
        else {
            return None;
        };
        let (mut offset, size) = (instance.resolve(&offset), i64::from(place.ty.lane_bytes()));
        let row = matches!(base, Base::Rows(_)).then(|| instance.resolve(&place.subscripts[0]));
        let pattern = match offset
            .linear_in(Var::Lane(self.tile.lanes))
            .and_then(|(slope, _)| slope.as_const())
        {
            _ if row.as_ref().is_some_and(|row| row.involves(Var::is_lane)) => Pattern::Scattered,
            Some(0) => Pattern::Same,
            Some(slope) if slope == size => Pattern::Ascending,
            Some(slope) if slope == -size => Pattern::Descending,
            Some(slope) if slope % size == 0 && (slope / size).abs() <= LoopKind::MAX_STRIDE => {
                Pattern::Strided(slope / size)
            }
            _ => Pattern::Scattered,
        };
        let guards = &instance.copy.guards;
        let mut relevant = instance.copy.clone();
        relevant.guards.retain(|guard| writes || guard.kind != Cut::Repeated);
        if pattern == Pattern::Same
            && !writes
            && guard.is_none()
            && relevant.guards.iter().all(|g| g.kind == Cut::Tail || !g.cond.involves(Var::is_lane))
        {
            relevant.guards.retain(|guard| guard.kind != Cut::Tail);
        }
        if let (Base::Scratch { bytes, padded: true, .. }, Some(entered)) =
            (base, self.tile.strip_guards)
            && matches!(pattern, Pattern::Same | Pattern::Ascending)
        {
            if guards.len() == entered && (pattern == Pattern::Ascending || !writes) {
                relevant.guards.clear();
            } else if !writes {
                // Under later guards the address may be wild, but then the value does not matter.
                let (slope, start) =
                    offset.linear_in(Var::Lane(self.tile.lanes)).unwrap_or_default();
                let reach = &slope * i64::from(self.tile.lanes - 1) + size;
                offset = Expr::max_of([Expr::min_of([start, bytes - reach]), 0.into()])
                    + slope * Var::Lane(self.tile.lanes);
                relevant.guards.clear();
            }
        }
        let mask = self.mask(&relevant, 0);
        Some(Address {
            base: match base {
                Base::Param(param) => Start::Pointer(self.params[param]),
                Base::Scratch { .. } => Start::Pointer(self.scratch[&place.array]),
                Base::Rows(rows) => Start::Row(Row {
                    rows: rows.clone(),
                    number: row.unwrap_or_default(),
                    stride: strides[0].clone(),
                    mask,
                }),
            },
            offset,
            pattern,
            ty: if place.ty == Type::I1 { Type::I8 } else { place.ty },
            mem: Mem {
                align: place.align.min(place.ty.lane_bytes()),
                class: Some(place.array.index() as u32),
            },
            mask: self.both(mask, guard),
        })
    }

    pub fn pointer(&mut self, at: &Address, lane: u16) -> Value {
        let (base, offset) = match &at.base {
            Start::Pointer(base) => (*base, at.offset.clone()),
            Start::Row(row) => {
                (self.row_pointer(row, lane), &at.offset - &row.stride * &row.number)
            }
        };
        let offset = offset.substitute(&|var| var.is_lane().then(|| i64::from(lane).into()));
        let parts = [&offset - offset.constant(), offset.constant().into()];
        parts.iter().filter(|part| !part.is_zero()).fold(base, |pointer, part| {
            let bytes = self.expr(part);
            self.pure(Op::PtrAdd, Flags::NONE, &[pointer, bytes], Type::PTR)
        })
    }

    fn guarded_pointer(&mut self, at: &Address, lane: u16, on: Option<Value>) -> (Value, Mem) {
        let pointer = self.pointer(at, lane);
        let Some(on) = on else { return (pointer, at.mem) };
        let dummy = self.dummy_slot();
        (self.select(on, pointer, dummy), Mem::aligned(at.mem.align))
    }

    /// The lowest address of the lanes, and the mask in the order of memory.
    fn vector_operands(&mut self, at: &Address) -> (Value, Option<Value>) {
        let pointer = self
            .pointer(at, if at.pattern == Pattern::Ascending { 0 } else { self.tile.lanes - 1 });
        let mask = at.mask.map(|mask| self.widen(mask, self.tile.lanes));
        (pointer, mask.map(|mask| self.in_memory_order(at, mask)))
    }

    fn in_memory_order(&mut self, at: &Address, vector: Value) -> Value {
        if at.pattern == Pattern::Ascending {
            return vector;
        }
        self.shuffle([vector; 2], (0..self.tile.lanes).rev())
    }

    /// Truth values take a byte each in memory.
    fn convert(&mut self, cast: CastOp, value: Value, ty: Type) -> Value {
        if self.b.ty(value).lane() == ty {
            value
        } else {
            self.lanewise(Op::Cast(cast), Flags::NONE, &[value], ty)
        }
    }
}
