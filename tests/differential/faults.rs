//! Faults while compiling cost one nest, and its verdict names them.

use std::cell::Cell;
use std::rc::Rc;

use polyloom::pass::{PassContext, Pipeline, Preserved, ScopPass};
use polyloom::scop::Scop;
use polyloom::{Options, Target, Verdict, isl, optimize_with};

use crate::harness::{Input, Kernel, forced, threaded, tiny};

const SOLVE: &str = "void f(int n, double A[n][n], double B[n][n]) {
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
        double s = B[i][j];
        for (int k = 0; k < i; k++) s -= A[i][k] * B[k][j];
        B[i][j] = s;
    }
}";
const STENCIL: &str = "void f(int n, float A[n][n], float B[n][n]) {
    for (int t = 0; t < n; t++) {
        for (int i = 1; i < n; i++) B[0][i] = A[0][i - 1] + A[0][(i + 1) % n];
        for (int i = 1; i < n; i++) A[0][i] = B[0][i - 1] + B[0][i];
    }
}";

/// Each budget exceeds the one before by this fraction, and one. `POLYLOOM_BUDGET_STEPS` sets another.
const STEPS: u64 = 8;

/// The budget runs out in each phase in turn, until there is enough of it.
#[test]
fn any_budget_gives_right_code_or_says_that_it_ran_out() {
    let steps = std::env::var("POLYLOOM_BUDGET_STEPS").map_or(STEPS, |it| it.parse().unwrap());
    for kernel in [SOLVE, STENCIL].map(Kernel::new) {
        for budget in std::iter::successors(Some(0), |budget| Some(budget + budget / steps + 1)) {
            let trial = kernel.optimize(&tiny(&Target::AVX2), &Options { budget, ..threaded() });
            let nest = &trial.optimized.nests[0];
            trial.agrees(&Input::new(&[9]));
            assert_eq!(nest.internal_error(), None, "{budget}");
            if nest.modelled {
                assert!(nest.verdict == Verdict::Optimized && budget > 1000, "{budget}\n{trial}");
                trial.runs(&[30]);
                break;
            }
            assert!(nest.reason.contains("more than the budget"), "{budget}\n{trial}");
        }
    }
}

/// Panics on the first Scop that it sees.
struct Saboteur(Cell<bool>);

impl ScopPass for Saboteur {
    fn name(&self) -> &str {
        "sabotage"
    }

    fn run(&self, _: &mut Scop, _: &mut PassContext) -> isl::Result<Preserved> {
        assert!(self.0.replace(true), "as planned");
        Ok(Preserved::all())
    }
}

/// Also asserts that the first of the two nests reports the panic.
fn replacements_despite_a_panic(kernel: &Kernel) -> usize {
    let mut known = polyloom::passes();
    known.push(Rc::new(Saboteur(Cell::new(false))));
    let pipeline = Pipeline::parse("sabotage,schedule", &known).unwrap();
    let optimized = optimize_with(&kernel.function, &Target::AVX2, &forced(), &pipeline);
    let errors: Vec<_> = optimized.nests.iter().map(|nest| nest.internal_error()).collect();
    assert_eq!(errors, [Some("as planned"), None]);
    optimized.replacements.len()
}

#[test]
fn a_panic_costs_one_nest() {
    let kernel = Kernel::new(
        "void f(int n, double A[n][n]) {
            for (int i = 0; i < n; i++) A[i][i] = 1;
            if (n < 0) report();
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] += j;
        }",
    );
    assert_eq!(replacements_despite_a_panic(&kernel), 1);
}

#[test]
fn a_panic_over_several_nests_is_reported_once() {
    let kernel = Kernel::new(
        "void f(int n, double A[n][n], double B[n][n]) {
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] += j;
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) B[i][j] += A[i][j];
        }",
    );
    assert_eq!(replacements_despite_a_panic(&kernel), 2);
}

/// Exact bounds on these subscripts take isl minutes, in few but very costly pivots.
#[test]
fn costly_bounds_give_way_to_quick_ones() {
    let kernel = Kernel::new(
        "void f(long n, long o, long ld, unsigned A[99 * ld], unsigned B[n]) {
            for (long i = 0; i < n; i++) {
                if (i >= 3 && i - 3 < o) A[((i + 250) & 255) / 4 * ld + max(i - 1, 0)] += A[i];
                for (long j = 0; j < (n & 255); j++) if (o > 4) A[(i >> 1) * ld + (i & -4)] += B[j];
            }
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    assert!(trial.optimized.nests[0].modelled, "{trial}");
    trial.runs(&[20, 5, 64]);
}

#[test]
fn a_single_loop_over_an_array_of_many_dimensions_overflows_no_estimate() {
    let kernel = Kernel::new(
        "void f(long n, long at, double A[n][n][n][n]) {
            for (long i = 0; i < n; i++) A[at][i][at][i] += 1;
        }",
    );
    kernel.forced(&Target::AVX2).runs(&[5, 2]);
}
