//! Inflates a zlib stream only as far as it is read, in buffers of a fixed size.
//!
//! Both buffers have room to spare, so one loop without bounds checks serves from the first symbol to
//! the last. Each function gives `None` on a damaged stream. The Adler-32 at the end is not read.

use super::codes::{Code, Entry};
use pasteup_ir::simd::{Avx2, with_avx2};

/// The farthest that a match reaches back.
const HISTORY: usize = 1 << 15;
/// The bytes that a match copies at a time.
const STEP: usize = 16;
const OUTPUT: usize = 1 << 16;
/// The output is full here. A turn of the loop adds a few literals and a match of up to 258 bytes.
const FULL: usize = OUTPUT - 320;
const INPUT: usize = 1 << 14;
/// The input that a turn of the loop may load.
const TURN_BYTES: usize = 32;
/// The input that a block's header may take: 14 bits, 19 lengths of 3 and 320 of 14.
const HEADER_BYTES: usize = 600;
/// The fewest bytes to inflate at a time, so that short reads don't each enter the loop.
const MIN_BATCH: usize = 2048;

type Input = [u8; INPUT + 8];
type Output = [u8; OUTPUT + STEP];

/// A bit reader's place in the input.
#[derive(Clone, Copy, Default)]
struct Bits {
    next_byte: usize,
    /// The next bit is the lowest. A refill makes all 64 right, though it counts only whole bytes.
    held: u64,
    count: u8,
}

impl Bits {
    /// Makes at least 56 bits ready, without a branch.
    #[inline(always)]
    fn refill(&mut self, input: &Input) {
        let word: u64 = bytemuck::pod_read_unaligned(&input[self.next_byte % INPUT..][..8]);
        self.held |= u64::from_le(word).wrapping_shl(self.count.into());
        self.next_byte += usize::from(self.count ^ 63) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    fn pass(&mut self, len: u8) {
        self.held = self.held.wrapping_shr(len.into());
        self.count -= len;
    }

    fn take(&mut self, input: &Input, len: u8) -> usize {
        self.refill(input);
        let value = self.held as usize & ((1 << len) - 1);
        self.pass(len);
        value
    }

    /// The first byte of which no bit has been consumed.
    fn position(&self) -> usize {
        self.next_byte - usize::from(self.count / 8)
    }
}

enum Block {
    Ended,
    /// With the number of bytes that are left.
    Stored(usize),
    Coded,
}

struct Buffers {
    input: Input,
    output: Output,
    symbols: Code<4096>,
    distances: Code<1024>,
}

pub struct Inflater<'a> {
    /// The pieces of the stream that are not yet in the input.
    pieces: &'a mut [&'a [u8]],
    buffers: Box<Buffers>,
    /// Where the stream's bytes end in the input.
    loaded: usize,
    bits: Bits,
    block: Block,
    is_last_block: bool,
    /// How much of the output has been read, and how much has been written.
    taken: usize,
    written: usize,
    avx2: Option<Avx2>,
}

impl<'a> Inflater<'a> {
    pub fn new(pieces: &'a mut [&'a [u8]], avx2: Option<Avx2>) -> Option<Self> {
        let buffers = Box::new(Buffers {
            input: [0; _],
            output: [0; _],
            symbols: Code::EMPTY,
            distances: Code::EMPTY,
        });
        let (bits, block) = (Bits::default(), Block::Ended);
        let mut new = Self {
            pieces,
            buffers,
            loaded: 0,
            bits,
            block,
            is_last_block: false,
            taken: 0,
            written: 0,
            avx2,
        };
        new.load()?;
        let header = new.take(8) << 8 | new.take(8);
        // Deflate, with a window of at most 32 KiB and no preset dictionary.
        (header & 0x8F20 == 0x0800 && header.is_multiple_of(31)).then_some(new)
    }

    pub fn read(&mut self, mut out: &mut [u8]) -> Option<()> {
        while !out.is_empty() {
            let piece = self.next_piece(out.len())?;
            out.split_off_mut(..piece.len())?.copy_from_slice(piece);
        }
        Some(())
    }

    pub fn skip(&mut self, mut len: usize) -> Option<()> {
        while len != 0 {
            len -= self.next_piece(len)?.len();
        }
        Some(())
    }

    /// From 1 to `most` of the next bytes.
    fn next_piece(&mut self, most: usize) -> Option<&[u8]> {
        if self.taken == self.written {
            if self.written >= FULL {
                self.buffers.output.copy_within(self.written - HISTORY..self.written, 0);
                (self.taken, self.written) = (HISTORY, HISTORY);
            }
            self.inflate_to((self.written + most.max(MIN_BATCH)).min(FULL))?;
        }
        let piece = &self.buffers.output[self.taken..self.written.min(self.taken + most)];
        self.taken += piece.len();
        (!piece.is_empty()).then_some(piece)
    }

    /// Writes the output up to `end` or a little further, unless the stream ends first.
    fn inflate_to(&mut self, end: usize) -> Option<()> {
        while self.written < end {
            match self.block {
                Block::Ended if self.is_last_block => break,
                Block::Ended => self.start_block()?,
                Block::Stored(left) => self.copy_stored(left, end)?,
                Block::Coded => with_avx2(
                    self.avx2,
                    #[inline(always)]
                    || self.decode_symbols(end),
                )?,
            }
            self.load()?;
        }
        Some(())
    }

    /// Makes sure that the input holds a block's header, or all the rest of the stream. `None` if
    /// more has been consumed than the stream has.
    fn load(&mut self) -> Option<()> {
        let start = self.bits.position();
        let left = self.loaded.checked_sub(start)?;
        if left < HEADER_BYTES + TURN_BYTES && !self.pieces.is_empty() {
            let input = &mut self.buffers.input;
            input.copy_within(start..self.loaded, 0);
            (self.loaded, self.bits.next_byte) = (left, self.bits.next_byte - start);
            // The reader may overshoot the stream's end by a header.
            const ROOM: usize = INPUT - HEADER_BYTES - TURN_BYTES;
            while self.loaded < ROOM
                && let Some(piece) = self.pieces.first_mut()
            {
                let part = piece.split_off(..piece.len().min(ROOM - self.loaded))?;
                input[self.loaded..][..part.len()].copy_from_slice(part);
                self.loaded += part.len();
                if piece.is_empty() {
                    self.pieces.split_off_first_mut();
                }
            }
        }
        Some(())
    }

    fn take(&mut self, len: u8) -> usize {
        self.bits.take(&self.buffers.input, len)
    }

    fn start_block(&mut self) -> Option<()> {
        self.is_last_block = self.take(1) == 1;
        let mut lens = [0; 320];
        let (symbols, distances) = match self.take(2) {
            0 => {
                self.bits.pass(self.bits.count % 8);
                let len = self.take(16);
                (len ^ self.take(16) == 0xFFFF).then_some(())?;
                self.bits = Bits { next_byte: self.bits.position(), ..Bits::default() };
                self.block = Block::Stored(len);
                return Some(());
            }
            1 => {
                for (symbols, len) in
                    [(0..144, 8), (144..256, 9), (256..280, 7), (280..288, 8), (288..320, 5)]
                {
                    lens[symbols].fill(len);
                }
                (288, 32)
            }
            2 => {
                let (symbols, distances) = (257 + self.take(5), 1 + self.take(5));
                (symbols <= 286 && distances <= 30).then_some(())?;
                self.read_lens(&mut lens[..symbols + distances])?;
                (symbols, distances)
            }
            _ => return None,
        };
        self.block = Block::Coded;
        self.buffers.symbols.set(&lens[..symbols], Entry::of_symbol)?;
        self.buffers.distances.set(&lens[symbols..][..distances], Entry::of_distance)
    }

    /// Reads the lengths of a block's two codes, which have a code of their own.
    fn read_lens(&mut self, lens: &mut [u8]) -> Option<()> {
        const ORDER: [usize; 19] =
            [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
        let (mut own_lens, mut code) = ([0; 19], Code::<128>::EMPTY);
        for &symbol in &ORDER[..4 + self.take(4)] {
            own_lens[symbol] = self.take(3) as u8;
        }
        code.set(&own_lens, |symbol, len| Entry::of_number(symbol, 0, len))?;
        let mut at = 0;
        while at < lens.len() {
            self.bits.refill(&self.buffers.input);
            let entry = Some(code.look_up(self.bits.held)).filter(|entry| entry.is_number())?;
            let symbol = entry.number(self.bits.held);
            self.bits.pass(entry.bits());
            let (len, repeats) = match symbol {
                16 => (*lens[..at].last()?, 3 + self.take(2)),
                17 => (0, 3 + self.take(3)),
                18 => (0, 11 + self.take(7)),
                len => (len as u8, 1),
            };
            lens.get_mut(at..at + repeats)?.fill(len);
            at += repeats;
        }
        Some(())
    }

    fn copy_stored(&mut self, left: usize, end: usize) -> Option<()> {
        let Buffers { input, output, .. } = &mut *self.buffers;
        let len = left.min(end - self.written).min(self.loaded - self.bits.next_byte);
        output[self.written..][..len].copy_from_slice(&input[self.bits.next_byte..][..len]);
        self.written += len;
        self.bits.next_byte += len;
        self.block = if len == left { Block::Ended } else { Block::Stored(left - len) };
        (len != 0 || left == 0).then_some(())
    }

    /// Decodes until the output reaches `end`, the block ends or the input runs low.
    #[inline(always)]
    fn decode_symbols(&mut self, end: usize) -> Option<()> {
        let Buffers { input, output, symbols, distances } = &mut *self.buffers;
        // The last piece is read past its end, and `load` then finds out whether that mattered.
        let last_byte =
            if self.pieces.is_empty() { self.loaded + 8 } else { self.loaded - TURN_BYTES };
        let (mut bits, mut at) = (self.bits, self.written);
        bits.refill(input);
        // No turn consumes over 48 bits after a refill, so a lookup needn't wait for the next one.
        let mut entry = symbols.look_up(bits.held);
        'turns: while at < end && bits.next_byte <= last_byte {
            bits.refill(input);
            if entry.is_literals() {
                for turn in 0..4 {
                    let (literals, count) = entry.literals();
                    bits.pass(entry.bits());
                    entry = symbols.look_up(bits.held);
                    output[at % OUTPUT..][..2].copy_from_slice(&literals);
                    at += count;
                    if turn == 3 {
                        continue 'turns;
                    } else if !entry.is_literals() {
                        break;
                    }
                }
                bits.refill(input);
            }
            if !entry.is_number() {
                std::hint::cold_path();
                if entry == Entry::UNKNOWN {
                    entry = symbols.search(bits.held)?;
                }
                if entry.ends_block() {
                    bits.pass(entry.bits());
                    self.block = Block::Ended;
                    break;
                } else if entry.is_literals() {
                    output[at % OUTPUT] = entry.literals().0[0];
                    at += 1;
                    bits.pass(entry.bits());
                    entry = symbols.look_up(bits.held);
                    continue;
                }
            }
            let len = entry.number(bits.held);
            bits.pass(entry.bits());
            entry = distances.look_up(bits.held);
            if !entry.is_number() {
                std::hint::cold_path();
                entry = distances.search(bits.held)?;
            }
            let distance = entry.number(bits.held);
            bits.pass(entry.bits());
            entry = symbols.look_up(bits.held);
            copy_match(output, at.checked_sub(distance)?, at, len);
            at += len;
        }
        (self.bits, self.written) = (bits, at);
        (bits.next_byte <= self.loaded + 8).then_some(())
    }
}

/// Repeats the bytes from `from` on at `to`. It writes up to a step more than `len`.
#[inline(always)]
fn copy_match(output: &mut Output, mut from: usize, mut to: usize, len: usize) {
    let end = to + len;
    let mut copy = |from: usize, to: usize| {
        let step: [u8; STEP] = bytemuck::pod_read_unaligned(&output[from % OUTPUT..][..STEP]);
        output[to % OUTPUT..][..STEP].copy_from_slice(&step);
    };
    copy(from, to);
    if len <= STEP.min(to - from) {
        return;
    }
    if to - from == 1 {
        let step = [output[from % OUTPUT]; STEP];
        return (to..end)
            .step_by(STEP)
            .for_each(|to| output[to % OUTPUT..][..STEP].copy_from_slice(&step));
    }
    // Each copy doubles a short pattern, until it is a step long.
    while to - from < STEP {
        to += to - from;
        copy(from, to);
    }
    while to + STEP < end {
        (from, to) = (from + STEP, to + STEP);
        copy(from, to);
    }
}
