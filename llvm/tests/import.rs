//! Import and the description of the target, as `POLYLOOM_DUMP_IR` shows them.

mod support;

use std::process::Command;

use support::{assert_has, assert_lacks, function, library, output};

/// The dump of `source`, which is C unless `flags` say otherwise.
fn dump(source: &str, flags: &str) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".c").unwrap();
    std::fs::write(&file, source).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args(["--target=x86_64-linux-gnu", "-O2", "-S", "-o-"]).args(flags.split_whitespace());
    clang.arg(format!("-fpass-plugin={}", library("deps", "polyloom_llvm").display()));
    let (_, dump) = output(clang.arg(file.path()).env("POLYLOOM_DUMP_IR", "1"));
    assert_lacks(&dump, &["polyloom: warning"]);
    dump
}

/// The import of a loop over `i` with this body.
fn body(declarations: &str, body: &str, flags: &str) -> String {
    let source = format!(
        "{declarations}\nvoid f(long n, double *__restrict x, int *k) __asm__(\"f\");\n\
         void f(long n, double *__restrict x, int *k) {{\n\
         for (long i = 0; i < n; i++) {{ {body} }}\n}}"
    );
    function(&dump(&source, &format!("-fno-discard-value-names {flags}")), "func", "f").to_owned()
}

#[test]
fn functions_without_loops_are_not_imported() {
    assert_eq!(dump("int f(int x) { return x ? x + 1 : 7; }", ""), "");
}

#[test]
fn addresses_are_bytes_and_globals_are_parameters() {
    let globals = "struct { int a; double b[9]; } g[99]; const int t[] = {1, 5, 2}; int c[8];\
                   extern __thread int mine[];";
    let ir = body(globals, "g[i].b[k[i]] = x[i] * t[i] + c[3] + mine[i];", "");
    assert_has(
        &ir,
        &["%x: ptr distinct, %k: ptr,", "%g: ptr distinct", "%t: ptr distinct constant"],
    );
    assert_has(&ir, &["mul nsw %i, 80", "ptradd %c, 12", "%mine: ptr distinct", "fmuladd"]);
    assert_lacks(&ir, &["opaque"]);
}

#[test]
fn intrinsics_become_operations() {
    let ir = body(
        "",
        "__builtin_assume(k[i] != 7); __builtin_prefetch(x);\
         k[i] = __builtin_rotateleft32(__builtin_abs(k[i]), n);\
         x[i] = __builtin_fmin(__builtin_sqrt(x[i]), __builtin_exp(x[i]));\
         __builtin_memcpy(k, x, i); __builtin_memset(x, 1, i);\
         int sum; k[1] = __builtin_sadd_overflow(k[2], k[3], &sum) ? 0 : sum;",
        "-fno-math-errno",
    );
    assert_has(
        &ir,
        &["= abs", "= fshl", "= minnum", "= sqrt", "memmove", "memset", "overflows add"],
    );
    assert_has(&ir, &["@llvm.exp.f64(", " pure"]);
    assert_lacks(&ir, &["opaque"]);
}

#[test]
fn math_calls_say_what_they_do_to_errno() {
    let declarations = "double sqrt(double), exp(double), log(double); float coshf(float);";
    let statement = "x[i] = sqrt(x[i]) + exp(x[i]) + log(x[i]) + coshf(k[i]);";
    let ir = body(declarations, statement, "");
    for (name, errno) in
        [("sqrt", "edom"), ("exp", "erange"), ("coshf", "erange"), ("log", "either")]
    {
        let call = ir.lines().find(|line| line.contains(&format!("@{name}("))).unwrap();
        assert_has(call, &[&format!("errno {errno}")]);
    }
    assert_has(&body(declarations, statement, "-fno-builtin"), &["a call to `sqrt`"]);
}

#[test]
fn what_the_ir_lacks_is_named() {
    let declarations = "int puts(const char *); void (*hook)(void); long double l; __int128 w;\
        int __attribute__((vector_size(16))) v; int __attribute__((address_space(256))) *far;\
        int *__errno_location(void) __attribute__((const));";
    for (statement, what) in [
        ("puts((char *)k);", "a call to `puts`"),
        ("hook();", "a call through a pointer"),
        ("x[i] = *(volatile int *)k;", "a volatile load"),
        ("__atomic_store_n(k, i, 0);", "an atomic store"),
        ("__atomic_fetch_add(k, i, 0);", "an atomic update"),
        ("__asm__ volatile(\"nop\");", "inline assembly"),
        ("l += x[i];", "an operation on `long double`"),
        ("w = w * w + i;", "an operation on 128-bit integers"),
        ("v *= k[i];", "a vector operation"),
        ("far[i] = i;", "a pointer into address space 256"),
        ("k[i] = *__errno_location();", "a call to `__errno_location`"),
    ] {
        assert_has(&body(declarations, statement, ""), &[what]);
    }
}

#[test]
fn jumps_that_the_ir_lacks_are_opaque() {
    let invoke = body("int g(long);", "try { k[i] = g(i); } catch (...) { x[i] = 0; }", "-xc++");
    assert_has(&invoke, &["opaque_jump", "a call to `g`", "an exception handler"]);
    let asm = body("", "__asm__ goto(\"\" :::: next); x[i] = 0; next:;", "");
    assert_has(&asm, &["opaque_jump", "inline assembly"]);
}

#[test]
fn debug_information_gives_names_and_places() {
    let source = "void *malloc(unsigned long);\nint *f(long size) {\n  int *cells = malloc(size * 4);\n\
                  for (long at = 0; at < size; at++) cells[at] = at;\n  return cells;\n}";
    assert_has(
        &dump(source, "-g"),
        &["%size: i64", "%cells = opaque ptr", "%at: i64) at(", ", 4, 1):"],
    );
}

#[test]
fn the_target_follows_the_flags() {
    let cases: [(&str, &[&str]); 8] = [
        ("", &["vector_bits: 128", "registers: 16", "bits: None", "fma: false", "hosted: true"]),
        ("-march=znver3", &["vector_bits: 256", "Some(32)", "fma: true", "l2_bytes: 524288"]),
        (
            "-march=sapphirerapids",
            &["vector_bits: 512", "registers: 32", "Some(8)", "l1_bytes: 49152"],
        ),
        ("-march=sapphirerapids -mprefer-vector-width=256", &["vector_bits: 256", "registers: 32"]),
        ("--target=aarch64-linux-gnu", &["vector_bits: 128", "registers: 32", "fma: true"]),
        ("--target=arm64-apple-macos14", &["hosted: false"]),
        ("-ffreestanding", &["hosted: false"]),
        ("-fno-builtin-malloc", &["hosted: false"]),
    ];
    for (flags, facts) in cases {
        let dump = dump("void f(int n, int *a) { while (n--) a[n] = n; }", flags);
        assert_has(dump.lines().next().unwrap(), facts);
    }
}

#[test]
fn the_plugin_shares_no_symbol_but_its_entry_point() {
    let symbols = |which| {
        output(Command::new("nm").args(["-D", which]).arg(library("deps", "polyloom_llvm"))).0
    };
    let defined = symbols("--defined-only");
    assert!(
        matches!(defined.lines().collect::<Vec<_>>()[..], [it] if it.ends_with(" llvmGetPassPluginInfo"))
    );
    // libLLVM exports an older isl.
    assert_lacks(&symbols("--undefined-only"), &[" isl_", " mp_int_", " impz_"]);
}
