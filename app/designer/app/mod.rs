//! The shell: it owns the panels, lays them out, and carries out the actions that they push.

mod adding;
mod clipboard;
mod data_sets;
mod dispatch;
mod editing;
mod file_flow;
#[cfg(target_arch = "wasm32")]
mod links;
mod panels;

use crate::action::{Actions, Selection};
use crate::code::CodePanel;
use crate::command::Command;
use crate::debugger::Debugger;
use crate::files::{Files, Source};
use crate::palette::Palette;
use crate::preferences::Preferences;
use crate::running::Runner;
use crate::start::Start;
use crate::viewer::Viewer;
use crate::{canvas, help, theme};
use editing::Editor;
use eframe::egui::{Context, Ui, ViewportCommand};
use pasteup_compiler::graph::Graph;
use pasteup_document::Document;
use pasteup_runtime::preview::Preview;
use std::path::PathBuf;

const NOTICE_SECONDS: f64 = 8.0;

/// The whole window. It owns the document and the panels, and alone changes the document.
pub struct Designer {
    pub(crate) document: Document,
    selection: Selection,
    editor: Editor,
    pub(crate) viewer: Viewer,
    pub(crate) debugger: Debugger,
    code: CodePanel,
    /// The error banner: why the last action was refused. The next edit or command clears it.
    pub(crate) refusal: Option<String>,
    /// The notice banner's text, and the time at which it expires.
    pub(crate) notice: Option<(String, f64)>,
    pub(crate) files: Files,
    pub(crate) start: Start,
    pub(crate) runner: Runner,
    palette: Option<Palette>,
    pub(crate) preferences: Preferences,
    shows_help: bool,
    /// The title last sent to the window, or `None` before the first frame.
    window_title: Option<String>,
}

impl Designer {
    /// A designer that stores no preferences or drafts, unless [`Self::with_storage_dirs`] is called.
    pub fn new(graph: Graph, file: Option<PathBuf>) -> Self {
        let mut files = Files::default();
        files.source = Source::file(file.as_deref());
        Self {
            document: Document::new(canvas::with_positions(graph), file),
            selection: Selection::new(),
            editor: Editor::default(),
            viewer: Viewer::default(),
            debugger: Debugger::default(),
            code: CodePanel::default(),
            refusal: None,
            notice: None,
            files,
            start: Start::default(),
            runner: Runner::default(),
            palette: None,
            preferences: Preferences::default(),
            shows_help: false,
            window_title: None,
        }
    }

    /// Marks the graph as the built-in example `name`.
    #[must_use]
    pub fn as_example(mut self, name: &str) -> Self {
        let mut names = pasteup_assets::EXAMPLES.iter().map(|(known, _)| *known);
        self.files.source.example = names.find(|known| *known == name);
        self
    }

    /// Opens the start panel, with its gallery of examples, beside the graph.
    #[must_use]
    pub fn with_start_panel(mut self) -> Self {
        self.start.is_open = true;
        self
    }

    /// Keeps the preferences under `configuration`, and drafts of unsaved work under `state`.
    #[must_use]
    #[cfg(not(target_arch = "wasm32"))]
    pub fn with_storage_dirs(
        mut self,
        configuration: &std::path::Path,
        state: &std::path::Path,
    ) -> Self {
        self.preferences = Preferences::stored_at(configuration.join("preferences.json"));
        self.files.recovery = Some(super::files::Recovery::stored_at(state.join("drafts")));
        self.viewer.set_backend(self.preferences.backend());
        if let Some(file) = self.document.file() {
            self.preferences.set_recent(file, true);
        }
        self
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

    /// Blocks until the preview is up to date. Returns the preview shown in the viewer or the paste
    /// inspector.
    pub fn wait_for_preview(&mut self) -> Option<&Preview> {
        if let Some(problems) = self.viewer.take_data_problems(true) {
            self.document.set_data_problems(problems);
        }
        self.viewer.wait()
    }

    /// Whether debug mode or the profile waits for its background work.
    pub fn is_debugger_busy(&self) -> bool {
        self.debugger.is_busy()
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        if let (None, Some(theme)) = (&self.window_title, self.preferences.theme()) {
            ctx.set_theme(theme);
            ui.set_style(ctx.global_style());
        }
        theme::follow(&ctx);
        let has_modal = self.has_modal();
        if !has_modal {
            self.viewer.take_keys();
        }
        self.take_drops(&ctx, has_modal);
        self.update_viewer(&ctx);
        let shortcut = if has_modal { None } else { Command::pressed(&ctx) };
        if shortcut.is_some() {
            // The focused text field commits its text first, so that Save includes it.
            ctx.memory_mut(|memory| memory.stop_text_input());
        }

        let mut actions = Actions::default();
        self.show_panels(ui, &mut actions);
        self.show_editor_popups(&ctx, &mut actions);
        match shortcut {
            // The palette opens in this frame, so that it gets the keys typed right after the
            // shortcut.
            Some(Command::Palette) => self.run(&ctx, Command::Palette),
            Some(command) => actions.command(command),
            None => {}
        }
        self.show_palette(&ctx, &mut actions);
        self.dispatch_actions(&ctx, actions);

        let mut actions = Actions::default();
        self.shows_help = self.shows_help && help::show(&ctx);
        self.runner.show(&ctx, &self.document, &self.files);
        self.show_file_dialogs(&ctx, &mut actions);
        self.dispatch_actions(&ctx, actions);

        if ctx.dragged_id().is_none() {
            self.document.end_gesture();
        }
        // A preview of this frame's edits starts now, and not a frame later.
        self.update_viewer(&ctx);
        if let Some(cause) = self.files.update_draft(&ctx, &self.document) {
            self.refusal = Some(format!("Unsaved work would not survive a crash: {cause}"));
        }
        self.update_preferences();
        self.update_window_title(&ctx);
    }

    /// Whether a dialog or a popup has the keyboard.
    fn has_modal(&self) -> bool {
        self.files.has_modal()
            || self.editor.has_modal()
            || self.debugger.has_modal()
            || self.runner.has_modal()
            || self.palette.is_some()
            || self.shows_help
    }

    /// Replaces the open graph, and resets the panels.
    fn replace_graph(
        &mut self,
        ctx: &Context,
        graph: Graph,
        file: Option<PathBuf>,
        source: Source,
    ) {
        self.document = Document::new(canvas::with_positions(graph), file);
        (self.selection, self.editor, self.viewer, self.debugger, self.code) = Default::default();
        self.viewer.set_backend(self.preferences.backend());
        (self.refusal, self.notice) = (None, None);
        self.start.is_open &= source.example.is_some();
        self.files.source = source;
        ctx.request_repaint();
    }

    /// Shows a notice banner for a few seconds.
    pub(crate) fn show_notice(&mut self, ctx: &Context, text: String) {
        self.notice = Some((text, ctx.time() + NOTICE_SECONDS));
    }

    /// What the open graph is called.
    pub(crate) fn title(&self) -> String {
        self.files.title(&self.document)
    }

    /// Whether the graph has unsaved changes.
    pub(crate) fn is_unsaved(&self) -> bool {
        self.files.is_unsaved(&self.document)
    }

    fn update_viewer(&mut self, ctx: &Context) {
        self.viewer.update(ctx, &self.document, &self.selection, self.debugger.is_open());
        if let Some(problems) = self.viewer.take_data_problems(false) {
            self.document.set_data_problems(problems);
            ctx.request_repaint();
        }
    }

    fn update_preferences(&mut self) {
        self.preferences.set_backend(self.viewer.backend());
        if let Some(cause) = self.preferences.failure() {
            self.refusal = Some(format!("Your preferences are not being kept: {cause}"));
        }
    }

    fn update_window_title(&mut self, ctx: &Context) {
        let marker = if self.is_unsaved() { "• " } else { "" };
        let title = format!("{marker}{} – pasteup", self.title());
        if self.window_title.as_ref() != Some(&title) {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.window_title = Some(title);
        }
    }
}
