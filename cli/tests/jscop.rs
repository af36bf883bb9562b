//! `polyloom jscop`, and jscop files in `cc` and `opt`.

mod support;

use std::fs::{self, File};

use support::{Folder, PRODUCT, assert_has, succeeds};

const SUMS: &str = include_str!("../../jscop/column_sums.jscop");
const TWIN: &str = include_str!("../../jscop/column_sums.jscop.transformed");

#[test]
fn files_alone_need_no_compiler() {
    let late = TWIN.replace("[0, j, 0]", "[2, j, 0]");
    let folder = Folder::with(&[("a", SUMS), ("twin", TWIN), ("late", &late), ("bad", "{}")]);
    let run = |line: &str| {
        let input = File::open(folder.path("a")).unwrap();
        succeeds(folder.command(line).env("PATH", "").stdin(input))
    };
    let tutorial = include_str!("../../jscop/README.md");
    assert_has(
        tutorial,
        &[&run("polyloom jscop ast -"), &run("polyloom jscop check twin --against a")],
    );
    assert_has(
        &run("polyloom jscop deps a"),
        &["flow MemRef_sum [n] -> { Stmt_clear[j] -> Stmt_add["],
    );
    run("polyloom jscop optimize - -o new --target avx2");
    run("polyloom jscop check new --against a");
    assert_ne!(run("polyloom jscop ast new"), run("polyloom jscop ast a"));

    assert_has(
        &folder.fail("polyloom jscop check late --against a"),
        &["late: it breaks the flow"],
    );
    let error = folder.fail("polyloom jscop optimize bad -o none");
    assert_eq!(error, "polyloom: error: bad: context: the key is missing\n");
    assert!(!folder.path("none").exists());
}

#[test]
fn an_export_with_run_time_sizes_goes_through_optimize_and_back() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    folder.run("clang-22 -O2 p.c -o plain");
    folder.run("polyloom cc -O2 -fpolyloom-export-jscop=out -c p.c");
    let name = folder.list("out").into_iter().find(|it| it.starts_with("product___%")).unwrap();
    let exported = fs::read_to_string(folder.path(&format!("out/{name}"))).unwrap();
    let import = "polyloom cc -O2 -fpolyloom-import-jscop=out -fpolyloom-import-jscop-suffix=new \
        -fpolyloom-report=r.json p.c -o imported";

    folder.run(&format!("polyloom jscop optimize out/{name} -o out/{name}.new --target avx2"));
    folder.run(import);
    assert_has(
        &folder.nests("r.json")[0].to_string(),
        &["\"optimized\"", "schedule imported from"],
    );
    assert_eq!(folder.run("./imported"), folder.run("./plain"));

    let reversed = exported.replace("-> [i0, i1, i2]", "-> [i0, i1, -i2]");
    fs::write(folder.path(&format!("out/{name}.new")), reversed).unwrap();
    let cause = ["statements[0].schedule: it breaks the flow dependence on MemRef_c"];
    assert_has(&folder.fail(import), &cause);
    folder.run(
        "clang-22 -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -emit-llvm -c p.c",
    );
    let opt = "polyloom opt p.bc -o none.bc --import-jscop out --import-jscop-suffix new";
    assert_has(&folder.fail(opt), &cause);
    assert!(!folder.path("none.bc").exists());
    assert_has(
        &folder.fail("polyloom cc -O2 -fpolyloom-import-jscop=typo -c p.c"),
        &["cannot read typo/"],
    );
}
