//! File tests: IR in, the expected Scop out. `BLESS=1` rewrites what follows `// expect:`.
//!
//! A file starts with `// passes: LIST`, or with `// unforced: LIST` to keep the profit tests. Its
//! new code, if there is any, must also run and give the original's results.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use polyloom::dependence::Dependences;
use polyloom::{Options, Verdict};

use crate::support::{compare, forced, parse, transform};

const MARK: &str = "// expect:\n";

/// What the passes said, and the Scop of the first region after them.
fn outcome(input: &str) -> Result<String, String> {
    let header = input.lines().next().and_then(|line| line.split_once(": "));
    let (mode, passes) = header.ok_or("the first line must name the passes")?;
    let options = Options { force: mode == "// passes", ..forced(passes) };
    let function = parse(input);
    let (optimized, log) = transform(&function, &options);
    let (_, scop) = log.last().ok_or_else(|| optimized.nests[0].reason.clone())?;
    let mut text = String::new();
    for (record, _) in &log {
        record.remarks.iter().for_each(|line| writeln!(text, "{}: {line}", record.name).unwrap());
    }
    let is_model = |line: &&str| !line.starts_with("assume") && !line.starts_with("context");
    scop.to_string().lines().filter(is_model).for_each(|line| writeln!(text, "{line}").unwrap());
    if passes.ends_with("print-dependences") {
        writeln!(text, "{}", Dependences::new(scop).unwrap().describe(scop).unwrap()).unwrap();
    }
    if options.force || optimized.nests[0].verdict == Verdict::Optimized {
        for sizes in [[1, 1, 1], [2, 1, 3], [3, 7, 0]] {
            compare(&function, &optimized, &sizes)?;
        }
        if !compare(&function, &optimized, &[6, 5, 7])? {
            return Err(format!("the new code did not run: {}", optimized.nests[0].reason));
        }
    } else {
        writeln!(text, "unchanged: {}", optimized.nests[0].reason).unwrap();
    }
    Ok(text.lines().map(|line| format!("// {line}\n")).collect())
}

#[test]
fn files_give_the_expected_scops() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/files");
    let (mut count, mut failures) = (0, Vec::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(MARK).unwrap_or((&text, ""));
        count += 1;
        match outcome(input) {
            Ok(actual) if actual == expected => {}
            Ok(actual) if std::env::var_os("BLESS").is_some() => {
                fs::write(&path, format!("{input}{MARK}{actual}")).unwrap();
            }
            Ok(actual) => failures.push(format!("{} gives\n{actual}", path.display())),
            Err(error) => failures.push(format!("{}: {error}", path.display())),
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_scratch_array_is_privatized_by_default_only_where_that_pays() {
    let product = include_str!("files/privatize_arrays_product.ir");
    // Rows that are long enough for the model to take the arrays for large.
    let product = product.replace("* 16 +", "* %m +");
    let copy = include_str!("files/privatize_arrays_shrinking.ir");
    for (text, pays) in [(&product[..], true), (copy, false)] {
        let (optimized, log) = transform(&parse(text), &Options::default());
        assert!(log.iter().any(|(record, _)| record.counts.contains_key("privatized array")));
        let transforms = &optimized.nests[0].transforms;
        assert_eq!(transforms.contains(&"privatized `T`".into()), pays, "{transforms:?}");
    }
}

#[test]
fn a_region_takes_from_the_one_before_it_only_its_outputs() {
    let function = parse(
        "func @f(%n: i64, %A: ptr) -> f64 {
         entry: jump first(0, 0.0)
         first(%i: i64, %x: f64): %last = add nsw %i, 2; %go = slt %i, %n
           branch %go, add, second(0, %x)
         add: %a = load f64 %A[%i]; %x1 = fadd %x, %a; %i1 = add nsw %i, 1; jump first(%i1, %x1)
         second(%j: i64, %y: f64): %more = slt %j, %last; branch %more, multiply, exit
         multiply: %b = load f64 %A[%j]; %y1 = fmul %y, %b; %j1 = add nsw %j, 1; jump second(%j1, %y1)
         exit: return %y
         }",
    );
    let (optimized, _) = transform(&function, &forced("simplify"));
    assert_eq!(optimized.replacements.len(), 2);
    assert_eq!(compare(&function, &optimized, &[6]), Ok(true));
}
