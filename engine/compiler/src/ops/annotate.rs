//! A reader's labels become a decoded image's annotations.

use super::labels::attach;
use super::{AnnotationLevel, LowerContext};
use pasteup_data::{Dataset, Labels, Loaded};
use pasteup_ir::annotation::{
    Annotations, Bounds, Instance, Layer, Origin, Outline, Region, Transform, Vocabulary,
};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Decode, Filter, MaskFormat, Primitive};
use pasteup_ir::tensor::{Extent, Layout, TensorInfo};
use std::sync::Arc;

/// A sample's labels, which travel with its file until it is decoded.
#[derive(Clone, Debug)]
pub struct Labelled {
    vocabulary: Arc<Vocabulary>,
    /// The sample's index in its data set.
    index: usize,
    /// The class of the whole image, unless it has instances.
    class: i32,
    labels: Option<Arc<Labels>>,
    mask: Option<Mask>,
}

/// A semantic mask's file, and how to read it.
#[derive(Clone, Debug)]
struct Mask {
    file: Arc<File>,
    format: Arc<MaskFormat>,
}

impl Mask {
    fn layer(
        &self,
        cx: &mut LowerContext<'_>,
        image: &File,
        size: Extent,
        upright: bool,
    ) -> Result<Layer> {
        let job = pasteup_codec::mask::job(&self.format, &self.file, upright)?;
        let scale = mask_scale(&job, image, size)?;
        let output =
            TensorInfo::image(self.format.dtype, Layout::Hw, job.header.extent(job.color, upright));
        Ok(Layer {
            name: Layer::SEGMENTATION.into(),
            job: cx.emit(Primitive::Decode(job), output)?,
            scale,
            filter: Filter::Nearest,
            fill: self.format.ignore_index as f64,
        })
    }
}

/// How many times larger a mask is than its image, which decodes to `size`.
pub fn mask_scale(mask: &Decode, image: &File, size: Extent) -> Result<usize> {
    attach::scale_of(mask.header.extent(mask.color, mask.upright), size).or_else(|error| {
        let stored = [mask.header, pasteup_codec::probe(&image.bytes)?]
            .map(|own| own.extent(mask.color, false));
        if attach::scale_of(stored[0], stored[1]).is_ok() {
            fail!(
                "it fits its image only as both are stored, but an EXIF orientation turns one of \
                 them; set Decode's `adjust_orientation: false`, or save both upright"
            );
        }
        Err(error)
    })
}

/// A file on a wire.
#[derive(Clone, Debug)]
pub struct Encoded {
    pub file: Arc<File>,
    /// `None` unless something in the run looks at annotations.
    pub labelled: Option<Box<Labelled>>,
}

impl Labelled {
    pub fn new(dataset: &Dataset, index: usize, loaded: &Loaded) -> Self {
        let entry = &dataset.entries[index];
        let mask = loaded.mask.clone().zip(dataset.mask_format.clone());
        Self {
            vocabulary: dataset.vocabulary.clone(),
            index,
            class: entry.label,
            labels: entry.labels.clone(),
            mask: mask.map(|(file, format)| Mask { file, format }),
        }
    }

    /// The annotations of `file`, which decodes to this size.
    pub fn annotations(
        &self,
        cx: &mut LowerContext<'_>,
        file: &File,
        size: Extent,
        upright: bool,
    ) -> Result<Arc<Annotations>> {
        let mut annotations =
            self.placed(size, cx.annotation_level).map_err(|error| cx.blame(file, error))?;
        annotations.has_oriented_boxes = cx.has_oriented_boxes;
        if let Some(mask) = &self.mask {
            annotations.layers.push(
                mask.layer(cx, file, size, upright).map_err(|error| cx.blame(&mask.file, error))?,
            );
        }
        Ok(Arc::new(annotations))
    }

    fn placed(
        &self,
        Extent { height, width, .. }: Extent,
        annotation_level: AnnotationLevel,
    ) -> Result<Annotations> {
        let frame = Bounds::of_size(height, width);
        let mut annotations = Annotations {
            vocabulary: self.vocabulary.clone(),
            keeps_losses: annotation_level >= AnnotationLevel::Losses,
            ..Annotations::default()
        };
        let mut image_id = self.index as i64;
        match self.labels.as_deref() {
            None => annotations.regions.push(Region {
                class: self.class,
                is_foreign: false,
                weight: 1.0,
                outline: Outline::of_box(frame),
            }),
            Some(labels) => {
                let to_pixels = labels.to_pixels(height, width)?;
                let is_wanted = |instance: &&Instance| {
                    !instance.is_crowd || annotation_level > AnnotationLevel::Objects
                };
                annotations.instances =
                    labels.instances.iter().filter(is_wanted).cloned().collect();
                annotations = annotations.moved(&to_pixels, frame);
                // Visibility is relative to the part inside the source image, so it starts at 1.
                annotations.instances.iter_mut().for_each(|instance| instance.visibility = 1.0);
                image_id = labels.image_id;
            }
        }
        annotations.origin =
            Origin { image_id, size: [height, width], source_from_output: Transform::default() };
        Ok(annotations)
    }
}
