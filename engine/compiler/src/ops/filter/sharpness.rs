//! An image moved away from a smoothed copy of itself, or towards it.

use super::*;

pub static SHARPNESS: Operator = Operator {
    schema: Schema {
        name: "Sharpness",
        summary: "Sharpens or softens an image.",
        details: "As in torchvision and Pillow, the outermost pixels stay as they are. Alpha is kept.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("sharpness_factor")
                .about("0 softens, 1 changes nothing, and more sharpens.")
                .at_least(0.0)
                .slider(0.0, 8.0)
                .required(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("sharpness_factor", "5")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, levels) = Levels::of_input(cx)?;
    Ok(one(sharpness(cx, image, levels, cx.number("sharpness_factor")?)?.into()))
}

pub fn sharpness(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    factor: f64,
) -> Result<PlannedTensor> {
    let taps = (0..9).map(|at| Tap {
        down: at / 3 - 1,
        right: at % 3 - 1,
        weight: if at == 4 { 5.0 / 13.0 } else { 1.0 / 13.0 },
    });
    let layout = cx.info(from.job).layout.interleaved();
    let source = from.with_pixels(cx.recast(from.job, levels.dtype, layout)?);
    let smooth = convolve(cx, &source, taps, levels.dtype)?;
    let smooth = JobResult::of(cx, smooth.job);
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let (base, position) = (smooth.source(tracer)?.here(), tracer.position());
        let [rows, columns] = [0, 1].map(|axis| {
            position[axis] * position[axis].below(tracer.param(smooth.size()[axis] as f64 - 1.0))
        });
        let is_inner = rows.min(columns);
        let blended = levels.blend(tracer, pixel.clone(), factor, |channel| base[channel]);
        Ok(levels::each_colour(pixel, |channel, value| is_inner.select(blended[channel], value)))
    })
}
