//! Opening and saving, and keeping unsaved work from being lost.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod listing;
#[cfg(not(target_arch = "wasm32"))]
mod picker;
pub mod questions;
mod recovery;
mod stage;
#[cfg(not(target_arch = "wasm32"))]
mod system_dialog;
mod wanted;
mod watch;

#[cfg(target_arch = "wasm32")]
pub use browser::Picker;
#[cfg(not(target_arch = "wasm32"))]
pub use picker::Picker;
pub use recovery::{Orphan, Recovery};
pub use stage::{Intent, Purpose, Stage};
pub use wanted::{Answer, PathRequest};
pub use watch::Watched;

use crate::action::Actions;
use crate::action::PathTarget;
use crate::command::Command;
use eframe::egui::{Context, Ui};
use pasteup_compiler::graph::Graph;
use pasteup_document::{Document, folder_of};
use recovery::Origin;
use std::path::Path;
use watch::Change;

/// Where the open graph came from.
#[derive(Default)]
pub struct Source {
    pub watched: Option<Watched>,
    pub example: Option<&'static str>,
    /// The example right after its reader was pointed at the user's data, if it had no other edits.
    pub retargeted_example: Option<Graph>,
    /// The title of work that was restored after a crash, until it is saved.
    pub restored: Option<String>,
}

impl Source {
    pub fn file(file: Option<&Path>) -> Self {
        // A page has only a copy of the file, so there is nothing to watch.
        let file = file.filter(|_| !super::IN_BROWSER);
        Self {
            watched: file.map(|file| Watched::new(file, watch::text_of(file))),
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Files {
    pub stage: Stage,
    paths_are_typed: bool,
    pub source: Source,
    pub recovery: Option<Recovery>,
    /// The drafts that are offered after a crash.
    pub orphans: Vec<Orphan>,
}

impl Files {
    pub fn use_typed_paths(&mut self) {
        self.paths_are_typed = true;
    }

    pub fn has_modal(&self) -> bool {
        !matches!(self.stage, Stage::Idle | Stage::Quitting) || !self.orphans.is_empty()
    }

    /// Queues an intent. It runs after the frame's edits, so that Save includes them.
    pub fn request(&mut self, intent: Intent) {
        self.stage = Stage::Requested(intent);
    }

    pub fn browse(&mut self, ctx: &Context, document: &Document, target: PathTarget) {
        let wanted = match target {
            PathTarget::Argument { is_file: true, .. }
            | PathTarget::Variable { is_file: true, .. } => PathRequest::file("Choose a file", &[]),
            _ => PathRequest::folder("Choose a folder"),
        };
        self.pick(ctx, document, wanted, Purpose::Fill(target));
    }

    /// Opens a path picker that starts in the graph's folder.
    pub fn picker(&self, ctx: &Context, document: &Document, wanted: PathRequest) -> Picker {
        Picker::new(ctx, wanted, folder_of(document.graph()), self.paths_are_typed)
    }

    pub fn pick(
        &mut self,
        ctx: &Context,
        document: &Document,
        wanted: PathRequest,
        purpose: Purpose,
    ) {
        self.stage = Stage::Picking(Box::new(self.picker(ctx, document, wanted)), purpose);
    }

    /// What the open graph is called.
    pub fn title(&self, document: &Document) -> String {
        match &self.source {
            Source { example: Some(name), .. } => format!("{name} (example)"),
            Source { restored: Some(title), .. } => title.clone(),
            _ => document.title(),
        }
    }

    /// Whether the window's graph is in no file: it is edited or restored, or its file has changed.
    pub fn is_unsaved(&self, document: &Document) -> bool {
        let Source { watched, restored, .. } = &self.source;
        document.is_dirty()
            || restored.is_some()
            || watched.as_ref().is_some_and(Watched::is_only_copy)
    }

    /// Shows a bar if another program has changed the open file.
    pub fn show_file_change(&mut self, ui: &mut Ui, document: &Document, actions: &mut Actions) {
        let Some(watched) = &mut self.source.watched else { return };
        watched.update(ui.ctx());
        let Some(change) = watched.change() else { return };
        let is_edited = document.is_dirty() || self.source.restored.is_some();
        match (questions::show_change_bar(ui, change, &document.title(), is_edited), change) {
            (Some(true), Change::Rewritten) => self.request(Intent::Reload),
            (Some(true), Change::Removed) => actions.command(Command::Save),
            (Some(false), _) => watched.overrule(),
            (None, _) => return,
        }
        ui.ctx().request_repaint();
    }

    /// Keeps a draft of unsaved work, after each gesture. Returns the first failure to write one.
    pub fn update_draft(&mut self, ctx: &Context, document: &Document) -> Option<std::io::Error> {
        let mut recovery = self.recovery.take()?;
        if let Some(orphans) = recovery.orphans(ctx) {
            self.orphans.extend(orphans);
            ctx.request_repaint();
        }
        if !self.is_unsaved(document) || matches!(self.stage, Stage::Quitting) {
            recovery.clear();
        } else if ctx.dragged_id().is_none() {
            recovery.keep(document.graph(), || Origin {
                title: self.title(document),
                file: document.file().and_then(|file| std::path::absolute(file).ok()),
                known_text: self.source.watched.as_ref().and_then(Watched::known_text),
            });
        }
        self.recovery.insert(recovery).failure()
    }
}
