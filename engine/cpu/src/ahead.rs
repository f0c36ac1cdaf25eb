//! Prefetches for loops that read or write an image in bursts, with arithmetic between. The processor's
//! own prefetcher follows neither those nor a row that is read backwards.

use pasteup_ir::cache_hints::prefetch;

/// How many rows ahead to prefetch.
pub const ROWS: usize = 2;

/// More than this would evict what is in use, and the processor's prefetcher follows so long a run.
const MAX_BYTES: usize = 8 << 10;

/// Starts to load `len` bytes from `first` on, as far as they exist.
#[inline(always)]
pub fn fetch(bytes: &[u8], first: usize, len: usize) {
    if let Some(rest) = bytes.get(first..) {
        prefetch(&rest[..len.min(rest.len()).min(MAX_BYTES)]);
    }
}

/// Starts to load the cache line that has this byte, if it exists.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn fetch_line(bytes: &[u8], at: usize) {
    if let Some(byte) = bytes.get(at) {
        prefetch(std::slice::from_ref(byte));
    }
}
