//! Differential fuzzing: random nests, targets, options, sizes and overlaps.
//!
//! For a long run, and its counts of verdicts and transformations:
//!
//! ```text
//! POLYLOOM_SEEDS=0..3000 cargo test --test differential random_nests -- --nocapture
//! ```

mod generate;
mod shrink;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;
use polyloom::ir::{Fault, Op};
use polyloom::{DEFAULT_PASSES, Options, Target, Verdict};

use crate::harness::{Failure, Input, Kernel, Rows, TARGETS, Trial, tiny};
use generate::{Program, generate};

const QUICK_SEEDS: Range<u64> = 0..60;
/// The most statement instances in each of the runs of a program.
const WORK: [i64; 4] = [60, 2_000, 20_000, 100_000];
/// The most elements in an array, before it is widened for its subscripts.
const MAX_ELEMENTS: i64 = 50_000;
/// Further failures are only listed.
const MAX_SHRUNK: usize = 4;
/// A seed that takes longer is named, though it passes.
const SLOW: Duration = Duration::from_secs(5);
/// The quick slice must reach all of these, in new code that runs.
const EXPECTED: &[&str] =
    &["vectorized", "jammed", "packed", "tiled", "distributed", "forked", "masks"];

struct Case {
    program: Program,
    rotated: bool,
    target: Target,
    options: Options,
    inputs: Vec<Input>,
}

impl Case {
    fn new(seed: u64) -> Case {
        let random = &mut Rng::with_seed(seed);
        let program = generate(random);
        let preset = &TARGETS[random.usize(..TARGETS.len())];
        let mut target = if random.u8(..3) > 0 { tiny(preset) } else { preset.clone() };
        target.hosted = random.u8(..16) > 0;
        let known = polyloom::passes();
        let mut passes: Vec<&str> = DEFAULT_PASSES.split(',').collect();
        if random.u8(..8) == 0 {
            passes.remove(random.usize(..passes.len()));
        }
        let silent = known.iter().map(|pass| pass.name()).filter(|name| !name.starts_with("print"));
        let extra = random.choice(silent.filter(|&name| name != "schedule").collect::<Vec<_>>());
        if random.u8(..4) == 0 {
            passes.insert(random.usize(..passes.len()), extra.expect("there are passes"));
        }
        let options = Options {
            force: random.u8(..8) > 0,
            threads: random.u8(..3) == 0,
            passes: Some(passes.join(",")),
            ..Options::default()
        };
        let mut inputs = WORK.map(|work| input(random, &program, work)).to_vec();
        let mut hostile = input(random, &program, WORK[1]);
        let [host, guest] = [(); 2].map(|()| random.choice(&program.arrays).map(|array| array.0));
        if host != guest && !program.source.contains("restrict") {
            // A multiple of 8 elements keeps any other type aligned.
            hostile.overlap = Some((host.unwrap(), guest.unwrap(), 8 * random.usize(..12)));
        } else {
            hostile.malloc_fails = true;
        }
        if program.source.contains(" *A[") && random.bool() {
            hostile = Input { rows: Rows::Repeated, ..input(random, &program, WORK[1]) };
        }
        inputs.push(hostile);
        Case { program, rotated: random.bool(), target, options, inputs }
    }

    /// What happened to `source`, in words to count; or what went wrong.
    fn check(&self, source: &str) -> Result<BTreeSet<String>, Failure> {
        let Ok(kernel) = Kernel::translate(source, self.rotated) else { return Ok([].into()) };
        let trial = kernel.optimize(&self.target, &self.options);
        let mut seen = BTreeSet::new();
        for nest in &trial.optimized.nests {
            if nest.reason.contains("internal error") {
                return Err(Failure::Wrong(nest.reason.clone()));
            }
            if self.options.force && !nest.modelled {
                seen.insert(format!(
                    "not modelled: {}",
                    nest.reason.replace("only inner loops, as ", "")
                ));
            }
        }
        let is_optimized = |nest: &polyloom::Nest| nest.verdict == Verdict::Optimized;
        seen.insert("programs".into());
        if self.options.force {
            seen.insert("forced".into());
            seen.extend(
                trial
                    .optimized
                    .nests
                    .iter()
                    .all(is_optimized)
                    .then(|| "forced, all optimized".into()),
            );
        }
        for input in self.inputs.iter().filter(|_| !trial.optimized.replacements.is_empty()) {
            seen.insert("has new code".into());
            compare(&trial, input, &mut seen)?;
        }
        Ok(seen)
    }
}

/// Compares with the smallest arrays that hold the original's accesses, so that a stray one faults.
fn compare(trial: &Trial, input: &Input, seen: &mut BTreeSet<String>) -> Result<(), Failure> {
    let (largest, padding) = (input.sizes[3], input.sizes[4]);
    for rows in [largest, largest + 1, largest + 3, 2 * largest + 3, 2 * largest + 36] {
        let mut input = input.clone();
        input.sizes[3..5].copy_from_slice(&[rows, rows + padding]);
        match trial.compare(&input) {
            Err(Failure::BadInput(error)) if error.fault == Fault::OutOfFuel => {}
            Err(Failure::BadInput(_)) => continue,
            Err(failure) => return Err(Failure::Wrong(format!("{failure}\n{input:?}\n{trial}"))),
            // A subscript may run past its row, and yet stay in the array.
            Ok(run) if run.new_code == 0 && rows < largest + 3 => continue,
            Ok(run) if run.new_code == 0 => seen.extend(["fell back".into()]),
            Ok(run) => {
                let masks = trial.has_op(|op| matches!(op, Op::MaskedStore(_)));
                let facts = [
                    ("new code ran", true),
                    ("masks", masks),
                    ("allocated", run.mallocs > 0),
                    ("forked", run.forks > 0),
                    ("skewed", trial.transforms().any(|it| it.contains("a new loop"))),
                ];
                let facts = facts.into_iter().filter_map(|(word, holds)| holds.then_some(word));
                let verbs = trial.transforms().filter_map(|it| it.split(' ').next());
                seen.extend(facts.chain(verbs).map(String::from));
            }
        }
        break;
    }
    Ok(())
}

/// Sizes with at most `work` instances; then the largest of them, the rows' padding, and `a`.
fn input(random: &mut Rng, program: &Program, work: i64) -> Input {
    let mut sizes = [(); 3].map(|()| random.i64(0..=400));
    if random.u8(..4) == 0 {
        sizes = [sizes[0]; 3];
    }
    let rank = program.arrays.iter().map(|array| array.1).max().unwrap_or(1);
    let instances = |sizes: &[i64; 3]| -> i64 {
        let of = |loops: &Vec<usize>| loops.iter().map(|&size| sizes[size].max(1)).product::<i64>();
        program.work.iter().map(of).sum::<i64>() - program.work.len() as i64
    };
    while instances(&sizes) > work
        || sizes.iter().any(|size| size.pow(rank) > MAX_ELEMENTS.min(8 * work))
    {
        let only = random.usize(..4);
        for (position, size) in sizes.iter_mut().enumerate() {
            if only == position || only == 3 {
                *size = *size * 7 / 8;
            }
        }
    }
    let rest = [sizes.into_iter().fold(1, i64::max), random.i64(0..3), random.i64(1..100)];
    Input {
        sizes: [sizes, rest].concat(),
        threads: [1, 2, 3, 16][random.usize(..4)],
        rows: if random.bool() { Rows::Ascending } else { Rows::Shuffled },
        seed: random.u64(..),
        ..Input::default()
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("POLYLOOM_SEEDS") else { return QUICK_SEEDS };
    let ends =
        text.split_once("..").and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
    ends.map(|(start, end)| start..end).expect("POLYLOOM_SEEDS is a range, such as 0..3000")
}

#[test]
fn random_nests_keep_their_bits() {
    let (mut counts, mut failed) = (BTreeMap::<String, u32>::new(), Vec::new());
    for seed in seeds() {
        let case = Case::new(seed);
        let (start, outcome) = (Instant::now(), case.check(&case.program.source));
        if start.elapsed() > SLOW {
            println!("seed {seed} takes {:.0?}\n{}", start.elapsed(), case.program.source);
        }
        match outcome {
            Ok(seen) => {
                assert!(!seen.is_empty(), "seed {seed} is not valid:\n{}", case.program.source);
                seen.into_iter().for_each(|what| *counts.entry(what).or_default() += 1);
            }
            Err(_) if failed.len() >= MAX_SHRUNK => failed.push(seed),
            Err(_) => {
                let small = shrink::shrink(&case.program.source, |text| case.check(text).is_err());
                let (failure, Case { rotated, options, .. }) =
                    (case.check(&small).unwrap_err(), &case);
                println!("seed {seed}, rotated: {rotated}, {options:?}\n{small}\n{failure}\n");
                failed.push(seed);
            }
        }
    }
    counts.iter().for_each(|(what, count)| println!("{count:6} {what}"));
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    if seeds() == QUICK_SEEDS {
        let missing: Vec<_> = EXPECTED.iter().filter(|what| !counts.contains_key(**what)).collect();
        assert!(missing.is_empty(), "no seed reaches {missing:?}");
    }
}
