//! What one run of a pass did, and what it cost.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

/// One run of a pass.
#[derive(Clone, Debug, Default)]
pub struct PassRecord {
    /// The pass.
    pub name: String,
    /// Whether it changed the Scop.
    pub changed: bool,
    /// How long it took, with the analyses that it asked for. No decision depends on this.
    pub time: Duration,
    /// The isl operations that it used.
    pub operations: u64,
    /// How often it did each kind of thing.
    pub counts: BTreeMap<&'static str, usize>,
    /// What it did, and what it could not do.
    pub remarks: Vec<String>,
}

/// A line with the costs and counts, then one for each remark, all as C comments.
impl Display for PassRecord {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let milliseconds = self.time.as_secs_f64() * 1e3;
        write!(f, "//   {}: {milliseconds:.1} ms, {} operations", self.name, self.operations)?;
        self.counts.iter().try_for_each(|(action, count)| write!(f, ", {count} {action}"))?;
        self.remarks.iter().try_for_each(|remark| write!(f, "\n//     {remark}"))
    }
}
