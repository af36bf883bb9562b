//! Calls: of intrinsics, of the math library, of pure functions and of our own code.

use polyloom::ir::{Callee, CastOp, Effects, Errno, Op, Type};

use super::instruction::checked_operation;
use super::{Importer, describe};
use crate::spelling::{self, from_llvm, import_type};
use crate::sys::{CallFacts, Value};

/// Intrinsics that only inform LLVM. Export deletes those that would be left with a stale operand.
const HINTS: &[&str] = &["assume", "experimental.noalias.scope.decl", "donothing", "prefetch"];

/// The math functions that only ever fail by overflow or underflow, in their `double` spelling.
const RANGE_ERRORS: &[&str] =
    &["exp", "exp2", "exp10", "expm1", "cosh", "sinh", "ldexp", "scalbn", "scalbln", "hypot"];

impl Importer<'_> {
    pub(super) fn call(&mut self, call: Value) {
        if self.is_guard(call) {
            let no = self.out.function.constant(Type::I1, 0);
            self.values.insert(call, no);
            self.out.guards.push(call);
            return;
        }
        if call.intrinsic().and_then(|name| self.intrinsic(call, &name)).is_some() {
            return;
        }
        let facts = self.host.call_facts(call);
        match callee(call, facts) {
            Some(callee) => {
                let args = self.values(call.arguments());
                self.emit(call, Op::Call(callee), &args);
            }
            None => self.opaque(call, if is_pure(facts) { Effects::None } else { Effects::Any }),
        }
    }

    fn is_guard(&self, inst: Value) -> bool {
        inst.callee().is_some_and(self.is_run)
    }

    /// Imports an intrinsic that needs no call in the IR.
    fn intrinsic(&mut self, call: Value, name: &str) -> Option<()> {
        let args = call.arguments();
        match name {
            _ if HINTS.contains(&name) || checked_operation(call).is_some() => {}
            "lifetime.start" | "lifetime.end" => self.out.lifetime_markers.push(call),
            _ if describe::opaque_type(call).is_some() => return None,
            "expect" | "expect.with.probability" => {
                let value = self.value(args[0]);
                self.alias(call, value);
            }
            "threadlocal.address" => self.thread_local(call, args[0]),
            "memset" | "memset.inline" | "memcpy" | "memcpy.inline" | "memmove" => {
                let is_volatile = args[3].zero_extended() != 0;
                if is_volatile {
                    return None;
                }
                let mut args = self.values(args[..3].iter().copied());
                args[2] = self.widened(args[2], CastOp::ZExt);
                let op = if name.starts_with("memset") { Op::MemSet } else { Op::MemMove };
                self.emit(call, op, &args);
            }
            _ => {
                let op = from_llvm(spelling::INTRINSICS, name)?;
                let count = args.len() - usize::from(spelling::has_poison_flag(&op));
                let args = self.values(args[..count].iter().copied());
                self.emit(call, op, &args);
            }
        }
        Some(())
    }

    /// A function runs on one thread, so the address is a parameter. That also keeps worker
    /// threads from using their own copies.
    fn thread_local(&mut self, call: Value, global: Value) {
        let known = self.out.thread_locals.iter().find(|it| it.1 == global).map(|it| it.0);
        let param = known.unwrap_or_else(|| {
            let entry = self.out.function.entry();
            let param = self.out.function.add_param(entry, Type::PTR);
            self.describe_global(param, global);
            self.out.thread_locals.push((param, global));
            param
        });
        self.alias(call, param);
    }
}

fn is_pure(facts: CallFacts) -> bool {
    facts.no_memory && facts.returns && !facts.convergent
}

/// The callee, if it frees memory, or if generated code could call it by name on any thread.
fn callee(call: Value, facts: CallFacts) -> Option<Callee> {
    let function = call.callee().filter(|_| describe::opaque_type(call).is_none())?;
    let callee = Callee { name: function.name(), effects: Effects::Any };
    // Memory that is freed unread is dead, which the optimizer sees only if it knows the callee.
    if callee.deallocator().is_some() && facts.library && !function.is_local() {
        return Some(callee);
    }
    // A pure function of nothing, like `__errno_location`, gives each thread its own answer.
    let is_nameable = (!function.is_local() || is_pure(facts) && !function.name().is_empty())
        && call.is_plain_call_of(function)
        && call.called_type() == function.ty()
        && !function.ty().is_variadic()
        && !call.arguments().is_empty();
    if !is_nameable {
        return None;
    }
    let is_math = call.arguments().into_iter().any(|arg| import_type(arg.ty()).is_float());
    let effects = match function.intrinsic() {
        // Other intrinsics, such as a target's own, may want operands that are literal constants.
        Some(base) if !is_math || base.contains('.') && !base.ends_with(".sat") => return None,
        _ if is_pure(facts) => Effects::None,
        None if is_math && facts.library && facts.only_errno && facts.returns => {
            Effects::Errno(errno(&callee.name))
        }
        _ => return None,
    };
    Some(Callee { effects, ..callee })
}

fn errno(function: &str) -> Errno {
    match function.strip_suffix('f').unwrap_or(function) {
        "sqrt" => Errno::Domain,
        name if RANGE_ERRORS.contains(&name) => Errno::Range,
        _ => Errno::Either,
    }
}
