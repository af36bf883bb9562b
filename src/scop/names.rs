//! What the source calls the parts of a Scop.

use cranelift_entity::EntityRef;

use super::{ArrayId, Scop, Storage};

impl Scop {
    /// The variable that `array` is, or is a copy of. The names of temporaries say more, to be unique.
    pub(crate) fn variable(&self, array: ArrayId) -> &str {
        let name = self.arrays[array].name.as_str();
        if !matches!(self.arrays[array].storage, Storage::Temporary(_)) {
            return name;
        }
        let name = name.trim_start_matches("copy of ").trim_end_matches(".private");
        name.strip_suffix(&array.index().to_string()).unwrap_or(name)
    }
}
