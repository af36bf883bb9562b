use fastrand::Rng;

use super::parse;
use crate::ir::syntax::{is_name_char, mnemonic};
use crate::ir::{
    BinaryOp, Builder, CastOp, Flags, FloatCmp, IntCmp, Op, OverflowOp, TernaryOp, Type, UnaryOp,
    ValueDef, verify_module,
};

/// Every kind of instruction, attribute and terminator, as the printer writes them.
const EVERYTHING: &str = include_str!("everything.ir");

fn reprint(text: &str) -> String {
    parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).to_string()
}

#[test]
fn printed_text_reads_back_unchanged() {
    assert_eq!(reprint(EVERYTHING), EVERYTHING);
    assert_eq!(verify_module(&parse(EVERYTHING).unwrap()), Ok(()));
}

#[test]
fn line_endings_and_a_byte_order_mark_do_not_matter() {
    assert_eq!(reprint(&format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"))), EVERYTHING);
    assert_eq!(parse("\u{feff}\r\n\r\nfun").unwrap_err().line, 3);
}

#[test]
fn every_named_operation_and_flag_reads_back() {
    let ops = (UnaryOp::ALL.iter().copied().map(Op::Unary))
        .chain(BinaryOp::ALL.iter().copied().map(Op::Binary))
        .chain(TernaryOp::ALL.iter().copied().map(Op::Ternary))
        .chain(CastOp::ALL.iter().copied().map(Op::Cast))
        .chain(IntCmp::ALL.iter().copied().map(Op::ICmp))
        .chain(FloatCmp::ALL.iter().copied().map(Op::FCmp))
        .chain(OverflowOp::ALL.iter().copied().map(Op::Overflows));
    for (op, &(flags, _)) in ops.zip(Flags::NAMED.iter().cycle()) {
        let mut b = Builder::new("f", &[Type::I32], &[Type::I32]);
        let result = b.emit(op.clone(), flags, &vec![b.param(0); op.arity().unwrap()], Type::I32);
        b.ret(&[result]);
        let read = parse(&b.finish().to_string()).unwrap().functions.remove(0);
        let inst = read.insts.values().next().unwrap();
        assert_eq!((&inst.op, inst.flags), (&op, flags));
    }
}

#[test]
fn constants_keep_their_bits() {
    let mut random = Rng::with_seed(1);
    for ty in [Type::I1, Type::I8, Type::I32, Type::I64, Type::F32, Type::F64, Type::PTR] {
        for _ in 0..300 {
            // Shifts give subnormals, and their complements give NaNs.
            let small = ty.truncate(random.u64(..)) >> random.usize(..ty.bits() as usize);
            let bits = ty.truncate(if random.usize(..2) == 0 { small } else { !small });
            let mut b = Builder::new("f", &[], &[ty]);
            let constant = b.function_mut().constant(ty, bits);
            b.ret(&[constant]);
            let read = parse(&b.finish().to_string()).unwrap().functions.remove(0);
            assert_eq!(read.values.values().next().unwrap().def, ValueDef::Const(bits), "{ty}");
        }
    }
}

#[test]
fn names_are_made_unique() {
    let mut b = Builder::new("f", &[Type::I8; 6], &[]);
    for (index, name) in ["x", "x", "x.1", "7", "", "\u{e9}\n"].into_iter().enumerate() {
        let param = b.param(index);
        b.function_mut().values[param].name = Some(name.to_owned());
    }
    let text = b.finish().to_string();
    let params = "(%x: i8, %x.1: i8, %x.1.1: i8, %0: i8, %1: i8, %\"\u{e9}\\n\": i8)";
    assert!(text.contains(params), "{text}");
    assert_eq!(reprint(&text), text);
}

#[test]
fn subscripts_expand_to_byte_arithmetic() {
    let text = "func @f(%A: ptr, %i: i64, %n: i64) {
        %v = load f32x4 %A[(%i-1) * %n + 2]; store 0:i16, %A[%i]; return }";
    let expected = "func @f(%A: ptr, %i: i64, %n: i64) {
b0:
  %0 = sub nsw %i, 1
  %1 = mul nsw %0, %n
  %2 = add nsw %1, 2
  %3 = mul nsw %2, 4
  %4 = ptradd %A, %3
  %v = load f32x4 %4
  %5 = mul nsw %i, 2
  %6 = ptradd %A, %5
  store 0:i16, %6
  return
}
";
    assert_eq!(reprint(text), expected);
}

#[test]
fn types_are_inferred_across_forward_references_and_calls() {
    let text = "func @f(%x: f32) -> f32 { // The blocks are out of order.
          jump first
        second: %z = fmul 2, %y; %r = call @g(%z,
                                              3); return %r
        first:  %y = fadd %x, 1; %k = add i8 1, 255; %d = fsub 1, 0.5; jump second
        }
        func @g(%x: f32, %n: i16) -> f32 { return 0 }";
    let printed = reprint(text);
    for line in ["fmul 2.0, %y", "call f32 @g(%z, 3:i16)", "add 1:i8, -1", "fsub 1.0:f64, 0.5"] {
        assert!(printed.contains(line), "{line} is not in {printed}");
    }
    assert_eq!(verify_module(&parse(text).unwrap()), Ok(()));
}

#[test]
fn errors_give_the_line_and_the_cause() {
    let deep = format!("%v = load i8 %p[{}", "(".repeat(100_000));
    for (body, cause) in [
        ("%a = add %b, 1", "`%b` is not defined"),
        ("%x = add 1, 1", "`%x` is defined twice"),
        ("%a = add %x, 256", "`256` is not a value of type i8"),
        ("%a = add %x, 1.5", "`1.5` is not a value of type i8"),
        ("%a = add %b, 1; %b = add %a, 1", "the type of `%b` depends on itself"),
        ("%a = load %p", "`load` needs the type of its result"),
        ("%a = add %x", "expected 2 operands for `add`, found the end of the line"),
        ("%a = abs %x, %x", "expected `;` or the end of the line, found `,`"),
        ("%a = frob %x", "expected an instruction, found `frob`"),
        ("store i32 0, %p", "`store` has no result"),
        ("jump nowhere; next:", "the label `nowhere` is not defined"),
        ("jump a; a: jump a; a:", "the label `a` is defined twice"),
        ("prefetch %p; next:", "expected a terminator such as `jump` or `return`, found `next`"),
        ("opaque \"open", "the string is not closed"),
        ("# comment", "unexpected character '#'"),
        ("return }; func @f() {", "`@f` is defined twice"),
        (&deep, "the subscript is nested too deeply"),
    ] {
        let error = parse(&format!("func @f(%x: i8, %p: ptr) {{\n{body}\nreturn\n}}")).unwrap_err();
        assert!(error.line == 2 && error.cause.starts_with(cause), "{cause} is not {error}");
    }
}

/// Replaces, deletes or inserts a word or a character.
fn mutate(text: &str, random: &mut Rng) -> String {
    let by_word = random.usize(..4) > 0;
    let ends_piece = |c: char| !by_word || !c.is_alphanumeric();
    let mut pieces: Vec<&str> = text.split_inclusive(ends_piece).collect();
    let extras = ["[", "(", "\\", "\u{e9}", "x0", "-", "e", "99999999999999999999", "[%i]", "\r"];
    let piece = match random.usize(..8) {
        0 => extras[random.usize(..extras.len())],
        1 | 2 => "",
        _ => pieces[random.usize(..pieces.len())],
    };
    let at = random.usize(..pieces.len());
    pieces.splice(at..at + random.usize(..2), [piece]);
    pieces.concat()
}

#[test]
fn mutated_text_is_rejected_or_prints_to_a_fixed_point() {
    let (mut valid, mut invalid, mut rejected) = (0, 0, 0);
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let mut text = EVERYTHING.to_owned();
        for _ in 0..40 {
            let mutant = mutate(&text, &mut random);
            match parse(&mutant) {
                Ok(module) => {
                    let printed = module.to_string();
                    assert_eq!(reprint(&printed), printed, "seed {seed}");
                    *(if verify_module(&module).is_ok() { &mut valid } else { &mut invalid }) += 1;
                    text = mutant;
                }
                Err(error) => {
                    assert!((1..=mutant.lines().count()).contains(&error.line), "seed {seed}");
                    rejected += 1;
                }
            }
        }
    }
    assert!(valid > 10 && invalid > 10 && rejected > 10, "{valid}, {invalid}, {rejected}");
}

#[test]
fn the_reference_has_a_valid_example_and_every_operation() {
    let reference = include_str!("../../../docs/ir.md");
    let example = reference.split("```").find_map(|part| part.strip_prefix("ir")).unwrap();
    assert_eq!(verify_module(&parse(example).unwrap()), Ok(()));

    let module = parse(EVERYTHING).unwrap();
    let insts = module.functions.iter().flat_map(|function| function.insts.values());
    let names = (insts.map(|inst| mnemonic(&inst.op)))
        .chain(UnaryOp::ALL.iter().map(|op| op.name()))
        .chain(BinaryOp::ALL.iter().map(|op| op.name()))
        .chain(TernaryOp::ALL.iter().map(|op| op.name()))
        .chain(CastOp::ALL.iter().map(|op| op.name()))
        .chain(Flags::NAMED.iter().map(|(_, name)| *name));
    let words: Vec<&str> = reference.split(|c| !is_name_char(c)).collect();
    for name in names {
        assert!(words.contains(&name), "{name} is not in docs/ir.md");
    }
}
