//! The pixel program interpreter compiled for AVX2, and the stores that the compiler doesn't
//! vectorise.
#![allow(unsafe_code)]

use super::{Interpreter, Source, TILE, Tile};
use crate::avx2::Avx2;
use bytemuck::cast;
use pasteup_ir::random::{PHILOX_FACTORS, PHILOX_KEY_STEPS, PHILOX_ROUNDS};
use pasteup_ir::simd::{halves, load_16, rounded_to_byte, store_pixels};
use std::arch::x86_64::*;
use std::ops::Range;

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

    /// Converts `source[0]` and every third byte after it, for as many groups of eight as `source`
    /// has 28 bytes for. Returns how many values that was.
    pub(super) fn load_every_third(self, source: &[u8], to: &mut [f32]) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { load_every_third(source, to) }
    }

    /// Interleaves one to four channels as U8.
    pub(super) fn store_bytes(self, channels: &[&Tile], out: &mut [u8]) {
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

#[target_feature(enable = "avx2")]
fn load_every_third(source: &[u8], to: &mut [f32]) -> usize {
    // Each half takes four pixels from its own 16 bytes, and zeroes the rest of their lanes.
    let picks: __m256i = cast([0, 3, 6, 9, 0, 3, 6, 9].map(|byte: u32| 0x8080_8000 | byte));
    let mut done = 0;
    for (to, bytes) in to.as_chunks_mut::<8>().0.iter_mut().zip(source.windows(28).step_by(24)) {
        let halves = _mm256_set_m128i(load_16(bytes, 12), load_16(bytes, 0));
        *to = cast(_mm256_cvtepi32_ps(_mm256_shuffle_epi8(halves, picks)));
        done += 8;
    }
    done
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
