//! The negative of an image.

use super::levels::each_colour;
use super::*;

pub static INVERT: Operator = Operator {
    schema: Schema {
        name: "Invert",
        summary: "Gives an image's negative.",
        details: "Alpha is kept.",
        category: Category::Color,
        groups: &[&[IMAGE_INPUT, MAX_VALUE, PROBABILITY]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        Ok(one(invert(cx, image, levels)?.into()))
    },
};

pub fn invert(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
) -> Result<PlannedTensor> {
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let white = tracer.param(levels.white);
        Ok(each_colour(pixel, |_, value| white - value))
    })
}
