//! Calls of the C library, which leave `errno` as it was.

use super::emitter::Emitter;
use crate::expr::Expr;
use crate::ir::{Block, Effects, IntCmp, Mem, Type, Value};

impl Emitter<'_, '_> {
    /// Emits calls to a runtime library, which may change `errno` even when they succeed.
    pub fn keeping_errno<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        if !self.unit.target.hosted {
            return calls(self);
        }
        let errno = self.errno_address();
        let saved = self.b.load(Type::I32, errno, Mem::aligned(4));
        let result = calls(self);
        self.b.store(errno, saved, Mem::aligned(4));
        result
    }

    pub fn errno_address(&mut self) -> Value {
        self.call("__errno_location", &[], Type::PTR)
    }

    /// A call to the C library or the OpenMP runtime.
    pub fn call(&mut self, name: &str, args: &[Value], ty: Type) -> Value {
        self.b.call(name, Effects::Any, args, Some(ty)).expect("a call with a type has a result")
    }

    /// Goes on only if there is memory.
    pub fn malloc(&mut self, bytes: &Expr, give_up: Block) -> Value {
        let (bytes, null) = (self.expr(bytes), self.b.function_mut().constant(Type::PTR, 0));
        let memory = self.keeping_errno(|this| this.call("malloc", &[bytes], Type::PTR));
        let granted = self.compare(IntCmp::Ne, memory, null);
        self.go_on_if(granted, give_up);
        memory
    }

    pub fn free(&mut self, memory: Value) {
        self.keeping_errno(|this| this.b.call("free", Effects::Any, &[memory], None));
    }
}
