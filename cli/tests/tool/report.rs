//! Programs that read the report of a release can read that of every later one.

use serde_json::Value;

use crate::support::Folder;

/// Its nests have every field of the report between them.
const SOURCE: &str = "void g(int);
void f(int n, double (*a)[900]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] += 1;
  for (int i = 0; i < n; i++) g(i);
#pragma unroll_and_jam(2)
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] += a[i - 1][j + 1];
}
";

/// Whether `new` has every field of `old`, with a value of the same type.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            old.iter().all(|old| new.iter().any(|new| extends(new, old)))
        }
        _ => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}

#[test]
fn the_report_keeps_the_fields_of_0_1() {
    let folder = Folder::with(&[("a.c", SOURCE)]);
    folder.run("polyloom cc -O2 -w -c a.c -fpolyloom-report=r.json");
    let [new, old] = [&folder.read("r.json")[..], include_bytes!("report-0.1.json")]
        .map(|bytes| serde_json::from_slice::<Value>(bytes).unwrap());
    assert!(new["version"] == old["version"] && extends(&new, &old), "{new:#}");
    assert!(!extends(&serde_json::json!({ "version": 1, "nests": [{}] }), &old));
}
