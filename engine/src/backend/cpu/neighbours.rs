//! The convolve and median primitives. Both go along whole rows, tap by tap, which vectorises.

use super::convert::{load_f32, store_f32};
use super::{Avx2, Source, require};
use crate::error::Result;
use crate::primitive::{Convolve, Median, reflect};
use crate::simd;
use crate::tensor::{DType, Layout, TensorInfo};

/// The rows that a filter reaches, converted, with a margin at both ends.
struct Rows<T> {
    /// Input row `y` is kept in place `y` modulo their number.
    kept: Vec<(Option<usize>, Vec<T>)>,
    /// Where each pixel of the left margin and then of the right one comes from.
    margins: Vec<usize>,
    channels: usize,
}

impl<T: Copy + Default> Rows<T> {
    fn new(info: &TensorInfo, [down, across]: [usize; 2], inside: fn(i64, usize) -> usize) -> Self {
        let size = info.extent();
        let (reach, width) = (across as i64, size.width as i64);
        let margins = (-reach..0).chain(width..width + reach).map(|x| inside(x, size.width));
        let row = vec![T::default(); (size.width + 2 * across) * size.channels];
        let kept = vec![(None, row); size.height.min(2 * down + 1)];
        Self { kept, margins: margins.collect(), channels: size.channels }
    }

    /// Row `y` from column `right` on. `load` converts the input's row.
    #[inline(always)]
    fn get(&mut self, y: usize, right: i64, load: impl FnOnce(&mut [T])) -> &[T] {
        let (place, reach, channels) = (y % self.kept.len(), self.margins.len() / 2, self.channels);
        let (held, row) = &mut self.kept[place];
        if held.replace(y) != Some(y) {
            let width = row.len() / channels - 2 * reach;
            load(&mut row[reach * channels..][..width * channels]);
            for (n, &x) in self.margins.iter().enumerate() {
                let (from, to) = ((reach + x) * channels, if n < reach { n } else { width + n });
                row.copy_within(from..from + channels, to * channels);
            }
        }
        &row[(reach as i64 + right) as usize * channels..]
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
    let mut rows = Rows::new(source.info, reach.map(|n| n as usize), reflect);
    let (height, mut sums) = (output.extent().height, vec![0.0; output.strides()[0]]);
    for (y, out) in out.chunks_exact_mut(sums.len() * output.dtype.size()).enumerate() {
        sums.fill(0.0);
        for tap in taps.iter() {
            let y = reflect(y as i64 + i64::from(tap.down), height);
            let values =
                rows.get(y, tap.right.into(), |to| load_f32(source.info.dtype, row(source, y), to));
            simd::widened(avx2, || {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * tap.weight);
            });
        }
        store_f32(&mut sums, output.dtype, out);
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
    let out = out.chunks_exact_mut(output.strides()[0] * dtype.size());
    if dtype == DType::U8 {
        let load = |y, to: &mut [u8]| to.copy_from_slice(row(source, y));
        select(output, radius, avx2, load, out, |keys, out| out.copy_from_slice(keys));
        return Ok(());
    }
    // With these bits flipped, floats sort as unsigned integers do.
    let flips = |is_negative: bool| if is_negative { u32::MAX } else { 1 << 31 };
    let load = |y, to: &mut [u32]| {
        load_f32(dtype, row(source, y), bytemuck::cast_slice_mut(to));
        to.iter_mut().for_each(|bits| *bits ^= flips(*bits >> 31 == 1));
    };
    select(output, radius, avx2, load, out, |keys, out| {
        keys.iter_mut().for_each(|key| *key ^= flips(*key >> 31 == 0));
        store_f32(bytemuck::cast_slice_mut(keys), dtype, out);
    });
    Ok(())
}

/// Finds each median from its highest bit down: a bit is set if at most half the window is below it.
fn select<'o, T>(
    info: &TensorInfo,
    radius: [usize; 2],
    avx2: Option<Avx2>,
    load: impl Fn(usize, &mut [T]),
    out: impl Iterator<Item = &'o mut [u8]>,
    store: impl Fn(&mut [T], &mut [u8]),
) where
    T: Copy
        + Default
        + Ord
        + From<u8>
        + std::ops::Add<Output = T>
        + std::ops::Shl<usize, Output = T>,
{
    let repeat = |at: i64, len: usize| at.clamp(0, len as i64 - 1) as usize;
    let (mut rows, [down, across]) = (Rows::new(info, radius, repeat), radius.map(|n| n as i64));
    let half = T::from(((2 * down + 1) * (2 * across + 1) / 2) as u8);
    let [mut found, mut below] = [0; 2].map(|_| vec![T::default(); info.strides()[0]]);
    for (y, out) in (0..).zip(out) {
        found.fill(T::default());
        for bit in (0..8 * size_of::<T>()).rev().map(|bit| T::from(1) << bit) {
            below.fill(T::default());
            for y in (y - down..=y + down).map(|y| repeat(y, info.extent().height)) {
                for right in -across..=across {
                    let keys = rows.get(y, right, |to| load(y, to));
                    simd::widened(avx2, || {
                        for ((count, &key), &found) in below.iter_mut().zip(keys).zip(&found) {
                            *count = *count + T::from(u8::from(key < found + bit));
                        }
                    });
                }
            }
            for (found, &count) in found.iter_mut().zip(&below) {
                *found = *found + if count <= half { bit } else { T::default() };
            }
        }
        store(&mut found, out);
    }
}
