//! JPEG compression artefacts, in libjpeg's arithmetic.

use super::*;
use pasteup_ir::primitive::{JpegPixels, JpegPlanes};
use pasteup_ir::tensor::Extent;

pub static JPEG_COMPRESSION_DISTORTION: Operator = Operator {
    schema: Schema {
        name: "JpegCompressionDistortion",
        summary: "Gives an image the blocks and ringing of JPEG compression.",
        details: "Colour is kept at half the size (4:2:0). Alpha is kept, and an image of another type than U8 goes through 256 levels.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("quality")
                .about("From 1, the worst, to 100. Others are brought into that range.")
                .default("50")
                .slider(1.0, 100.0),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("quality", "Integer(5, 20)")],
    },
    role: Role::Pixels,
    check: levels::check_grey_or_rgb,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, levels) = Levels::of_input(cx)?;
    Ok(one(levels.via_u8(cx, image, distort)?.into()))
}

fn distort(cx: &mut LowerContext<'_>, from: &PlannedTensor) -> Result<PlannedTensor> {
    let (size, layout) = (cx.info(from.job).extent(), cx.info(from.job).layout.interleaved());
    let channels = if levels::is_rgb(size.channels)? { 3 } else { 1 };
    let quality = cx.number("quality")?.clamp(1.0, 100.0) as u32;
    interleaved(cx, from, |cx, from| {
        let planes = Primitive::JpegPlanes(JpegPlanes { input: from.job, quality });
        let pixels = JpegPixels { input: cx.emit(planes, JpegPlanes::output(size))? };
        let colours = TensorInfo::image(DType::U8, layout, Extent { channels, ..size });
        let colours = cx.emit(Primitive::JpegPixels(pixels), colours)?;
        if channels == size.channels {
            return Ok(from.with_pixels(colours));
        }
        let colours = JobResult::of(cx, colours);
        cx.pointwise(from, DType::U8, |tracer, pixel| {
            let colours = colours.source(tracer)?.here();
            Ok(levels::each_colour(pixel, |channel, _| colours[channel]))
        })
    })
}
