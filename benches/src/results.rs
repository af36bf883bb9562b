//! What was measured, and the ratios and means that follow from it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::compiler::{Compiler, Role};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every run gave the output of clang's first.
    Same,
    Differs,
    /// It ran, but clang's build did not.
    Unchecked,
    Missing,
    Failed,
    Timeout,
}

impl Status {
    pub fn ran(self) -> bool {
        matches!(self, Status::Same | Status::Differs | Status::Unchecked)
    }
}

/// One compiler's build of one program.
#[derive(Debug, Serialize)]
pub struct Build {
    pub compiler: String,
    #[serde(skip)]
    pub role: Role,
    pub status: Status,
    pub compile_seconds: Option<f64>,
    /// One for each run.
    pub seconds: Vec<f64>,
    /// Over clang's build.
    pub speed_up: Option<f64>,
    /// The program's `note` lines, or why it failed.
    pub notes: Vec<String>,
}

impl Build {
    pub fn new(compiler: &Compiler) -> Build {
        Build {
            compiler: compiler.name.clone(),
            role: compiler.role,
            status: Status::Same,
            compile_seconds: None,
            seconds: Vec::new(),
            speed_up: None,
            notes: Vec::new(),
        }
    }

    /// The best time, if it counts. A peer's counts even with other bits; ours does not.
    pub fn best(&self) -> Option<f64> {
        let counts =
            if self.role.is_checked() { self.status == Status::Same } else { self.status.ran() };
        self.seconds.iter().copied().reduce(f64::min).filter(|_| counts)
    }
}

/// One program's results.
#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub builds: Vec<Build>,
    /// Our speed on one thread over that of the fastest peer, clang included.
    pub vs_best: Option<f64>,
    /// Our speed on one thread over that of OpenBLAS.
    pub vs_openblas: Option<f64>,
}

impl Row {
    pub fn new(name: &str, mut builds: Vec<Build>) -> Row {
        let fastest = |roles: &[Role]| {
            let chosen = builds.iter().filter(|build| roles.contains(&build.role));
            chosen.filter_map(Build::best).reduce(f64::min)
        };
        let ratio = |theirs: Option<f64>, ours: Option<f64>| Some(theirs? / ours?);
        let (clang, ours) = (fastest(&[Role::Reference]), fastest(&[Role::Ours]));
        let vs_best = ratio(fastest(&[Role::Reference, Role::Peer]), ours);
        let vs_openblas = ratio(fastest(&[Role::Yardstick]), ours);
        for build in &mut builds {
            build.speed_up = ratio(clang, build.best());
        }
        Row { name: name.into(), builds, vs_best, vs_openblas }
    }

    pub fn build(&self, compiler: &Compiler) -> Option<&Build> {
        self.builds.iter().find(|build| build.compiler == compiler.name)
    }

    /// Whether each of our builds is known to give clang's output.
    pub fn passed(&self) -> bool {
        self.builds.iter().all(|build| !build.role.is_checked() || build.status == Status::Same)
    }
}

/// A geometric mean, and how many programs it covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mean {
    pub value: f64,
    pub count: usize,
}

impl Mean {
    fn of(rows: &[Row], figure: impl Fn(&Row) -> Option<f64>) -> Option<Mean> {
        let logs: Vec<_> = rows.iter().filter_map(figure).map(f64::ln).collect();
        let count = logs.len();
        (count > 0).then(|| Mean { value: (logs.iter().sum::<f64>() / count as f64).exp(), count })
    }
}

/// The means over all programs. The maps are by compiler.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub speed_up: BTreeMap<String, Option<Mean>>,
    pub compile_seconds: BTreeMap<String, Option<Mean>>,
    pub vs_best: Option<Mean>,
    pub vs_openblas: Option<Mean>,
}

impl Summary {
    pub fn of(compilers: &[Compiler], rows: &[Row]) -> Summary {
        let by_compiler = |figure: fn(&Build) -> Option<f64>| {
            let mean = |compiler| Mean::of(rows, |row| figure(row.build(compiler)?));
            compilers.iter().map(|compiler| (compiler.name.clone(), mean(compiler))).collect()
        };
        Summary {
            speed_up: by_compiler(|build| build.speed_up),
            compile_seconds: by_compiler(|build| build.compile_seconds),
            vs_best: Mean::of(rows, |row| row.vs_best),
            vs_openblas: Mean::of(rows, |row| row.vs_openblas),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::Status::*;
    use super::*;

    /// clang, gcc, openblas, polyloom and polyloom-2t.
    pub fn compilers() -> Vec<Compiler> {
        crate::compiler::tests::compilers(&["--peers=gcc,openblas", "--threads=2"]).unwrap()
    }

    /// Takes each build's status and best time, in the order of `compilers`.
    pub fn row(name: &str, outcomes: [(Status, f64); 5]) -> Row {
        let build = |(compiler, (status, best)): (&Compiler, (Status, f64))| Build {
            status,
            seconds: vec![3.0 * best, best, 2.0 * best],
            compile_seconds: (status != Missing).then_some(0.5),
            ..Build::new(compiler)
        };
        Row::new(name, compilers().iter().zip(outcomes).map(build).collect())
    }

    #[test]
    fn neither_the_library_nor_our_threads_are_peers() {
        let row = row("a", [(Same, 8.0), (Differs, 4.0), (Differs, 1.0), (Same, 2.0), (Same, 0.5)]);
        let speed_ups: Vec<_> = row.builds.iter().map(|build| build.speed_up).collect();
        assert_eq!(speed_ups, [1.0, 2.0, 8.0, 4.0, 16.0].map(Some));
        assert_eq!((row.vs_best, row.vs_openblas), (Some(2.0), Some(0.5)));
    }

    #[test]
    fn clang_is_the_best_peer_when_the_others_are_slower_or_fail() {
        for gcc in [(Same, 16.0), (Failed, 1.0), (Timeout, 1.0)] {
            let row = row("a", [(Same, 8.0), gcc, (Missing, 1.0), (Same, 2.0), (Same, 1.0)]);
            assert_eq!((row.vs_best, row.vs_openblas, row.passed()), (Some(4.0), None, true));
        }
    }

    #[test]
    fn any_fault_of_clang_or_polyloom_fails_and_earns_no_speed_up() {
        for column in [0, 3, 4] {
            for status in [Differs, Unchecked, Missing, Failed, Timeout] {
                let mut outcomes = [(Same, 1.0); 5];
                outcomes[column].0 = status;
                let row = row("a", outcomes);
                assert_eq!((row.passed(), row.builds[column].speed_up), (false, None));
            }
        }
    }

    #[test]
    fn means_are_geometric_and_count_their_programs() {
        let rows = [
            row("a", [(Same, 2.0), (Same, 2.0), (Missing, 1.0), (Same, 1.0), (Same, 1.0)]),
            row("b", [(Same, 8.0), (Failed, 1.0), (Missing, 1.0), (Same, 1.0), (Same, 1.0)]),
        ];
        let summary = Summary::of(&compilers(), &rows);
        let ours = summary.speed_up["polyloom"].unwrap();
        assert!((ours.value - 4.0).abs() < 1e-12 && ours.count == 2, "{ours:?}");
        assert_eq!(summary.speed_up["gcc"], Some(Mean { value: 1.0, count: 1 }));
        assert_eq!(summary.vs_openblas, None);
    }
}
