//! What the user asked for.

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
    pub jscop: crate::jscop::Exchange,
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
