//! The CPU back end. Each primitive is a function that makes one sample on one thread.
//!
//! The AVX2 and AVX-512 paths are picked at run time, and give the same bytes as the portable ones.

mod ahead;
mod band;
#[cfg(target_arch = "x86_64")]
mod codegen;
mod compute;
mod convert;
mod executor;
mod jpeg;
mod map;
mod neighbours;
mod paste;
mod resample;
mod simd;
mod statistics;
#[cfg(test)]
mod tests;
mod unchecked;
mod warp;

pub use executor::Executor;
use pasteup_ir::cache_hints::{Copier, Reuse};

use crate::simd::Avx2;
use band::Target;
use compute::Interpreter;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Job, Primitive};
use pasteup_ir::tensor::TensorInfo;
use smallvec::SmallVec;
use std::ops::Range;

/// The vector instructions that the primitives use on this processor.
pub fn simd_name() -> &'static str {
    match Avx2::detect().map(Avx2::avx512) {
        Some(Some(_)) => "AVX-512",
        Some(None) => "AVX2 and F16C",
        None => "portable code",
    }
}

/// The result of an earlier job.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub info: &'a TensorInfo,
    pub bytes: &'a [u8],
}

/// Writes every byte of `out`. `inputs` are the results of [`Plan::sources`].
fn run_job(
    plan: &Plan,
    job: &Job,
    inputs: &[Source<'_>],
    out: &mut [u8],
    reuse: Reuse,
) -> Result<()> {
    let avx2 = Avx2::detect();
    let Some(head) = plan.fused_into(job) else {
        return run_work(&job.work, inputs, &job.output, out, reuse, avx2);
    };
    let Primitive::PixelProgram(program) = &job.work else {
        return run_head(plan, job, inputs, Target::Whole(out), avx2);
    };
    let (for_head, others) = inputs.split_at(plan.sources(head).count());
    let infos = [&head.output].into_iter().chain(others.iter().map(|input| input.info));
    let mut machine = Interpreter::new(program, infos, &job.output, avx2)?;
    let (place, height) = (program.places[0], job.output.extent().height as i64);
    let mut finish = |rows: Range<usize>, bytes: &[u8]| {
        let inputs: SmallVec<[_; 4]> = [Source { info: &head.output, bytes }]
            .into_iter()
            .chain(others.iter().copied())
            .collect();
        let [a, b] = [rows.start, rows.end - 1]
            .map(|row| (row as i64 - i64::from(place.first[0])) * i64::from(place.step[0]));
        let [first, end] = [a.min(b), a.max(b) + 1].map(|row| row.clamp(0, height) as usize);
        machine.run(&inputs, rows.start, first..end, out);
    };
    run_head(plan, head, for_head, Target::Banded(&mut finish), avx2)
}

/// Runs a job that is fused, or has a paste fused into it.
fn run_head(
    plan: &Plan,
    job: &Job,
    inputs: &[Source<'_>],
    target: Target<'_>,
    avx2: Option<Avx2>,
) -> Result<()> {
    let (output, copier) = (&job.output, Copier::new(Reuse::Soon, avx2));
    match (&job.work, plan.fused_into(job)) {
        (
            Primitive::Warp(warp),
            Some(Job { work: Primitive::Paste(paste), output: canvas, .. }),
        ) => {
            let canvas = paste::Canvas::new(paste, inputs, canvas, &copier)?;
            warp::run_through(warp, &canvas, output, target, avx2)
        }
        (Primitive::Warp(warp), _) => warp::run(warp, inputs[0], output, target, avx2),
        (Primitive::Resample(resample), _) => {
            resample::run(resample, inputs[0], output, target, avx2)
        }
        (Primitive::Paste(paste), _) => paste::run(paste, inputs, output, target, &copier),
        _ => require(false, "it can't be fused"),
    }
}

fn run_work(
    work: &Primitive,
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
        Primitive::Constant(tensor) => {
            let bytes = tensor.bytes()?;
            require(bytes.len() == out.len(), "its values have the wrong size")?;
            out.copy_from_slice(&bytes);
            Ok(())
        }
        Primitive::Decode(decode) => match &decode.lookup {
            Some(mask) => pasteup_codec::mask::decode(mask, decode, out),
            None => pasteup_codec::decode(decode, output.dtype, out),
        },
        Primitive::Resample(resample) => {
            resample::run(resample, inputs[0], output, Target::Whole(out), avx2)
        }
        Primitive::Map(map) => map::run(map, inputs[0], output, out, avx2),
        Primitive::Paste(paste) => {
            paste::run(paste, inputs, output, Target::Whole(out), &Copier::new(reuse, avx2))
        }
        Primitive::Warp(warp) => warp::run(warp, inputs[0], output, Target::Whole(out), avx2),
        Primitive::PixelProgram(program) => {
            let mut machine =
                Interpreter::new(program, inputs.iter().map(|input| input.info), output, avx2)?;
            machine.run(inputs, 0, 0..output.extent().height, out);
            Ok(())
        }
        // A user's kernel gets here only if its sample is past the GPU's limits.
        Primitive::Kernel(_) => Err(Error::failed(
            "the sample is too large for this GPU, and a kernel can't run on the CPU; use a smaller size",
        )),
        Primitive::Convolve(convolve) => {
            neighbours::convolve::run(None, convolve, inputs[0], output, out, avx2)
        }
        Primitive::Median(median) => neighbours::median::run(median, inputs[0], output, out, avx2),
        Primitive::Reduce(reduce) => statistics::reduce(reduce, inputs[0], output, out, avx2),
        Primitive::Equalize(equalize) => statistics::equalize(equalize, inputs[0], output, out),
        Primitive::JpegPlanes(planes) => jpeg::planes(planes, inputs[0], output, out, avx2),
        Primitive::JpegPixels(_) => jpeg::pixels(inputs[0], output, out, avx2),
        Primitive::Rearrange(rearrange) => {
            let mut pieces = rearrange.pieces.iter().zip(inputs);
            let copied = pieces
                .try_for_each(|(piece, input)| piece.copy(output.dtype.size(), input.bytes, out));
            require(copied.is_some(), "a piece reaches outside its array")
        }
    }
}

/// Checks an invariant of the plan, so that a planner bug is an error and not a panic.
fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::fault(format_args!("a job is malformed: {otherwise}")))
}
