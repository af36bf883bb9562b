//! jscop files on their own.

use std::path::PathBuf;
use std::{env, fs};

use polyloom::jscop::Jscop;
use polyloom::poly::{Error, Model};
use polyloom::{Options, Target};

use crate::emit::compile_and_run;
use crate::replay::Bound;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/jscop");
const PRODUCT: &str = include_str!("../../jscop/product.jscop");

fn load(bytes: &[u8]) -> Result<(Jscop, Model), Error> {
    let file = Jscop::read(bytes)?;
    Model::new(file.description()).map(|model| (file, model))
}

fn files(folder: impl Into<PathBuf>) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.into()).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.to_string_lossy().contains(".jscop")).collect();
    paths.sort();
    paths
}

/// `JSCOP_FOLDER` names other files to check.
#[test]
fn optimized_files_keep_every_value() {
    let mut changed = 0;
    for path in files(env::var_os("JSCOP_FOLDER").unwrap_or(SAMPLES.into())) {
        let (file, mut model) = load(&fs::read(&path).unwrap()).unwrap();
        let options = Options { force: true, ..Options::default() };
        changed += usize::from(model.optimize(&Target::AVX2, &options) == Ok(true));
        let mut written = file.clone();
        written.set_schedules(&model).unwrap();
        let schedules = load(written.to_string().as_bytes()).unwrap().1.schedules().unwrap();
        for size in [9, 300] {
            let bound = Bound::new(file.description(), size);
            assert!(bound.allows(&bound.order(&schedules)), "{}", path.display());
        }
    }
    println!("{changed} changed");
    assert!(changed >= 3);
}

#[test]
fn each_twin_is_legal_and_its_c_runs_in_its_order() {
    for path in files(SAMPLES).iter().filter(|path| path.extension().unwrap() == "jscop") {
        let (file, mut model) = load(&fs::read(path).unwrap()).unwrap();
        let twin = fs::read(path.with_added_extension("transformed")).unwrap();
        let schedules = load(&twin).unwrap().1.schedules().unwrap();
        assert_ne!(schedules, model.schedules().unwrap());
        model.set_schedules(&schedules).unwrap();
        let (ast, bound) = (model.ast().unwrap(), Bound::new(file.description(), 18));
        let order = bound.order(&schedules);
        assert!(bound.allows(&order), "{}", path.display());
        if ast.params.is_empty() || order.len() < 300 {
            continue;
        }
        let mut source = "#include <stdio.h>\n".to_owned();
        for (stmt, statement) in file.description().statements.iter().enumerate() {
            let name = statement.domain.split(['{', '[']).nth(2).unwrap().trim();
            source += &format!(
                "#define {name}(...) do {{ long p[] = {{{stmt}, __VA_ARGS__}}; fwrite(p, sizeof p, 1, stdout); }} while (0)\n"
            );
        }
        source += &format!(
            "{ast}int main(void) {{ scop({}); }}",
            vec!["18"; ast.params.len()].join(", ")
        );
        let words = order.into_iter().flat_map(|(stmt, point)| [vec![stmt as i64], point].concat());
        let expected: Vec<u8> = words.flat_map(i64::to_ne_bytes).collect();
        assert!(compile_and_run(&source, &[], &[]) == expected, "{}", path.display());
    }
}

#[test]
fn a_flattened_product_gets_its_contiguous_loop_innermost() {
    let noted = PRODUCT.replacen('{', r#"{ "zeta": [1.5, "\u00e9\"\n"],"#, 1);
    let (mut file, mut model) = load(noted.as_bytes()).unwrap();
    let before = file.to_string();
    assert!(model.optimize(&Target::AVX2, &Options::default()).unwrap());
    file.set_schedules(&model).unwrap();
    let after = file.to_string();
    let changed: Vec<_> = before.lines().zip(after.lines()).filter(|(a, b)| a != b).collect();
    assert!(matches!(changed[..], [(_, new)] if new.contains("\"schedule\"")), "{changed:?}");
    assert!(after.starts_with("{\n  \"zeta\""));
    let text = model.ast().unwrap().to_string();
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let at = lines.iter().position(|line| line.starts_with("Stmt_update")).unwrap();
    let innermost = lines[at - 1].split(' ').nth(2).unwrap();
    assert!(lines[at].starts_with(&format!("Stmt_update({innermost},")), "{text}");
    assert!(lines[at - 1].ends_with("vector"), "{text}");
}

/// With bodies, this would get copies of its pivots, for which a jscop file has no place.
#[test]
fn optimizing_adds_no_statements() {
    let lu = include_str!("../../jscop/lu.jscop");
    let text = lu.replace("[k, j, i] -> MemRef_A[k, j]", "[k, i, i] -> MemRef_A[k, j]");
    let (file, mut model) = load(text.as_bytes()).unwrap();
    model.optimize(&Target::AVX2, &Options { force: true, ..Options::default() }).unwrap();
    let bound = Bound::new(file.description(), 9);
    assert!(text != lu && bound.allows(&bound.order(&model.schedules().unwrap())));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let expected = load(PRODUCT.as_bytes()).unwrap().1.dependences().unwrap();
    assert_eq!(expected.len(), 3);
    let utf16 = format!("\u{feff}{PRODUCT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", PRODUCT.replace('\n', "\r\n")),
        PRODUCT.replace("\"arrays\"", "\"ignored\""),
        PRODUCT.replace("\"*\"", "490000"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(load(&bytes).unwrap().1.dependences().unwrap(), expected);
    }
}

#[test]
fn malformed_files_get_their_key_and_cause_on_one_line() {
    let deep = format!("{}i{}", "(".repeat(40), ")".repeat(40));
    let (long, huge, nested) = ("- ".repeat(9000), " ".repeat(5 << 20), "[".repeat(9000));
    let cases = [
        ("\"context\"", "\"contest\"", "context: the key is missing"),
        ("{ : }", "{ [i] }", "context: it must be about parameters only"),
        ("{ : }", "{ : n > 0 }", "context: `{ : n > 0 }` is not one set"),
        ("{ : }", "{ : }\\n{ : }", "goes on after its `}`"),
        ("\"read\"", "\"reed\"", "statements[0].accesses[0].kind: `reed` is neither"),
        ("\"read\"", "3", "kind: it must be a string"),
        ("MemRef_A[700i + k]", "[i]", "accesses[0].relation: the array has no name"),
        ("MemRef_C[700i + j]", "MemRef_C[i, j]", "has 1 subscripts here, 2 before"),
        ("0 <= j, k, i < 700", "0 <= j, k, i", "domain: a counter has no lower or no upper bound"),
        ("[j, k, i] -> [j, k, i]", "[j, k] -> [j, k]", "schedule: it has 2 counters"),
        ("-> [j, k, i]", "-> [j, k, i] : i < 9", "schedule: it gives some instances no time"),
        ("-> [j, k, i]", "-> [j, k, t]", "schedule: it gives some instances several times"),
        ("-> [j, k, i]", "-> [j, k, i", "leaves a `[` open"),
        ("-> [j, k, i]", "-> [99999999999999999999j]", "schedule: a number is too large"),
        ("700i + k", "2^9999999999", "has the character '^'"),
        ("700i + k", &deep, "it nests more than 32 brackets"),
        ("700i + k", &long, "it is longer than 16384 bytes"),
        ("{", &huge, "the file: it is larger than 4 MiB"),
        ("{", &nested, "the file: it is not JSON: recursion limit"),
    ];
    for (old, new, cause) in cases {
        let error = load(PRODUCT.replacen(old, new, 1).as_bytes()).err().expect(cause).to_string();
        assert!(error.contains(cause) && !error.contains('\n'), "{error}");
    }
}
