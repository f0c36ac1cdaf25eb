//! Cuts a batch into waves, so that only some of its images are on the GPU at their full size at once.
//!
//! A wave decodes some slots' files, and takes them as far as the job that resizes or crops them. All
//! other jobs wait for the last wave, and keep their one launch for the whole batch.

use crate::jpeg;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Device, Job, JobId, Primitive};
use std::ops::Range;

/// How large a part of a batch may be.
#[derive(Clone, Copy)]
struct Limit {
    bytes: usize,
    /// Fewer would leave most of the GPU idle, so a part has this many whatever their bytes.
    files: usize,
}

/// Of decoded pixels and the planes that they come from.
const WAVE: Limit = Limit { bytes: 48 << 20, files: 8 };
/// Of files and what the Huffman search makes of them. That has only one block of threads for a file,
/// so it serves several waves.
const SEARCH: Limit = Limit { bytes: 96 << 20, files: 64 };

#[derive(Default)]
pub(super) struct Wave {
    /// The decoding jobs, of this wave and later ones, whose files are searched before it.
    pub files: Vec<JobId>,
    /// In the plan's order.
    pub jobs: Vec<JobId>,
}

/// The bytes of a decoding job's pixels with their planes, and of its search, if it is for the GPU.
fn needs(job: &Job) -> Option<[usize; 2]> {
    let Primitive::Decode(decode) = &job.work else { return None };
    let whole = decode.header.extent(decode.color, false);
    // The file comes once with its stuffing and once without, and 64 samples have 8 bytes for their start.
    let search = 2 * decode.file.bytes.len() + whole.height * whole.width * whole.channels / 8;
    let pixels = job.output.byte_len();
    // An MCU has one block of each chroma, however many of luma.
    let planes = decode
        .header
        .baseline_jpeg()
        .map_or(0, |jpeg| pixels / 3 + pixels / 3 * 2 / (jpeg.mcu[0] * jpeg.mcu[1] / 64).max(1));
    (job.device == Device::Gpu).then_some([pixels + planes, search])
}

/// Cuts items, which are each some bytes and some files, into few parts of like size.
fn cut(items: &[[usize; 2]], limit: Limit) -> Vec<Range<usize>> {
    let [all_bytes, mut files_left] =
        [0, 1].map(|at| items.iter().map(|item| item[at]).sum::<usize>());
    let share = all_bytes.div_ceil(all_bytes.div_ceil(limit.bytes).max(1));
    let (mut parts, mut first, mut bytes, mut files) = (Vec::new(), 0, 0, 0);
    for (at, [own_bytes, own_files]) in items.iter().enumerate() {
        (bytes, files, files_left) = (bytes + own_bytes, files + own_files, files_left - own_files);
        if at + 1 == items.len() || bytes >= share && files.min(files_left) >= limit.files {
            parts.push(first..at + 1);
            (first, bytes, files) = (at + 1, 0, 0);
        }
    }
    parts
}

pub(super) fn of(plan: &Plan) -> Vec<Wave> {
    let pending = plan.pending();
    let with_needs = |&job: &JobId| Some((job, needs(&plan.jobs[job])?));
    let mut files: Vec<(JobId, [usize; 2])> = pending.iter().filter_map(with_needs).collect();
    files.sort_by_key(|&(job, _)| plan.jobs[job].slot);
    let parts = cut(&Vec::from_iter(files.iter().map(|(_, [pixels, _])| [*pixels, 1])), WAVE);
    let jobs_of = |part: Range<usize>| Vec::from_iter(files[part].iter().map(|&(job, _)| job));
    if parts.len() <= 1 {
        return vec![Wave { files: jobs_of(0..files.len()), jobs: pending }];
    }

    let mut waves: Vec<Wave> = parts.iter().map(|_| Wave::default()).collect();
    let search = |part: &Range<usize>| {
        [files[part.clone()].iter().map(|(_, [_, search])| search).sum(), part.len()]
    };
    for served in cut(&Vec::from_iter(parts.iter().map(search)), SEARCH) {
        waves[served.start].files = jobs_of(parts[served.start].start..parts[served.end - 1].end);
    }
    let mut decoded_in = vec![None; plan.jobs.len()];
    for (wave, part) in parts.iter().enumerate() {
        files[part.clone()].iter().for_each(|&(job, _)| decoded_in[job] = Some(wave));
    }
    for (&job, wave) in pending.iter().zip(assign(plan, &pending, &decoded_in)) {
        // The CPU decodes all its files at once, to fill its threads. Each goes to the GPU in its own wave.
        let is_for_cpu = decoded_in[job].is_some() && jpeg::plain(&plan.jobs[job]).is_none();
        waves[if is_for_cpu { 0 } else { wave.unwrap_or(parts.len() - 1) }].jobs.push(job);
    }
    waves
}

/// For each pending job, the first wave that has its inputs, or `None` if no full-size image waits for it.
fn assign(plan: &Plan, pending: &[JobId], decoded_in: &[Option<usize>]) -> Vec<Option<usize>> {
    let size = |job: JobId| {
        let extent = plan.jobs[job].output.extent();
        [extent.height, extent.width]
    };
    let mut earliest: Vec<usize> = decoded_in.iter().map(|wave| wave.unwrap_or(0)).collect();
    let mut is_full_size: Vec<bool> = decoded_in.iter().map(Option::is_some).collect();
    let mut is_urgent = is_full_size.clone();
    for &job in pending {
        for input in plan.sources(&plan.jobs[job]) {
            earliest[job] = earliest[job].max(earliest[input]);
            is_urgent[job] |= is_full_size[input];
            // A resize to a fixed size ends the wave's work even on an image that happens to have that size.
            is_full_size[job] |= is_full_size[input]
                && size(job) == size(input)
                && !matches!(plan.jobs[job].work, Primitive::Resample(_));
        }
    }
    for &job in pending.iter().rev() {
        if is_urgent[job] {
            plan.sources(&plan.jobs[job]).for_each(|input| is_urgent[input] = true);
        }
    }
    pending.iter().map(|&job| is_urgent[job].then_some(earliest[job])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lens(bytes: &[usize], limit: Limit) -> Vec<usize> {
        let items: Vec<_> = bytes.iter().map(|&bytes| [bytes, 1]).collect();
        cut(&items, limit).iter().map(Range::len).collect()
    }

    #[test]
    fn parts_are_alike_and_none_has_too_few_files() {
        let limit = Limit { bytes: 100, files: 3 };
        assert_eq!(lens(&[], limit), [0; 0]);
        assert_eq!(lens(&[10; 10], limit), [10]);
        assert_eq!(lens(&[10; 12], limit), [6, 6]);
        assert_eq!(lens(&[500; 10], limit), [3, 3, 4]);
        assert_eq!(lens(&[90, 90, 90, 1, 1, 1, 1, 1], limit), [3, 5]);
    }
}
