//! Warping eight small pixels at a time. Those on the input's rim go to the portable code.
#![allow(unsafe_code)]

use super::{OUTSIDE, Sampler};
use crate::backend::cpu::simd::{Avx2, blocks, byte_as_f32, store_pixels};
use crate::tensor::DType;
use bytemuck::cast;
use std::arch::x86_64::*;

/// Up to here, F32 holds every pixel's centre.
const LONGEST_SIDE: usize = 1 << 22;

impl Avx2 {
    /// Makes a row, or says that it has no way to.
    pub(super) fn warp_row(self, sampler: &Sampler<'_>, origin: [f32; 3], out: &mut [u8]) -> bool {
        let width = out.len() / sampler.pixel;
        if width < 8
            || sampler.bytes.len() < 8
            || width.max(sampler.width).max(sampler.height) > LONGEST_SIDE
            || (sampler.linear && sampler.dtype != DType::U8)
        {
            return false;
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

/// The eight bytes at each offset, as their first and their last four; `None` if any are missing.
/// Plain loads beat a gather on AMD's processors, and on those of Intel's with patched microcode.
#[inline]
#[target_feature(enable = "avx2")]
fn fetch(bytes: &[u8], offsets: __m256i) -> Option<[__m256i; 2]> {
    let last = _mm256_set1_epi32(u32::try_from(bytes.len().checked_sub(8)?).ok()? as i32);
    if _mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_max_epu32(offsets, last), last)) != -1 {
        return None;
    }
    // Reading the offsets back from memory is cheaper than extracting them.
    let offsets: [u32; 8] = cast(offsets);
    let offsets = std::hint::black_box(&offsets);
    // SAFETY: no offset is past `last`, so eight bytes follow each.
    let at = |n: usize| unsafe {
        bytes.as_ptr().add(offsets[n] as usize).cast::<i64>().read_unaligned()
    };
    let a = _mm256_castsi256_ps(_mm256_setr_epi64x(at(0), at(1), at(4), at(5)));
    let b = _mm256_castsi256_ps(_mm256_setr_epi64x(at(2), at(3), at(6), at(7)));
    Some([cast(_mm256_shuffle_ps::<0x88>(a, b)), cast(_mm256_shuffle_ps::<0xDD>(a, b))])
}

#[target_feature(enable = "avx2")]
fn row<const PIXEL: usize, const LINEAR: bool>(
    sampler: &Sampler<'_>,
    origin: [f32; 3],
    out: &mut [u8],
) {
    let all = |value: f32| _mm256_set1_ps(value);
    let (zero, matrix) = (all(0.0), sampler.matrix);
    let affine = matrix[2] == [0.0, 0.0, 1.0];
    let (last_x, last_y) = (all(sampler.width as f32 - 1.0), all(sampler.height as f32 - 1.0));
    let pitch = _mm256_set1_epi32((sampler.width * PIXEL) as i32);
    let centres = _mm256_setr_ps(0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5);
    for first in blocks(out.len() / PIXEL, 8) {
        let out = &mut out[first * PIXEL..][..8 * PIXEL];
        let columns = _mm256_add_ps(all(first as i32 as f32), centres);
        let along = |row: usize| {
            _mm256_add_ps(_mm256_mul_ps(all(matrix[row][0]), columns), all(origin[row]))
        };
        let locate = |row: usize| {
            let mut at = along(row);
            if !affine {
                let ahead = _mm256_cmp_ps::<_CMP_GT_OQ>(along(2), zero);
                at = _mm256_blendv_ps(all(OUTSIDE), _mm256_div_ps(at, along(2)), ahead);
            }
            if LINEAR { _mm256_sub_ps(at, all(0.5)) } else { _mm256_floor_ps(at) }
        };
        let (free_x, free_y) = (locate(0), locate(1));
        // Mixing a repeated edge with itself changes nothing, so the point may be clamped instead
        // of the taps. In this order of operands a NaN becomes 0.
        let x = _mm256_min_ps(_mm256_max_ps(free_x, zero), last_x);
        let y = _mm256_min_ps(_mm256_max_ps(free_y, zero), last_y);
        if let Some(fill) = sampler.fill {
            let size = |a, b| _mm256_andnot_ps(all(-0.0), _mm256_sub_ps(a, b));
            let (off_x, off_y) = (size(free_x, x), size(free_y, y));
            if _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(_mm256_add_ps(off_x, off_y), zero))
                != 0
            {
                let far = _mm256_cmp_ps::<_CMP_GE_OQ>(_mm256_max_ps(off_x, off_y), all(1.0));
                if _mm256_movemask_ps(far) == 0xFF {
                    out.copy_from_slice(&fill[..8 * PIXEL]);
                } else {
                    sampler.run(origin, first, out);
                }
                continue;
            }
        }
        let (column, line) = (_mm256_cvttps_epi32(x), _mm256_cvttps_epi32(y));
        let offsets = _mm256_add_epi32(
            _mm256_mullo_epi32(line, pitch),
            _mm256_mullo_epi32(column, _mm256_set1_epi32(PIXEL as i32)),
        );
        let Some(top) = fetch(sampler.bytes, offsets) else {
            sampler.run(origin, first, out);
            continue;
        };
        if !LINEAR {
            store_pixels::<PIXEL>(top[0], out);
            continue;
        }
        // A tap past the last row or column has no share, so any byte will do for it.
        let step = _mm256_and_si256(pitch, cast(_mm256_cmp_ps::<_CMP_LT_OQ>(y, last_y)));
        let Some(bottom) = fetch(sampler.bytes, _mm256_add_epi32(offsets, step)) else {
            sampler.run(origin, first, out);
            continue;
        };
        let right = _mm256_sub_ps(x, _mm256_cvtepi32_ps(column));
        let down = _mm256_sub_ps(y, _mm256_cvtepi32_ps(line));
        let mix = |a, b, share| _mm256_add_ps(a, _mm256_mul_ps(_mm256_sub_ps(b, a), share));
        let mut pixels = _mm256_setzero_si256();
        for channel in 0..PIXEL {
            let across = |taps: [__m256i; 2]| {
                let byte = |n: usize| byte_as_f32(taps[n / 4], n % 4);
                mix(byte(channel), byte(PIXEL + channel), right)
            };
            let value = mix(across(top), across(bottom), down);
            let rounded = _mm256_cvttps_epi32(_mm256_add_ps(value, all(0.5f32.next_down())));
            let placed = _mm256_sllv_epi32(rounded, _mm256_set1_epi32(8 * channel as i32));
            pixels = _mm256_or_si256(pixels, placed);
        }
        store_pixels::<PIXEL>(pixels, out);
    }
}
