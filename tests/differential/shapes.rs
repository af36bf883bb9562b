//! Each way of rearranging a nest, on a nest that calls for it.

use polyloom::ir::Op;
use polyloom::{Options, Target};

use crate::harness::{Input, Kernel, TARGETS, threaded, tiny};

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
fn rotations_are_applied_as_soon_as_they_are_known() {
    let source = "void f(int n, double R[n][n], double X[n], double C[n], double S[n]) {
        for (int j = 0; j < n; j++) {
            double x = X[j];
            for (int i = 0; i < j; i++) {
                double old = R[i][j];
                R[i][j] = C[i] * old + S[i] * x;
                x = C[i] * x - S[i] * old;
            }
            C[j] = R[j][j] * 0.5;
            S[j] = x * 0.5;
        }
    }";
    check(source, "as soon as it is known", &[2, 3, 37]);
    // Each start now needs the finish before it, so the starts cannot all come first.
    let chained = Kernel::new(&source.replace("x = X[j];", "x = X[j] + S[max(j - 1, 0)];"));
    chained.forced(&Target::AVX2).runs(&[37]);
}

#[test]
fn a_convolution_that_scatters_is_gathered() {
    let source = "void f(int n, float A[n][n], float W[5][5], float B[n + 4][n + 4]) {
        for (int y = 0; y < n; y++) for (int x = 0; x < n; x++)
            for (int u = 0; u < 5; u++) for (int v = 0; v < 5; v++)
                B[y + u][x + v] += A[y][x] * W[u][v];
    }";
    check(source, "gathered the updates of `B`", &[1, 3, 29]);
    // With another loop inside `y`, the terms of each sum would change places.
    let rows = "for (int y = 0; y < n; y++) for (int x = 0; x < n; x++)";
    let mixed = source.replace(
        rows,
        "for (int y = 0; y < n; y++) for (int k = 0; k < 2; k++) for (int x = 0; x < n; x++)",
    );
    let kernel = Kernel::new(&mixed.replace("A[y][x]", "A[y][x] * W[k][0]"));
    let trial = kernel.forced(&Target::AVX2);
    assert!(!trial.runs(&[11]).transforms().any(|it| it.contains("gathered")), "{trial}");
}

#[test]
fn costly_work_is_skipped_where_no_lane_wants_it() {
    for threshold in ["-9", "0.9", "9"] {
        let source = format!(
            "void f(int n, double X[n], double Y[n], double Z[n]) {{
                for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) if (X[i] * X[j] > {threshold}) {{
                    double push = sqrt(X[j] * X[j] + 1) / (X[i] + 2);
                    Y[i] += push;
                    Z[i] -= push * X[j];
                }}
            }}"
        );
        check(&source, "vectorized", &[1, 27]);
        assert!(Kernel::new(&source).forced(&Target::AVX2).has_op(|op| *op == Op::AnyLane));
    }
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
fn stages_of_a_pipeline_are_fused() {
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
        .did("fused")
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

#[test]
fn tables_are_swept_in_lanes_and_the_best_score_is_kept_by_rows() {
    let source = "int f(int n, int8_t a[n], int8_t b[n], int H[n + 1][n + 1], int E[n + 1][n + 1]) {
        int best = 0;
        for (int i = 1; i <= n; i++) for (int j = 1; j <= n; j++) {
            E[i][j] = max(E[i][j - 1] - 1, H[i][j - 1] - 3);
            H[i][j] = max(max(H[i - 1][j - 1] + select(a[i - 1] == b[j - 1], 2, -1), H[i - 1][j] - 1), E[i][j]);
            best = max(best, H[i][j]);
        }
        return best;
    }";
    check(source, "swept", &[1, 16, 17, 75]);
    Kernel::new(source).forced(&Target::NEON).did("partial results").runs(&[41]);
}

#[test]
fn a_table_filled_by_diagonals_is_counted_by_rows() {
    let source = "void f(int n, int T[n][n]) {
        for (int d = 1; d < n; d++) for (int i = 0; i < n - d; i++) for (int k = i + 1; k < i + d; k++)
            if (T[i][k] + T[k][i + d] < T[i][i + d]) T[i][i + d] = T[i][k] + T[k][i + d];
    }";
    check(source, "counted along", &[4, 110]);
}

#[test]
fn channels_are_loaded_and_stored_as_whole_vectors() {
    let source = "void f(int n, uint8_t A[n][3 * n], float B[n][3 * n]) {
        for (int x = 0; x < n; x++) for (int y = 0; y < n; y++) {
            B[y][3 * x] = A[y][3 * x + 2] * 0.5f;
            B[y][3 * x + 1] = A[y][3 * x] + B[y][3 * x];
            B[y][3 * x + 2] = A[y][3 * (n - 1 - x) + 1] + B[y][3 * x + 2];
        }
    }";
    let kernel = Kernel::new(source);
    for target in [&Target::AVX2, &Target::AVX512] {
        let trial = kernel.forced(target);
        assert!(trial.did("vectorized `x`").has_op(|op| matches!(op, Op::Shuffle(_))), "{trial}");
        [1, 7, 16, 37].into_iter().for_each(|size| _ = trial.runs(&[size]));
    }
}

#[test]
fn pixels_and_their_channels_become_one_loop() {
    let source = "void f(int n, float A[n + 1][3 * n + 3], float B[n][3 * n]) {
        for (int y = 0; y < n; y++) for (int x = 0; x < n; x++) for (int c = 0; c < 3; c++) {
            float here = A[y][3 * x + c];
            B[y][3 * x + c] = here * here - A[y + 1][3 * x + c + 3];
        }
    }";
    check(source, "collapsed", &[1, 6, 23]);
}

#[test]
fn the_last_vector_overlaps_where_bytes_have_no_masks() {
    let source = "void f(int n, uint8_t A[n][n], uint8_t B[n][n]) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] = A[i][j] + B[i][j];
    }";
    let kernel = Kernel::new(source);
    let trial = kernel.forced(&Target::AVX2);
    assert!(!trial.did("vectorized").has_op(|op| matches!(op, Op::MaskedStore(_))));
    [1, 31, 32, 33, 100].into_iter().for_each(|size| _ = trial.runs(&[size]));
}

#[test]
fn two_sums_share_one_register_tile() {
    let source = "void f(int n, float A[n][2 * n], float B[n][2 * n], float C[n][2 * n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) {
            C[i][2 * j] += A[i][2 * k] * B[k][2 * j] - A[i][2 * k + 1] * B[k][2 * j + 1];
            C[i][2 * j + 1] += A[i][2 * k] * B[k][2 * j + 1] + A[i][2 * k + 1] * B[k][2 * j];
        }
    }";
    check(source, "packed", &[1, 35]);
}

#[test]
fn the_greatest_change_of_a_stencil_is_kept_by_columns() {
    let source = "double f(int n, double A[n][n], double B[n][n]) {
        double change = 0;
        for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) {
            B[i][j] = (A[i - 1][j] + A[i + 1][j]) * 0.5;
            double step = fabs(B[i][j] - A[i][j]);
            change = select(step > change, step, change);
        }
        return change;
    }";
    Kernel::new(source).forced(&Target::AVX2).did("partial results").runs(&[3]).runs(&[45]);
}

#[test]
fn nests_that_follow_each_other_are_fused() {
    let source = "void f(int n, float A[n][n], float B[n][n], float C[n][n]) {
        for (int y = 0; y < n; y++) for (int x = 1; x < n - 1; x++) B[y][x] = A[y][x - 1] + A[y][x + 1];
        for (int y = 1; y < n - 2; y++) for (int x = 0; x < n - 1; x++) C[y][x] = B[y - 1][x] * B[y + 2][x + 1];
    }";
    // The guard of the first rotated nest leads into the region from outside.
    let kernels = [Kernel::new(source), Kernel::rotated(source)];
    for (target, kernel) in TARGETS.iter().zip(kernels.iter().cycle()) {
        let trial = kernel.forced(target);
        assert_eq!(trial.did("fused").optimized.replacements.len(), 1);
        [4, 19, 70].into_iter().for_each(|size| _ = trial.runs(&[size]));
        [0, 2].into_iter().for_each(|size| _ = trial.agrees(&Input::new(&[size])));
    }
}

#[test]
fn diamonds_of_constant_sizes_are_cheap_to_lower() {
    let source = "void f(double A[90][90], double B[90][90]) {
        for (int t = 0; t < 30; t++) {
            for (int i = 1; i < 89; i++) for (int j = 1; j < 89; j++)
                B[i][j] = A[i - 1][j] + A[i + 1][j] - A[i][j - 1] - A[i][j + 1];
            for (int i = 1; i < 89; i++) for (int j = 1; j < 89; j++)
                A[i][j] = B[i - 1][j] - B[i + 1][j] + B[i][j - 1] - B[i][j + 1];
        }
    }";
    let (kernel, options) = (Kernel::new(source), Options { budget: 1_000_000, ..threaded() });
    let trial = kernel.optimize(&tiny(&Target::AVX2), &options);
    let run = trial.did("diagonals").agrees(&Input { threads: 3, ..Input::new(&[]) });
    assert_eq!((run.new_code, run.forks), (1, 1), "{trial}");
}

#[test]
fn one_team_runs_a_stencil_in_diamonds() {
    let source = "void f(int steps, int n, double A[n][n], double B[n][n]) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)
                B[i][j] = A[i - 1][j] + A[i + 1][j] - A[i][j - 1] - A[i][j + 1];
            for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) A[i][j] = B[i][j] * 0.5;
        }
    }";
    let kernel = Kernel::new(source);
    let trial = kernel.optimize(&Target::AVX2, &threaded());
    for threads in [2, 3, 16] {
        let run = trial.did("tiled").agrees(&Input { threads, ..Input::new(&[40, 150]) });
        assert_eq!((run.new_code, run.forks), (1, 1), "{trial}");
    }
}

#[test]
fn an_integer_sum_is_shared_in_blocks() {
    let source = "int f(int n, int A[n]) {
        int sum = 7;
        for (int i = 0; i < n; i++) sum += A[i] * A[i];
        return sum;
    }";
    let kernel = Kernel::new(source);
    let trial = kernel.optimize(&Target::AVX2, &threaded());
    let run = trial.did("partial results").agrees(&Input { threads: 3, ..Input::new(&[30_000]) });
    assert_eq!((run.new_code, run.forks), (1, 1), "{trial}");
}

#[test]
fn threads_pass_on_their_errno() {
    let source = "void f(int n, double A[n][n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] = sqrt(select(i == n - 1 && n > 40, -1.0, 2.0));
    }";
    let kernel = Kernel::new(source);
    let trial = kernel.optimize(&Target::AVX2, &threaded());
    for size in [33, 47] {
        assert_eq!(trial.agrees(&Input { threads: 3, ..Input::new(&[size]) }).forks, 1, "{trial}");
    }
}

#[test]
fn the_stores_of_all_branches_become_one() {
    let source = "void f(int n, int8_t a[n], int T[n + 1][n + 1]) {
        for (int i = 0; i <= n; i++) for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) T[i][j] = 0;
            else if (a[i - 1] == a[n - j]) T[i][j] = T[i - 1][j - 1] + 1;
            else if (T[i - 1][j] >= T[i][j - 1]) T[i][j] = T[i - 1][j];
            else T[i][j] = T[i][j - 1];
        }
    }";
    check(source, "swept", &[1, 17, 70]);
}

#[test]
fn a_window_in_absolute_coordinates_runs_in_lanes() {
    let source = "void f(int n, int A[n][n], int B[n][n]) {
        for (int y = 0; y < n; y++) for (int x = 0; x < n; x++) {
            int most = 0;
            for (int v = y - n / 20; v <= y + n / 20; v++) for (int u = x - 5; u <= x + 5; u++)
                if (v >= 0 && v < n && u >= 0 && u < n) most = max(most, A[v][u]);
            B[y][x] = most;
        }
    }";
    check(source, "vectorized", &[1, 9, 61]);
}

#[test]
fn each_sweep_of_a_line_solver_has_its_own_scratch_line() {
    let source = "void f(int n, double U[n][n], double P[n][n]) {
        for (int t = 0; t < n % 4; t++) {
            for (int i = 0; i < n; i++) {
                P[i][0] = 1.0;
                for (int j = 1; j < n; j++) P[i][j] = U[j][i] / (P[i][j - 1] + 3.0);
                for (int j = n - 2; j >= 0; j--) U[j][i] = P[i][j] * U[j + 1][i];
            }
            for (int i = 1; i < n; i++) {
                P[i][0] = 2.0;
                for (int j = 1; j < n - 1; j++) P[i][j] = U[i][j] / (P[i][j - 1] + 3.0);
                for (int j = n - 2; j >= 0; j--) U[i][j] = P[i][j] + U[i][j + 1];
            }
        }
    }";
    check(source, "privatized `P`", &[3, 18, 43]);
}

#[test]
fn arithmetic_on_bytes_is_narrowed_only_where_nothing_is_lost() {
    let source = "void f(int n, uint8_t A[n + 1][n + 1], int8_t S[n][n], uint8_t B[n][n]) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {
            int sum = (A[i][j] ^ 255) * 60 + A[i + 1][j + 1] * 50 - S[i][j] * 3;
            B[i][j] = select(sum > 15000, min(sum / 9, 255), max(sum >> 6, A[i][j + 1] - 100));
        }
    }";
    check(&source.replace("* 60", "* 30"), "narrowed", &[1, 19, 70]);
    let wide = Kernel::new(&source.replace("* 60", "* 600"));
    let trial = wide.forced(&Target::AVX2);
    assert!(trial.runs(&[19]).transforms().all(|it| !it.contains("narrowed")), "{trial}");
}

#[test]
fn only_elements_that_are_touched_anyway_lose_their_masks() {
    let source = "void f(int n, int A[n][n], int B[n][n]) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {
            B[i][j] = 1;
            if (A[i][j] > 0) B[i][j] = A[i][n - 1 - j];
        }
    }";
    let is_masked = |op: &Op| matches!(op, Op::MaskedLoad(_));
    // Whole vectors, so that no tail needs a mask either.
    let whole = source.replace("[n][n]", "[64][64]").replace("< n", "< 64").replace("n - 1", "63");
    let kernel = Kernel::new(&whole);
    let trial = kernel.forced(&Target::AVX2);
    assert!(!trial.did("vectorized").runs(&[1]).has_op(is_masked), "{trial}");
    let beyond = Kernel::new(&whole.replace("> 0", "> 9").replace("A[i][63 - j]", "A[i + 64][j]"));
    // No element is above 9, and the interpreter would fault on a read past the array.
    beyond.forced(&Target::AVX2).runs(&[1]);
    check(source, "vectorized", &[1, 21]);
}
