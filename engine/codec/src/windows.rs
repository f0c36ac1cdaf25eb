//! Large TIFF and npy files, of which only a header is read at first, and later what a window covers.

use crate::{npy, tiff};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::header::{Format, Header, MAX_PIXELS};
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::sparse_file::{SparseFile, span};
use pasteup_ir::tensor::{DType, Extent};
use std::ops::Range;

/// Holds any usual npy header, and a cloud-optimised GeoTIFF's directories.
const START: usize = 16 << 10;

/// Reads what planning needs of a file. False if it has no windows, and must be read whole.
pub async fn read_header(
    file: &mut SparseFile,
    read: &impl AsyncFn(u64, usize) -> Result<Vec<u8>>,
) -> Result<bool> {
    file.fetch([span(0, START)], read).await?;
    if Format::of(file.from_offset(0)).is_ok_and(|format| format == Format::Tiff) {
        return tiff::read_tags(file, read).await.map(|()| true);
    }
    let Some(last) = npy::last_byte_of_image(file.from_offset(0)) else { return Ok(false) };
    file.fetch([span(last, 1)], read).await.map(|()| true)
}

/// A header for decoding to `color` and `dtype`. It has no windows if only the whole image tells
/// whether that is right: whether its floats run from 0 to 1, whether all of it would turn black, or
/// whether a mask is only in its alpha.
pub fn for_output(header: Header, color: Color, dtype: DType) -> Result<Header> {
    let keeps_levels = |white: f64| 2.0 * dtype.limits()[1] >= white;
    let (is_judged_whole, remedy) = match color {
        Color::Index => (matches!(header.stored.channels, 2 | 4), "save it without alpha"),
        _ => (
            !dtype.is_float() && !header.integer_white.is_some_and(keeps_levels),
            "decode it with a `dtype` that holds its values, such as U16 or F32",
        ),
    };
    let Extent { height, width, .. } = header.stored;
    if is_judged_whole && height.saturating_mul(width) > MAX_PIXELS {
        fail!(
            "{height}×{width} is past the limit of {MAX_PIXELS} pixels; to read windows of it, {remedy}"
        );
    }
    Ok(Header { has_windows: header.has_windows && !is_judged_whole, ..header })
}

/// A job's whole image, as jobs for bands of rows that each fit in memory.
pub fn bands(job: &Decode) -> impl Iterator<Item = Decode> {
    const BAND_SAMPLES: usize = 1 << 26;
    let size = job.header.extent(job.color, job.upright);
    let fitting = BAND_SAMPLES / size.width.saturating_mul(size.channels).max(1);
    // A power of two is a whole number of rows of tiles.
    let rows =
        if job.header.has_windows { 1 << fitting.max(1).ilog2() } else { size.height.max(1) };
    (0..size.height).step_by(rows).map(move |y| {
        let window = Rect { y, x: 0, height: rows.min(size.height - y), width: size.width };
        Decode { window, ..job.clone() }
    })
}

/// The bytes that decoding reads, beside the header's.
pub fn ranges(job: &Decode) -> Result<Vec<Range<u64>>> {
    let format = job.header.format;
    format.catching_panics(|| match format {
        _ if job.window.height == 0 || job.window.width == 0 => Ok(Vec::new()),
        Format::Npy => npy::window_ranges(job),
        _ => tiff::ranges((&job.file.bytes).into(), job.color, decoded_part(job)),
    })
}

/// The part of a TIFF that is decoded for a job, before it is turned upright.
pub(crate) fn decoded_part(job: &Decode) -> Rect {
    let Decode { header, upright, window, .. } = job;
    match header.has_windows {
        true => header.orientation(*upright).stored_window(*window, header.stored),
        false => Rect::whole(header.stored),
    }
}
