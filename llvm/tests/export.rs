//! Export, with a stand-in for the optimizer. Programs must print what they do under plain clang.

mod support;

use support::{Build, assert_has, assert_lacks, function, program};

const IR: &str = "-O2 -S -emit-llvm";

fn copies_behave_like_originals(name: &str, flags: &str, seeds: std::ops::Range<u32>) {
    let source = program(name);
    let expected = Build::new(&source, flags, None).run();
    for seed in seeds {
        let build = Build::new(&source, flags, Some(&seed.to_string()));
        assert_eq!(build.stderr, "", "seed {seed}");
        assert_eq!(build.run(), expected, "seed {seed}");
        let records = build.records();
        assert!(
            !records.is_empty() && records.iter().all(|it| it.reason == "it was copied"),
            "{records:#?}"
        );
    }
}

#[test]
fn any_region_can_be_replaced() {
    copies_behave_like_originals("shapes.c", "-O2 -lm", 0..12);
}

#[test]
fn debug_information_and_other_levels_work() {
    copies_behave_like_originals("shapes.c", "-O1 -g -lm", 12..15);
    copies_behave_like_originals("shapes.c", "-O3 -g -fPIC -lm", 15..18);
}

#[test]
fn both_kinds_of_lto_work() {
    copies_behave_like_originals("shapes.c", "-O2 -g -flto -lm", 18..20);
    copies_behave_like_originals("shapes.c", "-O2 -g -flto=thin -lm", 20..22);
}

#[test]
fn calls_keep_their_meaning() {
    copies_behave_like_originals("calls.cpp", "-O2", 0..3);
    copies_behave_like_originals("calls.cpp", "-O2 -fno-math-errno", 3..4);
    let ir = Build::new(&program("calls.cpp"), IR, Some("small")).text();
    assert_has(function(&ir, "define", "polyloom._Z6narrowiPKi.0.run"), &["@_Z5widena("]);
}

#[test]
fn a_list_on_the_stack_does_not_hide_its_nest() {
    let records = Build::new(&program("calls.cpp"), IR, Some("small")).records();
    assert!(records.iter().any(|it| it.function == "least(int, int const*)"), "{records:#?}");
}

#[test]
fn vectors_and_helpers_run() {
    let (source, code) = (program("axpy.c"), program("axpy.ir"));
    let build = Build::new(&source, "-O2", code.to_str());
    assert_eq!(build.records()[0].verdict, "optimized", "{:?}", build.records());
    assert_eq!(build.run(), Build::new(&source, "-O2", None).run());
}

#[test]
fn new_functions_are_internal_and_keep_their_shape() {
    let flags = format!("{IR} --target=x86_64-linux-gnu -march=skylake-avx512");
    let ir = Build::new(&program("axpy.c"), &flags, program("axpy.ir").to_str()).text();
    let run = function(&ir, "define internal", "polyloom.axpy.0.run");
    assert_eq!(run.matches("@llvm.masked.store").count(), 2, "{run}");
    assert_has(run, &["!alias.scope", "!noalias", "@llvm.fmuladd.v4f64"]);
    let group = run.lines().next().unwrap().split(' ').find(|it| it.starts_with('#')).unwrap();
    let attributes = ir.lines().find(|it| it.starts_with(&format!("attributes {group} "))).unwrap();
    assert_has(attributes, &["noinline", "nounwind", r#""target-cpu"="skylake-avx512""#]);
    assert_has(
        attributes,
        &[r#""min-legal-vector-width"="512""#, r#""prefer-vector-width"="512""#],
    );
}

#[test]
fn stale_attributes_go_from_callers_too() {
    // IR that was optimized before has the attributes that the pipeline would only infer later.
    let before = Build::new(&program("axpy.c"), "-O1 -S -emit-llvm", None).text();
    let folder = tempfile::TempDir::new().unwrap();
    let source = folder.path().join("axpy.ll");
    std::fs::write(&source, &before).unwrap();
    let mut opt = std::process::Command::new("opt-22");
    opt.arg("-load-pass-plugin").arg(support::library("examples", "stand_in"));
    let (after, _) =
        support::output(opt.args(["-passes=polyloom", "-S"]).arg(source).env("STAND_IN", "small"));
    let head = |ir: &str, name: &str| {
        let end = ir.find(function(ir, "define", name)).unwrap();
        let start = ir[..end].rfind("; Function Attrs").unwrap();
        ir[start..].lines().take(2).collect::<String>()
    };
    for name in ["axpy", "caller"] {
        let stale = ["nofree", "nosync", "memory(", "captures("];
        assert_has(&head(&before, name), &stale);
        assert_lacks(&head(&after, name), &stale);
    }
}

#[test]
fn the_fallback_is_still_vectorized() {
    let ir = Build::new(&program("axpy.c"), IR, Some("small")).text();
    assert_has(function(&ir, "define", "axpy"), &["@polyloom.axpy.0.run", "x double>"]);
    assert_has(&ir, &["llvm.loop.mustprogress"]);
}

#[test]
fn callers_see_through_inlined_guards() {
    let build = Build::new(&program("inlined.c"), IR, Some("small"));
    let names: Vec<String> = build.records().into_iter().map(|it| it.function).collect();
    assert_eq!(names, ["row", "rows"]);
    let ir = build.text();
    assert_has(function(&ir, "define", "rows"), &["@polyloom.rows.0.run"]);
    assert_has(function(&ir, "define", "only_calls"), &["@polyloom.row.0.run"]);
    assert_lacks(function(&ir, "define", "tiny"), &["polyloom", "call "]);
    assert_has(&ir, &[r#"!"polyloom.visited", i32 250"#]);
}

#[test]
fn broken_code_leaves_nothing_behind() {
    let source = program("axpy.c");
    let build = Build::new(&source, "-O2 -c", program("broken.ir").to_str());
    let record = &build.records()[0];
    assert_eq!((record.verdict.as_str(), record.transforms.len()), ("unchanged", 0));
    assert_has(&record.reason, &["the new code was dropped", "@run"]);
    assert!(build.bytes() == Build::new(&source, "-O2 -c", None).bytes());
}

#[test]
fn a_panic_is_one_warning() {
    let source = program("inlined.c");
    let build = Build::new(&source, "-O2 -c", Some("panic"));
    let about_row: Vec<&str> = build.stderr.lines().filter(|it| it.contains("`row`")).collect();
    assert!(
        matches!(about_row[..], [line] if line.starts_with("polyloom: warning: internal error"))
    );
    assert_lacks(&build.stderr, &["panicked"]);
    assert_has(&build.records()[0].reason, &["internal error: as requested"]);
    assert!(build.bytes() == Build::new(&source, "-O2 -c", None).bytes());
}

#[test]
fn an_internal_error_is_one_warning_for_each_nest() {
    let build = Build::new(&program("two_nests.c"), "-O2 -c", Some("unknown-pass"));
    let failed = build.records().into_iter().filter(|it| it.reason.contains("internal error"));
    let warnings: Vec<&str> = build.stderr.lines().collect();
    assert_eq!((warnings.len(), failed.count()), (2, 2), "{warnings:?}");
    for warning in warnings {
        assert_has(warning, &["polyloom: warning: internal error, so a loop in `both`"]);
    }
}

#[test]
fn some_functions_are_left_alone() {
    for (flags, reason) in [
        ("-Os", "size"),
        ("-Oz", "size"),
        ("-O2 -fsanitize=address -fno-sanitize-ignorelist", "sanitizer"),
        ("-O2 -frounding-math", "floating-point environment"),
        ("-O2 --target=i686-linux-gnu", "64 bits"),
    ] {
        let build =
            Build::new(&program("axpy.c"), &format!("{flags} -S -emit-llvm"), Some("small"));
        assert_lacks(&build.text(), &["@polyloom."]);
        assert_has(&build.records()[0].reason, &[reason]);
    }
    let build = Build::new(&program("axpy.c"), "-O0 -S -emit-llvm", Some("small"));
    assert_lacks(&build.text(), &["polyloom."]);
}
