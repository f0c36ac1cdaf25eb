//! Brightness, contrast, saturation and hue as one affine map of RGB.

use super::*;

pub static COLOR_TWIST: Operator = Operator {
    schema: Schema {
        name: "ColorTwist",
        summary: "Changes an RGB image's brightness, contrast, saturation and hue in one step.",
        details: "Hue and saturation change as in Hsv. Contrast is about half of white: \
            128 of 255, or 0.5 of 1. ColorJitter has torchvision's meaning.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("brightness")
                .about("The factor on brightness.")
                .default("1")
                .slider(0.0, 2.0),
            Param::float("contrast").about("The factor on contrast.").default("1").slider(0.0, 2.0),
            Param::float("saturation")
                .about("The factor on saturation.")
                .default("1")
                .slider(0.0, 2.0),
            Param::float("hue")
                .about("The change of hue, in degrees.")
                .default("0")
                .slider(-180.0, 180.0),
            MAX_VALUE,
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[
            ("brightness", "Uniform(0.6, 1.4)"),
            ("saturation", "Uniform(0.6, 1.4)"),
            ("hue", "Uniform(-18, 18)"),
        ],
    },
    role: Role::Pixels,
    check: |cx| check_rgb(cx, cx.args.dtype()),
    plan: |cx| {
        let (brightness, contrast) = (cx.number("brightness")?, cx.number("contrast")?);
        let white = if needs_white(cx.args) { cx.white(cx.array("input")?)? } else { 0.0 };
        let middle = levels::mid_grey(white);
        hsv::twist(cx, brightness * contrast, brightness * middle * (1.0 - contrast))
    },
};

/// Whether the node needs the white level, which only contrast does.
pub fn needs_white(args: &Arguments) -> bool {
    args.constant("contrast") != Some(&[1.0])
}
