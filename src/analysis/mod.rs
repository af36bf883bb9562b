//! Analyses of IR functions. They know nothing of isl or of schedules.

mod attributes;
mod evolution;
mod invariance;
mod loops;
mod rotation;
mod structure;

pub use attributes::deduce_attributes;
pub use evolution::{Evolution, Lookup, Need, Origin, Symbol, Test};
pub use invariance::Invariance;
pub use loops::{Loop, LoopId, Loops};
pub use structure::{Gate, Item, Structure};
