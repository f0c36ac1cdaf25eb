//! From a page's strips or tiles to interleaved samples. Each chunk is decoded on its own.

use super::MAX_BYTES;
use super::compression::decompress;
use super::page::{Page, Predictor, SampleFormat, SampleType};
use super::pieces::Piece;
use crate::ifd::{ByteOrder, tag, to_usize};
use crate::samples::Samples;
use bytemuck::cast_vec;
use half::f16;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::Rect;
use pasteup_ir::primitive::header::{Format, MAX_PIXELS};
use pasteup_ir::tensor::zeroed;
use std::ops::Range;

/// The bits of a decoded sample, whatever they mean.
trait Word: bytemuck::Pod + Into<u64> {
    fn from_low_bits(bits: u64) -> Self;
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn from_low_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
words!(u8, u16, u32, u64);

/// Reads a part of `first`, interleaved with that of `more`: pages of the same size and type.
pub fn read(first: &Page<'_>, more: &[Page<'_>], part: Rect) -> Result<Samples> {
    Ok(match (first.sample.format, first.sample.size()) {
        (SampleFormat::Unsigned, 1) => Samples::U8(words(first, more, part)?),
        (SampleFormat::Unsigned, 2) => Samples::U16(words(first, more, part)?),
        (SampleFormat::Unsigned, 4) => Samples::U32(words(first, more, part)?),
        (SampleFormat::Unsigned, _) => Samples::U64(words(first, more, part)?),
        (SampleFormat::Signed, 2) => Samples::I16(cast_vec(words::<u16>(first, more, part)?)),
        (SampleFormat::Signed, 4) => Samples::I32(cast_vec(words::<u32>(first, more, part)?)),
        (SampleFormat::Signed, _) => Samples::I64(cast_vec(words::<u64>(first, more, part)?)),
        (SampleFormat::Float, 4) => Samples::F32(cast_vec(words::<u32>(first, more, part)?)),
        (SampleFormat::Float, _) => Samples::F64(cast_vec(words::<u64>(first, more, part)?)),
    })
}

fn words<W: Word>(first: &Page<'_>, more: &[Page<'_>], part: Rect) -> Result<Vec<W>> {
    let channels = first.size.channels + more.len();
    let mut out = zeroed(part.height * part.width * channels)?;
    for (number, page) in std::iter::once(first).chain(more).enumerate() {
        let (mut reader, stored_channels) = (PieceReader::new(page), page.chunk.channels);
        for piece in page.pieces(part) {
            let Piece { place, channel, .. } = piece;
            let (left, right) =
                (place.x.max(part.x), (place.x + place.width).min(part.x + part.width));
            reader.read(&piece, part.y..part.y + part.height, |y, row: &[W]| {
                let row =
                    &row[(left - place.x) * stored_channels..(right - place.x) * stored_channels];
                let start = ((y - part.y) * part.width + left - part.x) * channels;
                let out = &mut out[start..][..(right - left) * channels];
                if stored_channels == channels {
                    out.copy_from_slice(row);
                } else {
                    let pixels = out.chunks_exact_mut(channels);
                    pixels.zip(row).for_each(|(pixel, &sample)| pixel[number + channel] = sample);
                }
            })?;
        }
    }
    Ok(out)
}

struct PieceReader<'a, W> {
    page: &'a Page<'a>,
    packed: Vec<u8>,
    row: Vec<W>,
    /// What fills the chunks that a sparse file leaves out.
    no_data: W,
}

impl<'a, W: Word> PieceReader<'a, W> {
    fn new(page: &'a Page<'a>) -> Self {
        let no_data = W::from_low_bits(no_data(page).unwrap_or(0));
        Self { page, packed: Vec::new(), row: Vec::new(), no_data }
    }

    /// Gives `take` each of the piece's rows that is among the image's `wanted` rows.
    fn read(
        &mut self,
        piece: &Piece,
        wanted: Range<usize>,
        mut take: impl FnMut(usize, &[W]),
    ) -> Result<()> {
        let (page, down, place) = (self.page, self.page.subsampling[0], piece.place);
        if place.height.saturating_mul(place.width) > MAX_PIXELS || piece.len as u64 > MAX_BYTES {
            let Rect { height, width, .. } = place;
            fail!("its strips of {height}×{width} are too large to decompress; save it in tiles");
        }
        let row = grown(&mut self.row, place.width * page.chunk.channels)?;
        let packed = grown(&mut self.packed, piece.len)?;
        let is_stored = load(page, piece, packed)?;
        for y in wanted.start.saturating_sub(place.y)..place.height.min(wanted.end - place.y) {
            let packed = &mut packed[y / down * piece.stride..][..piece.stride];
            if !is_stored {
                row.fill(self.no_data);
            } else if page.subsampling == [1, 1] {
                unpack(page, packed, row);
                widen(page.sample, row);
            } else {
                repeat_chroma(packed, page.subsampling, y % down, row);
            }
            take(place.y + y, row);
        }
        Ok(())
    }
}

fn grown<T: bytemuck::Pod>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = zeroed(len)?;
    }
    Ok(&mut buffer[..len])
}

/// Decompresses a piece. False if the file is sparse and leaves it out.
fn load(page: &Page<'_>, piece: &Piece, packed: &mut [u8]) -> Result<bool> {
    let Some(range) = page.stored(piece)? else { return Ok(false) };
    let (rest, len) =
        (page.directory.file.from_offset(range.start), to_usize(range.end - range.start));
    match decompress(page, &rest[..len.min(rest.len())], packed) {
        Ok(()) => Ok(true),
        Err(_) if len > rest.len() => Err(Format::Tiff.truncated()),
        Err(error) => Err(error),
    }
}

/// The bits of GDAL's value for missing data.
fn no_data(page: &Page<'_>) -> Option<u64> {
    let text = str::from_utf8(page.directory.field(tag::GDAL_NODATA).ok()?.bytes).ok()?;
    let value: f64 = text.trim_end_matches('\0').trim().parse().ok()?;
    Some(match page.sample {
        SampleType { format: SampleFormat::Float, bits: 64 } => value.to_bits(),
        SampleType { format: SampleFormat::Float, .. } => (value as f32).to_bits().into(),
        sample => value.min(sample.white()) as i128 as u64,
    })
}

/// Reads a row's samples, and undoes the predictor.
fn unpack<W: Word>(page: &Page<'_>, packed: &mut [u8], row: &mut [W]) {
    let (bits, channels, order) = (page.sample.bits, page.chunk.channels, page.directory.order);
    if page.predictor == Predictor::FloatingPoint {
        // The row holds the differences of all highest bytes, then of all second bytes, and so on.
        for at in channels..packed.len() {
            packed[at] = packed[at].wrapping_add(packed[at - channels]);
        }
        row.fill(W::zeroed());
        for plane in packed.chunks_exact(page.chunk.width * channels) {
            for (word, &byte) in row.iter_mut().zip(plane) {
                *word = W::from_low_bits((*word).into() << 8 | u64::from(byte));
            }
        }
        return;
    }
    match bits {
        8 => whole_bytes::<1, W>(packed, order, row),
        16 => whole_bytes::<2, W>(packed, order, row),
        24 => whole_bytes::<3, W>(packed, order, row),
        32 => whole_bytes::<4, W>(packed, order, row),
        64 => whole_bytes::<8, W>(packed, order, row),
        // Other depths are a stream of bits, highest first, in either byte order.
        _ => {
            let (mut bytes, mut held, mut count) = (packed.iter(), 0u128, 0);
            for word in row.iter_mut() {
                while count < bits {
                    held = held << 8 | u128::from(*bytes.next().unwrap_or(&0));
                    count += 8;
                }
                count -= bits;
                *word = W::from_low_bits((held >> count) as u64 & mask(bits));
            }
        }
    }
    if page.predictor == Predictor::Horizontal {
        for at in channels..row.len() {
            let sum = u64::wrapping_add(row[at].into(), row[at - channels].into());
            row[at] = W::from_low_bits(sum & mask(bits));
        }
    }
}

fn mask(bits: usize) -> u64 {
    u64::MAX >> (64 - bits)
}

fn whole_bytes<const SIZE: usize, W: Word>(packed: &[u8], order: ByteOrder, row: &mut [W]) {
    for (word, bytes) in row.iter_mut().zip(packed.as_chunks::<SIZE>().0) {
        *word = W::from_low_bits(order.read(bytes));
    }
}

/// Sign-extends integers, and widens 16-bit and 24-bit floats to F32.
fn widen<W: Word>(sample: SampleType, row: &mut [W]) {
    let widened: fn(u64, usize) -> u64 = match (sample.format, sample.bits) {
        (SampleFormat::Unsigned, _) => return,
        (_, bits) if bits == 8 * size_of::<W>() => return,
        (SampleFormat::Signed, _) => {
            |word, bits| ((word << (64 - bits)) as i64 >> (64 - bits)) as u64
        }
        (SampleFormat::Float, 16) => {
            |word, _| f16::from_bits(word as u16).to_f32().to_bits().into()
        }
        (SampleFormat::Float, _) => |word, _| float24(word as u32).to_bits().into(),
    };
    row.iter_mut().for_each(|word| *word = W::from_low_bits(widened((*word).into(), sample.bits)));
}

/// Adobe's 24-bit float: a sign, 7 bits of exponent with a bias of 63, and 16 of fraction.
fn float24(bits: u32) -> f32 {
    let (exponent, fraction) = (bits >> 16 & 0x7F, bits & 0xFFFF);
    let magnitude = match exponent {
        0 => libm::ldexpf(fraction as f32, -78),
        0x7F => f32::from_bits(0xFF << 23 | fraction << 7),
        _ => f32::from_bits((exponent + 64) << 23 | fraction << 7),
    };
    if bits >> 23 == 1 { -magnitude } else { magnitude }
}

/// Expands row `y` of a row of data units, each of which holds its lumas, one Cb and one Cr.
fn repeat_chroma<W: Word>(packed: &[u8], [down, across]: [usize; 2], y: usize, row: &mut [W]) {
    let lumas = down * across;
    for (unit, pixels) in packed.chunks_exact(lumas + 2).zip(row.chunks_mut(3 * across)) {
        for (pixel, &luma) in pixels.as_chunks_mut().0.iter_mut().zip(&unit[y * across..]) {
            *pixel = [luma, unit[lumas], unit[lumas + 1]].map(|byte| W::from_low_bits(byte.into()));
        }
    }
}
