//! Differential fuzzing: random nests, targets, options, sizes and overlaps.
//!
//! For a long run, and its counts of verdicts and transformations:
//!
//! ```text
//! POLYLOOM_SEEDS=0..3000 cargo test --test differential random_nests -- --nocapture
//! ```

mod generate;
mod outlines;
mod shrink;
mod tally;

use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use polyloom::ir::{Fault, Op};
use polyloom::{DEFAULT_PASSES, Options, Target, optimize_with};

use crate::harness::{Failure, Input, Kernel, Rows, TARGETS, Trial, tiny};
use generate::{Program, generate};
use tally::{Actions, Tally};

const QUICK_SEEDS: Range<u64> = 0..60;
/// The most statement instances in each of the runs of a program.
const WORK: [i64; 4] = [60, 2_000, 20_000, 100_000];
/// The most elements in an array, before it is widened for its subscripts.
const MAX_ELEMENTS: i64 = 50_000;
/// Further failures are only listed.
const MAX_SHRUNK: usize = 4;
/// A seed that takes longer is named, though it passes.
const SLOW: Duration = Duration::from_secs(5);
const RAN: &str = "new code ran";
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
        let mut program = generate(random);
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
        if random.u8(..3) == 0 {
            passes.insert(random.usize(..passes.len()), extra.expect("there are passes"));
        }
        let mut options = Options {
            force: random.u8(..8) > 0,
            threads: random.u8(..3) == 0,
            passes: Some(passes.join(",")),
            ..Options::default()
        };
        if random.u8(..16) == 0 {
            options.budget = 2f64.powf(8.0 + 10.0 * random.f64()) as u64;
        }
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
        if random.u8(..6) == 0 {
            inputs = vec![inputs.swap_remove(random.usize(1..WORK.len()))];
            hostile.sizes = inputs[0].sizes.clone();
            program.source = program.with_constants(&hostile.sizes);
        }
        inputs.push(hostile);
        Case { program, rotated: random.bool(), target, options, inputs }
    }

    /// What happened to `source`, or what went wrong. `None` if it is not valid.
    fn check(&self, source: &str) -> Option<Result<Tally, Failure>> {
        let kernel = Kernel::translate(source, self.rotated).ok()?;
        let (actions, mut pipeline) =
            (Rc::new(Actions::default()), polyloom::pipeline(&self.options).unwrap());
        pipeline.observe(actions.clone());
        let optimized = optimize_with(&kernel.function, &self.target, &self.options, &pipeline);
        if let Some(nest) = optimized.nests.iter().find(|nest| nest.internal_error().is_some()) {
            return Some(Err(Failure::Wrong(nest.reason.clone())));
        }
        let (trial, mut seen) = (kernel.trial(&self.target, optimized), Tally::default());
        seen.verdicts(&trial.optimized.nests, &self.options);
        let mut inputs = self.inputs.iter().filter(|_| !trial.optimized.replacements.is_empty());
        let compared = inputs.try_for_each(|input| compare(&trial, input, &mut seen));
        if seen.count(RAN) > 0 {
            actions.all().into_iter().for_each(|action| seen.note(action));
        }
        Some(compared.map(|()| seen))
    }
}

/// Compares with the smallest arrays that hold the original's accesses, so that a stray one faults.
fn compare(trial: &Trial, input: &Input, seen: &mut Tally) -> Result<(), Failure> {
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
            Ok(run) if run.new_code == 0 => seen.note("fell back"),
            Ok(run) => {
                let masks = trial.has_op(|op| matches!(op, Op::MaskedStore(_)));
                let facts = [
                    (RAN, true),
                    ("masks", masks),
                    ("allocated", run.mallocs > 0),
                    ("forked", run.forks > 0),
                    ("in diagonals", trial.transforms().any(|it| it.contains("in diagonals"))),
                    ("on a new loop", trial.transforms().any(|it| it.contains("a new loop"))),
                ];
                let facts = facts.into_iter().filter_map(|(word, holds)| holds.then_some(word));
                let verbs = trial.transforms().filter_map(|it| it.split(' ').next());
                facts.chain(verbs).for_each(|word| seen.note(word));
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
    let (mut counts, mut failed) = (Tally::default(), Vec::new());
    for seed in seeds() {
        let case = Case::new(seed);
        let (start, outcome) = (Instant::now(), case.check(&case.program.source));
        if start.elapsed() > SLOW {
            println!("seed {seed} takes {:.0?}\n{}", start.elapsed(), case.program.source);
        }
        match outcome.unwrap_or_else(|| panic!("seed {seed} is invalid:\n{}", case.program.source))
        {
            Ok(seen) => counts.add(seen, seed),
            Err(_) if failed.len() >= MAX_SHRUNK => failed.push(seed),
            Err(_) => {
                let failure = |text: &str| case.check(text)?.err();
                let small = shrink::shrink(&case.program.source, |text| failure(text).is_some());
                let (failure, Case { rotated, options, .. }) = (failure(&small).unwrap(), &case);
                println!("seed {seed}, rotated: {rotated}, {options:?}\n{small}\n{failure}\n");
                failed.push(seed);
            }
        }
    }
    print!("{counts}");
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    if seeds() == QUICK_SEEDS {
        let missing: Vec<_> = EXPECTED.iter().filter(|what| counts.count(what) == 0).collect();
        assert!(missing.is_empty(), "no seed reaches {missing:?}");
        assert!(counts.forced_share() >= 0.8, "too few forced nests are transformed");
    }
}
