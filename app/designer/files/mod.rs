//! Opening and saving, and keeping unsaved work from being lost.

#[cfg(target_arch = "wasm32")]
mod browser;
mod flow;
#[cfg(not(target_arch = "wasm32"))]
mod listing;
#[cfg(not(target_arch = "wasm32"))]
mod picker;
mod questions;
mod recovery;
mod wanted;
mod watch;

#[cfg(target_arch = "wasm32")]
pub use browser::Picker;
pub use flow::Intent;
#[cfg(not(target_arch = "wasm32"))]
pub use picker::Picker;
pub use recovery::Recovery;
pub use wanted::{Answer, Wanted};

use super::action::Actions;
use super::app::Designer;
use super::command::Command;
use eframe::egui::{Context, Ui};
use flow::{Purpose, Stage};
use pasteup_compiler::graph::Graph;
use pasteup_document::{Document, folder_of};
use recovery::{Origin, Orphan};
use std::path::Path;
use watch::{Change, Watched};

/// Where a picked path goes.
#[derive(Clone, Debug)]
pub enum PathTarget {
    Argument { node: String, name: String, is_file: bool },
    Variable { name: String, is_file: bool },
}

/// Where the open graph came from.
#[derive(Default)]
pub struct Source {
    watched: Option<Watched>,
    pub example: Option<&'static str>,
    /// The example with nothing changed but the data that it reads.
    pub only_pointed: Option<Graph>,
    /// The title of work that was restored after a crash, until it is saved.
    pub restored: Option<String>,
}

impl Source {
    pub fn file(file: Option<&Path>) -> Self {
        // A page has only a copy.
        let file = file.filter(|_| !super::IN_BROWSER);
        Self {
            watched: file.map(|file| Watched::new(file, watch::text_of(file))),
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Files {
    stage: Stage,
    paths_are_typed: bool,
    pub source: Source,
    pub recovery: Option<Recovery>,
    /// What is on offer after a crash.
    orphans: Vec<Orphan>,
}

impl Files {
    pub fn use_typed_paths(&mut self) {
        self.paths_are_typed = true;
    }

    pub fn is_asking(&self) -> bool {
        !matches!(self.stage, Stage::Idle | Stage::Quitting) || !self.orphans.is_empty()
    }

    /// It is carried out after the frame's edits, so that Save saves those.
    pub fn request(&mut self, intent: Intent) {
        self.stage = Stage::Requested(intent);
    }

    pub fn browse(&mut self, ctx: &Context, document: &Document, target: PathTarget) {
        let wanted = match target {
            PathTarget::Argument { is_file: true, .. }
            | PathTarget::Variable { is_file: true, .. } => Wanted::file("Choose a file", &[]),
            _ => Wanted::folder("Choose a folder"),
        };
        self.pick(ctx, document, wanted, Purpose::Fill(target));
    }

    /// Starts to ask for a path, in the graph's folder.
    pub fn picker(&self, ctx: &Context, document: &Document, wanted: Wanted) -> Picker {
        Picker::new(ctx, wanted, folder_of(document.graph()), self.paths_are_typed)
    }

    fn pick(&mut self, ctx: &Context, document: &Document, wanted: Wanted, purpose: Purpose) {
        self.stage = Stage::Picking(Box::new(self.picker(ctx, document, wanted)), purpose);
    }
}

impl Designer {
    /// What the open graph is called.
    pub(super) fn title(&self) -> String {
        match &self.files.source {
            Source { example: Some(name), .. } => format!("{name} (example)"),
            Source { restored: Some(title), .. } => title.clone(),
            _ => self.document.title(),
        }
    }

    /// Whether the window holds work that no file has.
    pub(super) fn is_unsaved(&self) -> bool {
        let Source { watched, restored, .. } = &self.files.source;
        self.document.is_dirty()
            || restored.is_some()
            || watched.as_ref().is_some_and(Watched::is_only_copy)
    }

    pub(super) fn show_file_change(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let Some(watched) = &mut self.files.source.watched else { return };
        watched.update(ui.ctx());
        let Some(change) = watched.change() else { return };
        let is_edited = self.document.is_dirty() || self.files.source.restored.is_some();
        match (questions::tell_of_change(ui, change, &self.document.title(), is_edited), change) {
            (Some(true), Change::Rewritten) => self.files.request(Intent::Reload),
            (Some(true), Change::Removed) => actions.command(Command::Save),
            (Some(false), _) => watched.overrule(),
            (None, _) => return,
        }
        ui.ctx().request_repaint();
    }

    /// Keeps a draft of unsaved work, after each gesture.
    pub(super) fn update_draft(&mut self, ctx: &Context) {
        let Some(mut recovery) = self.files.recovery.take() else { return };
        if let Some(orphans) = recovery.orphans(ctx) {
            self.files.orphans.extend(orphans);
            ctx.request_repaint();
        }
        if !self.is_unsaved() || matches!(self.files.stage, Stage::Quitting) {
            recovery.clear();
        } else if ctx.dragged_id().is_none() {
            recovery.keep(self.graph(), || Origin {
                title: self.title(),
                file: self.document.file().and_then(|file| std::path::absolute(file).ok()),
                known_text: self.files.source.watched.as_ref().and_then(Watched::known_text),
            });
        }
        if let Some(cause) = recovery.failure() {
            self.refusal = Some(format!("Unsaved work would not survive a crash: {cause}"));
        }
        self.files.recovery = Some(recovery);
    }
}
