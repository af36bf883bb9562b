//! Operations. Each variant lists its operands in order.

use std::ops::{BitAnd, BitOr};

/// Declares a fieldless enum together with the names that the text form uses.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant),*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                match self { $($name::$variant => $text),* }
            }
        }
    };
}

named! {
    /// An operation whose operand and result have one type. `abs` wraps, and `ctlz` and `cttz`
    /// of zero give the width.
    UnaryOp {
        FNeg "fneg", FAbs "fabs", Sqrt "sqrt", Floor "floor", Ceil "ceil", FTrunc "ftrunc",
        Round "round", RoundEven "roundeven", Abs "abs", CtPop "ctpop", Ctlz "ctlz", Cttz "cttz",
        BSwap "bswap", Freeze "freeze",
    }
}

named! {
    /// An operation whose two operands and result have one type.
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", SDiv "sdiv", UDiv "udiv", SRem "srem", URem "urem",
        Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
        SMin "smin", SMax "smax", UMin "umin", UMax "umax",
        SAddSat "sadd_sat", UAddSat "uadd_sat", SSubSat "ssub_sat", USubSat "usub_sat",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", MinNum "minnum", MaxNum "maxnum",
        Minimum "minimum", Maximum "maximum", CopySign "copysign",
    }
}

named! {
    /// An operation whose three operands and result have one type. `fmuladd` rounds once on a
    /// target with fused multiply-add, and twice elsewhere.
    TernaryOp { Fma "fma", MulAdd "fmuladd", FShl "fshl", FShr "fshr" }
}

named! {
    /// A conversion to the result's type, with the same number of lanes.
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToSi "fptosi", FpToUi "fptoui", SiToFp "sitofp", UiToFp "uitofp",
        PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast",
    }
}

named! {
    /// A comparison of integers or addresses.
    IntCmp {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
        Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
}

named! {
    /// A floating-point comparison: `o` is false on NaN, `u` true.
    FloatCmp {
        Oeq "oeq", One "one", Olt "olt", Ole "ole", Ogt "ogt", Oge "oge", Ord "ord",
        Ueq "ueq", Une "une", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Uno "uno",
    }
}

named! {
    /// The signed arithmetic that [`Op::Overflows`] tests.
    OverflowOp { Add "add", Sub "sub", Mul "mul" }
}

named! {
    /// The values that a math function may leave in `errno`.
    Errno { Domain "edom", Range "erange", Either "either" }
}

impl UnaryOp {
    /// Whether it works on floating-point numbers only.
    pub const fn is_float(self) -> bool {
        use UnaryOp::*;
        matches!(self, FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | Round | RoundEven)
    }
}

impl BinaryOp {
    /// Whether it works on floating-point numbers.
    pub const fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | MinNum | MaxNum | Minimum | Maximum | CopySign)
    }
}

impl TernaryOp {
    /// Whether it works on floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, TernaryOp::Fma | TernaryOp::MulAdd)
    }
}

/// Promises about an instruction, as in LLVM. Dropping one is always sound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(u16);

impl Flags {
    /// No promise.
    pub const NONE: Flags = Flags(0);
    /// No signed wrap.
    pub const NSW: Flags = Flags(1);
    /// No unsigned wrap.
    pub const NUW: Flags = Flags(1 << 1);
    /// The operands of `or` share no set bit.
    pub const DISJOINT: Flags = Flags(1 << 2);
    /// The operand of `zext` or `uitofp` is not negative.
    pub const NNEG: Flags = Flags(1 << 3);
    /// A division or right shift loses no bits.
    pub const EXACT: Flags = Flags(1 << 4);
    /// May be reassociated.
    pub const REASSOC: Flags = Flags(1 << 5);
    /// May be fused with its neighbours.
    pub const CONTRACT: Flags = Flags(1 << 6);
    /// No operand or result is NaN.
    pub const NNAN: Flags = Flags(1 << 7);
    /// No operand or result is infinite.
    pub const NINF: Flags = Flags(1 << 8);
    /// The sign of zero does not matter.
    pub const NSZ: Flags = Flags(1 << 9);
    /// A division may use the reciprocal.
    pub const ARCP: Flags = Flags(1 << 10);
    /// A function may be approximated.
    pub const AFN: Flags = Flags(1 << 11);
    /// All the flags that loosen floating point.
    pub const FAST: Flags = Flags(0b111_1111 << 5);

    /// Each flag with its name in the text form.
    pub const NAMED: &[(Flags, &str)] = &[
        (Flags::NSW, "nsw"),
        (Flags::NUW, "nuw"),
        (Flags::DISJOINT, "disjoint"),
        (Flags::NNEG, "nneg"),
        (Flags::EXACT, "exact"),
        (Flags::REASSOC, "reassoc"),
        (Flags::CONTRACT, "contract"),
        (Flags::NNAN, "nnan"),
        (Flags::NINF, "ninf"),
        (Flags::NSZ, "nsz"),
        (Flags::ARCP, "arcp"),
        (Flags::AFN, "afn"),
    ];

    /// Whether all of `other` are set.
    pub const fn has(self, other: Flags) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Flags {
    type Output = Flags;
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Flags;
    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

/// What is known about a load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mem {
    /// The address is a multiple of this many bytes.
    pub align: u32,
    /// During one call of the function, no byte that is written is touched under two classes.
    pub class: Option<u32>,
}

impl Mem {
    /// An access about which only the alignment is known.
    pub const fn aligned(align: u32) -> Mem {
        Mem { align, class: None }
    }
}

/// What a call or an opaque operation may do besides computing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effects {
    /// Nothing: it touches no memory, and returns. It may still trap on operands that the program
    /// never gives it.
    None,
    /// Like `None`, but it may set `errno`.
    Errno(Errno),
    /// Anything.
    Any,
}

/// A function of the same [`Module`](super::Module), or else an external C function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Callee {
    /// The symbol.
    pub name: String,
    /// What the call may do.
    pub effects: Effects,
}

impl Callee {
    /// What the source calls it, if it is a library function that gives memory back.
    pub fn deallocator(&self) -> Option<&'static str> {
        match self.name.as_str() {
            "free" => Some("free"),
            "_ZdlPv" | "_ZdlPvm" | "_ZdaPv" | "_ZdaPvm" => Some("operator delete"),
            _ => None,
        }
    }

    /// Whether this is the C library's square root: an instruction, but for `errno`.
    pub fn is_sqrt(&self) -> bool {
        self.effects == Effects::Errno(Errno::Domain)
            && matches!(self.name.as_str(), "sqrt" | "sqrtf")
    }
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// `x`
    Unary(UnaryOp),
    /// `x, y`
    Binary(BinaryOp),
    /// `x, y, z`
    Ternary(TernaryOp),
    /// `x`
    Cast(CastOp),
    /// `x, y`
    ICmp(IntCmp),
    /// `x, y`
    FCmp(FloatCmp),
    /// `x, y`: whether the signed operation wraps.
    Overflows(OverflowOp),
    /// `condition, then, else`. A scalar condition may choose between vectors.
    Select,
    /// `address, bytes: i64`, wrapping. Both are scalars.
    PtrAdd,
    /// `address`
    Load(Mem),
    /// `address, value`
    Store(Mem),
    /// `address, mask`, for vectors. Lanes that are off are not touched, and read as zero.
    MaskedLoad(Mem),
    /// `address, value, mask`, for vectors. Lanes that are off are not touched.
    MaskedStore(Mem),
    /// `address`: a hint to bring it into the second-level cache. It never traps.
    Prefetch,
    /// `address, byte: i8, length: i64`
    MemSet,
    /// `to, from, length: i64`. The ranges may overlap.
    MemMove,
    /// `x`, copied to every lane.
    Splat,
    /// The integer vector 0, 1, 2, ...
    LaneIndex,
    /// `vector`: one lane of it.
    Extract(u16),
    /// `vector, x`: the vector with one lane replaced.
    Insert(u16),
    /// `x, y`: the listed lanes of the two vectors laid end to end.
    Shuffle(Box<[u16]>),
    /// `mask`: whether any lane is on.
    AnyLane,
    /// The address of this many bytes of stack, aligned to 16, that live until the function
    /// returns. Only in the entry block.
    StackSlot(u32),
    /// The address of a function of the same module.
    FuncAddr(String),
    /// `arguments...`, with at most one result.
    Call(Callee),
    /// `operands...`: something of the front end that the IR cannot express.
    Opaque {
        /// What to call it in a verdict, such as "a volatile load".
        what: String,
        /// What it may do.
        effects: Effects,
    },
}

impl Op {
    /// How many operands it takes; `None` for any number.
    pub fn arity(&self) -> Option<usize> {
        Some(match self {
            Op::LaneIndex | Op::StackSlot(_) | Op::FuncAddr(_) => 0,
            Op::Unary(_) | Op::Cast(_) | Op::Load(_) | Op::Prefetch => 1,
            Op::Splat | Op::Extract(_) | Op::AnyLane => 1,
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Overflows(_) | Op::PtrAdd => 2,
            Op::Store(_) | Op::MaskedLoad(_) | Op::Insert(_) | Op::Shuffle(_) => 2,
            Op::Ternary(_) | Op::Select | Op::MaskedStore(_) | Op::MemSet | Op::MemMove => 3,
            Op::Call(_) | Op::Opaque { .. } => return None,
        })
    }

    /// Whether it defines a value; `None` if it may or may not.
    pub fn has_result(&self) -> Option<bool> {
        match self {
            Op::Store(_) | Op::MaskedStore(_) | Op::Prefetch | Op::MemSet | Op::MemMove => {
                Some(false)
            }
            Op::Call(_) | Op::Opaque { .. } => None,
            _ => Some(true),
        }
    }

    /// What is known about the access, if this is a load or a store, masked or not.
    pub fn mem(&self) -> Option<Mem> {
        match self {
            Op::Load(mem) | Op::Store(mem) | Op::MaskedLoad(mem) | Op::MaskedStore(mem) => {
                Some(*mem)
            }
            _ => None,
        }
    }

    /// Like [`mem`](Op::mem), to change it.
    pub fn mem_mut(&mut self) -> Option<&mut Mem> {
        match self {
            Op::Load(mem) | Op::Store(mem) | Op::MaskedLoad(mem) | Op::MaskedStore(mem) => {
                Some(mem)
            }
            _ => None,
        }
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        match self {
            Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) => false,
            Op::Prefetch | Op::MemSet | Op::MemMove | Op::StackSlot(_) => false,
            Op::Call(Callee { effects, .. }) | Op::Opaque { effects, .. } => {
                *effects == Effects::None
            }
            _ => true,
        }
    }

    /// Whether it is pure and cannot trap, so that it may run where the program would not run it.
    pub fn is_speculatable(&self) -> bool {
        self.is_pure() && !self.is_division() && !matches!(self, Op::Call(_) | Op::Opaque { .. })
    }

    /// Whether this is an integer division or remainder, which traps on some divisors.
    pub fn is_division(&self) -> bool {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        matches!(self, Op::Binary(SDiv | UDiv | SRem | URem))
    }
}
