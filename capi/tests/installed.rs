//! Installs the library, and builds C programs against it with pkg-config's flags.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_committed_header_is_the_generated_one() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/polyloom.h"));
    let path = Path::new(ROOT).join("include/polyloom.h");
    if env::var_os("BLESS").is_some() {
        fs::write(&path, generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == generated, "run this test with BLESS=1");
}

#[test]
fn c_programs_link_statically_and_dynamically() {
    let (folder, test) = (tempfile::tempdir().unwrap(), env::current_exe().unwrap());
    let (prefix, lib) = (folder.path(), folder.path().join("lib"));
    output(Command::new(format!("{ROOT}/install.sh")).arg(prefix).arg(test.parent().unwrap()));

    for (library, table) in [("libpolyloom.a", "--extern-only"), ("libpolyloom.so", "--dynamic")] {
        let options = [table, "--defined-only", "--format=just-symbols"];
        let symbols = output(Command::new("nm").args(options).arg(lib.join(library)));
        assert!(symbols.contains("polyloom_optimize"));
        let is_foreign = |name: &&str| !name.starts_with("polyloom") || name.contains("isl");
        assert_eq!(symbols.split_whitespace().find(is_foreign), None, "{library}");
    }

    let run = |source: &str| {
        let mut query = Command::new("pkg-config");
        query.env("PKG_CONFIG_PATH", lib.join("pkgconfig"));
        let flags = output(query.args(["--cflags", "--libs", "--static", "polyloom"]));
        let mut compile = Command::new("cc");
        compile.args(["-std=c99", "-Wall", "-Wextra", "-Werror"]).arg(format!("{ROOT}/{source}"));
        output(compile.args(flags.split_whitespace()).current_dir(prefix));
        output(Command::new(prefix.join("a.out")).env("LD_LIBRARY_PATH", &lib))
    };
    let shared = run("../examples/embed.c");
    for part in ["transpose: optimized", "flow dependence on A", "#pragma omp parallel for"] {
        assert!(shared.contains(part), "no `{part}` in:\n{shared}");
    }
    assert_eq!(run("tests/errors.c"), "ok\n");
    fs::remove_file(lib.join("libpolyloom.so")).unwrap();
    assert_eq!(run("../examples/embed.c"), shared);
}
