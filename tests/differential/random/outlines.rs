//! Outlines of nests that earn each kind of transformation.

use super::generate::{ARRAYS, COUNTERS, Generator, SIZES};

/// Outlines: `for COUNTER FIRST END` opens a loop, `down` one that runs backwards, and `}` ends it.
const RECURRENCES: &[&str] = &[
    "for k 0 n; for i k+1 n; A[i][k] /= A[k][k]; for j k+1 n; A[i][j] -= A[i][k] * A[k][j]",
    "for k 0 n; for j k+1 m; A[k][j] /= A[k][k]; }; for i k+1 n; for j k+1 m; \
     A[i][j] -= A[i][k] * A[k][j]",
    "for i 0 n; for j 0 i; for k 0 j; A[i][j] -= A[i][k] * A[k][j]; }; A[i][j] /= A[j][j]; }; \
     for j i n; for k 0 i; A[i][j] -= A[i][k] * A[k][j]",
    "for i 0 n; for j 0 i; s = A[i][j]; for k 0 j; s -= A[i][k] * A[j][k]; }; \
     A[i][j] = s / A[j][j]; }; for k 0 i; A[i][i] -= A[i][k] * A[i][k]",
    "for i 0 n; for j 0 m; for k 0 i; B[i][j] -= A[i][k] * B[k][j]; }; B[i][j] /= A[i][i]",
    "down i 0 n; for k i+1 n; for j 0 m; B[i][j] -= A[i][k] * B[k][j]",
    "for i 0 n; for j 0 m; for k i+1 n; B[i][j] += A[k][i] * B[k][j]; }; B[i][j] *= a",
    "for k 0 n; for i 0 n; for j 0 n; A[i][j] = min(A[i][j], A[i][k] + A[k][j])",
    "down i 0 n; for j i+1 n; for k i j; A[i][j] = max(A[i][j], A[i][k] + A[k + 1][j])",
    "for i 0 n; for j 0 m; s = 0; for k 0 i; C[k][j] += B[i][j] * A[i][k]; \
     s += B[k][j] * A[i][k]; }; C[i][j] = a * C[i][j] + s",
    "for i 0 n; for j 0 m; for k 0 p; X[k] = 0; for l 0 p; X[k] += P[i][j][l] * A[l][k]; }; }; \
     for k 0 p; P[i][j][k] = X[k]",
    "for i 0 n; s = 0; for j 0 m; s += A[i][j] * X[j]; }; for j 0 m; Y[j] += A[i][j] * s",
    "for i 0 n; for j 0 m; Y[j] += Z[i] * A[i][j]; X[i] += A[i][j] * B[0][j]",
    "for i 0 n; s = Y[i]; for j 0 i; s -= A[i][j] * X[j]; }; X[i] = s / A[i][i]",
    "for j 0 n; s = Z[j]; for i 0 j; u = A[i][j]; A[i][j] = X[i] * u + s; s = X[i] * s - u; }; \
     X[j] = s * a",
    "for k 0 m; s = 0; for i 0 n; s += A[i][k] * A[i][k]; }; for j k+1 m; C[k][j] = 0; \
     for i 0 n; C[k][j] += A[i][k] * A[i][j]; }; for i 0 n; A[i][j] -= A[i][k] * C[k][j] / s",
    "for i 1 n; for j 1 m; A[i][j] = min(A[i - 1][j - 1] + X[i] * Y[j], \
     min(A[i - 1][j], A[i][j - 1]) + 1)",
    "for j 0 m; s = 0; u = 0; for i 0 n; B[i][j] = a * A[i][j] + s - u; u = s; s = B[i][j]",
    "for i 0 n; for j 1 m; B[i][j] = a * B[i][j - 1] + A[j][i]; }; down j 0 m; \
     C[j][i] = B[i][j] * C[j + 1][i]",
    "for i 0 n; for j 0 m; s = 0; for k 0 3; for l 0 3; s += A[i + k][j + l] * C[k][l]; }; }; \
     B[i][j] = s",
    "for i 0 n; for j 0 m; B[j][i] = A[i][j]",
    "for h 0 p; for i 1 n; A[1 - q][i] = a * (A[q][i - 1] + A[q][i + 1]); }; q = 1 - q",
    "for h 0 p; for i 1 n; A[q ^ 1][i] = A[q][i - 1] + X[h] * A[q][i]; }; q ^= 1",
    "for j 0 m; for i 0 n; B[i][j] += X[A[i][j] > 0] * Y[(unsigned)(i * j) % 2]",
    "for j 0 m; for i 0 n; s += A[i][j] * X[i]; u = max(u, B[i][j])",
    "for i 0 n; for j 0 m; for k 0 p; X[i] += A[i][k] * B[k][j]",
    "for i 0 n; for j 0 m; for k 0 4; X[k] = A[i][j + k] * Y[k]; }; for k 0 3; B[j][i] += X[k + 1]",
    "for j 0 m; for i 0 n; for k 0 p; if (A[i][k] > 0) C[i][j] += A[i][k] * B[k][j]",
    "for j 0 m; for i 0 n; F[q] += A[i][j] * X[i]; q++",
    "for i 0 n; for j 0 i; Y[j] += F[q] * X[i]; q += 1",
    "for j 0 m; for i 0 n; for k 0 3; F[(i * m + j) * 3 + k] += A[i][j] * X[k]",
    "for i 0 n; for j 0 m; Y[j] += F[i * m + j] * F[j * n + i]",
    "for i 0 n; memset(&C[i][0], 0, m); for k 0 p; for j 0 m; C[i][j] += A[i][k] * B[k][j]",
    "for i 0 n; for j 1 m; Y[j] = min(X[j], X[j - 1] + A[j][i]); }; memcpy(&X[1], &Y[1], m)",
    "for k 0 n; for j 0 m; A[k][j] *= a; }; for i 0 n; for j 0 m; \
     if (i != k) A[i][j] -= A[i][k] * A[k][j]",
    "for k 0 n; for i 0 n; for j 0 n; if (A[i][k] + A[k][j] < A[i][j]) A[i][j] = A[i][k] + A[k][j]",
    "for i 1 n; for j 1 m; A[i][j] = (A[i - 1][j] + A[i][j - 1] + A[i + 1][j] + A[i][j + 1]) * a",
    "for i 0 n; s = X[0]; for j 0 m; s = max(s, A[i][j]); }; u = 0; for j 0 m; \
     B[i][j] = A[i][j] - s; u += B[i][j]; }; for j 0 m; B[i][j] /= u",
    "for i 0 n; s = 0; u = 0; for j 0 m; s += (X[j] - X[i]) * Y[j]; u += X[j] * X[i]; }; \
     Z[i] += s * u",
    "for i 0 n; for j 0 m; Y[j] = 0; for k 0 p; Y[j] += A[i][k] * B[j][k]; }; }; \
     for k 0 p; for j 0 m; C[i][k] += Y[j] * B[j][k]",
    "for h 0 p; for i 0 n; for j 0 m; s = X[h]; for k 0 3; for l 0 2; \
     s += P[l][i + k][j + l] * A[h][k]; }; }; Q[h][i][j] = s",
    "for i 0 n; for j 0 m; for k 0 p; for l 0 3; Q[i][j][k] += P[i][j + l][k] * A[l][k]",
    "for i 0 n; for j 0 m; B[i][j] = A[i][j]; B[i][j] = a * A[j][i]; u = B[i][j]; C[j][i] = u",
    "for i 0 n; for j i n; s = 0; for k 0 m; s += A[k][i] * A[k][j]; }; C[i][j] = s; C[j][i] = s",
];

/// Tables, pixels with channels, windows, and results gathered from a whole nest.
const GRIDS: &[&str] = &[
    "for i 1 n; for j 1 m; A[i][j] = max(max(A[i - 1][j - 1] + (X[i] > Y[j]), A[i - 1][j] - 1), \
     A[i][j - 1] - 1); s = max(s, A[i][j])",
    "for i 0 n; for j 0 m; if (i == 0 || j == 0) A[i][j] = 0; else if (X[i] > Y[j]) \
     A[i][j] = A[i - 1][j - 1] + 1; else A[i][j] = max(A[i - 1][j], A[i][j - 1])",
    "for i 1 n; for j 1 m; A[i][j] = A[i - 1][j] + A[i][j - 1] - A[i - 1][j - 1] + B[i][j]",
    "for h 1 n; for i 0 n-h; for k i+1 i+h; A[i][i + h] = min(A[i][i + h], A[i][k] + A[k][i + h])",
    "for j 0 m; for i 0 n; B[i][j] = F[(i * m + j) * 3] + a * F[(i * m + j) * 3 + 2]",
    "for j 0 m; for i 0 n; F[(i * m + j) * 2] = A[i][j]; F[(i * m + j) * 2 + 1] = B[i][j] * a",
    "for i 0 n; for j 0 m; for k 0 3; F[(i * m + j) * 3 + k] = a * F[(i * m + j) * 3 + k] + X[i]",
    "for i 0 n; for j 0 m; for k 0 p; C[i][j] += A[i][k] * B[k][j]; P[0][i][j] += A[k][i] * B[k][j]",
    "for i 1 n; for j 1 m; B[i][j] = A[i - 1][j] + A[i][j + 1]; s = max(s, B[i][j] - A[i][j])",
    "for i 0 n; for j 0 m; s += A[i][j] * A[i][j]",
    "for i 0 n; for j 0 m; for k 0 3; for l 0 p; B[i + k][j + l] += A[i][j] * C[k][l]",
    "for i 0 n; for j 0 m; if (A[j][i] > X[j]) Y[i] += X[j] / (A[j][i] + Z[i])",
    "for i 1 n; for j 1 m; s = 0; for k i-1 i+2; for l j-1 j+2; s += A[k][l]; }; }; B[i][j] = s",
    "for h 0 2; for i 0 n; for j 1 m; C[i][j] = A[j][i] * (C[i][j - 1] + a); }; down j 0 m-1; \
     A[j][i] = C[i][j] * A[j + 1][i]; }; }; for i 0 n; for j 1 m; C[i][j] = A[i][j] + C[i][j - 1]; \
     }; for j 1 m; B[i][j] = C[i][j]",
];

/// Loops as LLVM's own passes leave them, and writes that are of no use.
const LEFTOVERS: &[&str] = &[
    "for i 0 n; s = A[i][0]; for j 0 m; u = A[i][j + 1]; B[j][i] = s + u; s = u",
    "for j 0 m; s = A[0][j]; for i 1 n; s = a * s + B[i][j]; A[i][j] = s",
    "for i 0 n; u = X[i] / a; X[i] = u; for j 0 m; B[j][i] += u",
    "for i 0 n; for j 0 m; if (j < 3) A[j][i] = X[i]; else A[j][i] = X[i]",
    "for i 0 n; for j 0 m; A[j][i] = X[i]; if (j > i) A[j][i] = Y[j]",
    "for i 0 n; s = 0; for j 0 m; s += A[j][i]; }; if (i > 2) X[i] = s",
    "for i 0 n; for j 0 m; X[j] = A[i][j]; }; }; for j 0 m; X[j] = a",
    "for i 0 n; for j 0 m; B[i][j] = A[j][i]; }; for j 0 m; B[i][j] = X[j]",
    "for i 0 n; for j 0 4; for k 0 3; P[i][j][k] += X[j]",
];

/// Stages that pass rows on through `T`, which is allocated for them and then freed.
const STAGES: &[&str] = &[
    "for i 0 n; for j 0 m; T[i][j] = a * A[i][j]; }; }; for i 1 n-1; for j 1 m-1; \
     B[i][j] = T[i - 1][j] + T[i + 1][j + 1] + T[i][j - 1]",
    "for i 0 n; for j 0 m; T[i][j] = A[i][j] + A[i][j + 1]; }; }; for i 0 n; for j 0 m; \
     B[i][j] += a * T[i][j]",
    "for h 0 2; for i 0 n; for j 0 m; T[i][j] = A[i][j] - B[i][j]; }; }; for i 1 n; for j 0 m; \
     A[i][j] = T[i][j] + a * T[i - 1][j]",
];

impl Generator<'_> {
    pub(super) fn outline(&mut self) -> String {
        match self.random.u8(..29) {
            0..4 => self.contraction(),
            4..11 => self.pick(RECURRENCES).into(),
            11..14 => self.stencil(),
            14..17 => self.pipeline(),
            17..20 | 27 => self.any_outline(0),
            20 | 21 => self.pick(LEFTOVERS).into(),
            22..27 => self.pick(GRIDS).into(),
            _ => self.pick(STAGES).into(),
        }
    }

    /// Nests that follow each other, each of which reads what the one before has written.
    fn pipeline(&mut self) -> String {
        let mut outline = String::from(self.pick(&["", "", "for h 0 2;"]));
        for stage in 0..self.pick(&[2, 2, 3, 4]) {
            let [from, to] = [stage, stage + 1].map(|it| ARRAYS[1][it % 3]);
            let [x, y] = [(); 2].map(|()| {
                let row = self.pick(&["i", "i", "i - 1", "i + 1"]);
                format!("{from}[{row}][{}]", self.pick(&["j", "j", "j - 1", "j + 1"]))
            });
            let statement = match self.random.u8(..10) {
                0 => format!("X[i] += {x} * Y[j]"),
                1 => format!("Y[j] += {x} * X[i]"),
                2 => format!("s = max(s, {x})"),
                3 => format!("{to}[i][j] = {x} - s"),
                4 => format!("{to}[j][i] += {x}"),
                _ => format!("{to}[i][j] = a * ({x} + {y})"),
            };
            let ends = self.pick(&[["n", "m"], ["n", "m"], ["n-1", "m-1"], ["m", "p"]]);
            outline += &format!("for i 1 {}; for j 1 {}; {statement}; }}; }};", ends[0], ends[1]);
        }
        outline
    }

    /// An element of one of the arrays at `choice`, with these subscripts in any order.
    fn element(&mut self, choice: usize, mut subscripts: Vec<char>) -> String {
        self.random.shuffle(&mut subscripts);
        subscripts.truncate(3);
        let names = ARRAYS[subscripts.len() - 1];
        let brackets: String = subscripts.iter().map(|name| format!("[{name}]")).collect();
        format!("{}{brackets}", names[choice.min(names.len() - 1)])
    }

    fn contraction(&mut self) -> String {
        let mut order = COUNTERS[..self.pick(&[2, 3, 3, 3, 3, 4])].to_vec();
        let (summed, kept) = (order[order.len() - 1], order[..order.len() - 1].to_vec());
        let (left, right) = kept.split_at(kept.len().div_ceil(2));
        let target = self.element(2, kept.clone());
        let x = self.element(0, [left, &[summed]].concat());
        let y = self.pick(&[0, 1, 1, 1]);
        let y = self.element(y, [right, &[summed]].concat());
        if self.chance(50) {
            self.random.shuffle(&mut order);
        }
        let is_inner = order.last() == Some(&summed);
        let sum = if is_inner && self.chance(50) { "s" } else { &target };
        let update = match self.random.u8(..8) {
            0 => format!("{sum} = min({sum}, {x} + {y})"),
            1 => format!("{sum} += a * {x} * {y}"),
            2 => format!("{sum} += ({x} - {y}) * ({x} - {y})"),
            3 => format!("{sum} = {sum} * {x} + {y}"),
            _ => format!("{sum} += {x} * {y}"),
        };
        let mut outline = String::new();
        for (depth, &name) in order.iter().enumerate() {
            if name == summed && is_inner && (sum == "s" || self.chance(50)) {
                outline += &format!("{sum} = {};", self.pick(&["0", &target]));
            }
            let size = SIZES[depth % 3];
            outline += &match self.random.u8(..12) {
                0 if depth > 0 => format!("for {name} 0 {}+1;", self.pick(&order[..depth])),
                1 if depth > 0 => format!("for {name} {} {size};", self.pick(&order[..depth])),
                _ => format!("for {name} 0 {size};"),
            };
        }
        outline += &update;
        if sum == "s" {
            outline +=
                &format!("; }}; {target} {}", self.pick(&["= s", "+= a * s", "= max(s, 0)"]));
        }
        outline
    }

    fn stencil(&mut self) -> String {
        let (rank, radius) = (self.pick(&[1, 1, 2, 2, 2, 3]), self.pick(&[1, 1, 1, 2]));
        let [old, new] = [0, 1].map(|choice| ARRAYS[rank - 1][choice]);
        let (sweeps, last) = match self.random.u8(..7) {
            0 | 1 => (vec![(old, old)], String::new()),
            2 => (vec![(old, new)], format!("swap({old}, {new})")),
            _ => (vec![(old, new), (new, old)], String::new()),
        };
        let mut outline = String::from(self.pick(&["for h 0 p;", "for h 0 p;", "for h 0 p;", ""]));
        // The border is left out, clamped, or wrapped around in one of two ways.
        let border = self.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 3]);
        let margin = if border == 0 { radius } else { 0 };
        for (from, to) in sweeps {
            let mut point = |name: &str, radius: i64| {
                let subscript = |(counter, size)| match self.random.i64(-radius..=radius) {
                    0 => format!("[{counter}]"),
                    step if border == 1 => {
                        format!("[min(max((long){counter} + {step}, 0), {size} - 1)]")
                    }
                    step if border == 2 => format!("[({counter} + {size} + {step}) % {size}]"),
                    step if border == 3 && step < 0 => {
                        format!("[{counter} == 0 ? {size} - 1 : {counter} - 1]")
                    }
                    _ if border == 3 => {
                        format!("[select({counter} + 1 < {size}, {counter} + 1, 0)]")
                    }
                    step if step < 0 => format!("[{counter} - {}]", -step),
                    step => format!("[{counter} + {step}]"),
                };
                format!(
                    "{name}{}",
                    COUNTERS[..rank].iter().zip(["n", "m", "n"]).map(subscript).collect::<String>()
                )
            };
            let (target, points) = (point(to, 0), [(); 4].map(|()| point(from, radius)));
            let sum = points[..self.pick(&[1, 2, 3, 4, 4])].join(" + ");
            for (depth, name) in COUNTERS[..rank].iter().enumerate() {
                outline += &format!("for {name} {margin} {}-{margin};", SIZES[depth % 2]);
            }
            outline += &format!("{target} = a * ({sum}); {}", "};".repeat(rank));
        }
        outline + &last
    }

    fn any_outline(&mut self, depth: usize) -> String {
        let (name, size) = (COUNTERS[depth], self.pick(&SIZES));
        let (first, way) = (self.pick(&[0, 0, 1, 2]), self.pick(&["for", "for", "for", "down"]));
        let mut outline = format!("{way} {name} {first} {size};");
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let nests = self.chance([75, 35, 10, 0][depth]);
            outline += &if nests { self.any_outline(depth + 1) } else { "?;".into() };
        }
        outline + "};"
    }
}
