//! Arithmetic that gives the same bits on every back end, for values that are about to be rounded.

use super::*;

/// A product that no driver fuses with the sum that it goes into.
pub fn unfused(product: Val<'_>) -> Val<'_> {
    product.max(f32::MIN)
}

/// The floor of the quotient of two whole numbers. The half keeps an inexact division off the steps.
pub fn quotient<'t>(dividend: Val<'t>, divisor: Val<'t>) -> Val<'t> {
    ((dividend + 0.5) / divisor).floor()
}

/// A whole number over `2^bits`, rounded down.
pub fn shifted(value: Val<'_>, bits: u32) -> Val<'_> {
    (value * (1.0 / (1 << bits) as f32)).floor()
}

/// A whole number over `2^bits`, rounded to nearest with ties upwards.
pub fn descaled(value: Val<'_>, bits: u32) -> Val<'_> {
    shifted(value + (1 << (bits - 1)) as f32, bits)
}

/// Exact where the values, the weights and all sums are whole numbers below `2^24`.
pub fn weighted<'t>([a, b, c]: [Val<'t>; 3], weights: [f32; 3]) -> Val<'t> {
    a * weights[0] + b * weights[1] + c * weights[2]
}
