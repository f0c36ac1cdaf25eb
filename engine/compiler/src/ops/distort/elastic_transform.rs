//! Smooth random ripples.

use super::*;
use crate::schema::Category;

pub static ELASTIC_TRANSFORM: Operator = Operator {
    schema: Schema {
        name: "ElasticTransform",
        summary: "Moves each part of an image a little way, at random.",
        details: "Pixels move as far as in torchvision, about `0.08 * alpha / sigma` along each axis. \
            But the shifts are drawn on a lattice of about `2.4 * sigma` pixels, not blurred noise, and \
            that is widened where the image would fold or a side would have over 256 cells. \
            Annotations follow, except that Targets' `source_from_output` leaves the bend out.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("alpha")
                    .about("How strong the ripples are.")
                    .default("50")
                    .range(0.0, 1e6)
                    .slider(0.0, 1000.0),
                Param::float("sigma")
                    .about("How smooth they are.")
                    .default("5")
                    .range(0.1, 1e6)
                    .slider(1.0, 50.0),
                warping::FILL,
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("alpha", "300"), ("sigma", "10")],
    },
    role: Role::Pixels,
    check: warping::check_same_size,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, alpha, sigma) = (cx.image()?.1.extent(), cx.number("alpha")?, cx.number("sigma")?);
    // torchvision blurs noise from -alpha/2 to alpha/2 pixels, which divides its deviation by
    // 2·√π·sigma. Interpolating four nodes keeps two thirds of their deviation, hence the 1.5.
    let reach = 1.5 * (alpha / 2.0) / (2.0 * libm::sqrt(std::f64::consts::PI) * sigma);
    // A spacing of √6·sigma matches the blurred noise's correlation. Nodes that move less than a
    // quarter of a cell can't fold the image.
    let least = (libm::sqrt(6.0) * sigma).max(4.2 * reach).max(1.0);
    let sides = [image.width as f64, image.height as f64];
    let spacing = sides.map(|side| least.max(side / MAX_CELLS as f64));
    let nodes = [0, 1].map(|axis| (sides[axis] / spacing[axis]).ceil() as usize + 1);
    let mut stream = cx.stream();
    let shifts =
        (0..nodes[0] * nodes[1]).map(|_| [(); 2].map(|()| stream.uniform(-reach, reach) as f32));
    emit(
        cx,
        &DisplacementField {
            nodes,
            spacing: spacing.map(|len| len as f32),
            shifts: shifts.collect(),
        },
    )
}
