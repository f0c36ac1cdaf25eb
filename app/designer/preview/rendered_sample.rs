//! A sample's rendered image and annotations, without its tensor.

use crate::drawing::{self, Textures};
use eframe::egui::Context;
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_overlay::shape::BitmapId;
use pasteup_runtime::preview::{PreviewAnnotations, PreviewSample};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct RenderedSample<Sheets = Textures> {
    /// The image's height and width.
    pub size: [i64; 2],
    pub annotations: PreviewAnnotations,
    /// The image's bitmaps or textures. Empty for an array that isn't an image.
    pub named_bitmaps: Sheets,
}

/// The form that a worker makes, with bitmaps that are not yet uploaded.
pub type RawRenderedSample = RenderedSample<Vec<(BitmapId, Bitmap)>>;

impl RawRenderedSample {
    /// Renders `sample` with at most `side` pixels a side.
    pub fn of(sample: PreviewSample, side: usize) -> Self {
        let named_bitmaps =
            bitmaps::of_samples_within(std::slice::from_ref(&sample), side).named_bitmaps.concat();
        let size = if named_bitmaps.is_empty() { [0; 2] } else { bitmaps::sides(&sample.info) };
        let mut annotations = sample.annotations.unwrap_or_default();
        annotations.segmentation.iter_mut().for_each(|mask| mask.bytes = Vec::new());
        Self { size, annotations, named_bitmaps }
    }

    pub fn upload(self, ctx: &Context) -> RenderedSample {
        RenderedSample {
            size: self.size,
            annotations: self.annotations,
            named_bitmaps: drawing::upload(ctx, self.named_bitmaps),
        }
    }
}
