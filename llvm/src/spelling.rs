//! How LLVM spells the IR's types, operations and flags. Import and export share these tables.

use polyloom::ir::{
    BinaryOp, CastOp, Flags, FloatCmp, IntCmp, Op, OverflowOp, Scalar, TernaryOp, Type, UnaryOp,
};

use crate::sys::{self, InstFlag, IntPredicate, Opcode, RealPredicate, TypeKind};

/// Operations that are one instruction with the same operands.
pub const OPCODES: &[(Op, Opcode)] = &[
    (Op::Binary(BinaryOp::Add), Opcode::LLVMAdd),
    (Op::Binary(BinaryOp::Sub), Opcode::LLVMSub),
    (Op::Binary(BinaryOp::Mul), Opcode::LLVMMul),
    (Op::Binary(BinaryOp::SDiv), Opcode::LLVMSDiv),
    (Op::Binary(BinaryOp::UDiv), Opcode::LLVMUDiv),
    (Op::Binary(BinaryOp::SRem), Opcode::LLVMSRem),
    (Op::Binary(BinaryOp::URem), Opcode::LLVMURem),
    (Op::Binary(BinaryOp::Shl), Opcode::LLVMShl),
    (Op::Binary(BinaryOp::LShr), Opcode::LLVMLShr),
    (Op::Binary(BinaryOp::AShr), Opcode::LLVMAShr),
    (Op::Binary(BinaryOp::And), Opcode::LLVMAnd),
    (Op::Binary(BinaryOp::Or), Opcode::LLVMOr),
    (Op::Binary(BinaryOp::Xor), Opcode::LLVMXor),
    (Op::Binary(BinaryOp::FAdd), Opcode::LLVMFAdd),
    (Op::Binary(BinaryOp::FSub), Opcode::LLVMFSub),
    (Op::Binary(BinaryOp::FMul), Opcode::LLVMFMul),
    (Op::Binary(BinaryOp::FDiv), Opcode::LLVMFDiv),
    (Op::Cast(CastOp::Trunc), Opcode::LLVMTrunc),
    (Op::Cast(CastOp::ZExt), Opcode::LLVMZExt),
    (Op::Cast(CastOp::SExt), Opcode::LLVMSExt),
    (Op::Cast(CastOp::FpTrunc), Opcode::LLVMFPTrunc),
    (Op::Cast(CastOp::FpExt), Opcode::LLVMFPExt),
    (Op::Cast(CastOp::FpToSi), Opcode::LLVMFPToSI),
    (Op::Cast(CastOp::FpToUi), Opcode::LLVMFPToUI),
    (Op::Cast(CastOp::SiToFp), Opcode::LLVMSIToFP),
    (Op::Cast(CastOp::UiToFp), Opcode::LLVMUIToFP),
    (Op::Cast(CastOp::PtrToInt), Opcode::LLVMPtrToInt),
    (Op::Cast(CastOp::IntToPtr), Opcode::LLVMIntToPtr),
    (Op::Cast(CastOp::Bitcast), Opcode::LLVMBitCast),
    (Op::Unary(UnaryOp::FNeg), Opcode::LLVMFNeg),
    (Op::Unary(UnaryOp::Freeze), Opcode::LLVMFreeze),
    (Op::Select, Opcode::LLVMSelect),
];

/// Operations that are one intrinsic with the same operands, but see [`has_poison_flag`].
pub const INTRINSICS: &[(Op, &str)] = &[
    (Op::Unary(UnaryOp::FAbs), "fabs"),
    (Op::Unary(UnaryOp::Sqrt), "sqrt"),
    (Op::Unary(UnaryOp::Floor), "floor"),
    (Op::Unary(UnaryOp::Ceil), "ceil"),
    (Op::Unary(UnaryOp::FTrunc), "trunc"),
    (Op::Unary(UnaryOp::Round), "round"),
    (Op::Unary(UnaryOp::RoundEven), "roundeven"),
    (Op::Unary(UnaryOp::Abs), "abs"),
    (Op::Unary(UnaryOp::CtPop), "ctpop"),
    (Op::Unary(UnaryOp::Ctlz), "ctlz"),
    (Op::Unary(UnaryOp::Cttz), "cttz"),
    (Op::Unary(UnaryOp::BSwap), "bswap"),
    (Op::Binary(BinaryOp::SMin), "smin"),
    (Op::Binary(BinaryOp::SMax), "smax"),
    (Op::Binary(BinaryOp::UMin), "umin"),
    (Op::Binary(BinaryOp::UMax), "umax"),
    (Op::Binary(BinaryOp::SAddSat), "sadd.sat"),
    (Op::Binary(BinaryOp::UAddSat), "uadd.sat"),
    (Op::Binary(BinaryOp::SSubSat), "ssub.sat"),
    (Op::Binary(BinaryOp::USubSat), "usub.sat"),
    (Op::Binary(BinaryOp::MinNum), "minnum"),
    (Op::Binary(BinaryOp::MaxNum), "maxnum"),
    (Op::Binary(BinaryOp::Minimum), "minimum"),
    (Op::Binary(BinaryOp::Maximum), "maximum"),
    (Op::Binary(BinaryOp::CopySign), "copysign"),
    (Op::Ternary(TernaryOp::Fma), "fma"),
    (Op::Ternary(TernaryOp::MulAdd), "fmuladd"),
    (Op::Ternary(TernaryOp::FShl), "fshl"),
    (Op::Ternary(TernaryOp::FShr), "fshr"),
];

/// Whether the intrinsic takes a last operand that makes one more input give poison.
pub fn has_poison_flag(op: &Op) -> bool {
    matches!(op, Op::Unary(UnaryOp::Abs | UnaryOp::Ctlz | UnaryOp::Cttz))
}

pub const OVERFLOW_INTRINSICS: &[(OverflowOp, &str)] = &[
    (OverflowOp::Add, "sadd.with.overflow"),
    (OverflowOp::Sub, "ssub.with.overflow"),
    (OverflowOp::Mul, "smul.with.overflow"),
];

pub const INT_PREDICATES: &[(IntCmp, IntPredicate)] = &[
    (IntCmp::Eq, IntPredicate::LLVMIntEQ),
    (IntCmp::Ne, IntPredicate::LLVMIntNE),
    (IntCmp::Slt, IntPredicate::LLVMIntSLT),
    (IntCmp::Sle, IntPredicate::LLVMIntSLE),
    (IntCmp::Sgt, IntPredicate::LLVMIntSGT),
    (IntCmp::Sge, IntPredicate::LLVMIntSGE),
    (IntCmp::Ult, IntPredicate::LLVMIntULT),
    (IntCmp::Ule, IntPredicate::LLVMIntULE),
    (IntCmp::Ugt, IntPredicate::LLVMIntUGT),
    (IntCmp::Uge, IntPredicate::LLVMIntUGE),
];

pub const REAL_PREDICATES: &[(FloatCmp, RealPredicate)] = &[
    (FloatCmp::Oeq, RealPredicate::LLVMRealOEQ),
    (FloatCmp::One, RealPredicate::LLVMRealONE),
    (FloatCmp::Olt, RealPredicate::LLVMRealOLT),
    (FloatCmp::Ole, RealPredicate::LLVMRealOLE),
    (FloatCmp::Ogt, RealPredicate::LLVMRealOGT),
    (FloatCmp::Oge, RealPredicate::LLVMRealOGE),
    (FloatCmp::Ord, RealPredicate::LLVMRealORD),
    (FloatCmp::Ueq, RealPredicate::LLVMRealUEQ),
    (FloatCmp::Une, RealPredicate::LLVMRealUNE),
    (FloatCmp::Ult, RealPredicate::LLVMRealULT),
    (FloatCmp::Ule, RealPredicate::LLVMRealULE),
    (FloatCmp::Ugt, RealPredicate::LLVMRealUGT),
    (FloatCmp::Uge, RealPredicate::LLVMRealUGE),
    (FloatCmp::Uno, RealPredicate::LLVMRealUNO),
];

pub const FLAGS: &[(Flags, InstFlag)] = &[
    (Flags::NSW, InstFlag::NoSignedWrap),
    (Flags::NUW, InstFlag::NoUnsignedWrap),
    (Flags::EXACT, InstFlag::Exact),
    (Flags::DISJOINT, InstFlag::Disjoint),
    (Flags::NNEG, InstFlag::NonNegative),
    (Flags::REASSOC, InstFlag::FastMath(llvm_sys::LLVMFastMathAllowReassoc)),
    (Flags::CONTRACT, InstFlag::FastMath(llvm_sys::LLVMFastMathAllowContract)),
    (Flags::NNAN, InstFlag::FastMath(llvm_sys::LLVMFastMathNoNaNs)),
    (Flags::NINF, InstFlag::FastMath(llvm_sys::LLVMFastMathNoInfs)),
    (Flags::NSZ, InstFlag::FastMath(llvm_sys::LLVMFastMathNoSignedZeros)),
    (Flags::ARCP, InstFlag::FastMath(llvm_sys::LLVMFastMathAllowReciprocal)),
    (Flags::AFN, InstFlag::FastMath(llvm_sys::LLVMFastMathApproxFunc)),
];

/// Looks a table up from left to right.
pub fn to_llvm<Ours: PartialEq, Theirs: Copy>(
    table: &[(Ours, Theirs)],
    ours: &Ours,
) -> Option<Theirs> {
    table.iter().find(|row| row.0 == *ours).map(|row| row.1)
}

/// Looks a table up from right to left.
pub fn from_llvm<Ours: Clone, Theirs: PartialEq>(
    table: &[(Ours, Theirs)],
    theirs: Theirs,
) -> Option<Ours> {
    table.iter().find(|row| row.1 == theirs).map(|row| row.0.clone())
}

/// The user's own vectors are opaque: the optimizer models scalars, and makes vectors itself.
pub fn import_type(ty: sys::Type) -> Type {
    match ty.kind() {
        TypeKind::LLVMIntegerTypeKind => match ty.int_bits() {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => Type::OPAQUE,
        },
        TypeKind::LLVMFloatTypeKind => Type::F32,
        TypeKind::LLVMDoubleTypeKind => Type::F64,
        TypeKind::LLVMPointerTypeKind if ty.address_space() == 0 => Type::PTR,
        _ => Type::OPAQUE,
    }
}

/// `ty` must not be opaque.
pub fn export_type(context: sys::Context, ty: Type) -> sys::Type {
    let lane = match ty.scalar {
        Scalar::F32 => context.float(),
        Scalar::F64 => context.double(),
        Scalar::Ptr => context.pointer(),
        Scalar::Opaque => panic!("generated code holds a value of an opaque type"),
        _ => context.int(ty.bits()),
    };
    if ty.is_vector() { lane.vector(ty.lanes.into()) } else { lane }
}
