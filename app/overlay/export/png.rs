//! Rasterises a figure to PNG.

use crate::bitmaps::{Bitmap, uses_nearest_filter};
use crate::color::Color;
use crate::figure::Figure;
use crate::font;
use crate::geometry::{Frame, Point};
use crate::shape::{BitmapId, DASH, Shape};
use pasteup_ir::error::{Error, Result};
use skrifa::outline::OutlinePen;
use std::collections::HashMap;
use tiny_skia::{
    ColorU8, FillRule, FilterQuality, Mask, Paint, Path, PathBuilder, Pattern, Pixmap, SpreadMode,
    Stroke, StrokeDash, Transform,
};

/// Output pixels per unit of the figure.
const SCALE: f32 = 1.5;

struct Raster {
    page: Pixmap,
    clip: Option<Mask>,
    named_bitmaps: HashMap<BitmapId, Pixmap>,
}

/// Collects glyph outlines into one path, offsetting each by `origin`.
struct GlyphPen {
    path: PathBuilder,
    origin: Point,
}

impl OutlinePen for GlyphPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.origin[0] + x, self.origin[1] - y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.origin[0] + x, self.origin[1] - y);
    }

    fn quad_to(&mut self, ax: f32, ay: f32, x: f32, y: f32) {
        let [left, base] = self.origin;
        self.path.quad_to(left + ax, base - ay, left + x, base - y);
    }

    fn curve_to(&mut self, ax: f32, ay: f32, bx: f32, by: f32, x: f32, y: f32) {
        let [left, base] = self.origin;
        self.path.cubic_to(left + ax, base - ay, left + bx, base - by, left + x, base - y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

fn path(rings: &[impl AsRef<[Point]>], is_closed: bool) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (&[x, y], rest) in rings.iter().filter_map(|ring| ring.as_ref().split_first()) {
        path.move_to(x, y);
        rest.iter().for_each(|&[x, y]| path.line_to(x, y));
        if is_closed {
            path.close();
        }
    }
    path.finish()
}

fn plain(Color([red, green, blue, alpha]): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn pixmap(bitmap: &Bitmap) -> Option<Pixmap> {
    let mut pixmap = Pixmap::new(bitmap.size[0] as u32, bitmap.size[1] as u32)?;
    for (pixel, &[red, green, blue, alpha]) in pixmap.pixels_mut().iter_mut().zip(&bitmap.pixels) {
        *pixel = ColorU8::from_rgba(red, green, blue, alpha).premultiply();
    }
    Some(pixmap)
}

impl Raster {
    /// Draws one shape. Returns `None` if it has nothing to draw.
    fn draw(&mut self, shape: &Shape) -> Option<()> {
        let zoom = Transform::from_scale(SCALE, SCALE);
        let (outline, paint) = match shape {
            Shape::Clip(frame) => {
                let clip = self.clip.insert(Mask::new(self.page.width(), self.page.height())?);
                clip.fill_path(&path(&[frame.corners()], true)?, FillRule::Winding, false, zoom);
                return Some(());
            }
            Shape::Line { points, is_closed, pen } => {
                let mut line = path(&[points], *is_closed)?;
                if pen.is_dashed {
                    line = line.dash(&StrokeDash::new(DASH.into(), 0.0)?, SCALE)?;
                }
                let stroke = Stroke { width: pen.width, ..Stroke::default() };
                (line.stroke(&stroke, SCALE)?, plain(pen.color))
            }
            Shape::Image { sheet, part, frame } => {
                let sheet = self.named_bitmaps.get(sheet)?;
                let (width, height) = (frame.width / part.width, frame.height / part.height);
                let whole =
                    Frame::new(frame.x - part.x * width, frame.y - part.y * height, width, height);
                let (across, down) = (width / sheet.width() as f32, height / sheet.height() as f32);
                let place = Transform::from_row(across, 0.0, 0.0, down, whole.x, whole.y);
                let is_hard =
                    uses_nearest_filter([sheet.width(), sheet.height()].map(|side| side as usize));
                let quality =
                    if is_hard { FilterQuality::Nearest } else { FilterQuality::Bilinear };
                let shader = Pattern::new(sheet.as_ref(), SpreadMode::Pad, quality, 1.0, place);
                (
                    path(&[frame.corners()], true)?,
                    Paint { shader, anti_alias: false, ..Paint::default() },
                )
            }
            Shape::Convex { points, color } => (path(&[points], true)?, plain(*color)),
            Shape::Area { outline, color } => (path(&outline.rings, true)?, plain(*color)),
            Shape::Text { at: [x, y], text, size, color } => {
                let mut pen =
                    GlyphPen { path: PathBuilder::new(), origin: [*x, y + font::baseline(*size)] };
                for letter in text.chars() {
                    font::trace(letter, *size, &mut pen);
                    pen.origin[0] += font::advance(letter) * size;
                }
                (pen.path.finish()?, plain(*color))
            }
        };
        self.page.fill_path(&outline, &paint, FillRule::Winding, zoom, self.clip.as_ref());
        Some(())
    }
}

pub fn png(figure: &Figure, named_bitmaps: &[(BitmapId, Bitmap)]) -> Result<Vec<u8>> {
    let size = [figure.frame.width, figure.frame.height].map(|side| (side * SCALE) as usize);
    let page = Pixmap::new(size[0] as u32, size[1] as u32)
        .ok_or_else(|| Error::failed("the layout is too large for a PNG; write JSON instead"))?;
    let named_bitmaps =
        named_bitmaps.iter().filter_map(|(sheet, bitmap)| Some((*sheet, pixmap(bitmap)?)));
    let mut raster = Raster { page, clip: None, named_bitmaps: named_bitmaps.collect() };
    for shape in &figure.drawing.0 {
        raster.draw(shape);
    }
    // The page is opaque, so premultiplying has changed nothing.
    super::encode(Bitmap { size, pixels: raster.page.data().as_chunks().0.to_vec() })
}
