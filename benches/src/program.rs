//! The programs to measure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Holds the suite's sources and `bench.h`.
pub const SUITE_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/programs");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

impl Source {
    /// `None` unless the extension is that of C or C++.
    pub fn new(path: impl Into<PathBuf>) -> Option<Source> {
        let path = path.into();
        let language = match path.extension()?.to_str()? {
            "c" => Language::C,
            "cpp" | "cc" | "cxx" | "C" => Language::Cxx,
            _ => return None,
        };
        Some(Source { path, language })
    }
}

#[derive(Debug)]
pub struct Program {
    pub name: String,
    pub source: Source,
    /// The same work, done by OpenBLAS.
    pub yardstick: Option<Source>,
}

/// The suite's programs, by name. `yardstick/FAMILY.c` serves those called `FAMILY_*`.
pub fn suite() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for entry in fs::read_dir(SUITE_DIR).with_context(|| format!("cannot list {SUITE_DIR}"))? {
        let Some(source) = Source::new(entry?.path()) else { continue };
        let name = source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let yardstick = name
            .split_once('_')
            .map(|(family, _)| Path::new(SUITE_DIR).join(format!("yardstick/{family}.c")))
            .filter(|path| path.is_file())
            .and_then(Source::new);
        programs.push(Program { name, source, yardstick });
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

/// The programs of `suite` whose names hold one of `words`, then the words that are files.
pub fn select(mut suite: Vec<Program>, words: &[String], all: bool) -> Result<Vec<Program>> {
    let (mut filters, mut files) = (Vec::new(), Vec::new());
    for word in words {
        if let Some(source) = Source::new(word) {
            ensure!(source.path.is_file(), "there is no file {word}");
            files.push(Program { name: word.clone(), source, yardstick: None });
        } else {
            ensure!(
                suite.iter().any(|program| program.name.contains(word)),
                "no program's name holds `{word}`; the suite has {}",
                suite.iter().map(|program| &*program.name).collect::<Vec<_>>().join(", ")
            );
            filters.push(word);
        }
    }
    if !all && !words.is_empty() {
        suite.retain(|program| filters.iter().any(|&filter| program.name.contains(filter)));
    }
    suite.extend(files);
    Ok(suite)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(words: &[&str], all: bool) -> Result<Vec<String>> {
        let words: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
        Ok(select(suite()?, &words, all)?.into_iter().map(|program| program.name).collect())
    }

    #[test]
    fn overlapping_filters_choose_a_program_once() {
        let chosen = names(&["_jik", "dgemm_j"], false).unwrap();
        assert_eq!(chosen, ["dgemm_jik", "dgemm_jki"]);
    }

    #[test]
    fn a_file_runs_alone_unless_all_are_asked_for() {
        let file = format!("{SUITE_DIR}/conv_nchw.c");
        assert_eq!(names(&[&file], false).unwrap(), [&*file]);
        let mut expected = names(&[], false).unwrap();
        expected.push(file.clone());
        assert_eq!(names(&[&file], true).unwrap(), expected);
    }

    #[test]
    fn a_word_that_names_nothing_is_an_error() {
        assert!(names(&["conv", "typo"], false).unwrap_err().to_string().contains("`typo`"));
        assert_eq!(names(&["gone.c"], false).unwrap_err().to_string(), "there is no file gone.c");
    }

    #[test]
    fn the_six_loop_orders_have_a_yardstick() {
        let measured = suite().unwrap().into_iter().filter(|program| program.yardstick.is_some());
        let names: Vec<_> = measured.map(|program| program.name).collect();
        assert_eq!(names, ["ijk", "ikj", "jik", "jki", "kij", "kji"].map(|o| format!("dgemm_{o}")));
    }
}
