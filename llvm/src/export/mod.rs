//! Puts new code beside the regions that it replaces.
//!
//! Invariant: all that can fail is tried before a guard goes in, so a replacement is either
//! installed whole or leaves no trace.

mod attributes;
mod body;
mod earlier;
mod guard;
mod lower;
mod pending;
mod site;

use std::collections::HashSet;

use polyloom::{Replacement, Target};

pub use earlier::take_fallback;
pub use pending::{PREFIX, Pending};

use crate::import::Import;
use crate::sys::{Builder, Value};
use site::Site;

/// Installs each replacement, or says why it could not.
pub fn export(
    import: &mut Import,
    replacements: &[Replacement],
    target: &Target,
    pending: &mut Pending,
) -> Vec<Result<(), String>> {
    if replacements.is_empty() {
        return Vec::new();
    }
    resolve_aliases(import, replacements);
    let mut sites = Vec::new();
    let mut prepare = |replacement| {
        let site = Site::find(import, replacement)?;
        let run = pending.add(import.original, &replacement.code, target)?;
        sites.push((site, run));
        Ok(())
    };
    let results = replacements.iter().map(&mut prepare).collect();
    if !sites.is_empty() {
        extend_lifetimes(import, sites.iter().map(|(site, _)| site));
        earlier::retire(import, sites.iter().map(|(site, _)| site));
        guard::insert(import, &sites);
        attributes::drop_stale(import.original);
    }
    results
}

/// New code uses the local variables of its region outside their lifetimes, so those must go.
fn extend_lifetimes<'a>(import: &Import, sites: impl Iterator<Item = &'a Site<'a>> + Clone) {
    let is_inside =
        |marker: &&Value| sites.clone().any(|site| site.blocks.contains(&marker.block()));
    let inside = import.lifetime_markers.iter().filter(is_inside);
    let variables: HashSet<Value> = inside.map(|marker| marker.operand(0)).collect();
    for variable in variables.into_iter().filter(|it| it.is_instruction()) {
        // Blocks that were not imported may have markers too.
        let is_marker =
            |user: &Value| user.intrinsic().is_some_and(|it| it.starts_with("lifetime."));
        variable.users().into_iter().filter(is_marker).for_each(Value::erase);
    }
}

/// Makes the original use the values that import took its aliases for, so that the two agree on
/// what flows into and out of a region.
fn resolve_aliases(import: &mut Import, replacements: &[Replacement]) {
    let function = import.original;
    if replacements.iter().any(|it| it.region.entry == import.function.entry()) {
        // A guard needs a block before its region.
        let entry = function.entry();
        Builder::at_end(entry.insert_before("polyloom.entry")).jump(entry);
    }
    for (param, global) in std::mem::take(&mut import.thread_locals) {
        let start = function.entry().instructions().next().expect("a finished block");
        let address =
            Builder::before(start).intrinsic("threadlocal.address", &[global], global.ty());
        import.origins.insert(param, address);
    }
    for (alias, value) in std::mem::take(&mut import.aliases) {
        alias.replace_uses_with(import.origins.get(&value).copied().unwrap_or(alias.operand(0)));
        alias.erase();
    }
}
