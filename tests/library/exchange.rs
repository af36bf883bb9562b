//! jscop files exported from a function, edited, and imported again.

use std::fs;

use polyloom::ir::Function;
use polyloom::jscop::Exchange;
use polyloom::{Optimized, Options, Target, Verdict, optimize};
use serde_json::{Value, json};

use crate::programs::{alone, interpret, matrices, product, running_sums, transpose};

/// Exports the one region of `function`, and imports it as `edit` leaves it.
fn edited(function: &Function, edit: impl FnOnce(&mut Value)) -> Optimized {
    let folder = tempfile::tempdir().unwrap();
    let (path, suffix) = (Some(folder.path().to_owned()), Some("new".into()));
    let run = |jscop| optimize(function, &Target::AVX2, &Options { jscop, ..Options::default() });
    run(Exchange { export: path.clone(), ..Exchange::default() });
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert!(file.file_name().unwrap().to_str().unwrap().starts_with("work___%"));
    let mut json: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    edit(&mut json);
    fs::write(file.with_added_extension("new"), json.to_string()).unwrap();
    run(Exchange { export: None, import: path, suffix })
}

/// Replaces what follows the tuple of the statement.
fn set_range(map: &mut Value, range: &str) {
    let (start, _) = map.as_str().unwrap().rsplit_once("] -> ").unwrap();
    *map = format!("{start}] -> {range} }}").into();
}

/// The name of the array of an access.
fn array(access: &Value) -> String {
    let (_, range) = access["relation"].as_str().unwrap().rsplit_once("-> ").unwrap();
    range.split('[').next().unwrap().into()
}

fn result(function: &Function, optimized: &Optimized, n: usize) -> Vec<f64> {
    assert_eq!(optimized.errors, [""; 0]);
    assert_eq!(optimized.nests[0].verdict, Verdict::Optimized, "{}", optimized.nests[0].reason);
    interpret(&optimized.apply(function), true, n, &matrices(n))
}

fn original(function: &Function, n: usize) -> Vec<f64> {
    interpret(&alone(function), true, n, &matrices(n))
}

#[test]
fn an_untouched_export_changes_nothing() {
    let function = product();
    let plain = optimize(&function, &Target::AVX2, &Options::default()).apply(&function);
    assert_eq!(edited(&function, |_| {}).apply(&function).to_string(), plain.to_string());
}

#[test]
fn an_imported_schedule_is_used() {
    let function = product();
    let optimized = edited(&function, |json| {
        set_range(&mut json["statements"][0]["schedule"], "[floor(i2/4), -i0, i2, i1 + i0]")
    });
    assert!(optimized.nests[0].transforms.last().unwrap().starts_with("schedule imported from"));
    assert_eq!(result(&function, &optimized, 9), original(&function, 9));
}

#[test]
fn a_changed_partial_access_holds_within_the_imported_context() {
    let function = transpose();
    let optimized = edited(&function, |json| {
        json["context"] = "[n] -> { : n <= 5 }".into();
        let accesses = &mut json["statements"][0]["accesses"];
        let straight = format!("{}[i0, i1]", array(&accesses[0]));
        set_range(&mut accesses[0]["relation"], &straight);
        let write = &mut accesses[1]["relation"];
        *write = write.as_str().unwrap().replace('}', ": i0 < i1 }").into();
    });
    let mut expected = matrices(5);
    for (i, j) in (0..5).flat_map(|j| (0..j).map(move |i| (i, j))) {
        expected[25 + 5 * i + j] = expected[5 * i + j] / 3.0;
    }
    assert_eq!(result(&function, &optimized, 5), expected);
    assert_eq!(result(&function, &optimized, 6), original(&function, 6));
}

#[test]
fn values_can_go_through_a_new_array() {
    let function = running_sums();
    let optimized = edited(&function, |json| {
        json["context"] = "[n] -> { : n <= 16 }".into();
        let new = json!({ "name": "row", "sizes": ["16"], "type": "double" });
        json["arrays"].as_array_mut().unwrap().push(new);
        set_range(&mut json["statements"][0]["accesses"][1]["relation"], "row[15 - i1]");
        set_range(&mut json["statements"][1]["accesses"][0]["relation"], "row[15 - i1]");
    });
    let mut expected = original(&function, 7);
    expected[49..98].copy_from_slice(&matrices(7)[49..98]);
    assert_eq!(result(&function, &optimized, 7), expected);
}

#[test]
fn a_file_that_does_not_fit_is_refused_with_its_key() {
    let cases = [
        ("/statements/0/schedule", "[i0, i1, -i2]", "statements[0].schedule: it breaks the flow"),
        ("/statements/0/accesses/0/relation", "X[0]", "`X` is neither in the region nor in"),
        ("/statements/0/accesses/0/relation", "new[i0]", "may leave the size 4"),
        ("/statements/0/accesses/0/relation", "new[0] : i0 > 2", "a read needs an element"),
        ("/statements/0/accesses/0/relation", "new[0:1]", "more or fewer elements"),
        ("/statements/0/accesses/0/relation", "new[0, 0]", "takes 1 subscripts, not 2"),
        ("/statements/0/accesses/0/kind", "\"write\"", "accesses[0].kind: it is `read`"),
        ("/statements/0/accesses", "[]", "accesses: there are 0, but the region has 4"),
        ("/statements/0/domain", "\"{ S[i, j, k] : i = j = k = 0 }\"", "domain: it cannot change"),
        ("/statements", "[]", "statements: there are 0"),
        ("/context", "\"[m] -> { : m > 0 }\"", "context: there is no parameter `m`"),
        ("/arrays/0/type", "\"float\"", "arrays[0].type: it is `double`"),
    ];
    for (pointer, new, cause) in cases {
        let optimized = edited(&product(), |json| {
            let array = json!({ "name": "new", "sizes": ["4"], "type": "double" });
            json["arrays"].as_array_mut().unwrap().push(array);
            let value = json.pointer_mut(pointer).unwrap();
            match new {
                "[]" => *value = json!([]),
                _ if new.starts_with('"') => *value = new.trim_matches('"').into(),
                _ => set_range(value, new),
            }
        });
        assert!(optimized.replacements.is_empty());
        assert!(
            matches!(&optimized.errors[..], [it] if it.contains(cause)),
            "{:?}",
            optimized.errors
        );
    }
}
