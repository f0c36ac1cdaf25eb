//! Moves a batch's results between the host and the device, packing many tensors into each copy.

use super::alignment::padded_len;
use super::memory::{Allocator, lay_out};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::executor::{Results, missing_input};
use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::{Memory, Tensor};
use std::sync::Arc;

type JobTensor = (JobId, Tensor);

impl Allocator {
    /// The distinct results of `jobs` that `wants` accepts, in groups that each fit one buffer.
    /// Empty tensors are left out, and so are those too large for any buffer.
    fn groups(
        &self,
        results: &Results,
        jobs: impl Iterator<Item = JobId>,
        wants: impl Fn(&Tensor) -> bool,
    ) -> Vec<Vec<JobTensor>> {
        let limit = self.device.limits.buffer_bytes;
        let mut jobs: Vec<JobId> = jobs.collect();
        jobs.sort_unstable();
        jobs.dedup();
        let (mut groups, mut room) = (Vec::<Vec<JobTensor>>::new(), 0);
        for (job, tensor) in jobs.into_iter().filter_map(|job| Some((job, results.get(job).ok()?)))
        {
            let len = padded_len(tensor.info());
            if !wants(tensor) || !(1..=limit).contains(&len) {
                continue;
            }
            if len > room {
                groups.push(Vec::new());
                room = limit;
            }
            room -= len;
            groups.last_mut().into_iter().for_each(|group| group.push((job, tensor.clone())));
        }
        groups
    }

    pub async fn upload(
        &self,
        results: &mut Results,
        jobs: impl Iterator<Item = JobId>,
    ) -> Result<()> {
        for group in self.groups(results, jobs, |tensor| self.find(tensor).is_none()) {
            let (offsets, len) = offsets(&group);
            let write = || {
                let block = self.take(len)?;
                let size = wgpu::BufferSize::new(len as u64).ok_or_else(missing_input)?;
                let mut staging =
                    self.device.queue.write_buffer_with(&block.buffer, 0, size).ok_or_else(
                        || Error::failed("cannot copy to the GPU; lower the batch size"),
                    )?;
                for ((_, tensor), &offset) in group.iter().zip(&offsets) {
                    let bytes = tensor.bytes()?;
                    staging.slice(offset..offset + bytes.len()).copy_from_slice(&bytes);
                }
                Ok(block)
            };
            let block = self.device.guarded(write).await?;
            relocate(results, group, Arc::new(block));
        }
        Ok(())
    }

    pub async fn download(
        &self,
        results: &mut Results,
        jobs: impl Iterator<Item = JobId>,
    ) -> Result<()> {
        for group in self.groups(results, jobs, |tensor| self.find(tensor).is_some()) {
            let spans: Vec<_> = group.iter().filter_map(|(_, tensor)| self.find(tensor)).collect();
            let copy = self.device.read(&spans).await?;
            relocate(results, group, Arc::new(copy));
        }
        Ok(())
    }
}

fn offsets(group: &[JobTensor]) -> (Vec<usize>, usize) {
    lay_out(group.iter().map(|(_, tensor)| padded_len(tensor.info())))
}

/// Points a group's results at their copies in `memory`.
fn relocate(results: &mut Results, group: Vec<JobTensor>, memory: Arc<dyn Memory>) {
    let (offsets, _) = offsets(&group);
    for ((job, tensor), offset) in group.into_iter().zip(offsets) {
        results.put(job, Tensor::new(tensor.info().clone(), memory.clone(), offset));
    }
}
