//! The search of `huffman.cu` on the CPU, so that it is tested without a GPU. The reference for
//! the other two JPEG kernels is the CPU's own decoder.

use super::entry;
use pasteup_codec::baseline::Scan;
use pasteup_codec::baseline::codes::is_whole;
use pasteup_codec::baseline::entropy::{Bits, Stream, Tables};
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Color, Decode};
use pasteup_ir::random::{self, Key};
use pasteup_kernels::JpegJob;
use std::sync::Arc;

/// The bit at which a block starts, and the block's place in its MCU.
type State = (u32, u32);

struct Search<'a> {
    scan: &'a Scan<'a>,
    job: JpegJob,
    stream: Stream,
    bits: u32,
}

impl<'a> Search<'a> {
    fn new(scan: &'a Scan<'a>, decode: &Decode) -> Option<Self> {
        let mut stream = Stream::of(scan)?;
        let bits = *stream.limits.last()?;
        stream.limits.truncate(scan.restarts());
        stream.bytes.extend([0; pasteup_kernels::STREAM_PADDING as usize]);
        Some(Self { scan, job: entry::job(scan, decode), stream, bits })
    }

    fn peek(&self, bit: u32) -> u32 {
        let word = self.stream.bytes[bit as usize / 8..].first_chunk().unwrap();
        u32::from_be_bytes(*word) << (bit % 8) >> 16
    }

    /// Where the block that starts at a state ends, and whether it is damaged.
    fn pass_block(&self, (mut bit, place): State) -> (u32, bool) {
        let (mut at, mut is_damaged) = (0, false);
        while at < 64 {
            let class = usize::from(at != 0);
            let table = [self.job.dc_tables, self.job.ac_tables][class] >> place & 1;
            let symbol = self.scan.codes[class][table as usize].search(self.peek(bit), 0);
            let (len, passed) = symbol.map_or((16, 1), |symbol| (symbol.len, symbol.passed));
            (bit, at) = (bit + u32::from(len), at + passed);
            is_damaged |= symbol.is_none();
        }
        (bit, is_damaged || !is_whole(at))
    }

    /// Passes the blocks that start before `end` and adds their starts, unless there are `most`.
    /// Gives where it ends, and whether it found damage.
    fn walk(
        &self,
        mut state: State,
        end: u32,
        starts: &mut Vec<u32>,
        most: usize,
    ) -> (State, bool) {
        let limits = &self.stream.limits;
        let limit = |segment: usize| limits.get(segment).copied().unwrap_or(self.bits);
        let mut segment = limits.partition_point(|&limit| limit <= state.0 && state.0 != 0);
        let mut is_damaged = false;
        while state.0 < end && starts.len() < most {
            starts.push(state.0);
            let (bit, is_bad) = self.pass_block(state);
            (state, is_damaged) = ((bit, (state.1 + 1) % self.job.period), is_damaged || is_bad);
            let left = limit(segment).saturating_sub(bit);
            if left < 8 && (self.peek(bit) as u16).leading_ones() >= left {
                let is_short = limit(segment + 1) == limit(segment)
                    || starts.len() != (segment + 1) * self.job.interval as usize;
                is_damaged |= bit > limit(segment) || (starts.len() < most && is_short);
                (state, segment) = ((limit(segment), 0), segment + 1);
            }
        }
        (state, is_damaged)
    }

    /// Each needed block's start, found by threads that take so many bits. `None` for a damaged stream.
    fn starts(&self, share: u32) -> Option<Vec<u32>> {
        let (mut starts, mut carried, needed) = (Vec::new(), (0, 0), self.job.needed as usize);
        let likely = self.job.likely_bits.min(self.bits);
        for stretch in [0..likely, likely..self.bits] {
            let guesses: Vec<u32> = stretch.clone().step_by(share as usize).collect();
            let end = |thread: usize| stretch.end.min(guesses[thread] + share);
            let mut entries: Vec<State> = guesses.iter().map(|&bit| (bit, 0)).collect();
            entries.iter_mut().take(1).for_each(|first| *first = carried);
            let (mut exits, mut stale) = (entries.clone(), Vec::from_iter(0..entries.len()));
            while !stale.is_empty() {
                for &thread in &stale {
                    exits[thread] =
                        self.walk(entries[thread], end(thread), &mut Vec::new(), usize::MAX).0;
                }
                stale = (1..entries.len())
                    .filter(|&thread| entries[thread] != exits[thread - 1])
                    .collect();
                stale.iter().for_each(|&thread| entries[thread] = exits[thread - 1]);
            }
            carried = exits.last().copied().unwrap_or(carried);
            if (0..entries.len())
                .any(|thread| self.walk(entries[thread], end(thread), &mut starts, needed).1)
            {
                return None;
            }
        }
        (starts.len() == needed).then_some(starts)
    }
}

/// The starts as the CPU's decoder finds them, one block after another.
fn starts_in_order(scan: &Scan<'_>, needed: usize) -> Vec<u32> {
    let (stream, tables, per_mcu) =
        (Stream::of(scan).unwrap(), Tables::new(scan, true), scan.blocks_per_mcu());
    let mut bits = Bits::at(&stream, 0);
    let start = |block: usize| {
        if block != 0 && block.is_multiple_of(scan.interval * per_mcu) {
            bits = Bits::at(&stream, stream.limits[block / (scan.interval * per_mcu) - 1]);
        }
        let (start, [dc, ac]) =
            (bits.position(), scan.components[scan.component_of(block % per_mcu)].tables);
        tables.dc(dc, &mut bits).and_then(|_| tables.skip_ac(ac, &mut bits)).unwrap();
        start
    };
    (0..needed).map(start).collect()
}

/// A random window of a file.
fn decode(bytes: Vec<u8>, random: &mut random::Stream) -> Option<Decode> {
    let header = pasteup_codec::probe(&bytes).ok()?;
    let window = pasteup_fixtures::any_window(header.extent(Color::Rgb, false), random);
    let file = Arc::new(File { path: "a.jpg".into(), bytes: bytes.into() });
    Some(Decode {
        file,
        header,
        color: Color::Rgb,
        upright: false,
        window,
        prefers_hw_decoder: false,
        lookup: None,
    })
}

#[test]
fn any_split_of_the_stream_finds_the_blocks_of_the_cpus_decoder() {
    for (case, file) in (0..).zip(pasteup_fixtures::BASELINE_JPEGS.repeat(8)) {
        let random = &mut random::Stream::new(Key::new(case), 0, 0);
        let decode = decode(file.to_vec(), random).unwrap();
        let scan = Scan::of(&decode.file.bytes, &decode.header).unwrap();
        let search = Search::new(&scan, &decode).unwrap();
        let expected = starts_in_order(&scan, search.job.needed as usize);
        assert!(search.starts(32 << random.below(6)) == Some(expected), "case {case}");
    }
}

#[test]
fn damage_is_found_however_the_stream_is_split() {
    let mut refused = 0;
    for (case, file) in (0..).zip(pasteup_fixtures::BASELINE_JPEGS.repeat(30)) {
        let random = &mut random::Stream::new(Key::new(case), 0, 0);
        let Some(decode) = decode(pasteup_fixtures::damaged(file, random), random) else {
            continue;
        };
        let Some(scan) = Scan::of(&decode.file.bytes, &decode.header) else { continue };
        let Some(search) = Search::new(&scan, &decode) else { continue };
        let in_one = search.starts(1 << 30);
        assert!(search.starts(64) == in_one, "case {case}");
        match in_one {
            Some(starts) => assert!(starts == starts_in_order(&scan, starts.len()), "case {case}"),
            None => refused += 1,
        }
    }
    assert!(refused > 30, "{refused}");
}
