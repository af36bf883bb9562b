//! Runs IR on checked memory: the oracle for generated code.
//!
//! `compile` flattens each function into steps on 64-bit registers, one register and one step per
//! lane, so that `run` and `lanes` know only scalars. Flags, access classes and marks are promises
//! that are not checked. What LLVM calls poison is some fixed value here, not an error.

mod compile;
mod external;
mod fault;
mod lanes;
mod libm;
mod memory;
mod run;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;

use compile::Program;
use external::Team;
pub use fault::{Fault, RunError};
pub use lanes::Lane;
use memory::{Memory, Owner};

use super::{Module, VerifyError, verify_module};

/// The world that a [`Machine`] pretends to be.
#[derive(Clone, Debug)]
pub struct MachineSettings {
    /// How many instructions and terminators may still run.
    pub fuel: u64,
    /// Whether `fmuladd` rounds once.
    pub fma: bool,
    /// What `omp_get_max_threads` gives, and the most threads that `GOMP_parallel` starts.
    pub threads: u16,
    /// Whether `malloc` returns null, setting `errno` to `ENOMEM`.
    pub malloc_fails: bool,
}

impl Default for MachineSettings {
    fn default() -> MachineSettings {
        MachineSettings { fuel: 1_000_000_000, fma: true, threads: 4, malloc_fails: false }
    }
}

/// An interpreter for one module, with its memory.
///
/// Besides the module's functions, code may call `malloc`, `free`, `abort`, `__errno_location`,
/// `GOMP_parallel`, `GOMP_barrier`, `omp_get_max_threads`, `omp_get_level`, for that level
/// `omp_get_team_size` and `omp_get_ancestor_thread_num`, and `sqrt`, `exp`, `log`, `pow`, `sin`,
/// `cos` and `tanh` with their `float` forms.
/// These set `errno` as glibc does, unless the call is marked as having no effects.
/// Threads run one after another from barrier to barrier, each with its own `errno`.
///
/// ```
/// use polyloom::ir::{Fault, Lane, Machine, MachineSettings, parse};
///
/// let module = parse(
///     "func @scale(%A: ptr, %i: i64, %by: f64) {
///        %old = load f64 %A[%i]; %new = fmul %old, %by; store %new, %A[%i]; return
///      }",
/// )?;
/// let mut machine = Machine::new(&module, MachineSettings::default())?;
/// let array = machine.alloc_from(&[1.0, 2.0]);
/// machine.call("scale", &[array, 1, 1.5.to_lane()])?;
/// assert_eq!(machine.read::<f64>(array, 2)?, [1.0, 3.0]);
///
/// let error = machine.call("scale", &[array, 2, 0]).unwrap_err();
/// assert!(matches!(error.fault, Fault::OutOfBounds { offset: 16, .. }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Machine<'m> {
    /// May be changed between calls.
    pub settings: MachineSettings,
    programs: Rc<[Program<'m>]>,
    memory: Memory,
    calls: HashMap<&'m str, u64>,
    /// How many of the module's functions are running.
    depth: usize,
    /// The innermost parallel call, if one is running.
    team: Option<Team>,
    /// The address of the running thread's `errno`.
    errno: u64,
    pause: run::Pause,
}

impl<'m> Machine<'m> {
    /// Prepares to run `module`.
    ///
    /// # Errors
    ///
    /// If the module does not verify.
    pub fn new(module: &'m Module, settings: MachineSettings) -> Result<Machine<'m>, VerifyError> {
        verify_module(module)?;
        let mut memory = Memory::default();
        let errno = memory.allocate(vec![0; 4], Owner::Host);
        let programs = compile::module(module).into();
        Ok(Machine {
            settings,
            programs,
            memory,
            calls: HashMap::new(),
            depth: 0,
            team: None,
            errno,
            pause: Default::default(),
        })
    }

    /// Runs the module's function `name`. Arguments and results have one word per lane, as [`Lane`]
    /// converts them. An argument's surplus high bits are ignored; a result's are zero.
    ///
    /// # Errors
    ///
    /// On the first [`Fault`]. Memory stays as it was then, and the machine can be used again.
    pub fn call(&mut self, name: &str, args: &[u64]) -> Result<Vec<u64>, RunError> {
        let fail = |fault| RunError { function: name.to_owned(), place: None, fault };
        let found = self.programs.iter().position(|program| program.function.name == name);
        let index = found.ok_or_else(|| fail(Fault::UnknownFunction(name.to_owned())))?;
        let function = self.programs[index].function;
        let types = function.params().iter().map(|&param| function.ty(param));
        let lanes = types.flat_map(|ty| std::iter::repeat_n(ty, ty.lanes.into()));
        if lanes.clone().count() != args.len() {
            return Err(fail(Fault::WrongSignature(name.to_owned())));
        }
        let args: Vec<u64> = lanes.zip(args).map(|(ty, &bits)| ty.truncate(bits)).collect();
        self.run(index, &args).map_err(|error| *error)
    }

    /// The address of `bytes` new bytes of junk. Like every allocation, it is a multiple of 16 but
    /// not of 32, and far from all others.
    pub fn alloc(&mut self, bytes: usize) -> u64 {
        self.memory.allocate(memory::junk(bytes), Owner::Host)
    }

    /// The address of a new array that holds `values`.
    pub fn alloc_from<T: Lane>(&mut self, values: &[T]) -> u64 {
        self.memory.allocate(to_bytes(values), Owner::Host)
    }

    /// The `count` values at `address`.
    ///
    /// # Errors
    ///
    /// If they are not all in one live allocation.
    pub fn read<T: Lane>(&self, address: u64, count: usize) -> Result<Vec<T>, Fault> {
        let bytes = self.memory.peek(address, count.saturating_mul(size_of::<T>()))?;
        let words = bytes.chunks(size_of::<T>()).map(memory::word);
        Ok(words.map(T::from_lane).collect())
    }

    /// Puts `values` at `address`.
    ///
    /// # Errors
    ///
    /// If they would not all be in one live allocation.
    pub fn write<T: Lane>(&mut self, address: u64, values: &[T]) -> Result<(), Fault> {
        let bytes = to_bytes(values);
        self.memory.access(address, bytes.len(), true)?.copy_from_slice(&bytes);
        Ok(())
    }

    /// The value of `errno`, which starts as 0.
    pub fn errno(&self) -> i32 {
        self.read(self.errno, 1).expect("errno cannot be freed")[0]
    }

    /// Sets `errno`.
    pub fn set_errno(&mut self, value: i32) {
        self.write(self.errno, &[value]).expect("errno cannot be freed or shared");
    }

    /// How often the function `name`, of the module or external, has been entered.
    pub fn calls(&self, name: &str) -> u64 {
        self.calls.get(name).copied().unwrap_or(0)
    }

    /// How many results of `malloc` have not been freed.
    pub fn leaks(&self) -> usize {
        self.memory.live_heap_allocations()
    }
}

fn to_bytes<T: Lane>(values: &[T]) -> Vec<u8> {
    let bytes = |value: &T| value.to_lane().to_le_bytes().into_iter().take(size_of::<T>());
    values.iter().flat_map(bytes).collect()
}
