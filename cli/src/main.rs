//! The `polyloom` program. It links no LLVM: it runs clang or opt with the plugin that it embeds.

#![forbid(unsafe_code)]

mod cc;
mod jscop;
mod opt;
mod output;
mod plugin;
mod session;
mod tool;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use cc::Language;

/// A polyhedral loop optimizer that keeps every bit of the result
#[derive(Parser)]
#[command(name = "polyloom", version = version())]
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
    /// Optimize the loop nests in a file of LLVM IR
    Opt(opt::Args),
    /// Check, explain or optimize a jscop file, with no compiler
    #[command(subcommand)]
    Jscop(jscop::Command),
}

fn version() -> String {
    let (own, isl) = (env!("CARGO_PKG_VERSION"), polyloom::isl::version());
    format!("{own} ({isl}, LLVM {})", tool::LLVM_VERSION)
}

/// clang's arguments bypass clap, which would take `--` for itself.
fn parse(args: Vec<OsString>) -> Command {
    let for_clang = || cc::Args { args: args[2..].to_vec() };
    match args.get(1).and_then(|name| name.to_str()) {
        Some("cc") => Command::Cc(for_clang()),
        Some("c++") => Command::Cxx(for_clang()),
        _ => Cli::parse_from(args).command,
    }
}

fn main() -> ExitCode {
    let result = match parse(std::env::args_os().collect()) {
        Command::Cc(args) => cc::run(Language::C, args),
        Command::Cxx(args) => cc::run(Language::Cxx, args),
        Command::Opt(args) => opt::run(args),
        Command::Jscop(command) => jscop::run(command),
    };
    result.unwrap_or_else(|error| {
        eprintln!("polyloom: error: {error:#}");
        ExitCode::FAILURE
    })
}
