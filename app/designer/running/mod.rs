//! Running the graph from the window, and exporting it to be run elsewhere.

mod export;
mod form;
mod job;
mod service;
mod snippets;

#[cfg(target_arch = "wasm32")]
pub use service::RunService;

use crate::files::{Files, Picker};
use crate::{IN_BROWSER, theme, widgets};
use eframe::egui::{Context, Ui};
use job::Job;
use lucide_icons::Icon;
use pasteup_compiler::graph::Graph;
use pasteup_data::path::resolve;
use pasteup_document::{Document, folder_of};
use pasteup_runtime::output::Format;
use pasteup_runtime::run::Backend;
use service::Outcome;
use std::path::{Path, PathBuf};

/// A run's settings, which mirror the flags of `pasteup run`.
#[derive(Clone)]
struct Settings {
    /// The output folder, as it was typed.
    folder: String,
    format: Format,
    count: u32,
    /// Whether `count` is of batches, or else of epochs.
    counts_batches: bool,
    backend: Backend,
    /// Whether bad samples are skipped, or else end the run.
    skips_errors: bool,
    /// Follows [`Document::allows_code`].
    allows_code: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (folder, backend) = ("out".to_owned(), Backend::Auto);
        Self {
            folder,
            format: Format::Npy,
            count: 1,
            counts_batches: IN_BROWSER,
            backend,
            skips_errors: false,
            allows_code: false,
        }
    }
}

impl Settings {
    /// The output folder, or `None` to write nothing. A relative path starts at the graph's folder.
    fn out(&self, graph: &Graph) -> Option<PathBuf> {
        let folder = Some(self.folder.trim()).filter(|folder| !folder.is_empty())?;
        Some(resolve(&folder_of(graph), Path::new(folder)))
    }
}

#[derive(Default)]
enum Dialog {
    #[default]
    Closed,
    Run,
    PickingFolder(Box<Picker>),
    Export(export::Export),
}

#[derive(Default)]
pub struct Runner {
    dialog: Dialog,
    settings: Settings,
    /// The run that is going on, or the last one.
    job: Option<Job>,
    /// Whether the user wanted to quit during the run.
    holds_quit: bool,
}

impl Runner {
    pub fn has_modal(&self) -> bool {
        !matches!(self.dialog, Dialog::Closed)
    }

    /// Whether a run is going on that has not been told to stop.
    pub fn is_running(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.outcome.is_none() && !job.is_stopping())
    }

    /// The message for the last run's outcome, once it has ended.
    #[cfg(target_arch = "wasm32")]
    pub fn verdict(&self) -> Option<String> {
        self.job.as_ref().and_then(|job| job.outcome.as_ref().map(|_| form::verdict(job).1))
    }

    pub fn show_run(&mut self) {
        (self.dialog, self.holds_quit) = (Dialog::Run, false);
    }

    pub fn hold_quit(&mut self) {
        (self.dialog, self.holds_quit) = (Dialog::Run, true);
    }

    pub fn show_export(&mut self) {
        self.dialog = Dialog::Export(export::Export::default());
    }

    /// Shows the run's progress or outcome in the status bar, while its dialog is closed.
    pub fn show_status(&mut self, ui: &mut Ui) {
        let Some(job) = self.job.as_ref().filter(|_| matches!(self.dialog, Dialog::Closed)) else {
            return;
        };
        let colors = theme::colors();
        let (icon, color, text) = match &job.outcome {
            None => (Icon::Play, colors.accent, format!("Running: {:.0}%", job.fraction() * 100.0)),
            Some(Outcome::Finished) => (Icon::CircleCheck, colors.good, "The run is done".into()),
            Some(_) => (Icon::CircleAlert, colors.warning, "The run has stopped".into()),
        };
        if widgets::status_button(ui, (color, icon), &text) {
            self.show_run();
        }
    }

    /// Follows the run, and shows the dialog that is open. `files` makes the folder picker.
    pub fn show(&mut self, ctx: &Context, document: &Document, files: &Files) {
        self.settings.allows_code = document.allows_code();
        if let Some(job) = &mut self.job {
            job.update();
        }
        let dialog = std::mem::take(&mut self.dialog);
        let before = std::mem::discriminant(&dialog);
        self.dialog = match dialog {
            Dialog::Closed => Dialog::Closed,
            Dialog::Run => self.show_run_form(ctx, document, files),
            Dialog::PickingFolder(picker) => self.pick_run_folder(ctx, picker),
            Dialog::Export(export) => self.show_export_dialog(ctx, document, export),
        };
        if std::mem::discriminant(&self.dialog) != before {
            ctx.request_repaint();
        }
    }
}

/// Shows the graph's first error or warning, and a note if it reads the built-in scenes. Returns
/// whether a run can start.
fn show_cautions(ui: &mut Ui, document: &Document) -> bool {
    let (colors, graph) = (theme::colors(), document.graph());
    let error = document.checked().problems.iter().find(|problem| problem.is_error());
    if let Some(error) = error {
        let text = format!("The graph can't run yet: {error}");
        widgets::message(ui, (colors.error, Icon::CircleAlert), &text);
    }
    let mut warnings = document.problems().iter().filter(|problem| !problem.is_error());
    if let (Some(first), None) = (warnings.next(), error) {
        let text = match warnings.count() {
            0 => format!("Warning: {first}"),
            more => format!("Warning: {first} (and {more} more)"),
        };
        widgets::message(ui, theme::problem_look(first), &text);
    }
    let arguments = graph.nodes.values().flat_map(|node| node.arguments.values());
    let mut values = arguments.chain(graph.variables.values());
    if values
            .any(|value| matches!(value, pasteup_compiler::graph::Value::Text(text) if text.starts_with("builtin:")))
        {
            let text = "This graph reads the built-in scenes. For your own images, drop their \
                        folder on the window first.";
            widgets::message(ui, (colors.muted, Icon::Info), text);
        }
    error.is_none()
}
