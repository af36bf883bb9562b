//! Which nests are up for a verdict; the verdicts that the plugin gives or amends, where the
//! optimizer could not; and how they reach the user.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use polyloom::explain::{Explanation, Label};
use polyloom::ir::{Directives, SourceLoc};
use polyloom::{Nest, TURNED_OFF, Verdict, ir};
use polyloom_protocol::{NestId, Record, Settings};

use crate::import::Import;
use crate::sys::{Block, Function, Loop, Metadata, Severity, demangle, demangle_name};
use crate::{eligibility, marks};

/// Parts of the paths of headers that the user cannot change. LLVM does not know which they are.
const SYSTEM_FOLDERS: &[&str] =
    &["/usr/include/", "/usr/lib/", "/usr/local/include/", "/include/c++/"];

/// An outermost loop with some loop that has had no verdict yet.
pub struct Subject {
    header: Block,
    id: NestId,
    last_line: Option<u32>,
    /// Why an option keeps it, or a part of it, from being optimized.
    exclusion: Option<&'static str>,
    /// Where each of its loops starts, its own first, and what is asked of them.
    loops: Vec<(Option<Metadata>, Directives)>,
}

/// The nests of `function` that are due a verdict. Marking or replacing them would hide them.
pub fn subjects(function: Function, loops: &[Loop]) -> Vec<Subject> {
    let file = function.module().source_file();
    // A build may run in another folder each time.
    let file = Path::new(&file).file_name().unwrap_or_default().to_string_lossy();
    let nests = loops.chunk_by(|_, next| next.depth > 1);
    let new = nests.filter(|nest| nest.iter().any(|lp| marks::hints(lp).visited.is_none()));
    let subject = |(position, nest): (usize, &[Loop])| Subject {
        header: nest[0].header,
        id: NestId::new(&file, &function.name(), position),
        last_line: marks::last_line(&nest[0]),
        exclusion: None,
        loops: nest.iter().map(|lp| (marks::start(lp), marks::hints(lp).directives)).collect(),
    };
    new.enumerate().map(subject).collect()
}

/// Turns off the imported loops that `settings` leave out.
pub fn exclude(
    function: &mut ir::Function,
    headers: &HashMap<Block, ir::Block>,
    loops: &[Loop],
    subjects: &mut [Subject],
    settings: &Settings,
) {
    for nest in loops.chunk_by(|_, next| next.depth > 1) {
        let Some(subject) = subjects.iter_mut().find(|it| it.header == nest[0].header) else {
            continue;
        };
        let is_selected = settings.only.is_none_or(|range| range.contains(subject.id));
        for &header in nest.iter().filter_map(|lp| headers.get(&lp.header)) {
            let hints = &mut function.blocks[header].hints;
            let is_unmarked = hints.directives.enabled.is_none() && hints.visited.is_none();
            if !is_selected {
                subject.exclusion = Some("`-fpolyloom-only` leaves it out");
            } else if settings.opt_in && is_unmarked {
                subject.exclusion = Some("it is not marked `polyloom on`");
            } else {
                continue;
            }
            hints.directives.enabled = Some(false);
        }
    }
}

/// What export made of one replacement.
pub struct Outcome {
    pub blocks: Vec<Block>,
    pub speed: u32,
    pub result: Result<(), String>,
}

/// Takes back the verdict of each nest whose new code could not be installed.
pub fn amend(
    nests: &mut [Nest],
    blocks: &HashMap<ir::Block, Block>,
    loops: &[Loop],
    outcomes: &[Outcome],
) {
    for nest in nests.iter_mut().filter(|nest| nest.verdict == Verdict::Optimized) {
        let header = blocks.get(&nest.header);
        let Some(lp) = loops.iter().find(|lp| Some(&lp.header) == header) else { continue };
        let own = outcomes.iter().filter(|it| it.blocks.iter().any(|it| lp.blocks.contains(it)));
        let Some(error) = own.clone().find_map(|it| it.result.as_ref().err()) else { continue };
        if own.clone().any(|it| it.result.is_ok()) {
            nest.reason += &format!("; some of the new code was dropped: {error}");
        } else {
            nest.verdict = Verdict::Unchanged;
            nest.reason = format!("the new code was dropped: {error}");
            nest.transforms.clear();
            nest.checks.clear();
            nest.explanation = Explanation::default();
        }
    }
}

/// The verdicts on one module.
#[derive(Default)]
pub struct Verdicts {
    pub records: Vec<Record>,
    /// A loop that is inlined into other nests is refused in each, but the user is told once.
    refused: HashSet<(Option<SourceLoc>, String)>,
}

impl Verdicts {
    /// Rejects each of `subjects`, of which nothing was imported.
    pub fn reject_all(&mut self, function: Function, subjects: &[Subject], reason: &str) {
        for subject in subjects {
            let advice = eligibility::advice(reason).map(String::from);
            let nest = Nest {
                function: function.name(),
                // The report does not show blocks.
                header: ir::Block::from_u32(0),
                loc: marks::source_loc(subject.loops[0].0),
                verdict: Verdict::Rejected,
                modelled: false,
                reason: reason.to_owned(),
                transforms: Vec::new(),
                checks: Vec::new(),
                explanation: Explanation { advice, ..Explanation::default() },
            };
            self.add(function, nest, Some(subject));
        }
    }

    /// Takes the optimizer's verdicts.
    pub fn extend(&mut self, import: &Import, nests: Vec<Nest>, subjects: &[Subject]) {
        for nest in nests {
            let subject =
                subjects.iter().find(|it| import.blocks.get(&nest.header) == Some(&it.header));
            self.add(import.original, nest, subject);
        }
    }

    fn add(&mut self, function: Function, mut nest: Nest, subject: Option<&Subject>) {
        if let Some(exclusion) = subject.and_then(|it| it.exclusion) {
            nest.reason = nest.reason.replace(TURNED_OFF, exclusion);
        }
        let loops = subject.map_or(&[][..], |it| &it.loops);
        // Nests that were fused share their explanation, but each has only its own loops.
        let is_own = |at: &Option<SourceLoc>| loops.iter().any(|it| marks::source_loc(it.0) == *at);
        nest.explanation.loops.retain(|label| label.at.is_none() || is_own(&label.at));
        // LLVM has its own try at the pragmas, and its own warning, but knows nothing of tiles.
        if let Some((at, _)) = loops.iter().find(|(_, asked)| asked.tile.is_some())
            && nest.verdict == Verdict::Rejected
        {
            let text = format!("cannot tile the loop: {}", nest.reason);
            nest.explanation.refusals.push(Label { at: marks::source_loc(*at), text });
        }
        let (start, entry) = (loops.first().and_then(|it| it.0), function.entry());
        for Label { at, text } in &nest.explanation.refusals {
            if at.is_none() || self.refused.insert((at.clone(), text.clone())) {
                let own = loops.iter().map(|it| it.0).find(|&it| marks::source_loc(it) == *at);
                let names =
                    if at.is_none() { "; `polyloom explain` shows names and lines" } else { "" };
                entry.remark(
                    Severity::Failed,
                    own.unwrap_or(start),
                    &format!("polyloom {text}{names}"),
                );
            }
        }
        let is_system = |loc: &SourceLoc| SYSTEM_FOLDERS.iter().any(|it| loc.file.contains(it));
        if !nest.loc.as_ref().is_some_and(is_system) {
            let is_done = nest.verdict == Verdict::Optimized;
            entry.remark(
                if is_done { Severity::Passed } else { Severity::Missed },
                start,
                &remark(&nest),
            );
        }
        self.records.push(Record {
            function: demangle(&nest.function),
            name: demangle_name(&nest.function),
            id: subject.map(|it| it.id),
            last_line: subject.and_then(|it| it.last_line),
            ..Record::from(nest)
        });
    }
}

/// The verdict on one line.
fn remark(nest: &Nest) -> String {
    let Explanation { loops, notes, advice, .. } = &nest.explanation;
    let not = if nest.verdict == Verdict::Optimized { "" } else { "not " };
    let mut parts = vec![format!("loop nest {not}optimized: {}", nest.reason)];
    parts.extend(loops.iter().map(|label| label.text.clone()));
    parts.extend(notes.iter().cloned());
    parts.extend(advice.iter().map(|advice| format!("help: {advice}")));
    parts.join(" | ")
}
