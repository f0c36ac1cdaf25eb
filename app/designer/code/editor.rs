//! The source editor, with line numbers and a marker on each line that has a compile error.

use super::highlight;
use crate::{theme, widgets};
use eframe::egui::{
    Align2, FontId, Frame, Id, Margin, Rect, Response, ScrollArea, Shape, TextBuffer, TextEdit, Ui,
    pos2,
};
use pasteup_ir::primitive::kernel::Diagnostic;

const GUTTER: i8 = 38;

pub fn show(
    ui: &mut Ui,
    id: Id,
    source: &mut String,
    declared: &[&str],
    mistakes: &[Diagnostic],
) -> Response {
    let (font, colors, room) = (FontId::monospace(12.5), theme::colors(), ui.available_size());
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _: f32| {
        ui.painter().layout_job(highlight::layout(text.as_str(), declared, &font))
    };
    let content = |ui: &mut Ui| {
        let behind = ui.painter().add(Shape::Noop);
        let margin = Margin { left: GUTTER, right: 10, top: 8, bottom: 8 };
        let output = TextEdit::multiline(source)
            .id(id)
            .code_editor()
            .frame(Frame::new().inner_margin(margin))
            .layouter(&mut layouter)
            .desired_width(room.x)
            .min_size(room)
            .show(ui);
        let (response, mut bands) = (output.response.response, Vec::new());
        for (line, row) in (1..).zip(&output.galley.rows) {
            let rows = row.rect().translate(output.galley_pos.to_vec2()).y_range();
            let band = Rect::from_x_y_ranges(response.rect.x_range(), rows);
            if !ui.is_rect_visible(band) {
                continue;
            }
            let mistake = mistakes.iter().find(|mistake| mistake.line == Some(line));
            let color = if mistake.is_some() { colors.error } else { colors.faint };
            let corner = pos2(output.galley_pos.x - 12.0, rows.center());
            ui.painter().text(corner, Align2::RIGHT_CENTER, line, FontId::monospace(11.0), color);
            if let Some(mistake) = mistake {
                bands.push(Shape::rect_filled(band, 0, colors.error.gamma_multiply(0.14)));
                let gutter = band.with_max_x(output.galley_pos.x);
                let marker = ui.interact(gutter, id.with(line), eframe::egui::Sense::hover());
                widgets::name(
                    &marker,
                    eframe::egui::Role::Label,
                    &format!("Mistake on line {line}"),
                );
                marker.on_hover_text(&mistake.message);
            }
        }
        ui.painter().set(behind, bands);
        response.accessible_name("Source code")
    };
    ScrollArea::both().id_salt(id).auto_shrink(false).show(ui, content).inner
}
