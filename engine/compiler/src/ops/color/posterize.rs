//! Fewer levels.

use super::levels::each_colour;
use super::*;

pub static POSTERIZE: Operator = Operator {
    schema: Schema {
        name: "Posterize",
        summary: "Keeps only the highest bits of each level.",
        details: "The range is cut into `2 ** bits` equal steps, and each level falls to the start of its own. Alpha is kept.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("bits")
                .about("How many bits to keep.")
                .range(0.0, 16.0)
                .slider(0.0, 8.0)
                .required(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("bits", "Integer(2, 4)")],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        Ok(one(posterize(cx, image, levels, cx.number("bits")?)?.into()))
    },
};

pub fn posterize(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    bits: f64,
) -> Result<PlannedTensor> {
    let (steps, range) = (libm::exp2(bits), levels.white + f64::from(!levels.dtype.is_float()));
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let [down, last, up] = [steps / range, steps - 1.0, range / steps].map(|n| tracer.param(n));
        Ok(each_colour(pixel, |_, value| (value * down).floor().clamp(0.0, last) * up))
    })
}
