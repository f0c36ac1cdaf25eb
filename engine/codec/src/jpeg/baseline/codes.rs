//! A JPEG Huffman table, and the symbols that it decodes to.

/// The coefficient advance of an end-of-block symbol. It exceeds any run's overshoot of the block.
pub const END_OF_BLOCK: u8 = 80;

/// A Huffman code, with the magnitude bits that follow it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Symbol {
    /// The bits of code and value together.
    pub len: u8,
    /// How many coefficients it advances: its run of zeros, plus one for the value.
    pub passed: u8,
    /// A mask with one bit set for each magnitude bit.
    pub mask: u16,
}

impl Symbol {
    /// The symbol for bits that match no code. It ends the block, which then counts as damaged.
    pub const INVALID: Self = Self { len: 16, passed: 64 + END_OF_BLOCK, mask: 0 };

    pub fn code_len(self) -> u8 {
        self.len - self.mask.trailing_ones() as u8
    }
}

/// Whether a block that ended at this coefficient count ended validly.
pub fn is_whole(passed: u8) -> bool {
    passed == 64 || (END_OF_BLOCK + 1..Symbol::INVALID.passed).contains(&passed)
}

/// What a table's symbols mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Dc,
    Ac,
    /// As `Ac`, but the bits after an end of block count the further blocks that it ends.
    ProgressiveAc,
}

#[derive(Clone, Copy)]
pub struct HuffmanTable<'a> {
    /// For each code length from 1, the exclusive upper bound of its codes, left-aligned to 16
    /// bits.
    pub limits: [u32; 16],
    /// What to add to a code of that length, modulo 2³², for the index of its symbol.
    pub bases: [u32; 16],
    pub symbols: &'a [u8],
    class: Class,
}

impl<'a> HuffmanTable<'a> {
    /// Parses a DHT table: the number of codes of each length, and then their symbols.
    pub fn new(stored: &'a [u8], class: Class) -> Option<Self> {
        let (counts, symbols) = stored.split_at_checked(16)?;
        let mut codes = Self { limits: [0; 16], bases: [0; 16], symbols, class };
        let (mut code, mut first) = (0u32, 0u32);
        for (at, &count) in counts.iter().enumerate() {
            codes.bases[at] = first.wrapping_sub(code);
            (code, first) = (code + u32::from(count), first + u32::from(count));
            codes.limits[at] = code << (15 - at);
            // No code may be all ones, as that is how a segment's padding is recognised.
            if codes.limits[at] > 0xFFFF {
                return None;
            }
            code *= 2;
        }
        // No value of an 8-bit file has more than 11 bits.
        let fits = symbols.len() <= 256
            && symbols
                .iter()
                .all(|&symbol| symbol & 15 != 15 && (class != Class::Dc || symbol < 16));
        fits.then_some(codes)
    }

    /// Finds the symbol whose code is a prefix of these 16 bits and is longer than `longer_than`.
    pub fn search(&self, bits: u32, longer_than: usize) -> Option<Symbol> {
        let at = (longer_than..16).find(|&at| bits < self.limits[at])?;
        let symbol = *self.symbols.get(self.bases[at].wrapping_add(bits >> (15 - at)) as usize)?;
        let (code_len, value_len, run) = (at as u8 + 1, symbol & 15, symbol >> 4);
        let goes_on = self.class == Class::Dc || value_len != 0 || run == 15;
        let passed = if goes_on { run + 1 } else { END_OF_BLOCK };
        let value_len = if goes_on || self.class == Class::Ac { value_len } else { run };
        Some(Symbol { len: code_len + value_len, passed, mask: (1 << value_len) - 1 })
    }

    /// A lookup table from each prefix of log₂ `N` bits to its symbol. `len` is 0 for longer codes.
    pub fn lookup<const N: usize>(&self) -> [Symbol; N] {
        let (mut table, bits, mut next) = ([Symbol::default(); N], N.ilog2(), 0);
        while let Some(symbol) = self.search((next as u32) << (16 - bits), 0) {
            let Some(spare) = bits.checked_sub(symbol.code_len().into()) else { break };
            table[next..][..1 << spare].fill(symbol);
            next += 1 << spare;
        }
        table
    }
}
