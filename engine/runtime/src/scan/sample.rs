//! One sample's files, read and decoded whole as a run would.

use super::{Finding, Reader, large, objects};
use pasteup_codec::npy;
use pasteup_compiler::ops::annotate::mask_scale;
use pasteup_compiler::ops::readers::decode;
use pasteup_compiler::plan::CompiledGraph;
use pasteup_compiler::schema::Carries;
use pasteup_data::{Entry, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::tensor::{DType, Element, Extent, with_element};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// How the graph interprets a reader's files.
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
    pub fn of(compiled: &CompiledGraph, reader: &str) -> Self {
        let Some(reader) = compiled.running().find(|node| node.id == reader) else {
            return Self::Bytes;
        };
        if compiled.checked.types[reader.first_port].carries() != Carries::File {
            return Self::Array;
        }
        let decoder = compiled.running().find(|node| {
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

pub struct ScanWarning {
    pub cause: String,
    pub object: Option<usize>,
}

/// Wraps an optional warning about the sample as a whole.
fn warnings(cause: Option<String>) -> Result<Vec<ScanWarning>> {
    Ok(Vec::from_iter(cause.map(|cause| ScanWarning { cause, object: None })))
}

#[derive(Default)]
pub struct SampleScan {
    pub findings: Vec<Finding>,
    /// The file's content hash, if it is a decodable image with a class label.
    pub hash: Option<u64>,
}

pub async fn look(storage: &dyn Storage, reader: &Reader, entry: &Entry) -> SampleScan {
    let mut looked = SampleScan::default();
    let mut report = |file: &std::path::Path, warnings: Result<Vec<ScanWarning>>| match warnings {
        Ok(warnings) => {
            looked.findings.extend(warnings.into_iter().map(|ScanWarning { cause, object }| {
                Finding { object, ..Finding::suspect(&reader.id, file, cause) }
            }))
        }
        Err(error) => looked.findings.push(Finding::broken(&reader.id, file, &error)),
    };
    let dataset = &reader.dataset;
    let file = match dataset.read(storage, entry, false, None).await {
        Ok(loaded) => large::whole(storage, loaded.file).await,
        Err(error) => {
            report(&dataset.root.join(&entry.path), Err(error));
            return looked;
        }
    };
    match reader.contents {
        Contents::Bytes => {}
        Contents::Array if large::is_too_large(&file) => {
            let decode = async {
                let (job, info) = npy::whole_image(&file, None)?;
                large::decode_in_bands(storage, &job, info.dtype).await
            };
            report(&file.path, decode.await.map(|()| Vec::new()));
        }
        Contents::Array => report(&file.path, array_warnings(&file)),
        Contents::Image { color, dtype, upright } => {
            let in_bands = async {
                let header = pasteup_codec::probe(&file.bytes)?;
                let header = pasteup_codec::windows::for_output(header, color, dtype)?;
                let job = Decode::whole(file.clone(), header, color, upright);
                large::decode_in_bands(storage, &job, dtype).await?;
                Ok((header.extent(color, upright), None))
            };
            let examined = match large::is_too_large(&file) {
                true => in_bands.await,
                false => with_element!(dtype, T => examine_image::<T>(&file, color, upright)),
            };
            let size = match examined {
                Ok((size, warning)) => {
                    report(&file.path, warnings(warning));
                    size
                }
                Err(error) => {
                    report(&file.path, Err(error));
                    return looked;
                }
            };
            match &entry.labels {
                Some(labels) => {
                    report(&file.path, objects::warnings(labels, &dataset.vocabulary, size))
                }
                None => {
                    report(&file.path, warnings(class_warning(entry.label)));
                    let hash = || BuildHasherDefault::<DefaultHasher>::new().hash_one(&*file.bytes);
                    looked.hash = file.bytes.sparse().is_none().then(hash);
                }
            }
            if let Some((path, format)) = entry.mask.as_deref().zip(dataset.mask_format.as_ref()) {
                let checked = async {
                    let mask = dataset.read_loose(storage, path.to_owned(), None).await?;
                    let job = pasteup_codec::mask::job(
                        format,
                        &large::whole(storage, mask).await,
                        upright,
                    )?;
                    mask_scale(&job, &file, size)?;
                    match large::is_too_large(&job.file) {
                        true => large::decode_in_bands(storage, &job, format.dtype).await,
                        false => pasteup_codec::mask::classes(format, &job).map(drop),
                    }
                };
                report(path, checked.await.map(|()| Vec::new()));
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
    let header = pasteup_codec::probe(&file.bytes)?;
    let size = header.extent(color, upright);
    let (file, window) = (file.clone(), Rect::whole(size));
    let job =
        Decode { file, header, color, upright, window, prefers_hw_decoder: false, lookup: None };
    let mut values = pasteup_ir::tensor::zeroed(size.height * size.width * size.channels)?;
    pasteup_codec::decode(&job, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
    Ok((size, values))
}

/// Decodes an image. Returns its size, and a warning if it decodes differently from how it looks.
fn examine_image<T: Element + PartialEq>(
    file: &Arc<File>,
    color: Color,
    upright: bool,
) -> Result<(Extent, Option<String>)> {
    let (size, values) = pixels::<T>(file, color, upright)?;
    let warning = if pasteup_ir::primitive::header::Format::of(&file.bytes)?
        == pasteup_ir::primitive::header::Format::Jpeg
    {
        pasteup_codec::lacks_scans(&file.bytes).then_some(
            "it is a progressive JPEG that lacks scans, so it has lost detail; copy it again or remove it",
        )
    } else {
        let is_hidden = matches!(color, Color::Rgb | Color::Gray | Color::Index)
            && values[size.channels..] == values[..values.len() - size.channels]
            && pixels::<T>(file, Color::Rgba, upright).is_ok_and(|(_, rgba)| {
                rgba.as_chunks::<4>().0.iter().any(|pixel| pixel[3] != rgba[3])
            });
        is_hidden.then_some(
            "its image is only in its alpha, which Decode drops, so it is one flat colour; \
             save it on a background, or use `output_type: Rgba`",
        )
    };
    Ok((size, warning.map(str::to_owned)))
}

fn class_warning(label: i32) -> Option<String> {
    (label < 0).then(|| {
        format!("its label is {label}, and classes count from 0; fix it, or ignore it in the loss")
    })
}

fn array_warnings(file: &File) -> Result<Vec<ScanWarning>> {
    let array = npy::read(&file.bytes)?;
    if !DType::is_float(array.dtype()) {
        return Ok(Vec::new());
    }
    let odd = with_element!(array.dtype(), T => {
        array.to_vec::<T>()?.into_iter().filter(|&value| !Element::to_f64(value).is_finite()).count()
    });
    warnings((odd > 0).then(|| format!("{odd} of its values are NaN or infinite; replace them")))
}
