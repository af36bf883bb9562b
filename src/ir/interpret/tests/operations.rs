use super::{fault, machine, module};
use crate::ir::{Fault, FloatCmp, Lane, MachineSettings};

/// The lanes of the result of `inst`, of type `ty`. `%v` is the `i32x4` 10, 11, 12, 13, and `%odd`
/// is on in its odd lanes.
fn evaluate(ty: &str, inst: &str, settings: MachineSettings) -> Vec<u64> {
    let module = module(&format!(
        "func @f() -> {ty} {{
           %index = lane_index i32x4; %v = add %index, 10; %odd = trunc i1x4 %v
           %result = {inst}; return %result
         }}"
    ));
    let mut machine = machine(&module);
    machine.settings = settings;
    machine.call("f", &[]).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks lines of the form `instruction => lane lane ...: type`.
fn check(table: &str) {
    for line in table.lines() {
        let (inst, expected) = line.split_once(" => ").unwrap();
        let (lanes, ty) = expected.split_once(": ").unwrap();
        let scalar = ty.split('x').next().unwrap();
        let constant = |lane| evaluate(scalar, &format!("freeze {scalar} {lane}"), <_>::default());
        let expected: Vec<u64> = lanes.split(' ').flat_map(constant).collect();
        assert_eq!(evaluate(ty, inst, <_>::default()), expected, "{line}");
    }
}

#[test]
fn integers() {
    check(
        "add i8 200, 100 => 44: i8
         add true, true => false: i1
         sub i16 0, 1 => -1: i16
         mul i32 65536, 65537 => 65536: i32
         sdiv i8 -7, 2 => -3: i8
         srem i8 -7, 2 => -1: i8
         udiv i8 -7, 2 => 124: i8
         urem i8 -7, 10 => 9: i8
         shl i8 3, 7 => 128: i8
         lshr i8 -128, 7 => 1: i8
         ashr i8 -128, 7 => -1: i8
         and 12, 10 => 8: i64
         or 12, 10 => 14: i64
         xor 12, 10 => 6: i64
         smin i32 -1, 1 => -1: i32
         smax i32 -1, 1 => 1: i32
         umin i32 -1, 1 => 1: i32
         umax i32 -1, 1 => -1: i32
         sadd_sat i8 100, 100 => 127: i8
         sadd_sat 0x7fffffffffffffff, 1 => 0x7fffffffffffffff: i64
         ssub_sat i8 -100, 100 => -128: i8
         uadd_sat i8 200, 100 => 255: i8
         usub_sat i8 100, 200 => 0: i8
         abs i8 -5 => 5: i8
         abs i8 -128 => -128: i8
         ctpop i16 -1 => 16: i16
         ctlz i16 1 => 15: i16
         ctlz i16 0 => 16: i16
         cttz i16 8 => 3: i16
         cttz i16 0 => 16: i16
         bswap i32 0x11223344 => 0x44332211: i32
         fshl i8 0x12, 0x34, 12 => 0x23: i8
         fshl 1, 0x8000000000000000, 63 => 0xc000000000000000: i64
         fshr i8 0x12, 0x34, 1 => 0x1a: i8
         fshr 1, 2, 64 => 2: i64
         overflows add 127:i8, 1 => true: i1
         overflows sub -127:i8, 1 => false: i1
         overflows mul 0x100000000, 0x80000000 => true: i1
         overflows mul -4294967296, 0x80000000 => false: i1",
    );
}

#[test]
fn floating_point() {
    check(
        "fadd 0.1, 0.2 => 0.30000000000000004: f64
         fadd f32 16777216, 1 => 16777216: f32
         fsub f32 1, 3 => -2: f32
         fmul -0.0, 2 => -0.0: f64
         fdiv -1.0, 0 => -inf: f64
         fneg f32 0x7fc00001 => 0xffc00001: f32
         fabs -0.0 => 0.0: f64
         copysign 2.0, -0.0 => -2: f64
         sqrt f32 2 => 1.4142135: f32
         floor -0.5 => -1: f64
         ceil -0.5 => -0.0: f64
         ftrunc -1.5 => -1: f64
         round 2.5 => 3: f64
         roundeven 2.5 => 2: f64
         minnum nan, 1 => 1: f64
         minnum 2.0, 1 => 1: f64
         maxnum f32 1, nan => 1: f32
         maxnum f32 2, 1 => 2: f32
         minimum 1, nan => nan: f64
         minimum 0.0, -0.0 => -0.0: f64
         maximum nan, 1 => nan: f64
         maximum -0.0, 0.0 => 0.0: f64
         fma f32 4097, 4097, -16785408 => 1: f32",
    );
}

#[test]
fn fmuladd_follows_the_setting() {
    for (fma, expected) in [(true, 1f32), (false, 0.0)] {
        let settings = MachineSettings { fma, ..MachineSettings::default() };
        let result = evaluate("f32", "fmuladd f32 4097, 4097, -16785408", settings);
        assert_eq!(result, [expected.to_lane()]);
    }
}

#[test]
fn conversions() {
    check(
        "trunc i8 0x1ff => -1: i8
         zext i32 -1:i8 => 255: i32
         sext i32 true => -1: i32
         fptrunc f32 0.1 => 0.1: f32
         fpext f64 0.1:f32 => 0.10000000149011612: f64
         fptosi i8 -2.9 => -2: i8
         fptoui i64 1e19 => 10000000000000000000: i64
         sitofp f64 -1:i8 => -1: f64
         uitofp f64 -1:i8 => 255: f64
         sitofp f32 0x1000001000000001 => 0x5d800001: f32
         uitofp f32 0x8000008000000001 => 0x5f000001: f32
         ptrtoint i16 0x12345:ptr => 0x2345: i16
         inttoptr ptr -1:i8 => 255: ptr
         bitcast i32 1:f32 => 0x3f800000: i32",
    );
}

#[test]
fn vectors() {
    check(
        "mul %v, %index => 0 11 24 39: i32x4
         select %odd, %v, 0 => 0 11 0 13: i32x4
         select false, 0, %v => 10 11 12 13: i32x4
         sitofp f32x4 %v => 10 11 12 13: f32x4
         splat i8x2 7 => 7 7: i8x2
         extract[2] %v => 12: i32
         insert[1] %v, -1 => 10 -1 12 13: i32x4
         shuffle[7, 0, 0] %v, %index => 3 10 10: i32x3
         any_lane %odd => true: i1
         any_lane false:i1x4 => false: i1",
    );
}

#[test]
fn integer_comparisons() {
    for (cmp, expected) in [
        ("eq", [0, 1, 0, 0]),
        ("ne", [1, 0, 1, 1]),
        ("slt", [1, 0, 0, 1]),
        ("sle", [1, 1, 0, 1]),
        ("sgt", [0, 0, 1, 0]),
        ("sge", [0, 1, 1, 0]),
        ("ult", [1, 0, 0, 0]),
        ("ule", [1, 1, 0, 0]),
        ("ugt", [0, 0, 1, 1]),
        ("uge", [0, 1, 1, 1]),
    ] {
        let module =
            module(&format!("func @f(%x: i8x4) -> i1x4 {{ %r = {cmp} %x, 1; return %r }}"));
        assert_eq!(machine(&module).call("f", &[0, 1, 2, u64::MAX]).unwrap(), expected, "{cmp}");
    }
}

#[test]
fn float_comparisons_mean_what_their_names_say() {
    for cmp in FloatCmp::ALL.iter().map(|cmp| cmp.name()) {
        let ordered = match &cmp[1..] {
            "eq" => [0, 1, 0],
            "ne" => [1, 0, 1],
            "lt" => [1, 0, 0],
            "le" => [1, 1, 0],
            "gt" => [0, 0, 1],
            "ge" => [0, 1, 1],
            _ => [u64::from(cmp == "ord"); 3],
        };
        let text = format!("func @f(%x: f32x4) -> i1x4 {{ %r = fcmp {cmp} %x, 0; return %r }}");
        let lanes = [-1.0, -0.0, 1.0, f32::NAN].map(f32::to_lane);
        let results = machine(&module(&text)).call("f", &lanes).unwrap();
        assert_eq!(results, [&ordered[..], &[cmp.starts_with('u').into()]].concat(), "{cmp}");
    }
}

#[test]
fn only_divisions_trap() {
    for inst in ["sdiv 1, 0", "urem 1, 0", "udiv i8x2 1, 0", "sdiv i8 -128, -1", "srem i8 -128, -1"]
    {
        assert_eq!(fault(inst), Some(Fault::Division), "{inst}");
    }
    for inst in
        ["shl i8 1, 200", "ashr 1, -1", "fptosi i8 1e300", "fptoui i8 nan", "udiv i8 128, -1"]
    {
        assert_eq!(fault(inst), None, "{inst}");
    }
}

#[test]
fn edges_pass_their_arguments_all_at_once() {
    let module = module(
        "func @rotate(%n: i8) -> i64, i64, i64 {
           jump head(%n, 1, 2, 3)
         head(%i: i8, %a: i64, %b: i64, %c: i64):
           %less = sub %i, 1
           switch %i, 0 -> exit, -1 -> trap, else head(%less, %c, %a, %b)
         exit: return %a, %b, %c
         trap: unreachable
         }",
    );
    let mut machine = machine(&module);
    assert_eq!(machine.call("rotate", &[4]).unwrap(), [3, 1, 2]);
    assert_eq!(machine.call("rotate", &[255]).unwrap_err().fault, Fault::Unreachable);
}
