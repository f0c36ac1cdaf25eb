//! What a directory's tags say about its image, checked so that decoding can rely on it.

use super::compression::Compression;
use crate::check_pixels;
use crate::ifd::{Directory, Field, tag, to_usize};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::MAX_EXACT_SIDE;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::tensor::Extent;

/// Tiles may overhang an image by three times its own samples, plus this many.
const MAX_OVERHANG: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq)]
pub enum SampleFormat {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct SampleType {
    pub format: SampleFormat,
    pub bits: usize,
}

impl SampleType {
    fn of(directory: &Directory<'_>, samples: usize) -> Result<Self> {
        let shared = |tag| {
            let field = directory.field(tag)?;
            let first = field.get(0).unwrap_or(1);
            if field.values().take(samples).any(|value| value != first) {
                return Err(Format::Tiff.unsupported("bands of different types"));
            }
            Ok(to_usize(first))
        };
        let bits = shared(tag::BITS_PER_SAMPLE)?;
        let format = match (shared(tag::SAMPLE_FORMAT)?, bits) {
            (1 | 4, 1..=64) => SampleFormat::Unsigned,
            (2, 2..=64) => SampleFormat::Signed,
            (3, 16 | 24 | 32 | 64) => SampleFormat::Float,
            (5 | 6, _) => return Err(Format::Tiff.unsupported("complex numbers")),
            (format, _) => {
                return Err(
                    Format::Tiff.unsupported(format!("{bits} bits of sample format {format}"))
                );
            }
        };
        Ok(Self { format, bits })
    }

    /// The bytes of a decoded sample.
    pub fn size(self) -> usize {
        let narrowest = match self.format {
            SampleFormat::Unsigned => 1,
            SampleFormat::Signed => 2,
            SampleFormat::Float => 4,
        };
        self.bits.div_ceil(8).next_power_of_two().max(narrowest)
    }

    pub fn white(self) -> f64 {
        match self.format {
            SampleFormat::Unsigned => (u64::MAX >> (64 - self.bits)) as f64,
            SampleFormat::Signed => (i64::MAX >> (64 - self.bits)) as f64,
            SampleFormat::Float => 1.0,
        }
    }

    fn is_unsigned(self, bits: std::ops::RangeInclusive<usize>) -> bool {
        self.format == SampleFormat::Unsigned && bits.contains(&self.bits)
    }
}

/// What a pixel's first samples mean. Any others are alpha, or further bands.
#[derive(Clone, Copy, PartialEq)]
pub enum Photometric {
    MinIsWhite,
    MinIsBlack,
    Rgb,
    Palette,
    Cmyk,
    YCbCr,
}

impl Photometric {
    fn of(directory: &Directory<'_>, samples: usize, compression: Compression) -> Result<Self> {
        let name = match directory.number(tag::PHOTOMETRIC)? {
            None if matches!(compression, Compression::Fax(_)) => return Ok(Self::MinIsWhite),
            None if samples >= 3 => return Ok(Self::Rgb),
            Some(0) => return Ok(Self::MinIsWhite),
            None | Some(1 | 4) => return Ok(Self::MinIsBlack),
            Some(2) => return Ok(Self::Rgb),
            Some(3) => return Ok(Self::Palette),
            Some(5) => {
                let is_cmyk = samples >= 4 && directory.number(tag::INK_SET)?.unwrap_or(1) == 1;
                return Ok(if is_cmyk { Self::Cmyk } else { Self::MinIsBlack });
            }
            // Luma alone is grey.
            Some(6) => return Ok(if samples == 1 { Self::MinIsBlack } else { Self::YCbCr }),
            Some(8..=10) => "Lab colours".to_owned(),
            Some(32803 | 34892) => "a camera's raw data".to_owned(),
            Some(32844 | 32845) => "LogLuv".to_owned(),
            Some(other) => format!("photometric interpretation {other}"),
        };
        Err(Format::Tiff.unsupported(name))
    }

    /// The colour samples that a pixel stores.
    pub fn samples(self) -> usize {
        match self {
            Self::MinIsWhite | Self::MinIsBlack | Self::Palette => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// The channels after conversion: 1 for grey, or 3 for RGB.
    pub fn channels(self) -> usize {
        if matches!(self, Self::MinIsWhite | Self::MinIsBlack) { 1 } else { 3 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
}

pub struct Page<'a> {
    pub directory: Directory<'a>,
    /// The image's size, with the stored samples per pixel as its channels.
    pub size: Extent,
    pub sample: SampleType,
    pub photometric: Photometric,
    pub compression: Compression,
    pub predictor: Predictor,
    /// Whether each byte's lowest bit comes first.
    pub reverses_bits: bool,
    /// The size of a strip or tile. In a planar file it has one channel.
    pub chunk: Extent,
    pub offsets: Field<'a>,
    pub byte_counts: Field<'a>,
    /// The chroma subsampling `[down, across]`. It is `[1, 1]` if the JPEG decoder undoes it.
    pub subsampling: [usize; 2],
}

impl<'a> Page<'a> {
    pub fn new(directory: Directory<'a>) -> Result<Self> {
        let size = size_of_page(&directory)?;
        // A window of a larger image is decoded alone.
        if size.height.min(size.width) == 0 || size.height.max(size.width) > MAX_EXACT_SIDE {
            check_pixels(Format::Tiff, size)?;
        }
        if !(1..=usize::from(u16::MAX)).contains(&size.channels) {
            return Err(Format::Tiff.corrupt(format!("a pixel has {} samples", size.channels)));
        }
        if directory.number(tag::IMAGE_DEPTH)?.is_some_and(|depth| depth > 1) {
            return Err(Format::Tiff.unsupported("a volume"));
        }
        let compression = Compression::of(&directory)?;
        let photometric = Photometric::of(&directory, size.channels, compression)?;
        let either = |tiled, stripped| match directory.field(tiled)? {
            field if field.count() == 0 => directory.field(stripped),
            field => Ok(field),
        };
        let mut page = Self {
            directory,
            size,
            sample: SampleType::of(&directory, size.channels)?,
            photometric,
            compression,
            predictor: match directory.number(tag::PREDICTOR)?.filter(|_| compression.predicts()) {
                None | Some(0 | 1) => Predictor::None,
                Some(2) => Predictor::Horizontal,
                Some(3) => Predictor::FloatingPoint,
                Some(other) => return Err(Format::Tiff.unsupported(format!("predictor {other}"))),
            },
            reverses_bits: directory.number(tag::FILL_ORDER)? == Some(2),
            chunk: size_of_chunk(&directory, size)?,
            offsets: either(tag::TILE_OFFSETS, tag::STRIP_OFFSETS)?,
            byte_counts: either(tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS)?,
            subsampling: [1, 1],
        };
        if photometric == Photometric::YCbCr {
            if compression == Compression::Jpeg && page.chunk.channels == 3 {
                (page.compression, page.photometric) = (Compression::JpegYCbCr, Photometric::Rgb);
            } else {
                let factors = directory.field(tag::YCBCR_SUBSAMPLING)?;
                page.subsampling = [1, 0].map(|axis| factors.get(axis).map_or(2, to_usize));
            }
        }
        page.check()?;
        Ok(page)
    }

    fn check(&self) -> Result<()> {
        let Self { size, chunk, sample, photometric, .. } = *self;
        if size.channels < photometric.samples() {
            return Err(Format::Tiff.corrupt("a pixel has too few samples for its colours"));
        }
        let chunks = self.chunks().into_iter().fold(1, usize::saturating_mul);
        if self.offsets.count() < chunks {
            return Err(Format::Tiff.corrupt("it lists too few strips or tiles"));
        }
        let samples =
            |width: usize| (width as u64).saturating_mul(size.height as u64 * size.channels as u64);
        let is_subsampled = self.subsampling != [1, 1];
        let refused = [
            (
                samples(chunk.width) > 4 * samples(size.width) + MAX_OVERHANG,
                "tiles far wider than the image",
            ),
            (
                photometric == Photometric::Palette && !sample.is_unsigned(1..=16),
                "a palette of this type",
            ),
            (
                photometric == Photometric::YCbCr && !sample.is_unsigned(8..=8),
                "YCbCr of other than 8 bits",
            ),
            (
                self.subsampling.iter().any(|factor| !(1..=4).contains(factor)),
                "this chroma subsampling",
            ),
            (
                is_subsampled && (chunk.channels != 3 || size.channels != 3),
                "subsampled chroma in planes, or with further bands",
            ),
            (
                is_subsampled && (self.predictor != Predictor::None || self.compression.is_image()),
                "subsampled chroma with this compression",
            ),
            (
                self.predictor == Predictor::FloatingPoint && sample.bits % 8 != 0,
                "the floating-point predictor on parts of bytes",
            ),
            (
                matches!(self.compression, Compression::Fax(_))
                    && sample.bits * chunk.channels != 1,
                "a fax of more than one bit a pixel",
            ),
            (self.compression.is_image() && sample.bits != 8, "JPEG or WebP of other than 8 bits"),
        ];
        let feature = refused.into_iter().find(|&(applies, _)| applies);
        feature.map_or(Ok(()), |(_, feature)| Err(Format::Tiff.unsupported(feature)))
    }

    /// How many planes, rows and columns of chunks it has, which is the order of `offsets`.
    pub fn chunks(&self) -> [usize; 3] {
        let Self { size, chunk, .. } = self;
        [
            size.channels / chunk.channels,
            size.height.div_ceil(chunk.height),
            size.width.div_ceil(chunk.width),
        ]
    }

    /// The bytes of a chunk's row, or with subsampled chroma, of a row of data units.
    pub fn stride(&self) -> usize {
        let Self { chunk, sample, subsampling: [down, across], .. } = *self;
        match down * across {
            1 => to_usize((chunk.width as u64 * (chunk.channels * sample.bits) as u64).div_ceil(8)),
            lumas => chunk.width.div_ceil(across) * (lumas + 2),
        }
    }

    pub fn is_single_band(&self) -> bool {
        self.size.channels == 1 && self.photometric != Photometric::Palette
    }
}

pub fn size_of_page(directory: &Directory<'_>) -> Result<Extent> {
    if directory.is_cut {
        return Err(Format::Tiff.truncated());
    }
    Ok(Extent {
        height: directory.number(tag::IMAGE_LENGTH)?.unwrap_or(0),
        width: directory.number(tag::IMAGE_WIDTH)?.unwrap_or(0),
        channels: directory.number(tag::SAMPLES_PER_PIXEL)?.unwrap_or(1),
    })
}

fn size_of_chunk(directory: &Directory<'_>, page: Extent) -> Result<Extent> {
    let side = |tag| Ok(directory.number(tag)?.filter(|&side| side > 0));
    let rows: Result<_> = side(tag::TILE_LENGTH);
    let is_planar = directory.number(tag::PLANAR_CONFIGURATION)? == Some(2);
    Ok(Extent {
        height: rows?.or(side(tag::ROWS_PER_STRIP)?).unwrap_or(page.height),
        width: side(tag::TILE_WIDTH)?.unwrap_or(page.width),
        channels: if is_planar { 1 } else { page.channels },
    })
}
