use crate::ir::{Function, Machine, MachineSettings, Module, parse};
use crate::{Optimized, Region, RegionCode, Replacement};

fn function(text: &str) -> Function {
    parse(text).unwrap().functions.remove(0)
}

/// A replacement for `blocks`, of which the first is the entry. Lists are names with spaces between
/// them. `code` holds `run` and its helpers, and may end with a function `@gate`.
fn replacement(
    f: &Function,
    [blocks, exit, inputs, outputs]: [&str; 4],
    code: &str,
) -> Replacement {
    let block = |name| f.blocks.iter().find(|(_, data)| data.name.as_deref() == Some(name));
    let value = |name| f.values.iter().find(|(_, data)| data.name.as_deref() == Some(name));
    let blocks: Vec<_> = blocks.split_whitespace().map(|name| block(name).unwrap().0).collect();
    let region = Region {
        entry: blocks[0],
        exit: block(exit).unwrap().0,
        blocks,
        inputs: inputs.split_whitespace().map(|name| value(name).unwrap().0).collect(),
        outputs: outputs.split_whitespace().map(|name| value(name).unwrap().0).collect(),
    };
    let mut module = parse(code).unwrap();
    let gate = module.functions.pop_if(|function| function.name == "gate");
    Replacement { region, code: RegionCode { gate, module }, speed: 200 }
}

/// Checks that `f(n)` is unchanged for `n` in `0..12`, with the replacements in either order, and
/// gives how often each of `helpers` was called.
fn compare<const N: usize>(
    f: &Function,
    replacements: Vec<Replacement>,
    helpers: [&str; N],
) -> [u64; N] {
    let original = Module { functions: vec![f.clone()] };
    let reversed = replacements.iter().rev().cloned().collect();
    let [calls, reversed_calls] = [replacements, reversed].map(|replacements| {
        let spliced = Optimized { replacements, ..Optimized::default() }.apply(f);
        let machine = |module| {
            Machine::new(module, MachineSettings::default())
                .unwrap_or_else(|error| panic!("{error}\n{module}"))
        };
        let (mut old, mut new) = (machine(&original), machine(&spliced));
        for n in 0..12 {
            assert_eq!(new.call("f", &[n]), Ok(old.call("f", &[n]).unwrap()), "{n}\n{spliced}");
        }
        helpers.map(|name| new.calls(name))
    });
    assert_eq!(calls, reversed_calls);
    calls
}

/// Counts `%i` up to `%n`, but declines if `%n` is odd. Its gate wants `%n > 3`.
const COUNT: &str = "
    func @count(%i: i64, %n: i64, %out: ptr) -> i1 {
            %odd = trunc i1 %n; branch %odd, no, yes
      no:   return false
      yes:  %end = smax %i, %n; call @put(%end, %out); return true
    }
    func @put(%x: i64, %out: ptr) { store %x, %out; return }
    func @gate(%i: i64, %n: i64) -> i1 { %less = sub nsw %n, 3; %big = sgt %less, 0; return %big }";

#[test]
fn without_replacements_nothing_changes() {
    let f = function("func @f(%n: i64) -> i64 { %m = add %n, 1; return %m }");
    assert_eq!(Optimized::default().apply(&f).to_string(), f.to_string());
}

#[test]
fn the_original_runs_if_the_gate_is_shut_or_run_declines() {
    let f = function(
        "func @f(%n: i64) -> i64 {
                          %six = eq %n, 6; branch %six, head(20), other
           other:         jump head(1)
           head(%i: i64): %go = slt %i, %n; branch %go, body, exit
           body:          %next = add %i, 1; jump head(%next)
           exit:          %twice = mul %i, 2; return %twice
         }",
    );
    let count = replacement(&f, ["head body", "exit", "i n", "i"], COUNT);
    assert_eq!(compare(&f, vec![count], ["count", "put"]), [8, 4]);
}

#[test]
fn run_really_replaces_the_region() {
    let f = function("func @f(%n: i64) -> i64 { jump a; a: %x = add %n, 1; jump b; b: return %x }");
    let wrong = "func @run(%n: i64, %out: ptr) -> i1 { store 77, %out; return true }";
    let replacements = vec![replacement(&f, ["a", "b", "n", "x"], wrong)];
    let module = Optimized { replacements, ..Optimized::default() }.apply(&f);
    let mut machine = Machine::new(&module, MachineSettings::default()).unwrap();
    assert_eq!(machine.call("f", &[1]).unwrap(), [77]);
}

#[test]
fn adjacent_regions_pass_values_on() {
    let f = function(
        "func @f(%n: i64) -> i64, i64, f32 {
                          jump head(0)
           head(%i: i64): %go = slt %i, %n; %next = add %i, 1; branch %go, head(%next), second(%next)
           second(%j: i64): %x = sitofp f32 %j; %k = add %j, %i; jump exit
           exit:          return %j, %k, %x
         }",
    );
    let first = "func @first(%i: i64, %n: i64, %out: ptr) -> i1 {
          %j = add %n, 1; store %j, %out[0]; store %n, %out[1]; %odd = trunc i1 %n; return %odd
        }";
    let second = "func @second(%i: i64, %j: i64, %out: ptr) -> i1 {
          %x = sitofp f32 %j; %k = add %j, %i
          store %x, %out; store %j, %out[1]; store %k, %out[2]; return true
        }
        func @gate(%i: i64, %j: i64) -> i1 { %big = sgt %i, 5; return %big }";
    let replacements = vec![
        replacement(&f, ["head", "second", "i n", "j i"], first),
        replacement(&f, ["second", "exit", "i j", "x j k"], second),
    ];
    assert_eq!(compare(&f, replacements, ["first", "second"]), [12, 6]);
}

#[test]
fn the_exit_may_head_an_enclosing_loop() {
    let f = function(
        "func @f(%n: i64) -> i64 {
           jump outer(0, 0)
         outer(%t: i64, %sum: i64):
           %more = slt %t, %n; branch %more, inner(%sum, 0), exit
         inner(%s: i64, %i: i64):
           %s2 = add %s, 3; %i2 = add %i, 1; %t2 = add %t, 1
           %go = slt %i, %t; branch %go, inner(%s2, %i2), outer(%t2, %s)
         exit:
           return %sum
         }",
    );
    let code = "func @run(%t: i64, %s: i64, %out: ptr) -> i1 {
          %steps = mul %t, 3; %sum = add %s, %steps; %next = add %t, 1
          store %sum, %out[0]; store %next, %out[1]; %odd = trunc i1 %t; return %odd
        }";
    let inner = replacement(&f, ["inner", "outer", "t s", "sum t"], code);
    assert_eq!(compare(&f, vec![inner], ["run"]), [66]);
}

#[test]
fn dead_ends_see_the_value_of_the_way_they_came() {
    let f = function(
        "func @f(%n: i64) -> i64 {
                          jump head(0)
           head(%i: i64): %go = slt %i, %n; branch %go, body, exit
           body:          %next = add %i, 1; switch %n, 5 -> own, 7 -> shared, else head(%next)
           own:           %both = add %i, %next; return %both
           exit:          %bad = sgt %n, 8; branch %bad, shared, good
           shared:        jump report
           report:        %code = sub -1, %i; return %code
           good:          return %i
           unused:        jump report
         }",
    );
    let count = replacement(&f, ["head body", "exit", "i n", "i"], COUNT);
    assert_eq!(compare(&f, vec![count], ["put"]), [4]);
}

#[test]
fn a_region_may_start_the_function_and_have_no_outputs() {
    let f = function(
        "func @f(%n: i64) -> i64 {
           entry: %slot = stack_slot 8; store %n, %slot; jump exit
           exit:  %kept = load i64 %slot; return %kept
         }",
    );
    let code = "func @run(%n: i64, %slot: ptr, %out: ptr) -> i1 { store %n, %slot; return true }
                func @gate(%n: i64, %slot: ptr) -> i1 { %odd = trunc i1 %n; return %odd }";
    let all = replacement(&f, ["entry", "exit", "n slot", ""], code);
    assert_eq!(compare(&f, vec![all], ["run"]), [6]);
}
