//! The source images, with the regions that the pastes take.

use super::color::Color;
use super::geometry::{Frame, Placement, Point};
use super::shape::{BitmapId, Drawing, Pen, WHOLE};
use super::view::{Focus, View};

const GAP: f32 = 8.0;
const CAPTION: f32 = 18.0;

pub struct SourceTiles<'a> {
    view: &'a View,
    frame: Frame,
    /// For each source, its tile and the image's placement in the tile.
    tiles: Vec<(Frame, Placement)>,
}

impl<'a> SourceTiles<'a> {
    /// Lays out the sources as a grid of tiles, `width` wide, from a top left corner.
    pub fn new(view: &'a View, [x, y]: Point, width: f32) -> Self {
        let columns = match view.sources.len() {
            0..=2 | 4 => 2,
            3..=9 => 3,
            _ => 4,
        };
        let side = ((width + GAP) / columns as f32 - GAP).floor().max(1.0);
        let shapes =
            view.sources.iter().map(|source| source.size[0] as f32 / source.size[1] as f32);
        // With two rows of large tiles, the list below would be out of sight.
        let tallest = if view.sources.len() == 4 { 0.72 } else { 1.0 };
        let height = (side * shapes.fold(0.5, f32::max).min(tallest)).round();
        let pitch = [side + GAP, height + CAPTION + 4.0];
        let tiles = view.sources.iter().enumerate().map(|(index, source)| {
            let (column, row) = ((index % columns) as f32, (index / columns) as f32);
            let tile = Frame::new(x + column * pitch[0], y + row * pitch[1], side, height);
            (tile, Placement::fitting(source.size, tile))
        });
        let rows = view.sources.len().div_ceil(columns) as f32;
        Self { view, frame: Frame::new(x, y, width, rows * pitch[1]), tiles: tiles.collect() }
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn placement(&self, source: usize) -> Placement {
        self.tiles[source].1
    }

    /// Where the region that a paste takes is drawn.
    pub fn region(&self, paste: usize) -> Option<Frame> {
        let patch = &self.view.patches[paste];
        Some(self.placement(patch.source).place(self.view.available(patch)?))
    }

    pub fn focus_at(&self, point: Point) -> Option<Focus> {
        let holds = |&paste: &usize| self.region(paste).is_some_and(|region| region.holds(point));
        let paste = (0..self.view.patches.len()).rfind(holds).map(Focus::Paste);
        paste.or_else(|| {
            self.tiles.iter().position(|(tile, _)| tile.holds(point)).map(Focus::Source)
        })
    }

    pub fn draw(&self, drawing: &mut Drawing, focus: Option<Focus>) {
        drawing.clip(self.frame.grown(4.0));
        for (index, (source, (tile, image))) in
            self.view.sources.iter().zip(&self.tiles).enumerate()
        {
            drawing.fill(*tile, Color::BACKDROP);
            drawing.image(BitmapId::Source(index), WHOLE, image.frame);
            drawing.fill(image.frame, Color::BACKDROP.alpha(165));
            let y = tile.bottom() + CAPTION / 2.0 + 1.0;
            drawing.dot([tile.x + 4.0, y], 3.5, Color::of_source(index));
            drawing.text(
                [tile.x + 12.0, y],
                &source.title(),
                11.0,
                Color::MUTED,
                tile.width - 12.0,
            );
        }
        let pastes = 0..self.view.patches.len();
        let is_any_lit = pastes.clone().any(|paste| self.view.is_highlighted(paste, focus));
        for paste in
            pastes.clone().filter(|&paste| !is_any_lit || self.view.is_highlighted(paste, focus))
        {
            self.draw_visible_parts(drawing, paste);
        }
        let (lit, others): (Vec<_>, Vec<_>) =
            pastes.partition(|&paste| self.view.is_highlighted(paste, focus));
        for paste in others.into_iter().chain(lit) {
            let Some(region) = self.region(paste) else { continue };
            let is_highlighted = self.view.is_highlighted(paste, focus);
            let width = if is_highlighted { 3.0 } else { 1.5 };
            let (color, is_dashed) = (self.view.color(paste), self.view.seen[paste].is_empty());
            drawing.border(region.grown(-width / 2.0), Pen { width, color, is_dashed });
            if is_highlighted || !self.view.is_crowded() {
                drawing.badge([region.x, region.y], paste, 10.0, color);
            }
        }
    }

    fn draw_visible_parts(&self, drawing: &mut Drawing, paste: usize) {
        let patch = &self.view.patches[paste];
        let [height, width] = self.view.source(patch).size.map(|side| side as f32);
        for rect in &self.view.seen[paste] {
            let corner = self.view.source_pixel(paste, [rect.y as i64, rect.x as i64]);
            let seen = Frame::of_pairs(corner, [rect.height as i64, rect.width as i64]);
            let part = Frame::new(
                seen.x / width,
                seen.y / height,
                seen.width / width,
                seen.height / height,
            );
            drawing.image(
                BitmapId::Source(patch.source),
                part,
                self.placement(patch.source).place(seen),
            );
        }
    }
}
