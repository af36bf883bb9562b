//! One page that needs no other file, and runs no script.

use std::path::{Path, PathBuf};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use polyloom::explain::{Branch, Drawing};
use polyloom::poly::{Dependence, Description};
use polyloom_protocol::Record;

use super::source::{Source, Sources};
use super::{Mark, headline, marks, picture, style};

/// The most lines that are shown of one nest.
const MAX_LINES: u32 = 120;

pub fn of_nests(files: &[PathBuf], nests: &[Record], sources: &Sources, summary: &str) -> String {
    let body = html! {
        @for line in summary.lines() { p.summary { (with_code(line)) } }
        table.index {
            @for (number, nest) in nests.iter().enumerate() {
                tr {
                    td { (badge(nest)) }
                    td { a href={ "#nest" (number) } { code { (nest.name) } } }
                    td.place { (place(nest)) }
                    td { (with_code(&headline(nest))) }
                }
            }
        }
        @for (number, nest) in nests.iter().enumerate() {
            section id={ "nest" (number) } { (card(nest, sources.get(nest))) }
        }
    };
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    page(&names.join(", "), body)
}

pub fn of_jscop(
    file: &Path,
    description: &Description,
    dependences: &[Dependence],
    drawing: &Drawing,
) -> String {
    let statements = html! {
        h3 { "Statements" }
        pre {
            "context  " (description.context) "\n"
            @for statement in &description.statements {
                "\ndomain   " (statement.domain) "\nschedule " (statement.schedule) "\n"
                @for access in &statement.accesses {
                    (if access.writes { "writes   " } else { "reads    " }) (access.relation) "\n"
                }
            }
        }
    };
    let body = html! {
        section {
            div.columns { div { (statements) } (generated(std::slice::from_ref(drawing))) }
            (tree_and_planes(drawing))
            h3 { "Dependences" }
            pre {
                @for dependence in dependences { (dependence) "\n" }
                @if dependences.is_empty() { "none" }
            }
        }
    };
    page(&file.to_string_lossy(), body)
}

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · polyloom" }
                style { (PreEscaped(style::SHEET)) }
            }
            body { (picture::definitions()) h1 { (title) } (body) }
        }
    };
    page.into_string() + "\n"
}

/// Sets what is between backquotes as code.
fn with_code(text: &str) -> Markup {
    html! {
        @for (position, part) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn badge(nest: &Record) -> Markup {
    html! { span class={ "badge " (nest.verdict) } { (nest.verdict) } }
}

fn place(nest: &Record) -> String {
    nest.file
        .as_ref()
        .zip(nest.line)
        .map(|(file, line)| format!("{file}:{line}"))
        .unwrap_or_default()
}

fn card(nest: &Record, source: Option<&Source>) -> Markup {
    let explanation = &nest.explanation;
    html! {
        h2 { (badge(nest)) " " code { (nest.name) } " " span.place { (place(nest)) } }
        p { (with_code(&headline(nest))) }
        div.columns {
            @if let Some(source) = source { div { h3 { "Source" } (listing(nest, source)) } }
            (generated(&explanation.drawings))
        }
        ul.notes {
            @for refusal in &explanation.refusals { li.refusal { (with_code(&refusal.text)) } }
            @for note in &explanation.notes { li { (with_code(note)) } }
            @if let Some(advice) = &explanation.advice { li.advice { "help: " (with_code(advice)) } }
        }
        @for drawing in &explanation.drawings { (tree_and_planes(drawing)) }
    }
}

fn listing(nest: &Record, source: &Source) -> Markup {
    let first = nest.line.unwrap_or(1);
    let last = nest.last_line.unwrap_or(first).clamp(first, first.saturating_add(MAX_LINES));
    let lines: Vec<(u32, &str)> =
        (first..=last).filter_map(|it| Some((it, source.line(it)?))).collect();
    let margin =
        lines.iter().filter(|it| !it.1.is_empty()).map(|it| indent(it.1)).min().unwrap_or(0);
    let marks = marks(nest);
    let on = |number: u32| {
        marks.iter().filter(move |(_, label)| {
            label
                .at
                .as_ref()
                .is_some_and(|at| at.line == number && Some(&*at.file) == nest.file.as_deref())
        })
    };
    html! {
        pre {
            @for (number, line) in &lines {
                @let line = line.get(margin..).unwrap_or_default();
                @let (blank, text) = line.split_at(indent(line));
                span.line { span.number { (number) } span.indent { (blank) } span { (text) } }
                @for (mark, label) in on(*number) {
                    span.line {
                        span.number {}
                        span.indent { (blank) }
                        @match mark {
                            Mark::Done => span.done { "↑ " (label.text.replace('`', "")) },
                            Mark::Obstacle => span.obstacle { "↑ " (label.text) },
                            Mark::Refusal => span.obstacle { "↑ refused" },
                        }
                    }
                }
            }
        }
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn generated(drawings: &[Drawing]) -> Markup {
    let all: Vec<&str> = drawings.iter().filter_map(|it| it.loops.as_deref()).collect();
    html! {
        @if !all.is_empty() {
            div {
                h3 { "Generated loops" }
                pre {
                    @for line in all.join("\n\n").lines() {
                        @let (blank, text) = line.split_at(indent(line));
                        @let (code, comment) = text.split_at(text.find("//").unwrap_or(text.len()));
                        span.line { span.indent { " " (blank) } span { (code) span.comment { (comment) } } }
                    }
                }
            }
        }
    }
}

fn tree_and_planes(drawing: &Drawing) -> Markup {
    html! {
        h3 { "Schedule tree" }
        ul.tree { (branch(&drawing.schedule)) }
        @if !drawing.planes.is_empty() {
            h3 { "Iteration space" }
            div.planes { @for plane in &drawing.planes { (picture::figure(plane)) } }
            (picture::legend(&drawing.planes))
        }
    }
}

fn branch(node: &Branch) -> Markup {
    html! {
        li {
            span class={ "kind " (node.kind) } { (node.kind) } " " code { (node.text) }
            @if !node.children.is_empty() { ul { @for child in &node.children { (branch(child)) } } }
        }
    }
}
