//! A sample's rendered image and annotations, without its tensor.

use crate::drawing::{self, Textures};
use eframe::egui::Context;
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_overlay::shape::Sheet;
use pasteup_runtime::preview::{PreviewAnnotations, PreviewSample};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Still<Sheets = Textures> {
    /// The image's height and width.
    pub size: [i64; 2],
    pub annotations: PreviewAnnotations,
    /// The image's bitmaps or textures. Empty for an array that isn't an image.
    pub sheets: Sheets,
}

/// The form that a worker makes, with bitmaps that are not yet uploaded.
pub type RawStill = Still<Vec<(Sheet, Bitmap)>>;

impl RawStill {
    /// Renders `sample` with at most `side` pixels a side.
    pub fn of(sample: PreviewSample, side: usize) -> Self {
        let sheets =
            bitmaps::of_samples_within(std::slice::from_ref(&sample), side).sheets.concat();
        let size = if sheets.is_empty() { [0; 2] } else { bitmaps::sides(&sample.info) };
        let mut annotations = sample.annotations.unwrap_or_default();
        annotations.segmentation.iter_mut().for_each(|mask| mask.bytes = Vec::new());
        Self { size, annotations, sheets }
    }

    pub fn upload(self, ctx: &Context) -> Still {
        Still {
            size: self.size,
            annotations: self.annotations,
            sheets: drawing::upload(ctx, self.sheets),
        }
    }
}
