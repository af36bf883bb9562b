//! Random loop nests, rich in what the passes look for: accumulators, hoisted and carried values,
//! scratch rows, repeated stores and rotated loops. Their data are integers, so every fault shows.

use fastrand::Rng;
use polyloom::ir::{BinaryOp, Builder, Function, IntCmp, Mem, Type, Value, Variable};

const ROW: i64 = 16;
const MAX_DEPTH: usize = 3;
/// The parameters are `n`, `m`, two matrices and this row.
const SCRATCH: usize = 4;

/// A counter by its depth, plus a constant; or just the constant.
type Subscript = (Option<usize>, i64);

#[derive(Clone, Copy)]
struct Element {
    array: usize,
    row: Subscript,
    column: Subscript,
}

#[derive(Clone, Copy)]
struct Shape {
    /// `n`, `m`, a constant or the counter outside.
    bound: usize,
    rotated: bool,
}

struct Generator {
    random: Rng,
    b: Builder,
    scalars: [Variable; 3],
    counters: Vec<Value>,
    /// How many more pieces of code there may be.
    room: usize,
}

/// `func @f(n, m, A, B, T) -> i64`, with one nest of about `size` statements.
pub fn nest(seed: u64, size: usize) -> Function {
    let params = [Type::I64, Type::I64, Type::PTR, Type::PTR, Type::PTR];
    let mut b = Builder::new("f", &params, &[Type::I64]);
    let scalars = [(); 3].map(|()| b.variable(Type::I64));
    let mut g =
        Generator { random: Rng::with_seed(seed), b, scalars, counters: vec![], room: size };
    g.in_loop(Shape { bound: 0, rotated: false }, &mut Generator::block);
    let result = if g.chance(4) { g.b.get(scalars[0]) } else { g.int(0) };
    g.b.ret(&[result]);
    g.b.finish()
}

impl Generator {
    fn chance(&mut self, one_in: usize) -> bool {
        self.random.usize(..one_in) == 0
    }

    fn int(&mut self, value: i64) -> Value {
        self.b.int(Type::I64, value)
    }

    fn shape(&mut self) -> Shape {
        Shape { bound: self.random.usize(..4), rotated: self.chance(2) }
    }

    fn scalar(&mut self) -> Variable {
        self.scalars[self.random.usize(..self.scalars.len())]
    }

    fn in_loop(&mut self, shape: Shape, body: &mut dyn FnMut(&mut Generator)) {
        let end = match shape.bound {
            2 => self.int(3),
            3 => self.counters[0],
            param => self.b.param(param),
        };
        let (counter, [zero, one]) = (self.b.variable(Type::I64), [0, 1].map(|k| self.int(k)));
        let [head, inside, exit] = [(); 3].map(|()| self.b.new_block());
        let test = |this: &mut Generator| {
            let value = this.b.get(counter);
            let go = this.b.icmp(IntCmp::Slt, value, end);
            this.b.branch(go, inside, exit);
        };
        self.b.set(counter, zero);
        self.b.jump(head);
        self.b.switch_to(head);
        test(self);
        self.b.switch_to(inside);
        let value = self.b.get(counter);
        self.counters.push(value);
        body(self);
        self.counters.pop();
        let next = self.b.binary(BinaryOp::Add, value, one);
        self.b.set(counter, next);
        if shape.rotated {
            test(self)
        } else {
            self.b.jump(head)
        }
        self.b.switch_to(exit);
    }

    fn subscript(&mut self, depth: usize) -> Subscript {
        let counter = if self.chance(4) { self.random.usize(..self.counters.len()) } else { depth };
        ((!self.chance(8)).then_some(counter), self.chance(4).into())
    }

    fn element(&mut self) -> Element {
        let (array, depth) = (2 + self.random.usize(..3), self.counters.len() - 1);
        let row =
            if array == SCRATCH { (None, 0) } else { self.subscript(depth.saturating_sub(1)) };
        Element { array, row, column: self.subscript(depth) }
    }

    fn address(&mut self, element: Element) -> Value {
        let mut address = self.b.param(element.array);
        for ((counter, offset), stride) in [(element.row, 8 * ROW), (element.column, 8)] {
            let counter = counter.map(|depth| self.counters[depth]).unwrap_or_else(|| self.int(0));
            let (offset, stride) = (self.int(offset), self.int(stride));
            let index = self.b.binary(BinaryOp::Add, counter, offset);
            let bytes = self.b.binary(BinaryOp::Mul, index, stride);
            address = self.b.ptr_add(address, bytes);
        }
        address
    }

    fn load(&mut self, element: Element) -> Value {
        let address = self.address(element);
        self.b.load(Type::I64, address, Mem::aligned(8))
    }

    fn store(&mut self, element: Element, value: Value) {
        let address = self.address(element);
        self.b.store(address, value, Mem::aligned(8));
    }

    fn operand(&mut self) -> Value {
        let (scalar, element) = (self.scalar(), self.element());
        match self.random.usize(..8) {
            0 => self.int(7),
            1 => self.counters[self.counters.len() - 1],
            2 | 3 => self.b.get(scalar),
            _ => self.load(element),
        }
    }

    /// `value` combined with something else.
    fn mix(&mut self, value: Value) -> Value {
        let op = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor][self.random.usize(..3)];
        let (other, element) = (self.operand(), self.element());
        let (loaded, odd) = (self.load(element), self.int(0x9e37_79b1));
        let scaled = self.b.binary(BinaryOp::Mul, loaded, odd);
        let other = self.b.binary(BinaryOp::Xor, other, scaled);
        self.b.binary(op, value, other)
    }

    fn value(&mut self) -> Value {
        let first = self.operand();
        if self.chance(2) { first } else { self.mix(first) }
    }

    fn block(&mut self) {
        for _ in 0..1 + self.random.usize(..3) {
            self.piece();
        }
    }

    /// Now and then, something that may get in an idiom's way.
    fn noise(&mut self) {
        if self.chance(4) {
            self.piece();
        }
    }

    fn piece(&mut self) {
        let Some(room) = self.room.checked_sub(1) else { return };
        self.room = room;
        let (scalar, element, shape) = (self.scalar(), self.element(), self.shape());
        match self.random.usize(..if self.counters.len() < MAX_DEPTH { 14 } else { 6 }) {
            0 | 1 => {
                let value = self.value();
                self.store(element, value);
            }
            2 => {
                let value = self.value();
                self.b.set(scalar, value);
            }
            3 => self.conditional(),
            4 => {
                let (first, is_same) = (self.value(), self.chance(2));
                self.store(element, first);
                self.noise();
                let second = if is_same { first } else { self.value() };
                self.store(element, second);
            }
            5 => {
                let old = self.load(element);
                let new = self.mix(old);
                self.store(element, new);
            }
            6 | 7 => self.in_loop(shape, &mut Generator::block),
            8 | 9 => self.accumulation(scalar, element, shape),
            10 | 11 => self.carried(scalar, element, shape),
            _ => self.scratch_row(shape),
        }
    }

    fn conditional(&mut self) {
        let (value, zero) = (self.value(), self.int(0));
        let test = if self.chance(2) {
            self.b.icmp(IntCmp::Slt, value, zero)
        } else {
            self.b.icmp(IntCmp::Sgt, self.counters[self.random.usize(..self.counters.len())], zero)
        };
        let [then, join] = [(); 2].map(|()| self.b.new_block());
        self.b.branch(test, then, join);
        self.b.switch_to(then);
        self.piece();
        self.b.jump(join);
        self.b.switch_to(join);
    }

    /// A sum that ends up in `element`, stored after its loop or in each iteration.
    fn accumulation(&mut self, sum: Variable, element: Element, shape: Shape) {
        let first = if self.chance(2) { self.load(element) } else { self.int(0) };
        let stores_inside = self.chance(2);
        self.b.set(sum, first);
        if self.chance(3) {
            self.store(element, first);
        }
        self.in_loop(shape, &mut |this| {
            let old = this.b.get(sum);
            let new = this.mix(old);
            this.b.set(sum, new);
            this.noise();
            if stores_inside {
                this.store(element, new);
            }
        });
        self.noise();
        if !stores_inside {
            let last = self.b.get(sum);
            self.store(element, last);
        }
    }

    /// A walk along a row that keeps the previous element, loaded or stored, in a scalar.
    fn carried(&mut self, previous: Variable, row: Element, shape: Shape) {
        let (start, stores) = (self.chance(6).into(), self.chance(2));
        let first = self.load(Element { column: (None, start), ..row });
        let next = Element { column: (Some(self.counters.len()), 1), ..row };
        self.b.set(previous, first);
        self.in_loop(shape, &mut |this| {
            let old = this.b.get(previous);
            let (mixed, elsewhere) = (this.mix(old), this.element());
            let new = if stores { mixed } else { this.load(next) };
            this.store(if stores { next } else { elsewhere }, mixed);
            this.noise();
            this.b.set(previous, new);
        });
    }

    /// Fills the scratch row, and then uses it, nearly always as far as it was filled.
    fn scratch_row(&mut self, shape: Shape) {
        let (outer, column) = (self.counters.len() - 1, (Some(self.counters.len()), 0));
        let slot = Element { array: SCRATCH, row: (None, 0), column };
        let [from, to] = [2, 3].map(|array| Element { array, row: (Some(outer), 0), column });
        self.in_loop(shape, &mut |this| {
            let value = this.load(from);
            this.store(slot, value);
            this.noise();
        });
        let shape = if self.chance(5) { self.shape() } else { shape };
        self.in_loop(shape, &mut |this| {
            let (kept, old) = (this.load(slot), this.load(to));
            let value = this.b.binary(BinaryOp::Sub, kept, old);
            this.store(to, value);
        });
    }
}
