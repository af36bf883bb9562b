//! Deduces what calls may do, and what internal functions may assume of their arguments.
//!
//! Like LLVM's Attributor, it starts from the best that could be true and gives ground until
//! nothing changes. So facts carry round recursion; only termination must be proved outright.

use std::collections::HashMap;

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::{Evolution, Structure};
use crate::ir::{
    Effects, Errno, Function, InstData, Module, Op, Terminator, Type, Value, ValueDef,
};

/// How many calls the fixpoint may look at. If that is not enough, nothing is assumed of arguments.
const BUDGET: usize = 1_000_000;

/// What all calls so far pass for a parameter.
#[derive(Clone, Copy, PartialEq)]
struct Argument {
    bits: Bits,
    distinct: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Bits {
    Unseen,
    Always(u64),
    Varying,
}

/// Marks the calls in `module` that only compute a value, so that loops with them can be modelled.
/// In the functions that `is_exported` refuses, it also marks the pointers that are always distinct
/// and puts in the arguments that are always the same constant, which saves run-time checks.
///
/// ```
/// let mut module = polyloom::ir::parse(
///     "func @main(%x: f64) -> f64 { %y = call @square(%x); return %y }
///      func @square(%x: f64) -> f64 { %y = fmul %x, %x; return %y }",
/// )?;
/// polyloom::deduce_attributes(&mut module, &|name| name == "main");
/// assert!(module.functions[0].to_string().contains("@square(%x) pure"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn deduce_attributes(module: &mut Module, is_exported: &dyn Fn(&str) -> bool) {
    let numbers: HashMap<String, usize> =
        module.functions.iter().map(|function| function.name.clone()).zip(0..).collect();
    let callee = |inst: &InstData| match &inst.op {
        Op::Call(callee) => numbers.get(&callee.name).copied(),
        _ => None,
    };
    if let Some(arguments) = arguments(module, is_exported, &callee) {
        module.functions.iter_mut().zip(arguments).for_each(|(it, known)| assume(it, &known));
    }
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = module.functions.iter().map(|_| graph.add_node(())).collect();
    for (function, &node) in module.functions.iter().zip(&nodes) {
        graph.extend_with_edges(
            instructions(function).filter_map(callee).map(|to| (node, nodes[to])),
        );
    }
    // Callees come first. Whatever recurses meets a call that is not marked yet, and stays unmarked.
    let mut effects = vec![Effects::Any; nodes.len()];
    for number in tarjan_scc(&graph).into_iter().flatten().map(|node| node.index()) {
        let function = &mut module.functions[number];
        for inst in function.insts.values_mut() {
            if let (Some(to), Op::Call(call)) = (callee(inst), &mut inst.op) {
                let before = call.effects;
                call.effects = before.min(effects[to]);
                // The library's square root has that name and effect; this is another function.
                if call.is_sqrt() {
                    call.effects = before;
                }
            }
        }
        effects[number] = effects_of(function);
    }
}

fn instructions(function: &Function) -> impl Iterator<Item = &InstData> {
    function.blocks.keys().flat_map(|block| function.insts_in(block))
}

fn effects_of(function: &Function) -> Effects {
    let own = instructions(function).map(|inst| match &inst.op {
        Op::Call(callee) => callee.effects,
        Op::Opaque { effects, .. } => *effects,
        op if op.is_pure() => Effects::None,
        _ => Effects::Any,
    });
    let joined = own.fold(Effects::None, |all, one| match (all, one) {
        (Effects::Errno(a), Effects::Errno(b)) if a != b => Effects::Errno(Errno::Either),
        _ => all.max(one),
    });
    if joined == Effects::Any || !ends(function) { Effects::Any } else { joined }
}

/// Whether control always gets out of the function's own loops, and does not unwind.
fn ends(function: &Function) -> bool {
    let is_opaque =
        function.blocks.values().any(|it| matches!(it.terminator, Terminator::Opaque(..)));
    let Some(structure) = Structure::new(function).ok().filter(|_| !is_opaque) else {
        return false;
    };
    let mut evolution = Evolution::new(function, &structure);
    structure.loops.all.keys().all(|id| evolution.surely_ends(id))
}

/// The optimistic fixpoint; `None` if it runs out of budget.
fn arguments(
    module: &Module,
    is_exported: &dyn Fn(&str) -> bool,
    callee: &dyn Fn(&InstData) -> Option<usize>,
) -> Option<Vec<Vec<Argument>>> {
    let all = || module.functions.iter().flat_map(instructions);
    let escaping: Vec<&str> = all()
        .filter_map(|it| if let Op::FuncAddr(name) = &it.op { Some(name.as_str()) } else { None })
        .collect();
    let start = |function: &Function| {
        let is_open = is_exported(&function.name) || escaping.contains(&function.name.as_str());
        // What an opaque operation points to may be an object that the caller has marked too.
        let has_variables = instructions(function).any(|inst| {
            matches!(inst.op, Op::Opaque { .. })
                && inst.result.is_some_and(|it| function.values[it].distinct)
        });
        let hope = |&param: &Value| Argument {
            bits: if is_open { Bits::Varying } else { Bits::Unseen },
            distinct: function.values[param].distinct
                || !is_open && !has_variables && function.ty(param) == Type::PTR,
        };
        function.params().iter().map(hope).collect()
    };
    let mut known: Vec<Vec<Argument>> = module.functions.iter().map(start).collect();
    let (mut budget, mut changed) = (BUDGET, true);
    while std::mem::take(&mut changed) {
        for (from, caller) in module.functions.iter().enumerate() {
            for (call, to) in instructions(caller).filter_map(|inst| Some((inst, callee(inst)?))) {
                budget = budget.checked_sub(1)?;
                let passed = passed(caller, &known[from], &call.args);
                let target = &module.functions[to];
                for ((old, new), &param) in known[to].iter_mut().zip(passed).zip(target.params()) {
                    let bits = match (old.bits, new.bits) {
                        (Bits::Unseen, only) | (only, Bits::Unseen) => only,
                        (a, b) if a == b => a,
                        _ => Bits::Varying,
                    };
                    let distinct = target.values[param].distinct || old.distinct && new.distinct;
                    changed |= std::mem::replace(old, Argument { bits, distinct }) != *old;
                }
            }
        }
    }
    Some(known)
}

/// What one call passes, given what is `known` of the caller's own parameters.
fn passed(caller: &Function, known: &[Argument], args: &[Value]) -> Vec<Argument> {
    let fact = |value: Value| match caller.values[value].def {
        ValueDef::Param(block, position) if block == caller.entry() => known[position],
        ValueDef::Const(bits) => Argument { bits: Bits::Always(bits), distinct: false },
        _ => Argument { bits: Bits::Varying, distinct: caller.values[value].distinct },
    };
    let objects: Vec<Value> = args.iter().map(|&arg| caller.base_of(arg)).collect();
    let pass = |(&arg, &object): (&Value, &Value)| {
        let is_alone = objects.iter().filter(|&&other| other == object).count() == 1;
        Argument { bits: fact(arg).bits, distinct: is_alone && fact(object).distinct }
    };
    args.iter().zip(&objects).map(pass).collect()
}

fn assume(function: &mut Function, known: &[Argument]) {
    let mut constants = HashMap::new();
    for (param, known) in function.params().to_vec().into_iter().zip(known) {
        function.values[param].distinct = known.distinct;
        if let Bits::Always(bits) = known.bits {
            constants.insert(param, function.constant(function.ty(param), bits));
        }
    }
    for block in function.blocks.keys() {
        function.map_uses(block, |value| *constants.get(&value).unwrap_or(&value));
    }
}

#[cfg(test)]
mod tests {
    use super::deduce_attributes;
    use crate::ir::parse;

    fn deduced(text: &str) -> String {
        let mut module = parse(text).unwrap();
        deduce_attributes(&mut module, &|name| name == "main");
        crate::ir::verify_module(&module).unwrap();
        module.to_string()
    }

    #[test]
    fn only_callees_that_touch_nothing_and_end_are_pure() {
        let counted = |test: &str| {
            format!(
                "entry: jump head(0)
                 head(%i: i64): %go = {test} %i, %x; %next = add nsw %i, 2; branch %go, head(%next), exit
                 exit: return %i"
            )
        };
        for (body, expected) in [
            ("%y = call @leaf(%x); return %y".to_string(), " pure\n"),
            (counted("slt"), " pure\n"),
            (counted("ne"), "\n"),
            ("%y = call @f(%x); return %y".into(), "\n"),
            ("%p = inttoptr ptr %x; store 1, %p; return %x".into(), "\n"),
            ("%y = call f64 @exp(9.0) errno erange; return %x".into(), " errno erange\n"),
        ] {
            let text = deduced(&format!(
                "func @main(%n: i64) -> i64 {{ %y = call @f(%n); return %y }}
                 func @f(%x: i64) -> i64 {{\n{body} }}
                 func @leaf(%x: i64) -> i64 {{ %y = mul %x, %x; return %y }}"
            ));
            assert!(text.contains(&format!("@f(%n){expected}")), "{text}");
        }
    }

    #[test]
    fn arguments_are_known_through_recursion_until_one_call_differs() {
        let with = |call: &str| {
            deduced(&format!(
                "func @main(%a: ptr distinct, %b: ptr distinct) {{
                   %c = ptradd %a, 8; call @f(%a, %b, 64); call @f({call}); return
                 }}
                 func @f(%p: ptr, %q: ptr, %n: i64) {{ store %n, %p; call @f(%q, %p, %n); return }}"
            ))
        };
        let (agreeing, differing) = (with("%b, %c, 64"), with("%a, %c, 32"));
        assert!(agreeing.contains("@f(%p: ptr distinct, %q: ptr distinct,"), "{agreeing}");
        assert!(agreeing.contains("store 64:i64, %p"), "{agreeing}");
        assert!(differing.contains("@f(%p: ptr, %q: ptr,"), "{differing}");
        assert!(differing.contains("store %n, %p"), "{differing}");
    }
}
