//! Files that appear whole or not at all, and standard output.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

/// A draft that takes the place of a file once it is complete.
pub struct Output {
    path: PathBuf,
    draft: NamedTempFile,
    /// Standard output, a device, a pipe or a link, which must be written to and not replaced.
    is_stream: bool,
}

impl Output {
    /// Fails now, rather than after the work, if `path` cannot be written. `-` is standard output.
    pub fn create(path: &Path) -> Result<Output> {
        if path.is_dir() {
            bail!("cannot write {}: it is a folder", path.display());
        }
        let is_stream = path == "-" || fs::symlink_metadata(path).is_ok_and(|it| !it.is_file());
        let mut builder = tempfile::Builder::new();
        builder.prefix(".polyloom-");
        let draft = match path.parent().filter(|_| !is_stream) {
            // The umask applies, as to any new file.
            Some(folder) => builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder),
            None => builder.tempfile(),
        };
        // The error's own text would name the draft.
        let draft = draft.map_err(|error| io::Error::from(error.kind()));
        let draft = draft.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Output { path: path.to_owned(), draft, is_stream })
    }

    /// The same, for what is no new version of `inputs`, and so must not take the place of one.
    pub fn beside(inputs: &[PathBuf], path: &Path) -> Result<Output> {
        let real = |path: &Path| fs::canonicalize(path).ok();
        if real(path).is_some() && inputs.iter().any(|input| real(input) == real(path)) {
            bail!("cannot write {}: it is the input", path.display());
        }
        Output::create(path)
    }

    /// Where to write the contents.
    pub fn draft(&self) -> &Path {
        self.draft.path()
    }

    /// Writes the contents and commits them.
    pub fn write(self, contents: &[u8]) -> Result<()> {
        fs::write(self.draft(), contents)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        self.commit()
    }

    pub fn commit(self) -> Result<()> {
        let Output { path, draft, is_stream } = self;
        let commit = || -> io::Result<()> {
            if !is_stream {
                draft.persist(&path)?;
            } else if path == Path::new("-") {
                unless_unread(io::copy(&mut File::open(&draft)?, &mut io::stdout()).map(drop))?;
            } else {
                io::copy(&mut File::open(&draft)?, &mut File::create(&path)?)?;
            }
            Ok(())
        };
        commit().with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Keeps colours only for a terminal.
pub fn print(text: &str) -> Result<()> {
    unless_unread(anstream::stdout().write_all(text.as_bytes()))
        .context("cannot write to standard output")
}

/// A reader that has seen enough, such as `head`, is no error.
fn unless_unread(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
