//! Reading Netpbm's PBM, PGM and PPM, plain and raw, to Pillow's values.

use super::raster::Raster;
use super::samples::{Samples, unpack};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::tensor::{DType, Extent, zeroed};

pub struct Image<'a> {
    size: Extent,
    /// Whether its samples are written as text.
    is_plain: bool,
    /// `None` for a bitmap, whose 1 is black.
    white: Option<u16>,
    /// The samples, and whatever follows them in the file.
    data: &'a [u8],
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    Ok(Header::new(Format::Pnm, Image::of(bytes)?.size))
}

/// Whether another image follows the first, as only raw files allow.
pub fn has_more_images(bytes: &[u8]) -> bool {
    Image::of(bytes).is_ok_and(|image| {
        !image.is_plain && matches!(Format::of(&image.data[image.least_bytes()..]), Ok(Format::Pnm))
    })
}

impl<'a> Image<'a> {
    pub fn of(bytes: &'a [u8]) -> Result<Self> {
        let &[_, kind, ref rest @ ..] = bytes else { return Err(Format::Pnm.truncated()) };
        let mut text = Text(rest);
        let (width, height) = (text.number()? as usize, text.number()? as usize);
        let white = match kind {
            b'1' | b'4' => None,
            _ => match text.number()? {
                white @ 1..=0xFFFF => Some(white as u16),
                white => {
                    return Err(Format::Pnm.corrupt(format_args!("its maximum value is {white}")));
                }
            },
        };
        let size =
            Extent { height, width, channels: if matches!(kind, b'3' | b'6') { 3 } else { 1 } };
        crate::check_pixels(Format::Pnm, size)?;
        let image = Self { size, is_plain: kind <= b'3', white, data: text.0 };
        if image.data.len() < image.least_bytes() {
            return Err(Format::Pnm.truncated());
        }
        Ok(image)
    }

    /// The bytes of a raw file's samples, and at most those of a plain file's.
    fn least_bytes(&self) -> usize {
        let Extent { height, width, channels } = self.size;
        match (self.is_plain, self.white) {
            (false, None) => height * width.div_ceil(8),
            (false, Some(256..)) => 2 * height * width * channels,
            _ => height * width * channels,
        }
    }

    /// Whether the file holds 8-bit samples as they are, and none needs a check for `color`.
    pub fn can_be_copied(&self, color: Color) -> bool {
        !self.is_plain && self.white == Some(255) && color != Color::Index
    }

    /// Writes the pixels of `part`, which is not empty, of a file that [can be copied](Self::can_be_copied).
    pub fn copy(&self, part: Rect, out: &mut [u8]) {
        let Extent { width, channels, .. } = self.size;
        let rows = self.data.chunks_exact(width * channels).skip(part.y);
        for (out, row) in out.chunks_exact_mut(part.width * channels).zip(rows) {
            out.copy_from_slice(&row[part.x * channels..][..out.len()]);
        }
    }

    pub fn decode(&self, color: Color, dtype: DType) -> Result<Raster> {
        let Extent { width, channels, .. } = self.size;
        let Some(white) = self.white else {
            return Ok(Raster { white: 1.0, ..Raster::new(Samples::U8(self.bits()?), width, 1) });
        };
        let mut samples = self.samples(white)?;
        let highest = samples.iter().copied().max().unwrap_or(0);
        if highest > white {
            return Err(too_high(highest.into(), white));
        }
        // Pillow rounds ties to even. An image that would become all black is left to be refused.
        let (own, mut white) = (f64::from(white), f64::from(white));
        let target = if dtype == DType::U8 { 255.0 } else { 65535.0 };
        let rescaled = |sample: u16| (f64::from(sample) / own * target).round_ties_even() as u16;
        if matches!(dtype, DType::U8 | DType::U16)
            && color != Color::Index
            && own != target
            && rescaled(highest) != 0
        {
            samples.iter_mut().for_each(|sample| *sample = rescaled(*sample));
            white = target;
        }
        Ok(Raster { samples: Samples::U16(samples), width, channels, white })
    }

    /// A bitmap's pixels, with 1 for white.
    fn bits(&self) -> Result<Vec<u8>> {
        let (stored, mut text) = (&self.data[..self.least_bytes()], Text(self.data));
        let mut bits =
            if self.is_plain { zeroed(stored.len())? } else { unpack(stored, self.size.width, 1)? };
        for bit in &mut bits {
            *bit = if self.is_plain { text.bit()? } else { *bit } ^ 1;
        }
        Ok(bits)
    }

    fn samples(&self, white: u16) -> Result<Vec<u16>> {
        let mut samples = zeroed(self.size.height * self.size.width * self.size.channels)?;
        if self.is_plain {
            let mut text = Text(self.data);
            for sample in &mut samples {
                let value = text.number()?;
                *sample = value.try_into().map_err(|_| too_high(value, white))?;
            }
        } else if white > 255 {
            let pairs = self.data.as_chunks().0;
            samples
                .iter_mut()
                .zip(pairs)
                .for_each(|(sample, &pair)| *sample = u16::from_be_bytes(pair));
        } else {
            samples.iter_mut().zip(self.data).for_each(|(sample, &byte)| *sample = byte.into());
        }
        Ok(samples)
    }
}

fn too_high(value: u32, white: u16) -> Error {
    Format::Pnm.corrupt(format_args!("its value {value} is above its maximum, {white}"))
}

/// A header, or the samples of a plain file.
struct Text<'a>(&'a [u8]);

impl Text<'_> {
    /// The next byte that is not in a comment. A comment takes its line's end with it.
    fn next(&mut self) -> Option<u8> {
        loop {
            match *self.0.split_off_first()? {
                b'#' => while !matches!(self.0.split_off_first()?, b'\n' | b'\r') {},
                byte => return Some(byte),
            }
        }
    }

    fn next_after_spaces(&mut self) -> Result<u8> {
        std::iter::from_fn(|| self.next())
            .find(|&byte| !is_space(byte))
            .ok_or_else(|| Format::Pnm.truncated())
    }

    /// Consumes a number, and the one space after it.
    fn number(&mut self) -> Result<u32> {
        let (mut number, mut next) = (0u32, Some(self.next_after_spaces()?));
        while let Some(byte) = next.filter(|&byte| !is_space(byte)) {
            let digit = char::from(byte).to_digit(10).ok_or_else(|| misplaced(byte))?;
            let longer = number.checked_mul(10).and_then(|tens| tens.checked_add(digit));
            number = longer.ok_or_else(|| Format::Pnm.corrupt("a number has too many digits"))?;
            next = self.next();
        }
        Ok(number)
    }

    /// A bitmap's digits need no spaces between them.
    fn bit(&mut self) -> Result<u8> {
        match self.next_after_spaces()? {
            digit @ (b'0' | b'1') => Ok(digit - b'0'),
            other => Err(misplaced(other)),
        }
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn misplaced(byte: u8) -> Error {
    Format::Pnm.corrupt(format_args!("it has '{}' in place of a digit", byte.escape_ascii()))
}
