//! Each way of rearranging a nest, on a nest that calls for it.

use polyloom::Target;
use polyloom::ir::Op;

use crate::harness::{Kernel, threaded};

/// The sizes straddle the edges of vectors, tiles and peeled blocks.
#[track_caller]
fn check(source: &str, transform: &str, sizes: &[i64]) {
    let kernel = Kernel::new(source);
    for trial in [kernel.forced(&Target::AVX2), kernel.optimize(&Target::AVX512, &threaded())] {
        trial.did(transform);
        sizes.iter().for_each(|&size| _ = trial.runs(&[size]));
    }
}

#[test]
fn an_integer_sum_is_interchanged_and_a_floating_point_one_is_not() {
    let source = "void f(int n, int A[n][n], int total[1]) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) total[0] += A[i][j];
    }";
    check(source, "interchanged", &[1, 19]);
    let exact =
        Kernel::new(&source.replace("int A", "float A").replace("int total", "float total"));
    let trial = exact.forced(&Target::AVX2);
    assert_eq!(trial.runs(&[19]).transforms().count(), 0, "{trial}");
}

#[test]
fn conditional_updates_read_saved_pivots() {
    let source = "void f(int n, double D[n][n]) {
        for (int k = 0; k < n; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
            if (D[i][k] + D[k][j] < D[i][j]) D[i][j] = D[i][k] + D[k][j];
    }";
    check(source, "saved pivots", &[3, 49, 101]);
}

#[test]
fn a_triangular_solve_is_peeled() {
    let source = "void f(int n, double L[n][n], double x[n]) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) x[i] -= L[i][j] * x[j];
            x[i] /= L[i][i];
        }
    }";
    check(source, "peeled", &[2, 17, 75]);
}

#[test]
fn an_interval_program_is_peeled() {
    let source = "void f(int n, int T[n][n]) {
        for (int i = n - 1; i >= 0; i--) for (int j = i + 1; j < n; j++) for (int k = i; k < j; k++)
            T[i][j] = max(T[i][j], T[i][k] ^ T[k + 1][j]);
    }";
    Kernel::new(source).forced(&Target::AVX2).runs(&[60]);
    check(&source.replace("k = i;", "k = i + 1;"), "peeled", &[4, 110]);
}

#[test]
fn a_sweep_in_place_runs_in_wavefronts() {
    let source = "void f(int n, double A[n][n]) {
        for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)
            A[i][j] = (A[i][j - 1] + A[i - 1][j + 1] + A[i - 1][j] + A[i + 1][j] + A[i][j + 1]) / 5.0;
    }";
    check(source, "wavefronts", &[3, 20, 77, 300]);
}

#[test]
fn recurrences_along_rows_are_transposed() {
    let source = "void f(int n, double A[n][n], double B[n][n]) {
        for (int i = 0; i < n; i++) for (int j = n - 2; j >= 0; j--)
            B[i][j] = A[i][j] / (B[i][j + 1] + A[i][j + 1]);
    }";
    check(source, "vectorized", &[2, 9, 41]);
    assert!(Kernel::new(source).forced(&Target::AVX2).has_op(|op| matches!(op, Op::Shuffle(_))));
}

#[test]
fn stages_of_a_pipeline_share_tiles() {
    let source = "void f(int n, float A[3][n][n], float B[n][n], float C[3][n][n]) {
        for (int c = 0; c < n % 4; c++) {
            for (int y = 0; y < n; y++) for (int x = 0; x < n; x++) B[y][x] = A[c][y][x] * 3.0f;
            for (int y = 1; y < n - 1; y++) for (int x = 0; x < n; x++)
                C[c][y][x] = B[y - 1][x] + B[y + 1][x] - A[c][y][x];
        }
    }";
    let kernel = Kernel::new(source);
    kernel
        .forced(&Target { l3_bytes: 1 << 20, ..Target::AVX2 })
        .did("tiled")
        .runs(&[7])
        .runs(&[83]);
}

#[test]
fn the_taps_of_a_filter_are_unrolled() {
    let source = "void f(int n, float A[n + 2][n + 2], float W[3][3], float B[n][n]) {
        for (int x = 0; x < n; x++) for (int y = 0; y < n; y++) {
            float sum = 0.0f;
            for (int a = 0; a < 3; a++) for (int b = 0; b < 3; b++) sum += A[y + a][x + b] * W[a][b];
            B[y][x] = sum;
        }
    }";
    check(source, "interchanged", &[1, 8, 37]);
}
