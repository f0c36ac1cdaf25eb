//! A rotation about the image's centre.

use super::*;
use crate::ops::warping::{self, FILL_OR_EDGE, SIZE};
use crate::schema::Category;
use pasteup_ir::annotation::Transform;

pub static ROTATE: Operator = Operator {
    schema: Schema {
        name: "Rotate",
        summary: "Turns an image about its centre.",
        details: "Without `size` or `keep_size`, the canvas grows to hold the whole image.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("angle")
                    .about("Degrees, counter-clockwise.")
                    .slider(-180.0, 180.0)
                    .required(),
                Param::bool("keep_size")
                    .about("Whether the canvas keeps the input's size.")
                    .default("false")
                    .fixed(),
                SIZE.about("The size to give."),
                FILL_OR_EDGE,
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("angle", "Uniform(-30, 30)"), ("fill_value", "0")],
    },
    role: Role::Pixels,
    check,
    plan,
};

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    if cx.args.is_true("keep_size") {
        cx.exclusive(&[&["keep_size"], &["size"]])?;
        return warping::check_same_size(cx);
    }
    let size = match (cx.input().sides(), cx.args.constant("angle")) {
        ([Some(height), Some(width), _], Some(&[angle])) => {
            canvas([height, width], angle).map(Some)
        }
        _ => [None; 2],
    };
    warping::check(cx, size)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, angle) = (cx.image()?.1.extent(), cx.number("angle")?);
    let size = if cx.args.given("size") || cx.flag("keep_size")? {
        warping::size(cx, image)?
    } else {
        canvas([image.height, image.width], angle)
    };
    let turn = Transform::shift(image.width as f64 / -2.0, image.height as f64 / -2.0)
        .then(&warping::rotation(angle))
        .then(&Transform::shift(size[1] as f64 / 2.0, size[0] as f64 / 2.0));
    warping::emit(cx, turn, size)
}

/// The size that holds the rotated image. Each side gets the parity of the input side that is most
/// nearly parallel to it, so that pixels near the centre stay sharp.
fn canvas([height, width]: [usize; 2], degrees: f64) -> [usize; 2] {
    // DALI holds the angle as F32, which decides the ties at 45°.
    let (sin, cos) = libm::sincos(f64::from((degrees % 360.0).to_radians() as f32));
    [(height, width), (width, height)].map(|(own, other)| {
        let len = (cos.abs() * own as f64 + sin.abs() * other as f64 - 0.01).ceil() as usize;
        len + (len + if sin.abs() <= cos.abs() { own } else { other }) % 2
    })
}
