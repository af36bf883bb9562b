//! The program in whole builds: under build systems and a compiler cache, and bisecting them.

use std::os::unix::fs::symlink;

use crate::support::{Folder, PRODUCT, assert_has};

/// A folder with the program under its own name, and as `polyloom-cc`.
fn project(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    symlink(env!("CARGO_BIN_EXE_polyloom"), folder.path("polyloom")).unwrap();
    symlink("polyloom", folder.path("polyloom-cc")).unwrap();
    folder
}

/// Runs a line of shell with the folder on its path, and returns all that it prints.
#[track_caller]
fn shell(folder: &Folder, line: &str) -> String {
    let line = format!("export PATH=$PWD:$PATH CCACHE_DIR=$PWD/cache; exec 2>&1; {line}");
    let output = folder.command("sh -ec").arg(&line).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{line}: {text}");
    text
}

#[test]
fn make_cmake_and_meson_build_with_it() {
    let folder = project(&[
        ("a.c", PRODUCT),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.16)\nproject(a C)\nadd_executable(a a.c)",
        ),
        ("meson.build", "project('a', 'c')\nexecutable('a', 'a.c')"),
    ]);
    let expected = shell(&folder, "clang-22 -O2 a.c; ./a.out");
    let builds = [
        "make a; ./a",
        "cmake -B c; cmake --build c; c/a",
        "cmake -B d -DCMAKE_C_COMPILER=polyloom-cc; cmake --build d; d/a",
        "meson setup m --buildtype=plain; meson compile -C m; m/a",
    ];
    for build in builds {
        let text = shell(
            &folder,
            &format!("export CC='polyloom cc' CFLAGS='-O2 -fpolyloom-count'; {build}"),
        );
        assert_has(&text, &[&expected, "product.region0", "1 entries, 0 too small, 0 failed"]);
    }
}

#[test]
fn ccache_hits_until_the_program_or_an_option_changes() {
    let folder = project(&[("a.c", PRODUCT)]);
    let is_hit = |command: &str| {
        let line = format!("rm -f log; CCACHE_STATSLOG=log ccache {command} -O2 -c a.c; cat log");
        let log = shell(&folder, &line);
        assert!(log.contains("cache_hit") || log.contains("cache_miss"), "{log}");
        log.contains("cache_hit")
    };
    for compiler in ["polyloom cc", "polyloom-cc"] {
        assert_eq!([is_hit(compiler), is_hit(compiler)], [false, true], "{compiler}");
        let optimized = folder.read("a.o");
        assert!(!is_hit(&format!("{compiler} -fpolyloom-opt-in")));
        assert_ne!(folder.read("a.o"), optimized);
    }
    shell(&folder, "cp polyloom new; echo >>new; mv new polyloom");
    assert!(!is_hit("polyloom cc") && !is_hit("polyloom-cc"));
}

/// Six nests in two files; `check` fails if the new code of all the functions named has run.
fn suspects() -> Folder {
    let nest = |name: &str| {
        format!(
            "__attribute__((noinline)) void {name}(int n, double (*a)[300]) {{
               for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j][i] += 1; }}\n"
        )
    };
    let main = "typedef void F(int, double (*)[300]); F fa, fb, fc; double a[300][300];
        int main(void) { fa(300, a), fb(300, a), fc(300, a), fd(300, a), fe(300, a), ff(300, a); }";
    let check = "./polyloom cc -O2 -fpolyloom-count a.c b.c && ./a.out 2>counts
        for name; do grep -q $name.region counts || exit 0; done; exit 1";
    let (first, second) =
        (["fa", "fb", "fc"].map(nest).concat(), ["fd", "fe", "ff"].map(nest).concat());
    project(&[("a.c", &first), ("b.c", &(second + main)), ("check", check)])
}

#[test]
fn bisection_finds_the_nest() {
    let folder = suspects();
    let text = shell(&folder, "polyloom bisect sh check fe");
    assert_has(&text, &["in `fe` at b.c:4."]);
    let option = text.split(' ').find(|word| word.starts_with("-fpolyloom-only=")).unwrap();
    let option = option.split_once('.').unwrap().0;
    let counts =
        shell(&folder, &format!("polyloom cc -O2 -fpolyloom-count {option} a.c b.c; ./a.out"));
    assert!(counts.lines().count() == 1 && counts.contains("fe.region"), "{counts}");
    assert_has(
        &shell(&folder, "polyloom bisect sh check fa fd"),
        &["in `fa`", "in `fd`", ", with nest"],
    );
}

#[test]
fn bisection_says_when_there_is_nothing_to_find() {
    let folder = suspects();
    assert_has(&folder.fail("polyloom bisect true"), &["passes with every nest optimized"]);
    assert_has(&folder.fail("polyloom bisect sh check"), &["fails with no nest optimized too"]);
    assert_has(&folder.fail("polyloom bisect ./none"), &["cannot run ./none"]);
    assert_has(&folder.fail("polyloom cc -fpolyloom-only=xyz a.c"), &["expected an id"]);
}

#[test]
fn the_man_page_and_the_completions_know_the_commands() {
    let folder = project(&[]);
    assert_has(
        &folder.run("polyloom man"),
        &[".TH polyloom 1", "polyloom jscop draw", r"\-fpolyloom\-threads"],
    );
    let complete = "source <(polyloom completions bash); COMP_WORDS=(polyloom exp); COMP_CWORD=1
        _polyloom polyloom exp polyloom; echo ${COMPREPLY[*]}";
    assert_eq!(shell(&folder, &format!("bash -c '{complete}'")), "explain\n");
}
