//! Looking at what the graph gives: the preview, the layout inspector, and their commands.

use super::action::{Actions, selected_node};
use super::app::{Designer, panel_frame};
use super::command::{Command, Entry, Menu, PLAIN, entry};
use super::layout::{self, LayoutInspector, Opening};
use super::preview::PreviewPanel;
use eframe::egui::{Context, Key, Panel, RichText, TextureHandle, Ui};
use lucide_icons::Icon;
use pasteup_engine::preview::{Preview, RanOn};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewCommand {
    /// Opens the layout inspector, or closes it.
    InspectLayout,
}

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    entry(Command::View(ViewCommand::InspectLayout), "Inspect layout", Icon::LayoutDashboard, (Menu::View, 2), &[(PLAIN, Key::I)]),
];

/// What a node gave for the sample on show, for its card.
pub struct Reading {
    /// None for a node that gives no picture.
    pub thumbnail: Option<TextureHandle>,
    /// Such as `224×224×3 U8`, or a few numbers.
    pub summary: String,
    /// Where the node runs. A wire between two devices is a copy.
    pub is_on_gpu: bool,
    /// For one sample, unfused.
    pub time: Option<Duration>,
}

#[derive(Default)]
pub struct Viewer {
    preview: PreviewPanel,
    layout: Option<LayoutInspector>,
}

impl Viewer {
    pub fn reading(&self, _node: &str) -> Option<&Reading> {
        None
    }

    /// The canvas says in each frame which cards are in sight, as only those need readings.
    pub fn set_nodes_in_sight(&mut self, _nodes: Vec<String>) {}

    /// Whether a popup has the keyboard.
    pub fn is_asking(&self) -> bool {
        false
    }

    pub fn covers_canvas(&self) -> bool {
        self.layout.is_some()
    }

    /// What the status bar says in place of the canvas's hints.
    pub fn hints(&self) -> Option<&'static str> {
        self.layout.as_ref().map(LayoutInspector::hints)
    }

    /// Takes its own keys before they count as shortcuts.
    pub fn take_keys(&mut self) {
        if let Some(layout) = &mut self.layout {
            layout.take_keys();
        }
    }

    pub fn show_status(&mut self, ui: &mut Ui) {
        if let Some(ran_on) = self.preview.ran_on() {
            let text = match ran_on {
                RanOn::Cpu => "Preview on the CPU",
                RanOn::Cuda => "Preview on CUDA",
                RanOn::Wgpu => "Preview on wgpu",
            };
            ui.add_space(10.0);
            ui.label(RichText::new(text).small().weak())
                .on_hover_text("`pasteup doctor` says which back ends work here.");
        }
    }
}

impl Designer {
    /// Blocks until the preview is up to date, and gives what its panel or the layout inspector shows.
    pub fn wait_for_preview(&mut self) -> Option<&Preview> {
        match &mut self.viewer.layout {
            Some(layout) => layout.wait(),
            None => self.viewer.preview.wait(),
        }
    }

    pub(super) fn update_viewer(&mut self, _ctx: &Context) {
        self.viewer.layout.take_if(|layout| !layout.stays_open(selected_node(&self.selection)));
    }

    /// Takes a panel below the canvas, or all of its room.
    pub(super) fn show_viewer(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if let Some(layout) = &mut self.viewer.layout {
            return layout.show(ui, &self.document, actions);
        }
        let height = ui.ctx().content_rect().height();
        Panel::bottom("preview")
            .frame(panel_frame(12, 8))
            .resizable(true)
            .default_size((height * 0.38).round())
            .size_range(150.0..=(height * 0.75).max(150.0))
            .show(ui, |ui| self.viewer.preview.show(ui, &self.document, &self.selection, actions));
    }

    pub(super) fn inspect_layout(&mut self, ctx: &Context, opening: Opening) {
        self.selection = vec![opening.node.clone()];
        self.viewer.layout =
            Some(LayoutInspector::open(ctx, &self.viewer.preview.previewer, opening));
    }

    pub(super) fn can_view(&self, command: ViewCommand) -> bool {
        match command {
            ViewCommand::InspectLayout => {
                layout::candidate(self.graph(), &self.selection).is_some()
            }
        }
    }

    pub(super) fn run_view(&mut self, ctx: &Context, command: ViewCommand) {
        match command {
            ViewCommand::InspectLayout if self.viewer.layout.is_some() => self.viewer.layout = None,
            ViewCommand::InspectLayout => {
                if let Some(node) = layout::candidate(self.graph(), &self.selection) {
                    self.inspect_layout(ctx, self.viewer.preview.opening(node));
                }
            }
        }
    }
}
