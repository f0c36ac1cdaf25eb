//! The median of each pixel's surroundings.

use super::*;
use pasteup_ir::primitive::Median;

pub static MEDIAN_BLUR: Operator = Operator {
    schema: Schema {
        name: "MedianBlur",
        summary: "Replaces each value with the median of a window around it.",
        details: "It removes specks and keeps edges. Past its edges the image repeats its last pixel.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("window_size")
                .about("The size of the window, which is odd.")
                .arity(Arity::SIZE)
                .default("3")
                .odd()
                .range(1.0, (2 * Median::MAX_RADIUS + 1) as f64),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("window_size", "7")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, window) = (cx.image()?.0, cx.pair("window_size")?);
    cx.require_exact_in_f32(image.job, cx.info(image.job).dtype)?;
    let blurred = interleaved(cx, image, |cx, from| {
        let median = Median { input: from.job, radius: window.map(|side| side as usize / 2) };
        Ok(from.with_pixels(cx.emit(Primitive::Median(median), cx.info(from.job).clone())?))
    })?;
    Ok(one(blurred.into()))
}
