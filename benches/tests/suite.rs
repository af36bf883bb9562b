//! Runs the suite's program as a user would. A shell script stands in for polyloom, so that the
//! tests can make it go wrong.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::Value;
use tempfile::TempDir;

/// A script cannot be run while another test's fork still holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Does not follow the protocol.
const PLAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
#if defined HANG
    sleep(600);
#elif defined CRASH
    return 3;
#elif defined WRONG
    fputs("other", stderr);
#elif defined VARY
    printf("%d\n", (int)getpid());
#endif
    puts("answer");
}
"#;

struct Outcome {
    code: Option<i32>,
    table: String,
    json: Value,
}

impl Outcome {
    fn statuses(&self) -> Vec<&str> {
        let builds = self.json["programs"][0]["builds"].as_array().unwrap();
        builds.iter().map(|build| build["status"].as_str().unwrap()).collect()
    }
}

fn workspace() -> TempDir {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(dir.path().join("plain.c"), PLAIN).unwrap();
    dir
}

/// Runs the suite with a polyloom that is clang with `our_flags`.
fn bench(dir: &Path, our_flags: &str, options: &[&str]) -> Outcome {
    let _guard = ONE_AT_A_TIME.lock();
    let polyloom = dir.join("polyloom");
    let script = format!("#!/bin/sh\nshift\nexec clang-22 \"$@\" {our_flags}\n");
    fs::write(&polyloom, script).unwrap();
    fs::set_permissions(&polyloom, fs::Permissions::from_mode(0o755)).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_polyloom-bench"))
        .current_dir(dir)
        .args(["--polyloom=./polyloom", "--cache=cache", "--json=out.json", "--runs=2"])
        .args(options)
        .output()
        .unwrap();
    let json = fs::read(dir.join("out.json"))
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    Outcome {
        code: output.status.code(),
        table: String::from_utf8(output.stdout).unwrap(),
        json: serde_json::from_slice(&json).unwrap(),
    }
}

#[test]
fn one_bit_of_difference_fails_the_run() {
    let dir = workspace();
    let options = ["dgemm_ikj", "--size=small", "--peers=none"];
    let honest = bench(dir.path(), "", &options);
    assert_eq!((honest.code, honest.statuses()), (Some(0), vec!["same", "same"]));

    let source = "#include \"bench.h\"\n\
                  int main(void) { double x = 1 + ULPS * 0x1p-52; bench_output_f64(&x, 1); \
                  return bench_report(); }";
    fs::write(dir.path().join("ulp.c"), source).unwrap();
    let off = bench(dir.path(), "-UULPS -DULPS=1", &["ulp.c", "--peers=none", "--cflags=-DULPS=0"]);
    assert_eq!((off.code, off.statuses()), (Some(1), vec!["same", "differs"]));
    assert!(off.table.contains("WRONG"), "{}", off.table);
}

#[test]
fn a_plain_program_is_compared_by_its_whole_output() {
    let dir = workspace();
    let options = ["plain.c", "--peers=none"];
    for (flags, code, status) in
        [("", 0, "same"), ("-DWRONG", 1, "differs"), ("-DCRASH", 1, "failed")]
    {
        let outcome = bench(dir.path(), flags, &options);
        assert_eq!((outcome.code, outcome.statuses()), (Some(code), vec!["same", status]));
    }
}

#[test]
fn nothing_passes_without_a_steady_reference() {
    let dir = workspace();
    let varying = bench(dir.path(), "", &["plain.c", "--peers=none", "--cflags=-DVARY"]);
    assert_eq!((varying.code, varying.statuses()[0]), (Some(1), "differs"));
    let crashed = bench(dir.path(), "-UCRASH", &["plain.c", "--peers=none", "--cflags=-DCRASH"]);
    assert_eq!((crashed.code, crashed.statuses()), (Some(1), vec!["failed", "unchecked"]));
}

#[test]
fn a_peers_troubles_do_not_fail_the_run() {
    let options = [
        "plain.c",
        "--peers=none",
        "--timeout=5",
        "--peer=absent=no-such-compiler",
        "--peer=refusing=cc --no-such-flag",
        "--peer=hanging=cc -DHANG",
        "--peer=wrong=cc -DWRONG",
    ];
    let outcome = bench(workspace().path(), "", &options);
    assert_eq!(outcome.statuses(), ["same", "missing", "failed", "timeout", "differs", "same"]);
    assert_eq!(outcome.code, Some(0));
}

#[test]
fn only_peers_come_from_the_cache() {
    let dir = workspace();
    let compile_times = || {
        let outcome = bench(dir.path(), "", &["plain.c", "--peers=gcc"]);
        [0, 1, 2].map(|i| outcome.json["programs"][0]["builds"][i]["compile_seconds"].as_f64())
    };
    let (first, second) = (compile_times(), compile_times());
    assert!(first.iter().all(Option::is_some), "{first:?}");
    assert_eq!([0, 1, 2].map(|i| first[i] == second[i]), [false, true, false]);
}
