//! Huffman decoding, from a scan's bytes to its blocks' coefficients.

use super::codes::{HuffmanTable, Symbol, is_whole};
use super::scan::Scan;

const AC_BITS: usize = 11;
const DC_BITS: usize = 8;

/// Zero bytes after the stream, as the bit reader loads this many at a time.
const PADDING: usize = 8;

/// For each coefficient in the file's order, its row times 8 plus its column.
pub const ZIGZAG: [u8; 64] = {
    let (mut places, mut next, mut step) = ([0; 64], 0, 0);
    while next < 64 {
        let (diagonal, along) = (step / 8, step % 8);
        let row = if diagonal % 2 == 1 { along } else { 7 - along };
        if row <= diagonal && diagonal - row < 8 {
            places[next] = row * 8 + diagonal - row;
            next += 1;
        }
        step += 1;
    }
    places
};

/// A scan without its stuffing and markers.
pub struct Stream {
    pub bytes: Vec<u8>,
    /// The bit at which each segment ends.
    pub limits: Vec<u32>,
}

impl Stream {
    /// Unstuffs a scan. `None` if it has the wrong number of restart markers.
    pub fn of(scan: &Scan<'_>) -> Option<Self> {
        Self::unstuff(scan.bytes, scan.restarts(), scan.interval)
    }

    /// The stream from the start of `coded` to the first marker that is no restart marker.
    pub(in crate::jpeg) fn unstuff(coded: &[u8], restarts: usize, interval: usize) -> Option<Self> {
        let (mut bytes, mut limits) = (Vec::new(), Vec::new());
        bytes.try_reserve_exact(coded.len() + PADDING).ok()?;
        let mut from = 0;
        for at in memchr::memchr_iter(0xFF, coded) {
            let next = coded.get(at + 1);
            bytes.extend_from_slice(&coded[from..at + usize::from(next == Some(&0))]);
            from = at + 2;
            match next {
                Some(0) => {}
                Some(0xFF) => from -= 1,
                Some(0xD0..=0xD7) => limits.push(8 * bytes.len() as u32),
                _ => break,
            }
        }
        // Some cameras write one more restart marker after the last block.
        let spare = limits.len().checked_sub(restarts)?;
        limits.push(8 * bytes.len() as u32);
        bytes.extend([0; PADDING]);
        (spare <= usize::from(interval != 0)).then_some(Self { bytes, limits })
    }
}

/// A bit reader over a [`Stream`].
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    next_byte: usize,
    /// The bit buffer. The next bit is the highest.
    held: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn at(stream: &'a Stream, bit: u32) -> Self {
        let mut bits =
            Self { bytes: &stream.bytes, next_byte: bit as usize / 8, held: 0, count: 0 };
        bits.refill();
        bits.pass(bit as u8 % 8);
        bits
    }

    pub fn position(&self) -> u32 {
        8 * self.next_byte as u32 - self.count
    }

    /// Makes at least 56 bits ready, without a branch to mispredict.
    #[inline(always)]
    pub(in crate::jpeg) fn refill(&mut self) {
        let word = self.bytes.get(self.next_byte..).and_then(<[u8]>::first_chunk);
        self.held |= word.map_or(0, |&word| u64::from_be_bytes(word)) >> self.count;
        self.next_byte += (self.count as usize ^ 63) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    fn pass(&mut self, len: u8) {
        self.held = self.held.wrapping_shl(len.into());
        self.count -= u32::from(len);
    }

    /// Consumes `len` bits that are ready, and returns them.
    #[inline(always)]
    pub(in crate::jpeg) fn take(&mut self, len: u32) -> u64 {
        let taken = (self.held >> 1).wrapping_shr(!len);
        self.held = self.held.wrapping_shl(len);
        self.count -= len;
        taken
    }

    /// The next symbol. It refills if the code is too long to look up.
    #[inline(always)]
    pub(in crate::jpeg) fn symbol<const N: usize>(
        &mut self,
        lookup: &[Symbol; N],
        codes: &HuffmanTable<'_>,
    ) -> Symbol {
        let (found, mut symbol);
        symbol = &lookup[(self.held >> (64 - N.ilog2())) as usize];
        if symbol.len == 0 {
            std::hint::cold_path();
            self.refill();
            found = codes.search((self.held >> 48) as u32, N.ilog2() as usize);
            symbol = found.as_ref().unwrap_or(&Symbol::INVALID);
        }
        *symbol
    }

    /// Consumes a symbol, and returns its coefficient's value.
    #[inline(always)]
    pub(in crate::jpeg) fn value(&mut self, symbol: Symbol) -> i32 {
        let (mask, len) = (i32::from(symbol.mask), u32::from(symbol.len));
        let raw = self.held.wrapping_shr(len.wrapping_neg()) as i32 & mask;
        self.pass(symbol.len);
        // A value whose first bit is 0 is negative.
        std::hint::select_unpredictable(2 * raw < mask, raw - mask, raw)
    }
}

/// A table entry that skips several AC symbols in one step, for blocks outside the window.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct Skip {
    len: u8,
    passed: u8,
    /// The skip is valid only before this coefficient. From there on, the block would end inside
    /// it.
    before: u8,
}

struct AcTable<'a> {
    codes: HuffmanTable<'a>,
    symbols: [Symbol; 1 << AC_BITS],
    skips: [Skip; 1 << AC_BITS],
}

impl<'a> AcTable<'a> {
    fn new(codes: HuffmanTable<'a>, with_skips: bool) -> Self {
        let (symbols, mut skips) = (codes.lookup(), [Skip::default(); _]);
        let mut start = if with_skips { 0 } else { skips.len() };
        while start < skips.len() {
            let (mut skip, mut read) = (Skip::default(), AC_BITS as u8);
            while usize::from(skip.len) < AC_BITS && skip.passed < 64 {
                let next: Symbol = symbols[(start << skip.len) % symbols.len()];
                if next.len == 0 || usize::from(skip.len + next.code_len()) > AC_BITS {
                    read = AC_BITS as u8;
                    break;
                }
                read = skip.len + next.code_len();
                skip = Skip {
                    len: skip.len + next.len,
                    passed: skip.passed + next.passed,
                    before: 64 - skip.passed,
                };
            }
            // The bits after the last code that was read make no difference.
            let end = (start | ((1 << (AC_BITS as u8 - read)) - 1)) + 1;
            skips[start..end].fill(skip);
            start = end;
        }
        Self { codes, symbols, skips }
    }
}

/// A scan's Huffman tables, ready for use. Each method gives `None` on a damaged stream.
pub struct Tables<'a> {
    dc: [(HuffmanTable<'a>, [Symbol; 1 << DC_BITS]); 2],
    ac: [AcTable<'a>; 2],
}

impl<'a> Tables<'a> {
    /// `with_skips` builds the tables that make skipping blocks faster, which takes some time.
    pub fn new(scan: &Scan<'a>, with_skips: bool) -> Self {
        let [dc, ac] = scan.codes;
        Self {
            dc: dc.map(|codes| (codes, codes.lookup())),
            ac: ac.map(|codes| AcTable::new(codes, with_skips)),
        }
    }

    /// Decodes a block's DC difference from the previous block.
    #[inline(always)]
    pub fn dc(&self, table: usize, bits: &mut Bits<'_>) -> Option<i32> {
        let (codes, lookup) = &self.dc[table % 2];
        bits.refill();
        let symbol = bits.symbol(lookup, codes);
        (symbol.passed == 1).then(|| bits.value(symbol))
    }

    /// Decodes a block's AC coefficients into the zeroed `block`, in row-major order.
    #[inline(always)]
    pub fn read_ac(&self, table: usize, bits: &mut Bits<'_>, block: &mut [i16; 128]) -> Option<()> {
        /// An end of block writes its 0 past the block, which saves a branch.
        const PLACES: [u8; 256] = {
            let mut places = [64; 256];
            places.split_at_mut(1).1.split_at_mut(64).0.copy_from_slice(&ZIGZAG);
            places
        };
        let (AcTable { codes, symbols, .. }, mut at) = (&self.ac[table % 2], 1u8);
        loop {
            bits.refill();
            // Two symbols per refill: one has at most 25 bits, or 30 if its long code causes
            // another refill.
            for _ in 0..2 {
                let symbol = bits.symbol(symbols, codes);
                at += symbol.passed;
                block[usize::from(PLACES[usize::from(at)]) % 128] = bits.value(symbol) as i16;
                if at >= 64 {
                    return is_whole(at).then_some(());
                }
            }
        }
    }

    /// Skips a block's AC coefficients. Call it after [`Self::dc`].
    #[inline(always)]
    pub fn skip_ac(&self, table: usize, bits: &mut Bits<'_>) -> Option<()> {
        let (AcTable { codes, symbols, skips }, mut at) = (&self.ac[table % 2], 1u8);
        while at < 64 {
            // Every step leaves enough bits for this lookup, so it need not wait for the refill.
            let skip = &skips[(bits.held >> (64 - AC_BITS)) as usize];
            bits.refill();
            let (len, passed) = if at < skip.before {
                (skip.len, skip.passed)
            } else {
                let symbol = bits.symbol(symbols, codes);
                (symbol.len, symbol.passed)
            };
            bits.pass(len);
            at += passed;
        }
        is_whole(at).then_some(())
    }
}
