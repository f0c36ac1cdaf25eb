//! Reading a large TIFF's directories and their values, without its pixels.

use super::compression::Compression;
use super::page::size_of_page;
use super::{first_page, more_bands};
use crate::ifd::{Directory, tag};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::sparse_file::{FileView, SparseFile, span};
use std::collections::HashSet;

/// Holds any usual directory, and often its shorter values.
const USUAL_DIRECTORY: usize = 4 << 10;
/// 65,535 entries of a BigTIFF, with their count and the next offset.
const MAX_DIRECTORY: usize = 65_535 * 20 + 16;
/// Longer values are read only for [`LONG_TAGS`], so not a colour profile or Photoshop's layers.
const SHORT_VALUE: u64 = 64 << 10;
const LONG_TAGS: [u16; 7] = [
    tag::STRIP_OFFSETS,
    tag::STRIP_BYTE_COUNTS,
    tag::TILE_OFFSETS,
    tag::TILE_BYTE_COUNTS,
    tag::COLOR_MAP,
    tag::IMAGE_DESCRIPTION,
    tag::XMP,
];
const MAX_TAG_BYTES: u64 = 512 << 20;

fn directory_at(file: &SparseFile, offset: u64) -> Option<Directory<'_>> {
    Directory::file_header(FileView::Sparse(file))?.at(offset).ok()?
}

/// Adds what `probe` needs to a file whose start has been read. Damage is left for `probe` to report.
pub async fn read_tags(
    file: &mut SparseFile,
    read: &impl AsyncFn(u64, usize) -> Result<Vec<u8>>,
) -> Result<()> {
    let mut offset = Directory::file_header(FileView::Sparse(file)).map_or(0, |header| header.next);
    let (mut seen, mut first_size) = (HashSet::new(), None);
    while offset != 0 && seen.insert(offset) {
        file.fetch([span(offset, USUAL_DIRECTORY)], read).await?;
        if directory_at(file, offset).is_some_and(|own| own.entries.len() + 16 > USUAL_DIRECTORY) {
            file.fetch([span(offset, MAX_DIRECTORY)], read).await?;
        }
        let Some(directory) = directory_at(file, offset) else { break };
        // Overviews and thumbnails are never decoded.
        let size = size_of_page(&directory).ok().map(|size| [size.height, size.width]);
        let is_used = *first_size.get_or_insert(size) == size;
        let values = directory.outside_values().filter_map(|(tag, range)| {
            let is_short = range.end - range.start <= SHORT_VALUE;
            (is_used && (is_short || LONG_TAGS.contains(&tag))).then_some(range)
        });
        let values = Vec::from_iter(values);
        let len = values.iter().map(|range| range.end - range.start).fold(0, u64::saturating_add);
        if len.saturating_add(file.held_bytes() as u64) > MAX_TAG_BYTES {
            return Err(Format::Tiff.unsupported("over 512 MiB of tags"));
        }
        offset = directory.next;
        file.fetch(values, read).await?;
    }
    let Ok(page) = first_page(FileView::Sparse(file)) else { return Ok(()) };
    let bands = more_bands(&page).unwrap_or_default();
    let ends =
        [&page].into_iter().chain(&bands).filter_map(|page| Some(span(page.last_byte()?, 1)));
    // Only its first chunk says whether WebP is lossy.
    let first_chunk = page.offsets.get(0).filter(|_| page.compression == Compression::WebP);
    let ranges = Vec::from_iter(ends.chain(first_chunk.map(|offset| span(offset, 1 << 20))));
    file.fetch(ranges, read).await
}
