//! The window: its panels, and carrying out what they ask for.

use super::action::{Action, Actions, Selection};
use super::code::CodePanel;
use super::command::Command;
use super::debugger::Debugger;
use super::editor::{EditCommand, Editor};
use super::files::{Files, Intent, Source};
use super::palette::Palette;
use super::preferences::Preferences;
use super::running::Runner;
use super::start::Start;
use super::viewer::Viewer;
use super::{canvas, help, theme};
use eframe::egui::{Context, Frame, Margin, Panel, Ui, ViewportCommand};
use pasteup_compiler::graph::Graph;
use pasteup_document::Document;
use std::path::PathBuf;

const NOTICE_SECONDS: f64 = 8.0;

/// Each part of the window adds its own methods, in its own module.
pub struct Designer {
    pub(super) document: Document,
    pub(super) selection: Selection,
    pub(super) editor: Editor,
    pub(super) viewer: Viewer,
    pub(super) debugger: Debugger,
    pub(super) code: CodePanel,
    /// Why the last thing tried was not done. The next edit or command clears it.
    pub(super) refusal: Option<String>,
    /// What has just been done, and until when to say so.
    pub(super) notice: Option<(String, f64)>,
    pub(super) files: Files,
    pub(super) start: Start,
    pub(super) runner: Runner,
    pub(super) palette: Option<Palette>,
    pub(super) preferences: Preferences,
    shows_help: bool,
    /// `None` before the first frame.
    window_title: Option<String>,
}

pub fn panel_frame(margin_x: i8, margin_y: i8) -> Frame {
    Frame::new().fill(theme::colors().panel).inner_margin(Margin::symmetric(margin_x, margin_y))
}

impl Designer {
    /// It keeps no preferences and no drafts, unless it is told [where](Self::remembering_in).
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

    /// Says that the graph is the example of this name.
    #[must_use]
    pub fn as_example(mut self, name: &str) -> Self {
        let mut names = pasteup_assets::EXAMPLES.iter().map(|(known, _)| *known);
        self.files.source.example = names.find(|known| *known == name);
        self
    }

    /// Begins with the gallery beside the graph.
    #[must_use]
    pub fn with_start_panel(mut self) -> Self {
        self.start.is_open = true;
        self
    }

    /// Keeps the preferences in one folder, and drafts of unsaved work in the other.
    #[must_use]
    #[cfg(not(target_arch = "wasm32"))]
    pub fn remembering_in(
        mut self,
        configuration: &std::path::Path,
        state: &std::path::Path,
    ) -> Self {
        self.preferences = Preferences::kept_in(configuration.join("preferences.json"));
        self.files.recovery = Some(super::files::Recovery::kept_in(state.join("drafts")));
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

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        if let (None, Some(theme)) = (&self.window_title, self.preferences.theme()) {
            ctx.set_theme(theme);
            ui.set_style(ctx.global_style());
        }
        theme::follow(&ctx);
        let is_asking = self.is_asking();
        if !is_asking {
            self.viewer.take_keys();
        }
        self.take_drops(&ctx, is_asking);
        self.update_viewer(&ctx);
        let shortcut = if is_asking { None } else { Command::pressed(&ctx) };
        if shortcut.is_some() {
            // A field hands in its text first, so that Save saves it.
            ctx.memory_mut(|memory| memory.stop_text_input());
        }

        let mut actions = Actions::default();
        self.show_panels(ui, &mut actions);
        self.show_editor_popups(&ctx, &mut actions);
        match shortcut {
            // At once, so that it gets what a quick typist has added since.
            Some(Command::Palette) => self.run(&ctx, Command::Palette),
            Some(command) => actions.command(command),
            None => {}
        }
        self.show_palette(&ctx, &mut actions);
        self.carry_out(&ctx, actions);

        let mut actions = Actions::default();
        self.shows_help = self.shows_help && help::show(&ctx);
        self.show_runner(&ctx);
        self.show_file_dialogs(&ctx, &mut actions);
        self.carry_out(&ctx, actions);

        if ctx.dragged_id().is_none() {
            self.document.end_gesture();
        }
        // A preview of this frame's edits starts now, and not a frame later.
        self.update_viewer(&ctx);
        self.update_draft(&ctx);
        self.update_preferences();
        self.update_window_title(&ctx);
    }

    /// Whether a dialog or a popup has the keyboard.
    pub(super) fn is_asking(&self) -> bool {
        self.files.is_asking()
            || self.editor.is_asking()
            || self.debugger.is_asking()
            || self.runner.is_asking()
            || self.palette.is_some()
            || self.shows_help
    }

    fn show_panels(&mut self, ui: &mut Ui, actions: &mut Actions) {
        Panel::top("menu bar")
            .frame(panel_frame(10, 6))
            .show(ui, |ui| self.show_menu_bar(ui, actions));
        self.show_file_change(ui, actions);
        self.ask_about_code(ui, actions);
        Panel::bottom("status bar")
            .frame(panel_frame(8, 1))
            .show(ui, |ui| self.show_status_bar(ui, actions));
        self.start.is_open &= self.selection.is_empty();
        if self.start.is_open {
            self.show_start(ui, actions);
        } else {
            self.show_inspector(ui, actions);
        }
        let mut view = ui.available_rect_before_wrap();
        self.show_debugger(ui, actions);
        if !self.debugger.is_open() || self.viewer.covers_canvas() {
            self.show_viewer(ui, actions);
        }
        if !self.viewer.covers_canvas() {
            self.show_code(ui, actions);
            view = ui.available_rect_before_wrap();
            self.show_canvas(ui, actions);
        }
        self.show_banner(ui, view);
    }

    fn carry_out(&mut self, ctx: &Context, actions: Actions) {
        let actions = actions.into_vec();
        if actions.iter().any(|action| matches!(action, Action::Command(_))) {
            (self.refusal, self.notice) = (None, None);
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
                Action::EditCode(language) => self.code.open(language),
                Action::Tell(text) => self.tell(ctx, text),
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
        // That list is in the inspector.
        self.start.is_open &= command != Command::Edit(EditCommand::ShowProblems);
        match command {
            Command::Edit(command) => self.run_edit(ctx, command),
            Command::View(command) => self.run_view(ctx, command),
            Command::Debug(command) => self.run_debug(ctx, command),
            Command::New => self.files.request(Intent::New),
            Command::Open => self.files.request(Intent::Open),
            Command::OpenExample(name) => self.files.request(Intent::OpenExample(name)),
            Command::OpenRecent(index) => {
                if let Some(file) = self.preferences.recent().nth(index) {
                    self.files.request(Intent::OpenFile(file.to_owned()));
                }
            }
            Command::OpenData => self.files.request(Intent::OpenData),
            Command::OpenLabels => self.files.request(Intent::OpenLabels),
            Command::Save => self.files.request(Intent::Save),
            Command::SaveAs => self.files.request(Intent::SaveAs),
            Command::CopyLink => {
                #[cfg(target_arch = "wasm32")]
                self.copy_link(ctx);
            }
            Command::Export => self.files.request(Intent::Export),
            Command::Quit => self.files.request(Intent::Quit),
            Command::Start => {
                self.start.is_open ^= true;
                self.selection.clear();
            }
            Command::Run => self.runner.show_run(),
            Command::Palette => self.palette = Some(Palette::default()),
            Command::Help => self.shows_help = true,
            Command::Theme(theme) => {
                ctx.set_theme(theme);
                self.preferences.set_theme(theme);
            }
        }
    }

    /// Puts the open graph away, with all that the panels know of it.
    pub(super) fn replace_graph(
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

    /// Says for a few seconds what has been done.
    pub(super) fn tell(&mut self, ctx: &Context, text: String) {
        self.notice = Some((text, ctx.time() + NOTICE_SECONDS));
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
