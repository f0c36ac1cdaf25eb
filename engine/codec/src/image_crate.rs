//! The adapter for the `image` crate's decoders, which read BMP and WebP to 8 bits.

use super::raster::Raster;
use super::samples::Samples;
use image::error::UnsupportedErrorKind;
use image::{ImageDecoder, ImageError};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::tensor::{Extent, zeroed};

pub fn explain(format: Format, error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            format.truncated()
        }
        ImageError::Unsupported(error) => format.unsupported(match error.kind() {
            UnsupportedErrorKind::GenericFeature(feature) => feature,
            _ => error.to_string(),
        }),
        ImageError::Limits(_) => format.unsupported(error),
        _ => format.corrupt(error),
    }
}

pub fn header(format: Format, decoder: &impl ImageDecoder) -> Header {
    let (width, height) = decoder.dimensions();
    let channels = decoder.color_type().channel_count().into();
    Header::new(format, Extent { height: height as usize, width: width as usize, channels })
}

pub fn decode(format: Format, decoder: impl ImageDecoder) -> Result<Raster> {
    let Extent { width, channels, .. } = header(format, &decoder).stored;
    let mut samples = zeroed(usize::try_from(decoder.total_bytes()).unwrap_or(usize::MAX))?;
    decoder.read_image(&mut samples).map_err(|error| explain(format, error))?;
    Ok(Raster::new(Samples::U8(samples), width, channels))
}
