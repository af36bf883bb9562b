//! Wraps a region's code in counters, which the program prints to standard error as it exits.
//!
//! The counters are not atomic: threads of the program that enter one region at once may lose counts.

use crate::RegionCode;
use crate::ir::{
    BinaryOp, Block, Builder, CastOp, Effects, Flags, Function, IntCmp, Mem, Op, Type, Value,
    Variable,
};

/// What counting code calls for the address of its region's counters. Whoever compiles the code must
/// give each region's module [`COUNTER_BYTES`] of static memory, zeroed and aligned to 8.
pub const COUNTERS: &str = "polyloom.counters";
/// The size of the memory behind [`COUNTERS`].
pub const COUNTER_BYTES: u32 = 32;

const STANDARD_ERROR: i64 = 2;
const MAX_DIGITS: usize = 20;

/// The counters, in the order of their slots and of the printed line.
#[derive(Clone, Copy)]
enum Counter {
    Entries,
    TooSmall,
    Failed,
    Cycles,
}

const CAPTIONS: [(Counter, &str); 4] = [
    (Counter::Entries, " entries, "),
    (Counter::TooSmall, " too small, "),
    (Counter::Failed, " failed checks, "),
    (Counter::Cycles, " cycles\n"),
];

/// `code`, counting. Its line starts with `label`.
pub(crate) fn counted(code: RegionCode, label: &str) -> RegionCode {
    let RegionCode { gate, mut module } = code;
    let run = &module.functions[0];
    let printer = printer(format!("{}.print", run.name), label);
    module.functions.insert(0, wrapper(run, gate.as_ref(), &printer));
    module.functions.extend(gate.into_iter().chain([printer]));
    RegionCode { gate: None, module }
}

fn wrapper(run: &Function, gate: Option<&Function>, printer: &Function) -> Function {
    let types: Vec<Type> = run.params().iter().map(|&param| run.ty(param)).collect();
    let mut b = Builder::new(format!("{}.count", run.name), &types, &[Type::I1]);
    let args: Vec<Value> = (0..types.len()).map(|position| b.param(position)).collect();
    let [first, next, large, small, ran, failed]: [Block; 6] =
        std::array::from_fn(|_| b.new_block());
    let [zero, one] = [0, 1].map(|value| b.int(Type::I64, value));

    let entries = add(&mut b, Counter::Entries, one);
    let is_first = b.icmp(IntCmp::Eq, entries, zero);
    b.branch(is_first, first, next);
    b.switch_to(first);
    let errno = call(&mut b, "__errno_location", &[], Type::PTR);
    let saved = b.load(Type::I32, errno, Mem::aligned(4));
    let print = b.emit(Op::FuncAddr(printer.name.clone()), Flags::NONE, &[], Type::PTR);
    call(&mut b, "atexit", &[print], Type::I32);
    b.store(errno, saved, Mem::aligned(4));
    b.jump(next);

    b.switch_to(next);
    let is_large = match gate {
        Some(gate) => call(&mut b, &gate.name, &args[..args.len() - 1], Type::I1),
        None => b.int(Type::I1, 1),
    };
    b.branch(is_large, large, small);
    b.switch_to(large);
    let start = call(&mut b, "llvm.readcyclecounter", &[], Type::I64);
    let has_run = call(&mut b, &run.name, &args, Type::I1);
    let end = call(&mut b, "llvm.readcyclecounter", &[], Type::I64);
    let cycles = b.binary(BinaryOp::Sub, end, start);
    add(&mut b, Counter::Cycles, cycles);
    b.branch(has_run, ran, failed);

    for (block, miss) in
        [(ran, None), (small, Some(Counter::TooSmall)), (failed, Some(Counter::Failed))]
    {
        b.switch_to(block);
        if let Some(counter) = miss {
            add(&mut b, counter, one);
        }
        let result = b.int(Type::I1, miss.is_none().into());
        b.ret(&[result]);
    }
    b.finish()
}

/// Fills a buffer from its end, as digits come last to first, and writes it at once.
fn printer(name: String, label: &str) -> Function {
    let mut b = Builder::new(name, &[], &[]);
    let label = format!("polyloom: {label}: ");
    let room =
        label.len() + CAPTIONS.iter().map(|(_, text)| MAX_DIGITS + text.len()).sum::<usize>();
    let (buffer, cursor) = (b.stack_slot(room as u32), b.variable(Type::I64));
    let end = b.int(Type::I64, room as i64);
    b.set(cursor, end);
    let line = Line { buffer, cursor };
    for (counter, caption) in CAPTIONS.into_iter().rev() {
        line.prepend_text(&mut b, caption);
        let address = slot(&mut b, counter);
        let count = b.load(Type::I64, address, Mem::aligned(8));
        line.prepend_number(&mut b, count);
    }
    line.prepend_text(&mut b, &label);
    let (start, file) = (b.get(cursor), b.int(Type::I32, STANDARD_ERROR));
    let (text, length) = (b.ptr_add(buffer, start), b.binary(BinaryOp::Sub, end, start));
    call(&mut b, "write", &[file, text, length], Type::I64);
    b.ret(&[]);
    b.finish()
}

struct Line {
    buffer: Value,
    /// The offset of the first byte so far.
    cursor: Variable,
}

impl Line {
    fn prepend(&self, b: &mut Builder, byte: Value) {
        let (old, one) = (b.get(self.cursor), b.int(Type::I64, 1));
        let new = b.binary(BinaryOp::Sub, old, one);
        let address = b.ptr_add(self.buffer, new);
        b.store(address, byte, Mem::aligned(1));
        b.set(self.cursor, new);
    }

    fn prepend_text(&self, b: &mut Builder, text: &str) {
        for byte in text.bytes().rev() {
            let byte = b.int(Type::I8, byte.into());
            self.prepend(b, byte);
        }
    }

    fn prepend_number(&self, b: &mut Builder, number: Value) {
        let (rest, each, done) = (b.variable(Type::I64), b.new_block(), b.new_block());
        let [zero, ten, digit_zero] = [0, 10, b'0'.into()].map(|value| b.int(Type::I64, value));
        b.set(rest, number);
        b.jump(each);
        b.switch_to(each);
        let number = b.get(rest);
        let [last, others] = [BinaryOp::URem, BinaryOp::UDiv].map(|op| b.binary(op, number, ten));
        let digit = b.binary(BinaryOp::Add, last, digit_zero);
        let digit = b.cast(CastOp::Trunc, digit, Type::I8);
        self.prepend(b, digit);
        b.set(rest, others);
        let has_more = b.icmp(IntCmp::Ne, others, zero);
        b.branch(has_more, each, done);
        b.switch_to(done);
    }
}

/// Returns the count before.
fn add(b: &mut Builder, counter: Counter, amount: Value) -> Value {
    let address = slot(b, counter);
    let old = b.load(Type::I64, address, Mem::aligned(8));
    let new = b.binary(BinaryOp::Add, old, amount);
    b.store(address, new, Mem::aligned(8));
    old
}

fn slot(b: &mut Builder, counter: Counter) -> Value {
    let (counters, offset) =
        (call(b, COUNTERS, &[], Type::PTR), b.int(Type::I64, 8 * counter as i64));
    b.ptr_add(counters, offset)
}

fn call(b: &mut Builder, name: &str, args: &[Value], ty: Type) -> Value {
    b.call(name, Effects::Any, args, Some(ty)).expect("a call with a type has a result")
}
