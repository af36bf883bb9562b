//! `polyloom opt`.

mod support;

use support::{Folder, PRODUCT, assert_has, fails, succeeds};

const UNOPTIMIZED: &str = "clang-22 -O2 -Xclang -disable-llvm-passes -emit-llvm p.c";

#[test]
fn text_and_bitcode_keep_their_meaning() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    folder.run("clang-22 -O2 p.c -o plain");
    folder.run(&format!("{UNOPTIMIZED} -S"));
    folder.run("polyloom opt p.ll -o once.bc --force --report r.json");
    folder.run("polyloom opt once.bc -o twice.ll --force");
    assert!(
        folder.read("once.bc").starts_with(b"BC")
            && folder.read("twice.ll").starts_with(b"; Module")
    );
    let nests = folder.nests("r.json");
    assert_eq!(nests.iter().find(|nest| nest["function"] == "product").unwrap()["modelled"], true);
    for file in ["once.bc", "twice.ll"] {
        folder.run(&format!("clang-22 -O2 {file} -o p"));
        assert_eq!(folder.run("timeout 20 ./p"), folder.run("timeout 20 ./plain"));
    }
}

#[test]
fn a_dash_is_a_standard_stream() {
    let folder = Folder::with(&[("p.ll", "define i32 @f() {\n  ret i32 7\n}")]);
    let input = std::fs::File::open(folder.path("p.ll")).unwrap();
    assert_has(&succeeds(folder.command("polyloom opt - -o -").stdin(input)), &["ret i32 7"]);
    assert_eq!(folder.list("."), ["p.ll"]);
}

#[test]
fn a_byte_order_mark_is_skipped() {
    let folder = Folder::with(&[("p.ll", "\u{feff}define i32 @f() {\r\n  ret i32 7\r\n}")]);
    assert_has(&folder.run("polyloom opt p.ll -o -"), &["ret i32 7"]);
}

#[test]
fn optnone_is_explained() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    folder.run("clang-22 -O0 -S -emit-llvm p.c");
    folder.run("polyloom opt p.ll -o out.ll --report r.json");
    assert_has(folder.nests("r.json")[0]["reason"].as_str().unwrap(), &["optnone"]);
}

#[test]
fn bad_input_leaves_the_output_as_it_was() {
    let folder =
        Folder::with(&[("bad.ll", "define nonsense"), ("bad.bc", "BC"), ("out.ll", "old")]);
    for (input, message) in [
        ("bad.ll", "bad.ll:1:"),
        ("bad.bc", "cannot optimize bad.bc"),
        ("none.ll", "cannot read none.ll"),
        (".", "it is a folder"),
    ] {
        assert_has(
            &folder.fail(&format!("polyloom opt {input} -o out.ll --report r.json")),
            &[message],
        );
    }
    assert_eq!(folder.list("."), ["bad.bc", "bad.ll", "out.ll"]);
    assert_eq!(folder.read("out.ll"), b"old");
    assert_has(&folder.fail("polyloom opt bad.ll -o no/out.ll"), &["cannot write no/out.ll"]);
}

#[test]
fn a_missing_opt_says_what_to_install() {
    let folder = Folder::with(&[("p.ll", "")]);
    let errors = fails(folder.command("polyloom opt p.ll -o -").env("PATH", folder.path("")));
    assert_has(&errors, &["package llvm-22", "POLYLOOM_OPT"]);
}
