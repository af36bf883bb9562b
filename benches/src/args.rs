//! The command line.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Parser, ValueEnum, value_parser};
use serde::Serialize;

/// Builds programs with polyloom, clang and their peers, checks polyloom's output against
/// clang's bit for bit, and times all the builds side by side.
#[derive(Debug, Parser)]
#[command(args_override_self = true)]
pub struct Args {
    /// Parts of the names of the suite's programs, and C or C++ files [default: the whole suite]
    #[arg(value_name = "NAME|FILE")]
    pub programs: Vec<String>,
    /// Run the whole suite as well as the files given
    #[arg(long)]
    pub all: bool,
    /// The size of the inputs
    #[arg(long, value_enum, default_value_t = Size::Large)]
    pub size: Size,
    /// Keep the best of this many runs
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    pub runs: u32,
    /// Add a column for -fpolyloom-threads on this many threads
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub threads: Option<u32>,
    /// Flags for every compiler, after -O3 -march=native
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Vec<Words>,
    /// The built-in peers to run
    #[arg(
        long,
        value_name = "LIST",
        value_enum,
        value_delimiter = ',',
        default_value = "gcc,polly,polly-tuned,openblas"
    )]
    pub peers: Vec<BuiltInPeer>,
    /// A further peer, whose command takes a C compiler's arguments
    #[arg(long = "peer", value_name = "NAME=COMMAND")]
    pub further_peers: Vec<FurtherPeer>,
    /// Also write the tables, as Markdown
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// Also draw the speed-ups, as SVG
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// The columns to mark beside polyloom's bars, or `none` [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub chart_marks: Option<Vec<String>>,
    /// Also write the results as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// The limit for each compilation and each run
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// The polyloom to measure [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    pub polyloom: Option<PathBuf>,
    /// The clang that is the reference, and that runs Polly
    #[arg(long, value_name = "PATH", default_value = "clang-22")]
    pub clang: PathBuf,
    /// Where the peers' builds are kept [default: bench-cache beside this program]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    Medium,
    Large,
}

impl Size {
    /// What a program is told. The default is no argument, which suits any program.
    pub fn argument(self) -> Option<&'static str> {
        match self {
            Size::Small => Some("small"),
            Size::Medium => Some("medium"),
            Size::Large => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum BuiltInPeer {
    Gcc,
    Polly,
    PollyTuned,
    Openblas,
    None,
}

/// Text split as a shell would split it.
#[derive(Clone, Debug)]
pub struct Words(pub Vec<String>);

impl FromStr for Words {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        shlex::split(text).map(Words).ok_or("a quote or an escape is not finished")
    }
}

#[derive(Clone, Debug)]
pub struct FurtherPeer {
    pub name: String,
    /// Starts with a program's name.
    pub command: Vec<String>,
}

impl FromStr for FurtherPeer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, command) = text.split_once('=').unwrap_or_default();
        let Words(command) = command.parse()?;
        if name.is_empty() || command.first().is_none_or(|word| word.starts_with('-')) {
            return Err("expected NAME=COMMAND, as in o2='clang-22 -O2'");
        }
        Ok(FurtherPeer { name: name.into(), command })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_keeps_its_quotes_and_equals_signs() {
        let peer: FurtherPeer = "old='/my tools/cc' -march=x86-64".parse().unwrap();
        assert_eq!(peer.name, "old");
        assert_eq!(peer.command, ["/my tools/cc", "-march=x86-64"]);
    }

    #[test]
    fn malformed_peers_are_refused() {
        for text in ["gcc", "=gcc", "name=", "name=-O2", "name='gcc"] {
            assert!(text.parse::<FurtherPeer>().is_err(), "{text}");
        }
    }

    #[test]
    fn cflags_may_start_with_a_hyphen() {
        let args = Args::parse_from(["bench", "--cflags", "-O2 -DN=4", "conv"]);
        assert_eq!(args.cflags[0].0, ["-O2", "-DN=4"]);
        assert_eq!(args.programs, ["conv"]);
    }

    #[test]
    fn counts_of_zero_are_refused() {
        for option in ["--runs", "--threads", "--timeout"] {
            assert!(Args::try_parse_from(["bench", option, "0"]).is_err(), "{option}");
        }
    }
}
