//! The benchmark suite: builds each program with polyloom and with its peers, checks polyloom's
//! output against clang's, and times all the builds side by side. See `docs/benchmarks.md`.

mod args;
mod build;
mod cache;
mod chart;
mod compiler;
mod measure;
mod process;
mod program;
mod protocol;
mod results;
mod table;

use std::fs::{self, File};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::args::Args;
use crate::build::Builder;
use crate::measure::Bench;
use crate::results::{Row, Summary};

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether every build by polyloom gave clang's output.
fn run(args: &Args) -> Result<bool> {
    // Cargo puts this program in `target/release`, beside polyloom.
    let this = std::env::current_exe()?;
    let polyloom = args.polyloom.clone().unwrap_or_else(|| this.with_file_name("polyloom"));
    let cache = args.cache.clone().unwrap_or_else(|| this.with_file_name("bench-cache"));

    let programs = program::select(program::suite()?, &args.programs, args.all)?;
    let compilers = compiler::line_up(args, &polyloom)?;
    let series = chart::series(&compilers, args.chart_marks.as_deref())?;
    ensure!(
        process::locate(&polyloom).is_some(),
        "cannot find {}: run `make build`, or name it with --polyloom",
        polyloom.display()
    );
    ensure!(
        process::locate(&args.clang).is_some(),
        "cannot find {}: install clang 22, or name it with --clang",
        args.clang.display()
    );
    // Tried now, so that a wrong path does not cost a whole run; but an old file stays till the end.
    for path in [&args.table, &args.chart, &args.json].into_iter().flatten() {
        let opened = File::options().create(true).append(true).open(path);
        opened.with_context(|| cannot_write(path))?;
    }
    process::forward_signals()?;

    let timeout = Duration::from_secs(args.timeout.into());
    let cflags: Vec<_> = args.cflags.iter().flat_map(|words| words.0.clone()).collect();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let bench = Bench {
        builder: Builder::new(&cache, cflags.clone(), timeout)?,
        compilers: &compilers,
        size: args.size,
        runs: args.runs,
        timeout,
        progress: ProgressBar::new(programs.len() as u64).with_style(style),
    };
    let rows = bench.measure_all(&programs);
    let table = table::render(&compilers, &rows);
    print!("{table}");

    let summary = Summary::of(&compilers, &rows);
    let document = json!({
        "size": args.size,
        "runs": args.runs,
        "cflags": cflags,
        "compilers": compilers,
        "programs": rows,
        "means": summary,
    });
    let chart = chart::render(series, &rows, &summary);
    for (path, text) in
        [(&args.table, table), (&args.chart, chart), (&args.json, format!("{document:#}\n"))]
    {
        let Some(path) = path else { continue };
        fs::write(path, text).with_context(|| cannot_write(path))?;
        eprintln!("Wrote {}", path.display());
    }
    Ok(rows.iter().all(Row::passed))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
