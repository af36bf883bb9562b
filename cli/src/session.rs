//! One run of an LLVM tool with the plugin: passes the settings in, and gathers the verdicts.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use polyloom_protocol::{Record, Settings};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::output::Output;
use crate::plugin::Plugin;

#[derive(Serialize)]
struct Report {
    nests: Vec<Record>,
}

pub struct Session {
    plugin: Plugin,
    /// The settings, as the plugin reads them.
    encoded: String,
    /// The log that the plugin appends to, and the report to make of it.
    report: Option<(NamedTempFile, Output)>,
}

impl Session {
    pub fn start(settings: &Settings) -> Result<Session> {
        let start_report = |path: &Path| -> Result<_> {
            let log = NamedTempFile::with_prefix("polyloom-");
            Ok((log.context("cannot create a temporary file")?, Output::create(path)?))
        };
        let report = settings.report.as_deref().map(start_report).transpose()?;
        let log = report.as_ref().map(|(log, _)| log.path().to_owned());
        let encoded = Settings { report: log, ..settings.clone() }.encode()?;
        Ok(Session { plugin: Plugin::install()?, encoded, report })
    }

    pub fn plugin(&self) -> &Path {
        self.plugin.path()
    }

    /// Runs `command` as the whole of our work, and exits as it does.
    pub fn run(self, mut command: Command) -> Result<ExitCode> {
        if let (Plugin::Cached(_), None) = (&self.plugin, &self.report) {
            // With nothing to do afterwards, signals and the exit status need no forwarding.
            let error = command.env(Settings::VARIABLE, &self.encoded).exec();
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
            .env(Settings::VARIABLE, &self.encoded)
            .status()
            .with_context(|| cannot_run(&command))
    }

    /// Writes the report, if one was asked for.
    pub fn finish(self) -> Result<()> {
        let Some((log, output)) = self.report else { return Ok(()) };
        let nests = Record::read(log.path()).context("cannot read the plugin's verdicts")?;
        output.write((serde_json::to_string_pretty(&Report { nests })? + "\n").as_bytes())
    }
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}
