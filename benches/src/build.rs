//! Turns a source into a binary.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::cache::{Binary, Entry};
use crate::compiler::Compiler;
use crate::process::{self, Failure};
use crate::program::Source;

pub struct Builder {
    cache: PathBuf,
    /// Holds this run's binaries, numbered in the order of their making.
    scratch: TempDir,
    built: Cell<u32>,
    cflags: Vec<String>,
    timeout: Duration,
}

impl Builder {
    pub fn new(cache: &Path, cflags: Vec<String>, timeout: Duration) -> Result<Builder> {
        let scratch = fs::create_dir_all(cache)
            .and_then(|()| tempfile::tempdir_in(cache))
            .with_context(|| format!("cannot write to {}", cache.display()))?;
        Ok(Builder { cache: cache.into(), scratch, built: Cell::new(0), cflags, timeout })
    }

    pub fn build(&self, compiler: &Compiler, source: &Source) -> Result<Binary, Failure> {
        let command = compiler.command(source, &self.cflags);
        // clang is rebuilt along with polyloom, so that their compile times can be compared.
        if compiler.role.is_checked() {
            return self.compile(&command);
        }
        let entry = Entry::of(&self.cache, &command, &source.path, self.timeout);
        if let Some(binary) = entry.as_ref().and_then(Entry::load) {
            return Ok(binary);
        }
        let binary = self.compile(&command)?;
        if let Some(entry) = entry {
            // Failing to store it only costs the next run a compilation.
            let _ = entry.store(&binary);
        }
        Ok(binary)
    }

    fn compile(&self, command: &[String]) -> Result<Binary, Failure> {
        self.built.update(|count| count + 1);
        let path = self.scratch.path().join(self.built.get().to_string());
        let mut compile = Command::new(&command[0]);
        let output = process::run(compile.args(&command[1..]).arg("-o").arg(&path), self.timeout)?;
        if !path.is_file() {
            return Err(Failure::Failed("it wrote no program".into()));
        }
        Ok(Binary { path, compile_seconds: output.seconds })
    }
}
