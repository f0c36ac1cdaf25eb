//! Arithmetic that gives the same bits on every back end, for values that are about to be rounded.

use super::*;

/// Keeps a GPU compiler from contracting a product into a fused multiply-add.
pub fn unfused(product: Val<'_>) -> Val<'_> {
    product.max(f32::MIN)
}

/// Floor division of integers. Adding a half keeps an inexact division from flooring one too low.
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

/// A dot product. Exact if the values, the weights and all sums are integers below `2^24`.
pub fn weighted<'t>([a, b, c]: [Val<'t>; 3], weights: [f32; 3]) -> Val<'t> {
    a * weights[0] + b * weights[1] + c * weights[2]
}
