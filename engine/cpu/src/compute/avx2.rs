//! The pixel program interpreter compiled for AVX2, and the stores that the compiler doesn't
//! vectorise.
#![allow(unsafe_code)]

use super::{Interpreter, Source, TILE, Tile};
use crate::simd::Avx2;
use bytemuck::cast;
use pasteup_ir::random::{PHILOX_FACTORS, PHILOX_KEY_STEPS, PHILOX_ROUNDS};
use pasteup_ir::simd::{halves, rounded_to_byte, store_pixels};
use std::arch::x86_64::*;
use std::ops::Range;

/// U8 pixels along a row, of three or four bytes each.
#[derive(Clone, Copy)]
pub struct PixelRun<'a> {
    pub bytes: &'a [u8],
    /// Where the first pixel starts.
    pub first: usize,
    pub stride: usize,
    pub backwards: bool,
}

impl<'a> PixelRun<'a> {
    /// `BYTES` bytes that hold `count` pixels from `lane` on, from the leftmost. `None` if those
    /// reach past either end of the image.
    #[inline(always)]
    pub fn window<const BYTES: usize>(self, lane: usize, count: usize) -> Option<&'a [u8; BYTES]> {
        let step = if self.backwards { (lane + count - 1).wrapping_neg() } else { lane };
        self.bytes.get(self.first.wrapping_add(step.wrapping_mul(self.stride))..)?.first_chunk()
    }

    /// Where the pixel of each of `COUNT` lanes starts in its window.
    #[inline(always)]
    pub fn starts<const COUNT: usize>(self) -> [u32; COUNT] {
        let (first, step) = if self.backwards { (COUNT as i32 - 1, -1) } else { (0, 1) };
        let [first, step] = [first, step].map(|pixels| pixels * self.stride as i32);
        std::array::from_fn(|lane| (first + lane as i32 * step) as u32)
    }
}

impl Avx2 {
    pub(super) fn run_rows(
        self,
        machine: &mut Interpreter<'_>,
        inputs: &[Source<'_>],
        skipped: usize,
        rows: Range<usize>,
        out: &mut [u8],
    ) {
        #[target_feature(enable = "avx2,f16c")]
        fn run(
            machine: &mut Interpreter<'_>,
            inputs: &[Source<'_>],
            skipped: usize,
            rows: Range<usize>,
            out: &mut [u8],
        ) {
            machine.run_rows(inputs, skipped, rows, out);
        }
        // SAFETY: `self` proves that the processor has AVX2 and F16C.
        unsafe { run(machine, inputs, skipped, rows, out) }
    }

    /// Converts the first three channels of `len` pixels. Later lanes may be written too.
    pub(super) fn load_rgb(self, run: PixelRun<'_>, len: usize, mut tiles: [&mut Tile; 3]) {
        let done = match self.avx512() {
            Some(avx512) => avx512.load_rgb(run, len, &mut tiles),
            // SAFETY: `self` proves that the processor has AVX2.
            None => unsafe { load_rgb(run, len, &mut tiles) },
        };
        for lane in done..len {
            let first = if run.backwards {
                run.first - lane * run.stride
            } else {
                run.first + lane * run.stride
            };
            for (tile, &level) in tiles.iter_mut().zip(&run.bytes[first..]) {
                tile.0[lane] = level.into();
            }
        }
    }

    /// Interleaves one to four channels as U8.
    pub(super) fn store_bytes(self, channels: &[&Tile], out: &mut [u8]) {
        if let Some(avx512) = self.avx512() {
            return avx512.store_bytes(channels, out);
        }
        let store = match channels.len() {
            1 => store_bytes::<1>,
            2 => store_bytes::<2>,
            3 => store_bytes::<3>,
            _ => store_bytes::<4>,
        };
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { store(channels, out) }
    }

    /// [`noise`](pasteup_ir::random::noise) for the first `len` positions, rounded up to eight.
    pub(super) fn noise(
        self,
        key: [u32; 2],
        positions: [&[f32; TILE]; 2],
        block: u32,
        len: usize,
        out: &mut [Tile; 4],
    ) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { noise(key, positions, block, len, out) }
    }

    pub(super) fn store_halves(self, tile: &Tile, out: &mut [u8]) {
        // SAFETY: `self` proves that the processor has AVX2 and F16C.
        unsafe { store_halves(tile, out) }
    }
}

/// Returns how many lanes it converted, which stops short near the ends of the image.
#[target_feature(enable = "avx2")]
fn load_rgb(run: PixelRun<'_>, len: usize, tiles: &mut [&mut Tile; 3]) -> usize {
    // Each half takes four pixels from its own 16 bytes, and zeroes the rest of their lanes.
    let picks = _mm256_broadcastsi128_si256(cast(run.starts::<4>().map(|byte| 0x8080_8000 | byte)));
    for group in 0..len.div_ceil(8).min(TILE / 8) {
        let (Some(low), Some(high)) =
            (run.window::<16>(8 * group, 4), run.window::<16>(8 * group + 4, 4))
        else {
            return 8 * group;
        };
        let pixels = _mm256_set_m128i(cast(*high), cast(*low));
        for (channel, tile) in (0..).zip(&mut *tiles) {
            let levels =
                _mm256_shuffle_epi8(pixels, _mm256_add_epi32(picks, _mm256_set1_epi32(channel)));
            tile.0.as_chunks_mut::<8>().0[group] = cast(_mm256_cvtepi32_ps(levels));
        }
    }
    len
}

#[target_feature(enable = "avx2")]
fn store_bytes<const N: usize>(channels: &[&Tile], out: &mut [u8]) {
    for (group, out) in out.chunks_mut(8 * N).enumerate() {
        let mut pixels = _mm256_setzero_si256();
        for (channel, tile) in channels[..N].iter().enumerate() {
            let values = cast(tile.0.as_chunks::<8>().0[group]);
            pixels = _mm256_or_si256(pixels, rounded_to_byte(values, channel));
        }
        if out.len() == 8 * N {
            store_pixels::<N>(pixels, out);
        } else {
            let mut whole = [0; 32];
            store_pixels::<N>(pixels, &mut whole);
            out.copy_from_slice(&whole[..out.len()]);
        }
    }
}

#[target_feature(enable = "avx2,f16c")]
fn store_halves(tile: &Tile, out: &mut [u8]) {
    let (groups, (whole, rest)) = (tile.0.as_chunks::<8>().0, out.as_chunks_mut::<16>());
    for (out, &values) in whole.iter_mut().zip(groups) {
        *out = halves(cast(values));
    }
    if let Some(&values) = groups.get(whole.len()) {
        rest.copy_from_slice(&halves(cast(values))[..rest.len()]);
    }
}

/// `value as u32`, in each lane.
#[inline]
#[target_feature(enable = "avx2")]
fn saturated(values: [f32; 8]) -> __m256i {
    let truncated = _mm256_cvttps_epi32(cast(values));
    // The sign is set for a negative number, and for any that doesn't fit I32.
    match _mm256_movemask_ps(_mm256_castsi256_ps(truncated)) {
        0 => truncated,
        _ => cast(values.map(|value| value as u32)),
    }
}

/// The high and the low half of each lane's product with `factor`.
#[inline]
#[target_feature(enable = "avx2")]
fn wide_product(lanes: __m256i, factor: u32) -> [__m256i; 2] {
    let factor = _mm256_set1_epi32(factor as i32);
    let even = _mm256_mul_epu32(lanes, factor);
    let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(lanes), factor);
    [
        _mm256_blend_epi32::<0xAA>(_mm256_srli_epi64::<32>(even), odd),
        _mm256_blend_epi32::<0xAA>(even, _mm256_slli_epi64::<32>(odd)),
    ]
}

/// Philox4x32-10 on two groups of eight counters at a time, whose rounds then overlap.
#[target_feature(enable = "avx2")]
fn noise(key: [u32; 2], [ys, xs]: [&[f32; TILE]; 2], block: u32, len: usize, out: &mut [Tile; 4]) {
    let all = |word: u32| _mm256_set1_epi32(word as i32);
    for first in (0..len.div_ceil(8).min(TILE / 8)).step_by(2) {
        let counter = |group: usize| {
            [
                saturated(xs.as_chunks().0[group]),
                saturated(ys.as_chunks().0[group]),
                all(block),
                all(0),
            ]
        };
        let (mut counters, mut key) = ([counter(first), counter(first + 1)], key);
        for _ in 0..PHILOX_ROUNDS {
            for counter in &mut counters {
                let [high_0, low_0] = wide_product(counter[0], PHILOX_FACTORS[0]);
                let [high_2, low_2] = wide_product(counter[2], PHILOX_FACTORS[1]);
                let mixed =
                    |high, word, key| _mm256_xor_si256(_mm256_xor_si256(word, all(key)), high);
                *counter = [
                    mixed(high_2, counter[1], key[0]),
                    low_2,
                    mixed(high_0, counter[3], key[1]),
                    low_0,
                ];
            }
            key = [
                key[0].wrapping_add(PHILOX_KEY_STEPS[0]),
                key[1].wrapping_add(PHILOX_KEY_STEPS[1]),
            ];
        }
        for (group, words) in (first..).zip(counters) {
            for (tile, word) in out.iter_mut().zip(words) {
                let whole = _mm256_cvtepi32_ps(_mm256_srli_epi32::<8>(word));
                tile.0.as_chunks_mut::<8>().0[group] =
                    cast(_mm256_mul_ps(whole, _mm256_set1_ps(1.0 / (1 << 24) as f32)));
            }
        }
    }
}
