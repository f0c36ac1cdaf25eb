//! Blurs and noise, and what they have in common.

pub mod custom;
pub mod gaussian_blur;
pub mod gaussian_noise;
pub mod jpeg;
pub mod median_blur;
pub mod motion_blur;
pub mod salt_and_pepper;
pub mod sharpness;
pub mod shot_noise;

use super::color::exact;
use super::color::levels::{self, Levels, MAX_VALUE};
use super::color::staging::{JobResult, interleaved};
use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::primitive::compute::Val;
use pasteup_ir::primitive::{Convolve, Primitive, Tap};
use pasteup_ir::tensor::{DType, TensorInfo};

/// Filters an interleaved image.
fn convolve(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    taps: impl IntoIterator<Item = Tap>,
    dtype: DType,
) -> Result<PlannedTensor> {
    let output = TensorInfo { dtype, ..cx.info(from.job).clone() };
    let work = Primitive::Convolve(Convolve { input: from.job, taps: taps.into_iter().collect() });
    Ok(from.with_pixels(cx.emit(work, output)?))
}
