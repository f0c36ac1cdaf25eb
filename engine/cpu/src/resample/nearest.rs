//! Resampling that only picks pixels.

use super::Window;
use crate::Target;
use crate::convert::convert;
use pasteup_ir::primitive::{Axis, Resample};
use pasteup_ir::tensor::TensorInfo;

pub fn run(resample: &Resample, window: Window<'_>, output: &TensorInfo, out: Target<'_>) {
    let to = output.extent();
    let rows = picks(&resample.vertical, window.extent.height, to.height);
    let columns = picks(&resample.horizontal, window.extent.width, to.width);
    let pixel = to.channels * window.dtype.size();
    let mut picked = vec![0; to.width * pixel];
    let mut held = None;
    let row_bytes = output.byte_len() / to.height;
    out.fill(to.height, row_bytes, |part, out| {
        for (&y, out) in rows[part].iter().zip(out.chunks_exact_mut(row_bytes)) {
            if held.replace(y) != Some(y) {
                let row = window.row(y);
                // A constant length turns each copy from a call into a move.
                match pixel {
                    1 => pick(row, &columns, 1, &mut picked),
                    2 => pick(row, &columns, 2, &mut picked),
                    3 => pick(row, &columns, 3, &mut picked),
                    4 => pick(row, &columns, 4, &mut picked),
                    _ => pick(row, &columns, pixel, &mut picked),
                }
            }
            convert(window.dtype, &picked, output.dtype, out);
        }
    });
}

fn picks(axis: &Axis, inputs: usize, outputs: usize) -> Vec<usize> {
    let mut picks = Vec::with_capacity(outputs);
    axis.for_each_output(inputs, outputs, |span, _| picks.push(span.start));
    picks
}

#[inline(always)]
fn pick(row: &[u8], columns: &[usize], pixel: usize, out: &mut [u8]) {
    for (&x, out) in columns.iter().zip(out.chunks_exact_mut(pixel)) {
        out.copy_from_slice(&row[x * pixel..][..pixel]);
    }
}
