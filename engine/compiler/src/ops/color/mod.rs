//! The operators that change colours, and what they have in common.

pub mod auto_contrast;
pub mod brightness_contrast;
pub mod channels;
pub mod clahe;
pub mod color_jitter;
pub mod color_space;
pub mod color_twist;
pub mod equalize;
pub mod exact;
pub mod gamma;
pub mod grayscale;
pub mod hsv;
pub mod hsv_gains;
pub mod invert;
mod lab;
pub mod levels;
pub mod lookup_table;
pub mod posterize;
pub mod solarize;
pub mod staging;

use super::*;
use crate::schema::{Category, PROBABILITY};
use levels::{Levels, MAX_VALUE};
use pasteup_ir::error::fail;
use pasteup_ir::primitive::compute::{Pixel, Tracer, Val};
use pasteup_ir::tensor::{DType, Layout};
use staging::JobResult;

const ADVICE: &str = "decode it with `output_type: Rgb`";

/// The check of an operator that needs red, green and blue.
fn check_rgb(cx: &CheckContext<'_>, dtype: Option<DType>) -> Result<Ports<WireType>, CheckError> {
    let (input, [height, width, channels]) = (cx.input(), cx.input().sides());
    if channels.is_some_and(|channels| channels != 3) {
        return CheckError::argument(
            "input",
            format!("it needs 3 channels, not {input}; {ADVICE}"),
        );
    }
    Ok(one(input.resized([height, width], dtype)))
}

fn rgb<'t>(pixel: &[Val<'t>]) -> Result<[Val<'t>; 3]> {
    let &[red, green, blue] = pixel else {
        fail!("it needs 3 channels, not {}; {ADVICE}", pixel.len())
    };
    Ok([red, green, blue])
}

/// The input's type with another number of channels.
fn with_channels(cx: &CheckContext<'_>, channels: Option<usize>) -> WireType {
    let (input, [height, width, _]) = (cx.input(), cx.input().sides());
    let layout = match (input.layout, channels) {
        (Some(Layout::Hw), None) => None,
        (Some(layout), Some(channels)) => Some(layout.holding(channels)),
        (layout, _) => layout,
    };
    WireType::image(input.dtype, layout, [height, width, channels])
}

/// Refuses a `probability` that would leave samples with different channels on one wire.
fn require_same_channels(args: &Arguments, from: usize, to: usize) -> Result<()> {
    if from != to && args.skips_some() {
        fail!(
            "it gives {to} of its channels, but the samples that pass unchanged keep {from}; \
             give {from}, or drop `probability`"
        );
    }
    Ok(())
}

/// The check of an operator with a `probability` that gives this many channels.
fn check_new_channels(
    cx: &CheckContext<'_>,
    to: Option<usize>,
) -> Result<Ports<WireType>, CheckError> {
    if let (Some(from), Some(to)) = (cx.input().sides()[2], to) {
        require_same_channels(cx.args, from, to)
            .or_else(|cause| CheckError::argument("probability", cause))?;
    }
    Ok(one(with_channels(cx, to)))
}
