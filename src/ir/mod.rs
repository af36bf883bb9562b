//! A small typed SSA IR with vectors and loop hints.
//!
//! Blocks take parameters instead of phis, and the entry block's parameters are the function's.
//! Constants are values that belong to no block. Operations mean what LLVM's of the same name
//! mean, and apply lane by lane to vectors.

mod builder;
mod c;
mod cfg;
mod cleanup;
mod directives;
mod function;
mod interpret;
mod names;
mod op;
mod parse;
mod print;
mod structured;
mod syntax;
mod types;
mod verify;

pub use builder::{Builder, Variable};
pub(crate) use c::is_c_identifier;
pub use c::{EmitError, emit_c};
pub use cfg::Cfg;
pub(crate) use cleanup::remove_trivial_params;
pub use directives::{BadDirective, Directives};
pub use function::{
    Block, BlockData, Edge, Function, Inst, InstData, LoopHints, Module, SourceLoc, Terminator,
    Value, ValueData, ValueDef,
};
pub use interpret::{Fault, Lane, Machine, MachineSettings, RunError};
pub use op::{
    BinaryOp, Callee, CastOp, Effects, Errno, Flags, FloatCmp, IntCmp, Mem, Op, OverflowOp,
    TernaryOp, UnaryOp,
};
pub use parse::{ParseError, parse};
pub use structured::{Array, BuildError, FunctionBuilder, Operand};
pub use types::{Scalar, Type};
pub use verify::{VerifyError, verify, verify_module};
