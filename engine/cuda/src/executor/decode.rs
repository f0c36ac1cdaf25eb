//! Shares a node's files out between the JPEG kernels, nvJPEG and the CPU.

use super::arena::Region;
use super::{Run, address};
use crate::driver::DeviceBlock;
use crate::jpeg::{self, engines, entry};
use crate::launch::Variant;
use pasteup_codec::baseline::Scan;
use pasteup_ir::cache_hints::prefetch;
use pasteup_ir::error::Result;
use pasteup_ir::executor::lay_out;
use pasteup_ir::primitive::{Decode, Device, JobId};
use pasteup_kernels::{BlockStart, HUFFMAN_SLOTS, JpegJob, JpegTables, Kernel, STREAM_PADDING};
use std::sync::Arc;

/// Those of a usual JPEG without metadata.
const HEADER_BYTES: usize = 640;
const STATUS_BYTES: usize = size_of::<i32>();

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

/// The files that suit the JPEG kernels, with their entries. Their tables go to the start of `tables`.
fn parse<'a>(
    candidates: &[(JobId, &'a Decode)],
    tables: &mut [JpegTables],
) -> (Vec<(JobId, &'a Decode)>, Vec<JpegJob>) {
    let (mut files, mut entries) = (Vec::new(), Vec::with_capacity(candidates.len()));
    for (at, &(job, decode)) in candidates.iter().enumerate() {
        // Files are written past the cache.
        if let Some((_, Decode { file, .. })) = candidates.get(at + 1) {
            prefetch(&file.bytes[..file.bytes.len().min(HEADER_BYTES)]);
        }
        if let Some(scan) = &Scan::of(&decode.file.bytes, &decode.header) {
            entry::write_tables(scan, &mut tables[files.len()]);
            entries.push(entry::job(scan, decode));
            files.push((job, decode));
        }
    }
    (files, entries)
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
        let candidate = |&job: &JobId| {
            Some((job, self.for_gpu(job).filter(|decode| self.call(decode).is_none())?))
        };
        let mut candidates: Vec<_> = jobs.iter().filter_map(candidate).collect();
        if candidates.is_empty() {
            return Ok(());
        }
        // A launch takes as long as its longest stream, so those start first.
        candidates.sort_by_cached_key(|(_, decode)| std::cmp::Reverse(decode.file.bytes.len()));
        let len = size_of::<JpegTables>() * candidates.len();
        let mut staging = self.executor.launcher.take_pinned(len)?;
        let (files, mut entries) =
            parse(&candidates, bytemuck::cast_slice_mut(&mut staging.bytes_mut()[..len]));
        if files.is_empty() {
            return Ok(());
        }
        // All searches of a batch share one block, which comes back in one copy.
        let statuses = match &mut self.statuses {
            Some(statuses) => statuses,
            none => none.insert(self.executor.take(STATUS_BYTES * self.plan.jobs.len())?),
        };
        let statuses = statuses.address() + (STATUS_BYTES * self.unchecked.len()) as u64;
        let tables = self.executor.take(len)?;
        self.executor.launcher.stream()?.upload(staging, &tables, len)?;

        let (offsets, len) = lay_out(entries.iter().flat_map(scratch_sizes).map(|len| (len, 16)));
        let scratch = self.executor.take(len)?;
        let (_sent, addresses) =
            self.upload_files(files.iter().map(|(_, decode)| &decode.file.bytes))?;
        for (at, (entry, own)) in entries.iter_mut().zip(offsets.as_chunks().0).enumerate() {
            let (_, decode) = &files[at];
            entry.tables = tables.address() + (at * size_of::<JpegTables>()) as u64;
            entry.scan = addresses[at] + decode.file.bytes.len() as u64 - u64::from(entry.len);
            entry.status = statuses + (STATUS_BYTES * at) as u64;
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
        self.unchecked.extend(jobs);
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

    /// Waits for the stream, and gives the jobs whose streams the kernels found damaged.
    pub(super) fn wait_for_damaged(&mut self) -> Result<Vec<JobId>> {
        let launcher = &mut self.executor.launcher;
        let Some(statuses) = &self.statuses else { return launcher.wait().map(|()| Vec::new()) };
        let len = STATUS_BYTES * self.unchecked.len();
        let staging = launcher.take_pinned(len)?;
        let statuses = launcher.stream()?.download(statuses, staging, len)?;
        let jobs = self.unchecked.iter().zip(statuses.as_chunks().0);
        Ok(jobs.filter(|&(_, &status)| status != [0; STATUS_BYTES]).map(|(&job, _)| job).collect())
    }
}
