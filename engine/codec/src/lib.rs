//! Image files: what their headers say, their pixels, and writing them.
//!
//! Errors do not name the file; the caller knows it.
//!
//! No Rust library decodes only a window of an image, so `jpeg/baseline`, `jpeg/progressive`, `png/window`
//! and `webp/lossy` do that for the usual kinds of each format, and libraries take the rest. `tiff` is built
//! on the compression crates, as no Rust library reads all that libtiff does, and decodes each strip or
//! tile on its own.
//!
//! Those four give 8-bit samples, which every type holds. The other decoders give the whole image in the
//! file's own type, and `samples` checks all of it before converting the window, so whether its values are
//! refused doesn't depend on its crop. Large TIFF and npy files are the exception: see `windows`.
//!
//! A decoder's panic is caught as its file's error. In a browser it can't be, so the decoders are fuzzed.

mod bmp;
mod encode;
mod frames;
mod gif;
mod ifd;
mod image_crate;
mod jpeg;
pub mod mask;
pub mod npy;
mod orientation;
mod png;
mod pnm;
mod raster;
mod samples;
#[cfg(test)]
mod tests;
mod tiff;
mod webp;
pub mod windows;

pub use encode::{encode_jpeg, encode_png};
pub use jpeg::{baseline, lacks_scans, progressive};

use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::header::{Format, Header, Orientation};
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::simd::Avx2;
use pasteup_ir::sparse_file::{FileView, SparseFile};
use pasteup_ir::tensor::{DType, Extent, zeroed};
use raster::Raster;
use samples::Samples;

pub use pasteup_ir::primitive::header::MAX_PIXELS;

/// Reads an image's header, detecting the format from the content.
pub fn probe<'a>(file: impl Into<FileView<'a>>) -> Result<Header> {
    let file = file.into();
    if let FileView::Sparse(SparseFile { known: Some(known), .. }) = file {
        return Ok(known.header);
    }
    let bytes = file.from_offset(0);
    let format = Format::of(bytes)?;
    let header = format.catching_panics(|| match format {
        Format::Jpeg => jpeg::probe(bytes),
        Format::Png => png::probe(bytes),
        Format::Gif => gif::probe(bytes),
        Format::Bmp => bmp::probe(bytes),
        Format::Tiff => tiff::probe(file),
        Format::WebP => webp::probe(bytes),
        Format::Pnm => pnm::probe(bytes),
        Format::Npy => Err(format.unsupported("as an image")),
    })?;
    if header.has_windows {
        return Ok(header);
    }
    check_pixels(format, header.stored)?;
    if header.stored.height * header.stored.width / format.max_pixels_per_byte() > bytes.len() {
        return Err(format.truncated());
    }
    Ok(header)
}

fn check_pixels(format: Format, Extent { height, width, .. }: Extent) -> Result<()> {
    if height == 0 || width == 0 {
        return Err(format.corrupt(format_args!("its size is {height}×{width}")));
    }
    if height.saturating_mul(width) > MAX_PIXELS {
        fail!(
            "{height}×{width} is past the limit of {MAX_PIXELS} pixels; shrink or tile the image"
        );
    }
    Ok(())
}

/// Writes the job's window to `out`, as HWC. A value that `dtype` can't hold is an error.
pub fn decode(job: &Decode, dtype: DType, out: &mut [u8]) -> Result<()> {
    job.header.format.catching_panics(|| decode_window(job, dtype, out))
}

fn decode_window(job: &Decode, dtype: DType, out: &mut [u8]) -> Result<()> {
    let Decode { header, color, upright, window, .. } = *job;
    let whole = header.extent(color, upright);
    if !window_fits(window, whole)
        || out.len() as u64
            != (window.height * window.width) as u64 * (whole.channels * dtype.size()) as u64
    {
        fail!("the window to decode fits neither the image nor its buffer; please report this bug");
    }
    if out.is_empty() {
        return Ok(());
    }
    let orientation = header.orientation(upright);
    let mut part = orientation.stored_window(window, header.stored);
    let bytes = &*job.file.bytes;
    let raster = match header.format {
        Format::Jpeg => {
            let decoder = jpeg::Decoder::new(bytes, &header, color)?;
            return write_part(job, dtype, decoder.channels(), out, |out| decoder.read(part, out));
        }
        Format::Png => {
            if let Some(decoder) = png::window::Decoder::new(bytes, &header, color) {
                let read = |out: &mut [u8]| {
                    decoder.read(part, out, Avx2::detect()).ok_or_else(|| Format::Png.truncated())
                };
                if write_part(job, dtype, whole.channels, out, read).is_ok() {
                    return Ok(());
                }
            }
            png::decode(bytes, color)?
        }
        Format::Pnm => match pnm::Image::of(bytes)? {
            image if image.can_be_copied(color) => {
                return write_part(job, dtype, header.stored.channels, out, |out| {
                    image.copy(part, out);
                    Ok(())
                });
            }
            image => image.decode(color, dtype)?,
        },
        Format::Gif => gif::decode(bytes, color)?,
        Format::Bmp => bmp::decode(bytes, color)?,
        Format::Tiff => {
            let decoded = windows::decoded_part(job);
            (part.y, part.x) = (part.y - decoded.y, part.x - decoded.x);
            tiff::decode((&job.file.bytes).into(), color, decoded)?
        }
        Format::Npy => return npy::decode_window(job, out),
        Format::WebP => match webp::lossy_frame(bytes, &header, color) {
            Some(frame) => {
                return write_part(job, dtype, 3, out, |out| {
                    webp::lossy::read(&frame, part, out, Avx2::detect())
                        .ok_or_else(|| Format::WebP.corrupt("its data ends before its pixels"))
                });
            }
            None => webp::decode(bytes)?,
        },
    };
    if color == Color::Index {
        frames::refuse_several(header.format, (&job.file.bytes).into())?;
    }
    raster.write(part, orientation, color, dtype, out)
}

/// Has `read` decode the stored part of the job's window to 8-bit samples, straight into `out` if
/// they need no change.
fn write_part(
    job: &Decode,
    dtype: DType,
    channels: usize,
    out: &mut [u8],
    read: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let orientation = job.header.orientation(job.upright);
    let part = orientation.stored_window(job.window, job.header.stored);
    let len = part.height * part.width * channels;
    if dtype == DType::U8 && len == out.len() && orientation == Orientation::default() {
        return read(out);
    }
    let mut samples = zeroed(len)?;
    read(&mut samples)?;
    let raster = Raster::new(Samples::U8(samples), part.width, channels);
    raster.write(Rect { y: 0, x: 0, ..part }, orientation, job.color, dtype, out)
}

fn window_fits(window: Rect, image: Extent) -> bool {
    window.y.saturating_add(window.height) <= image.height
        && window.x.saturating_add(window.width) <= image.width
}
