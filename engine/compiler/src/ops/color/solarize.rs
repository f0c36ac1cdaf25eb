//! The negative of an image's bright parts.

use super::levels::each_colour;
use super::*;

pub static SOLARIZE: Operator = Operator {
    schema: Schema {
        name: "Solarize",
        summary: "Inverts the levels from a threshold up.",
        details: "Alpha is kept.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("threshold")
                .about("The lowest level to invert, on the scale of the image.")
                .slider(0.0, 256.0)
                .required(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("threshold", "128")],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        Ok(one(solarize(cx, image, levels, cx.number("threshold")?)?.into()))
    },
};

pub fn solarize(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    threshold: f64,
) -> Result<PlannedTensor> {
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let (white, threshold) = (tracer.param(levels.white), tracer.param(threshold));
        Ok(each_colour(pixel, |_, value| value.below(threshold).select(value, white - value)))
    })
}

/// timm's SolarizeAdd, which lightens the darker half of the levels.
pub fn solarize_add(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    by: f64,
) -> Result<PlannedTensor> {
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let (half, by) = (tracer.param(levels.white / 2.0), tracer.param(by));
        Ok(each_colour(pixel, |_, value| value.below(half).select(value + by, value)))
    })
}
