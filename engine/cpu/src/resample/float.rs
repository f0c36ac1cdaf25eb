//! Resampling summed in F32.

use super::taps::Taps;
use super::{Window, with_scratch};
use crate::Target;
use crate::convert::{load_f32, store_f32};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Resample;
use pasteup_ir::tensor::TensorInfo;

pub fn run(
    resample: &Resample,
    window: Window<'_>,
    output: &TensorInfo,
    out: Target<'_>,
) -> Result<()> {
    let (from, to) = (window.extent, output.extent());
    let horizontal = Taps::float(&resample.horizontal, from.width, to.width);
    let mut vertical = Taps::float(&resample.vertical, from.height, to.height);
    let rows = vertical.drop_unused(from.height);
    let row_len = to.width * to.channels;
    with_scratch(rows.len().saturating_mul(row_len).saturating_mul(size_of::<f32>()), |scratch| {
        let between: &mut [f32] = bytemuck::cast_slice_mut(scratch);
        let mut values = vec![0.0; from.width * from.channels];
        for (&y, out) in rows.iter().zip(between.chunks_exact_mut(row_len)) {
            load_f32(window.dtype, window.row(y), &mut values);
            match to.channels {
                1 => blend_pixels::<1>(&values, &horizontal, 1, out),
                3 => blend_pixels::<3>(&values, &horizontal, 3, out),
                4 => blend_pixels::<4>(&values, &horizontal, 4, out),
                channels => blend_pixels::<1>(&values, &horizontal, channels, out),
            }
        }
        let mut sums = vec![0.0; row_len];
        let row_bytes = row_len * output.dtype.size();
        out.fill(to.height, row_bytes, |rows, out| {
            for ((first, weights), out) in vertical.part(rows).zip(out.chunks_exact_mut(row_bytes))
            {
                sums.fill(0.0);
                for (row, weight) in between[first * row_len..].chunks_exact(row_len).zip(weights) {
                    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * weight);
                }
                store_f32(&mut sums, output.dtype, out);
            }
        });
    })
}

/// The horizontal pass over one row, `GROUP` of its `channels` at a time.
#[inline(always)]
fn blend_pixels<const GROUP: usize>(
    row: &[f32],
    taps: &Taps<f32>,
    channels: usize,
    out: &mut [f32],
) {
    for ((first, weights), pixel) in taps.iter().zip(out.chunks_exact_mut(channels)) {
        let inputs = &row[first * channels..];
        for (group, out) in pixel.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
            let mut sums = [0.0; GROUP];
            for (input, weight) in inputs.chunks_exact(channels).zip(weights) {
                let values = &input[group * GROUP..][..GROUP];
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * weight);
            }
            *out = sums;
        }
    }
}
