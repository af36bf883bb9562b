//! Keeps the peers' binaries between runs, since some take half a minute to compile.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use crate::process;

pub struct Binary {
    pub path: PathBuf,
    /// Compiling and linking, by the wall clock.
    pub compile_seconds: f64,
}

/// The place of one build in the cache.
#[derive(Debug, PartialEq)]
pub struct Entry(PathBuf);

impl Entry {
    /// The entry for what `command` makes of `source`; `None` if it cannot preprocess.
    pub fn of(cache: &Path, command: &[String], source: &Path, limit: Duration) -> Option<Entry> {
        // With its macro definitions, the preprocessed text covers the source, every header,
        // the compiler's version, and what -march=native stands for.
        let mut preprocess = Command::new(&command[0]);
        let text = process::run(preprocess.args(&command[1..]).args(["-E", "-dD"]), limit).ok()?;
        if text.stdout.is_empty() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        (command, text.stdout).hash(&mut hasher);

        // The compiler, and any script or object on its command line, can change unseen by that.
        let compiler = process::locate(Path::new(&command[0]));
        let inputs = command[1..].iter().map(PathBuf::from).filter(|path| path != source);
        for file in compiler.into_iter().chain(inputs).flat_map(fs::metadata) {
            if file.is_file() {
                (file.len(), file.modified().ok()).hash(&mut hasher);
            }
        }
        Some(Entry(cache.join(format!("{:016x}", hasher.finish()))))
    }

    pub fn load(&self) -> Option<Binary> {
        let compile_seconds = fs::read_to_string(self.seconds_file()).ok()?.parse().ok()?;
        self.0.is_file().then(|| Binary { path: self.0.clone(), compile_seconds })
    }

    /// Adds `binary`, which is on the same file system. It appears whole or not at all.
    pub fn store(&self, binary: &Binary) -> io::Result<()> {
        fs::write(self.seconds_file(), binary.compile_seconds.to_string())?;
        fs::hard_link(&binary.path, &self.0)
    }

    fn seconds_file(&self) -> PathBuf {
        self.0.with_extension("seconds")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_secs(60);

    #[test]
    fn the_key_follows_source_headers_objects_and_command() {
        let dir = tempfile::tempdir().unwrap();
        let [source, header, object] = ["a.c", "a.h", "b.o"].map(|name| dir.path().join(name));
        let entry = |source_text: &str, header_text: &str, flag: &str| {
            fs::write(&source, format!("#include \"a.h\"\n{source_text}\n")).unwrap();
            fs::write(&header, header_text).unwrap();
            let command = ["cc", source.to_str().unwrap(), object.to_str().unwrap(), flag];
            Entry::of(dir.path(), &command.map(str::to_owned), &source, LIMIT).unwrap()
        };
        fs::write(&object, "old").unwrap();
        let first = entry("int x;", "int y;", "-funroll-loops");
        assert_eq!(first, entry("int x;", "int y;", "-funroll-loops"));
        assert_ne!(first, entry("int z;", "int y;", "-funroll-loops"));
        assert_ne!(first, entry("int x;", "int z;", "-funroll-loops"));
        assert_ne!(first, entry("int x;", "int y;", "-fno-unroll-loops"));
        fs::write(&object, "newer").unwrap();
        assert_ne!(first, entry("int x;", "int y;", "-funroll-loops"));
    }

    #[test]
    fn a_command_that_does_not_preprocess_is_not_cached() {
        for command in ["true", "false"] {
            assert_eq!(Entry::of(Path::new("."), &[command.into()], Path::new("a.c"), LIMIT), None);
        }
    }

    #[test]
    fn an_entry_keeps_the_binary_and_its_compile_time() {
        let dir = tempfile::tempdir().unwrap();
        let (entry, path) = (Entry(dir.path().join("key")), dir.path().join("a.out"));
        assert!(entry.load().is_none());
        fs::write(&path, "code").unwrap();
        entry.store(&Binary { path: path.clone(), compile_seconds: 27.5 }).unwrap();
        fs::remove_file(path).unwrap();
        let kept = entry.load().unwrap();
        assert_eq!((fs::read(kept.path).unwrap(), kept.compile_seconds), (b"code".into(), 27.5));
    }
}
