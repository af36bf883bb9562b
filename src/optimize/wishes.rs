//! What the directives on its loops decide about a whole region.

use std::borrow::Cow;

use crate::Options;
use crate::ir::{Directives, Function};

/// The verdict on a nest with a loop that must be left alone.
pub const TURNED_OFF: &str = "it has a loop that is marked `polyloom off`";

/// The directives of all loops in `region`, which is a candidate's copy.
pub(super) struct Wishes(Vec<Directives>);

impl Wishes {
    pub fn of(region: &Function) -> Wishes {
        Wishes(region.blocks.values().map(|block| block.hints.directives).collect())
    }

    /// Whether some loop asks for another order.
    pub fn reorder(&self) -> bool {
        self.0.iter().any(Directives::reorders)
    }

    /// `options`, with the loops' say on threads. One loop that forbids them is enough.
    pub fn adjust<'a>(&self, options: &'a Options) -> Cow<'a, Options> {
        match self.0.iter().filter_map(|directives| directives.threads).min() {
            Some(threads) => Cow::Owned(Options { threads, ..options.clone() }),
            None => Cow::Borrowed(options),
        }
    }
}
