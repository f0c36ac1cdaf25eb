//! The table entries of `warp.cu`.

use super::{Table, image, pixel_bytes};
use pasteup_ir::primitive::{Filter, Warp};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{WARP_TILE, WarpJob};

impl Table {
    pub(super) fn warp(
        &mut self,
        warp: &Warp,
        (address, info): (u64, &TensorInfo),
        target: u64,
        output: &TensorInfo,
        [paste_at, program_at]: [u32; 2],
    ) {
        let fill_at = warp.fill.as_ref().map(|fill| self.append(&pixel_bytes(fill, output.dtype)));
        let job = WarpJob {
            input: image(address, info),
            output: image(target, output),
            matrix: warp.coefficients().into(),
            fills: fill_at.is_some().into(),
            fill_at: fill_at.unwrap_or(0),
            paste_at,
            program_at,
            linear: (warp.filter != Filter::Nearest).into(),
        };
        self.push_job(
            job,
            job.output.height.div_ceil(WARP_TILE[0]) * job.output.width.div_ceil(WARP_TILE[1]),
        );
    }
}
