//! From a page's samples to the grey, colours or bands that were asked for.

use super::page::{Page, Photometric, SampleFormat};
use crate::ifd::{Field, tag};
use crate::raster::Raster;
use crate::samples::{Sample, Samples, with_samples};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::Color;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::tensor::zeroed;

/// A pixel after its colours are converted: grey or RGB, then extra samples.
struct Pixel {
    colors: usize,
    extras: usize,
    /// Which of the extra samples is alpha.
    alpha: Option<usize>,
    is_premultiplied: bool,
}

impl Pixel {
    fn of(page: &Page<'_>, channels: usize) -> Result<Self> {
        const UNSPECIFIED: u64 = 0;
        const ASSOCIATED_ALPHA: u64 = 1;
        let (colors, extras) = (page.photometric.channels(), channels - page.photometric.samples());
        let kinds = page.directory.field(tag::EXTRA_SAMPLES)?;
        let stated = kinds.values().take(extras).position(|kind| kind != UNSPECIFIED);
        // Old writers leave the tag out of RGBA.
        let implied = (colors == 3 && extras == 1 && kinds.count() == 0).then_some(0);
        let is_premultiplied = stated.and_then(|at| kinds.get(at)) == Some(ASSOCIATED_ALPHA);
        Ok(Self { colors, extras, alpha: stated.or(implied), is_premultiplied })
    }

    /// The channels of grey, grey and alpha, RGB or RGBA.
    fn image_channels(&self, color: Color) -> Result<Vec<usize>> {
        let bands = 1 + self.extras - usize::from(self.alpha.is_some());
        let colors = match (self.colors, bands) {
            (3, _) => 3,
            // GDAL tags RGB of more than 8 bits as grey with two extra bands.
            (_, 3) if self.alpha.is_none_or(|alpha| alpha == 2) => 3,
            _ if bands == 1 || color == Color::Gray => 1,
            _ => fail!(
                "it has {bands} bands, and `output_type: {color:?}` would drop some; use `Any` for all, or `Gray` for the first"
            ),
        };
        Ok((0..colors).chain(self.alpha.map(|alpha| self.colors + alpha)).collect())
    }
}

/// Converts `raster`, which has the samples as stored, by the page's photometric interpretation.
pub fn interpret(page: &Page<'_>, mut raster: Raster, color: Color) -> Result<Raster> {
    let mut pixel = Pixel::of(page, raster.channels)?;
    let Raster { samples, channels, white, .. } = &mut raster;
    match (page.photometric, &mut *samples) {
        (Photometric::Palette, _) if color == Color::Index => pixel.colors = 1,
        (Photometric::Palette, stored) => {
            let map = page.directory.field(tag::COLOR_MAP)?;
            let colors = with_samples!(stored, values => look_up(values, *channels, *white, map))?;
            (*samples, *channels, *white) = (Samples::U8(colors), *channels + 2, 255.0);
        }
        (Photometric::MinIsWhite, stored) => {
            let is_image = pixel.extras == usize::from(pixel.alpha.is_some());
            if is_image && color != Color::Index && page.sample.format == SampleFormat::Unsigned {
                with_samples!(stored, values => invert(values, *channels, *white));
            }
        }
        (Photometric::Cmyk, stored) => {
            with_samples!(stored, values => cmyk_to_rgb(values, *channels, *white));
            *channels -= 1;
        }
        (Photometric::YCbCr, Samples::U8(values)) => ycbcr_to_rgb(page, values, *channels)?,
        (Photometric::MinIsBlack | Photometric::Rgb | Photometric::YCbCr, _) => {}
    }
    if let Some(alpha) = pixel.alpha.filter(|_| pixel.is_premultiplied && color != Color::Index) {
        with_samples!(samples, values => unpremultiply(values, &pixel, alpha, *white));
    }
    if color != Color::Any {
        let kept = pixel.image_channels(color)?;
        if kept.len() < *channels {
            with_samples!(samples, values => keep(values, *channels, &kept));
            *channels = kept.len();
        }
    }
    Ok(raster)
}

/// Keeps some of each pixel's channels, which are in rising order.
fn keep<S: Sample>(values: &mut Vec<S>, channels: usize, kept: &[usize]) {
    let pixels = values.len() / channels;
    for pixel in 0..pixels {
        for (to, from) in kept.iter().enumerate() {
            values[pixel * kept.len() + to] = values[pixel * channels + from];
        }
    }
    values.truncate(pixels * kept.len());
}

fn invert<S: Sample>(values: &mut [S], channels: usize, white: f64) {
    values.iter_mut().step_by(channels).for_each(|gray| *gray = S::nearest(white - gray.to_f64()));
}

/// Expands palette indices. The colour map holds all reds, then all greens, then all blues.
fn look_up<S: Sample>(
    values: &[S],
    channels: usize,
    white: f64,
    map: Field<'_>,
) -> Result<Vec<u8>> {
    let entries = map.count() / 3;
    // Entries should have 16 bits. Like libtiff, this takes a map with none above 255 as 8-bit.
    let shift = if map.values().all(|level| level < 256) { 0 } else { 8 };
    let levels: Vec<u8> = map.values().map(|level| (level >> shift) as u8).collect();
    let mut out = zeroed((values.len() / channels).saturating_mul(channels + 2))?;
    for (out, pixel) in out.chunks_exact_mut(channels + 2).zip(values.chunks_exact(channels)) {
        let index = pixel[0].to_i128() as usize;
        if index >= entries {
            return Err(Format::Tiff.corrupt(format_args!("its palette has no colour {index}")));
        }
        out[..3].copy_from_slice(&[0, 1, 2].map(|part| levels[part * entries + index]));
        for (out, extra) in out[3..].iter_mut().zip(&pixel[1..]) {
            *out = u8::nearest(extra.to_f64() * 255.0 / white);
        }
    }
    Ok(out)
}

/// Converts CMYK without a colour profile, as Pillow does. Each pixel loses a channel.
fn cmyk_to_rgb<S: Sample>(values: &mut Vec<S>, channels: usize, white: f64) {
    for pixel in values.chunks_exact_mut(channels) {
        let light = 1.0 - pixel[3].to_f64() / white;
        pixel[..3].iter_mut().for_each(|ink| *ink = S::nearest((white - ink.to_f64()) * light));
    }
    keep(values, channels, &Vec::from_iter((0..3).chain(4..channels)));
}

/// Divides the colours by alpha. Integers are rounded down, as in Pillow.
fn unpremultiply<S: Sample>(values: &mut [S], pixel: &Pixel, alpha: usize, white: f64) {
    for samples in values.chunks_exact_mut(pixel.colors + pixel.extras) {
        let alpha = samples[pixel.colors + alpha].to_f64();
        for sample in &mut samples[..pixel.colors] {
            let straight = if alpha > 0.0 { sample.to_f64() * white / alpha } else { 0.0 };
            *sample = S::nearest(if S::IS_FLOAT { straight } else { straight.floor().min(white) });
        }
    }
}

/// Converts YCbCr by the file's coefficients and reference range, rounding as libtiff does.
fn ycbcr_to_rgb(page: &Page<'_>, values: &mut [u8], channels: usize) -> Result<()> {
    let weights = page.directory.field(tag::YCBCR_COEFFICIENTS)?;
    let [red, green, blue] = [(0, 0.299), (1, 0.587), (2, 0.114)]
        .map(|(at, usual)| weights.fraction(at).unwrap_or(usual));
    let (from_cr, from_cb) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
    let [red_cr, green_cr, green_cb, blue_cb] =
        [from_cr, red * from_cr / green, blue * from_cb / green, from_cb]
            .map(|factor| (factor.clamp(0.0, 2.0) * 65536.0).round() as i32);
    let reference = page.directory.field(tag::REFERENCE_BLACK_WHITE)?;
    let levels = [(0, 0.0, 255.0), (2, 128.0, 127.0), (4, 128.0, 127.0)].map(|(at, zero, span)| {
        let (black, white) =
            (reference.fraction(at).unwrap_or(zero), reference.fraction(at + 1).unwrap_or(255.0));
        let level = |code: usize| (code as f32 - black.trunc()) * span / (white - black);
        std::array::from_fn::<_, 256, _>(|code| level(code).clamp(-4096.0, 4096.0) as i32)
    });
    for pixel in values.chunks_exact_mut(channels) {
        let [luma, cb, cr] = [0, 1, 2].map(|part| levels[part][usize::from(pixel[part])]);
        let shifts = [red_cr * cr, -green_cb * cb - green_cr * cr, blue_cb * cb];
        let rgb = shifts.map(|shift| (luma + ((shift + 0x8000) >> 16)).clamp(0, 255) as u8);
        pixel[..3].copy_from_slice(&rgb);
    }
    Ok(())
}
