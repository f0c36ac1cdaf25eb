//! A data set's samples as its label files have them, for a trainer's statistics.

use pasteup_data::{Entry, Units};
use pasteup_ir::annotation::Instance;

/// One sample before any step of the graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedSample {
    /// Its file, relative to the data set.
    pub source: String,
    /// The class of each object that is no crowd.
    pub classes: Vec<u32>,
    /// The objects' centres and sizes in fractions of the image, or NaN if the label file has
    /// pixels and doesn't state the image's size.
    pub boxes: Vec<[f32; 4]>,
}

impl ListedSample {
    pub(super) fn of(entry: &Entry) -> Self {
        let [across, down] = match entry.labels.as_ref().map(|labels| labels.units) {
            Some(Units::Fractions) => [1.0; 2],
            Some(Units::Pixels(Some([height, width]))) => [width as f32, height as f32],
            Some(Units::Pixels(None)) | None => [f32::NAN; 2],
        };
        let row = |instance: &Instance| {
            let bounds = instance.outline.bounds();
            let [x, y] = [0, 1].map(|axis| bounds.min[axis].midpoint(bounds.max[axis]));
            (
                instance.class,
                [x / across, y / down, bounds.width() / across, bounds.height() / down],
            )
        };
        let instances = entry.labels.iter().flat_map(|labels| &labels.instances);
        let (classes, boxes) = instances.filter(|instance| !instance.is_crowd).map(row).unzip();
        Self { source: entry.source(), classes, boxes }
    }
}
