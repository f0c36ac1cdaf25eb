//! A factor and a shift on every channel.

use super::levels::mid_grey;
use super::*;

pub static BRIGHTNESS_CONTRAST: Operator = Operator {
    schema: Schema {
        name: "BrightnessContrast",
        summary: "Changes brightness and contrast about a fixed level.",
        details: "Every channel becomes `brightness_shift * range + brightness * (contrast_center + \
            contrast * (value - contrast_center))`. `range` is the image's white, or 255 for a U8 result.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("brightness")
                .about("The factor on brightness.")
                .default("1")
                .slider(0.0, 2.0),
            Param::float("brightness_shift")
                .about("What is added, as a fraction of the range.")
                .default("0")
                .slider(-1.0, 1.0),
            Param::float("contrast").about("The factor on contrast.").default("1").slider(0.0, 2.0),
            Param::float("contrast_center")
                .about(
                    "The level that contrast leaves alone. Without it, half of white: 128 for U8.",
                )
                .slider(0.0, 255.0)
                .advanced(),
            MAX_VALUE,
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("brightness", "Uniform(0.6, 1.4)"), ("contrast", "Uniform(0.6, 1.4)")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

/// Whether the node needs the white level: for `brightness_shift`, or for the default contrast
/// centre.
pub fn needs_white(args: &Arguments) -> bool {
    args.constant("brightness_shift") != Some(&[0.0])
        || args.constant("contrast") != Some(&[1.0]) && !args.given("contrast_center")
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let dtype = cx.args.dtype().unwrap_or(info.dtype);
    let white = if needs_white(cx.args) { cx.white(image)? } else { 0.0 };
    let range = if dtype == DType::U8 { 255.0 } else { white };
    let [center] = cx.optional("contrast_center")?.unwrap_or([mid_grey(white)]);
    let (brightness, contrast) = (cx.number("brightness")?, cx.number("contrast")?);
    let shift = cx.number("brightness_shift")? * range + brightness * center * (1.0 - contrast);
    let changed = cx.pointwise(image, dtype, |tracer, pixel| {
        let (factor, shift) = (tracer.param(brightness * contrast), tracer.param(shift));
        Ok(pixel.into_iter().map(|value| value * factor + shift).collect())
    })?;
    Ok(one(changed.into()))
}
