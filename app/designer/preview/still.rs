//! One sample's image and annotations, without its values.

use crate::drawing::{self, Textures};
use eframe::egui::Context;
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_overlay::shape::Sheet;
use pasteup_runtime::preview::{PreviewAnnotations, PreviewSample};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Still<Sheets = Textures> {
    /// Height and width.
    pub size: [i64; 2],
    pub annotations: PreviewAnnotations,
    /// None for an array that is no image.
    pub sheets: Sheets,
}

/// As the engine's side makes it.
pub type RawStill = Still<Vec<(Sheet, Bitmap)>>;

impl RawStill {
    /// With at most `side` pixels a side.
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
