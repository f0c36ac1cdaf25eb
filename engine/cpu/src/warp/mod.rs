//! The warp primitive.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;

use super::band::{Target, bands, scratch_slice};
use super::convert::{Fill, element};
use super::paste::Canvas;
use super::{Avx2, Source, require};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{Filter, Warp};
use pasteup_ir::tensor::{DType, Element, Layout, TensorInfo, with_element};
use std::ops::Range;

/// A position so far outside that no tap reaches the input.
const OUTSIDE: f32 = -2.0;

/// How many output rows ahead the input is prefetched.
const ROWS_AHEAD: f32 = 6.0;

/// A warp's input, with its matrix, filter and fill.
#[derive(Clone, Copy)]
struct Sampler<'a> {
    /// The input's bytes from row `skipped` on, as far as they are read.
    bytes: &'a [u8],
    skipped: usize,
    dtype: DType,
    height: usize,
    width: usize,
    /// Bytes in a pixel.
    pixel: usize,
    matrix: [[f32; 3]; 3],
    /// Whether positions need the perspective divide.
    projective: bool,
    linear: bool,
    /// About how many bytes further the input is read, [`ROWS_AHEAD`] output rows later.
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(dead_code, reason = "only SIMD code prefetches")
    )]
    ahead: isize,
    fill: Option<&'a [u8]>,
}

pub fn run(
    warp: &Warp,
    source: Source<'_>,
    output: &TensorInfo,
    out: Target<'_>,
    avx2: Option<Avx2>,
) -> Result<()> {
    let (fill, to) = (check(warp, source.info, output)?, output.extent());
    let sampler = Sampler { bytes: source.bytes, ..Sampler::new(warp, source.info, fill.as_ref()) };
    out.fill(to.height, to.width * sampler.pixel, |rows, out| sampler.rows(rows, out, avx2));
    Ok(())
}

/// Warps a paste, building only the canvas rows that each band of the output reads.
pub fn run_through(
    warp: &Warp,
    canvas: &Canvas<'_>,
    output: &TensorInfo,
    out: Target<'_>,
    avx2: Option<Avx2>,
) -> Result<()> {
    let (fill, to) = (check(warp, canvas.info, output)?, output.extent());
    let blank = Sampler::new(warp, canvas.info, fill.as_ref());
    let row_bytes = to.width * blank.pixel;
    let reach = |rows: &Range<usize>| blank.rows_read(rows, to.width);
    // At a steep angle every band reads most rows, and then they are built once.
    let all = reach(&(0..to.height));
    let by_bands = bands(0..to.height, row_bytes).map(|rows| reach(&rows).len()).sum::<usize>()
        < 2 * all.len();
    let (mut buffer, mut built) = (Vec::new(), 0..0);
    out.fill(to.height, row_bytes, |rows, mut out| {
        for rows in bands(rows, row_bytes) {
            let wanted = if by_bands { reach(&rows) } else { all.clone() };
            let bytes = scratch_slice(&mut buffer, wanted.len() * canvas.row_bytes());
            if built != wanted {
                canvas.write(wanted.clone(), bytes);
                built = wanted;
            }
            let out = out.split_off_mut(..rows.len() * row_bytes).unwrap_or_default();
            Sampler { bytes, skipped: built.start, ..blank }.rows(rows, out, avx2);
        }
    });
    Ok(())
}

/// Checks that the input suits the output, and converts the fill.
fn check(warp: &Warp, input: &TensorInfo, output: &TensorInfo) -> Result<Option<Fill>> {
    let channels = output.extent().channels;
    require(
        (input.dtype, input.extent().channels) == (output.dtype, channels)
            && ![input.layout, output.layout].contains(&Layout::Chw)
            && input.elements() > 0
            && warp.fill.as_ref().is_none_or(|fill| fill.len() == channels),
        "its input doesn't suit its output",
    )?;
    Ok(warp.fill.as_ref().map(|fill| Fill::new(fill, output.dtype)))
}

impl<'a> Sampler<'a> {
    /// A sampler whose `bytes` are still to be set.
    fn new(warp: &Warp, input: &TensorInfo, fill: Option<&'a Fill>) -> Self {
        let (from, matrix) = (input.extent(), warp.coefficients());
        let pixel = from.channels * input.dtype.size();
        let [right, down] = [0, 1].map(|row| f64::from(matrix[row][1] * ROWS_AHEAD).round());
        Self {
            bytes: &[],
            skipped: 0,
            dtype: input.dtype,
            height: from.height,
            width: from.width,
            pixel,
            matrix,
            projective: matrix[2] != [0.0, 0.0, 1.0],
            linear: warp.filter != Filter::Nearest,
            ahead: ((down * from.width as f64 + right) * pixel as f64) as isize,
            fill: fill.map(Fill::bytes),
        }
    }

    /// Prefetches what a later output row reads in place of some offsets. At an angle a row crosses
    /// many of the input's, which the processor's own prefetcher can't follow.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn fetch_ahead(&self, offsets: &[u32]) {
        for &offset in offsets.iter().step_by(4) {
            crate::ahead::fetch_line(self.bytes, (offset as usize).wrapping_add_signed(self.ahead));
        }
    }

    /// Where the left edge of an output row maps to.
    fn origin(&self, y: usize) -> [f32; 3] {
        self.matrix.map(|row| row[1] * (y as f32 + 0.5) + row[2])
    }

    /// The input rows that some output rows read. Rounding keeps an affine map's extremes at corners.
    fn rows_read(&self, rows: &Range<usize>, width: usize) -> Range<usize> {
        let corners = [rows.start, rows.end - 1].map(|y| {
            [0, width - 1].map(|x| self.matrix[1][0] * (x as f32 + 0.5) + self.origin(y)[1])
        });
        let corners = corners.as_flattened().iter().copied();
        if self.projective || !corners.clone().all(f32::is_finite) {
            return 0..self.height;
        }
        let row = |at: f32| (at as usize).min(self.height - 1);
        row(corners.clone().fold(f32::MAX, f32::min)).saturating_sub(2)
            ..self.height.min(row(corners.fold(f32::MIN, f32::max)) + 3)
    }

    fn rows(&self, rows: Range<usize>, out: &mut [u8], avx2: Option<Avx2>) {
        for (out, y) in out.chunks_exact_mut(out.len() / rows.len()).zip(rows) {
            match avx2 {
                #[cfg(target_arch = "x86_64")]
                Some(avx2) if avx2.warp_row(self, self.origin(y), out) => {}
                _ => self.run(self.origin(y), 0, out),
            }
        }
    }

    /// Makes a row's pixels from `first` on. `origin` is where the row's left edge maps to.
    fn run(&self, origin: [f32; 3], first: usize, out: &mut [u8]) {
        // A constant length unrolls the channels, and turns each copy from a call into a move.
        match (self.linear, self.dtype, self.pixel) {
            (false, _, 1) => self.nearest(origin, first, 1, out),
            (false, _, 2) => self.nearest(origin, first, 2, out),
            (false, _, 3) => self.nearest(origin, first, 3, out),
            (false, _, 4) => self.nearest(origin, first, 4, out),
            (false, _, pixel) => self.nearest(origin, first, pixel, out),
            (true, DType::U8, 3) => self.linear::<u8>(origin, first, 3, out),
            (true, dtype, pixel) => {
                with_element!(dtype, T => self.linear::<T>(origin, first, pixel, out))
            }
        }
    }

    /// The source position of output column `x`, minus `back`, as the integer and fraction of x and
    /// y.
    #[inline(always)]
    fn locate(&self, origin: [f32; 3], x: usize, back: f32) -> [(isize, f32); 2] {
        let along = |row: usize| self.matrix[row][0] * (x as i32 as f32 + 0.5) + origin[row];
        let [x, y] = match along(2) {
            _ if !self.projective => [along(0), along(1)],
            w if w > 0.0 => [along(0) / w, along(1) / w],
            _ => [OUTSIDE; 2],
        };
        [split(x - back, self.width), split(y - back, self.height)]
    }

    #[inline(always)]
    fn tap(&self, x: isize, y: isize, pixel: usize) -> &[u8] {
        let column = x.clamp(0, self.width as isize - 1);
        let row = y.clamp(0, self.height as isize - 1);
        match self.fill {
            Some(fill) if (column, row) != (x, y) => &fill[..pixel],
            _ => {
                &self.bytes
                    [((row as usize - self.skipped) * self.width + column as usize) * pixel..]
                    [..pixel]
            }
        }
    }

    #[inline(always)]
    fn nearest(&self, origin: [f32; 3], first: usize, pixel: usize, out: &mut [u8]) {
        for (column, out) in (first..).zip(out.chunks_exact_mut(pixel)) {
            let [(x, _), (y, _)] = self.locate(origin, column, 0.0);
            out.copy_from_slice(self.tap(x, y, pixel));
        }
    }

    #[inline(always)]
    fn linear<T: Element>(&self, origin: [f32; 3], first: usize, pixel: usize, out: &mut [u8]) {
        let size = size_of::<T>();
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        for (column, out) in (first..).zip(out.chunks_exact_mut(pixel)) {
            let [(x, right), (y, down)] = self.locate(origin, column, 0.5);
            let taps = if (x as usize) < self.width - 1 && (y as usize) < self.height - 1 {
                let top =
                    &self.bytes[((y as usize - self.skipped) * self.width + x as usize) * pixel..];
                let (top, bottom) = (&top[..2 * pixel], &top[self.width * pixel..][..2 * pixel]);
                [&top[..pixel], &top[pixel..], &bottom[..pixel], &bottom[pixel..]]
            } else {
                [
                    self.tap(x, y, pixel),
                    self.tap(x + 1, y, pixel),
                    self.tap(x, y + 1, pixel),
                    self.tap(x + 1, y + 1, pixel),
                ]
            };
            for (channel, out) in out.chunks_exact_mut(size).enumerate() {
                let value = |tap: usize| element::<T>(taps[tap], channel);
                let (top, bottom) =
                    (mix(value(0), value(1), right), mix(value(2), value(3), right));
                out.copy_from_slice(bytemuck::bytes_of(&T::from_f32(mix(top, bottom, down))));
            }
        }
    }
}

/// Splits a position into its floor and its fraction, after clamping it to just outside the input.
#[inline(always)]
fn split(at: f32, side: usize) -> (isize, f32) {
    let side = side as i32 as f32;
    let at = if at > OUTSIDE { at } else { OUTSIDE };
    let at = if at < side { at } else { side };
    // `floor` is a call where SSE4.1 can't be assumed.
    let whole = at as i32 - i32::from(at < at as i32 as f32);
    (whole as isize, at - whole as f32)
}
