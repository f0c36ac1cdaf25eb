//! Several random rectangles, filled with one colour.

use super::*;
use crate::schema::{Category, PROBABILITY};

const fn sides(name: &'static str, summary: &'static str) -> Param {
    let range = Param::float(name).about(summary).arity(Arity::RANGE);
    range.default("[0.1, 0.2]").pixels(0.0).slider(0.0, 1.0)
}

pub static COARSE_DROPOUT: Operator = Operator {
    schema: Schema {
        name: "CoarseDropout",
        summary: "Hides several random rectangles of an image.",
        details: "A range of sides that ends below 1 holds fractions of the image's side, and any other \
            holds pixels. Each hole lies within the image. The arguments are Albumentations', but \
            boxes, keypoints and masks stay as they are.",
        category: Category::Erase,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("num_holes_range")
                .about("How many holes there are, both ends included.")
                .arity(Arity::RANGE)
                .default("[1, 2]")
                .range(0.0, MAX_HOLES as f64)
                .slider(0.0, 32.0),
            sides("hole_height_range", "Each hole's height."),
            sides("hole_width_range", "Each hole's width."),
            fill("fill"),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("num_holes_range", "[4, 8]")],
    },
    role: Role::Pixels,
    check: |cx| check(cx, "fill"),
    plan,
};

/// A uniform integer from `low` to `high` inclusive.
fn draw_between(low: usize, high: usize, stream: &mut Stream) -> usize {
    low + stream.below(high - low + 1)
}

fn draw_side([low, high]: [f64; 2], room: usize, stream: &mut Stream) -> usize {
    if high < 1.0 {
        return (room as f64 * stream.uniform(low, high)) as usize;
    }
    draw_between(room.min(low as usize), room.min(high as usize), stream)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, stream) = (cx.image()?.1.extent(), &mut cx.stream());
    let [fewest, most] = cx.pair("num_holes_range")?.map(|count| count as usize);
    let (heights, widths) = (cx.pair("hole_height_range")?, cx.pair("hole_width_range")?);
    // Unused holes stay empty, so that all samples share one program.
    let mut holes = vec![Hole::default(); most];
    for hole in &mut holes[..draw_between(fewest, most, stream)] {
        let size =
            [draw_side(heights, image.height, stream), draw_side(widths, image.width, stream)];
        *hole = anywhere(image, size, stream);
    }
    hide(cx, "fill", |tracer| inside(tracer, &holes))
}
