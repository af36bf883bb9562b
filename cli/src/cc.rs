//! `polyloom cc` and `polyloom c++`: clang with the plugin loaded.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, anyhow, bail};
use clap::{Args as _, FromArgMatches};
use polyloom_protocol::Settings;

use crate::session::Session;
use crate::tool;

/// Replaces the `--` of each option of `polyloom opt`.
const PREFIX: &str = "-fpolyloom-";

/// Options that may be followed by the name of a header that is not to be precompiled.
const NAMING_HEADERS: &[&str] = &["-include", "-imacros", "-Xclang", "-MT", "-MQ", "-o"];

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

#[derive(clap::Args)]
#[command(after_help = options_help(), disable_help_flag = true)]
pub struct Args {
    /// clang's arguments, and the options below
    #[arg(allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

pub fn run(language: Language, args: Args) -> Result<ExitCode> {
    let (settings, args) = split(args.args)?;
    let session = Session::start(&settings)?;
    let command = command(language, &session, &args)?;
    session.run(command)
}

/// The call of clang that compiles `args` in `session`.
pub fn command(language: Language, session: &Session, args: &[OsString]) -> Result<Command> {
    let settings = session.settings();
    let clang = tool::CLANG.find()?;
    let mut command = Command::new(&clang);
    if let Language::Cxx = language {
        command.arg("--driver-mode=g++");
    }
    let mut ours = vec![joined("-fpass-plugin=", session.plugin()), "-D__POLYLOOM__".into()];
    let is_remark = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-Rpass");
    if settings.report.is_some() || settings.uses_jscop() || args.iter().any(is_remark) {
        // Asking for remarks of a kind that we never print keeps source lines, and changes no object.
        ours.extend(["-Rpass-analysis=polyloom".into(), "-fno-discard-value-names".into()]);
    }
    // Ours go first, so that the user's own `-Rpass` wins; but a library must follow its users.
    let (options, files) = args.split_at(end_of_options(args));
    command.args(quietly(ours)).args(options);
    if settings.threads && may_link(args) {
        command.args(quietly(openmp_runtime(&clang)));
    }
    command.args(files);
    Ok(command)
}

/// Separates our options from clang's arguments.
pub fn split(args: Vec<OsString>) -> Result<(Settings, Vec<OsString>)> {
    let parser = options_parser();
    let end = end_of_options(&args);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (position, arg) in args.into_iter().enumerate() {
        if position < end && arg.as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            ours.push(as_long_option(&parser, &arg)?);
        } else {
            theirs.push(arg);
        }
    }
    let matches = parser.try_get_matches_from(ours).map_err(|error| {
        let message = error.to_string().replace("'--", &format!("'{PREFIX}"));
        anyhow!("{}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    Ok((Settings { unrolls: unrolls(&theirs), ..Settings::from_arg_matches(&matches)? }, theirs))
}

/// Whether clang is sure to leave unrolling on, for loops without a pragma.
fn unrolls(args: &[OsString]) -> bool {
    let level = args.iter().rfind(|arg| arg.as_encoded_bytes().starts_with(b"-O"));
    level.is_some_and(|level| ["-O2", "-O3", "-Ofast"].iter().any(|it| level == it))
        && !args.iter().any(|arg| arg == "-fno-unroll-loops")
}

fn options_parser() -> clap::Command {
    // As with clang's own options, the last one wins.
    let parser = clap::Command::new("cc").no_binary_name(true).args_override_self(true);
    Settings::augment_args(parser.disable_help_flag(true))
}

fn as_long_option(parser: &clap::Command, arg: &OsStr) -> Result<String> {
    let Some(text) = arg.to_str() else { bail!("`{}` is not valid UTF-8", arg.display()) };
    let option = &text[PREFIX.len()..];
    let (name, value) =
        option.split_once('=').map_or((option, None), |(name, it)| (name, Some(it)));
    let Some(known) = parser.get_arguments().find(|known| known.get_long() == Some(name)) else {
        let known: Vec<String> = parser.get_arguments().map(spelling).collect();
        bail!("unknown option `{text}`; the options are {}", known.join(", "));
    };
    if known.get_action().takes_values() != value.is_some() {
        bail!("`{text}` must be written `{}`", spelling(known));
    }
    Ok(format!("--{option}"))
}

fn spelling(option: &clap::Arg) -> String {
    let name = format!("{PREFIX}{}", option.get_long().unwrap_or_default());
    match option.get_value_names() {
        Some([value, ..]) if option.get_action().takes_values() => format!("{name}={value}"),
        _ => name,
    }
}

fn options_help() -> String {
    let line = |option: &clap::Arg| {
        format!(
            "\n  {}\n          {}",
            spelling(option),
            option.get_help().cloned().unwrap_or_default()
        )
    };
    format!("Options:{}", options_parser().get_arguments().map(line).collect::<String>())
}

/// After `--`, all arguments are files.
fn end_of_options(args: &[OsString]) -> usize {
    args.iter().position(|arg| arg == "--").unwrap_or(args.len())
}

/// Whether a library can be added. `-c` and its like ignore it, but it would add a link to a query
/// like `-v` or to the compilation of a header, and a partial link cannot take a shared one.
fn may_link(args: &[OsString]) -> bool {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let is_header = |position: usize| {
        [".h", ".hh", ".hpp", ".hxx", "c-header", "c++-header"]
            .iter()
            .any(|it| args[position].ends_with(it))
            && (args[position].starts_with("-x") || !args[position].starts_with('-'))
            && (position == 0 || !NAMING_HEADERS.contains(&&*args[position - 1]))
    };
    args.iter().any(|arg| arg == "-" || !arg.starts_with('-'))
        && !args.iter().any(|arg| arg == "-r")
        && !(0..args.len()).any(is_header)
}

/// `-fopenmp` would also turn on the user's pragmas, so the runtime is named as a plain library.
fn openmp_runtime(clang: &Path) -> Vec<OsString> {
    let folder = clang.canonicalize().ok().and_then(|it| Some(it.ancestors().nth(2)?.join("lib")));
    match folder.filter(|folder| folder.join("libomp.so").exists()) {
        Some(folder) => vec![joined("-L", &folder), joined("-Wl,-rpath,", &folder), "-lomp".into()],
        None => vec!["-lomp".into()],
    }
}

/// Keeps clang from warning about arguments that the command has no use for.
fn quietly(args: Vec<OsString>) -> impl Iterator<Item = OsString> {
    let [start, end] =
        ["--start-no-unused-arguments", "--end-no-unused-arguments"].map(OsString::from);
    [start].into_iter().chain(args).chain([end])
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}
