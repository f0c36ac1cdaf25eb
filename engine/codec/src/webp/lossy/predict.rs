//! Predicts a macroblock from the unfiltered pixels above and left of it, and adds its residuals.

use super::modes::Mode;
use super::plane::Plane;
use super::transform::Residual;
use pasteup_ir::simd::Avx2;

/// Reconstructs the macroblock at `[row, column]` from one prediction. `SIDE` is the plane's.
#[inline(always)]
pub fn whole<const SIDE: usize>(
    plane: &mut Plane,
    [row, column]: [usize; 2],
    mode: Mode,
    residuals: &[Residual],
) {
    let (start, pitch, samples) = (plane.start_of(column), plane.pitch, &mut plane.samples);
    let (mut above, mut left) = ([0; SIDE], [0; SIDE]);
    for (above, &sample) in above.iter_mut().zip(&samples[start - pitch..][..SIDE]) {
        *above = i16::from(sample);
    }
    for (y, left) in left.iter_mut().enumerate() {
        *left = i16::from(samples[start + y * pitch - 1]);
    }
    // Each mode is the sum of a term for the column and one for the row.
    match mode {
        Mode::Vertical => left = [0; SIDE],
        Mode::Horizontal => above = [0; SIDE],
        Mode::TrueMotion => {
            let corner = i16::from(samples[start - pitch - 1]);
            left.iter_mut().for_each(|left| *left -= corner);
        }
        _ => {
            let [above_sum, left_sum]: [i16; 2] = [above.iter().sum(), left.iter().sum()];
            let sum = match (row, column) {
                (0, 0) => 256 * SIDE as i16,
                (0, _) => 2 * left_sum,
                (_, 0) => 2 * above_sum,
                _ => above_sum + left_sum,
            };
            (above, left) = ([(sum + SIDE as i16) >> (SIDE.ilog2() + 1); SIDE], [0; SIDE]);
        }
    }
    for (y, left) in left.into_iter().enumerate() {
        let (mut residual, mut pixels) = ([0; SIDE], [0; SIDE]);
        for (part, block) in residual
            .as_chunks_mut::<4>()
            .0
            .iter_mut()
            .zip(&residuals[y / 4 * (SIDE / 4)..][..SIDE / 4])
        {
            *part = block.as_chunks().0[y % 4];
        }
        for x in 0..SIDE {
            pixels[x] =
                (above[x] + left).clamp(0, 255).wrapping_add(residual[x]).clamp(0, 255) as u8;
        }
        samples[start + y * pitch..][..SIDE].copy_from_slice(&pixels);
    }
}

/// Reconstructs a macroblock of luma from a prediction for each of its subblocks.
#[inline(always)]
pub fn subblocks(
    plane: &mut Plane,
    column: usize,
    modes: &[[Mode; 4]; 4],
    residuals: &[Residual; 16],
    avx2: Option<Avx2>,
) {
    let (first, pitch, samples) =
        (plane.start_of(column), plane.pitch, plane.samples.as_mut_slice());
    for (at, (&mode, residual)) in modes.as_flattened().iter().zip(residuals).enumerate() {
        let start = first + at / 4 * 4 * pitch + at % 4 * 4;
        let word =
            |at: usize| u32::from_le_bytes(bytemuck::pod_read_unaligned(&samples[at..][..4]));
        // What is above and right of the last column is not decoded yet, so all take the first row's.
        let right = if at % 4 == 3 { first - pitch + 16 } else { start - pitch + 4 };
        let byte = |y: usize| u32::from(samples[start + y * pitch - 1]);
        let left = byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
        let edge = [left, word(start - pitch), word(right), samples[start - pitch - 1].into()];
        let rows = match avx2 {
            // SAFETY: the token proves that the processor has AVX2.
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            Some(_) => unsafe { avx2::subblock(edge, mode, residual) },
            _ => subblock(edge, mode, residual),
        };
        for (y, row) in rows.iter().enumerate() {
            samples[start + y * pitch..][..4].copy_from_slice(row);
        }
    }
}

/// For each mode, three taps for each pixel: indices into the edge, which has 4 pixels from the
/// left, 8 from above, and the corner. The diagonal modes weigh them 1, 2 and 1.
const TAPS: [[[u8; 16]; 3]; 10] = {
    let (mut taps, mut n) = ([[[0; 16]; 3]; 10], 0);
    while n < 160 {
        let (mode, y, x) = (n / 16, n as i32 / 4 % 4, n as i32 % 4);
        // Places run along the edge in half pixels: up the left side, through the corner at 0, and
        // to the right. At a whole pixel three are smoothed, and between two those are averaged.
        let place = match mode {
            2 => 2 * x + 2,
            3 => -2 * y - 2,
            4 => 2 * (x + y) + 4,
            5 => 2 * (x - y),
            6 if 2 * x - y < -1 => 2 - 2 * y,
            6 => 2 * x - y + 1,
            7 if x == 3 && y >= 2 => 2 * y + 8,
            7 => 2 * x + y + 3,
            8 if 2 * y - x < -1 => 2 * x - 2,
            8 => x - 2 * y - 1,
            _ => -2 * y - x - 3,
        };
        let before = (place - 1) >> 1;
        let mut pixels = [before, before + 1, if place % 2 == 0 { before + 2 } else { before }];
        if mode == Mode::TrueMotion as usize {
            pixels = [-y - 1, 0, x + 1];
        }
        let mut tap = 0;
        while tap < 3 {
            taps[mode][tap][n % 16] = match pixels[tap] {
                ..-4 => 3,
                left @ -4..0 => -left - 1,
                0 => 12,
                above @ 1..=8 => above + 3,
                _ => 11,
            } as u8;
            tap += 1;
        }
        n += 1;
    }
    taps
};

#[inline(always)]
fn subblock(edge: [u32; 4], mode: Mode, residual: &Residual) -> [[u8; 4]; 4] {
    let edge: [u8; 16] = bytemuck::cast(edge.map(u32::to_le_bytes));
    let mean = (edge[..8].iter().map(|&pixel| i16::from(pixel)).sum::<i16>() + 4) >> 3;
    let mut pixels = [0; 16];
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let tap = |tap: usize| i16::from(edge[usize::from(TAPS[mode as usize][tap][at]) % 16]);
        let predicted = match mode {
            Mode::Dc => mean,
            Mode::TrueMotion => (tap(0) - tap(1) + tap(2)).clamp(0, 255),
            _ => (tap(0) + 2 * tap(1) + tap(2) + 2) >> 2,
        };
        *pixel = (predicted + residual[at]).clamp(0, 255) as u8;
    }
    bytemuck::cast(pixels)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{Mode, Residual, TAPS};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// [`super::subblock`], with no branch on the mode.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn subblock(edge: [u32; 4], mode: Mode, residual: &Residual) -> [[u8; 4]; 4] {
        let edge: __m128i = cast(edge);
        let tap = |tap: usize| {
            _mm256_cvtepu8_epi16(_mm_shuffle_epi8(edge, cast(TAPS[mode as usize][tap])))
        };
        let (outer, middle) = (_mm256_add_epi16(tap(0), tap(2)), tap(1));
        let sum = _mm256_add_epi16(
            _mm256_add_epi16(outer, _mm256_set1_epi16(2)),
            _mm256_add_epi16(middle, middle),
        );
        let motion = _mm256_min_epi16(_mm256_subs_epu16(outer, middle), _mm256_set1_epi16(255));
        let total = _mm256_broadcastw_epi16(_mm_sad_epu8(edge, _mm_setzero_si128()));
        let mean = _mm256_srli_epi16::<3>(_mm256_add_epi16(total, _mm256_set1_epi16(4)));
        let is = |own: Mode| {
            _mm256_cmpeq_epi8(_mm256_set1_epi8(mode as i8), _mm256_set1_epi8(own as i8))
        };
        let other = _mm256_blendv_epi8(motion, mean, is(Mode::Dc));
        let is_other = _mm256_or_si256(is(Mode::Dc), is(Mode::TrueMotion));
        let predicted = _mm256_blendv_epi8(_mm256_srli_epi16::<2>(sum), other, is_other);
        let pixels = _mm256_add_epi16(predicted, cast(*residual));
        cast(_mm_packus_epi16(
            _mm256_castsi256_si128(pixels),
            _mm256_extracti128_si256::<1>(pixels),
        ))
    }
}
