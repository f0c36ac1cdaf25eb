//! The warp primitive.

#[cfg(target_arch = "x86_64")]
mod avx2;

use super::convert::Fill;
use super::{Avx2, Source, require};
use crate::error::Result;
use crate::primitive::{Filter, Warp};
use crate::tensor::{DType, Element, Layout, TensorInfo, with_element};

/// A position so far outside that no tap reaches the input.
const OUTSIDE: f32 = -2.0;

/// The input, and how the output looks at it.
struct Sampler<'a> {
    bytes: &'a [u8],
    dtype: DType,
    height: usize,
    width: usize,
    /// Bytes in a pixel.
    pixel: usize,
    matrix: [[f32; 3]; 3],
    /// Whether positions need dividing.
    projective: bool,
    linear: bool,
    fill: Option<&'a [u8]>,
}

pub fn run(
    warp: &Warp,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    let (from, to, dtype) = (source.info.extent(), output.extent(), output.dtype);
    require(
        (source.info.dtype, from.channels) == (dtype, to.channels)
            && ![source.info.layout, output.layout].contains(&Layout::Chw)
            && !source.bytes.is_empty()
            && warp.fill.as_ref().is_none_or(|fill| fill.len() == to.channels),
        "its input doesn't suit its output",
    )?;
    let pixel = to.channels * dtype.size();
    let fill = warp.fill.as_ref().map(|fill| Fill::new(fill, dtype));
    let matrix = warp.coefficients();
    let sampler = Sampler {
        bytes: source.bytes,
        dtype,
        height: from.height,
        width: from.width,
        pixel,
        matrix,
        projective: matrix[2] != [0.0, 0.0, 1.0],
        linear: warp.filter != Filter::Nearest,
        fill: fill.as_ref().map(Fill::bytes),
    };
    for (y, out) in out.chunks_exact_mut(to.width * pixel).enumerate() {
        let origin = sampler.matrix.map(|row| row[1] * (y as f32 + 0.5) + row[2]);
        match avx2 {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) if avx2.warp_row(&sampler, origin, out) => {}
            _ => sampler.run(origin, 0, out),
        }
    }
    Ok(())
}

impl Sampler<'_> {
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

    /// The source pixel `[x, y]` at `back` before column `x`'s point, and how far into it that is.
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
            _ => &self.bytes[(row as usize * self.width + column as usize) * pixel..][..pixel],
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
                let top = &self.bytes[(y as usize * self.width + x as usize) * pixel..];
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

/// A position's whole part and its fraction, once it is brought near the input.
#[inline(always)]
fn split(at: f32, side: usize) -> (isize, f32) {
    let side = side as i32 as f32;
    let at = if at > OUTSIDE { at } else { OUTSIDE };
    let at = if at < side { at } else { side };
    // `floor` is a call where SSE4.1 can't be assumed.
    let whole = at as i32 - i32::from(at < at as i32 as f32);
    (whole as isize, at - whole as f32)
}

#[inline(always)]
fn element<T: Element>(pixel: &[u8], channel: usize) -> f32 {
    bytemuck::pod_read_unaligned::<T>(&pixel[channel * size_of::<T>()..][..size_of::<T>()]).to_f32()
}
