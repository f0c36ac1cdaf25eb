//! The viewer, which previews the graph's results and hosts the paste inspector.

mod backends;
mod bars;
mod charts;
mod compare;
mod cursor;
mod draws;
mod files;
mod panel;
mod readers;
mod readings;
mod samples;
mod scan;
mod statistics;
mod subject;

pub use readings::Reading;
#[cfg(target_arch = "wasm32")]
pub use scan::ScanService;

use crate::action::{Action, Actions, Opening, Selection, selected_node};
use crate::background::LatestReply;
use crate::command::{Command, View, ViewCommand};
use crate::context::PanelContext;
use crate::paste_inspector::{self, PasteInspector};
use crate::preview::{Engine, Loupe, Source};
use crate::widgets::panel_frame;
use crate::{theme, widgets};
use cursor::Cursor;
use eframe::egui::{CentralPanel, Context, Key, Modifiers, Panel, Popup, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_document::Document;
use pasteup_ir::error::Problem;
use pasteup_runtime::preview::{Place, Preview, PreviewSample};
use pasteup_runtime::run::Backend;
use samples::{Samples, SamplesRequest};

const MIN_HEIGHT: f32 = 196.0;

pub struct Viewer {
    source: Source,
    /// The document's revision that `source` has.
    revision: Option<u64>,
    backends: backends::Backends,
    view: View,
    cursor: Cursor,
    /// The port or output that was last picked.
    picked_wire: PortRef,
    /// The rows that the user has added to the grid's default, or removed if negative.
    more_rows: i32,
    is_annotated: bool,
    /// Whether the draws are listed: `[0]` in the one-sample views, `[1]` in the grid views.
    lists_draws: [bool; 2],
    is_maximised: bool,
    is_roomy: bool,
    is_hovered: bool,
    /// Whether the panel last had a wire to show.
    has_subject: bool,
    samples: LatestReply<SamplesRequest, Samples>,
    readers: readers::Readers,
    readings: readings::Readings,
    compare: compare::Compare,
    loupe: Loupe,
    files: files::Files,
    statistics: statistics::Statistics,
    scanner: scan::Scanner,
    layout: Option<PasteInspector>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self {
            source: Source::new(Engine::new(Backend::Auto)),
            revision: None,
            backends: Default::default(),
            view: View::default(),
            cursor: Cursor::default(),
            picked_wire: PortRef::default(),
            more_rows: 0,
            is_annotated: true,
            lists_draws: [true, false],
            is_maximised: false,
            is_roomy: true,
            is_hovered: false,
            has_subject: true,
            samples: LatestReply::new(samples::compute),
            readers: Default::default(),
            readings: Default::default(),
            compare: Default::default(),
            loupe: Loupe::default(),
            files: Default::default(),
            statistics: Default::default(),
            scanner: Default::default(),
            layout: None,
        }
    }
}

impl Viewer {
    pub fn reading(&self, node: &str) -> Option<&Reading> {
        self.readings.get(node)
    }

    /// Sets which cards are visible, as only those need readings. The canvas calls it every frame.
    pub fn set_visible_nodes(&mut self, nodes: Vec<String>) {
        self.readings.in_sight = nodes;
    }

    /// The back end that the user chose. It may be unavailable.
    pub fn backend(&self) -> Backend {
        self.backends.chosen
    }

    pub fn set_backend(&mut self, backend: Backend) {
        if std::mem::replace(&mut self.backends.chosen, backend) != backend {
            self.source.engine = self.source.engine.on(backend);
            self.backends.ran_on = None;
        }
    }

    /// Drops all caches: file listings, files and computed previews.
    pub fn reload(&mut self) {
        self.source.engine = Engine::new(self.backend());
        self.scanner.mark_stale();
    }

    /// Whether no preview is being computed, so that other work may start.
    pub fn is_idle(&self) -> bool {
        !self.samples.worker.is_busy() && !self.layout.as_ref().is_some_and(PasteInspector::is_busy)
    }

    /// A one-line summary of the view, for screen readers.
    #[cfg(target_arch = "wasm32")]
    pub fn summary(&self) -> String {
        match self.samples.reply.as_ref().map(|reply| &reply.outcome) {
            _ if self.layout.is_some() => "Layout inspector".to_owned(),
            _ if self.view == View::Scan => self.scanner.summary().unwrap_or("No scan".to_owned()),
            Some(Ok(_)) => self.backends.caption(),
            Some(Err(error)) => format!("No preview: {error}"),
            None => "No preview".to_owned(),
        }
    }

    pub fn has_answered(&self) -> bool {
        self.samples.reply.is_some() || !self.has_subject
    }

    pub fn covers_canvas(&self) -> bool {
        self.layout.is_some() || self.is_maximised
    }

    /// What the status bar says in place of the canvas's hints.
    pub fn hints(&self) -> Option<&'static str> {
        let own = match self.view {
            View::Batch | View::Variations => {
                "Click a sample to follow it on the cards  ·  Double-click to look closer"
            }
            View::Compare | View::Pixels => {
                "Wheel zooms  ·  Drag pans  ·  Double-click for pixel values  ·  Left and Right step"
            }
            View::Files => "Click a file to pin it  ·  Enter takes the first match",
            View::Statistics => "Point at a bar or a dot for its count",
            View::Scan => "Click a finding to pin its sample  ·  Up and Down step",
        };
        let own = (self.is_maximised || self.is_hovered).then_some(own);
        self.layout.as_ref().map(PasteInspector::hints).or(own)
    }

    /// Takes the paste inspector's keys before they count as shortcuts.
    pub fn take_keys(&mut self) {
        if let Some(layout) = &mut self.layout {
            layout.take_keys();
        }
    }

    fn take_panel_keys(&mut self, ctx: &Context) {
        let is_engaged =
            ctx.memory(|memory| memory.focused().is_some() || memory.top_modal_layer().is_some());
        if is_engaged || Popup::is_any_open(ctx) || !(self.is_hovered || self.is_maximised) {
            return;
        }
        let pressed = |key| ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let by = isize::from(pressed(Key::ArrowRight)) - isize::from(pressed(Key::ArrowLeft));
        if self.view == View::Scan {
            let by = by + isize::from(pressed(Key::ArrowDown)) - isize::from(pressed(Key::ArrowUp));
            if by != 0
                && let Some(name) = self.scanner.step(by)
            {
                self.cursor.pinned = Some(name);
            }
        } else if by != 0 && (self.cursor.pinned.is_none() || self.view == View::Variations) {
            self.step(by);
        }
        if self.is_maximised && pressed(Key::Escape) {
            self.is_maximised = false;
            ctx.request_repaint();
        }
    }

    pub fn show_status(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if let Some(backend) = self.backends.show(ui) {
            self.set_backend(backend);
            ui.ctx().request_repaint();
        }
        if let Some(fraction) = self.scanner.progress() {
            let text = format!("Scanning: {:.0}%", (fraction * 100.0).floor());
            if widgets::status_button(ui, (theme::colors().accent, Icon::ListChecks), &text) {
                actions.command(Command::View(ViewCommand::Open(View::Scan)));
            }
        }
    }

    fn open(&mut self, view: View) {
        self.view = view;
        self.files.wants_focus = view == View::Files;
    }

    fn can_pin(&self) -> bool {
        self.cursor.pinned.is_some()
            || self.shown_sample().is_some_and(|one| !one.source.is_empty())
    }

    fn toggle_pin(&mut self) {
        let shown = self.shown_sample().map(|sample| (sample.place(), sample.source.clone()));
        match (self.cursor.pinned.take(), shown) {
            (None, Some((_, file))) => self.cursor.pinned = Some(file),
            // Unpinning keeps the same sample shown.
            (Some(_), Some((place, _))) => self.cursor.go_to(place),
            (_, None) => {}
        }
    }

    /// Blocks until the preview is up to date. Returns the preview shown in the viewer or the paste
    /// inspector.
    pub fn wait(&mut self) -> Option<&Preview> {
        self.backends.wait();
        self.compare.wait();
        self.loupe.wait();
        self.files.wait();
        self.statistics.receive(true);
        self.samples.receive(true);
        self.readings.receive(true);
        match &mut self.layout {
            Some(layout) => layout.wait(),
            None => self.samples.answer().map(|(_, samples)| &samples.gallery.preview),
        }
    }

    /// Receives replies, and sends the requests that the document now needs.
    pub fn update(
        &mut self,
        ctx: &Context,
        document: &Document,
        selection: &Selection,
        is_debugging: bool,
    ) {
        self.layout.take_if(|layout| !layout.stays_open(selected_node(selection)));
        self.is_maximised &= !is_debugging;
        let is_shown = self.layout.is_none() && !is_debugging;
        self.is_hovered &= is_shown;
        self.samples.receive(false);
        self.scanner.update(document);
        let revision = Some(document.revision());
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.source.set_graph(document.graph(), document.allows_code());
            // Only a drag repeats the last request at once. Any other edit may also have changed
            // the selection, and so the wire.
            let is_dragging = is_shown && ctx.dragged_id().is_some();
            if let Some(last) = self.samples.worker.latest().filter(|_| is_dragging) {
                let question = SamplesRequest { source: self.source.clone(), ..last.clone() };
                self.samples.worker.ask(ctx, question);
            }
        }
        self.readings.receive(false);
        // Background queries wait until the panel has requested this graph's preview.
        let is_asked = self.samples.worker.latest().is_some_and(|last| last.source == self.source);
        let is_waiting = is_shown && !is_asked && self.has_subject;
        if self.is_idle() && !is_waiting && !self.covers_canvas() {
            self.readings.ask(ctx, &self.source, self.cursor.pick());
        }
        if self.is_idle() && !is_waiting {
            self.readers.ask(ctx, &self.source);
        }
    }

    /// The problems that the readers have found in their data, if new ones have come.
    pub fn take_data_problems(&mut self, wait: bool) -> Option<Vec<Problem>> {
        self.readers.receive(&self.source, wait)
    }

    /// Shows the viewer in a panel below the canvas, or in the canvas's place.
    pub fn show(&mut self, ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
        let PanelContext { document, selection, .. } = *context;
        if let Some(layout) = &mut self.layout {
            return layout.show(ui, document, &self.source, actions);
        }
        let is_maximised = self.is_maximised;
        let show = |ui: &mut Ui| {
            self.take_panel_keys(ui.ctx());
            self.show_panel(ui, document, selection, actions);
        };
        if is_maximised {
            CentralPanel::no_frame().frame(panel_frame(12, 8)).show(ui, show);
            return;
        }
        let height = ui.ctx().content_rect().height();
        Panel::bottom("preview")
            .frame(panel_frame(12, 8))
            .resizable(true)
            .default_size((height * 0.4).round())
            .size_range(MIN_HEIGHT..=(height * 0.75).max(MIN_HEIGHT))
            .show(ui, show);
    }

    pub fn inspect_layout(&mut self, ctx: &Context, opening: Opening) {
        self.layout = Some(PasteInspector::open(ctx, opening));
    }

    pub fn can_run(
        &self,
        command: ViewCommand,
        document: &Document,
        selection: &Selection,
        is_debugging: bool,
    ) -> bool {
        match command {
            ViewCommand::InspectLayout => {
                paste_inspector::candidate(document.graph(), selection).is_some()
            }
            ViewCommand::Pin => self.can_pin(),
            ViewCommand::Open(_) | ViewCommand::Scan | ViewCommand::Maximise => !is_debugging,
        }
    }

    /// Returns an action for the shell, if the command needs one.
    pub fn run(
        &mut self,
        ctx: &Context,
        command: ViewCommand,
        document: &Document,
        selection: &Selection,
    ) -> Option<Action> {
        match command {
            ViewCommand::Open(view) => {
                self.layout = None;
                self.open(view);
            }
            ViewCommand::Scan => {
                self.scanner.start(ctx, document);
                self.layout = None;
                self.open(View::Scan);
            }
            ViewCommand::Pin => self.toggle_pin(),
            ViewCommand::Maximise => self.is_maximised ^= true,
            ViewCommand::InspectLayout if self.layout.is_some() => self.layout = None,
            ViewCommand::InspectLayout => {
                let shown = self.shown_sample().map(PreviewSample::place);
                let Place { epoch, number } = shown.unwrap_or(self.cursor.place);
                let node = paste_inspector::candidate(document.graph(), selection)?.clone();
                return Some(Action::InspectLayout(Opening { node, epoch, sample: number }));
            }
        }
        None
    }
}
