//! One set of kernels under many flags, memory layouts and thread runtimes.

use std::path::Path;

use crate::support::{Folder, succeeds};

const KERNELS: &str = include_str!("stress/kernels.c");
const NAMES: [&str; 5] = ["product", "factor", "sweep", "roots", "bytes"];
const FORCED: &str = "-O2 -march=native -fpolyloom-force -fpolyloom-caches=4,16,64";
const WRAP: &str = "-Wl,--wrap=malloc,--wrap=GOMP_parallel";
/// `-fopenmp` finds LLVM's runtime. The kernels have no pragmas for it to turn on.
const LIBOMP: &str = "-fopenmp";
const LIBGOMP: &str = "-l:libgomp.so.1";

/// The kernels and their driver, with `plain` built from them by clang.
struct Stress(Folder);

/// What new code asked of the libraries in a run.
#[derive(Debug)]
struct Calls {
    mallocs: u64,
    largest: u64,
    forks: u64,
}

impl Stress {
    fn new() -> Stress {
        let folder = Folder::with(&[("k.c", KERNELS)]);
        let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hazards/stress/driver.c");
        succeeds(folder.command("clang-22 -O1 -c -o driver.o").arg(driver));
        let stress = Stress(folder);
        stress.link("plain", &format!("-O2 -march=native k.c {LIBOMP}"));
        stress
    }

    fn link(&self, program: &str, inputs: &str) {
        self.0.run(&format!("clang-22 driver.o {inputs} {WRAP} -lm -lpthread -o {program}"));
    }

    /// Compiles the kernels, all of which must get new code.
    fn compile(&self, flags: &str) {
        self.0.run(&format!("polyloom cc {flags} -fpolyloom-report=r.json k.c"));
        for name in NAMES {
            assert!(crate::is_optimized(&self.0, name), "{name} is not optimized with {flags}");
        }
    }

    /// Runs `ours`, which must print what `plain` does.
    fn agrees(&self, mode: &str, threads: u32) -> Calls {
        let [expected, actual] = ["plain", "ours"].map(|program| {
            let mut command = self.0.command(&format!("timeout 200 ./{program} {mode}"));
            command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive");
            let output =
                succeeds(command.env("OMP_MAX_ACTIVE_LEVELS", (threads % 2 + 1).to_string()));
            let (results, calls) = output.trim_end().rsplit_once('\n').unwrap();
            let calls: Vec<u64> = calls.split(' ').map(|it| it.parse().unwrap()).collect();
            (results.to_owned(), Calls { mallocs: calls[0], largest: calls[1], forks: calls[2] })
        });
        assert_eq!(actual.0, expected.0, "{mode}, on {threads} threads");
        actual.1
    }
}

#[test]
fn new_code_stays_within_its_arrays_and_does_without_scratch() {
    let stress = Stress::new();
    for target in ["sse2", "avx2", "avx512"] {
        stress.compile(&format!("{FORCED} -fpolyloom-target={target} -fstack-usage -c"));
        stress.link("ours", &format!("k.o {LIBOMP}"));
        let calls = stress.agrees("guarded", 1);
        assert!(calls.mallocs > 0 && calls.largest < 1 << 20, "{target}: {calls:?}");
        assert!(stress.agrees("starved", 1).mallocs > 0);
        let frames = String::from_utf8(stress.0.read("k.su")).unwrap();
        assert!(frames.contains("polyloom."));
        for frame in frames.lines() {
            let [_, bytes, "static"] = frame.split('\t').collect::<Vec<_>>()[..] else {
                panic!("the size of a frame is not fixed: {frame}");
            };
            assert!(bytes.parse::<u32>().unwrap() < 16 << 10, "{frame}");
        }
    }
}

/// polyloom leaves sanitized functions alone, so its output is instrumented afterwards.
#[test]
fn new_code_is_clean_under_address_sanitizer() {
    let stress = Stress::new();
    stress.compile(&format!("{FORCED} -fpolyloom-threads -S -emit-llvm"));
    let text = String::from_utf8(stress.0.read("k.ll")).unwrap();
    let sanitize = |line: &str| match line.starts_with("define") {
        true => line.replacen(" #", " sanitize_address #", 1) + "\n",
        false => format!("{line}\n"),
    };
    std::fs::write(stress.0.path("k.ll"), text.lines().map(sanitize).collect::<String>()).unwrap();
    stress.0.run("clang-22 -fsanitize=address -c k.ll");
    assert!(stress.0.run("nm k.o").contains("__asan_report_load"));
    stress.link("ours", &format!("-fsanitize=address k.o {LIBOMP}"));
    let calls = stress.agrees("small", 3);
    assert!(calls.mallocs > 0 && calls.forks > 0, "{calls:?}");
}

#[test]
fn threads_give_the_same_results_on_both_runtimes() {
    let stress = Stress::new();
    stress.compile(&format!("{FORCED} -fpolyloom-threads -c"));
    // libgomp neither survives `fork` nor passes the floating-point environment on.
    for (runtime, modes) in [(LIBOMP, &["fork", "rounding"][..]), (LIBGOMP, &[])] {
        stress.link("ours", &format!("k.o {runtime}"));
        for threads in [1, 2, 3, 16] {
            for mode in ["team", "callers"].iter().chain(modes) {
                let forks = stress.agrees(mode, threads).forks;
                assert_eq!(forks > 0, threads > 1, "{runtime}, {mode}, {threads} threads");
            }
        }
    }
}

#[test]
fn hardening_debugging_and_link_time_flags_change_no_result() {
    let stress = Stress::new();
    for flags in [
        "-O1 -g -fPIC -fstack-protector-all -fexceptions -fno-strict-aliasing",
        "-O3 -g -flto=thin",
        "-flto=full -fwrapv",
    ] {
        stress.compile(&format!("{FORCED} {flags} -c"));
        let link = format!("driver.o k.o {LIBOMP} {WRAP} -lm -lpthread -o ours");
        stress.0.run(&format!("polyloom cc -O2 {flags} {link}"));
        assert!(stress.agrees("small", 1).mallocs > 0, "{flags}");
    }
}

#[test]
fn functions_that_must_stay_give_the_object_that_clang_does() {
    let unoptimized = KERNELS.replace("void ", "__attribute__((optnone)) void ");
    let fenv = format!("#pragma STDC FENV_ACCESS ON\n{KERNELS}");
    let placed = KERNELS.replace("void ", "__attribute__((section(\".boot\"))) void ");
    let integers = "void f(int n, int a[][99], int b[][99], int c[][99]) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] += b[i][j] * c[i][j];
    }";
    let folder = Folder::with(&[
        ("k.c", KERNELS),
        ("optnone.c", &unoptimized),
        ("fenv.c", &fenv),
        ("placed.c", &placed),
        ("integers.c", integers),
    ]);
    for line in [
        "-O0 k.c",
        "-Os k.c",
        "-O2 optnone.c",
        "-O2 fenv.c",
        "-O2 placed.c",
        "-O2 --target=bpf integers.c",
        "-O2 -ffp-model=strict k.c",
        "-O2 -fsanitize=address k.c",
        "-O2 -fsanitize=thread k.c",
    ] {
        folder.run(&format!("clang-22 -c {line} -o plain.o"));
        folder.run(&format!("polyloom cc -fpolyloom-force -c {line} -o ours.o"));
        assert!(folder.read("ours.o") == folder.read("plain.o"), "{line}");
    }
}

#[test]
fn the_same_source_gives_the_same_object() {
    let folder = Folder::with(&[("k.c", KERNELS)]);
    for object in ["first.o", "second.o"] {
        folder.run(&format!("polyloom cc {FORCED} -fpolyloom-threads -g -c k.c -o {object}"));
    }
    assert!(folder.read("first.o") == folder.read("second.o"));
}
