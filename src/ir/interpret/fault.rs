//! The ways in which a run can go wrong.

/// Something that a correct program never does, or that the interpreter cannot do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// An access near an allocation, but not wholly inside it.
    #[error("{bytes} bytes at offset {offset} are outside an allocation of {size} bytes")]
    OutOfBounds {
        /// From the start of the allocation.
        offset: i64,
        /// The length of the access.
        bytes: usize,
        /// The length of the allocation.
        size: usize,
    },
    /// An access, such as one through null, that is near no allocation.
    #[error("the address {0:#x} is in no allocation")]
    WildAddress(u64),
    /// An access to freed memory, or to a stack slot of a call that has returned.
    #[error("the memory has been freed")]
    UseAfterFree,
    /// A second `free` of one allocation.
    #[error("the memory is freed twice")]
    DoubleFree,
    /// A `free` of something that `malloc` did not return.
    #[error("the address {0:#x} did not come from malloc")]
    InvalidFree(u64),
    /// An access that is less aligned than it promises.
    #[error("the address {address:#x} is not a multiple of {align}")]
    Misaligned {
        /// Of the first lane.
        address: u64,
        /// The promise.
        align: u32,
    },
    /// Two threads of one parallel call touch a byte, and at least one of them writes it.
    #[error("threads {} and {} race for the byte at offset {offset}", threads[0], threads[1])]
    DataRace {
        /// Their numbers.
        threads: [u16; 2],
        /// From the start of the allocation.
        offset: usize,
    },
    /// A division by zero, or of the least signed number by -1.
    #[error("the division traps")]
    Division,
    /// An `unreachable` terminator.
    #[error("unreachable code was reached")]
    Unreachable,
    /// A call of `abort`.
    #[error("the program aborted")]
    Abort,
    /// Some threads of a team reached a barrier, and others ended.
    #[error("not all threads reach a barrier")]
    Barrier,
    /// An opaque instruction or terminator.
    #[error("an opaque operation cannot be run")]
    Opaque,
    /// A call of a function that neither the module nor the interpreter has.
    #[error("there is no function @{0}")]
    UnknownFunction(String),
    /// A call whose arguments or result do not suit the function.
    #[error("the call does not match the signature of @{0}")]
    WrongSignature(String),
    /// The fuel ran out.
    #[error("out of fuel")]
    OutOfFuel,
    /// Calls are nested more than 200 deep.
    #[error("calls are nested too deeply")]
    StackOverflow,
}

/// A fault, and where it happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in @{function}{}: {fault}", place.as_ref().map_or(String::new(), |place| format!(", {place}")))]
pub struct RunError {
    /// The innermost function of the module.
    pub function: String,
    /// The block and instruction, as the text form shows them; `None` before the function starts, and
    /// at a barrier.
    pub place: Option<String>,
    /// What happened.
    pub fault: Fault,
}
