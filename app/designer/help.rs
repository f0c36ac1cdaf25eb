//! The sheet of gestures and shortcuts.

use crate::command::{Menu, entries};
use crate::{theme, widgets};
use eframe::egui::{Align, Context, Frame, Label, Layout, Margin, RichText, ScrollArea, Ui, vec2};

/// The canvas's gestures, as (goal, how to do it).
const CANVAS: &[(&str, &str)] = &[
    ("Pan", "Drag the canvas, or scroll with two fingers"),
    ("Zoom", "Turn the wheel, or pinch"),
    ("Select several", "Shift-drag a box, or Shift-click"),
    ("Wire", "Drag from a port to a socket or a node"),
    ("Unplug", "Drag a wire out of its socket"),
    ("Add a node", "Right-click the canvas"),
    ("Add one that fits", "Drop a wire on the canvas"),
    ("Insert into a chain", "Drop a node on a wire, or click its +"),
    ("Make a number random", "Click the button behind it"),
];

const VIEWER: &[(&str, &str)] = &[
    ("Look closer at a sample", "Double-click its tile"),
    ("Zoom to pixel values", "Turn the wheel over the image, or double-click it"),
    ("Step through samples", "Left and Right, with the pointer on the preview"),
];

const WINDOW: &[(&str, &str)] = &[
    ("Open data or a graph", "Drop it on the window"),
    ("Scale the whole window", "Ctrl and + or -; Ctrl+0 resets"),
];

/// Shows the sheet. Returns whether it stays open.
pub fn show(ctx: &Context) -> bool {
    let height = (ctx.content_rect().height() - 190.0).clamp(120.0, 760.0);
    let sheet = widgets::wide_dialog(ctx, "Gestures and shortcuts", 1200.0, |ui| {
        let area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
        area.show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(28.0, 3.0);
            ui.horizontal_top(|ui| {
                // The width without the gaps between the columns, and without the scroll bar.
                let room = ui.available_width() - 3.0 * 28.0 - 16.0;
                let narrow = (room * 0.22).floor();
                column(ui, room - 3.0 * narrow, gestures);
                column(ui, narrow, |ui| shortcuts(ui, &[Menu::File, Menu::Run, Menu::Help]));
                column(ui, narrow, |ui| shortcuts(ui, &[Menu::Edit]));
                column(ui, narrow, |ui| shortcuts(ui, &[Menu::View]));
            });
        });
        widgets::button_row(ui, |ui| widgets::primary_button(ui, "Close").clicked())
    });
    !sheet.inner && !sheet.should_close()
}

fn column(ui: &mut Ui, width: f32, content: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.x = 8.0;
        ui.spacing_mut().interact_size.y = 20.0;
        content(ui);
    });
}

fn gestures(ui: &mut Ui) {
    let parts = [("Canvas", CANVAS), ("Viewer", VIEWER), ("Window", WINDOW)];
    let width = ui.available_width() * 0.4;
    for (title, gestures) in parts {
        widgets::section(ui, title);
        for &(what, how) in gestures {
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(width);
                    ui.add(Label::new(RichText::new(what).size(12.5)).wrap());
                });
                ui.add(
                    Label::new(RichText::new(how).size(12.5).color(theme::colors().muted)).wrap(),
                );
            });
        }
    }
}

fn shortcuts(ui: &mut Ui, menus: &[Menu]) {
    for &menu in menus {
        widgets::section(ui, menu.title());
        let bound = entries().filter(|entry| entry.menu.0 == menu && !entry.shortcuts.is_empty());
        let mut bound: Vec<_> = bound.collect();
        bound.sort_by_key(|entry| entry.menu);
        for entry in bound {
            let size = vec2(ui.available_width(), 20.0);
            ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                let keys = RichText::new(entry.command.shortcut_text(ui.ctx())).size(11.0);
                let cap = Frame::new().fill(theme::colors().field).corner_radius(4);
                cap.inner_margin(Margin::symmetric(6, 1)).show(ui, |ui| ui.label(keys));
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let label = RichText::new(entry.label.trim_end_matches('…')).size(12.5);
                    ui.add(Label::new(label).truncate());
                });
            });
        }
    }
}
