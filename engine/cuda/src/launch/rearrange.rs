//! The table entries of `rearrange.cu`.

use super::Table;
use pasteup_ir::primitive::{Piece, Stride};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, RearrangeJob};

impl Table {
    pub(super) fn piece(
        &mut self,
        piece: &Piece,
        (address, info): (u64, &TensorInfo),
        target: u64,
    ) {
        let axes: Vec<_> = piece
            .axes
            .iter()
            .map(|&Stride { len, from, to }| kernels::Stride { len, from, to })
            .collect();
        let job = RearrangeJob {
            input: address + (piece.from * info.dtype.size()) as u64,
            output: target + (piece.to * info.dtype.size()) as u64,
            elements: piece.elements() as u32,
            axes: axes.len() as u32,
            axes_at: self.append(&axes).into(),
        };
        self.push_job(job, job.elements.div_ceil(kernels::THREADS));
    }
}
