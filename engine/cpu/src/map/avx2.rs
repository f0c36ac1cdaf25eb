//! The map primitive's inner loops for U8 inputs.
#![allow(unsafe_code)]

use super::normalize::{LANES, Lanes};
use crate::simd::Avx2;
use bytemuck::cast;
use pasteup_ir::simd::{blocks, halves, load_16, store};
use std::arch::x86_64::*;

impl Avx2 {
    /// Takes `source[first]` and every third byte after it, or before it. `out` holds 16 or more.
    pub fn every_third_byte(self, source: &[u8], first: usize, backwards: bool, out: &mut [u8]) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { every_third_byte(source, first, backwards, out) }
    }

    /// Reverses a run of 16 or more three-byte pixels.
    pub(super) fn mirror_rgb(self, source: &[u8], out: &mut [u8]) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { mirror_rgb(source, out) }
    }

    /// Normalises whole groups of bytes to F16 or F32, and returns how many bytes that was.
    pub(super) fn normalize(
        self,
        groups: &[Lanes],
        source: &[u8],
        to_f16: bool,
        out: &mut [u8],
    ) -> usize {
        // SAFETY: `self` proves that the processor has AVX2 and F16C.
        unsafe { normalize(groups, source, to_f16, out) }
        source.len() / LANES * LANES
    }
}

/// Shuffles that pick 16 bytes out of three vectors, which start at 0, 15 and 30.
const fn thirds(backwards: bool) -> [[u8; 16]; 3] {
    let mut masks = [[0x80; 16]; 3];
    let mut lane = 0;
    while lane < 16 {
        let byte = 3 * if backwards { 15 - lane } else { lane };
        let vector = if byte < 30 { byte / 15 } else { 2 };
        masks[vector][lane] = (byte - 15 * vector) as u8;
        lane += 1;
    }
    masks
}

#[target_feature(enable = "avx2")]
fn every_third_byte(source: &[u8], first: usize, backwards: bool, out: &mut [u8]) {
    let masks: [__m128i; 3] =
        cast(if backwards { const { thirds(true) } } else { const { thirds(false) } });
    for x in blocks(out.len(), 16) {
        let start = if backwards { first - 3 * (x + 15) } else { first + 3 * x };
        let bytes = &source[start..start + 46];
        let part = |vector: usize| _mm_shuffle_epi8(load_16(bytes, 15 * vector), masks[vector]);
        store(out, x, _mm_or_si128(_mm_or_si128(part(0), part(1)), part(2)));
    }
}

#[target_feature(enable = "avx2")]
fn mirror_rgb(source: &[u8], out: &mut [u8]) {
    // Five pixels a step. The sixteenth byte is overwritten by the next step, or by the tail.
    let mask = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0);
    let mut at = 0;
    while at + 16 <= out.len() {
        store(out, at, _mm_shuffle_epi8(load_16(source, source.len() - at - 16), mask));
        at += 15;
    }
    let rest = source[..source.len() - at].as_chunks::<3>().0;
    for (out, pixel) in out[at..].as_chunks_mut().0.iter_mut().zip(rest.iter().rev()) {
        *out = *pixel;
    }
}

#[target_feature(enable = "avx2,f16c")]
fn normalize(groups: &[Lanes], source: &[u8], to_f16: bool, out: &mut [u8]) {
    let values =
        source.as_chunks::<LANES>().0.iter().zip(groups.iter().cycle()).map(|(bytes, lanes)| {
            let bytes = _mm_cvtsi64_si128(i64::from_le_bytes(*bytes));
            let centred =
                _mm256_sub_ps(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)), cast(lanes.mean));
            _mm256_add_ps(_mm256_mul_ps(centred, cast(lanes.scale)), cast(lanes.shift))
        });
    if to_f16 {
        values.zip(out.as_chunks_mut().0).for_each(|(values, out)| *out = halves(values));
    } else {
        for (values, out) in values.zip(out.as_chunks_mut::<32>().0) {
            *out = cast(values);
        }
    }
}
