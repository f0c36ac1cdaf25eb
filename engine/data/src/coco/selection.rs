//! Which of a COCO file's images and annotations are read, and in what order.

use super::json::{Annotation, Document, Id};
use super::loose::Loose;
use pasteup_ir::error::{Result, fail};
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub struct Selection {
    /// Read as DALI does: images by id, categories in file order, and each box exactly as its
    /// `bbox`.
    pub is_like_dali: bool,
    /// The minimum width and height of a `bbox`.
    pub size_threshold: f32,
    pub includes_crowds: bool,
    pub skips_empty: bool,
}

impl Selection {
    /// Removes what is not selected. Invalid entries stay, so that they are reported later.
    pub(super) fn apply(self, document: &mut Document) -> Result<()> {
        let annotations = document.annotations.get_or_insert_default();
        annotations.retain(|own| !own.valid().is_some_and(|own| self.leaves_out(own)));
        if self.skips_empty {
            let annotations = annotations.iter().filter_map(Loose::valid);
            let filled: HashSet<&Id> = annotations.filter_map(|own| own.image_id.valid()).collect();
            document.images.retain(|image| {
                image.valid().and_then(|own| own.id.valid()).is_none_or(|id| filled.contains(id))
            });
            if document.images.is_empty() {
                fail!("no image has an object, so `skip_empty` leaves none; turn it off");
            }
        }
        Ok(())
    }

    fn leaves_out(self, annotation: &Annotation) -> bool {
        let sides = annotation.bbox.valid().and_then(|bbox| bbox.0.get(2..4)).unwrap_or_default();
        let is_crowd = annotation.iscrowd.valid().is_some_and(|&flag| flag != 0);
        is_crowd && !self.includes_crowds
            || self.size_threshold > 0.0 && sides.iter().any(|&side| side < self.size_threshold)
    }
}
