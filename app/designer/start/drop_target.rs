//! The overlay shown while a file is dragged over the window.

use crate::{theme, widgets};
use eframe::egui::{
    Align2, Area, Context, Id, Label, LayerId, Order, RichText, Stroke, StrokeKind,
};
use lucide_icons::Icon;
use pasteup_document::name_of;
use pasteup_ir::file::has_suffix;
use pasteup_runtime::recognize::LABEL_SUFFIXES;

pub fn show(ctx: &Context) {
    let Some(file) = ctx.input(|input| input.raw.hovered_files.first().cloned()) else { return };
    let path = file.path.unwrap_or_default();
    // A browser gives no name before the drop.
    let (icon, text) = if path.as_os_str().is_empty() {
        (Icon::Images, "Drop images, a data set or a graph")
    } else if has_suffix(&path, &["ron"]) {
        (Icon::Workflow, "Drop to open this graph")
    } else if has_suffix(&path, LABEL_SUFFIXES) {
        (Icon::Tag, "Drop to read this data set")
    } else {
        (Icon::Images, "Drop to read these images")
    };
    let (colors, window) = (theme::colors(), ctx.content_rect());
    let id = Id::unique("drop overlay");
    let painter = ctx.layer_painter(LayerId::new(Order::Tooltip, id));
    painter.rect_filled(window, 0, colors.canvas.gamma_multiply(0.9));
    let stroke = Stroke::new(2.0, colors.accent);
    painter.rect(
        window.shrink(16.0),
        14,
        colors.accent.gamma_multiply(0.06),
        stroke,
        StrokeKind::Inside,
    );
    let area = Area::new(id).order(Order::Tooltip).interactable(false).fade_in(false);
    area.anchor(Align2::CENTER_CENTER, [0.0, 0.0]).show(ctx, |ui| {
        ui.set_width(520.0);
        ui.vertical_centered(|ui| {
            ui.label(widgets::icon(icon).size(44.0).color(colors.accent));
            ui.add_space(6.0);
            ui.label(RichText::new(text).font(theme::strong(20.0)));
            ui.add(
                Label::new(RichText::new(name_of(&path)).size(14.0).color(colors.muted)).truncate(),
            );
        });
    });
}
