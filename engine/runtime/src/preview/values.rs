//! Reading a sample's bytes, of any type and layout: as numbers, as colours and as a histogram.

use super::{Pixels, PreviewSample};
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::{DType, Element, Layout, TensorInfo, with_element};

/// The most source pixels along an axis that are averaged into one when downscaling.
const TAPS: usize = 3;
/// Histogram bins for types other than U8, which gets one for each level.
const BINS: usize = 64;
/// How many values are read between pauses: a few milliseconds of work.
pub const BAND_VALUES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub info: &'a TensorInfo,
    pub bytes: &'a [u8],
}

/// A channel's index, and its display range: the values shown as black and as full intensity.
pub type ChannelRange = (usize, [f32; 2]);

#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// Where the first bin starts and the last one ends.
    pub ends: [f64; 2],
    pub channels: Vec<ChannelCounts>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChannelCounts {
    pub channel: usize,
    pub counts: Vec<usize>,
    /// The minimum and maximum of the finite values.
    pub range: Option<[f32; 2]>,
    pub mean: f64,
    pub not_finite: usize,
}

impl PreviewSample {
    pub fn values(&self) -> Values<'_> {
        Values { info: &self.info, bytes: &self.bytes }
    }
}

impl Pixels {
    pub fn values(&self) -> Values<'_> {
        Values { info: &self.info, bytes: &self.bytes }
    }
}

fn read<T: Element>(element: &[u8]) -> T {
    bytemuck::pod_read_unaligned(element)
}

/// Widens `range` to include a row's finite values.
fn widen(range: &mut Option<[f32; 2]>, row: &[f32]) {
    let [mut low, mut high] = range.unwrap_or([f32::INFINITY, f32::NEG_INFINITY]);
    for &value in row.iter().filter(|value| value.is_finite()) {
        (low, high) = (low.min(value), high.max(value));
    }
    *range = (low <= high).then_some([low, high]);
}

impl Values<'_> {
    pub fn is_image(self) -> bool {
        self.info.layout != Layout::Plain && self.info.elements() > 0
    }

    /// An element, in row-major order. Past the end it is NaN.
    pub fn element(self, index: usize) -> f64 {
        let size = self.info.dtype.size();
        let Some(element) = self.bytes.get(index * size..(index + 1) * size) else {
            return f64::NAN;
        };
        with_element!(self.info.dtype, T => read::<T>(element).to_f64())
    }

    fn index(self, place: [usize; 3]) -> usize {
        place.iter().zip(self.info.strides()).map(|(at, stride)| at * stride).sum()
    }

    /// The value at `[y, x, channel]`.
    pub fn at(self, place: [usize; 3]) -> f64 {
        self.element(self.index(place))
    }

    /// Reads every `step`th pixel of a row, from `[y, x, channel]` on. Gives how many there were.
    fn read_row(self, first: [usize; 3], step: usize, into: &mut [f32]) -> usize {
        let left = self.info.extent().width.saturating_sub(first[1]);
        let count = left.div_ceil(step).min(into.len());
        let (size, stride) = (self.info.dtype.size(), self.info.strides()[1] * step);
        let rest = self.bytes.get(self.index(first) * size..).unwrap_or_default();
        with_element!(self.info.dtype, T => {
            for (value, element) in into[..count].iter_mut().zip(rest.chunks((stride * size).max(1))) {
                *value = element.get(..size_of::<T>()).map_or(f32::NAN, |bytes| read::<T>(bytes).to_f32());
            }
        });
        count
    }

    /// Calls `visit` with every `step`th value of every `step`th row of a channel.
    pub fn rows(self, channel: usize, step: usize, visit: &mut dyn FnMut(&[f32])) {
        let extent = self.info.extent();
        let mut row = vec![0.0; extent.width.div_ceil(step)];
        for y in (0..extent.height).step_by(step) {
            self.read_row([y, 0, channel], step, &mut row);
            visit(&row);
        }
    }

    /// The minimum and maximum of a channel's finite values, in every `step`th row and column.
    pub fn range(self, channel: usize, step: usize) -> Option<[f32; 2]> {
        let mut range = None;
        self.rows(channel, step, &mut |row| widen(&mut range, row));
        range
    }

    /// A window as RGBA, `step` times smaller. One shade gives grey, three colour, and a fourth alpha.
    pub fn paint(self, window: Rect, step: usize, shades: &[ChannelRange]) -> Vec<[u8; 4]> {
        let (width, taps) = (window.width.div_ceil(step), step.min(TAPS));
        let mut pixels = vec![[0, 0, 0, 255]; width * window.height.div_ceil(step)];
        let (mut sums, mut row) = (vec![0.0; width], vec![0.0; width]);
        let (bottom, offset) = (window.y + window.height, |tap: usize| tap * step / taps);
        for (line, y) in pixels.chunks_mut(width.max(1)).zip((window.y..).step_by(step)) {
            for (part, &(channel, [black, full])) in shades.iter().enumerate().take(4) {
                self.read_row([y, window.x, channel], step, &mut sums);
                for tap in 1..taps * taps {
                    let first =
                        [(y + offset(tap / taps)).min(bottom - 1), window.x + offset(tap % taps)];
                    let count = self.read_row([first[0], first[1], channel], step, &mut row);
                    // For taps past the right edge, use the mean so far.
                    sums[count..].iter_mut().for_each(|sum| *sum += *sum / tap as f32);
                    sums.iter_mut().zip(&row[..count]).for_each(|(sum, value)| *sum += value);
                }
                let (fraction, gain) = (1.0 / (taps * taps) as f32, 255.0 / (full - black));
                for (pixel, sum) in line.iter_mut().zip(&sums) {
                    pixel[part] = ((sum * fraction - black) * gain + 0.5) as u8;
                }
            }
        }
        if shades.len() == 1 {
            pixels.iter_mut().for_each(|pixel| *pixel = [pixel[0], pixel[0], pixel[0], 255]);
        }
        pixels
    }

    /// Calls `visit` with each row of a channel, and awaits `pause` every `BAND_VALUES` values.
    async fn rows_in_bands(
        self,
        channel: usize,
        pause: &impl AsyncFn(),
        mut visit: impl FnMut(&[f32]),
    ) {
        let extent = self.info.extent();
        let (mut row, band) = (vec![0.0; extent.width], BAND_VALUES.div_ceil(extent.width.max(1)));
        for y in 0..extent.height {
            if (y + 1).is_multiple_of(band) {
                pause().await;
            }
            self.read_row([y, 0, channel], 1, &mut row);
            visit(&row);
        }
    }

    /// A histogram with the same bins for all channels. `pause` lets a browser's page keep drawing.
    pub async fn histogram(self, channels: &[usize], pause: impl AsyncFn()) -> Histogram {
        let mut ranges = vec![None; channels.len()];
        for (&channel, range) in channels.iter().zip(&mut ranges) {
            self.rows_in_bands(channel, &pause, |row| widen(range, row)).await;
        }
        let all = ranges.iter().flatten().copied().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let (ends, bins) = match all.map(|ends| ends.map(f64::from)) {
            _ if self.info.dtype == DType::U8 => ([-0.5, 255.5], 256),
            Some([low, high]) if low < high => ([low, high], BINS),
            Some([only, _]) => ([only - only.abs().max(0.5), only + only.abs().max(0.5)], BINS - 1),
            None => ([0.0, 1.0], BINS),
        };
        let density = bins as f64 / (ends[1] - ends[0]);
        let mut counted = Vec::new();
        for (&channel, range) in channels.iter().zip(ranges) {
            let (mut counts, mut sum, mut not_finite) = (vec![0; bins], 0.0, 0);
            self.rows_in_bands(channel, &pause, |row| {
                for value in row.iter().map(|&value| f64::from(value)) {
                    if value.is_finite() {
                        counts[(((value - ends[0]) * density) as usize).min(bins - 1)] += 1;
                        sum += value;
                    } else {
                        not_finite += 1;
                    }
                }
            })
            .await;
            let mean = sum / counts.iter().sum::<usize>() as f64;
            counted.push(ChannelCounts { channel, counts, range, mean, not_finite });
        }
        Histogram { ends, channels: counted }
    }
}
