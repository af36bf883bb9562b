//! Annotations and pragmas are followed, or refused with their cause; and the bits stay the same.

use serde_json::Value;

use crate::support::{Folder, assert_has};

/// Runs `f` at a size that no tile or vector divides, and prints a hash of all three arrays.
const PROGRAM: &str = r#"int printf(const char *, ...);
#define ASK(words) __attribute__((annotate("polyloom " words)))
#define FOR(i, ...) for (int i __VA_ARGS__ = 1; i < n - 1; i++)
static double all[3][150][150];
__attribute__((noinline)) MARK void f(int n, double (*a)[150], double (*b)[150], double (*c)[150]) {
BODY
}
int main(int argc, char **argv) {
  double *cell = &all[0][0][0];
  unsigned long hash = 0, bits;
  for (int i = 0; i < 67500; i++) cell[i] = (i * 37 % 101) / 103.0;
  f(140 + argc, all[0], all[1], all[2]);
  for (int i = 0; i < 67500; i++) __builtin_memcpy(&bits, cell + i, 8), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}
"#;

const PRODUCT: &str = "FOR(i) FOR(j) FOR(k) c[i][j] += a[i][k] * b[k][j];";

struct Built {
    folder: Folder,
    nest: Value,
    warnings: String,
}

/// Compiles `f`, and checks its bits against clang's and that its new code, if any, is what ran.
#[track_caller]
fn build(mark: &str, body: &str, flags: &str) -> Built {
    let folder = Folder::with(&[("a.c", &PROGRAM.replace("MARK", mark).replace("BODY", body))]);
    let line = format!("polyloom cc -O3 -g a.c -fpolyloom-report=r.json -fpolyloom-count {flags}");
    let output = folder.command(line.trim_end()).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    folder.run("clang-22 -O0 a.c -o plain");
    let ours = folder.command("./a.out").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ours.stdout), folder.run("./plain"), "{body}");
    let nest = folder.nests("r.json").into_iter().find(|nest| nest["function"] == "f").unwrap();
    let counts = String::from_utf8_lossy(&ours.stderr);
    let ran =
        counts.lines().any(|it| it.contains(" f.region") && it.contains(" 0 too small, 0 failed"));
    assert_eq!(ran, nest["verdict"] == "optimized", "{counts}{nest:#}");
    Built { folder, nest, warnings }
}

impl Built {
    #[track_caller]
    fn says(&self, parts: &[&str]) -> &Built {
        assert_eq!(self.warnings, "");
        assert_has(&format!("{:#}", self.nest), parts);
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) {
        assert!(!self.nest.to_string().contains(part), "{:#}", self.nest);
    }

    #[track_caller]
    fn refuses(&self, words: &str) {
        assert_has(&self.warnings, &["a.c:", "warning: polyloom cannot", words]);
        assert_has(&self.nest["refusals"].to_string(), &[words]);
    }

    /// The new code, as the plugin leaves it to LLVM.
    fn new_code(&self) -> String {
        let mut command = self.folder.command("polyloom cc -O3 -w -c a.c");
        let dump = String::from_utf8(command.env("POLYLOOM_DUMP_IR", "1").output().unwrap().stderr);
        let dump = dump.unwrap();
        dump[dump.find("@f.region").unwrap()..dump.rfind("@main").unwrap()].to_owned()
    }
}

#[test]
fn functions_are_turned_off_and_on() {
    build("ASK(\"off\")", PRODUCT, "").says(&["unchanged", "marked `polyloom off`"]);
    build("", PRODUCT, "-fpolyloom-opt-in").says(&["unchanged", "not marked `polyloom on`"]);
    build("ASK(\"on\")", PRODUCT, "-fpolyloom-opt-in").says(&["\"optimized\""]);
    build("ASK(\"off\")", &PRODUCT.replace("(i)", "(i, ASK(\"on\"))"), "").says(&["\"optimized\""]);
}

#[test]
fn a_function_that_is_off_stays_off_where_it_is_inlined() {
    let source = "__attribute__((annotate(\"polyloom off\"))) static inline
        void column(int n, double (*a)[900], int i) { for (int j = 0; j < n; j++) a[j][i] += 1; }
        void f(int n, double (*a)[900]) { for (int i = 0; i < n; i++) column(n, a, i); }";
    let folder = Folder::with(&[("a.c", source), ("b.c", &source.replace("off", "on"))]);
    assert_has(&folder.run("polyloom explain a.c"), &["0 of 2 loop nests optimized"]);
    assert_has(&folder.run("polyloom explain b.c"), &["1 of 2 loop nests optimized"]);
}

#[test]
fn threads_are_turned_on_and_off() {
    build("ASK(\"threads\")", PRODUCT, "-fopenmp").says(&["on threads"]);
    build("ASK(\"no-threads\")", PRODUCT, "-fpolyloom-threads")
        .says(&["\"optimized\""])
        .lacks("thread");
    build("ASK(\"threads\")", "FOR(i) a[0][i] += a[0][i - 1];", "-fopenmp")
        .refuses("line 6 reads an element of `a` that it wrote 1 iteration of `i` earlier");
}

#[test]
fn tiles_have_the_asked_sizes() {
    let body = "FOR(i, ASK(\"tile 20\"))\nFOR(j, ASK(\"tile 48\"))\nFOR(k, ASK(\"tile 7\"))
        c[i][j] += a[i][k] * b[k][j];";
    build("", body, "").says(&[
        "`i`: in tiles of 20",
        "`j`: in tiles of 48",
        "`k`: in tiles of 7",
        "vectors",
    ]);
    build("ASK(\"tile 16\")", "FOR(i) FOR(j) a[i][j] = b[j][i];", "")
        .says(&["tiles of `i`, tiles of `j`"]);
    build("ASK(\"tile 16\")", "FOR(i) FOR(j) a[i][j] += a[i - 1][j + 1];", "").refuses(
        "tile `j`: line 6 reads an element of `a` that it wrote 1 iteration of `i` earlier and 1 \
         iteration of `j` later",
    );
    build("ASK(\"tile 16\")", "FOR(i) if (a[i][0] > 2) printf(\"!\");", "").refuses("a call to");
}

#[test]
fn unroll_and_jam_is_followed() {
    let jam = |body: &str| build("", &format!("#pragma unroll_and_jam(3)\n{body}"), "");
    jam(PRODUCT).says(&["`i`: unrolled and jammed, 3 iterations at once", "vectors"]);
    jam("FOR(i) FOR(j) a[i][j] += a[i - 1][j];").says(&["`i`: unrolled and jammed, 3"]);
    let recurrence = jam("FOR(i) FOR(j) a[i][j] = (a[i - 1][j] + a[i][j - 1]) / 2;");
    assert_has(&recurrence.says(&["tiles of `i`, `j`, `i`"]).new_code(), &["unroll 3"]);
    jam("FOR(i) FOR(j) a[i][j] += a[i - 1][j + 1];").refuses("unroll and jam `i`: line 7 reads");
    let never = PRODUCT.replace("FOR", "\n#pragma nounroll_and_jam\nFOR");
    build("", &never, "").says(&["\"optimized\""]).lacks("jammed");
}

#[test]
fn distribution_is_followed() {
    let distribute = |how: &str, body: &str| {
        build("", &format!("#pragma clang loop distribute({how})\n{body}"), "")
    };
    distribute("enable", "FOR(i) { a[0][i] += a[0][i - 1]; b[0][i] *= c[0][i]; }")
        .says(&["`i`: distributed"]);
    distribute("enable", "FOR(i) {\n a[0][i] += b[0][i - 1];\n b[0][i] += a[0][i - 1]; }")
        .refuses("distribute `i`: line 8 reads an element of `b` that line 9 wrote 1 iteration of `i` earlier");
    let body = "FOR(i) FOR(j) { c[i][j] = 0; FOR(k) c[i][j] += a[i][k] * b[k][j]; }";
    build("", body, "").says(&["distributed `i`"]);
    distribute("disable", body).says(&["\"optimized\""]).lacks("distributed `i`");
}

#[test]
fn vectors_and_unrolling_are_as_asked() {
    let inner = |pragma: &str| {
        build("", &PRODUCT.replace("FOR(k)", &format!("\n#pragma {pragma}\nFOR(k)")), "")
    };
    assert_has(&inner("unroll 5").says(&["unrolled 5 times"]).new_code(), &["unroll 5", "f64x2"]);
    assert!(!inner("nounroll").new_code().contains("unroll 4"));
    let scalar = inner("clang loop vectorize(disable)");
    assert!(!scalar.says(&["\"optimized\""]).new_code().contains("f64x"));
    // These flags mark every loop as the pragma does, but are not meant for us.
    build("", PRODUCT, "-fno-unroll-loops").says(&["jammed"]);
}

#[test]
fn a_bad_annotation_is_an_error_at_its_line() {
    let cases = [
        ("ASK(\"tiles 8\")", "", "a.c:5: polyloom: `tiles` is not a directive"),
        ("ASK(\"tile 0\")", "", "`tile` must be followed by a number"),
        (
            "",
            "int m ASK(\"off\") = n;",
            "a.c:6: polyloom: `off` must be on a function, or on the counter",
        ),
    ];
    for (mark, body, message) in cases {
        let folder = Folder::with(&[("a.c", &PROGRAM.replace("MARK", mark).replace("BODY", body))]);
        assert_has(&folder.fail("polyloom cc -O2 -c a.c"), &[message]);
        assert_eq!(folder.list("."), ["a.c"]);
    }
    build("__attribute__((annotate(\"polyloomish\")))", PRODUCT, "").says(&["\"optimized\""]);
}
