//! The back ends, which run plans and know nothing of operators.

pub mod cpu;
#[cfg(not(target_arch = "wasm32"))]
pub mod cuda;
mod results;
#[cfg(not(target_arch = "wasm32"))]
pub mod wgpu;

pub use results::Results;

use crate::error::Error;
use crate::parallel::map_in_parallel;
use crate::tensor::TensorInfo;
#[cfg(not(target_arch = "wasm32"))]
use crate::{plan::Plan, primitive::JobId};

/// What poisoned memory is filled with.
const POISON: u8 = 0xcd;

fn missing_input() -> Error {
    Error::failed("a job ran before its input was ready; this is a fault in pasteup")
}

/// Lays tensors end to end, each aligned to its element. Gives their offsets and the total bytes.
fn pack<'a>(tensors: impl Iterator<Item = &'a TensorInfo>) -> (Vec<usize>, usize) {
    let mut end = 0usize;
    let place = |info: &TensorInfo| {
        let offset = end.next_multiple_of(info.dtype.size());
        end = offset + info.byte_len();
        offset
    };
    (tensors.map(place).collect(), end)
}

/// Splits a block into the parts that [`pack`] laid out.
fn carve<'a>(
    mut block: &'a mut [u8],
    offsets: &[usize],
    lens: impl Iterator<Item = usize>,
) -> Vec<&'a mut [u8]> {
    let mut consumed = 0;
    let part = |(&offset, len): (&usize, usize)| {
        let (part, rest) = std::mem::take(&mut block)[offset - consumed..].split_at_mut(len);
        (block, consumed) = (rest, offset + len);
        part
    };
    offsets.iter().zip(lens).map(part).collect()
}

/// A node's jobs, in groups that each need only those before. An operator may lower to a few in a row.
#[cfg(not(target_arch = "wasm32"))]
fn waves(plan: &Plan, node: &[JobId]) -> Vec<Vec<JobId>> {
    let (mut waves, mut depths) = (Vec::<Vec<JobId>>::new(), Vec::with_capacity(node.len()));
    for &job in node {
        let own = plan.sources(&plan.jobs[job]).filter_map(|input| node.binary_search(&input).ok());
        let depth = own.map(|at| depths[at] + 1).max().unwrap_or(0);
        depths.push(depth);
        waves.resize_with(waves.len().max(depth + 1), Vec::new);
        waves[depth].push(job);
    }
    waves
}
