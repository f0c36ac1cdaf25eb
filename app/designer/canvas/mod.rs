//! The node canvas.

mod arrange;
mod camera;
mod card;
mod paint;
mod plugging;
pub mod tools;
mod wires;

pub use arrange::{arranged, outputs_step_aside, with_positions};

use super::action::{Action, Actions, Selection};
use super::add_node::Placement;
use super::command::Command;
use super::document::wiring::{self, Socket};
use super::document::{Document, Edit, OUTPUTS};
use super::editor::EditCommand;
use super::viewer::ViewCommand;
use super::{bars, theme, widgets};
use camera::Camera;
use card::Card;
use eframe::egui::{
    Align2, CursorIcon, Id, PointerButton, Pos2, Rect, Response, Role, Sense, Stroke, StrokeKind,
    Ui, Vec2, vec2,
};
use plugging::{Plugging, Scene};

pub const HINTS: &str = "Drag from a port to wire  ·  Drag the canvas to pan  ·  Wheel or pinch to zoom  ·  Shift-drag to select";

/// The view follows a growing graph only down to this zoom.
const READABLE_ZOOM: f32 = 0.65;

/// Where the pointer and the cards were when a move began, in graph units.
struct Move {
    grabbed_at: Pos2,
    origins: Vec<(String, Pos2)>,
}

#[derive(Default)]
pub struct Canvas {
    camera: Camera,
    plugging: Plugging,
    moving: Option<Move>,
    /// The corner where a box selection began, on the screen.
    box_corner: Option<Pos2>,
}

impl Canvas {
    pub fn view(&self) -> Rect {
        self.camera.view
    }

    pub fn zoom(&self) -> f32 {
        self.camera.zoom()
    }

    pub fn zoom_by(&mut self, factor: f32) {
        self.camera.zoom_about(self.camera.view.center(), factor);
    }

    pub fn fit(&mut self, document: &Document) {
        let empty = Rect::from_min_size(Pos2::ZERO, vec2(3.6 * arrange::COLUMN_PITCH, 120.0));
        self.camera.fit(card::bounds(&card::cards(document)).unwrap_or(empty));
    }

    /// Brings a card into view, moving as little as possible.
    pub fn reveal(&mut self, document: &Document, key: &str) {
        let Some(card) = card::cards(document).into_iter().find(|card| card.key == key) else {
            return;
        };
        if self.camera.is_fitted {
            let smallest = self.zoom().min(READABLE_ZOOM);
            self.fit(document);
            if self.zoom() < smallest {
                self.zoom_by(smallest / self.zoom());
            }
        }
        let (rect, view) =
            (self.camera.screen_from_graph * card.rect, self.camera.view.shrink(16.0));
        if !view.contains_rect(rect) {
            self.camera.pan((view.min - rect.min).max((view.max - rect.max).min(Vec2::ZERO)));
        }
    }

    /// Where a new node goes: at the pointer, else beside its source, else where there is room.
    pub fn place_for_node(
        &self,
        document: &Document,
        pointer: Option<Pos2>,
        wire: Option<&str>,
    ) -> [f32; 2] {
        if let Some(pointer) = pointer {
            return arrange::snapped(
                self.camera.graph_from_screen() * pointer - vec2(0.0, card::HEADER),
            );
        }
        let cards = card::cards(document);
        let source = wire.map(|wire| document.graph().split_wire(wire).0);
        let size = arrange::NEW_CARD_SIZE;
        let corner = match cards.iter().find(|card| Some(card.key.as_str()) == source) {
            Some(source) => source.rect.min + vec2(arrange::COLUMN_PITCH, 0.0),
            None if cards.is_empty() => Pos2::ZERO,
            None => self.camera.graph_from_screen() * self.camera.view.center() - size / 2.0,
        };
        let nodes = cards.iter().filter(|card| card.key != OUTPUTS);
        let taken: Vec<Rect> = nodes.map(|card| card.rect).collect();
        arrange::snapped(arrange::free_place(Rect::from_min_size(corner, size), &taken).min)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        let view = ui.available_rect_before_wrap();
        ui.shrink_clip_rect(view);
        if std::mem::replace(&mut self.camera.view, view) != view && self.camera.is_fitted {
            self.fit(document);
        }
        let cards = card::cards(document);
        // Selected cards lie on top.
        let mut stacked: Vec<&Card> = cards.iter().collect();
        stacked.sort_by_key(|card| selection.contains(&card.key));

        let background = ui.interact(view, Id::unique("canvas"), Sense::CLICK | Sense::DRAG);
        widgets::name(&background, Role::Canvas, "Canvas");
        self.navigate(ui, &background, actions);
        for card in &stacked {
            self.handle_card(ui, card, &cards, selection, actions);
            self.plugging.offer_handles(ui, &self.camera, card);
        }
        self.move_cards(ui, actions);

        self.paint(ui, document, &cards, &stacked, selection);
        self.select_by_box(ui, &background, &cards, actions);
        self.plugging.show(ui, &Scene { document, cards: &cards, camera: &self.camera }, actions);
    }

    fn navigate(&mut self, ui: &Ui, background: &Response, actions: &mut Actions) {
        if let Some(pointer) =
            ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(self.camera.view))
        {
            ui.input(|input| self.camera.follow_scrolling(input, pointer));
        }
        if background.drag_started_by(PointerButton::Primary)
            && ui.input(|input| input.modifiers.shift)
        {
            self.box_corner = ui.input(|input| input.pointer.press_origin());
        }
        if background.dragged() && self.box_corner.is_none() {
            self.camera.pan(background.drag_delta());
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
        if background.secondary_clicked() || background.double_clicked() {
            let pointer = background.interact_pointer_pos();
            actions.push(Action::OfferNodes(Placement { pointer, wire: None }));
        } else if background.clicked() {
            actions.push(Action::Select(Selection::new()));
        }
    }

    fn handle_card(
        &mut self,
        ui: &Ui,
        card: &Card,
        cards: &[Card],
        selection: &Selection,
        actions: &mut Actions,
    ) {
        let rect = self.camera.screen_from_graph * card.rect;
        let response =
            ui.interact(rect, Id::unique(("card", &card.key)), Sense::CLICK | Sense::DRAG);
        widgets::name(&response, Role::Button, &format!("Node {}", card.title));
        let is_selected = selection.contains(&card.key);
        let alone = || vec![card.key.clone()];

        if response.clicked() && ui.input(|input| input.modifiers.shift || input.modifiers.command)
        {
            let others = selection.iter().filter(|key| **key != card.key).cloned();
            actions.push(Action::Select(
                others.chain((!is_selected).then(|| card.key.clone())).collect(),
            ));
        } else if response.clicked() || (response.secondary_clicked() && !is_selected) {
            actions.push(Action::Select(alone()));
        }
        if response.double_clicked() && card.has_layout {
            actions.command(Command::View(ViewCommand::InspectLayout));
        }
        if response.drag_started_by(PointerButton::Primary) {
            let moved = if is_selected { selection.clone() } else { alone() };
            let origins = cards.iter().filter(|card| moved.contains(&card.key));
            let origins = origins.map(|card| (card.key.clone(), card.rect.min)).collect();
            let pressed_at = ui.input(|input| input.pointer.press_origin());
            let graph_from_screen = self.camera.graph_from_screen();
            self.moving = pressed_at.map(|at| Move { grabbed_at: graph_from_screen * at, origins });
            actions.push(Action::Select(moved));
        }
        if response.dragged_by(PointerButton::Middle) {
            self.camera.pan(response.drag_delta());
        }
        if card.key != OUTPUTS {
            response.context_menu(|ui| {
                ui.set_min_width(170.0);
                if card.has_layout {
                    bars::menu_entry(ui, Command::View(ViewCommand::InspectLayout), true, actions);
                }
                bars::menu_entry(ui, Command::Edit(EditCommand::Rename), true, actions);
                if widgets::labelled_button(ui, lucide_icons::Icon::LogOut, "Add to outputs")
                    .clicked()
                {
                    actions
                        .edit(Edit::Connect { wire: card.key.clone(), socket: Socket::NewOutput });
                }
                bars::menu_entry(ui, Command::Edit(EditCommand::Delete), true, actions);
            });
        }
        if let Some(problem) = &card.problem {
            response.on_hover_ui(|ui| {
                drop(widgets::message(ui, theme::problem_look(problem), &problem.to_string()))
            });
        }
    }

    fn move_cards(&mut self, ui: &Ui, actions: &mut Actions) {
        if ui.ctx().dragged_id().is_none() {
            self.moving = None;
        }
        let (Some(moving), Some(pointer)) = (&self.moving, ui.ctx().pointer_latest_pos()) else {
            return;
        };
        let shift = self.camera.graph_from_screen() * pointer - moving.grabbed_at;
        let moves = moving.origins.iter().map(|(card, origin)| Edit::Move {
            card: card.clone(),
            position: arrange::snapped(*origin + shift),
        });
        actions.edit(Edit::Several(moves.collect()));
    }

    fn select_by_box(
        &mut self,
        ui: &Ui,
        background: &Response,
        cards: &[Card],
        actions: &mut Actions,
    ) {
        let (Some(corner), Some(pointer)) = (self.box_corner, ui.ctx().pointer_latest_pos()) else {
            return;
        };
        let area = Rect::from_two_pos(corner, pointer);
        if background.dragged() {
            let (fill, outline) = (
                theme::colors().accent.gamma_multiply(0.1),
                Stroke::new(1.0, theme::colors().accent),
            );
            ui.painter().rect(area, 2, fill, outline, StrokeKind::Inside);
        } else {
            let area = self.camera.graph_from_screen() * area;
            let touched = cards.iter().filter(|card| card.rect.intersects(area));
            actions.push(Action::Select(touched.map(|card| card.key.clone()).collect()));
            self.box_corner = None;
        }
    }

    fn paint(
        &self,
        ui: &Ui,
        document: &Document,
        cards: &[Card],
        stacked: &[&Card],
        selection: &Selection,
    ) {
        let (painter, camera) = (ui.painter(), &self.camera);
        paint::grid(painter, camera);
        for link in
            wiring::links(document.graph()).iter().filter(|link| !self.plugging.has_pulled(link))
        {
            if let Some(course) = wires::course(document.graph(), cards, link) {
                let color = theme::wire_color(document.carried(&link.wire));
                wires::paint(
                    painter,
                    camera,
                    &course,
                    color.lerp_to_gamma(theme::colors().canvas, 0.2),
                );
            }
        }
        let card_painter = paint::CardPainter { painter, camera, document };
        for card in stacked {
            let is_open = |socket: &Socket| self.plugging.would_take(document, socket);
            card_painter.card(card, selection.contains(&card.key), is_open);
        }
        if cards.is_empty() {
            let hint = "Press A to add a node. Most graphs begin with FileReader, then Decode.";
            let font = theme::regular(14.0);
            widgets::paint_line(
                painter,
                camera.view,
                Align2::CENTER_CENTER,
                hint,
                font,
                theme::colors().muted,
            );
        }
    }
}
