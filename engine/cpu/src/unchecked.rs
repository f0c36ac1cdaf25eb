//! Casts and lookups whose ranges are checked for a whole slice at once, so that their loops need no
//! branches.
#![allow(unsafe_code)]

use pasteup_ir::primitive::compute::Binary;

/// `(value as u32).min(most)`, without the saturating cast that keeps a loop from being vectorised.
/// It is exact for `most` up to 2^24.
#[inline(always)]
pub fn truncate_clamped(value: f32, most: u32) -> u32 {
    let value = Binary::Min.apply(Binary::Max.apply(value, 0.0), most.min(1 << 24) as f32);
    // SAFETY: `Max` turns a NaN into 0, so the value is from 0 to 2^24.
    unsafe { value.to_int_unchecked::<i32>() as u32 }
}

/// Replaces each index with the four bytes from `SCALE` times that on, as a little-endian word. Bytes
/// past the end are 0.
#[inline(always)]
pub fn gather_words<const SCALE: usize>(bytes: &[u8], words: &mut [u32]) {
    let furthest = words.iter().fold(0, |most, &index| index.max(most));
    if u64::from(furthest) * SCALE as u64 + 4 <= bytes.len() as u64 {
        // SAFETY: the furthest index has its four bytes.
        return unsafe { gather_inside::<SCALE>(bytes, words) };
    }
    for word in words {
        let rest = bytes.get((*word as usize).saturating_mul(SCALE)..).unwrap_or_default();
        *word = rest.iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    }
}

/// Inlined into SIMD code, this would become gather instructions. Plain loads beat those on AMD's
/// processors, and on those of Intel's with patched microcode.
///
/// # Safety
///
/// Four bytes must follow each index times `SCALE`.
#[inline(never)]
unsafe fn gather_inside<const SCALE: usize>(bytes: &[u8], words: &mut [u32]) {
    let fetch = |word: &mut u32| {
        // SAFETY: the caller guarantees that these bytes exist.
        let own = unsafe { bytes.as_ptr().add(*word as usize * SCALE).cast::<[u8; 4]>().read() };
        *word = u32::from_le_bytes(own);
    };
    let (groups, rest) = words.as_chunks_mut::<16>();
    groups.iter_mut().for_each(|group| group.iter_mut().for_each(fetch));
    rest.iter_mut().for_each(fetch);
}
