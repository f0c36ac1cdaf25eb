//! Reading BMP, TIFF and WebP, through the `image` crate.

use super::raster::Raster;
use super::samples::Samples;
use super::tiff::Gray;
use super::{Format, Header, zeroed};
use crate::error::{Error, Result};
use crate::primitive::Color;
use crate::tensor::Extent;
use image::codecs::{bmp::BmpDecoder, tiff::TiffDecoder, webp::WebPDecoder};
use image::error::UnsupportedErrorKind;
use image::{ExtendedColorType, ImageDecoder, ImageError, ImageResult};
use std::io::Cursor;

fn open(format: Format, bytes: &[u8]) -> ImageResult<Box<dyn ImageDecoder + '_>> {
    let file = Cursor::new(bytes);
    Ok(match format {
        Format::Bmp => Box::new(BmpDecoder::new(file)?),
        Format::Tiff => Box::new(TiffDecoder::new(file)?),
        _ => Box::new(WebPDecoder::new(file)?),
    })
}

fn explain(format: Format, error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            format.truncated()
        }
        ImageError::Unsupported(error) => format.unsupported(match error.kind() {
            UnsupportedErrorKind::GenericFeature(feature) => feature,
            UnsupportedErrorKind::Color(color) => {
                format!("this layout of {} bits a pixel", color.bits_per_pixel())
            }
            _ => error.to_string(),
        }),
        ImageError::Limits(_) => format.unsupported(error),
        _ => format.corrupt(error),
    }
}

/// For a file that [`open`] gave this error for.
fn other_tiff(format: Format, bytes: &[u8], error: ImageError) -> Result<Gray<'_>> {
    Gray::of(bytes).ok_or_else(|| explain(format, error))
}

pub fn probe(format: Format, bytes: &[u8]) -> Result<Header> {
    // The decoder would make up the last pixels of a WebP that lacks a few bytes.
    if let (Format::WebP, Some(&[.., a, b, c, d])) = (format, bytes.first_chunk::<8>())
        && u32::from_le_bytes([a, b, c, d]) as usize > bytes.len() - 8
    {
        return Err(format.truncated());
    }
    let mut decoder = match open(format, bytes) {
        Ok(decoder) => decoder,
        Err(error) => return Ok(other_tiff(format, bytes, error)?.header),
    };
    let (width, height) = decoder.dimensions();
    let channels = decoder.color_type().channel_count().into();
    Ok(Header {
        format,
        stored: Extent { height: height as usize, width: width as usize, channels },
        orientation: decoder.orientation().map(Into::into).unwrap_or_default(),
        plain_jpeg: None,
        is_lossy: false,
        is_unsigned: true,
    })
}

pub fn decode(format: Format, bytes: &[u8], color: Color) -> Result<Raster> {
    let wants_indices = color == Color::Index;
    let indexed = (wants_indices && format == Format::Bmp).then(|| with_gray_ramp(bytes)).flatten();
    let decoder = match open(format, indexed.as_deref().unwrap_or(bytes)) {
        Ok(decoder) => decoder,
        Err(error) => return other_tiff(format, bytes, error)?.decode(color),
    };
    let color_type = decoder.color_type();
    let width = decoder.dimensions().0 as usize;
    let channels = usize::from(color_type.channel_count());
    let samples = match usize::from(color_type.bytes_per_pixel()) / channels {
        // The decoder makes a set bit 255.
        1 if wants_indices && decoder.original_color_type() == ExtendedColorType::L1 => {
            Samples::U8(read(format, decoder)?.into_iter().map(|value: u8| value & 1).collect())
        }
        1 => Samples::U8(read(format, decoder)?),
        2 => Samples::U16(read(format, decoder)?),
        _ => Samples::F32(read(format, decoder)?),
    };
    Ok(Raster::new(samples, width, channels))
}

/// If a BMP has a palette, a copy in which each colour is its own index. The decoder's indexed mode
/// panics below 8 bits a pixel.
fn with_gray_ramp(bmp: &[u8]) -> Option<Vec<u8>> {
    const FILE_HEADER: usize = 14;
    const OS2_HEADER: usize = 12;
    BmpDecoder::new(Cursor::new(bmp)).ok()?.get_palette()?;
    let number = |at: usize| Some(u32::from_le_bytes(*bmp.get(at..)?.first_chunk()?) as usize);
    let (pixels_start, header_len) = (number(10)?, number(FILE_HEADER)?);
    let mut copy = bmp.to_vec();
    let palette = copy.get_mut(FILE_HEADER.checked_add(header_len)?..pixels_start)?;
    let entry_len = if header_len == OS2_HEADER { 3 } else { 4 };
    for (entry, index) in palette.chunks_exact_mut(entry_len).zip(0..=u8::MAX) {
        entry[..3].fill(index);
    }
    Some(copy)
}

fn read<T: bytemuck::Pod>(format: Format, decoder: Box<dyn ImageDecoder + '_>) -> Result<Vec<T>> {
    let byte_len = usize::try_from(decoder.total_bytes()).unwrap_or(usize::MAX);
    let mut samples = zeroed(byte_len / size_of::<T>())?;
    decoder
        .read_image_boxed(bytemuck::cast_slice_mut(&mut samples))
        .map_err(|error| explain(format, error))?;
    Ok(samples)
}
