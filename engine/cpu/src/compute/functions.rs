//! libm's sine, cosine and logarithm, bit for bit, in forms that vectorise. Each gives NaN for the
//! few arguments that it leaves to libm itself.

use super::TILE;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// Up to here, libm reduces an angle by one subtraction in F64, as [`reduced`] does.
const MAX_ANGLE: f32 = 7.0;

/// Each `sin(angle + quarters · π/2)`. libm rounds an F64 that is nearly exact, so any other such F64
/// rounds to the same F32, unless it lies near a tie. So `mul_add` may round once or twice.
#[inline(always)]
pub fn sines(
    angles: &[f32; TILE],
    quarters: u32,
    to: &mut [f32],
    mul_add: impl Fn(f64, f64, f64) -> f64 + Copy,
) {
    // In a single loop the dependency chain would be longer than the processor's out-of-order window.
    let (mut values, mut quadrants) = ([0.0; TILE], [0; TILE]);
    let len = to.len().min(TILE);
    for lane in 0..len {
        (values[lane], quadrants[lane]) = reduced(angles[lane], quarters);
    }
    for lane in 0..len {
        values[lane] = unsigned_sine(values[lane], quadrants[lane], mul_add);
    }
    for lane in 0..len {
        to[lane] = rounded(values[lane], quadrants[lane]);
    }
}

/// The angle less the nearest multiple of π/2, and a number whose low two bits are its quadrant. An
/// angle that is too large gives NaN.
#[inline(always)]
fn reduced(angle: f32, quarters: u32) -> (f64, u32) {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let angle = if angle.abs() <= MAX_ANGLE { angle } else { f32::NAN };
    let biased = angle * FRAC_2_PI as f32 + ROUNDER;
    let x = f64::from(angle) - f64::from(biased - ROUNDER) * FRAC_PI_2;
    (x, biased.to_bits().wrapping_add(quarters))
}

#[inline(always)]
fn unsigned_sine(x: f64, quadrant: u32, mul_add: impl Fn(f64, f64, f64) -> f64 + Copy) -> f64 {
    // Taylor series, on ±π/4.
    let square = x * x;
    let sine = x * series(
        square,
        [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0],
        mul_add,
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
        mul_add,
    );
    if quadrant & 1 == 0 { sine } else { cosine }
}

/// The value with its quadrant's sign, or NaN near a tie.
#[inline(always)]
fn rounded(exact: f64, quadrant: u32) -> f32 {
    // Rounding drops 29 bits. Within 2^-8 ulp of a tie is over twice libm's error.
    const DROPPED: u32 = (1 << 29) - 1;
    const NEAR_TIE: u32 = 1 << 21;
    let from_tie = (exact.to_bits() as u32 & DROPPED).abs_diff(1 << 28);
    let rounded = f32::from_bits((exact as f32).to_bits() ^ (quadrant & 2) << 30);
    if from_tie > NEAR_TIE { rounded } else { f32::NAN }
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
fn series<const N: usize>(x: f64, terms: [f64; N], mul_add: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let mut sum = terms[N - 1];
    for at in (0..N - 1).rev() {
        sum = mul_add(sum, x, terms[at]);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sine(angle: f32, quarters: u32, mul_add: impl Fn(f64, f64, f64) -> f64 + Copy) -> f32 {
        let (x, quadrant) = reduced(angle, quarters);
        rounded(unsigned_sine(x, quadrant, mul_add), quadrant)
    }

    #[test]
    fn sines_are_those_of_libm_and_few_are_left_to_it() {
        let (mut count, mut left) = (0, 0);
        for bits in (0..=MAX_ANGLE.to_bits()).step_by(1021) {
            for angle in [f32::from_bits(bits), -f32::from_bits(bits)] {
                let exact = [libm::sinf(angle), libm::cosf(angle)];
                let unfused = [0, 1].map(|quarters| sine(angle, quarters, |a, b, c| a * b + c));
                let fused = [0, 1].map(|quarters| sine(angle, quarters, f64::mul_add));
                for (own, libm) in
                    unfused.into_iter().zip(exact).chain(fused.into_iter().zip(exact))
                {
                    assert!(own.is_nan() || own.to_bits() == libm.to_bits(), "{angle}");
                    (count, left) = (count + 1, left + usize::from(own.is_nan()));
                }
            }
        }
        assert!(left * 50 < count, "{left} of {count}");
    }
}
