//! What the operators that change colours have in common.

use super::*;
use crate::error::fail;
use crate::primitive::{ColorChange, Recolor, Work};
use crate::tensor::{DType, Layout, TensorInfo};

const WAY_OUT: &str = "decode it with `output_type: Rgb`";

pub fn check(cx: &Checking<'_>, dtype: Option<DType>) -> Result<Ports<WireType>, Fault> {
    let (input, [height, width, channels]) = (cx.input(), cx.input().sides());
    if channels.is_some_and(|channels| channels != 3) {
        return Fault::argument("input", format!("it needs 3 channels, not {input}; {WAY_OUT}"));
    }
    Ok(one(input.resized([height, width], dtype)))
}

/// Changes the colours of the node's input, in any layout.
pub fn emit(cx: &mut Planning<'_>, change: ColorChange) -> Result<Ports<Datum>> {
    let (picture, info) = cx.image()?;
    if info.extent().channels != 3 {
        fail!("it needs 3 channels, not {info}; {WAY_OUT}");
    }
    let dtype = cx.args.dtype().unwrap_or(info.dtype);
    let input = cx.recast(picture.job, info.dtype, Layout::Hwc)?;
    let output = TensorInfo::image(dtype, Layout::Hwc, info.extent());
    let changed = cx.emit(Work::Recolor(Recolor { input, change }), output)?;
    Ok(one(picture.with_pixels(cx.recast(changed, dtype, info.layout)?).into()))
}
