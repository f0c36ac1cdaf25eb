//! From rows of samples to rows of pixels, with libjpeg's interpolated chroma.

use super::idct::Square;
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::Extent;
use std::ops::Range;

/// One component's samples. A decoder keeps the latest two rows of MCUs, as far across as its window needs.
pub struct Plane<Samples = Vec<u8>> {
    samples: Samples,
    pitch: usize,
    /// Masks a row's number to its index in the ring buffer.
    row_mask: usize,
    /// The component's column at which the plane starts.
    left: usize,
}

impl Plane {
    /// `blocks` is the component's number of blocks in one MCU, down and across.
    pub fn new(blocks: [usize; 2], columns: &Range<usize>) -> Self {
        let (rows, pitch) = (16 * blocks[0], 8 * blocks[1] * columns.len());
        let left = 8 * blocks[1] * columns.start;
        Self { samples: vec![0; rows * pitch], pitch, row_mask: rows - 1, left }
    }

    /// Stores a block at `[down, across]`, counted in the component's blocks.
    #[inline(always)]
    pub fn put(&mut self, [down, across]: [usize; 2], block: &Square<u8>) {
        let start = ((8 * down) & self.row_mask) * self.pitch + 8 * across - self.left;
        for (y, row) in block.iter().enumerate() {
            self.samples[start + y * self.pitch..][..8].copy_from_slice(row);
        }
    }
}

impl<Samples: AsRef<[u8]>> Plane<Samples> {
    /// A plane that holds all its rows, rather than a ring buffer.
    pub fn whole(samples: Samples, pitch: usize) -> Self {
        Self { samples, pitch, row_mask: usize::MAX, left: 0 }
    }

    #[inline(always)]
    fn row(&self, y: usize, columns: Range<usize>) -> &[u8] {
        &self.samples.as_ref()[(y & self.row_mask) * self.pitch + columns.start - self.left..]
            [..columns.len()]
    }
}

/// Upsamples chroma and converts YCbCr to RGB, for the rows of a window.
pub struct Converter {
    /// Luma blocks in an MCU, down and across.
    luma: [usize; 2],
    /// The size of the whole image.
    size: Extent,
    columns: Range<usize>,
    /// A chroma row, interpolated vertically and scaled by 4.
    sums: Vec<u16>,
    /// A row of Cb and one of Cr, at full resolution.
    chroma: [Vec<u8>; 2],
}

impl Converter {
    pub fn new(luma: [usize; 2], size: Extent, window: Rect) -> Self {
        let (columns, room) = (window.x..window.x + window.width, window.width + 4);
        Self { luma, size, columns, sums: vec![0; room], chroma: [vec![0; room], vec![0; room]] }
    }

    /// `planes` are the luma alone, or all three. `out` has one channel or three.
    #[inline(always)]
    pub fn row(&mut self, planes: &[Plane<impl AsRef<[u8]>>], y: usize, out: &mut [u8]) {
        let luma = planes[0].row(y, self.columns.clone());
        match planes {
            [_] if out.len() == luma.len() => out.copy_from_slice(luma),
            [_, blue, red] if self.luma == [1, 1] => {
                convert(
                    luma,
                    blue.row(y, self.columns.clone()),
                    red.row(y, self.columns.clone()),
                    out,
                );
            }
            [_, blue, red] => {
                let skipped = self.interpolate(blue, y, 0);
                self.interpolate(red, y, 1);
                convert(luma, &self.chroma[0][skipped..], &self.chroma[1][skipped..], out);
            }
            _ => out
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(luma)
                .for_each(|(pixel, &grey)| *pixel = [grey; 3]),
        }
    }

    /// Upsamples a row into `chroma[index]`, and returns the offset of the window in it.
    #[inline(always)]
    fn interpolate(&mut self, plane: &Plane<impl AsRef<[u8]>>, y: usize, index: usize) -> usize {
        let ([down, across], size, Range { start, end }) =
            (self.luma, self.size, self.columns.clone());
        let second_nearest =
            |at: usize, side: usize| (at / 2 + at % 2 * 2).saturating_sub(1).min((side - 1) / 2);
        let (near, far) = if down == 2 { (y / 2, second_nearest(y, size.height)) } else { (y, y) };
        let out = &mut self.chroma[index];
        if across == 1 {
            let (near, far, bias) =
                (plane.row(near, start..end), plane.row(far, start..end), 1 + y as u16 % 2);
            for ((out, &near), &far) in out.iter_mut().zip(near).zip(far) {
                *out = ((3 * u16::from(near) + u16::from(far) + bias) >> 2) as u8;
            }
            return 0;
        }
        // Pixels 2n − 1 and 2n lie between the samples n − 1 and n. Past an edge, the last one repeats.
        let (first, last) = (start.div_ceil(2), end / 2);
        let inside = first.saturating_sub(1)..last.min((size.width - 1) / 2) + 1;
        let (sums, own) = (&mut self.sums[..last - first + 2], usize::from(first == 0));
        let (near, far) = (plane.row(near, inside.clone()), plane.row(far, inside.clone()));
        for ((sum, &near), &far) in sums[own..].iter_mut().zip(near).zip(far) {
            *sum = 3 * u16::from(near) + u16::from(far);
        }
        sums[0] = sums[own];
        sums[last - first + 1] = sums[own + inside.len() - 1];
        let (odd, even) = if down == 2 { (7, 8) } else { (8, 4) };
        for ((pair, &left), &right) in out.as_chunks_mut().0.iter_mut().zip(&*sums).zip(&sums[1..])
        {
            *pair = [((3 * left + right + odd) >> 4) as u8, ((left + 3 * right + even) >> 4) as u8];
        }
        1 - start % 2
    }
}

#[inline(always)]
fn convert(luma: &[u8], blue: &[u8], red: &[u8], out: &mut [u8]) {
    for (((pixel, &luma), &blue), &red) in
        out.as_chunks_mut().0.iter_mut().zip(luma).zip(blue).zip(red)
    {
        let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
        let level = |shift: i32| (i32::from(luma) + ((shift + 32768) >> 16)).clamp(0, 255) as u8;
        *pixel = [level(91881 * red), level(-22554 * blue - 46802 * red), level(116130 * blue)];
    }
}
