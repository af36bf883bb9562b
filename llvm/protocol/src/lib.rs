//! What the `polyloom` program and its LLVM plugin tell each other.
//!
//! [`Settings`] go to the plugin as JSON in an environment variable. [`Record`]s come back as
//! lines of JSON in a file. This package links no LLVM, so that the program need not.

mod id;
mod record;
mod settings;

pub use id::{NestId, NestRange};
pub use record::Record;
pub use settings::Settings;
