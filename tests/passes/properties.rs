//! Every pass, alone and in random orders, keeps the results of random nests.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::nests::nest;
use crate::support::{compare, forced, seeds, story, transform};

const PASSES: [&str; 8] = [
    "simplify",
    "forward-op-tree",
    "delicm",
    "privatize",
    "privatize-arrays",
    "dead-code",
    "expand",
    "flatten",
];

/// Returns the passes that changed something, if the new code ran.
fn check(seed: u64, passes: &str) -> BTreeSet<String> {
    println!("seed {seed}: {passes}");
    let function = nest(seed, 2 + seed as usize % 4);
    let (optimized, log) = transform(&function, &forced(passes));
    let mut ran = false;
    for sizes in [[1, 1], [2, 0], [3, 5], [6, 4]] {
        ran |= compare(&function, &optimized, &sizes)
            .unwrap_or_else(|error| panic!("{error}\n{}", story(&log)));
    }
    let changes = log.into_iter().filter(|(record, _)| ran && record.changed);
    changes.map(|(record, _)| record.name).collect()
}

#[test]
fn each_pass_alone_keeps_the_results() {
    for pass in PASSES {
        let changed = seeds(40).filter(|&seed| check(seed, pass).contains(pass)).count();
        assert!(changed > 0, "`{pass}` never did anything");
    }
}

#[test]
fn passes_in_random_orders_keep_the_results() {
    let mut changed = BTreeSet::new();
    for seed in seeds(100) {
        let mut random = Rng::with_seed(seed);
        let mut passes: Vec<&str> = (0..5).map(|_| PASSES[random.usize(..PASSES.len())]).collect();
        if random.usize(..3) == 0 {
            passes.insert(3 + random.usize(..3), "schedule");
        }
        changed.extend(check(seed + 1000, &passes.join(",")));
    }
    assert_eq!(changed.len(), PASSES.len() + 1, "only {changed:?} did anything");
}

#[test]
fn the_default_pipeline_keeps_the_results() {
    let changed: BTreeSet<String> =
        seeds(40).flat_map(|seed| check(seed + 2000, polyloom::DEFAULT_PASSES)).collect();
    let all = polyloom::DEFAULT_PASSES.split(',').map(|pass| pass.trim_end_matches('?'));
    for pass in all.filter(|pass| PASSES.contains(pass)) {
        assert!(changed.contains(pass), "`{pass}` never did anything");
    }
}
