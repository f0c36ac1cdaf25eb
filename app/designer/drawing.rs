//! Painting the shapes of [`pasteup_overlay`] with egui.

use super::theme;
use eframe::egui::{
    self, Align2, Color32, ColorImage, Context, Mesh, Painter, Pos2, Rect, Stroke, TextureFilter,
    TextureHandle, TextureOptions, pos2, vec2,
};
use pasteup_ir::annotation::Outline;
use pasteup_overlay::bitmaps::{Bitmap, uses_nearest_filter};
use pasteup_overlay::color::Color;
use pasteup_overlay::geometry::{Frame, Point};
use pasteup_overlay::shape::{BitmapId, DASH, Drawing, Shape};
use std::collections::HashMap;

pub type Textures = HashMap<BitmapId, TextureHandle>;

pub fn rect(Frame { x, y, width, height }: Frame) -> Rect {
    Rect::from_min_size(pos2(x, y), vec2(width, height))
}

pub fn frame(rect: Rect) -> Frame {
    Frame::new(rect.left(), rect.top(), rect.width(), rect.height())
}

/// Converts an overlay colour. Its named colours suit a dark page, and map to the current theme's.
fn color(color: Color) -> Color32 {
    let Color([red, green, blue, alpha]) = color;
    let colors = theme::colors();
    match color {
        Color::PANEL => colors.panel,
        Color::TEXT => colors.text,
        Color::MUTED => colors.muted,
        Color::FAINT => colors.faint,
        Color::WARNING => colors.warning,
        _ => Color32::from_rgba_unmultiplied(red, green, blue, alpha),
    }
}

/// Uploads a bitmap. `is_sharp` selects nearest-neighbour magnification.
pub fn texture(ctx: &Context, bitmap: &Bitmap, is_sharp: bool) -> TextureHandle {
    let mut options = TextureOptions::LINEAR;
    if is_sharp {
        options.magnification = TextureFilter::Nearest;
    }
    let image = ColorImage::from_rgba_unmultiplied(bitmap.size, bitmap.pixels.as_flattened());
    ctx.load_texture("sample", image, options)
}

pub fn upload(
    ctx: &Context,
    named_bitmaps: impl IntoIterator<Item = (BitmapId, Bitmap)>,
) -> Textures {
    let one = |(sheet, bitmap)| (sheet, texture(ctx, &bitmap, uses_nearest_filter(bitmap.size)));
    named_bitmaps.into_iter().map(one).collect()
}

pub fn paint(outer: &Painter, drawing: Drawing, textures: &Textures) {
    let mut painter = outer.clone();
    let positions = |points: Vec<Point>| points.into_iter().map(Pos2::from).collect::<Vec<_>>();
    for shape in drawing.0 {
        match shape {
            Shape::Clip(frame) => painter = outer.with_clip_rect(rect(frame)),
            Shape::Image { sheet, part, frame } => {
                if let Some(texture) = textures.get(&sheet) {
                    painter.image(texture.id(), rect(frame), rect(part), Color32::WHITE);
                }
            }
            Shape::Convex { points, color: fill } => {
                painter.add(egui::Shape::convex_polygon(
                    positions(points),
                    color(fill),
                    Stroke::NONE,
                ));
            }
            Shape::Area { outline, color: fill } => {
                painter.add(scanlines(&painter, &outline, color(fill)));
            }
            Shape::Line { points, is_closed, pen } => {
                let (mut points, stroke) =
                    (positions(points), Stroke::new(pen.width, color(pen.color)));
                if pen.is_dashed {
                    points.extend(points.first().copied().filter(|_| is_closed));
                    painter.extend(egui::Shape::dashed_line(&points, stroke, DASH[0], DASH[1]));
                } else if is_closed {
                    painter.add(egui::Shape::closed_line(points, stroke));
                } else {
                    painter.line(points, stroke);
                }
            }
            Shape::Text { at, text, size, color: ink } => {
                painter.text(
                    at.into(),
                    Align2::LEFT_CENTER,
                    text,
                    theme::regular(size),
                    color(ink),
                );
            }
        }
    }
}

/// Fills a polygon by scanlines, with the non-zero winding rule, as egui fills only convex ones.
fn scanlines(painter: &Painter, outline: &Outline, color: Color32) -> Mesh {
    let (density, visible) = (painter.pixels_per_point(), painter.clip_rect());
    let row = |y: f32| (y.max(visible.top()).min(visible.bottom()) * density - 0.5).ceil() as i32;
    let mut crossings: Vec<(i32, f32, i32)> = Vec::new();
    for ring in &outline.rings {
        for (from, to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            let (top, bottom, winding) =
                if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
            let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
            let x = |row: i32| top[0] + ((row as f32 + 0.5) / density - top[1]) * slope;
            crossings.extend((row(top[1])..row(bottom[1])).map(|row| (row, x(row), winding)));
        }
    }
    crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (mut mesh, mut winding) = (Mesh::default(), 0);
    for pair in crossings.windows(2) {
        let ((row, left, turn), (_, right, _)) = (pair[0], pair[1]);
        winding += turn;
        if winding != 0 {
            let rows = row as f32 / density..=(row + 1) as f32 / density;
            mesh.add_colored_rect(Rect::from_x_y_ranges(left..=right, rows), color);
        }
    }
    mesh
}
