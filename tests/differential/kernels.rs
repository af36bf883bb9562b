//! The nests that the optimizer is made for, on every target and across the edges of tiles.

use polyloom::ir::Op;
use polyloom::{Options, Target};

use crate::harness::{Input, Kernel, TARGETS, forced, threaded, tiny};

pub const PRODUCT: &str =
    "void f(int n, int m, int p, double A[n][p], double B[p][m], double C[n][m]) {
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < p; k++)
        C[i][j] += A[i][k] * B[k][j];
}";

const LU: &str = "void f(int n, double A[n][n]) {
    for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) {
        A[i][k] /= A[k][k];
        for (int j = k + 1; j < n; j++) A[i][j] -= A[i][k] * A[k][j];
    }
}";

/// Runs new code for a wide and a narrow target, the one with threads and the other rotated.
/// Sizes after the first may run the original.
#[track_caller]
fn check(source: &str, sizes: &[&[i64]]) {
    let (plain, rotated) = (Kernel::new(source), Kernel::rotated(source));
    let wide = plain.optimize(&tiny(&Target::AVX512), &threaded());
    for trial in [wide, rotated.forced(&Target::SSE2)] {
        assert!(trial.optimized.nests.iter().all(|nest| nest.modelled), "{trial}");
        trial.runs(sizes[0]);
        sizes[1..].iter().for_each(|sizes| _ = trial.agrees(&Input::new(sizes)));
    }
}

#[test]
fn a_product_is_packed_and_vectorized_in_every_loop_order() {
    let [i, j, k] = [('i', 'n'), ('j', 'm'), ('k', 'p')]
        .map(|(counter, size)| format!("for (int {counter} = 0; {counter} < {size}; {counter}++)"));
    let orders =
        [[&i, &j, &k], [&i, &k, &j], [&j, &i, &k], [&j, &k, &i], [&k, &i, &j], [&k, &j, &i]];
    for ([a, b, c], target) in orders.into_iter().zip(TARGETS.iter().cycle()) {
        let source = PRODUCT.replace(&format!("{i} {j} {k}"), &format!("{a} {b} {c}"));
        let kernel = Kernel::new(&source);
        kernel.forced(target).did("packed").did("vectorized").runs(&[29, 43, 21]).runs(&[1, 1, 1]);
    }
}

#[test]
fn a_product_has_right_tails_on_every_target() {
    let kernel = Kernel::new(&PRODUCT.replace("double", "float"));
    for target in &TARGETS {
        let trial = kernel.forced(&tiny(target));
        for size in 1..70 {
            trial.runs(&[size % 17 + 1, size, size % 5 + 1]);
        }
        trial.runs(&[70, 5, 150]).runs(&[9, 200, 40]);
    }
    assert!(kernel.forced(&Target::AVX512).has_op(|op| matches!(op, Op::MaskedStore(_))));
}

#[test]
fn small_sizes_run_the_original_unless_forced() {
    let kernel = Kernel::new(PRODUCT);
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.runs(&[40, 40, 40]).falls_back(&Input::new(&[4, 4, 4]));
}

#[test]
fn any_number_of_threads_shares_the_work() {
    for (source, sizes) in [(PRODUCT, &[37, 41, 19][..]), (PRODUCT, &[2, 3, 4]), (LU, &[75])] {
        let kernel = Kernel::new(source);
        let trial = kernel.optimize(&tiny(&Target::AVX2), &threaded());
        for threads in [1, 2, 3, 16] {
            let run = trial.did("threaded").agrees(&Input { threads, ..Input::new(sizes) });
            assert!(run.new_code == 1 && (run.forks > 0 || threads == 1), "{run:?}\n{trial}");
        }
    }
}

#[test]
fn a_freestanding_target_calls_no_allocator() {
    let kernel = Kernel::new(PRODUCT);
    let trial = kernel.optimize(&Target { hosted: false, ..Target::AVX2 }, &forced());
    assert!(!trial.did("vectorized").runs(&[19, 23, 11]).has_op(|op| matches!(op, Op::Call(_))));
}

#[test]
fn a_transposed_product_with_a_scalar_sum() {
    let source =
        "void f(int n, int m, int p, float b, float A[n][p], float B[m][p], float C[n][m]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
            float s = 0;
            for (int k = 0; k < p; k++) s += A[i][k] * B[j][k];
            C[i][j] = s + b * C[i][j];
        }
    }";
    check(source, &[&[23, 70, 19], &[3, 2, 1]]);
}

#[test]
fn a_triangular_product() {
    let source = "void f(int n, int p, double A[n][p], double C[n][n]) {
        for (int i = 0; i < n; i++) for (int k = 0; k < p; k++) for (int j = 0; j <= i; j++)
            C[i][j] += A[i][k] * A[j][k];
    }";
    check(source, &[&[53, 21], &[1, 1]]);
}

#[test]
fn a_product_of_narrow_integers() {
    let source = "void f(int n, uint8_t A[n][n], int8_t B[n][n], int C[n][n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
            C[i][j] += A[i][k] * B[k][j];
    }";
    check(source, &[&[37]]);
}

#[test]
fn a_factorization_is_cut_into_free_blocks() {
    let kernel = Kernel::new(LU);
    let trial = kernel.forced(&Target::AVX2);
    for size in [2, 23, 24, 25, 49, 100] {
        trial.did("blocks free of dependences").runs(&[size]);
    }
}

#[test]
fn a_cholesky_factorization_sets_errno_on_a_bad_matrix() {
    let source = "void f(int n, double A[n][n]) {
        for (int i = 0; i < n; i++) {
            A[i][i] += select(i == 55, -1000, 1000);
            for (int j = 0; j < i; j++) {
                for (int k = 0; k < j; k++) A[i][j] -= A[i][k] * A[j][k];
                A[i][j] /= A[j][j];
            }
            for (int k = 0; k < i; k++) A[i][i] -= A[i][k] * A[i][k];
            A[i][i] = sqrt(A[i][i]);
        }
    }";
    check(source, &[&[53], &[58]]);
}

#[test]
fn shortest_paths() {
    let source = "void f(int n, unsigned D[n][n]) {
        for (int k = 0; k < n; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
            D[i][j] = min(D[i][j], D[i][k] + D[k][j]);
    }";
    check(source, &[&[51]]);
}

#[test]
fn a_stencil_in_time() {
    let source = "void f(int steps, int n, double A[n], double B[n]) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) B[i] = 0.3 * (A[i - 1] + A[i] + A[i + 1]);
            for (int i = 1; i < n - 1; i++) A[i] = 0.3 * (B[i - 1] + B[i] + B[i + 1]);
        }
    }";
    check(source, &[&[40, 1100], &[1, 3]]);
}

#[test]
fn a_stencil_in_place() {
    let source = "void f(int steps, int n, int m, float A[n][m]) {
        for (int t = 0; t < steps; t++) for (int i = 1; i < n - 1; i++) for (int j = 1; j < m - 1; j++)
            A[i][j] = 0.25f * (A[i - 1][j] + A[i][j - 1] + A[i][j + 1] + A[i + 1][j]);
    }";
    check(source, &[&[19, 40, 70], &[1, 3, 3]]);
}

#[test]
fn values_live_after_the_nest() {
    let source = "double f(int n, int m, double A[n][m], double X[m], int R[2]) {
        double last = 7, most = -1;
        int i = 0, count = 0;
        for (; i < n; i += 2) for (int j = 0; j < m; j++) {
            last = A[i][j] * X[j];
            most = max(most, last);
            if (last > 0.1) count++;
        }
        R[0] = i; R[1] = count;
        return last + most;
    }";
    check(source, &[&[9, 21], &[1, 1]]);
}

#[test]
fn a_guard_keeps_loads_and_divisions_from_trapping() {
    let source = "void f(int n, int m, int A[n][m], int B[n][m], int X[m - 1]) {
        for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) {
            if (B[i][j] != 0) A[i][j] /= B[i][j];
            if (B[i][j] > 100 || j < m - 1) A[i][j] += X[j];
        }
    }";
    check(source, &[&[13, 37]]);
}

#[test]
fn the_last_call_to_set_errno_wins() {
    let source = "void f(int n, int m, double A[n][m], double B[n][m]) {
        for (int j = 0; j < m; j++) for (int i = 0; i < n; i++)
            B[i][j] = A[i][j] > 0.3 ? exp(A[i][j] * 2000) : sqrt(A[i][j]);
    }";
    let kernel = Kernel::new(source);
    let trial = kernel.optimize(&Target::AVX2, &threaded());
    for seed in 0..20 {
        assert_eq!(trial.agrees(&Input { seed, ..Input::new(&[3, 5]) }).new_code, 1);
    }
}
