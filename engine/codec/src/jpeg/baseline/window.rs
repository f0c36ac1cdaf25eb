//! The MCUs that a window needs, and the window's pixels from rows of those.
//!
//! `luma` is the number of luma blocks in an MCU, down and across.

use super::entropy::ZIGZAG;
use super::ycbcr::{Converter, Plane};
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::Extent;
use std::ops::Range;

/// The image's MCUs, down and across.
pub fn mcus(size: Extent, luma: [usize; 2]) -> [usize; 2] {
    [size.height.div_ceil(8 * luma[0]), size.width.div_ceil(8 * luma[1])]
}

/// The rows and the columns of MCUs that a window needs.
pub fn mcus_of(window: Rect, size: Extent, luma: [usize; 2]) -> [Range<usize>; 2] {
    // Upsampling subsampled chroma reads the neighbouring sample too.
    let span = |first: usize, len: usize, side: usize, luma: usize| {
        let (rim, mcu) = (luma - 1, 8 * luma);
        first.saturating_sub(rim) / mcu..(first + len + rim).min(side).div_ceil(mcu)
    };
    [
        span(window.y, window.height, size.height, luma[0]),
        span(window.x, window.width, size.width, luma[1]),
    ]
}

/// A quantisation table in row-major order.
pub fn row_major(stored: &[u8; 64]) -> [i32; 64] {
    let mut steps = [0; 64];
    ZIGZAG.iter().zip(stored).for_each(|(&at, &step)| steps[usize::from(at)] = step.into());
    steps
}

/// Writes the window's pixels with 1 or 3 channels. `fill` puts a row of MCUs into the planes,
/// which are the luma alone if the file or the output is grey.
#[inline(always)]
pub fn write(
    window: Rect,
    size: Extent,
    luma: [usize; 2],
    channels: usize,
    out: &mut [u8],
    mut fill: impl FnMut(usize, &mut [Plane]) -> Option<()>,
) -> Option<()> {
    let [rows, columns] = mcus_of(window, size, luma);
    let blocks = [luma, [1, 1], [1, 1]].into_iter().take(channels.min(size.channels));
    let mut planes: Vec<_> = blocks.map(|blocks| Plane::new(blocks, &columns)).collect();
    let mut converter = Converter::new(luma, size, window);
    let mut out_rows = (window.y..).zip(out.chunks_exact_mut(window.width * channels)).peekable();
    for row in rows.clone() {
        fill(row, &mut planes)?;
        // With subsampled chroma, an MCU row's last pixel row needs the next MCU row too.
        let ready =
            if row + 1 == rows.end { usize::MAX } else { (8 * (row + 1) - 1) * luma[0] + 1 };
        while let Some((y, out)) = out_rows.next_if(|&(y, _)| y < ready) {
            converter.row(&planes, y, out);
        }
    }
    Some(())
}
