//! The inner loops of fixed-point resampling.
#![allow(unsafe_code)]

use super::fixed::{HALF, STRIP};
use crate::simd::Avx2;
use bytemuck::cast;
use pasteup_ir::primitive::Axis;
use pasteup_ir::simd::{blocks, load_16, load_32, store};
use std::arch::x86_64::*;

impl Avx2 {
    /// Blends rows by their taps. `row_len` must be at least 32.
    pub(super) fn blend_rows<'t>(
        self,
        source: &[u8],
        stride: usize,
        taps: impl Iterator<Item = (usize, &'t [i32])>,
        row_len: usize,
        out: &mut [u8],
    ) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { blend_rows(source, stride, taps, row_len, out) }
    }

    /// Transposes a strip of rows. There must be at least 16 columns.
    pub(super) fn rows_to_columns(self, rows: &[&[u8]; STRIP], columns: &mut [[u8; STRIP]]) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { rows_to_columns(rows, columns) }
    }

    /// Transposes a strip back to rows. There must be at least 16 columns.
    pub(super) fn columns_to_rows(self, columns: &[[u8; STRIP]], rows: &mut [u8]) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { columns_to_rows(columns, rows) }
    }
}

#[target_feature(enable = "avx2")]
fn blend_rows<'t>(
    source: &[u8],
    stride: usize,
    taps: impl Iterator<Item = (usize, &'t [i32])>,
    row_len: usize,
    out: &mut [u8],
) {
    for ((first, weights), out) in taps.zip(out.chunks_exact_mut(row_len)) {
        let rows = &source[first * stride..];
        if weights == [1 << Axis::FIXED_POINT_BITS] {
            out.copy_from_slice(&rows[..row_len]);
            continue;
        }
        for x in blocks(row_len, 32) {
            // Sum number `n` has the bytes that lie `n` into each 32-bit lane.
            let mut sums = [_mm256_set1_epi32(HALF); 4];
            for (tap, &weight) in weights.iter().enumerate() {
                let (bytes, weight) = (load_32(rows, tap * stride + x), _mm256_set1_epi32(weight));
                let low = _mm256_set1_epi32(0xFF);
                let values = [
                    _mm256_and_si256(bytes, low),
                    _mm256_and_si256(_mm256_srli_epi32::<8>(bytes), low),
                    _mm256_and_si256(_mm256_srli_epi32::<16>(bytes), low),
                    _mm256_srli_epi32::<24>(bytes),
                ];
                for n in 0..4 {
                    sums[n] = _mm256_add_epi32(sums[n], _mm256_mullo_epi32(values[n], weight));
                }
            }
            let level = |n: usize| _mm256_srai_epi32::<{ Axis::FIXED_POINT_BITS as i32 }>(sums[n]);
            let words =
                [_mm256_packs_epi32(level(0), level(1)), _mm256_packs_epi32(level(2), level(3))];
            let order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            let bytes = _mm256_packus_epi16(words[0], words[1]);
            store(out, x, _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order)));
        }
    }
}

/// Transposes the 16×16 bytes in the vectors' low halves, and those in their high halves.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose(vectors: [__m256i; 16]) -> [__m256i; 16] {
    // Each round rotates the eight bits of a byte's row and column by one.
    let round = |vectors: [__m256i; 16]| {
        let mut next = vectors;
        for pair in 0..8 {
            next[2 * pair] = _mm256_unpacklo_epi8(vectors[pair], vectors[pair + 8]);
            next[2 * pair + 1] = _mm256_unpackhi_epi8(vectors[pair], vectors[pair + 8]);
        }
        next
    };
    round(round(round(round(vectors))))
}

#[target_feature(enable = "avx2")]
fn rows_to_columns(rows: &[&[u8]; STRIP], columns: &mut [[u8; STRIP]]) {
    for x in blocks(columns.len(), 16) {
        let mut vectors = [_mm256_setzero_si256(); 16];
        for y in 0..16 {
            vectors[y] = _mm256_setr_m128i(load_16(rows[y], x), load_16(rows[y + 16], x));
        }
        columns[x..x + 16].copy_from_slice(bytemuck::cast_slice(&transpose(vectors)));
    }
}

#[target_feature(enable = "avx2")]
fn columns_to_rows(columns: &[[u8; STRIP]], rows: &mut [u8]) {
    let row_len = columns.len();
    for x in blocks(row_len, 16) {
        let vectors = transpose(bytemuck::pod_read_unaligned(columns[x..x + 16].as_flattened()));
        for (y, vector) in vectors.into_iter().enumerate() {
            let [low, high]: [__m128i; 2] = cast(vector);
            for (at, half) in [(y * row_len + x, low), ((y + 16) * row_len + x, high)] {
                if at < rows.len() {
                    store(rows, at, half);
                }
            }
        }
    }
}
