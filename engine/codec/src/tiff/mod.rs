//! Reading TIFF and BigTIFF: the first page, or pages that are the bands of one image.

mod chunks;
mod color;
mod compression;
mod fax;
mod page;
mod pieces;
mod tags;

pub use tags::read_tags;

use super::raster::Raster;
use super::webp;
use crate::ifd::{Directory, tag};
use crate::orientation;
use compression::Compression;
use page::{Page, SampleFormat, size_of_page};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::sparse_file::FileView;
use pasteup_ir::tensor::Extent;
use std::collections::HashSet;
use std::ops::Range;

/// The most bytes that an image's samples may take: as many as RGBA floats at the limit of pixels.
const MAX_BYTES: u64 = 1 << 32;
/// A smaller image is decoded whole, so that damage anywhere in it is noticed.
const MIN_WINDOWED_SAMPLES: usize = 1 << 22;

fn first_page(file: FileView<'_>) -> Result<Page<'_>> {
    Page::new(Directory::first(file).ok_or_else(|| Format::Tiff.truncated())?)
}

/// The later pages that are bands beside the first.
fn more_bands<'a>(first: &Page<'a>) -> Result<Vec<Page<'a>>> {
    if !first.is_single_band() {
        return Ok(Vec::new());
    }
    let mut bands = Vec::new();
    for directory in later_pages(first)? {
        if size_of_page(&directory)? == first.size {
            bands.extend(Some(Page::new(directory)?).filter(Page::is_single_band));
        }
    }
    Ok(bands)
}

/// Whether further images of its size follow the first.
pub fn has_more_images(file: FileView<'_>) -> bool {
    first_page(file).is_ok_and(|first| {
        is_stack_without_pages(&first) || later_pages(&first).is_ok_and(|pages| !pages.is_empty())
    })
}

/// ImageJ, and tifffile with `truncate`, store a stack's later planes with no directories of their own.
fn is_stack_without_pages(first: &Page<'_>) -> bool {
    let Ok(description) = first.directory.field(tag::IMAGE_DESCRIPTION) else { return false };
    let text = String::from_utf8_lossy(description.bytes);
    let planes = text.lines().find_map(|line| line.strip_prefix("images=")?.parse::<u64>().ok());
    (text.starts_with("ImageJ=") && planes > Some(1) || text.contains("\"truncated\": true"))
        && matches!(first.directory.next(), Ok(None))
}

/// The later pages of the first one's size. Overviews, thumbnails and transparency masks are left out.
fn later_pages<'a>(first: &Page<'a>) -> Result<Vec<Directory<'a>>> {
    const REDUCED_OR_MASK: usize = 0b101;
    let sides = |size: Extent| [size.height, size.width];
    let (mut pages, mut directory) = (Vec::new(), first.directory);
    let (mut seen, mut room) = (HashSet::from([directory.offset]), directory.file.held_bytes());
    while let Some(next) = directory.next()?.filter(|next| seen.insert(next.offset)) {
        directory = next;
        let rest = room.checked_sub(directory.entries.len());
        room = rest.ok_or_else(|| Format::Tiff.corrupt("its pages overlap"))?;
        let kind = directory.number(tag::NEW_SUBFILE_TYPE)?.unwrap_or(0);
        if kind & REDUCED_OR_MASK == 0 && sides(size_of_page(&directory)?) == sides(first.size) {
            pages.push(directory);
        }
    }
    Ok(pages)
}

pub fn probe(file: FileView<'_>) -> Result<Header> {
    let page = first_page(file)?;
    let Page { directory, size, photometric, .. } = page;
    // Only `Any` needs the later pages, so their errors are left to decoding.
    let more = more_bands(&page).map_or(0, |bands| bands.len());
    let channels = size.channels - photometric.samples() + photometric.channels() + more;
    let xmp = directory.field(tag::XMP).ok().map(|field| field.bytes);
    let first_chunk = file.from_offset(page.offsets.get(0).unwrap_or(0));
    Ok(Header {
        orientation: orientation::of_tag(directory.number(tag::ORIENTATION).ok().flatten(), xmp),
        is_unsigned: page.sample.format == SampleFormat::Unsigned,
        has_windows: size.height.saturating_mul(size.width).saturating_mul(channels)
            > MIN_WINDOWED_SAMPLES,
        integer_white: (page.sample.format != SampleFormat::Float).then(|| page.sample.white()),
        is_lossy: match page.compression {
            Compression::WebP => webp::is_lossy(first_chunk),
            other => other.is_image(),
        },
        ..Header::new(Format::Tiff, Extent { channels, ..size })
    })
}

/// The first page, and the later ones that `color` takes as bands.
fn pages(file: FileView<'_>, color: Color) -> Result<(Page<'_>, Vec<Page<'_>>)> {
    let page = first_page(file)?;
    if color != Color::Gray && page.is_single_band() && is_stack_without_pages(&page) {
        fail!(
            "it is an ImageJ-style stack whose later planes have no pages; save it with a page for \
             each, or use `output_type: Gray` for the first"
        );
    }
    let more = match color {
        Color::Any => more_bands(&page)?,
        Color::Gray => Vec::new(),
        // Several 1-bit pages are a fax or a scanned document, not bands.
        Color::Rgb | Color::Rgba if page.sample.bits == 1 => Vec::new(),
        Color::Rgb | Color::Rgba | Color::Index => match more_bands(&page).map(|more| more.len()) {
            Ok(more @ 1..) => fail!(
                "it has {} bands as pages, and `output_type: {color:?}` would drop some; use `Any` for all, or `Gray` for the first",
                more + 1
            ),
            _ => Vec::new(),
        },
    };
    if more.iter().any(|band| band.sample != page.sample) {
        fail!(
            "its pages hold different types, so they are not the bands of one image; \
             save them with one type, or use `output_type: Gray` for the first"
        );
    }
    Ok((page, more))
}

/// The bytes that [`decode`] reads for `part`.
pub fn ranges(file: FileView<'_>, color: Color, part: Rect) -> Result<Vec<Range<u64>>> {
    let (page, more) = pages(file, color)?;
    let pages = [&page].into_iter().chain(&more);
    let stored = pages.flat_map(|page| page.pieces(part).map(|piece| page.stored(&piece)));
    stored.filter_map(Result::transpose).collect()
}

/// Decodes `part`, which is not empty.
pub fn decode(file: FileView<'_>, color: Color, part: Rect) -> Result<Raster> {
    let (page, more) = pages(file, color)?;
    let is_cut =
        |page: &Page<'_>| page.last_byte().is_some_and(|at| file.from_offset(at).is_empty());
    if part != Rect::whole(page.size) && [&page].into_iter().chain(&more).any(is_cut) {
        return Err(Format::Tiff.truncated());
    }
    let (Rect { height, width, .. }, channels) = (part, page.size.channels + more.len());
    let byte_len = (height * width) as u64 * channels as u64 * page.sample.size() as u64;
    if byte_len > MAX_BYTES.min(isize::MAX as u64) {
        fail!("{channels} bands of {height}×{width} are past the limit of 4 GiB; crop the image");
    }
    let samples = chunks::read(&page, &more, part)?;
    color::interpret(&page, Raster { samples, width, channels, white: page.sample.white() }, color)
}
