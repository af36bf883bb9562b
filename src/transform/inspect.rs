//! Passes that only look. Those that print use standard error.

use crate::dependence::Dependences;
use crate::isl::Result;
use crate::pass::{PassContext, Preserved, ScopPass, verify};
use crate::scop::Scop;

/// The `print` pass.
pub struct Print;

/// The `print-dependences` pass.
pub struct PrintDependences;

/// The `verify` pass.
pub struct Verify;

impl ScopPass for Print {
    fn name(&self) -> &str {
        "print"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        match context.records.last() {
            Some(last) => eprintln!("// after {}\n{scop}", last.name),
            None => eprintln!("// as built\n{scop}"),
        }
        Ok(Preserved::all())
    }
}

impl ScopPass for PrintDependences {
    fn name(&self) -> &str {
        "print-dependences"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        eprintln!("{}", context.analyses.get::<Dependences>(scop)?.describe(scop)?);
        Ok(Preserved::all())
    }
}

impl ScopPass for Verify {
    fn name(&self) -> &str {
        "verify"
    }

    fn run(&self, scop: &mut Scop, _: &mut PassContext) -> Result<Preserved> {
        verify(scop).map(|()| Preserved::all())
    }
}
