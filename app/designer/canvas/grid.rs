//! The dots behind the graph.

use super::camera::Camera;
use crate::theme;
use eframe::egui::{Mesh, Painter, Rect, Vec2, pos2};

const PITCH: f32 = 24.0;

pub fn paint(painter: &Painter, camera: &Camera) {
    let mut pitch = PITCH * camera.zoom();
    while pitch < 20.0 {
        pitch *= 2.0;
    }
    let (view, origin) = (camera.view, camera.screen_from_graph.translation);
    let on_pixels =
        |points: f32| (points * painter.pixels_per_point()).round() / painter.pixels_per_point();
    let steps = |low: f32, length: f32, origin: f32| {
        let first = low + (origin - low).rem_euclid(pitch);
        (0..=(length / pitch) as usize).map(move |step| on_pixels(first + step as f32 * pitch))
    };
    let (mut dots, size, color) =
        (Mesh::default(), Vec2::splat(on_pixels(1.6)), theme::colors().grid);
    let columns: Vec<f32> = steps(view.left(), view.width(), origin.x).collect();
    for y in steps(view.top(), view.height(), origin.y) {
        for &x in &columns {
            dots.add_colored_rect(Rect::from_min_size(pos2(x, y), size), color);
        }
    }
    painter.add(dots);
}
