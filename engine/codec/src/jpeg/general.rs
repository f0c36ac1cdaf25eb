//! Decodes any JPEG with zune-jpeg, stopping below the window.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::tensor::{Extent, zeroed};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

/// The most rows that zune-jpeg makes at once. Given a buffer for them, it skips its own staging.
const STRIPE_ROWS: usize = 36;

pub struct Decoder<'a> {
    zune: JpegDecoder<ZCursor<&'a [u8]>>,
    width: usize,
    channels: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], header: &Header, color: Color) -> Result<Self> {
        Self::converting(bytes, header.stored, |input| match (input, color) {
            (ColorSpace::Luma, Color::Rgb) => ColorSpace::RGB,
            (ColorSpace::Luma, _) | (ColorSpace::YCbCr, Color::Gray) => ColorSpace::Luma,
            _ => ColorSpace::RGB,
        })
    }

    /// `output` chooses a colour space, given the file's.
    fn converting(
        bytes: &'a [u8],
        size: Extent,
        output: impl FnOnce(ColorSpace) -> ColorSpace,
    ) -> Result<Self> {
        let side = usize::from(u16::MAX);
        let options = DecoderOptions::default().set_max_height(side).set_max_width(side);
        // Lenient for the headers, but strict for the scan, where damage would leave grey pixels.
        let mut zune =
            JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
        zune.decode_headers().map_err(explain)?;
        if zune.dimensions() != Some((size.width, size.height)) {
            return Err(Format::Jpeg.corrupt("its headers disagree about its size"));
        }
        if !super::markers::has_enough_scans(bytes) {
            return Err(Format::Jpeg.truncated());
        }
        let output = zune.input_colorspace().map_or(ColorSpace::RGB, output);
        zune.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
        Ok(Self { zune, width: size.width, channels: output.num_components() })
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

/// Fills `out` with the first rows of a TIFF's strip or tile. YCbCr becomes RGB, if the TIFF says that it
/// `is_ycbcr` or the JPEG does. Other components stay as they are stored.
pub fn read_chunk(bytes: &[u8], chunk: Extent, is_ycbcr: bool, out: &mut [u8]) -> Result<()> {
    let (size, is_jfif) = super::markers::probe_chunk(bytes)?;
    let part =
        Rect { y: 0, x: 0, height: out.len() / (chunk.width * chunk.channels), width: chunk.width };
    let mismatch = || Format::Tiff.corrupt("a strip or tile is not a JPEG of its size");
    if size.height < part.height || size.width < part.width || size.channels != chunk.channels {
        return Err(mismatch());
    }
    if size.height * size.width / Format::Jpeg.max_pixels_per_byte() > bytes.len() {
        return Err(Format::Jpeg.truncated());
    }
    let decoder = Decoder::converting(bytes, size, |input| match input {
        ColorSpace::YCbCr if is_ycbcr || is_jfif => ColorSpace::RGB,
        ColorSpace::YCCK => ColorSpace::CMYK,
        stored => stored,
    })?;
    if decoder.channels != chunk.channels {
        return Err(mismatch());
    }
    decoder.read(part, out)
}

fn explain(error: DecodeErrors) -> Error {
    if error.is_recoverable_eof() { Format::Jpeg.truncated() } else { Format::Jpeg.corrupt(error) }
}
