//! The tokens that prove support for AVX2 and AVX-512, on which the primitives' SIMD methods are
//! defined.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
pub mod zmm;

use pasteup_ir::simd;

/// Proves AVX2, and knows whether the processor has AVX-512 too.
#[derive(Clone, Copy)]
pub struct Avx2 {
    proof: simd::Avx2,
    avx512: Option<Avx512>,
}

/// Proves AVX-512 F, BW, DQ, VL and VBMI. That leaves out the processors before Ice Lake, which
/// lower their clock for 512-bit arithmetic.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        simd::Avx2::detect().map(|proof| Self { proof, avx512: Avx512::detect() })
    }

    pub fn avx512(self) -> Option<Avx512> {
        self.avx512
    }

    /// Portable code, AVX2 alone and AVX-512, as far as this processor has them.
    #[cfg(test)]
    pub fn levels() -> Vec<Option<Self>> {
        let narrow = Self::detect().map(|avx2| Self { avx512: None, ..avx2 });
        let wide = Self::detect().filter(|avx2| avx2.avx512.is_some());
        [None].into_iter().chain([narrow, wide].into_iter().filter(Option::is_some)).collect()
    }
}

#[cfg(target_arch = "x86_64")]
impl Avx512 {
    fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi"))
        .then_some(Self(()))
    }

    /// Runs `work` compiled for AVX-512.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the processor has all of those.
        unsafe { wide(work) }
    }
}

/// No processor of this architecture has AVX-512.
#[cfg(not(target_arch = "x86_64"))]
#[derive(Clone, Copy)]
pub enum Avx512 {}

#[cfg(not(target_arch = "x86_64"))]
impl Avx512 {
    fn detect() -> Option<Self> {
        None
    }

    pub fn run<T>(self, _: impl FnOnce() -> T) -> T {
        match self {}
    }
}

impl From<Avx2> for simd::Avx2 {
    fn from(avx2: Avx2) -> Self {
        avx2.proof
    }
}

/// Runs `work` compiled for AVX2, if the processor has that.
#[inline(always)]
pub fn with_avx2<T>(avx2: Option<Avx2>, work: impl FnOnce() -> T) -> T {
    simd::with_avx2(avx2.map(Into::into), work)
}

/// Runs `work` compiled for the widest vectors that the processor has.
#[inline(always)]
pub fn with_widest<T>(avx2: Option<Avx2>, work: impl FnOnce() -> T) -> T {
    match avx2.and_then(Avx2::avx512) {
        Some(avx512) => avx512.run(work),
        None => with_avx2(avx2, work),
    }
}
