//! Programs and compiler flags that trip loop optimizers up, against plain clang.

mod stress;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use support::{Folder, PRODUCT, succeeds};

const HAZARDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hazards");
/// Transforms all that can be, in small tiles and on several threads.
const AGGRESSIVE: &str = "-fpolyloom-force -fpolyloom-threads -fpolyloom-caches=4,16,64";

fn output(folder: &Folder, program: &str) -> String {
    // Threads that spin while they wait would crawl on a machine with fewer cores.
    let threads = [("OMP_NUM_THREADS", "3"), ("OMP_WAIT_POLICY", "passive")];
    succeeds(folder.command(&format!("timeout 60 ./{program}")).envs(threads))
}

fn is_optimized(folder: &Folder, function: &str) -> bool {
    let nests = folder.nests("r.json");
    nests.iter().any(|nest| {
        nest["verdict"] == "optimized" && nest["function"].as_str().unwrap().starts_with(function)
    })
}

/// Checks every second hazard, from `first` on.
fn check_hazards(first: usize) {
    let mut sources: Vec<_> =
        Path::new(HAZARDS).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|it| it == "c"));
    sources.sort();
    for source in sources.iter().skip(first).step_by(2) {
        let folder = Folder::with(&[]);
        let ours = format!("polyloom cc {AGGRESSIVE} -fpolyloom-report=r.json");
        let [expected, actual] = ["clang-22", &ours].map(|compiler| {
            let line = format!("{compiler} -O2 -march=native -ffp-contract=off -o p");
            succeeds(folder.command(&line).arg(source).args(["-lm", "-lpthread"]));
            output(&folder, "p")
        });
        assert_eq!(actual, expected, "{}", source.display());
        assert!(is_optimized(&folder, ""), "nothing in {} is optimized", source.display());
    }
}

#[test]
fn hazards_print_what_they_do_under_clang() {
    std::thread::scope(|scope| {
        scope.spawn(|| check_hazards(0));
        check_hazards(1);
    });
}

#[test]
fn only_a_temporary_that_nothing_else_sees_is_shrunk() {
    let folder = Folder::with(&[]);
    let line = "polyloom cc -O2 -fpolyloom-force -fpolyloom-report=r.json -c";
    succeeds(folder.command(line).arg(Path::new(HAZARDS).join("pipeline_temporaries.c")));
    let mut nests = folder.nests("r.json");
    nests.retain(|nest| nest.to_string().contains("shrank temporaries"));
    assert!(!nests.is_empty());
    assert!(nests.iter().all(|nest| nest["function"] == "kernel_dead"));
}

#[test]
fn an_array_that_is_declared_in_a_loop_is_privatized() {
    let folder = Folder::with(&[]);
    let line = "polyloom cc -O2 -fpolyloom-force -fpolyloom-report=r.json -c";
    succeeds(folder.command(line).arg(Path::new(HAZARDS).join("local_array_in_loop.c")));
    assert!(
        folder.nests("r.json").iter().any(|nest| nest.to_string().contains("privatized `scaled`"))
    );
}

#[test]
fn freestanding_code_needs_no_library() {
    let source = "void product(int n, float a[n][n], float b[n][n], float c[n][n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
            c[i][j] += a[i][k] * b[k][j];
    }";
    let folder = Folder::with(&[("p.c", source)]);
    let link = "-fPIC -shared -nostdlib -Wl,--no-undefined";
    folder.run(&format!("polyloom cc -O2 -ffreestanding {link} -fpolyloom-report=r.json p.c"));
    assert!(is_optimized(&folder, "product"));
}

/// Inlined there, the original fuses its products, which code made for the callee would not.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_nest_follows_the_instruction_set_of_the_function_it_is_inlined_into() {
    let inline = PRODUCT.replace("__attribute__((noinline)) void", "static inline void");
    let source = inline.replace("int main", "__attribute__((target(\"avx2,fma\"))) int main");
    let folder = Folder::with(&[("p.c", &source)]);
    folder.run("clang-22 -O2 p.c -o plain");
    folder.run("polyloom cc -O2 -fpolyloom-report=r.json p.c -o p");
    assert!(is_optimized(&folder, "main"));
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        assert_eq!(output(&folder, "p"), output(&folder, "plain"));
    }
}

#[test]
fn an_exception_leaves_the_nest_half_done() {
    let source = r#"#include <cstdio>
        struct Noisy { ~Noisy() { std::puts("unwound"); } };
        static double a[90][90];
        [[gnu::noinline]] void sweep(int n, int limit) {
            Noisy noisy;
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] += i + 0.5 * j;
            for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {
                if (i + j > limit) throw j;
                a[i][j] *= 3;
            }
        }
        int main(int argc, char **) {
            for (int limit = 200; limit > 0; limit -= 100) {
                try { sweep(89 + argc, limit); } catch (int j) { std::printf("caught %d\n", j); }
                for (int i = 0; i < 90; i++) std::printf("%a\n", a[i][i * 7 % 90]);
            }
        }"#;
    let folder = Folder::with(&[("p.cpp", source)]);
    folder.run("clang++-22 -O2 p.cpp -o plain");
    folder.run(&format!("polyloom c++ -O2 -g {AGGRESSIVE} -fpolyloom-report=r.json p.cpp -o p"));
    assert!(is_optimized(&folder, "sweep"));
    assert_eq!(output(&folder, "p"), output(&folder, "plain"));
}
