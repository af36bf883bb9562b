//! Nodes whose bodies become functions of their own: threads, and bisection.

use super::emitter::Emitter;
use super::entry::scratch_arrays;
use crate::ast::{Ast, Bisection, Range};
use crate::expr::{Cond, Expr, Var};
use crate::ir::{BinaryOp, CastOp, Effects, Flags, IntCmp, Mem, Op, Type, UnaryOp, Value};

/// With uneven work, each thread gets this many pieces, from alternate ends of each round.
const UNEVEN_ROUNDS: i64 = 4;
/// A side that need not be cut is still halved down to this many grains, to stay in cache.
const IDLE_GRAINS: i64 = 16;

impl Emitter<'_, '_> {
    /// Everything that a function inside needs from this one.
    fn captures(&mut self) -> impl Iterator<Item = &mut Value> {
        let vars = self.frames.iter_mut().flat_map(|frame| &mut frame.vars).map(|(_, value)| value);
        vars.chain(self.params.values_mut()).chain(self.scratch.values_mut())
    }

    /// Defines a function that takes a context and `extra` integers. Returns its name and the context.
    fn outline(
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
        let (most, scratch_stride) = self.threads.expect("the entry has counted the threads");
        let (share, context) = self.outline("share", 2, |this, _, args| {
            let (own, all) = (Expr::from(this.name(args[1])), Expr::from(this.name(args[2])));
            let skipped = this.expr(&(&own * scratch_stride));
            for (array, ..) in
                scratch_arrays(this.unit.ast).filter(|&(_, _, per_thread)| per_thread)
            {
                let start = this.b.ptr_add(this.scratch[&array], skipped);
                this.scratch.insert(array, start);
            }
            let (low, high) = (this.resolve(&range.low), this.resolve(&range.high));
            let rounds = Expr::select(
                Cond::all([Cond::from(!even), Cond::lt(1, &all)]),
                UNEVEN_ROUNDS.into(),
                1.into(),
            );
            let size = this.expr(
                &(((&high - &low).div_by(&(&all * &rounds)) + 1).ceil_div(multiple) * multiple),
            );
            let size = Expr::from(this.name(size));
            this.count(&0.into(), &(rounds - 1), &1.into(), Some(1), |this, round| {
                let round = Expr::from(this.name(round));
                let turn = Expr::select(Cond::zero(round.modulo(2)), own.clone(), &all - 1 - &own);
                let first = this.expr(&(&low + (&round * &all + turn) * &size));
                this.bind(range.first, first);
                let last = this.expr(&Expr::min_of([&size - 1 + range.first, high.clone()]));
                this.bind(range.last, last);
                let occupied = this
                    .cond(&Cond::all([Cond::le(&low, &high), Cond::le(range.first, range.last)]));
                this.only_if(Some(occupied), |this| this.node(body));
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

    pub fn bisect(&mut self, bisection: &Bisection) {
        let vars: Vec<Var> =
            bisection.ranges.iter().flat_map(|range| [range.first, range.last]).collect();
        let (name, context) = self.outline("bisect", vars.len(), |this, name, args| {
            vars.iter().zip(&args[1..]).for_each(|(&var, &value)| this.bind(var, value));
            let resolve = |this: &Emitter, cond: &Cond| this.tile.copies[0].resolve_cond(cond);
            let occupied = this.test(&resolve(this, &bisection.occupied));
            this.only_if(occupied, |this| {
                let tangled = this.cond(&resolve(this, &bisection.tangled));
                this.if_else(
                    tangled,
                    |this| this.cut_or_run(bisection, name, args),
                    |this| this.node(&bisection.bulk),
                );
            });
        });
        let bounds: Vec<Expr> = bisection
            .ranges
            .iter()
            .flat_map(|range| [self.resolve(&range.low), self.resolve(&range.high)])
            .collect();
        let occupied =
            self.test(&Cond::all(bounds.chunks(2).map(|side| Cond::le(&side[0], &side[1]))));
        let args: Vec<Value> =
            [context].into_iter().chain(bounds.iter().map(|bound| self.expr(bound))).collect();
        self.only_if(occupied, |this| _ = this.b.call(&name, Effects::Any, &args, None));
    }

    /// Cuts at the multiple of the greatest power of two grains that lies inside a side. So all sides
    /// are cut at the same values, and boxes line up with the diagonals of the domain.
    fn cut_or_run(&mut self, bisection: &Bisection, name: &str, args: &[Value]) {
        let (zero, top) = (self.int(0), self.int(63));
        let (mut best_level, mut best_side, mut best_cut) = (self.int(-1), zero, zero);
        for (side, (range, helps)) in bisection.ranges.iter().zip(&bisection.helps).enumerate() {
            let [first, last] = [range.first, range.last]
                .map(|end| self.expr(&Expr::from(end).div(bisection.grain)));
            let differing = self.binary(BinaryOp::Xor, first, last);
            let zeros = self.b.unary(UnaryOp::Ctlz, differing);
            let level = self.binary(BinaryOp::Sub, top, zeros);
            let is_long =
                Cond::le(IDLE_GRAINS * bisection.grain, Expr::from(range.last) - range.first);
            let wanted = self.cond(&Cond::any([self.tile.copies[0].resolve_cond(helps), is_long]));
            let coarser = self.compare(IntCmp::Sgt, level, best_level);
            let better = self.binary(BinaryOp::And, wanted, coarser);
            let shift = self.binary(BinaryOp::SMax, level, zero);
            let kept = self.binary(BinaryOp::AShr, last, shift);
            let (cut, side) = (self.binary(BinaryOp::Shl, kept, shift), self.int(side as i64));
            (best_level, best_side, best_cut) = (
                self.select(better, level, best_level),
                self.select(better, side, best_side),
                self.select(better, cut, best_cut),
            );
        }
        let can_cut = self.compare(IntCmp::Sge, best_level, zero);
        let halves = |this: &mut Self| {
            let (side, cut) =
                (this.name(best_side), Expr::from(this.name(best_cut)) * bisection.grain);
            for upper in [false, true] {
                let mut half = vec![args[0]];
                for (position, range) in bisection.ranges.iter().enumerate() {
                    let chosen = |now: bool| {
                        Cond::all([Cond::equal(side, position as i64), Cond::from(now)])
                    };
                    half.push(this.expr(&Expr::select(
                        chosen(upper),
                        cut.clone(),
                        range.first.into(),
                    )));
                    half.push(this.expr(&Expr::select(
                        chosen(!upper),
                        &cut - 1,
                        range.last.into(),
                    )));
                }
                this.b.call(name, Effects::Any, &half, None);
            }
        };
        self.if_else(can_cut, halves, |this| this.node(&bisection.base));
    }
}
