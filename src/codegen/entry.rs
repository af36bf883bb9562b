//! The way into new code: the size gate, parameters, run-time checks and scratch memory.

use std::collections::BTreeSet;

use super::emitter::{Emitter, Unit};
use super::threads::Threads;
use crate::ast::{Base, IslAst, Layout};
use crate::expr::{Cond, Expr, ParamId, Var};
use crate::ir::{BinaryOp, Block, CastOp, Flags, Function, Mem, Op, Type, UnaryOp, Value};
use crate::scop::{ArrayId, MAX_PARAM_BITS, ParamSource, Place, Scop, Storage};

/// Sizes that need more scratch memory than this run the original.
const MAX_SCRATCH_BYTES: i64 = 256 << 20;

/// Each array that needs allocating, with its size and whether each thread has its own.
pub(super) fn scratch_arrays(ast: &IslAst) -> impl Iterator<Item = (ArrayId, &Expr, bool)> {
    ast.layouts.iter().filter_map(|(&array, layout)| match layout {
        Layout::Memory { base: Base::Scratch { bytes, per_thread, .. }, .. } => {
            Some((array, bytes, *per_thread))
        }
        _ => None,
    })
}

fn params_of(vars: BTreeSet<Var>) -> impl Iterator<Item = ParamId> {
    vars.into_iter().filter_map(Var::as_param)
}

/// The size test as a function of its own, if it needs no more than arithmetic on the inputs.
pub(super) fn gate(unit: &mut Unit) -> Option<Function> {
    let (ast, scop) = (unit.ast, &unit.ast.scop);
    let mut needed: BTreeSet<ParamId> = params_of(ast.worthwhile.vars()).collect();
    for param in scop.param_order.iter().rev() {
        match &scop.params[*param].source {
            _ if !needed.contains(param) => {}
            ParamSource::Input(_) | ParamSource::Const(_) => {}
            ParamSource::Formula(formula) => needed.extend(params_of(formula.vars())),
            ParamSource::Apply { op, args, .. } if op.is_speculatable() => needed.extend(args),
            _ => return None,
        }
    }
    if ast.worthwhile.is_true() {
        return None;
    }
    let name = format!("{}.gate", unit.name);
    let mut emitter = Emitter::new(unit, name, &scop.inputs, &[Type::I1]);
    scop.param_order
        .iter()
        .filter(|param| needed.contains(param))
        .for_each(|&param| emitter.define(param, None));
    let worthwhile = emitter.cond(&ast.worthwhile);
    emitter.b.ret(&[worthwhile]);
    Some(emitter.b.finish())
}

/// The function that checks the assumptions, and the sizes too if `gated`, and then runs the loops.
pub(super) fn run(unit: &mut Unit, gated: bool, always: bool) -> Function {
    let (ast, scop) = (unit.ast, &unit.ast.scop);
    let params = [&scop.inputs[..], &[Type::PTR]].concat();
    let mut emitter = Emitter::new(unit, unit.name.to_owned(), &params, &[Type::I1]);
    let give_up = emitter.b.new_block();
    emitter.overflowed = Some(emitter.b.int(Type::I1, 0));
    emitter.check_assumptions(scop, gated.then_some(&ast.worthwhile), give_up);
    for assumption in scop.assumptions.iter().filter(|assumption| !assumption.apart.is_empty()) {
        emitter.check_apart(&assumption.apart, always, give_up);
    }
    let memory = emitter.allocate(give_up);
    emitter.node(&ast.root);
    emitter.store_outputs(emitter.b.param(scop.inputs.len()));
    if let Some(memory) = memory {
        emitter.free(memory);
    }
    for (block, ran) in [(emitter.b.current(), 1), (give_up, 0)] {
        emitter.b.switch_to(block);
        let ran = emitter.b.int(Type::I1, ran);
        emitter.b.ret(&[ran]);
    }
    emitter.b.finish()
}

impl Emitter<'_, '_> {
    /// Goes on only if `cond` holds, and no checked arithmetic has overflowed.
    pub(super) fn insist(&mut self, cond: &Cond, give_up: Block) {
        let (holds, no) = (self.cond(cond), self.b.int(Type::I1, 0));
        let overflowed = self.overflowed.as_mut().map_or(no, |flag| std::mem::replace(flag, no));
        let fine = self.select(overflowed, no, holds);
        self.go_on_if(fine, give_up);
    }

    /// Each assumption is checked before the first operation that may trap and that it can precede.
    fn check_assumptions(&mut self, scop: &Scop, mut worthwhile: Option<&Cond>, give_up: Block) {
        let mut pending: Vec<&Cond> =
            scop.assumptions.iter().map(|assumption| &assumption.cond).collect();
        for &param in &scop.param_order {
            let mut when = None;
            if let ParamSource::Apply { op, when: runs, .. } = &scop.params[param].source
                && !op.is_speculatable()
            {
                when = self.test(runs);
                let ready: Vec<&Cond> =
                    pending.extract_if(.., |cond| self.can_evaluate(cond)).collect();
                self.insist(&Cond::all(ready.into_iter().cloned()), give_up);
            }
            self.define(param, when);
            if let Some(cond) = worthwhile.take_if(|cond| self.can_evaluate(cond)) {
                self.insist(cond, give_up);
            }
        }
        self.insist(&Cond::all(pending.into_iter().chain(worthwhile).cloned()), give_up);
        let mut fitting = Vec::new();
        for (var, expr) in &self.unit.ast.setup {
            let value = self.expr(expr);
            self.bind(*var, value);
            fitting.extend([
                Cond::le(-1i64 << MAX_PARAM_BITS, *var),
                Cond::le(*var, 1i64 << MAX_PARAM_BITS),
            ]);
        }
        self.insist(&Cond::all(fitting), give_up);
    }

    fn can_evaluate(&self, cond: &Cond) -> bool {
        params_of(cond.vars()).all(|param| self.params.contains_key(&param))
    }

    fn define(&mut self, id: ParamId, when: Option<Value>) {
        let param = &self.unit.ast.scop.params[id];
        let value = match &param.source {
            ParamSource::Input(position) => self.b.param(*position),
            ParamSource::Const(bits) => self.b.function_mut().constant(param.ty, *bits),
            ParamSource::Formula(formula) => self.expr(formula),
            ParamSource::Errno => self.errno_address(),
            ParamSource::Apply { op, flags, args, .. } => {
                let args: Vec<Value> = args.iter().map(|arg| self.params[arg]).collect();
                self.value_if(when, param.ty, |this| {
                    this.b.emit(op.clone(), *flags, &args, param.ty)
                })
            }
        };
        // The original may never look at a value that is poison, but the checks do.
        let value = if matches!(param.source, ParamSource::Const(_)) {
            value
        } else {
            self.b.unary(UnaryOp::Freeze, value)
        };
        self.params.insert(id, value);
        let number = match param.ty {
            Type::I64 => value,
            Type::PTR => self.b.cast(CastOp::PtrToInt, value, Type::I64),
            ty if ty.is_int() => self.b.cast(CastOp::SExt, value, Type::I64),
            _ => return,
        };
        self.bind(Var::Param(id), number);
    }

    /// Gets one block of memory for all scratch arrays, and ends the checked arithmetic.
    fn allocate(&mut self, give_up: Block) -> Option<Value> {
        let ast = self.unit.ast;
        let line = i64::from(self.unit.target.cache_line_bytes);
        let (mut sizes, mut starts) = ([Expr::from(0), Expr::from(0)], Vec::new());
        for (array, bytes, per_thread) in scratch_arrays(ast) {
            let size = &mut sizes[usize::from(per_thread)];
            starts.push((array, size.clone(), per_thread));
            *size = &*size + bytes.ceil_div(line) * line;
        }
        let [shared, private] = sizes;
        let (mut total, mut errnos_start) = (&shared + line, None);
        if ast.scop.schedule.has_threads() {
            // A size that overflows only makes this guess wrong.
            let checking = self.overflowed.take();
            let wanted = self
                .nested(|this| if this.unit.always { None } else { this.test(&ast.wants_threads) });
            let asked = self.value_if(wanted, Type::I64, |this| {
                this.keeping_errno(|this| this.ask_runtime("omp_get_max_threads", &[]))
            });
            let one = self.int(1);
            let most = self.binary(BinaryOp::SMax, asked, one);
            self.overflowed = checking;
            let stride = self.expr(&private);
            let (most, stride) = (self.name(most), self.name(stride));
            let sets_errno =
                ast.scop.schedule.stmts().into_iter().any(|stmt| ast.scop.sets_errno(stmt));
            let errnos = (sets_errno && self.unit.target.hosted).then(|| self.fresh());
            self.threads = Some(Threads { most, stride, errnos });
            total = total + Expr::from(most) * stride;
            errnos_start = errnos.map(|var| (var, &total - line));
            total = total + Expr::from(most) * (4 * i64::from(errnos.is_some()));
        }
        self.insist(&Cond::le(&total, MAX_SCRATCH_BYTES), give_up);
        self.overflowed = None;
        if starts.is_empty() && errnos_start.is_none() {
            return None;
        }
        let memory = self.malloc(&total, give_up);
        let (address, zero, low_bits) =
            (self.b.cast(CastOp::PtrToInt, memory, Type::I64), self.int(0), self.int(line - 1));
        let negated = self.binary(BinaryOp::Sub, zero, address);
        let padding = self.binary(BinaryOp::And, negated, low_bits);
        let aligned = self.b.ptr_add(memory, padding);
        for (array, start, per_thread) in starts {
            let start = self.expr(&if per_thread { start + &shared } else { start });
            let start = self.pure(Op::PtrAdd, Flags::NONE, &[aligned, start], Type::PTR);
            self.scratch.insert(array, start);
        }
        if let Some((var, start)) = errnos_start {
            let start = self.expr(&start);
            let pointer = self.b.ptr_add(aligned, start);
            self.bind(var, pointer);
        }
        Some(memory)
    }

    fn store_outputs(&mut self, out: Value) {
        let scop = &self.unit.ast.scop;
        for (position, &array) in scop.outputs.iter().enumerate() {
            let Storage::Temporary(ty) = scop.arrays[array].storage else {
                unreachable!("an output is a scalar")
            };
            let (value, slot) =
                (self.read_scalar(&Place::scalar(array, ty)), self.slot(out, position));
            self.b.store(slot, value, Mem::aligned(8));
        }
    }
}
