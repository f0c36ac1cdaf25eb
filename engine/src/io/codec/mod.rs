//! Image files: what their headers say, their pixels, and writing them.
//!
//! Errors do not name the file; the caller knows it.

mod bmp;
mod encode;
mod gif;
mod image_crate;
mod jpeg;
mod orientation;
mod png;
mod raster;
mod samples;
#[cfg(test)]
pub(crate) mod tests;
mod tiff;
mod webp;

pub use encode::{encode_jpeg, encode_png};
pub(crate) use jpeg::{lacks_scans, plain};
pub use orientation::Orientation;

use crate::error::{Error, Result, fail};
use crate::primitive::{Color, Decode, Rect};
use crate::tensor::{DType, Extent, out_of_memory};
use raster::Raster;
use samples::Samples;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most pixels that a file may hold.
pub const MAX_PIXELS: usize = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jpeg,
    Png,
    Bmp,
    Gif,
    Tiff,
    WebP,
}

impl Format {
    /// By the first bytes of a file.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Ok(match bytes {
            [] => fail!("the file is empty; replace or remove it"),
            [0xFF, 0xD8, 0xFF, ..] => Self::Jpeg,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [b'B', b'M', ..] => Self::Bmp,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            _ => fail!("not a JPEG, PNG, BMP, GIF, TIFF or WebP image; convert or remove the file"),
        })
    }

    /// More than a byte of such a file can stand for, however flat the picture.
    fn most_pixels_a_byte(self) -> usize {
        match self {
            // A block takes a bit, and may be subsampled.
            Self::Jpeg => 8 * 64 * 4,
            // A pixel takes a bit, and deflate's best ratio is 1,032.
            Self::Png => 8 * 1032,
            Self::Bmp | Self::Gif | Self::Tiff | Self::WebP => usize::MAX,
        }
    }

    /// A decoder that panics fails only its file, which a run can then name or skip.
    fn catching_panics<T>(self, decode: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            fail!("the {self} decoder failed on it ({cause}); convert or remove the file")
        })
    }

    fn truncated(self) -> Error {
        Error::failed(format!("the {self} file is truncated; copy it again or remove it"))
    }

    fn corrupt(self, cause: impl fmt::Display) -> Error {
        let cause = cause.to_string();
        let cause = cause.trim().trim_end_matches('.');
        Error::failed(format!("the {self} file is corrupt ({cause}); replace or remove it"))
    }

    fn unsupported(self, feature: impl fmt::Display) -> Error {
        Error::failed(format!(
            "this kind of {self} is not supported ({feature}); convert the file to PNG"
        ))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Bmp => "BMP",
            Self::Gif => "GIF",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
        })
    }
}

/// A JPEG that pasteup's own decoders take, and hardware engines: 8-bit baseline Huffman in one scan, grey or YCbCr, and
/// 4:4:4, 4:2:2, 4:2:0 or 4:4:0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainJpeg {
    /// The height and width of a minimum coded unit, in pixels.
    pub mcu: [usize; 2],
}

/// What is known of an image without decoding it.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub format: Format,
    /// The size before turning, and the channels that [`Color::Any`] gives.
    stored: Extent,
    orientation: Orientation,
    plain_jpeg: Option<PlainJpeg>,
    /// Whether its compression changes values: JPEG, also inside a TIFF, and lossy WebP.
    pub is_lossy: bool,
    is_unsigned: bool,
}

impl Header {
    fn new(format: Format, stored: Extent) -> Self {
        let is_lossy = format == Format::Jpeg;
        Self {
            format,
            stored,
            orientation: Orientation::default(),
            plain_jpeg: None,
            is_lossy,
            is_unsigned: true,
        }
    }

    /// The size of the whole decoded picture.
    pub fn extent(&self, color: Color, upright: bool) -> Extent {
        let Extent { height, width, channels } = self.stored;
        let channels = match color {
            Color::Gray | Color::Index => 1,
            Color::Rgb => 3,
            Color::Rgba => 4,
            Color::Any => channels,
        };
        if upright && self.orientation.transposes {
            Extent { height: width, width: height, channels }
        } else {
            Extent { height, width, channels }
        }
    }

    /// How the stored picture is turned, if it is wanted `upright`.
    pub fn orientation(&self, upright: bool) -> Orientation {
        if upright { self.orientation } else { Orientation::default() }
    }

    /// Whether the EXIF orientation turns or mirrors the picture.
    pub fn turns(&self) -> bool {
        self.orientation != Orientation::default()
    }

    /// False for signed integers and floats, which are measurements with no white of their own.
    pub fn is_unsigned(&self) -> bool {
        self.is_unsigned
    }

    pub fn plain_jpeg(&self) -> Option<PlainJpeg> {
        self.plain_jpeg
    }
}

/// Reads an image's header. The format is told by the content.
pub fn probe(bytes: &[u8]) -> Result<Header> {
    let format = Format::of(bytes)?;
    let header = format.catching_panics(|| match format {
        Format::Jpeg => jpeg::probe(bytes),
        Format::Png => png::probe(bytes),
        Format::Gif => gif::probe(bytes),
        Format::Bmp => bmp::probe(bytes),
        Format::Tiff => tiff::probe(bytes),
        Format::WebP => webp::probe(bytes),
    })?;
    check_pixels(format, header.stored)?;
    if header.stored.height * header.stored.width / format.most_pixels_a_byte() > bytes.len() {
        return Err(format.truncated());
    }
    Ok(header)
}

fn check_pixels(format: Format, Extent { height, width, .. }: Extent) -> Result<()> {
    if height == 0 || width == 0 {
        return Err(format.corrupt(format_args!("its size is {height}×{width}")));
    }
    if height.saturating_mul(width) > MAX_PIXELS {
        fail!(
            "{height}×{width} is past the limit of {MAX_PIXELS} pixels; shrink or tile the image"
        );
    }
    Ok(())
}

/// Writes the job's window to `out`, as HWC. A value that `dtype` can't hold is an error.
pub fn decode(job: &Decode, dtype: DType, out: &mut [u8]) -> Result<()> {
    job.header.format.catching_panics(|| decode_window(job, dtype, out))
}

fn decode_window(job: &Decode, dtype: DType, out: &mut [u8]) -> Result<()> {
    let Decode { header, color, upright, window, .. } = *job;
    let whole = header.extent(color, upright);
    if !window_fits(window, whole)
        || out.len() as u64
            != (window.height * window.width) as u64 * (whole.channels * dtype.size()) as u64
    {
        fail!("the window to decode fits neither the image nor its buffer; please report this bug");
    }
    if out.is_empty() {
        return Ok(());
    }
    let orientation = header.orientation(upright);
    let part = orientation.stored_window(window, header.stored);
    let bytes = &*job.file.bytes;
    let raster = match header.format {
        Format::Jpeg => {
            let decoder = jpeg::Decoder::new(bytes, &header, color)?;
            let channels = decoder.channels();
            if dtype == DType::U8
                && channels == whole.channels
                && orientation == Orientation::default()
            {
                return decoder.read(part, out);
            }
            let mut samples = zeroed(part.height * part.width * channels)?;
            decoder.read(part, &mut samples)?;
            let raster = Raster::new(Samples::U8(samples), part.width, channels);
            return raster.write(Rect { y: 0, x: 0, ..part }, orientation, color, dtype, out);
        }
        Format::Png => png::decode(bytes, color)?,
        Format::Gif => gif::decode(bytes, color)?,
        Format::Bmp => bmp::decode(bytes, color)?,
        Format::Tiff => tiff::decode(bytes, color)?,
        Format::WebP => webp::decode(bytes)?,
    };
    raster.write(part, orientation, color, dtype, out)
}

fn window_fits(window: Rect, image: Extent) -> bool {
    window.y.saturating_add(window.height) <= image.height
        && window.x.saturating_add(window.width) <= image.width
}

pub(crate) fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count)
        .map_err(|()| out_of_memory(count.saturating_mul(size_of::<T>())))
}
