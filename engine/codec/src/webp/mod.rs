//! Reading WebP: the colours of a lossy still image with a decoder that works only on the window, and
//! the rest with the `image` crate. An animation gives its first frame.

pub mod lossy;
#[cfg(test)]
mod tests;

use super::image_crate;
use super::raster::Raster;
use crate::orientation;
use image::codecs::webp::WebPDecoder;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Color;
use pasteup_ir::primitive::header::{Format, Header};
use std::borrow::Cow;
use std::io::Cursor;

const RIFF_HEADER: usize = 12;
/// Where an extended file says which chunks it has.
const FLAGS: usize = 20;
const HAS_EXIF: u8 = 8;
const HAS_XMP: u8 = 4;

fn flags(bytes: &[u8]) -> u8 {
    chunk(bytes, RIFF_HEADER, b"VP8X").and_then(<[u8]>::first).copied().unwrap_or(0)
}

fn open(bytes: &[u8]) -> Result<WebPDecoder<Cursor<Cow<'_, [u8]>>>> {
    let mut file = Cow::Borrowed(bytes);
    // Tools that strip metadata may leave its flag. libwebp doesn't mind, but this decoder does.
    for (name, flag) in [(b"EXIF", HAS_EXIF), (b"XMP ", HAS_XMP)] {
        if flags(bytes) & flag != 0 && chunk(bytes, RIFF_HEADER, name).is_none() {
            file.to_mut()[FLAGS] &= !flag;
        }
    }
    WebPDecoder::new(Cursor::new(file)).map_err(|error| image_crate::explain(Format::WebP, error))
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    // The decoder would make up the last pixels of a WebP that lacks a few bytes.
    let riff = chunk(bytes, 0, b"RIFF").ok_or_else(|| Format::WebP.truncated())?;
    // Like libwebp, this reads only the metadata that the flags announce.
    let metadata = |name, flag: u8| chunk(riff, 4, name).filter(|_| flags(bytes) & flag != 0);
    Ok(Header {
        orientation: orientation::find(metadata(b"EXIF", HAS_EXIF), metadata(b"XMP ", HAS_XMP)),
        is_lossy: is_lossy(bytes),
        ..image_crate::header(Format::WebP, &open(bytes)?)
    })
}

pub fn is_lossy(bytes: &[u8]) -> bool {
    const FRAME_HEADER: usize = 16;
    match chunk(bytes, RIFF_HEADER, b"ANMF") {
        Some(frame) => chunk(frame, FRAME_HEADER, b"VP8 ").is_some(),
        None => chunk(bytes, RIFF_HEADER, b"VP8 ").is_some(),
    }
}

pub fn is_animated(bytes: &[u8]) -> bool {
    chunk(bytes, RIFF_HEADER, b"ANMF").is_some()
}

/// The frame of a lossy still image, if its colours are all that `color` needs. `None` leaves the
/// file to [`decode`], which reports errors.
pub fn lossy_frame<'a>(bytes: &'a [u8], header: &Header, color: Color) -> Option<lossy::Frame<'a>> {
    let suits = match color {
        Color::Rgb | Color::Gray => true,
        Color::Rgba | Color::Any => header.stored.channels == 3,
        Color::Index => false,
    };
    let riff = chunk(bytes, 0, b"RIFF").filter(|_| suits && !is_animated(bytes))?;
    let frame = lossy::Frame::of(chunk(riff, 4, b"VP8 ")?)?;
    ([frame.height, frame.width] == [header.stored.height, header.stored.width]).then_some(frame)
}

pub fn decode(bytes: &[u8]) -> Result<Raster> {
    image_crate::decode(Format::WebP, open(bytes)?)
}

/// The body of the first RIFF chunk with this name, from `start` on.
fn chunk<'a>(bytes: &'a [u8], start: usize, name: &[u8; 4]) -> Option<&'a [u8]> {
    let mut rest = bytes.get(start..)?;
    loop {
        let (own, len) = (rest.split_off(..4)?, rest.split_off(..4)?.first_chunk()?);
        let body = rest.split_off(..u32::from_le_bytes(*len) as usize)?;
        if own == name {
            return Some(body);
        }
        rest = rest.get(body.len() % 2..)?;
    }
}
