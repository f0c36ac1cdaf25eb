//! Reading the first frame of a GIF.

use super::raster::Raster;
use super::samples::Samples;
use gif::{DecodeOptions, Decoder, DecodingError};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::tensor::{Extent, zeroed};

struct FirstFrame<'a> {
    decoder: Decoder<&'a [u8]>,
    /// The logical screen, grown to hold the frame.
    screen: Extent,
    place: Rect,
    transparent: Option<u8>,
}

fn open(bytes: &[u8]) -> Result<FirstFrame<'_>> {
    let mut options = DecodeOptions::new();
    options.allow_unknown_blocks(true);
    let mut decoder = options.read_info(bytes).map_err(explain)?;
    let frame = decoder.next_frame_info().map_err(explain)?;
    let frame = frame.ok_or_else(|| Format::Gif.corrupt("it has no frame"))?;
    let [y, x, height, width] = [frame.top, frame.left, frame.height, frame.width].map(usize::from);
    let transparent = frame.transparent;
    let screen = Extent {
        height: (y + height).max(decoder.height().into()),
        width: (x + width).max(decoder.width().into()),
        channels: if transparent.is_some() { 4 } else { 3 },
    };
    Ok(FirstFrame { decoder, screen, place: Rect { y, x, height, width }, transparent })
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::UnexpectedEof | DecodingError::Io(_) => Format::Gif.truncated(),
        // GIF allows a missing palette, and only the message identifies that error.
        other if other.to_string().contains("no color table") => {
            Format::Gif.unsupported("no palette")
        }
        other => Format::Gif.corrupt(other),
    }
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    Ok(Header::new(Format::Gif, open(bytes)?.screen))
}

pub fn is_animated(bytes: &[u8]) -> bool {
    open(bytes).is_ok_and(|mut first| matches!(first.decoder.next_frame_info(), Ok(Some(_))))
}

pub fn decode(bytes: &[u8], color: Color) -> Result<Raster> {
    let FirstFrame { mut decoder, screen, place, transparent } = open(bytes)?;
    if place.height * place.width == 0 {
        return Err(Format::Gif.corrupt("its first frame is empty"));
    }
    let mut frame = zeroed(place.height * place.width)?;
    decoder.read_into_buffer(&mut frame).map_err(explain)?;
    let mut indices = zeroed(screen.height * screen.width)?;
    indices.fill(transparent.unwrap_or(0));
    let rows = indices.chunks_exact_mut(screen.width).skip(place.y);
    for (out, row) in rows.zip(frame.chunks_exact(place.width)) {
        out[place.x..][..place.width].copy_from_slice(row);
    }
    if color == Color::Index {
        return Ok(Raster::new(Samples::U8(indices), screen.width, 1));
    }
    let palette = decoder.palette().map_err(explain)?.as_chunks().0;
    let mut pixels = zeroed(indices.len() * screen.channels)?;
    for (pixel, &index) in pixels.chunks_exact_mut(screen.channels).zip(&indices) {
        let [red, green, blue] = palette.get(usize::from(index)).copied().unwrap_or_default();
        let alpha = if Some(index) == transparent { 0 } else { u8::MAX };
        pixel.copy_from_slice(&[red, green, blue, alpha][..screen.channels]);
    }
    Ok(Raster::new(Samples::U8(pixels), screen.width, screen.channels))
}
