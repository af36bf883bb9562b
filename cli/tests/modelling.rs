//! Loops as people write them: each is modelled whole, and its checks pass just when they should.

mod support;

use std::process::Command;

use support::{Folder, assert_has};

/// Has each guard of a kernel pass its result to the function `note`.
fn watch(folder: &Folder, file: &str) {
    let mut watched = String::new();
    for line in String::from_utf8(folder.read(file)).unwrap().lines() {
        watched += &format!("{line}\n");
        if let Some((result, call)) = line.split_once(" = ")
            && call.contains("i1 @polyloom.k_")
            && !call.contains(".apart")
        {
            let location = call.find(", !dbg").map_or("", |start| &call[start..]);
            watched += &format!("  call void @note(i1 zeroext {result}){location}\n");
        }
    }
    std::fs::write(folder.path(file), watched).unwrap();
}

/// Checks that there are `count` kernels, and that each is optimized as a whole.
#[track_caller]
fn assert_whole(folder: &Folder, count: usize) {
    let mut nests = folder.nests("r.json");
    nests.retain(|nest| nest["function"].as_str().unwrap().contains("k_"));
    assert_eq!(nests.len(), count);
    for nest in nests {
        assert!(nest["modelled"] == true && nest["verdict"] == "optimized", "{nest}");
    }
}

#[test]
fn new_code_runs_just_where_its_assumptions_hold() {
    let source = include_str!("programs/modelling.c");
    let folder = Folder::with(&[("p.c", source)]);
    folder.run("clang-22 -O1 p.c -lm -o plain");
    folder.run(
        "polyloom cc -O2 -DWATCHED -S -emit-llvm p.c -fpolyloom-force -fpolyloom-report=r.json",
    );
    assert_whole(&folder, source.matches("KERNEL void k_").count());
    watch(&folder, "p.ll");
    folder.run("clang-22 p.ll -lm -o p");
    let [expected, actual] = ["timeout 20 ./plain", "timeout 20 ./p"].map(|line| folder.run(line));
    assert!(actual == expected, "expected:\n{expected}\nactual:\n{actual}");
}

#[test]
fn the_rust_recipe_keeps_results_and_panics() {
    let folder = Folder::with(&[("p.rs", include_str!("programs/product.rs"))]);
    folder.run("rustc -O p.rs -o plain");
    folder.run("rustc -O -C no-prepopulate-passes -C codegen-units=1 --emit=llvm-ir p.rs");
    folder.run("polyloom opt p.ll -o fast.bc --report r.json");
    assert_whole(&folder, 1);
    let library = folder.run("rustc --print target-libdir");
    let library = library.trim();
    let is_std = |name: &String| name.starts_with("libstd-") && name.ends_with(".so");
    let std = folder.list(library).into_iter().find(is_std).unwrap();
    let mut link = folder.command("clang-22 -O3 -Wno-override-module fast.bc -o p");
    support::succeeds(link.arg(format!("{library}/{std}")).arg(format!("-Wl,-rpath,{library}")));
    assert_eq!(folder.run("timeout 20 ./p"), folder.run("timeout 20 ./plain"));
    let panic = folder.command("timeout 20 ./p short").output().unwrap();
    let message = "the len is 4899 but the index is 4899";
    assert_has(&String::from_utf8_lossy(&panic.stderr), &["p.rs:8", message]);
}

#[test]
fn the_fortran_recipe_keeps_results() {
    if Command::new("flang-22").arg("--version").output().is_err() {
        return eprintln!("skipped: flang-22 is not installed");
    }
    let folder = Folder::with(&[("p.f90", include_str!("programs/product.f90"))]);
    folder.run("flang-22 -O2 -ffp-contract=off p.f90 -o plain");
    folder.run("flang-22 -O2 -ffp-contract=off -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -S -emit-llvm p.f90");
    folder.run("polyloom opt p.ll -o fast.bc --report r.json");
    assert_whole(&folder, 1);
    folder.run("flang-22 -O3 fast.bc -o p");
    assert_eq!(folder.run("timeout 20 ./p"), folder.run("timeout 20 ./plain"));
}

#[test]
fn a_row_of_small_elements_stays_one_loop() {
    let source = "void k(float a[48][64], short b[48][64]) {
        for (int i = 0; i < 48; i++)
            for (int j = 0; j < 64; j++) a[i][j] += a[i][0] + b[i][j];
    }";
    let folder = Folder::with(&[("p.c", source)]);
    let mut compile = folder.command("polyloom cc -O2 -c p.c -fpolyloom-force -fpolyloom-dump");
    let dump = compile.output().unwrap().stderr;
    assert_has(
        &String::from_utf8_lossy(&dump),
        &["S0[i0, i1] : 0 <= i0 <= 47 and 0 <= i1 <= 63 }"],
    );
}
