//! By default, new code runs only where it is expected to gain.

use polyloom::{Options, Target};

use crate::harness::{Input, Kernel};

#[track_caller]
fn assert_left_alone(source: &str) {
    let kernel = Kernel::new(source);
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    assert!(trial.optimized.replacements.is_empty(), "{trial}");
}

#[test]
fn a_factorization_of_a_few_blocks_runs_the_original() {
    let kernel = Kernel::new(
        "void f(int n, double A[n][n]) {
            for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) {
                A[i][k] /= A[k][k];
                for (int j = k + 1; j < n; j++) A[i][j] -= A[i][k] * A[k][j];
            }
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.did("bisected").falls_back(&Input::new(&[70]));
}

#[test]
fn a_product_that_is_blocked_by_hand_is_left_alone() {
    assert_left_alone(
        "void f(int n, float A[4][n], float B[n][16], float sums[4][16]) {
            for (int k = 0; k < n; k++) for (int r = 0; r < 4; r++) for (int s = 0; s < 16; s++)
                sums[r][s] += A[r][k] * B[k][s];
        }",
    );
}

#[test]
fn a_private_array_takes_room_for_one_strip_of_lanes() {
    let kernel = Kernel::new(
        "void f(int n, float A[n][n], float W[n], float T[n], float R[n]) {
            for (int c = 0; c < n; c++) for (int b = 0; b < n; b++) {
                for (int k = 0; k < n; k++) T[k] = A[k][c] * W[b];
                for (int k = 0; k < n; k++) R[c] = R[c] * T[n - 1 - k] + 1;
            }
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.did("privatized `T`").did("vectorized `c`").runs(&[45]);
    // Both versions are priced at one size, so the gain is within what lanes and caches can bring.
    assert!(trial.optimized.replacements[0].speed < 100 * 100, "{trial}");
}

#[test]
fn a_tall_and_narrow_product_runs_the_original() {
    let kernel = Kernel::new(
        "void f(int n, int m, int p, float A[n][p], float B[m][p], float C[n][m]) {
            for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < p; k++)
                C[i][j] += A[i][k] * B[j][k];
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.falls_back(&Input::new(&[900, 3, 6])).runs(&[40, 3, 90]);
}

#[test]
fn sums_that_llvm_packs_into_one_vector_are_left_alone() {
    let each = |text: &str| (0..8).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    assert_left_alone(&format!(
        "void f(int n, float A[n][8 * n], float X[8 * n], float Y[n]) {{
            for (int i = 0; i < n; i++) {{
                {}
                for (int j = 0; j < n; j++) {{ {} }}
                Y[i] = 0 {};
            }}
        }}",
        each("float s# = 0;"),
        each("s# += A[i][8 * j + #] * X[8 * j + #];"),
        each(" + s#"),
    ));
}

#[test]
fn short_wavefronts_run_the_original() {
    let kernel = Kernel::new(
        "void f(int n, int m, unsigned A[n], unsigned Y[m]) {
            for (int i = 0; i < n; i++) {
                unsigned left = A[i];
                for (int j = 0; j < m; j++) {
                    unsigned part = left * 3 / (A[i] | 1);
                    left -= part;
                    Y[j] += part;
                }
            }
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.did("skewed").falls_back(&Input::new(&[4000, 3])).runs(&[300, 300]);
}

#[test]
fn lanes_across_too_few_rows_run_the_original() {
    let kernel = Kernel::new(
        "void f(int n, int m, float A[n][m], float Y[n]) {
            for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) Y[i] += A[i][j];
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    trial.falls_back(&Input::new(&[3, 4000])).runs(&[16, 900]);
}

#[test]
fn a_statement_on_a_border_does_not_make_its_loop_look_short() {
    let kernel = Kernel::new(
        "void f(int n, int m, float A[n][m], float B[n][m]) {
            for (int y = 0; y < n; y++) for (int x = 0; x < m; x++) {
                if (x == 0) B[y][x] = 0; else B[y][x] = A[y][x - 1] / A[y][x];
            }
        }",
    );
    let trial = kernel.optimize(&Target::AVX2, &Options::default());
    assert!(!trial.transforms().any(|it| it.contains("interchanged")), "{trial}");
}
