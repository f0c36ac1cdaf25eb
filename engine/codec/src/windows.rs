//! Large TIFF and npy files, of which only a header is read at first, and later what a window covers.

use crate::{npy, tiff};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::Format;
use pasteup_ir::primitive::{Decode, Rect};
use pasteup_ir::sparse_file::{SparseFile, span};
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
    match header.has_windows() {
        true => header.orientation(*upright).stored_window(*window, header.stored),
        false => Rect::whole(header.stored),
    }
}
