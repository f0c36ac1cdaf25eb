//! The page of a frame or a note.

use super::value::label;
use crate::action::Actions;
use crate::canvas::{COLORS, tint};
use crate::theme;
use crate::widgets::{self, TextField};
use eframe::egui::{Role, Sense, Stroke, Ui, Vec2, WidgetInfo};
use pasteup_compiler::graph::CanvasNote;
use pasteup_document::{Document, Edit, RemarkKind, remark};

pub fn show(ui: &mut Ui, document: &Document, key: &str, renaming: bool, actions: &mut Actions) {
    let Some((kind, remark)) = remark(document.graph(), key) else { return };
    let mut set =
        |remark| actions.edit(Edit::SetRemark { key: key.to_owned(), remark: Some(remark) });
    let (field, help) = match kind {
        RemarkKind::Frame => (
            TextField { font: theme::strong(15.0), ..TextField::new("Frame title") },
            "Drag its title to move it with all that it holds, or a corner to resize it.",
        ),
        RemarkKind::Note => (
            TextField { wraps: true, ..TextField::new("Note text") },
            "Shift+Enter starts a new line. Drag a corner to resize the note.",
        ),
    };
    if let Some(text) =
        (TextField { take_focus: renaming, ..field }).show(ui, ui.available_width(), &remark.text)
    {
        set(CanvasNote { text, ..remark.clone() });
    }
    widgets::note(ui, help);
    ui.separator();
    ui.horizontal(|ui| {
        label(ui, 96.0, "Colour", 0, false);
        for name in COLORS {
            let (rect, response) = ui.allocate_exact_size(Vec2::splat(theme::ROW), Sense::click());
            let is_chosen = remark.color == name;
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, is_chosen, name));
            ui.painter().circle_filled(rect.center(), 8.0, tint(name));
            if is_chosen || response.hovered() || response.has_focus() {
                let ring = if is_chosen { theme::colors().text } else { theme::colors().faint };
                ui.painter().circle_stroke(rect.center(), 10.5, Stroke::new(1.5, ring));
            }
            if response.on_hover_text(name).clicked() {
                set(CanvasNote { color: name.to_owned(), ..remark.clone() });
            }
        }
    });
}
