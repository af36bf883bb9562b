//! What new code does, in a few lines. Each loop is described by its deepest statement.

use super::text::{self, add_new, list};
use super::{Label, tree};
use crate::ast::{Base, IslAst, Layout};
use crate::expr::Cond;
use crate::ir::Directives;
use crate::scop::{LoopId, LoopKind, Member, Scop, StmtId, Tree};

/// The passes' words for what the labels and the order say better.
const SAID_BETTER: &[&str] =
    &["vectorized", "tiled", "jammed", "distributed", "interchanged", "threaded `", "packed"];
const MAX_ORDERS: usize = 3;
const MAX_CONDITION_BYTES: usize = 90;

pub(super) fn labels(scop: &Scop) -> Vec<Label> {
    let stmts = scop.schedule.stmts();
    let label = |id: LoopId| {
        let inside = stmts.iter().filter(|&&stmt| scop.stmts[stmt].loops.contains(&id));
        let described = inside.map(|&stmt| (scop.stmts[stmt].loops.len(), words(scop, stmt, id)));
        let (_, mut words) = described.max_by_key(|(depth, words)| (*depth, words.len()))?;
        if scop.schedule.any(&|node| node.distributes(id)) {
            words.insert(0, "distributed".into());
        }
        let source = &scop.loops[id];
        words.extend(source.hints.directives.unroll.and_then(|times| match times {
            Directives::ALL | 1 => None,
            _ => Some(format!("unrolled {times} times")),
        }));
        let text = format!("`{}`: {}", source.name, words.join("; "));
        (!words.is_empty()).then(|| Label { at: source.hints.loc.clone(), text })
    };
    // Passes copy loops, for their borders say. The copy with the most to tell speaks for all.
    let mut labels: Vec<Label> = Vec::new();
    for new in scop.loops.keys().filter_map(label) {
        match labels.iter_mut().find(|known| new.at.is_some() && known.at == new.at) {
            Some(known) if known.text.len() < new.text.len() => *known = new,
            Some(_) => {}
            None => labels.push(new),
        }
    }
    labels
}

/// What the nodes around `stmt` do with the loop `id`.
fn words(scop: &Scop, stmt: StmtId, id: LoopId) -> Vec<String> {
    let mut words = Vec::new();
    for node in scop.schedule.path_to(stmt) {
        let new = match node {
            Tree::Threads(member, ..) if member.source == Some(id) => Some("on threads".into()),
            Tree::Tile(member, size, _) if member.source == Some(id) => tree::tiles(size),
            Tree::Loop(member, kind, _) if member.source == Some(id) => tree::how_it_runs(*kind),
            _ => None,
        };
        new.into_iter().for_each(|new| add_new(&mut words, new));
    }
    words
}

pub(super) fn notes(scop: &Scop, ast: &IslAst, transforms: &[String]) -> Vec<String> {
    let others =
        transforms.iter().filter(|it| !SAID_BETTER.iter().any(|verb| it.starts_with(verb)));
    let topics = [
        ("also", others.cloned().collect::<Vec<_>>().join("; ")),
        ("scratch memory", scratch(scop, ast).join("; ")),
        ("checked at run time", checks(scop).join("; ")),
    ];
    let topics = topics.into_iter().filter(|(_, text)| !text.is_empty());
    let mut notes = orders(scop);
    notes.extend(topics.map(|(topic, text)| format!("{topic}: {text}")));
    notes
}

/// The sizes at which the new code runs.
pub(super) fn threshold(ast: &IslAst) -> Option<String> {
    let all = ast.worthwhile.conjuncts();
    let is_implied = |cond: &Cond| {
        all.iter().any(|other| match (cond, other) {
            (Cond::NonNeg(own), Cond::NonNeg(other)) => (own - other).as_const() > Some(0),
            _ => false,
        })
    };
    let needed = Cond::all(all.iter().filter(|cond| !is_implied(cond)).cloned());
    let enough = text::renamed(&ast.scop, &needed, &|_| None);
    (!ast.worthwhile.is_true()).then(|| match enough.len() {
        ..=MAX_CONDITION_BYTES => format!("the original runs unless {enough}"),
        _ => "the original runs at small sizes".into(),
    })
}

/// The order of the loops around each of the deepest statements.
fn orders(scop: &Scop) -> Vec<String> {
    let stmts = scop.schedule.stmts();
    let deepest = stmts.iter().map(|&stmt| scop.stmts[stmt].loops.len()).max();
    let mut orders: Vec<(Option<u32>, String, usize)> = Vec::new();
    for &stmt in stmts.iter().filter(|&&stmt| Some(scop.stmts[stmt].loops.len()) == deepest) {
        let innermost = scop.stmts[stmt].loops.last().map(|&id| &scop.loops[id]);
        let line = innermost.and_then(|it| it.hints.loc.as_ref()).map(|loc| loc.line);
        let (order, weight) = order(scop, stmt);
        // The borders of a statement are copies of it, which the search takes less care of.
        match orders.iter_mut().find(|known| known.1 == order || line.is_some() && known.0 == line)
        {
            Some(known) if known.2 < weight => *known = (line, order, weight),
            Some(_) => {}
            None => orders.push((line, order, weight)),
        }
    }
    // A loop with no line among loops with lines is one of ours, such as that of a `memcpy`.
    if orders.iter().any(|(line, ..)| line.is_some()) {
        orders.retain(|(line, ..)| line.is_some());
    }
    let is_single = orders.len() == 1;
    let note = |(line, order, _): (Option<u32>, String, _)| match line.filter(|_| !is_single) {
        Some(line) => format!("order at line {line}: {order}"),
        None => format!("order: {order}"),
    };
    orders.into_iter().take(MAX_ORDERS).map(note).collect()
}

/// From the outside in; and how much was done for it.
fn order(scop: &Scop, stmt: StmtId) -> (String, usize) {
    let name =
        |member: &Member| format!("`{}`", text::in_counters(scop, stmt, &member.exprs[&stmt]));
    let (mut steps, mut weight) = (Vec::new(), 0);
    for node in scop.schedule.path_to(stmt) {
        steps.extend(match node {
            Tree::Loop(member, kind, _) => {
                weight += if *kind == LoopKind::Plain { 1 } else { 2 };
                Some(name(member))
            }
            Tree::Tile(member, size, _) => {
                size.budget.map(|_| format!("tiles of {}", name(member)))
            }
            Tree::Threads(member, ..) => Some(format!("threads along {}", name(member))),
            Tree::Bisect { .. } => Some("halved boxes".into()),
            _ => None,
        });
    }
    (steps.join(", "), weight)
}

fn scratch(scop: &Scop, ast: &IslAst) -> Vec<String> {
    let (mut packed, mut copied) = (Vec::new(), Vec::new());
    for node in scop.schedule.stmts().into_iter().flat_map(|stmt| scop.schedule.path_to(stmt)) {
        let Tree::Pack(pack, _) = node else { continue };
        for place in scop.nodes.reads(&[pack.operand]) {
            add_new(&mut packed, format!("`{}`", scop.variable(place.array)));
        }
    }
    for (&array, layout) in &ast.layouts {
        if let Layout::Memory { base: Base::Scratch { padded: false, .. }, .. } = layout {
            add_new(&mut copied, format!("`{}`", ast.scop.variable(array)));
        }
    }
    let kinds = [("packed blocks", packed), ("copies", copied)].into_iter();
    kinds
        .filter(|(_, names)| !names.is_empty())
        .map(|(kind, names)| format!("{kind} of {}", list(&names)))
        .collect()
}

/// The assumptions, with those about pairs of arrays gathered by array.
fn checks(scop: &Scop) -> Vec<String> {
    let (mut pairs, mut others) = (Vec::new(), Vec::new());
    for assumption in &scop.assumptions {
        let text = assumption.description.as_str();
        match text.strip_suffix(" do not overlap").and_then(|both| both.split_once(" and ")) {
            Some((a, b)) if a == b => {
                add_new(&mut others, format!("the parts of {a} do not overlap"))
            }
            Some(pair) => add_new(&mut pairs, pair),
            None => add_new(&mut others, text.to_owned()),
        }
    }
    let mut checks = Vec::new();
    loop {
        let count = |name: &&str| pairs.iter().filter(|(a, b)| a == name || b == name).count();
        let Some(name) = pairs.iter().rev().flat_map(|&(a, b)| [b, a]).max_by_key(count) else {
            break;
        };
        let mut partners = Vec::new();
        for (a, b) in pairs.extract_if(.., |(a, b)| *a == name || *b == name) {
            add_new(&mut partners, String::from(if a == name { b } else { a }));
        }
        checks.push(format!("{name} is apart from {}", list(&partners)));
    }
    checks.extend(others);
    checks
}
