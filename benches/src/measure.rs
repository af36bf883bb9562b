//! Builds, checks and times the programs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use indicatif::ProgressBar;

use crate::args::Size;
use crate::build::Builder;
use crate::compiler::{Compiler, Role};
use crate::process::{self, Failure};
use crate::program::Program;
use crate::protocol::{self, Reading};
use crate::results::{Build, Row, Status};

pub struct Bench<'a> {
    pub builder: Builder,
    /// The reference comes first.
    pub compilers: &'a [Compiler],
    pub size: Size,
    pub runs: u32,
    pub timeout: Duration,
    pub progress: ProgressBar,
}

impl Bench<'_> {
    pub fn measure_all(&self, programs: &[Program]) -> Vec<Row> {
        self.progress.enable_steady_tick(Duration::from_secs(1));
        let mut rows = Vec::new();
        for program in programs {
            if self.progress.is_hidden() {
                eprintln!("[{}/{}] {}", rows.len() + 1, programs.len(), program.name);
            }
            rows.push(self.measure(program));
            self.progress.inc(1);
        }
        self.progress.finish_and_clear();
        rows
    }

    fn measure(&self, program: &Program) -> Row {
        let mut entrants = Vec::new();
        for compiler in self.compilers {
            let Some(source) = compiler.source(program) else { continue };
            self.progress.set_message(format!("{}: building with {}", program.name, compiler.name));
            let mut build = Build::new(compiler);
            let binary = self.builder.build(compiler, source);
            match &binary {
                Ok(binary) => build.compile_seconds = Some(binary.compile_seconds),
                Err(failure) => self.fail(&mut build, "compiling", failure),
            }
            entrants.push((compiler, binary.ok(), build));
        }

        // Each round runs every build once, so that a slow spell of the machine hits all alike.
        let mut expected = None;
        for round in 1..=self.runs {
            for (compiler, binary, build) in &mut entrants {
                let Some(binary) = binary.as_ref().filter(|_| build.status.ran()) else { continue };
                let (name, runs) = (&compiler.name, self.runs);
                self.progress.set_message(format!("{}: {name}, run {round}/{runs}", program.name));
                match self.run(compiler, &binary.path) {
                    Ok(Reading { seconds, answer, notes }) => {
                        build.seconds.push(seconds);
                        build.notes = notes;
                        match &expected {
                            Some(expected) if answer != *expected => build.status = Status::Differs,
                            None if compiler.role == Role::Reference => expected = Some(answer),
                            None => build.status = Status::Unchecked,
                            Some(_) => {}
                        }
                    }
                    Err(failure) => self.fail(build, "running", &failure),
                }
            }
        }
        Row::new(&program.name, entrants.into_iter().map(|(.., build)| build).collect())
    }

    fn run(&self, compiler: &Compiler, binary: &Path) -> Result<Reading, Failure> {
        let mut command = Command::new(binary);
        command.args(self.size.argument());
        for variable in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"] {
            command.env(variable, compiler.threads.to_string());
        }
        process::run(&mut command, self.timeout).map(protocol::read)
    }

    fn fail(&self, build: &mut Build, step: &str, failure: &Failure) {
        let (status, why) = match failure {
            Failure::NotFound => (Status::Missing, "no such program".into()),
            Failure::TimedOut => (Status::Timeout, format!("over {} s", self.timeout.as_secs())),
            Failure::Failed(why) => (Status::Failed, why.clone()),
        };
        build.status = status;
        build.notes = vec![format!("{step}: {why}")];
    }
}
