//! Undoes the filters of rows of 1 to 4 bytes a pixel, a strip of rows at a time.
//!
//! A byte depends on the pixel to its left and on those above, so a row is serial. But if each row
//! lags a pixel behind the one above, all rows of a strip can advance together, one in each SIMD lane.
//! The strip stores them with that lag, so that a step is a column of its bytes.

use pasteup_ir::simd::Avx2;

/// The rows of a strip, and the bytes of a vector.
pub const ROWS: usize = 32;
/// The bytes of each row that are transposed at a time: half a vector.
const SIDE: usize = 16;

const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
const PAETH: u8 = 4;

pub struct Strip {
    /// The bytes of a pixel, and those of a row.
    pixel: usize,
    len: usize,
    pitch: usize,
    /// Zeros come before each row, and stand for the pixels left of the image.
    bytes: Vec<u8>,
    filters: [u8; ROWS],
    /// The last row of the strip before, after `SIDE` zeros.
    above: Vec<u8>,
}

impl Strip {
    /// A strip for the first `len` bytes of the image's rows.
    pub fn new(pixel: usize, len: usize) -> Self {
        // An odd number of cache lines spreads the rows over the cache's sets.
        let pitch = 64 * ((len + ROWS * pixel).div_ceil(64) | 1);
        let (bytes, above) = (vec![0; ROWS * pitch], vec![0; SIDE + pitch]);
        Self { pixel, len, pitch, bytes, filters: [NONE; ROWS], above }
    }

    /// Where a row's filtered bytes go. `None` if there is no such filter.
    pub fn start_row(&mut self, y: usize, filter: u8) -> Option<&mut [u8]> {
        self.filters[y] = filter;
        (filter <= PAETH).then(|| &mut self.bytes[y * (self.pitch + self.pixel)..][..self.len])
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.bytes[y * (self.pitch + self.pixel)..][..self.len]
    }

    /// Unfilters the first `rows`. Only the image's last strip may have fewer than all.
    pub fn unfilter(&mut self, rows: usize, avx2: Option<Avx2>) {
        match self.pixel {
            1 => self.unfilter_pixels::<1>(rows, avx2),
            2 => self.unfilter_pixels::<2>(rows, avx2),
            3 => self.unfilter_pixels::<3>(rows, avx2),
            _ => self.unfilter_pixels::<4>(rows, avx2),
        }
        let last = &self.bytes[(ROWS - 1) * (self.pitch + self.pixel)..][..self.len];
        self.above[SIDE..][..self.len].copy_from_slice(last);
    }

    fn unfilter_pixels<const PIXEL: usize>(&mut self, rows: usize, avx2: Option<Avx2>) {
        let is_serial = |filter: &&u8| !matches!(**filter, NONE | UP);
        // The lanes take the same time whatever their filters, so one serial row is left to the loops.
        match avx2.filter(|_| self.filters[..rows].iter().filter(is_serial).count() > 1) {
            // SAFETY: the token proves that the processor has AVX2.
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            Some(_) => unsafe { avx2::unfilter::<PIXEL>(self) },
            _ => {
                let mut above = &self.above[SIDE..];
                for (y, row) in self.bytes.chunks_exact_mut(self.pitch).take(rows).enumerate() {
                    let row = &mut row[y * PIXEL..][..self.len];
                    unfilter_row::<PIXEL>(self.filters[y], row, above);
                    above = row;
                }
            }
        }
    }
}

fn unfilter_row<const PIXEL: usize>(filter: u8, row: &mut [u8], above: &[u8]) {
    #[inline(always)]
    fn serial<const PIXEL: usize>(
        row: &mut [u8],
        above: &[u8],
        predict: impl Fn(u8, u8, u8) -> u8,
    ) {
        let (mut left, mut corner) = ([0; PIXEL], [0; PIXEL]);
        for (pixel, up) in row.as_chunks_mut::<PIXEL>().0.iter_mut().zip(above.as_chunks().0) {
            for at in 0..PIXEL {
                left[at] = pixel[at].wrapping_add(predict(left[at], up[at], corner[at]));
            }
            (*pixel, corner) = (left, *up);
        }
    }
    match filter {
        SUB => serial::<PIXEL>(row, above, |left, _, _| left),
        UP => row.iter_mut().zip(above).for_each(|(byte, up)| *byte = byte.wrapping_add(*up)),
        AVERAGE => serial::<PIXEL>(row, above, |left, up, _| left.midpoint(up)),
        PAETH => serial::<PIXEL>(row, above, paeth),
        _ => {}
    }
}

/// Of the three, the nearest to `left + up - corner`. That is the corner only if it lies in the
/// middle third between the other two, and else the one of those that is farther from it.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    use std::hint::select_unpredictable as select;
    let (low, high) = (i16::from(left.min(up)), i16::from(left.max(up)));
    let mark = 3 * i16::from(corner) - i16::from(up) - i16::from(left);
    select(mark <= low, high, select(mark >= high, low, corner.into())) as u8
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{AVERAGE, PAETH, ROWS, SIDE, SUB, Strip, UP};
    use bytemuck::cast;
    use pasteup_ir::simd::{load_16, store};
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx2")]
    pub fn unfilter<const PIXEL: usize>(strip: &mut Strip) {
        let filters: __m256i = cast(strip.filters);
        let lanes = |filter: u8| _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(filter as i8));
        let (has_corner, averages) = (lanes(PAETH), lanes(AVERAGE));
        // With zeros for the neighbours that they ignore, None, Sub and Up are cases of Paeth.
        let has_left = _mm256_or_si256(lanes(SUB), has_corner);
        let has_up = _mm256_or_si256(lanes(UP), has_corner);
        let (bytes, pitch) = (strip.bytes.as_mut_slice(), strip.pitch);
        let zero = _mm256_setzero_si256();
        // The last pixel's bytes, and those above them.
        let (mut lefts, mut corners) = ([zero; PIXEL], [zero; PIXEL]);
        for x in (0..strip.len + (ROWS - 1) * PIXEL).step_by(SIDE) {
            let mut square = [zero; SIDE];
            for (y, row) in square.iter_mut().enumerate() {
                let [upper, lower] = [y * pitch + x, (y + SIDE) * pitch + x];
                *row = _mm256_set_m128i(load_16(bytes, lower), load_16(bytes, upper));
            }
            square = transposed(square);
            let above = &strip.above[x + 1..][..2 * SIDE - 1];
            for (at, column) in square.iter_mut().enumerate() {
                let (left, corner) = (lefts[0], corners[0]);
                // What is left of one row is above the next.
                let before = _mm256_set_m128i(_mm256_castsi256_si128(left), load_16(above, at));
                let up = _mm256_alignr_epi8::<15>(left, before);
                let odd = _mm256_and_si256(_mm256_xor_si256(left, up), _mm256_set1_epi8(1));
                let average =
                    _mm256_and_si256(_mm256_sub_epi8(_mm256_avg_epu8(left, up), odd), averages);
                let nearest = paeth(
                    _mm256_and_si256(left, has_left),
                    _mm256_and_si256(up, has_up),
                    _mm256_and_si256(corner, has_corner),
                );
                *column = _mm256_add_epi8(_mm256_add_epi8(*column, average), nearest);
                for byte in 1..PIXEL {
                    (lefts[byte - 1], corners[byte - 1]) = (lefts[byte], corners[byte]);
                }
                (lefts[PIXEL - 1], corners[PIXEL - 1]) = (*column, up);
            }
            for (y, row) in transposed(square).into_iter().enumerate() {
                store(bytes, y * pitch + x, _mm256_castsi256_si128(row));
                store(bytes, (y + SIDE) * pitch + x, _mm256_extracti128_si256::<1>(row));
            }
        }
    }

    /// [`super::paeth`] in 8 bits.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn paeth(left: __m256i, up: __m256i, corner: __m256i) -> __m256i {
        let (low, high) = (_mm256_min_epu8(left, up), _mm256_max_epu8(left, up));
        let (to_low, to_high) = (_mm256_subs_epu8(corner, low), _mm256_subs_epu8(high, corner));
        let is_at_most_half = |part, whole| {
            _mm256_cmpeq_epi8(_mm256_min_epu8(part, _mm256_subs_epu8(whole, part)), part)
        };
        let low_or_corner = _mm256_blendv_epi8(corner, low, is_at_most_half(to_high, to_low));
        _mm256_blendv_epi8(low_or_corner, high, is_at_most_half(to_low, to_high))
    }

    /// Four perfect shuffles of its rows transpose a square of 16×16 bytes, in each half.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn transposed(mut square: [__m256i; SIDE]) -> [__m256i; SIDE] {
        for _ in 0..4 {
            let before = square;
            for y in 0..SIDE / 2 {
                square[2 * y] = _mm256_unpacklo_epi8(before[y], before[y + SIDE / 2]);
                square[2 * y + 1] = _mm256_unpackhi_epi8(before[y], before[y + SIDE / 2]);
            }
        }
        square
    }
}
