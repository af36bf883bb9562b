//! What new code does, in a few lines. Each loop is described by its deepest statement.

use super::Label;
use super::steps::{self, Step};
use super::text::{self, add_new, list};
use crate::ast::{Base, IslAst, Layout};
use crate::expr::{Cond, Var};
use crate::ir::Directives;
use crate::scop::{LoopId, Scop, StmtId, Tree};

const MAX_ORDERS: usize = 3;
const MAX_CONDITION_BYTES: usize = 90;

/// Each statement, with the steps on the way to it.
type Paths = [(StmtId, Vec<Step>)];

pub(super) fn paths(scop: &Scop) -> Vec<(StmtId, Vec<Step>)> {
    let stmts = scop.schedule.stmts().into_iter();
    stmts.map(|stmt| (stmt, steps::around(scop, &scop.schedule, stmt))).collect()
}

pub(super) fn labels(scop: &Scop, paths: &Paths) -> Vec<Label> {
    // A loop with no line among loops with lines is one of ours, such as that of a `memcpy`.
    let has_lines = scop.loops.values().any(|it| it.hints.loc.is_some());
    let loops = scop.loops.iter().filter(|(_, it)| it.hints.loc.is_some() == has_lines);
    // Passes copy loops, for their borders say. The copy with the most to tell speaks for all.
    let mut labels: Vec<(&str, Label)> = Vec::new();
    for (id, source) in loops {
        let Some(new) = label(scop, paths, id) else { continue };
        match labels.iter_mut().find(|(name, known)| known.at == new.at && *name == source.name) {
            Some((_, known)) if known.text.len() < new.text.len() => *known = new,
            Some(_) => {}
            None => labels.push((&source.name, new)),
        }
    }
    labels.into_iter().map(|(_, label)| label).collect()
}

fn label(scop: &Scop, paths: &Paths, id: LoopId) -> Option<Label> {
    let inside = paths.iter().filter(|(stmt, _)| scop.stmts[*stmt].loops.contains(&id));
    let described = inside.map(|(stmt, steps)| {
        let mut words = Vec::new();
        let own = steps.iter().filter_map(|step| step.label.as_ref()).filter(|it| it.0 == id);
        own.for_each(|(_, new)| add_new(&mut words, new.clone()));
        (scop.stmts[*stmt].loops.len(), words)
    });
    let (_, mut words) = described.max_by_key(|(depth, words)| (*depth, words.len()))?;
    let source = &scop.loops[id];
    words.extend(source.hints.directives.unroll.and_then(|times| match times {
        Directives::ALL | 1 => None,
        _ => Some(format!("unrolled {times} times")),
    }));
    let text = format!("`{}`: {}", source.name, words.join("; "));
    (!words.is_empty()).then(|| Label { at: source.hints.loc.clone(), text })
}

pub(super) fn notes(
    scop: &Scop,
    paths: &Paths,
    ast: &IslAst,
    transforms: &[String],
) -> Vec<String> {
    let told = || paths.iter().flat_map(|(_, steps)| steps).filter(|step| !step.needs_note);
    let others =
        transforms.iter().filter(|&it| told().all(|step| step.transform.as_ref() != Some(it)));
    let topics = [
        ("also", others.cloned().collect::<Vec<_>>().join("; ")),
        ("scratch memory", scratch(scop, ast).join("; ")),
        ("checked at run time", checks(scop).join("; ")),
    ];
    let topics = topics.into_iter().filter(|(_, text)| !text.is_empty());
    let mut notes = orders(scop, paths);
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
    // Without debug information, `*p` is all that is known of the first field of `p`.
    let is_named = |var: Var| match var {
        Var::Param(id) => text::param(&ast.scop, id).is_some_and(|name| !name.starts_with('*')),
        _ => false,
    };
    let enough = text::renamed(&ast.scop, &needed, &|_| None);
    let is_readable =
        enough.len() <= MAX_CONDITION_BYTES && needed.vars().into_iter().all(is_named);
    (!ast.worthwhile.is_true()).then(|| match is_readable {
        true => format!("the original runs unless {enough}"),
        false => "the original runs at small sizes".into(),
    })
}

/// The order of the loops around each of the deepest statements.
fn orders(scop: &Scop, paths: &Paths) -> Vec<String> {
    let depth = |stmt: &StmtId| scop.stmts[*stmt].loops.len();
    let deepest = paths.iter().map(|(stmt, _)| depth(stmt)).max();
    let mut orders: Vec<(Option<u32>, String, usize)> = Vec::new();
    for (stmt, steps) in paths.iter().filter(|(stmt, _)| Some(depth(stmt)) == deepest) {
        let innermost = scop.stmts[*stmt].loops.last().map(|&id| &scop.loops[id]);
        let line = innermost.and_then(|it| it.hints.loc.as_ref()).map(|loc| loc.line);
        let order: Vec<&str> = steps.iter().filter_map(|step| step.order.as_deref()).collect();
        let weight = order.len() + steps.iter().filter(|step| step.label.is_some()).count();
        let order = order.join(", ");
        // The borders of a statement are copies of it, which the search takes less care of.
        match orders.iter_mut().find(|known| known.1 == order || line.is_some() && known.0 == line)
        {
            Some(known) if known.2 < weight => *known = (line, order, weight),
            Some(_) => {}
            None => orders.push((line, order, weight)),
        }
    }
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
