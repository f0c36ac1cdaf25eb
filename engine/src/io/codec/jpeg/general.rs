//! Any JPEG, through zune-jpeg, no further down than the window reaches.

use crate::error::{Error, Result};
use crate::io::codec::{Format, Header, zeroed};
use crate::primitive::{Color, Rect};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

/// The most rows that zune-jpeg makes at once. With room for them, it skips its own staging.
const STRIPE_ROWS: usize = 36;

pub struct Decoder<'a> {
    zune: JpegDecoder<ZCursor<&'a [u8]>>,
    width: usize,
    channels: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], header: &Header, color: Color) -> Result<Self> {
        let side = usize::from(u16::MAX);
        let options = DecoderOptions::default().set_max_height(side).set_max_width(side);
        // Oddities between the headers are harmless, but any in the scan would leave grey pixels.
        let mut zune =
            JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
        zune.decode_headers().map_err(explain)?;
        if zune.dimensions() != Some((header.stored.width, header.stored.height)) {
            return Err(Format::Jpeg.corrupt("its headers disagree about its size"));
        }
        if !super::markers::has_enough_scans(bytes) {
            return Err(Format::Jpeg.truncated());
        }
        let output = match (zune.input_colorspace(), color) {
            (Some(ColorSpace::Luma), Color::Rgb) => ColorSpace::RGB,
            (Some(ColorSpace::Luma), _) | (Some(ColorSpace::YCbCr), Color::Gray) => {
                ColorSpace::Luma
            }
            _ => ColorSpace::RGB,
        };
        zune.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
        Ok(Self { zune, width: header.stored.width, channels: output.num_components() })
    }

    /// The channels that [`Self::read`] gives: 1 or 3.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Writes the pixels of `part`, which is not empty.
    pub fn read(mut self, part: Rect, out: &mut [u8]) -> Result<()> {
        let stride = self.width * self.channels;
        let columns = part.x * self.channels..(part.x + part.width) * self.channels;
        let mut stripe = zeroed(STRIPE_ROWS * stride)?;
        let mut out_rows = out.chunks_exact_mut(columns.len());
        let mut session = self.zune.scanline_output();
        while out_rows.len() > 0 {
            let above = part.y.saturating_sub(session.output_scanline());
            let ScanlineReadStatus::RowsProcessed { rows: rows @ 1.. } =
                session.read_scanlines(&mut stripe, stride).map_err(explain)?
            else {
                return Err(Format::Jpeg.truncated());
            };
            for (row, out) in stripe.chunks_exact(stride).take(rows).skip(above).zip(&mut out_rows)
            {
                out.copy_from_slice(&row[columns.clone()]);
            }
        }
        Ok(())
    }
}

fn explain(error: DecodeErrors) -> Error {
    if error.is_recoverable_eof() { Format::Jpeg.truncated() } else { Format::Jpeg.corrupt(error) }
}
