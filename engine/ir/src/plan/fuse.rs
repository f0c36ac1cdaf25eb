//! Fuses neighbouring jobs, so that their intermediate results are never stored. No result changes.
//!
//! - Neighbouring pixel programs, and the maps between them that don't pad, become one program. Each node's
//!   result is rounded to its type on the way, as storing it would.
//! - A program runs at the end of the resample, warp or paste before it, and a warp reads through a paste.
//!   On a GPU nothing between them is stored. The CPU makes about 100 KB of rows at a time, and of a canvas
//!   only the rows that those read; at steep angles that is all of it.
//! - A result with several readers is stored, unless it is noise, which each reader draws again.

use super::Plan;
use crate::primitive::compute::{PixelProgram, Place, Tracer};
use crate::primitive::{Job, JobId, MAX_EXACT_SIDE, Primitive};
use crate::tensor::DType;

/// Longer programs compile slowly, and gain little.
const MAX_STEPS: usize = 600;
const MAX_INPUTS: usize = 8;
/// A kernel holds a pixel of this many channels in registers.
const MAX_CHANNELS: usize = 4;

impl Plan {
    /// Fuses jobs. The callback gets each fused job and the reader that absorbs it, in running
    /// order.
    pub fn fuse(&mut self, mut on_fuse: impl FnMut(&Job, &Job)) {
        let uses = self.uses();
        for id in 0..self.jobs.len() {
            self.inline_programs(id, &uses, &mut on_fuse);
        }
        self.prune();
        let uses = self.uses();
        for id in 0..self.jobs.len() {
            let reader = &self.jobs[id];
            let Some(&first) = reader.work.inputs().first() else { continue };
            let takes = match (&reader.work, &self.jobs[first].work) {
                (Primitive::PixelProgram(compute), _) => compute.code.is_read_in_place[0],
                (Primitive::Warp(_), Primitive::Paste(_)) => true,
                _ => false,
            };
            if takes && uses[first] == 1 && self.can_stream(first, reader) {
                on_fuse(&self.jobs[first], reader);
                self.jobs[first].is_fused = true;
            }
        }
    }

    /// Whether a job can hand its pixels straight to a reader.
    fn can_stream(&self, id: JobId, reader: &Job) -> bool {
        let (job, size) = (&self.jobs[id], self.jobs[id].output.extent());
        let keeps_type = |&input: &JobId| self.jobs[input].output.dtype == job.output.dtype;
        job.device == reader.device
            && size.channels <= MAX_CHANNELS
            && size.height.max(size.width) <= MAX_EXACT_SIDE
            && match &job.work {
                Primitive::Resample(_) | Primitive::Warp(_) => true,
                Primitive::Paste(paste) => paste.inputs.iter().all(keeps_type),
                _ => false,
            }
    }

    fn inline_programs(&mut self, id: JobId, uses: &[u32], on_fuse: &mut impl FnMut(&Job, &Job)) {
        // A map has faster code of its own, so it becomes a program only to be fused.
        if let Primitive::Map(map) = &self.jobs[id].work {
            let (input, job) = (map.input, &self.jobs[id]);
            let gains = match &self.jobs[input].work {
                Primitive::PixelProgram(_) => self.can_inline(input, job, uses),
                Primitive::Map(_) => {
                    self.can_inline(input, job, uses) && self.map_as_program(input).is_some()
                }
                _ => uses[input] == 1 && self.can_stream(input, job),
            };
            if let Some(program) = gains.then(|| self.map_as_program(id)).flatten() {
                self.jobs[id].work = Primitive::PixelProgram(program);
            }
        }
        let mut at = 0;
        while let Primitive::PixelProgram(own) = &self.jobs[id].work
            && let Some(&input) = own.inputs.get(at)
        {
            let is_wanted = own.joins
                && own.code.is_read_in_place[at]
                && self.can_inline(input, &self.jobs[id], uses);
            let mapped = is_wanted.then(|| self.map_as_program(input)).flatten();
            let (earlier, later) = self.jobs.split_at_mut(id);
            let before = match &earlier[input].work {
                Primitive::PixelProgram(before) if is_wanted => Some(before),
                _ => mapped.as_ref(),
            };
            if let (Some(before), Primitive::PixelProgram(own)) = (before, &mut later[0].work)
                && own.code.instrs.len() + before.code.instrs.len() <= MAX_STEPS
                && own.inputs.len() + before.inputs.len() <= MAX_INPUTS
            {
                own.inline(at, before);
                at += before.inputs.len();
                on_fuse(&earlier[input], &later[0]);
            } else {
                at += 1;
            }
        }
    }

    /// Whether a reader may inline a job. Noise has no inputs, so each reader may generate it
    /// again.
    fn can_inline(&self, id: JobId, reader: &Job, uses: &[u32]) -> bool {
        let job = &self.jobs[id];
        job.work.inputs().is_empty() || uses[id] == 1 && job.device == reader.device
    }

    /// A pixel program equivalent to a map, unless the map pads or copies values that F32 would
    /// change.
    fn map_as_program(&self, id: JobId) -> Option<PixelProgram> {
        let Job { work: Primitive::Map(map), output, .. } = &self.jobs[id] else { return None };
        let input = &self.jobs[map.input].output;
        let (from, to) = (input.extent(), output.extent());
        let fits = |axis: usize, len: usize, room: usize| {
            map.anchor[axis] >= 0
                && map.anchor[axis] as usize + len <= room
                && room <= MAX_EXACT_SIDE
        };
        let is_exact = map.normalize.is_some()
            || !matches!(
                (input.dtype, output.dtype),
                (DType::I32 | DType::I64, _)
                    | (DType::F16, DType::F16)
                    | (DType::BF16, DType::BF16)
            );
        let suits = is_exact
            && output.elements() > 0
            && from.channels == to.channels
            && fits(0, to.height, from.height)
            && fits(1, to.width, from.width);
        let place =
            suits.then(|| Place::of_window(map.anchor, [to.height, to.width], map.mirror))?;
        let tracer = Tracer::default();
        let mut pixel = tracer.input_at(map.input, input, place).ok()?.here();
        for (value, by) in pixel.iter_mut().zip(map.normalize.iter().flatten()) {
            let [mean, scale, shift] =
                [by.mean, by.scale, by.shift].map(|n| tracer.param(n.into()));
            *value = (*value - mean) * scale + shift;
        }
        Some(tracer.finish(&pixel, output.dtype))
    }
}
