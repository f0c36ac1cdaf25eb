//! Paints the wires, their badges for copies between devices, and the button that inserts a node.

use super::CanvasContext;
use super::wire_drag::WireDrag;
use super::wires::{self, Wire};
use crate::action::{Action, Actions, Placement};
use crate::{theme, widgets};
use eframe::egui::{Align2, Id, Painter, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, vec2};
use lucide_icons::Icon;
use pasteup_compiler::schema::Carries;

/// How near the pointer must be to a wire, and the radius of its button, in points.
const HIT_RADIUS: f32 = 9.0;

/// Handles hovering over wires and the insert button. Returns the wire under the pointer.
pub fn handle<'a>(ui: &Ui, board: &CanvasContext<'a>, actions: &mut Actions) -> Option<&'a Wire> {
    let is_free = ui.ctx().dragged_id().is_none() && ui.rect_contains_pointer(board.camera.view);
    let pointer = ui.ctx().pointer_hover_pos().filter(|_| is_free && board.shows_detail())?;
    let area = board.camera.graph_from_screen()
        * Rect::from_center_size(pointer, Vec2::splat(2.0 * HIT_RADIUS));
    if board.scene.cards.iter().any(|card| card.rect.expand(8.0).contains(area.center())) {
        return None;
    }
    let wire = wires::nearest(board.scene.wires.iter(), area)?;
    let center = board.camera.screen_from_graph * wire.middle()?;
    let id = Id::unique(("insert", &wire.link.wire, &wire.link.socket));
    let button = ui.interact(
        Rect::from_center_size(center, Vec2::splat(2.0 * HIT_RADIUS)),
        id,
        Sense::CLICK,
    );
    widgets::name(&button, Role::Button, "Insert a node here");
    if button.clicked() || button.secondary_clicked() {
        actions.push(Action::OfferNodes(Placement {
            pointer: Some(center),
            ..Placement::on(&wire.link)
        }));
    }
    button.on_hover_ui(|ui| {
        ui.label("Insert a node here");
        if let Some(device) = copied_to(board, wire) {
            widgets::note(ui, &format!("What this wire carries is copied to the {device}."));
        }
    });
    Some(wire)
}

/// The device that the wire's data is copied to. Numbers for an argument are only read while planning.
fn copied_to(board: &CanvasContext<'_>, wire: &Wire) -> Option<&'static str> {
    let is_on_gpu = |card: usize| {
        Some(board.inputs.viewer.reading(&board.scene.cards.get(card)?.key)?.is_on_gpu)
    };
    match (is_on_gpu(wire.from.0)?, is_on_gpu(wire.to.0)?) {
        (false, true) if wire.carries != Carries::Numbers => Some("GPU"),
        (true, false) => Some("CPU"),
        _ => None,
    }
}

pub fn paint(
    painter: &Painter,
    board: &CanvasContext<'_>,
    wire_drag: &WireDrag,
    pointed: Option<&Wire>,
) {
    let colors = theme::colors();
    let is_selected =
        |card: usize| board.scene.cards.get(card).is_some_and(|card| board.is_selected(&card.key));
    let shown = || {
        (board.scene.wires.iter())
            .filter(|wire| board.is_visible(wire.bounds) && !wire_drag.has_pulled(&wire.link))
    };
    for wire in shown() {
        let fade = if is_selected(wire.from.0) || is_selected(wire.to.0) { 0.0 } else { 0.3 };
        let color = theme::wire_color(wire.carries).lerp_to_gamma(colors.canvas, fade);
        wires::paint(painter, board.camera, &wire.polyline, 2.0, color);
    }
    for wire in shown().filter(|_| board.shows_detail()) {
        if let Some((device, middle)) =
            copied_to(board, wire).and_then(|device| Some((device, wire.middle()?)))
        {
            let tag =
                board.on_screen(Rect::from_center_size(middle - vec2(0.0, 16.0), vec2(38.0, 15.0)));
            let fill = colors.canvas.lerp_to_gamma(colors.warning, 0.16);
            painter.rect(
                tag,
                tag.height() / 2.0,
                fill,
                Stroke::new(1.0, colors.warning.gamma_multiply(0.6)),
                StrokeKind::Inside,
            );
            let font = theme::strong(board.font_size(9.0));
            painter.text(
                tag.center(),
                Align2::CENTER_CENTER,
                format!("→{device}"),
                font,
                colors.warning,
            );
            painter.circle_filled(
                board.camera.screen_from_graph * middle,
                3.0 * board.camera.zoom(),
                colors.warning,
            );
        }
    }
    if let Some((wire, middle)) = pointed.and_then(|wire| Some((wire, wire.middle()?))) {
        let (center, color) =
            (board.camera.screen_from_graph * middle, theme::wire_color(wire.carries));
        wires::paint(painter, board.camera, &wire.polyline, 3.0, color);
        painter.circle(center, HIT_RADIUS - 1.0, colors.card, Stroke::new(1.5, color));
        widgets::paint_icon(painter, Rect::from_pos(center), Icon::Plus, 12.0, colors.text);
    }
}

/// Highlights the wire into which the dragged node would be inserted. It is painted over the cards,
/// which would hide it.
pub fn paint_target(painter: &Painter, board: &CanvasContext<'_>, wire: &Wire) {
    let colors = theme::colors();
    wires::paint(painter, board.camera, &wire.polyline, 14.0, colors.accent.gamma_multiply(0.5));
    wires::paint(painter, board.camera, &wire.polyline, 4.0, colors.text);
}
