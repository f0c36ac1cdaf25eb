//! The CPU back end. Each primitive is a function that makes one sample on one thread.
//!
//! The AVX2 paths are picked at run time, and give the same bytes as the portable ones.

mod blend;
mod cache;
mod convert;
mod executor;
mod map;
mod paste;
mod recolor;
mod resample;
mod simd;
#[cfg(test)]
mod tests;
mod warp;

pub use executor::Executor;

use crate::error::{Error, Result};
use crate::io::codec;
use crate::primitive::{Job, Work};
use crate::tensor::TensorInfo;
use cache::{Copier, Reuse};
use simd::Avx2;

/// The vector instructions that the primitives use on this processor.
pub fn simd_name() -> &'static str {
    if Avx2::detect().is_some() { "AVX2 and F16C" } else { "portable code" }
}

/// The result of an earlier job.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub info: &'a TensorInfo,
    pub bytes: &'a [u8],
}

/// Writes every byte of `out`. `inputs` are the results of `job.work.inputs()`.
fn run_job(job: &Job, inputs: &[Source<'_>], out: &mut [u8], reuse: Reuse) -> Result<()> {
    run_work(&job.work, inputs, &job.output, out, reuse, Avx2::detect())
}

fn run_work(
    work: &Work,
    inputs: &[Source<'_>],
    output: &TensorInfo,
    out: &mut [u8],
    reuse: Reuse,
    avx2: Option<Avx2>,
) -> Result<()> {
    require(
        out.len() == output.byte_len()
            && inputs.len() == work.inputs().len()
            && inputs.iter().all(|input| input.bytes.len() == input.info.byte_len()),
        "its buffers have the wrong size",
    )?;
    if out.is_empty() {
        return Ok(());
    }
    match work {
        Work::Given(tensor) => {
            let bytes = tensor.bytes()?;
            require(bytes.len() == out.len(), "its values have the wrong size")?;
            out.copy_from_slice(&bytes);
            Ok(())
        }
        Work::Decode(decode) => {
            codec::decode(decode, output.dtype, out)?;
            if let Some(table) = &decode.lookup {
                out.iter_mut().for_each(|value| *value = table[usize::from(*value)]);
            }
            Ok(())
        }
        Work::Resample(resample) => resample::run(resample, inputs[0], output, out, avx2),
        Work::Map(map) => map::run(map, inputs[0], output, out, avx2),
        Work::Paste(paste) => paste::run(paste, inputs, output, out, &Copier::new(reuse, avx2)),
        Work::Warp(warp) => warp::run(warp, inputs[0], output, out, avx2),
        Work::Blend(blend) => blend::run(blend, inputs, output, out, avx2),
        Work::Recolor(recolor) => recolor::run(recolor, inputs[0], output, out, avx2),
    }
}

/// Checks a promise of the planner's, so that a broken one is an error and not a panic.
fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::failed(format!("a job is malformed: {otherwise}; please report this bug")))
}
