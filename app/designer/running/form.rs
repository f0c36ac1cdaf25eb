//! The dialog from which a run is started and watched.

use super::job::Job;
use super::service::{ARCHIVE, Outcome};
use super::{Dialog, Runner, Settings, show_cautions};
use crate::files::{Answer, Files, PathRequest, Picker};
use crate::platform::BACKENDS;
use crate::widgets::{self, NumberField, button_row, counted};
use crate::{IN_BROWSER, WGPU, desktop_or_browser, theme};
use eframe::egui::{
    Align, Color32, Context, Layout, Margin, ProgressBar, RichText, ScrollArea, TextEdit, Ui, vec2,
};
use lucide_icons::Icon;
use pasteup_document::Document;
use pasteup_runtime::output::Format;
use pasteup_runtime::run::Backend;

const LABEL_WIDTH: f32 = 72.0;

const FORMATS: [(Format, &str, &str); 4] = [
    (Format::Npy, "npy", "Every output exactly as it trains, a file for each sample."),
    (Format::Png, "PNG", "Images as images, without their normalisation. The rest as npy."),
    (Format::Coco, "COCO", "An augmented data set: images and an instances.json."),
    (Format::Yolo, "YOLO", "An augmented data set: images, label files and a data.yaml."),
];

const ON_ERROR: [(bool, &str, &str); 2] = [
    (false, "Stop", "The first bad sample, such as a broken file, ends the run."),
    (true, "Skip", "The next good sample takes a bad one's place, marked as padding."),
];

enum Choice {
    Browse,
    Start { overwrite: bool },
    Close,
}

impl Runner {
    pub(super) fn show_run_form(
        &mut self,
        ctx: &Context,
        document: &Document,
        files: &Files,
    ) -> Dialog {
        let form = widgets::wide_dialog(
            ctx,
            desktop_or_browser("Run the graph", "Run and download"),
            500.0,
            |ui| self.fill_run_form(ui, document),
        );
        let dismissed = form.should_close().then_some(Choice::Close);
        match form.inner.or(dismissed) {
            Some(Choice::Browse) => {
                let wanted = PathRequest::new_folder("Choose a new or empty folder");
                Dialog::PickingFolder(Box::new(files.picker(ctx, document, wanted)))
            }
            Some(Choice::Start { overwrite }) => {
                self.job = Some(Job::start(ctx, document.graph(), &self.settings, overwrite));
                Dialog::Run
            }
            Some(Choice::Close) => {
                self.job.take_if(|job| job.outcome.is_some());
                Dialog::Closed
            }
            None => Dialog::Run,
        }
    }

    pub(super) fn pick_run_folder(&mut self, ctx: &Context, mut picker: Box<Picker>) -> Dialog {
        match picker.show(ctx) {
            Answer::Pending => return Dialog::PickingFolder(picker),
            Answer::Picked(folder) => self.settings.folder = folder.display().to_string(),
            Answer::Cancelled => {}
        }
        Dialog::Run
    }

    fn fill_run_form(&mut self, ui: &mut Ui, document: &Document) -> Option<Choice> {
        let is_busy = self.job.as_ref().is_some_and(|job| job.outcome.is_none());
        let out = self.settings.out(document.graph());
        let place = out.as_ref().map_or_else(
            || "Nothing is written, which shows how fast the graph runs.".to_owned(),
            |out| format!("Writes to {}", out.display()),
        );
        let browses = ui.add_enabled_ui(!is_busy, |ui| fields(ui, &mut self.settings, &place));
        let can_start = is_busy || show_cautions(ui, document);

        // The question about replacing a run lapses when the folder is changed.
        let is_stale =
            |job: &mut Job| matches!(job.outcome, Some(Outcome::WouldReplace)) && job.out != out;
        self.job.take_if(is_stale);
        if let Some(job) = &self.job {
            widgets::well().show(ui, |ui| report(ui, job));
        }
        if self.holds_quit && is_busy {
            let look = (theme::colors().warning, Icon::TriangleAlert);
            widgets::message(ui, look, "Stop the run, or let it finish, before you quit.");
        }
        let pressed = button_row(ui, |ui| buttons(ui, self.job.as_ref(), can_start));
        pressed.or(browses.inner.then_some(Choice::Browse))
    }
}

fn buttons(ui: &mut Ui, job: Option<&Job>, can_start: bool) -> Option<Choice> {
    if let Some(job) = job.filter(|job| job.outcome.is_none()) {
        let stop = |ui: &mut Ui| widgets::labelled_button(ui, Icon::Square, "Stop the run");
        if ui.add_enabled_ui(!job.is_stopping(), stop).inner.clicked() {
            job.stop();
        }
        return ui.button("Keep editing").clicked().then_some(Choice::Close);
    }
    let overwrite = job.is_some_and(|job| matches!(job.outcome, Some(Outcome::WouldReplace)));
    let label = if overwrite { "Replace it" } else { "Start the run" };
    let start = |ui: &mut Ui| {
        widgets::primary_labelled_button(ui, Icon::Play, label, vec2(0.0, theme::ROW))
    };
    // Each label has its own id, so that the focus does not pass from "Start" to "Replace".
    let start = ui.push_id(label, |ui| ui.add_enabled_ui(can_start, start).inner).inner;
    // Focus Start only before the first run, so that Enter never overwrites one.
    if can_start
        && job.is_none()
        && ui.memory(|memory| memory.focused().is_none())
        && !ui.input(|input| input.pointer.any_down())
    {
        start.request_focus();
    }
    let close = ui.button("Close").clicked().then_some(Choice::Close);
    start.clicked().then_some(Choice::Start { overwrite }).or(close)
}

fn row<T>(ui: &mut Ui, label: &str, help: &str, content: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal_top(|ui| {
        let size = vec2(LABEL_WIDTH, theme::ROW);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.label(RichText::new(label).color(theme::colors().muted));
        });
        let column = ui.vertical(|ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
            let answer = ui.horizontal(content).inner;
            widgets::note(ui, help);
            answer
        });
        column.inner
    });
    row.inner
}

/// Shows the run's settings. Returns whether the user wants to browse for the folder.
fn fields(ui: &mut Ui, settings: &mut Settings, place: &str) -> bool {
    let browses = !IN_BROWSER
        && row(ui, "Folder", place, |ui| {
            let field = TextEdit::singleline(&mut settings.folder).hint_text("None");
            let field =
                field.margin(Margin::symmetric(7, 4)).desired_width(ui.available_width() - 28.0);
            ui.add(field).accessible_name("Output folder");
            widgets::icon_button(ui, Icon::FolderOpen, "Choose the output folder").clicked()
        });
    let help =
        FORMATS.iter().find(|(format, ..)| *format == settings.format).map_or("", |row| row.2);
    row(ui, "Format", help, |ui| {
        for (format, label, help) in FORMATS {
            if widgets::toggle(ui, settings.format == format, label, help) {
                settings.format = format;
            }
        }
    });
    row(ui, "Length", "Each epoch makes a new variant of every image.", |ui| {
        let (name, range) = ("Length of the run", (1.0, u32::MAX.into()));
        let count =
            NumberField { name, prefix: "", whole: true, range, slider: None, dimmed: false };
        settings.count = count
            .show(ui, 72.0, settings.count.into())
            .map_or(settings.count, |count| count as u32);
        for (counts_batches, label, help) in [
            (false, "Epochs", "Go through the data set this many times."),
            (true, "Batches", "Stop after this many batches."),
        ] {
            if widgets::toggle(ui, settings.counts_batches == counts_batches, label, help) {
                settings.counts_batches = counts_batches;
            }
        }
    });
    row(ui, "Back end", describe(settings.backend).1, |ui| {
        for &backend in BACKENDS {
            let (label, help) = describe(backend);
            if widgets::toggle(ui, settings.backend == backend, label, help) {
                settings.backend = backend;
            }
        }
    });
    let help = ON_ERROR[usize::from(settings.skips_errors)].2;
    row(ui, "On error", help, |ui| {
        for (skips, label, help) in ON_ERROR {
            if widgets::toggle(ui, settings.skips_errors == skips, label, help) {
                settings.skips_errors = skips;
            }
        }
    });
    browses
}

fn describe(backend: Backend) -> (&'static str, &'static str) {
    match backend {
        Backend::Cpu if IN_BROWSER => {
            ("CPU", "One core. It gives the pixels of the desktop's CPU back end.")
        }
        Backend::Wgpu if IN_BROWSER => (WGPU, "The GPU that the browser offers."),
        _ if IN_BROWSER => ("Auto", "WebGPU if this browser has it, else the CPU."),
        Backend::Cpu => ("CPU", "All of the processor's cores."),
        Backend::Cuda => ("CUDA", "An NVIDIA GPU."),
        Backend::Wgpu => ("wgpu", "Any GPU, through Vulkan, Metal or Direct3D 12."),
        _ => ("Auto", "CUDA if it works here, else wgpu on a real GPU, else the CPU."),
    }
}

pub fn verdict(job: &Job) -> ((Color32, Icon), String) {
    let (colors, done) = (theme::colors(), job.progress.clone().unwrap_or_default());
    let samples = counted(done.samples as usize, "sample");
    let out = if IN_BROWSER { (done.samples > 0).then(|| ARCHIVE.into()) } else { job.out.clone() };
    let place = out.map_or_else(String::new, |out| format!(" in {}", out.display()));
    let skipped = match done.skipped {
        0 => String::new(),
        count => format!(" Skipped {}.", counted(count as usize, "bad file")),
    };
    match &job.outcome {
        Some(Outcome::Finished) => {
            ((colors.good, Icon::CircleCheck), format!("Done: {samples}{place}.{skipped}"))
        }
        Some(Outcome::Stopped) => {
            ((colors.warning, Icon::Square), format!("Stopped with {samples}{place}.{skipped}"))
        }
        Some(Outcome::WouldReplace) => {
            ((colors.warning, Icon::TriangleAlert), "The folder holds an earlier run.".to_owned())
        }
        Some(Outcome::Failed(cause)) => {
            ((colors.error, Icon::CircleAlert), format!("The run failed: {cause}"))
        }
        None if job.is_stopping() => ((colors.text, Icon::Square), "Stopping…".to_owned()),
        None if job.progress.is_none() => {
            ((colors.text, Icon::Play), "Listing the files…".to_owned())
        }
        None => (
            (colors.text, Icon::Play),
            format!("{} of {} samples", done.samples, done.total_samples),
        ),
    }
}

fn report(ui: &mut Ui, job: &Job) {
    ui.take_available_width();
    ui.spacing_mut().item_spacing.y = 6.0;
    let (colors, done) = (theme::colors(), job.progress.clone().unwrap_or_default());
    let (look, text) = verdict(job);
    if job.outcome.is_none() {
        ui.visuals_mut().extreme_bg_color = colors.hover;
        ui.add(ProgressBar::new(job.fraction()).desired_height(6.0).fill(colors.accent));
    }
    ScrollArea::vertical().max_height(120.0).min_scrolled_height(120.0).show(ui, |ui| {
        widgets::message(ui, look, &text);
        if let Some(rate) = job.rate() {
            let time = match job.outcome {
                None => format!(
                    "{} left",
                    duration(done.total_samples.saturating_sub(done.samples) as f64 / rate)
                ),
                Some(_) => format!("took {}", duration(job.elapsed.as_secs_f64())),
            };
            let (digits, backend) = (usize::from(rate < 10.0), done.backend.replace("wgpu", WGPU));
            widgets::note(ui, &format!("{rate:.digits$} samples a second on {backend}  ·  {time}"));
        }
        for note in &done.notes {
            widgets::note(ui, &format!("Note: {}", note.replace("--format", "the format")));
        }
    });
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
