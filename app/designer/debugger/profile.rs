//! The profile: where a batch's time goes, node by node.

use super::panel::{banner, command_button, title, warning};
use super::steps;
use crate::action::{Action, Actions};
use crate::background::{Poll, Remote, Service, ServiceEndpoint, Setup};
use crate::command::{Command, DebugCommand};
use crate::preview::{failure, hint};
use crate::{desktop_or_browser, theme, widgets};
use eframe::egui::{
    Align, Align2, Color32, Context, Label, Layout, Rect, RichText, ScrollArea, Sense, Ui, Vec2,
};
use pasteup_document::Document;
use pasteup_runtime::debug::{Debugger, Profile, Step, brief_time};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub enum Update {
    /// The fraction that is done.
    Progress(f32),
    Outcome(Box<Result<Profile, String>>),
}

#[derive(Serialize, Deserialize)]
pub struct Profiler(Setup);

impl Service for Profiler {
    type Request = ();
    type Reply = Update;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        let outcome = async {
            let debugger = Debugger::new(&self.0.graph, self.0.options()).await?;
            debugger.profile(|done| endpoint.send(Update::Progress(done))).await
        };
        endpoint.send(Update::Outcome(outcome.await.map_err(|error| error.to_string()).into()));
    }
}

pub struct Profiling {
    work: Remote<Profiler, Update>,
    done: f32,
    outcome: Option<Result<Profile, String>>,
    /// The revision of the document that is measured.
    revision: u64,
    has_scrolled: bool,
}

pub fn backend_name(backend: &str) -> &str {
    match backend {
        "cpu" => "on the CPU",
        "cuda" => "on CUDA",
        _ => desktop_or_browser("on wgpu", "on WebGPU"),
    }
}

const PARTS: [&str; 4] = ["reading files", "planning", "computing", "GPU kernels"];

fn parts(step: &Step) -> [Duration; PARTS.len()] {
    [step.reading, step.planning, step.computing.saturating_sub(step.kernels), step.kernels]
}

fn part_colors() -> [Color32; PARTS.len()] {
    let colors = theme::colors();
    [colors.amber, colors.violet, colors.blue, colors.green]
}

pub fn parts_in_words(step: &Step) -> String {
    let spent = PARTS.into_iter().zip(parts(step)).filter(|(_, time)| time.as_micros() > 0);
    let spent: Vec<String> =
        spent.map(|(part, time)| format!("{} {part}", brief_time(time))).collect();
    format!(
        "{}: {}",
        step.operator,
        if spent.is_empty() { "under 1 µs".into() } else { spent.join(", ") }
    )
}

fn fraction(step: &Step, whole: Duration) -> f32 {
    step.time().div_duration_f32(whole.max(Duration::from_nanos(1)))
}

fn method(profile: &Profile) -> String {
    let batches = match profile.batches {
        1 => "measured once".to_owned(),
        count => format!("the median of {count} batches"),
    };
    format!(
        "Bars: each node unfused, for a batch of {} {} with {}; {batches}, {} in all, or {} fused.",
        profile.batch_len,
        backend_name(&profile.backend),
        widgets::counted(profile.threads, "thread"),
        brief_time(profile.total()),
        brief_time(profile.fused),
    )
}

impl Profiling {
    pub fn start(ctx: &Context, setup: Setup, revision: u64) -> Self {
        let work = Remote::start(ctx, Profiler(setup), |_, news| news);
        Self { work, done: 0.0, outcome: None, revision, has_scrolled: false }
    }

    pub fn is_busy(&self) -> bool {
        self.outcome.is_none()
    }

    pub fn receive(&mut self) {
        while self.outcome.is_none() {
            match self.work.poll() {
                Poll::Waiting => return,
                Poll::Sent(Update::Progress(done)) => self.done = done,
                Poll::Sent(Update::Outcome(outcome)) => self.outcome = Some(*outcome),
                Poll::Ended => {
                    self.outcome =
                        Some(Err("The profile stopped; this is a fault in pasteup.".into()))
                }
            }
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selected: Option<&str>,
        actions: &mut Actions,
    ) {
        ui.horizontal(|ui| {
            title(ui, "Profile");
            ui.add_enabled_ui(!self.is_busy(), |ui| {
                command_button(ui, DebugCommand::Profile, "Measure again", actions)
            });
            command_button(ui, DebugCommand::CloseProfile, "Close", actions);
            let has_kernels =
                matches!(&self.outcome, Some(Ok(profile)) if profile.fused_kernels.is_some());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| legend(ui, has_kernels));
        });
        let profile = match &self.outcome {
            None => {
                return hint(
                    ui,
                    &format!("Timing each node over a few batches…  {:.0}%", 100.0 * self.done),
                );
            }
            Some(Err(error)) => return failure(ui, error),
            Some(Ok(profile)) => profile,
        };
        let stale = "The graph has been edited since this was measured.";
        if self.revision != document.revision()
            && banner(ui, warning(), stale, Some("Measure with the edits"))
        {
            actions.command(Command::Debug(DebugCommand::Profile));
        }
        let verdict = profile.verdict();
        ui.add(Label::new(RichText::new(&verdict.headline).font(theme::strong(14.0))).wrap());
        for text in [&verdict.advice].into_iter().chain(&verdict.caching) {
            ui.add(Label::new(RichText::new(text).font(theme::regular(12.5))).wrap());
        }
        widgets::note(ui, &method(profile));
        let (slowest, total) = (profile.slowest(), profile.total());
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for step in &profile.steps {
                let (rect, response) = steps::line(
                    ui,
                    &format!("Time of {}", step.node),
                    selected == Some(&step.node),
                );
                paint_bar(ui, rect, step, slowest.map_or(total, Step::time), total);
                if Some(step) == verdict.step && !std::mem::replace(&mut self.has_scrolled, true) {
                    response.scroll_to_me(None);
                }
                if response.on_hover_text(parts_in_words(step)).clicked() {
                    actions.push(Action::Reveal(step.node.clone()));
                }
            }
        });
    }
}

/// The legend, laid out from the right.
fn legend(ui: &mut Ui, has_kernels: bool) {
    ui.spacing_mut().item_spacing.x = 5.0;
    for (part, color) in PARTS.into_iter().zip(part_colors()).rev().skip(usize::from(!has_kernels))
    {
        ui.label(RichText::new(part).size(12.0).color(theme::colors().muted));
        let (swatch, _) = ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover());
        ui.painter().rect_filled(swatch, 2, color);
        ui.add_space(8.0);
    }
}

fn paint_bar(ui: &Ui, rect: Rect, step: &Step, longest: Duration, total: Duration) {
    let (colors, rect, font) =
        (theme::colors(), rect.shrink2(Vec2::new(8.0, 0.0)), theme::regular(12.0));
    let (names, rest) = rect.split_left_right_at_x(rect.left() + (rect.width() * 0.3).min(280.0));
    let (track, figures) = rest.split_left_right_at_x(rect.right() - 110.0);
    let is_longest = step.time() == longest;
    let name_font = if is_longest { theme::strong(12.0) } else { font.clone() };
    let (painter, left, right) = (ui.painter(), Align2::LEFT_CENTER, Align2::RIGHT_CENTER);
    let names = names.with_max_x(names.right() - 8.0);
    let used = widgets::paint_line(painter, names, left, &step.node, name_font, colors.text);
    widgets::paint_line(
        painter,
        names.with_min_x(names.left() + used + 8.0),
        left,
        &step.operator,
        theme::regular(11.5),
        colors.faint,
    );
    let time = figures.with_max_x(figures.right() - 44.0);
    widgets::paint_line(painter, time, right, &brief_time(step.time()), font.clone(), colors.text);
    widgets::paint_line(
        painter,
        figures,
        right,
        &format!("{:.0}%", 100.0 * fraction(step, total)),
        font,
        colors.muted,
    );

    let track = track.shrink2(Vec2::new(0.0, 6.0));
    painter.rect_filled(track, 2, colors.text.gamma_multiply(0.04));
    let mut start = track.left();
    for (time, color) in parts(step).into_iter().zip(part_colors()) {
        let width = track.width() * time.div_duration_f32(longest.max(Duration::from_nanos(1)));
        painter.rect_filled(
            Rect::from_x_y_ranges(start..=start + width, track.y_range()),
            0,
            color,
        );
        start += width;
    }
}
