//! Resampling from U8 to U8 in fixed point, which gives Pillow's pixels.
//!
//! There is one inner loop, which blends whole rows. The horizontal pass transposes a strip of rows
//! so that it can use that loop too, whatever the number of channels.

use super::taps::Taps;
use super::{Window, with_scratch};
use crate::{Avx2, Target};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{Axis, Resample};
use pasteup_ir::tensor::Extent;

/// The rows that are transposed together: one vector of bytes.
pub const STRIP: usize = 32;

pub const HALF: i32 = 1 << (Axis::FIXED_POINT_BITS - 1);

pub fn run(
    resample: &Resample,
    window: Window<'_>,
    to: Extent,
    out: Target<'_>,
    avx2: Option<Avx2>,
) -> Result<()> {
    let from = window.extent;
    let horizontal = Taps::fixed_point(&resample.horizontal, from.width, to.width);
    let mut vertical = Taps::fixed_point(&resample.vertical, from.height, to.height);
    let row_len = to.width * to.channels;
    if let Some(x) = horizontal.as_copy() {
        out.fill(to.height, row_len, |rows, out| {
            blend_rows(
                &window.bytes[x * to.channels..],
                window.stride,
                vertical.part(rows),
                row_len,
                out,
                avx2,
            );
        });
        return Ok(());
    }
    let rows = vertical.drop_unused(from.height);
    let only_horizontal = vertical.as_copy().is_some() && matches!(out, Target::Whole(_));
    let between_len = if only_horizontal { 0 } else { rows.len().saturating_mul(row_len) };
    let strip_lens = [from.width * from.channels, row_len].map(|len| len.saturating_mul(STRIP));
    with_scratch(strip_lens.into_iter().fold(between_len, usize::saturating_add), |scratch| {
        let (columns, scratch) = scratch.split_at_mut(strip_lens[0]);
        let (blended, between) = scratch.split_at_mut(strip_lens[1]);
        let mut out = out;
        let target = match &mut out {
            Target::Whole(out) if only_horizontal => &mut **out,
            _ => &mut *between,
        };
        let pixel = STRIP * to.channels;
        for (rows, target) in rows.chunks(STRIP).zip(target.chunks_mut(STRIP * row_len)) {
            // A short strip repeats its last row.
            let strip = std::array::from_fn(|lane| window.row(rows[lane.min(rows.len() - 1)]));
            rows_to_columns(&strip, columns.as_chunks_mut().0, avx2);
            blend_rows(columns, pixel, horizontal.iter(), pixel, blended, avx2);
            columns_to_rows(blended.as_chunks().0, target, avx2);
        }
        if !only_horizontal {
            out.fill(to.height, row_len, |rows, out| {
                blend_rows(between, row_len, vertical.part(rows), row_len, out, avx2);
            });
        }
    })
}

/// Makes each row of `out`, of `row_len` bytes, from the rows of `source` that its taps name.
fn blend_rows<'t>(
    source: &[u8],
    stride: usize,
    taps: impl Iterator<Item = (usize, &'t [i32])>,
    row_len: usize,
    out: &mut [u8],
    avx2: Option<Avx2>,
) {
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2)
            if row_len >= 64
                && let Some(avx512) = avx2.avx512() =>
        {
            avx512.blend_rows(source, stride, taps, row_len, out)
        }
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if row_len >= 32 => avx2.blend_rows(source, stride, taps, row_len, out),
        _ => {
            let mut sums = vec![0; row_len];
            for ((first, weights), out) in taps.zip(out.chunks_exact_mut(row_len)) {
                sums.fill(HALF);
                for (row, &weight) in source[first * stride..].chunks(stride).zip(weights) {
                    for (sum, &value) in sums.iter_mut().zip(row) {
                        *sum = sum.wrapping_add(weight.wrapping_mul(value.into()));
                    }
                }
                for (out, sum) in out.iter_mut().zip(&sums) {
                    *out = (sum >> Axis::FIXED_POINT_BITS).clamp(0, 255) as u8;
                }
            }
        }
    }
}

fn rows_to_columns(rows: &[&[u8]; STRIP], columns: &mut [[u8; STRIP]], avx2: Option<Avx2>) {
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if columns.len() >= 16 => avx2.rows_to_columns(rows, columns),
        _ => {
            for (lane, row) in rows.iter().enumerate() {
                columns.iter_mut().zip(*row).for_each(|(column, &value)| column[lane] = value);
            }
        }
    }
}

/// Transposes columns back to rows. `rows` holds at most [`STRIP`] rows.
fn columns_to_rows(columns: &[[u8; STRIP]], rows: &mut [u8], avx2: Option<Avx2>) {
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if columns.len() >= 16 => avx2.columns_to_rows(columns, rows),
        _ => {
            for (lane, row) in (0..STRIP).zip(rows.chunks_exact_mut(columns.len())) {
                row.iter_mut().zip(columns).for_each(|(value, column)| *value = column[lane]);
            }
        }
    }
}
