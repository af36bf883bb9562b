//! Builds a function from instructions and mutable variables.
//!
//! SSA form is built as in Braun et al., "Simple and Efficient Construction of Static Single
//! Assignment Form" (2013), with every block sealed at the end and worklists for recursion. The
//! cost is the sum, over the variables, of the blocks in which each is live.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::cleanup::{Aliases, clean_up};
use super::{
    BinaryOp, Block, Callee, CastOp, Cfg, Edge, Effects, Flags, FloatCmp, Function, IntCmp, Mem,
    Op, Scalar, Terminator, TernaryOp, Type, UnaryOp, Value, ValueData, ValueDef,
};

/// A mutable variable of a [`Builder`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// Appends instructions to a function. Blocks may be filled in any order.
///
/// ```
/// use polyloom::ir::{BinaryOp, Builder, IntCmp, Type};
///
/// // The first power of two that is not below the argument.
/// let mut b = Builder::new("round_up", &[Type::I64], &[Type::I64]);
/// let (head, body, exit) = (b.new_block(), b.new_block(), b.new_block());
/// let power = b.variable(Type::I64);
/// let one = b.int(Type::I64, 1);
/// b.set(power, one);
/// b.jump(head);
///
/// b.switch_to(head);
/// let now = b.get(power);
/// let small = b.icmp(IntCmp::Slt, now, b.param(0));
/// b.branch(small, body, exit);
///
/// b.switch_to(body);
/// let doubled = b.binary(BinaryOp::Shl, now, one);
/// b.set(power, doubled);
/// b.jump(head);
///
/// b.switch_to(exit);
/// b.ret(&[now]);
/// assert_eq!(b.finish().blocks[head].params.len(), 1);
/// ```
#[derive(Debug)]
pub struct Builder {
    function: Function,
    current: Block,
    variables: PrimaryMap<Variable, Type>,
    /// What a variable holds at the end of a block, as far as the block has been written.
    latest: HashMap<(Block, Variable), Value>,
    /// Values that stand for what a variable holds on entering a block. No block lists them yet.
    placeholders: Vec<(Block, Variable, Value)>,
}

impl Builder {
    /// Starts a function, at its entry block.
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Builder {
        let function = Function::new(name, params, results);
        Builder {
            current: function.entry(),
            function,
            variables: PrimaryMap::new(),
            latest: HashMap::new(),
            placeholders: Vec::new(),
        }
    }

    /// The function so far. It is valid only after [`finish`](Builder::finish).
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The function so far, for names, hints and other terminators. Block parameters added through
    /// it need their own edge arguments; those for variables come after them.
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    /// The function's parameter at `index`.
    pub fn param(&self, index: usize) -> Value {
        self.function.params()[index]
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Adds an empty block, and stays in the current one.
    pub fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Appends to `block` from now on, ahead of its terminator if it has one already.
    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
    }

    /// The block being appended to.
    pub fn current(&self) -> Block {
        self.current
    }

    /// Declares a variable, which holds zero until it is set.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty)
    }

    /// Assigns `value` to `variable`.
    pub fn set(&mut self, variable: Variable, value: Value) {
        debug_assert_eq!(self.ty(value), self.variables[variable], "the type of {variable}");
        self.latest.insert((self.current, variable), value);
    }

    /// What `variable` holds here. This may be a placeholder that `finish` replaces.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.value_at_end(self.current, variable)
    }

    /// An integer or address constant, wrapped to `ty`, in every lane.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, value as u64)
    }

    /// A floating-point constant, rounded to `ty`, in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        debug_assert!(ty.is_float(), "a floating-point constant of type {ty:?}");
        let bits = match ty.scalar {
            Scalar::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.function.constant(ty, bits)
    }

    /// Appends any instruction that has a result.
    pub fn emit(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let inst = self.function.append(self.current, op, args, Some(ty));
        let data = &mut self.function.insts[inst];
        data.flags = flags;
        data.result.expect("an instruction with a type has a result")
    }

    /// Appends any instruction that has no result.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.function.append(self.current, op, args, None);
    }

    /// Appends [`Op::Unary`].
    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), Flags::NONE, &[x], self.ty(x))
    }

    /// Appends [`Op::Binary`].
    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), Flags::NONE, &[x, y], self.ty(x))
    }

    /// Appends [`Op::Ternary`].
    pub fn ternary(&mut self, op: TernaryOp, x: Value, y: Value, z: Value) -> Value {
        self.emit(Op::Ternary(op), Flags::NONE, &[x, y, z], self.ty(x))
    }

    /// Appends [`Op::Cast`].
    pub fn cast(&mut self, op: CastOp, x: Value, ty: Type) -> Value {
        self.emit(Op::Cast(op), Flags::NONE, &[x], ty)
    }

    /// Appends [`Op::ICmp`].
    pub fn icmp(&mut self, cmp: IntCmp, x: Value, y: Value) -> Value {
        self.emit(Op::ICmp(cmp), Flags::NONE, &[x, y], Type::I1.with_lanes(self.ty(x).lanes))
    }

    /// Appends [`Op::FCmp`].
    pub fn fcmp(&mut self, cmp: FloatCmp, x: Value, y: Value) -> Value {
        self.emit(Op::FCmp(cmp), Flags::NONE, &[x, y], Type::I1.with_lanes(self.ty(x).lanes))
    }

    /// Appends [`Op::Select`].
    pub fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.emit(Op::Select, Flags::NONE, &[condition, x, y], self.ty(x))
    }

    /// Appends [`Op::PtrAdd`].
    pub fn ptr_add(&mut self, address: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, Flags::NONE, &[address, bytes], Type::PTR)
    }

    /// Appends [`Op::Load`].
    pub fn load(&mut self, ty: Type, address: Value, mem: Mem) -> Value {
        self.emit(Op::Load(mem), Flags::NONE, &[address], ty)
    }

    /// Appends [`Op::Store`].
    pub fn store(&mut self, address: Value, value: Value, mem: Mem) {
        self.effect(Op::Store(mem), &[address, value]);
    }

    /// The scalar `x` in `lanes` lanes: `x` itself for one lane, and a constant if `x` is one.
    pub fn splat(&mut self, x: Value, lanes: u16) -> Value {
        let ty = self.ty(x).with_lanes(lanes);
        match self.function.values[x].def {
            _ if lanes == 1 => x,
            ValueDef::Const(bits) => self.function.constant(ty, bits),
            _ => self.emit(Op::Splat, Flags::NONE, &[x], ty),
        }
    }

    /// Appends [`Op::StackSlot`] to the entry block.
    pub fn stack_slot(&mut self, bytes: u32) -> Value {
        let current = std::mem::replace(&mut self.current, self.function.entry());
        let slot = self.emit(Op::StackSlot(bytes), Flags::NONE, &[], Type::PTR);
        self.current = current;
        slot
    }

    /// Appends [`Op::Call`], which has a result if `result` gives its type.
    pub fn call(
        &mut self,
        name: impl Into<String>,
        effects: Effects,
        args: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let op = Op::Call(Callee { name: name.into(), effects });
        let inst = self.function.append(self.current, op, args, result);
        self.function.insts[inst].result
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, to: Block) {
        self.terminate(Terminator::Jump(Edge { to, args: Vec::new() }));
    }

    /// Ends the current block with a choice between two blocks.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        let edges = [then, otherwise].map(|to| Edge { to, args: Vec::new() });
        self.terminate(Terminator::Branch(condition, edges));
    }

    /// Ends the current block with a return.
    pub fn ret(&mut self, values: &[Value]) {
        self.terminate(Terminator::Return(values.to_vec()));
    }

    /// Turns the variables into block parameters, and tidies up: no parameter is unused or always
    /// gets the same value, no pure instruction, load or stack slot is unused, and unreachable
    /// blocks are empty. Blocks keep their ids.
    pub fn finish(mut self) -> Function {
        let cfg = Cfg::new(&self.function);
        let mut aliases = Aliases::default();
        let mut passed = SecondaryMap::<Block, Vec<Variable>>::new();
        // Looking into a predecessor may add a placeholder there.
        while let Some((block, variable, placeholder)) = self.placeholders.pop() {
            if let &[pred] = cfg.preds(block) {
                aliases.set(placeholder, self.value_at_end(pred, variable));
                continue;
            }
            let params = &mut self.function.blocks[block].params;
            self.function.values[placeholder].def = ValueDef::Param(block, params.len());
            params.push(placeholder);
            passed[block].push(variable);
            for &pred in cfg.preds(block) {
                self.value_at_end(pred, variable);
            }
        }
        for &block in cfg.rpo() {
            for edge in self.function.blocks[block].terminator.parts_mut().1 {
                let values =
                    passed[edge.to].iter().map(|&variable| self.latest[&(block, variable)]);
                edge.args.extend(values);
            }
        }
        clean_up(&mut self.function, &cfg, aliases);
        self.function
    }

    fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.current].terminator = terminator;
    }

    fn value_at_end(&mut self, block: Block, variable: Variable) -> Value {
        *self.latest.entry((block, variable)).or_insert_with(|| {
            let ty = self.variables[variable];
            if block == self.function.entry() {
                return self.function.constant(ty, 0);
            }
            let def = ValueDef::Param(block, usize::MAX);
            let data = ValueData { ty, def, name: None, distinct: false, constant: false };
            let placeholder = self.function.values.push(data);
            self.placeholders.push((block, variable, placeholder));
            placeholder
        })
    }
}
