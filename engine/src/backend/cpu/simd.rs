//! Proof that the processor has AVX2, and the loads and stores that the SIMD paths share.

#[cfg(target_arch = "x86_64")]
pub use x86::*;

/// No processor of this architecture has AVX2.
#[cfg(not(target_arch = "x86_64"))]
#[derive(Clone, Copy)]
pub enum Avx2 {}

#[cfg(not(target_arch = "x86_64"))]
impl Avx2 {
    pub fn detect() -> Option<Self> {
        None
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m128i, __m256i};

    /// Exists only where the processor has AVX2 and F16C.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c"))
                .then_some(Self(()))
        }
    }

    #[inline(always)]
    pub fn load_16(bytes: &[u8], at: usize) -> __m128i {
        bytemuck::pod_read_unaligned(&bytes[at..at + 16])
    }

    #[inline(always)]
    pub fn load_32(bytes: &[u8], at: usize) -> __m256i {
        bytemuck::pod_read_unaligned(&bytes[at..at + 32])
    }

    #[inline(always)]
    pub fn store<V: bytemuck::Pod>(bytes: &mut [u8], at: usize, vector: V) {
        bytes[at..at + size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
    }

    /// The starts of blocks of `size` that cover `length`, which is no less. The last may overlap
    /// the one before it.
    #[inline(always)]
    pub fn blocks(length: usize, size: usize) -> impl Iterator<Item = usize> {
        (0..length.div_ceil(size)).map(move |block| (block * size).min(length - size))
    }
}
