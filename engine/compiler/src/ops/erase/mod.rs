//! The operators that hide parts of an image. Annotations stay as they are.

pub mod coarse_dropout;
pub mod grid_mask;
pub mod random_erasing;
pub mod regions;

use super::*;
use pasteup_ir::primitive::compute::{Pixel, Tracer, Val};
use pasteup_ir::random::Stream;
use pasteup_ir::tensor::Extent;

const MAX_HOLES: usize = 256;

/// A rectangle as its rows and its columns, each `[start, end]` with the end excluded.
type Hole = [[f64; 2]; 2];

/// A mask that is non-zero inside any of the holes.
fn inside<'t>(tracer: &'t Tracer, holes: &[Hole]) -> Val<'t> {
    let position = tracer.position();
    // Padding the count to a power of two keeps the kernels few.
    let padded =
        (0..holes.len().next_power_of_two()).map(|at| holes.get(at).copied().unwrap_or_default());
    let each = padded.map(|hole| {
        let [rows, columns] = [0, 1].map(|axis| {
            let [first, end] = hole[axis].map(|edge| tracer.param(edge));
            first.at_most(position[axis]) * position[axis].below(end)
        });
        rows * columns
    });
    each.reduce(|any, other| any + other).unwrap_or_else(|| tracer.constant(0.0))
}

fn check(cx: &CheckContext<'_>, fill: &'static str) -> Result<Ports<WireType>, CheckError> {
    cx.per_channel(fill, cx.input().sides()[2])?;
    check_same(cx)
}

/// A hole of a size that fits the image, at a random place in it.
fn anywhere(image: Extent, [height, width]: [usize; 2], stream: &mut Stream) -> Hole {
    [(height, image.height), (width, image.width)].map(|(len, room)| {
        let first = stream.below(room - len + 1);
        [first as f64, (first + len) as f64]
    })
}

fn traced<'t>(tracer: &'t Tracer, colour: &[f64]) -> Pixel<'t> {
    colour.iter().map(|&value| tracer.param(value)).collect()
}

fn covered<'t>(pixel: Pixel<'t>, cover: Pixel<'t>, hidden: Val<'t>) -> Pixel<'t> {
    pixel.into_iter().zip(cover).map(|(value, cover)| hidden.select(cover, value)).collect()
}

/// Gives the node's input the colour of the argument `fill` where `hidden` isn't 0.
fn hide(
    cx: &mut LowerContext<'_>,
    fill: &str,
    hidden: impl for<'t> FnOnce(&'t Tracer) -> Val<'t>,
) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let colour = cx.per_channel(fill, info.extent().channels)?;
    cx.require_exact_in_f32(tensor.job, info.dtype)?;
    let erased = cx.pointwise(tensor, info.dtype, |tracer, pixel| {
        Ok(covered(pixel, traced(tracer, &colour), hidden(tracer)))
    })?;
    Ok(one(erased.into()))
}
