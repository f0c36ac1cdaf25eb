//! Resizes an image, or a region of it, by DALI's rules for the output size.

use super::*;
use crate::ops::resampling::{self, SourceSpan};
use crate::schema::{Category, MAX_SIDE, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::primitive::Rect;

pub static RESIZE: Operator = Operator {
    schema: Schema {
        name: "Resize",
        summary: "Scales an image to a size, or by one side.",
        details: "A side that is left out or 0 follows from `mode`; a negative one mirrors the \
            image. U8 images get Pillow's pixels, with the horizontal pass first. Pillow 13 swaps \
            its passes when the height shrinks far more than the width, and then differs.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("size").about("The size to give.").arity(Arity::SIZE).signed_pixels(),
                Param::float("resize_shorter").about("The length of the shorter side.").pixels(1.0),
                Param::float("resize_longer").about("The length of the longer side.").pixels(1.0),
                Param::float("resize_y").about("The height to give.").signed_pixels().advanced(),
                Param::float("resize_x").about("The width to give.").signed_pixels().advanced(),
                Param::choice("mode", &["Default", "Stretch", "NotLarger", "NotSmaller"])
                    .about(
                        "A side that is left out scales with the other (Default) or stays (Stretch). \
                         NotLarger and NotSmaller keep the aspect ratio, inside or around the size.",
                    )
                    .default("Default"),
                Param::float("max_size").about("The largest size to give.").arity(Arity::SIZE).pixels(1.0).advanced(),
                Param::choice("size_rounding", &["Round", "Truncate"])
                    .about("How a side becomes whole. Truncate gives torchvision's sizes.")
                    .default("Round")
                    .advanced(),
                Param::bool("subpixel_scale")
                    .about("Whether to keep the exact scale of a side that is rounded, about the centre.")
                    .default("false")
                    .advanced(),
                Param::float("roi_start").about("Where the part to show starts. Outside the image, its edge goes on.").arity(Arity::POINT).signed_pixels().advanced(),
                Param::float("roi_end").about("Where the part to show ends. An end before the start mirrors it.").arity(Arity::POINT).signed_pixels().advanced(),
                Param::bool("roi_relative")
                    .about("Whether `roi_start` and `roi_end` are fractions of the image, not pixels.")
                    .default("false")
                    .advanced(),
            ],
            resampling::PARAMS,
            &[PROBABILITY],
        ],
        ports: IMAGE_PORT,
        starter: &[("size", "[256, 256]")],
    },
    role: Role::Pixels,
    check,
    plan,
};

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    cx.needs_one_of(&["size", "resize_shorter", "resize_longer", "resize_y", "resize_x"])?;
    cx.exclusive(&[&["size"], &["resize_y", "resize_x"], &["resize_shorter"], &["resize_longer"]])?;
    cx.exclusive(&[&["resize_shorter", "resize_longer"], &["mode"]])?;
    let exact = matches!(cx.args.constant_choice("mode"), Some("Default" | "Stretch"))
        && !cx.args.given("max_size");
    let size = [(0, "resize_y"), (1, "resize_x")].map(|(axis, single)| {
        let side = cx
            .args
            .constant("size")
            .and_then(|size| size.get(axis))
            .or_else(|| cx.args.constant(single)?.first())?;
        (exact && *side != 0.0 && side.fract() == 0.0).then_some(side.abs() as usize)
    });
    Ok(one(cx.input().resized(size, cx.args.dtype())))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let extent = info.extent();
    let whole = [extent.height as f64, extent.width as f64];
    let unit = if cx.flag("roi_relative")? { whole } else { [1.0; 2] };
    let corner = |name: &str, default: [f64; 2]| -> Result<[f64; 2]> {
        Ok(cx
            .optional::<2>(name)?
            .map_or(default, |point| [0, 1].map(|axis| point[axis] * unit[axis])))
    };
    let (start, end) = (corner("roi_start", [0.0; 2])?, corner("roi_end", whole)?);
    let shown = [0, 1].map(|axis| (end[axis] - start[axis]).abs());
    let usable = |axis: usize| {
        shown[axis] >= 1e-6 && start[axis].abs().max(end[axis].abs()) <= whole[axis].max(MAX_SIDE)
    };
    if !(0..2).all(usable) {
        fail!(
            "the part from {start:?} to {end:?} is empty or far outside the image, {info}; check \
             `roi_start`, `roi_end` and `roi_relative`"
        );
    }

    let (wanted, mode) = match (cx.optional("resize_shorter")?, cx.optional("resize_longer")?) {
        (Some([side]), _) => ([side; 2], "NotSmaller"),
        (_, Some([side])) => ([side; 2], "NotLarger"),
        _ => {
            let side = |name| cx.optional(name).map(|side| side.map_or(0.0, |[side]| side));
            let size: Result<_> =
                cx.optional("size")?.map_or_else(|| Ok([side("resize_y")?, side("resize_x")?]), Ok);
            (size?, cx.choice("mode")?)
        }
    };
    let limit = cx.optional("max_size")?.unwrap_or([f64::INFINITY; 2]);
    let exact = fit(shown, wanted.map(f64::abs), mode, limit);
    let (truncate, subpixel) =
        (cx.choice("size_rounding")? == "Truncate", cx.flag("subpixel_scale")?);
    let stretches = [0, 1].map(|axis| {
        // Nudge up, so that float error doesn't decide the rounding: 0.7 - 0.2 is just under 0.5.
        let side = exact[axis] * (1.0 + 1e-12);
        let pixels = if truncate { side.trunc() } else { side.round() }.max(1.0);
        let len = if subpixel { shown[axis] * pixels / exact[axis].max(0.5) } else { shown[axis] };
        SourceSpan {
            start: start[axis].min(end[axis]) + (shown[axis] - len) / 2.0,
            len,
            pixels: pixels as usize,
            mirrored: (wanted[axis] < 0.0) != (end[axis] < start[axis]),
        }
    });
    resampling::emit(cx, image, Rect::whole(extent), stretches).map(one)
}

/// The output's size before rounding. A `wanted` side of 0 is unspecified.
fn fit(input: [f64; 2], wanted: [f64; 2], mode: &str, limit: [f64; 2]) -> [f64; 2] {
    // With neither side specified, DALI ignores `max_size` too.
    if wanted == [0.0; 2] {
        return input;
    }
    // Multiplying first keeps a side exact when it is a whole number.
    let scaled_by = |axis: usize, side: f64| input.map(|len| len * side / input[axis]);
    let mut sizes =
        (0..2).filter(|&axis| wanted[axis] > 0.0).map(|axis| scaled_by(axis, wanted[axis]));
    let smaller = |a: [f64; 2], b: [f64; 2]| if a[0] <= b[0] { a } else { b };
    let proportional = match mode {
        "NotLarger" => sizes.reduce(smaller),
        "NotSmaller" => sizes.reduce(|a, b| if a[0] >= b[0] { a } else { b }),
        _ => {
            let open = sizes.next().filter(|_| mode == "Default").unwrap_or(input);
            return [0, 1].map(|axis| {
                if wanted[axis] > 0.0 { wanted[axis] } else { open[axis] }.min(limit[axis])
            });
        }
    };
    (0..2).map(|axis| scaled_by(axis, limit[axis])).fold(proportional.unwrap_or(input), smaller)
}
