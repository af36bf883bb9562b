//! Emitted C, compiled by the system's compiler, against the interpreter.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use polyloom::ir::{self, BinaryOp, FloatCmp, IntCmp, Module, TernaryOp, UnaryOp, emit_c};
use polyloom::{Options, Target, Verdict, optimize};

use crate::programs::{alone, interpret, least_product, matrices, product, transpose};

/// The output of a C program. `CC` names another compiler.
pub fn compile_and_run(source: &str, flags: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("main.c"), source).unwrap();
    fs::write(path("input"), input).unwrap();
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    let compiled =
        compiler.args(flags).args(["main.c", "-lm"]).current_dir(&folder).output().unwrap();
    let warnings = String::from_utf8_lossy(&compiled.stderr);
    assert!(compiled.status.success() && !warnings.contains("warning"), "{warnings:.4000}");
    let mut program = Command::new(path("a.out"));
    let ran = program.stdin(File::open(path("input")).unwrap()).output().unwrap();
    assert!(ran.status.success(), "{}", ran.status);
    ran.stdout
}

/// The bits of the memory after `work` has run as C.
fn run_c(code: &str, flags: &[&str], n: usize, memory: &[f64]) -> Vec<u64> {
    let source = format!(
        "{code}#include <stdio.h>\nstatic double m[{}];\nint main(void) {{
           if (!fread(m, sizeof m, 1, stdin)) return 1;
           work({n}, m);
           fwrite(m, sizeof m, 1, stdout);
         }}",
        memory.len()
    );
    let input: Vec<u8> = memory.iter().flat_map(|it| it.to_ne_bytes()).collect();
    let output = compile_and_run(&source, flags, &input);
    output.as_chunks().0.iter().map(|bytes| u64::from_ne_bytes(*bytes)).collect()
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

const NATIVE: &str = if cfg!(target_arch = "x86_64") { "-march=native" } else { "-mcpu=native" };

#[test]
fn optimized_functions_keep_their_bits_as_c() {
    let cases = [
        (product(), Target::host(), true, &["-O2", NATIVE, "-fopenmp"][..]),
        (product(), Target::AVX2, true, &["-std=c11", "-DPL_PLAIN"]),
        (least_product(), Target::SSE2, false, &["-O2", NATIVE]),
        (transpose(), Target::AVX512, false, &["-O1"]),
    ];
    for (function, target, threads, flags) in cases {
        let optimized =
            optimize(&function, &target, &Options { threads, force: true, ..Options::default() });
        assert_eq!(optimized.nests[0].verdict, Verdict::Optimized);
        let (mut module, memory) = (optimized.apply(&function), matrices(61));
        // With a fallback that aborts, only the new code can give the result.
        let fallback = optimized.replacements[0].region.entry;
        module.functions[0].blocks[fallback].terminator = ir::Terminator::Unreachable;
        let actual = run_c(&emit_c(&module, &target).unwrap(), flags, 61, &memory);
        assert!(
            actual == bits(&interpret(&alone(&function), target.fma, 61, &memory)),
            "{flags:?}"
        );
    }
}

/// Each operation on `%a`, `%b` and `%c`, with the type of its result. `%d` is a safe divisor, `%s`
/// a safe shift, and `%m` a mask.
fn operations(scalar: &str, lanes: &str) -> Vec<(String, String)> {
    let (is_float, mut all) = (scalar.starts_with('f'), Vec::new());
    let mut add = |text: String, result: &str| all.push((text, format!("{result}{lanes}")));
    for op in UnaryOp::ALL.iter().filter(|op| op.is_float() == is_float) {
        if (*op, scalar) != (UnaryOp::BSwap, "i8") {
            add(format!("{} %a", op.name()), scalar);
        }
    }
    for op in BinaryOp::ALL.iter().filter(|op| op.is_float() == is_float) {
        let other = match op.name() {
            "sdiv" | "udiv" | "srem" | "urem" => "%d",
            "shl" | "lshr" | "ashr" => "%s",
            // These may give either zero, and copy the sign of a NaN.
            "minnum" | "maxnum" => "1.5",
            _ => "%b",
        };
        add(format!("{} %a, {other}", op.name()), scalar);
    }
    for op in TernaryOp::ALL.iter().filter(|op| op.is_float() == is_float) {
        add(format!("{} %a, %b, %c", op.name()), scalar);
    }
    let tests: Vec<String> = match is_float {
        true => FloatCmp::ALL.iter().map(|cmp| format!("fcmp {}", cmp.name())).collect(),
        false => (IntCmp::ALL.iter().map(|cmp| cmp.name().into()))
            .chain(["add", "sub", "mul"].map(|op| format!("overflows {op}")))
            .collect(),
    };
    tests.iter().for_each(|test| add(format!("{test} %a, %b"), "i1"));
    for logic in ["select %m, false, true", "xor %m, true", "add %m, %m", "sgt %m, true"] {
        add(logic.replace("true", &format!("true:i1{lanes}")), "i1");
    }
    add(format!("sext i16{lanes} %m"), "i16");
    add("select %m, %c, %a".into(), scalar);
    let casts: &[(&str, &str)] = match scalar {
        "f32" => &[("fpext", "f64"), ("bitcast", "i32")],
        "f64" => &[("fptrunc", "f32"), ("bitcast", "i64")],
        "i64" => &[("trunc", "i16"), ("sitofp", "f32"), ("uitofp", "f64")],
        _ => &[("zext", "i64"), ("sext", "i64"), ("uitofp", "f32"), ("sitofp", "f64")],
    };
    casts.iter().for_each(|(op, to)| add(format!("{op} {to}{lanes} %a"), to));
    if !lanes.is_empty() {
        add(format!("masked_load {scalar}{lanes} %pc, %m"), scalar);
        add("insert[1] %a, %first".into(), scalar);
        add("shuffle[7, 0, 5, 2] %a, %b".into(), scalar);
    }
    all
}

const INTS: [i64; 8] = [0, 1, -1, 7, -100, i64::MAX, i64::MIN, 0x1234_5678_9abc_def1];
const FLOATS: [f64; 8] = [0.0, -0.0, 2.5, -3.5, 0.1, 1e30, f64::INFINITY, f64::NAN];
/// Each operand has a row of this many cells, so that every pair of values meets.
const ROW: usize = 64;

/// A function that fills a row with the results of each operation, and the memory for it.
fn every_operation(scalar: &str, lanes: &str) -> (Module, Vec<f64>, Vec<String>) {
    let (ty, width) = (format!("{scalar}{lanes}"), scalar[1..].parse::<usize>().unwrap());
    let is_float = scalar.starts_with('f');
    let mut text = format!(
        "func @work(%n: i64, %memory: ptr) {{\njump head(0)\nhead(%i: i64):\n%at = mul %i, {}\n%p = ptradd %memory, %at\n",
        width / 8
    );
    for (row, name) in ["a", "b", "c"].into_iter().enumerate() {
        writeln!(text, "%p{name} = ptradd %p, {}; %{name} = load {ty} %p{name}", row * ROW * 8)
            .unwrap();
    }
    text += &match is_float {
        true => "%m = fcmp olt %a, %b\n".into(),
        false => {
            format!("%m = slt %a, %b; %s = and %b, {}; %e = and %b, -4; %d = or %e, 2\n", width - 1)
        }
    };
    text += if lanes.is_empty() { "" } else { "%first = extract[0] %b\n" };
    let operations = operations(scalar, lanes);
    for (k, (operation, result)) in operations.iter().enumerate() {
        let (finish, bytes) = match result.trim_end_matches(lanes) {
            "i1" => (format!("select %r{k}, %index, %zero"), width / 8),
            float @ ("f32" | "f64") => (
                format!("select %nan{k}, 77.0, %r{k}\n%nan{k}"),
                float[1..].parse::<usize>().unwrap() / 8,
            ),
            int => (format!("freeze %r{k}"), int[1..].parse::<usize>().unwrap() / 8),
        };
        let (finish, test) =
            finish.split_once('\n').map_or((&*finish, String::new()), |(it, name)| {
                (it, format!("{name} = fcmp uno %r{k}, %r{k}"))
            });
        let finish = finish.replace("%index, %zero", &format!("1:{ty}, 0:{ty}"));
        writeln!(text, "%r{k} = {operation}\n{test}\n%v{k} = {finish}").unwrap();
        writeln!(text, "%o{k} = mul %i, {bytes}; %q{k} = add %o{k}, {}", (k + 4) * ROW * 8)
            .unwrap();
        writeln!(text, "%w{k} = ptradd %memory, %q{k}; store %v{k}, %w{k}").unwrap();
    }
    if !lanes.is_empty() {
        writeln!(text, "%masked = ptradd %p, {}; masked_store %c, %masked, %m", 3 * ROW * 8)
            .unwrap();
    }
    let step = if lanes.is_empty() { 1 } else { 4 };
    write!(text, "%next = add %i, {step}; %more = slt %next, %n; branch %more, head(%next), exit\nexit: return\n}}").unwrap();

    let cell = |pick: usize| match scalar {
        "f32" => (FLOATS[pick] as f32).to_le_bytes().to_vec(),
        "f64" => FLOATS[pick].to_le_bytes().to_vec(),
        _ if (5..7).contains(&pick) => {
            (INTS[pick] >> (64 - width)).to_le_bytes()[..width / 8].to_vec()
        }
        _ => INTS[pick].to_le_bytes()[..width / 8].to_vec(),
    };
    let mut bytes = Vec::new();
    for pick in [|at| at % 8, |at| at / 8, |at: usize| (at * 3 + at / 8) % 8] {
        bytes.extend((0..ROW).flat_map(|at| cell(pick(at))));
        bytes.resize(bytes.len().next_multiple_of(ROW * 8), 0);
    }
    bytes.resize((operations.len() + 4) * ROW * 8, 0);
    let memory = bytes.as_chunks().0.iter().map(|it| f64::from_le_bytes(*it)).collect();
    let rows = ["a", "b", "c", "masked_store"].map(String::from).into_iter();
    let module = ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (module, memory, rows.chain(operations.into_iter().map(|it| it.0)).collect())
}

#[test]
fn every_operation_matches_the_interpreter() {
    for scalar in ["i8", "i16", "i32", "i64", "f32", "f64"] {
        for (lanes, flag) in [("", "-O1"), ("x4", "-DPL_PLAIN"), ("x4", "-O0")] {
            let (module, memory, rows) = every_operation(scalar, lanes);
            let target = if flag == "-O0" { Target::SSE2 } else { Target::AVX2 };
            let actual = run_c(&emit_c(&module, &target).unwrap(), &[flag], ROW, &memory);
            let expected = bits(&interpret(&module, target.fma, ROW, &memory));
            for (row, name) in rows.iter().enumerate() {
                let cells = row * ROW..(row + 1) * ROW;
                assert_eq!(
                    actual[cells.clone()],
                    expected[cells],
                    "{name} on {scalar}{lanes} {flag}"
                );
            }
        }
    }
}

#[test]
fn what_c_cannot_say_is_an_error() {
    for (text, what) in [
        ("func @f() { opaque \"a fence\"(); return }", "a fence"),
        ("func @int() { return }", "the name \"int\""),
        ("func @f() { call @\"g(); h\"(); return }", "the name \"g(); h\""),
        ("func @f() { call @g(1); call @g(1.0); return }", "calls of `g` with different types"),
    ] {
        let error = emit_c(&ir::parse(text).unwrap(), &Target::SSE2).unwrap_err().to_string();
        assert!(error.contains(what), "{error}");
    }
}
