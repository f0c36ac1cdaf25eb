//! The Statistics view. It counts classes and sizes in steps, only while no preview is being
//! computed.

use super::charts::Charts;
use crate::background::Worker;
use crate::preview::{Source, failure, hint};
use crate::{theme, widgets};
use eframe::egui::{Align, Context, Layout, RichText, Ui};
use pasteup_compiler::graph::PortRef;
use pasteup_ir::error::{Error, Result};
use pasteup_runtime::preview::{DatasetStats, DatasetStatsRequest};

/// Counting stops after so many samples, unless all are asked for.
const DEFAULT_SAMPLE_LIMIT: usize = 2000;

type Step = (Source, DatasetStatsRequest);
type Sum = Result<(DatasetStats, Charts), Error>;

async fn count(_: &Context, (source, request): &Step) -> Result<DatasetStats> {
    source.in_background(request.clone()).await
}

pub struct Statistics {
    worker: Worker<Step, DatasetStats>,
    /// The last step received, and the running totals up to it.
    counted: Option<(Step, Sum)>,
    /// Whether `counted` is of the graph, wire and epoch on show.
    is_current: bool,
    counts_all: bool,
}

impl Default for Statistics {
    fn default() -> Self {
        Self { worker: Worker::new(count), counted: None, is_current: false, counts_all: false }
    }
}

impl Statistics {
    pub fn receive(&mut self, wait: bool) {
        let Some(reply) = self.worker.take_reply(wait) else { return };
        let earlier = self.counted.take().filter(|_| reply.question.1.step > 0);
        let mut sum = earlier.and_then(|(_, sum)| sum.ok()).map(|(sum, _)| sum).unwrap_or_default();
        let outcome = reply.outcome.map(|step| {
            sum.add(step);
            let charts = Charts::of(&sum);
            (sum, charts)
        });
        self.counted = Some((reply.question, outcome));
    }

    fn dataset_stats(&self) -> Option<&DatasetStats> {
        self.counted.as_ref()?.1.as_ref().ok().map(|(dataset_stats, _)| dataset_stats)
    }

    fn wants_more(&self, dataset_stats: &DatasetStats) -> bool {
        !dataset_stats.is_complete()
            && (self.counts_all
                || dataset_stats.samples + dataset_stats.failed < DEFAULT_SAMPLE_LIMIT)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        source: &Source,
        (wire, epoch): (&PortRef, u32),
        is_idle: bool,
    ) {
        self.receive(false);
        let done = self.counted.as_ref().map(|(step, _)| step);
        let done = done.filter(|(of, request)| {
            of == source && request.wire == *wire && request.epoch == epoch
        });
        self.is_current = done.is_some();
        self.counts_all &= self.is_current;
        let next = match done {
            Some((_, done)) => self
                .dataset_stats()
                .filter(|dataset_stats| self.wants_more(dataset_stats))
                .map(|_| done.step + 1),
            None => Some(0),
        };
        if let Some(step) = next.filter(|_| is_idle && !self.worker.is_busy()) {
            let request = DatasetStatsRequest { wire: wire.clone(), epoch, step };
            self.worker.ask(ui.ctx(), (source.clone(), request));
        }
        match self.counted.as_ref().filter(|((_, request), _)| request.wire == *wire) {
            Some((_, Ok((_, charts)))) => charts.show(ui),
            Some((_, Err(error))) => failure(ui, error),
            None => hint(ui, "Going through the samples…"),
        }
    }

    /// Says how many samples the plots cover.
    pub fn footer(&mut self, ui: &mut Ui) {
        let Some(dataset_stats) = self.dataset_stats() else { return };
        let (colors, is_going) = (theme::colors(), self.wants_more(dataset_stats));
        let (all, is_complete) =
            (widgets::counted(dataset_stats.epoch_len, "sample"), dataset_stats.is_complete());
        let mut text = match (self.is_current, is_complete && dataset_stats.failed == 0) {
            (false, _) => "Out of date, and about to be counted again".to_owned(),
            (true, true) => format!("Over all {all}"),
            (true, false) if is_complete => format!("Over {} of {all}", dataset_stats.samples),
            (true, false) => format!("Over {} of {all}, taken at random", dataset_stats.samples),
        };
        if dataset_stats.failed > 0 && self.is_current {
            text += &format!("  ·  a run would stop at {} more", dataset_stats.failed);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            super::charts::legend(ui);
            ui.label(RichText::new(text).size(12.0).color(colors.faint));
            if is_going {
                ui.label(RichText::new("counting…").small().color(colors.accent));
            } else if !is_complete && self.is_current && ui.button("Count all").clicked() {
                self.counts_all = true;
            }
        });
    }
}
