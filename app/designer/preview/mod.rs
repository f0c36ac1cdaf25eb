//! The panel that shows what a wire carries.

mod tiles;
mod worker;

pub use worker::{SharedPreviewer, Worker};

use super::action::{Action, Actions, Selection, selected_node};
use super::document::Document;
use super::drawing::{self, Textures};
use super::layout::{self, Opening};
use super::theme;
use super::widgets;
use crate::layout::picture::{self, Pictures};
use eframe::egui::{Align, Context, Label, Layout, RichText, ScrollArea, Ui};
use lucide_icons::Icon;
use pasteup_engine::error::Result;
use pasteup_engine::graph::CanvasLayout;
use pasteup_engine::preview::{Preview, PreviewRequest, Previewer, RanOn};
use std::ops::Range;
use tiles::{Grid, Page};
use worker::Reply;

/// The room that the heading and the controls take beside the tabs.
const BAR_WITHOUT_TABS: f32 = 470.0;

struct Shown {
    preview: Preview,
    textures: Vec<Textures>,
    is_stretched: bool,
}

#[derive(Default)]
pub struct PreviewPanel {
    pub previewer: SharedPreviewer,
    worker: Option<(Worker<(Preview, Pictures)>, Context)>,
    shown: Option<Result<Shown, String>>,
    /// The wire that `shown` is of.
    shown_wire: String,
    /// The port or output that was last picked.
    picked_wire: String,
    epoch: u32,
    first_sample: usize,
    hides_annotations: bool,
}

/// Asks for samples of a wire. Without positions, moving a node asks for nothing new.
pub fn request(
    document: &Document,
    wire: &str,
    epoch: u32,
    samples: Range<usize>,
) -> PreviewRequest {
    let mut graph = document.graph().clone();
    graph.layout = CanvasLayout::default();
    let wire = wire.to_owned();
    PreviewRequest {
        layouts: false,
        graph: graph.to_string(),
        folder: graph.folder,
        wire,
        epoch,
        samples,
    }
}

fn compute(previewer: &mut Previewer, request: &PreviewRequest) -> Result<(Preview, Pictures)> {
    let preview = previewer.preview(request)?;
    let pictures = picture::of_samples(&preview.samples);
    Ok((preview, pictures))
}

impl PreviewPanel {
    pub fn wait(&mut self) -> Option<&Preview> {
        self.receive(true);
        self.current().map(|shown| &shown.preview)
    }

    /// The layout of `node`, at the page's first sample.
    pub fn opening(&self, node: &str) -> Opening {
        Opening { node: node.to_owned(), epoch: self.epoch, sample: self.first_sample }
    }

    pub fn ran_on(&self) -> Option<RanOn> {
        self.current().map(|shown| shown.preview.ran_on)
    }

    fn current(&self) -> Option<&Shown> {
        self.shown.as_ref()?.as_ref().ok()
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        ui.take_available_space();
        self.receive(false);
        let (subject, choices) = choices(document, selection);
        let picked = choices.iter().find(|(_, wire)| *wire == self.picked_wire).or(choices.first());
        let Some((label, wire)) = picked else {
            self.shown = None;
            let hint = match selected_node(selection) {
                Some(_) => "This node's operator is unknown, so there is nothing to show.",
                None => "Select a node to see what it gives.",
            };
            ui.centered_and_justified(|ui| ui.weak(hint));
            return;
        };

        let mut area = ui.available_rect_before_wrap();
        area.min.y += theme::ROW + 8.0;
        let grid = Grid::filling(area);
        let asked = (self.epoch, self.first_sample);
        self.ask(ui.ctx(), document, wire, grid.capacity());
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.controls(ui, grid.capacity());
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.shrink_clip_rect(ui.max_rect());
                    self.heading(ui, subject, &choices, label, area.width() - BAR_WITHOUT_TABS);
                });
            });
        });
        if asked != (self.epoch, self.first_sample) || self.worker.is_none() {
            ui.ctx().request_repaint();
        }

        // Another wire's samples must not pass for this one's.
        match self.shown.as_ref().filter(|_| self.shown_wire == *wire) {
            Some(Ok(Shown { preview, textures, .. })) => {
                let node = document.graph().split_wire(wire).0;
                let has_layout = layout::is_shown_for(document.graph(), node);
                let page =
                    Page { preview, textures, is_annotated: !self.hides_annotations, has_layout };
                if let Some(sample) = grid.show(ui, page) {
                    actions.push(Action::InspectLayout(Opening { sample, ..self.opening(node) }));
                }
            }
            Some(Err(error)) => {
                ui.add_space(8.0);
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    widgets::message(ui, (theme::colors().error, Icon::CircleAlert), error);
                });
            }
            None => grid.show_blanks(ui),
        }
    }

    fn heading(
        &mut self,
        ui: &mut Ui,
        subject: &str,
        choices: &[(String, String)],
        shown: &str,
        room: f32,
    ) {
        ui.label(RichText::new("Preview").font(theme::strong(13.0)));
        ui.label(RichText::new(subject).color(theme::colors().muted));
        if let Some(wire) = pick(ui, choices, shown, room) {
            self.picked_wire.clone_from(wire);
            ui.ctx().request_repaint();
        }
        if self.worker.as_ref().is_some_and(|(worker, _)| worker.is_busy()) {
            ui.label(RichText::new("  updating…").small().color(theme::colors().accent));
        } else if self.current().is_some_and(|shown| shown.is_stretched) {
            let note = RichText::new("  levels stretched for display").small().weak();
            ui.add(Label::new(note).truncate()).on_hover_text(
                "Each channel's lowest value on this page is shown as black, and its highest as white.",
            );
        }
    }

    /// Laid out from the right.
    fn controls(&mut self, ui: &mut Ui, page: usize) {
        if widgets::icon_button(ui, Icon::RefreshCw, "Reload the files").clicked() {
            (self.previewer, self.worker) = Default::default();
        }
        if let Some(epoch) = widgets::counter(ui, "Epoch", self.epoch.into(), u32::MAX.into()) {
            self.epoch = epoch as u32;
        }

        let total = self.current().map_or(0, |shown| shown.preview.epoch_len);
        let (first, end) = (self.first_sample, (self.first_sample + page).min(total));
        // After an error the length is unknown, and paging is the way past a bad file.
        if widgets::icon_clicked(
            ui,
            end < total || matches!(self.shown, Some(Err(_))),
            Icon::ChevronRight,
            "Next samples",
        ) {
            self.first_sample += page;
        }
        if first < end {
            ui.label(
                RichText::new(format!("{}–{end} of {total}", first + 1))
                    .size(12.0)
                    .color(theme::colors().muted),
            );
        }
        if widgets::icon_clicked(ui, first > 0, Icon::ChevronLeft, "Previous samples") {
            self.first_sample = first.saturating_sub(page);
        }
        let samples = self.current().map_or(&[][..], |shown| &shown.preview.samples);
        if samples.iter().any(|sample| sample.notes.is_some()) {
            ui.add_space(6.0);
            self.hides_annotations ^= widgets::annotations_toggle(ui, !self.hides_annotations);
        }
    }

    fn ask(&mut self, ctx: &Context, document: &Document, wire: &str, page: usize) {
        let start = || (Worker::start(ctx, &self.previewer, compute), ctx.clone());
        let samples = self.first_sample..self.first_sample + page;
        self.worker.get_or_insert_with(start).0.ask(request(document, wire, self.epoch, samples));
    }

    fn receive(&mut self, wait: bool) {
        let Some((worker, ctx)) = &mut self.worker else { return };
        let Some(Reply { request, outcome, .. }) = worker.take_reply(wait) else { return };
        if outcome.as_ref().is_ok_and(|(preview, _)| request.samples.start >= preview.epoch_len) {
            self.first_sample = 0;
        }
        self.shown_wire = request.wire;
        self.shown = Some(outcome.map(|(preview, pictures)| {
            let textures =
                pictures.sheets.into_iter().map(|sheets| drawing::upload(ctx, sheets)).collect();
            Shown { preview, textures, is_stretched: pictures.is_stretched }
        }));
    }
}

/// Tabs, or a list where those would not fit in `room`. Returns the wire that was picked.
fn pick<'a>(
    ui: &mut Ui,
    choices: &'a [(String, String)],
    shown: &str,
    room: f32,
) -> Option<&'a String> {
    if choices.len() < 2 {
        return None;
    }
    let labels = || choices.iter().map(|(label, _)| label);
    let width = |label: &String| {
        widgets::line(ui.painter(), label, theme::regular(13.0), theme::colors().text, room)
            .size()
            .x
            + 22.0
    };
    let picked = if labels().map(width).sum::<f32>() > room {
        let options = || labels().cloned().collect();
        widgets::drop_down(
            ui,
            "What to preview",
            room.clamp(100.0, 180.0),
            (shown, theme::colors().text),
            options,
        )
    } else {
        let tabs = labels().filter(|&label| {
            widgets::tab(ui, label == shown, label)
                .accessible_name(format!("Preview {label}"))
                .clicked()
        });
        tabs.cloned().collect::<Vec<_>>().pop()
    }?;
    choices.iter().find(|(label, _)| *label == picked).map(|(_, wire)| wire)
}

/// What the panel is about, and the label and wire of each thing that it could show.
fn choices<'a>(
    document: &'a Document,
    selection: &'a Selection,
) -> (&'a str, Vec<(String, String)>) {
    let graph = document.graph();
    let stand_in = graph.nodes.keys().next_back().filter(|_| graph.outputs.is_empty());
    if let Some(id) = selected_node(selection).or(stand_in) {
        return (id, document.ports(id).into_iter().map(|port| (port.name, port.wire)).collect());
    }
    let only = graph.outputs.keys().next().filter(|_| graph.outputs.len() == 1);
    (only.map_or("", String::as_str), graph.outputs.clone().into_iter().collect())
}
