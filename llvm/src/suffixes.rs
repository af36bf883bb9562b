//! Sets off the numbers that LLVM has added to names, so that verdicts can leave them out.
//!
//! A function's second `i` is called `i5`, say. LLVM draws such numbers from one counter, so the
//! source's own `x1` shows by a `1` that another name has too. That holds only until passes delete
//! instructions.

use std::collections::{HashMap, HashSet};

use crate::sys::{Function, Opcode, Value};

/// Renames `i5` to `i.5`, among the variables and fields of a function as clang wrote it.
pub fn set_off(function: Function) {
    if function.entry().name().is_empty() || !function.has_cycle() {
        return;
    }
    let insts: Vec<Value> = function.blocks().flat_map(|block| block.instructions()).collect();
    let values = insts.iter().copied().chain(function.params()).map(Value::name);
    let names: HashSet<String> = values.chain(function.blocks().map(|it| it.name())).collect();
    let split = |name: &str| {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let cut = (stem.len()..name.len()).find(|&cut| names.contains(&name[..cut]))?;
        Some((name[..cut].to_owned(), name[cut..].to_owned()))
    };
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (_, number) in names.iter().filter_map(|name| split(name)) {
        *uses.entry(number).or_default() += 1;
    }
    for inst in insts {
        if matches!(inst.opcode(), Some(Opcode::LLVMAlloca | Opcode::LLVMGetElementPtr))
            && let Some((stem, number)) = split(&inst.name()).filter(|it| uses[&it.1] == 1)
        {
            inst.set_name(&format!("{stem}.{number}"));
        }
    }
}
