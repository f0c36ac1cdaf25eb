//! From a semantic mask's file to a class for each pixel.

use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::file::File;
use pasteup_ir::primitive::header::Header;
use pasteup_ir::primitive::{Coding, Color, Decode, MaskFormat};
use pasteup_ir::tensor::{DType, Element, with_element, zeroed};
use std::sync::Arc;

/// A Decode primitive that gives the class of each pixel of a mask.
pub fn job(format: &Arc<MaskFormat>, file: &Arc<File>, upright: bool) -> Result<Decode> {
    let header = crate::probe(&file.bytes)?;
    refuse_lossy(format, &header)?;
    crate::frames::refuse_several(header.format, (&file.bytes).into())?;
    let color = if format.coding == Coding::Indices { Color::Index } else { Color::Rgb };
    let header = crate::windows::for_output(header, color, DType::U8)?;
    let whole = Decode::whole(file.clone(), header, Color::Index, upright);
    Ok(Decode { lookup: Some(format.clone()), ..whole })
}

fn refuse_lossy(format: &MaskFormat, header: &Header) -> Result<()> {
    if header.is_lossy && !matches!(format.coding, Coding::Threshold(_)) {
        fail!(
            "it is a lossy {} file, whose compression invents values along every edge; for two \
             classes set `mask_threshold`, as to 128, and for more save the masks as PNG",
            header.format
        );
    }
    Ok(())
}

/// The classes that a [`job`] gives, as `dtype`'s bytes.
pub fn classes(format: &MaskFormat, job: &Decode) -> Result<Vec<u8>> {
    let mut bytes = zeroed(job.window.height * job.window.width * format.dtype.size())?;
    decode(format, job, &mut bytes).map(|()| bytes)
}

/// Writes the classes of the job's window to `out`.
pub fn decode(format: &MaskFormat, job: &Decode, out: &mut [u8]) -> Result<()> {
    match &format.coding {
        Coding::Indices if format.label_map.is_empty() => crate::decode(job, format.dtype, out),
        Coding::Indices => with_element!(stored_dtype(format), S => {
            let values = samples::<S>(job, Color::Index)?;
            write(format, &values, out, |value| Ok(value.convert()))
        }),
        Coding::Threshold(least) => {
            let levels = samples::<u8>(job, Color::Gray)?;
            write(format, &levels, out, |level| Ok((level >= *least).into()))
        }
        Coding::Colors(classes) => {
            let channels = samples::<u8>(job, Color::Rgb)?;
            write(format, channels.as_chunks().0, out, |color| {
                classes.get(&color).copied().ok_or_else(|| unlisted(color))
            })
        }
    }
}

/// The narrowest type for the values that stay and for those that `label_map` replaces.
fn stored_dtype(format: &MaskFormat) -> DType {
    let ends = [format.label_map.first_key_value(), format.label_map.last_key_value()];
    let suits = |&dtype: &DType| {
        dtype.size() >= format.dtype.size()
            && ends.into_iter().flatten().all(|(&from, _)| dtype.holds(from as f64))
    };
    [DType::U8, DType::U16, DType::I32].into_iter().find(suits).unwrap_or(DType::I64)
}

/// Writes each pixel's class, with one lookup per run of equal pixels.
fn write<P: Copy + PartialEq>(
    format: &MaskFormat,
    pixels: &[P],
    out: &mut [u8],
    value_of: impl Fn(P) -> Result<i64>,
) -> Result<()> {
    with_element!(format.dtype, T => {
        let mut out = out.chunks_exact_mut(size_of::<T>());
        for run in pixels.chunk_by(|a, b| a == b) {
            let class = T::from_i64(class_of(format, value_of(run[0])?)?);
            for pixel in out.by_ref().take(run.len()) {
                pixel.copy_from_slice(bytemuck::bytes_of(&class));
            }
        }
    });
    Ok(())
}

fn class_of(format: &MaskFormat, value: i64) -> Result<i64> {
    let class = format.label_map.get(&value).copied().unwrap_or(value);
    if !format.dtype.holds(class as f64) {
        fail!(
            "it has the value {class}, which {} can't hold; set `mask_dtype` to a wider type, \
             or replace the value in `label_map`",
            format.dtype
        );
    }
    Ok(class)
}

fn samples<T: Element>(job: &Decode, color: Color) -> Result<Vec<T>> {
    let channels = job.header.extent(color, job.upright).channels;
    let mut values = zeroed(job.window.height * job.window.width * channels)?;
    let job = Decode { color, lookup: None, ..job.clone() };
    crate::decode(&job, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn unlisted(color: [u8; 3]) -> Error {
    Error::failed(format!(
        "it has the colour {color:?}, which is not in `mask_colors`; add it there, and if it is no \
         class, have `label_map` replace its number with `ignore_index`"
    ))
}
