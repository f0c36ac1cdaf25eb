//! The table entries of `rearrange.cu`.

use super::Table;
use pasteup_ir::primitive::Piece;
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{REARRANGE_RUN, RearrangeJob, Stride, THREADS};

const WARP: u32 = 32;

/// The fewest axes that visit the same elements in the same order. There is at least one.
fn merged_axes(piece: &Piece) -> Vec<Stride> {
    let mut axes = vec![Stride { len: 1, from: 0, to: 0 }];
    for inner in piece.axes.iter().filter(|axis| axis.len != 1) {
        let span = [inner.from, inner.to].map(|stride| stride.wrapping_mul(inner.len));
        let outer = axes.pop_if(|outer| outer.len == 1 || [outer.from, outer.to] == span);
        let len = inner.len * outer.map_or(1, |outer| outer.len);
        axes.push(Stride { len, from: inner.from, to: inner.to });
    }
    axes
}

impl Table {
    pub(super) fn piece(
        &mut self,
        piece: &Piece,
        (address, info): (u64, &TensorInfo),
        target: u64,
    ) {
        let mut axes = merged_axes(piece);
        let run_axis = axes.iter().position(|axis| axis.len >= REARRANGE_RUN).unwrap_or(0);
        let (run, runs) = (axes[run_axis], axes[run_axis].len.div_ceil(REARRANGE_RUN));
        // Where the inner axes don't fill a warp, runs interleave, so that a warp's elements are neighbours.
        let inner: u32 = axes[run_axis + 1..].iter().map(|axis| axis.len).product();
        let [spread, gap] = if inner < WARP { [1, runs] } else { [REARRANGE_RUN, 1] };
        let [from, to] = [run.from, run.to].map(|stride| stride.wrapping_mul(spread));
        axes[run_axis] = Stride { len: runs, from, to };
        let job = RearrangeJob {
            input: address + (piece.from * info.dtype.size()) as u64,
            output: target + (piece.to * info.dtype.size()) as u64,
            threads: axes.iter().map(|axis| axis.len).product(),
            axes: axes.len() as u32,
            axes_at: self.append(&axes),
            run_axis: run_axis as u32,
            run,
            spread,
            gap,
            unused: 0,
        };
        self.push_job(job, job.threads.div_ceil(THREADS));
    }
}
