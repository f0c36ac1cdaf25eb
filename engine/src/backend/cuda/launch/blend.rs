//! The table entries of `blend.cu`.

use super::Table;
use crate::backend::missing_input;
use crate::error::Result;
use crate::primitive::{Blend, JobId};
use crate::tensor::TensorInfo;
use pasteup_kernels::{BLEND_BYTES, BlendJob};

impl Table {
    pub(super) fn blend<'a>(
        &mut self,
        blend: &Blend,
        input: impl Fn(JobId) -> Result<(u64, &'a TensorInfo)>,
        target: u64,
        output: &TensorInfo,
    ) -> Result<()> {
        let (a, b, mask) = match *blend.inputs {
            [a, b] => (a, b, 0),
            [a, b, mask] => (a, b, input(mask)?.0),
            _ => return Err(missing_input()),
        };
        let extent = output.extent();
        let job = BlendJob {
            a: input(a)?.0,
            b: input(b)?.0,
            mask,
            output: target,
            elements: output.elements() as u32,
            pixel_elements: output.strides()[1] as u32,
            pixels: (extent.height * extent.width) as u32,
            weight: blend.weight,
        };
        self.push_job(job, (output.byte_len() as u32).div_ceil(BLEND_BYTES));
        Ok(())
    }
}
