//! Reading BMP.

use super::image_crate;
use super::raster::Raster;
use image::codecs::bmp::BmpDecoder;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Color;
use pasteup_ir::primitive::header::{Format, Header};
use std::io::Cursor;

const FILE_HEADER: usize = 14;
const OS2_HEADER: usize = 12;

fn number(bmp: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bmp.get(at..)?.first_chunk()?) as usize)
}

fn open(bytes: &[u8]) -> Result<BmpDecoder<Cursor<&[u8]>>> {
    BmpDecoder::new(Cursor::new(bytes)).map_err(|error| match rare_feature(bytes) {
        Some(feature) => Format::Bmp.unsupported(feature),
        None => image_crate::explain(Format::Bmp, error),
    })
}

/// Names a valid but unsupported BMP feature, which the decoder would report as corruption.
fn rare_feature(bmp: &[u8]) -> Option<&'static str> {
    let (header_len, bits) = (number(bmp, FILE_HEADER)?, number(bmp, 28)? & 0xFFFF);
    let is_top_down = number(bmp, 22)? >> 31 == 1;
    match (header_len, bits, number(bmp, 30)?) {
        (OS2_HEADER, ..) => None,
        (16 | 64, ..) => Some("the header of OS/2 2.0"),
        (_, 64, _) => Some("64 bits a pixel"),
        (_, 1, 3) | (_, 24, 4) => Some("a compression of OS/2"),
        (_, _, 1 | 2) if is_top_down => Some("run lengths from the top down"),
        (_, _, 6) => Some("the alpha bit fields of Windows CE"),
        _ => None,
    }
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    Ok(image_crate::header(Format::Bmp, &open(bytes)?))
}

pub fn decode(bytes: &[u8], color: Color) -> Result<Raster> {
    let indexed = (color == Color::Index).then(|| with_gray_ramp(bytes)).flatten();
    image_crate::decode(Format::Bmp, open(indexed.as_deref().unwrap_or(bytes))?)
}

/// If a BMP has a palette, a copy in which each colour is its own index. The decoder's indexed mode
/// panics below 8 bits a pixel.
fn with_gray_ramp(bmp: &[u8]) -> Option<Vec<u8>> {
    open(bmp).ok()?.get_palette()?;
    let (pixels_start, header_len) = (number(bmp, 10)?, number(bmp, FILE_HEADER)?);
    let mut copy = bmp.to_vec();
    let palette = copy.get_mut(FILE_HEADER.checked_add(header_len)?..pixels_start)?;
    let entry_len = if header_len == OS2_HEADER { 3 } else { 4 };
    for (entry, index) in palette.chunks_exact_mut(entry_len).zip(0..=u8::MAX) {
        entry[..3].fill(index);
    }
    Some(copy)
}
