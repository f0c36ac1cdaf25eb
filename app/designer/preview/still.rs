//! One sample's picture and annotations, without its values.

use crate::designer::drawing::{self, Textures};
use crate::layout::picture::{self, Bitmap};
use crate::layout::shape::Sheet;
use eframe::egui::Context;
use pasteup_engine::preview::{PreviewNotes, PreviewSample};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Still<Sheets = Textures> {
    /// Height and width.
    pub size: [i64; 2],
    pub notes: PreviewNotes,
    /// None for an array that is no image.
    pub sheets: Sheets,
}

/// As the engine's side makes it.
pub type RawStill = Still<Vec<(Sheet, Bitmap)>>;

impl RawStill {
    /// With at most `side` pixels a side.
    pub fn of(sample: PreviewSample, side: usize) -> Self {
        let sheets =
            picture::of_samples_within(std::slice::from_ref(&sample), side).sheets.concat();
        let size = if sheets.is_empty() { [0; 2] } else { picture::sides(&sample.info) };
        let mut notes = sample.notes.unwrap_or_default();
        notes.segmentation.iter_mut().for_each(|mask| mask.bytes = Vec::new());
        Self { size, notes, sheets }
    }

    pub fn upload(self, ctx: &Context) -> Still {
        Still { size: self.size, notes: self.notes, sheets: drawing::upload(ctx, self.sheets) }
    }
}
