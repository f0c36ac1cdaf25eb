//! Each channel stretched over the whole range.

use super::exact::quotient;
use super::levels::each_colour;
use super::*;
use pasteup_ir::primitive::Statistic;

pub static AUTO_CONTRAST: Operator = Operator {
    schema: Schema {
        name: "AutoContrast",
        summary: "Stretches each channel so that its darkest level is black and its lightest white.",
        details: "A channel with one level stays as it is, and so does alpha.",
        category: Category::Color,
        groups: &[&[IMAGE_INPUT, MAX_VALUE, PROBABILITY]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        Ok(one(auto_contrast(cx, image, levels)?.into()))
    },
};

pub fn auto_contrast(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
) -> Result<PlannedTensor> {
    let least = JobResult::summary(cx, from.job, Statistic::Min)?;
    let most = JobResult::summary(cx, from.job, Statistic::Max)?;
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let (least, most) = (least.first_pixel(tracer)?, most.first_pixel(tracer)?);
        let white = tracer.param(levels.white);
        Ok(each_colour(pixel, |channel, value| {
            let (above, span) = ((value - least[channel]) * white, most[channel] - least[channel]);
            let stretched =
                if levels.dtype.is_float() { above / span } else { quotient(above, span) };
            span.select(stretched.min(white), value)
        }))
    })
}
