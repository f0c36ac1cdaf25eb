//! Huffman decoding of one block's share of a scan. Each function gives `None` on a damaged stream.

use super::bmi::{self, Bmi};
use crate::jpeg::baseline::codes::{END_OF_BLOCK, HuffmanTable, Symbol};
use crate::jpeg::baseline::entropy::{Bits, ZIGZAG};
use std::ops::Range;

const DC_BITS: u32 = 8;
const AC_BITS: u32 = 10;
/// The bits that a refill makes ready.
const READY_BITS: u32 = 56;

/// Coefficients in row-major order.
pub type Block = [i16; 64];

pub struct Table<'a, const N: usize> {
    codes: HuffmanTable<'a>,
    lookup: [Symbol; N],
}

pub type DcTable<'a> = Table<'a, { 1 << DC_BITS }>;
pub type AcTable<'a> = Table<'a, { 1 << AC_BITS }>;

impl<'a, const N: usize> Table<'a, N> {
    pub fn new(codes: HuffmanTable<'a>) -> Self {
        Self { codes, lookup: codes.lookup() }
    }

    /// Looks up the next symbol, and refills. The last symbol must have left enough bits for the
    /// lookup, which then need not wait for the refill.
    #[inline(always)]
    fn peek(&self, bits: &mut Bits<'_>) -> Symbol {
        let symbol = bits.symbol(&self.lookup, &self.codes);
        bits.refill();
        symbol
    }
}

impl DcTable<'_> {
    /// Decodes a block's DC difference from the previous block.
    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>) -> Option<i32> {
        let symbol = self.peek(bits);
        (symbol.passed == 1).then(|| bits.value(symbol))
    }
}

/// The state of an AC scan.
pub struct AcCoder<'a, 'b> {
    pub table: &'b AcTable<'a>,
    pub band: Range<u32>,
    /// The value of the scan's lowest bit.
    pub unit: i16,
    pub bits: Bits<'a>,
    /// The blocks to come that an end-of-band symbol has already ended.
    pub ended: usize,
}

impl AcCoder<'_, '_> {
    /// Decodes the high bits of a block's band.
    #[inline(always)]
    pub fn begin(&mut self, block: &mut Block, nonzero: &mut u64) -> Option<()> {
        if self.ended != 0 {
            self.ended -= 1;
            return Some(());
        }
        let (mut at, last, mut found) = (self.band.start - 1, self.band.end - 1, *nonzero);
        loop {
            let symbol = self.table.peek(&mut self.bits);
            at += u32::from(symbol.passed);
            if at > last {
                self.ended = self.end_of_band(symbol)?;
                break;
            }
            self.put(block, at, symbol);
            found |= u64::from(symbol.mask & 1).wrapping_shl(at);
            if at == last {
                break;
            }
        }
        *nonzero = found;
        Some(())
    }

    /// Decodes one more bit of a block's band. Unless the block `is_kept`, only `nonzero` is right
    /// afterwards.
    ///
    /// A symbol's run counts only the coefficients that are still 0. After it comes a correction
    /// bit for each other one that it passed. Those are gathered, and applied all at once.
    #[inline(always)]
    pub fn refine(
        &mut self,
        block: &mut Block,
        nonzero: &mut u64,
        is_kept: bool,
        bmi: Option<Bmi>,
    ) -> Option<()> {
        let (mut at, last) = (self.band.start - 1, self.band.end - 1);
        let band = u64::MAX << self.band.start & u64::MAX >> (63 - last);
        let (old, mut corrections) = (*nonzero & band, 0);
        if self.ended != 0 {
            self.ended -= 1;
        } else {
            // The lowest bit of `zeros` stands for `at`, from which a run is counted.
            let (mut zeros, mut found, mut masks) = (band & !old | 1 << at, *nonzero, 0);
            loop {
                let symbol = self.table.peek(&mut self.bits);
                if symbol.passed >= END_OF_BLOCK {
                    self.ended = self.end_of_band(symbol)?;
                    break;
                }
                let bit = bmi::nth_bit(zeros, symbol.passed, bmi);
                if bit == 0 {
                    return None;
                }
                let next = bit.trailing_zeros();
                self.put(block, next, symbol);
                found |= bit * u64::from(symbol.mask & 1);
                masks |= symbol.mask;
                self.gather(&mut corrections, next - (at + u32::from(symbol.passed)));
                (at, zeros) = (next, zeros & bit.wrapping_neg());
                if at == last {
                    break;
                }
            }
            // A new coefficient has only a sign.
            (masks <= 1).then_some(())?;
            *nonzero = found;
        }
        self.bits.refill();
        self.gather(&mut corrections, (old >> at >> 1).count_ones());
        if is_kept {
            let in_order = corrections.reverse_bits().wrapping_shr(old.count_ones().wrapping_neg());
            bmi::correct(block, old, in_order, self.unit, bmi);
        }
        Some(())
    }

    /// Consumes a symbol, and stores its value at `at` in the file's order.
    #[inline(always)]
    fn put(&mut self, block: &mut Block, at: u32, symbol: Symbol) {
        let value = (self.bits.value(symbol) as i16).wrapping_mul(self.unit);
        block[usize::from(ZIGZAG[at as usize % 64]) % 64] = value;
    }

    /// Consumes an end-of-band symbol, and returns how many further blocks it ends.
    #[inline(always)]
    fn end_of_band(&mut self, symbol: Symbol) -> Option<usize> {
        let (bits, mask) = (self.bits.take(symbol.len.into()) as usize, usize::from(symbol.mask));
        (symbol.passed == END_OF_BLOCK).then_some(mask + (bits & mask))
    }

    /// Appends the next `len` bits to `corrections`, and leaves enough for the next lookup.
    #[inline(always)]
    fn gather(&mut self, corrections: &mut u64, mut len: u32) {
        // A symbol of up to 30 bits may have been taken since the last refill.
        const SPARE_BITS: u32 = READY_BITS - 30 - AC_BITS;
        if len > SPARE_BITS {
            std::hint::cold_path();
            *corrections = *corrections << SPARE_BITS | self.bits.take(SPARE_BITS);
            len -= SPARE_BITS;
            self.bits.refill();
            *corrections = *corrections << (len / 2) | self.bits.take(len / 2);
            len -= len / 2;
            self.bits.refill();
        }
        *corrections = *corrections << len | self.bits.take(len);
    }
}
