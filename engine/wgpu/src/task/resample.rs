//! The entries of `resample.wgsl` and `nearest.wgsl`. WGSL has no f64, so the host finds the weights.

use super::{Entry, PixelSource, Place, Variant, Writer, elements};
use crate::alignment::padded_len;
use pasteup_ir::primitive::{Axis, Filter, Resample};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};
use pasteup_shaders::ShaderKind;
use std::ops::Range;

/// The weights of one axis.
struct Taps {
    /// For each output, plus a sentinel: its first input, and where its weights start.
    spans: Vec<[u32; 2]>,
    weights: Vec<u32>,
    /// The inputs that any output takes.
    reach: Range<usize>,
    most: usize,
}

impl Taps {
    fn new(axis: &Axis, inputs: usize, outputs: usize, is_fixed_point: bool) -> Self {
        let (mut spans, mut weights) = (Vec::with_capacity(outputs + 1), Vec::new());
        let (mut first, mut end, mut most) = (inputs, 0, 0);
        axis.for_each_output(inputs, outputs, |span, own| {
            (first, end, most) = (first.min(span.start), end.max(span.end), most.max(own.len()));
            spans.push([span.start as u32, weights.len() as u32]);
            weights.extend(own.iter().map(|&weight| {
                if is_fixed_point {
                    Axis::fixed_point(weight) as u32
                } else {
                    (weight as f32).to_bits()
                }
            }));
        });
        spans.push([0, weights.len() as u32]);
        Self { spans, weights, reach: first..end, most }
    }

    fn write(&self, entry: &mut Entry) {
        entry.structs(&self.spans);
        entry.structs(&self.weights);
    }
}

impl Writer<'_> {
    /// Writes a resample's entries. `None` if its weights alone might not fit in a buffer.
    pub(super) fn resample(
        &mut self,
        resample: &Resample,
        output: &TensorInfo,
    ) -> Option<PixelSource> {
        let (window, to, source) = (resample.window, output.extent(), self.info(resample.input));
        let axes = [
            (&resample.vertical, window.y, window.height, to.height),
            (&resample.horizontal, window.x, window.width, to.width),
        ];
        let words = axes.map(|(axis, _, inputs, outputs)| {
            ((2.0 * axis.support()).min(inputs as f64) + 3.0) * outputs as f64
        });
        if 4.0 * words[0].max(words[1]) > self.limits.buffer_bytes as f64 {
            return None;
        }
        if axes.iter().all(|(axis, ..)| axis.filter == Filter::Nearest) {
            let input = self.input(resample.input);
            for (axis, start, inputs, outputs) in axes {
                self.entry.list(|entry| {
                    axis.for_each_output(inputs, outputs, |span, _| {
                        entry.sizes([start + span.start])
                    });
                });
            }
            return Some(PixelSource { primitive: ShaderKind::Nearest, input, steps: 0 });
        }
        let is_fixed_point = [source.dtype, output.dtype] == [DType::U8; 2];
        let [down, across] =
            axes.map(|(axis, _, inputs, outputs)| Taps::new(axis, inputs, outputs, is_fixed_point));
        let dtype = if is_fixed_point { DType::U8 } else { DType::F32 };
        let between =
            TensorInfo::image(dtype, Layout::Hwc, Extent { height: down.reach.len(), ..to });

        let mut first = elements(Place::Between, &between);
        first.image(self.place(resample.input), source);
        first.sizes([window.y + down.reach.start, window.x]);
        across.write(&mut first);
        let primitive = ShaderKind::Resample { down: false };
        self.task.passes.push((Variant::plain(primitive, source.dtype, dtype, false), first));
        self.task.between = padded_len(&between);
        self.count_steps(dtype, across.most + 1);

        self.entry.image(Some(Place::Between), &between);
        self.entry.signed([-(down.reach.start as i32), 0]);
        down.write(&mut self.entry);
        Some(PixelSource {
            primitive: ShaderKind::Resample { down: true },
            input: dtype,
            steps: down.most + 1,
        })
    }
}
