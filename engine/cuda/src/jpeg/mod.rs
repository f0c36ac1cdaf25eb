//! Decoding JPEG on the GPU: with pasteup's own kernels, or with nvJPEG on the card's JPEG engines.

pub mod engines;
pub mod entry;
pub mod nvjpeg;
#[cfg(test)]
mod reference;

use pasteup_ir::primitive::{Color, Decode, Job, Primitive};
use pasteup_ir::tensor::DType;

/// The work of a job whose file and result suit a GPU's decoders.
pub fn plain(job: &Job) -> Option<&Decode> {
    let Primitive::Decode(decode) = &job.work else { return None };
    let suits = decode.header.baseline_jpeg().is_some()
        && job.output.dtype == DType::U8
        && matches!(decode.color, Color::Rgb | Color::Gray | Color::Any);
    suits.then_some(decode)
}
