//! `polyloom bisect`: finds the nest whose new code makes a command fail.
//!
//! The command is run again and again, each time with a range of ids in its environment. Every
//! compiler that it starts then optimizes only the nests in that range.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use polyloom_protocol::{NestId, NestRange, Record};
use tempfile::NamedTempFile;

use crate::output::print;
use crate::session::Trial;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyloom bisect sh -c 'make -B CC=\"polyloom cc\" && ./test'")]
pub struct Args {
    /// A command that builds everything afresh and tests it; it fails as long as the fault shows
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

/// One run of the command.
struct Run {
    passed: bool,
    nests: BTreeMap<NestId, Record>,
    output: String,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let all = args.attempt(None, "every nest")?;
    ensure!(
        !all.passed,
        "the command passes with every nest optimized, so there is nothing to find"
    );
    let none = args.attempt(Some(NestRange(None)), "no nest")?;
    ensure!(
        !none.nests.is_empty() || !none.passed && all.nests.is_empty(),
        "the command compiled no loop with polyloom; it must build everything afresh each time"
    );
    ensure!(
        none.passed,
        "the command fails with no nest optimized too:\n{}",
        none.output.trim_end()
    );

    // A build that fails may stop before it has seen every nest.
    let is_suspect = |id: &NestId| all.nests.get(id).is_none_or(Record::is_optimized);
    let suspects: Vec<NestId> = none.nests.keys().copied().filter(is_suspect).collect();
    ensure!(!suspects.is_empty(), "no nest is optimized, so the command must fail by chance");
    let fails = |first: usize, last: usize| {
        let count = format!("{} of {} nests", last - first + 1, suspects.len());
        Ok(!args.attempt(Some(NestRange(Some((suspects[first], suspects[last])))), &count)?.passed)
    };
    let last = least(suspects.len() - 1, |last| fails(0, last))?;
    // The fault may need the new code of an earlier nest too.
    let is_alone = last == 0 || fails(last, last)?;
    let first = if is_alone { last } else { last - least(last, |more| fails(last - more, last))? };

    let describe = |position: usize| {
        let id = suspects[position];
        let nest = all.nests.get(&id).unwrap_or(&none.nests[&id]);
        let place =
            nest.file.as_ref().zip(nest.line).map(|(file, line)| format!(" at {file}:{line}"));
        format!("nest {id} in `{}`{}", nest.name, place.unwrap_or_default())
    };
    let range = NestRange(Some((suspects[first], suspects[last])));
    let partner = (!is_alone).then(|| format!(", with {}", describe(first)));
    print(&format!(
        "The command fails because of {}{}.\n\
         To optimize no other, compile with -fpolyloom-only={range}.\n\
         To leave it alone, mark its function __attribute__((annotate(\"polyloom off\"))).\n",
        describe(last),
        partner.unwrap_or_default(),
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// The least number that passes `test`, given that `high` does, and all above any that does.
fn least(mut high: usize, test: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let mut low = 0;
    while low < high {
        let middle = low.midpoint(high);
        if test(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(high)
}

impl Args {
    fn attempt(&self, only: Option<NestRange>, what: &str) -> Result<Run> {
        let create =
            || NamedTempFile::with_prefix("polyloom-").context("cannot create a temporary file");
        let (log, mut output) = (create()?, create()?);
        let trial = serde_json::to_string(&Trial { only, log: PathBuf::from(log.path()) })?;
        eprint!("with {what} optimized: ");
        let status = Command::new(&self.command[0])
            .args(&self.command[1..])
            .env(Trial::VARIABLE, &trial)
            // A compiler cache must neither answer a trial nor keep its objects for other builds.
            .env("CCACHE_DISABLE", "1")
            .env("SCCACHE_C_CUSTOM_CACHE_BUSTER", &trial)
            .stdin(Stdio::null())
            .stdout(output.as_file().try_clone()?)
            .stderr(output.as_file().try_clone()?)
            .status();
        let passed = status.as_ref().is_ok_and(|status| status.success());
        eprintln!("{}", if passed { "passes" } else { "fails" });
        status.with_context(|| format!("cannot run {}", self.command[0].display()))?;
        let mut bytes = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut bytes))?;
        let nests = Record::read(log.path())?.into_iter().filter_map(|it| Some((it.id?, it)));
        Ok(Run { passed, nests: nests.collect(), output: String::from_utf8_lossy(&bytes).into() })
    }
}
