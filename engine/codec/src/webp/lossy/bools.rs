//! VP8's arithmetic decoder, without a branch on the bit that it decodes.

use std::hint::select_unpredictable as select;

#[derive(Clone, Copy)]
pub struct Bools<'a> {
    rest: &'a [u8],
    /// The highest byte is compared with the range. Both are normalised only at the next read.
    value: u64,
    range: u32,
    /// The bits of `value` that are ready, below its highest byte.
    count: i32,
    /// The zeros that have been made up after the partition's end, in bits.
    made_up: i32,
}

impl<'a> Bools<'a> {
    pub fn new(partition: &'a [u8]) -> Self {
        Self { rest: partition, value: 0, range: 255, count: -8, made_up: 0 }
    }

    /// Whether it has read beyond the partition's end.
    pub fn has_run_out(&self) -> bool {
        self.made_up > self.count + 8
    }

    #[inline(always)]
    fn refill(&mut self) {
        const BYTES: usize = 6;
        let word = if let Some(&word) = self.rest.first_chunk() {
            self.rest = &self.rest[BYTES..];
            u64::from_be_bytes(word)
        } else {
            let (last, rest) = self.rest.split_at(self.rest.len().min(BYTES));
            self.rest = rest;
            self.made_up += 8 * (BYTES - last.len()) as i32;
            (0..).zip(last).fold(0, |word, (at, &byte)| word | u64::from(byte) << (56 - 8 * at))
        };
        self.value |= word >> 16 << (8 - self.count);
        self.count += 8 * BYTES as i32;
    }

    /// Reads a bit that is 0 with this probability, in 256ths.
    #[inline(always)]
    pub fn read(&mut self, probability: u8) -> bool {
        let probability = u32::from(probability);
        let shift = 7 ^ self.range.ilog2();
        // Multiplying before normalising lets the product and the logarithm take their time together.
        let highest_zero = (((self.range * probability) << shift) - probability) >> 8;
        let highest = (self.range << shift) - 1;
        self.value <<= shift;
        self.count -= shift as i32;
        if self.count < 0 {
            std::hint::cold_path();
            self.refill();
        }
        let (bit, split) = ((self.value >> 56) as u32 > highest_zero, highest_zero + 1);
        self.range = select(bit, highest - highest_zero, split);
        self.value -= select(bit, u64::from(split) << 56, 0);
        bit
    }

    #[inline(always)]
    pub fn flag(&mut self) -> bool {
        self.read(128)
    }

    pub fn unsigned(&mut self, bits: u32) -> u8 {
        (0..bits).fold(0, |value, _| value << 1 | u8::from(self.flag()))
    }

    /// A flag, and if it is set, a magnitude and a sign. Else 0.
    pub fn optional_signed(&mut self, bits: u32) -> i32 {
        if !self.flag() {
            return 0;
        }
        let magnitude = i32::from(self.unsigned(bits));
        if self.flag() { -magnitude } else { magnitude }
    }
}
