//! A reader's labels become a decoded picture's annotations.

use crate::annotation::{Annotations, Bounds, Origin, Outline, Region, Transform, Vocabulary};
use crate::argument::Arguments;
use crate::error::{Result, fail};
use crate::io::{Dataset, File, Labels, Loaded, Units};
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
}

/// A file on a wire.
#[derive(Clone, Debug)]
pub struct Encoded {
    pub file: Arc<File>,
    /// `None` unless something in the run looks at annotations.
    pub labelled: Option<Box<Labelled>>,
}

impl Labelled {
    pub fn new(dataset: &Dataset, index: usize, _loaded: &Loaded, _args: &Arguments) -> Self {
        let entry = &dataset.entries[index];
        Self {
            vocabulary: dataset.vocabulary.clone(),
            index,
            class: entry.label,
            labels: entry.labels.clone(),
        }
    }

    /// The annotations of a picture of this size.
    pub fn annotations(&self, height: usize, width: usize) -> Result<Annotations> {
        let frame = Bounds::of_size(height, width);
        let mut notes =
            Annotations { vocabulary: self.vocabulary.clone(), ..Annotations::default() };
        let mut image_id = self.index as i64;
        match self.labels.as_deref() {
            None => notes.regions.push(Region {
                class: self.class,
                weight: 1.0,
                outline: Outline::of_box(frame),
            }),
            Some(labels) => {
                let to_pixels = match labels.units {
                    Units::Shares => Transform::scale(width as f64, height as f64),
                    Units::Pixels(Some([stated_height, stated_width]))
                        if [stated_height, stated_width] != [height, width] =>
                    {
                        fail!(
                            "it is {height}×{width}, but its labels are for {stated_height}×{stated_width}; mend the \
                         label file, or if the picture is turned, set `adjust_orientation: false`"
                        )
                    }
                    Units::Pixels(_) => Transform::default(),
                };
                notes.instances.clone_from(&labels.instances);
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
