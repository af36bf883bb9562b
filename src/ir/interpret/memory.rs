//! Separate allocations, with checks of bounds, lifetime and data races.
//!
//! Each allocation sits near the middle of its own window of addresses, so the high bits of an
//! address name it. Windows are never reused, so a stale address stays stale.

use std::ops::Range;

use super::Fault;

const WINDOW_BITS: u32 = 36;

/// New memory is filled with this, which is huge both as an integer and as a floating-point number.
/// A tiny number would vanish in a sum.
const JUNK: u8 = 0x7b;

pub(super) fn junk(bytes: usize) -> Vec<u8> {
    vec![JUNK; bytes]
}

/// The little-endian number in up to eight `bytes`.
#[inline]
pub(super) fn word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Who may release an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Host,
    Stack,
    Heap,
}

struct Allocation {
    base: u64,
    owner: Owner,
    /// `None` once released.
    bytes: Option<Vec<u8>>,
    /// For each byte, its use in the running parallel call. Empty until there is one.
    uses: Vec<Use>,
}

/// Threads run one after another, so the first to touch a byte is the only one worth remembering.
#[derive(Clone, Copy)]
enum Use {
    None,
    Read(u16),
    Written(u16),
}

#[derive(Default)]
pub(super) struct Memory {
    /// The one at index `i` is in window `i + 1`.
    allocations: Vec<Allocation>,
    /// The running thread of the outermost parallel call.
    thread: Option<u16>,
    /// The allocations that have `uses`.
    shared: Vec<usize>,
}

impl Memory {
    pub(super) fn allocate(&mut self, bytes: Vec<u8>, owner: Owner) -> u64 {
        let window = self.allocations.len() as u64 + 1;
        // Uneven distances, so that an index that is off by a power of two hits nothing.
        let scatter = window.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 31 & !31;
        let base = (window << WINDOW_BITS) + (1 << (WINDOW_BITS - 1)) + scatter + 16;
        self.allocations.push(Allocation { base, owner, bytes: Some(bytes), uses: Vec::new() });
        base
    }

    /// Ends the life of the allocation at `base`, which `allocate` returned.
    pub(super) fn release(&mut self, base: u64) {
        self.allocations[index(base)].bytes = None;
    }

    pub(super) fn free(&mut self, address: u64) -> Result<(), Fault> {
        let allocation = (self.allocations.get(index(address)))
            .filter(|allocation| allocation.base == address && allocation.owner == Owner::Heap)
            .ok_or(Fault::InvalidFree(address))?;
        let size = allocation.bytes.as_ref().ok_or(Fault::DoubleFree)?.len();
        // Freeing races with every other thread's use, as a write does.
        self.access(address, size, true)?;
        self.release(address);
        Ok(())
    }

    pub(super) fn live_heap_allocations(&self) -> usize {
        let live = self.allocations.iter().filter(|allocation| allocation.bytes.is_some());
        live.filter(|allocation| allocation.owner == Owner::Heap).count()
    }

    /// The `length` bytes at `address`, read from outside the program.
    pub(super) fn peek(&self, address: u64, length: usize) -> Result<&[u8], Fault> {
        let allocation = self.allocations.get(index(address)).ok_or(Fault::WildAddress(address))?;
        let bytes = allocation.bytes.as_ref().ok_or(Fault::UseAfterFree)?;
        Ok(&bytes[span(address.wrapping_sub(allocation.base), length, bytes.len())?])
    }

    /// The `length` bytes at `address`, for the running thread to read or write.
    #[inline]
    pub(super) fn access(
        &mut self,
        address: u64,
        length: usize,
        write: bool,
    ) -> Result<&mut [u8], Fault> {
        let Some(allocation) = self.allocations.get_mut(index(address)) else {
            return Err(Fault::WildAddress(address));
        };
        let Some(bytes) = &mut allocation.bytes else { return Err(Fault::UseAfterFree) };
        let span = span(address.wrapping_sub(allocation.base), length, bytes.len())?;
        if let Some(thread) = self.thread {
            if allocation.uses.is_empty() {
                allocation.uses = vec![Use::None; bytes.len()];
                self.shared.push(index(address));
            }
            record(&mut allocation.uses, span.clone(), thread, write)?;
        }
        Ok(&mut bytes[span])
    }

    /// Charges the following accesses to `thread`. An earlier thread must not run again.
    pub(super) fn start_thread(&mut self, thread: u16) {
        self.thread = Some(thread);
    }

    /// Ends the parallel call, after which no access races with one made in it.
    pub(super) fn join_threads(&mut self) {
        self.thread = None;
        for index in self.shared.drain(..) {
            self.allocations[index].uses = Vec::new();
        }
    }
}

/// The position in `allocations` of the window that holds `address`; out of range for window 0.
#[inline]
fn index(address: u64) -> usize {
    ((address >> WINDOW_BITS) as usize).wrapping_sub(1)
}

#[inline]
fn span(offset: u64, length: usize, size: usize) -> Result<Range<usize>, Fault> {
    if length <= size && offset <= (size - length) as u64 {
        Ok(offset as usize..offset as usize + length)
    } else {
        Err(Fault::OutOfBounds { offset: offset as i64, bytes: length, size })
    }
}

fn record(uses: &mut [Use], span: Range<usize>, thread: u16, write: bool) -> Result<(), Fault> {
    for offset in span {
        match uses[offset] {
            Use::None if !write => uses[offset] = Use::Read(thread),
            Use::None => uses[offset] = Use::Written(thread),
            Use::Read(_) if !write => {}
            Use::Read(first) | Use::Written(first) if first == thread => {
                uses[offset] = Use::Written(thread);
            }
            Use::Read(first) | Use::Written(first) => {
                return Err(Fault::DataRace { threads: [first, thread], offset });
            }
        }
    }
    Ok(())
}
