//! The pixel program interpreter's loads, stores, tables and noise for AVX-512.
#![allow(unsafe_code)]

use super::avx2::PixelRun;
use super::{TILE, Tile};
use crate::simd::Avx512;
use crate::simd::zmm::{cast, load_up_to_64, store_16_pixels, store_up_to_64};
use pasteup_ir::random::{PHILOX_FACTORS, PHILOX_KEY_STEPS, PHILOX_ROUNDS};
use std::arch::x86_64::*;

impl Avx512 {
    /// Returns how many lanes it converted, which stops short near the ends of the image.
    pub(super) fn load_rgb(
        self,
        run: PixelRun<'_>,
        len: usize,
        tiles: &mut [&mut Tile; 3],
    ) -> usize {
        // SAFETY: `self` proves that the processor has AVX-512 BW and VBMI.
        unsafe { load_rgb(run, len, tiles) }
    }

    /// Looks positions up in a table of 1 to 256 values. `to` holds whole vectors.
    pub(super) fn look_up_floats(self, table: &[f32], positions: &Tile, to: &mut [f32]) {
        // SAFETY: `self` proves that the processor has AVX-512 BW.
        unsafe { look_up_floats(table, positions, to) }
    }

    /// Interleaves one to four channels as U8.
    pub(super) fn store_bytes(self, channels: &[&Tile], out: &mut [u8]) {
        let store = match channels.len() {
            1 => store_bytes::<1>,
            2 => store_bytes::<2>,
            3 => store_bytes::<3>,
            _ => store_bytes::<4>,
        };
        // SAFETY: `self` proves that the processor has AVX-512 BW and VBMI.
        unsafe { store(channels, out) }
    }

    /// Looks each byte up in one to four tables, which take turns.
    pub(super) fn look_up(self, tables: &[[u8; 256]], source: &[u8], out: &mut [u8]) {
        let look_up = match tables.len() {
            1 => look_up::<1>,
            2 => look_up::<2>,
            3 => look_up::<3>,
            _ => look_up::<4>,
        };
        // SAFETY: `self` proves that the processor has AVX-512 BW and VBMI.
        unsafe { look_up(tables, source, out) }
    }

    /// [`noise`](pasteup_ir::random::noise) for the first `len` positions, rounded up to 32.
    pub(super) fn noise(
        self,
        key: [u32; 2],
        positions: [&[f32; TILE]; 2],
        block: u32,
        len: usize,
        out: &mut [Tile; 4],
    ) {
        // SAFETY: `self` proves that the processor has AVX-512 F.
        unsafe { noise(key, positions, block, len, out) }
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn load_rgb(run: PixelRun<'_>, len: usize, tiles: &mut [&mut Tile; 3]) -> usize {
    let starts = cast(run.starts::<16>());
    for group in 0..len.div_ceil(16).min(TILE / 16) {
        let Some(&pixels) = run.window::<64>(16 * group, 16) else { return 16 * group };
        for (channel, tile) in (0..).zip(&mut *tiles) {
            let picks = _mm512_add_epi32(starts, _mm512_set1_epi32(channel));
            let levels = _mm512_maskz_permutexvar_epi8(0x1111_1111_1111_1111, picks, cast(pixels));
            tile.0.as_chunks_mut::<16>().0[group] = cast(_mm512_cvtepi32_ps(levels));
        }
    }
    len
}

/// The table stays in registers. An index's low five bits pick from each pair of those, and the
/// other three pick among the results.
#[target_feature(enable = "avx512bw")]
fn look_up_floats(table: &[f32], Tile(positions): &Tile, to: &mut [f32]) {
    let mut parts = [_mm512_setzero_si512(); 16];
    for (part, values) in parts.iter_mut().zip(table.chunks(16)) {
        *part = load_up_to_64(bytemuck::cast_slice(values));
    }
    let last = _mm512_set1_ps((table.len() - 1) as f32);
    for (to, &at) in to.as_chunks_mut::<16>().0.iter_mut().zip(positions.as_chunks::<16>().0) {
        // In this order of operands a NaN becomes 0.
        let at = _mm512_min_ps(_mm512_max_ps(cast(at), _mm512_setzero_ps()), last);
        let index = _mm512_cvttps_epi32(at);
        let of_32 = |n: usize| _mm512_permutex2var_epi32(parts[2 * n], index, parts[2 * n + 1]);
        let by = |bit, lower, upper| {
            _mm512_mask_mov_epi32(
                lower,
                _mm512_test_epi32_mask(index, _mm512_set1_epi32(bit)),
                upper,
            )
        };
        let of_64 = |n: usize| by(32, of_32(2 * n), of_32(2 * n + 1));
        *to = cast(by(128, by(64, of_64(0), of_64(1)), by(64, of_64(2), of_64(3))));
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn store_bytes<const N: usize>(channels: &[&Tile], out: &mut [u8]) {
    // Each byte of the output is the lowest of its pixel's lane, in its channel's vector.
    let (picks, places) = const {
        let (mut picks, mut places, mut byte) = ([0u8; 64], [0u64; N], 0);
        while byte < 16 * N {
            picks[byte] = (byte / N * 4) as u8;
            places[byte % N] |= 1 << byte;
            byte += 1;
        }
        (picks, places)
    };
    let channels: [&Tile; N] = std::array::from_fn(|channel| channels[channel]);
    for group in 0..out.len().div_ceil(16 * N).min(TILE / 16) {
        let mut pixels = _mm512_setzero_si512();
        for (tile, place) in channels.iter().zip(places) {
            // In this order of operands a NaN becomes 0.
            let low = _mm512_max_ps(cast(tile.0.as_chunks::<16>().0[group]), _mm512_setzero_ps());
            let clamped = _mm512_min_ps(low, _mm512_set1_ps(255.0));
            let nudged = _mm512_add_ps(clamped, _mm512_set1_ps(0.5f32.next_down()));
            let levels = _mm512_cvttps_epi32(nudged);
            pixels = _mm512_mask_permutexvar_epi8(pixels, place, cast(picks), levels);
        }
        store_16_pixels::<N>(&mut out[16 * N * group..], pixels);
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn look_up<const N: usize>(tables: &[[u8; 256]], source: &[u8], out: &mut [u8]) {
    let places = const {
        let (mut places, mut byte) = ([0u64; N], 0);
        while byte < 64 {
            places[byte % N] |= 1 << byte;
            byte += 1;
        }
        places
    };
    let tables: [[__m512i; 4]; N] = std::array::from_fn(|channel| {
        std::array::from_fn(|quarter| cast(tables[channel].as_chunks::<64>().0[quarter]))
    });
    // Whole pixels a step. With three channels, the next step writes the last byte again.
    for first in (0..out.len()).step_by(64 / N * N) {
        let levels = load_up_to_64(&source[first..]);
        let (is_upper, mut found) = (_mm512_movepi8_mask(levels), levels);
        for (&[a, b, c, d], place) in tables.iter().zip(places) {
            let lower = _mm512_permutex2var_epi8(a, levels, b);
            let upper = _mm512_permutex2var_epi8(c, levels, d);
            found =
                _mm512_mask_mov_epi8(found, place, _mm512_mask_mov_epi8(lower, is_upper, upper));
        }
        store_up_to_64(&mut out[first..], found);
    }
}

/// Philox4x32-10, with each word in the low half of a 64-bit lane, where a product leaves its own low
/// half. The high halves hold nothing. Four vectors go at a time, whose rounds then overlap.
#[target_feature(enable = "avx512f")]
fn noise(key: [u32; 2], [ys, xs]: [&[f32; TILE]; 2], block: u32, len: usize, out: &mut [Tile; 4]) {
    let all = |word: u32| _mm512_set1_epi32(word as i32);
    let high = |lanes| _mm512_shuffle_epi32::<0xF5>(lanes);
    // `value as u32`: a NaN becomes 0, and a value that is too large converts to all ones.
    let whole = |values: &[f32; TILE], group: usize| {
        let values = cast(values.as_chunks::<16>().0[group]);
        _mm512_cvttps_epu32(_mm512_max_ps(values, _mm512_setzero_ps()))
    };
    for first in (0..len.div_ceil(16).min(TILE / 16)).step_by(2) {
        // For each of two groups, its even lanes and then its odd ones.
        let mut counters = [[all(0); 4]; 4];
        for (group, counters) in (first..).zip(counters.as_chunks_mut::<2>().0) {
            let (x, y) = (whole(xs, group), whole(ys, group));
            *counters = [[x, y, all(block), all(0)], [high(x), high(y), all(block), all(0)]];
        }
        let mut key = key;
        for _ in 0..PHILOX_ROUNDS {
            for counter in &mut counters {
                let product_0 = _mm512_mul_epu32(counter[0], all(PHILOX_FACTORS[0]));
                let product_2 = _mm512_mul_epu32(counter[2], all(PHILOX_FACTORS[1]));
                let mixed = |product, word, key| {
                    _mm512_ternarylogic_epi32::<0x96>(high(product), word, all(key))
                };
                *counter = [
                    mixed(product_2, counter[1], key[0]),
                    product_2,
                    mixed(product_0, counter[3], key[1]),
                    product_0,
                ];
            }
            key = [
                key[0].wrapping_add(PHILOX_KEY_STEPS[0]),
                key[1].wrapping_add(PHILOX_KEY_STEPS[1]),
            ];
        }
        for (group, [even, odd]) in (first..).zip(counters.as_chunks::<2>().0) {
            for (word, tile) in out.iter_mut().enumerate() {
                let words = _mm512_mask_shuffle_epi32::<0xA0>(even[word], 0xAAAA, odd[word]);
                let whole = _mm512_cvtepi32_ps(_mm512_srli_epi32::<8>(words));
                tile.0.as_chunks_mut::<16>().0[group] =
                    cast(_mm512_mul_ps(whole, _mm512_set1_ps(1.0 / (1 << 24) as f32)));
            }
        }
    }
}
