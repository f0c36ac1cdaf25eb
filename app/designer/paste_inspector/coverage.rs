//! The coverage page: a heat map of where pastes land over many samples.

use super::{panels, stage};
use crate::background::Worker;
use crate::drawing::{self, Textures};
use crate::preview::queries::PasteCoverageRequest;
use crate::preview::{Source, failure, hint};
use crate::widgets;
use eframe::egui::{Context, Frame, Role, Sense, Ui, vec2};
use pasteup_ir::error::{Error, Result};
use pasteup_overlay::shape::Drawing;
use pasteup_overlay::{heat, paste_table};
use pasteup_runtime::preview::PasteCoverage;

/// A coverage request: the graph, the node and the epoch.
type Question = (Source, String, u32);

async fn paste_coverage(_: &Context, (source, node, epoch): &Question) -> Result<PasteCoverage> {
    source.in_background(PasteCoverageRequest { node: node.clone(), epoch: *epoch }).await
}

pub struct Coverage {
    pub worker: Worker<Question, PasteCoverage>,
    paste_coverage: Option<Result<(PasteCoverage, Textures), Error>>,
}

impl Coverage {
    pub fn new() -> Self {
        Self { worker: Worker::new(paste_coverage), paste_coverage: None }
    }

    pub fn receive(&mut self, ctx: &Context, wait: bool) {
        if let Some(reply) = self.worker.take_reply(wait) {
            self.paste_coverage = Some(reply.outcome.map(|paste_coverage| {
                let textures = drawing::upload(ctx, [heat::sheet(&paste_coverage)]);
                (paste_coverage, textures)
            }));
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let (side, middle) = panels(ui);
        let paste_coverage =
            self.paste_coverage.as_ref().and_then(|paste_coverage| paste_coverage.as_ref().ok());
        if let Some((paste_coverage, _)) =
            paste_coverage.filter(|(paste_coverage, _)| paste_coverage.pasted > 0)
        {
            side.show(ui, |ui| {
                Frame::new().inner_margin(12).show(ui, |ui| figures(ui, paste_coverage))
            });
        }
        middle.show(ui, |ui| match &self.paste_coverage {
            Some(Ok((paste_coverage, _))) if paste_coverage.pasted == 0 => {
                hint(ui, "No sample of this epoch was pasted.");
            }
            Some(Ok((paste_coverage, textures))) => map(ui, paste_coverage, textures),
            Some(Err(error)) => failure(ui, error),
            None => hint(ui, "Going through the samples…"),
        });
    }
}

fn map(ui: &Ui, paste_coverage: &PasteCoverage, textures: &Textures) {
    let (frame, mut shapes) = (drawing::frame(stage::area(ui)), Drawing::default());
    heat::draw(&mut shapes, paste_coverage, frame);
    drawing::paint(ui.painter(), shapes, textures);
    let pointer = ui.ctx().pointer_hover_pos();
    if let Some(depth) =
        pointer.and_then(|pointer| heat::depth_at(paste_coverage, frame, pointer.into()))
    {
        stage::readout(ui, &format!("{depth:.2} pastes here, on average"));
    }
}

fn figures(ui: &mut Ui, paste_coverage: &PasteCoverage) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut shapes = Drawing::default();
    for row in paste_table::coverage_rows(paste_coverage) {
        let response =
            ui.allocate_response(vec2(ui.available_width(), row.height()), Sense::hover());
        widgets::name(&response, Role::Label, &row.text());
        row.draw(&mut shapes, drawing::frame(response.rect));
    }
    drawing::paint(ui.painter(), shapes, &Textures::new());
}
