//! Reading PNG.

use super::orientation::Orientation;
use super::raster::Raster;
use super::samples::{Samples, unpack};
use super::{Format, Header, zeroed};
use crate::error::{Error, Result};
use crate::primitive::Color;
use crate::tensor::Extent;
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
    Ok(Header {
        format: Format::Png,
        stored: Extent { height: info.height as usize, width: info.width as usize, channels },
        orientation: info.exif_metadata.as_deref().map(Orientation::from_exif).unwrap_or_default(),
        plain_jpeg: None,
        is_lossy: false,
        is_unsigned: true,
    })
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
