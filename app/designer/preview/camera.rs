//! Pan and zoom for an image. One camera can serve several images of different sizes.

use crate::{drawing, widgets};
use eframe::egui::{
    Align, CursorIcon, Event, Layout, MouseWheelUnit, Pos2, Rect, Response, Role, Sense, Ui,
    UiBuilder, Vec2,
};
use lucide_icons::Icon;
use pasteup_overlay::geometry::{Frame, Placement};

/// A pixel's largest size, in points.
const MAX_SCALE: f32 = 110.0;
/// The size at which a pixel's values can be read.
const READING_SCALE: f32 = 54.0;
const ZOOM_PER_NOTCH: f32 = 1.3;

#[derive(Clone, Copy)]
pub struct Camera {
    /// The magnification. At 1 the image just fits the viewport.
    zoom: f32,
    /// The point at the viewport's centre, in fractions of the image.
    centre: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { zoom: 1.0, centre: Vec2::splat(0.5) }
    }
}

fn fitted(size: [i64; 2], room: Rect) -> Placement {
    Placement::fitting(size, drawing::frame(room))
}

impl Camera {
    /// The width that [`Self::tools`] take.
    pub const TOOLS: f32 = 34.0;

    /// The on-screen placement of an image of `[height, width]` in the viewport `room`.
    pub fn placement(self, size: [i64; 2], room: Rect) -> Placement {
        let fit = fitted(size, room);
        let extent = drawing::rect(fit.frame).size() * self.zoom;
        let corner = room.center() - self.centre * extent;
        let frame = Frame::new(corner.x.round(), corner.y.round(), extent.x, extent.y);
        Placement { frame, scale: fit.scale * self.zoom }
    }

    /// Zooms so that what is under `pivot` stays there, and then pans.
    fn shift(&mut self, size: [i64; 2], room: Rect, (pivot, factor): (Pos2, f32), pan: Vec2) {
        let fit = fitted(size, room);
        let (whole, arm) = (drawing::rect(fit.frame).size(), pivot - room.center());
        let held = self.centre + arm / (whole * self.zoom);
        self.zoom = (self.zoom * factor).min(MAX_SCALE / fit.scale).max(1.0);
        let extent = whole * self.zoom;
        // Clamp the pan so that the image covers the viewport, or is centred if it is smaller.
        let margin = (room.size() / extent / 2.0).min(Vec2::splat(0.5));
        self.centre = (held - (arm + pan) / extent).max(margin).min(Vec2::splat(1.0) - margin);
    }

    /// Follows the pointer over `room`. A wheel or a pinch zooms; a drag or two fingers pan.
    pub fn follow(&mut self, ui: &Ui, name: &str, size: [i64; 2], room: Rect) -> Response {
        let response = ui.interact(room, ui.make_persistent_id(name), Sense::CLICK | Sense::DRAG);
        widgets::name(&response, Role::Image, name);
        let (mut factor, mut pan) = (1.0, response.drag_delta());
        if response.contains_pointer() {
            ui.input(|input| {
                factor = input.zoom_delta();
                for event in &input.events {
                    match event {
                        // egui has already turned this into `zoom_delta`.
                        Event::MouseWheel { modifiers, .. }
                            if modifiers.command || modifiers.ctrl => {}
                        Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => {
                            pan += *delta
                        }
                        Event::MouseWheel { delta, .. } => factor *= ZOOM_PER_NOTCH.powf(delta.y),
                        _ => {}
                    }
                }
            });
        }
        if response.double_clicked() {
            factor = if self.zoom > 1.0 { 0.0 } else { self.to_values(size, room) };
        }
        if response.dragged() && self.zoom > 1.0 {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
        let pivot = ui.ctx().pointer_latest_pos().unwrap_or(room.center());
        if factor != 1.0 || pan != Vec2::ZERO {
            self.shift(size, room, (pivot, factor), pan);
        }
        response
    }

    fn to_values(self, size: [i64; 2], room: Rect) -> f32 {
        READING_SCALE / self.placement(size, room).scale
    }

    /// Shows the zoom buttons in the top right corner of `room`.
    pub fn tools(&mut self, ui: &mut Ui, size: [i64; 2], room: Rect) {
        let layout = Layout::top_down(Align::Max);
        let mut corner = ui.new_child(UiBuilder::new().max_rect(room.shrink(6.0)).layout(layout));
        corner.shrink_clip_rect(room);
        let buttons = [
            (Icon::ZoomIn, "Enlarge the image", 2.0),
            (Icon::ZoomOut, "Shrink the image", 0.5),
            (Icon::Scan, "Fit the image", 0.0),
            (Icon::Hash, "Zoom to pixel values", self.to_values(size, room)),
        ];
        widgets::floating().inner_margin(2).show(&mut corner, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (icon, label, factor) in buttons {
                if widgets::icon_button(ui, icon, label).clicked() {
                    self.shift(size, room, (room.center(), factor), Vec2::ZERO);
                    ui.ctx().request_repaint();
                }
            }
        });
    }
}
