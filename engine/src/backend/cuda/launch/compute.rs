//! The table entries of `program.cuh`.

use super::{Table, image};
use crate::error::Result;
use crate::primitive::{Compute, JobId};
use crate::tensor::TensorInfo;
use pasteup_kernels::{ComputeJob, Operand};

impl Table {
    pub(super) fn program<'a>(
        &mut self,
        program: &Compute,
        input: impl Fn(JobId) -> Result<(u64, &'a TensorInfo)>,
        target: u64,
        output: &TensorInfo,
    ) -> Result<ComputeJob> {
        let inputs_at = self.align();
        for (&id, place) in program.inputs.iter().zip(&program.places) {
            let ((address, info), [first_y, first_x], [step_y, step_x]) =
                (input(id)?, place.first, place.step);
            let operand = Operand { image: image(address, info), first_y, first_x, step_y, step_x };
            self.bytes.extend_from_slice(bytemuck::bytes_of(&operand));
        }
        Ok(ComputeJob {
            output: image(target, output),
            inputs_at,
            params_at: self.append(&program.params),
        })
    }
}
