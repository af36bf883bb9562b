//! The source's names for values.

use std::collections::HashSet;

use super::Importer;
use crate::sys::{Value, demangle};

impl Importer<'_> {
    pub(super) fn name_values(&mut self) {
        let values = &mut self.out.function.values;
        let thread_locals = self.out.thread_locals.iter().map(|(value, global)| (value, global));
        for (&value, &original) in self.out.origins.iter().chain(thread_locals) {
            values[value].name = source_name(original);
        }
        // Debug records know better. The first name stays: later ones are copies.
        let mut named = HashSet::new();
        for inst in self.out.original.blocks().flat_map(|block| block.instructions()) {
            for (original, name) in inst.debug_variables() {
                let value = self.values.get(&original).filter(|_| !original.is_constant());
                if let Some(&value) = value.filter(|&it| self.out.origins.contains_key(it))
                    && named.insert(value)
                {
                    values[value].name = Some(name);
                }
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
