//! From rows of samples to rows of RGB, with libwebp's interpolated chroma and its arithmetic.

use super::plane::Plane;
use std::ops::Range;

pub struct Converter {
    /// The last row and the last column of chroma.
    last: [usize; 2],
    columns: Range<usize>,
    /// A chroma row, interpolated vertically and scaled by 4.
    sums: Vec<u16>,
    /// A row of U and one of V, at full resolution, from an odd column on.
    chroma: [Vec<u8>; 2],
}

impl Converter {
    /// For these columns of an image of this height and width.
    pub fn new(size: [usize; 2], columns: Range<usize>) -> Self {
        let (last, room) = (size.map(|side| (side - 1) / 2), columns.len() + 4);
        Self { last, columns, sums: vec![0; room], chroma: [vec![0; room], vec![0; room]] }
    }

    /// Writes row `y`, while the planes hold this row of macroblocks.
    #[inline(always)]
    pub fn row(&mut self, planes: &[Plane; 3], macroblock_row: usize, y: usize, out: &mut [u8]) {
        let Range { start, end } = self.columns;
        let far = (y / 2 + y % 2 * 2).saturating_sub(1).min(self.last[0]);
        // Pixels 2n − 1 and 2n lie between the samples n − 1 and n. Past an edge, the last one repeats.
        let (first, last) = (start.div_ceil(2), end / 2);
        let inside = first.saturating_sub(1)..last.min(self.last[1]) + 1;
        let (sums, own) = (&mut self.sums[..last - first + 2], usize::from(first == 0));
        for (plane, out) in planes[1..].iter().zip(&mut self.chroma) {
            let row = |y: usize| &plane.row(y, macroblock_row)[inside.clone()];
            for ((sum, &near), &far) in sums[own..].iter_mut().zip(row(y / 2)).zip(row(far)) {
                *sum = 3 * u16::from(near) + u16::from(far);
            }
            sums[0] = sums[own];
            sums[last - first + 1] = sums[own + inside.len() - 1];
            for ((pair, &left), &right) in
                out.as_chunks_mut().0.iter_mut().zip(&*sums).zip(&sums[1..])
            {
                *pair = [((3 * left + right + 8) >> 4) as u8, ((left + 3 * right + 8) >> 4) as u8];
            }
        }
        let luma = &planes[0].row(y, macroblock_row)[start..end];
        let (u, v) = (&self.chroma[0][1 - start % 2..], &self.chroma[1][1 - start % 2..]);
        for (((pixel, &luma), &u), &v) in out.as_chunks_mut().0.iter_mut().zip(luma).zip(u).zip(v) {
            // Levels have 6 fraction bits, and fit 16.
            let times = |sample: u8, factor: u32| {
                ((u32::from(u16::from(sample) << 8) * factor) >> 16) as u16
            };
            let level = |plus: u16, minus: u16| (plus.saturating_sub(minus) >> 6).min(255) as u8;
            let luma = times(luma, 19077);
            *pixel = [
                level(luma + times(v, 26149), 14234),
                level(luma + 8708, times(u, 6419) + times(v, 13320)),
                level(luma + times(u, 33050), 17685),
            ];
        }
    }
}
