//! The Crop operator, and the window arguments that CropMirrorNormalize shares.

use super::*;
use crate::ops::wire_type::Side;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::primitive::Map;
use pasteup_ir::tensor::{Extent, TensorInfo};

pub const WINDOW_PARAMS: &[Param] = &[
    Param::float("crop")
        .about("The window's size. A side of 0 is the image's.")
        .arity(Arity::SIZE)
        .pixels(0.0),
    Param::float("crop_h").about("The window's height, in place of `crop`.").pixels(0.0).advanced(),
    Param::float("crop_w").about("The window's width, in place of `crop`.").pixels(0.0).advanced(),
    Param::float("crop_pos_y")
        .about("Where the window is, from top (0) to bottom (1).")
        .default("0.5")
        .range(0.0, 1.0),
    Param::float("crop_pos_x")
        .about("Where the window is, from left (0) to right (1).")
        .default("0.5")
        .range(0.0, 1.0),
    Param::choice("out_of_bounds_policy", &["Error", "Pad", "TrimToShape"])
        .about("What happens when the window is larger than the image.")
        .default("Error")
        .fixed(),
    fill("fill_values")
        .about("The output's value where it is padded: one, or one a channel.")
        .advanced(),
    Param::choice("rounding", &["Round", "Truncate", "HalfEven"])
        .about("How the window's corner becomes whole. HalfEven gives torchvision's central crop.")
        .default("Round")
        .advanced(),
];

pub static CROP: Operator = Operator {
    schema: Schema {
        name: "Crop",
        summary: "Cuts a window out of an image.",
        details: "",
        category: Category::Geometry,
        groups: &[&[IMAGE_INPUT], WINDOW_PARAMS, &[DTYPE, PROBABILITY]],
        ports: IMAGE_PORT,
        starter: &[("crop", "[192, 192]")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.per_channel("fill_values", cx.input().sides()[2])?;
        Ok(one(cx.input().resized(check_window(cx)?, cx.args.dtype())))
    },
    plan: |cx| {
        let (tensor, info) = cx.image()?;
        let (anchor, extent) = plan_window(cx, info.extent())?;
        let fill = cx.per_channel("fill_values", extent.channels)?;
        let map = Map::window(tensor.job, anchor, fill);
        let output = TensorInfo::image(cx.args.dtype().unwrap_or(info.dtype), info.layout, extent);
        Ok(one(cx.window(tensor, map, output)?.into()))
    },
};

const SIDES: [&str; 2] = ["crop_h", "crop_w"];

/// The length of a window's side under the node's policy, or `None` if that refuses it.
fn fit(args: &Arguments, wanted: usize, available: usize) -> Option<usize> {
    match args.constant_choice("out_of_bounds_policy") {
        _ if wanted == 0 => Some(available),
        Some("Pad") => Some(wanted),
        Some("TrimToShape") => Some(wanted.min(available)),
        _ => (wanted <= available).then_some(wanted),
    }
}

const ADVICE: &str = "resize the image first, or set `out_of_bounds_policy` to Pad or TrimToShape";

/// The window's size, as far as it is known before the run.
pub fn check_window(cx: &CheckContext<'_>) -> Result<[Side; 2], CheckError> {
    cx.exclusive(&[&["crop"], &SIDES])?;
    let trims = cx.args.constant_choice("out_of_bounds_policy") == Some("TrimToShape");
    let mut size = [None; 2];
    for axis in 0..2 {
        let name = if cx.args.given("crop") { "crop" } else { SIDES[axis] };
        let wanted = if cx.args.given(name) {
            cx.size(name)[if name == "crop" { axis } else { 0 }]
        } else {
            Some(0)
        };
        size[axis] = match (wanted, cx.input().sides()[axis]) {
            (Some(wanted), Some(available)) => match fit(cx.args, wanted, available) {
                None => {
                    return CheckError::argument(
                        name,
                        format!("{wanted} doesn't fit in {}; {ADVICE}", cx.input()),
                    );
                }
                side => side,
            },
            (wanted, _) => wanted.filter(|&wanted| wanted > 0 && !trims),
        };
    }
    Ok(size)
}

/// The window's top left corner and its size.
pub fn plan_window(cx: &LowerContext<'_>, image: Extent) -> Result<([i64; 2], Extent)> {
    let side =
        |axis: usize| -> Result<f64> { Ok(cx.optional(SIDES[axis])?.map_or(0.0, |[side]| side)) };
    let wanted = cx.optional("crop")?.unwrap_or([side(0)?, side(1)?]).map(|side| side as usize);
    let (Some(height), Some(width)) =
        (fit(cx.args, wanted[0], image.height), fit(cx.args, wanted[1], image.width))
    else {
        fail!(
            "a crop of {}×{} doesn't fit in the {}×{} image; {ADVICE}",
            wanted[0],
            wanted[1],
            image.height,
            image.width
        );
    };
    let rounding = cx.choice("rounding")?;
    let corner = |name: &str, available: usize, taken: usize| -> Result<i64> {
        // DALI holds the position as F32, which decides some ties.
        let exact = f64::from(cx.number(name)? as f32) * (available as f64 - taken as f64);
        Ok(match rounding {
            "Truncate" => exact.trunc(),
            "HalfEven" => exact.round_ties_even(),
            _ => exact.round(),
        } as i64)
    };
    let anchor =
        [corner("crop_pos_y", image.height, height)?, corner("crop_pos_x", image.width, width)?];
    Ok((anchor, Extent { height, width, ..image }))
}
