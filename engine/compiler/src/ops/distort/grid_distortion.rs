//! Rows and columns of cells, each stretched or squeezed.

use super::*;
use crate::schema::Category;

pub static GRID_DISTORTION: Operator = Operator {
    schema: Schema {
        name: "GridDistortion",
        summary: "Cuts an image into a grid, and stretches each row and column of it at random.",
        details: "The whole image stays in view, as with Albumentations' `normalized`. Unlike there, \
            the cells are all of one size, with no remainder at the end. Annotations follow, except \
            that Targets' `source_from_output` leaves the bend out.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::int("num_steps")
                    .about("The number of cells along each side.")
                    .default("5")
                    .range(1.0, MAX_CELLS as f64)
                    .slider(1.0, 16.0),
                Param::float("distort_limit")
                    .about("How much more of the image a row or column shows, as a fraction.")
                    .arity(Arity::RANGE)
                    .default("[-0.3, 0.3]")
                    .range(-0.99, 1.0),
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("distort_limit", "[-0.6, 0.6]")],
    },
    role: Role::Pixels,
    check: warping::check_same_size,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, cells) = (cx.image()?.1.extent(), cx.number("num_steps")? as usize);
    let ([low, high], mut stream) = (cx.pair("distort_limit")?, cx.stream());
    let sides = [image.width as f64, image.height as f64];
    let [across, down] = sides.map(|side| {
        let mut edges = vec![0.0];
        (0..cells).for_each(|cell| edges.push(edges[cell] + 1.0 + stream.uniform(low, high)));
        let shift =
            |node: usize| (side * (edges[node] / edges[cells] - node as f64 / cells as f64)) as f32;
        (0..=cells).map(shift).collect::<Vec<_>>()
    });
    let shifts = down.iter().flat_map(|&y| across.iter().map(move |&x| [x, y])).collect();
    emit(
        cx,
        &DisplacementField {
            nodes: [cells + 1; 2],
            spacing: sides.map(|side| (side / cells as f64) as f32),
            shifts,
        },
    )
}
