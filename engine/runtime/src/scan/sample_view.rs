//! Shows a scanned sample as stored. A preview would refuse it, or hide the objects that a run
//! drops.

use super::sample::{Contents, pixels};
use super::{Listed, Scan, large};
use crate::preview::{Pixels, PreviewAnnotations, PreviewSample};
use pasteup_codec::npy;
use pasteup_data::{Entry, Storage};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Color, MaskFormat};
use pasteup_ir::tensor::{Element, Layout, TensorInfo};
use std::sync::Arc;

impl Scan {
    /// Decodes a sample, with all of its objects, unclipped and in the order of their label file.
    pub async fn image(&self, storage: &dyn Storage, sample: Listed) -> Result<PreviewSample> {
        let reader = self.readers.get(sample.reader);
        let entry = reader.and_then(|reader| reader.dataset.entries.get(sample.entry));
        let Some((reader, entry)) = reader.zip(entry) else { fail!("there is no such sample") };
        let dataset = &reader.dataset;
        let file =
            large::whole(storage, dataset.read(storage, entry, false, None).await?.file).await;
        if large::is_too_large(&file) {
            fail!("it is too large to show whole; preview a crop of it");
        }
        let upright = match reader.contents {
            Contents::Array => return array(&file),
            Contents::Image { upright, .. } => upright,
            Contents::Bytes => true,
        };
        // Multispectral, signed and float images can't be decoded to 8-bit RGB.
        let Pixels { info, bytes } = decoded::<u8>(&file, Color::Rgb, upright)
            .or_else(|_| decoded::<f32>(&file, Color::Any, upright))?;
        let mut annotations = PreviewAnnotations::default();
        let Entry { labels, label, mask, .. } = entry;
        if let Some(labels) = labels {
            // Labels made for another image size are drawn at their own coordinates.
            let size = info.extent();
            let to_pixels = labels.to_pixels(size.height, size.width).unwrap_or_default();
            let instances = labels.instances.iter();
            annotations.instances =
                instances.map(|one| one.moved(&to_pixels, &dataset.vocabulary)).collect();
        } else if dataset.vocabulary.categories.len() > 1 {
            annotations.classes.extend(u32::try_from(*label).map(|class| (class, 1.0)));
        }
        if let Some((path, format)) = mask.as_deref().zip(dataset.mask_format.as_ref()) {
            let mask = match dataset.read_loose(storage, path.to_owned(), None).await {
                Ok(mask) => Some(large::whole(storage, mask).await)
                    .filter(|mask| !large::is_too_large(mask)),
                Err(_) => None,
            };
            // A mask that a run would refuse is shown with its raw values.
            let shown = |mask| {
                classes(&mask, format, upright)
                    .or_else(|_| decoded::<u16>(&mask, Color::Index, upright))
            };
            annotations.ignore_index = Some(format.ignore_index as f64);
            annotations.segmentation = mask.and_then(|mask| shown(mask).ok());
        }
        Ok(PreviewSample { annotations: Some(annotations), ..PreviewSample::of(info, bytes) })
    }
}

fn decoded<T: Element>(file: &Arc<File>, color: Color, upright: bool) -> Result<Pixels> {
    let (size, values) = pixels::<T>(file, color, upright)?;
    let bytes = bytemuck::try_cast_vec(values)
        .unwrap_or_else(|(_, values)| bytemuck::cast_slice(&values).to_vec());
    Ok(Pixels { info: TensorInfo::image(T::DTYPE, Layout::Hwc, size), bytes })
}

fn classes(mask: &Arc<File>, format: &Arc<MaskFormat>, upright: bool) -> Result<Pixels> {
    let job = pasteup_codec::mask::job(format, mask, upright)?;
    let info = TensorInfo::image(format.dtype, Layout::Hw, job.header.extent(job.color, upright));
    Ok(Pixels { info, bytes: pasteup_codec::mask::classes(format, &job)? })
}

fn array(file: &File) -> Result<PreviewSample> {
    let Pixels { mut info, bytes } = Pixels::of(&npy::read(&file.bytes)?)?;
    info.layout = match info.shape[..] {
        [_, _] => Layout::Hw,
        [first, _, last] if first <= 4 && last > 4 => Layout::Chw,
        [_, _, _] => Layout::Hwc,
        _ => Layout::Plain,
    };
    Ok(PreviewSample::of(info, bytes))
}
