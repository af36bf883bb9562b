//! What the user asked for.

use std::path::PathBuf;

/// Settings of one call of [`optimize`](crate::optimize).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Run loops on several threads, through the OpenMP runtime.
    pub threads: bool,
    /// For tests: no profit test and no size threshold. Safety checks stay.
    pub force: bool,
    /// The Scop passes to run, by name and separated by commas; `None` for the default pipeline.
    pub passes: Option<String>,
    /// How many isl operations one region may use before it is left as it was.
    pub budget: u64,
    /// Print each Scop and its new loops to standard error.
    pub dump: bool,
    /// Give each verdict its [drawings](crate::explain::Drawing).
    pub draw: bool,
    /// Make new code count its entries, failed checks and cycles; see [`crate::COUNTERS`].
    pub count: bool,
    /// Where to export and import jscop files.
    pub jscop: Exchange,
}

/// Where [`optimize`](crate::optimize) writes and looks for the jscop file of each region, which is
/// named `function___%entry---%exit.jscop`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exchange {
    /// A folder to write the files to.
    pub export: Option<PathBuf>,
    /// A folder to read them from. A region that has no file there is optimized as usual.
    pub import: Option<PathBuf>,
    /// The files that are read end in `.jscop.SUFFIX`.
    pub suffix: Option<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            threads: false,
            force: false,
            passes: None,
            budget: 5_000_000,
            dump: false,
            draw: false,
            count: false,
            jscop: Default::default(),
        }
    }
}
