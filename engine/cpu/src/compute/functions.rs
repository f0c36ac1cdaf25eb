//! Sine, cosine and logarithm without branches, so that loops over a tile vectorise. They hold on
//! the ranges where noise and distortions use them, within 2 ulp of 1 or of the result.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

/// Up to here, the multiples of π/2's parts below are exact.
pub const MAX_ANGLE: f32 = 256.0;

/// `sin(angle + quarters · π/2)`, for an angle of at most [`MAX_ANGLE`].
#[inline(always)]
pub fn sine(angle: f32, quarters: u32) -> f32 {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // π/2 in three parts, of which the first two have few bits (Cody and Waite).
    const PARTS: [f32; 3] = {
        let whole = std::f64::consts::FRAC_PI_2;
        let high = f32::from_bits((whole as f32).to_bits() & !0xFFF);
        let middle = f32::from_bits(((whole - high as f64) as f32).to_bits() & !0xFFF);
        [high, middle, (whole - high as f64 - middle as f64) as f32]
    };
    let biased = angle * FRAC_2_PI + ROUNDER;
    let (turns, quadrant) = (biased - ROUNDER, biased.to_bits().wrapping_add(quarters));
    let x = angle - turns * PARTS[0] - turns * PARTS[1] - turns * PARTS[2];
    // Taylor series, on ±π/4.
    let square = x * x;
    let sine =
        x + x * square * series(square, [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]);
    let cosine =
        series(square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]);
    let magnitude = if quadrant & 1 == 0 { sine } else { cosine };
    f32::from_bits(magnitude.to_bits() ^ (quadrant & 2) << 30)
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn logarithm(value: f32) -> f32 {
    // value = 2^exponent × mantissa, with the mantissa from √½ to √2.
    let exponent = (value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let mantissa = f32::from_bits(value.to_bits().wrapping_sub((exponent << 23) as u32));
    // ln m = 2 artanh((m − 1) / (m + 1)).
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let tail = ratio * square * series(square, [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
    exponent as f32 * LN_2 + (2.0 * ratio + tail)
}

/// Horner's rule, with the constant term first.
#[inline(always)]
fn series<const N: usize>(x: f32, terms: [f32; N]) -> f32 {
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
    fn they_are_within_two_ulp_of_double_precision() {
        let bound = 2.0 * f64::from(f32::EPSILON);
        for step in -200_000..=200_000 {
            let angle = step as f32 * (MAX_ANGLE / 200_000.0);
            let (sin, cos) = f64::from(angle).sin_cos();
            assert!((f64::from(sine(angle, 0)) - sin).abs() <= bound, "sin {angle}");
            assert!((f64::from(sine(angle, 1)) - cos).abs() <= bound, "cos {angle}");
        }
        for bits in (f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits()).step_by(4099) {
            let (value, expected) = (f32::from_bits(bits), f64::from(f32::from_bits(bits)).ln());
            assert!(
                (f64::from(logarithm(value)) - expected).abs() <= bound * expected.abs(),
                "ln {value}"
            );
        }
        assert_eq!([logarithm(1.0), sine(0.0, 0), sine(0.0, 1)], [0.0, 0.0, 1.0]);
    }
}
