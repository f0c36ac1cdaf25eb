//! Hue, saturation and value as one linear map of RGB.

use super::*;
use pasteup_ir::annotation::Transform;
use std::sync::LazyLock;

pub static HSV: Operator = Operator {
    schema: Schema {
        name: "Hsv",
        summary: "Turns an RGB image's hue, and scales its saturation and value.",
        details: "As in DALI, it turns and scales colours about the grey axis of YIQ, which is close \
            to HSV and much cheaper. HsvGains goes through true HSV.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("hue")
                .about("The change of hue, in degrees.")
                .default("0")
                .slider(-180.0, 180.0),
            Param::float("saturation")
                .about("The factor on saturation.")
                .default("1")
                .slider(0.0, 2.0),
            Param::float("value").about("The factor on value.").default("1").slider(0.0, 2.0),
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("hue", "Uniform(-20, 20)"), ("saturation", "Uniform(0.6, 1.4)")],
    },
    role: Role::Pixels,
    check: |cx| check_rgb(cx, cx.args.dtype()),
    plan,
};

const YIQ_FROM_RGB: Transform =
    Transform([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]]);

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    twist(cx, cx.number("value")?, 0.0)
}

/// Applies the node's `hue` and `saturation`, then a factor and a shift.
pub fn twist(cx: &mut LowerContext<'_>, factor: f64, shift: f64) -> Result<Ports<PortValue>> {
    static RGB_FROM_YIQ: LazyLock<Transform> = LazyLock::new(|| YIQ_FROM_RGB.inverse());
    let ((sin, cos), saturation) =
        (libm::sincos(cx.number("hue")?.to_radians()), cx.number("saturation")?);
    let (sin, cos) = (sin * saturation, cos * saturation);
    let turn = Transform([[1.0, 0.0, 0.0], [0.0, cos, sin], [0.0, -sin, cos]]);
    let (matrix, (image, info)) = (YIQ_FROM_RGB.then(&turn).then(&RGB_FROM_YIQ), cx.image()?);
    let changed = cx.pointwise(image, cx.args.dtype().unwrap_or(info.dtype), |tracer, pixel| {
        let ([red, green, blue], shift) = (rgb(&pixel)?, tracer.param(shift));
        let rows = matrix.0.iter().map(|row| row.map(|weight| tracer.param(weight * factor)));
        Ok(rows.map(|[r, g, b]| r * red + g * green + b * blue + shift).collect())
    })?;
    Ok(one(changed.into()))
}
