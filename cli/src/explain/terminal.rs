//! A verdict as a compiler would show it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use polyloom::Verdict;
use polyloom::ir::SourceLoc;
use polyloom_protocol::Record;

use super::source::Sources;
use super::{Mark, headline, marks, start};

/// The width of a note's text.
const WIDTH: usize = 88;

/// In colour, which the output drops unless it is a terminal.
pub fn render(nest: &Record, sources: &Sources) -> String {
    let level = match &nest.verdict {
        _ if nest.is_optimized() => Level::NOTE,
        word if word == Verdict::Unchanged.name() => Level::INFO,
        _ => Level::WARNING,
    };
    let title = format!("loop nest in `{}`: {}", nest.name, headline(nest));
    let mut group = Group::with_title(level.with_name(nest.verdict.as_str()).primary_title(title));
    let (start, source) = (start(nest), sources.get(nest));
    let span = |at: &Option<SourceLoc>| {
        source?.span(at.as_ref().filter(|at| Some(&*at.file) == nest.file.as_deref())?)
    };

    let (mut labels, mut footers) = (Vec::new(), Vec::new());
    for (mark, label) in marks(nest) {
        match (mark, span(&label.at)) {
            (Mark::Refusal, span) => {
                labels.extend(span.map(|span| (span, "refused".to_owned())));
                footers.push((Level::WARNING, label.text));
            }
            (_, Some(span)) => labels.push((span, label.text)),
            (Mark::Done, None) => footers.push((Level::NOTE, label.text)),
            (Mark::Obstacle, None) => {}
        }
    }
    if let Some((source, own)) = source.zip(span(&start)) {
        if labels.iter().all(|(span, _)| *span != own) {
            labels.push((own.clone(), String::new()));
        }
        let annotations = labels.into_iter().map(|(span, text)| {
            let kind = if span == own { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(span).label(Some(text).filter(|text| !text.is_empty()))
        });
        group = group.element(
            Snippet::source(&source.text).path(nest.file.as_deref()).annotations(annotations),
        );
    } else if let Some(start) = &start {
        group = group.element(Origin::path(&*start.file).line(start.line as usize));
    }
    footers.extend(nest.explanation.notes.iter().map(|note| (Level::NOTE, note.clone())));
    footers.extend(nest.explanation.advice.iter().map(|advice| (Level::HELP, advice.clone())));
    let footers = footers.into_iter().map(|(level, text)| {
        // A footer, unlike a title, is trusted to hold escape sequences.
        level.message(textwrap::fill(&text.replace(char::is_control, "\u{fffd}"), WIDTH))
    });
    Renderer::styled().render(&[group.elements(footers)])
}
