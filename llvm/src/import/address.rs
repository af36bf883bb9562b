//! `getelementptr` as arithmetic on bytes.

use polyloom::ir::{self, BinaryOp, CastOp, Flags, Op, Type};

use super::{Importer, describe};
use crate::sys::{self, Opcode, TypeKind, Value};

impl Importer<'_> {
    /// Imports a `getelementptr` on scalars, unless its element's size is only known at run time.
    /// The result is always a new instruction, so that it has one origin.
    pub(super) fn address(&mut self, gep: Value) -> Option<ir::Value> {
        let module = self.out.original.module();
        let mut ty = gep.gep_source_type();
        if is_scalable(ty) {
            return None;
        }
        let flags = if gep.gep_has_no_signed_wrap() { Flags::NSW } else { Flags::NONE };
        let base = self.value(gep.operand(0));
        let (mut address, mut offset) = (base, 0u64);
        for (position, index) in gep.operands().skip(1).enumerate() {
            if position > 0 && ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = index.zero_extended() as u32;
                offset = offset.wrapping_add(module.offset_of(ty, field));
                ty = ty.field(field);
                continue;
            }
            if position > 0 {
                ty = ty.element();
            }
            let size = module.size_of(ty);
            if index.is_constant_int() {
                offset = offset.wrapping_add(size.wrapping_mul(index.sign_extended() as u64));
            } else {
                let bytes = self.scaled(index, size, flags);
                address = self.compute(Op::PtrAdd, &[address, bytes], Type::PTR, Flags::NONE);
            }
        }
        if offset != 0 || address == base {
            let bytes = self.out.function.constant(Type::I64, offset);
            address = self.compute(Op::PtrAdd, &[address, bytes], Type::PTR, Flags::NONE);
        }
        Some(address)
    }

    /// Imports a constant `getelementptr` into the entry block, which dominates all its uses.
    pub(super) fn constant_address(&mut self, constant: Value) -> Option<ir::Value> {
        if constant.opcode()? != Opcode::LLVMGetElementPtr
            || describe::opaque_type(constant).is_some()
        {
            return None;
        }
        let block = std::mem::replace(&mut self.block, self.out.function.entry());
        let loc = self.loc.take();
        let address = self.address(constant);
        (self.block, self.loc) = (block, loc);
        self.define(constant, address?);
        address
    }

    fn scaled(&mut self, index: Value, size: u64, flags: Flags) -> ir::Value {
        let index = self.value(index);
        let index = self.widened(index, CastOp::SExt);
        if size == 1 {
            return index;
        }
        let size = self.out.function.constant(Type::I64, size);
        self.compute(Op::Binary(BinaryOp::Mul), &[index, size], Type::I64, flags)
    }

    /// `integer` in 64 bits.
    pub(super) fn widened(&mut self, integer: ir::Value, extension: CastOp) -> ir::Value {
        match self.out.function.ty(integer) {
            Type::I64 => integer,
            _ => self.compute(Op::Cast(extension), &[integer], Type::I64, Flags::NONE),
        }
    }
}

fn is_scalable(ty: sys::Type) -> bool {
    match ty.kind() {
        TypeKind::LLVMArrayTypeKind => is_scalable(ty.element()),
        kind => {
            matches!(kind, TypeKind::LLVMScalableVectorTypeKind | TypeKind::LLVMTargetExtTypeKind)
        }
    }
}
