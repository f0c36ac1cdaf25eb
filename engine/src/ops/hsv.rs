//! Hue, saturation and value as one linear map of RGB.

use super::*;
use crate::annotation::Transform;
use crate::primitive::ColorChange;
use crate::schema::{Category, PROBABILITY};

pub static HSV: Operator = Operator {
    schema: Schema {
        name: "Hsv",
        summary: "Turns an RGB image's hue, and scales its saturation and value.",
        details: "As in DALI, it turns and scales colours about the grey axis of YIQ, which is close \
            to HSV and much cheaper. HsvGains goes through true HSV.",
        category: Category::Convert,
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
            Param::dtype().about("The type to give, if not the input's.").advanced(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("hue", "Uniform(-20, 20)"), ("saturation", "Uniform(0.6, 1.4)")],
    },
    role: Role::Pixels,
    check: |cx| recoloring::check(cx, cx.args.dtype()),
    plan,
};

const YIQ_FROM_RGB: Transform =
    Transform([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]]);

fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    let (sin, cos) = libm::sincos(cx.number("hue")?.to_radians());
    let (saturation, value) = (cx.number("saturation")?, cx.number("value")?);
    let (sin, cos) = (sin * saturation, cos * saturation);
    let turn = Transform([[1.0, 0.0, 0.0], [0.0, cos, sin], [0.0, -sin, cos]]);
    let matrix = YIQ_FROM_RGB.then(&turn).then(&YIQ_FROM_RGB.inverse());
    let matrix = matrix.0.map(|row| row.map(|factor| (factor * value) as f32));
    recoloring::emit(cx, ColorChange::Matrix(matrix))
}
