//! Finds isl's sources, and reads what its own build files say about them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use cargo_metadata::MetadataCommand;

use crate::Result;

const OVERRIDE: &str = "POLYLOOM_ISL_SOURCE";

/// A package that really depends on `isl-rs`, so that cargo unpacks it and tells us where.
const LOCATOR: &str = r#"
package = { name = "locate-isl", edition = "2024" }
lib = { path = "unused.rs" }
dependencies = { isl-rs = "=0.3.1" }
workspace = {}
"#;

/// The folder that holds isl's `Makefile.am`.
pub fn locate(out: &Path) -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed={OVERRIDE}");
    if let Some(folder) = env::var_os(OVERRIDE) {
        println!("cargo::rerun-if-changed={}", folder.display());
        return Ok(folder.into());
    }
    let manifest = out.join("Cargo.toml");
    fs::write(&manifest, LOCATOR)?;
    let mut command = MetadataCommand::new();
    command.manifest_path(manifest);
    let offline = command.clone().other_options(["--offline".to_owned()]).exec();
    let metadata = offline.or_else(|_| command.exec()).map_err(|error| {
        format!("cannot fetch isl-rs; set {OVERRIDE} to a folder of isl's sources: {error}")
    })?;
    let package = metadata.packages.iter().find(|package| package.name.as_str() == "isl-rs");
    Ok(package.ok_or("cargo does not list isl-rs")?.manifest_path.with_file_name("isl").into())
}

/// The C files of the library, apart from its integer arithmetic.
pub fn library_files(isl: &Path) -> Result<Vec<PathBuf>> {
    let makefile = read(isl, "Makefile.am")?.replace("\\\n", " ");
    let list = makefile.lines().find_map(|line| line.strip_prefix("libisl_la_SOURCES"));
    let files = list.ok_or("Makefile.am has no libisl_la_SOURCES")?.split_whitespace();
    Ok(files.filter(|file| file.ends_with(".c")).map(|file| isl.join(file)).collect())
}

/// The release number, such as `0.27`.
pub fn version(isl: &Path) -> Result<String> {
    let configure = read(isl, "configure.ac")?;
    let rest = configure.lines().find_map(|line| line.strip_prefix("AC_INIT([isl], ["));
    let version = rest.and_then(|rest| rest.split(']').next());
    Ok(version.ok_or("configure.ac names no version")?.to_owned())
}

fn read(isl: &Path, file: &str) -> Result<String> {
    let path = isl.join(file);
    fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()).into())
}
