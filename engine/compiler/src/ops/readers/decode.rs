//! The Decode operator.

use super::*;
use crate::ops::annotate::Encoded;
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::{Color, Decode, Device, Primitive};
use pasteup_ir::tensor::{DType, Layout, TensorInfo};

pub static DECODE: Operator = Operator {
    schema: Schema {
        name: "Decode",
        summary: "Decodes JPEG, PNG, BMP, GIF, TIFF, WebP and PNM files, told apart by their content.",
        details: "The file's bit depth is rescaled to `dtype`: to the whole positive range of an \
            integer type, or to 0 to 1 for a float. Floats stay as they are in a float type. `Rgb` \
            drops alpha. `Any` keeps all channels or bands, also those that a TIFF stores as pages, \
            and `Gray` gives the first of such bands. `Index` gives palette indices or grey values \
            as they are stored, for masks. A value that `dtype` can't hold is an error.",
        category: Category::Read,
        groups: &[&[
            Param::input("input", Carries::File).about("The file.").required(),
            Param::choice("output_type", &["Rgb", "Gray", "Rgba", "Any", "Index"])
                .about("The channels to give.")
                .default("Rgb")
                .fixed(),
            Param::dtype().about("The type to give.").default("U8"),
            Param::bool("adjust_orientation")
                .about("Whether to turn the image upright as its EXIF orientation says.")
                .default("true")
                .fixed()
                .advanced(),
            Param::float("hw_decoder_load")
                .about(
                    "On CUDA, the fraction of JPEG files that nvJPEG decodes on the card's JPEG engines, which \
                     are slower than pasteup's kernels but leave the cores free. A sample's position in the epoch decides, never timing.",
                )
                .default("0")
                .range(0.0, 1.0)
                .fixed()
                .advanced(),
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| {
        let channels = match color(cx.args) {
            Color::Rgb => Some(3),
            Color::Rgba => Some(4),
            Color::Gray | Color::Index => Some(1),
            Color::Any => None,
        };
        Ok(one(WireType::image(cx.args.dtype(), Some(Layout::Hwc), [None, None, channels])))
    },
    plan,
};

pub fn color(args: &Arguments) -> Color {
    match args.constant_choice("output_type") {
        Some("Gray") => Color::Gray,
        Some("Rgba") => Color::Rgba,
        Some("Any") => Color::Any,
        Some("Index") => Color::Index,
        _ => Color::Rgb,
    }
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let Some(PortValue::File(Encoded { file, labelled })) = cx.datum("input") else {
        fail!("it needs a file")
    };
    let (color, upright) = (color(cx.args), cx.flag("adjust_orientation")?);
    let dtype = cx.args.dtype().unwrap_or(DType::U8);
    let header = pasteup_codec::probe(&file.bytes)
        .and_then(|header| pasteup_codec::windows::for_output(header, color, dtype));
    let header = header.map_err(|error| cx.blame(file, error))?;
    let extent = header.extent(color, upright);
    let prefers_hw_decoder = cx.device == Device::Gpu
        && spread_evenly(cx.sample.counter.position) < cx.number("hw_decoder_load")?;
    let decode =
        Decode { prefers_hw_decoder, ..Decode::whole(file.clone(), header, color, upright) };
    let output = TensorInfo::image(dtype, Layout::Hwc, extent);
    let annotations = labelled
        .as_ref()
        .map(|labelled| labelled.annotations(cx, file, extent, upright))
        .transpose()?;
    Ok(one(PlannedTensor { job: cx.emit(Primitive::Decode(decode), output)?, annotations }.into()))
}

/// A low-discrepancy value in `[0, 1)`: multiples of the golden ratio are even in every batch and
/// shard.
fn spread_evenly(position: u64) -> f64 {
    (position.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64 / (1u64 << 53) as f64
}
