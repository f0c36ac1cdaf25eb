//! JPEG's transform and quantisation of 8×8 blocks, in libjpeg's whole numbers. F32 holds each of
//! them exactly, so every back end takes the same quantisation steps.

use super::exact::{descaled, quotient, shifted};
use super::*;

/// The first half of each frequency's cosine, scaled by `2^13 * √2` and rounded as libjpeg's are.
const COSINES: [[i16; 4]; 8] = [
    [8192, 8192, 8192, 8192],
    [11363, 9633, 6437, 2260],
    [10703, 4433, -4433, -10703],
    [9633, -2259, -11362, -6436],
    [8192, -8192, -8192, 8192],
    [6437, -11362, 2261, 9633],
    [4433, -10704, 10704, -4433],
    [2260, -6436, 9633, -11363],
];

/// A full sum would pass `2^24`, so the weights' lowest bits are summed apart.
const LOW_BITS: u32 = 7;

fn cosine(frequency: usize, at: usize) -> f32 {
    let sign = if at >= 4 && frequency % 2 == 1 { -1.0 } else { 1.0 };
    sign * f32::from(COSINES[frequency][at.min(7 - at)])
}

/// The transform of every block along one axis.
struct Pass {
    axis: usize,
    is_inverse: bool,
    /// How many of the sum's bits are dropped.
    shift: u32,
}

/// A position's place in its block.
fn in_block(at: Val<'_>) -> Val<'_> {
    at - shifted(at, 3) * 8.0
}

impl Pass {
    fn trace<'t>(
        &self,
        tracer: &'t Tracer,
        plane: &Stored,
        position: [Val<'t>; 2],
    ) -> Result<Pixel<'t>> {
        let (source, own) = (plane.source(tracer)?, in_block(position[self.axis]));
        let terms: [_; 8] = std::array::from_fn(|other| {
            let weight =
                |own| if self.is_inverse { cosine(other, own) } else { cosine(own, other) };
            let weight = tracer.table((0..8).map(weight)).at(own);
            let (high, mut at) = (descaled(weight, LOW_BITS), position);
            at[self.axis] = at[self.axis] - own + other as f32;
            (source.at(at), [high, weight - high * (1 << LOW_BITS) as f32])
        });
        let transformed = (0..terms[0].0.len()).map(|channel| {
            let [high, low] = [0, 1].map(|part| {
                let products =
                    terms.each_ref().map(|(pixel, weight)| pixel[channel] * weight[part]);
                products[1..].iter().fold(products[0], |sum, &product| sum + product)
            });
            descaled(high + shifted(low, LOW_BITS), self.shift - LOW_BITS)
        });
        Ok(transformed.collect())
    }
}

/// What a decoder makes of a plane of whole blocks, with values about 0, after these 64 steps.
pub fn round_trip(cx: &mut Planning<'_>, mut plane: Stored, steps: [f32; 64]) -> Result<Stored> {
    let passes = [(1, false, 11), (0, false, 15), (0, true, 11), (1, true, 18)];
    for (axis, is_inverse, shift) in passes {
        plane = Stored::traced(cx, DType::I16, plane.size(), |tracer, [y, x]| {
            let values = Pass { axis, is_inverse, shift }.trace(tracer, &plane, [y, x])?;
            Ok(match (axis, is_inverse) {
                (0, false) => {
                    let step = tracer.table(steps).at(in_block(y) * 8.0 + in_block(x));
                    values.into_iter().map(|value| quantised(value, step)).collect()
                }
                (1, true) => values.into_iter().map(|value| value.clamp(-128.0, 127.0)).collect(),
                _ => values,
            })
        })?;
    }
    Ok(plane)
}

/// The nearest multiple of `step` to a coefficient that is given in eighths.
fn quantised<'t>(eighths: Val<'t>, step: Val<'t>) -> Val<'t> {
    let size = quotient(eighths.abs() + step * 4.0, step * 8.0) * step;
    eighths.below(0.0).select(-size, size)
}
