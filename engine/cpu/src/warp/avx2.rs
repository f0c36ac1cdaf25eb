//! Warps eight pixels of up to four bytes at a time. Those at the input's edge use the portable
//! code.
#![allow(unsafe_code)]

use super::{OUTSIDE, Sampler};
use crate::simd::Avx2;
use bytemuck::cast;
use pasteup_ir::primitive::MAX_EXACT_SIDE;
use pasteup_ir::simd::{blocks, byte_as_f32, store_pixels};
use pasteup_ir::tensor::DType;
use std::arch::x86_64::*;

impl Avx2 {
    /// Warps a row. Returns false, without writing, if this case has no AVX2 path.
    pub(super) fn warp_row(self, sampler: &Sampler<'_>, origin: [f32; 3], out: &mut [u8]) -> bool {
        let width = out.len() / sampler.pixel;
        if width < 8
            || !(8..=i32::MAX as usize).contains(&sampler.bytes.len())
            || width.max(sampler.width).max(sampler.height) > MAX_EXACT_SIDE
            || (sampler.linear && sampler.dtype != DType::U8)
        {
            return false;
        }
        if let Some(avx512) = self.avx512().filter(|_| sampler.linear && sampler.pixel <= 4) {
            avx512.warp_row(sampler, origin, out);
            return true;
        }
        let row = match (sampler.pixel, sampler.linear) {
            (1, false) => row::<1, false>,
            (2, false) => row::<2, false>,
            (3, false) => row::<3, false>,
            (4, false) => row::<4, false>,
            (1, true) => row::<1, true>,
            (2, true) => row::<2, true>,
            (3, true) => row::<3, true>,
            (4, true) => row::<4, true>,
            _ => return false,
        };
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { row(sampler, origin, out) }
        true
    }
}

/// Where eight neighbouring output pixels come from.
#[derive(Clone, Copy)]
struct Group {
    /// The first pixel's output column.
    first: usize,
    /// The offsets of the left taps, in the upper and the lower row.
    offsets: [[u32; 8]; 2],
    right: __m256,
    down: __m256,
}

/// How many groups go through each phase (locate, fetch, mix) at a time. In a single loop the
/// dependency chain would be longer than the processor's out-of-order window.
const STAGE: usize = 16;

#[target_feature(enable = "avx2")]
fn row<const PIXEL: usize, const LINEAR: bool>(
    sampler: &Sampler<'_>,
    origin: [f32; 3],
    out: &mut [u8],
) {
    let zero = _mm256_setzero_ps();
    let mut groups = [Group { first: 0, offsets: [[0; 8]; 2], right: zero, down: zero }; STAGE];
    let mut taps = [[[_mm256_setzero_si256(); 2]; 2]; STAGE];
    let mut starts = blocks(out.len() / PIXEL, 8).peekable();
    while starts.peek().is_some() {
        let mut len = 0;
        for first in starts.by_ref().take(STAGE) {
            let out = &mut out[first * PIXEL..][..8 * PIXEL];
            match (locate::<PIXEL, LINEAR>(sampler, origin, first), sampler.fill) {
                (Place::Inside(group), _) => (groups[len], len) = (group, len + 1),
                (Place::Outside, Some(fill)) => out.copy_from_slice(&fill[..8 * PIXEL]),
                _ => sampler.run(origin, first, out),
            }
        }
        for (group, taps) in groups[..len].iter().zip(&mut taps) {
            sampler.fetch_ahead(&group.offsets[1]);
            for (row, offsets) in taps.iter_mut().zip(&group.offsets).take(1 + usize::from(LINEAR))
            {
                // SAFETY: `locate` gives only offsets that at least eight bytes follow.
                *row = unsafe { fetch(sampler.bytes, offsets) };
            }
        }
        for (group, &taps) in groups[..len].iter().zip(&taps) {
            let pixels = if LINEAR { mix::<PIXEL>(group, taps) } else { taps[0][0] };
            store_pixels::<PIXEL>(pixels, &mut out[group.first * PIXEL..]);
        }
    }
}

enum Place {
    Inside(Group),
    Outside,
    Rim,
}

#[inline]
#[target_feature(enable = "avx2")]
fn locate<const PIXEL: usize, const LINEAR: bool>(
    sampler: &Sampler<'_>,
    origin: [f32; 3],
    first: usize,
) -> Place {
    let all = |value: f32| _mm256_set1_ps(value);
    let (zero, matrix) = (all(0.0), &sampler.matrix);
    let centres = _mm256_setr_ps(0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5);
    let columns = _mm256_add_ps(all(first as i32 as f32), centres);
    let along =
        |row: usize| _mm256_add_ps(_mm256_mul_ps(all(matrix[row][0]), columns), all(origin[row]));
    let position = |row: usize| {
        let mut at = along(row);
        if sampler.projective {
            let ahead = _mm256_cmp_ps::<_CMP_GT_OQ>(along(2), zero);
            at = _mm256_blendv_ps(all(OUTSIDE), _mm256_div_ps(at, along(2)), ahead);
        }
        if LINEAR { _mm256_sub_ps(at, all(0.5)) } else { _mm256_floor_ps(at) }
    };
    let (free_x, free_y) = (position(0), position(1));
    let last = |side: usize| all((side as i32 - 1) as f32);
    // Mixing a repeated edge with itself changes nothing, so the point may be clamped instead of
    // the taps. In this order of operands a NaN becomes 0.
    let x = _mm256_min_ps(_mm256_max_ps(free_x, zero), last(sampler.width));
    let y = _mm256_min_ps(_mm256_max_ps(free_y, zero), last(sampler.height));
    let moved = _mm256_or_ps(
        _mm256_cmp_ps::<_CMP_NEQ_UQ>(x, free_x),
        _mm256_cmp_ps::<_CMP_NEQ_UQ>(y, free_y),
    );
    if sampler.fill.is_some() && _mm256_movemask_ps(moved) != 0 {
        let distance = |a, b| _mm256_andnot_ps(all(-0.0), _mm256_sub_ps(a, b));
        let furthest = _mm256_max_ps(distance(free_x, x), distance(free_y, y));
        let far = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(furthest, all(1.0)));
        return if far == 0xFF { Place::Outside } else { Place::Rim };
    }
    let whole = |n: usize| _mm256_set1_epi32(n as i32);
    let (column, line, pitch) =
        (_mm256_cvttps_epi32(x), _mm256_cvttps_epi32(y), whole(sampler.width * PIXEL));
    let held_line = _mm256_sub_epi32(line, whole(sampler.skipped));
    let top = _mm256_add_epi32(
        _mm256_mullo_epi32(held_line, pitch),
        _mm256_mullo_epi32(column, whole(PIXEL)),
    );
    // A tap past the last row or column has a weight of 0, so any byte will do for it.
    let has_next = cast(_mm256_cmp_ps::<_CMP_LT_OQ>(y, last(sampler.height)));
    let bottom =
        if LINEAR { _mm256_add_epi32(top, _mm256_and_si256(pitch, has_next)) } else { top };
    // An offset before the bytes is negative, and one too near their end compares to all ones.
    let strays = _mm256_or_si256(top, _mm256_cmpgt_epi32(bottom, whole(sampler.bytes.len() - 8)));
    if _mm256_movemask_ps(cast(strays)) != 0 {
        return Place::Rim;
    }
    Place::Inside(Group {
        first,
        offsets: cast([top, bottom]),
        right: _mm256_sub_ps(x, _mm256_cvtepi32_ps(column)),
        down: _mm256_sub_ps(y, _mm256_cvtepi32_ps(line)),
    })
}

/// The eight bytes at each offset, as their first and their last four. Plain loads beat a gather on
/// AMD's processors, and on those of Intel's with patched microcode.
///
/// # Safety
///
/// Eight bytes must follow each offset.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn fetch(bytes: &[u8], offsets: &[u32; 8]) -> [__m256i; 2] {
    let at = |n: usize| {
        debug_assert!(offsets[n] as usize + 8 <= bytes.len());
        // SAFETY: the caller guarantees that these bytes exist.
        unsafe { bytes.as_ptr().add(offsets[n] as usize).cast::<i64>().read_unaligned() }
    };
    let a = _mm256_castsi256_ps(_mm256_setr_epi64x(at(0), at(1), at(4), at(5)));
    let b = _mm256_castsi256_ps(_mm256_setr_epi64x(at(2), at(3), at(6), at(7)));
    [cast(_mm256_shuffle_ps::<0x88>(a, b)), cast(_mm256_shuffle_ps::<0xDD>(a, b))]
}

#[inline]
#[target_feature(enable = "avx2")]
fn mix<const PIXEL: usize>(group: &Group, [top, bottom]: [[__m256i; 2]; 2]) -> __m256i {
    let between = |a, b, share| _mm256_add_ps(a, _mm256_mul_ps(_mm256_sub_ps(b, a), share));
    let mut pixels = _mm256_setzero_si256();
    for channel in 0..PIXEL {
        let across = |taps: [__m256i; 2]| {
            let byte = |n: usize| byte_as_f32(taps[n / 4], n % 4);
            between(byte(channel), byte(PIXEL + channel), group.right)
        };
        let value = between(across(top), across(bottom), group.down);
        let rounded = _mm256_cvttps_epi32(_mm256_add_ps(value, _mm256_set1_ps(0.5f32.next_down())));
        let placed = _mm256_sllv_epi32(rounded, _mm256_set1_epi32(8 * channel as i32));
        pixels = _mm256_or_si256(pixels, placed);
    }
    pixels
}
