use cranelift_entity::EntityRef;

use super::{verify, verify_module};
use crate::ir::{Block, Function, Inst, Terminator, Value, parse};

const HEADER: &str = "func @f(%c: i1, %n: i64, %x: f64, %p: ptr, %v: f32x4) { entry:";

fn function(body: &str) -> Function {
    parse(&format!("{HEADER} {body} }}")).unwrap().functions.remove(0)
}

#[test]
fn an_error_shows_the_instruction() {
    let error = verify(&function("%y = fadd %x, %n; return")).unwrap_err();
    let expected = "in @f, block entry, `%y = fadd %x, %n`: \
                    the operands must be (f64, f64), not (f64, i64)";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn rejects_wrong_types() {
    for (inst, cause) in [
        ("add %x, %x", "it takes integers, not f64"),
        ("sqrt %n", "it takes floating-point numbers, not i64"),
        ("add i32 %n, %n", "the result must be (i64), not (i32)"),
        ("bswap %c", "it needs at least two bytes"),
        ("eq %x, %x", "it takes integers"),
        ("fcmp oeq i1 %v, %v", "the result must be (i1x4)"),
        ("sext i32 %n", "it cannot convert"),
        ("fpext f64 %v", "it cannot convert"),
        ("bitcast i64 %p", "it cannot convert"),
        ("select true:i1x2, %v, %v", "the operands must be (i1x4, f32x4, f32x4)"),
        ("ptradd %p, 1:i32", "the operands must be (ptr, i64)"),
        ("load i8 %n", "the operands must be (ptr)"),
        ("store %p, %x", "the operands must be (ptr, ptr)"),
        ("store %x, %p align 3", "the alignment is no power of 2"),
        ("masked_load f32x4 %p, %c", "the operands must be (ptr, i1x4)"),
        ("masked_store %v, %p, %c", "the operands must be (ptr, f32x4, i1x4)"),
        ("memset %p, %n, %n", "the operands must be (ptr, i8, i64)"),
        ("splat f32x4 %x", "the operands must be (f32)"),
        ("lane_index f32x4", "the result must be of an integer type"),
        ("extract[4] %v", "there is no lane 4"),
        ("insert[0] %v, %x", "the operands must be (f32x4, f32)"),
        ("shuffle[8, 0] %v, %v", "there is no lane 8"),
        ("shuffle[7, 0] f32x4 %v, %v", "the result must consist of the listed lanes"),
        ("any_lane %v", "the operands must be (i1x4)"),
    ] {
        let error = verify(&function(&format!("{inst}; return"))).unwrap_err();
        assert!(error.cause.starts_with(cause), "{inst}: {error}");
    }
}

#[test]
fn rejects_wrong_control_flow() {
    for (body, cause) in [
        ("%a = add %b, 1; %b = add %n, 1; return", "%b is defined later"),
        ("%a = add i64 %a, 1; return", "%a is defined later"),
        (
            "branch %c, a, b; a: %y = abs %n; jump b; b: abs %y; return",
            "%y is not defined on every",
        ),
        ("abs %y; return; dead: %y = abs %n; return", "%y is not defined on every"),
        ("jump entry(%c, %n, %x, %p, %v)", "no edge may target the entry"),
        ("jump a(%x); a(%i: i64): return", "an edge's arguments must be (i64), not (f64)"),
        ("jump a; a(%i: i64): return", "an edge's arguments must be (i64), not ()"),
        ("branch %n, a, a; a: return", "the condition must be (i1)"),
        ("switch %x, else a; a: return", "it must test a scalar integer"),
        ("switch 0:i8, 255 -> a, -1 -> a, else a; a: return", "two cases are equal"),
        ("return %n", "the results must be (), not (i64)"),
        ("jump a; a: stack_slot 8; return", "a stack slot must be in the entry block"),
    ] {
        let error = verify(&function(body)).unwrap_err();
        assert!(error.cause.starts_with(cause), "{body}: {error}");
    }
}

#[test]
fn rejects_damaged_arenas() {
    type Damage = fn(&mut Function, Block, Inst);
    let cases: [(Damage, &str); 9] = [
        (|f, _, _| f.blocks.clear(), "there is no entry block"),
        (|f, entry, inst| f.blocks[entry].insts.push(inst), "an instruction is listed twice"),
        (|f, entry, _| f.blocks[entry].insts.push(Inst::new(99)), "an instruction is out of"),
        (|f, entry, _| f.blocks[entry].params.swap(0, 1), "a value that it defines names another"),
        (|f, entry, _| f.blocks[entry].insts.clear(), "%undefined.v5 is not defined in any block"),
        (|f, _, inst| f.insts[inst].args[0] = Value::new(99), "an operand is out of range"),
        (|f, _, inst| f.insts[inst].args.clear(), "it takes 1 operands, not 0"),
        (|f, _, inst| f.insts[inst].result = None, "it must have a result"),
        (
            |f, entry, _| f.blocks[entry].terminator.parts_mut().1[0].to = Block::new(99),
            "an edge's target is out of range",
        ),
    ];
    for (damage, cause) in cases {
        let mut function = function("%a = abs %n; switch %a, 1 -> b, else b; b: return");
        assert_eq!(verify(&function), Ok(()));
        damage(&mut function, Block::new(0), Inst::new(0));
        let error = verify(&function).unwrap_err();
        assert!(error.cause.starts_with(cause), "{cause} is not {error}");
    }
}

#[test]
fn rejects_a_switch_without_its_last_edge() {
    let mut function = function("switch %n, 1 -> b, else b; b: return");
    if let Terminator::Switch(_, cases, _) = &mut function.blocks[Block::new(0)].terminator {
        cases.push(2);
    }
    assert_eq!(verify(&function).unwrap_err().cause, "it needs one more edge than cases");
}

#[test]
fn checks_references_between_functions() {
    let cause = |inst: &str| {
        let text = format!("{HEADER} {inst}; return }} func @g(%n: i64) -> i64 {{ return %n }}");
        verify_module(&parse(&text).unwrap()).err().map(|error| error.cause)
    };
    assert_eq!(cause("call @g(%n); %r = call @g(1); call @external(%x)"), None);
    assert_eq!(cause("call @g(%x)").unwrap(), "the arguments must be (i64), not (f64)");
    assert_eq!(cause("call f64 @g(%n)").unwrap(), "the result must be (i64), not (f64)");
    assert_eq!(cause("func_addr @h").unwrap(), "the module has no such function");

    let mut module = parse("func @f() { return }").unwrap();
    module.functions.push(module.functions[0].clone());
    assert_eq!(verify_module(&module).unwrap_err().cause, "another function has it too");
}
