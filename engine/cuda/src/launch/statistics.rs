//! Fills in the job descriptors that `reduce.cu` and `equalize.cu` read from a launch's table.

use super::{Table, image};
use pasteup_ir::primitive::{Equalize, EqualizeRule, Reduce};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{Axes, EqualizeJob, ReduceJob, THREADS};

/// The stride of three `(length, stride)` axes, if they can be flattened into one.
fn even_stride(axes: [(usize, usize); 3]) -> Option<usize> {
    let mut axes = axes.into_iter().rev().filter(|&(len, _)| len > 1);
    let (len, stride) = axes.next()?;
    axes.try_fold(len * stride, |span, (len, next)| (next == span).then_some(len * next))?;
    Some(stride)
}

impl Table {
    pub(super) fn reduce(
        &mut self,
        reduce: &Reduce,
        (input, info): (u64, &TensorInfo),
        output: u64,
    ) {
        let [kept, over] = reduce.split(info).map(|axes| {
            let [(outer, outer_stride), (middle, middle_stride), (inner, inner_stride)] =
                axes.map(|(len, stride)| (len as u32, stride as u32));
            Axes {
                count: outer * middle * inner,
                middle,
                inner,
                outer_stride,
                middle_stride,
                inner_stride,
            }
        });
        let threads = if over.count < THREADS { 1 } else { THREADS };
        let stride = even_stride(reduce.split(info)[1]).unwrap_or(0) as u32;
        let statistic = reduce.statistic as u64;
        let job = ReduceJob { input, output, kept, over, threads, stride, statistic };
        self.push_job(job, kept.count.div_ceil(THREADS / threads));
    }

    pub(super) fn equalize(
        &mut self,
        equalize: &Equalize,
        (address, info): (u64, &TensorInfo),
        output: u64,
    ) {
        let (rule, limit) = match equalize.rule {
            EqualizeRule::Stepped => (0, 0),
            EqualizeRule::Stretched => (1, 0),
            EqualizeRule::Limited(limit) => (2, limit),
        };
        let [[down, across], [tile_height, tile_width]] =
            [equalize.tiles, equalize.tile].map(|pair| pair.map(|n| n as u32));
        let input = image(address, info);
        let job =
            EqualizeJob { input, output, across, tile_height, tile_width, rule, limit, unused: 0 };
        self.push_job(job, down * across * input.channels);
    }
}
