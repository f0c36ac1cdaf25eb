//! Shares a node's files out between the JPEG kernels, nvJPEG and the CPU.

use super::Run;
use crate::jpeg::{self, engines, entry};
use crate::launch::Variant;
use pasteup_codec::baseline::Scan;
use pasteup_ir::error::Result;
use pasteup_ir::executor::lay_out;
use pasteup_ir::primitive::{Decode, Device, JobId};
use pasteup_ir::tensor::{DType, Tensor, TensorInfo};
use pasteup_kernels::{BlockStart, HUFFMAN_SLOTS, JpegJob, JpegTables, Kernel, STREAM_PADDING};
use std::sync::Arc;

/// The sizes of a job's `clean`, `restart_bits`, `symbols`, `starts` and `planes`.
fn rooms(job: &JpegJob) -> [usize; 5] {
    [
        (job.len + STREAM_PADDING) as usize,
        size_of::<u32>() * job.restarts as usize,
        size_of::<[u16; 2]>() * HUFFMAN_SLOTS as usize,
        size_of::<BlockStart>() * job.needed as usize,
        64 * job.planes().sum::<u32>() as usize,
    ]
}

impl Run<'_> {
    /// The CPU gets the files that the GPU won't take, and says what is wrong with them, if anything.
    pub(super) fn decode(&mut self, jobs: &[JobId]) -> Result<()> {
        let (plan, gpu) = (self.plan, self.executor.gpu.clone());
        let (mut for_kernels, mut for_engines, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for &job in jobs {
            match jpeg::plain(&plan.jobs[job]).filter(|_| !self.damaged.contains(&job)) {
                Some(decode)
                    if let Some(call) = engines::call(decode).filter(|_| gpu.jpeg().is_ok()) =>
                {
                    for_engines.push(job);
                    calls.push(call);
                }
                Some(decode) if let Some(scan) = Scan::of(&decode.file.bytes, &decode.header) => {
                    for_kernels.push((job, decode, scan))
                }
                _ => self.for_cpu.push(job),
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
        self.executor.stream.wait()?;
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

    fn decode_in_kernels(&mut self, mut files: Vec<(JobId, &Decode, Scan<'_>)>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        // A launch takes as long as its longest stream, so those start first.
        files.sort_by_cached_key(|(.., scan)| std::cmp::Reverse(scan.bytes.len()));
        let jobs: Vec<JobId> = files.iter().map(|&(job, ..)| job).collect();
        let (pixels, targets, _) = self.allocate(&jobs)?;
        let (_sent, addresses) =
            self.upload_files(files.iter().map(|(_, decode, _)| &decode.file.bytes))?;

        let len = size_of::<JpegTables>() * files.len();
        let (mut staging, tables) = (self.executor.take_pinned(len)?, self.executor.take(len)?);
        let parts = staging.bytes_mut().chunks_exact_mut(size_of::<JpegTables>());
        parts.zip(&files).for_each(|(part, (.., scan))| {
            part.copy_from_slice(bytemuck::bytes_of(&entry::tables(scan)))
        });
        self.executor.stream.upload(staging, &tables, len)?;

        let statuses = Arc::new(self.executor.take(4 * files.len())?);
        let mut entries = Vec::with_capacity(files.len());
        for (at, (job, decode, scan)) in files.iter().enumerate() {
            entries.push(JpegJob {
                tables: tables.address() + (at * size_of::<JpegTables>()) as u64,
                scan: addresses[at] + (decode.file.bytes.len() - scan.bytes.len()) as u64,
                status: statuses.address() + 4 * at as u64,
                ..entry::job(scan, decode, pixels.address() + targets[at] as u64)
            });
            self.put(*job, &pixels, targets[at]);
        }
        let (offsets, len) = lay_out(entries.iter().flat_map(rooms).map(|len| (len, 16)));
        let scratch = self.executor.take(len)?;
        for (entry, own) in entries.iter_mut().zip(offsets.as_chunks().0) {
            [entry.clean, entry.restart_bits, entry.symbols, entry.starts, entry.planes] =
                own.map(|offset| scratch.address() + offset as u64);
        }
        for kernel in [Kernel::Huffman, Kernel::Idct, Kernel::YCbCr] {
            self.executor.table.jpegs(kernel, &entries);
            self.executor.launch(Variant::plain(kernel))?;
        }
        let statuses = Tensor::new(TensorInfo::plain(DType::I32, &[jobs.len()]), statuses, 0);
        self.unchecked.push((jobs, statuses));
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
