//! The inspector's central view: the pasted canvas, its drag handles and the readout.

use super::PasteInspector;
use super::editing::Subject;
use super::gesture::Grip;
use crate::action::Actions;
use crate::drawing::{self, Textures};
use crate::{theme, widgets};
use eframe::egui::{Align2, Id, Rect, Role, Sense, Ui, vec2};
use pasteup_overlay::color::Color;
use pasteup_overlay::geometry::{Frame, Point};
use pasteup_overlay::shape::{Drawing, Pen};
use pasteup_overlay::stage::Stage;
use pasteup_overlay::view::{Focus, Source};

const READOUT: f32 = 28.0;

/// The part of the panel above the readout.
pub fn area(ui: &Ui) -> Rect {
    ui.max_rect().with_max_y(ui.max_rect().bottom() - READOUT)
}

/// Shows one line of text under the canvas.
pub fn readout(ui: &Ui, text: &str) {
    let rect = ui.max_rect().with_min_y(area(ui).bottom()).shrink2(vec2(12.0, 0.0));
    widgets::name(
        &ui.interact(rect, Id::unique("layout readout"), Sense::hover()),
        Role::Label,
        text,
    );
    let font = theme::regular(12.0);
    widgets::paint_line(
        ui.painter(),
        rect,
        Align2::CENTER_CENTER,
        text,
        font,
        theme::colors().muted,
    );
}

/// The paste that is seen at a point, or else the last one that was clipped there.
fn paste_at(stage: &Stage<'_>, point: Point) -> Option<usize> {
    let owner = stage.view.pastes_at(stage.canvas.pixel(point)).first().copied();
    owner.or_else(|| (0..stage.view.patches.len()).rfind(|&paste| stage.asked(paste).holds(point)))
}

impl PasteInspector {
    /// Shows the pasted canvas. Returns the hovered paste.
    pub(super) fn stage(
        &mut self,
        ui: &mut Ui,
        subject: Subject<'_>,
        textures: &Textures,
        actions: &mut Actions,
    ) -> Option<Focus> {
        let (area, mut shapes) = (area(ui), Drawing::default());
        let stage = Stage::new(subject.view, drawing::frame(area));
        let canvas = ui.interact(
            drawing::rect(stage.canvas.frame),
            Id::unique("pasted canvas"),
            Sense::hover(),
        );
        widgets::name(&canvas, Role::Image, "Pasted canvas");
        let response = ui.interact(area, Id::unique("layout stage"), Sense::CLICK | Sense::DRAG);
        let selected = self.editor.selected.filter(|&paste| paste < subject.view.patches.len());
        let grab = |point| {
            let held = selected.filter(|_| subject.is_literal);
            let edges =
                held.and_then(|paste| Some((paste, Grip::of_edges(stage.asked(paste), point)?)));
            // A fully covered paste can be selected in the list, and must then be draggable.
            let covered = held.filter(|&paste| {
                subject.view.seen[paste].is_empty() && stage.asked(paste).holds(point)
            });
            let (paste, grip) =
                edges.or_else(|| Some((covered.or(paste_at(&stage, point))?, Grip::Whole)))?;
            Some((paste, grip, stage.canvas.scale))
        };
        self.editor.handle(ui, &response, subject, grab, actions);

        stage.draw(&mut shapes, self.look);
        if let Some(paste) = selected {
            self.handles(&mut shapes, &stage, paste, subject.is_literal);
        }
        drawing::paint(ui.painter(), shapes, textures);
        let pointer = response.hover_pos().map(Point::from);
        readout(ui, &self.describe(&stage, pointer));
        paste_at(&stage, pointer?).map(Focus::Paste)
    }

    fn handles(&self, shapes: &mut Drawing, stage: &Stage<'_>, paste: usize, can_resize: bool) {
        let ([row, column], whole) =
            (self.editor.gesture.as_ref().map_or([None; 2], |drag| drag.guides), stage.frame);
        let guide = Pen::solid(1.0, Color::LOST);
        if let Some([_, y]) = row.map(|row| stage.canvas.point([0.0, row as f32])) {
            shapes.line([whole.x, y], [whole.right(), y], guide);
        }
        if let Some([x, _]) = column.map(|column| stage.canvas.point([column as f32, 0.0])) {
            shapes.line([x, whole.y], [x, whole.bottom()], guide);
        }
        let Some(frame) = stage.asked(paste).within(whole.grown(8.0)) else { return };
        shapes.border(frame, Pen::solid(1.0, Color::WHITE));
        for spot in (0..9).filter(|&spot| can_resize && spot != 4) {
            let handle =
                Frame::around(frame.at((spot % 3) as f32 / 2.0, (spot / 3) as f32 / 2.0), 3.0);
            shapes.fill(handle.grown(1.0), Color::BACKDROP);
            shapes.fill(handle, Color::WHITE);
        }
    }

    fn describe(&self, stage: &Stage<'_>, pointer: Option<Point>) -> String {
        let view = stage.view;
        let dragged = self.editor.gesture.as_ref().map(|drag| Focus::Paste(drag.paste));
        let on_canvas =
            pointer.filter(|&point| dragged.is_none() && stage.canvas.frame.holds(point));
        let text = match (on_canvas, dragged.or(self.look.focus)) {
            (Some(point), _) => Some(view.describe(stage.canvas.pixel(point))),
            (None, Some(Focus::Paste(paste))) => view.describe_paste(paste),
            (None, Some(Focus::Source(source))) => view.sources.get(source).map(Source::describe),
            (None, _) => None,
        };
        text.unwrap_or_else(|| view.summary())
    }
}
