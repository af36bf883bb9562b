//! Transposes a square of vectors in registers, with shuffles that are one instruction each.

use super::emitter::Emitter;
use crate::ir::Value;

/// Most shuffles of x86 stay inside blocks of this size.
const BLOCK_BITS: u32 = 128;

impl Emitter<'_, '_> {
    /// Swaps whole blocks across the diagonal, then transposes each block by interleaving.
    pub fn transpose(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let ty = self.b.ty(vectors[0]);
        let (lanes, block) = (ty.lanes, ty.lanes.min((BLOCK_BITS / ty.lane().bits()) as u16));
        for half in (block.ilog2()..lanes.ilog2()).rev().map(|bit| 1 << bit) {
            let swapped = |row: u16| {
                let pair = [row & !half, row | half].map(|row| vectors[usize::from(row)]);
                let pick = |lane: u16| {
                    (row & half) + if lane & half == 0 { lane } else { lanes + lane - half }
                };
                self.shuffle(pair, (0..lanes).map(pick))
            };
            vectors = (0..lanes).map(swapped).collect();
        }
        for _ in 0..block.ilog2() {
            let interleaved = |row: u16| {
                let upper = row - row % block + row % block / 2;
                let pair = [upper, upper + block / 2].map(|row| vectors[usize::from(row)]);
                let pick = |lane: u16| {
                    lane % 2 * lanes + lane - lane % block + lane % block / 2 + row % 2 * block / 2
                };
                self.shuffle(pair, (0..lanes).map(pick))
            };
            vectors = (0..lanes).map(interleaved).collect();
        }
        vectors
    }
}
