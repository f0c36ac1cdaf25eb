//! From a decoder's pixels to the window, orientation, channels and type that were asked for.

use super::samples::{Conversion, Sample, Samples, with_samples};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::header::Orientation;
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::tensor::DType;

/// A decoded image: rows of grey, grey and alpha, RGB or RGBA pixels. For [`Color::Any`] it may
/// have any number of bands.
pub struct Raster {
    pub samples: Samples,
    pub width: usize,
    pub channels: usize,
    /// The highest value of the file's bit depth, or 1 for floats.
    pub white: f64,
}

impl Raster {
    /// A raster whose samples use all bits of their type.
    pub fn new(samples: Samples, width: usize, channels: usize) -> Self {
        fn white<S: Sample>(_: &[S]) -> f64 {
            if S::IS_FLOAT { 1.0 } else { S::nearest(f64::MAX).to_f64() }
        }
        Self { white: with_samples!(&samples, values => white(values)), samples, width, channels }
    }

    /// Writes `part`, which is not empty, with `orientation` applied.
    pub fn write(
        mut self,
        part: Rect,
        orientation: Orientation,
        color: Color,
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        if color == Color::Index && self.channels > 1 {
            with_samples!(&mut self.samples, values => keep_gray(values, self.channels))?;
            self.channels = 1;
        }
        let conversion = Conversion::new((color != Color::Index).then_some(self.white), dtype);
        let writer = Writer { raster: &self, part, orientation, conversion, dtype };
        with_samples!(&self.samples, values => writer.write(values, out))
    }
}

/// Reduces a grey image that is stored with several channels to one. Tools often save masks as RGB.
fn keep_gray<S: Sample>(values: &mut Vec<S>, channels: usize) -> Result<()> {
    let pixels = values.len() / channels;
    let varies = |channel: usize| {
        let mut own = values.iter().skip(channel).step_by(channels);
        own.next().is_some_and(|first| own.any(|value| value != first))
    };
    if matches!(channels, 2 | 4) && !(0..channels - 1).any(varies) && varies(channels - 1) {
        fail!("it has one colour, and its shapes are only in its alpha; save that as a grey image");
    }
    for at in 0..pixels {
        if let [red, green, blue, ..] = values[at * channels..][..channels]
            && (red != green || red != blue)
        {
            fail!(
                "the image is true colour, as in [{red:?}, {green:?}, {blue:?}], so it has no indices; \
                 give a reader the colours of its masks in `mask_colors`, or use another `output_type`"
            );
        }
        values[at] = values[at * channels];
    }
    values.truncate(pixels);
    Ok(())
}

struct Writer<'a> {
    raster: &'a Raster,
    part: Rect,
    orientation: Orientation,
    conversion: Conversion,
    dtype: DType,
}

impl Writer<'_> {
    fn write<S: Sample>(&self, samples: &[S], out: &mut [u8]) -> Result<()> {
        let Self { raster, part, orientation, conversion, dtype } = *self;
        let stride = raster.width * raster.channels;
        if part.x + part.width > raster.width || (part.y + part.height) * stride > samples.len() {
            fail!("the image is smaller than its header says; replace or remove the file");
        }
        // Checks all samples, so that whether a file is refused doesn't depend on its crop.
        conversion.check(samples)?;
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
                recolored.resize(width * channels, S::zeroed());
                recolor(row, raster.channels, &mut recolored, channels, S::nearest(raster.white));
                row = &recolored;
            }
            conversion.write(row, out);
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
        turned.resize(width * raster.channels, S::zeroed());
        for channel in 0..raster.channels {
            for (x, pixel) in turned.chunks_exact_mut(raster.channels).enumerate() {
                let start = if orientation.transposes { offset(x, y) } else { offset(y, x) };
                pixel[channel] = samples[start + channel];
            }
        }
        turned
    }
}

/// Changes the number of channels to 1, 3 or 4.
#[inline(always)]
pub fn recolor<S: Sample>(
    row: &[S],
    channels: usize,
    out: &mut [S],
    out_channels: usize,
    opaque: S,
) {
    #[inline(always)]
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
        (1, _) => each(row, out, |[gray]| [gray, gray, gray, opaque]),
        (2, 1) => each(row, out, |[gray, _]| [gray]),
        (2, 3) => each(row, out, |[gray, _]| [gray; 3]),
        (2, _) => each(row, out, |[gray, alpha]| [gray, gray, gray, alpha]),
        (3, 1) => each(row, out, |rgb| [S::luma(rgb)]),
        (3, _) => each(row, out, |[red, green, blue]| [red, green, blue, opaque]),
        (_, 1) => each(row, out, |[red, green, blue, _]| [S::luma([red, green, blue])]),
        _ => each(row, out, |[red, green, blue, _]| [red, green, blue]),
    }
}
