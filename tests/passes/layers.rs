//! The library's top-level modules form no cycle, and know only what docs/architecture.md allows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Modules, and what they must not use, even through others.
const FORBIDDEN: &[(&str, &[&str])] = &[
    ("isl", &["ir", "expr"]),
    ("ir", &["isl", "analysis"]),
    ("expr", &["ir"]),
    ("analysis", &["scop"]),
    ("scop", &["dependence", "pass"]),
    ("dependence", &["pass", "transform"]),
    ("pass", &["transform", "schedule"]),
    ("transform", &["schedule", "codegen"]),
    ("schedule", &["jscop", "codegen"]),
    ("jscop", &["codegen"]),
];

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The Rust in a file or folder, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// For each module, those that its `crate::` paths lead to.
fn graph() -> Graph {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::<String, String>::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        *sources.entry(name.into()).or_default() += &code(&path);
    }
    let root = sources.remove("lib").unwrap();
    let mut homes: BTreeMap<&str, &str> = sources.keys().map(|it| (&**it, &**it)).collect();
    for export in root.split("pub use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let (module, items) = export.split_once("::").unwrap();
        homes.extend(words(items).map(|item| (item, module)));
    }
    let uses = |(name, source): (&String, &String)| {
        let named = source.split("crate::").skip(1).flat_map(|rest| match rest.starts_with('{') {
            true => words(rest.split(';').next().unwrap()).take(usize::MAX),
            false => words(rest).take(1),
        });
        let modules = named.filter_map(|word| homes.get(word)).filter(|&&module| module != name);
        (name.clone(), modules.map(|module| module.to_string()).collect())
    };
    sources.iter().map(uses).collect()
}

fn reached<'a>(graph: &'a Graph, from: &str) -> BTreeSet<&'a str> {
    let (mut pending, mut seen) = (Vec::from_iter(&graph[from]), BTreeSet::new());
    while let Some(module) = pending.pop() {
        if seen.insert(module.as_str()) {
            pending.extend(&graph[module]);
        }
    }
    seen
}

#[test]
fn modules_are_layered() {
    let graph = graph();
    assert!(reached(&graph, "optimize").is_superset(&["isl", "target"].into()), "{graph:#?}");
    for module in graph.keys() {
        assert!(!reached(&graph, module).contains(&**module), "{module} is in a cycle: {graph:#?}");
    }
    for (module, forbidden) in FORBIDDEN {
        let reached = reached(&graph, module);
        let used: Vec<_> = forbidden.iter().filter(|other| reached.contains(*other)).collect();
        assert!(used.is_empty(), "{module} uses {used:?}: {graph:#?}");
    }
}
