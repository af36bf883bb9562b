//! The entries of the report.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use polyloom::explain::Explanation;
use polyloom::{Nest, Verdict};
use serde::{Deserialize, Serialize};

use crate::NestId;

/// The verdict on one loop nest, as the report shows it. See [`Nest`] for the fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The function's name in the source.
    pub function: String,
    /// The same without parameters.
    pub name: String,
    /// The function's name for the linker.
    pub symbol: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<NestId>,
    pub verdict: String,
    pub modelled: bool,
    pub reason: String,
    pub transforms: Vec<String>,
    pub checks: Vec<String>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// With the symbol for all the function's names, and without what only LLVM knows.
impl From<Nest> for Record {
    fn from(nest: Nest) -> Record {
        Record {
            function: nest.function.clone(),
            name: nest.function.clone(),
            last_line: None,
            id: None,
            symbol: nest.function,
            file: nest.loc.as_ref().map(|loc| loc.file.to_string()),
            line: nest.loc.as_ref().map(|loc| loc.line),
            column: nest.loc.map(|loc| loc.column).filter(|&column| column != 0),
            verdict: nest.verdict.name().to_owned(),
            modelled: nest.modelled,
            reason: nest.reason,
            transforms: nest.transforms,
            checks: nest.checks,
            explanation: nest.explanation,
        }
    }
}

impl Record {
    /// Whether new code replaces all or part of the nest.
    pub fn is_optimized(&self) -> bool {
        self.verdict == Verdict::Optimized.name()
    }

    /// Appends to a log in one write, so that several compilers can share it.
    pub fn append(records: &[Record], log: &Path) -> io::Result<()> {
        let mut lines = Vec::new();
        for record in records {
            serde_json::to_writer(&mut lines, record)?;
            lines.push(b'\n');
        }
        OpenOptions::new().create(true).append(true).open(log)?.write_all(&lines)
    }

    /// Reads all that was appended to a log.
    pub fn read(log: &Path) -> io::Result<Vec<Record>> {
        let lines = std::fs::read_to_string(log)?;
        lines.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}
