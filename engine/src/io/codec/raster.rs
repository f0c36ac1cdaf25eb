//! From a decoder's pixels to the window, orientation, channels and type that were asked for.

use super::orientation::Orientation;
use super::zeroed;
use crate::error::{Result, fail};
use crate::primitive::{Color, Rect};
use crate::tensor::{DType, Element, with_element};

pub enum Samples {
    U8(Vec<u8>),
    U16(Vec<u16>),
    F32(Vec<f32>),
}

/// Rows of grey, grey and alpha, RGB or RGBA pixels.
pub struct Raster {
    pub samples: Samples,
    pub width: usize,
    pub channels: usize,
}

/// Gives each sample of 1, 2 or 4 bits a byte of its own.
pub fn unpack(packed: &[u8], width: usize, bits: usize) -> Result<Vec<u8>> {
    let rows = packed.chunks_exact((width * bits).div_ceil(8));
    let mut samples = zeroed(rows.len() * width)?;
    for (row, out) in rows.zip(samples.chunks_exact_mut(width)) {
        for (x, sample) in out.iter_mut().enumerate() {
            *sample = row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
        }
    }
    Ok(samples)
}

/// A type that files store.
trait Sample: Element {
    const WHITE: Self;

    /// ITU-R 601 luma, rounded as Pillow does.
    fn luma(rgb: [Self; 3]) -> Self;
}

fn integer_luma([red, green, blue]: [u32; 3]) -> u32 {
    (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16
}

impl Sample for u8 {
    const WHITE: Self = Self::MAX;

    fn luma(rgb: [Self; 3]) -> Self {
        integer_luma(rgb.map(u32::from)) as Self
    }
}

impl Sample for u16 {
    const WHITE: Self = Self::MAX;

    fn luma(rgb: [Self; 3]) -> Self {
        integer_luma(rgb.map(u32::from)) as Self
    }
}

impl Sample for f32 {
    const WHITE: Self = 1.0;

    fn luma([red, green, blue]: [Self; 3]) -> Self {
        red * 0.299 + green * 0.587 + blue * 0.114
    }
}

impl Raster {
    /// Writes `part`, which is not empty, turned by `orientation`.
    pub fn write(
        &self,
        part: Rect,
        orientation: Orientation,
        color: Color,
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        let writer = Writer { raster: self, part, orientation, color, dtype };
        match &self.samples {
            Samples::U8(samples) => writer.write(samples, out),
            Samples::U16(samples) => writer.write(samples, out),
            Samples::F32(samples) => writer.write(samples, out),
        }
    }
}

struct Writer<'a> {
    raster: &'a Raster,
    part: Rect,
    orientation: Orientation,
    color: Color,
    dtype: DType,
}

impl Writer<'_> {
    fn write<S: Sample>(&self, samples: &[S], out: &mut [u8]) -> Result<()> {
        let Self { raster, part, orientation, dtype, .. } = *self;
        let stride = raster.width * raster.channels;
        if part.x + part.width > raster.width || (part.y + part.height) * stride > samples.len() {
            fail!("the image is smaller than its header says; replace or remove the file");
        }
        let (height, width) = if orientation.transposes {
            (part.width, part.height)
        } else {
            (part.height, part.width)
        };
        let row_bytes = out.len() / height;
        let channels = row_bytes / dtype.size() / width;
        let (mut turned, mut recolored) = (Vec::new(), Vec::new());
        for (y, out) in out.chunks_exact_mut(row_bytes).enumerate() {
            let mut row = self.upright_row(samples, y, &mut turned);
            if channels != raster.channels {
                recolored.resize(width * channels, S::WHITE);
                recolor(row, raster.channels, &mut recolored, channels);
                row = &recolored;
            }
            if dtype == S::DTYPE {
                out.copy_from_slice(bytemuck::cast_slice(row));
            } else {
                with_element!(dtype, T => self.rescale::<S, T>(row, out));
            }
        }
        Ok(())
    }

    fn upright_row<'a, S: Sample>(
        &self,
        samples: &'a [S],
        y: usize,
        turned: &'a mut Vec<S>,
    ) -> &'a [S] {
        let Self { raster, part, orientation, .. } = *self;
        let offset = |row: usize, column: usize| {
            let row = if orientation.reverses_rows { part.height - 1 - row } else { row };
            let column =
                if orientation.reverses_columns { part.width - 1 - column } else { column };
            ((part.y + row) * raster.width + part.x + column) * raster.channels
        };
        if !orientation.transposes && !orientation.reverses_columns {
            return &samples[offset(y, 0)..][..part.width * raster.channels];
        }
        let width = if orientation.transposes { part.height } else { part.width };
        turned.resize(width * raster.channels, S::WHITE);
        for channel in 0..raster.channels {
            for (x, pixel) in turned.chunks_exact_mut(raster.channels).enumerate() {
                let start = if orientation.transposes { offset(x, y) } else { offset(y, x) };
                pixel[channel] = samples[start + channel];
            }
        }
        turned
    }

    fn rescale<S: Sample, T: Element>(&self, row: &[S], out: &mut [u8]) {
        let white = if T::DTYPE.is_float() { 1.0 } else { T::from_i64(i64::MAX).to_f64() };
        let scale = if self.color == Color::Index { 1.0 } else { white / S::WHITE.to_f64() };
        for (sample, out) in row.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
            out.copy_from_slice(bytemuck::bytes_of(&T::from_f64(sample.to_f64() * scale)));
        }
    }
}

/// Changes the number of channels to 1, 3 or 4.
fn recolor<S: Sample>(row: &[S], channels: usize, out: &mut [S], out_channels: usize) {
    fn each<S: Copy, const FROM: usize, const TO: usize>(
        row: &[S],
        out: &mut [S],
        change: impl Fn([S; FROM]) -> [S; TO],
    ) {
        for (pixel, out) in row.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
            *out = change(*pixel);
        }
    }
    match (channels, out_channels) {
        (1, 3) => each(row, out, |[gray]| [gray; 3]),
        (1, _) => each(row, out, |[gray]| [gray, gray, gray, S::WHITE]),
        (2, 1) => each(row, out, |[gray, _]| [gray]),
        (2, 3) => each(row, out, |[gray, _]| [gray; 3]),
        (2, _) => each(row, out, |[gray, alpha]| [gray, gray, gray, alpha]),
        (3, 1) => each(row, out, |rgb| [S::luma(rgb)]),
        (3, _) => each(row, out, |[red, green, blue]| [red, green, blue, S::WHITE]),
        (_, 1) => each(row, out, |[red, green, blue, _]| [S::luma([red, green, blue])]),
        _ => each(row, out, |[red, green, blue, _]| [red, green, blue]),
    }
}
