//! Packs tensors into blocks of memory, and groups a node's jobs into waves by dependency.

use crate::tensor::{Memory, Tensor, TensorInfo};
use crate::{plan::Plan, primitive::JobId};
use std::sync::Arc;

/// Lays parts of some length and alignment end to end. Gives their offsets and the total bytes.
///
/// In a browser `usize` has 32 bits, which a batch can exceed. The total then saturates, so that
/// allocating it fails.
pub fn lay_out(parts: impl Iterator<Item = (usize, usize)>) -> (Vec<usize>, usize) {
    let mut end = 0usize;
    let place = |(len, alignment)| {
        let offset = end.checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
        end = offset.saturating_add(len);
        offset
    };
    (parts.map(place).collect(), end)
}

/// Lays out tensors, each aligned to its element.
pub fn pack<'a>(tensors: impl Iterator<Item = &'a TensorInfo>) -> (Vec<usize>, usize) {
    lay_out(tensors.map(|info| (info.byte_len(), info.dtype.size())))
}

/// Views of `memory` with the types and shapes of `samples`, at the offsets that [`pack`] gives.
pub fn packed_in(memory: Arc<dyn Memory>, samples: &[Tensor]) -> Vec<Tensor> {
    let (offsets, _) = pack(samples.iter().map(Tensor::info));
    let moved = |(sample, offset): (&Tensor, usize)| {
        Tensor::new(sample.info().clone(), memory.clone(), offset)
    };
    samples.iter().zip(offsets).map(moved).collect()
}

/// Splits a block into the parts that [`lay_out`] placed.
pub fn split_block<'a>(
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

/// Groups a node's jobs into waves that each depend only on earlier waves, as an operator may lower
/// to a chain of jobs.
pub fn waves(plan: &Plan, node: &[JobId]) -> Vec<Vec<JobId>> {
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

#[cfg(test)]
mod tests {
    use super::lay_out;
    use crate::tensor::HostBlock;

    #[test]
    fn a_batch_larger_than_the_address_space_is_refused_rather_than_wrapped() {
        let (_, total) = lay_out([(usize::MAX / 120, 4); 130].into_iter());
        let refusal = HostBlock::allocate(total).map(drop).unwrap_err();
        assert!(refusal.to_string().contains("out of memory"), "{refusal}");
    }
}
