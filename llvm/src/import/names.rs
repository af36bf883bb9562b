//! The source's names for values.

use std::collections::HashMap;

use polyloom::ir;

use super::Importer;
use super::fields::{Known, field};
use crate::sys::{Opcode, TypeKind, Value, Variable, demangle, demangle_name};

impl Importer<'_> {
    pub(super) fn name_values(&mut self) {
        let values = &mut self.out.function.values;
        let thread_locals = self.out.thread_locals.iter().map(|(value, global)| (value, global));
        for (&value, &original) in self.out.origins.iter().chain(thread_locals) {
            values[value].name = source_name(original);
        }
        // Debug records know better. The function's own variables come first, then the fields that
        // they lead to, then the variables of what was inlined.
        let insts = self.out.original.blocks().flat_map(|block| block.instructions());
        let variables = insts.flat_map(Value::debug_variables).filter(|it| is_users(&it.name));
        let (inlined, own): (Vec<_>, Vec<_>) = variables.partition(|it| it.is_inlined);
        let mut known = HashMap::new();
        self.add_variables(&own, &mut known);
        self.add_promoted_arguments(&own, &mut known);
        self.add_fields(&mut known);
        self.add_variables(&inlined, &mut known);
        for (value, Known { name, .. }) in known {
            self.out.function.values[value].name = Some(name);
        }
    }

    /// The first name of a value stays: later ones are copies.
    fn add_variables(&self, variables: &[Variable], known: &mut HashMap<ir::Value, Known>) {
        for variable in variables.iter().filter(|it| !(it.is_inlined && it.name == "this")) {
            let value = self.values.get(&variable.value).filter(|_| !variable.value.is_constant());
            if let Some(&value) = value.filter(|&it| self.out.origins.contains_key(it)) {
                let whole = whole(variable);
                let part = whole.part(variable.offset_bits, self.out.original.context());
                known.entry(value).or_insert(part.filter(|_| !whole.is_address).unwrap_or(whole));
            }
        }
    }

    /// LLVM may pass the field at byte 8 of `*p` in place of `p`, and calls it `p.8.val`.
    fn add_promoted_arguments(&self, own: &[Variable], known: &mut HashMap<ir::Value, Known>) {
        let promoted = |param: Value| {
            let name = param.name();
            let (owner, offset) = name.strip_suffix(".val")?.rsplit_once('.')?;
            let owner = whole(own.iter().find(|it| it.name == owner)?);
            let field = owner.pointee(offset.parse().ok()?, self.out.original.context())?;
            Some((*self.values.get(&param)?, field))
        };
        known.extend(self.out.original.params().into_iter().filter_map(promoted));
    }

    /// Names what is loaded from a field, and pointers that are stored in one.
    fn add_fields(&self, known: &mut HashMap<ir::Value, Known>) {
        let function = &self.out.function;
        for inst in function.insts.values() {
            let value = match (&inst.op, inst.result) {
                (ir::Op::Load(_), Some(result)) => result,
                (ir::Op::Store(_), _) if function.ty(inst.args[1]) == ir::Type::PTR => inst.args[1],
                _ => continue,
            };
            if !known.contains_key(&value) && self.out.origins.contains_key(&value) {
                let found = field(function, inst.args[0], known, self.out.original.context());
                known.extend(found.map(|it| (value, it)));
            }
        }
    }
}

fn whole(variable: &Variable) -> Known {
    let is_address = variable.is_address || variable.value.opcode() == Some(Opcode::LLVMAlloca);
    Known { name: variable.name.clone(), ty: variable.ty, is_address }
}

/// Compilers and their libraries keep such names as `.omp.iv` and `__first` for themselves.
fn is_users(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.starts_with("__")
}

fn source_name(value: Value) -> Option<String> {
    use Opcode::{LLVMAlloca, LLVMGetElementPtr, LLVMLoad, LLVMPHI};
    let is_number = value.ty().kind() != TypeKind::LLVMPointerTypeKind;
    match value.opcode() {
        _ if value.is_global() => global_name(&value.name()),
        // These are fields, which only debug information can tell from what holds them.
        None if is_number && [".coerce", ".val"].iter().any(|it| value.name().contains(it)) => None,
        Some(LLVMLoad)
            if is_number
                && value.operand(0).opcode().is_none()
                && !value.operand(0).is_global() =>
        {
            Some(format!("*{}", local_name(&value.operand(0).name())?))
        }
        None | Some(LLVMAlloca | LLVMGetElementPtr | LLVMLoad | LLVMPHI) => {
            local_name(&value.name())
        }
        // clang names any other value after its operation: `sub`, `call`.
        _ => {
            let callee = value.callee().filter(|it| it.intrinsic().is_none())?;
            Some(format!("{}()", demangle_name(&callee.name())))
        }
    }
}

/// LLVM derives names by adding suffixes: `i.0`, `A.addr.i`.
fn local_name(name: &str) -> Option<String> {
    if name == "agg.result" {
        return Some("return".into());
    }
    let is_own = |stem: &&str| is_users(stem) && !stem.starts_with("arrayidx");
    name.split('.').next().filter(is_own).map(str::to_owned)
}

/// clang calls a static local `function.variable`, and LLVM numbers the clashes: `f.table.1`.
fn global_name(symbol: &str) -> Option<String> {
    let part = symbol.rsplit('.').find(|it| !it.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some(demangle(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_and_prefixes_are_dropped() {
        assert_eq!(local_name("A.addr.i").as_deref(), Some("A"));
        assert_eq!(local_name(".pre"), None);
        assert_eq!(global_name("main.table.1").as_deref(), Some("table"));
        assert_eq!(global_name("_ZN4grid5cellsE").as_deref(), Some("grid::cells"));
        assert_eq!(global_name(""), None);
    }
}
