//! Checks that IR is well formed. The rules:
//!
//! - Every id is in range. No block lists an instruction or parameter that is listed elsewhere, and
//!   each value's [`ValueDef`] names the place that defines it.
//! - Types have at least one lane, and constants fit their types.
//! - An instruction has the operands, result and types that its [`Op`] describes. Lane numbers are
//!   in range, alignments are powers of two, and stack slots are in the entry block. A vector
//!   operation may work on a single lane. Flags are not checked.
//! - Every value used is a constant or is defined in some block. In a reachable block, the
//!   definition dominates the use.
//! - No edge targets the entry. An edge passes one value of the right type for each parameter.
//! - A branch tests an `i1`. A switch tests a scalar integer against distinct cases that fit it, and
//!   has one more edge than cases. A return gives the function's result types.
//!
//! In a module, also:
//!
//! - No two functions share a name, and `func_addr` names one of them.
//! - A call to one of them matches its parameters, and takes its one result or none.

#[cfg(test)]
mod tests;
mod types;

use std::collections::{HashMap, HashSet};

use cranelift_entity::{EntitySet, SecondaryMap};

use super::names::Names;
use super::print::place;
use super::{Block, Cfg, Function, InstData, Module, Op, Terminator, Type, Value, ValueDef};

/// The first broken rule that was found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in @{function}, {place}: {cause}")]
pub struct VerifyError {
    /// The function's name.
    pub function: String,
    /// The block and instruction, as the text form shows them.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

/// The outcome of one check: the cause of an error whose place the caller knows.
type Check = Result<(), String>;

fn require(holds: bool, cause: &str) -> Check {
    if holds { Ok(()) } else { Err(cause.to_owned()) }
}

/// Checks one function, taking every callee as external.
///
/// # Errors
///
/// If ids, types, operand counts, edge arguments or dominance are wrong.
pub fn verify(function: &Function) -> Result<(), VerifyError> {
    let positions = positions(function)?;
    Verifier { function, positions, cfg: Cfg::new(function) }.run()
}

/// Checks every function of `module`, and the references between them.
///
/// # Errors
///
/// As [`verify`], and if a name is defined twice or a reference does not match its function.
pub fn verify_module(module: &Module) -> Result<(), VerifyError> {
    let mut by_name = HashMap::new();
    for function in &module.functions {
        verify(function)?;
        if by_name.insert(function.name.as_str(), function).is_some() {
            return Err(error_in(function, "its name", "another function has it too".to_owned()));
        }
    }
    for function in &module.functions {
        for (block, data) in &function.blocks {
            for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
                check_reference(function, inst, &by_name).map_err(|cause| {
                    error_in(function, place(function, block, Some(inst)), cause)
                })?;
            }
        }
    }
    Ok(())
}

fn error_in(function: &Function, place: impl Into<String>, cause: String) -> VerifyError {
    VerifyError { function: function.name.clone(), place: place.into(), cause }
}

fn types_of(function: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| function.ty(value)).collect()
}

fn require_types(what: &str, found: &[Type], expected: &[Type]) -> Check {
    if found == expected {
        return Ok(());
    }
    let list = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    Err(format!("{what} must be ({}), not ({})", list(expected), list(found)))
}

fn check_reference(
    caller: &Function,
    inst: &InstData,
    by_name: &HashMap<&str, &Function>,
) -> Check {
    match &inst.op {
        Op::FuncAddr(name) => {
            require(by_name.contains_key(name.as_str()), "the module has no such function")
        }
        Op::Call(callee) => {
            let Some(callee) = by_name.get(callee.name.as_str()) else { return Ok(()) };
            let params = types_of(callee, callee.params());
            require_types("the arguments", &types_of(caller, &inst.args), &params)?;
            inst.result.map_or(Ok(()), |result| {
                require_types("the result", &[caller.ty(result)], &callee.results)
            })
        }
        _ => Ok(()),
    }
}

/// Where each value is defined: its block, and how many of the block's instructions have run then.
type Positions = SecondaryMap<Value, Option<(Block, usize)>>;

/// Checks the arenas against each other, so that nothing later can index out of range.
fn positions(function: &Function) -> Result<Positions, VerifyError> {
    if function.blocks.is_empty() {
        return Err(error_in(function, "its body", "there is no entry block".to_owned()));
    }
    let mut positions = Positions::new();
    let mut listed = EntitySet::new();
    for (block, data) in &function.blocks {
        let mut define = |value: Value, def: ValueDef, position: usize| {
            let data = function.values.get(value).filter(|data| data.def == def);
            require(data.is_some(), "a value that it defines names another definition")?;
            positions[value] = Some((block, position));
            require(function.ty(value).lanes > 0, "a value has no lanes")
        };
        let in_range = |value: Value| function.values.is_valid(value);
        let mut check_block = || {
            for (index, &param) in data.params.iter().enumerate() {
                define(param, ValueDef::Param(block, index), 0)?;
            }
            for (index, &id) in data.insts.iter().enumerate() {
                let inst = function.insts.get(id).ok_or("an instruction is out of range")?;
                require(listed.insert(id), "an instruction is listed twice")?;
                require(inst.args.iter().copied().all(in_range), "an operand is out of range")?;
                if let Some(result) = inst.result {
                    define(result, ValueDef::Inst(id), index + 1)?;
                }
            }
            require(data.terminator.uses().all(in_range), "an operand is out of range")?;
            let lands = function.successors(block).all(|to| function.blocks.is_valid(to));
            require(lands, "an edge's target is out of range")
        };
        check_block().map_err(|cause| {
            error_in(function, format!("block {}", Names::new(function).block(block)), cause)
        })?;
    }
    Ok(positions)
}

struct Verifier<'a> {
    function: &'a Function,
    positions: Positions,
    cfg: Cfg,
}

impl Verifier<'_> {
    fn run(&self) -> Result<(), VerifyError> {
        let function = self.function;
        for (block, data) in &function.blocks {
            for (index, &inst) in data.insts.iter().enumerate() {
                let inst = &function.insts[inst];
                self.check_inst(block, index, inst).map_err(|cause| {
                    error_in(function, place(function, block, Some(inst)), cause)
                })?;
            }
            self.check_terminator(block)
                .map_err(|cause| error_in(function, place(function, block, None), cause))?;
        }
        Ok(())
    }

    /// Checks a use of `value` after `position` instructions of `block`.
    fn check_use(&self, value: Value, block: Block, position: usize) -> Check {
        let ty = self.function.ty(value);
        let cause = match (self.function.values[value].def, self.positions[value]) {
            (ValueDef::Const(bits), _) => {
                let fits = ty.lanes > 0 && ty.truncate(bits) == bits;
                return require(fits, "a constant does not fit its type");
            }
            (_, None) => "is not defined in any block",
            (_, Some(_)) if !self.cfg.is_reachable(block) => return Ok(()),
            (_, Some((home, at))) if home == block && at > position => "is defined later",
            (_, Some((home, _))) if !self.cfg.dominates(home, block) => {
                "is not defined on every path to here"
            }
            (_, Some(_)) => return Ok(()),
        };
        Err(format!("{} {cause}", Names::new(self.function).value(value)))
    }

    fn check_inst(&self, block: Block, position: usize, inst: &InstData) -> Check {
        inst.args.iter().try_for_each(|&arg| self.check_use(arg, block, position))?;
        let misplaced = matches!(inst.op, Op::StackSlot(_)) && block != self.function.entry();
        require(!misplaced, "a stack slot must be in the entry block")?;
        let result = inst.result.map(|value| self.function.ty(value));
        types::check(&inst.op, &types_of(self.function, &inst.args), result)
    }

    fn check_terminator(&self, block: Block) -> Check {
        let function = self.function;
        let data = &function.blocks[block];
        data.terminator
            .uses()
            .try_for_each(|used| self.check_use(used, block, data.insts.len()))?;
        for edge in data.terminator.edges() {
            require(edge.to != function.entry(), "no edge may target the entry block")?;
            let params = types_of(function, &function.blocks[edge.to].params);
            require_types("an edge's arguments", &types_of(function, &edge.args), &params)?;
        }
        let operands = types_of(function, data.terminator.operands());
        match &data.terminator {
            Terminator::Branch(..) => require_types("the condition", &operands, &[Type::I1]),
            Terminator::Return(_) => require_types("the results", &operands, &function.results),
            Terminator::Switch(_, cases, edges) => {
                let ty = operands[0];
                require(ty.is_int() && !ty.is_vector(), "it must test a scalar integer")?;
                require(edges.len() == cases.len() + 1, "it needs one more edge than cases")?;
                let fit = cases.iter().all(|&case| ty.truncate(case) == case);
                require(fit, "a case is not zero-extended from the tested type")?;
                let distinct: HashSet<_> = cases.iter().collect();
                require(distinct.len() == cases.len(), "two cases are equal")
            }
            Terminator::Jump(_) | Terminator::Unreachable | Terminator::Opaque(..) => Ok(()),
        }
    }
}
