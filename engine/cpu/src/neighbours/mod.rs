//! The convolve and median primitives. Both take a chunk of a row at a time, which vectorises.

pub mod convolve;
pub mod median;
#[cfg(target_arch = "x86_64")]
mod median_jit;

use super::{Source, ahead, require};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{Extent, Layout, TensorInfo};

/// The longest chunk, in elements. Each buffered row has this much padding at its end.
const MAX_CHUNK: usize = 256;
const CACHE_LINE: usize = 64;

/// The rows that a filter reaches, converted, with a margin at both ends.
struct Rows<T> {
    /// A ring buffer of `count` rows, `pitch` elements apart.
    values: Vec<T>,
    count: usize,
    pitch: usize,
    /// Where column 0 of the first row is. Each row's starts a cache line.
    origin: usize,
    /// How many of the input's rows have been converted.
    loaded: usize,
    /// For each element of the margins, its offset from column 0, and that of the element it copies.
    margins: Vec<(isize, usize)>,
    size: Extent,
}

impl<T: Copy + Default> Rows<T> {
    /// Keeps the latest `count` rows, with margins of `reach` pixels.
    fn new(size: Extent, count: usize, reach: usize, inside: fn(i64, usize) -> usize) -> Self {
        let (Extent { width, channels, .. }, line) = (size, CACHE_LINE / size_of::<T>());
        let (count, margin) = (count.min(size.height), reach * channels);
        // An odd number of cache lines spreads a column over the cache's sets.
        let pitch = ((width * channels + 2 * margin + MAX_CHUNK).div_ceil(line) | 1) * line;
        let values = vec![T::default(); count * pitch + line];
        let origin = margin + values[margin..].as_ptr().align_offset(CACHE_LINE).min(line);
        let columns = (-(reach as i64)..0).chain(width as i64..(width + reach) as i64);
        let margins = columns.flat_map(|x| {
            let (to, from) = (x as isize * channels as isize, inside(x, width) * channels);
            (0..channels).map(move |channel| (to + channel as isize, from + channel))
        });
        Self { values, count, pitch, origin, loaded: 0, margins: margins.collect(), size }
    }

    /// Converts the rows above `end` that are not loaded yet. `load` gets each with its padding.
    fn advance(&mut self, end: usize, mut load: impl FnMut(usize, &mut [T])) {
        let padded = self.size.width * self.size.channels + MAX_CHUNK;
        while self.loaded < end.min(self.size.height) {
            let first = self.offset(self.loaded, 0);
            load(self.loaded, &mut self.values[first..][..padded]);
            for &(to, from) in &self.margins {
                self.values[first.wrapping_add_signed(to)] = self.values[first + from];
            }
            self.loaded += 1;
        }
    }

    /// Where in `values` row `y` has column `x`.
    fn offset(&self, y: usize, x: isize) -> usize {
        (self.origin + y % self.count * self.pitch)
            .wrapping_add_signed(x * self.size.channels as isize)
    }
}

fn check(source: Source<'_>, output: &TensorInfo) -> Result<()> {
    let interleaved = ![source.info.layout, output.layout].contains(&Layout::Chw);
    require(
        interleaved && source.info.extent() == output.extent(),
        "its input is not like its output",
    )
}

/// A row of the input. The rows are read in order, so a later one is prefetched.
fn row(Source { info, bytes }: Source<'_>, y: usize) -> &[u8] {
    let len = info.strides()[0] * info.dtype.size();
    ahead::fetch(bytes, (y + ahead::ROWS) * len, len);
    &bytes[y * len..][..len]
}
