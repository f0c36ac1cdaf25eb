//! The panel that shows what a wire carries.

mod picture;
mod tiles;
mod worker;

use super::action::{Selection, selected_node};
use super::document::{Document, wiring};
use super::theme;
use super::widgets::{self, NumberField};
use eframe::egui::{
    Align, ColorImage, Context, Label, Layout, RichText, ScrollArea, TextureFilter, TextureHandle,
    TextureOptions, Ui,
};
use lucide_icons::Icon;
use pasteup_engine::graph::CanvasLayout;
use pasteup_engine::preview::{Preview, PreviewRequest};
use tiles::Grid;
use worker::{Reply, Worker};

/// Images this small are shown with hard pixel edges.
const PIXEL_ART_SIDE: usize = 64;

struct Shown {
    preview: Preview,
    textures: Vec<Option<TextureHandle>>,
    is_stretched: bool,
}

#[derive(Default)]
pub struct PreviewPanel {
    worker: Option<(Worker, Context)>,
    shown: Option<Result<Shown, String>>,
    /// The wire that `shown` is of.
    shown_wire: String,
    /// The port or output that was last picked.
    picked_wire: String,
    epoch: u32,
    first_sample: usize,
}

impl PreviewPanel {
    pub fn wait(&mut self) -> Option<&Preview> {
        self.receive(true);
        self.current().map(|shown| &shown.preview)
    }

    fn current(&self) -> Option<&Shown> {
        self.shown.as_ref()?.as_ref().ok()
    }

    pub fn show(&mut self, ui: &mut Ui, document: &Document, selection: &Selection) {
        ui.take_available_space();
        self.receive(false);
        let (subject, choices) = choices(document, selection);
        let picked = choices.iter().find(|(_, wire)| *wire == self.picked_wire).or(choices.first());
        let Some((_, wire)) = picked else {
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
                    self.heading(ui, subject, &choices, wire);
                });
            });
        });
        if asked != (self.epoch, self.first_sample) || self.worker.is_none() {
            ui.ctx().request_repaint();
        }

        // Another wire's samples must not pass for this one's.
        match self.shown.as_ref().filter(|_| self.shown_wire == *wire) {
            Some(Ok(shown)) => grid.show(ui, &shown.preview, &shown.textures),
            Some(Err(error)) => {
                ui.add_space(8.0);
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    widgets::message(ui, (theme::ERROR, Icon::CircleAlert), error);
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
        shown_wire: &str,
    ) {
        ui.label(RichText::new("Preview").font(theme::strong(13.0)));
        ui.label(RichText::new(subject).color(theme::MUTED));
        if choices.len() > 1 {
            for (label, wire) in choices {
                if widgets::tab(ui, wire == shown_wire, label)
                    .accessible_name(format!("Preview {label}"))
                    .clicked()
                {
                    self.picked_wire.clone_from(wire);
                    ui.ctx().request_repaint();
                }
            }
        }
        if self.worker.as_ref().is_some_and(|(worker, _)| worker.is_busy()) {
            ui.label(RichText::new("  updating…").small().color(theme::ACCENT));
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
            self.worker = None;
        }
        let range = (0.0, u32::MAX.into());
        let field = NumberField {
            name: "Epoch",
            prefix: "epoch",
            whole: true,
            range,
            slider: None,
            dimmed: false,
        };
        if let Some(epoch) = field.show(ui, 76.0, self.epoch.into()) {
            self.epoch = epoch as u32;
        }

        let total = self.current().map_or(0, |shown| shown.preview.epoch_len);
        let (first, end) = (self.first_sample, (self.first_sample + page).min(total));
        let step = |ui: &mut Ui, enabled: bool, icon: Icon, label: &str| {
            ui.add_enabled_ui(enabled, |ui| widgets::icon_button(ui, icon, label)).inner.clicked()
        };
        // After an error the length is unknown, and paging is the way past a bad file.
        if step(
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
                    .color(theme::MUTED),
            );
        }
        if step(ui, first > 0, Icon::ChevronLeft, "Previous samples") {
            self.first_sample = first.saturating_sub(page);
        }
    }

    fn ask(&mut self, ctx: &Context, document: &Document, wire: &str, page: usize) {
        // Without positions, moving a node asks for nothing new.
        let mut graph = document.graph().clone();
        graph.layout = CanvasLayout::default();
        let (worker, _) =
            self.worker.get_or_insert_with(|| (Worker::start(ctx.clone()), ctx.clone()));
        worker.ask(PreviewRequest {
            layouts: false,
            graph: graph.to_string(),
            folder: graph.folder,
            wire: wire.to_owned(),
            epoch: self.epoch,
            samples: self.first_sample..self.first_sample + page,
        });
    }

    fn receive(&mut self, wait: bool) {
        let Some((worker, ctx)) = &mut self.worker else { return };
        let Some(Reply { request, outcome, .. }) = worker.take_reply(wait) else { return };
        if outcome.as_ref().is_ok_and(|(preview, _)| request.samples.start >= preview.epoch_len) {
            self.first_sample = 0;
        }
        self.shown_wire = request.wire;
        self.shown = Some(outcome.map(|(preview, pictures)| {
            let upload = |image: ColorImage| {
                let mut options = TextureOptions::LINEAR;
                if image.width().max(image.height()) <= PIXEL_ART_SIDE {
                    options.magnification = TextureFilter::Nearest;
                }
                ctx.load_texture("sample", image, options)
            };
            let textures = pictures.images.into_iter().map(|image| image.map(upload)).collect();
            Shown { preview, textures, is_stretched: pictures.is_stretched }
        }));
    }
}

/// What the panel is about, and the label and wire of each thing that it could show.
fn choices<'a>(
    document: &'a Document,
    selection: &'a Selection,
) -> (&'a str, Vec<(String, String)>) {
    let graph = document.graph();
    let stand_in = graph.nodes.keys().next_back().filter(|_| graph.outputs.is_empty());
    if let Some(id) = selected_node(selection).or(stand_in) {
        let ports = wiring::ports(graph, id).into_iter();
        return (id, ports.map(|(wire, port)| (port.name.to_owned(), wire)).collect());
    }
    let only = graph.outputs.keys().next().filter(|_| graph.outputs.len() == 1);
    (only.map_or("", String::as_str), graph.outputs.clone().into_iter().collect())
}
