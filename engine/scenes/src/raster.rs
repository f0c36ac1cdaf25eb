//! Anti-aliased polygon coverage.

use std::ops::Range;

use super::geometry::{Bounds, Point};

/// Scanlines per pixel. Coverage along each is exact.
const SCANLINES: f32 = 4.0;

/// The nearest integer to a value within four million of zero. Adding 1.5 × 2²³ leaves it in the
/// low bits, which is several times faster than a saturating cast.
#[inline]
pub fn nearest(value: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// The pixels within `0..limit` that touch `from..to`.
pub fn pixels(from: f32, to: f32, limit: usize) -> Range<usize> {
    (from as usize).min(limit)..((to + 1.0) as usize).min(limit)
}

/// Calls `plot(x, y, coverage)` for each pixel of a `width` by `height` grid that `shape` touches.
pub fn scan(shape: &[Point], width: usize, height: usize, mut plot: impl FnMut(usize, usize, f32)) {
    let Bounds { min, max } = Bounds::of(shape);
    let (columns, rows) = (pixels(min.x, max.x, width), pixels(min.y, max.y, height));
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    let steps = coverage_steps(shape, &columns, &rows);
    for (y, row) in rows.zip(steps.chunks(columns.len() + 2)) {
        let mut winding = 0.0;
        for (x, step) in columns.clone().zip(row) {
            winding += step;
            if winding.abs() > 1e-3 {
                plot(x, y, winding.abs().min(1.0));
            }
        }
    }
}

/// How much the coverage changes from each pixel to the next, with two spare columns in each row.
fn coverage_steps(shape: &[Point], columns: &Range<usize>, rows: &Range<usize>) -> Vec<f32> {
    let stride = columns.len() + 2;
    let mut steps = vec![0.0; stride * rows.len()];
    let (lines, right) = (rows.len() as f32 * SCANLINES, columns.len() as f32);
    let (left, first_row) = (columns.start as f32, rows.start as f32);
    let scanline = |y: f32| nearest(((y - first_row) * SCANLINES).clamp(0.0, lines));
    let Some(&last) = shape.last() else { return steps };
    let mut from = last;
    for &to in shape {
        let (top, bottom, sign) = if from.y < to.y { (from, to, 1.0) } else { (to, from, -1.0) };
        from = to;
        let slope = (bottom.x - top.x) / (bottom.y - top.y);
        for line in scanline(top.y)..scanline(bottom.y) {
            let y = first_row + (line as f32 + 0.5) / SCANLINES;
            let x = (top.x + (y - top.y) * slope - left).clamp(0.0, right);
            let subpixel = nearest(x * 256.0) as usize;
            let spill = (subpixel % 256) as f32 / 256.0;
            let at = line as usize / SCANLINES as usize * stride + subpixel / 256;
            steps[at] += sign / SCANLINES * (1.0 - spill);
            steps[at + 1] += sign / SCANLINES * spill;
        }
    }
    steps
}
