//! Decoding JPEG on the GPU: with pasteup's own kernels, or with nvJPEG on the card's JPEG engines.

pub mod engines;
pub mod entry;
pub mod nvjpeg;
#[cfg(test)]
mod twin;

use crate::primitive::{Color, Decode, Job, Work};
use crate::tensor::DType;

/// The work of a job whose file and result suit a GPU's decoders.
pub fn plain(job: &Job) -> Option<&Decode> {
    let Work::Decode(decode) = &job.work else { return None };
    let suits = decode.header.plain_jpeg().is_some()
        && job.output.dtype == DType::U8
        && matches!(decode.color, Color::Rgb | Color::Gray | Color::Any);
    suits.then_some(decode)
}
