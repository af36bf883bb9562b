//! Finds the LLVM programs that can load the plugin.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

/// The major version that the plugin is built for. No other can load it.
pub const LLVM_VERSION: u32 = 22;

pub struct Tool {
    name: &'static str,
    /// The environment variable that overrides the search.
    variable: &'static str,
    /// The Debian package that has it, without the version.
    package: &'static str,
}

pub const CLANG: Tool = Tool { name: "clang", variable: "POLYLOOM_CLANG", package: "clang" };
pub const OPT: Tool = Tool { name: "opt", variable: "POLYLOOM_OPT", package: "llvm" };

impl Tool {
    pub fn find(&self) -> Result<PathBuf> {
        let Tool { name, variable, package } = self;
        let advice = format!(
            "install {name} {LLVM_VERSION} (on Debian and Ubuntu, the package \
             {package}-{LLVM_VERSION}), or set {variable} to its path"
        );
        let path = if let Some(chosen) = env::var_os(variable).filter(|it| !it.is_empty()) {
            locate(chosen.as_ref()).with_context(|| {
                format!("{variable} names {}, which is not a program; {advice}", chosen.display())
            })?
        } else if let Some(path) = locate(format!("{name}-{LLVM_VERSION}").as_ref()) {
            // Asking for the version would take as long as compiling a small file.
            return Ok(path);
        } else {
            locate(name.as_ref()).with_context(|| format!("cannot find {name}; {advice}"))?
        };
        let output = Command::new(&path).arg("--version").stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", path.display()))?;
        match major_version(&String::from_utf8_lossy(&output.stdout)) {
            Some(LLVM_VERSION) => Ok(path),
            Some(other) => bail!(
                "{} is version {other}, but the plugin needs {LLVM_VERSION}; {advice}",
                path.display()
            ),
            None => bail!("{} is not {name}; {advice}", path.display()),
        }
    }
}

/// Looks a program up as the shell does.
fn locate(program: &Path) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.components().count() > 1 {
        return Some(program.to_owned()).filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(is_program)
}

fn major_version(banner: &str) -> Option<u32> {
    let (_, rest) = banner.split_once("clang version ").or(banner.split_once("LLVM version "))?;
    rest.split('.').next()?.parse().ok()
}
