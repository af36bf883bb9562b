//! What the optimizer needs to know about the machine.

/// A description of the machine that will run the generated code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The width of a vector register.
    pub vector_bits: u32,
    /// How many vector registers there are.
    pub vector_registers: u32,
    /// The narrowest element, in bits, that has masked loads and stores in hardware.
    pub masked_element_bits: Option<u32>,
    /// Whether `fmuladd` rounds once.
    pub fma: bool,
    /// The size of a cache line.
    pub cache_line_bytes: u32,
    /// The size of one core's first-level data cache.
    pub l1_bytes: u64,
    /// The size of one core's second-level cache.
    pub l2_bytes: u64,
    /// The part of the last-level cache that one core can count on.
    pub l3_bytes: u64,
    /// Whether generated code may call the C library: `malloc`, `free` and `__errno_location`.
    pub hosted: bool,
}

impl Target {
    /// Baseline x86-64.
    pub const SSE2: Target = Target {
        vector_bits: 128,
        vector_registers: 16,
        masked_element_bits: None,
        fma: false,
        cache_line_bytes: 64,
        l1_bytes: 32 << 10,
        l2_bytes: 256 << 10,
        l3_bytes: 8 << 20,
        hosted: true,
    };
    /// x86-64 with AVX2 and FMA.
    pub const AVX2: Target =
        Target { vector_bits: 256, masked_element_bits: Some(32), fma: true, ..Target::SSE2 };
    /// x86-64 with AVX-512.
    pub const AVX512: Target = Target {
        vector_bits: 512,
        vector_registers: 32,
        masked_element_bits: Some(8),
        l2_bytes: 1 << 20,
        ..Target::AVX2
    };
    /// AArch64 with NEON.
    pub const NEON: Target = Target {
        vector_registers: 32,
        fma: true,
        l1_bytes: 64 << 10,
        l2_bytes: 1 << 20,
        ..Target::SSE2
    };
}

/// A name that is not one of a [`Target`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the targets are host, sse2, avx2, avx512 and neon")]
#[non_exhaustive]
pub struct UnknownTarget;

impl Target {
    /// Whether the hardware masks loads and stores of elements of this size.
    pub(crate) fn masks(&self, element_bits: u32) -> bool {
        self.masked_element_bits.is_some_and(|narrowest| narrowest <= element_bits)
    }

    /// The preset for the vector instructions of the machine that runs this.
    pub fn host() -> Target {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512bw") {
            return Target::AVX512;
        } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            return Target::AVX2;
        }
        if cfg!(target_arch = "aarch64") { Target::NEON } else { Target::SSE2 }
    }
}

impl std::str::FromStr for Target {
    type Err = UnknownTarget;

    /// `host`, or the name of a preset in lower case.
    fn from_str(name: &str) -> Result<Target, UnknownTarget> {
        Ok(match name {
            "host" => Target::host(),
            "sse2" => Target::SSE2,
            "avx2" => Target::AVX2,
            "avx512" => Target::AVX512,
            "neon" => Target::NEON,
            _ => return Err(UnknownTarget),
        })
    }
}
