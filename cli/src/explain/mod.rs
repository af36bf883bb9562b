//! `polyloom explain`: the verdict on each loop nest, on its lines of the source.

pub mod page;
mod picture;
mod source;
mod style;
mod terminal;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use polyloom::explain::Label;
use polyloom::ir::SourceLoc;
use polyloom_protocol::Record;
use tempfile::TempDir;

use crate::cc::{self, Language};
use crate::output::{Output, print};
use crate::session::Session;
use source::Sources;

/// Debug information has the true names of variables and fields. With `.` as its folder, paths stay
/// as they were given. The warnings of the file are no part of the answer.
/// Tracking assignments would hide where a structure on the stack lives.
const FLAGS: &[&str] = &[
    "-g",
    "-fstandalone-debug",
    "-fdebug-compilation-dir=.",
    "-Xclang=-fexperimental-assignment-tracking=disabled",
    "-w",
    "-c",
    "-MMD",
];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyloom explain solver.c --html solver.html -- -march=native")]
pub struct Args {
    /// Files of C, C++ or LLVM IR
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show only the nests of functions whose names contain NAME
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Also write a page with the generated loops, schedule trees and iteration spaces
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// The arguments of your build, as for `polyloom cc`; -O3 unless they say otherwise
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl Args {
    /// The file and the page, if there is just a jscop file.
    pub fn as_jscop(&self) -> Option<(PathBuf, Option<PathBuf>)> {
        let [file] = &self.files[..] else { return None };
        let is_jscop =
            file.file_name()?.to_string_lossy().split('.').skip(1).any(|it| it == "jscop");
        is_jscop.then(|| (file.clone(), self.html.clone()))
    }
}

/// The verdicts on all the files.
#[derive(Default)]
struct Findings {
    /// Those to show, in the order of the source.
    nests: Vec<Record>,
    /// Those in system headers.
    foreign: Vec<Record>,
    /// Some file is not IR, which would name its own processor.
    has_source: bool,
    /// What tells the nests so far apart: where each starts, its number there, and its verdict.
    seen: HashSet<(SourceLoc, usize, String, Vec<String>)>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    for file in &args.files {
        fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    }
    let page = args.html.as_deref().map(|path| Output::beside(&args.files, path)).transpose()?;
    let mut findings = Findings::default();
    args.files.iter().try_for_each(|file| findings.add(file, &args))?;
    let sources = Sources::of(&findings.nests);
    let summary = summary(&findings, &args);
    if let Some(page) = page {
        page.write(page::of_nests(&args.files, &findings.nests, &sources, &summary).as_bytes())?;
    }
    if args.html.as_deref() != Some(Path::new("-")) {
        let nests = findings.nests.iter().map(|nest| terminal::render(nest, &sources) + "\n\n");
        print(&(nests.collect::<String>() + &summary + "\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Findings {
    fn add(&mut self, file: &Path, args: &Args) -> Result<()> {
        let (mut nests, own_files) = compile(file, args)?;
        nests.retain(|nest| args.function.as_ref().is_none_or(|name| nest.function.contains(name)));
        // Instances of a template, or of a header's function, are shown apart only if their verdicts
        // differ. The nests of one macro start at one place, and are told apart by their number.
        let real = |file: &Option<String>| fs::canonicalize(file.as_ref()?).ok();
        let mut counts = HashMap::<_, usize>::new();
        nests.retain(|nest| {
            let Some(mut start) = start(nest) else { return true };
            if let Some(path) = real(&nest.file) {
                start.file = path.to_string_lossy().into();
            }
            let count = counts.entry((nest.symbol.clone(), start.clone())).or_default();
            *count += 1;
            let labels = nest.explanation.loops.iter().map(|it| it.text.clone()).collect();
            self.seen.insert((start, *count, nest.reason.clone(), labels))
        });
        let main_file = fs::canonicalize(file).ok();
        nests.sort_by_cached_key(|nest| (real(&nest.file) != main_file, start(nest)));
        let is_foreign = |nest: &mut Record| {
            own_files.as_ref().zip(real(&nest.file)).is_some_and(|(own, it)| !own.contains(&it))
        };
        self.foreign.extend(nests.extract_if(.., is_foreign));
        self.nests.extend(nests);
        self.has_source |= own_files.is_some();
        Ok(())
    }
}

/// The verdicts, and the files that were read other than system headers. IR has no list of them.
fn compile(
    file: &Path,
    Args { args, html, .. }: &Args,
) -> Result<(Vec<Record>, Option<HashSet<PathBuf>>)> {
    let folder = TempDir::with_prefix("polyloom-").context("cannot create a temporary folder")?;
    let [object, rule] = ["out.o", "out.d"].map(|name| folder.path().join(name));
    let args = ["-O3".into()].into_iter().chain(args.iter().filter(|arg| *arg != "-MD").cloned());
    let (mut settings, mut args) = cc::split(args.collect())?;
    settings.draw = html.is_some();
    args.extend(FLAGS.iter().map(OsString::from));
    args.extend(["-MF".into(), rule.clone().into(), "-o".into(), object.clone().into()]);
    args.extend(["--".into(), file.into()]);

    let session = Session::listening(&settings)?;
    // clang tells C++ by the file's name; the driver's mode matters only for linking.
    let status = session.wait(cc::command(Language::C, &session, &args)?)?;
    ensure!(status.success(), "cannot compile {}", file.display());
    ensure!(object.exists(), "{} is not C, C++ or LLVM IR, to judge by its name", file.display());
    let files = fs::read(rule).ok().map(|rule| words_of_rule(&String::from_utf8_lossy(&rule)));
    let files = files.map(|all| all.iter().filter_map(|it| fs::canonicalize(it).ok()).collect());
    Ok((session.finish()?, files))
}

/// Splits a rule for make, and undoes its escapes.
fn words_of_rule(rule: &str) -> Vec<String> {
    let rule = rule.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    rule.split_ascii_whitespace().map(|word| word.replace('\0', " ")).collect()
}

fn summary(Findings { nests, foreign, has_source, .. }: &Findings, args: &Args) -> String {
    let optimized = |nests: &[Record]| nests.iter().filter(|nest| nest.is_optimized()).count();
    let mut text = match (&nests[..], &args.function) {
        ([], Some(name)) => format!("no loop nests in a function whose name contains `{name}`"),
        ([], None) => "no loop nests; none are seen at -O0, or in inline, static or template \
                       functions that are not used"
            .into(),
        ([_], _) => format!("{} of 1 loop nest optimized", optimized(nests)),
        _ => format!("{} of {} loop nests optimized", optimized(nests), nests.len()),
    };
    if !foreign.is_empty() {
        text += &format!(
            "; not shown: {} in system headers, {} optimized",
            foreign.len(),
            optimized(foreign)
        );
    }
    let names_cpu =
        |arg: &OsString| ["-march", "-mcpu"].iter().any(|it| arg.to_string_lossy().starts_with(it));
    if !nests.is_empty() && *has_source && !args.args.iter().any(names_cpu) {
        text += "\nthese are for the oldest processors; for this one, add `-- -march=native`";
    }
    text
}

fn start(nest: &Record) -> Option<SourceLoc> {
    let (file, line) = (nest.file.as_deref()?.into(), nest.line?);
    Some(SourceLoc { file, line, column: nest.column.unwrap_or(0) })
}

/// The reason, less the line of an obstacle that is pointed at.
fn headline(nest: &Record) -> String {
    match &nest.explanation.obstacle {
        Some(Label { at: Some(at), .. }) => {
            nest.reason.replacen(&format!(" (line {})", at.line), "", 1)
        }
        _ => nest.reason.clone(),
    }
}

/// What a mark on the source stands for.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Done,
    Obstacle,
    Refusal,
}

/// Everything that is said about some place in the nest.
fn marks(nest: &Record) -> Vec<(Mark, Label)> {
    let explanation = &nest.explanation;
    let obstacle = explanation.obstacle.iter().filter(|label| label.at.is_some());
    let obstacle = obstacle.map(|label| Label { text: "because of this".into(), ..label.clone() });
    let done = explanation.loops.iter().map(|label| (Mark::Done, label.clone()));
    let refusals = explanation.refusals.iter().map(|label| (Mark::Refusal, label.clone()));
    done.chain(obstacle.map(|label| (Mark::Obstacle, label))).chain(refusals).collect()
}
