//! Value types.

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// A truth value.
    I1,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// A 64-bit address.
    Ptr,
    /// A type of the front end that the IR cannot express. Loops that touch it are left alone.
    Opaque,
}

/// A scalar, or a vector of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// 1 for a scalar.
    pub lanes: u16,
}

impl Type {
    /// A truth value.
    pub const I1: Type = Type::of(Scalar::I1);
    /// An 8-bit integer.
    pub const I8: Type = Type::of(Scalar::I8);
    /// A 16-bit integer.
    pub const I16: Type = Type::of(Scalar::I16);
    /// A 32-bit integer.
    pub const I32: Type = Type::of(Scalar::I32);
    /// A 64-bit integer.
    pub const I64: Type = Type::of(Scalar::I64);
    /// IEEE single precision.
    pub const F32: Type = Type::of(Scalar::F32);
    /// IEEE double precision.
    pub const F64: Type = Type::of(Scalar::F64);
    /// A 64-bit address.
    pub const PTR: Type = Type::of(Scalar::Ptr);
    /// A type that the IR cannot express.
    pub const OPAQUE: Type = Type::of(Scalar::Opaque);

    /// The type with one lane of `scalar`.
    pub const fn of(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    /// The same scalar in `lanes` lanes.
    pub const fn with_lanes(self, lanes: u16) -> Type {
        Type { scalar: self.scalar, lanes }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Type {
        self.with_lanes(1)
    }

    /// Whether there is more than one lane.
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Whether the lanes are integers, truth values included.
    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I1 | Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// Whether the lanes are floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    /// The width of one lane; 0 for an opaque type.
    pub const fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Opaque => 0,
            Scalar::I1 => 1,
            Scalar::I8 => 8,
            Scalar::I16 => 16,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 | Scalar::Ptr => 64,
        }
    }

    /// The size of one lane in memory.
    pub const fn lane_bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The low bits of `bits` that one lane holds.
    pub const fn truncate(self, bits: u64) -> u64 {
        if self.bits() >= 64 { bits } else { bits & ((1 << self.bits()) - 1) }
    }

    /// The low bits of `bits` that one lane holds, read as a signed number.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = (64 - self.bits()) % 64;
        (bits << unused) as i64 >> unused
    }
}
