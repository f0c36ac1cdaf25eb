//! Helpers for operators that lower to several jobs.

use super::*;
use pasteup_ir::primitive::compute::Source;
use pasteup_ir::primitive::{JobId, Primitive, Reduce, Statistic};
use pasteup_ir::tensor::{Extent, TensorInfo};

/// A job's result, for a pixel program to read.
pub struct JobResult {
    pub job: JobId,
    info: TensorInfo,
}

impl JobResult {
    pub fn of(cx: &LowerContext<'_>, job: JobId) -> Self {
        Self { job, info: cx.info(job).clone() }
    }

    pub fn emit(
        cx: &mut LowerContext<'_>,
        work: Primitive,
        dtype: DType,
        size: Extent,
    ) -> Result<Self> {
        let info = TensorInfo::image(dtype, Layout::Hwc, size);
        Ok(Self { job: cx.emit(work, info.clone())?, info })
    }

    /// An image of `[height, width]` from a pixel program, which is given its position.
    pub fn traced(
        cx: &mut LowerContext<'_>,
        dtype: DType,
        [height, width]: [usize; 2],
        program: impl for<'t> FnOnce(&'t Tracer, [Val<'t>; 2]) -> Result<Pixel<'t>>,
    ) -> Result<Self> {
        let tracer = Tracer::default();
        let pixel = program(&tracer, tracer.position())?;
        let size = Extent { height, width, channels: pixel.len() };
        Self::emit(cx, Primitive::PixelProgram(tracer.finish(&pixel, dtype)), dtype, size)
    }

    /// One pixel, with a statistic of each of an image's channels.
    pub fn summary(cx: &mut LowerContext<'_>, input: JobId, statistic: Statistic) -> Result<Self> {
        let size = Extent { height: 1, width: 1, ..cx.info(input).extent() };
        let reduce = Reduce { input, axes: [true, true, false], statistic };
        Self::emit(cx, Primitive::Reduce(reduce), DType::F32, size)
    }

    pub fn size(&self) -> [usize; 2] {
        [self.info.extent().height, self.info.extent().width]
    }

    pub fn source<'t>(&self, tracer: &'t Tracer) -> Result<Source<'t>> {
        tracer.input(self.job, &self.info)
    }

    pub fn first_pixel<'t>(&self, tracer: &'t Tracer) -> Result<Pixel<'t>> {
        Ok(self.source(tracer)?.at([tracer.constant(0.0); 2]))
    }
}

/// Applies an operation that needs interleaved channels to an image in any layout.
pub fn interleaved(
    cx: &mut LowerContext<'_>,
    tensor: &PlannedTensor,
    change: impl FnOnce(&mut LowerContext<'_>, &PlannedTensor) -> Result<PlannedTensor>,
) -> Result<PlannedTensor> {
    let &TensorInfo { dtype, layout, .. } = cx.info(tensor.job);
    let source = tensor.with_pixels(cx.recast(tensor.job, dtype, layout.interleaved())?);
    let changed = change(cx, &source)?;
    Ok(changed.with_pixels(cx.recast(changed.job, cx.info(changed.job).dtype, layout)?))
}

/// Applies steps that differ between samples. Only the first may fuse with earlier programs, or
/// each sequence of steps would compile to its own kernel.
pub fn apply_in_sequence<S>(
    cx: &mut LowerContext<'_>,
    tensor: &PlannedTensor,
    steps: impl IntoIterator<Item = S>,
    apply: impl Fn(&mut LowerContext<'_>, &PlannedTensor, S) -> Result<PlannedTensor>,
) -> Result<PlannedTensor> {
    let mut current = tensor.clone();
    for step in steps {
        let (is_first, first_job) = (current.job == tensor.job, cx.jobs.own.len());
        current = apply(cx, &current, step)?;
        for job in &mut cx.jobs.own[first_job..] {
            if let Primitive::PixelProgram(program) = &mut job.work {
                program.joins &= is_first;
            }
        }
    }
    Ok(current)
}

/// The numbers below `len`, in a random order.
pub fn random_order(stream: &mut pasteup_ir::random::Stream, len: usize) -> SmallVec<[usize; 4]> {
    let mut order: SmallVec<_> = (0..len).collect();
    (1..len).for_each(|last| order.swap(last, stream.below(last + 1)));
    order
}
