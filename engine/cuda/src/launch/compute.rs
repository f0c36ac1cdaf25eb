//! The table entries of `program.cuh` and `interpreter.cu`.

use super::{Table, image};
use crate::interpreter;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::JobId;
use pasteup_ir::primitive::compute::{PixelIr, PixelProgram, Place};
use pasteup_ir::tensor::{DType, TensorInfo};
use pasteup_kernels::{
    ComputeJob, InterpreterJob, Kernel, MAX_CHANNELS, Operand, POINTWISE_PIXELS, PROGRAM_PIXELS,
};

/// The kernel of a program that runs alone. `first` is its first input, if it has any.
pub(super) fn kernel(program: &PixelProgram, first: &TensorInfo, output: &TensorInfo) -> Kernel {
    let (from, to) = (first.extent(), output.extent());
    let has_byte_pixels = |info: &TensorInfo| {
        let channels = info.extent().channels;
        info.dtype == DType::U8
            && info.strides()[1] == channels
            && channels <= MAX_CHANNELS as usize
    };
    let is_pointwise = program.places.first() == Some(&Place::SAME)
        && program.code.is_read_in_place[0]
        && (from.height, from.width) == (to.height, to.width)
        && has_byte_pixels(first)
        && has_byte_pixels(output);
    if is_pointwise {
        Kernel::Pointwise { channels: from.channels as u32 }
    } else {
        Kernel::Compute
    }
}

impl Table {
    /// Adds a program that runs alone.
    pub(super) fn push_program(&mut self, entry: ComputeJob, kernel: Kernel) {
        let per_block = if kernel == Kernel::Compute { PROGRAM_PIXELS } else { POINTWISE_PIXELS };
        self.push_job(entry, (entry.output.height * entry.output.width).div_ceil(per_block));
    }

    pub(super) fn push_interpreted(
        &mut self,
        program: ComputeJob,
        code: &'static PixelIr,
    ) -> Result<()> {
        let [steps, steps_at] = match self.steps {
            Some((latest, place)) if latest == code => place,
            _ => {
                let steps = interpreter::steps(code)
                    .ok_or_else(|| Error::fault("a program is too large for the interpreter"))?;
                [steps.len() as u32, self.append(&steps)]
            }
        };
        self.steps = Some((code, [steps, steps_at]));
        let blocks = (program.output.height * program.output.width).div_ceil(PROGRAM_PIXELS);
        self.push_job(InterpreterJob { program, steps, steps_at }, blocks);
        Ok(())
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
