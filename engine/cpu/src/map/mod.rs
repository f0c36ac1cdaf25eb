//! The map primitive. Each line of the output is gathered into order, then normalised or converted.
//!
//! A line is a row of one plane: CHW has a plane for each channel, and other layouts have one.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod gather;
mod normalize;

use super::convert::{Fill, convert};
use super::{Avx2, Source, ahead, require};
use gather::Gather;
use normalize::Normalizer;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Map;
use pasteup_ir::tensor::{DType, Layout, TensorInfo};
use std::ops::Range;

/// Elements handled at a time, so that buffers stay in the cache however long a line is.
const RUN: usize = 4096;

/// One axis of the window.
struct Overlap {
    /// The output positions that lie inside the input.
    inside: Range<usize>,
    /// The input position of `inside.start`.
    first: usize,
    mirrored: bool,
}

impl Overlap {
    fn new(anchor: i64, outputs: usize, inputs: usize, mirrored: bool) -> Self {
        let in_window = |at: usize| (at as i64).saturating_sub(anchor).clamp(0, outputs as i64);
        let (start, end) = (in_window(0), in_window(inputs));
        let first = anchor.saturating_add(if mirrored { end - 1 } else { start }) as usize;
        let (start, end) = (start as usize, end as usize);
        let inside = if mirrored { outputs - end..outputs - start } else { start..end };
        Self { inside, first, mirrored }
    }

    fn input(&self, output: usize) -> usize {
        let offset = output - self.inside.start;
        if self.mirrored { self.first - offset } else { self.first + offset }
    }
}

/// What the lines of a plane share.
struct Plane {
    /// Where its first channel starts in the input, in bytes.
    offset: usize,
    /// How many of its channels the input has.
    present: usize,
    fill: Fill,
    normalizer: Option<Normalizer>,
}

pub fn run(
    map: &Map,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    let (from, to) = (source.info.extent(), output.extent());
    let shared = from.channels.min(to.channels);
    require(
        map.fill.len() == to.channels && map.normalize.as_ref().is_none_or(|n| n.len() >= shared),
        "it lacks a value for a channel",
    )?;
    let rows = Overlap::new(map.anchor[0], to.height, from.height, map.mirror[0]);
    let columns = Overlap::new(map.anchor[1], to.width, from.width, map.mirror[1]);
    let size = source.info.dtype.size();
    let [row_stride, column_stride, channel_stride] =
        source.info.strides().map(|stride| stride.saturating_mul(size));

    let channels = if output.layout == Layout::Chw { 1 } else { to.channels };
    let planes: Vec<Plane> = (0..to.channels)
        .step_by(channels)
        .map(|first| {
            let present = first.min(shared)..(first + channels).min(shared);
            Plane {
                offset: present.start * channel_stride,
                present: present.len(),
                fill: Fill::new(&map.fill[first..first + channels], output.dtype),
                normalizer: map.normalize.as_ref().map(|n| Normalizer::new(&n[present], channels)),
            }
        })
        .collect();
    let mut writer = RunWriter {
        source,
        to: output.dtype,
        gather: Gather {
            size,
            column_stride,
            channel_stride,
            channels,
            mirrored: columns.mirrored,
        },
        buffer: Vec::new(),
        avx2,
    };

    let pixel = channels * output.dtype.size();
    let run_pixels = RUN.div_ceil(channels);
    for y in 0..to.height {
        for (index, plane) in planes.iter().enumerate() {
            let (start, len) = ((index * to.height + y) * to.width * pixel, to.width * pixel);
            ahead::fetch(out, start + ahead::ROWS * len, len);
            let line = &mut out[start..][..len];
            if plane.present == 0 || !rows.inside.contains(&y) {
                plane.fill.write(line);
                continue;
            }
            plane.fill.write(&mut line[..columns.inside.start * pixel]);
            plane.fill.write(&mut line[columns.inside.end * pixel..]);
            let row = plane.offset + rows.input(y) * row_stride;
            if columns.mirrored
                && !columns.inside.is_empty()
                && rows.inside.contains(&(y + ahead::ROWS))
            {
                let (last, len) = (columns.first, columns.inside.len());
                let first =
                    rows.input(y + ahead::ROWS) * row_stride + (last + 1 - len) * column_stride;
                ahead::fetch(source.bytes, plane.offset + first, len * column_stride);
            }
            for x in columns.inside.clone().step_by(run_pixels) {
                let count = run_pixels.min(columns.inside.end - x);
                let run = &mut line[x * pixel..][..count * pixel];
                writer.write(plane, row + columns.input(x) * column_stride, count, run);
            }
        }
    }
    Ok(())
}

/// Writes runs of pixels that lie inside the input.
struct RunWriter<'a> {
    source: Source<'a>,
    to: DType,
    gather: Gather,
    buffer: Vec<u8>,
    avx2: Option<Avx2>,
}

impl RunWriter<'_> {
    /// `first` is where the first of `count` pixels starts in the input.
    fn write(&mut self, plane: &Plane, first: usize, count: usize, out: &mut [u8]) {
        let Self { source, to, ref gather, avx2, .. } = *self;
        let from = source.info.dtype;
        let byte_len = count * gather.channels * gather.size;
        let in_order = gather.is_plain_copy(plane.present);
        if from == to && plane.normalizer.is_none() && !in_order {
            gather.copy(source.bytes, first, plane.present, out, avx2);
        } else {
            let elements = if in_order {
                &source.bytes[first..first + byte_len]
            } else {
                self.buffer.resize(byte_len, 0);
                gather.copy(source.bytes, first, plane.present, &mut self.buffer, avx2);
                &self.buffer
            };
            match &plane.normalizer {
                Some(normalizer) => normalizer.apply(from, elements, to, out, avx2),
                None => convert(from, elements, to, out),
            }
        }
        if plane.present < gather.channels {
            let lacking = plane.present * to.size()..gather.channels * to.size();
            for pixel in out.chunks_exact_mut(lacking.end) {
                pixel[lacking.clone()].copy_from_slice(&plane.fill.bytes()[lacking.clone()]);
            }
        }
    }
}
