//! Pan and zoom.

use eframe::egui::emath::TSTransform;
use eframe::egui::{Event, InputState, MouseWheelUnit, Pos2, Rect, Vec2};

const MIN_ZOOM: f32 = 0.05;
const MAX_ZOOM: f32 = 3.0;
/// Caps the zoom of a fit, so that a small graph isn't magnified to fill the view.
const MAX_FITTED_ZOOM: f32 = 1.25;
const FIT_MARGIN: Vec2 = Vec2::new(24.0, 16.0);
/// The strip along the top that the tools float in.
const TOOLS_HEIGHT: f32 = 38.0;
const ZOOM_PER_NOTCH: f32 = 1.12;

pub struct Camera {
    pub screen_from_graph: TSTransform,
    /// The part of the screen that the canvas covers.
    pub view: Rect,
    /// Whether the view still is as [`Self::fit`] left it, and so should follow the window's size.
    pub is_fitted: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { screen_from_graph: TSTransform::IDENTITY, view: Rect::ZERO, is_fitted: true }
    }
}

impl Camera {
    pub fn zoom(&self) -> f32 {
        self.screen_from_graph.scaling
    }

    pub fn graph_from_screen(&self) -> TSTransform {
        self.screen_from_graph.inverse()
    }

    pub fn pan(&mut self, by: Vec2) {
        self.screen_from_graph.translation += by;
        self.is_fitted = false;
    }

    /// Zooms so that what is under `pivot` stays there.
    pub fn zoom_about(&mut self, pivot: Pos2, factor: f32) {
        let anchor = self.graph_from_screen() * pivot;
        self.screen_from_graph.scaling = (self.zoom() * factor).clamp(MIN_ZOOM, MAX_ZOOM);
        self.pan(pivot - self.screen_from_graph * anchor);
    }

    /// The view without the tool strip and the margins.
    pub fn safe_area(&self) -> Rect {
        self.view.with_min_y(self.view.top() + TOOLS_HEIGHT).shrink2(FIT_MARGIN)
    }

    pub fn fit(&mut self, content: Rect) {
        let safe_area = self.safe_area();
        let zoom = (safe_area.size() / content.size()).min_elem().clamp(MIN_ZOOM, MAX_FITTED_ZOOM);
        self.screen_from_graph =
            TSTransform::new(safe_area.center() - content.center() * zoom, zoom);
        self.is_fitted = true;
    }

    /// A wheel and a pinch zoom; two fingers on a trackpad pan.
    pub fn follow_scrolling(&mut self, input: &InputState, pointer: Pos2) {
        for event in &input.events {
            let Event::MouseWheel { unit, delta, modifiers, .. } = event else { continue };
            match unit {
                // egui has already turned this into `zoom_delta`.
                _ if modifiers.command || modifiers.ctrl => {}
                MouseWheelUnit::Point => self.pan(*delta),
                _ if modifiers.shift || delta.y == 0.0 => {
                    self.pan(Vec2::X * (delta.x + delta.y) * 40.0);
                }
                _ => self.zoom_about(pointer, ZOOM_PER_NOTCH.powf(delta.y)),
            }
        }
        if input.zoom_delta() != 1.0 {
            self.zoom_about(pointer, input.zoom_delta());
        }
    }
}
