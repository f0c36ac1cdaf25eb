//! The widgets that show samples, shared by several panels, and the engine that computes previews.

#[cfg(target_arch = "wasm32")]
pub mod browser_engine;
mod camera;
#[cfg(not(target_arch = "wasm32"))]
mod engine;
mod gallery;
mod histogram;
mod loupe;
mod pane;
pub mod plots;
pub mod queries;
mod rendered_sample;
mod source;
mod table;
mod tiles;

#[cfg(target_arch = "wasm32")]
pub use browser_engine::Engine;
pub use camera::Camera;
#[cfg(not(target_arch = "wasm32"))]
pub use engine::Engine;
pub use gallery::{Gallery, RenderedPreview};
pub use loupe::Loupe;
pub use pane::{Pane, SampleView};
pub use rendered_sample::{RawRenderedSample, RenderedSample};
pub use source::Source;
pub use tiles::{Grid, TileEvent, TileOptions, paint_numbers};

use super::{theme, widgets};
use eframe::egui::{Align2, Frame, Rect, Role, ScrollArea, Sense, Ui, UiBuilder};
use lucide_icons::Icon;

/// A child `Ui` that is confined and clipped to `rect`.
pub fn inside(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    let mut part = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect));
    part.shrink_clip_rect(rect.expand(1.0));
    part
}

/// Shows a hint in the middle of an empty area.
pub fn hint(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| ui.weak(text));
}

pub fn failure(ui: &mut Ui, error: &impl ToString) {
    failure_with(ui, error, |_| {});
}

/// Shows an error, and under it the controls that `way_out` adds.
pub fn failure_with(ui: &mut Ui, error: &impl ToString, way_out: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        Frame::new().inner_margin(12).show(ui, |ui| {
            widgets::message(ui, (theme::colors().error, Icon::CircleAlert), &error.to_string());
            way_out(ui);
        });
    });
}

/// Text on a small plate in a corner of `room`, readable over any image.
pub fn badge(ui: &Ui, room: Rect, corner: Align2, text: &str) {
    let (room, colors) = (room.shrink(6.0), theme::colors());
    let line =
        widgets::line(ui.painter(), text, theme::regular(11.5), colors.text, room.width() - 12.0);
    let plate = corner.align_size_within_rect(line.size() + [12.0, 6.0].into(), room);
    ui.painter().rect_filled(plate, theme::RADIUS, colors.panel.gamma_multiply(0.92));
    ui.painter().galley(plate.center() - line.size() / 2.0, line, colors.text);
    let id = ui.make_persistent_id(("badge", room.left() as i32, corner));
    widgets::name(&ui.interact(plate, id, Sense::hover()), Role::Label, text);
}
