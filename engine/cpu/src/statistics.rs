//! The reduce and equalize primitives.

use super::convert::load_f32;
use super::{Avx2, Source, require};
use crate::simd::with_widest;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{Equalize, Reduce, Statistic, reflect};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};

/// Rows longer than this are folded in parts.
const PART: usize = 1 << 16;

pub fn reduce(
    reduce: &Reduce,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    let [kept, over] = reduce.split(source.info);
    let [results, count] =
        [kept, over].map(|axes| axes.iter().map(|axis| axis.0).product::<usize>());
    require(
        output.dtype == DType::F32 && output.elements() == results && count > 0,
        "its output doesn't suit its axes",
    )?;
    let folder =
        Reducer { source, kept: kept.map(|axis| axis.0), over: over.map(|axis| axis.0), avx2 };
    let mean = |mut sums: Vec<f64>| {
        sums.iter_mut().for_each(|sum| *sum /= count as f64);
        sums
    };
    let add = |a: f64, b: f64| a + b;
    let values = match reduce.statistic {
        Statistic::Min => folder.fold(f64::INFINITY, None, |value| value, f64::min),
        Statistic::Max => folder.fold(f64::NEG_INFINITY, None, |value| value, f64::max),
        // The mean of one U8 channel, as for contrast. Whole sums are exact in any order.
        Statistic::Mean if source.info.dtype == DType::U8 && results == 1 => {
            let sum = |part: &[u8]| {
                with_widest(
                    avx2,
                    #[inline(always)]
                    || part.iter().map(|&level| u32::from(level)).sum::<u32>(),
                )
            };
            mean(vec![source.bytes.chunks(PART).map(|part| f64::from(sum(part))).sum()])
        }
        Statistic::Mean => mean(folder.fold(0.0, None, |value| value, add)),
        Statistic::Deviation => {
            let means = mean(folder.fold(0.0, None, |value| value, add));
            mean(folder.fold(0.0, Some(&means), |gap| gap * gap, add))
                .into_iter()
                .map(f64::sqrt)
                .collect()
        }
    };
    for (value, out) in values.into_iter().zip(out.as_chunks_mut().0) {
        *out = (value as f32).to_ne_bytes();
    }
    Ok(())
}

/// Folds an array over its reduced axes. `kept` and `over` are lengths, outermost first, each with
/// 1 along the other's axes.
struct Reducer<'a> {
    source: Source<'a>,
    kept: [usize; 3],
    over: [usize; 3],
    avx2: Option<Avx2>,
}

impl Reducer<'_> {
    /// Folds `term(value - centre)` with `join`, for each result. Slices of the outer axis are
    /// combined element by element first, which vectorises.
    fn fold(
        &self,
        start: f64,
        centres: Option<&[f64]>,
        term: impl Fn(f64) -> f64,
        join: impl Fn(f64, f64) -> f64,
    ) -> Vec<f64> {
        let Self { source: Source { info, bytes }, kept, over, avx2 } = *self;
        let [_, middle, inner] = [0, 1, 2].map(|axis| kept[axis] * over[axis]);
        let (slice, size) = (middle * inner, info.dtype.size());
        let mut results = vec![start; kept.iter().product()];
        for (outer, bytes) in bytes.chunks_exact(over[0] * slice * size).enumerate() {
            for first in (0..slice).step_by(PART) {
                let result =
                    |at: usize| (outer * kept[1] + at / inner % kept[1]) * kept[2] + at % kept[2];
                let places: Vec<usize> = (first..slice.min(first + PART)).map(result).collect();
                let centres: Vec<f64> =
                    places.iter().map(|&at| centres.map_or(0.0, |all| all[at])).collect();
                let (mut values, mut joined) = (vec![0.0; places.len()], vec![start; places.len()]);
                for bytes in bytes.chunks_exact(slice * size) {
                    load_f32(
                        info.dtype,
                        &bytes[first * size..][..places.len() * size],
                        &mut values,
                    );
                    with_widest(
                        avx2,
                        #[inline(always)]
                        || {
                            for ((joined, &value), centre) in
                                joined.iter_mut().zip(&values).zip(&centres)
                            {
                                *joined = join(*joined, term(f64::from(value) - centre));
                            }
                        },
                    );
                }
                for (&at, joined) in places.iter().zip(joined) {
                    results[at] = join(results[at], joined);
                }
            }
        }
        results
    }
}

/// Neighbours often have one level, and each increment of a bin waits for the last. So they take turns
/// among this many histograms.
const SPREAD: usize = 4;

/// Counts the first level and every `stride`th after it.
fn count(levels: &[u8], stride: usize, counts: &mut [[u32; 256]; SPREAD]) {
    // A constant stride drops the bounds checks.
    match stride {
        1 => count_every(levels, 1, counts),
        3 => count_every(levels, 3, counts),
        _ => count_every(levels, stride, counts),
    }
}

#[inline(always)]
fn count_every(levels: &[u8], stride: usize, counts: &mut [[u32; 256]; SPREAD]) {
    let mut groups = levels.chunks_exact(SPREAD * stride);
    for group in &mut groups {
        for (turn, counts) in counts.iter_mut().enumerate() {
            counts[usize::from(group[turn * stride])] += 1;
        }
    }
    groups.remainder().iter().step_by(stride).for_each(|&level| counts[0][usize::from(level)] += 1);
}

pub fn equalize(
    work: &Equalize,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
) -> Result<()> {
    let (from, [row, stride, plane]) = (source.info.extent(), source.info.strides());
    let tables = Extent { height: work.tiles[0] * work.tiles[1], width: 256, ..from };
    require(
        source.info.dtype == DType::U8
            && *output == TensorInfo::image(DType::U8, Layout::Hwc, tables)
            && !source.bytes.is_empty()
            && !work.tile.contains(&0),
        "its tables don't suit its image",
    )?;
    for (tile, out) in out.chunks_exact_mut(256 * from.channels).enumerate() {
        let along = |index: usize, len: usize, side: usize| {
            (index * len..(index + 1) * len).map(move |at| reflect(at as i64, side))
        };
        let left = tile % work.tiles[1] * work.tile[1];
        let inside = from.width.saturating_sub(left).min(work.tile[1]);
        let mirrored =
            Vec::from_iter(along(tile % work.tiles[1], work.tile[1], from.width).skip(inside));
        let mut counts = vec![[[0; 256]; SPREAD]; from.channels];
        for y in along(tile / work.tiles[1], work.tile[0], from.height) {
            for (channel, counts) in counts.iter_mut().enumerate() {
                let levels = &source.bytes[y * row + channel * plane..];
                if inside > 0 {
                    count(&levels[left * stride..][..(inside - 1) * stride + 1], stride, counts);
                }
                mirrored.iter().for_each(|x| counts[0][usize::from(levels[x * stride])] += 1);
            }
        }
        for (channel, counts) in counts.into_iter().enumerate() {
            let counts = std::array::from_fn(|level| counts.iter().map(|own| own[level]).sum());
            let places = out[channel..].iter_mut().step_by(from.channels);
            places.zip(work.rule.table(counts)).for_each(|(out, level)| *out = level);
        }
    }
    Ok(())
}
