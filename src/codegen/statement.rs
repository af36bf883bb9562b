//! Statements: all copies compute their values, and then all copies store.

use std::collections::HashMap;

use super::emitter::{Copy, Emitter};
use crate::ast::Ast;
use crate::expr::{Cond, Expr};
use crate::ir::{Flags, FloatCmp, Op, TernaryOp, Type, UnaryOp, Value};
use crate::scop::{Assignment, Node, NodeId, Place};

/// One copy of one statement.
pub(super) struct Instance {
    pub copy: Copy,
    pub counters: Vec<Expr>,
    pub values: HashMap<NodeId, Value>,
    /// A guard that a branch has already tested.
    holds: Option<NodeId>,
}

impl Instance {
    pub fn new(copy: &Copy, counters: &[Expr]) -> Instance {
        Instance {
            copy: copy.clone(),
            counters: counters.to_vec(),
            values: HashMap::new(),
            holds: None,
        }
    }

    /// An expression in the statement's counters, in terms of variables that have values.
    pub fn resolve(&self, expr: &Expr) -> Expr {
        self.copy.resolve(&expr.at(&self.counters))
    }

    pub fn resolve_place(&self, place: &Place) -> Place {
        Place {
            subscripts: place.subscripts.iter().map(|subscript| self.resolve(subscript)).collect(),
            ..place.clone()
        }
    }

    fn guard(&self, guard: Option<NodeId>) -> Option<Value> {
        guard.filter(|_| guard != self.holds).map(|guard| self.values[&guard])
    }
}

/// The statements of `ast`, with the values of their counters; `None` if it has any control flow.
pub(super) fn assignments(ast: &Ast) -> Option<Vec<(&[Expr], &Assignment)>> {
    match ast {
        Ast::Block(parts) => {
            Some(parts.iter().map(assignments).collect::<Option<Vec<_>>>()?.concat())
        }
        Ast::Stmt(_, counters, assignment) => {
            Some(vec![(counters, assignment.as_ref().expect("bodies were checked"))])
        }
        _ => None,
    }
}

impl Emitter<'_, '_> {
    /// Statements with no control flow between them.
    pub fn statements(&mut self, run: &[Ast]) {
        let all: Vec<_> =
            run.iter().flat_map(|stmt| assignments(stmt).unwrap_or_default()).collect();
        let guards: Vec<_> =
            all.iter().map(|&(counters, own)| (counters, self.deciding(own))).collect();
        let mut rest = &all[..];
        for alike in guards.chunk_by(|a, b| a == b) {
            let (some, (counters, guard)) =
                (rest.split_off(..alike.len()).unwrap_or_default(), alike[0]);
            let emit = |this: &mut Self| {
                some.iter().for_each(|(counters, own)| this.statement(counters, own))
            };
            match guard.filter(|&guard| self.is_worth_skipping(some, guard)) {
                Some(guard) => self.unless_all_off(counters, guard, emit),
                None => emit(self),
            }
        }
        self.release(|_| true);
    }

    fn statement(&mut self, counters: &[Expr], assignment: &Assignment) {
        let mut instances: Vec<Instance> =
            self.tile.copies.iter().map(|copy| Instance::new(copy, counters)).collect();
        let mut branch = None;
        if let (Some(guard), [only], 1) = (assignment.guard, &mut instances[..], self.tile.lanes)
            && only.copy.guards.is_empty()
        {
            self.evaluate(std::slice::from_mut(only), &[guard]);
            (branch, only.holds) = (Some(only.values[&guard]), Some(guard));
        }
        self.only_if(branch, |this| {
            // In a square, the copies are there to hide each other's latency, so they take turns.
            let together = if this.squares.is_some() { instances.len() } else { 1 };
            instances
                .chunks_mut(together)
                .for_each(|some| this.evaluate(some, &assignment.roots()));
            for instance in &instances {
                this.write(
                    instance,
                    &assignment.target,
                    instance.values[&assignment.value],
                    instance.guard(assignment.guard),
                );
            }
        });
    }

    /// Reads a place without subscripts, outside all loops.
    pub fn read_scalar(&mut self, place: &Place) -> Value {
        self.read(&Instance::new(&Copy::default(), &[]), place, None)
    }

    /// The lanes for which the guards of `copy`, from the given one on, hold.
    pub fn mask(&mut self, copy: &Copy, from: usize) -> Option<Value> {
        self.test(&Cond::all(copy.guards.iter().skip(from).map(|guard| guard.cond.clone())))
    }

    pub fn evaluate(&mut self, instances: &mut [Instance], roots: &[NodeId]) {
        let nodes = &self.unit.ast.scop.nodes;
        let count = instances.len();
        for (id, position) in nodes
            .reachable(roots)
            .into_iter()
            .flat_map(|id| (0..count).map(move |position| (id, position)))
        {
            let instance = &mut instances[position];
            if instance.values.contains_key(&id) {
                continue;
            }
            let value = match &nodes[id] {
                Node::Const(ty, bits) => self.b.function_mut().constant(*ty, *bits),
                Node::Param(_, param) => self.params[param],
                Node::Index(ty, expr) => self.expr_as(&instance.resolve(expr), *ty),
                Node::Read(place, guard) => self.read(instance, place, instance.guard(*guard)),
                Node::Apply { op, flags, args, ty, guard } => {
                    let mut args: Vec<Value> =
                        args.iter().map(|arg| instance.values[arg]).collect();
                    if matches!(op, Op::Ternary(TernaryOp::MulAdd | TernaryOp::Fma)) {
                        self.negate_the_vector(&mut args[..2]);
                    }
                    if op.is_speculatable() || self.has_safe_divisor(op, &args) {
                        self.lanewise(op.clone(), *flags, &args, *ty)
                    } else {
                        let mask = self.mask(&instance.copy, 0);
                        let mask = self.both(mask, instance.guard(*guard));
                        self.risky(op, *flags, &args, *ty, mask)
                    }
                }
            };
            instance.values.insert(id, value);
        }
    }

    /// Moves a negation from a scalar factor to a vector one, where it folds into the instruction.
    /// The scalar can then be broadcast straight from memory.
    fn negate_the_vector(&mut self, factors: &mut [Value]) {
        for (scalar, vector) in [(0, 1), (1, 0)] {
            let negated = self
                .b
                .function()
                .def_inst(factors[scalar])
                .filter(|inst| inst.op == Op::Unary(UnaryOp::FNeg));
            let (scalar_ty, vector_ty) = (self.b.ty(factors[scalar]), self.b.ty(factors[vector]));
            if let Some(operand) = negated
                .map(|inst| inst.args[0])
                .filter(|_| !scalar_ty.is_vector() && vector_ty.is_vector())
            {
                factors[vector] =
                    self.pure(Op::Unary(UnaryOp::FNeg), Flags::NONE, &[factors[vector]], vector_ty);
                factors[scalar] = operand;
            }
        }
    }

    fn has_safe_divisor(&self, op: &Op, args: &[Value]) -> bool {
        op.is_division() && self.b.function().as_int(args[1]).is_some_and(|divisor| divisor > 0)
    }

    /// An operation that must not run in lanes that are off.
    fn risky(
        &mut self,
        op: &Op,
        flags: Flags,
        args: &[Value],
        ty: Type,
        mut mask: Option<Value>,
    ) -> Value {
        let lanes = args.iter().map(|&arg| self.b.ty(arg).lanes).max().unwrap_or(1);
        if lanes == 1 {
            mask = mask.map(|mask| self.any_lane(mask));
        }
        match op {
            Op::Call(callee) if callee.is_sqrt() => {
                let zero = self.b.function_mut().constant(ty, 0);
                let negative =
                    self.lanewise(Op::FCmp(FloatCmp::Olt), Flags::NONE, &[args[0], zero], Type::I1);
                let fails = self.both(mask, Some(negative)).map(|fails| self.any_lane(fails));
                // The library's own call, on any bad operand, leaves `errno` as it should be.
                self.only_if(fails, |this| {
                    let bad = this.b.float(ty, -1.0);
                    this.b.emit(op.clone(), Flags::NONE, &[bad], ty);
                });
                self.lanewise(Op::Unary(UnaryOp::Sqrt), flags, args, ty)
            }
            Op::Load(_) => self.gather(ty, lanes, |this, lane| {
                let offset = this.lane_of(args[1], lane);
                let mut pointer = this.b.ptr_add(args[0], offset);
                if let Some(on) = mask.map(|mask| this.lane_of(mask, lane)) {
                    let dummy = this.dummy_slot();
                    pointer = this.select(on, pointer, dummy);
                }
                this.b.load(ty, pointer, crate::ir::Mem::aligned(1))
            }),
            Op::Call(_) => self.gather(ty, lanes, |this, lane| {
                let args: Vec<Value> = args.iter().map(|&arg| this.lane_of(arg, lane)).collect();
                let on = mask.map(|mask| this.lane_of(mask, lane));
                this.value_if(on, ty, |this| this.b.emit(op.clone(), flags, &args, ty))
            }),
            _ => {
                let one = self.b.int(ty, 1);
                let divisor = mask.map_or(args[1], |mask| self.select(mask, args[1], one));
                self.lanewise(op.clone(), flags, &[args[0], divisor], ty)
            }
        }
    }

    /// A vector whose lanes are computed one by one.
    pub fn gather(
        &mut self,
        ty: Type,
        lanes: u16,
        mut lane_value: impl FnMut(&mut Self, u16) -> Value,
    ) -> Value {
        if lanes == 1 {
            return lane_value(self, 0);
        }
        let ty = ty.with_lanes(lanes);
        let empty = self.b.function_mut().constant(ty, 0);
        (0..lanes).fold(empty, |vector, lane| {
            let value = lane_value(self, lane);
            self.pure(Op::Insert(lane), Flags::NONE, &[vector, value], ty)
        })
    }
}
