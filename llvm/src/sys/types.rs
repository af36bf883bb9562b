//! Types, and their constants.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, TypeKind, Value, array, handle};

handle! {
    /// A type. Equal types are one object.
    Type(LLVMTypeRef)
}

impl Context {
    pub fn int(self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.0, bits) })
    }

    pub fn float(self) -> Type {
        Type(unsafe { LLVMFloatTypeInContext(self.0) })
    }

    pub fn double(self) -> Type {
        Type(unsafe { LLVMDoubleTypeInContext(self.0) })
    }

    pub fn pointer(self) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.0, 0) })
    }

    pub fn void(self) -> Type {
        Type(unsafe { LLVMVoidTypeInContext(self.0) })
    }

    pub fn structure(self, fields: &[Type]) -> Type {
        Type(unsafe { LLVMStructTypeInContext(self.0, array(fields), fields.len() as u32, 0) })
    }
}

impl Type {
    pub fn kind(self) -> TypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::LLVMVoidTypeKind
    }

    /// Of an integer type.
    pub fn int_bits(self) -> u32 {
        unsafe { LLVMGetIntTypeWidth(self.0) }
    }

    /// Of a pointer type.
    pub fn address_space(self) -> u32 {
        unsafe { LLVMGetPointerAddressSpace(self.0) }
    }

    /// Of an array or vector type.
    pub fn element(self) -> Type {
        Type(unsafe { LLVMGetElementType(self.0) })
    }

    /// Of a structure type.
    pub fn field(self, index: u32) -> Type {
        Type(unsafe { LLVMStructGetTypeAtIndex(self.0, index) })
    }

    pub fn vector(self, lanes: u32) -> Type {
        Type(unsafe { LLVMVectorType(self.0, lanes) })
    }

    pub fn array(self, length: u64) -> Type {
        Type(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// The type of functions that return this type.
    pub fn function(self, params: &[Type]) -> Type {
        Type(unsafe { LLVMFunctionType(self.0, array(params), params.len() as u32, 0) })
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.0) != 0 }
    }

    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value {
        Value(unsafe { LLVMGetPoison(self.0) })
    }

    /// Of an integer type.
    pub fn constant(self, bits: u64) -> Value {
        Value(unsafe { LLVMConstInt(self.0, bits, 0) })
    }
}
