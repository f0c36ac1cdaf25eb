//! The window: its panels, and carrying out what they ask for.

use super::action::{Action, Actions, Selection};
use super::command::Command;
use super::debugger::Debugger;
use super::document::Document;
use super::editor::Editor;
use super::files::Files;
use super::viewer::Viewer;
use super::{bars, canvas, theme};
use eframe::egui::{Context, Frame, Margin, Panel, Ui, ViewportCommand};
use pasteup_engine::graph::Graph;
use std::path::PathBuf;

/// Each part of the window adds its own methods, in its own module.
pub struct Designer {
    pub(super) document: Document,
    pub(super) selection: Selection,
    pub(super) editor: Editor,
    pub(super) viewer: Viewer,
    pub(super) debugger: Debugger,
    /// Why the last thing tried was not done. The next edit or command clears it.
    pub(super) refusal: Option<String>,
    pub(super) files: Files,
    window_title: String,
}

pub fn panel_frame(margin_x: i8, margin_y: i8) -> Frame {
    Frame::new().fill(theme::colors().panel).inner_margin(Margin::symmetric(margin_x, margin_y))
}

impl Designer {
    pub fn new(graph: Graph, file: Option<PathBuf>) -> Self {
        Self {
            document: Document::new(canvas::with_positions(graph), file),
            selection: Selection::new(),
            editor: Editor::default(),
            viewer: Viewer::default(),
            debugger: Debugger::default(),
            refusal: None,
            files: Files::default(),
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

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        theme::follow(&ctx);
        let is_asking = self.files.is_asking()
            || self.editor.is_asking()
            || self.viewer.is_asking()
            || self.debugger.is_asking();
        if !is_asking {
            self.viewer.take_keys();
        }
        self.update_viewer(&ctx);
        let shortcut = if is_asking { None } else { Command::pressed(&ctx) };
        if shortcut.is_some() {
            // A field hands in its text first, so that Save saves it.
            ctx.memory_mut(|memory| memory.stop_text_input());
        }

        let mut actions = Actions::default();
        self.show_panels(ui, &mut actions);
        self.show_editor_popups(&ctx, &mut actions);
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
        // A preview of this frame's edits starts now, and not a frame later.
        self.update_viewer(&ctx);
        self.update_window_title(&ctx);
    }

    fn show_panels(&mut self, ui: &mut Ui, actions: &mut Actions) {
        Panel::top("menu bar").frame(panel_frame(10, 6)).show(ui, |ui| {
            bars::menu_bar(ui, &self.document, |command| self.is_enabled(command), actions);
        });
        let hints = self.viewer.hints().unwrap_or(canvas::HINTS);
        Panel::bottom("status bar").frame(panel_frame(12, 1)).show(ui, |ui| {
            bars::status_bar(ui, &self.document, hints, |ui| self.viewer.show_status(ui));
        });
        self.show_inspector(ui, actions);
        let mut view = ui.available_rect_before_wrap();
        self.show_debugger(ui, actions);
        if !self.debugger.is_open() || self.viewer.covers_canvas() {
            self.show_viewer(ui, actions);
        }
        if !self.viewer.covers_canvas() {
            view = ui.available_rect_before_wrap();
            self.show_canvas(ui, actions);
        }
        bars::refusal(ui, view, &mut self.refusal);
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
                Action::Reveal(key) => self.reveal(key),
                Action::OfferNodes(placement) => self.offer_nodes(placement),
                Action::InspectLayout(opening) => self.inspect_layout(ctx, opening),
                Action::Browse(target) => self.files.browse(ctx, &self.document, target),
                Action::Refuse(reason) => self.refusal = Some(reason),
            }
            self.prune_selection();
            ctx.request_repaint();
        }
    }

    pub(super) fn is_enabled(&self, command: Command) -> bool {
        match command {
            Command::Edit(command) => self.can_edit(command),
            Command::View(command) => self.can_view(command),
            Command::Debug(command) => self.can_debug(command),
            _ => true,
        }
    }

    fn run(&mut self, ctx: &Context, command: Command) {
        if !self.is_enabled(command) {
            return;
        }
        match command {
            Command::Edit(command) => self.run_edit(ctx, command),
            Command::View(command) => self.run_view(ctx, command),
            Command::Debug(command) => self.run_debug(ctx, command),
            Command::Theme(theme) => ctx.set_theme(theme),
            command => self.files.request(command),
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
