//! Export and import in the middle of a region's pipeline, just ahead of the `schedule` pass.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::Jscop;
use super::export::{export, names};
use super::import::{Changes, import};
use crate::Region;
use crate::ir::{Block, Function};
use crate::options::Exchange;
use crate::pass::Pipeline;
use crate::scop::Scop;

/// Leaves room for a suffix within the usual limit of 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// A file that has changed its region.
pub(crate) struct Imported {
    /// For the verdict.
    pub summary: String,
    /// The order is the user's, so the optimizer must leave it.
    pub has_schedule: bool,
}

impl Exchange {
    pub(crate) fn is_wanted(&self) -> bool {
        self.export.is_some() || self.import.is_some()
    }

    /// The passes that run before the exchange, and those that run after it.
    pub(crate) fn split(&self, passes: &Pipeline) -> (Pipeline, Pipeline) {
        passes.split_before(|pass| self.is_wanted() && pass == "schedule")
    }

    /// Exports `scop`, and then imports into it. The error is a line that starts with the path.
    pub(crate) fn run(
        &self,
        scop: &mut Scop,
        function: &Function,
        region: &Region,
    ) -> Result<Option<Imported>, String> {
        if !self.is_wanted() {
            return Ok(None);
        }
        let label = |block: Block| function.blocks[block].name.clone().unwrap_or(block.to_string());
        let region = format!("%{}---%{}", label(region.entry), label(region.exit));
        let file = file_name(&format!("{}___{region}", function.name));
        let names = names(scop).map_err(|error| format!("{file}: {error}"))?;
        if let Some(folder) = &self.export {
            let json = export(scop, &names, &region).map_err(|error| format!("{file}: {error}"))?;
            write(folder, &file, &format!("{json:#}\n")).map_err(|error| {
                format!("cannot write {}: {error}", folder.join(&file).display())
            })?;
        }
        let Some(folder) = &self.import else { return Ok(None) };
        let file = self.suffix.iter().fold(file, |file, suffix| format!("{file}.{suffix}"));
        let path = folder.join(&file);
        let source = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && folder.is_dir() => {
                return Ok(None);
            }
            opened => opened.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        };
        let Changes { context, accesses, schedule } = Jscop::read(source)
            .and_then(|parsed| import(scop, names, &parsed))
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let parts = [(context, "context"), (accesses, "accesses"), (schedule, "schedule")];
        let parts: Vec<&str> = parts.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        let summary = format!("{} imported from {file}", parts.join(", "));
        Ok((!parts.is_empty()).then_some(Imported { summary, has_schedule: schedule }))
    }
}

/// A symbol may hold any character, and a mangled one may be very long.
fn file_name(stem: &str) -> String {
    let plain = stem.replace(|it: char| !it.is_ascii_graphic() || it == '/' || it == '\\', "_");
    if plain.len() <= MAX_STEM_BYTES {
        return format!("{plain}.jscop");
    }
    let hash = xxhash_rust::xxh3::xxh3_64(stem.as_bytes());
    format!("{}-{hash:016x}.jscop", &plain[..MAX_STEM_BYTES])
}

/// The file appears whole or not at all, even if several compilers write it at once.
fn write(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    draft.write_all(text.as_bytes())?;
    draft.persist(folder.join(name))?;
    Ok(())
}
