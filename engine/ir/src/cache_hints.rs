//! Cache hints: prefetches and non-temporal stores.
#![allow(unsafe_code)]

use crate::simd::Avx2;

#[cfg(target_arch = "x86_64")]
const CACHE_LINE: usize = 64;

/// Starts to load `bytes` into the cache.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn prefetch(bytes: &[u8]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    let start = bytes.as_ptr();
    for line in 0..(start.addr() % CACHE_LINE + bytes.len()).div_ceil(CACHE_LINE) {
        // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(line * CACHE_LINE).cast()) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch(_: &[u8]) {}

/// When a result is read next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Soon,
    /// Only after enough other writes to evict the result from the cache.
    Late,
}

/// Copies bytes. For [`Reuse::Late`] it uses non-temporal stores, which avoid reading the
/// destination into the cache.
pub struct Copier {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only AVX2 streams"))]
    streams: bool,
}

impl Copier {
    pub fn new(reuse: Reuse, avx2: Option<impl Into<Avx2>>) -> Self {
        Self { streams: reuse == Reuse::Late && avx2.is_some() }
    }

    /// The slices are equally long. `to` is not touched again while the copier lives.
    #[inline]
    pub fn copy(&self, from: &[u8], to: &mut [u8]) {
        // Short runs are mostly partial lines, which gain nothing.
        #[cfg(target_arch = "x86_64")]
        if self.streams && to.len() >= 8 * CACHE_LINE {
            // SAFETY: `streams` is set only with proof of AVX2.
            return unsafe { stream(from, to) };
        }
        to.copy_from_slice(from);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn stream(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m256i, _mm256_stream_si256};

    let (head, rest) = to.split_at_mut(to.as_ptr().addr().wrapping_neg() % CACHE_LINE);
    let (from_head, from_rest) = from.split_at(head.len());
    let (lines, tail) = rest.as_chunks_mut::<CACHE_LINE>();
    let (from_lines, from_tail) = from_rest.as_chunks::<CACHE_LINE>();
    head.copy_from_slice(from_head);
    for (line, from) in lines.iter_mut().zip(from_lines) {
        let halves: [__m256i; 2] = bytemuck::cast(*from);
        for (index, half) in halves.into_iter().enumerate() {
            // SAFETY: the line is aligned and holds both halves. Dropping the copier fences.
            unsafe { _mm256_stream_si256(line.as_mut_ptr().cast::<__m256i>().add(index), half) }
        }
    }
    tail.copy_from_slice(from_tail);
}

#[cfg(target_arch = "x86_64")]
impl Drop for Copier {
    fn drop(&mut self) {
        // SAFETY: SSE is part of x86-64.
        unsafe { std::arch::x86_64::_mm_sfence() }
    }
}
