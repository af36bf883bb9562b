//! `polyloom opt`: LLVM's `opt` with the plugin loaded.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use polyloom_protocol::Settings;

use crate::output::Output;
use crate::session::Session;
use crate::tool;

/// Brings any IR to the form that clang has when it calls the plugin, and calls it there. The
/// vectorizer and all else are left to whatever compiles the result.
const PIPELINE: &str = "polyloom-annotations,inferattrs,\
    function(lower-expect,simplifycfg,sroa,early-cse),\
    function(instcombine<no-verify-fixpoint>,simplifycfg),\
    cgscc(inline,function-attrs,function(sroa,early-cse<memssa>,jump-threading,\
    correlated-propagation,simplifycfg,instcombine<no-verify-fixpoint>,polyloom-guard)),\
    polyloom-define";

#[derive(clap::Args)]
pub struct Args {
    /// LLVM IR, as text or bitcode; `-` reads standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write: text if it ends in .ll or is `-`, and else bitcode
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { input, output, settings } = args;
    let unmarked = (input != Path::new("-")).then(|| past_byte_order_mark(&input)).transpose();
    let unmarked = unmarked.with_context(|| format!("cannot read {}", input.display()))?.flatten();
    let mut command = Command::new(tool::OPT.find()?);
    let session = Session::start(&settings)?;
    let result = Output::create(&output)?;
    command.arg("-load-pass-plugin").arg(session.plugin()).arg(format!("-passes={PIPELINE}"));
    if output == Path::new("-") || output.extension().is_some_and(|it| it == "ll") {
        command.arg("-S");
    }
    command.arg("-o").arg(result.draft()).arg("--");
    match unmarked {
        Some(text) => command.arg("-").stdin(text),
        None => command.arg(&input),
    };
    if !session.wait(command)?.success() {
        let also = if settings.uses_jscop() { ", and its jscop files must fit" } else { "" };
        bail!("cannot optimize {}: it must be valid IR of LLVM 22 or older{also}", input.display());
    }
    result.commit()?;
    session.finish()?;
    Ok(ExitCode::SUCCESS)
}

/// The file after its byte-order mark, if it has one: editors add it, and LLVM does not skip it.
fn past_byte_order_mark(path: &Path) -> io::Result<Option<File>> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let (file, mut start) = (File::open(path)?, Vec::new());
    let kind = file.metadata()?.file_type();
    if kind.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    // What is read from a pipe would be lost to LLVM.
    if kind.is_file() {
        (&file).take(MARK.len() as u64).read_to_end(&mut start)?;
    }
    Ok((start == MARK).then_some(file))
}
