//! Windows of a large npy file that holds an image.

use super::{Header, convert, truncated};
use crate::ifd::to_usize;
use pasteup_ir::error::Result;
use pasteup_ir::file::File;
use pasteup_ir::primitive::header::{self, Format};
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::sparse_file::{FileView, span};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo, zeroed};
use std::ops::Range;
use std::sync::Arc;

/// A smaller array of floats is read whole, as only its values tell whether they run from 0 to 1.
const MIN_FLOAT_BYTES: u64 = 64 << 20;

/// A row-major array of two or three axes.
struct Image {
    header: Header,
    dtype: DType,
    /// The bytes of a stored element.
    size: u64,
    data: Range<u64>,
}

impl Image {
    fn of(start_of_file: &[u8]) -> Option<Self> {
        let (header, data) = Header::read(start_of_file).ok()?;
        let empty = Header { shape: [0][..].into(), kind: header.kind.clone(), ..header };
        let (dtype, size) =
            (convert(&empty, &[]).ok()?.dtype(), header.kind.get(1..)?.parse().ok()?);
        let len =
            header.shape.iter().try_fold(size, |len: u64, &axis| len.checked_mul(axis as u64))?;
        let start = (start_of_file.len() - data.len()) as u64;
        let is_image = !header.fortran_order && (2..=3).contains(&header.shape.len()) && len > 0;
        let data = start..start.checked_add(len)?;
        (is_image && (len > MIN_FLOAT_BYTES || !dtype.is_float())).then_some(Self {
            header,
            dtype,
            size,
            data,
        })
    }

    /// The window's rows in the file, plane by plane.
    fn rows(&self, job: &Decode) -> impl Iterator<Item = Range<u64>> {
        let (Extent { height, width, channels }, window) = (job.header.stored, job.window);
        let (planes, interleaved) =
            if job.header.is_planar { (channels, 1) } else { (1, channels) };
        let pixel = interleaved as u64 * self.size;
        let rows = (0..planes as u64).flat_map(move |plane| {
            (window.y..window.y + window.height).map(move |y| plane * height as u64 + y as u64)
        });
        rows.map(move |row| {
            let start = self.data.start + (row * width as u64 + window.x as u64) * pixel;
            span(start, to_usize(window.width as u64 * pixel))
        })
    }
}

/// The offset of the array's last byte, if windows of it can be read.
pub(crate) fn last_byte_of_image(start_of_file: &[u8]) -> Option<u64> {
    Some(Image::of(start_of_file)?.data.end - 1)
}

/// The job that reads all of a sparse file, for the optimiser to narrow, and its output.
pub fn whole_image(file: &Arc<File>, stated: Option<Layout>) -> Result<(Decode, TensorInfo)> {
    Header::read(&file.bytes)?;
    let is_complete =
        |image: &Image| !FileView::from(&file.bytes).from_offset(image.data.end - 1).is_empty();
    let Image { header, dtype, .. } =
        Image::of(&file.bytes).filter(is_complete).ok_or_else(truncated)?;
    let layout = Layout::of_array(header.shape.len(), stated, "layout")?;
    let info = TensorInfo { layout, ..TensorInfo::plain(dtype, &header.shape) };
    let header = header::Header {
        is_planar: layout == Layout::Chw,
        has_windows: true,
        ..header::Header::new(Format::Npy, info.extent())
    };
    Ok((Decode::whole(file.clone(), header, Color::Any, false), info))
}

pub(crate) fn window_ranges(job: &Decode) -> Result<Vec<Range<u64>>> {
    Ok(Image::of(&job.file.bytes).ok_or_else(truncated)?.rows(job).collect())
}

/// Writes the window's values, in the file's order of axes.
pub(crate) fn decode_window(job: &Decode, out: &mut [u8]) -> Result<()> {
    let (image, file) =
        (Image::of(&job.file.bytes).ok_or_else(truncated)?, FileView::from(&job.file.bytes));
    let Rect { height, width, .. } = job.window;
    let count = height * width * job.header.stored.channels;
    let mut stored = zeroed::<u8>(count.saturating_mul(image.size as usize))?;
    let mut rest = &mut stored[..];
    for Range { start, end } in image.rows(job) {
        let len = to_usize(end - start);
        let (row, out) = file
            .from_offset(start)
            .get(..len)
            .zip(rest.split_off_mut(..len))
            .ok_or_else(truncated)?;
        out.copy_from_slice(row);
    }
    let header = Header { shape: [count][..].into(), ..image.header };
    out.copy_from_slice(&convert(&header, &stored)?.bytes()?);
    Ok(())
}
