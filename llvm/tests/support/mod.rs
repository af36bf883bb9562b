//! Runs clang and opt with a plugin.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use polyloom_protocol::{Record, Settings};
use tempfile::TempDir;

/// A library that Cargo built for the tests, in this folder of the profile.
pub fn library(folder: &str, name: &str) -> PathBuf {
    let profile = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = profile.join(folder).join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    assert!(path.exists(), "run all the tests of polyloom-llvm once, to build {}", path.display());
    path
}

pub fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

/// The standard output and error of a command that must succeed.
pub fn output(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    (out, errors)
}

/// The result of one call of clang.
pub struct Build {
    folder: TempDir,
    pub stderr: String,
}

impl Build {
    /// Compiles with the plugin of `tests/stand_in` in this mode, or else with plain clang.
    pub fn new(source: &Path, flags: &str, mode: Option<&str>) -> Build {
        let folder = TempDir::new().unwrap();
        let is_c = source.extension().is_some_and(|it| it == "c");
        let mut command = Command::new(if is_c { "clang-22" } else { "clang++-22" });
        command.arg(source).args(flags.split(' ')).arg("-o").arg(folder.path().join("out"));
        command.args(["-ffp-contract=off", "-Werror", "-Xclang", "-llvm-verify-each"]);
        if let Some(mode) = mode {
            let settings =
                Settings { report: Some(folder.path().join("log")), ..Settings::default() };
            command.arg(format!("-fpass-plugin={}", library("examples", "stand_in").display()));
            command.env("STAND_IN", mode).env(Settings::VARIABLE, settings.encode().unwrap());
        }
        let (_, stderr) = output(command.env_remove("RUST_BACKTRACE"));
        Build { folder, stderr }
    }

    /// What the program prints.
    pub fn run(&self) -> String {
        output(Command::new("timeout").arg("20").arg(self.folder.path().join("out"))).0
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.folder.path().join("out")).unwrap()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    pub fn records(&self) -> Vec<Record> {
        Record::read(&self.folder.path().join("log")).unwrap()
    }
}

/// The lines from the one that starts with `start` and holds `name` to the closing brace.
pub fn function<'a>(text: &'a str, start: &str, name: &str) -> &'a str {
    let line =
        text.lines().find(|line| line.starts_with(start) && line.contains(&format!("@{name}(")));
    let from = text.find(line.unwrap_or_else(|| panic!("no `{name}` in:\n{text}"))).unwrap();
    &text[from..from + text[from..].find("\n}").unwrap()]
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` in:\n{text}");
    }
}
