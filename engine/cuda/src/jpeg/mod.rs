//! Decoding JPEG on the GPU: with pasteup's own kernels, or with nvJPEG on the card's JPEG engines.
//!
//! Files are read into slabs of pinned memory, which go to the GPU as they are, and the host parses only
//! their headers. Three kernels do the rest for the whole batch:
//!
//! 1. `huffman.cu` gives each file one block of threads, which remove the stuffing and start at fixed bits.
//!    Huffman codes resynchronise by themselves, so each thread walks again from where the one before it
//!    ended, until no end moves. A prefix sum numbers the image's blocks, and the kernel notes where each
//!    starts and its DC value. It reads no other value, so one step skips several codes.
//! 2. `idct.cu` gives each block inside the crop one thread, which decodes its coefficients into shared
//!    memory and transforms them.
//! 3. `ycbcr.cu` interpolates the chroma, converts the colours, and writes the crop upright.
//!
//! They use libjpeg's integer arithmetic. The CPU's decoder is the reference for the last two, and
//! `reference.rs` for the first. A damaged stream sets a flag, which is read only when the batch is done.
//!
//! A file is sent whole, as only decoding it tells where its crop ends. The crop is stored as RGB for the
//! resampler, which would otherwise convert each pixel once for every tap that reads it.
//!
//! One thread feeds nvJPEG for all executors, with one call for each kind of subsampling: a mixed call runs
//! at a quarter of the speed. On Hopper the engines can write before earlier work on a stream is done, so
//! an executor waits before it hands them memory.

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
