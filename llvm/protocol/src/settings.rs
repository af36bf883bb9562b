//! The options of `polyloom cc` and `polyloom opt`.

use std::path::PathBuf;

use polyloom::{Options, Target};
use serde::{Deserialize, Serialize};

use crate::NestRange;

// A field `name` here is `--name` for `opt` and `-fpolyloom-name` for `cc`, and reaches the plugin.
// Its comment is its help text.
/// What the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Run loops on several threads, through the OpenMP runtime
    #[arg(long)]
    pub threads: bool,
    /// Optimize only the loops that are marked `polyloom on`
    #[arg(long)]
    pub opt_in: bool,
    /// Optimize only the nests with these ids from the report: one, FIRST-LAST, or none
    #[arg(long, value_name = "IDS")]
    pub only: Option<NestRange>,
    /// For tests: skip the profit test and the size threshold; safety checks stay
    #[arg(long)]
    pub force: bool,
    /// Write the verdict on each loop nest to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Run these Scop passes, separated by commas, instead of the default ones
    #[arg(long, value_name = "LIST", value_parser = pass_list)]
    pub passes: Option<String>,
    /// Shape vectors and register tiles for sse2, avx2, avx512 or neon, instead of for the target
    #[arg(long, value_name = "NAME", value_parser = target_name)]
    pub target: Option<String>,
    /// Tile for caches of these sizes, in KiB, instead of the target's
    #[arg(long, value_name = "L1,L2,L3", value_parser = cache_sizes)]
    pub caches: Option<[u64; 3]>,
    /// Write the model of each region to DIR, as a jscop file
    #[arg(long, value_name = "DIR")]
    pub export_jscop: Option<PathBuf>,
    /// Take contexts, accesses and schedules from the jscop files in DIR
    #[arg(long, value_name = "DIR")]
    pub import_jscop: Option<PathBuf>,
    /// Import the files that end in .jscop.SUFFIX
    #[arg(long, value_name = "SUFFIX")]
    pub import_jscop_suffix: Option<String>,
    /// Print each Scop and its new loops to standard error
    #[arg(long)]
    pub dump: bool,
    /// Make the program print each region's entries, failed checks and cycles as it exits
    #[arg(long)]
    pub count: bool,
    /// Give each verdict its drawings.
    #[arg(skip)]
    pub draw: bool,
    /// The compiler's flags leave unrolling on, so only a pragma can have turned it off for a loop.
    #[arg(skip)]
    pub unrolls: bool,
}

fn pass_list(text: &str) -> Result<String, polyloom::pass::UnknownPass> {
    polyloom::pipeline(&Options { passes: Some(text.into()), ..Options::default() })?;
    Ok(text.into())
}

fn target_name(text: &str) -> Result<String, <Target as std::str::FromStr>::Err> {
    text.parse::<Target>().map(|_| text.into())
}

fn cache_sizes(text: &str) -> Result<[u64; 3], &'static str> {
    let size = |part: &str| part.trim().parse().ok().filter(|size| (1..=1 << 20).contains(size));
    let sizes: Option<Vec<u64>> = text.split(',').map(size).collect();
    sizes.and_then(|sizes| sizes.try_into().ok()).ok_or("expected three sizes from 1 to 1048576")
}

impl Settings {
    /// The environment variable that carries the settings to the plugin. There, `report` names
    /// the file that the plugin appends its [`Record`](crate::Record)s to.
    pub const VARIABLE: &str = "POLYLOOM_SETTINGS";

    /// The part that concerns the optimizer.
    pub fn options(&self) -> Options {
        Options {
            threads: self.threads,
            force: self.force,
            passes: self.passes.clone(),
            dump: self.dump,
            count: self.count,
            draw: self.draw,
            jscop: polyloom::jscop::Exchange {
                export: self.export_jscop.clone(),
                import: self.import_jscop.clone(),
                suffix: self.import_jscop_suffix.clone(),
            },
            ..Options::default()
        }
    }

    /// Whether jscop files are exported or imported.
    pub fn uses_jscop(&self) -> bool {
        self.export_jscop.is_some() || self.import_jscop.is_some()
    }

    /// `target`, with what the user has overridden.
    pub fn adjust(&self, mut target: Target) -> Target {
        if let Some(shape) = self.target.as_ref().and_then(|name| name.parse::<Target>().ok()) {
            // How a multiply-add rounds, and what the C library offers, are not the user's to change.
            target = Target { fma: target.fma, hosted: target.hosted, ..shape };
        }
        let Some([l1_bytes, l2_bytes, l3_bytes]) = self.caches.map(|all| all.map(|kib| kib << 10))
        else {
            return target;
        };
        Target { l1_bytes, l2_bytes, l3_bytes, ..target }
    }

    /// The value for [`Settings::VARIABLE`]. Fails on a path that is not UTF-8.
    pub fn encode(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    /// Reads [`Settings::VARIABLE`]; the defaults if it is not set.
    pub fn from_environment() -> serde_json::Result<Settings> {
        std::env::var(Settings::VARIABLE)
            .map_or_else(|_| Ok(Settings::default()), |json| serde_json::from_str(&json))
    }
}
