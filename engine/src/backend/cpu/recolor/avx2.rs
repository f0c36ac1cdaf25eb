//! The recolor primitive's inner loop from U8 to U8.
#![allow(unsafe_code)]

use super::{CHUNK, Planes, apply};
use crate::backend::cpu::simd::{Avx2, byte_as_f32, load_16, rounded_to_byte, store_pixels};
use crate::primitive::ColorChange;
use bytemuck::cast;
use std::arch::x86_64::*;

impl Avx2 {
    /// Changes whole chunks of pixels, and returns how many bytes that was.
    pub(super) fn recolor_bytes(
        self,
        change: &ColorChange,
        source: &[u8],
        out: &mut [u8],
    ) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { recolor_bytes(change, source, out) }
        out.len() - out.len() % (3 * CHUNK)
    }
}

#[target_feature(enable = "avx2")]
fn recolor_bytes(change: &ColorChange, source: &[u8], out: &mut [u8]) {
    // Gives each pixel a lane. The second half is loaded from byte 8, so as to end with the pixels.
    let spread: __m256i = cast::<[i8; 32], _>([
        0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1, 4, 5, 6, -1, 7, 8, 9, -1, 10, 11, 12,
        -1, 13, 14, 15, -1,
    ]);
    let mut planes: Planes = [[0.0; CHUNK]; 3];
    let sources = source.as_chunks::<{ 3 * CHUNK }>().0;
    for (source, out) in sources.iter().zip(out.as_chunks_mut::<{ 3 * CHUNK }>().0) {
        for (group, bytes) in source.as_chunks::<24>().0.iter().enumerate() {
            let halves = _mm256_setr_m128i(load_16(bytes, 0), load_16(bytes, 8));
            let pixels = _mm256_shuffle_epi8(halves, spread);
            for (channel, plane) in planes.iter_mut().enumerate() {
                plane.as_chunks_mut::<8>().0[group] = cast(byte_as_f32(pixels, channel));
            }
        }
        apply(change, &mut planes);
        for (group, out) in out.as_chunks_mut::<24>().0.iter_mut().enumerate() {
            let mut pixels = _mm256_setzero_si256();
            for (channel, plane) in planes.iter().enumerate() {
                let values = cast(plane.as_chunks::<8>().0[group]);
                pixels = _mm256_or_si256(pixels, rounded_to_byte(values, channel));
            }
            store_pixels::<3>(pixels, out);
        }
    }
}
