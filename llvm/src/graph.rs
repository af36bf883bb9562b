//! Reachability, over blocks, values or functions.

use std::collections::HashSet;
use std::hash::Hash;

/// All that `next` leads to from `start`, with `start` itself.
pub fn closure<T: Copy + Eq + Hash>(
    start: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Vec<T>,
) -> HashSet<T> {
    let mut pending: Vec<T> = start.into_iter().collect();
    let mut found: HashSet<T> = pending.iter().copied().collect();
    while let Some(item) = pending.pop() {
        pending.extend(next(item).into_iter().filter(|&it| found.insert(it)));
    }
    found
}
