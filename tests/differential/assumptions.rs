//! Where something that the new code needs is false, the original runs.

use polyloom::Target;

use crate::harness::{Input, Kernel, TARGETS};
use crate::kernels::PRODUCT;

#[test]
fn arrays_may_touch_but_not_overlap() {
    let kernel = Kernel::new(PRODUCT);
    let trial = kernel.forced(&Target::AVX2);
    let placed = |host, guest, shift| Input {
        overlap: Some((host, guest, shift)),
        ..Input::new(&[5, 6, 7])
    };
    for (host, guest, length) in [("A", "C", 35), ("B", "C", 42), ("C", "A", 30), ("C", "B", 30)] {
        trial.falls_back(&placed(host, guest, 0)).falls_back(&placed(host, guest, length - 1));
        assert_eq!(trial.agrees(&placed(host, guest, length)).new_code, 1);
    }
    assert_eq!(trial.agrees(&placed("A", "B", 1)).new_code, 1, "both are only read");
}

#[test]
fn a_subscript_past_its_row() {
    let kernel = Kernel::new(
        "void f(int n, int m, int ld, double A[n + 1][ld]) {
            for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) A[i][j] = A[i][j] * 0.5 + j;
        }",
    );
    kernel.forced(&Target::AVX2).runs(&[6, 9, 9]).falls_back(&Input::new(&[6, 10, 9]));
}

#[test]
fn a_narrow_subscript_that_wraps() {
    let kernel = Kernel::new(
        "void f(int n, int m, int first, float A[n][256]) {
            for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) A[i][(uint8_t)(first + j)] += j;
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    trial.runs(&[3, 20, 100]);
    for first in [108, 109, 236, 237, -5] {
        trial.agrees(&Input::new(&[3, 20, first]));
    }
    trial.agrees(&Input::new(&[3, 600, 0]));
}

#[test]
fn a_short_counter_that_is_stepped_as_an_int() {
    let kernel = Kernel::new(
        "void f(int first, int end, int n, double A[n][16]) {
            for (uint16_t j = first; j != end; j += 1) for (int i = 0; i < n; i++) A[i][j & 15] += j;
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    assert!(trial.optimized.nests[0].modelled, "{trial}");
    trial.runs(&[2, 15, 3]).falls_back(&Input::new(&[65530, 4, 3]));
}

/// `A[k + j - 1][i]`, with the subscript in the low half of 64 bits, as LLVM has it.
#[test]
fn a_subscript_in_half_a_register() {
    for row in [
        "%up = shl %sum, 32; %row = ashr %up, 27",
        "%up = mul %kj, 4294967296; %less = add %up, -4294967296; %r = ashr %less, 32; %row = mul %r, 32",
        "%low = and %sum, 4294967295; %row = mul %low, 32",
        "%low = trunc i32 %sum; %wide = sext i64 %low; %row = mul %wide, 32",
    ] {
        let kernel = Kernel::from_ir(
            "long k, long n, double A[16][4]",
            &format!(
                "func @f(%k: i64, %n: i64, %A: ptr) {{
                 entry: jump outer(0)
                 outer(%i: i64): %more = slt %i, 4; branch %more, inner(0), exit
                 inner(%j: i64): %go = slt %j, %n; branch %go, body, next
                 body:
                   %kj = add %k, %j; %sum = add %kj, 4294967295; {row}
                   %start = ptradd %A, %row; %x = load f64 %start[%i]; %y = fadd %x, %x
                   store %y, %start[%i]; %j1 = add nsw %j, 1; jump inner(%j1)
                 next: %i1 = add nsw %i, 1; jump outer(%i1)
                 exit: return
                 }}"
            ),
        );
        let trial = kernel.forced(&Target::AVX2);
        assert!(trial.optimized.nests[0].modelled, "{trial}");
        trial.runs(&[1, 16]).runs(&[5, 3]).falls_back(&Input::new(&[(1 << 32) + 1, 9]));
    }
}

#[test]
fn a_mask_of_middle_bits_needs_no_assumption() {
    let kernel = Kernel::new(
        "void f(int n, int first, double A[n][16]) {
            for (int j = first; j < first + 20; j++) for (int i = 0; i < n; i++) A[i][j & 14] += j;
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    assert!(trial.optimized.nests[0].modelled, "{trial}");
    trial.runs(&[5, 0]).runs(&[5, 7]).runs(&[5, -13]);
}

#[test]
fn an_unsigned_counter_that_wraps() {
    let kernel = Kernel::new(
        "void f(unsigned first, unsigned end, int n, double A[n][16]) {
            for (unsigned j = first; j != end; j++) for (int i = 0; i < n; i++) A[i][j - first] += j;
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    trial.runs(&[2, 15, 3]);
    for first in [-4, (1 << 31) - 4, 1 << 31] {
        trial.agrees(&Input::new(&[first, first + 9, 3]));
    }
}

#[test]
fn counters_near_the_ends_of_their_range() {
    let kernel = Kernel::new(
        "void f(long first, long end, long n, double A[n][16]) {
            for (long j = first; j < end; j++) for (long i = 0; i < n; i++) A[i][j - first] += 1;
        }",
    );
    let trial = kernel.forced(&Target::AVX512);
    trial.runs(&[-5, 6, 3]);
    for first in [i64::MAX - 11, i64::MIN, 1 << 40, (1 << 40) - 11, -(1 << 40)] {
        trial.agrees(&Input::new(&[first, first + 11, 3]));
    }
}

#[test]
fn a_bound_that_the_nest_overwrites() {
    let kernel = Kernel::new(
        "void f(int n, int A[n][20], int N[1]) {
            N[0] = 17;
            for (int j = 0; j < N[0]; j++) for (int i = 0; i < n; i++) A[i][j] = 5;
        }",
    );
    let inside = Input { overlap: Some(("A", "N", 22)), ..Input::new(&[4]) };
    kernel.forced(&Target::AVX2).runs(&[4]).falls_back(&inside);
}

#[test]
fn empty_loops_touch_no_memory() {
    let kernel = Kernel::new(
        "void f(int n, int m, double A[n][m], double X[n * m], int S[n * m]) {
            for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) A[i][j] += X[S[0] & 0];
        }",
    );
    let trial = kernel.forced(&Target::AVX2);
    trial.runs(&[2, 3]);
    for sizes in [[0, 3], [3, 0], [0, 0], [-4, 3]] {
        trial.agrees(&Input::new(&sizes));
    }
}

#[test]
fn without_scratch_memory_the_original_runs_and_errno_stays() {
    let kernel = Kernel::new(PRODUCT);
    let (trial, input) = (kernel.forced(&Target::AVX2), Input::new(&[20, 20, 20]));
    assert_eq!(trial.agrees(&input).mallocs, 1);
    trial.falls_back(&Input { malloc_fails: true, ..input });
}

#[test]
fn many_arrays_are_sorted_rather_than_compared_in_pairs() {
    let params: String = (0..20).map(|at| format!(", double A{at}[n][n]")).collect();
    let body: String = (1..20).map(|at| format!("A{at}[i][j] += A0[i][j];")).collect();
    let kernel = Kernel::new(&format!(
        "void f(int n{params}) {{
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {{ {body} }}
        }}"
    ));
    let trial = kernel.forced(&Target::SSE2);
    assert!(trial.optimized.nests[0].checks.len() < 30, "{trial}");
    let placed = |shift| Input { overlap: Some(("A0", "A17", shift)), ..Input::new(&[5]) };
    trial.runs(&[5]).falls_back(&placed(24));
    assert_eq!(trial.agrees(&placed(25)).new_code, 1);
}

#[test]
fn a_table_that_the_nest_overwrites() {
    let kernel = Kernel::new(
        "void f(int n, unsigned A[n][n], unsigned I[n][n], unsigned T[16]) {
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] += T[I[i][j] & 15];
        }",
    );
    for target in &TARGETS {
        let trial = kernel.forced(target);
        let placed =
            |host, guest, shift| Input { overlap: Some((host, guest, shift)), ..Input::new(&[19]) };
        trial.did("vectorized").runs(&[19]);
        trial.falls_back(&placed("T", "A", 15)).falls_back(&placed("A", "T", 360));
        trial.falls_back(&placed("A", "I", 1));
        assert_eq!(trial.agrees(&placed("T", "A", 16)).new_code, 1);
    }
}

#[test]
fn a_mask_that_the_nest_overwrites() {
    let kernel = Kernel::new(
        "void f(int n, int A[n][n], int M[n][n]) {
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) if (M[i][j] > 0) A[i][j] = -j;
        }",
    );
    for target in &TARGETS {
        let trial = kernel.forced(target);
        // Without masked stores, scalars are faster.
        let masks = target.masked_element_bits.is_some();
        trial.did(if masks { "vectorized" } else { "interchanged" }).runs(&[19]);
        for (host, guest) in [("A", "M"), ("M", "A")] {
            trial.falls_back(&Input { overlap: Some((host, guest, 18)), ..Input::new(&[19]) });
        }
    }
}

/// No element is above 9, so the arrays behind the mask need not exist.
#[test]
fn lanes_that_are_off_neither_gather_nor_call() {
    let kernel = Kernel::new(
        "void f(int n, int M[n][n], double A[0][n], double T[0]) {
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)
                if (M[i][j] > 9) A[i][j] = T[M[i][j] & 7] + log(M[i][j] - 20.0) + sqrt(M[i][j]);
        }",
    );
    for target in &TARGETS {
        let optimized = kernel.forced(target);
        optimized.agrees(&Input::new(&[19]));
        assert!(!optimized.optimized.replacements.is_empty(), "{optimized}");
    }
}

#[test]
fn a_product_of_counters_in_an_unsigned_test_needs_no_assumption() {
    let kernel = Kernel::new(
        "void f(int n, double A[n][n]) {
            for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
                if ((unsigned)j < (unsigned)(i * i)) A[j][i] += 1;
        }",
    );
    kernel.forced(&Target::AVX2).did("interchanged").runs(&[21]);
}
