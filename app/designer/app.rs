//! The window: its panels, and carrying out what they ask for.

use super::action::{Action, Actions, Selection, selected_node};
use super::add_node::{AddNodePopup, Placement};
use super::canvas::{self, Canvas};
use super::command::Command;
use super::document::{Document, Edit, OUTPUTS};
use super::files::Files;
use super::inspector::Inspector;
use super::layout::{self, LayoutInspector, Opening};
use super::preview::PreviewPanel;
use super::{bars, theme};
use eframe::egui::{CentralPanel, Context, Frame, Margin, Panel, Ui, ViewportCommand};
use pasteup_engine::graph::Graph;
use pasteup_engine::preview::Preview;
use std::path::PathBuf;

const ZOOM_STEP: f32 = 1.25;

pub struct Designer {
    document: Document,
    selection: Selection,
    canvas: Canvas,
    inspector: Inspector,
    preview: PreviewPanel,
    layout: Option<LayoutInspector>,
    files: Files,
    add_node: Option<AddNodePopup>,
    /// Why the last thing tried was not done. The next edit or command clears it.
    refusal: Option<String>,
    window_title: String,
}

impl Designer {
    pub fn new(graph: Graph, file: Option<PathBuf>) -> Self {
        Self {
            document: Document::new(canvas::with_positions(graph), file),
            selection: Selection::new(),
            canvas: Canvas::default(),
            inspector: Inspector::default(),
            preview: PreviewPanel::default(),
            layout: None,
            files: Files::default(),
            add_node: None,
            refusal: None,
            window_title: String::new(),
        }
    }

    /// Asks for paths inside the window, as on a desktop that has no file dialogs.
    #[must_use]
    pub fn without_system_dialogs(mut self) -> Self {
        self.files.use_typed_paths();
        self
    }

    pub fn graph(&self) -> &Graph {
        self.document.graph()
    }

    /// Blocks until the preview is up to date, and gives what its panel or the layout inspector shows.
    pub fn wait_for_preview(&mut self) -> Option<&Preview> {
        match &mut self.layout {
            Some(layout) => layout.wait(),
            None => self.preview.wait(),
        }
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        let is_asking = self.files.is_asking() || self.add_node.is_some();
        if let Some(layout) = self.layout.as_mut().filter(|_| !is_asking) {
            layout.take_keys();
        }
        self.layout.take_if(|layout| !layout.stays_open(selected_node(&self.selection)));
        let shortcut = if is_asking { None } else { Command::pressed(&ctx) };
        if shortcut.is_some() {
            // A field hands in its text first, so that Save saves it.
            ctx.memory_mut(|memory| memory.stop_text_input());
        }

        let mut actions = Actions::default();
        self.show_panels(ui, &mut actions);
        if let Some(popup) = &mut self.add_node
            && !popup.show(&ctx, &self.document, &self.canvas, &mut actions)
        {
            self.add_node = None;
        }
        if let Some(command) = shortcut {
            actions.command(command);
        }
        self.carry_out(&ctx, actions);

        let mut actions = Actions::default();
        if let Some((graph, file)) = self.files.show(&ctx, &mut self.document, &mut actions) {
            let files = std::mem::take(&mut self.files);
            *self = Self { files, ..Self::new(graph, file) };
            ctx.request_repaint();
        }
        self.carry_out(&ctx, actions);

        if ctx.dragged_id().is_none() {
            self.document.end_gesture();
        }
        self.update_window_title(&ctx);
    }

    fn show_panels(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (document, selection) = (&self.document, &self.selection);
        let panel =
            |x: i8, y: i8| Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(x, y));
        let window = ui.available_size();
        let hints = self.layout.as_ref().map_or(canvas::HINTS, LayoutInspector::hints);

        Panel::top("menu bar").frame(panel(10, 6)).show(ui, |ui| {
            bars::menu_bar(ui, document, |command| self.is_enabled(command), actions);
        });
        Panel::bottom("status bar")
            .frame(panel(12, 1))
            .show(ui, |ui| bars::status_bar(ui, document, self.preview.ran_on(), hints));
        Panel::right("inspector")
            .frame(panel(0, 0))
            .resizable(true)
            .default_size(376.0)
            .size_range(350.0..=(window.x * 0.5).max(376.0))
            .show(ui, |ui| self.inspector.show(ui, document, selection, actions));
        if let Some(layout) = &mut self.layout {
            let view = ui.available_rect_before_wrap();
            layout.show(ui, document, actions);
            bars::refusal(ui, view, &mut self.refusal);
            return;
        }
        Panel::bottom("preview")
            .frame(panel(12, 8))
            .resizable(true)
            .default_size((window.y * 0.38).round())
            .size_range(150.0..=(window.y * 0.75).max(150.0))
            .show(ui, |ui| self.preview.show(ui, document, selection, actions));
        let has_layout = self.is_enabled(Command::InspectLayout);
        CentralPanel::no_frame().frame(Frame::new().fill(theme::CANVAS)).show(ui, |ui| {
            self.canvas.show(ui, document, selection, actions);
            bars::canvas_tools(ui, &self.canvas, has_layout, actions);
            bars::refusal(ui, self.canvas.view(), &mut self.refusal);
        });
    }

    fn carry_out(&mut self, ctx: &Context, actions: Actions) {
        let actions = actions.into_vec();
        if actions.iter().any(|action| matches!(action, Action::Command(_))) {
            self.refusal = None;
        }
        for action in actions {
            match action {
                Action::Edit(edit) => self.edit(ctx, edit),
                Action::Command(command) => self.run(ctx, command),
                Action::Select(selection) => self.selection = selection,
                Action::Reveal(key) => {
                    self.canvas.reveal(&self.document, &key);
                    self.selection = vec![key];
                }
                Action::OfferNodes(placement) => self.offer_nodes(placement),
                Action::InspectLayout(opening) => self.inspect_layout(ctx, opening),
                Action::Browse(target) => self.files.browse(ctx, &self.document, target),
                Action::Refuse(reason) => self.refusal = Some(reason),
            }
            let nodes = &self.document.graph().nodes;
            self.selection.retain(|key| key == OUTPUTS || nodes.contains_key(key));
            ctx.request_repaint();
        }
    }

    fn edit(&mut self, ctx: &Context, edit: Edit) {
        let renamed = match &edit {
            Edit::RenameNode { to, .. } => Some(to.clone()),
            _ => None,
        };
        self.refusal = self.document.apply(edit, ctx.dragged_id().or(ctx.drag_stopped_id())).err();
        if let (Some(id), None) = (renamed, &self.refusal) {
            self.selection = vec![id];
        }
    }

    fn offer_nodes(&mut self, mut placement: Placement) {
        let is_pulled = placement.wire.is_some();
        placement.wire = placement.wire.or_else(|| selected_node(&self.selection).cloned());
        self.add_node = Some(AddNodePopup::new(placement, is_pulled));
    }

    fn inspect_layout(&mut self, ctx: &Context, opening: Opening) {
        self.selection = vec![opening.node.clone()];
        self.layout = Some(LayoutInspector::open(ctx, &self.preview.previewer, opening));
    }

    fn is_enabled(&self, command: Command) -> bool {
        match command {
            Command::Undo => self.document.can_undo(),
            Command::Redo => self.document.can_redo(),
            Command::Rename => selected_node(&self.selection).is_some(),
            Command::Delete => self.selection.iter().any(|key| key != OUTPUTS),
            Command::InspectLayout => layout::candidate(self.graph(), &self.selection).is_some(),
            // These need the canvas in sight.
            Command::AddNode
            | Command::SelectAll
            | Command::Arrange
            | Command::ZoomIn
            | Command::ZoomOut
            | Command::ZoomToFit => self.layout.is_none(),
            _ => true,
        }
    }

    fn run(&mut self, ctx: &Context, command: Command) {
        if !self.is_enabled(command) {
            return;
        }
        match command {
            Command::New
            | Command::Open
            | Command::OpenExample(_)
            | Command::Save
            | Command::SaveAs
            | Command::Quit => self.files.request(command),
            Command::Undo => self.document.undo(),
            Command::Redo => self.document.redo(),
            Command::AddNode => self.offer_nodes(Placement { pointer: None, wire: None }),
            Command::Rename => self.inspector.begin_rename(),
            Command::Delete => {
                let nodes = self.selection.iter().filter(|key| *key != OUTPUTS);
                self.edit(ctx, Edit::Several(nodes.cloned().map(Edit::RemoveNode).collect()));
            }
            Command::SelectAll => {
                let nodes = self.graph().nodes.keys().cloned();
                self.selection = std::iter::once(OUTPUTS.to_owned()).chain(nodes).collect();
            }
            Command::Arrange => {
                let places = canvas::arranged(&self.document).into_iter();
                let moves = places.map(|(card, position)| Edit::Move { card, position });
                self.edit(ctx, Edit::Several(moves.collect()));
                self.canvas.fit(&self.document);
            }
            Command::ZoomIn => self.canvas.zoom_by(ZOOM_STEP),
            Command::ZoomOut => self.canvas.zoom_by(1.0 / ZOOM_STEP),
            Command::ZoomToFit => self.canvas.fit(&self.document),
            Command::InspectLayout if self.layout.is_some() => self.layout = None,
            Command::InspectLayout => {
                if let Some(node) = layout::candidate(self.graph(), &self.selection) {
                    self.inspect_layout(ctx, self.preview.opening(node));
                }
            }
        }
    }

    fn update_window_title(&mut self, ctx: &Context) {
        let marker = if self.document.is_dirty() { "• " } else { "" };
        let title = format!("{marker}{} – pasteup", self.document.title());
        if title != self.window_title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.window_title = title;
        }
    }
}
