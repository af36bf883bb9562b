//! `polyloom cc` and `polyloom c++`.

mod support;

use std::os::unix::fs::PermissionsExt;

use support::{Folder, PRODUCT, assert_has, fails, succeeds};

#[test]
fn programs_print_what_they_do_under_clang() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    folder.run("clang-22 -O2 p.c -o plain");
    let expected = folder.run("timeout 20 ./plain");
    for flags in
        ["-O0", "-O2", "-O3 -g -fpolyloom-force", "-O2 -fpolyloom-force -fpolyloom-threads"]
    {
        folder.run(&format!("polyloom cc {flags} -Werror p.c -o p"));
        assert_eq!(folder.run("timeout 20 ./p"), expected, "{flags}");
    }
}

#[test]
fn cxx_links_its_library_and_reports_source_names() {
    let source = "#include <cstdio>\n#include <new>\nnamespace app { [[gnu::noinline]] void fill(int n, int *a) {\n\
                  for (int i = 0; i < n; i++) std::printf(\"%d\", a[i] = i); } }\n\
                  int main() { app::fill(3, new int[3]); }";
    let folder = Folder::with(&[("p.cpp", source)]);
    folder.run("polyloom c++ -O2 p.cpp -o p -fpolyloom-report=r.json");
    assert_eq!(folder.run("timeout 20 ./p"), "012");
    let nest = &folder.nests("r.json")[0];
    assert_eq!(nest["function"], "app::fill(int, int*)");
    assert_eq!(nest["symbol"], "_ZN3app4fillEiPi");
    assert_eq!(nest["verdict"], "rejected");
}

#[test]
fn the_report_covers_all_files_and_leaves_objects_as_they_were() {
    let other = "void clear(int n, int *a) {\n  while (n--) a[n] = n;\n}";
    let folder = Folder::with(&[("p.c", PRODUCT), ("q.c", other)]);
    folder.run("polyloom cc -O2 -c p.c -o quiet.o");
    folder.run("polyloom cc -O2 -Werror -c p.c q.c -fpolyloom-report=r.json");
    assert!(folder.read("p.o") == folder.read("quiet.o"));
    let nests = folder.nests("r.json");
    for (function, file, line) in [("product", "p.c", 4), ("clear", "q.c", 2)] {
        let nest = nests.iter().find(|nest| nest["function"] == function).unwrap();
        assert_eq!((&nest["file"], &nest["line"]), (&file.into(), &line.into()));
        assert!(nest["verdict"].is_string() && nest["reason"].is_string());
        assert!(
            nest["modelled"].is_boolean()
                && nest["transforms"].is_array()
                && nest["checks"].is_array()
        );
    }
}

#[test]
fn the_report_exists_without_nests_but_not_after_an_error() {
    let folder = Folder::with(&[("p.c", "int x;"), ("bad.c", "int x = ;")]);
    assert_has(&folder.fail("polyloom cc -c bad.c -fpolyloom-report=r.json"), &["bad.c:1"]);
    assert_eq!(folder.list("."), ["bad.c", "p.c"]);
    for flags in ["-O2 -c", "-O0 -c", "-E"] {
        folder.run(&format!("polyloom cc {flags} -Werror p.c -fpolyloom-report=r.json"));
        assert!(folder.nests("r.json").is_empty());
        std::fs::remove_file(folder.path("r.json")).unwrap();
    }
    assert_has(
        &folder.fail("polyloom cc -c p.c -fpolyloom-report=no/r.json"),
        &["cannot write no/r.json"],
    );
}

#[test]
fn threads_link_the_runtime_and_leave_pragmas_off() {
    let source = "#ifdef _OPENMP\n#error\n#endif\nint omp_get_max_threads(void), puts(const char *);\n\
                  int main(void) {\n#pragma omp parallel num_threads(3)\nputs(\"once\");\n\
                  return omp_get_max_threads() < 1; }";
    let folder = Folder::with(&[("p.c", source), ("args", "-c p.c"), ("p.h", "int x;")]);
    for line in [
        "-E p.c",
        "-S p.c",
        "@args",
        "p.h -o p.pch",
        "p.o -o p",
        "-include p.h -x c p.c -o p",
        "-o p -- p.c",
    ] {
        folder.run(&format!("polyloom cc -O2 -Werror -fpolyloom-threads {line}"));
    }
    assert_eq!(folder.run("timeout 20 ./p"), "once\n");
    assert!(folder.command("polyloom cc -fpolyloom-threads -v").output().unwrap().status.success());
}

#[test]
fn bad_options_are_explained() {
    let folder = Folder::with(&[]);
    for (option, message) in [
        (
            "-fpolyloom-thread",
            "unknown option `-fpolyloom-thread`; the options are -fpolyloom-threads",
        ),
        ("-fpolyloom-report", "must be written `-fpolyloom-report=FILE`"),
        ("-fpolyloom-report=", "a value is required for '-fpolyloom-report"),
        ("-fpolyloom-force=1", "must be written `-fpolyloom-force`"),
    ] {
        assert_has(&folder.fail(&format!("polyloom cc {option}")), &["polyloom: error: ", message]);
    }
}

#[test]
fn help_and_version_follow_convention() {
    let folder = Folder::with(&[]);
    assert_has(&folder.run("polyloom --version"), &[env!("CARGO_PKG_VERSION"), "isl-0.27"]);
    assert_has(&folder.run("polyloom --help"), &["cc", "c++", "opt"]);
    assert_has(&folder.run("polyloom help cc"), &["-fpolyloom-report=FILE"]);
    // Build systems identify a compiler by this.
    assert_has(&folder.run("polyloom cc --version"), &["clang version 22"]);
}

#[test]
fn a_missing_or_wrong_clang_says_what_to_install() {
    let folder = Folder::with(&[("clang", "#!/bin/sh\necho Debian clang version 19.1.7\n")]);
    let cc = || folder.command("polyloom cc -c p.c");
    assert_has(
        &fails(cc().env("PATH", folder.path(""))),
        &["cannot find clang", "package clang-22"],
    );
    assert_has(&fails(cc().env("POLYLOOM_CLANG", "./none")), &["POLYLOOM_CLANG names ./none"]);
    std::fs::set_permissions(folder.path("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_has(&fails(cc().env("PATH", folder.path(""))), &["is version 19", "needs 22"]);
}

#[test]
fn the_plugin_is_cached_repaired_or_done_without_a_cache() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    let compile = |cache| {
        succeeds(folder.command("polyloom cc -O2 -c p.c").env("XDG_CACHE_HOME", folder.path(cache)))
    };
    compile("cache");
    let [name] = &folder.list("cache/polyloom")[..] else { panic!("the cache holds one file") };
    let plugin = format!("cache/polyloom/{name}");
    let (contents, object) = (folder.read(&plugin), folder.read("p.o"));
    std::fs::write(folder.path(&plugin), "cut short").unwrap();
    compile("cache");
    assert!(folder.read(&plugin) == contents);
    compile("p.c/not-a-folder");
    assert!(folder.read("p.o") == object);
}

#[test]
fn counting_code_prints_its_entries_and_failed_checks_at_exit() {
    let source = "static double a[70][70], b[70][70], c[70][70];
        __attribute__((noinline)) void f(int n, double x[][70], double y[][70], double z[][70]) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) z[i][j] += x[i][k] * y[k][j];
        }
        int main(void) {
          for (int r = 0; r < 9; r++) f(70, a, b, c);
          f(70, a, b, a), f(70, a, b, b), f(2, a, b, c);
        }";
    let folder = Folder::with(&[("p.c", source)]);
    folder.run("polyloom cc -O2 -g -fpolyloom-count p.c -o p");
    let output = folder.command("timeout 20 ./p").output().unwrap();
    let line = String::from_utf8(output.stderr).unwrap();
    let start = "polyloom: f.region0 at p.c:3: 12 entries, 1 too small, 2 failed checks, ";
    let cycles = line.strip_prefix(start).and_then(|rest| rest.strip_suffix(" cycles\n"));
    assert!(cycles.is_some_and(|cycles| cycles.parse::<u64>().unwrap() > 0), "{line}");
}
