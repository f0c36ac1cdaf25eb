//! libm's sine, cosine and logarithm, bit for bit, in forms that vectorise. Each gives NaN for the
//! few arguments that it leaves to libm itself.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// Up to here, libm reduces an angle by one subtraction in F64, as [`sine`] does.
const MAX_ANGLE: f32 = 7.0;

/// `sin(angle + quarters · π/2)`. libm rounds an F64 that is nearly exact, so any other such F64
/// rounds to the same F32, unless it lies near a tie.
#[inline(always)]
pub fn sine(angle: f32, quarters: u32) -> f32 {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Rounding drops 29 bits. Within 2^-8 ulp of a tie is over twice libm's error.
    const DROPPED: u32 = (1 << 29) - 1;
    const NEAR_TIE: u32 = 1 << 21;
    let biased = angle * FRAC_2_PI as f32 + ROUNDER;
    let quadrant = biased.to_bits().wrapping_add(quarters);
    let x = f64::from(angle) - f64::from(biased - ROUNDER) * FRAC_PI_2;
    // Taylor series, on ±π/4.
    let square = x * x;
    let sine = x * series(
        square,
        [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0],
    );
    let cosine = series(
        square,
        [
            1.0,
            -0.5,
            1.0 / 24.0,
            -1.0 / 720.0,
            1.0 / 40_320.0,
            -1.0 / 3_628_800.0,
            1.0 / 479_001_600.0,
        ],
    );
    let exact = if quadrant & 1 == 0 { sine } else { cosine };
    let from_tie = (exact.to_bits() as u32 & DROPPED).abs_diff(1 << 28);
    let rounded = f32::from_bits((exact as f32).to_bits() ^ (quadrant & 2) << 30);
    if (from_tie > NEAR_TIE) & (angle.abs() <= MAX_ANGLE) { rounded } else { f32::NAN }
}

/// With its argument known to be positive and normal, the compiler drops libm's branches.
#[inline(always)]
pub fn logarithm(value: f32) -> f32 {
    let normal = value.to_bits().clamp(f32::MIN_POSITIVE.to_bits(), f32::MAX.to_bits());
    let logarithm = libm::logf(f32::from_bits(normal));
    if normal == value.to_bits() { logarithm } else { f32::NAN }
}

/// Horner's rule, with the constant term first.
#[inline(always)]
fn series<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    let mut sum = terms[N - 1];
    for at in (0..N - 1).rev() {
        sum = sum * x + terms[at];
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_are_those_of_libm_and_few_are_left_to_it() {
        let (mut count, mut left) = (0, 0);
        for bits in (0..=MAX_ANGLE.to_bits()).step_by(1021) {
            for angle in [f32::from_bits(bits), -f32::from_bits(bits)] {
                for (own, libm) in
                    [(sine(angle, 0), libm::sinf(angle)), (sine(angle, 1), libm::cosf(angle))]
                {
                    assert!(own.is_nan() || own.to_bits() == libm.to_bits(), "{angle}");
                    (count, left) = (count + 1, left + usize::from(own.is_nan()));
                }
            }
        }
        assert!(left * 50 < count, "{left} of {count}");
    }
}
