//! The table entries of `program.cuh`.

use super::{Table, image};
use crate::error::Result;
use crate::primitive::JobId;
use crate::primitive::compute::Place;
use crate::tensor::TensorInfo;
use pasteup_kernels::{ComputeJob, MAP_PIXELS, Operand};

impl Table {
    /// Adds a program that runs alone.
    pub(super) fn push_program(&mut self, entry: ComputeJob) {
        self.push_job(entry, (entry.output.height * entry.output.width).div_ceil(MAP_PIXELS));
    }

    pub(super) fn program<'a>(
        &mut self,
        operands: impl Iterator<Item = (JobId, Place)>,
        params: &[f32],
        input: impl Fn(JobId) -> Result<(u64, &'a TensorInfo)>,
        target: u64,
        output: &TensorInfo,
    ) -> Result<ComputeJob> {
        let inputs_at = self.align();
        for (id, place) in operands {
            let ((address, info), [first_y, first_x], [step_y, step_x]) =
                (input(id)?, place.first, place.step);
            let operand = Operand { image: image(address, info), first_y, first_x, step_y, step_x };
            self.bytes.extend_from_slice(bytemuck::bytes_of(&operand));
        }
        Ok(ComputeJob { output: image(target, output), inputs_at, params_at: self.append(params) })
    }
}
