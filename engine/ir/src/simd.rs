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

#[cfg(not(target_arch = "x86_64"))]
pub fn with_avx2<T>(_: Option<Avx2>, work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[expect(clippy::missing_safety_doc, reason = "their `target_feature` is all that they need")]
mod x86 {
    use std::arch::x86_64::*;

    /// A token that exists only if the processor has AVX2, F16C and BMI2.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("f16c")
                && is_x86_feature_detected!("bmi2"))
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

    /// Byte `n` of each 32-bit lane, as F32.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn byte_as_f32(lanes: __m256i, n: usize) -> __m256 {
        let shifted = _mm256_srlv_epi32(lanes, _mm256_set1_epi32(8 * n as i32));
        _mm256_cvtepi32_ps(_mm256_and_si256(shifted, _mm256_set1_epi32(0xFF)))
    }

    /// Each value converted to U8, as byte `n` of its lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn rounded_to_byte(values: __m256, n: usize) -> __m256i {
        // In this order of operands a NaN becomes 0.
        let low = _mm256_max_ps(values, _mm256_setzero_ps());
        let clamped = _mm256_min_ps(low, _mm256_set1_ps(255.0));
        let nudged = _mm256_add_ps(clamped, _mm256_set1_ps(0.5f32.next_down()));
        _mm256_sllv_epi32(_mm256_cvttps_epi32(nudged), _mm256_set1_epi32(8 * n as i32))
    }

    /// Each value converted to F16.
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    pub fn halves(values: __m256) -> [u8; 16] {
        // In this order of operands a NaN stays NaN.
        let low = _mm256_max_ps(_mm256_set1_ps(-65504.0), values);
        let clamped = _mm256_min_ps(_mm256_set1_ps(65504.0), low);
        bytemuck::cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(clamped))
    }

    /// Runs a plain loop, compiled for AVX2 where the processor has it.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn with_avx2<T>(avx2: Option<Avx2>, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi2")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        match avx2 {
            // SAFETY: the token proves that the processor has both.
            Some(_) => unsafe { wide(work) },
            None => work(),
        }
    }

    /// Stores the first `PIXEL` bytes of each 32-bit lane, contiguously.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn store_pixels<const PIXEL: usize>(lanes: __m256i, out: &mut [u8]) {
        let (within_halves, across) = const {
            let (mut bytes, mut words, mut n) = ([0u8; 32], [0u32; 8], 0);
            while n < 32 {
                bytes[n] = (n % 16 / PIXEL * 4 + n % 16 % PIXEL) as u8;
                words[n % 8] = (n % 8 / PIXEL * 4 + n % 8 % PIXEL) as u32;
                n += 1;
            }
            (bytes, words)
        };
        let halves = _mm256_shuffle_epi8(lanes, bytemuck::cast(within_halves));
        let packed = _mm256_permutevar8x32_epi32(halves, bytemuck::cast(across));
        out[..8 * PIXEL].copy_from_slice(&bytemuck::bytes_of(&packed)[..8 * PIXEL]);
    }

    /// The starts of blocks of `size` that cover `length`, which is at least `size`. The last block
    /// may overlap the one before it.
    #[inline(always)]
    pub fn blocks(length: usize, size: usize) -> impl Iterator<Item = usize> {
        (0..length.div_ceil(size)).map(move |block| (block * size).min(length - size))
    }
}
