//! The functions of the C library and of the OpenMP runtime that a module may call.

use super::libm::Math;
use super::memory::{Owner, junk};
use super::run::{Pause, Stop};
use super::{Fault, Machine};
use crate::ir::{Callee, Effects, Type};

const ENOMEM: i32 = 12;

/// `malloc` fails on more bytes than this, rather than exhaust the host.
const LARGEST_MALLOC: u64 = 1 << 30;

/// Functions have addresses from here on, far below all memory.
const FIRST_FUNCTION: u64 = 0x1000;

pub(super) fn function_address(index: usize) -> u64 {
    FIRST_FUNCTION + index as u64
}

#[derive(Clone, Copy)]
pub(super) enum External {
    Malloc,
    Free,
    Abort,
    ErrnoLocation,
    Parallel,
    Barrier,
    MaxThreads,
    Level,
    TeamSize,
    ThreadNumber,
    Math { function: Math, sets_errno: bool },
}

/// The threads of a parallel call.
#[derive(Clone, Copy)]
pub(super) struct Team {
    /// How many parallel calls are in progress.
    level: u64,
    size: u16,
    running: u16,
}

impl Team {
    /// Outside all parallel calls.
    const INITIAL: Team = Team { level: 0, size: 1, running: 0 };
}

impl External {
    /// The function for a call with these types, which may leave out the result.
    pub(super) fn find(
        callee: &Callee,
        args: &[Type],
        result: Option<Type>,
    ) -> Result<External, Fault> {
        let (ptr, int) = (Type::PTR, Type::I32);
        let (external, (params, gives)) = match callee.name.as_str() {
            "malloc" => (External::Malloc, (vec![Type::I64], Some(ptr))),
            "free" => (External::Free, (vec![ptr], None)),
            "abort" => (External::Abort, (vec![], None)),
            "__errno_location" => (External::ErrnoLocation, (vec![], Some(ptr))),
            "GOMP_parallel" => (External::Parallel, (vec![ptr, ptr, int, int], None)),
            "GOMP_barrier" => (External::Barrier, (vec![], None)),
            "omp_get_max_threads" => (External::MaxThreads, (vec![], Some(int))),
            "omp_get_level" => (External::Level, (vec![], Some(int))),
            "omp_get_team_size" => (External::TeamSize, (vec![int], Some(int))),
            "omp_get_ancestor_thread_num" => (External::ThreadNumber, (vec![int], Some(int))),
            name => {
                let unknown = || Fault::UnknownFunction(name.to_owned());
                let function = Math::named(name).ok_or_else(unknown)?;
                let sets_errno = callee.effects != Effects::None;
                (External::Math { function, sets_errno }, function.signature())
            }
        };
        if args == params && (result.is_none() || result == gives) {
            Ok(external)
        } else {
            Err(Fault::WrongSignature(callee.name.clone()))
        }
    }
}

impl Machine<'_> {
    /// Runs `external`. One without a result gives 0.
    pub(super) fn call_external(&mut self, external: External, args: &[u64]) -> Result<u64, Stop> {
        let team = self.team.unwrap_or(Team::INITIAL);
        Ok(match external {
            External::Malloc if self.settings.malloc_fails || args[0] > LARGEST_MALLOC => {
                self.write(self.errno, &[ENOMEM])?;
                0
            }
            External::Malloc => self.memory.allocate(junk(args[0] as usize), Owner::Heap),
            External::Free if args[0] == 0 => 0,
            External::Free => self.memory.free(args[0]).map(|()| 0)?,
            External::Abort => return Err(Fault::Abort.into()),
            External::ErrnoLocation => self.errno,
            External::Parallel => self.parallel(args[0], args[1], args[2]).map(|()| 0)?,
            External::Barrier if team.size == 1 => 0,
            External::Barrier => {
                self.pause.is_on = !self.pause.is_on;
                return if self.pause.is_on { Err(Fault::Barrier.into()) } else { Ok(0) };
            }
            External::MaxThreads => self.max_threads().into(),
            External::Level => team.level,
            // Only the innermost team is known.
            External::TeamSize | External::ThreadNumber if args[0] != team.level => u32::MAX.into(),
            External::TeamSize => team.size.into(),
            External::ThreadNumber => team.running.into(),
            External::Math { function, sets_errno } => {
                let (result, errno) = function.apply(args);
                if let Some(errno) = errno.filter(|_| sets_errno) {
                    self.write(self.errno, &[errno])?;
                }
                result
            }
        })
    }

    fn max_threads(&self) -> u16 {
        self.settings.threads.max(1)
    }

    /// Runs `body(data)` on each thread of a new team. A request for 0 threads asks for all.
    fn parallel(&mut self, body: u64, data: u64, requested: u64) -> Result<(), Stop> {
        let index = body.wrapping_sub(FIRST_FUNCTION) as usize;
        let function = self.programs.get(index).ok_or(Fault::WildAddress(body))?.function;
        if !function.params().iter().map(|&param| function.ty(param)).eq([Type::PTR]) {
            return Err(Fault::WrongSignature(function.name.clone()).into());
        }
        let outer = self.team;
        let outcome = if let Some(outer) = outer {
            // As in the real runtimes by default, a nested call starts no threads.
            self.team = Some(Team { level: outer.level + 1, ..Team::INITIAL });
            self.run(index, &[data]).map(drop).map_err(Stop::Inside)
        } else {
            let all = self.max_threads();
            let size = if requested == 0 { all } else { requested.min(all.into()) as u16 };
            self.run_team(size, index, data)
        };
        self.team = outer;
        outcome
    }

    /// Runs each thread up to its next barrier, again and again, until all have ended.
    fn run_team(&mut self, size: u16, body: usize, data: u64) -> Result<(), Stop> {
        // Thread 0 is the caller itself, and keeps its `errno`.
        let callers = self.errno;
        let errno = |running: u16| {
            if running == 0 { callers } else { self.memory.allocate(junk(4), Owner::Host) }
        };
        let mut threads: Vec<(u64, Pause)> =
            (0..size).map(errno).map(|errno| (errno, Pause::default())).collect();
        loop {
            let outcome = (0..size).zip(&mut threads).try_for_each(|(running, (errno, pause))| {
                (self.team, self.errno, self.pause) =
                    (Some(Team { level: 1, size, running }), *errno, std::mem::take(pause));
                self.memory.start_thread(running);
                let outcome = self.run(body, &[data]);
                *pause = std::mem::take(&mut self.pause);
                outcome
                    .map(drop)
                    .or_else(|error| if pause.is_on { Ok(()) } else { Err(Stop::Inside(error)) })
            });
            self.errno = callers;
            self.memory.join_threads();
            outcome?;
            match threads.iter().filter(|(_, pause)| pause.is_on).count() {
                0 => return Ok(()),
                waiting if waiting < threads.len() => return Err(Fault::Barrier.into()),
                _ => {}
            }
        }
    }
}
