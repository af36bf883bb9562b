//! Runs passes on a function, and compares the new code with the old in the interpreter.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use polyloom::ir::{self, Callee, Effects, Function, Machine, MachineSettings, Module, Op, Type};
use polyloom::pass::{Observer, PassRecord, verify};
use polyloom::scop::Scop;
use polyloom::{Optimized, Options, Target, optimize_with, pipeline};

/// The elements of each array.
const ELEMENTS: usize = 512;

/// Verifies the Scop after each pass, and keeps it.
#[derive(Default)]
pub struct Log(pub RefCell<Vec<(PassRecord, Scop)>>);

impl Observer for Log {
    fn after(&self, record: &PassRecord, scop: &Scop) {
        verify(scop).unwrap_or_else(|error| panic!("after {}: {error}", record.name));
        self.0.borrow_mut().push((record.clone(), scop.clone()));
    }
}

/// `0..count`, or the range in `SEEDS`, such as `1000-2000`.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return 0..count };
    let (first, end) = text.split_once('-').expect("SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn parse(text: &str) -> Function {
    ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).functions.remove(0)
}

pub fn forced(passes: &str) -> Options {
    Options { force: true, passes: Some(passes.into()), ..Options::default() }
}

/// The result, and the Scop after each pass on each region. There must be no internal error.
pub fn transform(function: &Function, options: &Options) -> (Optimized, Vec<(PassRecord, Scop)>) {
    let (mut pipeline, log) = (pipeline(options).unwrap(), Rc::new(Log::default()));
    pipeline.observe(log.clone());
    let optimized = optimize_with(function, &Target::AVX2, options, &pipeline);
    for nest in &optimized.nests {
        assert!(!nest.reason.contains("internal"), "{}\n{}", nest.reason, story(&log.0.borrow()));
    }
    (optimized, log.0.take())
}

/// What each pass did, with the Scop after each change.
pub fn story(log: &[(PassRecord, Scop)]) -> String {
    let step = |(at, (record, scop)): (usize, &(PassRecord, Scop))| match record.changed || at == 0
    {
        true => format!("{record}\n{scop}"),
        false => format!("{record}\n"),
    };
    log.iter().enumerate().map(step).collect()
}

/// Whether new code ran in place of every region, when the `i64` arguments are `sizes` in turn.
/// Either way the results must be the original's.
pub fn compare(function: &Function, optimized: &Optimized, sizes: &[u64]) -> Result<bool, String> {
    let mut module = optimized.apply(function);
    module.functions.push(parse("func @original() { return }"));
    for replacement in &optimized.replacements {
        let mark = Op::Call(Callee { name: "original".into(), effects: Effects::Any });
        module.functions[0].append(replacement.region.entry, mark, &[], None);
    }
    let (want, _) = run(&Module { functions: vec![function.clone()] }, sizes)?;
    let (got, fell_back) = run(&module, sizes)?;
    match want.iter().zip(&got).position(|(want, got)| want != got) {
        Some(at) => Err(format!("word {at} is {:#x}, not {:#x}, at {sizes:?}", got[at], want[at])),
        None => Ok(!fell_back && !optimized.replacements.is_empty()),
    }
}

/// All arrays, results and `errno`; and whether the original of a region ran.
fn run(module: &Module, sizes: &[u64]) -> Result<(Vec<u64>, bool), String> {
    let function = &module.functions[0];
    let settings = MachineSettings { fma: Target::AVX2.fma, ..MachineSettings::default() };
    let mut machine = Machine::new(module, settings).map_err(|error| error.to_string())?;
    let (mut sizes, mut args, mut arrays) = (sizes.iter().cycle(), Vec::new(), Vec::new());
    for (position, &param) in function.params().iter().enumerate() {
        args.push(match function.ty(param) {
            Type::PTR => {
                let value = |at: usize| ((at * 37 + position * 101) % 251) as f64 / 253.0 - 0.3;
                arrays.push(machine.alloc_from(&(0..ELEMENTS).map(value).collect::<Vec<_>>()));
                arrays[arrays.len() - 1]
            }
            Type::F64 => 1.7f64.to_bits(),
            _ => *sizes.next().unwrap(),
        });
    }
    let mut state = machine.call(&function.name, &args).map_err(|error| error.to_string())?;
    for array in arrays {
        state.extend(machine.read::<f64>(array, ELEMENTS).unwrap().into_iter().map(f64::to_bits));
    }
    state.extend([machine.errno() as u64, machine.leaks() as u64]);
    Ok((state, machine.calls("original") > 0))
}
