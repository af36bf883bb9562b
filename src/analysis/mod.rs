//! Analyses of IR functions. They know nothing of isl or of schedules.

mod evolution;
mod invariance;
mod loops;
mod structure;

pub use evolution::{Evolution, Need, Origin, Symbol, Test};
pub use invariance::Invariance;
pub use loops::{Loop, LoopId, Loops};
pub use structure::{Gate, Item, Structure};
