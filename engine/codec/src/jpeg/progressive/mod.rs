//! A decoder for progressive JPEG that does only what a window needs, and gives libjpeg's pixels.
//!
//! All scans advance together, a row of MCUs at a time, so the coefficients stay in the cache and
//! memory doesn't grow with the height. The scans stop below the window. [`Coefficients`] is the
//! entropy stage on its own; the transform and the colours are the baseline decoder's.

mod bmi;
mod coefficients;
mod entropy;
mod frame;
#[cfg(test)]
mod tests;

pub use coefficients::Coefficients;
pub use frame::Frame;

use super::baseline::{idct, window};
use pasteup_ir::primitive::Rect;
use pasteup_ir::simd::{Avx2, with_avx2};

/// Writes the window's pixels with 1 or 3 channels. `None` for a damaged stream.
pub fn read(frame: &Frame<'_>, window: Rect, channels: usize, out: &mut [u8]) -> Option<()> {
    read_with(Avx2::detect(), frame, window, channels, out)
}

pub(crate) fn read_with(
    avx2: Option<Avx2>,
    frame: &Frame<'_>,
    window: Rect,
    channels: usize,
    out: &mut [u8],
) -> Option<()> {
    let [_, columns] = window::mcus_of(window, frame.size, frame.luma);
    let steps = frame.steps.map(window::row_major);
    let mut coefficients = Coefficients::new(frame, channels.min(frame.size.channels), avx2)?;
    with_avx2(
        avx2,
        #[inline(always)]
        || {
            window::write(
                window,
                frame.size,
                frame.luma,
                channels,
                out,
                #[inline(always)]
                |row, planes| {
                    coefficients.read_row(row, columns.clone())?;
                    for (component, plane) in planes.iter_mut().enumerate() {
                        let [down, across] = frame.blocks_per_mcu(component);
                        for line in 0..down {
                            let blocks = coefficients.line(component, line);
                            let own = across * columns.start..across * columns.end;
                            for (x, block) in own.clone().zip(&blocks[own]) {
                                let samples = idct::samples(block, &steps[component], avx2);
                                plane.put([row * down + line, x], &samples);
                            }
                        }
                    }
                    Some(())
                },
            )
        },
    )
}
