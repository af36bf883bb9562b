//! Making instructions. An operation on constants may give a constant.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::array;
use super::shim::polyloom_build_intrinsic;
use super::{Block, Context, Function, IntPredicate, Metadata, Opcode, RealPredicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// A place to insert instructions.
pub struct Builder(LLVMBuilderRef);

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}

impl Builder {
    fn new(context: Context) -> Builder {
        Builder(unsafe { LLVMCreateBuilderInContext(context.0) })
    }

    pub fn at_end(block: Block) -> Builder {
        let builder = Builder::new(block.function().context());
        unsafe { LLVMPositionBuilderAtEnd(builder.0, block.0) };
        builder
    }

    pub fn before(inst: Value) -> Builder {
        let builder = Builder::new(inst.block().function().context());
        unsafe { LLVMPositionBuilderBefore(builder.0, inst.0) };
        builder
    }

    /// Sets the source location of the instructions to come.
    pub fn located(self, location: Option<Metadata>) -> Builder {
        let location = location.map_or(std::ptr::null_mut(), |it| it.0);
        unsafe { LLVMSetCurrentDebugLocation2(self.0, location) };
        self
    }

    pub fn binary(&self, opcode: Opcode, x: Value, y: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.0, opcode, x.0, y.0, UNNAMED) })
    }

    pub fn negate_float(&self, x: Value) -> Value {
        Value(unsafe { LLVMBuildFNeg(self.0, x.0, UNNAMED) })
    }

    pub fn freeze(&self, x: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.0, x.0, UNNAMED) })
    }

    pub fn cast(&self, opcode: Opcode, x: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.0, opcode, x.0, to.0, UNNAMED) })
    }

    pub fn compare_ints(&self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.0, predicate, x.0, y.0, UNNAMED) })
    }

    pub fn compare_floats(&self, predicate: RealPredicate, x: Value, y: Value) -> Value {
        Value(unsafe { LLVMBuildFCmp(self.0, predicate, x.0, y.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, UNNAMED) })
    }

    /// The address of element `index` of an array of `element`, wrapping.
    pub fn element_address(&self, element: Type, base: Value, mut index: Value) -> Value {
        Value(unsafe { LLVMBuildGEP2(self.0, element.0, base.0, &mut index.0, 1, UNNAMED) })
    }

    pub fn alloca(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildAlloca(self.0, ty.0, UNNAMED) })
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value(unsafe { LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED) })
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        Value(unsafe { LLVMBuildStore(self.0, value.0, address.0) })
    }

    pub fn extract_lane(&self, vector: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildExtractElement(self.0, vector.0, lane.0, UNNAMED) })
    }

    pub fn insert_lane(&self, vector: Value, x: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildInsertElement(self.0, vector.0, x.0, lane.0, UNNAMED) })
    }

    pub fn shuffle(&self, x: Value, y: Value, lanes: Value) -> Value {
        Value(unsafe { LLVMBuildShuffleVector(self.0, x.0, y.0, lanes.0, UNNAMED) })
    }

    pub fn extract_field(&self, structure: Value, field: u32) -> Value {
        Value(unsafe { LLVMBuildExtractValue(self.0, structure.0, field, UNNAMED) })
    }

    pub fn insert_field(&self, structure: Value, x: Value, field: u32) -> Value {
        Value(unsafe { LLVMBuildInsertValue(self.0, structure.0, x.0, field, UNNAMED) })
    }

    /// Calls `callee` with the types of `args`, whatever it was declared with.
    pub fn call(&self, callee: Function, args: &[Value], result: Type) -> Value {
        let ty = result.function(&args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        let count = args.len() as u32;
        let call = unsafe { LLVMBuildCall2(self.0, ty.0, callee.0, array(args), count, UNNAMED) };
        unsafe { LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee.0)) };
        Value(call)
    }

    /// Calls the overload of "llvm.`name`" that fits these types. Suffixes in `name` are ignored.
    pub fn intrinsic(&self, name: &str, args: &[Value], result: Type) -> Value {
        let name = format!("llvm.{name}");
        let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        Value(unsafe { polyloom_build_intrinsic(self.0, id, result.0, args.as_ptr(), args.len()) })
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.0, ty.0, UNNAMED) })
    }

    pub fn jump(&self, to: Block) -> Value {
        Value(unsafe { LLVMBuildBr(self.0, to.0) })
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(unsafe { LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0) })
    }

    pub fn switch(&self, value: Value, cases: &[(Value, Block)], default: Block) {
        let switch = unsafe { LLVMBuildSwitch(self.0, value.0, default.0, cases.len() as u32) };
        for (case, to) in cases {
            unsafe { LLVMAddCase(switch, case.0, to.0) };
        }
    }

    pub fn ret(&self, value: Option<Value>) {
        match value {
            Some(value) => unsafe { LLVMBuildRet(self.0, value.0) },
            None => unsafe { LLVMBuildRetVoid(self.0) },
        };
    }

    pub fn unreachable(&self) {
        unsafe { LLVMBuildUnreachable(self.0) };
    }
}
