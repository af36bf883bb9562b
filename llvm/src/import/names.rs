//! The source's names for values.

use std::collections::HashMap;

use polyloom::ir;

use super::Importer;
use super::fields::{Known, field};
use crate::sys::{Opcode, Value, Variable, demangle};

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
        let (inlined, own) = insts.flat_map(Value::debug_variables).partition(|it| it.is_inlined);
        let mut known = HashMap::new();
        self.add_variables(own, &mut known);
        if !known.is_empty() {
            for value in self.out.function.values.keys() {
                let found = field(&self.out.function, value, &known, self.out.original.context());
                known.extend(found.filter(|_| !known.contains_key(&value)).map(|it| (value, it)));
            }
        }
        self.add_variables(inlined, &mut known);
        for (value, Known { name, .. }) in known {
            self.out.function.values[value].name = Some(name);
        }
    }

    /// The first name of a value stays: later ones are copies.
    fn add_variables(&self, variables: Vec<Variable>, known: &mut HashMap<ir::Value, Known>) {
        for Variable { value: original, name, ty, is_inlined } in variables {
            let value = self.values.get(&original).filter(|_| !original.is_constant());
            if let Some(&value) = value.filter(|&it| self.out.origins.contains_key(it))
                && !(is_inlined && name == "this")
            {
                let is_address = original.opcode() == Some(Opcode::LLVMAlloca);
                known.entry(value).or_insert(Known { name, ty, is_address });
            }
        }
    }
}

fn source_name(value: Value) -> Option<String> {
    let name = value.name();
    if value.is_global() { global_name(&name) } else { local_name(&name) }
}

/// LLVM derives names by adding suffixes: `i.0`, `A.addr.i`.
fn local_name(name: &str) -> Option<String> {
    name.split('.').next().filter(|it| !it.is_empty()).map(str::to_owned)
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
