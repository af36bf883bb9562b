//! `polyloom explain`, its page, and the remarks.

use crate::support::{Folder, PRODUCT, assert_has};

/// Each row needs the one above it.
const SWEEP: &str = "void sweep(int n, double a[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++) a[i][j] = a[i - 1][j + 1];
}\n";

#[test]
fn a_nest_is_shown_once_on_its_lines() {
    let folder = Folder::with(&[("a.c", PRODUCT)]);
    let text = folder.run("polyloom explain a.c -f product -- -march=haswell");
    let parts = [
        "optimized: loop nest in `product`: it is expected to run much faster at large sizes",
        "4 |   for (int i = 0; i < n; i++)\n  |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^ `i`: ",
        "vectors of 4",
        "= note: order: ",
        "= note: the original runs ",
        "1 of 1 loop nest optimized",
    ];
    assert_has(&text, &parts);
    assert_eq!(text.matches("a.c:4:3").count(), 1, "{text}");
    assert_eq!(folder.list("."), ["a.c"]);
    assert_has(&folder.run("polyloom explain a.c -- -O0"), &["no loop nests"]);
}

#[test]
fn names_are_those_of_the_source() {
    let source = "#include <vector>
        struct Image { int w, h; float *pixels; };
        struct Filter { std::vector<float> taps; void run(const Image &in, Image *out); };
        void Filter::run(const Image &in, Image *out) {
          for (int x = 0; x < in.w; x++) in.pixels[x] = 0;
          for (int x = 0; x < in.w; x++)
            for (int y1 = 0; y1 < in.h; y1++)
              out->pixels[y1 * in.w + x] = in.pixels[y1 * in.w + x] * taps[y1];
        }";
    let folder = Folder::with(&[("a.cpp", source)]);
    let text = folder.run("polyloom explain a.cpp");
    assert_has(
        &text,
        &["in `Filter::run`", "`out->pixels`", "`in.pixels`", "`taps`", "`y1`", "`x`"],
    );
    // Without debug information too, clang's second `x` is `x`, and `y1` is `y1`.
    let output = folder.command("polyloom c++ -O3 -c a.cpp -Rpass=polyloom").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["order: `y1`, `x`"]);
}

#[test]
fn names_survive_spans_lambdas_and_returned_objects() {
    let source = "#include <span>
        #include <vector>
        #define TURN(a, n, m) for (size_t j = 0; j < m; j++) for (size_t i = 0; i < n; i++) a[i * m + j]
        struct Grid { std::vector<double> cells; };
        void spans(std::span<double> a, std::span<double> x, std::span<double> y) {
          TURN(a, x.size(), y.size()) += x[i] * y[j];
        }
        void lambda(size_t side, double *a, double *b) { [=] { TURN(a, side, side) += b[i]; }(); }
        Grid returned(size_t n, double *b) {
          Grid grid{std::vector<double>(n * n)};
          TURN(grid.cells, n, n) += b[i];
          return grid;
        }
        void computed(std::vector<double> &v, double *a) { TURN(a, v.size(), v.size()) += 1; }";
    let folder = Folder::with(&[("a.cpp", source)]);
    for (function, part) in [
        ("spans", "y.size() * x.size() >="),
        ("lambda", "side * side >="),
        ("returned", "`grid.cells`"),
        ("computed", "the original runs at small sizes"),
    ] {
        let text = folder.run(&format!("polyloom explain a.cpp -f {function} -- -std=c++20"));
        assert_has(&text, &["1 of 1 loop nest optimized", part]);
    }
    // Without debug information, a field is not called after what holds it.
    let line = "polyloom c++ -O3 -std=c++20 -c a.cpp -Rpass=polyloom";
    let remarks = String::from_utf8(folder.command(line).output().unwrap().stderr).unwrap();
    assert!(
        remarks.contains("n * n >=") && !remarks.contains("y * x") && !remarks.contains("this *"),
        "{remarks}"
    );
}

#[test]
fn each_nest_and_loop_of_a_macro_has_its_own_words() {
    let source = "#define FOR(i) for (int i = 0; i < n; i++)
        #define BOTH FOR(i) FOR(j) FOR(k) c[i][j] += a[i][k] * b[k][j]; g(); \\
                     FOR(i) FOR(j) FOR(k) a[i][j] += c[i][k] * b[k][j];
        void g(void), f(int n, double a[n][n], double b[n][n], double c[n][n]);
        void f(int n, double a[n][n], double b[n][n], double c[n][n]) { BOTH }";
    let text = Folder::with(&[("a.c", source)]).run("polyloom explain a.c");
    assert_has(&text, &["2 of 2 loop nests optimized", "`i`: ", "`j`: ", "`k`: "]);
}

#[test]
fn an_operator_is_shown_with_its_operands() {
    let source = "void f(int n, int *h, int (*a)[9]) {
for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) h[a[j][i]] += (n + 1) * 2;
for (int i = 0; i < n; i++) for (int j = 0; j < h[i + 1]; j++) a[j][i] = 0;\n}";
    let text = Folder::with(&[("a.c", source)]).run("polyloom explain a.c");
    let lines: Vec<&str> = text.lines().collect();
    let marked = lines
        .windows(2)
        .filter(|pair| pair[1].contains("because"))
        .map(|pair| &pair[0][pair[1].find('-').unwrap()..=pair[1].rfind('-').unwrap()]);
    assert_eq!(marked.collect::<Vec<_>>(), ["h[a[j][i]] += (n + 1) * 2", "j < h[i + 1]"]);
}

#[test]
fn scratch_memory_is_named_after_its_variable() {
    let source = "void f(int n, float *a, float *b) {
        _Pragma(\"clang loop distribute(enable)\")
        for (int i = 1; i < n; i++) {
          float sum = 0;
          for (int j = 0; j < n; j++) sum += a[j] * i;
          b[i] += b[i - 1] / sum;
        }
        }";
    let text = Folder::with(&[("a.c", source)]).run("polyloom explain a.c -- -ffp-contract=off");
    assert_has(&text, &["scratch memory: copies of `sum`"]);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let line = b"\t/* gr\xf6\xdfe */ for (int i = 0; i < n; i++) g(i);";
    let source =
        [b"\xef\xbb\xbfvoid g(int);\rvoid f(int n) {\r\n", &line[..], b"\r\n}\r\n"].concat();
    let folder = Folder::with(&[]);
    std::fs::write(folder.path("my $file#.c"), source).unwrap();
    let text = crate::support::succeeds(folder.command("polyloom explain").arg("my $file#.c"));
    let lines: Vec<&str> = text.lines().skip_while(|line| !line.contains("for (")).collect();
    let column = |line: &str, part: &str| line[..line.find(part).unwrap()].chars().count();
    assert_eq!(column(lines[0], "for ("), column(lines[1], "^"), "{text}");
    assert_eq!(column(lines[0], "g(i)"), column(lines[1], "----"), "{text}");
}

#[test]
fn nothing_points_into_a_system_header() {
    let header = "void g(int);
        inline void h(int i) { g(i); }
        void f(int n) { for (int i = 0; i < n; i++) g(i); }\n";
    let source = "#include <lib.h>\nvoid own(int n) {\n for (int i = 0; i < n; i++)\n h(i);\n}\n";
    let folder = Folder::with(&[("lib.h", header), ("a.cpp", source)]);
    assert_has(&folder.run("polyloom explain a.cpp -- -I."), &["lib.h:3:"]);
    let text = folder.run("polyloom explain a.cpp -- -isystem .");
    assert_has(&text, &["not shown: 1 in system headers", "4 |  h(i);\n  |  ---- because of this"]);
    assert!(!text.contains("lib.h"), "{text}");
}

#[test]
fn several_files_share_the_nests_of_their_header() {
    let user = |name: &str, path: &str| {
        format!("#include \"{path}\"\nvoid {name}(int n, int *a) {{ while (n--) a[n] = n; }}")
    };
    let (a, b) = (user("one", "sweep.h"), user("two", "./././sweep.h"));
    let folder = Folder::with(&[("sweep.h", SWEEP), ("a.c", &a), ("b.c", &b)]);
    let text = folder.run("polyloom explain a.c b.c --html page.html");
    assert_has(&text, &["in `one`", "in `two`", "in `sweep`", " of 3 loop nests optimized"]);
    assert_has(&String::from_utf8_lossy(&folder.read("page.html")), &["<h1>a.c, b.c</h1>"]);
}

#[test]
fn remarks_give_the_same_verdicts() {
    let folder = Folder::with(&[("a.c", PRODUCT)]);
    let remarks = |flag: &str| {
        let line = format!("polyloom cc -O3 -c a.c {flag} -fpolyloom-report=r.json");
        let text = String::from_utf8(folder.command(&line).output().unwrap().stderr).unwrap();
        text.lines().filter(|line| line.contains("remark: ")).map(String::from).collect::<Vec<_>>()
    };
    let (passed, missed) = (remarks("-Rpass=polyloom"), remarks("-Rpass-missed=polyloom"));
    let nests = folder.nests("r.json");
    assert_eq!(passed.len() + missed.len(), nests.len());
    for nest in nests {
        let own = if nest["verdict"] == "optimized" { &passed } else { &missed };
        let (start, reason) = (format!("a.c:{}:", nest["line"]), nest["reason"].as_str().unwrap());
        assert!(own.iter().any(|it| it.starts_with(&start) && it.contains(reason)), "{nest}");
    }
}

#[test]
fn the_page_is_whole_and_keeps_the_source_as_text() {
    let source = SWEEP.replace("i++)", "i++) // </pre><script>alert(1)</script>");
    let folder = Folder::with(&[("<b>.c", &source)]);
    folder.run("polyloom explain <b>.c --html page.html -- -fpolyloom-force");
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    let parts = [
        "&lt;b&gt;.c",
        "&lt;script&gt;",
        "Generated loops",
        "a[i][j] = a[i - 1][j + 1]",
        "Schedule tree",
    ];
    assert_has(&page, &parts);
    assert!(["<script", "<b>", "src=", "http:"].iter().all(|part| !page.contains(part)), "{page}");
    // At n = 12 there are 11 x 11 instances, and 10 x 10 of them feed one down and to the left.
    assert_eq!([page.matches("<circle").count(), page.matches("arrow flow").count()], [121, 100]);
}

#[test]
fn a_jscop_file_is_drawn_with_its_tiles() {
    let tiled = include_str!("../../../jscop/stencil.jscop.transformed");
    let folder = Folder::with(&[("a.jscop", tiled)]);
    let page = folder.run("polyloom jscop draw a.jscop -o -");
    assert_has(&page, &["Stmt_smooth", "arrow flow", "class=\"shade3\"", "t in tiles of 16"]);
    assert_eq!(folder.run("polyloom explain a.jscop --html -"), page);
}

#[test]
fn bad_input_is_a_clear_error_and_leaves_no_page() {
    let folder = Folder::with(&[("bad.c", "int f( {"), ("notes.txt", ""), ("a.c", SWEEP)]);
    assert_has(&folder.fail("polyloom explain none.c"), &["cannot read none.c"]);
    assert_has(
        &folder.fail("polyloom explain bad.c --html a.html"),
        &["bad.c:1:", "cannot compile bad.c"],
    );
    assert_has(&folder.fail("polyloom explain notes.txt"), &["notes.txt is not C"]);
    assert_has(&folder.fail("polyloom explain a.c --html ./a.c"), &["it is the input"]);
    assert_eq!(folder.list("."), ["a.c", "bad.c", "notes.txt"]);
}
