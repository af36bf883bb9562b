//! The pass `polyloom-annotations`: turns `annotate("polyloom ...")` into metadata on loops.
//!
//! It runs first, while each variable still has its stack slot. From then on the directives follow
//! their loops, through inlining too.

use std::collections::HashMap;

use polyloom::ir::Directives;

use crate::graph::closure;
use crate::sys::{Block, Context, Function, Loop, Module, Opcode, Value};
use crate::{marks, suffixes};

const PREFIX: &str = "polyloom";

/// One of our annotations.
struct Annotation {
    /// A function, or a variable's stack slot.
    subject: Value,
    directives: Directives,
    /// Its file and line.
    place: String,
}

/// Returns whether it changed more than metadata.
pub fn attach(module: Module) -> bool {
    let context = module.context();
    let mut functions: HashMap<Function, Directives> = HashMap::new();
    let globals = module.annotations().into_iter();
    for found in globals.filter_map(|entry| read(context, &entry.operands().collect::<Vec<_>>())) {
        match found.subject.as_function() {
            Some(function) => add(functions.entry(function).or_default(), found.directives),
            None => misplaced(context, &found),
        }
    }
    let mut variables: HashMap<Function, Vec<Annotation>> = HashMap::new();
    let markers =
        module.functions().filter(|it| it.intrinsic().as_deref() == Some("var.annotation"));
    for call in markers.flat_map(|marker| marker.value().users()) {
        let Some(found) = read(context, &call.arguments()) else { continue };
        let function = call.block().function();
        functions.entry(function).or_default();
        variables.entry(function).or_default().push(found);
        // It would keep the variable in memory.
        call.erase();
    }
    for function in module.functions().filter(|it| !it.is_declaration()) {
        suffixes::set_off(function);
        if let Some(&directives) = functions.get(&function) {
            mark_loops(function, directives, variables.get(&function).map_or(&[], Vec::as_slice));
        }
    }
    !variables.is_empty()
}

fn add(known: &mut Directives, new: Directives) {
    *known = new.or(*known);
}

/// `fields` start with the subject, the text, the file and the line.
fn read(context: Context, fields: &[Value]) -> Option<Annotation> {
    let &[subject, text, file, line, ..] = fields else { return None };
    let text = text.as_c_string()?;
    let words = text.trim_start().strip_prefix(PREFIX)?;
    if words.starts_with(|next: char| next.is_alphanumeric() || next == '_') {
        return None;
    }
    let line = if line.is_constant_int() { line.zero_extended() } else { 0 };
    let place = format!("{}:{line}", file.as_c_string().unwrap_or_default());
    match words.trim_start_matches([':', '.', '-']).parse() {
        Ok(directives) => Some(Annotation { subject, directives, place }),
        Err(error) => {
            context.error(&format!("{place}: polyloom: {error}"));
            None
        }
    }
}

fn misplaced(context: Context, Annotation { directives, place, .. }: &Annotation) {
    context.error(&format!(
        "{place}: polyloom: `{directives}` must be on a function, or on the counter of a loop"
    ));
}

fn mark_loops(function: Function, whole: Directives, variables: &[Annotation]) {
    let loops = function.loops();
    let mut own: HashMap<Block, Directives> = HashMap::new();
    for variable in variables {
        let stepped = loops_that_step(variable.subject, &loops);
        if stepped.is_empty() {
            misplaced(function.context(), variable);
        }
        stepped
            .into_iter()
            .for_each(|header| add(own.entry(header).or_default(), variable.directives));
    }
    // What is turned on or off, threads included, is so for the loops inside too.
    let mut around: Vec<Directives> = Vec::new();
    for lp in &loops {
        around.truncate(lp.depth as usize - 1);
        let Directives { enabled, threads, .. } = around.last().copied().unwrap_or_default();
        let inherited = Directives { enabled, threads, ..Directives::default() };
        let directives = own.remove(&lp.header).unwrap_or_default().or(inherited).or(whole);
        marks::set_directives(lp, directives);
        around.push(directives);
    }
}

/// The headers of the loops that change the variable in `slot` by a step of their own.
fn loops_that_step(slot: Value, loops: &[Loop]) -> Vec<Block> {
    let is_step = |store: &Value| {
        let operands = |it: Value| match it.opcode() {
            None | Some(Opcode::LLVMPHI | Opcode::LLVMAlloca) => Vec::new(),
            Some(_) => it.operands().collect(),
        };
        store.opcode() == Some(Opcode::LLVMStore)
            && store.operand(1) == slot
            && closure([store.operand(0)], operands).contains(&slot)
    };
    let innermost = |store: Value| loops.iter().rfind(|lp| lp.blocks.contains(&store.block()));
    slot.users().into_iter().filter(is_step).filter_map(innermost).map(|lp| lp.header).collect()
}
