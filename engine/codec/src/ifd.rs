//! Image file directories (IFDs), the lists of tags in TIFF, BigTIFF and EXIF.

use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::sparse_file::{FileView, span};
use std::ops::Range;

pub mod tag {
    pub const NEW_SUBFILE_TYPE: u16 = 254;
    pub const IMAGE_WIDTH: u16 = 256;
    pub const IMAGE_LENGTH: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const ORIENTATION: u16 = 274;
    pub const SAMPLES_PER_PIXEL: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_BYTE_COUNTS: u16 = 279;
    pub const PLANAR_CONFIGURATION: u16 = 284;
    pub const T4_OPTIONS: u16 = 292;
    pub const PREDICTOR: u16 = 317;
    pub const COLOR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_LENGTH: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTE_COUNTS: u16 = 325;
    pub const INK_SET: u16 = 332;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const YCBCR_COEFFICIENTS: u16 = 529;
    pub const YCBCR_SUBSAMPLING: u16 = 530;
    pub const REFERENCE_BLACK_WHITE: u16 = 532;
    pub const IMAGE_DESCRIPTION: u16 = 270;
    pub const XMP: u16 = 700;
    pub const IMAGE_DEPTH: u16 = 32997;
    pub const GDAL_NODATA: u16 = 42113;
}

#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The unsigned number in up to eight bytes.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Directory<'a> {
    pub file: FileView<'a>,
    pub order: ByteOrder,
    /// The bytes of an offset: 4, or 8 in BigTIFF.
    offset_len: usize,
    pub offset: u64,
    pub entries: &'a [u8],
    /// Whether the file ends inside `entries`.
    pub is_cut: bool,
    /// The next directory's offset, or 0.
    pub next: u64,
}

impl<'a> Directory<'a> {
    pub fn first(file: impl Into<FileView<'a>>) -> Option<Self> {
        Self::file_header(file.into())?.next().ok()?
    }

    /// The file's header, as a directory without entries that comes before the first.
    pub fn file_header(file: FileView<'a>) -> Option<Self> {
        let start = file.from_offset(0);
        let order = match start {
            [b'I', b'I', ..] => ByteOrder::Little,
            [b'M', b'M', ..] => ByteOrder::Big,
            _ => return None,
        };
        let offset_len = if order.read(start.get(2..4)?) == 43 { 8 } else { 4 };
        let next = order.read(start.get(offset_len..2 * offset_len)?);
        Some(Self { file, order, offset_len, offset: 0, entries: &[], is_cut: false, next })
    }

    /// The directory at `offset` in the same file.
    pub fn at(&self, offset: u64) -> Result<Option<Self>> {
        Self { next: offset, ..*self }.next()
    }

    pub fn next(&self) -> Result<Option<Self>> {
        if self.next == 0 {
            return Ok(None);
        }
        let count_len = if self.offset_len == 8 { 8 } else { 2 };
        let start = self.file.from_offset(self.next).split_at_checked(count_len);
        let (count, rest) = start.ok_or_else(|| Format::Tiff.truncated())?;
        let len = to_usize(self.order.read(count)).saturating_mul(self.entry_len());
        let (entries, rest) = rest.split_at(len.min(rest.len()));
        let next = rest.get(..self.offset_len).map_or(0, |bytes| self.order.read(bytes));
        Ok(Some(Self { offset: self.next, entries, is_cut: entries.len() < len, next, ..*self }))
    }

    fn entry_len(&self) -> usize {
        4 + 2 * self.offset_len
    }

    /// A tag's values. An absent tag has none.
    pub fn field(&self, tag: u16) -> Result<Field<'a>> {
        let order = self.order;
        let mut entries = self.entries.chunks_exact(self.entry_len());
        let Some(entry) = entries.find(|entry| order.read(&entry[..2]) == u64::from(tag)) else {
            return Ok(Field { bytes: &[], kind: 0, order });
        };
        let (field, len, value) = self.parse(entry);
        let bytes =
            value.get(..len).or_else(|| self.file.from_offset(order.read(value)).get(..len));
        Ok(Field { bytes: bytes.ok_or_else(|| Format::Tiff.truncated())?, ..field })
    }

    /// An entry's field without its bytes, their length, and those bytes or else their offset.
    fn parse(&self, entry: &'a [u8]) -> (Field<'a>, usize, &'a [u8]) {
        let (order, (count, value)) = (self.order, entry[4..].split_at(self.offset_len));
        let field = Field { bytes: &[], kind: order.read(&entry[2..4]), order };
        (field, to_usize(order.read(count)).saturating_mul(field.value_len()), value)
    }

    /// Each tag whose values lie outside the directory, and where.
    pub fn outside_values(&self) -> impl Iterator<Item = (u16, Range<u64>)> {
        self.entries.chunks_exact(self.entry_len()).filter_map(|entry| {
            let (tag, (_, len, value)) = (self.order.read(&entry[..2]) as u16, self.parse(entry));
            (len > value.len()).then(|| (tag, span(self.order.read(value), len)))
        })
    }

    /// A tag's first value.
    pub fn number(&self, tag: u16) -> Result<Option<usize>> {
        Ok(self.field(tag)?.get(0).map(to_usize))
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub bytes: &'a [u8],
    kind: u64,
    order: ByteOrder,
}

impl Field<'_> {
    const RATIONAL: u64 = 5;

    fn value_len(&self) -> usize {
        match self.kind {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        }
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.value_len()
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        self.bytes.chunks_exact(self.value_len()).nth(index).map(|bytes| self.order.read(bytes))
    }

    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.bytes.chunks_exact(self.value_len()).map(|bytes| self.order.read(bytes))
    }

    /// A value of a field of rationals, for which some writers use integers.
    pub fn fraction(&self, index: usize) -> Option<f32> {
        if self.kind != Self::RATIONAL {
            return self.get(index).map(|value| value as f32);
        }
        let (above, below) = self.bytes.as_chunks::<8>().0.get(index)?.split_at(4);
        let [above, below] = [above, below].map(|part| self.order.read(part) as f64);
        (below != 0.0).then_some((above / below) as f32)
    }
}

/// Converts with saturation, so that a size past a browser's 32 bits stays too large.
pub fn to_usize(number: u64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}
