//! Warps sixteen U8 pixels of up to four bytes at a time, with linear interpolation.
#![allow(unsafe_code)]

use super::{OUTSIDE, Sampler};
use crate::simd::Avx512;
use crate::simd::zmm::{cast, load_up_to_64, store_16_pixels};
use bytemuck::Zeroable;
use std::arch::x86_64::*;

impl Avx512 {
    /// Warps a row. The input has 8 to `i32::MAX` bytes, and F32 holds all positions exactly.
    pub(super) fn warp_row(self, sampler: &Sampler<'_>, origin: [f32; 3], out: &mut [u8]) {
        let row = match sampler.pixel {
            1 => row::<1>,
            2 => row::<2>,
            3 => row::<3>,
            _ => row::<4>,
        };
        // SAFETY: `self` proves that the processor has AVX-512 BW and VBMI.
        unsafe { row(sampler, origin, out) }
    }
}

/// Sixteen neighbouring output pixels.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Group {
    /// The offsets of the left taps, in the upper and the lower row.
    offsets: [[u32; 16]; 2],
    right: [f32; 16],
    down: [f32; 16],
    /// The first pixel's output column.
    first: usize,
    /// For the left and right taps of both rows, the lanes that have the fill instead.
    filled: [[__mmask16; 2]; 2],
    /// The lanes whose left taps are before column 0. Their right taps are at `offsets`.
    shifted: __mmask16,
}

/// How many groups go through each phase (locate, fetch, mix) at a time. In a single loop the
/// dependency chain would be longer than the processor's out-of-order window.
const STAGE: usize = 8;

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn row<const PIXEL: usize>(sampler: &Sampler<'_>, origin: [f32; 3], out: &mut [u8]) {
    let width = out.len() / PIXEL;
    let (mut groups, mut taps) = (<[Group; STAGE]>::zeroed(), [[[[0u8; 8]; 16]; 2]; STAGE]);
    let fill = load_up_to_64(sampler.fill.unwrap_or_default());
    let span = |first: usize| first * PIXEL..width.min(first + 16) * PIXEL;
    let mut starts = (0..width).step_by(16).peekable();
    while starts.peek().is_some() {
        let mut len = 0;
        for first in starts.by_ref().take(STAGE) {
            match locate::<PIXEL>(sampler, origin, first) {
                Place::Read(group) => (groups[len], len) = (group, len + 1),
                Place::Outside => store_16_pixels::<PIXEL>(&mut out[span(first)], fill),
                Place::AtTheEnd => sampler.run(origin, first, &mut out[span(first)]),
            }
        }
        for (group, taps) in groups[..len].iter().zip(&mut taps) {
            sampler.fetch_ahead(&group.offsets[1]);
            // SAFETY: `locate` gives only offsets that at least eight bytes follow.
            unsafe { fetch(sampler.bytes, &group.offsets, taps) };
        }
        for (group, taps) in groups[..len].iter().zip(&taps) {
            store_16_pixels::<PIXEL>(&mut out[span(group.first)], mix::<PIXEL>(group, taps, fill));
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "it is inlined, and never stored")]
enum Place {
    Read(Group),
    /// All taps have the fill.
    Outside,
    /// A tap is not followed by eight of the bytes that are held.
    AtTheEnd,
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn locate<const PIXEL: usize>(sampler: &Sampler<'_>, origin: [f32; 3], first: usize) -> Place {
    let (all, whole) = (|value: f32| _mm512_set1_ps(value), |n: usize| _mm512_set1_epi32(n as i32));
    let centres: [f32; 16] = std::array::from_fn(|lane| lane as f32 + 0.5);
    let columns = _mm512_add_ps(all(first as i32 as f32), cast(centres));
    let along = |row: usize| {
        _mm512_add_ps(_mm512_mul_ps(all(sampler.matrix[row][0]), columns), all(origin[row]))
    };
    // As `split`: the floor and the fraction of a position, which is clamped to just outside.
    let split = |row: usize, side: usize| {
        let mut at = along(row);
        if sampler.projective {
            let ahead = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(along(2), all(0.0));
            at = _mm512_mask_div_ps(all(OUTSIDE), ahead, at, along(2));
        }
        // In this order of operands a NaN becomes `OUTSIDE`.
        let at = _mm512_max_ps(_mm512_sub_ps(at, all(0.5)), all(OUTSIDE));
        let at = _mm512_min_ps(at, all(side as i32 as f32));
        let floor = _mm512_cvt_roundps_epi32::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(at);
        (floor, _mm512_sub_ps(at, _mm512_cvtepi32_ps(floor)))
    };
    let ((x, mut right), (y, down)) = (split(0, sampler.width), split(1, sampler.height));
    let next = |at| _mm512_add_epi32(at, whole(1));
    // As unsigned numbers, positions before the input are past it too.
    let is_past = |at, side| _mm512_cmpge_epu32_mask(at, whole(side));
    let columns = [is_past(x, sampler.width), is_past(next(x), sampler.width)];
    let (mut filled, mut shifted, mut unread) = ([[0; 2]; 2], 0, 0);
    if sampler.fill.is_some() {
        let rows = [is_past(y, sampler.height), is_past(next(y), sampler.height)];
        unread = rows[0] & rows[1] | columns[0] & columns[1];
        if unread == 0xFFFF {
            return Place::Outside;
        }
        filled = [
            [rows[0] | columns[0], rows[0] | columns[1]],
            [rows[1] | columns[0], rows[1] | columns[1]],
        ];
        shifted = columns[0];
    } else {
        // Past either side, both taps are the edge's pixel, and the left one serves alone.
        right = _mm512_maskz_mov_ps(!(columns[0] | columns[1]), right);
    }
    let inside =
        |at, side: usize| _mm512_min_epi32(_mm512_max_epi32(at, whole(0)), whole(side - 1));
    let left = _mm512_mullo_epi32(inside(x, sampler.width), whole(PIXEL));
    let offsets = |y| {
        let line = _mm512_sub_epi32(inside(y, sampler.height), whole(sampler.skipped));
        _mm512_maskz_add_epi32(
            !unread,
            _mm512_mullo_epi32(line, whole(sampler.width * PIXEL)),
            left,
        )
    };
    let (top, bottom) = (offsets(y), offsets(next(y)));
    if is_past(_mm512_max_epu32(top, bottom), sampler.bytes.len() - 7) != 0 {
        return Place::AtTheEnd;
    }
    Place::Read(Group {
        first,
        offsets: [cast(top), cast(bottom)],
        right: cast(right),
        down: cast(down),
        filled,
        shifted,
    })
}

/// Copies the eight bytes at each offset. Inlined, this would become slower gather instructions.
///
/// # Safety
///
/// Eight bytes must follow each offset.
#[inline(never)]
unsafe fn fetch(bytes: &[u8], offsets: &[[u32; 16]; 2], taps: &mut [[[u8; 8]; 16]; 2]) {
    for (tap, &offset) in taps.as_flattened_mut().iter_mut().zip(offsets.as_flattened()) {
        debug_assert!(offset as usize + 8 <= bytes.len());
        // SAFETY: the caller guarantees that these bytes exist.
        *tap = unsafe { bytes.as_ptr().add(offset as usize).cast::<[u8; 8]>().read() };
    }
}

/// The group's pixels, contiguously.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn mix<const PIXEL: usize>(group: &Group, taps: &[[[u8; 8]; 16]; 2], fill: __m512i) -> __m512i {
    let whole = |n: usize| _mm512_set1_epi32(n as i32);
    let starts = cast::<[u32; 16], _>(std::array::from_fn(|lane| 8 * lane as u32));
    let fill = _mm512_broadcastd_epi32(_mm512_castsi512_si128(fill));
    // A tap's pixel, in the low bytes of each lane.
    let tap = |row: usize, column: usize| {
        let halves = taps[row].as_flattened().as_chunks::<64>().0;
        let (bytes, moved) = (whole(0x0302_0100), whole(0x0101_0101 * PIXEL * column));
        let own = _mm512_add_epi32(_mm512_mullo_epi32(starts, whole(0x0101_0101)), bytes);
        let picks = _mm512_mask_add_epi32(own, !group.shifted, own, moved);
        let pixels = _mm512_permutex2var_epi8(cast(halves[0]), picks, cast(halves[1]));
        _mm512_mask_mov_epi32(pixels, group.filled[row][column], fill)
    };
    let taps = [[tap(0, 0), tap(0, 1)], [tap(1, 0), tap(1, 1)]];
    let between = |a, b, share| _mm512_add_ps(a, _mm512_mul_ps(_mm512_sub_ps(b, a), share));
    let mut pixels = _mm512_setzero_si512();
    for channel in 0..PIXEL {
        let level = |tap| {
            let shifted = _mm512_srlv_epi32(tap, whole(8 * channel));
            _mm512_cvtepi32_ps(_mm512_and_si512(shifted, whole(0xFF)))
        };
        let across =
            |[left, right]: [__m512i; 2]| between(level(left), level(right), cast(group.right));
        let value = between(across(taps[0]), across(taps[1]), cast(group.down));
        let rounded = _mm512_cvttps_epi32(_mm512_add_ps(value, _mm512_set1_ps(0.5f32.next_down())));
        pixels = _mm512_or_si512(pixels, _mm512_sllv_epi32(rounded, whole(8 * channel)));
    }
    let packing = const {
        let (mut picks, mut byte) = ([0u8; 64], 0);
        while byte < 16 * PIXEL {
            picks[byte] = (byte / PIXEL * 4 + byte % PIXEL) as u8;
            byte += 1;
        }
        picks
    };
    _mm512_permutexvar_epi8(cast(packing), pixels)
}
