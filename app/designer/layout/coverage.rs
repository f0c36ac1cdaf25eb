//! The page with the heat map.

use super::{panels, stage};
use crate::designer::drawing::{self, Textures};
use crate::designer::preview::queries::SurveyRequest;
use crate::designer::preview::{Source, Worker, failure, hint};
use crate::designer::widgets;
use crate::layout::shape::Drawing;
use crate::layout::{heat, ledger};
use eframe::egui::{Context, Frame, Role, Sense, Ui, vec2};
use pasteup_engine::error::Result;
use pasteup_engine::preview::Survey;

/// The node, and the epoch.
type Question = (Source, String, u32);

async fn survey(_: &Context, (source, node, epoch): &Question) -> Result<Survey> {
    source.meanwhile(SurveyRequest { node: node.clone(), epoch: *epoch }).await
}

pub struct Coverage {
    pub worker: Worker<Question, Survey>,
    survey: Option<Result<(Survey, Textures), String>>,
}

impl Coverage {
    pub fn new() -> Self {
        Self { worker: Worker::new(survey), survey: None }
    }

    pub fn receive(&mut self, ctx: &Context, wait: bool) {
        if let Some(reply) = self.worker.take_reply(wait) {
            self.survey = Some(reply.outcome.map(|survey| {
                let textures = drawing::upload(ctx, [heat::sheet(&survey)]);
                (survey, textures)
            }));
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let (side, middle) = panels(ui);
        let survey = self.survey.as_ref().and_then(|survey| survey.as_ref().ok());
        if let Some((survey, _)) = survey.filter(|(survey, _)| survey.pasted > 0) {
            side.show(ui, |ui| Frame::new().inner_margin(12).show(ui, |ui| figures(ui, survey)));
        }
        middle.show(ui, |ui| match &self.survey {
            Some(Ok((survey, _))) if survey.pasted == 0 => {
                hint(ui, "No sample of this epoch was pasted.");
            }
            Some(Ok((survey, textures))) => map(ui, survey, textures),
            Some(Err(error)) => failure(ui, error),
            None => hint(ui, "Going through the samples…"),
        });
    }
}

fn map(ui: &Ui, survey: &Survey, textures: &Textures) {
    let (frame, mut shapes) = (drawing::frame(stage::area(ui)), Drawing::default());
    heat::draw(&mut shapes, survey, frame);
    drawing::paint(ui.painter(), shapes, textures);
    let pointer = ui.ctx().pointer_hover_pos();
    if let Some(depth) = pointer.and_then(|pointer| heat::depth_at(survey, frame, pointer.into())) {
        stage::readout(ui, &format!("{depth:.2} pastes here, on average"));
    }
}

fn figures(ui: &mut Ui, survey: &Survey) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut shapes = Drawing::default();
    for row in ledger::survey_rows(survey) {
        let response =
            ui.allocate_response(vec2(ui.available_width(), row.height()), Sense::hover());
        widgets::name(&response, Role::Label, &row.text());
        row.draw(&mut shapes, drawing::frame(response.rect));
    }
    drawing::paint(ui.painter(), shapes, &Textures::new());
}
