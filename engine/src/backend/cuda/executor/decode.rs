//! Shares a node's files out between the JPEG kernels, nvJPEG and the CPU.

use super::Run;
use crate::backend::cuda::jpeg::{self, Scan, engines};
use crate::backend::cuda::launch::{Variant, image};
use crate::backend::{carve, map_in_parallel};
use crate::error::Result;
use crate::primitive::{Decode, Device, JobId};
use crate::tensor::{DType, Tensor, TensorInfo};
use pasteup_kernels::{JpegJob, JpegTables, Kernel};
use std::sync::Arc;

/// Coefficients of more bytes than this are made in two rounds, which halves their memory.
const ONE_ROUND: usize = 96 << 20;

/// The offsets of parts that each start on 16 bytes, and their end.
fn lay_out(lens: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let mut end = 0;
    let place = |len: usize| {
        end += len.next_multiple_of(16);
        end - len.next_multiple_of(16)
    };
    (lens.map(place).collect(), end)
}

impl<'a> Run<'a> {
    /// The CPU gets the files that the GPU won't take, and says what is wrong with them, if anything.
    pub(super) fn decode(&mut self, jobs: &[JobId]) -> Result<()> {
        let (plan, gpu) = (self.plan, self.lane.gpu.clone());
        let (mut for_kernels, mut for_engines, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for &job in jobs {
            match jpeg::plain(&plan.jobs[job]).filter(|_| !self.damaged.contains(&job)) {
                Some(decode)
                    if let Some(call) = engines::call(decode).filter(|_| gpu.jpeg().is_ok()) =>
                {
                    for_engines.push(job);
                    calls.push(call);
                }
                Some(decode) => for_kernels.push((job, decode)),
                None => self.for_cpu.push(job),
            }
        }
        if calls.is_empty() {
            return self.decode_in_kernels(for_kernels);
        }
        let (block, offsets, _) = self.allocate(&for_engines)?;
        for ((_, request), &offset) in calls.iter_mut().zip(&offsets) {
            request.target = block.address() + offset as u64;
        }
        // Earlier work on the stream may still use the block.
        self.lane.stream.wait()?;
        let answer = gpu.jpeg()?.order(calls);
        let meanwhile = self.decode_in_kernels(for_kernels).and_then(|()| {
            let mut others = self.for_cpu.clone();
            others.retain(|&job| plan.jobs[job].device == Device::Gpu);
            self.run_cpu_jobs()?;
            self.upload(others.into_iter())
        });
        for ((job, offset), taken) in for_engines.into_iter().zip(offsets).zip(answer()?) {
            if taken { self.put(job, &block, offset) } else { self.for_cpu.push(job) }
        }
        meanwhile
    }

    fn decode_in_kernels(&mut self, mut files: Vec<(JobId, &'a Decode)>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let jobs: Vec<JobId> = files.iter().map(|&(job, _)| job).collect();
        let (pixels, targets, _) = self.allocate(&jobs)?;
        let target = |job: JobId| targets[jobs.partition_point(|&other| other < job)];
        // A launch takes as long as its longest stream, so those start first, and in the same round.
        files.sort_by_key(|(_, decode)| std::cmp::Reverse(decode.file.bytes.len()));

        let lens = || {
            files.iter().map(|(_, decode)| {
                (size_of::<JpegTables>() + decode.file.bytes.len()).next_multiple_of(16)
            })
        };
        let (offsets, len) = lay_out(lens());
        let (mut staging, sent) = (self.lane.take_pinned(len)?, self.lane.take(len)?);
        let parts = carve(staging.bytes_mut(), &offsets, lens());
        let stage = |(part, &(_, decode)): (&mut [u8], &(JobId, &Decode))| {
            Ok(Scan::of(decode).map(|scan| {
                let (tables, bytes) = part.split_at_mut(size_of::<JpegTables>());
                tables.copy_from_slice(bytemuck::bytes_of(&scan.tables));
                bytes[..scan.bytes.len()].copy_from_slice(scan.bytes);
                scan.job
            }))
        };
        let staged = self
            .threads
            .install(|| map_in_parallel(parts.into_iter().zip(&files).collect(), stage))?;
        self.lane.stream.upload(staging, &sent, len)?;

        let statuses = Arc::new(self.lane.take(4 * files.len())?);
        let (mut taken, mut entries) = (Vec::new(), Vec::new());
        for ((&(job, _), entry), offset) in files.iter().zip(staged).zip(offsets) {
            let Some(entry) = entry else {
                self.for_cpu.push(job);
                continue;
            };
            let output = image(pixels.address() + target(job) as u64, &self.plan.jobs[job].output);
            let status = statuses.address() + 4 * taken.len() as u64;
            entries.push(JpegJob {
                output,
                status,
                tables: sent.address() + offset as u64,
                ..entry
            });
            taken.push(job);
            self.put(job, &pixels, target(job));
        }
        self.launch_rounds(&mut entries)?;
        let statuses = Tensor::new(TensorInfo::plain(DType::I32, &[taken.len()]), statuses, 0);
        self.unchecked.push((taken, statuses));
        Ok(())
    }

    fn launch_rounds(&mut self, entries: &mut [JpegJob]) -> Result<()> {
        // The coefficients, the clean stream with room to read past it, and the restarts.
        let parts = |entry: &JpegJob| {
            [128 * entry.blocks(), entry.len as usize + 32, 4 * entry.restarts as usize]
        };
        let (offsets, all) = lay_out(entries.iter().flat_map(parts));
        let (offsets, _) = offsets.as_chunks::<3>();
        let split = if all > ONE_ROUND {
            offsets.partition_point(|own| own[0] < all / 2)
        } else {
            entries.len()
        };
        let second = offsets.get(split).map_or(all, |own| own[0]);
        let scratch = self.lane.take(second.max(all - second))?;
        for (at, (entry, own)) in entries.iter_mut().zip(offsets).enumerate() {
            let start = if at < split { 0 } else { second };
            [entry.blocks, entry.clean, entry.restart_bits] =
                own.map(|offset| scratch.address() + (offset - start) as u64);
        }
        for round in <[_; 2]>::from(entries.split_at(split)) {
            for kernel in [Kernel::Huffman, Kernel::Idct, Kernel::YCbCr] {
                self.lane.table.jpegs(kernel, round);
                self.lane.launch(Variant { kernel, code: None })?;
            }
        }
        Ok(())
    }

    /// The jobs whose streams the kernels found damaged. The stream has been waited for.
    pub(super) fn newly_damaged(&self) -> Result<Vec<JobId>> {
        let mut damaged = Vec::new();
        for (jobs, statuses) in &self.unchecked {
            let statuses = jobs.iter().zip(statuses.to_vec::<i32>()?);
            damaged.extend(statuses.filter(|&(_, status)| status != 0).map(|(&job, _)| job));
        }
        Ok(damaged)
    }
}
