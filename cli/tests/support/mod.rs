//! Runs the program in a folder of its own.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A product of matrices, whose nest starts on line 4.
pub const PRODUCT: &str = r#"int printf(const char *, ...);
static double a[70][70], b[70][70], c[70][70];
__attribute__((noinline)) void product(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
int main(int argc, char **argv) {
  for (int i = 0; i < 4900; i++) a[i / 70][i % 70] = i / 7.0, b[i % 70][i / 70] = 1.0 / (i + 1);
  product(66 + argc);
  for (int i = 0; i < 70; i++) printf("%a\n", c[i][i * 3 % 70]);
}
"#;

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(folder.path(name), text).unwrap());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A command line whose words are separated by spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(match words.next().unwrap() {
            "polyloom" => env!("CARGO_BIN_EXE_polyloom"),
            other => other,
        });
        command.args(words).current_dir(&self.0).env_remove("LD_LIBRARY_PATH");
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")));
        command
    }

    /// The output of a command line that must succeed without a warning.
    pub fn run(&self, line: &str) -> String {
        succeeds(&mut self.command(line))
    }

    /// The errors of a command line that must fail.
    pub fn fail(&self, line: &str) -> String {
        fails(&mut self.command(line))
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn nests(&self, report: &str) -> Vec<Value> {
        let report: Value = serde_json::from_slice(&self.read(report)).unwrap();
        report["nests"].as_array().unwrap().clone()
    }

    /// The names of the files in a subfolder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && errors.is_empty(),
        "{command:?}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn fails(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
