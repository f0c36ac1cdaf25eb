//! Samples with their textures.

use crate::drawing::{self, Textures};
use eframe::egui::{Context, Image, Painter, Rect, TextureHandle, Ui};
use pasteup_overlay::annotations::Overlay;
use pasteup_overlay::bitmaps::{self, Levels, SampleBitmaps};
use pasteup_overlay::geometry::Placement;
use pasteup_overlay::shape::{BitmapId, Drawing};
use pasteup_runtime::preview::{Preview, PreviewSample};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A preview with its samples' bitmaps. Rendering them touches every pixel, so it is done off the
/// UI thread.
#[derive(Serialize, Deserialize)]
pub struct RenderedPreview {
    pub preview: Preview,
    images: SampleBitmaps,
    side: usize,
}

impl RenderedPreview {
    /// Renders the bitmaps, shrunk to at most `side` pixels a side.
    pub fn new(preview: Preview, side: usize) -> Self {
        Self { images: bitmaps::of_samples_within(&preview.samples, side), preview, side }
    }
}

pub struct Gallery {
    pub preview: Preview,
    pub levels: Levels,
    /// The limit on a texture's width and height, in pixels.
    pub side: usize,
    /// The textures of each of the preview's samples.
    textures: Vec<Textures>,
}

/// Galleries compare by address, not by content.
impl PartialEq for Gallery {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Gallery {
    pub fn new(
        ctx: &Context,
        RenderedPreview { preview, images, side }: RenderedPreview,
    ) -> Arc<Self> {
        let SampleBitmaps { named_bitmaps, levels } = images;
        let upload = |(sheet, bitmap)| (sheet, drawing::texture(ctx, &bitmap, true));
        let textures =
            named_bitmaps.into_iter().map(|own| own.into_iter().map(upload).collect()).collect();
        Arc::new(Self { preview, levels, side, textures })
    }

    pub fn sample(&self, index: usize) -> Option<&PreviewSample> {
        self.preview.samples.get(index)
    }

    /// A sample's texture, or `None` if it isn't an image.
    pub fn texture(&self, index: usize) -> Option<&TextureHandle> {
        self.textures.get(index)?.get(&BitmapId::Output)
    }

    pub fn has_annotations(&self) -> bool {
        self.preview.samples.iter().any(|sample| sample.annotations.is_some())
    }

    /// A short and a long note on how values were mapped to colours, unless they are shown as they
    /// are.
    pub fn levels_note(&self) -> Option<(&'static str, &'static str)> {
        match &self.levels {
            Levels::Plain(_) => None,
            Levels::Unnormalised(_) => Some((
                "normalisation undone for display",
                "The values are normalised. They are shown as the colours that they stand for.",
            )),
            Levels::Stretched(_) => Some((
                "levels stretched for display",
                "Each channel's lowest value here is shown as black, and its highest as white.",
            )),
        }
    }

    /// Paints an image as large as fits in `room`.
    pub fn paint(&self, ui: &Ui, room: Rect, index: usize, is_annotated: bool) {
        let (Some(sample), Some(texture)) = (self.sample(index), self.texture(index)) else {
            return;
        };
        let placement = Placement::fitting(bitmaps::sides(&sample.info), drawing::frame(room));
        Image::new(texture).corner_radius(2).paint_at(ui, drawing::rect(placement.frame));
        if is_annotated {
            self.annotate(ui.painter(), index, placement);
        }
    }

    pub fn annotate(&self, painter: &Painter, index: usize, placement: Placement) {
        let annotations = self.sample(index).and_then(|sample| sample.annotations.as_ref());
        let (Some(annotations), Some(textures)) = (annotations, self.textures.get(index)) else {
            return;
        };
        let (mut shapes, vocabulary) = (Drawing::default(), &self.preview.vocabulary);
        shapes.clip(placement.frame.grown(1.0));
        Overlay { annotations, vocabulary, placement }.draw(&mut shapes, Vec::new());
        drawing::paint(painter, shapes, textures);
    }
}
