//! The TIFFs that the `image` crate refuses: palettes, grey of 2 or 4 bits or of floats, and grey with alpha.

use super::raster::Raster;
use super::samples::{Samples, unpack};
use super::{Format, Header, zeroed};
use crate::error::{Error, Result};
use crate::primitive::Color;
use crate::tensor::Extent;
use image::metadata::Orientation;
use std::io::Cursor;
use tiff::TiffError;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const PALETTE: u16 = 3;
const UNSIGNED: u16 = 1;
const FLOAT: u16 = 3;
const INTERLEAVED: u16 = 1;

pub struct Gray<'a> {
    bytes: &'a [u8],
    pub header: Header,
    bits: usize,
    /// How many a pixel stores.
    samples: usize,
    /// Where the tags are.
    directory: usize,
    /// All reds, then all greens, then all blues, of 16 bits.
    palette: Option<Vec<u16>>,
}

impl<'a> Gray<'a> {
    /// `None` for any other file.
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes)).ok()?;
        let mut tag = |tag, default: u16| {
            let values = decoder.find_tag_unsigned_vec::<u16>(tag).ok().flatten();
            values.and_then(|values| values.first().copied()).unwrap_or(default)
        };
        let (bits, samples) = (tag(Tag::BitsPerSample, 1), tag(Tag::SamplesPerPixel, 1));
        let (meaning, format) =
            (tag(Tag::PhotometricInterpretation, BLACK_IS_ZERO), tag(Tag::SampleFormat, UNSIGNED));
        let is_interleaved = tag(Tag::PlanarConfiguration, INTERLEAVED) == INTERLEAVED;
        let orientation =
            u8::try_from(tag(Tag::Orientation, 1)).ok().and_then(Orientation::from_exif);
        let palette = match (meaning, format, bits, samples) {
            (PALETTE, UNSIGNED, 1 | 2 | 4 | 8, 1) => Some(
                decoder.get_tag_u16_vec(Tag::ColorMap).ok().filter(|map| map.len() == 3 << bits)?,
            ),
            (BLACK_IS_ZERO | WHITE_IS_ZERO, UNSIGNED, 2 | 4, 1) | (BLACK_IS_ZERO, FLOAT, 32, 1) => {
                None
            }
            (BLACK_IS_ZERO, UNSIGNED, 8 | 16, 2) if is_interleaved => None,
            _ => return None,
        };
        let (width, height) = decoder.dimensions().ok()?;
        let channels = if palette.is_some() { 3 } else { samples.into() };
        let header = Header {
            format: Format::Tiff,
            stored: Extent { height: height as usize, width: width as usize, channels },
            orientation: orientation.map(Into::into).unwrap_or_default(),
            plain_jpeg: None,
            is_lossy: false,
            is_unsigned: format == UNSIGNED,
        };
        let directory = decoder.ifd_pointer()?.0.try_into().ok()?;
        Some(Self { bytes, header, bits: bits.into(), samples: samples.into(), directory, palette })
    }

    pub fn decode(&self, color: Color) -> Result<Raster> {
        let as_gray = self.palette.as_ref().and_then(|_| self.relabelled_as_gray());
        let file = Cursor::new(as_gray.as_deref().unwrap_or(self.bytes));
        let width = self.header.stored.width;
        let gray = |samples| Ok(Raster::new(samples, width, self.samples));
        let mut values = match Decoder::new(file).and_then(|mut own| own.read_image()) {
            Ok(DecodingResult::U8(values)) if self.bits == 8 => values,
            Ok(DecodingResult::U8(values)) => unpack(&values, width, self.bits)?,
            Ok(DecodingResult::U16(values)) => return gray(Samples::U16(values)),
            Ok(DecodingResult::F32(values)) => return gray(Samples::F32(values)),
            Ok(_) => return Err(Format::Tiff.unsupported("this type of sample")),
            Err(error) => return Err(explain(error)),
        };
        if color == Color::Index {
            return gray(Samples::U8(values));
        }
        let levels = 1 << self.bits;
        let Some(palette) = &self.palette else {
            values.iter_mut().for_each(|value| *value *= (255 / (levels - 1)) as u8);
            return gray(Samples::U8(values));
        };
        let mut colors: Vec<u8> = zeroed(3 * values.len())?;
        for (rgb, &index) in colors.as_chunks_mut().0.iter_mut().zip(&values) {
            *rgb = [0, 1, 2].map(|part| (palette[part * levels + usize::from(index)] >> 8) as u8);
        }
        Ok(Raster::new(Samples::U8(colors), width, 3))
    }

    /// A copy of the file whose tags call the indices grey, as the decoder takes no palette.
    fn relabelled_as_gray(&self) -> Option<Vec<u8>> {
        let is_big_tiff = self.bytes.get(2..4)?.contains(&43);
        let (count_len, entry_len, value_at) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
        let written =
            if self.bytes.starts_with(b"II") { u16::to_le_bytes } else { u16::to_be_bytes };
        let tag = written(Tag::PhotometricInterpretation.to_u16());
        let mut copy = self.bytes.to_vec();
        let mut entries =
            copy.get_mut(self.directory..)?.get_mut(count_len..)?.chunks_exact_mut(entry_len);
        let entry = entries.find(|entry| entry.starts_with(&tag))?;
        entry[value_at..][..2].copy_from_slice(&written(BLACK_IS_ZERO));
        Some(copy)
    }
}

fn explain(error: TiffError) -> Error {
    match error {
        TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            Format::Tiff.truncated()
        }
        TiffError::UnsupportedError(_) | TiffError::LimitsExceeded => {
            Format::Tiff.unsupported(error)
        }
        _ => Format::Tiff.corrupt(error),
    }
}
