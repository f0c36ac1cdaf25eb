//! A hint to the processor about memory that is needed soon.
#![allow(unsafe_code)]

/// Starts to load `bytes` into the cache.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn prefetch(bytes: &[u8]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    const CACHE_LINE: usize = 64;

    let start = bytes.as_ptr();
    for line in 0..(start.addr() % CACHE_LINE + bytes.len()).div_ceil(CACHE_LINE) {
        // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(line * CACHE_LINE).cast()) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch(_: &[u8]) {}
