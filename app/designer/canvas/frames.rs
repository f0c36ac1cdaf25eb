//! Frames and notes on the canvas.

use super::moving::MoveDrag;
use super::placing::{resized, snapped};
use super::scene::{RemarkCard, SMALLEST_REMARK};
use super::{CanvasContext, pointing};
use crate::action::Actions;
use crate::command::{Command, EditCommand};
use crate::{theme, widgets};
use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align2, Color32, CornerRadius, CursorIcon, Id, PointerButton, Rect, Role, Sense, Stroke,
    StrokeKind, Ui, Vec2, vec2,
};
use pasteup_document::RemarkKind;

pub const COLORS: [&str; 6] = ["Grey", "Blue", "Green", "Amber", "Pink", "Violet"];
pub const TITLE_HEIGHT: f32 = 28.0;

const CORNERS: [(Align2, &str, CursorIcon); 4] = [
    (Align2::LEFT_TOP, "Top left", CursorIcon::ResizeNwSe),
    (Align2::RIGHT_TOP, "Top right", CursorIcon::ResizeNeSw),
    (Align2::LEFT_BOTTOM, "Bottom left", CursorIcon::ResizeNeSw),
    (Align2::RIGHT_BOTTOM, "Bottom right", CursorIcon::ResizeNwSe),
];

pub fn tint(color: &str) -> Color32 {
    let colors = theme::colors();
    match color {
        "Blue" => colors.blue,
        "Green" => colors.green,
        "Amber" => colors.amber,
        "Pink" => colors.pink,
        "Violet" => colors.violet,
        _ => colors.faint,
    }
}

/// A frame's title bar. It grows upwards when zoomed out, to stay readable.
fn title_rect(board: &CanvasContext<'_>, frame: &RemarkCard) -> Rect {
    let bottom = frame.rect.top() + TITLE_HEIGHT;
    let height = TITLE_HEIGHT.max(16.0 / board.camera.zoom());
    Rect::from_x_y_ranges(frame.rect.x_range(), bottom - height..=bottom)
}

pub fn handle(ui: &Ui, board: &CanvasContext<'_>, moving: &mut MoveDrag, actions: &mut Actions) {
    use EditCommand::{Copy, Cut, Delete, Duplicate, Rename};
    for sheet in &board.scene.remark_cards {
        let name = format!("{} {}", sheet.kind.noun(), sheet.remark.text);
        // A frame is grabbed by its title only, so that clicks inside it reach the canvas.
        let rect =
            if sheet.kind == RemarkKind::Frame { title_rect(board, sheet) } else { sheet.rect };
        let response = pointing::grip(ui, board, (&sheet.key, &name), rect, moving, actions);
        if response.double_clicked() {
            actions.command(Command::Edit(Rename));
        }
        response.context_menu(|ui| {
            widgets::style_menu(ui);
            pointing::menu(ui, board, &[&[Rename], &[Cut, Copy, Duplicate], &[Delete]], actions);
        });
        for (corner, which, cursor) in CORNERS {
            let center = board.camera.screen_from_graph * corner.pos_in_rect(&sheet.rect);
            let size = Vec2::splat((24.0 * board.camera.zoom()).clamp(8.0, 18.0));
            let id = Id::unique((&sheet.key, which));
            let handle = ui.interact(Rect::from_center_size(center, size), id, Sense::DRAG);
            widgets::name(&handle, Role::Button, &format!("{which} corner of {name}"));
            let handle = handle.on_hover_and_drag_cursor(cursor);
            if let Some(pointer) =
                handle.interact_pointer_pos().filter(|_| handle.dragged_by(PointerButton::Primary))
            {
                let fixed = corner.flipped().pos_in_rect(&sheet.rect);
                let reach = (snapped(board.camera.graph_from_screen() * pointer) - fixed)
                    * corner.to_sign();
                let moved = fixed + reach.max(SMALLEST_REMARK) * corner.to_sign();
                actions.edit(resized(sheet, Rect::from_two_pos(fixed, moved)));
            }
        }
    }
}

pub fn paint(ui: &Ui, board: &CanvasContext<'_>) {
    let (painter, colors, zoom) = (ui.painter(), theme::colors(), board.camera.zoom());
    let radius = (8.0 * zoom) as u8;
    for sheet in board.scene.remark_cards.iter().filter(|sheet| board.is_visible(sheet.rect)) {
        let (mut rect, tint, text) =
            (board.on_screen(sheet.rect), tint(&sheet.remark.color), &sheet.remark.text);
        if sheet.kind == RemarkKind::Frame {
            let title = board.on_screen(title_rect(board, sheet));
            rect = rect.union(title);
            painter.rect_filled(rect, radius, tint.gamma_multiply(0.07));
            let top = CornerRadius { nw: radius, ne: radius, sw: 0, se: 0 };
            painter.rect_filled(title, top, colors.canvas.lerp_to_gamma(tint, 0.22));
            let (room, font) = (
                title.shrink2(vec2(12.0 * zoom, 0.0)),
                theme::strong(board.font_size(14.0).max(10.0)),
            );
            widgets::paint_line(painter, room, Align2::LEFT_CENTER, text, font, colors.text);
        } else {
            painter.rect_filled(rect, radius, colors.card.lerp_to_gamma(tint, 0.18));
            let (room, font) =
                (rect.shrink2(vec2(11.0, 8.0) * zoom), theme::regular(board.font_size(13.0)));
            let max_rows = (room.height() / painter.fonts_mut(|fonts| fonts.row_height(&font)))
                .max(1.0) as usize;
            let mut job = LayoutJob::simple(text.clone(), font, colors.text, room.width());
            job.wrap = TextWrapping { max_rows, ..job.wrap };
            painter.galley(room.min, painter.layout_job(job), colors.text);
        }
        let is_selected = board.is_selected(&sheet.key);
        let outline = if is_selected {
            Stroke::new(2.0, colors.accent)
        } else {
            Stroke::new(1.0, tint.gamma_multiply(0.45))
        };
        painter.rect_stroke(rect, radius, outline, StrokeKind::Outside);
        for (corner, ..) in CORNERS.iter().filter(|_| is_selected) {
            let handle = Rect::from_center_size(
                corner.pos_in_rect(&board.on_screen(sheet.rect)),
                Vec2::splat(7.0),
            );
            painter.rect(
                handle,
                2,
                colors.card,
                Stroke::new(1.5, colors.accent),
                StrokeKind::Outside,
            );
        }
    }
}
