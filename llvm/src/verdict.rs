//! The verdicts that the plugin gives or amends, where the optimizer could not.

use std::collections::HashMap;

use polyloom::{Nest, Verdict, ir};

use crate::marks;
use crate::sys::{Block, Function, Loop};

/// Rejects each nest of `function` that has had no verdict yet.
pub fn reject_all(function: Function, loops: &[Loop], reason: &str) -> Vec<Nest> {
    let is_new = |nest: &&Loop| {
        let mut inner = loops.iter().filter(|lp| nest.blocks.contains(&lp.header));
        inner.any(|lp| marks::hints(lp).visited.is_none())
    };
    let reject = |nest: &Loop| Nest {
        function: function.name(),
        // Nothing was imported, and the report does not show blocks.
        header: ir::Block::from_u32(0),
        loc: marks::hints(nest).loc,
        verdict: Verdict::Rejected,
        modelled: false,
        reason: reason.to_owned(),
        transforms: Vec::new(),
        checks: Vec::new(),
        explanation: Default::default(),
    };
    loops.iter().filter(|lp| lp.depth == 1).filter(is_new).map(reject).collect()
}

/// What export made of one replacement.
pub struct Outcome {
    pub blocks: Vec<Block>,
    pub speed: u32,
    pub result: Result<(), String>,
}

/// Takes back the verdict of each nest whose new code could not be installed.
pub fn amend(
    nests: &mut [Nest],
    blocks: &HashMap<ir::Block, Block>,
    loops: &[Loop],
    outcomes: &[Outcome],
) {
    for nest in nests.iter_mut().filter(|nest| nest.verdict == Verdict::Optimized) {
        let header = blocks.get(&nest.header);
        let Some(lp) = loops.iter().find(|lp| Some(&lp.header) == header) else { continue };
        let own = outcomes.iter().filter(|it| it.blocks.iter().any(|it| lp.blocks.contains(it)));
        let Some(error) = own.clone().find_map(|it| it.result.as_ref().err()) else { continue };
        if own.clone().any(|it| it.result.is_ok()) {
            nest.reason += &format!("; some of the new code was dropped: {error}");
        } else {
            nest.verdict = Verdict::Unchanged;
            nest.reason = format!("the new code was dropped: {error}");
            nest.transforms.clear();
            nest.checks.clear();
        }
    }
}
