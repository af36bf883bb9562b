//! Values: constants, arguments and instructions.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMGEPFlagNUSW};

use super::shim::*;
use super::{Block, Function, IntPredicate, Opcode, RealPredicate, Type};
use super::{array, borrowed, handle, non_null};

handle! {
    /// A value.
    Value(LLVMValueRef)
}

/// A promise that an instruction may carry.
#[derive(Clone, Copy, Debug)]
pub enum InstFlag {
    NoSignedWrap,
    NoUnsignedWrap,
    Exact,
    Disjoint,
    NonNegative,
    /// One of the `LLVMFastMath` bits.
    FastMath(u32),
}

macro_rules! kind_tests {
    ($($name:ident $test:ident),* $(,)?) => {
        $(pub fn $name(self) -> bool { unsafe { !$test(self.0).is_null() } })*
    };
}

impl Value {
    kind_tests! {
        is_instruction LLVMIsAInstruction,
        is_constant LLVMIsAConstant,
        is_constant_int LLVMIsAConstantInt,
        is_constant_float LLVMIsAConstantFP,
        is_null_pointer LLVMIsAConstantPointerNull,
        is_undefined LLVMIsAUndefValue,
        is_global LLVMIsAGlobalValue,
        is_global_variable LLVMIsAGlobalVariable,
        is_inline_asm LLVMIsAInlineAsm,
        is_constant_expression LLVMIsAConstantExpr,
    }

    pub fn as_function(self) -> Option<Function> {
        non_null(unsafe { LLVMIsAFunction(self.0) }, Function)
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    /// Empty if there is none.
    pub fn name(self) -> String {
        unsafe { borrowed(|length| LLVMGetValueName2(self.0, length)) }
    }

    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The operation of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            Some(unsafe { LLVMGetInstructionOpcode(self.0) })
        } else {
            self.is_constant_expression().then(|| unsafe { LLVMGetConstOpcode(self.0) })
        }
    }

    /// Of an instruction or constant expression.
    pub fn operand(self, index: u32) -> Value {
        Value(unsafe { LLVMGetOperand(self.0, index) })
    }

    /// Of an instruction or constant expression.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..unsafe { LLVMGetNumOperands(self.0) } as u32).map(move |index| self.operand(index))
    }

    /// One for each use. Constant numbers keep no list of their uses.
    pub fn users(self) -> Vec<Value> {
        let first = non_null(unsafe { LLVMGetFirstUse(self.0) }, |it| it);
        successors(first, |&it| non_null(unsafe { LLVMGetNextUse(it) }, |it| it))
            .map(|it| Value(unsafe { LLVMGetUser(it) }))
            .collect()
    }

    pub fn replace_uses_with(self, other: Value) {
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    pub fn set_operand(self, index: u32, value: Value) {
        unsafe { LLVMSetOperand(self.0, index, value.0) }
    }
}

/// Constants.
impl Value {
    /// Of an integer of at most 64 bits.
    pub fn zero_extended(self) -> u64 {
        unsafe { LLVMConstIntGetZExtValue(self.0) }
    }

    /// Of an integer of at most 64 bits.
    pub fn sign_extended(self) -> i64 {
        unsafe { LLVMConstIntGetSExtValue(self.0) }
    }

    pub fn constant_bitcast(self, to: Type) -> Value {
        Value(unsafe { LLVMConstBitCast(self.0, to.0) })
    }

    pub fn constant_int_to_pointer(self, to: Type) -> Value {
        Value(unsafe { LLVMConstIntToPtr(self.0, to.0) })
    }

    pub fn constant_vector(lanes: &[Value]) -> Value {
        Value(unsafe { LLVMConstVector(array(lanes), lanes.len() as u32) })
    }

    /// Of a global variable: whether it is constant, and no other module can replace its contents.
    pub fn has_known_contents(self) -> bool {
        unsafe { LLVMIsGlobalConstant(self.0) != 0 && polyloom_has_known_contents(self.0) }
    }
}

/// Instructions.
impl Value {
    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Makes `other` a second definition of this value, with phis where the two meet.
    pub fn add_definition(self, other: Value) {
        unsafe { polyloom_add_definition(self.0, other.0) }
    }

    fn can_carry(self, flag: InstFlag) -> bool {
        use Opcode::*;
        let Some(opcode) = self.opcode().filter(|_| self.is_instruction()) else { return false };
        match flag {
            InstFlag::NoSignedWrap | InstFlag::NoUnsignedWrap => {
                matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc)
            }
            InstFlag::Exact => matches!(opcode, LLVMSDiv | LLVMUDiv | LLVMLShr | LLVMAShr),
            InstFlag::Disjoint => opcode == LLVMOr,
            InstFlag::NonNegative => matches!(opcode, LLVMZExt | LLVMUIToFP),
            InstFlag::FastMath(_) => unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 },
        }
    }

    pub fn has_flag(self, flag: InstFlag) -> bool {
        self.can_carry(flag)
            && unsafe {
                match flag {
                    InstFlag::NoSignedWrap => LLVMGetNSW(self.0) != 0,
                    InstFlag::NoUnsignedWrap => LLVMGetNUW(self.0) != 0,
                    InstFlag::Exact => LLVMGetExact(self.0) != 0,
                    InstFlag::Disjoint => LLVMGetIsDisjoint(self.0) != 0,
                    InstFlag::NonNegative => LLVMGetNNeg(self.0) != 0,
                    InstFlag::FastMath(bit) => LLVMGetFastMathFlags(self.0) & bit != 0,
                }
            }
    }

    /// Does nothing to a value that cannot carry the flag.
    pub fn set_flag(self, flag: InstFlag) {
        if !self.can_carry(flag) {
            return;
        }
        unsafe {
            match flag {
                InstFlag::NoSignedWrap => LLVMSetNSW(self.0, 1),
                InstFlag::NoUnsignedWrap => LLVMSetNUW(self.0, 1),
                InstFlag::Exact => LLVMSetExact(self.0, 1),
                InstFlag::Disjoint => LLVMSetIsDisjoint(self.0, 1),
                InstFlag::NonNegative => LLVMSetNNeg(self.0, 1),
                InstFlag::FastMath(bit) => {
                    LLVMSetFastMathFlags(self.0, LLVMGetFastMathFlags(self.0) | bit)
                }
            }
        }
    }

    pub fn int_predicate(self) -> IntPredicate {
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    pub fn real_predicate(self) -> RealPredicate {
        unsafe { LLVMGetFCmpPredicate(self.0) }
    }

    /// Of a load or store.
    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// Of a load, store or alloca.
    pub fn aligned(self, bytes: u32) -> Value {
        unsafe { LLVMSetAlignment(self.0, bytes) };
        self
    }

    /// Of a load or store.
    pub fn make_volatile(self) {
        unsafe { LLVMSetVolatile(self.0, 1) }
    }

    /// Of a load or store.
    pub fn is_volatile(self) -> bool {
        unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    /// Of a load or store.
    pub fn is_atomic(self) -> bool {
        unsafe { LLVMGetOrdering(self.0) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic }
    }

    /// Of a `getelementptr`: the type that its first index steps over.
    pub fn gep_source_type(self) -> Type {
        Type(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }

    /// Of a `getelementptr`: whether it is `inbounds` or `nusw`.
    pub fn gep_has_no_signed_wrap(self) -> bool {
        unsafe { LLVMGEPGetNoWrapFlags(self.0) & LLVMGEPFlagNUSW != 0 }
    }

    /// Of an `extractvalue`.
    pub fn first_index(self) -> u32 {
        unsafe { *LLVMGetIndices(self.0) }
    }

    /// Of a phi.
    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..unsafe { LLVMCountIncoming(self.0) }).map(move |index| unsafe {
            (Value(LLVMGetIncomingValue(self.0, index)), Block(LLVMGetIncomingBlock(self.0, index)))
        })
    }

    /// Of a phi that has `from` as a predecessor.
    pub fn incoming_from(self, from: Block) -> Value {
        self.incoming().find(|&(_, block)| block == from).expect("a phi covers every edge").0
    }

    /// Of a phi.
    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    /// Of a `br`; `None` if it is unconditional.
    pub fn condition(self) -> Option<Value> {
        unsafe { (LLVMIsConditional(self.0) != 0).then(|| Value(LLVMGetCondition(self.0))) }
    }

    /// Of a `switch`: the value that leads to this successor. Successor 0 is the default.
    pub fn case_value(self, successor: u32) -> Value {
        Value(unsafe { LLVMGetSwitchCaseValue(self.0, successor) })
    }
}

/// Calls and invokes.
impl Value {
    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    pub fn called_value(self) -> Value {
        Value(unsafe { LLVMGetCalledValue(self.0) })
    }

    pub fn called_type(self) -> Type {
        Type(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    /// The function called, if this is a direct call.
    pub fn callee(self) -> Option<Function> {
        self.is_call().then(|| self.called_value().as_function()).flatten()
    }

    /// The intrinsic called, without "llvm." and without the suffixes that name types.
    pub fn intrinsic(self) -> Option<String> {
        self.callee()?.intrinsic()
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..unsafe { LLVMGetNumArgOperands(self.0) }).map(|index| self.operand(index)).collect()
    }

    /// Whether the call has the calling convention of `callee`, and no operand bundles.
    pub fn is_plain_call_of(self, callee: Function) -> bool {
        unsafe {
            LLVMGetInstructionCallConv(self.0) == LLVMGetFunctionCallConv(callee.0)
                && LLVMGetNumOperandBundles(self.0) == 0
        }
    }

    pub fn returns_noalias(self) -> bool {
        unsafe { polyloom_returns_noalias(self.0) }
    }
}
