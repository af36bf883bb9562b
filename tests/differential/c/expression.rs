//! Expressions, with C's conversions.

use polyloom::ir::{
    BinaryOp, CastOp, Effects, Errno, Flags, FloatCmp, IntCmp, Mem, Op, TernaryOp, Type, UnaryOp,
    Value, Variable,
};

use super::{BOOL, INT, LONG, Number, Parsed, Translator, number_named};

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: [&str; 10] =
    ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"];

#[derive(Clone, Copy)]
pub(super) struct Typed {
    value: Value,
    number: Number,
    /// Its factors, if it is a floating-point product that a sum may take in.
    factors: Option<[Value; 2]>,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(Variable, Number),
    Element(Value, Number),
}

fn typed(value: Value, number: Number) -> Typed {
    Typed { value, number, factors: None }
}

/// The type in which C operates on these two.
fn common(x: Number, y: Number) -> Number {
    let rank = |number: &Number| (number.ty.is_float(), number.ty.bits(), !number.signed);
    [x, y].into_iter().fold(INT, |most, other| std::cmp::max_by_key(most, other, rank))
}

impl Translator<'_> {
    pub(super) fn expression_as(&mut self, number: Number) -> Parsed<Value> {
        self.expression().map(|x| self.convert(x, number))
    }

    /// The type of `c ? x : y` is that of `x`.
    pub(super) fn expression(&mut self) -> Parsed<Typed> {
        let first = self.operators(0)?;
        if !self.eat("?") {
            return Ok(first);
        }
        self.either(first, Self::expression, |this| {
            this.expect(":").and_then(|()| this.expression())
        })
    }

    fn either(
        &mut self,
        condition: Typed,
        then: impl FnOnce(&mut Self) -> Parsed<Typed>,
        otherwise: impl FnOnce(&mut Self) -> Parsed<Typed>,
    ) -> Parsed<Typed> {
        let [yes, no, join] = [(); 3].map(|()| self.b.new_block());
        let condition = self.convert(condition, BOOL);
        self.b.branch(condition, yes, no);
        self.b.switch_to(yes);
        let first = then(self)?;
        let result = Place::Variable(self.b.variable(first.number.ty), first.number);
        self.write(result, first);
        self.b.jump(join);
        self.b.switch_to(no);
        let second = otherwise(self)?;
        self.write(result, second);
        self.fall_into(join);
        Ok(self.read(result))
    }

    fn operators(&mut self, level: usize) -> Parsed<Typed> {
        let Some(signs) = PRECEDENCE.get(level) else { return self.operand() };
        let mut x = self.operators(level + 1)?;
        while signs.split(' ').any(|sign| sign == self.peek(0)) {
            let right = |this: &mut Self| this.operators(level + 1);
            let truth = |this: &mut Self| right(this).map(|y| typed(this.convert(y, BOOL), BOOL));
            let known =
                |bit: i64| move |this: &mut Self| Ok(typed(this.b.int(Type::I1, bit), BOOL));
            x = match self.next() {
                "&&" => self.either(x, truth, known(0))?,
                "||" => self.either(x, known(1), truth)?,
                sign => right(self).and_then(|y| self.operate(sign, x, y))?,
            };
        }
        Ok(x)
    }

    fn operand(&mut self) -> Parsed<Typed> {
        if self.eat("-") {
            let (x, zero) = (self.operand()?, self.int(0));
            if x.number.ty.is_float() {
                return Ok(typed(self.b.unary(UnaryOp::FNeg, x.value), x.number));
            }
            return self.operate("-", zero, x);
        }
        if self.eat("(") {
            if let Some(number) = self.number() {
                self.expect(")")?;
                return self.operand().map(|x| typed(self.convert(x, number), number));
            }
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.peek(0).starts_with(|first: char| first.is_ascii_digit()) {
            return self.literal();
        }
        if self.peek(1) == "(" {
            return self.call();
        }
        self.place().map(|place| self.read(place))
    }

    fn literal(&mut self) -> Parsed<Typed> {
        let text = self.next();
        if let Ok(value) = text.parse() {
            return Ok(self.int(value));
        }
        let number = number_named(if text.ends_with('f') { "float" } else { "double" }).unwrap();
        let value = text.trim_end_matches('f').parse().map_err(|_| format!("`{text}` is odd"))?;
        Ok(typed(self.b.float(number.ty, value), number))
    }

    pub(super) fn int(&mut self, value: i64) -> Typed {
        let number = if i32::try_from(value).is_ok() { INT } else { LONG };
        typed(self.b.int(number.ty, value), number)
    }

    fn call(&mut self) -> Parsed<Typed> {
        let (name, mut args) = (self.next(), Vec::new());
        self.expect("(")?;
        while !self.eat(")") {
            args.push(self.expression()?);
            self.eat(",");
        }
        match (name, &args[..]) {
            ("min" | "max", &[x, y]) if !common(x.number, y.number).ty.is_float() => {
                self.operate(name, x, y)
            }
            ("min" | "max", &[x, y]) => {
                let first = self.operate(if name == "min" { "<" } else { ">" }, x, y)?;
                Ok(self.select(first, x, y))
            }
            ("select", &[condition, x, y]) => Ok(self.select(condition, x, y)),
            ("fabs", &[x]) if x.number.ty.is_float() => {
                Ok(typed(self.b.unary(UnaryOp::FAbs, x.value), x.number))
            }
            (_, &[x]) => {
                let effects = match name.trim_end_matches('f') {
                    "sqrt" => Effects::Errno(Errno::Domain),
                    "exp" => Effects::Errno(Errno::Range),
                    "log" => Effects::Errno(Errno::Either),
                    "tanh" => Effects::None,
                    _ => return Err(format!("`{name}` is unknown")),
                };
                let number = number_named(if name.ends_with('f') { "float" } else { "double" });
                let (number, x) = number.map(|number| (number, self.convert(x, number))).unwrap();
                Ok(typed(self.b.call(name, effects, &[x], Some(number.ty)).unwrap(), number))
            }
            _ => Err(format!("`{name}` has the wrong arguments")),
        }
    }

    fn select(&mut self, condition: Typed, x: Typed, y: Typed) -> Typed {
        let (condition, number) = (self.convert(condition, BOOL), common(x.number, y.number));
        let [x, y] = [x, y].map(|side| self.convert(side, number));
        typed(self.b.select(condition, x, y), number)
    }

    pub(super) fn place(&mut self) -> Parsed<Place> {
        let binding = self.binding()?;
        if binding.strides.is_empty() {
            return Ok(Place::Variable(binding.variable, binding.number));
        }
        let mut address = self.b.get(binding.variable);
        let has_table =
            self.params.iter().any(|param| param.name == binding.name && param.has_table);
        for (dimension, stride) in binding.strides.into_iter().enumerate() {
            if has_table && dimension == 1 {
                address = self.b.load(Type::PTR, address, Mem::aligned(8));
            }
            self.expect("[")?;
            let subscript = self.expression_as(LONG)?;
            self.expect("]")?;
            let offset = self.scale(subscript, stride);
            address = self.b.ptr_add(address, offset);
        }
        Ok(Place::Element(address, binding.number))
    }

    pub(super) fn scale(&mut self, x: Value, by: Value) -> Value {
        self.operate("*", typed(x, LONG), typed(by, LONG)).expect("integers multiply").value
    }

    pub(super) fn read(&mut self, place: Place) -> Typed {
        match place {
            Place::Variable(variable, number) => typed(self.b.get(variable), number),
            Place::Element(address, number) => {
                typed(self.b.load(number.ty, address, Mem::aligned(number.ty.lane_bytes())), number)
            }
        }
    }

    pub(super) fn write(&mut self, place: Place, x: Typed) {
        let (Place::Variable(_, number) | Place::Element(_, number)) = place;
        let value = self.convert(x, number);
        match place {
            Place::Variable(variable, _) => self.b.set(variable, value),
            Place::Element(at, _) => self.b.store(at, value, Mem::aligned(number.ty.lane_bytes())),
        }
    }

    fn convert(&mut self, x: Typed, to: Number) -> Value {
        let from = x.number;
        if from.ty == to.ty {
            return x.value;
        }
        if to == BOOL {
            let zero = self.int(0);
            return self.operate("!=", x, zero).expect("numbers compare").value;
        }
        if let Some(known) = self.b.function().as_int(x.value).filter(|_| from.signed) {
            let is_float = to.ty.is_float();
            return if is_float {
                self.b.float(to.ty, known as f64)
            } else {
                self.b.int(to.ty, known)
            };
        }
        let op = match (from.ty.is_float(), to.ty.is_float(), to.ty.bits() < from.ty.bits()) {
            (true, true, true) => CastOp::FpTrunc,
            (true, true, false) => CastOp::FpExt,
            (true, false, _) if to.signed => CastOp::FpToSi,
            (true, false, _) => CastOp::FpToUi,
            (false, true, _) if from.signed => CastOp::SiToFp,
            (false, true, _) => CastOp::UiToFp,
            (false, false, true) => CastOp::Trunc,
            (false, false, false) if from.signed => CastOp::SExt,
            (false, false, false) => CastOp::ZExt,
        };
        self.b.cast(op, x.value, to.ty)
    }

    pub(super) fn operate(&mut self, sign: &str, left: Typed, right: Typed) -> Parsed<Typed> {
        let number = common(left.number, right.number);
        let [x, y] = [left, right].map(|side| self.convert(side, number));
        let kind = if number.ty.is_float() { 2 } else { usize::from(!number.signed) };
        if let Some((ints, float)) = comparison(sign) {
            let op = ints.get(kind).map_or(Op::FCmp(float), |&cmp| Op::ICmp(cmp));
            return Ok(typed(self.b.emit(op, Flags::NONE, &[x, y], Type::I1), BOOL));
        }
        if let Some(sum) = self.contract(sign, [left, right], [x, y], number) {
            return Ok(typed(sum, number));
        }
        let known = [x, y].map(|side| self.b.function().as_int(side));
        let op = *operations(sign).get(kind).ok_or_else(|| format!("`{sign}` does not apply"))?;
        let value = match (op, known) {
            (BinaryOp::Add, [Some(x), Some(y)]) => self.b.int(number.ty, x.wrapping_add(y)),
            (BinaryOp::Sub, [Some(x), Some(y)]) => self.b.int(number.ty, x.wrapping_sub(y)),
            (BinaryOp::Mul, [Some(x), Some(y)]) => self.b.int(number.ty, x.wrapping_mul(y)),
            (BinaryOp::Mul, [_, Some(1)]) => x,
            (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, _) if number.signed => {
                self.b.emit(Op::Binary(op), Flags::NSW, &[x, y], number.ty)
            }
            _ => self.b.binary(op, x, y),
        };
        Ok(Typed { value, number, factors: (op == BinaryOp::FMul).then_some([x, y]) })
    }

    /// The sum or difference as one `fmuladd`, if a side is a product.
    fn contract(
        &mut self,
        sign: &str,
        sides: [Typed; 2],
        values: [Value; 2],
        number: Number,
    ) -> Option<Value> {
        let is_product = |side: &Typed| side.factors.is_some() && side.number == number;
        let product = sides.iter().position(is_product).filter(|_| matches!(sign, "+" | "-"))?;
        let ([mut x, y], mut addend) = (sides[product].factors?, values[1 - product]);
        if sign == "-" {
            let negated = if product == 0 { &mut addend } else { &mut x };
            *negated = self.b.unary(UnaryOp::FNeg, *negated);
        }
        Some(self.b.ternary(TernaryOp::MulAdd, x, y, addend))
    }
}

/// For signed, unsigned and floating-point numbers.
fn comparison(sign: &str) -> Option<([IntCmp; 2], FloatCmp)> {
    use IntCmp::*;
    Some(match sign {
        "==" => ([Eq, Eq], FloatCmp::Oeq),
        "!=" => ([Ne, Ne], FloatCmp::Une),
        "<" => ([Slt, Ult], FloatCmp::Olt),
        "<=" => ([Sle, Ule], FloatCmp::Ole),
        ">" => ([Sgt, Ugt], FloatCmp::Ogt),
        ">=" => ([Sge, Uge], FloatCmp::Oge),
        _ => return None,
    })
}

/// For signed, unsigned and floating-point numbers, as far as it applies.
fn operations(sign: &str) -> &'static [BinaryOp] {
    use BinaryOp::*;
    match sign {
        "+" => &[Add, Add, FAdd],
        "-" => &[Sub, Sub, FSub],
        "*" => &[Mul, Mul, FMul],
        "/" => &[SDiv, UDiv, FDiv],
        "%" => &[SRem, URem],
        "<<" => &[Shl, Shl],
        ">>" => &[AShr, LShr],
        "&" => &[And, And],
        "|" => &[Or, Or],
        "^" => &[Xor, Xor],
        "min" => &[SMin, UMin],
        "max" => &[SMax, UMax],
        _ => &[],
    }
}
