//! Optimizes a function, runs the old and the new code in the interpreter, and compares them.
//!
//! ```ignore
//! let kernel = Kernel::new("void f(int n, double A[n][n]) { ... }");
//! kernel.forced(&Target::AVX2).did("vectorized").runs(&[37]);
//! ```

use polyloom::ir::{
    Callee, Effects, Function, Lane, Machine, MachineSettings, Module, Op, RunError, Terminator,
    Type, parse,
};
use polyloom::{Optimized, Options, Target, optimize};

use crate::c::{Number, Param, Translation, translate};

/// An empty function that is called wherever new code has run in place of a region.
const WITNESS: &str = "witness";
/// What `errno` holds before a run.
const FIRST_ERRNO: i32 = 77;

/// Every preset.
pub const TARGETS: [Target; 4] = [Target::SSE2, Target::AVX2, Target::AVX512, Target::NEON];

/// `target` with caches so small that small arrays span several tiles.
pub fn tiny(target: &Target) -> Target {
    Target { l1_bytes: 1 << 10, l2_bytes: 4 << 10, l3_bytes: 16 << 10, ..target.clone() }
}

/// The default options, forced.
pub fn forced() -> Options {
    Options { force: true, ..Options::default() }
}

/// The default options, forced and with threads.
pub fn threaded() -> Options {
    Options { threads: true, ..forced() }
}

/// A function to optimize, with the shapes of its arrays.
pub struct Kernel {
    pub function: Function,
    source: String,
    params: Vec<Param>,
    lengths: Module,
}

/// What a kernel is called with. Arrays and floating-point parameters get random values.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The integer parameters, in order.
    pub sizes: Vec<i64>,
    /// The array with the second name starts this many elements into that with the first.
    pub overlap: Option<(&'static str, &'static str, usize)>,
    /// How many threads the OpenMP runtime has; 0 counts as 1.
    pub threads: u16,
    pub malloc_fails: bool,
    pub rows: Rows,
    pub seed: u64,
}

/// How the rows that a table points to lie in memory.
#[derive(Clone, Copy, Debug, Default)]
pub enum Rows {
    #[default]
    Ascending,
    Shuffled,
    /// Two entries point to one row.
    Repeated,
}

impl Rows {
    fn arrange(self, table: &mut [u64], random: &mut fastrand::Rng) {
        match self {
            Rows::Shuffled => random.shuffle(table),
            Rows::Repeated if table.len() > 1 => table[random.usize(1..table.len())] = table[0],
            _ => {}
        }
    }
}

impl Input {
    pub fn new(sizes: &[i64]) -> Input {
        Input { sizes: sizes.to_vec(), threads: 3, ..Input::default() }
    }
}

/// What a run did, besides its results.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// How often new code ran in place of a region.
    pub new_code: u64,
    pub mallocs: u64,
    pub forks: u64,
}

/// Why a comparison failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the original fails: {0}")]
    BadInput(RunError),
    #[error("{0}")]
    Wrong(String),
}

/// All that a caller can see after a run. Every NaN has the same bits.
struct State {
    results: Vec<u64>,
    arrays: Vec<(String, Vec<u64>)>,
    errno: i32,
}

impl Kernel {
    /// From one function in [a little of C](crate::c).
    #[track_caller]
    pub fn new(source: &str) -> Kernel {
        Kernel::translate(source, false).unwrap()
    }

    /// Like `new`, with loops that test at the bottom.
    #[track_caller]
    pub fn rotated(source: &str) -> Kernel {
        Kernel::translate(source, true).unwrap()
    }

    /// From a function in the IR's text form, and the C declaration of its parameters.
    #[track_caller]
    pub fn from_ir(params: &str, text: &str) -> Kernel {
        let function = parse(text).unwrap().functions.remove(0);
        Kernel { function, source: text.into(), ..Kernel::new(&format!("void f({params}) {{}}")) }
    }

    pub fn translate(source: &str, rotated: bool) -> Result<Kernel, String> {
        let Translation { function, params, lengths } = translate(source, rotated)?;
        let lengths = Module { functions: vec![lengths] };
        Ok(Kernel { function, source: source.into(), params, lengths })
    }

    pub fn forced(&self, target: &Target) -> Trial<'_> {
        self.optimize(target, &forced())
    }

    pub fn optimize(&self, target: &Target, options: &Options) -> Trial<'_> {
        self.trial(target, optimize(&self.function, target, options))
    }

    pub fn trial(&self, target: &Target, optimized: Optimized) -> Trial<'_> {
        let mut module = optimized.apply(&self.function);
        let function = &mut module.functions[0];
        for block in function.blocks.keys().collect::<Vec<_>>() {
            if function.blocks[block].name.as_deref() == Some("polyloom.take") {
                let callee = Callee { name: WITNESS.into(), effects: Effects::Any };
                function.append(block, Op::Call(callee), &[], None);
            }
        }
        let mut witness = Function::new(WITNESS, &[], &[]);
        let entry = witness.entry();
        witness.blocks[entry].terminator = Terminator::Return(Vec::new());
        module.functions.push(witness);
        Trial { kernel: self, target: target.clone(), optimized, module }
    }

    /// Makes the arguments. Gives them, and the name, type, address and length of each allocation.
    fn arguments(&self, machine: &mut Machine, input: &Input) -> (Vec<u64>, Vec<Allocation<'_>>) {
        let (mut random, mut sizes) = (fastrand::Rng::with_seed(input.seed), input.sizes.iter());
        let scalar = |param: &Param| match param {
            Param { is_array: true, .. } => 0,
            _ if param.number.ty.is_float() => random_value(&mut random, param.number),
            _ => *sizes.next().expect("a size for each integer parameter") as u64,
        };
        let mut args: Vec<u64> = self.params.iter().map(scalar).collect();
        let lengths = Machine::new(&self.lengths, MachineSettings::default())
            .expect("the extents verify")
            .call(&self.lengths.functions[0].name, &args)
            .expect("the extents can be computed");
        let arrays = self.params.iter().enumerate().filter(|(_, param)| param.is_array);
        let arrays: Vec<_> = arrays.zip(lengths.chunks(2).map(|it| it[0])).collect();
        let find = |name| arrays.iter().find(|((_, param), _)| param.name == name).expect(name);
        let overlap = input.overlap.map(|(host, guest, shift)| (find(host), find(guest), shift));
        let bytes_of = |&((_, param), length): &((usize, &Param), u64)| {
            (length as i64).max(0) as usize * param.number.ty.lane_bytes() as usize
        };
        let mut allocations = Vec::new();
        for array @ &((position, param), _) in &arrays {
            let (width, mut bytes) = (param.number.ty.lane_bytes() as usize, bytes_of(array));
            let guest = overlap.filter(|(host, ..)| host.0.0 == position);
            if let Some((_, guest, shift)) = guest {
                bytes = bytes.max(shift * width + bytes_of(guest));
            }
            let element = |_| random_value(&mut random, param.number).to_le_bytes().into_iter();
            let elements = (0..bytes.div_ceil(width)).map(element);
            let contents: Vec<u8> = elements.flat_map(|bytes| bytes.take(width)).collect();
            args[position] = machine.alloc_from(&contents);
            // Read as anything wider, the NaNs of a guest would not be made equal.
            let has_floats = guest.is_some_and(|(_, guest, _)| guest.0.1.number.ty == Type::F32);
            let ty = if has_floats { Type::F32 } else { param.number.ty };
            let (address, bytes) = (args[position], contents.len());
            allocations.push(Allocation { param, ty, address, bytes });
        }
        if let Some((&((host, param), _), &((guest, _), _), shift)) = overlap {
            args[guest] = args[host] + shift as u64 * u64::from(param.number.ty.lane_bytes());
        }
        for (&((position, param), length), rows) in
            arrays.iter().zip(lengths.chunks(2).map(|it| it[1]))
        {
            if param.has_table {
                let bytes = length / rows.max(1) * u64::from(param.number.ty.lane_bytes());
                let mut table: Vec<u64> =
                    (0..rows).map(|row| args[position] + row * bytes).collect();
                input.rows.arrange(&mut table, &mut random);
                args[position] = machine.alloc_from(&table);
            }
        }
        (args, allocations)
    }

    fn run(&self, module: &Module, fma: bool, input: &Input) -> Result<(State, Run), Failure> {
        let (threads, malloc_fails) = (input.threads, input.malloc_fails);
        let settings = MachineSettings { fuel: 100_000_000, fma, threads, malloc_fails };
        let wrong = |error| Failure::Wrong(format!("the code does not verify: {error}"));
        let mut machine = Machine::new(module, settings).map_err(wrong)?;
        let (args, allocations) = self.arguments(&mut machine, input);
        machine.set_errno(FIRST_ERRNO);
        let results = machine.call(&self.function.name, &args).map_err(Failure::BadInput)?;
        if machine.leaks() > 0 {
            return Err(Failure::Wrong("scratch memory leaks".into()));
        }
        let results = results.into_iter().zip(&self.function.results);
        let state = State {
            results: results.map(|(bits, &ty)| canonical(bits, ty)).collect(),
            arrays: allocations.iter().map(|allocation| allocation.read(&machine)).collect(),
            errno: machine.errno(),
        };
        let [new_code, mallocs, forks] =
            [WITNESS, "malloc", "GOMP_parallel"].map(|name| machine.calls(name));
        Ok((state, Run { new_code, mallocs, forks }))
    }
}

struct Allocation<'k> {
    param: &'k Param,
    ty: Type,
    address: u64,
    bytes: usize,
}

impl Allocation<'_> {
    fn read(&self, machine: &Machine) -> (String, Vec<u64>) {
        let (ty, bytes) = (self.ty, machine.read::<u8>(self.address, self.bytes));
        let element = |bytes: &[u8]| {
            canonical(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), ty)
        };
        let bytes = bytes.expect("arguments stay allocated");
        (self.param.name.clone(), bytes.chunks(ty.lane_bytes() as usize).map(element).collect())
    }
}

/// Floating-point numbers have all their digits, so that any other rounding shows.
fn random_value(random: &mut fastrand::Rng, number: Number) -> u64 {
    match number.ty {
        Type::F32 => (random.f32() * 1.25 - 0.5).to_lane(),
        Type::F64 => (random.f64() * 1.25 - 0.5).to_lane(),
        _ if number.signed => random.i64(-9..=9) as u64,
        _ => random.u64(..),
    }
}

fn canonical(bits: u64, ty: Type) -> u64 {
    match ty {
        Type::F32 if f32::from_lane(bits).is_nan() => f32::NAN.to_lane(),
        Type::F64 if f64::from_lane(bits).is_nan() => f64::NAN.to_lane(),
        _ => bits,
    }
}

impl State {
    fn difference(&self, new: &State) -> Option<String> {
        for ((name, old), (_, new)) in self.arrays.iter().zip(&new.arrays) {
            let wrong: Vec<usize> = (0..old.len()).filter(|&at| old[at] != new[at]).collect();
            if let Some(&at) = wrong.first() {
                let (count, old, new) = (wrong.len(), old[at], new[at]);
                return Some(format!("{name}[{at}] is {new:#x}, not {old:#x}; {count} differ"));
            }
        }
        let (old, new) = ((&self.results, self.errno), (&new.results, new.errno));
        (old != new).then(|| format!("results and errno are {new:?}, not {old:?}"))
    }
}

/// A kernel, with its new code.
pub struct Trial<'k> {
    kernel: &'k Kernel,
    target: Target,
    pub optimized: Optimized,
    /// The function with its guards, then the new code.
    pub module: Module,
}

impl Trial<'_> {
    /// Runs the original and the optimized function, which must end in the same state.
    pub fn compare(&self, input: &Input) -> Result<Run, Failure> {
        let original = Module { functions: vec![self.kernel.function.clone()] };
        let (want, _) = self.kernel.run(&original, self.target.fma, input)?;
        let (got, run) = match self.kernel.run(&self.module, self.target.fma, input) {
            Err(Failure::BadInput(error)) => Err(Failure::Wrong(error.to_string())),
            other => other,
        }?;
        want.difference(&got).map_or(Ok(run), |difference| Err(Failure::Wrong(difference)))
    }

    /// Like `compare`, and panics on a difference.
    #[track_caller]
    pub fn agrees(&self, input: &Input) -> Run {
        match self.compare(input) {
            Ok(run) => run,
            Err(failure) => panic!("{failure}\nwith {input:?}\n{self}"),
        }
    }

    /// Asserts the same results, from the new code.
    #[track_caller]
    pub fn runs(&self, sizes: &[i64]) -> &Self {
        let run = self.agrees(&Input::new(sizes));
        assert!(run.new_code > 0, "the new code did not run with {sizes:?}\n{self}");
        self
    }

    /// Asserts that there is new code, and the same results without it.
    #[track_caller]
    pub fn falls_back(&self, input: &Input) -> &Self {
        assert!(!self.optimized.replacements.is_empty(), "there is no new code\n{self}");
        assert_eq!(self.agrees(input).new_code, 0, "the new code ran with {input:?}\n{self}");
        self
    }

    /// Asserts that the report has a transformation with these words.
    #[track_caller]
    pub fn did(&self, words: &str) -> &Self {
        assert!(self.transforms().any(|done| done.contains(words)), "no `{words}`\n{self}");
        self
    }

    pub fn transforms(&self) -> impl Iterator<Item = &str> {
        self.optimized.nests.iter().flat_map(|nest| &nest.transforms).map(String::as_str)
    }

    /// Whether the new code has such an instruction.
    pub fn has_op(&self, test: impl Fn(&Op) -> bool) -> bool {
        let new_code = &self.module.functions[1..];
        new_code.iter().any(|function| {
            let mut insts = function.blocks.values().flat_map(|block| &block.insts);
            insts.any(|&inst| test(&function.insts[inst].op))
        })
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}\non {:?}", self.kernel.source, self.target)?;
        for nest in &self.optimized.nests {
            writeln!(f, "{}: {} {:?}", nest.verdict.name(), nest.reason, nest.transforms)?;
        }
        Ok(())
    }
}
