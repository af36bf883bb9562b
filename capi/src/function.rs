//! The IR level: text in, and optimized IR or C out.

use std::ffi::{CString, c_char};

use polyloom::{Target, Verdict, ir};

use crate::boundary::{give, given, text};
use crate::error::{PolyloomError, c_string};
use crate::options::{self, PolyloomOptions};

/// Optimized functions, and the verdict on each of their loop nests.
pub struct PolyloomModule {
    module: ir::Module,
    target: Target,
    nests: Vec<PolyloomNest>,
    /// What the nests point to.
    _strings: Vec<CString>,
}

/// What became of a loop nest.
#[repr(C)]
pub enum PolyloomVerdict {
    /// New code replaces all or part of it.
    Optimized,
    /// It was modelled, and its own order was the best found.
    Unchanged,
    /// It could not be modelled.
    Rejected,
}

/// The verdict on one outermost loop.
#[repr(C)]
pub struct PolyloomNest {
    /// The function that holds it.
    pub function: *const c_char,
    /// Its line in the source; 0 if the IR does not say.
    pub line: u32,
    /// What became of it.
    pub verdict: PolyloomVerdict,
    /// Why, in a sentence.
    pub reason: *const c_char,
    /// What was done to it, separated by "; ".
    pub transforms: *const c_char,
    /// What is checked at run time, separated by "; ".
    pub checks: *const c_char,
}

/// Optimizes each function in `source`, which is the IR's text form. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_optimize(
    source: *const c_char,
    options: Option<&PolyloomOptions>,
    out: *mut *mut PolyloomModule,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe {
        give(out, || {
            let (target, options) = options::read(options)?;
            let mut source = ir::parse(text(source, "source")?).map_err(PolyloomError::invalid)?;
            ir::verify_module(&source).map_err(PolyloomError::invalid)?;
            polyloom::deduce_attributes(&mut source, &|_| true);
            Ok(Box::into_raw(Box::new(optimize(&source, target, &options))))
        })
    }
}

fn optimize(source: &ir::Module, target: Target, options: &polyloom::Options) -> PolyloomModule {
    let (mut module, mut nests, mut strings) = (ir::Module::default(), Vec::new(), Vec::new());
    let mut keep = |text: String| strings.push_mut(c_string(text)).as_ptr();
    for function in &source.functions {
        let optimized = polyloom::optimize(function, &target, options);
        module.functions.extend(optimized.apply(function).functions);
        nests.extend(optimized.nests.into_iter().map(|nest| PolyloomNest {
            function: keep(nest.function),
            line: nest.loc.map_or(0, |loc| loc.line),
            verdict: match nest.verdict {
                Verdict::Optimized => PolyloomVerdict::Optimized,
                Verdict::Unchanged => PolyloomVerdict::Unchanged,
                Verdict::Rejected => PolyloomVerdict::Rejected,
            },
            reason: keep(nest.reason),
            transforms: keep(nest.transforms.join("; ")),
            checks: keep(nest.checks.join("; ")),
        }));
    }
    PolyloomModule { module, target, nests, _strings: strings }
}

/// The verdict at `index`, which lives as long as the module; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_module_nest(
    module: Option<&PolyloomModule>,
    index: usize,
) -> Option<&PolyloomNest> {
    module?.nests.get(index)
}

/// The optimized functions and their helpers, in the IR's text form.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_module_ir(
    module: Option<&PolyloomModule>,
    out: *mut *mut c_char,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for `out`.
    unsafe { give(out, || Ok(c_string(&given(module, "module")?.module).into_raw())) }
}

/// The optimized functions and their helpers, as a C translation unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_module_c(
    module: Option<&PolyloomModule>,
    out: *mut *mut c_char,
) -> Option<Box<PolyloomError>> {
    let emit = || {
        let PolyloomModule { module, target, .. } = given(module, "module")?;
        Ok(c_string(ir::emit_c(module, target).map_err(PolyloomError::invalid)?).into_raw())
    };
    // SAFETY: the header's contract holds for `out`.
    unsafe { give(out, emit) }
}

/// Frees a module.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_module_free(module: Option<Box<PolyloomModule>>) {
    drop(module);
}
