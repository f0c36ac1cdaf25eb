//! Modal dialogs, and the non-modal question bar.

use crate::theme;
use eframe::egui::{
    Align, Context, Frame, Id, Label, Layout, Margin, Modal, ModalResponse, Panel, Ui,
};
use lucide_icons::Icon;

/// A modal dialog with a title. The response's `should_close` is true after Escape or a click
/// outside.
pub fn dialog<T>(
    ctx: &Context,
    title: &str,
    content: impl FnOnce(&mut Ui) -> T,
) -> ModalResponse<T> {
    wide_dialog(ctx, title, 460.0, content)
}

pub fn wide_dialog<T>(
    ctx: &Context,
    title: &str,
    width: f32,
    content: impl FnOnce(&mut Ui) -> T,
) -> ModalResponse<T> {
    let frame = Frame::popup(&ctx.global_style()).inner_margin(18).corner_radius(12);
    let modal = Modal::new(Id::unique(title)).backdrop_color(theme::colors().backdrop);
    modal.frame(frame).show(ctx, |ui| {
        ui.set_width(width.min(ctx.content_rect().width() - 80.0).max(200.0));
        ui.spacing_mut().item_spacing = [8.0, 10.0].into();
        ui.heading(title);
        content(ui)
    })
}

/// A dialog's buttons, laid out from the right.
pub fn button_row<T>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> T) -> T {
    let size = [ui.available_width(), theme::ROW].into();
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), content).inner
}

/// A bar under the menus with two buttons. Returns `Some(true)` for the first, and `Some(false)`
/// for the second.
pub fn question_bar(
    ui: &mut Ui,
    id: &'static str,
    symbol: Icon,
    text: &str,
    [first, second]: [&str; 2],
) -> Option<bool> {
    let colors = theme::colors();
    let frame = Frame::new().fill(colors.panel.lerp_to_gamma(colors.warning, 0.14));
    let bar = Panel::top(id).frame(frame.inner_margin(Margin::symmetric(12, 6)));
    let content = |ui: &mut Ui| {
        let is_second = ui.button(second).clicked();
        let is_first = super::primary_button(ui, first).clicked();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.label(super::icon(symbol).color(colors.warning));
            ui.add(Label::new(text).truncate());
        });
        (is_first || is_second).then_some(is_first)
    };
    bar.show(ui, |ui| button_row(ui, content)).inner
}
