//! Dragging cards, frames and notes, and dropping a node on a wire.

use super::CanvasContext;
use super::placing::{self, snapped};
use super::wires::{self, Wire};
use crate::action::Actions;
use eframe::egui::{Key, Pos2, Rect, Ui, Vec2, vec2};
use pasteup_document::Edit;

/// The state at the start of a drag, in graph units.
struct Move {
    grabbed_at: Pos2,
    /// Each moved item's key and starting position. The item under the pointer is first.
    origins: Vec<(String, Pos2)>,
}

#[derive(Default)]
pub struct MoveDrag(Option<Move>);

impl MoveDrag {
    pub fn is_active(&self) -> bool {
        self.0.is_some()
    }

    /// Whether `key` is the item that the pointer grabbed.
    pub fn holds(&self, key: &str) -> bool {
        self.0.as_ref().and_then(|held| held.origins.first()).is_some_and(|(own, _)| own == key)
    }

    pub fn begin(&mut self, ui: &Ui, board: &CanvasContext<'_>, grabbed: &str, keys: &[String]) {
        let keys = board.scene.with_contents(keys);
        let moved = board.scene.items().filter(|(key, _)| keys.contains(key));
        let mut origins: Vec<_> = moved.map(|(key, rect)| (key.clone(), rect.min)).collect();
        origins.sort_by_key(|(key, _)| key != grabbed);
        let pressed_at = ui.input(|input| input.pointer.press_origin());
        self.0 = pressed_at
            .map(|at| Move { grabbed_at: board.camera.graph_from_screen() * at, origins });
    }

    /// Moves the dragged items with the pointer. Returns the wire into which a drop would insert
    /// the node.
    pub fn follow<'a>(
        &mut self,
        ui: &Ui,
        board: &CanvasContext<'a>,
        actions: &mut Actions,
    ) -> Option<&'a Wire> {
        let held = self.0.take()?;
        let (is_cancelled, is_plain) =
            ui.input(|input| (input.key_pressed(Key::Escape), !input.modifiers.alt));
        let pointer = ui.ctx().pointer_latest_pos().or(ui.ctx().pointer_interact_pos())?;
        let &(_, first) = held.origins.first()?;
        let travel = board.camera.graph_from_screen() * pointer - held.grabbed_at;
        let is_back = is_cancelled || travel.length() < 2.0;
        let shift = if is_back { Vec2::ZERO } else { snapped(first + travel) - first };
        let moves = (held.origins.iter()).map(|(key, origin)| Edit::Move {
            card: key.clone(),
            position: (*origin + shift).into(),
        });
        actions.edit(Edit::Several(moves.collect()));

        let landing = match held.origins.as_slice() {
            [(key, origin)] if is_plain && !is_cancelled => {
                landing(board, key, *origin + shift, held.grabbed_at + travel)
            }
            _ => None,
        };
        if ui.ctx().dragged_id().is_some() {
            self.0 = Some(held);
            return landing.map(|(wire, _)| wire);
        }
        landing.into_iter().for_each(|(_, edit)| actions.edit(edit));
        None
    }
}

/// For a dragged node without consumers, the wire under it and the edit that inserts it there.
fn landing<'a>(
    board: &CanvasContext<'a>,
    key: &str,
    corner: Pos2,
    pointer: Pos2,
) -> Option<(&'a Wire, Edit)> {
    let (scene, document) = (board.scene, board.inputs.context.document);
    let (card, index) = (scene.card(key)?, document.graph().nodes.get_index_of(key)?);
    if scene.wires.iter().any(|wire| wire.from.0 == index) {
        return None;
    }
    let rect = card.rect.translate(corner - card.rect.min);
    // People aim with the pointer or with the card.
    let areas = [
        Rect::from_center_size(pointer, Vec2::splat(56.0)),
        rect.shrink2(vec2(rect.width() / 4.0, 0.0)),
    ];
    let wire = areas.into_iter().find_map(|area| {
        let under =
            scene.wires.iter().filter(|wire| wire.to.0 != index && wire.bounds.intersects(area));
        wires::nearest(under.filter(|wire| document.insertion(key, &wire.link).is_some()), area)
    })?;
    let moves = placing::onto_wire(scene, document.graph(), card, rect, &wire.link);
    let edits =
        vec![document.insertion(key, &wire.link)?, placing::with_frames(scene, &moves, Some(key))];
    Some((wire, Edit::Several(edits)))
}
