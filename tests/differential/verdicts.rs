//! Nests that stay as they were say why.

use polyloom::Target;

use crate::harness::Kernel;

const PARAMS: &str = "int n, int m, double A[n][m], double B[n][m], int I[n]";

#[track_caller]
fn assert_refused(kernel: &Kernel, reason: &str) {
    let trial = kernel.forced(&Target::AVX2);
    let nest = &trial.optimized.nests[0];
    assert!(!nest.modelled && nest.reason.contains(reason), "no `{reason}`\n{trial}");
}

#[test]
fn each_rejection_names_its_cause() {
    let deep = format!("{} A[0][0] += 1;", "for (int j = 0; j < 2; j++)".repeat(13));
    let sum: String = (1..810).map(|at| format!(" + I[i + {at}]")).collect();
    let sum = format!("A[0][i] = I[i]{sum};");
    let cases = [
        (sum.as_str(), "it has more than 800 loads and stores in one block of its new code"),
        ("report();", "it contains a call to `report`"),
        ("for (int j = 0; j < m; j++) A[i * j % 3][j] = 1;", "an address depends on a product"),
        ("for (int j = 1; j < m; j = j * 3 + 1) A[i][j] = 1;", "the number of iterations depends"),
        ("for (int j = 0; j < m; j++) { A[i][j] = 1; if (B[i][j] > 0) abort(); }", "an assertion"),
        (&deep, "it has more than 12 nested loops"),
        (&"A[i][0] += B[i][0];".repeat(1000), "it has more than 5000 instructions"),
        (&"if (B[i][0] > 0) A[i][0] = 1;".repeat(200), "it has more than 500 blocks"),
        (&"A[i][0] += 1;".repeat(201), "it has more than 200 statements"),
    ];
    for (body, reason) in cases {
        let source = format!("void f({PARAMS}) {{ for (int i = 0; i < n; i++) {{ {body} }} }}");
        assert_refused(&Kernel::new(&source), reason);
    }
}

#[test]
fn too_many_parameters_are_refused() {
    let names: Vec<String> = (0..101).map(|at| format!("p{at}")).collect();
    let (params, bounds) = (names.join(", int "), names.chunks(51).map(|half| half.join(" + ")));
    let [low, high] = &bounds.collect::<Vec<_>>()[..] else { unreachable!() };
    let source = format!(
        "void f(int {params}, int A[9]) {{
            for (int i = 0; i < {low}; i++) for (int j = 0; j < {high}; j++) A[i] += j;
        }}"
    );
    assert_refused(&Kernel::new(&source), "it has more than 100 parameters");
}

#[test]
fn each_odd_control_flow_names_its_cause() {
    // Each block leads to every other, so no number of copies that is worth making untangles them.
    let anywhere: String = (0..14).map(|to| format!("{to} -> x{to}, ")).collect();
    let switch = format!("switch %n, {anywhere} else latch");
    let tangle = (0..14).fold(switch.clone(), |text, block| format!("{text}\n x{block}: {switch}"));
    let cases = [
        (tangle.as_str(), "it can be entered in the middle"),
        ("branch %c, away, latch\n away: return", "it has exits that do not meet again"),
        ("opaque_jump() latch", "an exception, a computed goto or assembly"),
        ("opaque \"a volatile store\"(%A); jump latch", "it contains a volatile store"),
        ("%v = load f64x2 %A; store %v, %A[%i]; jump latch", "it contains a vector"),
    ];
    let looping = |body: &str| {
        format!(
            "func @f(%n: i64, %A: ptr) {{
               jump head(0)
             head(%i: i64): %go = slt %i, %n; branch %go, body, exit
             body: store 1.0, %A[%i]; %c = eq %i, 7; {body}
             latch: %next = add nsw %i, 1; jump head(%next)
             exit: return
             }}"
        )
    };
    for (body, reason) in cases {
        assert_refused(&Kernel::from_ir("long n, double A[n]", &looping(body)), reason);
    }
    let endless = "func @f(%A: ptr) { jump head\n head: store 1.0, %A; jump head\n }";
    assert_refused(&Kernel::from_ir("double A[1]", endless), "a loop never ends");
}
