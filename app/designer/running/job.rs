//! The window's handle to one run.

use super::Settings;
use super::service::{Message, Outcome, RunService, Stop};
use crate::background::{Poll, Remote, Setup};
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::output::Progress;
use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

pub struct Job {
    remote: Remote<RunService, Message>,
    is_stopping: Cell<bool>,
    pub out: Option<PathBuf>,
    /// `None` until the data set has been listed.
    pub progress: Option<Progress>,
    pub elapsed: Duration,
    pub outcome: Option<Outcome>,
}

impl Job {
    pub fn start(ctx: &Context, graph: &Graph, settings: &Settings, overwrite: bool) -> Self {
        let Settings { format, count, counts_batches, backend, skips_errors, allows_code, .. } =
            *settings;
        let (setup, out) =
            (Setup { graph: graph.clone(), backend, allows_code }, settings.out(graph));
        let running = RunService {
            setup,
            format,
            count,
            counts_batches,
            skips_errors,
            out: out.clone(),
            overwrite,
        };
        let remote = Remote::start(ctx, running, |_, message| message);
        let (is_stopping, elapsed) = Default::default();
        Self { remote, is_stopping, out, progress: None, elapsed, outcome: None }
    }

    pub fn update(&mut self) {
        while self.outcome.is_none() {
            match self.remote.poll() {
                Poll::Waiting => return,
                Poll::Sent(Message::Progress(progress, elapsed)) => {
                    (self.progress, self.elapsed) = (Some(progress), elapsed);
                }
                Poll::Sent(Message::End(outcome)) => self.outcome = Some(outcome),
                Poll::Ended => {
                    self.outcome = Some(Outcome::Failed(
                        "it ended without a word; if memory ran out, lower the batch size".into(),
                    ))
                }
            }
        }
    }

    /// Asks the run to stop. It finishes the current batch first, so that the output is complete.
    pub fn stop(&self) {
        self.is_stopping.set(true);
        self.remote.ask(Stop);
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.get()
    }

    /// How much is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.progress
            .as_ref()
            .map_or(0.0, |done| done.samples as f32 / done.total_samples.max(1) as f32)
    }

    /// Samples per second, or `None` before the first sample.
    pub fn rate(&self) -> Option<f64> {
        let rate = self.progress.as_ref()?.samples as f64 / self.elapsed.as_secs_f64();
        rate.is_normal().then_some(rate)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}
