//! Modules and their context.

use std::ffi::CStr;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use super::{Function, Type, c_string, handle, non_null, owned};

handle! {
    /// The owner of types, constants, metadata and modules.
    Context(LLVMContextRef)
}

handle! {
    /// A module.
    Module(LLVMModuleRef)
}

impl Module {
    pub fn context(self) -> Context {
        Context(unsafe { LLVMGetModuleContext(self.0) })
    }

    /// A new module for the same target. The context frees it unless it is linked or disposed of.
    pub fn empty_sibling(self) -> Module {
        unsafe {
            let module = LLVMModuleCreateWithNameInContext(c"polyloom".as_ptr(), self.context().0);
            LLVMSetTarget(module, LLVMGetTarget(self.0));
            LLVMSetDataLayout(module, LLVMGetDataLayoutStr(self.0));
            Module(module)
        }
    }

    pub fn dispose(self) {
        unsafe { LLVMDisposeModule(self.0) }
    }

    /// Moves in the external functions of `other` and what they use, and frees `other`.
    /// Returns whether that worked.
    pub fn link(self, other: Module) -> bool {
        unsafe { LLVMLinkModules2(self.0, other.0) == 0 }
    }

    pub fn verify(self) -> Result<(), String> {
        let mut message = std::ptr::null_mut();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let broken = unsafe { LLVMVerifyModule(self.0, action, &mut message) } != 0;
        let message = unsafe { owned(message) };
        if broken { Err(message) } else { Ok(()) }
    }

    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    pub fn function(self, name: &str) -> Option<Function> {
        let function = unsafe { LLVMGetNamedFunction(self.0, c_string(name).as_ptr()) };
        non_null(function, Function)
    }

    pub fn add_function(self, name: &str, ty: Type) -> Function {
        Function(unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0) })
    }

    /// The internal variable `name`, which is added if it is not there.
    pub fn zeroed_global(self, name: &str, ty: Type) -> super::Value {
        let name = c_string(name);
        unsafe {
            let mut global = LLVMGetNamedGlobal(self.0, name.as_ptr());
            if global.is_null() {
                global = LLVMAddGlobal(self.0, ty.0, name.as_ptr());
                LLVMSetInitializer(global, ty.zero().0);
                LLVMSetLinkage(global, super::Linkage::LLVMInternalLinkage);
            }
            super::Value(global)
        }
    }

    pub fn pointer_bytes(self) -> u32 {
        unsafe { LLVMPointerSize(LLVMGetModuleDataLayout(self.0)) }
    }

    /// The distance between array elements of a type whose size is fixed.
    pub fn size_of(self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn offset_of(self, structure: Type, field: u32) -> u64 {
        unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), structure.0, field) }
    }
}
