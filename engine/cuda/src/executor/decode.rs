//! Shares a node's files out between the JPEG kernels, nvJPEG and the CPU.

use super::arena::Region;
use super::{Run, address};
use crate::driver::DeviceBlock;
use crate::jpeg::{self, engines, entry};
use crate::launch::Variant;
use pasteup_codec::baseline::Scan;
use pasteup_ir::error::Result;
use pasteup_ir::executor::lay_out;
use pasteup_ir::primitive::{Decode, Device, JobId};
use pasteup_ir::tensor::{DType, Tensor, TensorInfo};
use pasteup_kernels::{BlockStart, HUFFMAN_SLOTS, JpegJob, JpegTables, Kernel, STREAM_PADDING};
use std::sync::Arc;

/// What a file's table entry points to. It goes back to the arena when the last such file is decoded.
type Scratch = Arc<[Region<DeviceBlock>; 2]>;

/// Table entries that lack only their planes, and whose outputs count from address 0.
pub(super) type Searched = foldhash::HashMap<JobId, (JpegJob, Scratch)>;

/// The sizes of a job's `clean`, `restart_bits`, `symbols` and `starts`.
fn scratch_sizes(job: &JpegJob) -> [usize; 4] {
    [
        (job.len + STREAM_PADDING) as usize,
        size_of::<u32>() * job.restarts as usize,
        size_of::<[u16; 2]>() * HUFFMAN_SLOTS as usize,
        size_of::<BlockStart>() * job.needed as usize,
    ]
}

impl<'a> Run<'a> {
    /// The job's work, if a decoder on the GPU may take it.
    fn for_gpu(&self, job: JobId) -> Option<&'a Decode> {
        jpeg::plain(&self.plan.jobs[job]).filter(|_| !self.damaged.contains(&job))
    }

    fn call(&self, decode: &Decode) -> Option<engines::Call> {
        engines::call(decode).filter(|_| self.executor.gpu.jpeg().is_ok())
    }

    /// Sends those of the files that suit the JPEG kernels, and finds where their blocks start.
    pub(super) fn search(&mut self, jobs: &[JobId]) -> Result<()> {
        let scan = |&job: &JobId| {
            let decode = self.for_gpu(job).filter(|decode| self.call(decode).is_none())?;
            Some((job, decode, Scan::of(&decode.file.bytes, &decode.header)?))
        };
        let mut files: Vec<_> = jobs.iter().filter_map(scan).collect();
        if files.is_empty() {
            return Ok(());
        }
        // A launch takes as long as its longest stream, so those start first.
        files.sort_by_cached_key(|(.., scan)| std::cmp::Reverse(scan.bytes.len()));
        let statuses = Arc::new(self.executor.take(4 * files.len())?);

        let len = size_of::<JpegTables>() * files.len();
        let (mut staging, tables) =
            (self.executor.launcher.take_pinned(len)?, self.executor.take(len)?);
        let parts = staging.bytes_mut().chunks_exact_mut(size_of::<JpegTables>());
        parts.zip(&files).for_each(|(part, (.., scan))| {
            part.copy_from_slice(bytemuck::bytes_of(&entry::tables(scan)))
        });
        self.executor.launcher.stream()?.upload(staging, &tables, len)?;

        let mut entries: Vec<_> =
            files.iter().map(|(_, decode, scan)| entry::job(scan, decode)).collect();
        let (offsets, len) = lay_out(entries.iter().flat_map(scratch_sizes).map(|len| (len, 16)));
        let scratch = self.executor.take(len)?;
        let (_sent, addresses) =
            self.upload_files(files.iter().map(|(_, decode, _)| &decode.file.bytes))?;
        for (at, (entry, own)) in entries.iter_mut().zip(offsets.as_chunks().0).enumerate() {
            let (_, decode, scan) = &files[at];
            entry.tables = tables.address() + (at * size_of::<JpegTables>()) as u64;
            entry.scan = addresses[at] + (decode.file.bytes.len() - scan.bytes.len()) as u64;
            entry.status = statuses.address() + 4 * at as u64;
            [entry.clean, entry.restart_bits, entry.symbols, entry.starts] =
                own.map(|offset| scratch.address() + offset as u64);
        }
        self.executor.table.jpegs(Kernel::Huffman, &entries);
        self.executor.launch(Variant::plain(Kernel::Huffman))?;
        // It takes long, so it starts at once.
        self.executor.launcher.flush()?;

        let jobs: Vec<JobId> = files.iter().map(|&(job, ..)| job).collect();
        let kept = Arc::new([tables, scratch]);
        self.searched
            .extend(jobs.iter().zip(entries).map(|(&job, entry)| (job, (entry, kept.clone()))));
        let statuses = Tensor::new(TensorInfo::plain(DType::I32, &[jobs.len()]), statuses, 0);
        self.unchecked.push((jobs, statuses));
        Ok(())
    }

    /// The CPU gets the files that the GPU won't take, and says what is wrong with them, if anything.
    pub(super) fn decode(&mut self, jobs: &[JobId]) -> Result<()> {
        let (plan, gpu) = (self.plan, self.executor.gpu.clone());
        let (mut for_kernels, mut for_engines, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for &job in jobs {
            if self.searched.contains_key(&job) {
                for_kernels.push(job);
            } else if let Some(call) = self.for_gpu(job).and_then(|decode| self.call(decode)) {
                for_engines.push(job);
                calls.push(call);
            } else {
                self.for_cpu.push(job);
            }
        }
        if calls.is_empty() {
            return self.decode_in_kernels(&for_kernels);
        }
        let tensors = self.allocate(&for_engines)?;
        for ((_, request), tensor) in calls.iter_mut().zip(&tensors) {
            request.target = address(tensor)?;
        }
        // Earlier work on the stream may still use the memory.
        self.executor.launcher.wait()?;
        let answer = gpu.jpeg()?.order(calls);
        let meanwhile = self.decode_in_kernels(&for_kernels).and_then(|()| {
            let mut others = self.for_cpu.clone();
            others.retain(|&job| plan.jobs[job].device == Device::Gpu);
            self.run_cpu_jobs()?;
            self.upload(others.into_iter())
        });
        for ((job, tensor), taken) in for_engines.into_iter().zip(tensors).zip(answer()?) {
            if taken { self.results.put(job, tensor) } else { self.for_cpu.push(job) }
        }
        meanwhile
    }

    fn decode_in_kernels(&mut self, jobs: &[JobId]) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let (mut entries, _scratch): (Vec<_>, Vec<_>) =
            jobs.iter().filter_map(|job| self.searched.remove(job)).unzip();
        let tensors = self.allocate(jobs)?;
        let samples = |entry: &JpegJob| (64 * entry.planes().sum::<u32>() as usize, 16);
        let (offsets, len) = lay_out(entries.iter().map(samples));
        let planes = self.executor.take(len)?;
        for (((&job, tensor), entry), offset) in
            jobs.iter().zip(tensors).zip(&mut entries).zip(offsets)
        {
            entry.planes = planes.address() + offset as u64;
            entry.output += address(&tensor)?;
            self.results.put(job, tensor);
        }
        [Kernel::Idct, Kernel::YCbCr].into_iter().try_for_each(|kernel| {
            self.executor.table.jpegs(kernel, &entries);
            self.executor.launch(Variant::plain(kernel))
        })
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
