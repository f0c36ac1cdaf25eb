//! The node canvas.

mod arrange;
mod camera;
mod card;
mod frames;
mod grid;
mod minimap;
mod moving;
mod paint;
pub mod placing;
mod pointing;
mod scene;
pub mod tools;
mod wire_drag;
mod wire_paint;
mod wires;

pub use arrange::{arranged, with_positions};
pub use frames::{COLORS, TITLE_HEIGHT, tint};
pub use scene::Scene;

use crate::action::{Action, Actions};
use crate::context::PanelContext;
use crate::debugger::Debugger;
use crate::viewer::Viewer;
use crate::{theme, widgets};
use camera::Camera;
use card::Card;
use eframe::egui::{
    Align2, CursorIcon, Id, PointerButton, Pos2, Rect, Response, Role, Sense, Stroke, StrokeKind,
    Ui, Vec2, vec2,
};
use moving::MoveDrag;
use pasteup_document::Document;
use wire_drag::WireDrag;

pub const HINTS: &str = "Drag from a port to wire  ·  Drag the canvas to pan  ·  Wheel or pinch to zoom  ·  Shift-drag to select";

/// The view follows a growing graph only down to this zoom.
const READABLE_ZOOM: f32 = 0.65;
/// Below this zoom a card's rows are illegible, so rows and ports aren't drawn.
const DETAIL_ZOOM: f32 = 0.35;

/// The state of other panels that the canvas reads.
pub struct CanvasInputs<'a> {
    pub context: &'a PanelContext<'a>,
    pub viewer: &'a Viewer,
    pub debugger: &'a Debugger,
}

/// What the canvas reports to the viewer and the debugger after a frame.
#[derive(Default)]
pub struct CanvasOutput {
    pub visible_nodes: Vec<String>,
    pub toggled_breakpoint: Option<String>,
}

/// The read-only state that the canvas's modules share during a frame.
struct CanvasContext<'a> {
    inputs: &'a CanvasInputs<'a>,
    scene: &'a Scene,
    camera: &'a Camera,
}

impl CanvasContext<'_> {
    fn on_screen(&self, rect: Rect) -> Rect {
        self.camera.screen_from_graph * rect
    }

    fn is_visible(&self, rect: Rect) -> bool {
        self.camera.view.expand(24.0).intersects(self.on_screen(rect))
    }

    fn is_selected(&self, key: &String) -> bool {
        self.inputs.context.selection.contains(key)
    }

    fn shows_detail(&self) -> bool {
        self.camera.zoom() >= DETAIL_ZOOM
    }

    /// The font size at the current zoom, so that text stays sharp. It is quantised to keep the
    /// glyph cache small.
    fn font_size(&self, size: f32) -> f32 {
        ((size * self.camera.zoom() * 4.0).round() / 4.0).max(1.0)
    }
}

#[derive(Default)]
pub struct Canvas {
    scene: Scene,
    camera: Camera,
    wire_drag: WireDrag,
    moving: MoveDrag,
    /// The corner where a box selection began, in graph units.
    box_corner: Option<Pos2>,
    /// Whether cards have thumbnails. Decided when the graph is first shown, unless the user has chosen.
    thumbnails: Option<bool>,
    pub hides_minimap: bool,
}

impl Canvas {
    pub fn view(&self) -> Rect {
        self.camera.view
    }

    pub fn zoom(&self) -> f32 {
        self.camera.zoom()
    }

    pub fn in_graph(&self, on_screen: Pos2) -> Pos2 {
        self.camera.graph_from_screen() * on_screen
    }

    pub fn shows_thumbnails(&self) -> bool {
        self.thumbnails.unwrap_or(true)
    }

    pub fn toggle_thumbnails(&mut self, document: &Document) {
        self.thumbnails = Some(!self.shows_thumbnails());
        if self.camera.is_fitted {
            self.fit(document);
        }
    }

    pub fn scene(&mut self, document: &Document) -> &Scene {
        // A graph that was laid out without thumbnails opens without them.
        let thumbnails = *self.thumbnails.get_or_insert_with(|| {
            !Scene::of(document, true).has_overlaps() || Scene::of(document, false).has_overlaps()
        });
        self.scene.update(document, thumbnails);
        &self.scene
    }

    pub fn zoom_by(&mut self, factor: f32) {
        self.camera.zoom_about(self.camera.view.center(), factor);
    }

    pub fn fit(&mut self, document: &Document) {
        let empty = Rect::from_min_size(Pos2::ZERO, vec2(3.6 * arrange::COLUMN_PITCH, 200.0));
        let bounds = self.scene(document).bounds();
        self.camera.fit(bounds.unwrap_or(empty));
    }

    pub fn fit_to(&mut self, document: &Document, keys: &[String]) {
        if let Some(bounds) = self.scene(document).bounds_of(keys) {
            self.camera.fit(bounds);
            self.camera.is_fitted = false;
        }
    }

    /// Scrolls the items into view with the least movement, and zooms so that they are readable if
    /// they then fit.
    pub fn reveal(&mut self, document: &Document, keys: &[String]) {
        let Some(bounds) = self.scene(document).bounds_of(keys) else { return };
        let smallest = self.zoom().min(READABLE_ZOOM);
        if self.camera.is_fitted {
            self.fit(document);
        }
        let view = self.camera.safe_area();
        let wanted = if smallest < DETAIL_ZOOM { READABLE_ZOOM } else { self.zoom().max(smallest) };
        let wanted = wanted.min((view.size() / bounds.size()).min_elem().max(DETAIL_ZOOM));
        if (wanted - self.zoom()).abs() > 1e-3 {
            self.camera
                .zoom_about(self.camera.screen_from_graph * bounds.center(), wanted / self.zoom());
        }
        let rect = self.camera.screen_from_graph * bounds;
        if !view.expand(1.0).contains_rect(rect) {
            self.camera.pan((view.min - rect.min).max((view.max - rect.max).min(Vec2::ZERO)));
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        inputs: &CanvasInputs<'_>,
        actions: &mut Actions,
    ) -> CanvasOutput {
        let view = ui.available_rect_before_wrap();
        ui.shrink_clip_rect(view);
        self.scene(inputs.context.document);
        if std::mem::replace(&mut self.camera.view, view) != view && self.camera.is_fitted {
            self.fit(inputs.context.document);
        }
        let background = ui.interact(view, Id::unique("canvas"), Sense::CLICK | Sense::DRAG);
        widgets::name(&background, Role::Canvas, "Canvas");
        self.navigate(ui, &background);

        let Self { scene, camera, wire_drag, moving, box_corner, .. } = self;
        let board = CanvasContext { inputs, scene, camera };
        let mut cards: Vec<&Card> = scene.cards.iter().collect();
        // A dragged card stays a widget even when off screen, or egui would end the drag.
        cards.retain(|card| board.is_visible(card.rect) || moving.holds(&card.key));
        let nodes = cards.iter().filter(|card| card.is_node()).map(|card| card.key.clone());
        let mut report = CanvasOutput { visible_nodes: nodes.collect(), ..CanvasOutput::default() };
        cards.sort_by_cached_key(|card| board.is_selected(&card.key));

        frames::handle(ui, &board, moving, actions);
        let pointed_wire = wire_paint::handle(ui, &board, actions);
        pointing::background(&background, pointed_wire, actions);
        for card in &cards {
            pointing::card(ui, &board, card, moving, &mut report, actions);
            wire_drag.offer_handles(ui, &board, card);
        }
        let target = moving.follow(ui, &board, actions);
        let boxed = select_by_box(ui, &background, &board, box_corner, actions);

        grid::paint(ui.painter(), camera);
        frames::paint(ui, &board);
        wire_paint::paint(ui.painter(), &board, wire_drag, pointed_wire);
        for card in &cards {
            let is_lit = board.is_selected(&card.key)
                || boxed.is_some_and(|area| area.intersects(card.rect));
            paint::card(
                ui,
                &board,
                card,
                is_lit,
                wire_drag,
                target.is_some() && moving.holds(&card.key),
            );
        }
        if let Some(wire) = target {
            wire_paint::paint_target(ui.painter(), &board, wire);
        }
        paint_over(ui, &board, boxed);
        wire_drag.show(ui, &board, actions);
        if let Some(center) = (!self.hides_minimap).then(|| minimap::show(ui, &board)).flatten() {
            self.camera.pan(view.center() - self.camera.screen_from_graph * center);
        }
        report
    }

    fn navigate(&mut self, ui: &Ui, background: &Response) {
        let pointer = ui.input(|input| input.pointer.clone());
        if let Some(at) = pointer.hover_pos().filter(|_| ui.rect_contains_pointer(self.camera.view))
        {
            ui.input(|input| self.camera.follow_scrolling(input, at));
        }
        if background.drag_started_by(PointerButton::Primary)
            && ui.input(|input| input.modifiers.shift || input.modifiers.command)
        {
            self.box_corner = pointer.press_origin().map(|at| self.in_graph(at));
        }
        let began_here = pointer.press_origin().is_some_and(|at| self.camera.view.contains(at));
        if (background.dragged() && self.box_corner.is_none())
            || (pointer.middle_down() && began_here)
        {
            self.camera.pan(pointer.delta());
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
        // Dragging past the canvas's edge scrolls the view.
        let is_carrying =
            self.moving.is_active() || self.wire_drag.is_active() || self.box_corner.is_some();
        if let Some(at) =
            pointer.latest_pos().filter(|at| is_carrying && !self.camera.view.contains(*at))
        {
            let beyond =
                (self.camera.view.clamp(at) - at).clamp(Vec2::splat(-80.0), Vec2::splat(80.0));
            self.camera.pan(beyond * 10.0 * ui.input(|input| input.stable_dt).min(0.05));
            ui.ctx().request_repaint();
        }
    }
}

/// Box selection. Returns the box during the drag, and selects on release. Ctrl adds to the
/// selection.
fn select_by_box(
    ui: &Ui,
    background: &Response,
    board: &CanvasContext<'_>,
    corner: &mut Option<Pos2>,
    actions: &mut Actions,
) -> Option<Rect> {
    let pointer = board.camera.graph_from_screen() * ui.ctx().pointer_latest_pos()?;
    let area = Rect::from_two_pos((*corner)?, pointer);
    if background.dragged() {
        return Some(area);
    }
    *corner = None;
    let adds = ui.input(|input| input.modifiers.command);
    let taken = board.scene.items().filter(|&(key, rect)| {
        let is_caught = if board.scene.is_frame(key) {
            area.contains_rect(rect)
        } else {
            area.intersects(rect)
        };
        is_caught || (adds && board.is_selected(key))
    });
    actions.push(Action::Select(taken.map(|(key, _)| key.clone()).collect()));
    None
}

fn paint_over(ui: &Ui, board: &CanvasContext<'_>, boxed: Option<Rect>) {
    let colors = theme::colors();
    if let Some(area) = boxed {
        let (fill, outline) = (colors.accent.gamma_multiply(0.1), Stroke::new(1.0, colors.accent));
        ui.painter().rect(board.on_screen(area), 2, fill, outline, StrokeKind::Inside);
    }
    if board.scene.bounds().is_none() {
        let hint = "Press A to add a node. Most graphs begin with FileReader, then Decode.";
        let (view, font) = (board.camera.view, theme::regular(14.0));
        widgets::paint_line(ui.painter(), view, Align2::CENTER_CENTER, hint, font, colors.muted);
    }
}
