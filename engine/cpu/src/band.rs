//! Where a resample, warp or paste writes its rows: to its output, or in bands to a fused program.

use std::ops::Range;

/// A band of about this size stays in the L2 cache.
const BAND_BYTES: usize = 96 << 10;

pub enum Target<'a> {
    Whole(&'a mut [u8]),
    /// A callback that takes each band's row range and bytes, top to bottom.
    Banded(&'a mut dyn FnMut(Range<usize>, &[u8])),
}

impl Target<'_> {
    /// Has `make` write all rows of an image, in runs from the top.
    pub fn fill(
        self,
        height: usize,
        row_bytes: usize,
        mut make: impl FnMut(Range<usize>, &mut [u8]),
    ) {
        match self {
            Self::Whole(out) => make(0..height, out),
            Self::Banded(take) => {
                let mut buffer = Vec::new();
                for rows in bands(0..height, row_bytes) {
                    let bytes = scratch_slice(&mut buffer, rows.len() * row_bytes);
                    make(rows.clone(), bytes);
                    take(rows, bytes);
                }
            }
        }
    }
}

pub fn bands(rows: Range<usize>, row_bytes: usize) -> impl Iterator<Item = Range<usize>> {
    let (end, len) = (rows.end, BAND_BYTES.div_ceil(row_bytes));
    rows.step_by(len).map(move |first| first..end.min(first + len))
}

/// A slice of `buffer`, grown if needed. Its contents are stale, and it is aligned for any element.
pub fn scratch_slice(buffer: &mut Vec<u64>, bytes: usize) -> &mut [u8] {
    buffer.resize(buffer.len().max(bytes.div_ceil(8)), 0);
    &mut bytemuck::cast_slice_mut(buffer)[..bytes]
}
