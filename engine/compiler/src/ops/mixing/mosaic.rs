//! Four or nine images around a point, as YOLO trains on them.

use super::*;
use crate::ops::pasting::{self, Patch, sides};
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::tensor::{Extent, TensorInfo};

pub static MOSAIC: Operator = Operator {
    schema: Schema {
        name: "Mosaic",
        summary: "Lays an image and its partners edge to edge on a canvas of twice the size.",
        details: "The layouts are Ultralytics'. The images keep their sizes, so resize them first; what \
            reaches past the canvas is cut off. A 2×2 grid meets at `center`, with the sample at its top \
            left. In a 3×3 grid the sample is in the middle.",
        category: Category::Paste,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("size")
                .about("The size of one tile. The canvas is twice that.")
                .arity(Arity::SIZE)
                .pixels(1.0)
                .required(),
            Param::int("grid")
                .about("2 for four images, 3 for nine.")
                .default("2")
                .range(2.0, 3.0)
                .fixed(),
            Param::float("center")
                .about("Where the four images meet, as fractions of the canvas.")
                .arity(Arity::POINT)
                .default("[Uniform(0.25, 0.75), Uniform(0.25, 0.75)]")
                .range(0.0, 1.0),
            fill("fill_value")
                .about("The value where no image is: one, or one a channel. The default is the same grey at any white.")
                .default("114"),
            partners::PARTNERS,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("size", "[320, 320]")],
    },
    role: Role::Mixer,
    check: |cx| {
        cx.per_channel("fill_value", cx.input().sides()[2])?;
        Ok(one(cx.input().resized(cx.size("size").map(|side| Some(side? * 2)), None)))
    },
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (own, info) = cx.image()?;
    let mut sources = partners::pick(cx)?;
    sources.insert(0, own);
    let sizes: SmallVec<[[i64; 2]; 9]> =
        sources.iter().map(|source| sides(cx.info(source.job).extent())).collect();
    let tile = cx.pair("size")?;
    let corners = match *sizes {
        [a, b, c, d] => {
            let fractions = cx.pair("center")?;
            around_point(
                [0, 1].map(|axis| (fractions[axis] * 2.0 * tile[axis]) as i64),
                [a, b, c, d],
            )
        }
        _ => around_first(tile.map(|side| side as i64 / 2), &sizes),
    };
    let patch = |((source, &size), to)| Patch { source, from: [0; 2], size, to };
    let patches: Vec<Patch<'_>> = sources.into_iter().zip(&sizes).zip(corners).map(patch).collect();
    let extent =
        Extent { height: 2 * tile[0] as usize, width: 2 * tile[1] as usize, ..info.extent() };
    let fill = cx.level("fill_value", own)?;
    Ok(one(pasting::emit(
        cx,
        own,
        &patches,
        &TensorInfo::image(info.dtype, info.layout, extent),
        fill,
    )?
    .into()))
}

/// The top left corners of four images that touch at `[y, x]`.
fn around_point([y, x]: [i64; 2], [a, b, c, _]: [[i64; 2]; 4]) -> Vec<[i64; 2]> {
    vec![[y - a[0], x - a[1]], [y - b[0], x], [y, x - c[1]], [y, x]]
}

/// The top left corners of an image at `[top, left]` and of eight that go round it, clockwise from above.
fn around_first([top, left]: [i64; 2], sizes: &[[i64; 2]]) -> Vec<[i64; 2]> {
    let (bottom, right) = (top + sizes[0][0], left + sizes[0][1]);
    let corner = |(step, pair): (usize, &[[i64; 2]])| {
        let ([height_before, width_before], [height, width]) = (pair[0], pair[1]);
        match step {
            0 => [top - height, left],
            1 => [top - height, left + width_before],
            2 => [top, right],
            3 => [top + height_before, right],
            4 => [bottom, right - width],
            5 => [bottom, right - width_before - width],
            6 => [bottom - height, left - width],
            _ => [bottom - height_before - height, left - width],
        }
    };
    [[top, left]].into_iter().chain(sizes.windows(2).enumerate().map(corner)).collect()
}
