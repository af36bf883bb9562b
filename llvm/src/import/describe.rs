//! Words for what the IR cannot express, to complete "it contains ...".

use polyloom::ir::Type;

use crate::spelling::import_type;
use crate::sys::{self, Opcode, TypeKind, Value, demangle_name};

/// The first type that `inst` takes or gives and that the IR lacks.
pub fn opaque_type(inst: Value) -> Option<sys::Type> {
    let types = std::iter::once(inst).chain(inst.operands()).map(Value::ty);
    types.into_iter().find(|&ty| !ty.is_void() && import_type(ty) == Type::OPAQUE)
}

pub fn what(inst: Value) -> String {
    use Opcode::*;
    if inst.is_call() {
        return call(inst);
    }
    let opcode = inst.opcode();
    let access = if opcode == Some(LLVMLoad) { "load" } else { "store" };
    match opcode {
        Some(LLVMLoad | LLVMStore) if inst.is_volatile() => format!("a volatile {access}"),
        Some(LLVMLoad | LLVMStore) if inst.is_atomic() => format!("an atomic {access}"),
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => "an atomic update".into(),
        Some(LLVMFence) => "a memory fence".into(),
        Some(LLVMAlloca) => "a stack allocation".into(),
        Some(LLVMVAArg) => "a use of `va_arg`".into(),
        Some(LLVMLandingPad) => "an exception handler".into(),
        Some(LLVMFRem) => "a floating-point remainder".into(),
        Some(LLVMGetElementPtr) if opaque_type(inst).is_none() => "a vector operation".into(),
        _ => opaque_type(inst).map_or("an unsupported instruction".into(), operation_on),
    }
}

fn call(call: Value) -> String {
    let Some(callee) = call.callee() else {
        let is_asm = call.called_value().is_inline_asm();
        return if is_asm { "inline assembly" } else { "a call through a pointer" }.into();
    };
    let Some(name) = callee.intrinsic() else {
        return format!("a call to `{}`", demangle_name(&callee.name()));
    };
    match name.as_str() {
        "stacksave" | "stackrestore" => "a variable-length array".into(),
        "trap" | "ubsantrap" => "a trap".into(),
        "memset" | "memcpy" | "memmove" if opaque_type(call).is_none() => {
            format!("a volatile `{name}`")
        }
        _ if name.ends_with(".with.overflow") => "an overflow check".into(),
        _ => opaque_type(call).map_or(format!("a call to `llvm.{name}`"), operation_on),
    }
}

fn operation_on(ty: sys::Type) -> String {
    use TypeKind::*;
    match ty.kind() {
        LLVMIntegerTypeKind => format!("an operation on {}-bit integers", ty.int_bits()),
        LLVMVectorTypeKind | LLVMScalableVectorTypeKind => "a vector operation".into(),
        LLVMX86_FP80TypeKind | LLVMPPC_FP128TypeKind => "an operation on `long double`".into(),
        LLVMFP128TypeKind => "an operation on 128-bit floating-point numbers".into(),
        LLVMHalfTypeKind | LLVMBFloatTypeKind => {
            "an operation on 16-bit floating-point numbers".into()
        }
        LLVMPointerTypeKind => format!("a pointer into address space {}", ty.address_space()),
        LLVMStructTypeKind | LLVMArrayTypeKind => "an operation on a whole structure".into(),
        _ => "an operation on an unsupported type".into(),
    }
}
