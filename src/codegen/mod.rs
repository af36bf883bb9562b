//! Code generation: lowers an [`IslAst`] to IR.
//!
//! Inside a register tile, one pass over the AST emits the code of several *copies* at once, one for
//! each row and vector. A bound or condition that differs among them, or among the lanes, becomes a
//! mask. Copies share whatever they compute alike, since equal operations are emitted only once.

mod bisect;
mod count;
mod emitter;
mod entry;
mod expr;
mod flow;
mod known;
mod lanes;
mod library;
mod loops;
mod memory;
mod outline;
mod prefetch;
mod rows;
mod skip;
mod squares;
mod statement;
mod strided;
mod sweep;
mod threads;
mod transpose;

pub(crate) use count::counted;
pub use count::{COUNTER_BYTES, COUNTERS};

use crate::ast::IslAst;
use crate::ir::Module;
use crate::{RegionCode, Target};

/// Generated code needs something that the target does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodegenError {
    /// There is no allocator.
    #[error("the new loops need scratch memory, and there is no `malloc`")]
    NoAllocator,
    /// A statement has no body.
    #[error("a statement has no body")]
    OpaqueStatement,
}

/// The code for `ast`, in functions whose names start with `name`. With `always`, there is no test
/// of whether the sizes are worth it.
pub fn generate(
    ast: &IslAst,
    target: &Target,
    name: &str,
    always: bool,
) -> Result<RegionCode, CodegenError> {
    if ast.scop.schedule.stmts().into_iter().any(|stmt| ast.scop.stmts[stmt].assignment().is_none())
    {
        return Err(CodegenError::OpaqueStatement);
    }
    let sorts_rows = ast.scop.assumptions.iter().any(|assumption| !assumption.apart.is_empty());
    if !target.hosted && (sorts_rows || entry::scratch_arrays(ast).next().is_some()) {
        return Err(CodegenError::NoAllocator);
    }
    let mut unit = emitter::Unit {
        ast,
        target,
        name,
        always,
        helpers: Vec::new(),
        started: 0,
        locals: ast.locals,
    };
    let gate = if always { None } else { entry::gate(&mut unit) };
    let run = entry::run(&mut unit, !always && gate.is_none(), always);
    Ok(RegionCode { gate, module: Module { functions: [vec![run], unit.helpers].concat() } })
}
