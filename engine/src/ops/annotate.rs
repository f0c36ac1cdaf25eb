//! A reader's labels become a decoded picture's annotations.

use super::{Planning, Watch, attach};
use crate::annotation::{
    Annotations, Bounds, Instance, Layer, Origin, Outline, Region, Transform, Vocabulary,
};
use crate::argument::Arguments;
use crate::error::Result;
use crate::io::{Dataset, File, Labels, Loaded, codec};
use crate::primitive::{Color, Decode, Filter, Work};
use crate::tensor::{DType, Extent, Layout, TensorInfo};
use std::sync::Arc;

/// What rides with a file until it is decoded.
#[derive(Clone, Debug)]
pub struct Labelled {
    vocabulary: Arc<Vocabulary>,
    /// The sample's place in its data set.
    index: usize,
    /// The class of the whole picture, unless it has instances.
    class: i32,
    labels: Option<Arc<Labels>>,
    mask: Option<Mask>,
}

/// A semantic mask's file, and how to read it.
#[derive(Clone, Debug)]
struct Mask {
    file: Arc<File>,
    ignore_index: f64,
    lookup: Option<Arc<[u8; 256]>>,
}

impl Mask {
    fn new(file: &Arc<File>, args: &Arguments) -> Self {
        let lookup = args.constant("label_map").map(|pairs| {
            let mut table = std::array::from_fn(|value| value as u8);
            pairs
                .as_chunks()
                .0
                .iter()
                .for_each(|&[from, to]| table[usize::from(from as u8)] = to as u8);
            Arc::new(table)
        });
        Self {
            file: file.clone(),
            ignore_index: args.constant("ignore_index").map_or(0.0, |index| index[0]),
            lookup,
        }
    }

    fn layer(&self, cx: &mut Planning<'_>, image: Extent, upright: bool) -> Result<Layer> {
        let (header, color) = (codec::probe(&self.file.bytes)?, Color::Index);
        let extent = header.extent(color, upright);
        let scale = attach::scale_of(extent, image)?;
        let whole = Decode::whole(self.file.clone(), header, color, upright);
        let decode = Decode { lookup: self.lookup.clone(), ..whole };
        let job =
            cx.emit(Work::Decode(decode), TensorInfo::image(DType::U8, Layout::Hw, extent))?;
        Ok(Layer {
            name: Layer::SEGMENTATION.into(),
            job,
            scale,
            filter: Filter::Nearest,
            fill: self.ignore_index,
        })
    }
}

/// A file on a wire.
#[derive(Clone, Debug)]
pub struct Encoded {
    pub file: Arc<File>,
    /// `None` unless something in the run looks at annotations.
    pub labelled: Option<Box<Labelled>>,
}

impl Labelled {
    pub fn new(dataset: &Dataset, index: usize, loaded: &Loaded, args: &Arguments) -> Self {
        let entry = &dataset.entries[index];
        Self {
            vocabulary: dataset.vocabulary.clone(),
            index,
            class: entry.label,
            labels: entry.labels.clone(),
            mask: loaded.mask.as_ref().map(|file| Mask::new(file, args)),
        }
    }

    /// The annotations of `file`, which decodes to this size.
    pub fn annotations(
        &self,
        cx: &mut Planning<'_>,
        file: &File,
        size: Extent,
        upright: bool,
    ) -> Result<Arc<Annotations>> {
        let mut notes = self.placed(size, cx.watch).map_err(|error| cx.blame(file, error))?;
        if let Some(mask) = &self.mask {
            notes
                .layers
                .push(mask.layer(cx, size, upright).map_err(|error| cx.blame(&mask.file, error))?);
        }
        Ok(Arc::new(notes))
    }

    fn placed(&self, Extent { height, width, .. }: Extent, watch: Watch) -> Result<Annotations> {
        let frame = Bounds::of_size(height, width);
        let mut notes = Annotations {
            vocabulary: self.vocabulary.clone(),
            keeps_losses: watch >= Watch::Losses,
            ..Annotations::default()
        };
        let mut image_id = self.index as i64;
        match self.labels.as_deref() {
            None => notes.regions.push(Region {
                class: self.class,
                weight: 1.0,
                outline: Outline::of_box(frame),
            }),
            Some(labels) => {
                let to_pixels = labels.to_pixels(height, width)?;
                let is_wanted = |instance: &&Instance| !instance.is_crowd || watch > Watch::Objects;
                notes.instances = labels.instances.iter().filter(is_wanted).cloned().collect();
                notes = notes.moved(&to_pixels, frame);
                // What the picture itself shows of an object is all of it.
                notes.instances.iter_mut().for_each(|instance| instance.visibility = 1.0);
                image_id = labels.image_id;
            }
        }
        notes.origin =
            Origin { image_id, size: [height, width], source_from_output: Transform::default() };
        Ok(notes)
    }
}
