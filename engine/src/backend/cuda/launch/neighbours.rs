//! The table entries of `neighbours.cu`.

use super::{Table, image};
use crate::primitive::Tap;
use crate::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, NeighboursJob};

impl Table {
    pub(super) fn neighbours(
        &mut self,
        taps: &[Tap],
        radius: [usize; 2],
        (address, info): (u64, &TensorInfo),
        output: u64,
    ) {
        let taps: Vec<_> = taps
            .iter()
            .map(|&Tap { down, right, weight }| kernels::Tap { down, right, weight })
            .collect();
        let ([radius_y, radius_x], taps_at) = (radius.map(|n| n as u32), self.append(&taps));
        let job = NeighboursJob {
            input: image(address, info),
            output,
            taps: taps.len() as u32,
            taps_at,
            radius_y,
            radius_x,
        };
        self.push_job(job, (info.elements() as u32).div_ceil(kernels::THREADS));
    }
}
