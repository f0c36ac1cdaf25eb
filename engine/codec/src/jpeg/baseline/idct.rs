//! The inverse DCT, with the arithmetic of libjpeg's accurate integer method.

use pasteup_ir::simd::Avx2;
use std::num::Wrapping;

/// An 8×8 block, row by row.
pub type Square<T> = [[T; 8]; 8];

/// The 1-D inverse DCT of each column (Loeffler, Ligtenberg and Moschytz), with 13 fraction bits.
#[inline(always)]
fn columns(square: &Square<i32>, shift: usize) -> Square<i32> {
    let mut out = [[0; 8]; 8];
    for x in 0..8 {
        // Only a damaged file overflows.
        let (v, n) = (|y: usize| Wrapping(square[y][x]), Wrapping);
        let turned = (v(2) + v(6)) * n(4433);
        let (wide, narrow) = (turned + v(2) * n(6270), turned - v(6) * n(15137));
        let half = n(1 << (shift - 1));
        let (sum, gap) = (((v(0) + v(4)) << 13) + half, ((v(0) - v(4)) << 13) + half);
        let even = [sum + wide, gap + narrow, gap - narrow, sum - wide];
        let all = (v(1) + v(3) + v(5) + v(7)) * n(9633);
        let (outer, inner) = ((v(1) + v(7)) * n(-7373), (v(3) + v(5)) * n(-20995));
        let (high, low) = (all - (v(3) + v(7)) * n(16069), all - (v(1) + v(5)) * n(3196));
        let odd = [
            v(1) * n(12299) + outer + low,
            v(3) * n(25172) + inner + high,
            v(5) * n(16819) + inner + low,
            v(7) * n(2446) + outer + high,
        ];
        for y in 0..4 {
            out[y][x] = (even[y] + odd[y]).0 >> shift;
            out[7 - y][x] = (even[y] - odd[y]).0 >> shift;
        }
    }
    out
}

#[inline(always)]
pub fn samples(block: &[i16; 64], steps: &[i32; 64], avx2: Option<Avx2>) -> Square<u8> {
    let mut square = [[0; 8]; 8];
    for (at, value) in square.as_flattened_mut().iter_mut().enumerate() {
        *value = i32::from(block[at]) * steps[at];
    }
    let square = columns(&square, 11);
    match avx2 {
        // SAFETY: the token proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        Some(_) => unsafe { avx2::transposed_bytes(columns(&avx2::turned(square), 18)) },
        _ => turned(columns(&turned(square), 18))
            .map(|row| row.map(|v| (v + 128).clamp(0, 255) as u8)),
    }
}

#[inline(always)]
pub fn transposed(square: Square<i32>, avx2: Option<Avx2>) -> Square<i32> {
    match avx2 {
        // SAFETY: the token proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        Some(_) => unsafe { avx2::turned(square) },
        _ => turned(square),
    }
}

fn turned(square: Square<i32>) -> Square<i32> {
    std::array::from_fn(|x| square.map(|row| row[x]))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::Square;
    use bytemuck::cast;
    use std::arch::x86_64::*;

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn turned(square: Square<i32>) -> Square<i32> {
        // Transposes each 4×4 quarter, and then swaps the off-diagonal ones.
        let quarters = |[a, b, c, d]: [__m256i; 4]| {
            let (left, right) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (lower_left, lower_right) =
                (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
            [
                _mm256_unpacklo_epi64(left, lower_left),
                _mm256_unpackhi_epi64(left, lower_left),
                _mm256_unpacklo_epi64(right, lower_right),
                _mm256_unpackhi_epi64(right, lower_right),
            ]
        };
        let [top, bottom]: [[__m256i; 4]; 2] = cast(square);
        let (top, bottom, mut rows) =
            (quarters(top), quarters(bottom), [_mm256_setzero_si256(); 8]);
        for y in 0..4 {
            rows[y] = _mm256_permute2x128_si256::<0x20>(top[y], bottom[y]);
            rows[y + 4] = _mm256_permute2x128_si256::<0x31>(top[y], bottom[y]);
        }
        cast(rows)
    }

    /// Transposes a block, adds 128 and saturates to bytes.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn transposed_bytes(square: Square<i32>) -> Square<u8> {
        let order = cast([[0u8, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]; 2]);
        let bytes = |[a, b, c, d]: [__m256i; 4]| {
            let packed = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            _mm256_shuffle_epi8(_mm256_xor_si256(packed, _mm256_set1_epi8(-128)), order)
        };
        let [left, right]: [[__m256i; 4]; 2] = cast(square);
        let (left, right) = (bytes(left), bytes(right));
        let (first, second) =
            (_mm256_unpacklo_epi32(left, right), _mm256_unpackhi_epi32(left, right));
        cast([
            _mm256_permute2x128_si256::<0x20>(first, second),
            _mm256_permute2x128_si256::<0x31>(first, second),
        ])
    }
}
