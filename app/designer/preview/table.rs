//! Shows an array that isn't an image as a table of numbers.

use super::hint;
use crate::{theme, widgets};
use eframe::egui::{Align2, Rect, RichText, Role, ScrollArea, Sense, Ui, vec2};
use pasteup_overlay::bitmaps;
use pasteup_runtime::preview::Values;

const CELL: [f32; 2] = [84.0, 20.0];

/// A row's index along each axis but the last.
fn row_name(mut row: usize, outer: &[usize]) -> String {
    let mut indices = Vec::new();
    for &len in outer.iter().rev() {
        indices.insert(0, (row % len).to_string());
        row /= len;
    }
    indices.join(", ")
}

pub fn show(ui: &mut Ui, values: Values<'_>) {
    let (shape, colors) = (values.info.shape.as_slice(), theme::colors());
    let (outer, columns) = match shape {
        _ if values.info.elements() == 0 => return hint(ui, &format!("{} is empty.", values.info)),
        [] => {
            let number = bitmaps::number(values.element(0));
            ui.centered_and_justified(|ui| {
                ui.label(RichText::new(number).font(theme::strong(28.0)))
            });
            return;
        }
        [_] => (shape, 1),
        [outer @ .., last] => (outer, *last),
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    let rows = values.info.elements() / columns;
    ScrollArea::both().auto_shrink(false).show_rows(ui, CELL[1], rows, |ui, rows| {
        for row in rows {
            let size = vec2((columns + 1) as f32 * CELL[0], CELL[1]);
            let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
            if row % 2 == 1 {
                ui.painter().rect_filled(rect, 0, colors.text.gamma_multiply(0.04));
            }
            let cell = |column: usize, text: &str, color| {
                let corner = rect.min + vec2(column as f32 * CELL[0], 0.0);
                let room = Rect::from_min_size(corner, vec2(CELL[0] - 8.0, CELL[1]));
                widgets::paint_line(
                    ui.painter(),
                    room,
                    Align2::RIGHT_CENTER,
                    text,
                    theme::regular(12.0),
                    color,
                );
            };
            let [first, last] = [ui.clip_rect().left(), ui.clip_rect().right()]
                .map(|x| ((x - rect.left()) / CELL[0]) as usize);
            let in_sight = first.saturating_sub(1)..last.min(columns);
            let numbers: Vec<_> = in_sight
                .clone()
                .map(|column| bitmaps::number(values.element(row * columns + column)))
                .collect();
            let name = row_name(row, outer);
            cell(0, &name, colors.faint);
            in_sight.zip(&numbers).for_each(|(column, text)| cell(column + 1, text, colors.text));
            widgets::name(&response, Role::Label, &format!("Row {name}: {}", numbers.join(", ")));
        }
    });
}
