//! The operators that bend an image, by a pixel program that reads a coarse lattice of shifts.

pub mod elastic_transform;
pub mod grid_distortion;

use super::*;
use pasteup_ir::annotation::{Bounds, DisplacementField, Layer};
use pasteup_ir::primitive::compute::{Pixel, Source, Tracer, Val};
use pasteup_ir::primitive::{Filter, JobId, PerChannel, Piece, Primitive, Rearrange, Stride};
use pasteup_ir::tensor::{DType, Element, Extent, Layout, Tensor, TensorInfo, with_element};
use std::sync::Arc;

/// The most lattice cells along a side. The lattice is drawn while planning, so it is kept small.
const MAX_CELLS: usize = 256;

/// An image to bend, which is `scale` times the size that the lattice is for.
struct WarpSource {
    job: JobId,
    scale: usize,
    is_nearest: bool,
    /// The value outside the image. Without it, the edge is repeated.
    fill: Option<PerChannel<f64>>,
}

/// Interpolates the four pixels around `[y, x]`. Integer positions are pixel centres.
fn bilinear<'t>(place: [Val<'t>; 2], pixel: impl Fn([Val<'t>; 2]) -> Pixel<'t>) -> Pixel<'t> {
    let mix = |a: Pixel<'t>, b: Pixel<'t>, fraction: Val<'t>| -> Pixel<'t> {
        a.into_iter().zip(b).map(|(a, b)| a + (b - a) * fraction).collect()
    };
    let [top, left] = place.map(Val::floor);
    let [upper, lower] =
        [top, top + 1.0].map(|y| mix(pixel([y, left]), pixel([y, left + 1.0]), place[1] - left));
    mix(upper, lower, place[0] - top)
}

fn sample<'t>(
    tracer: &'t Tracer,
    image: Source<'t>,
    size: Extent,
    sheet: &WarpSource,
    point: [Val<'t>; 2],
) -> Pixel<'t> {
    let sides = [size.height, size.width].map(|side| tracer.param(side as f64));
    let fill: Option<Pixel<'t>> =
        sheet.fill.as_ref().map(|fill| fill.iter().map(|&n| tracer.param(n)).collect());
    let pixel = |place: [Val<'t>; 2]| {
        let Some(fill) = &fill else { return image.at(place) };
        let [rows, columns] =
            [0, 1].map(|axis| place[axis].below(sides[axis]) - place[axis].below(0.0));
        let inside = rows * columns;
        image
            .at(place)
            .into_iter()
            .zip(fill)
            .map(|(value, &fill)| inside.select(value, fill))
            .collect()
    };
    if sheet.is_nearest { pixel(point) } else { bilinear(point.map(|at| at - 0.5), pixel) }
}

/// Reinterprets an image's bytes as another type, and so another number of channels.
fn reinterpret(cx: &mut LowerContext<'_>, job: JobId, output: TensorInfo) -> Result<JobId> {
    let axes = smallvec::smallvec![Stride { len: output.elements() as u32, from: 1, to: 1 }];
    let pieces = vec![Piece { from: 0, to: 0, axes }];
    cx.emit(Primitive::Rearrange(Rearrange { inputs: smallvec::smallvec![job], pieces }), output)
}

/// Warps an image without rounding large ids in F32: with `Nearest`, an I32 or I64 image is warped
/// as a U16 image with a channel for each 16-bit word.
fn bend_exactly(
    cx: &mut LowerContext<'_>,
    sheet: &WarpSource,
    lattice: JobId,
    bend: &DisplacementField,
    dtype: DType,
) -> Result<JobId> {
    let info = cx.info(sheet.job).clone();
    let is_wide = |dtype: DType| !dtype.is_float() && dtype.size() >= 4;
    if !(sheet.is_nearest && is_wide(info.dtype) && is_wide(dtype)) {
        return bend_sheet(cx, sheet, lattice, bend, dtype);
    }
    let (size, layout, count) = (info.extent(), info.layout.interleaved(), dtype.size() / 2);
    let words_of = |&value: &f64| {
        let whole: i64 = with_element!(dtype, T => T::from_f64(value).convert());
        (0..count).map(move |word| f64::from((whole >> (16 * word)) as u16))
    };
    let fill = sheet.fill.as_ref().map(|fill| fill.iter().flat_map(words_of).collect());
    let words = TensorInfo::image(
        DType::U16,
        Layout::Hwc,
        Extent { channels: size.channels * count, ..size },
    );
    let job = cx.recast(sheet.job, dtype, layout)?;
    let job = reinterpret(cx, job, words)?;
    let job = bend_sheet(cx, &WarpSource { job, fill, ..*sheet }, lattice, bend, DType::U16)?;
    let job = reinterpret(cx, job, TensorInfo::image(dtype, layout, size))?;
    cx.recast(job, dtype, info.layout)
}

fn bend_sheet(
    cx: &mut LowerContext<'_>,
    sheet: &WarpSource,
    lattice: JobId,
    bend: &DisplacementField,
    dtype: DType,
) -> Result<JobId> {
    let (info, tracer) = (cx.info(sheet.job), Tracer::default());
    let (image, shifts) =
        (tracer.input(sheet.job, info)?, tracer.input(lattice, cx.info(lattice))?);
    let (centre, scale) = (tracer.position().map(|at| at + 0.5), sheet.scale as f64);
    let cell = [0, 1]
        .map(|axis| centre[axis] * tracer.param(1.0 / (f64::from(bend.spacing[1 - axis]) * scale)));
    let (shift, scale) = (bilinear(cell, |node| shifts.at(node)), tracer.param(scale));
    let point = [0, 1].map(|axis| centre[axis] + shift[1 - axis] * scale);
    let program = tracer.finish(&sample(&tracer, image, info.extent(), sheet, point), dtype);
    cx.emit(Primitive::PixelProgram(program), TensorInfo { dtype, ..info.clone() })
}

/// Warps the node's input with its filter, fill and type, along with its annotations and layers.
fn emit(cx: &mut LowerContext<'_>, bend: &DisplacementField) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let (size, [width, height]) = (info.extent(), bend.nodes);
    let nodes = TensorInfo::image(DType::F32, Layout::Hwc, Extent { height, width, channels: 2 });
    let lattice =
        cx.emit(Primitive::Constant(Tensor::from_vec(nodes.clone(), bend.shifts.concat())), nodes)?;
    let fill = warping::fill_or_edge(cx, size.channels)?;
    let own = WarpSource {
        job: tensor.job,
        scale: 1,
        is_nearest: cx.choice("interp_type")? == "Nearest",
        fill,
    };
    let job = bend_exactly(cx, &own, lattice, bend, cx.args.dtype().unwrap_or(info.dtype))?;
    let Some(annotations) = &tensor.annotations else {
        return Ok(one(tensor.with_pixels(job).into()));
    };
    let mut bent = annotations.bent(bend, Bounds::of_size(size.height, size.width));
    for layer in &annotations.layers {
        let (dtype, channels) = (cx.info(layer.job).dtype, cx.info(layer.job).extent().channels);
        let sheet = WarpSource {
            job: layer.job,
            scale: layer.scale,
            is_nearest: layer.filter == Filter::Nearest,
            fill: own.fill.as_ref().map(|_| smallvec::smallvec![layer.fill; channels]),
        };
        bent.layers
            .push(Layer { job: bend_exactly(cx, &sheet, lattice, bend, dtype)?, ..layer.clone() });
    }
    Ok(one(PlannedTensor { job, annotations: Some(Arc::new(bent)) }.into()))
}
