//! A Huffman table, and what its codes mean.

/// [`Symbol::passed`] for the end of a block: more than a run can overshoot the block by.
const END_OF_BLOCK: u8 = 80;

/// A code, and the value's bits that follow it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Symbol {
    /// The bits of code and value together.
    pub len: u8,
    /// The coefficients that it passes. The value is the last one's.
    pub passed: u8,
    /// As many ones as the value has bits.
    pub mask: u16,
}

impl Symbol {
    /// What stands for bits that start no code. It ends a block, which is then not whole.
    pub const INVALID: Self = Self { len: 16, passed: 64 + END_OF_BLOCK, mask: 0 };

    pub fn code_len(self) -> u8 {
        self.len - self.mask.trailing_ones() as u8
    }
}

/// Whether a block whose symbols have passed so many coefficients ended as it should.
pub fn is_whole(passed: u8) -> bool {
    passed == 64 || (END_OF_BLOCK + 1..Symbol::INVALID.passed).contains(&passed)
}

#[derive(Clone, Copy)]
pub struct Codes<'a> {
    /// For each length from 1: where its codes end, as the first of 16 bits.
    pub limits: [u32; 16],
    /// What to add to a code of that length, modulo 2³², for the index of its symbol.
    pub bases: [u32; 16],
    pub symbols: &'a [u8],
    is_dc: bool,
}

impl<'a> Codes<'a> {
    /// From the number of codes of each length, and then their symbols.
    pub fn new(stored: &'a [u8], is_dc: bool) -> Option<Self> {
        let (counts, symbols) = stored.split_at_checked(16)?;
        let mut codes = Self { limits: [0; 16], bases: [0; 16], symbols, is_dc };
        let (mut code, mut first) = (0u32, 0u32);
        for (at, &count) in counts.iter().enumerate() {
            codes.bases[at] = first.wrapping_sub(code);
            (code, first) = (code + u32::from(count), first + u32::from(count));
            codes.limits[at] = code << (15 - at);
            // A segment's padding is told by there being no code of all ones.
            if codes.limits[at] > 0xFFFF {
                return None;
            }
            code *= 2;
        }
        // No value of an 8-bit file has more than 11 bits.
        let fits = symbols.len() <= 256
            && symbols.iter().all(|&symbol| symbol & 15 != 15 && (!is_dc || symbol < 16));
        fits.then_some(codes)
    }

    /// The symbol whose code starts these 16 bits, and has more than `longer_than` of them.
    pub fn search(&self, bits: u32, longer_than: usize) -> Option<Symbol> {
        let at = (longer_than..16).find(|&at| bits < self.limits[at])?;
        let symbol = *self.symbols.get(self.bases[at].wrapping_add(bits >> (15 - at)) as usize)?;
        let (code_len, value_len, run) = (at as u8 + 1, symbol & 15, symbol >> 4);
        let goes_on = self.is_dc || value_len != 0 || run == 15;
        let passed = if goes_on { run + 1 } else { END_OF_BLOCK };
        Some(Symbol { len: code_len + value_len, passed, mask: (1 << value_len) - 1 })
    }

    /// The symbol for each start of log₂ `N` bits. Where the code is longer, its `len` is 0.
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
