//! Functions for parts of the code, and threads that run them.

use super::emitter::Emitter;
use super::entry::scratch_arrays;
use crate::ast::{Ast, Range};
use crate::expr::{Cond, Expr};
use crate::ir::{CastOp, Effects, Flags, Mem, Op, Type, Value};

/// With uneven work, each thread gets this many pieces, from alternate ends of each round.
const UNEVEN_ROUNDS: i64 = 4;

impl Emitter<'_, '_> {
    /// Everything that a function inside needs from this one.
    fn captures(&mut self) -> impl Iterator<Item = &mut Value> {
        let vars = self.frames.iter_mut().flat_map(|frame| &mut frame.vars).map(|(_, value)| value);
        vars.chain(self.params.values_mut()).chain(self.scratch.values_mut())
    }

    /// Defines a function that takes a context and `extra` integers. Returns its name and the context.
    pub fn outline(
        &mut self,
        what: &str,
        extra: usize,
        body: impl FnOnce(&mut Emitter, &str, &[Value]),
    ) -> (String, Value) {
        let values: Vec<Value> = self.captures().map(|value| *value).collect();
        let types: Vec<Type> = values.iter().map(|&value| self.b.ty(value)).collect();
        let context = self.b.stack_slot(8 * values.len().max(1) as u32);
        for (position, &value) in values.iter().enumerate() {
            let slot = self.slot(context, position);
            self.b.store(slot, value, Mem::aligned(8));
        }
        self.unit.started += 1;
        let name = format!("{}.{what}{}", self.unit.name, self.unit.started);
        let params = [vec![Type::PTR], vec![Type::I64; extra]].concat();
        let mut inner = Emitter::new(self.unit, name.clone(), &params, &[]);
        inner.frame().vars = self.frames.iter().flat_map(|frame| frame.vars.clone()).collect();
        (inner.params, inner.scratch) = (self.params.clone(), self.scratch.clone());
        (inner.tile, inner.threads) = (self.tile.clone(), self.threads);
        let args = inner.b.function().params().to_vec();
        let load = |(position, ty): (usize, Type)| {
            let slot = inner.slot(args[0], position);
            inner.b.load(ty, slot, Mem::aligned(8))
        };
        let loaded: Vec<Value> = types.into_iter().enumerate().map(load).collect();
        inner.captures().zip(loaded).for_each(|(value, loaded)| *value = loaded);
        body(&mut inner, &name, &args);
        inner.b.ret(&[]);
        let function = inner.b.finish();
        self.unit.helpers.push(function);
        (name, context)
    }

    pub fn slot(&mut self, base: Value, position: usize) -> Value {
        let offset = self.int(8 * position as i64);
        self.b.ptr_add(base, offset)
    }

    /// Calls `omp_get_*`.
    pub fn ask_runtime(&mut self, question: &str) -> Value {
        let answer = self.call(question, &[], Type::I32);
        self.b.cast(CastOp::SExt, answer, Type::I64)
    }

    pub fn threads(
        &mut self,
        range: &Range,
        multiple: i64,
        even: bool,
        worthwhile: &Cond,
        body: &Ast,
    ) {
        self.share(range, multiple, even, worthwhile, |this, own| {
            this.use_scratch_of(own);
            this.node(body);
        });
    }

    /// Moves on to the scratch memory of one thread.
    pub fn use_scratch_of(&mut self, thread: &Expr) {
        let (_, stride) = self.threads.expect("the entry has counted the threads");
        let skipped = self.expr(&(thread * stride));
        for (array, ..) in scratch_arrays(self.unit.ast).filter(|&(_, _, per_thread)| per_thread) {
            let start = self.b.ptr_add(self.scratch[&array], skipped);
            self.scratch.insert(array, start);
        }
    }

    /// Has each thread run `body`, which gets its number, on its pieces of `range`.
    pub fn share(
        &mut self,
        range: &Range,
        multiple: i64,
        even: bool,
        worthwhile: &Cond,
        body: impl FnOnce(&mut Emitter, &Expr),
    ) {
        let (most, _) = self.threads.expect("the entry has counted the threads");
        let (share, context) = self.outline("share", 2, |this, _, args| {
            let (own, all) = (Expr::from(this.name(args[1])), Expr::from(this.name(args[2])));
            let (low, high) = (this.resolve(&range.low), this.resolve(&range.high));
            let rounds = Expr::select(
                Cond::all([Cond::from(!even), Cond::lt(1, &all)]),
                UNEVEN_ROUNDS.into(),
                1.into(),
            );
            let size = this.named(
                &(((&high - &low).div_by(&(&all * &rounds)) + 1).ceil_div(multiple) * multiple),
            );
            this.count(&0.into(), &(rounds - 1), &1.into(), Some(1), |this, round| {
                let round = Expr::from(this.name(round));
                let turn = Expr::select(Cond::zero(round.modulo(2)), own.clone(), &all - 1 - &own);
                let first = this.expr(&(&low + (&round * &all + turn) * &size));
                this.bind(range.first, first);
                let last = this.expr(&Expr::min_of([&size - 1 + range.first, high.clone()]));
                this.bind(range.last, last);
                let occupied = this
                    .cond(&Cond::all([Cond::le(&low, &high), Cond::le(range.first, range.last)]));
                this.only_if(Some(occupied), |this| body(this, &own));
            });
        });
        let worker = format!("{share}.worker");
        let mut start = Emitter::new(self.unit, worker.clone(), &[Type::PTR], &[]);
        let args = [
            start.b.param(0),
            start.ask_runtime("omp_get_thread_num"),
            start.ask_runtime("omp_get_num_threads"),
        ];
        start.b.call(&share, Effects::Any, &args, None);
        start.b.ret(&[]);
        let function = start.b.finish();
        self.unit.helpers.push(function);

        let worthwhile = if self.unit.always { &Cond::TRUE } else { worthwhile };
        let parallel = self
            .cond(&Cond::all([self.tile.copies[0].resolve_cond(worthwhile), Cond::lt(1, most)]));
        let fork = |this: &mut Self| {
            let worker = this.b.emit(Op::FuncAddr(worker), Flags::NONE, &[], Type::PTR);
            let args =
                [worker, context, this.expr_as(&most.into(), Type::I32), this.b.int(Type::I32, 0)];
            this.keeping_errno(|this| this.b.call("GOMP_parallel", Effects::Any, &args, None));
        };
        self.if_else(parallel, fork, |this| {
            let args = [context, this.int(0), this.int(1)];
            this.b.call(&share, Effects::Any, &args, None);
        });
    }
}
