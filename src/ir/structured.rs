//! Builds a function from loops, conditions and arrays, on top of the SSA [`Builder`].

use std::ops::{Deref, DerefMut};

use super::{
    BinaryOp, Builder, CastOp, Flags, FloatCmp, Function, IntCmp, Mem, Op, SourceLoc, TernaryOp,
    Type, Value, VerifyError, verify,
};

/// Builds a function as a source language would write it. The methods of [`Builder`], such as
/// variables, casts and calls, work on it too.
///
/// ```
/// use polyloom::ir::{FunctionBuilder, Type};
///
/// // The sum of the positive elements of a matrix.
/// let mut f = FunctionBuilder::new("positive_sum", &[Type::F64]);
/// let n = f.scalar_param("n", Type::I64);
/// let a = f.array_param("a", Type::F64, [n, n]);
/// let sum = f.variable(Type::F64);
/// f.for_loop("i", 0, n, |f, i| {
///     f.for_loop("j", 0, n, |f, j| {
///         let x = f.read(&a, [i, j]);
///         let is_positive = f.less(0.0, x);
///         f.if_then(is_positive, |f| {
///             let old = f.get(sum);
///             let new = f.add(old, x);
///             f.set(sum, new);
///         });
///     });
/// });
/// let result = f.get(sum);
/// let function = f.finish(&[result])?;
/// # Ok::<(), polyloom::ir::BuildError>(())
/// ```
#[derive(Debug)]
pub struct FunctionBuilder {
    builder: Builder,
    loc: Option<SourceLoc>,
    /// The first mistake, which `finish` reports.
    mistake: Option<BuildError>,
}

/// Elements in row-major order behind a pointer. Arrays may overlap: optimized code checks that.
#[derive(Clone, Debug)]
pub struct Array {
    base: Value,
    element: Type,
    lengths: Vec<Value>,
}

/// A value, or a number that takes the type that its place calls for.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A value of the function.
    Value(Value),
    /// An integer; an `i64` where nothing decides.
    Int(i64),
    /// A floating-point number; an `f64` where nothing decides.
    Float(f64),
}

/// Why [`FunctionBuilder::finish`] gave no function.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// An array got the wrong number of subscripts.
    #[error("an array of {rank} dimensions has {given} subscripts")]
    Subscripts {
        /// Its dimensions.
        rank: usize,
        /// The subscripts.
        given: usize,
    },
    /// An operand has a type that its place does not allow.
    #[error("expected an operand of type {expected}, but found {found}")]
    Type {
        /// What the place calls for.
        expected: Type,
        /// What it got.
        found: Type,
    },
    /// The function breaks another rule of the IR.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Int(value)
    }
}

impl From<f64> for Operand {
    fn from(value: f64) -> Operand {
        Operand::Float(value)
    }
}

impl Deref for FunctionBuilder {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for FunctionBuilder {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl FunctionBuilder {
    /// Starts a function that returns values of these types, and has no parameters yet.
    pub fn new(name: impl Into<String>, results: &[Type]) -> FunctionBuilder {
        FunctionBuilder { builder: Builder::new(name, &[], results), loc: None, mistake: None }
    }

    /// Adds a parameter.
    pub fn scalar_param(&mut self, name: &str, ty: Type) -> Value {
        let function = self.builder.function_mut();
        let param = function.add_param(function.entry(), ty);
        function.values[param].name = Some(name.into());
        param
    }

    /// Adds a pointer parameter, and views it as an array.
    pub fn array_param(
        &mut self,
        name: &str,
        element: Type,
        lengths: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> Array {
        let base = self.scalar_param(name, Type::PTR);
        self.array(base, element, lengths)
    }

    /// Views the memory at `base` as an array with these lengths, the outermost first.
    pub fn array(
        &mut self,
        base: Value,
        element: Type,
        lengths: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> Array {
        let lengths = lengths.into_iter().map(|length| self.index(length.into())).collect();
        Array { base, element, lengths }
    }

    /// Loads an element.
    pub fn read(
        &mut self,
        array: &Array,
        subscripts: impl IntoIterator<Item = impl Into<Operand>>,
    ) -> Value {
        let address = self.address(array, subscripts.into_iter().map(Into::into).collect());
        self.load(array.element, address, Mem::aligned(array.element.lane_bytes()))
    }

    /// Stores an element.
    pub fn write(
        &mut self,
        array: &Array,
        subscripts: impl IntoIterator<Item = impl Into<Operand>>,
        value: impl Into<Operand>,
    ) {
        let address = self.address(array, subscripts.into_iter().map(Into::into).collect());
        let value = self.typed(value.into(), array.element);
        self.store(address, value, Mem::aligned(array.element.lane_bytes()));
    }

    /// `a + b`. As in C, a sum, difference or product of integers must not overflow; for one that
    /// wraps, use [`Builder::binary`].
    pub fn add(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.arithmetic([a.into(), b.into()], BinaryOp::Add, BinaryOp::FAdd)
    }

    /// `a - b`
    pub fn sub(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.arithmetic([a.into(), b.into()], BinaryOp::Sub, BinaryOp::FSub)
    }

    /// `a * b`
    pub fn mul(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.arithmetic([a.into(), b.into()], BinaryOp::Mul, BinaryOp::FMul)
    }

    /// `a / b`. Integers are signed, and their quotient rounds towards zero.
    pub fn div(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.arithmetic([a.into(), b.into()], BinaryOp::SDiv, BinaryOp::FDiv)
    }

    /// `a * b + c`, rounded once on a target that has fused multiply-add.
    pub fn mul_add(
        &mut self,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
        c: impl Into<Operand>,
    ) -> Value {
        let [a, b, c] = self.alike([a.into(), b.into(), c.into()]);
        if self.ty(a).is_float() {
            return self.ternary(TernaryOp::MulAdd, a, b, c);
        }
        let product = self.mul(a, b);
        self.add(product, c)
    }

    /// `a < b`: signed for integers, and false on NaN.
    pub fn less(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.compare([a.into(), b.into()], IntCmp::Slt, FloatCmp::Olt)
    }

    /// `a <= b`: signed for integers, and false on NaN.
    pub fn less_or_equal(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.compare([a.into(), b.into()], IntCmp::Sle, FloatCmp::Ole)
    }

    /// `a == b`: false on NaN.
    pub fn equal(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.compare([a.into(), b.into()], IntCmp::Eq, FloatCmp::Oeq)
    }

    /// Says where the next loop was written, for its verdict.
    pub fn at(&mut self, loc: SourceLoc) -> &mut FunctionBuilder {
        self.loc = Some(loc);
        self
    }

    /// `for (name = start; name < end; name++) body`. The counter is an `i64`.
    pub fn for_loop(
        &mut self,
        name: &str,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        body: impl FnOnce(&mut FunctionBuilder, Value),
    ) {
        let (start, end) = (self.index(start.into()), self.index(end.into()));
        let [head, inside, exit] = [(); 3].map(|()| self.new_block());
        let counter = self.variable(Type::I64);
        self.set(counter, start);
        self.jump(head);

        self.switch_to(head);
        let (now, loc) = (self.get(counter), self.loc.take());
        let function = self.function_mut();
        function.values[now].name = Some(name.into());
        function.blocks[head].hints.loc = loc;
        let goes_on = self.less(now, end);
        self.branch(goes_on, inside, exit);

        self.switch_to(inside);
        body(self, now);
        let next = self.add(now, 1);
        self.set(counter, next);
        self.jump(head);
        self.switch_to(exit);
    }

    /// `if (condition) then`
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut FunctionBuilder)) {
        self.if_else(condition, then, |_| {});
    }

    /// `if (condition) then else otherwise`. Values leave the branches through variables.
    pub fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut FunctionBuilder),
        otherwise: impl FnOnce(&mut FunctionBuilder),
    ) {
        let [first, second, join] = [(); 3].map(|()| self.new_block());
        self.branch(condition, first, second);
        self.switch_to(first);
        then(self);
        self.jump(join);
        self.switch_to(second);
        otherwise(self);
        self.jump(join);
        self.switch_to(join);
    }

    /// Returns `results`, and gives the function if it is valid.
    pub fn finish(mut self, results: &[Value]) -> Result<Function, BuildError> {
        self.mistake.take().map_or(Ok(()), Err)?;
        self.ret(results);
        let function = self.builder.finish();
        verify(&function)?;
        Ok(function)
    }

    fn address(&mut self, array: &Array, subscripts: Vec<Operand>) -> Value {
        let (rank, given) = (array.lengths.len(), subscripts.len());
        if rank != given {
            self.mistake.get_or_insert(BuildError::Subscripts { rank, given });
        }
        let mut position = None;
        for (subscript, &length) in subscripts.into_iter().zip(&array.lengths) {
            let subscript = self.index(subscript);
            position = Some(position.map_or(subscript, |row| self.mul_add(row, length, subscript)));
        }
        let Some(position) = position else { return array.base };
        let size = array.element.lane_bytes() * u32::from(array.element.lanes);
        let bytes = self.mul(position, i64::from(size));
        self.ptr_add(array.base, bytes)
    }

    /// Any signed integer, as an `i64`.
    fn index(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) if [Type::I8, Type::I16, Type::I32].contains(&self.ty(value)) => {
                self.cast(CastOp::SExt, value, Type::I64)
            }
            other => self.typed(other, Type::I64),
        }
    }

    fn typed(&mut self, operand: Operand, expected: Type) -> Value {
        let found = match operand {
            Operand::Value(value) if self.ty(value) == expected => return value,
            Operand::Int(value) if expected.is_float() => {
                return self.float(expected, value as f64);
            }
            Operand::Int(value) => return self.int(expected, value),
            Operand::Float(value) if expected.is_float() => return self.float(expected, value),
            Operand::Value(value) => self.ty(value),
            Operand::Float(_) => Type::F64,
        };
        self.mistake.get_or_insert(BuildError::Type { expected, found });
        self.int(expected, 0)
    }

    /// The operands, all with the type of the first that has one.
    fn alike<const N: usize>(&mut self, operands: [Operand; N]) -> [Value; N] {
        let own = operands.iter().find_map(|operand| match operand {
            Operand::Value(value) => Some(self.ty(*value)),
            _ => None,
        });
        let has_float = operands.iter().any(|operand| matches!(operand, Operand::Float(_)));
        let ty = own.unwrap_or(if has_float { Type::F64 } else { Type::I64 });
        operands.map(|operand| self.typed(operand, ty))
    }

    fn arithmetic(&mut self, operands: [Operand; 2], int: BinaryOp, float: BinaryOp) -> Value {
        let args = self.alike(operands);
        let ty = self.ty(args[0]);
        let (op, flags) = match int {
            _ if ty.is_float() => (float, Flags::NONE),
            BinaryOp::SDiv => (int, Flags::NONE),
            _ => (int, Flags::NSW),
        };
        self.emit(Op::Binary(op), flags, &args, ty)
    }

    fn compare(&mut self, operands: [Operand; 2], int: IntCmp, float: FloatCmp) -> Value {
        let [a, b] = self.alike(operands);
        if self.ty(a).is_float() { self.fcmp(float, a, b) } else { self.icmp(int, a, b) }
    }
}
