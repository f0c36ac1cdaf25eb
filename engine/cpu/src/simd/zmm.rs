//! Casts, loads and stores of 512-bit vectors.

use std::arch::x86_64::*;

/// A type of 64 bytes.
///
/// # Safety
///
/// It has no padding, and any bits are a value.
pub unsafe trait Bits512: Copy {}

macro_rules! bits_512 {
    ($($type:ty),*) => {$(
        // SAFETY: each is a plain array or vector of numbers.
        unsafe impl Bits512 for $type {}
        const _: () = assert!(size_of::<$type>() == 64);
    )*};
}
bits_512!(__m512, __m512i, [u8; 64], [u32; 16], [f32; 16]);

#[inline(always)]
pub fn cast<A: Bits512, B: Bits512>(value: A) -> B {
    // SAFETY: both types are 64 bytes of any bits.
    unsafe { std::mem::transmute_copy(&value) }
}

/// Loads up to 64 bytes. Any that `bytes` lacks are 0.
#[inline]
#[target_feature(enable = "avx512bw")]
pub fn load_up_to_64(bytes: &[u8]) -> __m512i {
    let (first, len) = (bytes.as_ptr().cast(), bytes.len());
    // SAFETY: either the slice has all 64 bytes, or the mask selects only those that it has.
    unsafe {
        match len {
            64.. => _mm512_loadu_epi8(first),
            _ => _mm512_maskz_loadu_epi8((1 << len) - 1, first),
        }
    }
}

/// Stores as many of a vector's bytes as `out` holds.
#[inline]
#[target_feature(enable = "avx512bw")]
pub fn store_up_to_64(out: &mut [u8], vector: __m512i) {
    let (first, len) = (out.as_mut_ptr().cast(), out.len());
    // SAFETY: either the slice has all 64 bytes, or the mask selects only those that it has.
    unsafe {
        match len {
            64.. => _mm512_storeu_epi8(first, vector),
            _ => _mm512_mask_storeu_epi8(first, (1 << len) - 1, vector),
        }
    }
}

/// Stores a vector's first `16 * PIXEL` bytes, or as many as `out` holds.
#[inline]
#[target_feature(enable = "avx512bw")]
pub fn store_16_pixels<const PIXEL: usize>(out: &mut [u8], vector: __m512i) {
    match out.get_mut(..16 * PIXEL) {
        // Plain stores are faster than one with a mask.
        Some(whole) => whole.copy_from_slice(&cast::<_, [u8; 64]>(vector)[..16 * PIXEL]),
        None => store_up_to_64(out, vector),
    }
}
