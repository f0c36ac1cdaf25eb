//! Fills in the job descriptors that `resample.cu` reads: one for each group of a sample's channels.

use super::{Table, channels_per_job, image};
use pasteup_ir::primitive::{Axis, Resample};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, Image, ResampleAxis, ResampleJob};

impl Table {
    pub(super) fn resample(
        &mut self,
        resample: &Resample,
        (input_address, input_info): (u64, &TensorInfo),
        output_address: u64,
        output: &TensorInfo,
        fused_program_at: u32,
    ) {
        let axis = |axis: Axis| ResampleAxis {
            start: axis.start,
            step: axis.step,
            support: axis.support(),
            narrowing: 1.0 / axis.widening(),
            filter: axis.filter as u64,
        };
        let (window, [row_stride, channels, _]) = (resample.window, input_info.strides());
        let group_len = if self.general.is_some() { 1 } else { channels_per_job(channels) };
        for channel in (0..channels).step_by(group_len as usize) {
            let corner =
                (window.y * row_stride + window.x * channels + channel) * input_info.dtype.size();
            let input = Image {
                height: window.height as u32,
                width: window.width as u32,
                ..image(input_address + corner as u64, input_info)
            };
            let output = image(output_address + (channel * output.dtype.size()) as u64, output);
            let blocks = output.height.div_ceil(kernels::RESAMPLE_TILE)
                * output.width.div_ceil(kernels::RESAMPLE_TILE);
            self.push_job(
                ResampleJob {
                    input,
                    output,
                    vertical: axis(resample.vertical),
                    horizontal: axis(resample.horizontal),
                    program_at: fused_program_at.into(),
                },
                blocks,
            );
        }
    }
}
