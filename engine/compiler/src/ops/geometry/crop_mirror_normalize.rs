//! The CropMirrorNormalize operator, which turns an image into a network's input.

use super::*;
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::{Map, Normalize};
use pasteup_ir::tensor::{DType, Layout, TensorInfo};

const ZERO_STD: &str = "a standard deviation of 0 would divide by zero";

pub static CROP_MIRROR_NORMALIZE: Operator = Operator {
    schema: Schema {
        name: "CropMirrorNormalize",
        summary: "Crops, mirrors, normalises and converts an image in one step.",
        details: "Each value becomes `scale * (value - mean) / std + shift`. Without a crop it takes \
            the whole image. With a `mean` and `shift` of 0 it only rescales, and colour operators \
            may follow it.",
        category: Category::Convert,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::bool("mirror").about("Whether to swap left and right.").default("false"),
                Param::float("mean")
                    .about("What to subtract: one value, or one a channel.")
                    .arity(Arity::List)
                    .default("0")
                    .slider(0.0, 255.0),
                Param::float("std")
                    .about("What to divide by: one value, or one a channel.")
                    .arity(Arity::List)
                    .default("1")
                    .slider(1.0, 255.0),
                Param::float("scale")
                    .about("What to multiply the result by.")
                    .default("1")
                    .slider(0.0, 255.0)
                    .advanced(),
                Param::float("shift")
                    .about("What to add at the end.")
                    .default("0")
                    .slider(-128.0, 128.0)
                    .advanced(),
                Param::dtype().about("The type to give.").default("F32"),
                Param::text("output_layout", &["CHW", "HWC"])
                    .about("The order of the axes.")
                    .default("\"CHW\""),
                Param::bool("pad_output")
                    .about("Whether to add filled channels, up to a power of two.")
                    .default("false")
                    .fixed()
                    .advanced(),
            ],
            crop::WINDOW_PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("mean", "[123.675, 116.28, 103.53]"), ("std", "[58.395, 57.12, 57.375]")],
    },
    role: Role::Pixels,
    check,
    plan,
};

fn layout(args: &Arguments) -> Layout {
    args.constant_choice("output_layout").and_then(Layout::from_name).unwrap_or(Layout::Chw)
}

fn output_channels(args: &Arguments, channels: usize) -> usize {
    if args.is_true("pad_output") { channels.next_power_of_two() } else { channels }
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let channels = cx.input().sides()[2];
    let padded = channels.map(|channels| output_channels(cx.args, channels));
    cx.per_channel("mean", channels)?;
    cx.per_channel("std", channels)?;
    cx.per_channel("fill_values", padded)?;
    if cx.args.constant("std").is_some_and(|std| std.contains(&0.0)) {
        return CheckError::argument("std", ZERO_STD);
    }
    let [height, width] = crop::check_window(cx)?;
    Ok(one(WireType::image(cx.args.dtype(), Some(layout(cx.args)), [height, width, padded])))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let (anchor, mut extent) = crop::plan_window(cx, info.extent())?;
    let (means, stds) =
        (cx.per_channel("mean", extent.channels)?, cx.per_channel("std", extent.channels)?);
    if stds.contains(&0.0) {
        fail!("argument `std`: {ZERO_STD}");
    }
    let (scale, shift) = (cx.number("scale")?, cx.number("shift")? as f32);
    let normalize = means.iter().zip(&stds).map(|(&mean, std)| Normalize {
        mean: mean as f32,
        scale: (scale / std) as f32,
        shift,
    });
    extent.channels = output_channels(cx.args, extent.channels);
    let map = Map {
        input: image.job,
        anchor,
        mirror: [false, cx.flag("mirror")?],
        normalize: Some(normalize.collect()),
        fill: cx.per_channel("fill_values", extent.channels)?,
    };
    let output = TensorInfo::image(cx.args.dtype().unwrap_or(DType::F32), layout(cx.args), extent);
    cx.require_exact_in_f32(image.job, output.dtype)?;
    Ok(one(cx.window(image, map, output)?.into()))
}
