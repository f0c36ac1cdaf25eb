//! From a page's strips or tiles to interleaved samples. Each chunk is decoded on its own.

use super::compression::{Compression, decompress};
use super::page::{Page, Predictor, SampleFormat, SampleType};
use crate::ifd::{ByteOrder, from_offset, tag, to_usize};
use crate::samples::Samples;
use bytemuck::cast_vec;
use half::f16;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Rect;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::tensor::zeroed;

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

/// Reads the samples of `first`, interleaved with those of `more`: pages of the same size and type.
pub fn read(first: &Page<'_>, more: &[Page<'_>]) -> Result<Samples> {
    Ok(match (first.sample.format, first.sample.size()) {
        (SampleFormat::Unsigned, 1) => Samples::U8(words(first, more)?),
        (SampleFormat::Unsigned, 2) => Samples::U16(words(first, more)?),
        (SampleFormat::Unsigned, 4) => Samples::U32(words(first, more)?),
        (SampleFormat::Unsigned, _) => Samples::U64(words(first, more)?),
        (SampleFormat::Signed, 2) => Samples::I16(cast_vec(words::<u16>(first, more)?)),
        (SampleFormat::Signed, 4) => Samples::I32(cast_vec(words::<u32>(first, more)?)),
        (SampleFormat::Signed, _) => Samples::I64(cast_vec(words::<u64>(first, more)?)),
        (SampleFormat::Float, 4) => Samples::F32(cast_vec(words::<u32>(first, more)?)),
        (SampleFormat::Float, _) => Samples::F64(cast_vec(words::<u64>(first, more)?)),
    })
}

fn words<W: Word>(first: &Page<'_>, more: &[Page<'_>]) -> Result<Vec<W>> {
    let size = first.size;
    let channels = size.channels + more.len();
    let mut out = zeroed(size.height * size.width * channels)?;
    for (number, page) in std::iter::once(first).chain(more).enumerate() {
        let (chunk, [planes, down, across]) = (page.chunk, page.chunks());
        let mut reader = ChunkReader::new(page)?;
        for index in 0..planes * down * across {
            let (y, x) = (index / across % down * chunk.height, index % across * chunk.width);
            let (height, width) =
                (chunk.height.min(size.height - y), chunk.width.min(size.width - x));
            let first_channel = number + index / (down * across);
            reader.read(index, Rect { y, x, height, width }, |y, row: &[W]| {
                let out = &mut out[(y * size.width + x) * channels..][..width * channels];
                if chunk.channels == channels {
                    out.copy_from_slice(row);
                } else {
                    let pixels = out.chunks_exact_mut(channels);
                    pixels.zip(row).for_each(|(pixel, &sample)| pixel[first_channel] = sample);
                }
            })?;
        }
    }
    Ok(out)
}

struct ChunkReader<'a, W> {
    page: &'a Page<'a>,
    /// The bytes of a row, or with subsampled chroma, of a row of data units.
    stride: usize,
    packed: Vec<u8>,
    row: Vec<W>,
    /// What fills the chunks that a sparse file leaves out.
    no_data: W,
}

impl<'a, W: Word> ChunkReader<'a, W> {
    fn new(page: &'a Page<'a>) -> Result<Self> {
        let Page { size, chunk, sample, subsampling: [down, across], .. } = *page;
        let stride = match down * across {
            1 => to_usize((chunk.width as u64 * (chunk.channels * sample.bits) as u64).div_ceil(8)),
            lumas => chunk.width.div_ceil(across) * (lumas + 2),
        };
        Ok(Self {
            page,
            stride,
            packed: zeroed(stride.saturating_mul(chunk.height.min(size.height).div_ceil(down)))?,
            row: zeroed(chunk.width.min(size.width) * chunk.channels)?,
            no_data: W::from_low_bits(no_data(page).unwrap_or(0)),
        })
    }

    /// Gives `take` each row of `place`, which is the part of the image that the chunk covers.
    fn read(&mut self, index: usize, place: Rect, mut take: impl FnMut(usize, &[W])) -> Result<()> {
        let (page, down) = (self.page, self.page.subsampling[0]);
        let row = &mut self.row[..place.width * page.chunk.channels];
        let packed = &mut self.packed[..place.height.div_ceil(down) * self.stride];
        let is_stored = load(page, index, packed)?;
        for y in 0..place.height {
            let packed = &mut packed[y / down * self.stride..][..self.stride];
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

/// Decompresses a chunk. False if the file is sparse and leaves it out.
fn load(page: &Page<'_>, index: usize, packed: &mut [u8]) -> Result<bool> {
    let (offset, count) = (page.offsets.get(index).unwrap_or(0), page.byte_counts.get(index));
    let (is_only, is_raw) = (page.offsets.count() == 1, page.compression == Compression::None);
    let rest = from_offset(page.directory.file, offset);
    // Like libtiff, this ignores the byte count of a lone strip, which writers often get wrong.
    let len = match count {
        Some(0) if offset == 0 || !is_only => return Ok(false),
        _ if offset == 0 => return Err(Format::Tiff.corrupt("a strip or tile has no offset")),
        Some(count @ 1..) if !(is_only && is_raw) => to_usize(count),
        _ if is_raw => packed.len(),
        _ => page
            .offsets
            .get(index + 1)
            .and_then(|next| next.checked_sub(offset))
            .map_or(rest.len(), to_usize),
    };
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
