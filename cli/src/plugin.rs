//! Hands the embedded plugin to LLVM, which wants a file.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use crate::output::Output;

static CONTENTS: &[u8] = polyloom_embed::plugin!();

/// How long the plugins of other builds stay in the cache. One that is still used comes back.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The plugin as a file.
pub enum Plugin {
    /// Named after its contents, so that a compiler cache sees the same command each time.
    Cached(PathBuf),
    /// For users with no cache folder that they can write.
    Temporary(NamedTempFile),
}

impl Plugin {
    pub fn install() -> Result<Plugin> {
        ensure!(!CONTENTS.is_empty(), "this program was built without its LLVM plugin");
        if let Some(path) = cache_folder().and_then(|folder| install_in(&folder).ok()) {
            return Ok(Plugin::Cached(path));
        }
        let file = NamedTempFile::with_prefix("polyloom-")
            .and_then(|file| fs::write(&file, CONTENTS).map(|()| file))
            .context("cannot write the LLVM plugin; set XDG_CACHE_HOME to a writable folder")?;
        Ok(Plugin::Temporary(file))
    }

    pub fn path(&self) -> &Path {
        match self {
            Plugin::Cached(path) => path,
            Plugin::Temporary(file) => file.path(),
        }
    }
}

fn cache_folder() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))?;
    Some(base.join("polyloom"))
}

fn install_in(folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("plugin-{:032x}{}", xxh3_128(CONTENTS), consts::DLL_SUFFIX));
    if !fs::metadata(&path).is_ok_and(|file| file.len() == CONTENTS.len() as u64) {
        fs::create_dir_all(folder)?;
        remove_old_plugins(folder);
        Output::create(&path)?.write(CONTENTS)?;
    }
    Ok(path)
}

fn remove_old_plugins(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        if entry.file_name().as_encoded_bytes().starts_with(b"plugin-") && age > Some(KEPT_FOR) {
            // Another process may have been quicker.
            let _ = fs::remove_file(entry.path());
        }
    }
}
