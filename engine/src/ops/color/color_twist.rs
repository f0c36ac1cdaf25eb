//! Brightness, contrast, saturation and hue as one affine map of RGB.

use super::*;

pub static COLOR_TWIST: Operator = Operator {
    schema: Schema {
        name: "ColorTwist",
        summary: "Changes an RGB image's brightness, contrast, saturation and hue in one step.",
        details: "Hue and saturation change as in Hsv. As in DALI, contrast is about 128 for an integer \
            image and 0.5 for a float one. ColorJitter has torchvision's meaning.",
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
        let middle = if cx.image()?.1.dtype.is_float() { 0.5 } else { 128.0 };
        hsv::twist(cx, brightness * contrast, brightness * middle * (1.0 - contrast))
    },
};
