//! The whole graph in a corner of the canvas, while some of it is out of sight.

use super::{CanvasContext, frames};
use crate::{theme, widgets};
use eframe::egui::emath::TSTransform;
use eframe::egui::{
    Align2, CursorIcon, Id, Mesh, Pos2, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, vec2,
};

const LARGEST: Vec2 = vec2(176.0, 104.0);
const SMALLEST: Vec2 = vec2(72.0, 40.0);
const PADDING: f32 = 7.0;

/// Shows the minimap. While it is pressed, returns the graph position to centre the view on.
pub fn show(ui: &Ui, board: &CanvasContext<'_>) -> Option<Pos2> {
    let (id, view, bounds) = (Id::unique("minimap"), board.camera.view, board.scene.bounds()?);
    if view.contains_rect(board.on_screen(bounds)) && !ui.ctx().is_being_dragged(id) {
        return None;
    }
    let scale = (LARGEST.min(view.size() / 3.5) / bounds.size()).min_elem().max(f32::MIN_POSITIVE);
    let size = (bounds.size() * scale).max(SMALLEST) + Vec2::splat(2.0 * PADDING);
    let map = Align2::RIGHT_BOTTOM.align_size_within_rect(size, view.shrink(10.0));
    let map_from_graph = TSTransform::new(map.center() - bounds.center() * scale, scale);
    let response =
        ui.interact(map, id, Sense::CLICK | Sense::DRAG).on_hover_cursor(CursorIcon::Move);
    widgets::name(&response, Role::Button, "Minimap");

    let colors = theme::colors();
    ui.painter().rect(map, 8, colors.panel, Stroke::new(1.0, colors.line), StrokeKind::Outside);
    let mut mesh = Mesh::default();
    for sheet in &board.scene.remark_cards {
        mesh.add_colored_rect(
            map_from_graph * sheet.rect,
            frames::tint(&sheet.remark.color).gamma_multiply(0.2),
        );
    }
    for card in &board.scene.cards {
        let color = match &card.problem {
            _ if board.is_selected(&card.key) => colors.text,
            Some(problem) if problem.is_error() => colors.error,
            _ => card.look().0.lerp_to_gamma(colors.panel, 0.45),
        };
        mesh.add_colored_rect(map_from_graph * card.rect, color);
    }
    ui.painter().add(mesh);
    let in_sight = map_from_graph * (board.camera.graph_from_screen() * view);
    let inside = map.shrink(2.0);
    let in_sight = Rect::from_min_max(inside.clamp(in_sight.min), inside.clamp(in_sight.max));
    ui.painter().rect(
        in_sight,
        3,
        colors.accent.gamma_multiply(0.08),
        Stroke::new(1.0, colors.accent),
        StrokeKind::Middle,
    );

    let pointer = response.interact_pointer_pos()?;
    ui.ctx().request_repaint();
    Some(bounds.clamp(map_from_graph.inverse() * pointer))
}
