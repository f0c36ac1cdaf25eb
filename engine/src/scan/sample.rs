//! One sample's files, read and decoded whole as a run would.

use super::{Finding, Reader, objects};
use crate::error::Result;
use crate::io::mask::MaskFormat;
use crate::io::{Entry, File, Storage, codec, npy};
use crate::ops::{annotate::mask_scale, decode};
use crate::plan::Program;
use crate::primitive::{Color, Decode, Rect};
use crate::schema::Carries;
use crate::tensor::{DType, Element, Extent, with_element};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// What the graph makes of a reader's files.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Image {
        color: Color,
        dtype: DType,
        upright: bool,
    },
    Array,
    /// Nothing decodes them.
    Bytes,
}

impl Contents {
    pub fn of(program: &Program, reader: &str) -> Self {
        let Some(reader) = program.running().find(|node| node.id == reader) else {
            return Self::Bytes;
        };
        if program.checked.types[reader.first_port].carries() != Carries::File {
            return Self::Array;
        }
        let decoder = program.running().find(|node| {
            std::ptr::eq(node.operator, &decode::DECODE)
                && node.upstream.contains(&reader.first_port)
        });
        decoder.map_or(Self::Bytes, |node| Self::Image {
            color: decode::color(&node.args),
            dtype: node.args.dtype().unwrap_or(DType::U8),
            upright: node.args.constant("adjust_orientation") == Some(&[1.0]),
        })
    }
}

pub struct Doubt {
    pub cause: String,
    pub object: Option<usize>,
}

/// At most one, about the sample as a whole.
fn doubts(cause: Option<String>) -> Result<Vec<Doubt>> {
    Ok(Vec::from_iter(cause.map(|cause| Doubt { cause, object: None })))
}

#[derive(Default)]
pub struct Looked {
    pub findings: Vec<Finding>,
    /// Of a sound picture that has one class.
    pub hash: Option<u64>,
}

pub async fn look(storage: &dyn Storage, reader: &Reader, entry: &Entry) -> Looked {
    let mut looked = Looked::default();
    let mut report = |file: &std::path::Path, doubts: Result<Vec<Doubt>>| match doubts {
        Ok(doubts) => looked.findings.extend(doubts.into_iter().map(|Doubt { cause, object }| {
            Finding { object, ..Finding::suspect(&reader.id, file, cause) }
        })),
        Err(error) => looked.findings.push(Finding::broken(&reader.id, file, &error)),
    };
    let dataset = &reader.dataset;
    let file = match dataset.read(storage, entry, false).await {
        Ok(loaded) => loaded.file,
        Err(error) => {
            report(&dataset.root.join(&entry.path), Err(error));
            return looked;
        }
    };
    match reader.contents {
        Contents::Bytes => {}
        Contents::Array => report(&file.path, array_doubts(&file)),
        Contents::Image { color, dtype, upright } => {
            let size = match with_element!(dtype, T => examine_image::<T>(&file, color, upright)) {
                Ok((size, doubt)) => {
                    report(&file.path, doubts(doubt));
                    size
                }
                Err(error) => {
                    report(&file.path, Err(error));
                    return looked;
                }
            };
            match &entry.labels {
                Some(labels) => {
                    report(&file.path, objects::doubts(labels, &dataset.vocabulary, size))
                }
                None => {
                    report(&file.path, doubts(class_doubt(entry.label)));
                    looked.hash =
                        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(&*file.bytes));
                }
            }
            if let Some((path, format)) = entry.mask.as_deref().zip(dataset.mask_format.as_ref()) {
                let mask = dataset.read_loose(storage, path.to_owned()).await;
                let job = mask.and_then(|mask| format.job(&mask, upright));
                report(path, job.and_then(|job| check_mask(&job, format, &file, size)));
            }
        }
    }
    looked
}

pub fn pixels<T: Element>(
    file: &Arc<File>,
    color: Color,
    upright: bool,
) -> Result<(Extent, Vec<T>)> {
    let header = codec::probe(&file.bytes)?;
    let size = header.extent(color, upright);
    let (file, window) = (file.clone(), Rect::whole(size));
    let job = Decode { file, header, color, upright, window, prefers_engines: false, lookup: None };
    let mut values = codec::zeroed(size.height * size.width * size.channels)?;
    codec::decode(&job, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
    Ok((size, values))
}

/// The image's size, and why its pixels may not be what its owner sees.
fn examine_image<T: Element + PartialEq>(
    file: &Arc<File>,
    color: Color,
    upright: bool,
) -> Result<(Extent, Option<String>)> {
    let (size, values) = pixels::<T>(file, color, upright)?;
    let doubt = if codec::Format::of(&file.bytes)? == codec::Format::Jpeg {
        codec::lacks_scans(&file.bytes).then_some(
            "it is a progressive JPEG that lacks scans, so it has lost detail; copy it again or remove it",
        )
    } else {
        let is_hidden = matches!(color, Color::Rgb | Color::Gray | Color::Index)
            && values[size.channels..] == values[..values.len() - size.channels]
            && pixels::<T>(file, Color::Rgba, upright).is_ok_and(|(_, rgba)| {
                rgba.as_chunks::<4>().0.iter().any(|pixel| pixel[3] != rgba[3])
            });
        is_hidden.then_some(
            "its picture is only in its alpha, which Decode drops, so it is one flat colour; \
             save it on a background, or use `output_type: Rgba`",
        )
    };
    Ok((size, doubt.map(str::to_owned)))
}

fn class_doubt(label: i32) -> Option<String> {
    (label < 0).then(|| {
        format!("its label is {label}, and classes count from 0; mend it, or ignore it in the loss")
    })
}

/// Fails where a run would.
fn check_mask(job: &Decode, format: &MaskFormat, image: &File, size: Extent) -> Result<Vec<Doubt>> {
    mask_scale(job, image, size)?;
    format.classes(job).map(|_| Vec::new())
}

fn array_doubts(file: &File) -> Result<Vec<Doubt>> {
    let array = npy::read(&file.bytes)?;
    if !DType::is_float(array.dtype()) {
        return Ok(Vec::new());
    }
    let odd = with_element!(array.dtype(), T => {
        array.to_vec::<T>()?.into_iter().filter(|&value| !Element::to_f64(value).is_finite()).count()
    });
    doubts((odd > 0).then(|| format!("{odd} of its values are NaN or infinite; replace them")))
}
