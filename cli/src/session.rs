//! One run of an LLVM tool with the plugin: passes the settings in, and gathers the verdicts.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use polyloom_protocol::{NestRange, Record, Settings};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::output::Output;
use crate::plugin::Plugin;

#[derive(Serialize)]
struct Report<'a> {
    /// It changes only if a field goes away, or changes its meaning.
    version: u32,
    nests: &'a [Record],
}

/// What `polyloom bisect` asks of every compilation under it.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    /// The nests to optimize; `None` for all.
    pub only: Option<NestRange>,
    /// Where to append the verdicts.
    pub log: PathBuf,
}

impl Trial {
    pub const VARIABLE: &str = "POLYLOOM_BISECT";

    fn from_environment() -> Result<Option<Trial>> {
        let trial = std::env::var(Trial::VARIABLE).ok().map(|json| serde_json::from_str(&json));
        trial
            .transpose()
            .with_context(|| format!("{} is only for `polyloom bisect` to set", Trial::VARIABLE))
    }
}

pub struct Session {
    plugin: Plugin,
    /// As the plugin gets them.
    settings: Settings,
    /// What the plugin appends its verdicts to, if anyone wants them.
    log: Option<NamedTempFile>,
    report: Option<Output>,
    trial: Option<Trial>,
}

impl Session {
    pub fn start(settings: &Settings) -> Result<Session> {
        Session::new(settings, settings.report.is_some())
    }

    /// A session that gathers the verdicts even if no report is asked for.
    pub fn listening(settings: &Settings) -> Result<Session> {
        Session::new(settings, true)
    }

    fn new(settings: &Settings, listens: bool) -> Result<Session> {
        let trial = Trial::from_environment()?;
        let report = settings.report.as_deref().map(Output::create).transpose()?;
        let log = (listens || trial.is_some()).then(|| NamedTempFile::with_prefix("polyloom-"));
        let log = log.transpose().context("cannot create a temporary file")?;
        let settings = Settings {
            report: log.as_ref().map(|log| log.path().to_owned()),
            only: trial.as_ref().and_then(|trial| trial.only).or(settings.only),
            ..settings.clone()
        };
        Ok(Session { plugin: Plugin::install()?, settings, log, report, trial })
    }

    pub fn plugin(&self) -> &Path {
        self.plugin.path()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Runs `command` as the whole of our work, and exits as it does.
    pub fn run(self, mut command: Command) -> Result<ExitCode> {
        if let (Plugin::Cached(_), None) = (&self.plugin, &self.log) {
            // With nothing to do afterwards, signals and the exit status need no forwarding.
            let error = command.env(Settings::VARIABLE, self.settings.encode()?).exec();
            return Err(error).with_context(|| cannot_run(&command));
        }
        let status = self.wait(command)?;
        if status.success() {
            self.finish()?;
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
    }

    pub fn wait(&self, mut command: Command) -> Result<ExitStatus> {
        command
            .env(Settings::VARIABLE, self.settings.encode()?)
            .status()
            .with_context(|| cannot_run(&command))
    }

    /// Hands the verdicts to those who asked for them, and returns them.
    pub fn finish(self) -> Result<Vec<Record>> {
        let Some(log) = self.log else { return Ok(Vec::new()) };
        let nests = Record::read(log.path()).context("cannot read the plugin's verdicts")?;
        if let Some(Trial { log, .. }) = self.trial {
            Record::append(&nests, &log)
                .with_context(|| format!("cannot write {}", log.display()))?;
        }
        if let Some(report) = self.report {
            report.write(
                (serde_json::to_string_pretty(&Report { version: 1, nests: &nests })? + "\n")
                    .as_bytes(),
            )?;
        }
        Ok(nests)
    }
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}
