//! A finding's sample with its labels, and the object in question marked.

use crate::drawing;
use crate::preview::RenderedSample;
use eframe::egui::{Painter, Rect};
use pasteup_ir::annotation::Vocabulary;
use pasteup_overlay::annotations::Overlay;
use pasteup_overlay::color::Color;
use pasteup_overlay::geometry::{Frame, Placement};
use pasteup_overlay::shape::{BitmapId, Drawing, Pen, WHOLE};
use pasteup_runtime::scan::Listed;
use serde::{Deserialize, Serialize};

/// The minimum side of an object's highlight, so that a box without area is visible too.
const MIN_MARK: f32 = 9.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageRequest {
    pub sample: Listed,
    pub is_large: bool,
}

impl ImageRequest {
    /// The limit on the bitmap's width and height, in pixels.
    pub fn side(self) -> usize {
        if self.is_large { 1024 } else { 160 }
    }
}

/// Paints a sample with `object` highlighted. The view zooms out to include an object outside the
/// image, by up to one image size on each side.
pub fn paint(
    still: &RenderedSample,
    painter: &Painter,
    room: Rect,
    words: &Vocabulary,
    object: Option<usize>,
) {
    let object = object.and_then(|object| still.annotations.instances.get(object));
    let object = object.map(|object| drawing::rect(object.outline.bounds().into()));
    let whole = drawing::rect(Frame::of_pairs([0; 2], still.size));
    let reach = whole.expand2(whole.size());
    let object =
        object.map(|object| Rect::from_min_max(reach.clamp(object.min), reach.clamp(object.max)));
    let all = object.map_or(whole, |object| whole.union(object));
    let margin = if all == whole { 0.0 } else { MIN_MARK / 2.0 };
    let size = [all.height(), all.width()].map(|side| side.ceil() as i64);
    let fit = Placement::fitting(size, drawing::frame(room.shrink(margin)));
    let frame = fit.place(drawing::frame(whole.translate(-all.min.to_vec2())));
    let placement = Placement { frame, scale: fit.scale };

    let mut shapes = Drawing::default();
    shapes.clip(drawing::frame(room));
    shapes.image(BitmapId::Output, WHOLE, frame);
    Overlay { annotations: &still.annotations, vocabulary: words, placement }
        .draw(&mut shapes, Vec::new());
    if let Some(object) = object {
        let place = drawing::rect(placement.place(drawing::frame(object)));
        let size = place.size().max([MIN_MARK; 2].into());
        let mark = drawing::frame(Rect::from_center_size(place.center(), size));
        shapes.fill(mark, Color::LOST.alpha(50));
        shapes.border(mark, Pen::solid(3.5, Color::BLACK.alpha(110)));
        shapes.border(mark, Pen::solid(2.0, Color::LOST));
    }
    drawing::paint(painter, shapes, &still.named_bitmaps);
}
