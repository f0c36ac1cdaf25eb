//! Rewrites a plan to do less for the same result.

use super::Plan;
use crate::primitive::{Decode, Job, JobId, Primitive, Rect};
use crate::tensor::{Extent, TensorInfo};

impl Plan {
    /// Prunes the plan. With `fuse`, also pushes crops into decoders and fuses jobs.
    #[must_use]
    pub fn optimised(mut self, fuse: bool) -> Self {
        self.prune();
        if fuse {
            self.push_crops_into_decoders();
            self.fuse(|_, _| {});
        }
        self
    }

    /// By job, whether it is one of `jobs` or one of those is computed from it.
    pub fn needed_for(&self, jobs: impl Iterator<Item = JobId>) -> Vec<bool> {
        let mut needed = vec![false; self.jobs.len()];
        jobs.for_each(|job| needed[job] = true);
        for (id, job) in self.jobs.iter().enumerate().rev() {
            if needed[id] {
                job.work.inputs().iter().for_each(|&input| needed[input] = true);
            }
        }
        needed
    }

    /// By job, whether an output needs it.
    pub fn needed(&self) -> Vec<bool> {
        self.needed_for(self.outputs.iter().flat_map(|output| &output.jobs).copied())
    }

    /// Drops the jobs that no output needs.
    pub fn prune(&mut self) {
        let needed = self.needed();
        if !needed.contains(&false) {
            return;
        }
        let new_ids: Vec<usize> = needed
            .iter()
            .scan(0, |next, &needed| {
                let id = *next;
                *next += usize::from(needed);
                Some(id)
            })
            .collect();
        let mut needed = needed.into_iter();
        self.jobs.retain(|_| needed.next() == Some(true));
        let inputs = self.jobs.iter_mut().flat_map(|job| job.work.inputs_mut());
        for job in inputs.chain(self.outputs.iter_mut().flat_map(|output| &mut output.jobs)) {
            *job = new_ids[*job];
        }
    }

    /// Has each decoder give only the part of its image that later jobs read.
    pub fn push_crops_into_decoders(&mut self) {
        if !self.jobs.iter().any(|job| matches!(job.work, Primitive::Decode(_))) {
            return;
        }
        if self.jobs.iter().any(Job::has_windows) {
            self.split_distant_windows();
        }
        let whole = |job: usize| Rect::whole(self.jobs[job].output.extent());
        let mut wanted: Vec<Option<Rect>> = vec![None; self.jobs.len()];
        let mut want = |job: usize, part: Rect| {
            wanted[job] = Some(wanted[job].map_or(part, |rect| rect.union(part)))
        };
        for job in &self.jobs {
            job.work.inputs().iter().for_each(|&input| want(input, part_read(job, whole(input))));
        }
        self.outputs.iter().flat_map(|output| &output.jobs).for_each(|&job| want(job, whole(job)));

        let mut corners = vec![[0; 2]; self.jobs.len()];
        for (id, Job { work, output, .. }) in self.jobs.iter_mut().enumerate() {
            match work {
                Primitive::Decode(decode) => {
                    let window =
                        decodable(decode, wanted[id].unwrap_or(Rect::whole(output.extent())));
                    let extent =
                        Extent { height: window.height, width: window.width, ..output.extent() };
                    *output = TensorInfo::image(output.dtype, output.layout, extent);
                    let (y, x) = (decode.window.y + window.y, decode.window.x + window.x);
                    decode.window = Rect { y, x, ..window };
                    corners[id] = [window.y, window.x];
                }
                Primitive::Resample(resample) => {
                    resample.window.y -= corners[resample.input][0];
                    resample.window.x -= corners[resample.input][1];
                }
                Primitive::Map(map) => {
                    map.anchor =
                        [0, 1].map(|axis| map.anchor[axis] - corners[map.input][axis] as i64)
                }
                _ => {}
            }
        }
    }

    /// Gives each crop of a large image a decoder of its own, if one window around all crops would
    /// be larger than they are together.
    fn split_distant_windows(&mut self) {
        let mut readers = vec![Vec::new(); self.jobs.len()];
        for (id, job) in self.jobs.iter().enumerate() {
            let inputs = job.work.inputs().iter().filter(|&&input| self.jobs[input].has_windows());
            inputs.for_each(|&input| readers[input].push(id));
        }
        self.outputs.iter().flat_map(|output| &output.jobs).for_each(|&job| readers[job].clear());
        let area = |rect: Rect| rect.height as u64 * rect.width as u64;
        for (job, readers) in self.jobs.iter().zip(&mut readers) {
            let part =
                |&reader: &usize| part_read(&self.jobs[reader], Rect::whole(job.output.extent()));
            let parts = readers.iter().map(part);
            if parts.clone().reduce(Rect::union).map_or(0, area) <= parts.map(area).sum() {
                readers.clear();
            }
        }
        // A reader takes the copy at its own place among the readers. Copies follow their original.
        let (mut jobs, mut first_copy) = (Vec::new(), Vec::new());
        for (id, mut job) in std::mem::take(&mut self.jobs).into_iter().enumerate() {
            for input in job.work.inputs_mut() {
                *input = first_copy[*input] + readers[*input].binary_search(&id).unwrap_or(0);
            }
            first_copy.push(jobs.len());
            jobs.extend(std::iter::repeat_n(job, readers[id].len().max(1)));
        }
        let outputs = self.outputs.iter_mut().flat_map(|output| &mut output.jobs);
        outputs.for_each(|job| *job = first_copy[*job]);
        self.jobs = jobs;
    }
}

/// The part of an input that a job reads. `input` is the input's full rectangle.
fn part_read(job: &Job, input: Rect) -> Rect {
    match &job.work {
        Primitive::Resample(resample) => resample.window,
        Primitive::Map(map) => {
            let size = job.output.extent();
            let clip = |anchor: i64, len: usize, limit: usize| {
                let start = anchor.clamp(0, limit as i64);
                (
                    start as usize,
                    ((anchor + len as i64).clamp(start, limit as i64) - start) as usize,
                )
            };
            let (y, height) = clip(map.anchor[0], size.height, input.height);
            let (x, width) = clip(map.anchor[1], size.width, input.width);
            if height == 0 || width == 0 { input } else { Rect { y, x, height, width } }
        }
        _ => input,
    }
}

/// Widens a window for nvJPEG to whole MCUs plus a margin, as it interpolates chroma only within
/// its window.
fn decodable(decode: &Decode, wanted: Rect) -> Rect {
    const RIM: usize = 4;
    let Some(jpeg) = decode.header.baseline_jpeg().filter(|_| decode.prefers_hw_decoder) else {
        return wanted;
    };
    let widen = |start: usize, len: usize, block: usize, limit: usize| {
        let first = start.saturating_sub(RIM) / block * block;
        (first, (start + len + RIM).next_multiple_of(block).min(limit) - first)
    };
    let (y, height) = widen(wanted.y, wanted.height, jpeg.mcu[0], decode.window.height);
    let (x, width) = widen(wanted.x, wanted.width, jpeg.mcu[1], decode.window.width);
    Rect { y, x, height, width }
}
