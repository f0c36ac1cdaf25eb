//! A random rotation, zoom, shear, perspective and shift.

use super::*;
use crate::argument::in_order;
use crate::ops::warping::{self, FILL, SIZE, linear, rotation};
use crate::schema::Category;
use pasteup_ir::annotation::Transform;
use pasteup_ir::error::fail;

pub static RANDOM_AFFINE: Operator = Operator {
    schema: Schema {
        name: "RandomAffine",
        summary: "Turns, zooms, shears and shifts an image at random.",
        details: "The input's centre goes to the output's, and is shifted from there. With \
            `fill_value: 114` it is Ultralytics' RandomPerspective. For torchvision's RandomAffine, \
            set `convention: Torchvision` and `interp_type: Nearest`.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("degrees")
                    .about("The turn: `[low, high]`, or `d` for −d to d.")
                    .arity(Arity::List)
                    .default("0")
                    .slider(-180.0, 180.0),
                Param::float("translate")
                    .about("The furthest shift either way, as a fraction of the output's size.")
                    .arity(Arity::POINT)
                    .default("0")
                    .range(0.0, 1.0),
                Param::float("scale")
                    .about("The zoom: `[low, high]`, or `s` for 1 − s to 1 + s.")
                    .arity(Arity::List)
                    .default("0")
                    .at_least(0.0)
                    .slider(0.0, 2.0),
                Param::float("shear")
                    .about("Degrees: `[low, high]` along x, those and two more along y, or `d` for −d to d along both.")
                    .arity(Arity::List)
                    .default("0")
                    .range(-89.0, 89.0),
                Param::float("perspective")
                    .about("The most that the divisor changes for each pixel from the centre.")
                    .default("0")
                    .range(0.0, 1.0)
                    .slider(0.0, 0.001),
                SIZE,
                FILL,
                Param::float("center")
                    .about("The point to turn and zoom about, if not the input's centre.")
                    .arity(Arity::POINT)
                    .signed_pixels()
                    .advanced(),
                Param::choice("convention", &["Ultralytics", "Torchvision"])
                    .about(
                        "Ultralytics turns counter-clockwise, then shears. Torchvision shears (along \
                         x alone for one number), turns clockwise, and shifts by whole pixels.",
                    )
                    .default("Ultralytics")
                    .fixed()
                    .advanced(),
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("degrees", "10"), ("translate", "0.1"), ("scale", "0.3")],
    },
    role: Role::Pixels,
    check: |cx| {
        for name in ["degrees", "scale", "shear"] {
            if let Some(Err(cause)) = cx.args.constant(name).map(|values| ranges(name, values)) {
                return CheckError::argument(name, cause);
            }
        }
        warping::check_same_size(cx)
    },
    plan,
};

/// The range that an argument stands for. Only `shear` has a second, along y.
fn ranges(name: &str, values: &[f64]) -> Result<[[f64; 2]; 2]> {
    let ranges = match (name, values) {
        ("scale", &[spread]) if spread <= 1.0 => [[1.0 - spread, 1.0 + spread]; 2],
        ("scale", &[spread]) => fail!("1 − {spread} is below 0; give at most 1, or [low, high]"),
        ("scale", &[_, 0.0]) => fail!("a zoom of 0 leaves nothing; give a range above 0"),
        (_, &[most]) => [[-most.abs(), most.abs()]; 2],
        (_, &[low, high]) => [[low, high], [0.0; 2]],
        ("shear", &[low, high, low_y, high_y]) => [[low, high], [low_y, high_y]],
        _ => fail!("expected one number or [low, high], not a list of {}", values.len()),
    };
    Ok([in_order(ranges[0])?, in_order(ranges[1])?])
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let image = cx.image()?.1.extent();
    let (size, mut stream) = (warping::size(cx, image)?, cx.stream());
    let torchvision = cx.choice("convention")? == "Torchvision";
    let mut draw = |name: &str| -> Result<[f64; 2]> {
        let values = cx.numbers(name)?.unwrap_or_default().values.clone();
        let ranges = ranges(name, &values).map_err(|error| error.in_argument(name))?;
        let [x, y] = ranges.map(|[low, high]| stream.uniform(low, high));
        Ok([x, if torchvision && values.len() == 1 { 0.0 } else { y }])
    };
    let ([angle, _], [zoom, _]) = (draw("degrees")?, draw("scale")?);
    let ([angle], [zoom]) = (cx.drawn("angle", &[], [angle]), cx.drawn("zoom", &[], [zoom]));
    let shear = cx.drawn("shear angles", &["x", "y"], draw("shear")?);
    let [shear_x, shear_y] = shear.map(|degrees| libm::tan(degrees.to_radians()));
    let (reach, tilt) = (cx.pair("translate")?, cx.number("perspective")?);
    let shift = [0, 1].map(|axis| {
        let shift = stream.uniform(-reach[axis], reach[axis]) * size[axis] as f64;
        if torchvision { shift.round() } else { shift }
    });
    let [down, right] = cx.drawn("shift", &["y", "x"], shift);
    let mut tilted = Transform::default();
    let tilts = [stream.uniform(-tilt, tilt), stream.uniform(-tilt, tilt)];
    let [tilt_x, tilt_y] = if tilt == 0.0 { tilts } else { cx.drawn("tilt", &["x", "y"], tilts) };
    tilted.0[2] = [tilt_x, tilt_y, 1.0];
    let turned = if torchvision {
        linear([[1.0, -shear_x], [0.0, 1.0]])
            .then(&linear([[1.0, 0.0], [-shear_y, 1.0]]))
            .then(&rotation(-angle))
    } else {
        rotation(angle).then(&linear([[1.0, shear_x], [shear_y, 1.0]]))
    };
    let [height, width] = [image.height as f64, image.width as f64];
    let [y, x] = cx.optional("center")?.unwrap_or([height / 2.0, width / 2.0]);
    let transform = Transform::shift(-x, -y)
        .then(&tilted)
        .then(&turned)
        .then(&Transform::scale(zoom, zoom))
        .then(&Transform::shift(x + right, y + down))
        .then(&Transform::shift((size[1] as f64 - width) / 2.0, (size[0] as f64 - height) / 2.0));
    warping::emit(cx, transform, size)
}
