//! The blend primitive's inner loop for U8.
#![allow(unsafe_code)]

use crate::backend::cpu::simd::{Avx2, byte_as_f32, rounded_to_byte};
use bytemuck::cast;
use std::arch::x86_64::*;

impl Avx2 {
    /// Mixes whole vectors of bytes, and returns how many bytes that was.
    pub(super) fn mix_bytes(self, a: &[u8], b: &[u8], weight: f32, out: &mut [u8]) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { mix_bytes(a, b, weight, out) }
        out.len() / 32 * 32
    }
}

#[target_feature(enable = "avx2")]
fn mix_bytes(a: &[u8], b: &[u8], weight: f32, out: &mut [u8]) {
    let (weight, rest) = (_mm256_set1_ps(weight), _mm256_set1_ps(1.0 - weight));
    let pairs = a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0);
    for ((&a, &b), out) in pairs.zip(out.as_chunks_mut::<32>().0) {
        let mut bytes = _mm256_setzero_si256();
        for n in 0..4 {
            let mixed = _mm256_add_ps(
                _mm256_mul_ps(byte_as_f32(cast(a), n), weight),
                _mm256_mul_ps(byte_as_f32(cast(b), n), rest),
            );
            bytes = _mm256_or_si256(bytes, rounded_to_byte(mixed, n));
        }
        *out = cast(bytes);
    }
}
