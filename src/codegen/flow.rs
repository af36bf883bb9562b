//! Structured control flow: branches and counted loops.

use super::emitter::{Emitter, Frame};
use crate::expr::Expr;
use crate::ir::{BinaryOp, Block, Flags, IntCmp, Op, Type, Value, Variable};

impl Emitter<'_, '_> {
    /// Emits code that does not always run, or that runs again.
    pub fn nested<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        self.frames.push(Frame::default());
        self.loaded.clear();
        let result = emit(self);
        self.loaded.clear();
        self.frames.pop();
        result
    }

    pub fn if_else(
        &mut self,
        cond: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let [yes, no, after] = [(); 3].map(|()| self.b.new_block());
        self.b.branch(cond, yes, no);
        self.b.switch_to(yes);
        self.nested(then);
        self.b.jump(after);
        self.b.switch_to(no);
        self.nested(otherwise);
        self.b.jump(after);
        self.b.switch_to(after);
    }

    /// Emits `then`, under `cond` if there is one.
    pub fn only_if(&mut self, cond: Option<Value>, then: impl FnOnce(&mut Self)) {
        match cond {
            Some(cond) => self.if_else(cond, then, |_| {}),
            None => then(self),
        }
    }

    /// The value of `compute` if `cond` holds, and else zero.
    pub fn value_if(
        &mut self,
        cond: Option<Value>,
        ty: Type,
        compute: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (result, zero) = (self.b.variable(ty), self.b.function_mut().constant(ty, 0));
        self.b.set(result, zero);
        self.only_if(cond, |this| {
            let value = compute(this);
            this.b.set(result, value);
        });
        self.b.get(result)
    }

    /// Runs `body`, which returns whether to run it again.
    pub fn repeat(&mut self, unroll: Option<u32>, body: impl FnOnce(&mut Self) -> Value) {
        let [header, after] = [(); 2].map(|()| self.b.new_block());
        self.b.function_mut().blocks[header].hints.unroll = unroll;
        self.b.jump(header);
        self.b.switch_to(header);
        let again = self.nested(body);
        self.b.branch(again, header, after);
        self.b.switch_to(after);
    }

    /// `for (; counter <= last; counter += step) body(counter)`
    pub fn advance(
        &mut self,
        counter: Variable,
        last: Value,
        step: Value,
        unroll: Option<u32>,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let first = self.b.get(counter);
        let runs = self.compare(IntCmp::Sle, first, last);
        self.only_if(Some(runs), |this| {
            this.repeat(unroll, |this| {
                let current = this.b.get(counter);
                body(this, current);
                let next =
                    this.pure(Op::Binary(BinaryOp::Add), Flags::NSW, &[current, step], Type::I64);
                this.b.set(counter, next);
                this.compare(IntCmp::Sle, next, last)
            });
        });
    }

    /// A variable that starts as `first`.
    pub fn counter(&mut self, first: &Expr) -> Variable {
        let (counter, first) = (self.b.variable(Type::I64), self.expr(first));
        self.b.set(counter, first);
        counter
    }

    /// `for (i = first; i <= last; i += step) body(i)`
    pub fn count(
        &mut self,
        first: &Expr,
        last: &Expr,
        step: &Expr,
        unroll: Option<u32>,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let (counter, last, step) = (self.counter(first), self.expr(last), self.expr(step));
        self.advance(counter, last, step, unroll, body);
    }

    /// Goes on only if `holds`.
    pub fn go_on_if(&mut self, holds: Value, give_up: Block) {
        let next = self.b.new_block();
        self.b.branch(holds, next, give_up);
        self.b.switch_to(next);
    }
}
