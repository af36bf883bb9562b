//! Random loop nests, as C.
//!
//! Nests made wholly at random rarely earn an aggressive transformation. So most start as an outline
//! of a product, a factorization or a stencil, which is then disturbed: a near miss is where a
//! wrong transformation shows. The text has one statement on each line, for the shrinker.

use fastrand::Rng;

/// The arrays, by their number of dimensions.
pub(super) const ARRAYS: [&[&str]; 3] = [&["X", "Y", "Z"], &["A", "B", "C"], &["P", "Q"]];
pub(super) const SIZES: [&str; 3] = ["n", "m", "p"];
pub(super) const COUNTERS: [char; 5] = ['i', 'j', 'k', 'l', 'h'];

/// A function, whose integer parameters are the three sizes and two extents.
pub struct Program {
    pub source: String,
    /// For each statement, the sizes that bound its loops.
    pub work: Vec<Vec<usize>>,
    /// The arrays that it uses, with their numbers of dimensions.
    pub arrays: Vec<(&'static str, u32)>,
}

impl Program {
    /// The same function with constant `sizes`, and arrays of constant extents to suit.
    pub fn with_constants(&self, sizes: &[i64]) -> String {
        let [n, m, p, largest, padding, _] = sizes else { unreachable!("there are six integers") };
        let (head, body) = self.source.split_once('\n').expect("the body starts on a new line");
        let (scalars, arrays) = head.split_once(" a,").unwrap_or((head, ""));
        let arrays = arrays.replace("rows", &(largest + 3).to_string());
        let arrays = arrays.replace("columns", &(largest + 3 + padding).to_string());
        let comma = if arrays.is_empty() { "" } else { " a," };
        format!("{scalars}{comma}{arrays}\n  n = {n}, m = {m}, p = {p};\n{body}")
    }
}

pub fn generate(random: &mut Rng) -> Program {
    let is_float = random.u8(..4) > 0;
    let types: &[&str] = if is_float {
        &["double", "double", "float"]
    } else {
        &["unsigned", "unsigned", "uint8_t", "int8_t", "short", "uint16_t", "size_t"]
    };
    let mut generator = Generator {
        noise: [0, 3, 6, 15][random.usize(..4)],
        counter_type: ["int", "int", "int", "long", "long", "unsigned", "size_t", "uint16_t"]
            [random.usize(..8)],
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

pub(super) struct Generator<'r> {
    pub random: &'r mut Rng,
    is_float: bool,
    counter_type: &'static str,
    /// The chance, in percent, of each disturbance.
    noise: u8,
    lines: Vec<String>,
    open: Vec<Counter>,
    work: Vec<Vec<usize>>,
}

impl Generator<'_> {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn disturbs(&mut self) -> bool {
        self.chance(self.noise)
    }

    fn line(&mut self, text: &str) {
        self.lines.push(format!("{}{text}", "  ".repeat(self.open.len() + 1)));
    }

    fn finish(mut self, types: &[&str]) -> Program {
        let (mut body, usual) = (self.lines.join("\n"), self.pick(types));
        if body.contains('T') {
            body = format!("  {usual} T[rows][columns];\n{body}\n  free(T);");
        }
        let size = if matches!(self.counter_type, "long" | "size_t") { "long" } else { "int" };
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
        let outline = self.outline();
        let outline = outline.replace("; else", "@ else");
        for item in outline.split(';').map(str::trim).filter(|item| !item.is_empty()) {
            match item.split(' ').collect::<Vec<_>>()[..] {
                [way @ ("for" | "down"), name, first, end] => {
                    self.open_loop(way == "down", name.parse().unwrap(), first, end)
                }
                ["}"] => self.close_loop(),
                ["?"] => self.any_statement(),
                _ => self.statement(&item.replace('@', ";")),
            }
            if self.disturbs() {
                self.any_statement();
            }
        }
        while !self.open.is_empty() {
            self.close_loop();
        }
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
