//! Deflate's Huffman codes, and the tables that decode them.

/// The most symbols of any code.
const MAX_SYMBOLS: usize = 288;
const MAX_LEN: usize = 15;

/// What a code stands for. The low byte is the number of bits that it takes, with its extra bits.
/// The next byte is its kind, with a count. The high half is its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry(u32);

impl Entry {
    /// One or two literals. Their number is the count.
    const LITERALS: u32 = 0x8000;
    /// A length or a distance, to which the extra bits are added. The code's length is the count.
    const NUMBER: u32 = 0x4000;
    const END_OF_BLOCK: u32 = 0x2000;
    /// A code that is too long for the table, or none at all.
    pub const UNKNOWN: Self = Self(0);

    /// A symbol of the code for literals and lengths.
    pub fn of_symbol(symbol: u32, len: u32) -> Self {
        match symbol {
            0..256 => Self(symbol << 16 | Self::LITERALS | 1 << 8 | len),
            256 => Self(Self::END_OF_BLOCK | len),
            257..265 => Self::of_number(symbol - 254, 0, len),
            265..285 => {
                let extra = (symbol - 261) / 4;
                Self::of_number(3 + ((4 + (symbol - 261) % 4) << extra), extra, len)
            }
            285 => Self::of_number(258, 0, len),
            _ => Self::UNKNOWN,
        }
    }

    pub fn of_distance(symbol: u32, len: u32) -> Self {
        match symbol {
            0..4 => Self::of_number(symbol + 1, 0, len),
            4..30 => {
                Self::of_number(1 + ((2 + symbol % 2) << (symbol / 2 - 1)), symbol / 2 - 1, len)
            }
            _ => Self::UNKNOWN,
        }
    }

    pub fn of_number(base: u32, extra: u32, len: u32) -> Self {
        Self(base << 16 | Self::NUMBER | len << 8 | (len + extra))
    }

    #[inline(always)]
    pub fn bits(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub fn is_literals(self) -> bool {
        self.0 & Self::LITERALS != 0
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        self.0 & Self::NUMBER != 0
    }

    pub fn ends_block(self) -> bool {
        self.0 & Self::END_OF_BLOCK != 0
    }

    /// The literals, and how many of them count.
    #[inline(always)]
    pub fn literals(self) -> ([u8; 2], usize) {
        (((self.0 >> 16) as u16).to_le_bytes(), (self.0 >> 8 & 3) as usize)
    }

    /// The length or distance, given the bits that start with its code.
    #[inline(always)]
    pub fn number(self, held: u64) -> usize {
        let own = held & !u64::MAX.wrapping_shl(self.0);
        (self.0 >> 16) as usize + own.wrapping_shr(self.0 >> 8) as usize
    }
}

/// A canonical Huffman code, with a table for the next log₂ `N` bits.
pub struct Code<const N: usize> {
    table: [Entry; N],
    /// In the order of their codes.
    entries: [Entry; MAX_SYMBOLS],
    /// For each length, where its codes start in `entries`, and the first of them.
    starts: [usize; MAX_LEN + 2],
    firsts: [usize; MAX_LEN + 2],
}

impl<const N: usize> Code<N> {
    const BITS: usize = N.ilog2() as usize;

    pub const EMPTY: Self = Self {
        table: [Entry::UNKNOWN; N],
        entries: [Entry::UNKNOWN; MAX_SYMBOLS],
        starts: [0; MAX_LEN + 2],
        firsts: [0; MAX_LEN + 2],
    };

    /// Becomes the code whose symbols have these lengths. `None` if there is no such code.
    pub fn set(&mut self, lens: &[u8], entry: impl Fn(u32, u32) -> Entry) -> Option<()> {
        let (mut counts, mut literals) = ([0; MAX_LEN + 1], [0; MAX_LEN + 1]);
        lens.iter().for_each(|&len| counts[usize::from(len)] += 1);
        for (len, count) in counts.into_iter().enumerate().skip(1) {
            self.starts[len + 1] = self.starts[len] + count;
            self.firsts[len + 1] = 2 * (self.firsts[len] + count);
        }
        // As in zlib, only a code of at most one symbol, of one bit, may leave bit patterns unused.
        let is_lone = counts[1] <= 1 && self.starts[MAX_LEN + 1] == counts[1];
        (self.firsts[MAX_LEN + 1] == 2 << MAX_LEN || is_lone).then_some(())?;
        // Each code as it is read, first bit lowest.
        let (mut next, mut codes) = (self.starts, [0u16; MAX_SYMBOLS]);
        for (symbol, len) in (0..).zip(lens.iter().map(|&len| usize::from(len))) {
            if len != 0 {
                let at = next[len];
                self.entries[at] = entry(symbol, len as u32);
                codes[at] = ((self.firsts[len] + at - self.starts[len]) as u16).reverse_bits()
                    >> (16 - len);
                literals[len] += usize::from(self.entries[at].is_literals());
                next[len] += 1;
            }
        }
        // Literals have the lowest symbols, so they come first among the codes of a length.
        let literals = |len: usize| self.starts[len]..self.starts[len] + literals[len];
        self.table[0] = Entry::UNKNOWN;
        // The table for one more bit is this one twice, with the codes and pairs of that length.
        for len in 1..=Self::BITS {
            self.table.copy_within(..1 << (len - 1), 1 << (len - 1));
            let own = self.starts[len]..self.starts[len + 1];
            for (&code, &entry) in codes[own.clone()].iter().zip(&self.entries[own]) {
                self.table[usize::from(code) % N] = entry;
            }
            for first_len in 1..len {
                let seconds = literals(len - first_len);
                for first in literals(first_len) {
                    for (&code, second) in
                        codes[seconds.clone()].iter().zip(&self.entries[seconds.clone()])
                    {
                        let pair = self.entries[first].0
                            + (second.0 >> 16 << 24)
                            + (1 << 8)
                            + u32::from(second.bits());
                        self.table[usize::from(codes[first] | code << first_len) % N] = Entry(pair);
                    }
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn look_up(&self, held: u64) -> Entry {
        self.table[held as usize % N]
    }

    /// Finds a code that is too long for the table.
    #[inline(always)]
    pub fn search(&self, held: u64) -> Option<Entry> {
        let bits = usize::from((held as u16).reverse_bits());
        for len in Self::BITS + 1..=MAX_LEN {
            let rank = (bits >> (16 - len)).wrapping_sub(self.firsts[len]);
            if rank < self.starts[len + 1] - self.starts[len] {
                return Some(self.entries[self.starts[len] + rank])
                    .filter(|&own| own != Entry::UNKNOWN);
            }
        }
        None
    }
}
