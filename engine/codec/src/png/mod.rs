//! Reading PNG: the usual kinds with a decoder that works only on the window, and the rest with the
//! `png` crate, which also reads all headers and says what is wrong with a damaged file.

mod codes;
mod inflate;
#[cfg(test)]
mod tests;
mod unfilter;
pub mod window;

use super::raster::Raster;
use super::samples::{Samples, unpack};
use crate::orientation;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::Color;
use pasteup_ir::primitive::header::{Format, Header, Orientation};
use pasteup_ir::tensor::{Extent, zeroed};
use png::{BitDepth, DecodingError, Transformations};
use std::io::Cursor;

fn open(bytes: &[u8], transformations: Transformations) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(transformations);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(explain)
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(_) => Format::Png.truncated(),
        DecodingError::LimitsExceeded => {
            Error::failed("a row or chunk of the PNG file is past 64 MiB; shrink or tile the image")
        }
        other => Format::Png.corrupt(other),
    }
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    let reader = open(bytes, Transformations::EXPAND)?;
    let info = reader.info();
    let channels = reader.output_color_type().0.samples();
    let stored = Extent { height: info.height as usize, width: info.width as usize, channels };
    Ok(Header { orientation: orientation(bytes), ..Header::new(Format::Png, stored) })
}

/// Each chunk's type and data.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = bytes.get(8..).unwrap_or_default();
    std::iter::from_fn(move || {
        let len = u32::from_be_bytes(*rest.split_off(..4)?.first_chunk()?) as usize;
        let (kind, data, _crc) =
            (rest.split_off(..4)?, rest.split_off(..len)?, rest.split_off(..4)?);
        (kind != b"IEND").then_some((kind, data))
    })
}

pub fn is_animated(bytes: &[u8]) -> bool {
    chunks(bytes).any(|(kind, _)| kind == b"fdAT")
}

/// Scans the chunks for the orientation. Metadata may follow the pixels, which the decoder would
/// have to inflate to reach it.
fn orientation(bytes: &[u8]) -> Orientation {
    let (mut exif, mut profile, mut xmp) = (None, None, None);
    for (kind, data) in chunks(bytes) {
        let after = |keyword: &[u8]| data.strip_prefix(keyword).map(|rest| (kind, rest));
        match kind {
            b"eXIf" => exif = Some((kind, data)),
            b"tEXt" | b"zTXt" | b"iTXt" => {
                exif = after(b"exif\0").or(exif);
                profile = after(b"Raw profile type exif\0").or(profile);
                xmp = after(b"XML:com.adobe.xmp\0").or(xmp);
            }
            _ => {}
        }
    }
    let exif = exif.and_then(text).or_else(|| raw_profile(&text(profile?)?));
    orientation::find(exif.as_deref(), xmp.and_then(text).as_deref())
}

/// A chunk's contents, from its type and what follows its keyword.
fn text((kind, data): (&[u8], &[u8])) -> Option<Vec<u8>> {
    const MAX_BYTES: usize = 1 << 24;
    let (is_compressed, text) = match (kind, data) {
        (b"zTXt", [_method, text @ ..]) => (true, text),
        // A language and a translated keyword come first.
        (b"iTXt", [flag, _method, rest @ ..]) => {
            (*flag != 0, rest.splitn(3, |&byte| byte == 0).nth(2)?)
        }
        _ => (false, data),
    };
    if is_compressed {
        decompress_to_vec_zlib_with_limit(text, MAX_BYTES).ok()
    } else {
        Some(text.into())
    }
}

/// ImageMagick's form: an empty line, a name, a length, and then lines of hexadecimal digits.
fn raw_profile(text: &[u8]) -> Option<Vec<u8>> {
    let lines = text.splitn(4, |&byte| byte == b'\n').nth(3)?;
    let digits: Vec<u32> = lines.iter().filter_map(|&byte| char::from(byte).to_digit(16)).collect();
    Some(digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}

pub fn decode(bytes: &[u8], color: Color) -> Result<Raster> {
    let as_stored = color == Color::Index;
    let mut reader =
        open(bytes, if as_stored { Transformations::IDENTITY } else { Transformations::EXPAND })?;
    let (color_type, depth) = reader.output_color_type();
    let width = reader.info().width as usize;
    let byte_len = reader.output_buffer_size().unwrap_or(usize::MAX);
    let samples = if depth == BitDepth::Sixteen {
        let mut samples: Vec<u16> = zeroed(byte_len / 2)?;
        reader.next_frame(bytemuck::cast_slice_mut(&mut samples)).map_err(explain)?;
        samples.iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
        Samples::U16(samples)
    } else {
        let mut samples = zeroed(byte_len)?;
        reader.next_frame(&mut samples).map_err(explain)?;
        Samples::U8(match depth {
            BitDepth::Eight => samples,
            _ => unpack(&samples, width, depth as usize)?,
        })
    };
    Ok(Raster::new(samples, width, color_type.samples()))
}
