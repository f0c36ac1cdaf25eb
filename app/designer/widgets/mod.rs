//! The small controls that all panels share.

mod dialog;
mod fields;
mod frames;
mod search;

pub use dialog::{button_row, dialog, question_bar, wide_dialog};
pub use fields::{NumberField, TextField, switch};
pub use frames::{floating, panel_frame, style_menu, submenu};
pub use search::search_field;

use crate::theme;
use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align, Align2, Atom, Button, Color32, FontId, Frame, Galley, Label, Layout, Painter, Popup,
    Rect, Response, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, Vec2, WidgetInfo, vec2,
};
use lucide_icons::Icon;
use std::sync::Arc;

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode()).font(theme::icons(14.0)).color(theme::colors().muted)
}

pub fn paint_icon(painter: &Painter, rect: Rect, icon: Icon, size: f32, color: Color32) {
    painter.text(rect.center(), Align2::CENTER_CENTER, icon.unicode(), theme::icons(size), color);
}

/// One line of text, cut with an ellipsis at `width`.
pub fn line(
    painter: &Painter,
    text: &str,
    font: FontId,
    color: Color32,
    width: f32,
) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    painter.layout_job(job)
}

/// Paints one line of text inside `rect`, and returns its width.
pub fn paint_line(
    painter: &Painter,
    rect: Rect,
    align: Align2,
    text: &str,
    font: FontId,
    color: Color32,
) -> f32 {
    let galley = line(painter, text, font, color, rect.width());
    let place = align.align_size_within_rect(galley.size(), rect);
    painter.galley(place.min, galley, color);
    place.width()
}

/// Sets a painted control's accessible role and name, for screen readers and tests.
pub fn name(response: &Response, role: Role, name: &str) {
    response.widget_info(|| WidgetInfo::labeled(role, response.enabled(), name));
}

/// A square button whose label shows as a tooltip.
pub fn icon_button(ui: &mut Ui, icon: Icon, label: &str) -> Response {
    tinted_icon_button(ui, icon, theme::colors().muted, label)
}

pub fn tinted_icon_button(ui: &mut Ui, icon: Icon, color: Color32, label: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(theme::ROW), Sense::click());
    let lit = response.hovered() || response.has_focus();
    if lit {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::colors().hover);
    }
    paint_icon(ui.painter(), rect, icon, 14.0, if lit { theme::colors().text } else { color });
    name(&response, Role::Button, label);
    response.on_hover_text(label)
}

/// An [`icon_button`] that may be disabled. Returns whether it was clicked.
pub fn icon_clicked(ui: &mut Ui, enabled: bool, icon: Icon, label: &str) -> bool {
    ui.add_enabled_ui(enabled, |ui| icon_button(ui, icon, label)).inner.clicked()
}

/// A button that stays lit while it is on. Returns whether it was switched.
pub fn toggle(ui: &mut Ui, is_on: bool, label: &str, help: &str) -> bool {
    let text = RichText::new(label).color(if is_on {
        theme::colors().text
    } else {
        theme::colors().muted
    });
    let is_switched = ui.add(Button::new(text).selected(is_on)).on_hover_text(help).clicked();
    if is_switched {
        ui.ctx().request_repaint();
    }
    is_switched
}

pub fn annotations_toggle(ui: &mut Ui, is_on: bool) -> bool {
    toggle(ui, is_on, "Annotations", "Boxes, masks, keypoints and class names.")
}

/// A field for a whole number from 0 to `most`, prefixed by its name.
pub fn counter(ui: &mut Ui, name: &str, value: f64, most: f64) -> Option<f64> {
    let (prefix, range) = (&name.to_lowercase(), (0.0, most));
    NumberField { name, prefix, whole: true, range, slider: None, dimmed: false }
        .show(ui, 84.0, value)
}

/// A button or menu entry with an icon before its label.
pub fn labelled_button(ui: &mut Ui, symbol: Icon, label: &str) -> Response {
    ui.add(Button::new((icon(symbol), label)).gap(7.0)).accessible_name(label)
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let label = RichText::new(label).color(Color32::WHITE);
    add_primary(
        ui,
        Button::new((Atom::grow(), label, Atom::grow())).gap(0.0).min_size(vec2(72.0, theme::ROW)),
    )
}

/// A [`primary_button`] with an icon before its label, at least as large as `size`.
pub fn primary_labelled_button(ui: &mut Ui, symbol: Icon, label: &str, size: Vec2) -> Response {
    let (symbol, text) =
        (icon(symbol).color(Color32::WHITE), RichText::new(label).color(Color32::WHITE));
    let button = if size.x > 0.0 {
        Button::new((Atom::grow(), symbol, text, Atom::grow()))
    } else {
        Button::new((symbol, text))
    };
    add_primary(ui, button.gap(7.0).min_size(size)).accessible_name(label)
}

fn add_primary(ui: &mut Ui, button: Button<'_>) -> Response {
    let response = ui.add(button.fill(theme::colors().primary));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(response.rect, theme::RADIUS, Color32::from_white_alpha(14));
    }
    response
}

pub fn tab(ui: &mut Ui, selected: bool, label: &str) -> Response {
    let text = RichText::new(label).color(if selected {
        theme::colors().text
    } else {
        theme::colors().faint
    });
    ui.add(Button::new(text).frame_when_inactive(selected))
}

/// A drop-down list. `options` is called only while it is open.
pub fn drop_down(
    ui: &mut Ui,
    name: &str,
    width: f32,
    (current, color): (&str, Color32),
    options: impl FnOnce() -> Vec<String>,
) -> Option<String> {
    let text = line(ui.painter(), current, theme::regular(13.0), color, width - 42.0);
    let button = Button::new((text, Atom::grow(), icon(Icon::ChevronDown).size(12.0)));
    let button = ui.add(button.min_size(vec2(width, theme::ROW))).accessible_name(name);
    let mut chosen = None;
    Popup::menu(&button).show(|ui| {
        ui.set_min_width(width - 14.0);
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.spacing_mut().button_padding.x = 7.0;
        let options = options();
        if options.is_empty() {
            note(ui, "Nothing in the graph fits here.");
        }
        ScrollArea::vertical().max_height(0.6 * ui.ctx().content_rect().height()).show(ui, |ui| {
            for option in options {
                if ui.selectable_label(option == current, &option).clicked() {
                    chosen = Some(option);
                }
            }
        });
    });
    chosen
}

/// Lays out a bar's right end first, and gives the left end the width that remains.
pub fn split_bar<T>(
    ui: &mut Ui,
    state: &mut T,
    right: impl FnOnce(&mut T, &mut Ui),
    left: impl FnOnce(&mut T, &mut Ui),
) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        right(state, ui);
        // Use a fixed id: an automatic one would change when a widget appears on the right, and
        // lose a click in progress.
        let builder = UiBuilder::new().scope_id(ui.unique_id().with("left"));
        ui.scope_builder(builder.layout(Layout::left_to_right(Align::Center)), |ui| {
            ui.shrink_clip_rect(ui.max_rect());
            left(state, ui);
        });
    });
}

/// A clickable item of the status bar. Returns whether it was clicked.
pub fn status_button(ui: &mut Ui, (color, symbol): (Color32, Icon), text: &str) -> bool {
    let label = (icon(symbol).size(12.0).color(color), RichText::new(text).small().color(color));
    ui.add(Button::new(label).frame_when_inactive(false)).accessible_name(text).clicked()
}

/// The frame of an inset box that groups related controls.
pub fn well() -> Frame {
    Frame::new()
        .fill(theme::colors().well)
        .stroke((1.0, theme::colors().line))
        .corner_radius(8)
        .inner_margin(12)
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).font(theme::strong(12.5)));
}

pub fn note(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(text).size(12.0).color(theme::colors().faint)).wrap());
}

/// An icon followed by wrapped text, both in one colour.
pub fn message(ui: &mut Ui, (color, symbol): (Color32, Icon), text: &str) -> Response {
    let row = ui.horizontal_top(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(14.0, 15.0), Sense::hover());
        paint_icon(ui.painter(), rect, symbol, 13.0, color);
        ui.add(Label::new(RichText::new(text).size(12.0).color(color)).wrap())
    });
    row.inner
}

/// A count with its noun in singular or plural: "1 node", "2 nodes".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') || noun.ends_with("ch") || noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
