//! Each rejection has its message, and following its advice removes it.

use crate::support::{Folder, assert_has};

const PRELUDE: &str = "#include <assert.h>
#include <stdlib.h>
#include <string.h>
double outside(double);
__attribute__((const)) double outside_const(double);
__attribute__((always_inline)) static inline double inside(double x) { return x * 2; }
typedef double pair __attribute__((vector_size(16)));
volatile double shared;
_Atomic int hits;
";

/// Each `<<a|b>>` is `a` as the user first wrote it, and `b` once they have followed the advice.
fn version(text: &str, is_fixed: bool) -> String {
    let mut parts = text.split("<<");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |done, part| {
        let (choice, rest) = part.split_once(">>").unwrap();
        let (before, after) = choice.split_once('|').unwrap();
        done + if is_fixed { after } else { before } + rest
    })
}

/// `I` and `J` stand for the heads of two loops.
fn explain(flags: &str, params: &str, body: &str, is_fixed: bool) -> String {
    let body = body
        .replace('I', "for (int i = 0; i < n; i++)")
        .replace('J', "for (int j = 0; j < n; j++)");
    let source = format!("{PRELUDE}void f(int n, {params}) {{\n{body}\n}}\n");
    let folder = Folder::with(&[("a.c", &version(&source, is_fixed))]);
    let text =
        folder.run(version(&format!("polyloom explain a.c -- -O3 {flags}"), is_fixed).trim_end());
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(flags: &str, params: &str, body: &str, [message, advice]: [&str; 2]) {
    assert_has(&explain(flags, params, body, false), &[message, "= help: ", advice]);
    let fixed = explain(flags, params, body, true);
    assert!(fixed.starts_with("optimized: loop nest in `f`: it is expected"), "{body}\n{fixed}");
}

const ROWS: &str = "double (*a)[900], double (*b)[900]";

#[test]
fn calls() {
    let cases = [
        (
            "I J a[j][i] += <<outside|inside>>(b[j][i]);",
            ["it contains a call to `outside`", "always_inline"],
        ),
        (
            "double (*volatile v)(double) = inside, (*g)(double) = v; I J a[j][i] += <<g|inside>>(b[j][i]);",
            ["it contains a call through a pointer", "by its name"],
        ),
        (
            "<<|double *t = malloc(8 * n);>> I { <<double *t = malloc(8 * n);|>> J t[j] = b[j][i];
             J a[j][i] += t[n - 1 - j]; <<free(t);|>> } <<|free(t);>>",
            ["it contains a call to `malloc`", "allocate the memory once"],
        ),
    ];
    cases.into_iter().for_each(|(body, words)| check("", ROWS, body, words));
}

#[test]
fn variables_and_types() {
    let cases = [
        (
            "<<|double x = shared;>> I J a[j][i] += <<shared|x>>;",
            ["it contains a volatile load", "a plain copy"],
        ),
        (
            "<<|int h = 0;>> I J { a[j][i] += 1; <<hits|h>> += b[j][i] > 0; } <<|hits += h;>>",
            ["it contains an atomic update", "a plain copy"],
        ),
        (
            "<<|double t[n];>> I { <<double t[n];|>> J t[j] = b[j][i]; J a[j][i] += t[n - 1 - j]; }",
            ["it contains a variable-length array", "declare the array before"],
        ),
        (
            "I J a[j][i] += (<<long double|double>>)b[j][i] / 3;",
            ["it contains an operation on `long double`", "use `double`"],
        ),
        (
            "I J <<*(pair *)&a[j][2 * i] += 1|a[j][2 * i] += 1, a[j][2 * i + 1] += 1>>;",
            ["it contains a vector operation", "with scalars"],
        ),
    ];
    cases.into_iter().for_each(|(body, words)| check("", ROWS, body, words));
}

#[test]
fn bounds_and_exits() {
    let cases = [
        (
            "<<|int m = a[0][0];>> I for (int j = 0; j < <<(int)a[0][0]|m>>; j++) a[j][i] += 1;",
            ["the number of iterations depends on", "copy it to a variable"],
        ),
        (
            "I { <<|int go = 1;>> J { <<if (b[j][i] < 0) break;|go &= !(b[j][i] < 0); if (go)>> a[j][i] += 1; } }",
            ["the number of iterations depends on", "an `if` around the innermost"],
        ),
        (
            "I for (int j = 0; j < <<i * i|n * n>>; j++) <<|if (j < i * i)>> a[j][i] += 1;",
            ["depends on a product of values", "an `if` around the innermost"],
        ),
        (
            "I for (int k = 0; k < <<i * i|n * n>>; k++) J <<|if (k < i * i)>> a[j][i] += b[j][k];",
            ["depends on a product of values", "an `if` around the innermost"],
        ),
        (
            "int s = b[0][0]; for (int i = 0; i < <<n; i += s|n / s; i++>>) J a[j][<<i / s|i>>] += <<i|i * s>>;",
            ["depends on a step that is not a constant", "steps of 1"],
        ),
        (
            "I { int j = 0; for (<<double x = 0; x < 9; x += 0.125|; j < 72;>>)
                 a[j][i] += <<x|j / 8.0>>, j++; }",
            ["depends on the floating-point value of `x`", "with an integer"],
        ),
        (
            "int m = b[0][0]; for (int i = 0; i < n <<|&& i <= m>>; i++) { J a[j][i] += 1;
             <<if (i == m) return; }|} if (m < n) return;>> outside(0);",
            ["it has exits that do not meet again", "the loop's own condition"],
        ),
        (
            "int m = b[0][0];
             I { for (int j = 0; j < n <<|&& j != m>>; j++) { <<if (j == m) goto last;|>> a[j][i] += 1; }
             if (b[0][i] > 0 <<| || (0 <= m && m < n)>>) { last: a[0][i] = 3; } }",
            ["a condition on data decides whether an early exit matters", "the loop's own condition"],
        ),
        (
            "I J <<(j & i ? a : b)[j][i] += 1;|if (j & i) a[j][i] += 1; else b[j][i] *= 2;>>",
            ["an address depends on a choice between pointers", "its own branch"],
        ),
        (
            "<<|int m = a[0][0];>> I J a[j + <<(int)a[0][0]|m>>][i] += 1;",
            ["an address depends on a value read", "copy it to a variable"],
        ),
        (
            "I J <<a[j * j][i] += 1|a[0][j * n + i] += 1>>;",
            ["an address depends on", "sums of counters"],
        ),
    ];
    cases.into_iter().for_each(|(body, words)| check("", ROWS, body, words));
}

#[test]
fn rows_under_a_condition() {
    let body =
        "I J <<if (b[j][i] > 0) a[j][i] += 1|a[j][i] = b[j][i] > 0 ? a[j][i] + 1 : a[j][i]>>;";
    check(
        "",
        "double **a, double (*b)[900]",
        body,
        ["a row of `a` is needed ahead of the loops", "test ? new : x"],
    );
}

#[test]
fn large_nests() {
    let filler = "a[i][n] += b[i][1]; b[n][i] += a[i][0];".repeat(110);
    let body = format!("I {{ J a[j][i] += 1; <<|}} I {{>> {filler} }}");
    check("", ROWS, &body, ["it has more than", "split the nest"]);
}

#[test]
fn indirect_reads() {
    let params =
        "double (*<<|restrict>> a)[900], double *<<|restrict>> b, long (*<<|restrict>> c)[900]";
    check(
        "",
        params,
        "I J a[j][i] += b[c[j][i]];",
        ["an address depends on a value read", "`restrict`"],
    );
}

#[test]
fn flags() {
    check(
        "<<|-DNDEBUG>>",
        ROWS,
        "I J { assert(b[j][i] > 0); a[j][i] += b[j][i]; }",
        ["an assertion depends on", "-DNDEBUG"],
    );
    check(
        "<<-ftrapv|>>",
        "int (*a)[900]",
        "I J a[j][i] *= 3;",
        ["it contains an overflow check", "`-ftrapv`"],
    );
    check(
        "-march=haswell <<|-ffp-contract=off>>",
        ROWS,
        "I J a[j][i] += (double)i * (double)j;",
        ["a product of constants could be rounded differently", "-ffp-contract=off"],
    );
}

#[test]
fn complex_products() {
    check(
        "<<|-fcx-limited-range>>",
        "double _Complex (*a)[900], double _Complex z",
        "I J a[j][i] *= z;",
        ["a call to `__muldc3`", "`-fcx-limited-range`"],
    );
}

#[test]
fn floating_point_sums() {
    let body =
        "<<|#pragma clang fp reassociate(on)>>\n double s = 0; I J s += a[j][i]; b[0][0] = s;";
    check("", ROWS, body, ["no other order is expected", "the floating-point sum `s`"]);
    // These sums are each of one row, so that nothing is to be gained by reordering one.
    let rows = "I { double s = 0; J s += outside_const(a[i][j]); b[0][i] = s; }";
    let text = explain("", ROWS, rows, false);
    assert!(text.starts_with("unchanged") && !text.contains("help"), "{text}");
}

#[test]
fn a_single_loop_gets_no_advice_that_would_leave_it_unchanged() {
    let text = explain("", ROWS, "I a[0][i] += shared;", false);
    assert!(text.contains("a volatile load") && !text.contains("help"), "{text}");
    assert_has(&explain("-fpolyloom-threads", ROWS, "I a[0][i] += shared;", false), &["help"]);
}

#[test]
fn reasons_without_advice_name_their_cause() {
    let hopeless = "for (int i = 0; i < 99; i++) for (int j = 0; j < 99; j++) {
        if (i + j > 150) abort(); a[j][i] += 1; }";
    for (flags, body, message) in [
        ("", hopeless, "its run-time check that no assertion fails could never pass"),
        (
            "",
            "for (int s = 1; s < n; s *= 3) J a[j][s] += 1;",
            "`s`, which does not change by a fixed step",
        ),
        ("", "I J { a[j][i] += 1; __asm__ volatile(\"\"); }", "it contains inline assembly"),
        (
            "-fno-builtin-malloc",
            "I J rows[j][i] += 1;",
            "the new loops need scratch memory, and there is no `malloc`",
        ),
    ] {
        assert_has(&explain(flags, "double (*a)[900], double **rows", body, false), &[message]);
    }
}

#[test]
fn size() {
    let function = "void f(int n, double (*a)[900]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j][i] += 1; }";
    let marked = format!("__attribute__((annotate(\"polyloom on\"))) {function}");
    let folder = Folder::with(&[("a.c", function), ("b.c", &marked)]);
    let text = folder.run("polyloom explain a.c -- -Os");
    assert_has(&text, &["the function is optimized for size", "annotate(\"polyloom on\")"]);
    assert_has(&folder.run("polyloom explain b.c -- -Os"), &["1 of 1 loop nest optimized"]);
}
