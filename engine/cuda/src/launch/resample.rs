//! The table entries of `resample.cu`.

use super::{Table, image, lanes};
use pasteup_ir::primitive::{Axis, Resample};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, Image, ResampleAxis, ResampleJob};

impl Table {
    pub(super) fn resample(
        &mut self,
        resample: &Resample,
        (address, info): (u64, &TensorInfo),
        target: u64,
        output: &TensorInfo,
        program_at: u32,
    ) {
        let axis = |axis: Axis| ResampleAxis {
            start: axis.start,
            step: axis.step,
            support: axis.support(),
            narrowing: 1.0 / axis.widening(),
            filter: axis.filter as u64,
        };
        let (window, [row_stride, channels, _]) = (resample.window, info.strides());
        let lanes = if self.general.is_some() { 1 } else { lanes(channels) };
        for channel in (0..channels).step_by(lanes as usize) {
            let corner =
                (window.y * row_stride + window.x * channels + channel) * info.dtype.size();
            let input = Image {
                height: window.height as u32,
                width: window.width as u32,
                ..image(address + corner as u64, info)
            };
            let output = image(target + (channel * output.dtype.size()) as u64, output);
            let blocks = output.height.div_ceil(kernels::RESAMPLE_TILE)
                * output.width.div_ceil(kernels::RESAMPLE_TILE);
            self.push_job(
                ResampleJob {
                    input,
                    output,
                    vertical: axis(resample.vertical),
                    horizontal: axis(resample.horizontal),
                    program_at: program_at.into(),
                },
                blocks,
            );
        }
    }
}
