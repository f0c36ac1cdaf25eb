//! The JPEG kernels' algorithm on the CPU, so that it is tested where there is no GPU.

use super::Scan;
use crate::io::{File, codec};
use crate::primitive::{Color, Decode, Rect};
use crate::random::{Key, Stream};
use crate::tensor::DType;
use pasteup_kernels::{HuffmanTable, JpegJob};
use std::sync::Arc;

#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    bit: u32,
    block: u32,
    at: u32,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    blocks: u32,
    dc: [i32; 3],
    restarted: bool,
}

/// The scan without its stuffing and markers.
struct Bits<'a> {
    scan: &'a Scan<'a>,
    clean: Vec<u8>,
    /// Where each segment ends.
    limits: Vec<u32>,
}

/// The bits of code and value, the value's bits, and the coefficients passed.
fn search(table: &HuffmanTable, is_dc: bool, code: u32) -> Option<[u32; 3]> {
    let at = table.limits.iter().position(|&limit| code < limit)?;
    let symbol = u32::from(table.symbols[table.bases[at].wrapping_add(code >> (15 - at)) as usize]);
    let (size, run) = (symbol & 15, symbol >> 4);
    Some([at as u32 + 1 + size, size, if is_dc || size != 0 || run == 15 { run + 1 } else { 64 }])
}

fn component(job: &JpegJob, block: u32) -> usize {
    (block + 1).saturating_sub(job.luma_down * job.luma_across) as usize
}

impl<'a> Bits<'a> {
    fn new(scan: &'a Scan<'a>) -> Self {
        let (mut clean, mut limits) = (Vec::new(), Vec::new());
        for (at, &byte) in scan.bytes.iter().enumerate() {
            match (at > 0 && scan.bytes[at - 1] == 255, byte) {
                (_, 255) => {
                    clean.extend(scan.bytes.get(at + 1).filter(|&&next| next == 0).map(|_| 255))
                }
                (false, _) => clean.push(byte),
                (true, 0) => {}
                (true, 0xD0..=0xD7) => limits.push(8 * clean.len() as u32),
                (true, _) => break,
            }
        }
        limits.push(8 * clean.len() as u32);
        clean.extend([0; 8]);
        Self { scan, clean, limits }
    }

    /// Decodes the codes that start before `end`. With `blocks` it writes, and fails on damage.
    fn decode(
        &self,
        mut state: State,
        end: u32,
        sums: &mut Sums,
        mut blocks: Option<&mut [[i16; 64]]>,
    ) -> Option<State> {
        let (job, writes) = (&self.scan.job, blocks.is_some());
        let mut segment = self.limits.partition_point(|&limit| limit < state.bit);
        while state.bit < end && !(writes && sums.blocks >= needed(job)) {
            let bytes = self.clean[state.bit as usize / 8..].first_chunk()?;
            let window = u64::from_be_bytes(*bytes) << (state.bit % 8);
            let component = component(job, state.block);
            let table = &self.scan.tables.huffman[2 * component + usize::from(state.at != 0)];
            let entry = search(table, state.at == 0, (window >> 48) as u32);
            let [len, size, passed] = entry.unwrap_or([16, 0, 1]);
            if state.bit + len > self.limits[segment] {
                if writes && (state.at != 0 || sums.blocks != (segment as u32 + 1) * job.interval) {
                    return None;
                }
                state = State { bit: self.limits[segment], block: 0, at: 0 };
                (sums.dc, sums.restarted, segment) = ([0; 3], true, segment + 1);
                continue;
            }
            let raw = (window >> (64 - len)) as i32 & ((1 << size) - 1);
            let mut value = if 2 * raw < 1 << size { raw + 1 - (1 << size) } else { raw };
            if state.at == 0 {
                sums.dc[component] += value;
                value = sums.dc[component];
            }
            if let Some(blocks) = blocks.as_deref_mut().filter(|_| passed != 64) {
                let at = entry.and(Some(state.at + passed - 1)).filter(|&at| at < 64)?;
                let mcu = sums.blocks / job.per_mcu();
                if let Some(first) = first_block(job, mcu / job.mcus_across, mcu % job.mcus_across)
                {
                    blocks[first + state.block as usize][at as usize] = value as i16;
                }
            }
            (state.bit, state.at) = (state.bit + len, state.at + passed);
            if state.at >= 64 {
                (state.at, state.block) = (0, (state.block + 1) % job.per_mcu());
                sums.blocks += 1;
            }
        }
        Some(state)
    }
}

fn needed(job: &JpegJob) -> u32 {
    (job.top + job.rows) * job.mcus_across * job.per_mcu()
}

fn first_block(job: &JpegJob, row: u32, column: u32) -> Option<usize> {
    let (row, column) = (row.wrapping_sub(job.top), column.wrapping_sub(job.left));
    (row < job.rows && column < job.columns)
        .then(|| ((row * job.columns + column) * job.per_mcu()) as usize)
}

/// `huffman.cu`, with any number of threads and of bits for each. `None` for a damaged stream.
fn coefficients(scan: &Scan<'_>, threads: u32, share: u32) -> Option<Vec<[i16; 64]>> {
    let (stream, job) = (Bits::new(scan), &scan.job);
    let spare = (stream.limits.len() as u32 - 1).wrapping_sub(job.restarts);
    let bits = *stream.limits.last().filter(|_| spare <= u32::from(job.interval != 0))?;
    let (mut blocks, mut total, mut carried) =
        (vec![[0; 64]; job.blocks()], Sums::default(), State::default());
    while carried.bit < bits && total.blocks < needed(job) {
        let first = carried.bit / share * share;
        let starts: Vec<u32> =
            (0..threads).map(|n| first + n * share).filter(|&start| start < bits).collect();
        let end = |thread: usize| bits.min(starts[thread] + share);
        let guesses = starts[1..].iter().map(|&bit| State { bit, block: 0, at: 0 });
        let mut entries: Vec<State> = [carried].into_iter().chain(guesses).collect();
        let mut outcomes = vec![(carried, total); starts.len()];
        let mut stale: Vec<usize> = (0..starts.len()).collect();
        while !stale.is_empty() {
            for &thread in &stale {
                let mut own = Sums::default();
                outcomes[thread] =
                    (stream.decode(entries[thread], end(thread), &mut own, None)?, own);
            }
            stale = (1..starts.len())
                .filter(|&thread| entries[thread] != outcomes[thread - 1].0)
                .collect();
            stale.iter().for_each(|&thread| entries[thread] = outcomes[thread - 1].0);
        }
        for (thread, (exit, own)) in outcomes.into_iter().enumerate() {
            stream.decode(entries[thread], end(thread), &mut { total }, Some(&mut blocks))?;
            total.dc = [0, 1, 2].map(|c| own.dc[c] + if own.restarted { 0 } else { total.dc[c] });
            (total.blocks, carried) = (total.blocks + own.blocks, exit);
        }
    }
    (total.blocks >= needed(job)).then_some(blocks)
}

/// The transform of `idct.cu`, multiplied out: each row gives one sample and its mirror image.
fn transform(values: [i64; 8], shift: u32) -> [i64; 8] {
    const WEIGHTS: [[i64; 8]; 4] = [
        [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
        [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
        [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
        [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
    ];
    std::array::from_fn(|at| {
        let sign = |n: usize| if at >= 4 && n % 2 == 1 { -1 } else { 1 };
        let sum: i64 = (0..8).map(|n| sign(n) * WEIGHTS[at.min(7 - at)][n] * values[n]).sum();
        (sum + (1 << (shift - 1))) >> shift
    })
}

fn samples(block: &[i16; 64], steps: &[u16]) -> [[i64; 8]; 8] {
    let mut zigzag: Vec<[usize; 2]> = (0..64).map(|n| [n / 8, n % 8]).collect();
    zigzag.sort_by_key(|&[y, x]| (y + x, if (y + x) % 2 == 1 { y } else { x }));
    let mut columns = [[0; 8]; 8];
    for (at, [y, x]) in zigzag.into_iter().enumerate() {
        columns[x][y] = i64::from(block[at]) * i64::from(steps[at]);
    }
    let columns = columns.map(|column| transform(column, 11));
    std::array::from_fn(|y| {
        transform(columns.map(|column| column[y]), 18).map(|v| (v + 128).clamp(0, 255))
    })
}

/// `idct.cu` and `ycbcr.cu`.
fn pixels(scan: &Scan<'_>, blocks: &[[i16; 64]], window: Rect) -> Vec<u8> {
    let job = &scan.job;
    let steps = |at: u32| &scan.tables.quantisation[component(job, at % job.per_mcu())].steps;
    let blocks: Vec<_> = (0..).zip(blocks).map(|(at, block)| samples(block, steps(at))).collect();
    let (down, across) = (job.luma_down, job.luma_across);
    let sample = |[row, column]: [u32; 2], within: u32, y: u32, x: u32| {
        blocks[first_block(job, row, column).unwrap() + within as usize][y as usize % 8]
            [x as usize % 8]
    };
    let pixel = |[y, x]: [u32; 2]| {
        let luma =
            sample([y / 8 / down, x / 8 / across], y / 8 % down * across + x / 8 % across, y, x);
        let taps = |at: u32, halved: u32, side: u32| match halved {
            1 => [at; 2],
            _ => [at / 2, (at / 2 + at % 2 * 2).saturating_sub(1).min((side - 1) / 2)],
        };
        let chroma = |index: u32| {
            let at = |y: u32, x: u32| sample([y / 8, x / 8], down * across + index, y, x);
            let [near, far] = taps(y, down, job.height);
            let [own, other] = taps(x, across, job.width).map(|x| 3 * at(near, x) + at(far, x));
            let bias = match [down, across] {
                [2, 2] => 8 - x % 2,
                [2, _] => 4 + 4 * (y % 2),
                _ => 4 + 4 * (x % 2),
            };
            ((3 * own + other + i64::from(bias)) >> 4) - 128
        };
        let [blue, red] = if job.components == 3 { [0, 1].map(chroma) } else { [0; 2] };
        [91881 * red, -22554 * blue - 46802 * red, 116130 * blue]
            .map(|shift| (luma + ((shift + 32768) >> 16)).clamp(0, 255) as u8)
    };
    let positions = (0..window.height as u32)
        .flat_map(|y| (0..window.width as u32).map(move |x| [job.y + y, job.x + x]));
    positions.flat_map(pixel).collect()
}

macro_rules! files {
    ($($name:literal),*) => {
        [$(include_bytes!(concat!("../../../../tests/engine/jpegs/", $name, ".jpg")).as_slice()),*]
    };
}

const FILES: [&[u8]; 7] =
    files!("420", "422", "440", "444-best", "420-restarts", "444-restarts", "grey-restarts");

/// A random window of a file.
fn job(bytes: Vec<u8>, random: &mut Stream) -> Option<Decode> {
    let header = codec::probe(&bytes).ok().filter(|header| header.plain_jpeg().is_some())?;
    let mut span = |side: usize| {
        let [a, b] =
            if random.coin(0.3) { [0, side - 1] } else { [0; 2].map(|_| random.below(side)) };
        (a.min(b), a.abs_diff(b) + 1)
    };
    let size = header.extent(Color::Rgb, false);
    let ((y, height), (x, width)) = (span(size.height), span(size.width));
    let (file, window) =
        (Arc::new(File { path: "a.jpg".into(), bytes }), Rect { y, x, height, width });
    Some(Decode {
        file,
        header,
        color: Color::Rgb,
        upright: false,
        window,
        prefers_engines: false,
        lookup: None,
    })
}

fn on_the_cpu(decode: &Decode) -> crate::error::Result<Vec<u8>> {
    let mut pixels = vec![0; decode.window.height * decode.window.width * 3];
    codec::decode(decode, DType::U8, &mut pixels).map(|()| pixels)
}

#[test]
fn any_split_of_the_stream_gives_the_pixels_of_the_cpus_decoder() {
    for (case, file) in (0..).zip(FILES.repeat(8)) {
        let random = &mut Stream::new(Key::new(case), 0, 0);
        let decode = job(file.to_vec(), random).unwrap();
        let scan = Scan::of(&decode).unwrap();
        let blocks =
            coefficients(&scan, 1 + random.below(40) as u32, 32 << random.below(6)).unwrap();
        assert!(
            pixels(&scan, &blocks, decode.window) == on_the_cpu(&decode).unwrap(),
            "case {case}"
        );
    }
}

#[test]
fn damage_is_found_however_the_stream_is_split() {
    let mut refused = 0;
    for (case, file) in (0..).zip(FILES.repeat(30)) {
        let (random, mut bytes) = (&mut Stream::new(Key::new(case), 0, 0), file.to_vec());
        let at = 150 + random.below(bytes.len() - 200);
        let noise: Vec<u8> =
            (0..random.below(3)).map(|_| [0, 255, 0xD1, 0x5A][random.below(4)]).collect();
        bytes.splice(at..at + random.below(40), noise);
        let Some(decode) = job(bytes, random) else { continue };
        let Some(scan) = Scan::of(&decode) else { continue };
        let in_order = coefficients(&scan, 1, 1 << 30);
        assert!(coefficients(&scan, 16, 64) == in_order, "case {case}");
        refused += usize::from(in_order.is_none());
    }
    assert!(refused > 50, "{refused}");
}
