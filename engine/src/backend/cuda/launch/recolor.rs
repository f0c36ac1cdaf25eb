//! The table entries of `recolor.cu`.

use super::Table;
use crate::primitive::{ColorChange, Recolor};
use crate::tensor::TensorInfo;
use pasteup_kernels::{RECOLOR_PIXELS, RecolorJob};

impl Table {
    pub(super) fn recolor(
        &mut self,
        recolor: &Recolor,
        input: u64,
        target: u64,
        output: &TensorInfo,
    ) {
        let elements = output.elements() as u32;
        let mut job = RecolorJob { input, output: target, elements, ..RecolorJob::default() };
        match recolor.change {
            ColorChange::Matrix(matrix) => job.matrix = matrix.into(),
            ColorChange::Gains(gains) => {
                job.gains = [gains.hue, gains.saturation, gains.value].into();
                job.hue_shift = gains.hue_shift;
            }
        }
        self.push_job(job, elements.div_ceil(3 * RECOLOR_PIXELS));
    }
}
