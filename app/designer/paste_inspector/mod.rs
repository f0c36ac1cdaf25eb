//! The paste inspector ("Inspect layout" in the UI). It replaces the canvas and the preview while
//! it is open.

mod arguments;
mod bars;
mod coverage;
mod editing;
mod gesture;
mod side;
mod stage;
mod tools;

use crate::action::Opening;
use crate::action::{Actions, Selection, selected_node};
use crate::background::Worker;
use crate::drawing::{self, Textures};
use crate::preview::{Source, failure, hint};
use crate::theme;
use arguments::LiteralPastes;
use coverage::Coverage;
use editing::{Editor, PasteEdit, Subject};
use eframe::egui::{CentralPanel, Context, Frame, Key, Margin, Modifiers, Panel, Popup, Ui};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::graph::PortRef;
use pasteup_document::Document;
use pasteup_ir::error::{Error, Result};
use pasteup_overlay::bitmaps::Bitmap;
use pasteup_overlay::shape::BitmapId;
use pasteup_overlay::view::{DisplayOptions, View};
use pasteup_runtime::preview::{PickRequest, Place, Preview, Tap};
use std::rc::Rc;

/// The operators that lay out rectangles.
const OPERATORS: [&str; 3] = [arguments::OPERATOR, "Mosaic", "CutMix"];

pub fn is_shown_for(graph: &Graph, id: &str) -> bool {
    graph.nodes.get(id).is_some_and(|node| OPERATORS.contains(&node.operator.as_str()))
}

/// The node to open the inspector on: the selected one if it pastes, or else the first that does.
pub fn candidate<'a>(graph: &'a Graph, selection: &'a Selection) -> Option<&'a String> {
    selected_node(selection)
        .into_iter()
        .chain(graph.nodes.keys())
        .find(|id| is_shown_for(graph, id))
}

type Computed = (Preview, Option<(View, Vec<(BitmapId, Bitmap)>)>);

struct Shown {
    preview: Preview,
    /// `None` for a sample that was not pasted.
    view: Option<View>,
    textures: Textures,
}

pub struct PasteInspector {
    at: Opening,
    ctx: Context,
    worker: Worker<(Source, PickRequest), Computed>,
    shown: Option<Rc<Result<Shown, Error>>>,
    coverage: Coverage,
    shows_coverage: bool,
    look: DisplayOptions,
    /// How many pastes the replay slider shows, or `None` for all.
    replayed: Option<usize>,
    editor: Editor,
    /// Whether the pastes on screen can be edited.
    is_literal: bool,
    /// The edit that a key press requested in this frame.
    pressed: Option<PasteEdit>,
    is_closed: bool,
}

async fn compute(_: &Context, (source, request): &(Source, PickRequest)) -> Result<Computed> {
    let preview = source.in_foreground(request.clone()).await?;
    let view = View::of(&preview);
    Ok((preview, view))
}

impl PasteInspector {
    pub fn open(ctx: &Context, at: Opening) -> Self {
        Self {
            at,
            ctx: ctx.clone(),
            worker: Worker::new(compute),
            shown: None,
            coverage: Coverage::new(),
            shows_coverage: false,
            look: DisplayOptions { annotations: true, ..DisplayOptions::default() },
            replayed: None,
            editor: Editor::default(),
            is_literal: false,
            pressed: None,
            is_closed: false,
        }
    }

    /// The inspector closes when asked to, and when another node is selected.
    pub fn stays_open(&self, selected: Option<&String>) -> bool {
        !self.is_closed && selected == Some(&self.at.node)
    }

    /// The hints for the status bar.
    pub fn hints(&self) -> &'static str {
        match (self.is_literal, self.editor.selected) {
            (true, Some(_)) => {
                "Drag the paste, its edges or its source region  ·  Alt turns snapping off  ·  Arrows nudge"
            }
            (true, None) => {
                "Click or drag a paste  ·  Left and Right step through samples  ·  Esc goes back to the graph"
            }
            (false, _) => {
                "Point at a paste or a source  ·  Left and Right step through samples  ·  Esc goes back to the graph"
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    pub fn wait(&mut self) -> Option<&Preview> {
        self.receive(true);
        self.current().map(|shown| &shown.preview)
    }

    fn current(&self) -> Option<&Shown> {
        self.shown.as_deref()?.as_ref().ok()
    }

    /// Consumes the inspector's keys before the window's shortcuts see them, so that Delete removes
    /// the paste and not the node.
    pub fn take_keys(&mut self) {
        let ctx = self.ctx.clone();
        if ctx.text_edit_focused() {
            return;
        }
        let pressed = |key| ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        if pressed(Key::Delete) | pressed(Key::Backspace) {
            self.pressed = Some(PasteEdit::Delete);
        }
        let is_engaged =
            ctx.memory(|memory| memory.focused().is_some()) || ctx.dragged_id().is_some();
        if is_engaged || Popup::is_any_open(&ctx) {
            return;
        }
        if pressed(Key::Escape) {
            self.is_closed = self.editor.selected.take().is_none();
        }
        let stride = if ctx.input(|input| input.modifiers.shift) { 10 } else { 1 };
        let arrows = [
            (Key::ArrowLeft, [0, -1]),
            (Key::ArrowRight, [0, 1]),
            (Key::ArrowUp, [-1, 0]),
            (Key::ArrowDown, [1, 0]),
        ];
        for (_, [down, across]) in arrows.into_iter().filter(|&(key, _)| pressed(key)) {
            if self.is_literal && self.editor.selected.is_some() {
                self.pressed = Some(PasteEdit::Nudge([down * stride, across * stride]));
            } else {
                self.step_sample(across as isize);
            }
        }
    }

    fn step_sample(&mut self, by: isize) {
        // After an error the length is unknown, and stepping is the way past a bad file.
        let len = self.current().map_or(usize::MAX, |shown| shown.preview.epoch_len);
        self.at.sample = self.at.sample.saturating_add_signed(by).min(len.saturating_sub(1));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        source: &Source,
        actions: &mut Actions,
    ) {
        let panel =
            |x, y| Frame::new().fill(theme::colors().panel).inner_margin(Margin::symmetric(x, y));
        Panel::top("layout heading").frame(panel(10, 6)).show(ui, |ui| self.heading(ui));
        if ui.ctx().dragged_id().or(ui.ctx().drag_stopped_id()).is_none() {
            self.editor.gesture = None;
        }
        self.ask(source);
        self.receive(false);

        let (shown, draft, id) =
            (self.shown.clone(), self.editor.draft.clone(), self.at.node.clone());
        let ready = shown.as_deref().and_then(|shown| shown.as_ref().ok());
        let whole = ready.and_then(|shown| draft.as_ref().or(shown.view.as_ref()));
        Panel::bottom("layout controls")
            .frame(panel(12, 6))
            .show(ui, |ui| self.controls(ui, whole));
        let (pressed, (side, stage)) = (self.pressed.take(), panels(ui));
        self.is_literal = false;
        if self.shows_coverage {
            return self.coverage.show(ui);
        }
        let (Some(ready), Some(whole), Some(node)) =
            (ready, whole, document.graph().nodes.get(&id))
        else {
            stage.show(ui, |ui| match shown.as_deref() {
                Some(Err(error)) => failure(ui, error),
                Some(Ok(_)) => hint(ui, "This sample was not pasted. Step to another."),
                None => hint(ui, "Laying out…"),
            });
            return;
        };

        self.replayed = self.replayed.filter(|&pastes| pastes < whole.patches.len());
        let replay = self.replayed.map(|pastes| whole.replayed(pastes));
        self.is_literal = replay.is_none() && LiteralPastes::is(node, whole);
        let subject = Subject {
            id: &id,
            node,
            batch_size: document.graph().batch_size,
            view: replay.as_ref().unwrap_or(whole),
            is_literal: self.is_literal,
            is_current: draft.is_some() || !self.worker.is_busy(),
        };
        self.editor.selected =
            self.editor.selected.filter(|&paste| paste < subject.view.patches.len());
        if let Some(step) = pressed {
            self.editor.step(step, subject, actions);
        }
        let in_side = side.show(ui, |ui| self.side(ui, subject, &ready.textures, actions)).inner;
        let on_stage = stage.show(ui, |ui| self.stage(ui, subject, &ready.textures, actions)).inner;
        let focus = on_stage.or(in_side).filter(|_| self.editor.gesture.is_none());
        if std::mem::replace(&mut self.look.focus, focus) != focus {
            ui.ctx().request_repaint();
        }
    }

    fn ask(&mut self, source: &Source) {
        let Opening { ref node, epoch, sample } = self.at;
        if self.shows_coverage {
            self.coverage.worker.ask(&self.ctx, (source.clone(), node.clone(), epoch));
        }
        let picks = vec![Place { epoch, number: sample }.into()];
        let request =
            PickRequest { wire: PortRef::first(node), tap: Tap::Wire, picks, layouts: true };
        self.worker.ask(&self.ctx, (source.clone(), request));
    }

    fn receive(&mut self, wait: bool) {
        self.coverage.receive(&self.ctx, wait);
        // The draft is drawn with the current textures, so replies wait until the drag ends.
        if self.editor.gesture.is_some() {
            return;
        }
        let reply = self.worker.take_reply(wait);
        if !self.worker.is_busy() {
            self.editor.draft = None;
        }
        let Some(reply) = reply.filter(|_| self.editor.draft.is_none()) else { return };
        self.shown = Some(Rc::new(reply.outcome.map(|(preview, pasted)| {
            let (view, named_bitmaps) = pasted.unzip();
            Shown {
                preview,
                view,
                textures: drawing::upload(&self.ctx, named_bitmaps.unwrap_or_default()),
            }
        })));
        // Clamp the sample index, as a new data set may have fewer samples.
        self.step_sample(0);
        self.ctx.request_repaint();
    }
}

/// The side panel and the central panel.
fn panels(ui: &Ui) -> (Panel, CentralPanel) {
    let width = (ui.available_width() * 0.34).clamp(270.0, 380.0).round();
    let side = Panel::right("layout side").frame(Frame::new().fill(theme::colors().panel));
    let middle = CentralPanel::no_frame().frame(Frame::new().fill(theme::colors().canvas));
    (side.resizable(false).exact_size(width), middle)
}
