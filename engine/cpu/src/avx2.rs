//! The token that proves AVX2 support, on which the primitives' SIMD methods are defined.

use pasteup_ir::simd;

#[derive(Clone, Copy)]
pub struct Avx2(simd::Avx2);

impl Avx2 {
    pub fn detect() -> Option<Self> {
        simd::Avx2::detect().map(Self)
    }
}

impl From<Avx2> for simd::Avx2 {
    fn from(Avx2(proof): Avx2) -> Self {
        proof
    }
}

/// Runs `work` compiled for AVX2, if the processor has that.
#[inline(always)]
pub fn with_avx2<T>(avx2: Option<Avx2>, work: impl FnOnce() -> T) -> T {
    simd::with_avx2(avx2.map(Into::into), work)
}
