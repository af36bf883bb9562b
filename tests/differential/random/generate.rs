//! Random loop nests, as C.
//!
//! Nests made wholly at random rarely earn an aggressive transformation. So most start as an outline
//! of a product, a factorization or a stencil, which is then disturbed: a near miss is where a
//! wrong transformation shows. The text has one statement on each line, for the shrinker.

use fastrand::Rng;

/// The arrays, by their number of dimensions.
const ARRAYS: [&[&str]; 3] = [&["X", "Y", "Z"], &["A", "B", "C"], &["P", "Q"]];
const SIZES: [&str; 3] = ["n", "m", "p"];
const COUNTERS: [char; 5] = ['i', 'j', 'k', 'l', 'h'];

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
    "for i 0 n; for j i n; s = 0; for k 0 m; s += A[k][i] * A[k][j]; }; C[i][j] = s; C[j][i] = s",
];

/// A function, whose integer parameters are the three sizes and two extents.
pub struct Program {
    pub source: String,
    /// For each statement, the sizes that bound its loops.
    pub work: Vec<Vec<usize>>,
    /// The arrays that it uses, with their numbers of dimensions.
    pub arrays: Vec<(&'static str, u32)>,
}

pub fn generate(random: &mut Rng) -> Program {
    let is_float = random.u8(..4) > 0;
    let types: &[&str] = if is_float {
        &["double", "double", "float"]
    } else {
        &["unsigned", "unsigned", "uint8_t", "short", "size_t"]
    };
    let mut generator = Generator {
        noise: [0, 3, 6, 15][random.usize(..4)],
        counter_type: ["int", "int", "int", "long", "long", "unsigned", "size_t"]
            [random.usize(..7)],
        random,
        is_float,
        lines: Vec::new(),
        open: Vec::new(),
        work: Vec::new(),
    };
    for _ in 0..generator.pick(&[1, 1, 1, 2]) {
        generator.nest();
    }
    generator.finish(types)
}

struct Counter {
    name: char,
    /// Its least value.
    least: i64,
    /// The size that bounds it; none in a short loop.
    size: Option<usize>,
}

struct Generator<'r> {
    random: &'r mut Rng,
    is_float: bool,
    counter_type: &'static str,
    /// The chance, in percent, of each disturbance.
    noise: u8,
    lines: Vec<String>,
    open: Vec<Counter>,
    work: Vec<Vec<usize>>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn disturbs(&mut self) -> bool {
        self.chance(self.noise)
    }

    fn line(&mut self, text: &str) {
        self.lines.push(format!("{}{text}", "  ".repeat(self.open.len() + 1)));
    }

    fn finish(mut self, types: &[&str]) -> Program {
        let (body, usual) = (self.lines.join("\n"), self.pick(types));
        let size = if matches!(self.counter_type, "int" | "unsigned") { "int" } else { "long" };
        let mut params =
            ["n", "m", "p", "rows", "columns"].map(|it| format!("{size} {it}")).join(", ");
        params += &format!(", {} a", if self.is_float { usual } else { "unsigned" });
        let (mut arrays, has_tables) = (Vec::new(), self.chance(12));
        let qualifier = if !body.contains("swap") && self.chance(25) { "restrict " } else { "" };
        for (names, rank) in ARRAYS.into_iter().zip(1..) {
            for &name in names.iter().filter(|name| body.contains(**name)) {
                let mixed = !body.contains("swap") && self.disturbs();
                let ty = if mixed { self.pick(types) } else { usual };
                let extents = ["rows", "rows", "columns"][3 - rank as usize..].join("][");
                let table = if has_tables && rank == 2 { "*" } else { "" };
                params += &format!(", {ty} {table}{name}[{qualifier}{extents}]");
                arrays.push((name, rank));
            }
        }
        if body.contains('F') {
            params += &format!(", {usual} F[{qualifier}3 * rows * columns]");
            arrays.push(("F", 2));
        }
        let result = self.pick(&["0", "0", "0", "s", "s + u + q"]);
        let source = format!(
            "{usual} f({params}) {{\n  {usual} s = a, u = 1;\n  {size} q = 0;\n{body}\n  return {result};\n}}"
        );
        Program { source, work: self.work, arrays }
    }

    fn nest(&mut self) {
        let outline = match self.random.u8(..10) {
            0..3 => self.contraction(),
            3..6 => self.pick(RECURRENCES).into(),
            6..8 => self.stencil(),
            _ => self.any_outline(0),
        };
        for item in outline.split(';').map(str::trim).filter(|item| !item.is_empty()) {
            match item.split(' ').collect::<Vec<_>>()[..] {
                [way @ ("for" | "down"), name, first, end] => {
                    self.open_loop(way == "down", name.parse().unwrap(), first, end)
                }
                ["}"] => self.close_loop(),
                ["?"] => self.any_statement(),
                _ => self.statement(item),
            }
            if self.disturbs() {
                self.any_statement();
            }
        }
        while !self.open.is_empty() {
            self.close_loop();
        }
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

    fn open_loop(&mut self, down: bool, name: char, first: &str, end: &str) {
        let outer = |bound: &str| self.open.iter().find(|open| bound.starts_with(open.name));
        let size = SIZES.iter().position(|size| end.starts_with(size));
        let mut size = size.or(outer(end).and_then(|counter| counter.size));
        let least = first.parse().unwrap_or(0);
        let [mut first, mut end] =
            [first, end].map(|it| it.replace('+', " + ").replace('-', " - "));
        if self.disturbs() {
            let counter = self.counter();
            match self.random.u8(..7) {
                0 => first = format!("{first} + 1"),
                1 => first = format!("max({first}, {counter} - 5)"),
                2 => end = format!("min({end}, {counter} + 7)"),
                3 => end = format!("min({end}, {})", self.pick(&SIZES)),
                4 => end = format!("({end}) / 2"),
                5 => (end, size) = (self.pick(&["3", "4", "8", "17"]).into(), None),
                _ => end = format!("{end} - 1"),
            }
        }
        let ty = self.counter_type;
        let step = if self.disturbs() { self.pick(&[2, 3]) } else { 1 };
        let reversed = self.disturbs() && self.chance(50);
        self.line(&if down != reversed {
            let ty = if ty == "int" { ty } else { "long" };
            format!("for ({ty} {name} = {end} - 1; {name} >= (long)({first}); {name} -= {step}) {{")
        } else {
            format!("for ({ty} {name} = {first}; {name} < {end}; {name} += {step}) {{")
        });
        self.open.push(Counter { name, least, size });
    }

    fn close_loop(&mut self) {
        self.open.pop();
        self.line("}");
    }

    /// Writes `text`, perhaps with other subscripts or under a condition.
    fn statement(&mut self, text: &str) {
        let (mut disturbed, mut in_brackets) = (String::new(), false);
        for (at, letter) in text.char_indices() {
            in_brackets = letter == '[' || in_brackets && letter != ']';
            let is_alone = !text[..at].ends_with(char::is_alphabetic)
                && !text[at + 1..].starts_with(char::is_alphabetic);
            let is_counter = in_brackets && is_alone && COUNTERS.contains(&letter);
            if is_counter && !text.contains(" - 1]") && self.disturbs() && self.chance(50) {
                disturbed += &self.subscript();
            } else {
                disturbed.push(letter);
            }
        }
        if !self.is_float {
            disturbed = disturbed.replace('/', "^");
        }
        let guard = if self.disturbs() { format!("if {} ", self.condition()) } else { "".into() };
        self.line(&format!("{guard}{disturbed};"));
        self.work.push(self.open.iter().filter_map(|counter| counter.size).collect());
    }

    fn any_statement(&mut self) {
        let (place, value) = (self.place(), self.value(2));
        let sign = self.pick(&["=", "=", "=", "+=", "+=", "-=", "*="]);
        let text = match self.random.u8(..24) {
            0 | 1 => format!("if {} {place} {sign} {value}", self.condition()),
            2 => format!("if {} {place} = {value}; else {} += a", self.condition(), self.place()),
            3 if !self.open.is_empty() => format!("if {} continue", self.condition()),
            4 if !self.open.is_empty() => format!("if ({} > m) break", self.counter()),
            5 => format!("if ({} > rows) abort()", self.subscript()),
            6 => format!("{place} = max({place}, {value})"),
            7 => format!("memset(&X[{}], {}, m)", self.subscript(), self.pick(&[0, 0, 1])),
            8 => format!(
                "memmove(&A[{}][0], &{}[{}][1], m)",
                self.subscript(),
                self.pick(&["A", "B"]),
                self.subscript()
            ),
            _ => format!("{place} {sign} {value}"),
        };
        self.line(&format!("{text};"));
        self.work.push(self.open.iter().filter_map(|counter| counter.size).collect());
    }

    fn counter(&mut self) -> String {
        let names: Vec<char> = self.open.iter().map(|counter| counter.name).collect();
        self.random.choice(names).unwrap_or('1').to_string()
    }

    fn subscript(&mut self) -> String {
        let Some(Counter { name, least, size }) = self.random.choice(&self.open) else {
            return "0".into();
        };
        let (name, least, size) = (*name, *least, *size);
        match (self.random.u8(..36), size) {
            (0..3, _) => format!("{name} + 1"),
            (3..6, _) if least > 0 => format!("{name} - {least}"),
            (6, _) => self.pick(&["0", "1"]).into(),
            (7, _) => format!("{name} + {}", self.counter()),
            (8, _) => format!("2 * {name}"),
            (9, _) => format!("{name} {}", self.pick(&["/ 2", "% 2", "% 3", ">> 2", "& 3"])),
            (10, Some(size)) => format!("{} - {name}", SIZES[size]),
            (11, _) => format!("max((long){name} - 1, 0)"),
            (12, Some(size)) => format!("min({name} + 2, {})", SIZES[size]),
            _ => name.into(),
        }
    }

    fn place(&mut self) -> String {
        if self.chance(20) {
            return self.pick(&["s", "u"]).into();
        }
        let rank = self.pick(&[1, 2, 2, 2, 2, 3]).min(self.open.len().max(1));
        let name = self.pick(ARRAYS[rank - 1]);
        (0..rank).fold(name.into(), |text, _| format!("{text}[{}]", self.subscript()))
    }

    fn condition(&mut self) -> String {
        let (x, y, sign) =
            (self.counter(), self.counter(), self.pick(&["<", ">=", "!=", "==", ">"]));
        match self.random.u8(..9) {
            0 | 1 => format!("({x} {sign} {y} + {})", self.pick(&[0, 0, 1, 3])),
            2 => format!("(({x} + {y}) % {} {sign} 1)", self.pick(&[2, 3])),
            3 => format!("({x} {sign} {})", self.pick(&["2", "n - 1", "m / 2", "p"])),
            4 => format!("({} {sign} 9)", self.pick(&SIZES)),
            5 => {
                format!("({} {} {})", self.condition(), self.pick(&["&&", "||"]), self.condition())
            }
            _ => format!("({} > {})", self.place(), self.pick(&["0", "a", "s"])),
        }
    }

    fn value(&mut self, depth: u8) -> String {
        if depth == 0 || self.chance(25) {
            return match self.random.u8(..12) {
                0 => "a".into(),
                1 => self.counter(),
                _ => self.place(),
            };
        }
        let (x, y) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.u8(..16) {
            0 => format!("min({x}, {y})"),
            1 => format!("select({}, {x}, {y})", self.condition()),
            2 if self.is_float => {
                format!("{}({x})", self.pick(&["sqrt", "sqrtf", "exp", "log", "tanh"]))
            }
            2 => format!("({x} >> 3)"),
            3 if self.is_float => format!("({x} / ({y} + a))"),
            3 => format!("({y} > 0 ? {x} / {y} : 1)"),
            _ => format!("({x} {} {y})", self.pick(&["+", "+", "-", "*"])),
        }
    }
}
