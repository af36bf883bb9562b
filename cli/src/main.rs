//! The `polyloom` program. It links no LLVM: it runs clang or opt with the plugin that it embeds.

#![forbid(unsafe_code)]

mod bisect;
mod cc;
mod explain;
mod jscop;
mod manual;
mod opt;
mod output;
mod plugin;
mod session;
mod tool;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use cc::Language;

const EXAMPLES: &str = "Examples:
  polyloom cc -O3 -march=native solver.c -o solver
  polyloom explain solver.c -- -march=native
  make CC=\"polyloom cc\" CXX=\"polyloom c++\"";

/// A polyhedral loop optimizer that keeps every bit of the result
///
/// It turns plain loops into tiled, vectorized and threaded code that computes the same bits. Under
/// the names polyloom-cc and polyloom-c++, it is `polyloom cc` and `polyloom c++`.
#[derive(Parser)]
#[command(name = "polyloom", version = version(), after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile C with clang, optimizing its loop nests
    Cc(cc::Args),
    /// Compile C++ with clang++, optimizing its loop nests
    #[command(name = "c++")]
    Cxx(cc::Args),
    /// Show what becomes of each loop nest in some files, and why
    Explain(explain::Args),
    /// Find the loop nest whose new code makes a build or a test fail
    Bisect(bisect::Args),
    /// Optimize the loop nests in a file of LLVM IR
    Opt(opt::Args),
    /// Check, draw or optimize a jscop file, with no compiler
    #[command(subcommand)]
    Jscop(jscop::Command),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

fn version() -> String {
    let (own, isl) = (env!("CARGO_PKG_VERSION"), polyloom::isl::version());
    format!("{own} ({isl}, LLVM {})", tool::LLVM_VERSION)
}

/// clang's arguments bypass clap, which would take `--` for itself.
fn parse(args: Vec<OsString>) -> Command {
    let for_clang = |skipped: usize| cc::Args { args: args[skipped..].to_vec() };
    let word =
        |position: usize| args.get(position).and_then(|word| word.to_str()).unwrap_or_default();
    match word(1) {
        _ if word(0).ends_with("polyloom-cc") => Command::Cc(for_clang(1)),
        _ if word(0).ends_with("polyloom-c++") => Command::Cxx(for_clang(1)),
        "cc" => Command::Cc(for_clang(2)),
        "c++" => Command::Cxx(for_clang(2)),
        _ => Cli::parse_from(args).command,
    }
}

fn show(text: anyhow::Result<String>) -> anyhow::Result<ExitCode> {
    output::print(&text?).map(|()| ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let result = match parse(std::env::args_os().collect()) {
        Command::Cc(args) => cc::run(Language::C, args),
        Command::Cxx(args) => cc::run(Language::Cxx, args),
        Command::Explain(args) => match args.as_jscop() {
            Some((file, page)) => jscop::run(jscop::Command::explaining(file, page)),
            None => explain::run(args),
        },
        Command::Bisect(args) => bisect::run(args),
        Command::Completions { shell } => show(manual::completions(shell, Cli::command())),
        Command::Man => show(manual::man_page(Cli::command())),
        Command::Opt(args) => opt::run(args),
        Command::Jscop(command) => jscop::run(command),
    };
    result.unwrap_or_else(|error| {
        eprintln!("polyloom: error: {error:#}");
        ExitCode::FAILURE
    })
}
