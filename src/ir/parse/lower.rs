//! Turns the tree of a function into IR: resolves names, infers types and expands subscripts.
//!
//! Every named value is created before any instruction, so a use may come before its definition.

use std::collections::{HashMap, HashSet};

use super::literal::Literal;
use super::tree::{self, Marks, Operand, Step};
use super::{Result, error};
use crate::ir::syntax::{self, mnemonic};
use crate::ir::{
    BinaryOp, Block, Edge, Flags, Function, InstData, Op, Terminator, Type, Value, ValueData,
    ValueDef,
};

/// The functions of the module, by name.
type Functions<'a> = HashMap<&'a str, &'a tree::Function>;

pub(super) fn function<'a>(
    tree: &'a tree::Function,
    functions: &'a Functions<'a>,
) -> Result<Function> {
    let mut lowering = Lowering {
        function: Function::new(&tree.name, &[], &tree.results),
        functions,
        blocks: HashMap::new(),
        values: HashMap::new(),
        line: tree.line,
    };
    lowering.declare_blocks(tree)?;
    lowering.declare_results(tree)?;
    for (block, written) in lowering.function.blocks.keys().zip(&tree.blocks) {
        for inst in &written.insts {
            lowering.line = inst.line;
            lowering.inst(block, inst)?;
        }
        lowering.line = written.terminator_line;
        lowering.function.blocks[block].terminator = lowering.terminator(&written.terminator)?;
    }
    Ok(lowering.function)
}

struct Lowering<'a> {
    function: Function,
    functions: &'a Functions<'a>,
    blocks: HashMap<&'a str, Block>,
    values: HashMap<&'a str, Value>,
    /// Where to report an error.
    line: usize,
}

impl<'a> Lowering<'a> {
    fn declare_blocks(&mut self, tree: &'a tree::Function) -> Result<()> {
        for (index, written) in tree.blocks.iter().enumerate() {
            let block = if index == 0 { self.function.entry() } else { self.function.add_block() };
            if let Some(label) = &written.label
                && self.blocks.insert(label, block).is_some()
            {
                return error(written.line, format!("the label `{label}` is defined twice"));
            }
            self.function.blocks[block].name.clone_from(&written.label);
            self.function.blocks[block].hints = written.hints.clone();
            for param in &written.params {
                self.line = param.line;
                let value = self.function.add_param(block, param.ty);
                self.name(value, &param.name, param.marks)?;
            }
        }
        Ok(())
    }

    /// Creates the named results, each after the one that its type depends on.
    fn declare_results(&mut self, tree: &'a tree::Function) -> Result<()> {
        let insts = tree.blocks.iter().flat_map(|block| &block.insts);
        let named = insts.filter_map(|inst| Some((inst.result.as_deref()?, inst)));
        let mut undeclared = HashMap::new();
        for (name, inst) in named.clone() {
            if self.values.contains_key(name) || undeclared.insert(name, inst).is_some() {
                return error(inst.line, format!("`%{name}` is defined twice"));
            }
        }
        for (first, _) in named {
            let (mut chain, mut on_chain) = (Vec::new(), HashSet::new());
            let mut next = Some(first);
            while let Some((name, inst)) = next.and_then(|name| undeclared.remove_entry(name)) {
                chain.push((name, inst));
                on_chain.insert(name);
                next = match lead(inst) {
                    Some(Operand::Named(lead)) if inst.ty.is_none() => Some(lead),
                    _ => None,
                };
                if next.is_some_and(|lead| on_chain.contains(lead)) {
                    return error(inst.line, format!("the type of `%{name}` depends on itself"));
                }
            }
            for (name, inst) in chain.into_iter().rev() {
                self.line = inst.line;
                let ty = self.result_type(inst)?;
                let value = self.new_result(ty);
                self.name(value, name, inst.marks)?;
            }
        }
        Ok(())
    }

    /// A value whose definition is set when its instruction is appended.
    fn new_result(&mut self, ty: Type) -> Value {
        let def = ValueDef::Inst(self.function.insts.next_key());
        let data = ValueData { ty, def, name: None, distinct: false, constant: false };
        self.function.values.push(data)
    }

    fn name(&mut self, value: Value, name: &'a str, marks: Marks) -> Result<()> {
        if self.values.insert(name, value).is_some() {
            return error(self.line, format!("`%{name}` is defined twice"));
        }
        let data = &mut self.function.values[value];
        data.name = (!syntax::is_numbered(name)).then(|| name.to_owned());
        (data.distinct, data.constant) = (marks.distinct, marks.constant);
        Ok(())
    }

    fn lookup(&self, name: &str) -> Result<Value> {
        match self.values.get(name) {
            Some(&value) => Ok(value),
            None => error(self.line, format!("`%{name}` is not defined")),
        }
    }

    fn callee(&self, op: &Op) -> Option<&'a tree::Function> {
        match op {
            Op::Call(callee) => self.functions.get(callee.name.as_str()).copied(),
            _ => None,
        }
    }

    fn lead_type(&self, inst: &tree::Inst) -> Result<Option<Type>> {
        Ok(match lead(inst) {
            Some(Operand::Named(name)) => Some(self.function.ty(self.lookup(name)?)),
            Some(Operand::Constant(_, ty)) => *ty,
            None if inst.ty.is_some() && syntax::keeps_type(&inst.op) => inst.ty,
            None => {
                let defaults = inst.args[syntax::leads(&inst.op)].iter().map(|arg| match arg {
                    Operand::Constant(literal, _) => Some(literal.default_type()),
                    Operand::Named(_) => None,
                });
                // An integer literal suits every type, so any other literal decides.
                defaults.flatten().min_by_key(|&ty| ty == Type::I64)
            }
        })
    }

    fn result_type(&self, inst: &tree::Inst) -> Result<Type> {
        let ty = match (inst.ty, self.callee(&inst.op)) {
            (Some(ty), _) => Some(ty),
            (None, Some(callee)) => callee.results.first().copied(),
            (None, None) => syntax::implied_result(&inst.op, self.lead_type(inst)?),
        };
        ty.map_or_else(
            || error(self.line, format!("`{}` needs the type of its result", mnemonic(&inst.op))),
            Ok,
        )
    }

    fn inst(&mut self, block: Block, inst: &tree::Inst) -> Result<()> {
        let result = match &inst.result {
            Some(name) => Some(self.lookup(name)?),
            None if inst.ty.is_some() || inst.op.has_result() == Some(true) => {
                Some(self.new_result(self.result_type(inst)?))
            }
            None => None,
        };
        let result_type = result.map(|value| self.function.ty(value));
        let lead_type = self.lead_type(inst)?;
        let callee = self.callee(&inst.op);
        let mut args = self.operands(&inst.args, |index| match callee {
            Some(callee) => Some(callee.blocks[0].params.get(index)?.ty),
            None => syntax::implied_operand(&inst.op, index, lead_type, result_type),
        })?;
        let mut op = inst.op.clone();
        if let (Some(mem), Some(accessed)) = (op.mem_mut(), result_type.or(lead_type)) {
            mem.align = inst.align.unwrap_or(syntax::natural_alignment(accessed));
            if !inst.subscript.is_empty() {
                args[0] = self.address(block, inst, args[0], accessed)?;
            }
        }
        self.append(block, InstData { op, flags: inst.flags, args, result, loc: inst.loc.clone() });
        Ok(())
    }

    fn append(&mut self, block: Block, data: InstData) {
        if let Some(result) = data.result {
            self.function.values[result].def = ValueDef::Inst(self.function.insts.next_key());
        }
        let inst = self.function.insts.push(data);
        self.function.blocks[block].insts.push(inst);
    }

    /// Computes `base[subscript]` as C would, counting in lanes of `accessed`.
    fn address(
        &mut self,
        block: Block,
        inst: &tree::Inst,
        base: Value,
        accessed: Type,
    ) -> Result<Value> {
        let emit = |this: &mut Self, op, flags, args, ty| {
            let result = this.new_result(ty);
            let loc = inst.loc.clone();
            this.append(block, InstData { op, flags, args, result: Some(result), loc });
            result
        };
        let size = Operand::Constant(accessed.lane_bytes().into(), None);
        let scale = [Step::Push(size), Step::Apply(BinaryOp::Mul)];
        let mut stack = vec![base];
        for step in inst.subscript.iter().chain(&scale) {
            let value = match step {
                Step::Push(operand) => self.operand(operand, Some(Type::I64))?,
                Step::Apply(op) => {
                    let args = stack.split_off(stack.len() - 2);
                    emit(self, Op::Binary(*op), Flags::NSW, args, Type::I64)
                }
            };
            stack.push(value);
        }
        Ok(emit(self, Op::PtrAdd, Flags::NONE, stack, Type::PTR))
    }

    fn bits(&self, literal: &Literal, ty: Type) -> Result<u64> {
        match literal.bits(ty) {
            Some(bits) => Ok(bits),
            None => error(self.line, format!("`{literal}` is not a value of type {ty}")),
        }
    }

    fn operand(&mut self, operand: &Operand, implied: Option<Type>) -> Result<Value> {
        match operand {
            Operand::Named(name) => self.lookup(name),
            Operand::Constant(literal, ty) => {
                let ty = ty.or(implied).unwrap_or_else(|| literal.default_type());
                Ok(self.function.constant(ty, self.bits(literal, ty)?))
            }
        }
    }

    fn operands(
        &mut self,
        operands: &[Operand],
        implied: impl Fn(usize) -> Option<Type>,
    ) -> Result<Vec<Value>> {
        let numbered = operands.iter().enumerate();
        numbered.map(|(index, operand)| self.operand(operand, implied(index))).collect()
    }

    fn edge(&mut self, edge: &tree::Edge) -> Result<Edge> {
        let Some(&to) = self.blocks.get(edge.to.as_str()) else {
            return error(self.line, format!("the label `{}` is not defined", edge.to));
        };
        let params = &self.function.blocks[to].params;
        let types: Vec<Type> = params.iter().map(|&param| self.function.ty(param)).collect();
        Ok(Edge { to, args: self.operands(&edge.args, |index| types.get(index).copied())? })
    }

    fn edges(&mut self, edges: &[tree::Edge]) -> Result<Vec<Edge>> {
        edges.iter().map(|edge| self.edge(edge)).collect()
    }

    fn terminator(&mut self, terminator: &tree::Terminator) -> Result<Terminator> {
        Ok(match terminator {
            tree::Terminator::Jump(edge) => Terminator::Jump(self.edge(edge)?),
            tree::Terminator::Branch(condition, [then, otherwise]) => Terminator::Branch(
                self.operand(condition, Some(Type::I1))?,
                [self.edge(then)?, self.edge(otherwise)?],
            ),
            tree::Terminator::Switch(value, cases, edges) => {
                let value = self.operand(value, None)?;
                let cases = cases.iter().map(|case| self.bits(case, self.function.ty(value)));
                Terminator::Switch(value, cases.collect::<Result<_>>()?, self.edges(edges)?)
            }
            tree::Terminator::Return(values) => {
                let types = self.function.results.clone();
                Terminator::Return(self.operands(values, |index| types.get(index).copied())?)
            }
            tree::Terminator::Unreachable => Terminator::Unreachable,
            tree::Terminator::Opaque(values, edges) => {
                Terminator::Opaque(self.operands(values, |_| None)?, self.edges(edges)?)
            }
        })
    }
}

/// The first leading operand that has a type of its own.
fn lead(inst: &tree::Inst) -> Option<&Operand> {
    let leads = &inst.args[syntax::leads(&inst.op)];
    leads.iter().find(|operand| !matches!(operand, Operand::Constant(_, None)))
}
