//! Counts of what the fuzzer has reached.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use polyloom::pass::{Observer, PassRecord};
use polyloom::scop::Scop;
use polyloom::{Nest, Options, Verdict};

const FORCED: &str = "forced nests";
const OPTIMIZED: &str = "forced nests, optimized";
const TRANSFORMED: &str = "forced nests, optimized and with a transformation in the report";

/// For each fact, how often it was seen, and the first seed that showed it.
#[derive(Default)]
pub struct Tally(BTreeMap<String, (usize, u64)>);

impl Tally {
    /// Notes a fact about one program, however often it holds there.
    pub fn note(&mut self, fact: impl Into<String>) {
        self.0.insert(fact.into(), (1, 0));
    }

    pub fn verdicts(&mut self, nests: &[Nest], options: &Options) {
        self.note("programs");
        if !options.force || options.budget < Options::default().budget {
            return;
        }
        let optimized = || nests.iter().filter(|nest| nest.verdict == Verdict::Optimized);
        let transformed = optimized().filter(|nest| !nest.transforms.is_empty());
        let counts = [nests.len(), optimized().count(), transformed.count()];
        for (fact, count) in [FORCED, OPTIMIZED, TRANSFORMED].into_iter().zip(counts) {
            self.0.insert(fact.into(), (count, 0));
        }
        for nest in nests.iter().filter(|nest| !nest.modelled) {
            self.note(format!(
                "not modelled: {}",
                nest.reason.replace("only inner loops, as ", "")
            ));
        }
    }

    pub fn add(&mut self, program: Tally, seed: u64) {
        for (fact, (count, _)) in program.0 {
            self.0.entry(fact).or_insert((0, seed)).0 += count;
        }
    }

    pub fn count(&self, fact: &str) -> usize {
        self.0.get(fact).map_or(0, |seen| seen.0)
    }

    pub fn forced_share(&self) -> f64 {
        self.count(TRANSFORMED) as f64 / self.count(FORCED) as f64
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut all = self.0.iter();
        all.try_for_each(|(fact, (count, seed))| writeln!(f, "{count:6} {fact} (seed {seed})"))
    }
}

/// Gathers what the passes do, most of which no report names.
#[derive(Default)]
pub struct Actions(RefCell<BTreeSet<String>>);

impl Actions {
    pub fn all(&self) -> BTreeSet<String> {
        self.0.take()
    }
}

impl Observer for Actions {
    fn after(&self, record: &PassRecord, _: &Scop) {
        let actions = record.counts.keys().map(|action| format!("pass {}: {action}", record.name));
        let change = record.changed.then(|| format!("pass {}", record.name));
        self.0.borrow_mut().extend(actions.chain(change));
    }
}
