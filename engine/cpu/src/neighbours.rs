//! The convolve and median primitives. Both take a chunk of a row at a time, which vectorises.

use super::convert::{load_f32, store_f32};
use super::{Avx2, Source, require};
use crate::avx2::with_avx2;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::median_network::{MedianNetwork, Step};
use pasteup_ir::primitive::{Convolve, Median, Tap, reflect};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};

/// The longest chunk, in elements. Each buffered row has this much padding at its end.
const MAX_CHUNK: usize = 256;
/// How many sums a convolution accumulates at once, which fit in registers.
const SUMS: usize = 64;

/// The rows that a filter reaches, converted, with a margin at both ends.
struct Rows<T> {
    /// A ring buffer: input row `y` is at index `y % kept.len()`.
    kept: Vec<Vec<T>>,
    /// How many of the input's rows have been converted.
    loaded: usize,
    /// Where each pixel of the left margin and then of the right one comes from.
    margins: Vec<usize>,
    size: Extent,
}

impl<T: Copy + Default> Rows<T> {
    /// Keeps the latest `count` rows, with margins of `reach` pixels.
    fn new(size: Extent, count: usize, reach: usize, inside: fn(i64, usize) -> usize) -> Self {
        let row = vec![T::default(); (size.width + 2 * reach) * size.channels + MAX_CHUNK];
        let (reach, width) = (reach as i64, size.width as i64);
        let margins = (-reach..0).chain(width..width + reach).map(|x| inside(x, size.width));
        Self {
            kept: vec![row; size.height.min(count)],
            loaded: 0,
            margins: margins.collect(),
            size,
        }
    }

    /// Converts, with `load`, the rows above `end` that are not loaded yet.
    #[inline(always)]
    fn advance(&mut self, end: usize, load: impl Fn(usize, &mut [T])) {
        let (Extent { height, width, channels }, reach) = (self.size, self.margins.len() / 2);
        while self.loaded < end.min(height) {
            let place = self.loaded % self.kept.len();
            let row = &mut self.kept[place];
            load(self.loaded, &mut row[reach * channels..][..width * channels]);
            for (n, &x) in self.margins.iter().enumerate() {
                let (from, to) = ((reach + x) * channels, if n < reach { n } else { width + n });
                row.copy_within(from..from + channels, to * channels);
            }
            self.loaded += 1;
        }
    }

    /// Row `y` from column `right` on.
    fn get(&self, y: usize, right: i64) -> &[T] {
        let column = (self.margins.len() as i64 / 2 + right) as usize;
        &self.kept[y % self.kept.len()][column * self.size.channels..]
    }
}

fn check(source: Source<'_>, output: &TensorInfo) -> Result<()> {
    let interleaved = ![source.info.layout, output.layout].contains(&Layout::Chw);
    require(
        interleaved && source.info.extent() == output.extent(),
        "its input is not like its output",
    )
}

fn row(Source { info, bytes }: Source<'_>, y: usize) -> &[u8] {
    let len = info.strides()[0] * info.dtype.size();
    &bytes[y * len..][..len]
}

pub fn convolve(
    Convolve { taps, .. }: &Convolve,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(source, output)?;
    let reach = taps.iter().fold([0; 2], |[down, across], tap| {
        [tap.down.unsigned_abs().max(down), tap.right.unsigned_abs().max(across)]
    });
    let ([down, across], size, len) =
        (reach.map(|n| n as usize), output.extent(), output.strides()[0]);
    let mut rows = Rows::new(size, 2 * down + 1, across, reflect);
    let mut sums = vec![[0.0; SUMS]; len.div_ceil(SUMS)];
    for (y, out) in out.chunks_exact_mut(len * output.dtype.size()).enumerate() {
        rows.advance(y + down + 1, |y, to| load_f32(source.info.dtype, row(source, y), to));
        let term = |tap: &Tap| {
            let y = reflect(y as i64 + i64::from(tap.down), size.height);
            (rows.get(y, tap.right.into()).as_chunks::<SUMS>().0, tap.weight)
        };
        let terms: Vec<_> = taps.iter().map(term).collect();
        with_avx2(
            avx2,
            #[inline(always)]
            || {
                for (chunk, to) in sums.iter_mut().enumerate() {
                    let mut sums = [0.0; SUMS];
                    for (values, weight) in &terms {
                        for (sum, value) in sums.iter_mut().zip(&values[chunk]) {
                            *sum += value * weight;
                        }
                    }
                    *to = sums;
                }
            },
        );
        store_f32(&mut sums.as_flattened_mut()[..len], output.dtype, out);
    }
    Ok(())
}

pub fn median(
    &Median { radius, .. }: &Median,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(source, output)?;
    let dtype = output.dtype;
    require(
        source.info.dtype == dtype && radius.iter().all(|&reach| reach <= Median::MAX_RADIUS),
        "its window is too large",
    )?;
    if dtype == DType::U8 {
        let load = |y, to: &mut [u8]| to.copy_from_slice(row(source, y));
        select::<_, MAX_CHUNK>(output, radius, avx2, load, out, |keys, out| {
            out.copy_from_slice(keys)
        });
        return Ok(());
    }
    // With these bits flipped, floats sort as unsigned integers do.
    let flips = |is_negative: bool| if is_negative { u32::MAX } else { 1 << 31 };
    let load = |y, to: &mut [u32]| {
        load_f32(dtype, row(source, y), bytemuck::cast_slice_mut(to));
        to.iter_mut().for_each(|bits| *bits ^= flips(*bits >> 31 == 1));
    };
    select::<_, { MAX_CHUNK / 4 }>(output, radius, avx2, load, out, |keys, out| {
        keys.iter_mut().for_each(|key| *key ^= flips(*key >> 31 == 0));
        store_f32(bytemuck::cast_slice_mut(keys), dtype, out);
    });
    Ok(())
}

/// Runs the median's network on keys, with `CHUNK` of them in each of its registers.
fn select<T: Copy + Default + Ord, const CHUNK: usize>(
    info: &TensorInfo,
    [down, across]: [usize; 2],
    avx2: Option<Avx2>,
    load: impl Fn(usize, &mut [T]),
    out: &mut [u8],
    store: impl Fn(&mut [T], &mut [u8]),
) {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Register<T, const CHUNK: usize>([T; CHUNK]);

    const OUTPUTS: usize = MedianNetwork::OUTPUTS;
    let repeat = |at: i64, len: usize| at.clamp(0, len as i64 - 1) as usize;
    let (size, len, network) =
        (info.extent(), info.strides()[0], MedianNetwork::of([down, across]));
    let mut rows = Rows::new(size, OUTPUTS + 2 * down, across, repeat);
    let mut registers = vec![Register([T::default(); CHUNK]); network.registers];
    let bytes = len * info.dtype.size();
    for (top, out) in (0..).step_by(OUTPUTS).zip(out.chunks_mut(OUTPUTS * bytes)) {
        rows.advance(top + OUTPUTS + down, &load);
        let line = |y| rows.get(repeat(y as i64 - down as i64, size.height), -(across as i64));
        let lines: Vec<_> = (top..top + OUTPUTS + 2 * down).map(line).collect();
        for left in (0..len).step_by(CHUNK) {
            with_avx2(
                avx2,
                #[inline(always)]
                || {
                    let registers = registers.as_mut_slice();
                    for &(to, step) in &network.steps {
                        match step {
                            Step::Load { row, column } => {
                                let keys = &lines[row][left + column * size.channels..];
                                registers[to].0.copy_from_slice(&keys[..CHUNK]);
                            }
                            Step::Min(a, b) => {
                                registers[to].0 = zipped(&registers[a].0, &registers[b].0, T::min);
                            }
                            Step::Max(a, b) => {
                                registers[to].0 = zipped(&registers[a].0, &registers[b].0, T::max);
                            }
                        }
                    }
                },
            );
            let count = CHUNK.min(len - left);
            for (&median, out) in network.medians.iter().zip(out.chunks_exact_mut(bytes)) {
                let out = &mut out[left * info.dtype.size()..][..count * info.dtype.size()];
                store(&mut registers[median].0[..count], out);
            }
        }
    }
}

#[inline(always)]
fn zipped<T: Copy, const N: usize>(a: &[T; N], b: &[T; N], join: impl Fn(T, T) -> T) -> [T; N] {
    let mut joined = *a;
    for (joined, &b) in joined.iter_mut().zip(b) {
        *joined = join(*joined, b);
    }
    joined
}
