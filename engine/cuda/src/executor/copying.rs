//! Copies of whole outputs: those that a framework gets, and those that it gives back.

use super::Executor;
use crate::driver::Fence;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::executor::{lay_out, pack, packed_in, split_block};
use pasteup_ir::tensor::{Location, Memory, Tensor, TensorInfo};
use std::sync::Arc;

/// That of CUDA's own allocations, which JAX demands of the arrays that it takes.
const FUNCTION_ALIGNMENT: usize = 256;

/// Another library's array on the GPU, which is only ever copied there.
struct Foreign(u64);

impl Memory for Foreign {
    fn location(&self) -> Location<'_> {
        Location::Cuda(self.0)
    }

    fn read(&self, _: usize, _: &mut [u8]) -> Result<()> {
        Err(Error::fault("a function's result was read before it was copied"))
    }
}

impl Executor {
    /// The samples end to end on the GPU. They are copied only if they don't lie so already.
    pub(super) fn queue_gather(&mut self, samples: Vec<Tensor>) -> Result<Vec<Tensor>> {
        match &Tensor::joined(&samples)[..] {
            [only] if only.cuda_address().is_some() => Ok(samples),
            runs => {
                let block = self.queue_copy(runs, pack(runs.iter().map(Tensor::info)))?;
                Ok(packed_in(block, &samples))
            }
        }
    }

    /// Copies tensors to their offsets in a new block. The caller keeps them until the stream is waited for.
    fn queue_copy(
        &mut self,
        runs: &[Tensor],
        (offsets, len): (Vec<usize>, usize),
    ) -> Result<Arc<dyn Memory>> {
        let block = self.take_lasting(len, true)?;
        if runs.iter().any(|run| run.cuda_address().is_none()) {
            let mut staging = self.launcher.take_pinned(len)?;
            let lens = runs.iter().map(|run| run.info().byte_len());
            let parts = split_block(staging.bytes_mut(), &offsets, lens).into_iter().zip(runs);
            for (part, run) in parts.filter(|(_, run)| run.cuda_address().is_none()) {
                run.read(part)?;
            }
            self.launcher.stream()?.upload(staging, &block, len)?;
        }
        for (run, offset) in
            runs.iter().zip(offsets).filter(|(run, _)| run.cuda_address().is_some())
        {
            self.launcher.stream()?.copy(run, &block, offset)?;
        }
        Ok(Arc::new(block))
    }

    /// Complete copies on the GPU, which a function may read on any stream, change and keep.
    pub fn aligned_copies(&mut self, samples: &[Tensor]) -> Result<Vec<Tensor>> {
        self.gpu.context.enter()?;
        let parts = samples.iter().map(|sample| (sample.info().byte_len(), FUNCTION_ALIGNMENT));
        let (offsets, len) = lay_out(parts);
        let queued = self.queue_copy(samples, (offsets.clone(), len));
        let block = self.launcher.wait().and(queued)?;
        let copy = |(sample, offset): (&Tensor, usize)| {
            Tensor::new(sample.info().clone(), block.clone(), offset)
        };
        Ok(samples.iter().zip(offsets).map(copy).collect())
    }

    /// Complete copies of arrays at these addresses, made once the work queued on `streams` is done.
    /// [`Fence::after`] says what those may be.
    pub fn adopt(
        &mut self,
        arrays: Vec<(TensorInfo, u64)>,
        streams: Option<&[usize]>,
    ) -> Result<Vec<Tensor>> {
        self.launcher.stream()?.follow(&Fence::after(&self.gpu.context, streams)?)?;
        let tensor = |(info, address)| Tensor::new(info, Arc::new(Foreign(address)), 0);
        let arrays = Vec::from_iter(arrays.into_iter().map(tensor));
        let queued = self.queue_copy(&arrays, pack(arrays.iter().map(Tensor::info)));
        Ok(packed_in(self.launcher.wait().and(queued)?, &arrays))
    }
}
