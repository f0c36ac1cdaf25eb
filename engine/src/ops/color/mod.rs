//! The operators that change colours, and what they have in common.

pub mod color_twist;
pub mod hsv;
pub mod hsv_gains;

use super::*;
use crate::error::fail;
use crate::primitive::compute::Val;
use crate::tensor::DType;

const WAY_OUT: &str = "decode it with `output_type: Rgb`";

/// The check of an operator that needs red, green and blue.
fn check_rgb(cx: &Checking<'_>, dtype: Option<DType>) -> Result<Ports<WireType>, Fault> {
    let (input, [height, width, channels]) = (cx.input(), cx.input().sides());
    if channels.is_some_and(|channels| channels != 3) {
        return Fault::argument("input", format!("it needs 3 channels, not {input}; {WAY_OUT}"));
    }
    Ok(one(input.resized([height, width], dtype)))
}

fn rgb<'t>(pixel: &[Val<'t>]) -> Result<[Val<'t>; 3]> {
    let &[red, green, blue] = pixel else {
        fail!("it needs 3 channels, not {}; {WAY_OUT}", pixel.len())
    };
    Ok([red, green, blue])
}
