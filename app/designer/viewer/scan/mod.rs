//! The data set's broken files and suspect labels, as `pasteup scan` lists them.

mod list;
mod report;
mod thumbnail;
mod work;

#[cfg(target_arch = "wasm32")]
pub use work::ScanService;

use crate::action::Actions;
use crate::command::{Command, ViewCommand};
use crate::theme;
use crate::widgets::{self, counted};
use eframe::egui::{Color32, Context, Label, ProgressBar, RichText, ScrollArea, Ui, vec2};
use list::List;
use lucide_icons::Icon;
use pasteup_document::Document;
use pasteup_runtime::scan::Verdict;
use report::{Phase, Report};

pub const START: Command = Command::View(ViewCommand::Scan);

const WHAT_IT_DOES: &str =
    "A scan reads every image and label file of the graph's data sets. It changes none of them.";

#[derive(Default)]
pub struct Scanner {
    report: Option<Report>,
    list: List,
}

impl Scanner {
    pub fn start(&mut self, ctx: &Context, document: &Document) {
        *self = Self { report: Some(Report::start(ctx, document)), list: List::default() };
    }

    pub fn update(&mut self, document: &Document) {
        self.report.iter_mut().for_each(|report| report.update(document));
    }

    /// Marks the report as out of date. Its list stays, as the user may be working through it.
    pub fn mark_stale(&mut self) {
        self.report.iter_mut().for_each(|report| report.has_old_files = true);
    }

    /// The report, if it matches the graph's readers. A mismatched one is kept but hidden, as an
    /// undo may restore its readers.
    fn current(&self) -> Option<&Report> {
        self.report.as_ref().filter(|report| report.matches_readers())
    }

    /// The scan's progress from 0 to 1, while it runs.
    pub fn progress(&self) -> Option<f32> {
        self.current().filter(|report| report.is_going()).map(Report::fraction)
    }

    /// Chooses a later or an earlier finding, and gives its sample's name.
    pub fn step(&mut self, by: isize) -> Option<String> {
        let report = self.report.as_ref().filter(|report| report.matches_readers())?;
        self.list.step(report, by);
        self.list.chosen(report)?.source.clone()
    }

    /// Shows the Scan view. Returns the name of the sample whose row was clicked.
    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) -> Option<String> {
        let colors = theme::colors();
        let invitation = (Icon::ListChecks, colors.accent);
        let mut invite = |ui: &mut Ui, sign, title: &str, text: &str| {
            if notice(ui, sign, title, text, true) {
                actions.command(START);
            }
        };
        let Some(report) = &mut self.report else {
            invite(ui, invitation, "Find broken files and suspect labels", WHAT_IT_DOES);
            return None;
        };
        match &report.phase {
            _ if !report.matches_readers() => {
                invite(
                    ui,
                    invitation,
                    "The readers have changed since the last scan",
                    WHAT_IT_DOES,
                );
            }
            _ if report.count(None) > 0 => {
                let is_clicked = self.list.show(ui, report);
                return self.list.chosen(report).filter(|_| is_clicked)?.source.clone();
            }
            Phase::Failed(cause) => {
                invite(ui, (Icon::CircleAlert, colors.error), "The scan failed", cause);
            }
            Phase::Finished if report.has_old_files => {
                invite(ui, invitation, "The files were reloaded since the last scan", WHAT_IT_DOES);
            }
            Phase::Finished => {
                let text = "Every file can be read, and no label looks wrong.";
                notice(
                    ui,
                    (Icon::CircleCheck, colors.good),
                    "Nothing is broken or suspect",
                    text,
                    false,
                );
            }
            _ => {
                let text = "Findings are listed as they come. You can go on editing meanwhile.";
                let text = if report.is_going() { text } else { "The rest is yet to be read." };
                notice(ui, (Icon::ListChecks, colors.faint), "Nothing found so far", text, false);
            }
        }
        None
    }

    /// The scan's progress, in a few words.
    pub fn summary(&self) -> Option<String> {
        let report = self.current()?;
        let all = counted(report.total.unwrap_or(0), "sample");
        let [broken, suspect] =
            [Verdict::Broken, Verdict::Suspect].map(|one| report.count(Some(one)));
        Some(match &report.phase {
            Phase::Going if report.total.is_none() => {
                "Listing the files and their labels…".to_owned()
            }
            Phase::Going => format!("{} of {all}", report.done),
            Phase::Stopping => "Stopping…".to_owned(),
            Phase::Failed(cause) => format!("The scan failed: {cause}"),
            _ if report.has_old_files => "Out of date: the files were reloaded".to_owned(),
            Phase::Stopped => format!("Stopped after {} of {all}", report.done),
            Phase::Finished => format!("{all}: {broken} broken, {suspect} suspect"),
        })
    }

    pub fn footer(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let Some((text, report)) = self.summary().zip(self.report.as_mut()) else { return };
        let has_failed = matches!(report.phase, Phase::Failed(_));
        let is_old = report.has_old_files && !report.is_going();
        // No footer is needed, as the view itself shows this state and the Scan button.
        if report.count(None) == 0 && (has_failed || (is_old && report.phase == Phase::Finished)) {
            return;
        }
        let buttons = |report: &mut Report, ui: &mut Ui| {
            if report.is_going() {
                let stop = |ui: &mut Ui| widgets::labelled_button(ui, Icon::Square, "Stop");
                if ui.add_enabled_ui(report.phase == Phase::Going, stop).inner.clicked() {
                    report.stop();
                }
                return;
            }
            if widgets::labelled_button(ui, Icon::RotateCw, "Scan again").clicked() {
                actions.command(START);
            }
            let can_go_on = report.phase == Phase::Stopped && !is_old;
            if can_go_on && widgets::labelled_button(ui, Icon::Play, "Continue").clicked() {
                report.resume();
            }
        };
        widgets::split_bar(ui, report, buttons, |report, ui| {
            let colors = theme::colors();
            if report.is_going() {
                ui.visuals_mut().extreme_bg_color = colors.hover;
                let bar =
                    ProgressBar::new(report.fraction()).desired_height(6.0).fill(colors.accent);
                ui.add(bar.desired_width((ui.available_width() * 0.35).min(200.0)));
            }
            let ink = if is_old || has_failed { colors.warning } else { colors.faint };
            ui.add(Label::new(RichText::new(text).size(12.0).color(ink)).truncate());
        });
    }
}

/// Fills the view while it has no list. Returns whether the user wants a scan.
fn notice(
    ui: &mut Ui,
    (icon, ink): (Icon, Color32),
    title: &str,
    text: &str,
    invites: bool,
) -> bool {
    let room = ui.max_rect();
    let (has_icon, words) = (room.height() >= 160.0, if invites { 84.0 } else { 46.0 });
    let height = if has_icon { words + 40.0 } else { words };
    let content = |ui: &mut Ui| {
        ui.set_max_width(room.width().min(560.0));
        ui.add_space(((room.height() - height) / 2.0).max(0.0));
        if has_icon {
            ui.label(widgets::icon(icon).size(28.0).color(ink));
        }
        ui.label(RichText::new(title).font(theme::strong(14.0)));
        widgets::note(ui, text);
        ui.add_space(4.0);
        let size = vec2(0.0, theme::ROW);
        invites && widgets::primary_labelled_button(ui, Icon::Play, START.label(), size).clicked()
    };
    let area = ScrollArea::vertical().auto_shrink(false);
    area.show(ui, |ui| ui.vertical_centered(content).inner).inner
}
