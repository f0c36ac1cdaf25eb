//! Which bytes of a page a window needs.

use super::compression::Compression;
use super::page::Page;
use crate::ifd::to_usize;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Rect;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::sparse_file::span;
use std::ops::Range;

/// What is decoded in one go: a strip or tile, or part of one row of an uncompressed one.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The chunk's index in the page's offsets.
    index: usize,
    /// The bytes of the chunk that come before it.
    skipped: u64,
    /// The part of the image that it covers.
    pub place: Rect,
    /// Its plane, in a planar file.
    pub channel: usize,
    /// The bytes of a row, and of all rows, once decompressed.
    pub stride: usize,
    pub len: usize,
}

impl Page<'_> {
    /// The pieces that cover `part`, which is not empty.
    pub fn pieces(&self, part: Rect) -> impl Iterator<Item = Piece> {
        let (chunk, [planes, down, across]) = (self.chunk, self.chunks());
        let covering =
            |start: usize, len: usize, side: usize| start / side..(start + len).div_ceil(side);
        let rows = (0..planes).flat_map(move |plane| {
            covering(part.y, part.height, chunk.height).map(move |row| plane * down + row)
        });
        let chunks = rows.flat_map(move |row| {
            covering(part.x, part.width, chunk.width)
                .map(move |column| self.piece(row * across + column))
        });
        let by_rows = self.is_plain() && part != Rect::whole(self.size);
        chunks.flat_map(move |chunk| {
            let Rect { y, height, .. } = chunk.place;
            let rows =
                if by_rows { y.max(part.y)..(y + height).min(part.y + part.height) } else { 0..1 };
            rows.map(move |y| if by_rows { self.row_of(chunk, y, part) } else { chunk })
        })
    }

    /// Whether a pixel's bytes lie at an offset that follows from its position.
    fn is_plain(&self) -> bool {
        self.compression == Compression::None && self.subsampling == [1, 1]
    }

    fn piece(&self, index: usize) -> Piece {
        let (size, chunk, [_, down, across]) = (self.size, self.chunk, self.chunks());
        let (y, x) = (index / across % down * chunk.height, index % across * chunk.width);
        let (height, width) = (chunk.height.min(size.height - y), chunk.width.min(size.width - x));
        let (place, stride) = (Rect { y, x, height, width }, self.stride());
        let len = stride.saturating_mul(height.div_ceil(self.subsampling[0]));
        Piece { index, skipped: 0, place, channel: index / (down * across), stride, len }
    }

    /// The columns of `part` in one row of a plain chunk. It starts at a multiple of 8 pixels, which
    /// is a whole byte at any depth.
    fn row_of(&self, chunk: Piece, y: usize, part: Rect) -> Piece {
        let first = part.x.saturating_sub(chunk.place.x) / 8 * 8;
        let width = chunk.place.width.min(part.x + part.width - chunk.place.x) - first;
        let bytes = |pixels: usize| {
            (pixels as u64 * (self.chunk.channels * self.sample.bits) as u64).div_ceil(8)
        };
        let (above, len) = ((y - chunk.place.y) as u64, to_usize(bytes(width)));
        let skipped = above.saturating_mul(chunk.stride as u64).saturating_add(bytes(first));
        let place = Rect { y, x: chunk.place.x + first, height: 1, width };
        Piece { skipped, place, stride: len, len, ..chunk }
    }

    /// Where a piece is stored. `None` if the file is sparse and leaves it out. The range may
    /// pass the file's end.
    pub fn stored(&self, piece: &Piece) -> Result<Option<Range<u64>>> {
        let Piece { index, skipped, len, .. } = *piece;
        let (offset, count) = (self.offsets.get(index).unwrap_or(0), self.byte_counts.get(index));
        let (is_only, is_raw) = (self.offsets.count() == 1, self.compression == Compression::None);
        // Like libtiff, this ignores the byte count of a lone strip, which writers often get wrong.
        let end = match count {
            Some(0) if offset == 0 || !is_only => return Ok(None),
            _ if offset == 0 => return Err(Format::Tiff.corrupt("a strip or tile has no offset")),
            Some(count @ 1..) if !(is_only && is_raw) => offset.saturating_add(count),
            _ if is_raw => u64::MAX,
            _ => self.offsets.get(index + 1).filter(|&next| next >= offset).unwrap_or(u64::MAX),
        };
        // No compression grows its input this much, so a wrong count reads no further.
        let most =
            if is_raw { len } else { self.chunk_bytes().saturating_mul(8).saturating_add(1 << 20) };
        let range = span(offset.saturating_add(skipped), most);
        Ok(Some(range.start..range.end.min(end).max(range.start)))
    }

    fn chunk_bytes(&self) -> usize {
        self.stride().saturating_mul(self.chunk.height)
    }

    /// The offset of the last byte that the page surely has, by which a window notices a file that
    /// is cut short.
    pub fn last_byte(&self) -> Option<u64> {
        let offsets = self.offsets.values().take(self.chunks().into_iter().product());
        let (index, _) = offsets.enumerate().max_by_key(|&(_, offset)| offset)?;
        let range = self.stored(&self.piece(index)).ok()??;
        let is_exact = self.compression == Compression::None
            || self.offsets.count() > 1
                && self.byte_counts.get(index) == Some(range.end - range.start);
        Some(if is_exact { range.end.saturating_sub(1) } else { range.start })
    }
}
