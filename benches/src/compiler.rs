//! The compilers that are compared, and their command lines.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::args::{Args, BuiltInPeer};
use crate::program::{Language, Program, SUITE_DIR, Source};

const POLLY: &str = "-mllvm -polly";
const POLLY_TUNED: &str = "-mllvm -polly -fno-math-errno -mllvm -polly-vectorizer=stripmine \
                           -mllvm -polly-invariant-load-hoisting";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Plain clang, whose output is right by definition.
    Reference,
    Peer,
    /// A library. It shows what the machine can do, but does not compile the same source.
    Yardstick,
    /// polyloom on one thread.
    Ours,
    /// polyloom on several.
    Threaded,
}

impl Role {
    /// Whether this build takes part in the check of bits, so that its failure fails the run.
    pub fn is_checked(self) -> bool {
        matches!(self, Role::Reference | Role::Ours | Role::Threaded)
    }
}

#[derive(Debug, Serialize)]
pub struct Compiler {
    pub name: String,
    pub role: Role,
    /// How many threads its builds run on.
    pub threads: u32,
    /// What comes before the common flags, for C and for C++.
    c: Vec<String>,
    cxx: Vec<String>,
    /// What comes after them, and so overrides them.
    flags: Vec<String>,
}

impl Compiler {
    fn new(name: &str, role: Role, c: &[&str], cxx: &[&str], flags: &str) -> Compiler {
        let own = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let flags = flags.split_whitespace().map(str::to_owned).collect();
        Compiler { name: name.into(), role, threads: 1, c: own(c), cxx: own(cxx), flags }
    }

    /// A peer with one command for both languages. Its flags start at the first hyphen, so that
    /// launchers and subcommands stay in front.
    fn further(name: &str, command: &[String]) -> Compiler {
        let driver = command.iter().take_while(|word| !word.starts_with('-')).count();
        let (c, flags) = (command[..driver].to_vec(), command[driver..].to_vec());
        Compiler { name: name.into(), role: Role::Peer, threads: 1, cxx: c.clone(), c, flags }
    }

    /// What this compiler builds for `program`, if anything.
    pub fn source<'a>(&self, program: &'a Program) -> Option<&'a Source> {
        match self.role {
            Role::Yardstick => program.yardstick.as_ref(),
            _ => Some(&program.source),
        }
    }

    /// The command that builds `source`, all but the `-o`.
    pub fn command(&self, source: &Source, cflags: &[String]) -> Vec<String> {
        // A C driver compiles C++ too, but does not link its library unasked.
        let (driver, libraries): (_, &[&str]) = match source.language {
            Language::C => (&self.c, &["-lm"]),
            Language::Cxx if self.cxx == self.c => (&self.c, &["-lstdc++", "-lm"]),
            Language::Cxx => (&self.cxx, &["-lm"]),
        };
        let path = source.path.to_string_lossy();
        let mut words = driver.clone();
        // The source precedes the flags, which may name libraries.
        words.extend(["-O3", "-march=native", &path].map(str::to_owned));
        words.extend_from_slice(cflags);
        words.extend_from_slice(&self.flags);
        words.push(format!("-I{SUITE_DIR}"));
        words.extend(libraries.iter().map(|&word| word.to_owned()));
        words
    }
}

/// The table's columns, in order. The reference comes first.
pub fn line_up(args: &Args, polyloom: &Path) -> Result<Vec<Compiler>> {
    let (clang, polyloom) = (&*args.clang.to_string_lossy(), &*polyloom.to_string_lossy());
    let clang = |name, role, flags| {
        Compiler::new(name, role, &[clang], &[clang, "--driver-mode=g++"], flags)
    };
    let ours = |name: &str, role, flags| {
        Compiler::new(name, role, &[polyloom, "cc"], &[polyloom, "c++"], flags)
    };

    let mut compilers = vec![clang("clang", Role::Reference, "")];
    compilers.extend(args.peers.iter().filter_map(|peer| match peer {
        BuiltInPeer::Gcc => Some(Compiler::new("gcc", Role::Peer, &["gcc"], &["g++"], "")),
        BuiltInPeer::Polly => Some(clang("polly", Role::Peer, POLLY)),
        BuiltInPeer::PollyTuned => Some(clang("polly-tuned", Role::Peer, POLLY_TUNED)),
        BuiltInPeer::Openblas => Some(clang("openblas", Role::Yardstick, "-lopenblas")),
        BuiltInPeer::None => None,
    }));
    compilers.extend(args.further_peers.iter().map(|p| Compiler::further(&p.name, &p.command)));
    compilers.push(ours("polyloom", Role::Ours, ""));
    if let Some(threads) = args.threads {
        let threaded = ours(&format!("polyloom-{threads}t"), Role::Threaded, "-fpolyloom-threads");
        compilers.push(Compiler { threads, ..threaded });
    }

    let mut names = HashSet::new();
    for Compiler { name, .. } in &compilers {
        ensure!(names.insert(name), "two compilers are called `{name}`");
    }
    Ok(compilers)
}

#[cfg(test)]
pub mod tests {
    use clap::Parser;

    use super::*;

    pub fn compilers(options: &[&str]) -> Result<Vec<Compiler>> {
        line_up(&Args::parse_from(["bench"].iter().chain(options)), Path::new("ours"))
    }

    fn command(compiler: &Compiler, file: &str) -> String {
        let words = compiler.command(&Source::new(file).unwrap(), &["-DN=2".into()]);
        words.join(" ").replace(SUITE_DIR, "suite")
    }

    #[test]
    fn peers_can_be_chosen() {
        let names = |options| -> Vec<_> {
            compilers(options).unwrap().into_iter().map(|compiler| compiler.name).collect()
        };
        assert_eq!(names(&[]), ["clang", "gcc", "polly", "polly-tuned", "openblas", "polyloom"]);
        assert_eq!(names(&["--peers=none", "--peer=tcc=tcc"]), ["clang", "tcc", "polyloom"]);
    }

    #[test]
    fn a_peers_own_flags_override_the_common_ones() {
        let peer = &compilers(&["--peers=none", "--peer=o2=ccache gcc -O2"]).unwrap()[1];
        assert_eq!(
            command(peer, "a.cpp"),
            "ccache gcc -O3 -march=native a.cpp -DN=2 -O2 -Isuite -lstdc++ -lm"
        );
    }

    #[test]
    fn only_the_threaded_column_has_threads() {
        let all = compilers(&["--peers=none", "--threads=4"]).unwrap();
        assert_eq!(all.iter().map(|compiler| compiler.threads).collect::<Vec<_>>(), [1, 1, 4]);
        assert_eq!(command(&all[1], "a.c"), "ours cc -O3 -march=native a.c -DN=2 -Isuite -lm");
        assert_eq!(
            command(&all[2], "a.cc"),
            "ours c++ -O3 -march=native a.cc -DN=2 -fpolyloom-threads -Isuite -lm"
        );
    }

    #[test]
    fn names_are_unique() {
        let error = compilers(&["--peer=gcc=gcc-16"]).unwrap_err();
        assert_eq!(error.to_string(), "two compilers are called `gcc`");
    }
}
