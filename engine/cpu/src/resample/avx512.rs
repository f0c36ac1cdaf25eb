//! The blending loop of fixed-point resampling, for AVX-512.
#![allow(unsafe_code)]

use super::fixed::HALF;
use crate::ahead;
use crate::simd::Avx512;
use crate::simd::zmm::{load_up_to_64, store_up_to_64};
use pasteup_ir::primitive::Axis;
use pasteup_ir::simd::blocks;
use std::arch::x86_64::*;

impl Avx512 {
    /// Blends rows by their taps. `row_len` must be at least 64.
    pub(super) fn blend_rows<'t>(
        self,
        source: &[u8],
        stride: usize,
        taps: impl Iterator<Item = (usize, &'t [i32])>,
        row_len: usize,
        out: &mut [u8],
    ) {
        // SAFETY: `self` proves that the processor has AVX-512 BW.
        unsafe { blend_rows(source, stride, taps, row_len, out) }
    }
}

#[target_feature(enable = "avx512bw")]
fn blend_rows<'t>(
    source: &[u8],
    stride: usize,
    taps: impl Iterator<Item = (usize, &'t [i32])>,
    row_len: usize,
    out: &mut [u8],
) {
    for ((first, weights), start) in taps.zip((0..out.len()).step_by(row_len)) {
        let rows = &source[first * stride..];
        if weights == [1 << Axis::FIXED_POINT_BITS] {
            out[start..][..row_len].copy_from_slice(&rows[..row_len]);
            continue;
        }
        for x in blocks(row_len, 64) {
            ahead::fetch_line(out, start + x + ahead::ROWS * row_len);
            // Sum number `n` has the bytes that lie `n` into each 32-bit lane.
            let mut sums = [_mm512_set1_epi32(HALF); 4];
            for (tap, &weight) in weights.iter().enumerate() {
                let bytes = load_up_to_64(&rows[tap * stride + x..][..64]);
                let low = _mm512_set1_epi32(0xFF);
                let values = [
                    _mm512_and_si512(bytes, low),
                    _mm512_and_si512(_mm512_srli_epi32::<8>(bytes), low),
                    _mm512_and_si512(_mm512_srli_epi32::<16>(bytes), low),
                    _mm512_srli_epi32::<24>(bytes),
                ];
                for (sum, values) in sums.iter_mut().zip(values) {
                    *sum = _mm512_add_epi32(
                        *sum,
                        _mm512_mullo_epi32(values, _mm512_set1_epi32(weight)),
                    );
                }
            }
            let level = |n: usize| _mm512_srai_epi32::<{ Axis::FIXED_POINT_BITS }>(sums[n]);
            let words =
                [_mm512_packs_epi32(level(0), level(1)), _mm512_packs_epi32(level(2), level(3))];
            let order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            let bytes = _mm512_packus_epi16(words[0], words[1]);
            let bytes = _mm512_shuffle_epi8(bytes, _mm512_broadcast_i32x4(order));
            store_up_to_64(&mut out[start + x..][..64], bytes);
        }
    }
}
